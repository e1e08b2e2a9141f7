/* Importing compiles, so it is done in a thread, on a copy of the program. */
#include "import/import.h"
#include "window.h"

#include <glib/gi18n.h>

typedef struct {
    ThProject *project;
    ThDocument *copy;
    char **paths;
    AdwToast *toast;
} Job;

static void survey(GTask *task, void *window, void *data, GCancellable *cancellable)
{
    const Job *job = data;
    GError *error = NULL;
    ThImport *import = th_import(job->copy, job->paths, &error);

    if (import)
        g_task_return_pointer(task, import, (GDestroyNotify)th_import_free);
    else
        g_task_return_error(task, error);
}

static void take_in(ThWindow *self, ThProject *project, const ThImport *import)
{
    const ThElement *first = th_element_child(import->additions, TH_TAG_ROUTINE);

    th_edit_import(project->history, project->program->root, import);
    th_project_commit(project, 0);
    if (first)
        th_project_select(project, th_element_find(project->program->root, TH_TAG_ROUTINE, "name",
                                                   th_element_get(first, "name")));
    th_project_notice(
        project, ngettext("Declared %d routine", "Declared %d routines", (unsigned long)import->n_routines),
        import->n_routines);
    if (import->omissions->len > 0)
        th_show_message(GTK_WIDGET(self), _("Some Routines Were Left Out"), import->omissions->str);
}

static void on_surveyed(GObject *window, GAsyncResult *result, void *data)
{
    g_autofree Job *job = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(ThImport) import = g_task_propagate_pointer(G_TASK(result), &error);
    ThWindow *self = TH_WINDOW(window);

    if (self->workspace) {
        adw_toast_dismiss(job->toast);
        if (import)
            take_in(self, job->project, import);
        else
            th_show_message(GTK_WIDGET(self), _("Could Not Import"), error->message);
    }
    g_object_unref(job->toast);
    g_object_unref(job->project);
    th_document_free(job->copy);
    g_strfreev(job->paths);
}

void th_window_import(ThWindow *self, char **paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ThProject) project =
        self->workspace ? g_object_ref(self->workspace->project) : th_project_open(NULL, true, &error);
    ThDocument *copy = project ? th_document_parse(project->program->path, project->program_text,
                                                   strlen(project->program_text), &error)
                               : NULL;

    if (!copy) {
        th_show_error(GTK_WIDGET(self), _("Could Not Import"), error);
        return;
    }
    if (!self->workspace)
        self = th_window_show_project(self, project);

    Job *job = g_new(Job, 1);
    g_autoptr(GTask) task = g_task_new(self, NULL, on_surveyed, job);
    *job = (Job){g_steal_pointer(&project), copy, g_strdupv(paths),
                 g_object_new(ADW_TYPE_TOAST, "title", _("Importing…"), "timeout", 0, NULL)};
    adw_toast_overlay_add_toast(self->toasts, g_object_ref(job->toast));
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, survey);
}
