/* Why the run was not faster. Its widgets stay while a run goes on, and only their figures change. */
#include "views/bars.h"

#include <glib/gi18n.h>

#define MOST_NODES 40

typedef struct {
    GtkWidget *row, *name, *calls, *time, *bar;
    int step;
} NodeRow;

typedef struct {
    ThWatch *watch;
    GtkWidget *stack, *verdict, *work, *critical_path, *speedup, *possible;
    GtkWidget *uses, *shares[TH_N_USES], *marks, *list;
    NodeRow rows[MOST_NODES];
    int n_rows;
} AnalysisView;

static const ThStepTime *time_of(const ThAnalysis *analysis, int step)
{
    return &g_array_index(analysis->steps, ThStepTime, step);
}

static int compare_times(const void *a, const void *b, void *analysis)
{
    ThTime first = time_of(analysis, *(const int *)a)->time,
           second = time_of(analysis, *(const int *)b)->time;
    return (first < second) - (first > second);
}

static void add_row(AnalysisView *self)
{
    NodeRow *row = &self->rows[self->n_rows++];

    *row = (NodeRow){gtk_list_box_row_new(), th_label_new(NULL, "heading"),
                     th_line_new(NULL, "dim-label caption"), th_label_new(NULL, "numeric"), th_bar_new(8)};
    gtk_label_set_ellipsize(GTK_LABEL(row->name), PANGO_ELLIPSIZE_END);
    gtk_list_box_row_set_child(
        GTK_LIST_BOX_ROW(row->row),
        th_padded(th_column_of(th_row_of(row->name, row->calls, row->time), row->bar), 6));
    gtk_list_box_append(GTK_LIST_BOX(self->list), row->row);
}

static void show_node(AnalysisView *self, NodeRow *row, int step, double longest)
{
    const ThStepTime *time = time_of(self->watch->analysis, step);
    GdkRGBA pale = th_step_colour(self->watch, step);
    GdkRGBA deep = {pale.red * 0.6F, pale.green * 0.6F, pale.blue * 0.6F, 1};
    g_autofree char *critical = th_format_time(time->critical_time);
    g_autofree char *calls =
        time->reused > 0
            ? g_strdup_printf(_("%'lld made, %'lld reused"), (long long)time->calls, (long long)time->reused)
            : g_strdup_printf(ngettext("%'lld call", "%'lld calls", time->calls), (long long)time->calls);

    row->step = step;
    th_label_printf(row->name, "%s", th_trace_step(self->watch->trace, step)->id);
    th_label_printf(row->calls, time->critical_time > 0 ? _("%s, %s on the critical path") : "%s", calls,
                    critical);
    th_label_set_time(row->time, time->time);
    th_bar_set(row->bar,
               (ThBarPart[]){{(double)time->critical_time / longest, deep},
                             {(double)(time->time - time->critical_time) / longest, pale}},
               2);
}

static void show_nodes(AnalysisView *self)
{
    ThAnalysis *analysis = self->watch->analysis;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(int));

    for (int step = 0; step < (int)analysis->steps->len; step++) {
        if (time_of(analysis, step)->calls + time_of(analysis, step)->reused > 0)
            g_array_append_val(steps, step);
    }
    g_array_sort_with_data(steps, compare_times, analysis);
    while (self->n_rows < MIN((int)steps->len, MOST_NODES))
        add_row(self);
    while (self->n_rows > (int)steps->len)
        gtk_list_box_remove(GTK_LIST_BOX(self->list), self->rows[--self->n_rows].row);
    for (int i = 0; i < self->n_rows; i++)
        show_node(self, &self->rows[i], g_array_index(steps, int, i),
                  (double)MAX(time_of(analysis, g_array_index(steps, int, 0))->time, 1));
}

static void show_analysis(AnalysisView *self)
{
    const ThAnalysis *analysis = self->watch->analysis;

    th_label_printf(self->verdict, "%s", analysis->verdict);
    th_label_set_time(self->work, analysis->work);
    th_label_set_time(self->critical_path, analysis->critical_path);
    th_label_printf(self->speedup, "%.2f×", analysis->speedup);
    th_label_printf(self->possible, "%.2f×", analysis->possible_speedup);
    th_bar_set_uses(self->uses, analysis);
    for (int use = 0; use < TH_N_USES; use++)
        th_label_printf(self->shares[use], _("%.0f%%"), 100 * th_use_share(analysis, use));
    gtk_switch_set_active(GTK_SWITCH(self->marks), self->watch->marks_critical_path);
    show_nodes(self);
    th_show_notice(self->stack, NULL, NULL);
}

