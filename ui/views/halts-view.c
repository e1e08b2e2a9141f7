/* The calls that are halted at the cursor, with their arguments. */
#include "views/bars.h"
#include "views/sample-picture.h"

#include <glib/gi18n.h>

#define VALUE_LINES 2
#define MOST_UNPICTURED 4
#define PICTURE_WIDTH 280
#define PICTURE_HEIGHT 110

typedef struct {
    ThWatch *watch;
    GtkWidget *stack, *list;
    GArray *shown; /* The numbers of the halts that have rows. */
} HaltsView;

static void draw_picture(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *sample)
{
    ThPen pen = {cr, th_run_colors(adw_style_manager_get_dark(adw_style_manager_get_default())),
                 th_texts_new(), gtk_widget_get_scale_factor(GTK_WIDGET(area))};

    th_sample_picture_draw(sample, &pen, (ThArea){0, 2, MIN(width, PICTURE_WIDTH), height - 4});
    th_texts_free(pen.texts);
}

static GtkWidget *new_picture(const ThTraceArgument *argument)
{
    GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "name", "argument-picture", "content-height",
                                   PICTURE_HEIGHT, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);

    th_set_accessible_label(area, argument->name);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw_picture,
                                   th_sample_picture_new(&argument->sample),
                                   (GDestroyNotify)th_sample_picture_free);
    return area;
}

static GtkWidget *new_arguments(const ThTraceHalt *halt)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 12, "row-spacing", 2, NULL);

    for (int i = 0; i < (int)halt->arguments->len; i++) {
        const ThTraceArgument *argument = &g_array_index(halt->arguments, ThTraceArgument, i);
        GtkWidget *name = th_label_new(argument->name, "code dim-label");
        GtkWidget *value = th_paragraph_new(NULL, "code");

        const char *section = g_str_equal(argument->section, argument->name) ? "" : argument->section;

        if (!*argument->value)
            th_label_printf(value, *section ? _("%s, yet to be written") : _("yet to be written"), section);
        else
            th_label_printf(value, "%s%s%s", section, *section ? " = " : "", argument->value);
        g_object_set(name, "yalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
        g_object_set(value, "name", "argument", "selectable", TRUE, "focusable", FALSE, "ellipsize",
                     PANGO_ELLIPSIZE_END, "lines", VALUE_LINES, "tooltip-text",
                     gtk_label_get_text(GTK_LABEL(value)), NULL);
        gtk_grid_attach(grid, name, 0, i, 1, 1);
        gtk_grid_attach(grid,
                        argument->sample.values &&
                                th_sample_count(&argument->sample.sampling) > MOST_UNPICTURED
                            ? th_column_of(value, new_picture(argument))
                            : value,
                        1, i, 1, 1);
    }
    return GTK_WIDGET(grid);
}

static GtkWidget *new_row(const ThWatch *watch, const ThTraceHalt *halt)
{
    const ThTrace *trace = watch->trace;
    int host = th_trace_lane(trace, halt->lane)->host;
    g_autofree char *call = th_trace_describe_task(trace, halt->task);
    GtkWidget *title = th_paragraph_new(call, "heading");
    GtkWidget *where = th_label_new(th_host_name(trace, host), NULL);
    GtkWidget *why = th_line_new(NULL, "dim-label caption");

    gtk_widget_set_name(title, "halted-call");
    gtk_label_set_ellipsize(GTK_LABEL(where), PANGO_ELLIPSIZE_END);
    th_label_printf(
        why, halt->at_breakpoint ? _("At a breakpoint, about to call %s") : _("Paused, about to call %s"),
        th_trace_step(trace, th_trace_task(trace, halt->task)->step)->routine);
    return th_padded(th_column_of(th_row_of(title, th_swatch_new(th_host_colour(watch, host)), where), why,
                                  new_arguments(halt)),
                     8);
}

static const ThTraceHalt *halt_of_row(HaltsView *self, int row)
{
    return th_trace_halt(self->watch->trace, g_array_index(self->shown, int, row));
}

/* Those at breakpoints come first, and otherwise the program's order holds. */
static int compare_halts(const void *a, const void *b, void *trace)
{
    const ThTraceHalt *first = th_trace_halt(trace, *(const int *)a),
                      *second = th_trace_halt(trace, *(const int *)b);

    return first->at_breakpoint != second->at_breakpoint ? second->at_breakpoint - first->at_breakpoint
                                                         : first->task - second->task;
}

/* A pass is cheap, since it takes a person to let each halt go. */
static GArray *list_halts(const ThWatch *watch)
{
    GArray *halts = g_array_new(FALSE, FALSE, sizeof(int));

    for (int i = 0; watch->trace && i < (int)watch->trace->halts->len; i++) {
        if (th_halt_holds(th_trace_halt(watch->trace, i), watch->cursor))
            g_array_append_val(halts, i);
    }
    g_array_sort_with_data(halts, compare_halts, watch->trace);
    return halts;
}

static void update(void *view, ThWatchChange changes)
{
    HaltsView *self = view;
    const ThWatch *watch = self->watch;
    g_autoptr(GArray) halts =
        changes & TH_WATCH_TRACE ? g_array_new(FALSE, FALSE, sizeof(int)) : list_halts(watch);

    if (changes & TH_WATCH_COLOURING || halts->len != self->shown->len ||
        (halts->len > 0 && memcmp(halts->data, self->shown->data, halts->len * sizeof(int)) != 0)) {
        th_remove_children(self->list);
        g_array_append_vals(g_array_set_size(self->shown, 0), halts->data, halts->len);
        for (int i = 0; i < (int)halts->len; i++)
            gtk_list_box_append(GTK_LIST_BOX(self->list), new_row(watch, halt_of_row(self, i)));
    }
    gtk_list_box_unselect_all(GTK_LIST_BOX(self->list));
    for (int i = 0; i < (int)halts->len; i++) {
        if (halt_of_row(self, i)->task == watch->focus.task)
            gtk_list_box_select_row(GTK_LIST_BOX(self->list),
                                    gtk_list_box_get_row_at_index(GTK_LIST_BOX(self->list), i));
    }
    th_show_notice(
        self->stack, halts->len > 0 ? NULL : _("No Call Is Halted"),
        watch->can_break
            ? _("To set a breakpoint, click the ring at the left of a node in the graph. The run then "
                "halts before that node’s calls, and their arguments are shown here.")
            : _("Where a run was paused or met a breakpoint, the arguments of its calls are shown here."));
}

static void on_row_activated(HaltsView *self, GtkListBoxRow *row)
{
    th_watch_focus_task(self->watch, halt_of_row(self, gtk_list_box_row_get_index(row))->task);
}

static void free_view(void *view)
{
    g_array_unref(((HaltsView *)view)->shown);
    g_free(view);
}

GtkWidget *th_halts_view_new(ThWatch *watch)
{
    HaltsView *self = g_new(HaltsView, 1);
    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "name", "halts", "valign", GTK_ALIGN_START, NULL);

    *self = (HaltsView){watch, th_notice_stack_new("halts-view", th_page_of(list)), list,
                        g_array_new(FALSE, FALSE, sizeof(int))};
    gtk_widget_add_css_class(list, "boxed-list");
    g_signal_connect_swapped(list, "row-activated", G_CALLBACK(on_row_activated), self);
    th_follow_watch(self->stack, watch, update, self, free_view);
    return self->stack;
}
