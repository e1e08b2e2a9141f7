/* Starting `thence` on a project's behalf. */
#include "installation.h"
#include "project/project.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

static void end_with_editor(void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void end_with_lifeline(void *lifeline)
{
    setsid();
    fcntl(GPOINTER_TO_INT(lifeline), F_SETOWN, getpid());
    fcntl(GPOINTER_TO_INT(lifeline), F_SETSIG, SIGTERM);
    fcntl(GPOINTER_TO_INT(lifeline), F_SETFL, O_ASYNC);
}

char *th_project_run_directory(const ThProject *self)
{
    return !self || self->is_draft ? g_get_current_dir() : g_path_get_dirname(self->program->path);
}

static GSubprocess *launch(ThProject *self, GSubprocessLauncher *launcher, GStrvBuilder *arguments,
                           GError **error)
{
    g_autofree char *thence = th_find_installed("thence", ".", error);
    g_autofree char *directory = th_project_run_directory(self);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) rest = g_strv_builder_end(arguments);

    if (!thence)
        return NULL;
    g_strv_builder_add(command, thence);
    g_strv_builder_addv(command, (const char **)rest);
    g_subprocess_launcher_set_cwd(launcher, directory);

    g_auto(GStrv) words = g_strv_builder_end(command);
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)words, error);
}

GSubprocess *th_project_launch(ThProject *self, GSubprocessLauncher *launcher, GStrvBuilder *arguments,
                               GError **error)
{
    g_subprocess_launcher_set_child_setup(launcher, end_with_editor, NULL, NULL);
    return launch(self, launcher, arguments, error);
}

GSubprocess *th_project_launch_on_lifeline(ThProject *self, GSubprocessLauncher *launcher,
                                           GStrvBuilder *arguments, int lifeline, GError **error)
{
    g_subprocess_launcher_take_fd(launcher, fcntl(lifeline, F_DUPFD_CLOEXEC, 0), lifeline);
    g_subprocess_launcher_set_child_setup(launcher, end_with_lifeline, GINT_TO_POINTER(lifeline), NULL);
    return launch(self, launcher, arguments, error);
}
