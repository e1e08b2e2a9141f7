#include "compiler/build.h"

#include "compiler/builder.h"
#include "compiler/dependencies.h"
#include "compiler/stubs.h"
#include "coordinator/error.h"
#include "model/architecture.h"

#include <glib/gi18n.h>

/* With a space before it. */
static char *next_object(ThBuilder *builder)
{
    return g_strdup_printf(" %d.o", builder->n_objects++);
}

static bool is_preprocessed(const ThSource *source)
{
    const char *extension = strrchr(source->name, '.');
    return source->language != TH_LANGUAGE_FORTRAN || extension[1] == 'F' || g_str_equal(extension, ".fpp");
}

/* Each source may have a `main`. Made local, they do not clash, and the linker drops them with whatever only
 * they need. */
static bool set_main_aside(ThBuilder *builder, GHashTable *definitions, const char *object)
{
    for (int i = 0; i < builder->plan->n_routines; i++) {
        g_autofree char *name = th_routine_link_name(&builder->plan->routines[i]);
        if (g_str_equal(name, "main"))
            return true;
    }
    if (!g_hash_table_remove(definitions, "main"))
        return true;
    g_autofree char *compiler = th_toolchain_command(builder->toolchain, TH_LANGUAGE_C);
    g_autofree char *command =
        g_strdup_printf("\"$(%s -print-prog-name=objcopy)\" --localize-symbol=main%s", compiler, object);
    return th_workshop_run(builder->workshop, command, builder->log);
}

/* Another machine gets the source with all that it may include. Returns the compiler's path for it. */
static char *import_source(ThBuilder *builder, const char *path)
{
    g_autoptr(GHashTable) included = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter files;
    void *file;

    g_hash_table_add(builder->dependencies, g_strdup(path));
    if (builder->toolchain->shell)
        th_add_possible_includes(included, path, builder->include_directories);
    for (g_hash_table_iter_init(&files, included); g_hash_table_iter_next(&files, &file, NULL);) {
        g_hash_table_add(builder->dependencies, g_strdup(file));
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            g_free(th_workshop_import(builder->workshop, file));
    }
    return th_workshop_import(builder->workshop, path);
}

static void note_dependencies(ThBuilder *builder, const ThSource *source, const char *path)
{
    g_autofree char *rule_path =
        is_preprocessed(source) ? th_workshop_fetch(builder->workshop, "rule") : NULL;
    g_autofree char *rule = NULL;

    if (source->language == TH_LANGUAGE_FORTRAN)
        th_add_fortran_includes(builder->dependencies, path, builder->include_directories);
    if (rule_path && g_file_get_contents(rule_path, &rule, NULL, NULL))
        th_add_rule_dependencies(builder->dependencies, rule);
}

static bool build_source(ThBuilder *builder, const ThSource *source, GHashTable *definitions)
{
    bool is_fortran = source->language == TH_LANGUAGE_FORTRAN;
    g_autofree char *path = th_absolute_path(source->path);
    g_autofree char *imported = import_source(builder, path);
    g_autofree char *object = next_object(builder);
    const char *described = is_fortran ? "unoptimised.o" : object + 1;

    if (!imported ||
        !th_builder_compile(builder, source->language, is_preprocessed(source) ? "-MD -MF rule" : "",
                            imported, object) ||
        (is_fortran && !th_builder_compile(builder, source->language, "-O0 -w", imported, described))) {
        g_string_append_printf(builder->log, _("%s:%d: error: '%s' does not compile\n"), source->declared_in,
                               source->line, source->name);
        return false;
    }

    g_autofree char *object_path = th_workshop_fetch(builder->workshop, described);
    if (!object_path)
        return false;
    th_definitions_read(definitions, object_path, source);
    if (!builder->toolchain->shell)
        note_dependencies(builder, source, path);
    /* The linker takes the first definition, and a source for this architecture overrides one for all. */
    g_string_insert(builder->objects, source->architectures ? 0 : -1, object);
    builder->has_overrides |= source->architectures != NULL;
    return set_main_aside(builder, definitions, object);
}

static gboolean move_definition(void *name, void *definition, void *table)
{
    g_hash_table_insert(table, name, definition);
    return TRUE;
}