static void update(void *view, ThWatchChange changes)
{
    AnalysisView *self = view;
    const ThWatch *watch = self->watch;

    if (!watch->trace || !watch->analysis) {
        th_show_notice(self->stack, watch->trace ? _("Analysing…") : _("Nothing Has Run"),
                       _("This shows where a run’s time went, and what kept it from being faster."));
        return;
    }
    if (changes & (TH_WATCH_ANALYSIS | TH_WATCH_COLOURING))
        show_analysis(self);
    if (!(changes & (TH_WATCH_ANALYSIS | TH_WATCH_FOCUS)))
        return;
    gtk_list_box_unselect_all(GTK_LIST_BOX(self->list));
    for (int i = 0; i < self->n_rows; i++) {
        if (self->rows[i].step == watch->focus.step)
            gtk_list_box_select_row(GTK_LIST_BOX(self->list), GTK_LIST_BOX_ROW(self->rows[i].row));
    }
}

static void on_row_activated(AnalysisView *self, GtkListBoxRow *row)
{
    int step = self->rows[gtk_list_box_row_get_index(row)].step;
    th_watch_set_focus(self->watch,
                       (ThFocus){step == self->watch->focus.step ? TH_NONE : step, TH_NONE, TH_NONE});
}

static void on_switched(AnalysisView *self)
{
    bool marks = gtk_switch_get_active(GTK_SWITCH(self->marks));

    if (marks == self->watch->marks_critical_path)
        return;
    self->watch->marks_critical_path = marks;
    th_watch_notify(self->watch, TH_WATCH_ANALYSIS);
}

static GtkWidget *add_figure(GtkWidget *box, const char *name, const char *title, const char *meaning)
{
    GtkWidget *value = th_line_new(NULL, "title-4 numeric");
    GtkWidget *figure =
        th_box_of(GTK_ORIENTATION_VERTICAL, 0, value, th_paragraph_new(title, "dim-label caption"), NULL);

    gtk_widget_set_name(value, name);
    gtk_widget_set_tooltip_text(figure, meaning);
    gtk_box_append(GTK_BOX(box), figure);
    return value;
}

static GtkWidget *new_figures(AnalysisView *self)
{
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 6, NULL);

    self->work = add_figure(box, "work", _("Work"), _("The time of all the calls together"));
    self->critical_path = add_figure(box, "critical-path", _("Critical path"),
                                     _("The longest chain of calls that each depend on the one before"));
    self->speedup =
        add_figure(box, "speed-up", _("Speed-up"), _("The work, divided by the time that the run took"));
    self->possible = add_figure(box, "possible-speed-up", _("Possible"),
                                _("The greatest speed-up that these slots and this critical path allow"));
    return box;
}

static GtkWidget *new_uses(AnalysisView *self)
{
    GtkWidget *keys = g_object_new(GTK_TYPE_GRID, "column-homogeneous", TRUE, "column-spacing", 24, NULL);

    for (int use = 0; use < TH_N_USES; use++) {
        self->shares[use] = th_label_new(NULL, "numeric");
        gtk_grid_attach(GTK_GRID(keys), th_row_of(th_use_key_new(use), self->shares[use]), use % 2, use / 2,
                        1, 1);
    }
    self->uses = th_bar_new(16);
    return th_column_of(th_line_new(_("Where the Slots’ Time Went"), "heading"), self->uses, keys);
}

static GtkWidget *new_switch(AnalysisView *self)
{
    GtkWidget *label = th_line_new(_("Mark the critical path"), NULL);

    self->marks =
        g_object_new(GTK_TYPE_SWITCH, "name", "mark-critical-path", "valign", GTK_ALIGN_CENTER, NULL);
    gtk_label_set_mnemonic_widget(GTK_LABEL(label), self->marks);
    g_signal_connect_swapped(self->marks, "notify::active", G_CALLBACK(on_switched), self);
    return th_row_of(label, self->marks);
}

GtkWidget *th_analysis_view_new(ThWatch *watch)
{
    AnalysisView *self = g_new0(AnalysisView, 1);

    self->watch = watch;
    self->verdict = th_paragraph_new(NULL, "heading");
    gtk_widget_set_name(self->verdict, "verdict");
    self->list = g_object_new(GTK_TYPE_LIST_BOX, "name", "node-times", NULL);
    gtk_widget_add_css_class(self->list, "boxed-list");
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_row_activated), self);

    self->stack = th_notice_stack_new(
        "analysis-view",
        th_page_of(th_box_of(GTK_ORIENTATION_VERTICAL, 12, self->verdict, new_figures(self), new_uses(self),
                             new_switch(self),
                             th_column_of(th_line_new(_("Time per Node"), "heading"), self->list), NULL)));
    th_follow_watch(self->stack, watch, update, self, g_free);
    return self->stack;
}
