/* A build from start to end: it looks in the cache, and otherwise compiles, checks, links and stores. */
#include "compiler/build.h"

#include "base/error.h"
#include "compiler/hazards.h"
#include "compiler/reach.h"
#include "compiler/stubs.h"
#include "model/architecture.h"

#include <glib/gi18n.h>

/* A library's notes have a character for each routine under this key, and its hazards. */
#define BUILD "build"
#define OMITS "omits"

static bool build_sources(ThBuilder *builder)
{
    const ThPlan *plan = builder->plan;
    g_autoptr(GHashTable) overrides = th_definitions_new();

    g_autoptr(GPtrArray) sources = th_order_sources(plan->sources, plan->n_sources);

    for (guint i = 0; i < sources->len; i++) {
        const ThSource *source = sources->pdata[i];
        if (!th_architecture_is_among(builder->toolchain->architecture, source->architectures))
            continue;
        builder->has_faults |=
            !th_builder_add_source(builder, source, source->architectures ? overrides : builder->definitions);
        if (builder->has_faults && !builder->may_omit)
            return false;
    }
    th_definitions_merge(builder->definitions, overrides);
    return true;
}

static bool build_routine(ThBuilder *builder, const ThRoutine *routine)
{
    /* What is wrong with a routine is said once, and not for each of its variants. */
    bool is_hopeless = routine->original && builder->omits[routine->original->number];
    ThLinkage *linkage =
        th_routine_is_compiled(routine) && !is_hopeless ? th_link_routine(builder, routine) : NULL;

    g_ptr_array_add(builder->linkages, linkage);
    if (!linkage)
        return !th_routine_is_compiled(routine);
    if (!th_is_callable(linkage) || !linkage->uses_shim)
        return true;

    g_autofree char *shim = th_shim_source(linkage);
    g_autofree char *object = th_builder_next_object(builder);
    g_autofree char *declared = th_routine_describe(routine);
    if (th_builder_generate(builder, TH_LANGUAGE_FORTRAN, shim, object))
        return g_string_append(builder->objects, object) != NULL;
    g_string_append_printf(builder->log,
                           _("%s:%d: error: module '%s' has no procedure '%s' that can be called as %s\n"),
                           routine->declared_in, routine->line, routine->module, routine->symbol, declared);
    return false;
}

static bool build_routines(ThBuilder *builder)
{
    for (int i = 0; i < builder->plan->n_routines; i++) {
        const ThRoutine *routine = &builder->plan->routines[i];
        builder->omits[i] = !build_routine(builder, routine);
        builder->has_faults |=
            builder->omits[i] && (!builder->may_omit || th_definition_of(builder, routine));
    }
    return builder->may_omit || !builder->has_faults;
}

/* Any routine may need what a setup does. */
static void omit_all_without_setup(ThBuilder *builder)
{
    const ThPlan *plan = builder->plan;
    bool lacks_setup = false;

    for (int i = 0; i < plan->n_routines; i++)
        lacks_setup |= plan->routines[i].sets_up && builder->omits[i];
    for (int i = 0; i < plan->n_routines; i++)
        builder->omits[i] |= lacks_setup;
}

/* A build with faults is not kept, since mending a host may change nothing that the cache can see. */
static ThBuiltFile *store(ThBuilder *builder, ThCacheEntry *entry, const char *library, GError **error)
{
    g_autofree char *omits = g_strnfill((gsize)builder->plan->n_routines, '+');
    g_autoptr(GKeyFile) notes = g_key_file_new();

    for (int i = 0; i < builder->plan->n_routines; i++)
        omits[i] = builder->omits[i] ? '-' : '+';
    g_key_file_set_string(notes, BUILD, OMITS, omits);
    th_note_hazards(builder, notes);
    if (builder->toolchain->is_for_reuse)
        th_note_reach(builder, notes);
    g_autofree char *text = g_key_file_to_data(notes, NULL, NULL);
    return th_cache_store(entry, library, builder->dependencies, text, !builder->has_faults, error);
}

/* Returns false if the library has none, or not all that are wanted. */
static bool read_notes(ThBuild *build, const ThPlan *plan, const ThToolchain *toolchain)
{
    g_autoptr(GKeyFile) notes = g_key_file_new();
    const char *text = build->library->notes;
    g_autofree char *omits =
        text && g_key_file_load_from_data(notes, text, strlen(text), G_KEY_FILE_NONE, NULL)
            ? g_key_file_get_string(notes, BUILD, OMITS, NULL)
            : NULL;

    if (!omits || strlen(omits) != (size_t)plan->n_routines ||
        (toolchain->is_for_reuse && !th_has_noted_reach(notes)))
        return false;
    for (int i = 0; i < plan->n_routines; i++)
        build->omits[i] = omits[i] == '-';
    build->has_omissions = strchr(omits, '-') != NULL;
    g_free(build->warnings);
    build->warnings = th_warn_of_hazards(plan, notes);
    return true;
}

