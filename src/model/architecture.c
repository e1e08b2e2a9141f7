/* The table of architectures and their other names. */
#include "model/architecture.h"

#include <glib.h>
#include <sys/utsname.h>

const char *const th_known_architectures[] = {"x86_64", "i386",    "aarch64",  "arm",    "ppc64le",
                                              "s390x",  "riscv64", "mips64el", "mipsel", NULL};

const char *th_architecture_name(const char *name)
{
    static const char *const synonyms[][2] = {
        {"amd64", "x86_64"},  {"x86-64", "x86_64"},      {"i[3-6]86", "i386"},
        {"arm64", "aarch64"}, {"arm(el|hf|v.*)", "arm"}, {"ppc64el|powerpc64le", "ppc64le"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(synonyms) && !g_strv_contains(th_known_architectures, name); i++) {
        g_autofree char *pattern = g_strdup_printf("^(%s)$", synonyms[i][0]);
        if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0))
            return synonyms[i][1];
    }
    return g_intern_string(name);
}

const char *th_native_architecture(void)
{
    struct utsname system;

    uname(&system);
    return th_architecture_name(system.machine);
}

char **th_architectures_split(const char *list)
{
    g_auto(GStrv) words = g_strsplit_set(list, " \t\r\n,", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (char **word = words; *word; word++) {
        if (**word)
            g_strv_builder_add(names, th_architecture_name(*word));
    }
    return g_strv_builder_end(names);
}

bool th_architecture_is_among(const char *architecture, const char *list)
{
    g_auto(GStrv) names = list ? th_architectures_split(list) : NULL;
    return !names || g_strv_contains((const char *const *)names, architecture);
}
