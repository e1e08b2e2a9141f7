/* Opening the programs that a program uses or calls, each with a checker of its own. */
#include "installation.h"
#include "language/checker.h"
#include "language/lexer.h"
#include "model/paths.h"
#include "model/vocabulary.h"
#include "sorting.h"

#include <glib/gi18n.h>

#define EXTENSION ".thence"

static char *shipped_directory(void)
{
    return th_find_installed("declarations", BINDIR_TO_DATADIR, NULL);
}

char **th_list_shipped_declarations(void)
{
    g_autofree char *directory = shipped_directory();
    g_autoptr(GDir) files = directory ? g_dir_open(directory, 0, NULL) : NULL;
    GPtrArray *names = g_ptr_array_new();

    for (const char *file; files && (file = g_dir_read_name(files));) {
        if (g_str_has_suffix(file, EXTENSION))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(EXTENSION)));
    }
    g_ptr_array_sort(names, th_compare_strings);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

/* NULL unless the element refers to a file. */
static const char *referring_attribute(const ThElement *element)
{
    const char *attribute = element->tag == TH_TAG_ROUTINE    ? "graph"
                            : th_element_get(element, "file") ? "file"
                                                              : "name";

    return (element->tag == TH_TAG_ROUTINE || element->tag == TH_TAG_USE) &&
                   th_element_get(element, attribute)
               ? attribute
               : NULL;
}

char *th_referred_file(const ThElement *element, const char *program_path)
{
    const char *attribute = referring_attribute(element);
    const char *name = attribute ? th_element_get(element, attribute) : NULL;

    if (!name || !g_str_equal(attribute, "name"))
        return name ? th_path_from(program_path, name) : NULL;
    g_autofree char *directory = shipped_directory();
    return directory && th_is_identifier(name) ? g_strconcat(directory, "/", name, EXTENSION, NULL) : NULL;
}

static ThChecker *add_file(ThPlan *plan, GPtrArray *files, const ThDocument *document,
                           ThDiagnostics *diagnostics)
{
    ThChecker *checker = g_new(ThChecker, 1);

    *checker = (ThChecker){
        .plan = plan,
        .files = files,
        .document = document,
        .path = th_plan_strdup(plan, document->path),
        .diagnostics = diagnostics,
        .real_path = th_real_path(document->path),
        .references = g_hash_table_new(NULL, NULL),
        .graph = th_plan_new0(plan, ThGraph, 1),
        .routines = g_hash_table_new(g_str_hash, g_str_equal),
        .ids = g_hash_table_new(g_str_hash, g_str_equal),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .mentions = g_array_new(FALSE, FALSE, sizeof(ThMention)),
        .all_mentions = g_array_new(FALSE, FALSE, sizeof(ThMention)),
        .unsized = g_hash_table_new(NULL, NULL),
    };
    *checker->graph = (ThGraph){.path = checker->path, .prefix = "", .number = -1};
    g_ptr_array_add(files, checker);
    return checker;
}

/* Takes over the text. */
static void report_faults(ThChecker *first, ThSite site, char *text)
{
    th_report_error(first->diagnostics, site, "%.*s", (int)strcspn(text, "\n"), text)->cause = text;
}

static void report_missing(ThChecker *checker, ThSite site, const char *path)
{
    const char *name = th_element_get(site.element, site.attribute);

    if (!g_str_equal(site.attribute, "name")) {
        th_report_error(checker->diagnostics, site, _("there is no file '%s'"), path);
        return;
    }
    g_auto(GStrv) names = th_list_shipped_declarations();
    g_autofree char *list = g_strjoinv(", ", names);
    th_report_error(checker->diagnostics, site, _("Thence has no declarations named '%s'; it has: %s"), name,
                    list);
}