static void build_afresh(ThBuild *build, ThBuilder builder, ThCacheEntry *entry, GError **error)
{
    const char *directory = th_cache_begin(entry, error);
    if (!directory)
        return;

    th_builder_start(&builder, directory);
    g_autofree char *library = th_builder_read_conventions(&builder) && build_sources(&builder) &&
                                       build_routines(&builder) && th_builder_link(&builder)
                                   ? th_build_dir_fetch(builder.build_dir, TH_LIBRARY_NAME)
                                   : NULL;
    if (library) {
        omit_all_without_setup(&builder);
        build->library = store(&builder, entry, library, error);
        build->remarks = g_strdup(builder.log->str);
        build->has_faults = builder.has_faults;
    } else {
        th_refuse(error, "%s", g_strchomp(builder.log->str));
    }
    th_builder_clear(&builder);
}

static void describe_routines(const ThPlan *plan, GString *recipe)
{
    g_autoptr(GPtrArray) linkages = g_ptr_array_new_with_free_func((GDestroyNotify)th_linkage_free);

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        ThLinkage *linkage = th_routine_is_compiled(routine) ? th_linkage_as_declared(routine) : NULL;
        g_autofree char *shim = linkage && linkage->uses_shim ? th_shim_source(linkage) : g_strdup("");
        g_ptr_array_add(linkages, linkage);
        th_describe_bindings(g_string_append(recipe, shim), routine);
    }
    g_autofree char *stubs = th_stubs_source(plan, NULL, linkages);
    g_string_append(recipe, stubs);
}

/* Of the graph, only the variants that it calls are a part, so redrawing it seldom builds anything. */
static char *recipe_of(const ThPlan *plan, const ThToolchain *toolchain)
{
    GString *recipe = g_string_new(NULL);

    th_toolchain_describe(toolchain, recipe);
    for (const ThSource *source = plan->sources; source < plan->sources + plan->n_sources; source++) {
        g_autofree char *path = th_absolute_path(source->path);
        if (th_architecture_is_among(toolchain->architecture, source->architectures))
            g_string_append_printf(recipe, "%s %s\n", source->architectures ? "override" : "source", path);
    }
    th_describe_build_options(plan, toolchain, recipe);
    for (int i = 0; i < plan->n_libraries; i++) {
        const ThLibrary *library = &plan->libraries[i];
        g_autofree char *path = library->path ? th_absolute_path(library->path) : NULL;
        if (th_architecture_is_among(toolchain->architecture, library->architectures))
            g_string_append_printf(recipe, "library %s\n", path ? path : library->name);
    }
    describe_routines(plan, recipe);
    return g_string_free(recipe, FALSE);
}

static bool has_anything_to_compile(const ThPlan *plan)
{
    bool has_any = plan->n_sources > 0;

    for (int i = 0; i < plan->n_routines; i++)
        has_any |= th_routine_is_compiled(&plan->routines[i]);
    return has_any;
}

ThBuild *th_build(const ThPlan *plan, const ThToolchain *toolchain, bool may_omit, GError **error)
{
    g_autoptr(ThBuild) build = g_new0(ThBuild, 1);

    build->omits = g_new0(bool, plan->n_routines + 1);
    if (!has_anything_to_compile(plan))
        return g_steal_pointer(&build);

    g_autofree char *recipe = recipe_of(plan, toolchain);
    g_autoptr(ThCacheEntry) entry = th_cache_open(recipe, toolchain->shell, error);
    if (!entry)
        return NULL;
    build->library = th_cache_find(entry);
    if (build->library && read_notes(build, plan, toolchain) && (may_omit || !build->has_omissions))
        return g_steal_pointer(&build);

    g_clear_pointer(&build->library, th_built_file_free);
    build_afresh(build, (ThBuilder){plan, toolchain, .may_omit = may_omit, .omits = build->omits}, entry,
                 error);
    if (!build->library)
        return NULL;
    read_notes(build, plan, toolchain);
    return g_steal_pointer(&build);
}

void th_build_free(ThBuild *build)
{
    g_clear_pointer(&build->library, th_built_file_free);
    g_free(build->omits);
    g_free(build->remarks);
    g_free(build->warnings);
    g_free(build);
}
