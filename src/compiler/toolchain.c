/* Choosing compilers and flags from the environment, and describing them for the cache. */
#include "compiler/toolchain.h"

#include "model/architecture.h"

#include <glib/gstdio.h>

ThToolchain th_native_toolchain(void)
{
    return (ThToolchain){
        th_native_architecture(),
        {[TH_LANGUAGE_C] = "gcc", [TH_LANGUAGE_FORTRAN] = "gfortran", [TH_LANGUAGE_CXX] = "g++"}};
}

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);
    return value && g_shell_parse_argv(value, NULL, NULL, NULL) ? value : NULL;
}

/* The compilers run in another directory. */
static const char *with_absolute_paths(const char *text)
{
    g_autoptr(GString) result = g_string_new(NULL);
    g_autofree char *here = g_get_current_dir();
    g_auto(GStrv) words = NULL;

    if (!text || !g_shell_parse_argv(text, NULL, &words, NULL))
        return NULL;
    for (char **word = words; *word; word++) {
        bool is_option = g_str_has_prefix(*word, "-I") || g_str_has_prefix(*word, "-L") || **word == '@';
        const char *path = *word + (!is_option ? 0 : **word == '@' ? 1 : 2);
        bool is_path =
            is_option || (word == words ? **word != '-' && strchr(*word, '/')
                                        : g_str_equal(word[-1], "-I") || g_str_equal(word[-1], "-L"));
        g_autofree char *whole = is_path && path[0] && !g_path_is_absolute(path)
                                     ? g_strdup_printf("%.*s%s/%s", (int)(path - *word), *word, here, path)
                                     : g_strdup(*word);
        th_script_add(result, whole);
    }
    return g_intern_string(result->str + 1);
}

ThToolchain th_own_toolchain(void)
{
    static const char *const compilers[] = {"CC", "FC", "CXX"}, *const flags[] = {"CFLAGS", "FFLAGS",
                                                                                  "CXXFLAGS"};
    ThToolchain toolchain = th_native_toolchain();

    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        const char *compiler = setting(compilers[language]);
        if (compiler)
            toolchain.compilers[language] = strchr(compiler, '/') ? with_absolute_paths(compiler) : compiler;
        toolchain.flags[language] = with_absolute_paths(setting(flags[language]));
    }
    return toolchain;
}

/* Contraction and x87 arithmetic would make results depend on the processor. */
char *th_toolchain_command(const ThToolchain *toolchain, ThLanguage language)
{
    GString *script = g_string_new(NULL);

    th_script_add_words(script, toolchain->compilers[language]);
    g_string_append(script, toolchain->is_for_debugging ? " -O0" : " -O2");
    g_string_append(script, " -ffp-contract=off");
    if (toolchain->is_for_debugging && language == TH_LANGUAGE_FORTRAN)
        g_string_append(script, " -fcheck=bounds,do,mem,pointer");
    /* The sanitizers do not work under an emulator. */
    if (toolchain->is_for_debugging && !toolchain->sysroot)
        g_string_append(script, " -fsanitize=address,undefined -fno-sanitize-recover=all");
    if (g_str_equal(toolchain->architecture, "i386"))
        g_string_append(script, " -msse2 -mfpmath=sse");
    if (toolchain->sysroot) {
        g_autofree char *root = g_shell_quote(toolchain->sysroot);
        g_string_append_printf(script,
                               " -idirafter %s/usr/include -L%s/libraries -Wl,-rpath-link,%s/libraries", root,
                               root, root);
    }
    return g_string_free(script, FALSE);
}

static void describe_local_program(const char *command, GString *recipe)
{
    g_auto(GStrv) words = NULL;
    GStatBuf status;

    /* A launcher such as ccache comes before the compiler. */
    g_shell_parse_argv(command, NULL, &words, NULL);
    for (char **word = words; word && *word && **word != '-'; word++) {
        g_autofree char *path = g_find_program_in_path(*word);
        if (path && g_stat(path, &status) == 0)
            g_string_append_printf(recipe, "%s %jd %jd.%ld\n", path, (intmax_t)status.st_size,
                                   (intmax_t)status.st_mtime, status.st_mtim.tv_nsec);
    }
}

void th_toolchain_describe(const ThToolchain *toolchain, GString *recipe)
{
    static const char *const settings[] = {"CPATH",
                                           "C_INCLUDE_PATH",
                                           "CPLUS_INCLUDE_PATH",
                                           "LIBRARY_PATH",
                                           "LD_RUN_PATH",
                                           "COMPILER_PATH",
                                           "GCC_EXEC_PREFIX",
                                           "PKG_CONFIG_PATH",
                                           "PKG_CONFIG_LIBDIR",
                                           "PKG_CONFIG_SYSROOT_DIR"};

    g_string_append_printf(recipe, "Thence " PACKAGE_VERSION ", with stamps, for %s\n%s\n",
                           toolchain->architecture, toolchain->identity ? toolchain->identity : "");
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        g_autofree char *command = th_toolchain_command(toolchain, (ThLanguage)language);
        g_string_append_printf(recipe, "%s %s\n", command,
                               toolchain->flags[language] ? toolchain->flags[language] : "");
        if (!toolchain->shell)
            describe_local_program(toolchain->compilers[language], recipe);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(recipe, "%s=%s\n", settings[i],
                               g_getenv(settings[i]) ? g_getenv(settings[i]) : "");
}
