#include "compiler/builder.h"

#include "compiler/dependencies.h"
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
    g_autofree char *there = th_workshop_path_of(builder->workshop, directory);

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
    builder->workshop = th_workshop_new(builder->toolchain, directory, builder->log);
    builder->compile_flags = g_string_new(NULL);
    builder->objects = g_string_new(NULL);
    builder->library_flags = g_ptr_array_new_with_free_func(g_free);
    builder->definitions = th_definitions_new();
    builder->dependencies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_includes_and_defines(builder);
    th_builder_find_libraries(builder);
}

void th_builder_clear(ThBuilder *builder)
{
    th_workshop_free(builder->workshop);
    g_string_free(builder->log, TRUE);
    g_string_free(builder->compile_flags, TRUE);
    g_string_free(builder->objects, TRUE);
    g_ptr_array_unref(builder->library_flags);
    g_hash_table_unref(builder->definitions);
    g_hash_table_unref(builder->dependencies);
    g_strfreev(builder->include_directories);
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

bool th_builder_compile(ThBuilder *builder, ThLanguage language, const char *flags, const char *source,
                        const char *object)
{
    g_autofree char *compiler = th_toolchain_command(builder->toolchain, language);
    g_autoptr(GString) command = g_string_new(compiler);
    g_auto(GStrv) given = th_builder_flags(builder, language);

    g_string_append(command, " -g -fPIC -ffunction-sections");
    if (language == TH_LANGUAGE_FORTRAN)
        g_string_append(command, " -std=legacy -ffree-line-length-none");
    for (char **flag = given; *flag; flag++)
        th_script_add(command, *flag);
    g_string_append_printf(command, "%s %s -c -o %s", builder->compile_flags->str, flags, object);
    th_script_add(command, source);
    if (!th_workshop_run(builder->workshop, command->str, builder->log))
        return false;
    builder->languages |= 1U << language;
    return true;
}

bool th_builder_generate(ThBuilder *builder, ThLanguage language, const char *code, const char *object)
{
    const char *name = language == TH_LANGUAGE_C ? "stubs.c" : "shim.f90";
    return th_workshop_write(builder->workshop, name, code) &&
           th_builder_compile(builder, language, "-w", name, object);
}
