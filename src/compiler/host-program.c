/* thence-host needs only libc, and libpvm3 if it is to use that, so any host can build it. Its sources are
 * installed as an archive.
 */
#include "base/error.h"
#include "compiler/build.h"
#include "compiler/probe.h"
#include "installation.h"

/* An installation that needs no root has its own PVM. */
static char *find_pvm(const ThToolchain *toolchain)
{
    g_autofree char *header = toolchain->shell || toolchain->sysroot
                                  ? NULL
                                  : th_find_installed("pvm3.h", BINDIR_TO_LIBEXECDIR, NULL);
    g_autofree char *directory = header ? g_path_get_dirname(header) : NULL;
    g_autofree char *quoted = header ? g_shell_quote(directory) : NULL;

    return quoted ? g_strdup_printf(" -I%1$s -L%1$s -Xlinker -rpath -Xlinker %1$s -lpvm3", quoted)
                  : g_strdup(" -lpvm3");
}

static ThBuiltFile *build_afresh(const ThToolchain *toolchain, const char *archive, ThCacheEntry *entry,
                                 GError **error)
{
    const char *directory = th_cache_begin(entry, error);
    if (!directory)
        return NULL;

    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(ThBuildDir) build_dir = th_build_dir_new(toolchain, directory, log);
    g_autofree char *imported = th_build_dir_import(build_dir, archive);
    g_autoptr(GString) unpack = g_string_new("tar --no-same-owner");
    g_autofree char *compiler = th_toolchain_command(toolchain, TH_LANGUAGE_C);
    ThCompilerFacts facts = th_probe_compiler(build_dir, compiler, TH_LANGUAGE_C);
    g_strfreev(facts.directories);
    g_autofree char *pvm = toolchain->is_without_pvm ? g_strdup(" -DTH_WITHOUT_PVM") : find_pvm(toolchain);
    g_autofree char *compile =
        g_strconcat(compiler, th_sanitizer_link_flags(toolchain, facts.family),
                    toolchain->is_for_debugging ? " -DTH_FOR_DEBUGGING" : "",
                    " -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -o thence-host"
                    " host/*/*.c link/*.c protocol/*.c -pthread -ldl -lm",
                    pvm, NULL);

    g_string_append(unpack, toolchain->is_without_pvm ? " --exclude=link-pvm.c --exclude=resident.c" : "");
    th_script_add(g_string_append(unpack, " -xzf"), imported ? imported : "");
    g_autofree char *program =
        imported && th_build_dir_run(build_dir, unpack->str, log) && th_build_dir_run(build_dir, compile, log)
            ? th_build_dir_fetch(build_dir, "thence-host")
            : NULL;
    if (!program) {
        th_refuse(error, "%s", g_strchomp(log->str));
        return NULL;
    }
    g_autoptr(GHashTable) dependencies = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(dependencies, (char *)archive);
    return th_cache_store(entry, program, dependencies, NULL, true, error);
}

ThBuiltFile *th_build_host_program(const ThToolchain *toolchain, GError **error)
{
    g_autofree char *archive = th_find_installed("thence-host.tar.gz", BINDIR_TO_LIBEXECDIR, error);
    g_autoptr(GString) recipe = g_string_new(archive);

    th_toolchain_describe(toolchain,
                          g_string_append(recipe, toolchain->is_without_pvm ? " without PVM" : ""));
    g_autoptr(ThCacheEntry) entry = archive ? th_cache_open(recipe->str, NULL, error) : NULL;
    ThBuiltFile *program = entry ? th_cache_find(entry) : NULL;
    return program || !entry ? program : build_afresh(toolchain, archive, entry, error);
}
