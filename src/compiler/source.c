/* Building one source. It is compiled twice: once as the user asks, and once plainly, to be read. */
#include "compiler/builder.h"
#include "compiler/dependencies.h"
#include "compiler/fortran-tree.h"
#include "compiler/linkage.h"
#include "compiler/reach.h"
#include "effects/symbols.h"

#include <glib/gi18n.h>

/* They undo any of the user's that would hide the definitions. */
#define PLAIN_FLAGS "-O0 -w -fno-lto -gdwarf-5 -g2 -gno-split-dwarf"
#define PLAIN_OBJECT "plain.o"
#define DUMP "gimple"
#define TREE "tree"

static bool is_preprocessed(const ThBuilder *builder, const ThSource *source)
{
    const char *extension = strrchr(source->name, '.');
    g_auto(GStrv) flags = th_builder_flags(builder, source->language);

    if (source->language != TH_LANGUAGE_FORTRAN)
        return true;
    return (extension[1] == 'F' || g_str_equal(extension, ".fpp") ||
            g_strv_contains((const char *const *)flags, "-cpp")) &&
           !g_strv_contains((const char *const *)flags, "-nocpp");
}

/* Each source may have a `main`. Made local, they do not clash, and the linker drops them with whatever only
 * they need. Where that cannot be done, the linker says if it matters. */
static void set_main_aside(ThBuilder *builder, GHashTable *definitions, const char *object)
{
    for (int i = 0; i < builder->plan->n_routines; i++) {
        g_autofree char *name = th_routine_link_name(NULL, &builder->plan->routines[i]);
        if (g_str_equal(name, "main"))
            return;
    }
    if (g_hash_table_remove(definitions, "main"))
        th_builder_edit_object(builder, "--localize-symbol=main", object);
}

/* Another machine gets the source with all that it may include. Returns the compiler's path for it. */
static char *import_source(ThBuilder *builder, const char *path)
{
    g_autoptr(GHashTable) included = th_path_set_new();
    GHashTableIter files;
    void *file;

    g_hash_table_add(builder->dependencies, g_strdup(path));
    if (builder->toolchain->shell)
        th_add_possible_includes(included, path, builder->include_directories);
    for (g_hash_table_iter_init(&files, included); g_hash_table_iter_next(&files, &file, NULL);) {
        g_hash_table_add(builder->dependencies, g_strdup(file));
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            g_free(th_build_dir_import(builder->build_dir, file));
    }
    return th_build_dir_import(builder->build_dir, path);
}

static void add_fortran_dependencies(ThBuilder *builder, const char *path, GHashTable *paths)
{
    g_auto(GStrv) flags = th_builder_flags(builder, TH_LANGUAGE_FORTRAN);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_autofree char *beside = g_path_get_dirname(path);

    g_strv_builder_add(list, beside);
    g_strv_builder_addv(list, (const char **)th_builder_compiler(builder, TH_LANGUAGE_FORTRAN)->directories);
    for (char **flag = flags; *flag; flag++) {
        const char *directory = strchr(*flag, '/');
        if (directory && (directory == *flag || g_str_has_prefix(*flag, "-J") ||
                          g_str_has_prefix(*flag, "-fintrinsic-modules-path")))
            g_strv_builder_add(list, directory);
    }
    g_auto(GStrv) directories = g_strv_builder_end(list);
    for (char **directory = directories; *directory; directory++)
        th_add_module_files(paths, *directory);
    if (!builder->toolchain->shell)
        th_add_fortran_includes(paths, path, directories);
}

static void note_dependencies(ThBuilder *builder, const ThSource *source, const char *path)
{
    char **directories = th_builder_compiler(builder, source->language)->directories;
    g_autofree char *rule_path =
        is_preprocessed(builder, source) ? th_build_dir_fetch(builder->build_dir, "rule") : NULL;
    g_autofree char *rule = NULL;
    GHashTable *paths = th_path_set_new();

    if (rule_path && g_file_get_contents(rule_path, &rule, NULL, NULL))
        th_add_rule_dependencies(paths, rule, directories);
    if (!builder->toolchain->shell)
        th_add_probed_files(paths, directories);
    if (source->language == TH_LANGUAGE_FORTRAN)
        add_fortran_dependencies(builder, path, paths);
    if (builder->toolchain->is_for_reuse)
        th_reach_add_source(builder, source, paths);
    th_builder_depend_on(builder, paths);
}

static void note_functions(ThBuilder *builder, const char *object)
{
    g_autoptr(GHashTable) symbols = th_read_symbols(object);
    GHashTableIter each;
    void *name, *symbol;

    for (g_hash_table_iter_init(&each, symbols); g_hash_table_iter_next(&each, &name, &symbol);) {
        if (((ThObjectSymbol *)symbol)->kind == TH_SYMBOL_FUNCTION && !((ThObjectSymbol *)symbol)->is_local)
            g_hash_table_add(builder->functions, g_strdup(name));
    }
}

