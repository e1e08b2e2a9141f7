#include "run/run-panel.h"

#include "coordinator/error.h"
#include "installation.h"
#include "panels/widgets.h"

#include <glib/gi18n.h>
#include <json-glib/json-glib.h>
#include <signal.h>
#include <sys/prctl.h>

#define READ_BYTES 16384

enum { ON_THIS_MACHINE, ON_POOL, SERIALLY };

struct _ThRunPanel {
    GtkBox parent;
    ThProject *project;
    GSubprocess *process;
    GCancellable *cancellable;
    GOutputStream *report;
    int n_awaited; /* Of the child's two streams and its end. */

    GtkBox *inputs, *outputs;
    GtkDropDown *where;
    GtkTextView *console;
    GtkLabel *status;
    GtkSpinner *spinner;
};

G_DEFINE_FINAL_TYPE(ThRunPanel, th_run_panel, GTK_TYPE_BOX)

bool th_run_panel_is_running(ThRunPanel *self)
{
    return self->process != NULL;
}

static void set_status(ThRunPanel *self, const char *status)
{
    gtk_label_set_text(self->status, status);
    gtk_widget_set_visible(GTK_WIDGET(self->spinner), self->process != NULL);
    g_signal_emit_by_name(self, "state-changed");
}

static char *describe_success(ThRunPanel *self)
{
    GMemoryOutputStream *stream = G_MEMORY_OUTPUT_STREAM(self->report);
    g_autofree char *text =
        g_strndup(g_memory_output_stream_get_data(stream), g_memory_output_stream_get_data_size(stream));
    g_autoptr(JsonNode) report = text ? json_from_string(text, NULL) : NULL;
    gint64 calls = report ? json_object_get_int_member(json_node_get_object(report), "calls") : 0;
    double seconds = report ? json_object_get_double_member(json_node_get_object(report), "seconds") : 0;

    return g_strdup_printf(
        ngettext("Done: %'jd call in %.4f s", "Done: %'jd calls in %.4f s", (unsigned long)calls),
        (intmax_t)calls, seconds);
}

/* Takes the reference that the finished operation held. */
static void one_less_awaited(ThRunPanel *data)
{
    g_autoptr(ThRunPanel) self = data;

    if (--self->n_awaited > 0 || !self->project || g_cancellable_is_cancelled(self->cancellable))
        return;
    g_autoptr(GSubprocess) process = g_steal_pointer(&self->process);
    int status =
        g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process) : TH_ERROR_FAILED;
    g_autofree char *success = status == 0 ? describe_success(self) : NULL;

    th_console_collect_remarks(self->console, self->project);
    if (success)
        th_outputs_show(self->project, self->outputs);
    set_status(self, success                          ? success
                     : status == TH_ERROR_INTERRUPTED ? _("Stopped")
                     : status == TH_ERROR_REFUSED     ? _("Could not start")
                                                      : _("Failed"));
    if (status == TH_ERROR_REFUSED && self->project->remarks->len > 0)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.show-problems", NULL);
}

static void on_awaited(GObject *source, GAsyncResult *result, void *self)
{
    one_less_awaited(self);
}

/* Whole lines are taken, so that no character is split; and at low priority, so that painting comes first. */
static void on_filled(GObject *source, GAsyncResult *result, void *data)
{
    ThRunPanel *self = data;
    GBufferedInputStream *stream = G_BUFFERED_INPUT_STREAM(source);
    bool more = g_buffered_input_stream_fill_finish(stream, result, NULL) > 0;
    gsize length;
    const char *bytes = g_buffered_input_stream_peek_buffer(stream, &length);
    const char *end = more ? memrchr(bytes, '\n', length) : NULL;
    gsize taken = end ? (gsize)(end + 1 - bytes) : more && length < READ_BYTES ? 0 : length;

    if (self->project && taken > 0) {
        th_console_append(self->console, bytes, taken);
        g_input_stream_skip(G_INPUT_STREAM(stream), taken, NULL, NULL);
    }
    if (more && self->project)
        g_buffered_input_stream_fill_async(stream, -1, G_PRIORITY_LOW, self->cancellable, on_filled, self);
    else
        one_less_awaited(self);
}

