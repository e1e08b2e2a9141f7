/* Putting together a compiler's command from the program's options and the toolchain's, and running it. */
#include "compiler/builder.h"

#include "compiler/dependencies.h"
#include "compiler/stamps.h"
#include "model/architecture.h"

/* A path may pass through a link and then "..", so it is made absolute without being shortened. */
char *th_absolute_path(const char *path)
{
    g_autofree char *directory = g_get_current_dir();

    return g_path_is_absolute(path)
               ? g_strdup(path)
               : g_build_filename(directory, path + (g_str_has_prefix(path, "./") ? 2 : 0), NULL);
}

#define FOR_OPTIONS(option, plan, toolchain)                                                                 \
    for (const ThBuildOption *option = (plan)->build_options;                                                \
         (option) < (plan)->build_options + (plan)->n_build_options; (option)++)                             \
        if (th_architecture_is_among((toolchain)->architecture, (option)->architectures))

void th_describe_build_options(const ThPlan *plan, const ThToolchain *toolchain, GString *recipe)
{
    FOR_OPTIONS (option, plan, toolchain) {
        g_autofree char *text =
            option->kind == TH_OPTION_INCLUDE ? th_absolute_path(option->text) : g_strdup(option->text);
        g_string_append_printf(recipe, "option %d %u %zu %s\n", option->kind, option->languages, strlen(text),
                               text);
    }
}

/* Headers that this machine finds are copied to another, and are sought in its copy of their directory first.
 */
static void add_directory(ThBuilder *builder, GStrvBuilder *directories, const char *directory)
{
    g_autofree char *there = th_build_dir_path_of(builder->build_dir, directory);

    g_strv_builder_add(directories, directory);
    if (builder->toolchain->shell)
        th_script_add(g_string_append(builder->compile_flags, " -I"), there);
}

static void add_includes_and_defines(ThBuilder *builder)
{
    g_auto(GStrv) from_environment = th_include_directories();
    g_autoptr(GStrvBuilder) directories = g_strv_builder_new();

    FOR_OPTIONS (option, builder->plan, builder->toolchain) {
        g_autofree char *directory =
            option->kind == TH_OPTION_INCLUDE ? th_absolute_path(option->text) : NULL;
        if (directory) {
            add_directory(builder, directories, directory);
            th_script_add(g_string_append(builder->compile_flags, " -I"), directory);
        } else if (option->kind == TH_OPTION_DEFINE) {
            th_script_add(g_string_append(builder->compile_flags, " -D"), option->text);
        }
    }
    for (char **directory = from_environment; *directory; directory++)
        add_directory(builder, directories, *directory);
    builder->include_directories = g_strv_builder_end(directories);
}

void th_builder_start(ThBuilder *builder, const char *directory)
{
    builder->log = g_string_new(NULL);
    builder->build_dir = th_build_dir_new(builder->toolchain, directory, builder->log);
    builder->compile_flags = g_string_new(NULL);
    builder->objects = g_string_new(NULL);
    builder->library_flags = g_ptr_array_new_with_free_func(g_free);
    builder->definitions = th_definitions_new();
    builder->dependencies = th_path_set_new();
    builder->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    builder->gimple = th_gimple_new();
    add_includes_and_defines(builder);
    th_builder_find_libraries(builder);
}

void th_builder_clear(ThBuilder *builder)
{
    th_build_dir_free(builder->build_dir);
    g_string_free(builder->log, TRUE);
    g_string_free(builder->compile_flags, TRUE);
    g_string_free(builder->objects, TRUE);
    g_ptr_array_unref(builder->library_flags);
    g_hash_table_unref(builder->definitions);
    g_hash_table_unref(builder->dependencies);
    g_hash_table_unref(builder->functions);
    th_gimple_free(builder->gimple);
    g_strfreev(builder->include_directories);
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++)
        g_strfreev(builder->compilers[language].directories);
}

static void add_words(GStrvBuilder *list, const char *text)
{
    g_auto(GStrv) words = NULL;

    if (text && g_shell_parse_argv(text, NULL, &words, NULL))
        g_strv_builder_addv(list, (const char **)words);
}

char **th_builder_flags(const ThBuilder *builder, ThLanguage language)
{
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();

    FOR_OPTIONS (option, builder->plan, builder->toolchain) {
        if (option->kind == TH_OPTION_FLAGS && option->languages >> language & 1)
            add_words(flags, option->text);
    }
    add_words(flags, builder->toolchain->flags[language]);
    return g_strv_builder_end(flags);
}

void th_builder_depend_on(ThBuilder *builder, GHashTable *paths)
{
    GHashTableIter each;
    void *path;

    for (g_hash_table_iter_init(&each, paths); g_hash_table_iter_next(&each, &path, NULL);) {
        if (!th_build_dir_holds(builder->build_dir, path))
            g_hash_table_add(builder->dependencies,
                             g_strconcat(builder->toolchain->shell ? TH_REMOTE_MARK : "", path, NULL));
    }
    g_hash_table_unref(paths);
}

/* `own` come before the user's flags, which can override them. */
static GString *start_command(const ThBuilder *builder, ThLanguage language, const char *own)
{
    g_autofree char *compiler = th_toolchain_command(builder->toolchain, language);
    GString *command = g_string_append(g_string_new(compiler), own);
    g_auto(GStrv) given = th_builder_flags(builder, language);

    for (char **flag = given; *flag; flag++)
        th_script_add(command, *flag);
    return g_string_append(command, builder->compile_flags->str);
}

const ThCompilerFacts *th_builder_compiler(ThBuilder *builder, ThLanguage language)
{
    ThCompilerFacts *facts = &builder->compilers[language];
    if (facts->directories)
        return facts;

    g_autoptr(GString) command = start_command(builder, language, "");
    g_auto(GStrv) flags = th_builder_flags(builder, language);
    GHashTable *paths = th_path_set_new();
    *facts = th_probe_compiler(builder->build_dir, command->str, language);
    th_add_flag_dependencies(paths, flags);
    th_builder_depend_on(builder, paths);
    return facts;
}

char *th_builder_next_object(ThBuilder *builder)
{
    return g_strdup_printf(" %d.o", builder->n_objects++);
}

bool th_builder_compile(ThBuilder *builder, ThLanguage language, const char *flags, const char *source,
                        const char *object)
{
    ThCompilerFamily family = th_builder_compiler(builder, language)->family;
    /* A large frame could otherwise reach past the stack's end, and a backtrace would have no lines. */
    g_autofree char *own = g_strconcat(
        " -g -fPIC -ffunction-sections", family != TH_COMPILER_OTHER ? " -fstack-clash-protection" : "",
        family == TH_COMPILER_CLANG ? " -gdwarf-aranges" : "",
        language == TH_LANGUAGE_FORTRAN ? " -std=legacy -ffree-line-length-none" : "", NULL);
    g_autoptr(GString) command = start_command(builder, language, own);

    g_string_append_printf(command, " %s -c -o %s", flags, object);
    th_script_add(command, source);
    if (!th_build_dir_run(builder->build_dir, command->str, builder->log))
        return false;
    builder->languages |= 1U << language;
    return true;
}

bool th_builder_generate(ThBuilder *builder, ThLanguage language, const char *code, const char *object)
{
    const char *name = language == TH_LANGUAGE_C ? "stubs.c" : "shim.f90";
    return th_build_dir_write(builder->build_dir, name, code) &&
           th_builder_compile(builder, language, "-w", name, object);
}
