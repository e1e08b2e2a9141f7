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

static void add_includes(GHashTable *paths, const GRegex *include, const char *directory, const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    gsize length;

    if (!g_file_get_contents(path, &text, &length, NULL))
        return;
    g_regex_match_full(include, text, (gssize)length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 2);
        char *included = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);
        if (g_hash_table_add(paths, included)) {
            g_autofree char *copy = g_strdup(included);
            add_includes(paths, include, directory, copy);
        }
    }
}

void th_add_fortran_includes(GHashTable *paths, const char *source)
{
    g_autoptr(GRegex) include = g_regex_new("^[ \t]*include[ \t]*(['\"])(.+?)\\1",
                                            G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *directory = g_path_get_dirname(source);

    add_includes(paths, include, directory, source);
}
