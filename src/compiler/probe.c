/* Reading a compiler's answer to -v. */
#include "compiler/probe.h"

#define MISSING_DIRECTORY "ignoring nonexistent directory \""

ThCompilerFacts th_probe_compiler(ThBuildDir *build_dir, const char *command, ThLanguage language)
{
    static const char *const names[TH_N_COMPILED_LANGUAGES] = {"c", "f95-cpp-input", "c++"};
    g_autofree char *question =
        g_strdup_printf("env LC_ALL=C %s -E -v -x %s /dev/null -o probed", command, names[language]);
    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(GStrvBuilder) directories = g_strv_builder_new();
    bool is_listing = false;

    th_build_dir_run(build_dir, question, answer);
    g_auto(GStrv) lines = g_strsplit(answer->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        is_listing = g_str_has_suffix(*line, "search starts here:") || (is_listing && **line == ' ');
        if (is_listing && **line == ' ')
            g_strv_builder_add(directories, *line + 1);
        if (g_str_has_prefix(*line, MISSING_DIRECTORY))
            g_strv_builder_add(directories, g_strdelimit(*line + strlen(MISSING_DIRECTORY), "\"", '\0'));
    }
    return (ThCompilerFacts){strstr(answer->str, "clang version")    ? TH_COMPILER_CLANG
                             : strstr(answer->str, "\ngcc version ") ? TH_COMPILER_GCC
                                                                     : TH_COMPILER_OTHER,
                             g_strv_builder_end(directories)};
}

const char *th_sanitizer_link_flags(const ThToolchain *toolchain, ThCompilerFamily family)
{
    return toolchain->is_for_debugging && !toolchain->sysroot && family == TH_COMPILER_CLANG
               ? " -fno-sanitize-link-runtime -Wl,--no-as-needed -lasan -lubsan"
               : "";
}
