/* Putting together a compiler's command from the program's options and the toolchain's, and running it. */
#include "compiler/builder.h"

#include "compiler/dependencies.h"
#include "compiler/linkage.h"
#include "compiler/reach.h"
#include "compiler/stamps.h"
#include "model/architecture.h"
#include "model/paths.h"

#include <glib/gi18n.h>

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

/* The flags that take a directory, which may be joined to them. */
static const char *const directory_flags[] = {"-I", "-L", "-isystem", "-iquote", "-idirafter", NULL};

static const char *directory_flag_of(const char *word)
{
    const char *const *flag = directory_flags;

    while (*flag && !g_str_has_prefix(word, *flag))
        flag++;
    return *flag;
}

/* The compilers run elsewhere, so a directory is taken from the program that names it. Each is joined to its
 * flag. */
static char **words_of(const ThBuildOption *option)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) given = NULL;

    g_shell_parse_argv(option->text, NULL, &given, NULL);
    for (char **word = given; word && *word; word++) {
        const char *flag = directory_flag_of(*word);
        const char *directory = !flag                               ? NULL
                                : (*word)[strlen(flag)] || !word[1] ? *word + strlen(flag)
                                                                    : *++word;
        g_autofree char *path =
            directory && directory[0] ? th_path_from(option->declared_in, directory) : NULL;
        g_autofree char *absolute = path ? th_absolute_path(path) : NULL;
        g_autofree char *joined = absolute ? g_strconcat(flag, absolute, NULL) : NULL;
        g_strv_builder_add(words, joined ? joined : *word);
    }
    return g_strv_builder_end(words);
}

void th_describe_build_options(const ThPlan *plan, const ThToolchain *toolchain, GString *recipe)
{
    FOR_OPTIONS (option, plan, toolchain) {
        g_auto(GStrv) words = option->kind == TH_OPTION_FLAGS ? words_of(option) : NULL;
        g_autofree char *text = option->kind == TH_OPTION_INCLUDE ? th_absolute_path(option->text)
                                : words                           ? g_strjoinv("\n", words)
                                                                  : g_strdup(option->text);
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
        } else {
            g_auto(GStrv) words = words_of(option);
            for (char **word = words; *word; word++) {
                if (g_str_has_prefix(*word, "-I/") && !th_is_system_path(*word + strlen("-I")))
                    add_directory(builder, directories, *word + strlen("-I"));
            }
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
    builder->statics = th_statics_new();
    builder->exports = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    builder->linkages = g_ptr_array_new_with_free_func((GDestroyNotify)th_linkage_free);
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
    g_ptr_array_unref(builder->linkages);
    g_hash_table_unref(builder->exports);
    th_statics_free(builder->statics);
    g_clear_pointer(&builder->analyser, th_analyser_free);
    th_gimple_free(builder->gimple);
    g_clear_pointer(&builder->reach, th_reach_free);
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
        g_auto(GStrv) words =
            option->kind == TH_OPTION_FLAGS && option->languages >> language & 1 ? words_of(option) : NULL;
        if (words)
            g_strv_builder_addv(flags, (const char **)words);
    }
    add_words(flags, builder->toolchain->flags[language]);
    return g_strv_builder_end(flags);
}

bool th_builder_read_conventions(ThBuilder *builder)
{
    g_auto(GStrv) flags = th_builder_flags(builder, TH_LANGUAGE_FORTRAN);
    bool underscores = true, has_second = false, is_f2c = false;

    for (char **flag = flags; *flag; flag++) {
        bool is_on = !g_str_has_prefix(*flag, "-fno-");
        const char *name = !g_str_has_prefix(*flag, "-f") ? "" : *flag + strlen(is_on ? "-f" : "-fno-");
        underscores = g_str_equal(name, "underscoring") ? is_on : underscores;
        has_second = g_str_equal(name, "second-underscore") ? is_on : has_second;
        is_f2c = g_str_equal(name, "f2c") ? is_on : is_f2c;
    }
    builder->underscoring = !underscores ? TH_NO_UNDERSCORE
                            : has_second ? TH_SECOND_UNDERSCORE
                                         : TH_ONE_UNDERSCORE;
    for (const ThRoutine *routine = builder->plan->routines;
         is_f2c && routine < builder->plan->routines + builder->plan->n_routines; routine++) {
        if (routine->language != TH_LANGUAGE_FORTRAN)
            continue;
        g_string_append_printf(
            builder->log,
            _("%s:%d: error: routine '%s' cannot be called under the flag -ff2c, which changes how "
              "functions return their results; build without it\n"),
            routine->declared_in, routine->line, routine->name);
        return false;
    }
    return true;
}

ThAnalyser *th_builder_analyser(ThBuilder *builder)
{
    if (!builder->analyser)
        builder->analyser = th_analyser_new(builder->gimple);
    return builder->analyser;
}

bool th_builder_edit_object(ThBuilder *builder, const char *options, const char *object)
{
    g_autofree char *compiler = th_toolchain_command(builder->toolchain, TH_LANGUAGE_C);
    g_autofree char *command =
        g_strdup_printf("\"$(%s -print-prog-name=objcopy)\" %s%s", compiler, options, object);
    g_autoptr(GString) ignored = g_string_new(NULL);

    return th_build_dir_run(builder->build_dir, command, ignored);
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
           th_builder_compile(
               builder, language,
               language == TH_LANGUAGE_C ? "-w" : "-w -funderscoring -fno-second-underscore -ffree-form",
               name, object);
}
