/* Running commands in a build directory, and copying files to and from one on another host. */
#include "compiler/build-dir.h"

#include <errno.h>
#include <glib/gi18n.h>

#define COMMAND_SECONDS 1800
#define NOT_FOUND 127

struct ThBuildDir {
    ThShell *shell; /* NULL on this machine. */
    char *here, *there;
    char *mirror; /* What stands there for this machine's root directory. */
    GHashTable *imported;
    GString *log;
};

ThBuildDir *th_build_dir_new(const ThToolchain *toolchain, const char *here, GString *log)
{
    ThBuildDir *build_dir = g_new(ThBuildDir, 1);
    g_autofree char *unique = g_uuid_string_random();
    char *there =
        toolchain->shell ? g_strdup_printf("%s/workshop-%s", toolchain->cache, unique) : g_strdup(here);

    *build_dir = (ThBuildDir){toolchain->shell,
                              g_strdup(here),
                              there,
                              toolchain->shell ? g_strconcat(there, "/mirror", NULL) : g_strdup(""),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              log};
    return build_dir;
}

void th_build_dir_free(ThBuildDir *build_dir)
{
    g_autoptr(GString) script = g_string_new("rm -rf");
    g_autoptr(GString) ignored = g_string_new(NULL);

    th_script_add(script, build_dir->there);
    if (build_dir->shell)
        build_dir->shell->run(build_dir->shell, script->str, TH_SHELL_SECONDS, ignored);
    g_hash_table_unref(build_dir->imported);
    g_free(build_dir->mirror);
    g_free(build_dir->there);
    g_free(build_dir->here);
    g_free(build_dir);
}

/* gfortran writes its modules to the current directory and looks for them there first, which matters because
 * one that the user once made beside the sources may be stale. */
bool th_build_dir_run(ThBuildDir *build_dir, const char *command, GString *output)
{
    ThShell *shell = build_dir->shell ? build_dir->shell : th_local_shell();
    g_autofree char *directory = g_shell_quote(build_dir->there);
    g_autofree char *script = g_strdup_printf("export TMPDIR=%s; %s cd \"$TMPDIR\" && exec %s", directory,
                                              build_dir->shell ? "mkdir -p \"$TMPDIR\";" : "", command);
    g_autoptr(GString) said = g_string_new(NULL);
    g_auto(GStrv) words = NULL;
    int status = shell->run(shell, script, COMMAND_SECONDS, said);

    if (build_dir->shell)
        g_string_replace(said, build_dir->mirror, "", 0);
    if (status != 0 && strstr(said->str, g_strerror(EAGAIN)))
        g_string_append(said, _("the compiler may need more processes than 'ulimit -u' allows\n"));
    else if (status == TH_SHELL_LOST)
        g_string_append(said, _("the host has stopped answering\n"));
    else if (status == NOT_FOUND && g_shell_parse_argv(command, NULL, &words, NULL))
        g_string_printf(said, _("%s is needed, but is not installed\n"), words[0]);
    g_string_append(output, said->str);
    return status == 0;
}

bool th_build_dir_write(ThBuildDir *build_dir, const char *name, const char *text)
{
    g_autofree char *here = g_build_filename(build_dir->here, name, NULL);
    g_autofree char *there = g_build_filename(build_dir->there, name, NULL);

    return th_write_scratch_file(here, text, strlen(text), build_dir->log) &&
           (!build_dir->shell || th_shell_put(build_dir->shell, here, there, build_dir->log));
}

char *th_build_dir_fetch(ThBuildDir *build_dir, const char *name)
{
    g_autofree char *here = g_build_filename(build_dir->here, name, NULL);
    g_autofree char *there = g_build_filename(build_dir->there, name, NULL);

    if (build_dir->shell && !th_shell_get(build_dir->shell, there, here, build_dir->log))
        return NULL;
    return g_steal_pointer(&here);
}

bool th_build_dir_holds(const ThBuildDir *build_dir, const char *path)
{
    return !g_path_is_absolute(path) || g_str_has_prefix(path, build_dir->there);
}

char *th_build_dir_path_of(const ThBuildDir *build_dir, const char *path)
{
    return g_strconcat(build_dir->mirror, path, NULL);
}

char *th_build_dir_import(ThBuildDir *build_dir, const char *path)
{
    g_autofree char *there = th_build_dir_path_of(build_dir, path);
    g_autofree char *shortened = g_canonicalize_filename(there, NULL);

    if (!build_dir->shell || !g_hash_table_add(build_dir->imported, g_strdup(path)))
        return g_steal_pointer(&there);
    /* Through a link, a path may have more ".." in it than it is deep. */
    if (!g_str_has_prefix(shortened, build_dir->mirror))
        g_string_append_printf(build_dir->log, _("%s cannot be copied to another host by that path\n"), path);
    else if (th_shell_put(build_dir->shell, path, there, build_dir->log))
        return g_steal_pointer(&there);
    return NULL;
}