static bool build_sources(ThBuilder *builder)
{
    const ThPlan *plan = builder->plan;
    g_autoptr(GHashTable) overrides = th_definitions_new();

    for (const ThSource *source = plan->sources; source < plan->sources + plan->n_sources; source++) {
        if (!th_architecture_is_among(builder->toolchain->architecture, source->architectures))
            continue;
        builder->has_faults |=
            !build_source(builder, source, source->architectures ? overrides : builder->definitions);
        if (builder->has_faults && !builder->may_omit)
            return false;
    }
    g_hash_table_foreach_steal(overrides, move_definition, builder->definitions);
    return true;
}

static bool build_routine(ThBuilder *builder, const ThRoutine *routine)
{
    gsize clean = builder->log->len;

    th_check_signature(routine, builder->definitions, builder->log);
    if (builder->log->len > clean || !routine->module)
        return builder->log->len == clean;

    g_autofree char *shim = th_shim_source(routine, th_definition_of(routine, builder->definitions));
    g_autofree char *object = next_object(builder);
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
            builder->omits[i] && (!builder->may_omit || th_definition_of(routine, builder->definitions));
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

/* The cache's notes have a character for each routine. A build with faults is not kept, since mending a host
 * changes nothing that the cache can see. */
static ThBuiltFile *store(const ThBuilder *builder, ThCacheEntry *entry, const char *library, GError **error)
{
    g_autofree char *notes = g_strnfill((gsize)builder->plan->n_routines, '+');

    for (int i = 0; i < builder->plan->n_routines; i++)
        notes[i] = builder->omits[i] ? '-' : '+';
    return th_cache_store(entry, library, builder->has_faults ? NULL : builder->dependencies,
                          strchr(notes, '-') ? notes : NULL, error);
}

static void build_afresh(ThBuild *build, ThBuilder builder, ThCacheEntry *entry, GError **error)
{
    const char *directory = th_cache_begin(entry, error);
    if (!directory)
        return;

    th_builder_start(&builder, directory);
    g_autofree char *library =
        build_sources(&builder) && build_routines(&builder) && th_builder_link(&builder)
            ? th_workshop_fetch(builder.workshop, TH_LIBRARY_NAME)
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

/* The graph is no part of it, so redrawing that builds nothing. */
static char *recipe_of(const ThPlan *plan, const ThToolchain *toolchain)
{
    GString *recipe = g_string_new(NULL);
    g_autofree char *stubs = th_stubs_source(plan, NULL);

    th_toolchain_describe(toolchain, recipe);
    for (const ThSource *source = plan->sources; source < plan->sources + plan->n_sources; source++) {
        g_autofree char *path = th_absolute_path(source->path);
        if (th_architecture_is_among(toolchain->architecture, source->architectures))
            g_string_append_printf(recipe, "%s %s\n", source->architectures ? "override" : "source", path);
    }
    th_describe_build_options(plan, toolchain, recipe);
    for (int i = 0; i < plan->n_libraries; i++) {
        if (th_architecture_is_among(toolchain->architecture, plan->libraries[i].architectures))
            g_string_append_printf(recipe, "library %s\n", plan->libraries[i].name);
    }
    for (int i = 0; i < plan->n_routines; i++) {
        g_autofree char *shim =
            plan->routines[i].module ? th_shim_source(&plan->routines[i], NULL) : g_strdup("");
        g_string_append(recipe, shim);
    }
    return g_string_free(g_string_append(recipe, stubs), FALSE);
}

ThBuild *th_build(const ThPlan *plan, const ThToolchain *toolchain, bool may_omit, GError **error)
{
    g_autoptr(ThBuild) build = g_new0(ThBuild, 1);

    build->omits = g_new0(bool, plan->n_routines + 1);
    if (plan->n_routines == 0 && plan->n_sources == 0)
        return g_steal_pointer(&build);

    g_autofree char *recipe = recipe_of(plan, toolchain);
    g_autoptr(ThCacheEntry) entry = th_cache_open(recipe, error);
    build->library = entry ? th_cache_find(entry) : NULL;
    if (build->library && build->library->notes && !may_omit)
        g_clear_pointer(&build->library, th_built_file_free);
    if (entry && !build->library)
        build_afresh(build, (ThBuilder){plan, toolchain, .may_omit = may_omit, .omits = build->omits}, entry,
                     error);
    if (!build->library)
        return NULL;

    const char *notes = build->library->notes;
    for (int i = 0; notes && notes[i] && i < plan->n_routines; i++)
        build->omits[i] = notes[i] == '-';
    return g_steal_pointer(&build);
}

void th_build_free(ThBuild *build)
{
    g_clear_pointer(&build->library, th_built_file_free);
    g_free(build->omits);
    g_free(build->remarks);
    g_free(build);
}
