/* The order of the checker's passes over a program and its other files. */
#include "language/checker.h"

static int count_everywhere(const GPtrArray *files, ThTag first, ThTag last)
{
    int count = 0;

    for (guint i = 0; i < files->len; i++) {
        TH_FOR_CHILDREN (element, ((ThChecker *)files->pdata[i])->document->root)
            count += element->tag >= first && element->tag <= last;
    }
    return count;
}

/* A file's own routine comes before one that it uses, so a later release may ship more. */
static GHashTable *gather_routines(ThChecker *checker)
{
    GHashTable *all = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    GHashTableIter routines;
    void *name, *routine;

    th_list_used_files(checker, true, seen, used);
    for (int shipped = 0; shipped <= 1; shipped++) {
        for (guint i = 0; i < used->len; i++) {
            const ThChecker *file = used->pdata[i];
            g_hash_table_iter_init(&routines, file->routines);
            while (file->is_shipped == shipped && g_hash_table_iter_next(&routines, &name, &routine)) {
                if (!g_hash_table_contains(all, name))
                    g_hash_table_insert(all, name, routine);
            }
        }
    }
    return all;
}

/* Any call may need a variant. */
static int count_possible_routines(const GPtrArray *files)
{
    int count = 0;

    for (guint i = 0; i < files->len; i++) {
        TH_FOR_SUBTREE (element, ((ThChecker *)files->pdata[i])->document->root)
            count +=
                element->tag == TH_TAG_ROUTINE || element->tag == TH_TAG_SETUP || element->tag == TH_TAG_NODE;
    }
    return count;
}

static void check_declarations(ThPlan *plan, const GPtrArray *files)
{
    g_autofree GHashTable **visible = g_new(GHashTable *, files->len);

    plan->routines = th_plan_new0(plan, ThRoutine, count_possible_routines(files));
    for (guint i = 0; i < files->len; i++)
        th_check_program_args(files->pdata[i]);
    for (guint i = 0; i < files->len; i++)
        th_check_routines(files->pdata[i]);
    for (guint i = 0; i < files->len; i++)
        visible[i] = gather_routines(files->pdata[i]);
    for (guint i = 0; i < files->len; i++) {
        ThChecker *checker = files->pdata[i];
        g_hash_table_unref(checker->routines);
        checker->routines = visible[i];
    }
}

static ThChecker *checker_of(const GPtrArray *files, const ThGraph *graph)
{
    guint i = 0;

    while (((ThChecker *)files->pdata[i])->graph != graph)
        i++;
    return files->pdata[i];
}

/* "sort/" for sort.thence, and "sort-2/" for another of that name. */
static void name_graph(const ThChecker *checker)
{
    const GPtrArray *graphs = checker->plan->graphs;
    ThGraph *graph = checker->graph;
    g_autofree char *stem = g_filename_display_basename(graph->path);
    g_autofree char *text = th_document_to_string((ThDocument *)checker->document);
    int number = 1;

    stem[strcspn(stem, ".")] = '\0';
    g_autofree char *prefix = g_strconcat(g_strdelimit(stem, " \t\r\n", '_'), "/", NULL);
    for (int i = 1; i < graph->number; i++) {
        if (!g_str_equal(((ThGraph *)graphs->pdata[i])->prefix, prefix))
            continue;
        g_free(prefix);
        prefix = g_strdup_printf("%s-%d/", stem, ++number);
        i = 0;
    }
    graph->prefix = th_plan_strdup(checker->plan, prefix);
    graph->text = th_plan_strdup(checker->plan, text);
}

/* Checking a graph adds those that it calls. */
static void check_graphs(ThPlan *plan, const GPtrArray *files)
{
    ThGraph *first = ((ThChecker *)files->pdata[0])->graph;

    first->number = 0;
    plan->args = first->args;
    plan->n_args = first->n_args;
    g_ptr_array_add(plan->graphs, first);
    for (guint i = 0; i < plan->graphs->len; i++) {
        ThChecker *checker = checker_of(files, plan->graphs->pdata[i]);
        th_check_graph(checker);
        if (i > 0)
            name_graph(checker);
    }
}

/* What a file uses is built before it, since it may have Fortran modules. */
static void check_code(ThPlan *plan, const GPtrArray *files)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) needed = g_ptr_array_new();

    plan->sources = plan->python_sources = th_plan_new0(plan, ThSource, 1);
    plan->attachments = th_plan_new0(plan, ThSource, count_everywhere(files, TH_TAG_ATTACH, TH_TAG_ATTACH));
    plan->libraries = th_plan_new0(plan, ThLibrary, count_everywhere(files, TH_TAG_LIBRARY, TH_TAG_LIBRARY));
    plan->build_options =
        th_plan_new0(plan, ThBuildOption, count_everywhere(files, TH_TAG_INCLUDE, TH_TAG_FLAGS));
    for (guint i = 0; i < plan->graphs->len; i++)
        th_list_used_files(checker_of(files, plan->graphs->pdata[i]), false, seen, needed);
    for (guint i = 0; i < needed->len; i++) {
        ThChecker *checker = needed->pdata[i];
        th_check_sources(checker, paths);
        th_check_setups(checker);
        if (!th_is_first_file(checker) && !checker->is_shipped)
            g_ptr_array_add(plan->other_files, (char *)checker->path);
    }
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        plan->has_local_calls |= routine->called && routine->local;
        plan->has_ordinary_calls |= routine->called && !routine->pure;
    }
}

/* An array's elements are dropped once all the steps that name it are unfolded. */
static void list_uses(const ThPlan *plan)
{
    for (guint i = 0; i < plan->sections->len; i++) {
        ThSection *section = plan->sections->pdata[i];
        ThDeclaration *variable = section->variable;
        const ThStep *user = th_step_enclosing(section->step, variable->depth);
        ThStep *step = user->owner->steps[user->position];

        if (variable->rank == 0 || step->kind == TH_STEP_ENTRY || variable->is_result)
            continue;
        section->next_use = step->uses;
        step->uses = section;
        variable->n_uses++;
    }
}

ThPlan *th_check(const ThDocument *document, ThDiagnostics *diagnostics)
{
    g_autoptr(ThDocumentCache) cache = th_document_cache_new();
    return th_check_with_cache(document, cache, diagnostics);
}

ThPlan *th_check_with_cache(const ThDocument *document, ThDocumentCache *cache, ThDiagnostics *diagnostics)
{
    g_autoptr(ThPlan) plan = th_plan_new(document->path);
    GPtrArray *files = th_open_files(plan, document, cache, diagnostics);

    if (!files)
        return NULL;
    plan->name = th_plan_strdup(plan, th_element_get(document->root, "name"));
    check_declarations(plan, files);
    check_graphs(plan, files);
    check_code(plan, files);
    for (guint i = 0; i < files->len; i++)
        th_warn_of_guesses(files->pdata[i]);
    th_close_files(files);
    if (diagnostics->n_errors > 0)
        return NULL;
    th_prove_independence(plan->sections);
    list_uses(plan);
    return g_steal_pointer(&plan);
}
