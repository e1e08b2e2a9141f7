/* Compiling each source with GCC's dumps on, and adding a declaration for each routine in them. */
#include "arrays/output-file.h"
#include "base/error.h"
#include "compiler/builder.h"
#include "compiler/cache.h"
#include "editing/names.h"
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

const ThElement *th_find_imported(const ThElement *program, const char *symbol, const char *module)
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

    if ((!facts->options->renews && th_find_imported(facts->program, symbol, module)) ||
        th_find_imported(additions, symbol, module))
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

ThElement *th_import_add_arg(ThElement *routine, const char *name, const char *type, const char *shape,
                             ThIntent intent)
{
    g_autoptr(GHashTable) taken = th_values_within(routine, "name");
    g_autofree char *stem = th_arg_name(name);
    ThElement *arg = th_element_new("arg");

    if (!th_element_find(routine, TH_TAG_ARG, "name", stem))
        g_hash_table_remove(taken, stem);
    th_element_set(arg, "name", th_take_unique_name(taken, stem));
    th_element_set(arg, "type", type);
    th_element_set(arg, "shape", shape);
    th_element_set(arg, "intent", intent == TH_INTENT_IN ? NULL : th_intent_names[intent]);
    th_element_insert(routine, arg, NULL);
    return arg;
}

void th_mark_guess(ThElement *arg, const char *attribute, bool is_guess)
{
    const char *former = th_element_text_of(arg, "guessed");
    g_autofree char *guesses = g_strconcat(former, former[0] ? " " : "", attribute, NULL);

    if (is_guess && !strstr(former, attribute))
        th_element_set(arg, "guessed", guesses);
}

bool th_import_wants(ThSourceFacts *facts, const char *name)
{
    const ThImportOptions *options = facts->options;
    bool wants = !options->only;

    for (char **wanted = options->only; name && wanted && *wanted; wanted++) {
        if (g_ascii_strcasecmp(*wanted, name) != 0)
            continue;
        g_hash_table_add(facts->found, *wanted);
        wants = true;
    }
    return wants;
}

bool th_import_omit(ThSourceFacts *facts, const char *routine, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (th_import_wants(facts, routine))
        g_string_append_printf(facts->import->omissions, _("%s: '%s' is left out: %s\n"), facts->name,
                               routine, reason);
    return false;
}

static bool has_file(char **paths, const char *path)
{
    while (*paths && !th_is_same_file(*paths, path))
        paths++;
    return *paths != NULL;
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

static bool examine_compiled(ThSourceFacts facts, const ThSource *source)
{
    ThBuilder *builder = facts.builder;
    bool is_fortran = source->language == TH_LANGUAGE_FORTRAN;
    g_autofree char *absolute = th_absolute_path(source->path);

    if (!th_build_dir_run(builder->build_dir, "rm -f code effects", builder->log) ||
        !th_builder_compile(builder, source->language,
                            is_fortran ? DUMP_FLAGS : DUMP_FLAGS " -fdump-tree-gimple=code", absolute,
                            "survey.o"))
        return false;

    g_autoptr(GHashTable) definitions = facts.definitions = th_definitions_new();
    g_autofree char *effects G_GNUC_UNUSED = facts.effects = read_product(builder, "effects");
    g_autofree char *tree = th_builder_examine(builder, source, absolute, definitions);
    g_autofree char *code G_GNUC_UNUSED = facts.code =
        is_fortran ? g_steal_pointer(&tree) : read_product(builder, "code");
    (is_fortran ? th_import_fortran : th_import_c)(&facts);
    th_definitions_merge(builder->definitions, definitions);
    return true;
}

static void list_source(const ThSourceFacts *facts, const ThDocument *program)
{
    g_auto(GStrv) listed = th_list_sources(program->root, program->path);
    g_autofree char *name = th_path_relative_to(program->path, facts->name);

    if (!has_file(listed, facts->name) &&
        !th_element_find(facts->import->additions, TH_TAG_SOURCE, "file", name)) {
        ThElement *element = th_element_new("source");
        th_element_set(element, "file", name);
        th_element_insert(facts->import->additions, element, NULL);
    }
}

/* A source that the program has already, and that is not asked for, is read for its modules and its effects.
 */
static bool examine_source(ThSourceFacts facts, const ThDocument *program, const ThSource *source)
{
    g_autofree char *absolute = th_absolute_path(source->path);

    facts.name = source->path;
    if (source->declared_in) {
        g_free(th_builder_examine(facts.builder, source, absolute, facts.builder->definitions));
        return true;
    }
    if (source->language == TH_LANGUAGE_PYTHON ? !th_import_python(&facts, facts.builder->log)
                                               : !examine_compiled(facts, source)) {
        g_string_append_printf(facts.builder->log, _("%s: error: it does not compile\n"), source->path);
        return false;
    }
    list_source(&facts, program);
    return true;
}

static bool examine_sources(const ThSourceFacts *facts, const ThDocument *program, char **paths)
{
    const ThPlan *plan = facts->builder->plan;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(ThSource));
    bool is_sound = true;

    for (const ThSource *source = plan->sources; source < plan->sources + plan->n_sources; source++) {
        if (!has_file(paths, source->path))
            g_array_append_vals(all, source, 1);
    }
    for (char **path = paths; *path; path++) {
        if (!has_file(path + 1, *path))
            g_array_append_vals(
                all, &(ThSource){*path, *path, .language = (ThLanguage)th_source_language(*path)}, 1);
    }
    g_autoptr(GPtrArray) sources = th_order_sources((const ThSource *)all->data, (int)all->len);
    for (guint i = 0; i < sources->len; i++)
        is_sound &= examine_source(*facts, program, sources->pdata[i]);
    return is_sound;
}

static bool check_found(const ThSourceFacts *facts, GError **error)
{
    const ThImportOptions *options = facts->options;

    for (char **name = options->only; name && *name; name++) {
        if (!g_hash_table_contains(facts->found, *name))
            return th_refuse(error, _("error: the sources define no routine '%s'"), *name);
    }
    return !options->wrapped || facts->import->wrapper ||
           th_refuse(error, _("error: the sources define no routine '%s' that a wrapper could call"),
                     options->wrapped);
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

ThImport *th_import(const ThDocument *program, char **paths, ThImportOptions options, GError **error)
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
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    ThSourceFacts facts = {import, program->root, &options, found, &builder};
    bool is_sound =
        (examine_sources(&facts, program, paths) || th_refuse(error, "%s", g_strchomp(builder.log->str))) &&
        check_found(&facts, error);
    th_import_static_data(&facts);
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
    g_free(import->wrapper);
    g_free(import->wrapper_name);
    g_free(import);
}

void th_edit_import(ThHistory *history, ThElement *program, const ThImport *import)
{
    TH_FOR_CHILDREN (element, import->additions)
        th_edit_place(history, th_element_copy(element), program);
}
