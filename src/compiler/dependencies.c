/* Gathering dependencies from the compiler's rules, the linker's log and the sources' own includes. */
#include "compiler/dependencies.h"

#include "compiler/stamps.h"

static void read_rule(GPtrArray *files, const char *rule)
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
            g_ptr_array_add(files, g_strdup(word->str));
        g_string_truncate(word, 0);
        if (!*next)
            return;
    }
}

/* A file may also be found beside one that includes it. Packages add nothing that would come first. */
static GHashTable *list_own_directories(const GPtrArray *files, char **directories)
{
    GHashTable *own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < files->len; i++) {
        if (!th_is_system_path(files->pdata[i]))
            g_hash_table_add(own, g_path_get_dirname(files->pdata[i]));
    }
    for (; *directories; directories++) {
        if (!th_is_system_path(*directories))
            g_hash_table_add(own, g_strdup(*directories));
    }
    return own;
}

static void add_in_each(GHashTable *paths, GHashTable *directories, const char *name)
{
    g_autoptr(GList) list = g_hash_table_get_keys(directories);

    for (const GList *directory = list; directory; directory = directory->next)
        g_hash_table_add(paths, g_build_filename(directory->data, name, NULL));
}

/* The compiler may give a file's path in a shorter form than its directory's. */
static char *name_within(const char *file, const char *directory)
{
    g_autofree char *short_file = g_canonicalize_filename(file, "/");
    g_autofree char *short_directory = g_canonicalize_filename(directory, "/");
    bool is_as_given = g_str_has_prefix(file, directory);
    const char *path = is_as_given ? file : short_file, *start = is_as_given ? directory : short_directory;

    if (!g_str_has_prefix(path, start) || (path[strlen(start)] != '/' && !g_str_has_suffix(start, "/")))
        return NULL;
    return g_strdup(path + strlen(start));
}

void th_add_rule_dependencies(GHashTable *paths, const char *rule, char **directories)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    read_rule(files, rule);
    g_autoptr(GHashTable) own = list_own_directories(files, directories);
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        g_hash_table_add(paths, g_strdup(file));
        if (!th_is_system_path(file))
            g_hash_table_add(paths, g_strconcat(file, ".gch", NULL));
        for (char **directory = directories; *directory; directory++) {
            g_autofree char *name = name_within(file, *directory);
            if (name)
                add_in_each(paths, own, name);
        }
    }
}

static void add_matches(GPtrArray *names, const char *pattern, const char *text, gssize length)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match_full(regex, text, length, 0, 0, &match, NULL); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
}

void th_add_probed_files(GHashTable *paths, char **directories)
{
    g_autofree char **list = (char **)g_hash_table_get_keys_as_array(paths, NULL);
    g_autoptr(GPtrArray) files = th_existing_files(list);
    g_autoptr(GHashTable) places = list_own_directories(files, directories);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (char **directory = directories; *directory; directory++)
        g_hash_table_add(places, g_strdup(*directory));
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *text = NULL;
        gsize length;
        if (!th_is_system_path(files->pdata[i]) && g_file_get_contents(files->pdata[i], &text, &length, NULL))
            add_matches(names, "(?:__has_include\\w*\\s*\\(\\s*[<\"]|\\.incbin\\s*\\\\\")([^>\"\\\\\n]+)",
                        text, (gssize)length);
    }
    for (guint i = 0; i < names->len; i++) {
        if (g_path_is_absolute(names->pdata[i]))
            g_hash_table_add(paths, g_strdup(names->pdata[i]));
        else
            add_in_each(paths, places, names->pdata[i]);
    }
}

/* GNU's linkers tell of each attempt, and LLVM's only of the files that it finds. A thin archive's member has
 * a line to itself, as has a comment in the linker's script. */
void th_add_link_dependencies(GHashTable *paths, const char *log)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();

    add_matches(files, "(?:ttempt to open |lld: |^(?!/\\*))(/.*?)(?: failed| succeeded)?$", log, -1);
    for (guint i = 0; i < files->len; i++)
        g_hash_table_add(paths, files->pdata[i]);
}

void th_add_flag_dependencies(GHashTable *paths, char **flags)
{
    for (; *flags; flags++) {
        g_auto(GStrv) parts = g_strsplit(*flags, ",", -1);
        for (char **part = parts; *part && !g_str_has_prefix(*flags, "-D"); part++) {
            if (strchr(*part, '/'))
                g_hash_table_add(paths, g_strdup(strchr(*part, '/')));
        }
    }
}

void th_add_module_files(GHashTable *paths, const char *directory)
{
    g_hash_table_add(paths, g_build_filename(directory, "*mod", NULL));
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
