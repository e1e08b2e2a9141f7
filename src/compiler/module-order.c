/* Putting each Fortran source after those that define the modules that it uses. It goes by the sources' text.
 */
#include "compiler/builder.h"

#define STATEMENT "(?:^|;)[ \\t\\d]*"
#define GAP "(?:[\\s&]|![^\\n]*)"

typedef struct {
    const ThSource *sources;
    GHashTable *definers; /* From a module, or a submodule, to a GPtrArray of sources. */
    char **texts;
    bool *is_taken;
    GPtrArray *order;
} Sorting;

/* Returns the first groups of all the matches, in lower case and without blanks. */
static GPtrArray *find_names(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (g_regex_match(regex, text ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_ptr_array_add(names, g_ascii_strdown(name, -1));
    }
    return names;
}

static void note_definitions(Sorting *sorting, int number)
{
    g_autoptr(GPtrArray) names = find_names(
        STATEMENT "(?:module" GAP "+(?=\\w+[ \\t\\r]*(?:$|[!;]))|submodule\\s*\\([^)]*\\)" GAP "*)(\\w+)",
        sorting->texts[number]);

    for (guint i = 0; i < names->len; i++) {
        if (!g_hash_table_contains(sorting->definers, names->pdata[i]))
            g_hash_table_insert(sorting->definers, g_strdup(names->pdata[i]), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(sorting->definers, names->pdata[i]), GINT_TO_POINTER(number));
    }
}

/* In a cycle, the compiler says what is missing. */
static void take(Sorting *sorting, int number)
{
    if (sorting->is_taken[number])
        return;
    sorting->is_taken[number] = true;

    g_autoptr(GPtrArray) used = find_names(STATEMENT "(?:use(?:" GAP "*,\\s*non_intrinsic)?(?:" GAP "|:)+|"
                                                     "submodule\\s*\\((?:\\s*\\w+\\s*:)?\\s*)(\\w+)",
                                           sorting->texts[number]);
    for (guint i = 0; i < used->len; i++) {
        const GPtrArray *definers = g_hash_table_lookup(sorting->definers, used->pdata[i]);
        for (guint k = 0; definers && k < definers->len; k++)
            take(sorting, GPOINTER_TO_INT(definers->pdata[k]));
    }
    g_ptr_array_add(sorting->order, (ThSource *)&sorting->sources[number]);
}

GPtrArray *th_order_sources(const ThSource *sources, int count)
{
    g_autoptr(GHashTable) definers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autofree char **texts = g_new0(char *, count + 1);
    g_autofree bool *is_taken = g_new0(bool, count + 1);
    Sorting sorting = {sources, definers, texts, is_taken, g_ptr_array_new()};

    for (int i = 0; i < count; i++) {
        if (sources[i].language == TH_LANGUAGE_FORTRAN &&
            g_file_get_contents(sources[i].path, &texts[i], NULL, NULL))
            note_definitions(&sorting, i);
    }
    for (int i = 0; i < count; i++)
        take(&sorting, i);
    for (int i = 0; i < count; i++)
        g_free(texts[i]);
    return sorting.order;
}
