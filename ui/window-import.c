/* Importing compiles, so it is done in a thread, on a copy of the program. */
#include "import/import.h"
#include "window.h"

#include <glib/gi18n.h>

typedef struct {
    ThProject *project;
    ThDocument *copy;
    char **paths;
    ThElement *routine; /* The one to declare again, or NULL. */
    AdwToast *toast;
} Job;

static void survey(GTask *task, void *window, void *data, GCancellable *cancellable)
{
    const Job *job = data;
    GError *error = NULL;
    ThImport *import =
        th_import(job->copy, job->paths, (ThImportOptions){.renews = job->routine != NULL}, &error);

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

static void take_declaration(ThWindow *self, const Job *job, const ThImport *import)
{
    if (th_edit_redeclare(job->project->history, job->routine, import)) {
        th_project_commit(job->project, 0);
        th_project_notice(job->project, _("“%s” is now declared as its source defines it"),
                          th_element_text_of(job->routine, "name"));
    } else {
        th_show_message(GTK_WIDGET(self), _("Could Not Update the Declaration"),
                        import->omissions->len > 0
                            ? import->omissions->str
                            : _("Its source has no routine of that name that can be called."));
    }
}

static void on_surveyed(GObject *window, GAsyncResult *result, void *data)
{
    g_autofree Job *job = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(ThImport) import = g_task_propagate_pointer(G_TASK(result), &error);
    ThWindow *self = TH_WINDOW(window);

    if (self->workspace) {
        adw_toast_dismiss(job->toast);
        if (import && job->routine)
            take_declaration(self, job, import);
        else if (import)
            take_in(self, job->project, import);
        else
            th_show_message(GTK_WIDGET(self), _("Could Not Import"), error->message);
    }
    g_object_unref(job->toast);
    g_object_unref(job->project);
    th_document_free(job->copy);
    g_strfreev(job->paths);
}

static void start_import(ThWindow *self, char **paths, ThElement *routine)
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
    *job = (Job){g_steal_pointer(&project), copy, g_strdupv(paths), routine,
                 g_object_new(ADW_TYPE_TOAST, "title", _("Importing…"), "timeout", 0, NULL)};
    adw_toast_overlay_add_toast(self->toasts, g_object_ref(job->toast));
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, survey);
}

void th_window_import(ThWindow *self, char **paths)
{
    start_import(self, paths, NULL);
}

void th_window_redeclare(ThWindow *self, ThElement *routine)
{
    ThSourceBuffer *source = th_project_find_routine(self->workspace->project, routine, &(int){0});
    g_autoptr(GError) error = NULL;

    if (source && gtk_text_buffer_get_modified(GTK_TEXT_BUFFER(source)) &&
        !th_source_buffer_save(source, &error))
        th_show_error(GTK_WIDGET(self), _("Could Not Save"), error);
    else if (source)
        start_import(self, (char *[]){(char *)th_source_buffer_path(source), NULL}, routine);
}
