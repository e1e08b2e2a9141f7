/* Resolving paths, and making them relative. */
#include "model/paths.h"

#include "sorting.h"

#include <glob.h>
#include <stdlib.h>

/* A path that climbs further than this is unlikely to move with the program. */
#define MOST_CLIMBS 3

const char *th_path_attribute(const ThElement *element)
{
    const char *attribute = element->tag >= TH_TAG_USE && element->tag <= TH_TAG_LIBRARY ? "file"
                            : element->tag == TH_TAG_INCLUDE                             ? "directory"
                            : element->tag == TH_TAG_ROUTINE                             ? "graph"
                                                                                         : NULL;
    return attribute && th_element_get(element, attribute) ? attribute : NULL;
}

char *th_path_from(const char *program_path, const char *name)
{
    g_autofree char *directory = g_path_get_dirname(program_path);

    return g_path_is_absolute(name) || g_str_equal(directory, ".") ? g_strdup(name)
                                                                   : g_build_filename(directory, name, NULL);
}

/* ".." follows links, so they are resolved. */
static char *real_directory_of(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *real = realpath(directory, NULL);
    g_autofree char *absolute = g_canonicalize_filename(real ? real : directory, NULL);

    return g_build_filename(absolute, "/", NULL);
}

char *th_path_relative_to(const char *program_path, const char *path)
{
    g_autofree char *from = real_directory_of(program_path);
    g_autofree char *to = real_directory_of(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GString) climb = g_string_new(NULL);
    size_t shared = 0;

    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (const char *next = from + shared; *next; next++)
        g_string_append(climb, *next == '/' ? "../" : "");
    if (climb->len > 0 && (shared == 1 || climb->len > MOST_CLIMBS * strlen("../")))
        return g_strconcat(to, name, NULL);
    return g_strconcat(climb->str, to + shared, name, NULL);
}

char *th_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

bool th_is_pattern(const char *program_path, const char *name)
{
    g_autofree char *path = strpbrk(name, "*?[") ? th_path_from(program_path, name) : NULL;
    return path && !g_file_test(path, G_FILE_TEST_EXISTS);
}

/* glob() would sort by the locale, and the order of sources must not depend on that. */
char **th_expand_pattern(const char *program_path, const char *name)
{
    GPtrArray *names = g_ptr_array_new();
    glob_t matches = {0};

    if (!th_is_pattern(program_path, name)) {
        g_ptr_array_add(names, g_strdup(name));
    } else {
        g_autofree char *directory = g_path_get_dirname(program_path);
        g_autofree char *escaped = th_escape_wildcards(directory);
        bool is_relative = !g_path_is_absolute(name);
        g_autofree char *pattern = is_relative ? g_strconcat(escaped, "/", name, NULL) : g_strdup(name);
        glob(pattern, GLOB_NOSORT, NULL, &matches);
        for (size_t i = 0; i < matches.gl_pathc; i++)
            g_ptr_array_add(names, g_strdup(matches.gl_pathv[i] + (is_relative ? strlen(directory) + 1 : 0)));
        globfree(&matches);
        g_ptr_array_sort(names, th_compare_strings);
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

char **th_list_sources(const ThElement *program, const char *program_path)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    TH_FOR_CHILDREN (source, program) {
        g_auto(GStrv) names = source->tag == TH_TAG_SOURCE
                                  ? th_expand_pattern(program_path, th_element_text_of(source, "file"))
                                  : NULL;
        for (char **name = names; name && *name; name++) {
            g_autofree char *path = th_path_from(program_path, *name);
            g_autofree char *absolute = g_canonicalize_filename(path, NULL);
            g_strv_builder_add(paths, absolute);
        }
    }
    return g_strv_builder_end(paths);
}

char *th_escape_wildcards(const char *path)
{
    g_autoptr(GRegex) wildcard = g_regex_new("[[*?{~\\\\]", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(wildcard, path, -1, 0, "\\\\\\0", 0, NULL);
}
