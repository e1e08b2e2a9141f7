#include "compiler/workshop.h"

#include <errno.h>
#include <glib/gi18n.h>

#define COMMAND_SECONDS 1800
#define NOT_FOUND 127

struct ThWorkshop {
    ThShell *shell; /* NULL on this machine. */
    char *here, *there;
    char *mirror; /* What stands there for this machine's root directory. */
    GHashTable *imported;
    GString *log;
};

ThWorkshop *th_workshop_new(const ThToolchain *toolchain, const char *here, GString *log)
{
    ThWorkshop *workshop = g_new(ThWorkshop, 1);
    g_autofree char *unique = g_uuid_string_random();
    char *there =
        toolchain->shell ? g_strdup_printf("%s/workshop-%s", toolchain->cache, unique) : g_strdup(here);

    *workshop = (ThWorkshop){toolchain->shell,
                             g_strdup(here),
                             there,
                             toolchain->shell ? g_strconcat(there, "/mirror", NULL) : g_strdup(""),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             log};
    return workshop;
}

void th_workshop_free(ThWorkshop *workshop)
{
    g_autoptr(GString) script = g_string_new("rm -rf");
    g_autoptr(GString) ignored = g_string_new(NULL);

    th_script_add(script, workshop->there);
    if (workshop->shell)
        workshop->shell->run(workshop->shell, script->str, TH_SHELL_SECONDS, ignored);
    g_hash_table_unref(workshop->imported);
    g_free(workshop->mirror);
    g_free(workshop->there);
    g_free(workshop->here);
    g_free(workshop);
}

/* gfortran writes its modules to the current directory and looks for them there first, which matters because
 * one that the user once made beside the sources may be stale. */
bool th_workshop_run(ThWorkshop *workshop, const char *command, GString *output)
{
    ThShell *shell = workshop->shell ? workshop->shell : th_local_shell();
    g_autofree char *directory = g_shell_quote(workshop->there);
    g_autofree char *script = g_strdup_printf("export TMPDIR=%s; %s cd \"$TMPDIR\" && exec %s", directory,
                                              workshop->shell ? "mkdir -p \"$TMPDIR\";" : "", command);
    g_autoptr(GString) said = g_string_new(NULL);
    g_auto(GStrv) words = NULL;
    int status = shell->run(shell, script, COMMAND_SECONDS, said);

    if (workshop->shell)
        g_string_replace(said, workshop->mirror, "", 0);
    if (status != 0 && strstr(said->str, g_strerror(EAGAIN)))
        g_string_append(said, _("the compiler may need more processes than 'ulimit -u' allows\n"));
    else if (status == TH_SHELL_LOST)
        g_string_append(said, _("the host has stopped answering\n"));
    else if (status == NOT_FOUND && g_shell_parse_argv(command, NULL, &words, NULL))
        g_string_printf(said, _("%s is needed, but is not installed\n"), words[0]);
    g_string_append(output, said->str);
    return status == 0;
}

bool th_workshop_write(ThWorkshop *workshop, const char *name, const char *text)
{
    g_autofree char *here = g_build_filename(workshop->here, name, NULL);
    g_autofree char *there = g_build_filename(workshop->there, name, NULL);

    return th_write_scratch_file(here, text, strlen(text), workshop->log) &&
           (!workshop->shell || th_shell_put(workshop->shell, here, there, workshop->log));
}

char *th_workshop_fetch(ThWorkshop *workshop, const char *name)
{
    g_autofree char *here = g_build_filename(workshop->here, name, NULL);
    g_autofree char *there = g_build_filename(workshop->there, name, NULL);

    if (workshop->shell && !th_shell_get(workshop->shell, there, here, workshop->log))
        return NULL;
    return g_steal_pointer(&here);
}

bool th_workshop_holds(const ThWorkshop *workshop, const char *path)
{
    return !g_path_is_absolute(path) || g_str_has_prefix(path, workshop->there);
}

char *th_workshop_path_of(const ThWorkshop *workshop, const char *path)
{
    return g_strconcat(workshop->mirror, path, NULL);
}

char *th_workshop_import(ThWorkshop *workshop, const char *path)
{
    g_autofree char *there = th_workshop_path_of(workshop, path);
    g_autofree char *shortened = g_canonicalize_filename(there, NULL);

    if (!workshop->shell || !g_hash_table_add(workshop->imported, g_strdup(path)))
        return g_steal_pointer(&there);
    /* Through a link, a path may have more ".." in it than it is deep. */
    if (!g_str_has_prefix(shortened, workshop->mirror))
        g_string_append_printf(workshop->log, _("%s cannot be copied to another host by that path\n"), path);
    else if (th_shell_put(workshop->shell, path, there, workshop->log))
        return g_steal_pointer(&there);
    return NULL;
}
