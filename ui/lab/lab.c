/* Joining the form to the verdict and the three views. */
#include "lab/lab.h"

#include "lab/curves.h"
#include "lab/form.h"
#include "lab/pictures.h"
#include "lab/player.h"

#include <glib/gi18n.h>

typedef struct {
    ThExperiment experiment;
    ThVerdict *verdict;
    GCancellable *judging;
    GtkWidget *form, *notice, *headline, *reason, *player, *dependencies, *curves;
} Lab;

static ThMulticast scheme_of(const ThExperiment *experiment)
{
    return experiment->is_collective ? experiment->collective.scheme : TH_MULTICAST_SEPARATE;
}

static void judge(GTask *task, void *source, void *data, GCancellable *cancellable)
{
    const ThExperiment *experiment = data;

    if (!g_task_return_error_if_cancelled(task))
        g_task_return_pointer(task, th_verdict_new(&experiment->design, scheme_of(experiment)),
                              (GDestroyNotify)th_verdict_free);
}

static void show_verdict(const Lab *self, const char *headline, const char *reason)
{
    gtk_label_set_text(GTK_LABEL(self->headline), headline);
    gtk_label_set_text(GTK_LABEL(self->reason), reason);
    th_set_css_class(self->headline, "error", self->verdict && !th_verdict_is_free(self->verdict));
    gtk_widget_queue_draw(self->dependencies);
}

static void on_judged(GObject *source, GAsyncResult *result, void *data)
{
    ThVerdict *verdict = g_task_propagate_pointer(G_TASK(result), NULL);
    Lab *self = data;

    if (!verdict)
        return;
    self->verdict = verdict;
    g_autofree char *reason =
        g_strjoin(" ", th_verdict_reason(verdict),
                  verdict->is_connected ? NULL : _("Some nodes have no route to some others."), NULL);
    show_verdict(self, th_verdict_is_free(verdict) ? _("Free of Deadlock") : _("It Can Deadlock"), reason);
}

static void drop_verdict(Lab *self)
{
    g_cancellable_cancel(self->judging);
    g_clear_object(&self->judging);
    g_clear_pointer(&self->verdict, th_verdict_free);
}

static char *make_sentence(const char *reason)
{
    g_autofree char *first = g_utf8_strup(reason, g_utf8_next_char(reason) - reason);

    return g_strconcat(first, g_utf8_next_char(reason), ".", NULL);
}

static void renew(GtkWidget *page)
{
    Lab *self = g_object_get_data(G_OBJECT(page), "lab");
    g_autoptr(GError) error = NULL;

    drop_verdict(self);
    self->experiment = th_lab_form_read(self->form);

    bool is_sound = th_experiment_check(&self->experiment, &error);
    g_autofree char *trouble =
        is_sound && th_verdict_is_feasible(&self->experiment.design, scheme_of(&self->experiment), &error)
            ? NULL
            : make_sentence(error->message);
    th_show_notice(self->notice, is_sound ? NULL : _("No Such Network"), trouble);
    if (!is_sound)
        return;
    th_lab_player_show(self->player, &self->experiment);
    th_lab_curves_offer(self->curves, &self->experiment);
    show_verdict(self, trouble ? _("Not Checked") : _("Checking…"), trouble);
    if (trouble)
        return;

    self->judging = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->judging, on_judged, self);
    g_task_set_task_data(task, g_memdup2(&self->experiment, sizeof self->experiment), g_free);
    g_task_run_in_thread(task, judge);
}

static void draw_dependencies(void *data, const ThPen *pen, ThArea area)
{
    const Lab *self = data;

    if (self->verdict)
        th_draw_dependencies(pen, area, &self->experiment.design, self->verdict);
}

static GtkWidget *new_views(Lab *self)
{
    GtkStack *views = g_object_new(GTK_TYPE_STACK, "vexpand", TRUE, NULL);

    self->player = th_lab_player_new();
    self->dependencies =
        th_lab_picture_new("dependencies", _("The channel dependency graph"), draw_dependencies, self);
    self->curves = th_lab_curves_new();

    GtkWidget *export = th_export_button_new(self->dependencies);
    gtk_widget_set_halign(export, GTK_ALIGN_END);
    gtk_stack_add_titled(views, self->player, "packets", _("Packets"));
    gtk_stack_add_titled(views, th_column_of(export, self->dependencies), "dependencies", _("Dependencies"));
    gtk_stack_add_titled(views, self->curves, "curves", _("Curves"));
    self->headline = th_line_new(NULL, "title-3");
    gtk_widget_set_hexpand(self->headline, TRUE);
    self->reason = th_paragraph_new(NULL, "dim-label");
    return th_padded(
        th_box_of(GTK_ORIENTATION_VERTICAL, 8,
                  th_row_of(self->headline, g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", views, NULL)),
                  self->reason, views, NULL),
        12);
}

static void free_lab(void *self)
{
    drop_verdict(self);
    g_free(self);
}

GtkWidget *th_lab_new(void)
{
    Lab *self = g_new0(Lab, 1);
    GtkWidget *page = adw_bin_new();

    g_object_set_data_full(G_OBJECT(page), "lab", self, free_lab);
    self->form = th_lab_form_new(G_CALLBACK(renew), page);
    self->notice = th_notice_stack_new("lab", new_views(self));
    gtk_widget_set_hexpand(self->notice, TRUE);
    adw_bin_set_child(ADW_BIN(page),
                      th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, self->form,
                                gtk_separator_new(GTK_ORIENTATION_VERTICAL), self->notice, NULL));
    g_signal_connect(page, "realize", G_CALLBACK(renew), NULL);
    g_signal_connect_swapped(page, "unrealize", G_CALLBACK(drop_verdict), self);
    return page;
}
