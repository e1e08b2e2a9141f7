/* This run beside the one before. */
#include "views/bars.h"

#include <glib/gi18n.h>

/* Times that differ by less than this factor count as the same. */
#define SAME_TIME 1.03

enum { POOL, CALLS, TIME, WORK, SPEEDUP, TRAFFIC, N_FIGURES };

typedef struct {
    GtkWidget *figures[N_FIGURES], *bar, *shares[TH_N_USES];
} Column;

typedef struct {
    ThWatch *watch;
    GtkWidget *stack, *sentence;
    Column earlier, later;
} ComparisonView;

static void show_column(const Column *column, const ThAnalysis *analysis)
{
    g_autofree char *traffic = g_format_size((guint64)analysis->bytes_between_hosts);
    g_autofree char *hosts =
        g_strdup_printf(ngettext("%d host", "%d hosts", analysis->n_hosts), analysis->n_hosts);

    th_label_printf(column->figures[POOL], ngettext("%s, %d slot", "%s, %d slots", analysis->n_slots), hosts,
                    analysis->n_slots);
    th_label_printf(column->figures[CALLS], "%'lld", (long long)analysis->calls);
    th_label_set_time(column->figures[TIME], analysis->elapsed);
    th_label_set_time(column->figures[WORK], analysis->work);
    th_label_printf(column->figures[SPEEDUP], "%.2f×", analysis->speedup);
    th_label_printf(column->figures[TRAFFIC], "%s", traffic);
    th_bar_set_uses(column->bar, analysis);
    for (int use = 0; use < TH_N_USES; use++)
        th_label_printf(column->shares[use], _("%.0f%%"), 100 * th_use_share(analysis, use));
}

static void show_sentence(ComparisonView *self)
{
    const ThWatch *watch = self->watch;
    double gain = (double)MAX(watch->earlier->elapsed, 1) / (double)MAX(watch->analysis->elapsed, 1);

    if (watch->trace->state == TH_TRACE_GROWING)
        th_label_printf(self->sentence, _("This run is still going."));
    else if (watch->trace->state != TH_TRACE_SUCCEEDED)
        th_label_printf(self->sentence, _("This run did not finish, so the times cannot be compared."));
    else if (gain > SAME_TIME)
        th_label_printf(self->sentence, _("This run was %.2f times as fast as the one before."), gain);
    else if (gain < 1 / SAME_TIME)
        th_label_printf(self->sentence, _("This run took %.2f times as long as the one before."), 1 / gain);
    else
        th_label_printf(self->sentence, _("This run took about as long as the one before."));
}

static void update(void *view, ThWatchChange changes)
{
    ComparisonView *self = view;
    const ThWatch *watch = self->watch;

    if (!(changes & (TH_WATCH_ANALYSIS | TH_WATCH_GROWN)))
        return;
    if (!watch->earlier) {
        th_show_notice(
            self->stack, _("Nothing to Compare Yet"),
            _("Run the program, change the number of hosts, and run it again to see the two runs side "
              "by side."));
    } else if (!watch->trace || !watch->analysis) {
        th_show_notice(self->stack, _("Waiting for This Run"), _("It will be shown beside the one before."));
    } else {
        show_sentence(self);
        show_column(&self->earlier, watch->earlier);
        show_column(&self->later, watch->analysis);
        th_show_notice(self->stack, NULL, NULL);
    }
}

static GtkWidget *add_cell(GtkGrid *grid, int x, int y, const char *text, const char *classes)
{
    GtkWidget *label = th_line_new(text, classes);

    gtk_label_set_xalign(GTK_LABEL(label), x > 0 ? 1 : 0);
    gtk_grid_attach(grid, label, x, y, 1, 1);
    return label;
}

static void add_column(GtkGrid *grid, int x, const char *title, Column *column)
{
    add_cell(grid, x, 0, title, "heading");
    for (int i = 0; i < N_FIGURES; i++)
        column->figures[i] = add_cell(grid, x, 1 + i, NULL, "numeric");
    column->bar = th_bar_new(14);
    gtk_grid_attach(grid, column->bar, x, 1 + N_FIGURES, 1, 1);
    for (int use = 0; use < TH_N_USES; use++)
        column->shares[use] = add_cell(grid, x, 2 + N_FIGURES + use, NULL, "numeric");
}

GtkWidget *th_comparison_view_new(ThWatch *watch)
{
    const char *titles[] = {_("Pool"),     _("Calls"),   _("Time"),       _("Time in calls"),
                            _("Speed-up"), _("Traffic"), _("Slots’ time")};
    ComparisonView *self = g_new0(ComparisonView, 1);
    GtkGrid *grid =
        g_object_new(GTK_TYPE_GRID, "column-homogeneous", TRUE, "column-spacing", 12, "row-spacing", 2, NULL);

    for (int i = 0; i <= N_FIGURES; i++)
        add_cell(grid, 0, 1 + i, titles[i], "dim-label");
    for (int use = 0; use < TH_N_USES; use++)
        gtk_grid_attach(grid, th_use_key_new(use), 0, 2 + N_FIGURES + use, 1, 1);
    add_column(grid, 1, _("Before"), &self->earlier);
    add_column(grid, 2, _("This Run"), &self->later);

    self->watch = watch;
    self->sentence = th_paragraph_new(NULL, "heading");
    gtk_widget_set_name(self->sentence, "comparison");
    self->stack = th_notice_stack_new(
        "comparison-view", th_page_of(th_box_of(GTK_ORIENTATION_VERTICAL, 8, self->sentence, grid, NULL)));
    th_follow_watch(self->stack, watch, update, self, g_free);
    return self->stack;
}
