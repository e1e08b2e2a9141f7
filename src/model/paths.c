/* Resolving paths, and making them relative. */
#include "model/paths.h"

#include <stdlib.h>

/* A path that climbs further than this is unlikely to move with the program. */
#define MOST_CLIMBS 3

const char *th_path_attribute(const ThElement *element)
{
    const char *attribute =
        element->tag == TH_TAG_SOURCE || element->tag == TH_TAG_ATTACH || element->tag == TH_TAG_USE ? "file"
        : element->tag == TH_TAG_INCLUDE ? "directory"
        : element->tag == TH_TAG_ROUTINE ? "graph"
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

char *th_escape_wildcards(const char *path)
{
    g_autoptr(GRegex) wildcard = g_regex_new("[[*?{~\\\\]", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(wildcard, path, -1, 0, "\\\\\\0", 0, NULL);
}
