/* Compiling each source with GCC's dumps on, and adding a declaration for each routine in them. */
#include "arrays/output-file.h"
#include "base/error.h"
#include "compiler/builder.h"
#include "compiler/cache.h"
#include "editing/names.h"
#include "effects/effects.h"
#include "import/source-facts.h"
#include "language/check.h"
#include "language/lexer.h"
#include "model/paths.h"

#include <glib/gi18n.h>

/* Each routine stays itself, and may be taken to end and to set no errno. */
#define DUMP_FLAGS                                                                                           \
    "-w -fno-lto -fno-inline -fno-ipa-icf -fno-semantic-interposition -ffinite-loops -fno-math-errno "       \
    "-fdump-tree-modref1=effects"

char *th_arg_name(const char *name)
{
    char *own = th_is_identifier(name) && !th_is_name(name) ? g_strconcat(name, "_", NULL) : g_strdup(name);
    return g_strdelimit(own, "$", '_');
}

/* What is only written may still not be filled, and as an `out` it would lose the rest. */
ThIntent th_guess_intent(ThUse use, bool is_array)
{
    return !use.is_written                                 ? TH_INTENT_IN
           : use.is_read || is_array || !use.is_always_set ? TH_INTENT_INOUT
                                                           : TH_INTENT_OUT;
}

static const ThElement *find_routine(const ThElement *program, const char *symbol, const char *module)
{
    TH_FOR_CHILDREN (routine, program) {
        bool is_fortran = g_str_equal(th_element_text_of(routine, "language"), "fortran");
        if (routine->tag == TH_TAG_ROUTINE &&
            (is_fortran ? g_ascii_strcasecmp : strcmp)(th_routine_symbol(routine), symbol) == 0 &&
            g_ascii_strcasecmp(th_element_text_of(routine, "module"), module ? module : "") == 0)
            return routine;
    }
    return NULL;
}

ThElement *th_import_add_routine(ThSourceFacts *facts, const char *symbol, const char *module)
{
    ThElement *additions = facts->import->additions;

    if (find_routine(facts->program, symbol, module) || find_routine(additions, symbol, module))
        return NULL;
    g_autoptr(GHashTable) taken = th_name_set_new();
    for (int i = 0; i < 2; i++) {
        TH_FOR_CHILDREN (other, i == 0 ? facts->program : additions) {
            if (other->tag == TH_TAG_ROUTINE)
                g_hash_table_add(taken, g_strdup(th_element_text_of(other, "name")));
        }
    }

    g_autofree char *stem = th_arg_name(symbol);
    const char *name = th_take_unique_name(taken, stem);
    ThElement *routine = th_element_new("routine");
    th_element_set(routine, "name", name);
    th_element_set(routine, "symbol", g_str_equal(name, symbol) ? NULL : symbol);
    th_element_insert(additions, routine, NULL);
    return routine;
}

void th_import_add_arg(ThElement *routine, const char *name, const char *type, const char *shape,
                       ThIntent intent, bool guesses_shape, bool guesses_intent)
{
    static const char *const guesses[2][2] = {{NULL, "intent"}, {"shape", "shape intent"}};
    ThElement *arg = th_element_new("arg");
    g_autofree char *own_name = th_arg_name(name);

    th_element_set(arg, "name", own_name);
    th_element_set(arg, "type", type);
    th_element_set(arg, "shape", shape);
    th_element_set(arg, "intent", intent == TH_INTENT_IN ? NULL : th_intent_names[intent]);
    th_element_set(arg, "guessed", guesses[guesses_shape][guesses_intent]);
    th_element_insert(routine, arg, NULL);
}

bool th_import_omit(ThSourceFacts *facts, const char *routine, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(facts->import->omissions, _("%s: '%s' is left out: %s\n"), facts->name, routine,
                           reason);
    return false;
}

static bool lists(const ThDocument *program, const char *path)
{
    TH_FOR_CHILDREN (source, program->root) {
        g_autofree char *listed = source->tag == TH_TAG_SOURCE
                                      ? th_path_from(program->path, th_element_text_of(source, "file"))
                                      : NULL;
        if (listed && th_is_same_file(listed, path))
            return true;
    }
    return false;
}

static ThElement *copy_with_lines(const ThElement *element)
{
    ThElement *copy = th_element_copy_alone(element);

    copy->line = element->line;
    for (guint i = 0; i < element->attributes->len; i++)
        g_array_index(copy->attributes, ThAttribute, i).line =
            g_array_index(element->attributes, ThAttribute, i).line;
    return copy;
}

/* Of the program's sources and options alone. */
static ThPlan *plan_build(const ThDocument *program, GError **error)
{
    g_autoptr(ThDocument) outline = g_new0(ThDocument, 1);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(program->path);

    outline->path = g_strdup(program->path);
    outline->root = copy_with_lines(program->root);
    TH_FOR_CHILDREN (element, program->root) {
        if (th_tag_is_for_build(element->tag) || element->tag == TH_TAG_USE)
            th_element_insert(outline->root, copy_with_lines(element), NULL);
    }
    th_element_insert(outline->root, th_element_new("graph"), NULL);
    ThPlan *plan = th_check(outline, diagnostics);
    th_diagnostics_propagate(diagnostics, error);
    return plan;
}

