#include "compiler/dependencies.h"

void th_add_rule_dependencies(GHashTable *paths, const char *rule)
{
    g_autoptr(GString) word = g_string_new(NULL);

    for (const char *next = rule;; next++) {
        bool escaped =
            (next[0] == '\\' && next[1] && strchr(" \t#:", next[1])) || g_str_has_prefix(next, "$$");
        next += escaped;
        if (escaped || (*next && !g_ascii_isspace(*next))) {
            g_string_append_c(word, *next);
            continue;
        }
        /* Relative paths are the build's own products. */
        if (g_path_is_absolute(word->str))
            g_hash_table_add(paths, g_strdup(word->str));
        g_string_truncate(word, 0);
        if (!*next)
            return;
    }
}

typedef struct {
    GHashTable *paths, *seen;
    GRegex *include; /* Its last group is the name. */
    char **directories;
    bool looks_beside; /* Each including file's own directory comes first. */
} Search;

static void scan(Search *search, const char *path);

static void follow(Search *search, const char *directory, const char *name)
{
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);

    /* Headers that include each other through ".." have ever longer paths. */
    if (g_hash_table_add(search->seen, g_canonicalize_filename(path, NULL))) {
        g_hash_table_add(search->paths, g_strdup(path));
        scan(search, path);
    }
}

static void scan(Search *search, const char *path)
{
    g_autofree char *beside = g_path_get_dirname(path);
    g_autofree char *text = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    gsize length;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, &length, NULL))
        return;
    g_regex_match_full(search->include, text, (gssize)length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
        if (search->looks_beside)
            follow(search, beside, name);
        for (char **directory = search->directories; *directory; directory++)
            follow(search, *directory, name);
    }
}

static void search_from(const char *source, const char *pattern, Search search)
{
    search.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    search.include = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    scan(&search, source);
    g_regex_unref(search.include);
    g_hash_table_unref(search.seen);
}

#define FORTRAN_INCLUDE "^[ \t]*include[ \t]*(['\"])(.+?)\\1"
#define C_INCLUDE "^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*[\"<]([^\">\n]+)"

void th_add_fortran_includes(GHashTable *paths, const char *source, char **directories)
{
    g_autofree char *beside = g_path_get_dirname(source);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();

    g_strv_builder_add(list, beside);
    g_strv_builder_addv(list, (const char **)directories);
    g_auto(GStrv) all = g_strv_builder_end(list);
    search_from(source, FORTRAN_INCLUDE, (Search){paths, .directories = all});
}

char **th_include_directories(void)
{
    g_autofree char *both =
        g_strjoin(":", g_getenv("CPATH") ? g_getenv("CPATH") : "", g_getenv("C_INCLUDE_PATH"), NULL);
    g_auto(GStrv) listed = g_strsplit(both, ":", -1);
    g_autoptr(GStrvBuilder) directories = g_strv_builder_new();

    for (char **directory = listed; *directory; directory++) {
        if (g_path_is_absolute(*directory))
            g_strv_builder_add(directories, *directory);
    }
    return g_strv_builder_end(directories);
}

void th_add_possible_includes(GHashTable *paths, const char *source, char **directories)
{
    search_from(source, C_INCLUDE, (Search){paths, .directories = directories, .looks_beside = true});
    th_add_fortran_includes(paths, source, directories);
}