static ThChecker *open_file(ThChecker *from, ThSite site, ThDocumentCache *cache)
{
    g_autofree char *path = th_referred_file(site.element, from->path);
    g_autofree char *real_path = path ? th_real_path(path) : NULL;
    ThSite first_site = th_is_first_file(from) ? site : from->site;
    GPtrArray *files = from->files;
    g_autoptr(GError) error = NULL;

    for (guint i = 0; path && i < files->len; i++) {
        if (g_str_equal(((ThChecker *)files->pdata[i])->real_path, real_path))
            return files->pdata[i];
    }
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        report_missing(from, site, path);
        return NULL;
    }
    if (files->len == TH_MAX_FILES) {
        th_report_error(from->diagnostics, site, _("a program may be made of at most %d files"),
                        TH_MAX_FILES);
        return NULL;
    }

    const ThDocument *document = th_document_cache_load(cache, path, &error);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(path);
    if (!document || !th_check_vocabulary(document->root, TH_TAG_PROGRAM, diagnostics)) {
        report_faults(files->pdata[0], first_site,
                      error ? g_strdup(error->message) : th_diagnostics_to_string(diagnostics));
        return NULL;
    }
    ThChecker *checker = add_file(from->plan, files, document, g_steal_pointer(&diagnostics));
    checker->site = first_site;
    checker->is_shipped = g_str_equal(site.attribute, "name");
    return checker;
}

static void follow_references(ThChecker *checker, ThDocumentCache *cache)
{
    TH_FOR_CHILDREN (element, checker->document->root) {
        const char *attribute = referring_attribute(element);
        if (element->tag == TH_TAG_USE &&
            (!attribute || (th_element_get(element, "file") && th_element_get(element, "name"))))
            th_report_error(checker->diagnostics, th_site(element, NULL),
                            _("<use> takes either a 'file' or a 'name'"));
        else if (attribute)
            g_hash_table_insert(
                checker->references, element,
                open_file(checker,
                          (ThSite){element, attribute, 0, (int)strlen(th_element_get(element, attribute))},
                          cache));
    }
}

GPtrArray *th_open_files(ThPlan *plan, const ThDocument *document, ThDocumentCache *cache,
                         ThDiagnostics *diagnostics)
{
    if (!th_check_vocabulary(document->root, TH_TAG_PROGRAM, diagnostics))
        return NULL;

    GPtrArray *files = g_ptr_array_new();
    add_file(plan, files, document, diagnostics);
    for (guint i = 0; i < files->len; i++)
        follow_references(files->pdata[i], cache);
    return files;
}

void th_list_used_files(ThChecker *checker, bool users_first, GHashTable *seen, GPtrArray *list)
{
    if (!checker || !g_hash_table_add(seen, checker))
        return;
    if (users_first)
        g_ptr_array_add(list, checker);
    TH_FOR_CHILDREN (element, checker->document->root) {
        if (element->tag == TH_TAG_USE)
            th_list_used_files(g_hash_table_lookup(checker->references, element), users_first, seen, list);
    }
    if (!users_first)
        g_ptr_array_add(list, checker);
}

/* Another file's warnings are for whoever checks that. */
static void pass_on_errors(ThChecker *checker)
{
    GPtrArray *items = checker->diagnostics->items;

    for (guint i = items->len; i-- > 0;) {
        if (((ThDiagnostic *)items->pdata[i])->severity == TH_SEVERITY_WARNING)
            g_ptr_array_remove_index(items, i);
    }
    if (items->len > 0)
        report_faults(checker->files->pdata[0], checker->site,
                      th_diagnostics_to_string(checker->diagnostics));
}

void th_close_files(GPtrArray *files)
{
    for (guint i = 1; i < files->len; i++) {
        ThChecker *checker = files->pdata[i];
        pass_on_errors(checker);
        th_diagnostics_free(checker->diagnostics);
    }
    for (guint i = 0; i < files->len; i++) {
        ThChecker *checker = files->pdata[i];
        g_free(checker->real_path);
        g_hash_table_unref(checker->references);
        g_hash_table_unref(checker->routines);
        g_hash_table_unref(checker->ids);
        g_hash_table_unref(checker->names);
        g_hash_table_unref(checker->unsized);
        g_array_unref(checker->mentions);
        g_array_unref(checker->all_mentions);
        g_free(checker);
    }
    g_ptr_array_unref(files);
}