static char *read_product(ThBuilder *builder, const char *name)
{
    g_autofree char *path = th_build_dir_fetch(builder->build_dir, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool examine_compiled(ThBuilder *builder, const ThDocument *program, const char *path,
                             ThImport *import)
{
    ThSource source = {path, .language = (ThLanguage)th_source_language(path)};
    bool is_fortran = source.language == TH_LANGUAGE_FORTRAN;
    g_autofree char *absolute = th_absolute_path(path);

    if (!th_build_dir_run(builder->build_dir, "rm -f code effects", builder->log) ||
        !th_builder_compile(builder, source.language,
                            is_fortran ? DUMP_FLAGS " -fdump-fortran-original >code"
                                       : DUMP_FLAGS " -fdump-tree-gimple=code",
                            absolute, "survey.o"))
        return false;

    g_autofree char *object = th_build_dir_fetch(builder->build_dir, "survey.o");
    g_autoptr(GHashTable) definitions = th_definitions_new();
    g_autofree char *effects = read_product(builder, "effects");
    g_autofree char *code = read_product(builder, "code");
    th_definitions_read(definitions, object, &source);
    th_builder_examine(builder, &source, absolute, builder->definitions);
    (is_fortran ? th_import_fortran : th_import_c)(
        &(ThSourceFacts){import, program->root, path, definitions, effects, code, builder});
    return true;
}

static bool examine_source(ThBuilder *builder, const ThDocument *program, const char *path, ThImport *import)
{
    if (th_source_language(path) == TH_LANGUAGE_PYTHON
            ? !th_import_python(&(ThSourceFacts){import, program->root, path}, builder->log)
            : !examine_compiled(builder, program, path, import))
        return false;

    g_autofree char *name = th_path_relative_to(program->path, path);
    if (!lists(program, path) && !th_element_find(import->additions, TH_TAG_SOURCE, "file", name)) {
        ThElement *element = th_element_new("source");
        th_element_set(element, "file", name);
        th_element_insert(import->additions, element, NULL);
    }
    return true;
}

/* One that fails may need the modules of another, so it is tried again for as long as any succeeds. */
static bool examine_sources(ThBuilder *builder, const ThDocument *program, char **paths, ThImport *import)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();

    for (const ThSource *source = builder->plan->sources;
         source < builder->plan->sources + builder->plan->n_sources; source++) {
        g_autofree char *absolute = th_absolute_path(source->path);
        th_builder_examine(builder, source, absolute, NULL);
    }
    for (; *paths; paths++)
        g_ptr_array_add(left, *paths);
    for (guint n_before = G_MAXUINT; left->len > 0 && left->len < n_before;) {
        n_before = left->len;
        g_string_truncate(builder->log, 0);
        for (guint i = 0; i < left->len;) {
            if (examine_source(builder, program, left->pdata[i], import))
                g_ptr_array_remove_index(left, i);
            else
                i++;
        }
    }
    for (guint i = 0; i < left->len; i++)
        g_string_append_printf(builder->log, _("%s: error: it does not compile\n"), (char *)left->pdata[i]);
    return left->len == 0;
}

static bool is_written_anywhere(ThAnalyser *analyser, const ThGimple *gimple, const ThMemory *memory)
{
    g_autoptr(GList) names = g_hash_table_get_keys(gimple->functions);

    for (const GList *name = names; name; name = name->next) {
        if (th_memory_find_overlap(th_effects_of(analyser, name->data)->sets[TH_EFFECT_WRITES], memory))
            return true;
    }
    return false;
}

/* A table that has its values from the start, and that nothing writes, is as good as a constant. */
static const ThMemory *find_state(ThAnalyser *analyser, const ThGimple *gimple, const ThEffects *effects)
{
    TH_FOR_MEMORY (memory, effects ? effects->sets[TH_EFFECT_READS] : NULL) {
        if (memory->kind != TH_MEMORY_ARGUMENT && !strstr(memory->name, "___vtab_") &&
            (!g_hash_table_contains(gimple->initialised, memory->name) ||
             is_written_anywhere(analyser, gimple, memory)))
            return memory;
    }
    return NULL;
}

/* To Fortran and to GCC, a routine that only reads static data is pure. But a pure call runs ahead of the one
 * that writes them. */
static void review_purity(const ThBuilder *builder, ThImport *import)
{
    g_autoptr(ThAnalyser) analyser = th_analyser_new(builder->gimple);

    TH_FOR_CHILDREN (element, import->additions) {
        if (!th_element_get(element, "pure"))
            continue;
        ThRoutine routine = {.language =
                                 th_element_get(element, "language") ? TH_LANGUAGE_FORTRAN : TH_LANGUAGE_C,
                             .symbol = th_routine_symbol(element),
                             .module = th_element_get(element, "module")};
        const ThDefinition *definition = th_definition_of(&routine, builder->definitions);
        const ThMemory *state =
            definition ? find_state(analyser, builder->gimple, th_effects_of(analyser, definition->link_name))
                       : NULL;
        if (!state)
            continue;
        g_autofree char *name = th_memory_describe(state);
        g_string_append_printf(
            import->omissions,
            _("%s: '%s' is not declared pure, since it reads %s; it may be, if only a setup "
              "writes that\n"),
            definition->file, routine.symbol, name);
        th_element_set(element, "pure", NULL);
    }
}

static bool check_paths(char **paths, GError **error)
{
    for (; *paths; paths++) {
        if (!g_utf8_validate(*paths, -1, NULL) || th_source_language(*paths) < 0)
            return th_refuse(
                error,
                _("%s: error: a source has a name in UTF-8 that ends in .c, .cpp, .f, .f90, .py or the like"),
                *paths);
        if (!g_file_test(*paths, G_FILE_TEST_IS_REGULAR))
            return th_refuse(error, _("%s: error: there is no such file"), *paths);
    }
    return true;
}

ThImport *th_import(const ThDocument *program, char **paths, GError **error)
{
    g_autoptr(ThPlan) plan = check_paths(paths, error) ? plan_build(program, error) : NULL;
    g_autoptr(ThCacheEntry) entry = plan ? th_cache_open("import", NULL, error) : NULL;
    const char *directory = entry ? th_cache_begin(entry, error) : NULL;
    if (!directory)
        return NULL;

    g_autoptr(ThImport) import = g_new(ThImport, 1);
    ThToolchain toolchain = th_own_toolchain(), gcc = th_native_toolchain();
    ThBuilder builder = {plan, &toolchain};
    *import = (ThImport){th_element_new("program"), g_string_new(NULL)};
    memcpy(toolchain.compilers, gcc.compilers, sizeof gcc.compilers);
    th_builder_start(&builder, directory);
    bool is_sound = examine_sources(&builder, program, paths, import) ||
                    th_refuse(error, "%s", g_strchomp(builder.log->str));
    review_purity(&builder, import);
    th_builder_clear(&builder);

    TH_FOR_SUBTREE (element, import->additions) {
        import->n_routines += element->tag == TH_TAG_ROUTINE;
        import->n_guesses += th_element_get(element, "guessed") != NULL;
    }
    return is_sound ? g_steal_pointer(&import) : NULL;
}

void th_import_free(ThImport *import)
{
    th_element_free(import->additions);
    g_string_free(import->omissions, TRUE);
    g_free(import);
}

void th_edit_import(ThHistory *history, ThElement *program, const ThImport *import)
{
    TH_FOR_CHILDREN (element, import->additions)
        th_edit_place(history, th_element_copy(element), program);
}

/* A shape names other args, so it holds only while they are all there. */
static void keep_declared(ThHistory *history, ThElement *arg, const ThElement *former, bool keeps_names)
{
    const ThElement *description = th_element_child(former, TH_TAG_DESCRIPTION);
    const char *guessed = th_element_text_of(arg, "guessed");
    bool keeps_shape = strstr(guessed, "shape") && keeps_names;

    if (strstr(guessed, "intent")) {
        th_edit_set(history, arg, "intent", th_element_get(former, "intent"));
        th_edit_settle_guess(history, arg, "intent");
    }
    if (keeps_shape) {
        th_edit_set(history, arg, "shape", th_element_get(former, "shape"));
        th_edit_settle_guess(history, arg, "shape");
    }
    if (description && description->text)
        th_edit_describe(history, arg, description->text);
}

bool th_edit_redeclare(ThHistory *history, ThElement *routine, const ThImport *import)
{
    const ThElement *defined =
        find_routine(import->additions, th_routine_symbol(routine), th_element_get(routine, "module"));
    g_autoptr(GHashTable) former_args = g_hash_table_new(g_str_hash, g_str_equal);
    bool keeps_names = true;

    if (!defined)
        return false;
    for (ThElement *arg; (arg = th_element_child(routine, TH_TAG_ARG));) {
        g_hash_table_insert(former_args, (char *)th_element_text_of(arg, "name"), arg);
        keeps_names &= th_element_find(defined, TH_TAG_ARG, "name", th_element_text_of(arg, "name")) != NULL;
        th_edit_take_out(history, arg);
    }
    th_edit_set(history, routine, "returns", th_element_get(defined, "returns"));
    TH_FOR_CHILDREN (found, defined) {
        const ThElement *former = g_hash_table_lookup(former_args, th_element_text_of(found, "name"));
        ThElement *arg = th_element_copy(found);
        th_edit_place(history, arg, routine);
        if (former)
            keep_declared(history, arg, former, keeps_names);
    }
    return true;
}

void th_edit_settle_guess(ThHistory *history, ThElement *arg, const char *attribute)
{
    g_auto(GStrv) guesses = g_strsplit(th_element_text_of(arg, "guessed"), " ", -1);
    g_autoptr(GString) left = g_string_new(NULL);

    for (char **guess = guesses; *guess; guess++) {
        if (!g_str_equal(*guess, attribute))
            g_string_append_printf(left, "%s%s", left->len > 0 ? " " : "", *guess);
    }
    th_edit_set(history, arg, "guessed", left->len > 0 ? left->str : NULL);
}
