/* The legend of the Run page. */
#include "canvas/legend.h"
#include "views/data-charts.h"
#include "views/parts.h"
#include "views/states.h"

#include <glib/gi18n.h>

static const ThArea bar = {4, 4, TH_LEGEND_WIDTH - 8, TH_LEGEND_HEIGHT - 8};
static const ThSpot left = {4, TH_LEGEND_HEIGHT / 2.0},
                    centre = {TH_LEGEND_WIDTH / 2.0, TH_LEGEND_HEIGHT / 2.0},
                    right = {TH_LEGEND_WIDTH - 4, TH_LEGEND_HEIGHT / 2.0};

static ThPen begin(ThLegend *legend)
{
    return (ThPen){gtk_snapshot_append_cairo(legend->painter.snapshot, &legend->painter.area),
                   legend->painter.colors, legend->texts, 1};
}

/* Adds the mark that was drawn with the pen, and renews the pen for the next. */
static void add(ThLegend *legend, ThPen *pen, const char *meaning)
{
    th_pen_clear(pen);
    th_legend_add(legend, meaning);
    *pen = begin(legend);
}

static void add_states(ThLegend *legend)
{
    static const char *const meanings[TH_N_STATES] = {N_("Waiting for its data"),
                                                      N_("Ready, and waiting for a slot"),
                                                      N_("Running"),
                                                      N_("Done"),
                                                      N_("Failed"),
                                                      N_("Stopped by the end of the run"),
                                                      N_("Halted by a pause"),
                                                      N_("Reused: hatched, in every view")};
    g_auto(ThPen) pen = begin(legend);

    th_legend_add_heading(legend, _("Calls"));
    for (int state = 0; state < TH_N_STATES; state++) {
        th_draw_sign(&pen, (ThState)state, centre);
        add(legend, &pen, _(meanings[state]));
    }
}

static void add_colours(ThLegend *legend)
{
    static const char *const meanings[] = {N_("A colour is a host, in every view"),
                                           N_("A colour is a routine, in every view"),
                                           N_("A colour is a turn, an item or a depth, in every view")};
    const ThWatch *watch = legend->data;
    g_auto(ThPen) pen = begin(legend);

    th_legend_add_heading(legend, _("Colours"));
    for (int hue = 0; hue < 4; hue++)
        th_pen_fill(&pen, (ThArea){bar.x + hue * bar.width / 4, bar.y, bar.width / 4, bar.height}, 0,
                    th_hue(hue));
    add(legend, &pen, _(meanings[watch->colouring]));
    th_pen_fill(&pen, bar, 2, th_hue(TH_NONE));
    add(legend, &pen, _("Grey is none of those, or work that Thence does itself"));
    th_pen_fill(&pen, bar, 2, pen.colors->error);
    add(legend, &pen, _("Red is a failure, a lost host, a breakpoint or a full link"));
}

static void add_array_marks(ThLegend *legend)
{
    g_auto(ThPen) pen = begin(legend);

    th_legend_add_heading(legend, _("Arrays"));
    th_pen_fill(&pen, bar, 0, th_mix(&pen.colors->background, (GdkRGBA[]){th_hue(0)}, 0.4F));
    add(legend, &pen, _("A tile, in the colour of the host that holds it"));
    th_draw_read_mark(&pen, bar, th_hue(0));
    add(legend, &pen, _("A running call reads it"));
    th_draw_write_mark(&pen, bar, th_hue(0));
    add(legend, &pen, _("A running call writes it"));
    th_draw_move_mark(&pen, left, right, th_hue(0));
    add(legend, &pen, _("It is on its way to another host"));
}

static void add_time_marks(ThLegend *legend)
{
    g_auto(ThPen) pen = begin(legend);

    th_legend_add_heading(legend, _("Time and the Network"));
    th_pen_fill(&pen, bar, 2, th_hue(0));
    add(legend, &pen, _("A call"));
    th_pen_fill(&pen, bar, 2, th_hue(0));
    th_pen_outline(&pen, th_area_inset(bar, -1), 3, th_critical_colour(pen.colors), 2);
    add(legend, &pen, _("A call on the critical path"));
    cairo_set_dash(pen.cr, (double[]){6, 3}, 2, 0);
    th_pen_outline(&pen, bar, 3, th_hue(0), 2);
    add(legend, &pen, _("A host that is served through ssh or srun, not by PVM"));
    cairo_move_to(pen.cr, left.x, left.y);
    cairo_line_to(pen.cr, right.x - 4, right.y);
    th_pen_stroke(&pen, pen.colors->dim, 1);
    th_pen_arrowhead(&pen, left, right, 7, pen.colors->dim);
    add(legend, &pen, _("A transfer, from its start to its end"));
    th_pen_fill(&pen, (ThArea){left.x, centre.y - 2, bar.width, 4}, 0, th_faded(&pen.colors->wire, 0.5F));
    th_pen_dot(&pen, centre, 5, th_hue(0));
    add(legend, &pen, _("Data in flight, coloured by its sender; a wider link carries more"));
}

static void fill(ThLegend *legend)
{
    th_legend_begin_column(legend);
    add_colours(legend);
    add_states(legend);
    th_legend_begin_column(legend);
    th_legend_add_ports(legend);
    th_paint_box(&legend->painter, GRAPHENE_RECT_INIT((float)centre.x - 10, 1, 20, 20), 10, NULL,
                 &legend->painter.colors->accent, 2.5F);
    th_legend_add(legend, _("A port that is probed: click any to see its value"));
    th_legend_add_wire(legend, TH_WIRE_FLOW, _("Data flows"));
    th_legend_add_wire(legend, TH_WIRE_ORDER, _("One step runs after another, and no data flows"));
    th_legend_begin_column(legend);
    add_array_marks(legend);
    add_time_marks(legend);
}

GtkWidget *th_run_legend_button_new(ThWatch *watch)
{
    return th_legend_button_new(th_run_colors, fill, watch);
}