/* GCC reads C that another compiler builds, with those of the user's flags that choose what the code is. */
static bool dump_with_gcc(ThBuilder *builder, ThLanguage language, const char *path)
{
    g_autoptr(GString) command = g_string_new(th_native_toolchain().compilers[language]);
    g_auto(GStrv) flags = th_builder_flags(builder, language);

    for (char **flag = flags; *flag; flag++) {
        if (g_regex_match_simple("^(-[IDU]|-i(nclude|system|quote)|-std=|-fopenmp$|[^-])", *flag, G_REGEX_RAW,
                                 0))
            th_script_add(command, *flag);
    }
    g_string_append_printf(command, "%s -w -fcommon " TH_GIMPLE_FLAGS DUMP " -c -o " PLAIN_OBJECT,
                           builder->compile_flags->str);
    th_script_add(command, path);
    return language != TH_LANGUAGE_FORTRAN &&
           th_build_dir_run(builder->build_dir, command->str, builder->log);
}

static char *read_tree(ThBuilder *builder, GHashTable *definitions)
{
    g_autofree char *path = th_build_dir_fetch(builder->build_dir, TREE);
    char *dump = NULL;

    if (!path || !g_file_get_contents(path, &dump, NULL, NULL))
        return NULL;
    g_autoptr(ThFortranTree) tree = th_fortran_tree_new(dump);
    th_note_fortran_facts(tree, definitions, builder->statics);
    return dump;
}

char *th_builder_examine(ThBuilder *builder, const ThSource *source, const char *path,
                         GHashTable *definitions)
{
    ThCompilerFamily family = th_builder_compiler(builder, source->language)->family;
    bool has_tree = family == TH_COMPILER_GCC && source->language == TH_LANGUAGE_FORTRAN;
    const char *flags = has_tree ? PLAIN_FLAGS " " TH_GIMPLE_FLAGS DUMP " " TH_FORTRAN_TREE_FLAGS TREE
                        : family == TH_COMPILER_GCC   ? PLAIN_FLAGS " " TH_GIMPLE_FLAGS DUMP
                        : family == TH_COMPILER_CLANG ? PLAIN_FLAGS
                                                      : "-O0 -w";
    gsize clean = builder->log->len;

    th_build_dir_write(builder->build_dir, DUMP, "");
    g_autofree char *object = th_builder_compile(builder, source->language, flags, path, PLAIN_OBJECT)
                                  ? th_build_dir_fetch(builder->build_dir, PLAIN_OBJECT)
                                  : NULL;
    if (!object && !builder->undescribed)
        builder->undescribed = source;
    if (object) {
        builder->statics->source_number = builder->gimple->n_sources + 1;
        th_definitions_read(definitions, builder->statics, object, source);
        note_functions(builder, object);
        th_reach_add_symbols(builder, object);
    }
    char *tree = object && has_tree ? read_tree(builder, definitions) : NULL;
    if (family != TH_COMPILER_GCC) {
        g_free(object);
        object = dump_with_gcc(builder, source->language, path)
                     ? th_build_dir_fetch(builder->build_dir, PLAIN_OBJECT)
                     : NULL;
    }
    g_autofree char *dump = object ? th_build_dir_fetch(builder->build_dir, DUMP) : NULL;
    if ((!dump || !th_gimple_read(builder->gimple, dump, object)) && !builder->unexamined)
        builder->unexamined = source;
    g_string_truncate(builder->log, clean);
    return tree ? tree : g_strdup("");
}

bool th_builder_add_source(ThBuilder *builder, const ThSource *source, GHashTable *definitions)
{
    g_autofree char *path = th_absolute_path(source->path);
    g_autofree char *imported = import_source(builder, path);
    g_autofree char *object = th_builder_next_object(builder);

    g_autofree char *flags = g_strconcat(is_preprocessed(builder, source) ? "-MD -MF rule" : "",
                                         th_flags_for_statics(builder, source->language), NULL);

    if (!imported || !th_builder_compile(builder, source->language, flags, imported, object)) {
        g_string_append_printf(builder->log, _("%s:%d: error: '%s' does not compile\n"), source->declared_in,
                               source->line, source->name);
        return false;
    }
    note_dependencies(builder, source, imported);
    builder->statics->object = g_intern_string(object);
    g_free(th_builder_examine(builder, source, imported, definitions));
    /* The linker takes the first definition, and a source for this architecture overrides one for all. */
    g_string_insert(builder->objects, source->architectures ? 0 : -1, object);
    builder->has_overrides |= source->architectures != NULL;
    set_main_aside(builder, definitions, object);
    return true;
}