static void follow(ThRunPanel *self)
{
    g_autoptr(GInputStream) errors =
        g_buffered_input_stream_new_sized(g_subprocess_get_stderr_pipe(self->process), READ_BYTES);

    g_clear_object(&self->report);
    self->report = g_memory_output_stream_new_resizable();
    self->n_awaited = 3;
    g_buffered_input_stream_fill_async(G_BUFFERED_INPUT_STREAM(errors), -1, G_PRIORITY_LOW, self->cancellable,
                                       on_filled, g_object_ref(self));
    g_output_stream_splice_async(self->report, g_subprocess_get_stdout_pipe(self->process),
                                 G_OUTPUT_STREAM_SPLICE_NONE, G_PRIORITY_DEFAULT, self->cancellable,
                                 on_awaited, g_object_ref(self));
    g_subprocess_wait_async(self->process, self->cancellable, on_awaited, g_object_ref(self));
}

static void end_with_editor(void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static GSubprocess *launch(ThRunPanel *self, GError **error)
{
    ThProject *project = self->project;
    guint where = gtk_drop_down_get_selected(self->where);
    g_autofree char *thence = th_find_installed("thence", ".", error);
    g_autofree char *directory =
        project->is_draft ? g_get_current_dir() : g_path_get_dirname(project->program->path);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    if (!thence || (where == ON_POOL && !th_project_save_pool(project, error)))
        return NULL;
    g_strv_builder_add_many(command, thence, "run", project->program->path, "--json",
                            where == SERIALLY ? "--serial" : NULL, NULL);
    if (where == ON_POOL)
        g_strv_builder_add_many(command, "--pool", project->pool->path, NULL);
    th_inputs_add_options(project, command);
    th_outputs_add_options(project, command);

    g_auto(GStrv) words = g_strv_builder_end(command);
    g_subprocess_launcher_set_cwd(launcher, directory);
    g_subprocess_launcher_set_child_setup(launcher, end_with_editor, NULL, NULL);
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)words, error);
}

void th_run_panel_start(ThRunPanel *self)
{
    g_autoptr(GError) error = NULL;

    g_return_if_fail(!self->process);
    gtk_text_buffer_set_text(gtk_text_view_get_buffer(self->console), "", 0);
    th_console_collect_remarks(self->console, self->project);
    th_remove_children(GTK_WIDGET(self->outputs));
    self->process = launch(self, &error);
    if (self->process)
        follow(self);
    else
        th_console_append(self->console, error->message, strlen(error->message));
    set_status(self, self->process ? _("Running…") : _("Could not start"));
}

void th_run_panel_stop(ThRunPanel *self)
{
    if (self->process)
        g_subprocess_send_signal(self->process, SIGINT);
}

static void th_run_panel_dispose(GObject *object)
{
    ThRunPanel *self = TH_RUN_PANEL(object);

    th_run_panel_stop(self);
    g_cancellable_cancel(self->cancellable);
    g_clear_object(&self->cancellable);
    g_clear_object(&self->process);
    g_clear_object(&self->report);
    g_clear_object(&self->project);
    G_OBJECT_CLASS(th_run_panel_parent_class)->dispose(object);
}

/* The operations in flight hold references, so leaving the window is what must end the run. */
static void th_run_panel_unroot(GtkWidget *widget)
{
    th_run_panel_stop(TH_RUN_PANEL(widget));
    g_cancellable_cancel(TH_RUN_PANEL(widget)->cancellable);
    GTK_WIDGET_CLASS(th_run_panel_parent_class)->unroot(widget);
}

static void th_run_panel_class_init(ThRunPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_run_panel_dispose;
    widget_class->unroot = th_run_panel_unroot;
    g_signal_new("state-changed", TH_TYPE_RUN_PANEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/run/run-panel.ui");
    gtk_widget_class_bind_template_child(widget_class, ThRunPanel, inputs);
    gtk_widget_class_bind_template_child(widget_class, ThRunPanel, outputs);
    gtk_widget_class_bind_template_child(widget_class, ThRunPanel, where);
    gtk_widget_class_bind_template_child(widget_class, ThRunPanel, console);
    gtk_widget_class_bind_template_child(widget_class, ThRunPanel, status);
    gtk_widget_class_bind_template_child(widget_class, ThRunPanel, spinner);
}

static void th_run_panel_init(ThRunPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_text_buffer_set_enable_undo(gtk_text_view_get_buffer(self->console), FALSE);
    self->cancellable = g_cancellable_new();
}

GtkWidget *th_run_panel_new(ThProject *project)
{
    ThRunPanel *self = g_object_new(TH_TYPE_RUN_PANEL, NULL);

    self->project = g_object_ref(project);
    gtk_box_append(self->inputs, th_inputs_new(project));
    return GTK_WIDGET(self);
}
