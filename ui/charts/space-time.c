/* The space-time chart's layout, and what it has in view. */
#include "charts/space-time.h"

#include "charts/charts.h"

#include <glib/gi18n.h>

#define MARGIN 8
#define RULER_HEIGHT 18
#define BAR_THICKNESS 8
#define PLOT_GAP 6
#define LEAST_GUTTER 62
#define LEAST_LANE_HEIGHT 3
#define MOST_LANE_HEIGHT 120
#define LEAST_SPAN 1000
/* How much of the view is left beyond something that is brought into it. */
#define LEAD 0.05

G_DEFINE_FINAL_TYPE(ThSpaceTime, th_space_time, TH_TYPE_CHART)

double th_space_time_x(const ThSpaceTime *self, ThTime time)
{
    return self->lanes.x + (th_axis_place(&self->axis, time) - self->start) / self->span * self->lanes.width;
}

ThTime th_space_time_at(const ThSpaceTime *self, double x)
{
    return th_axis_time(&self->axis, self->start + (x - self->lanes.x) / self->lanes.width * self->span);
}

ThArea th_space_time_between(const ThSpaceTime *self, ThArea row, ThTime start, ThTime end)
{
    double least = self->lanes.x - 4, most = self->lanes.x + self->lanes.width + 4;
    double left = CLAMP(th_space_time_x(self, start), least, most);
    double right = CLAMP(th_space_time_x(self, MIN(end, self->chart.watch->trace->end)), left, most);

    return (ThArea){left, row.y, right - left, row.height};
}

ThArea th_space_time_lane(const ThSpaceTime *self, int lane)
{
    int host = th_trace_lane(self->chart.watch->trace, lane)->host;

    return (ThArea){self->lanes.x,
                    self->lanes.y - self->scroll + lane * self->lane_height + host * self->host_gap,
                    self->lanes.width, self->lane_height};
}

ThArea th_space_time_host(const ThSpaceTime *self, int host)
{
    const ThTraceHost *record = th_trace_host(self->chart.watch->trace, host);
    ThArea area = th_space_time_lane(self, record->first_lane);

    area.height *= record->n_lanes;
    return area;
}

int th_space_time_lane_at(const ThSpaceTime *self, double y)
{
    int low = 0, high = (int)self->chart.watch->trace->lanes->len - 1;

    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (th_space_time_lane(self, middle).y <= y)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

double th_space_time_lanes_height(const ThSpaceTime *self)
{
    const ThTrace *trace = self->chart.watch->trace;

    return trace->lanes->len * self->lane_height + (trace->hosts->len - 1) * self->host_gap;
}

double th_space_time_length(const ThSpaceTime *self)
{
    return fmax(th_axis_place(&self->axis, self->chart.watch->trace->end), LEAST_SPAN);
}

static void set_view(ThSpaceTime *self, double start, double span)
{
    double whole = th_space_time_length(self);

    self->span = CLAMP(span, LEAST_SPAN, whole);
    self->start = CLAMP(start, 0, whole - self->span);
    self->is_zoomed = self->span < whole * (1 - 1e-9);
    self->first = th_axis_time(&self->axis, self->start);
    self->last = th_axis_time(&self->axis, self->start + self->span);
}

static void update_tools(ThSpaceTime *self)
{
    if (!self->tools)
        return;
    gtk_widget_set_sensitive(self->zoom_in,
                             self->chart.watch->trace && !(self->is_zoomed && self->span <= LEAST_SPAN));
    gtk_widget_set_sensitive(self->zoom_out, self->is_zoomed);
    gtk_widget_set_sensitive(self->fit, self->is_zoomed);
}

void th_space_time_show(ThSpaceTime *self, double start, double span)
{
    set_view(self, start, span);
    update_tools(self);
    th_chart_invalidate(&self->chart);
}

void th_space_time_zoom(ThSpaceTime *self, double factor, double x)
{
    double along = CLAMP((x - self->lanes.x) / self->lanes.width, 0, 1);
    double span = CLAMP(self->span / factor, LEAST_SPAN, th_space_time_length(self));

    th_space_time_show(self, self->start + along * (self->span - span), span);
}

void th_space_time_scroll(ThSpaceTime *self, double scroll)
{
    self->scroll = CLAMP(scroll, 0, fmax(th_space_time_lanes_height(self) - self->lanes.height, 0));
    th_chart_invalidate(&self->chart);
}

static void forget_sources(ThSources *sources)
{
    g_clear_pointer(&sources->edges, g_array_unref);
}

const GArray *th_space_time_sources(ThSpaceTime *self, ThSources *sources, int task)
{
    if (!sources->edges || sources->task != task) {
        forget_sources(sources);
        *sources = (ThSources){task, th_trace_list_sources(self->chart.watch->trace, task)};
    }
    return sources->edges;
}

bool th_space_time_sees(const ThSpaceTime *self, ThTime start, ThTime end)
{
    return end >= self->first && start <= self->last;
}

static void changed(ThChart *chart, ThWatchChange changes)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    ThTime cursor = chart->watch->cursor;

    if (changes & TH_WATCH_TRACE) {
        forget_sources(&self->selected);
        forget_sources(&self->hovered);
        self->is_zoomed = false;
        self->scroll = 0;
        self->drag.grip = TH_GRIP_NONE;
        update_tools(self);
    }
    self->shows_selection |= (changes & TH_WATCH_FOCUS) != 0;
    if (changes & TH_WATCH_CURSOR && self->is_zoomed && !chart->is_dragged &&
        !th_space_time_sees(self, cursor, cursor)) {
        self->shows_cursor = true;
        th_chart_invalidate(chart);
    }
}

/* It turns a page rather than slide, so the still picture lasts for many frames. */
static void bring_into_view(ThSpaceTime *self, ThTime start, ThTime end)
{
    double lead = start < self->first ? 1 - LEAD : LEAD;

    if (!th_space_time_sees(self, start, end))
        set_view(self, th_axis_place(&self->axis, start) - lead * self->span, self->span);
}

static void show_selection(ThSpaceTime *self)
{
    const ThWatch *watch = self->chart.watch;
    ThArea row = th_space_time_host(self, watch->focus.host);

    if (watch->focus.task != TH_NONE) {
        const ThTraceTask *task = th_trace_task(watch->trace, watch->focus.task);
        row = th_space_time_lane(self, task->lane);
        bring_into_view(self, task->start, task->end);
    }
    self->scroll +=
        fmin(fmax(row.y + row.height - self->lanes.y - self->lanes.height, 0), row.y - self->lanes.y);
}

static double measure_gutter(const ThSpaceTime *self, const ThPen *pen)
{
    const ThTrace *trace = self->chart.watch->trace;
    double width = fmax(fmax(th_pen_measure(pen, TH_FONT_SMALL, _("Utilisation")), LEAST_GUTTER),
                        th_pen_measure(pen, TH_FONT_SMALL, _("Bandwidth")));

    for (int host = 0; host < (int)trace->hosts->len; host++)
        width = fmax(width, th_pen_measure(pen, TH_FONT_SMALL, th_trace_host(trace, host)->name));
    return round(fmin(width, fmax(self->chart.area.width / 8, LEAST_GUTTER))) + 2 * MARGIN + 2;
}

/* The plots take a fair share of the height, and more if the lanes have no use for it. */
static void share_height(ThSpaceTime *self)
{
    const ThTrace *trace = self->chart.watch->trace;
    ThArea body = self->body;
    int n_lanes = (int)trace->lanes->len, n_hosts = (int)trace->hosts->len;
    int n_plots = body.height < 110 ? 0 : trace->links->len > 0 ? 2 : 1;
    double room =
        body.height -
        n_plots * (CLAMP(body.height * (n_plots > 1 ? 0.13 : 0.18), 2 * TH_LINE - 2, 100) + PLOT_GAP);

    self->host_gap = CLAMP(floor(room / n_hosts / 10), 1, 6);
    self->lane_height =
        CLAMP((room - (n_hosts - 1) * self->host_gap) / n_lanes, LEAST_LANE_HEIGHT, MOST_LANE_HEIGHT);
    if (self->lane_height < 8)
        self->lane_height = floor(self->lane_height);
    self->lanes = (ThArea){body.x, body.y, body.width, fmin(room, th_space_time_lanes_height(self))};

    double pitch = n_plots > 0 ? (body.height - self->lanes.height) / n_plots : PLOT_GAP;
    ThArea plot = {body.x, body.y + self->lanes.height + PLOT_GAP, body.width, pitch - PLOT_GAP};
    self->utilisation.area = plot;
    self->bandwidth.area = (ThArea){plot.x, plot.y + pitch, plot.width, n_plots > 1 ? plot.height : 0};
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    ThSpot tools = self->tools ? th_chart_spot(chart, gtk_widget_get_width(self->tools),
                                               gtk_widget_get_height(self->tools))
                               : (ThSpot){0};
    double gutter = measure_gutter(self, pen), width = fmax(chart->area.width - gutter - MARGIN - 2, 1);

    self->legend = (ThArea){MARGIN, 0, chart->area.width - tools.x - 2 * MARGIN, fmax(tools.y, TH_LINE + 4)};
    self->ruler = (ThArea){gutter, self->legend.height, width, RULER_HEIGHT};
    double top = self->ruler.y + RULER_HEIGHT;
    self->body = (ThArea){gutter, top, width, fmax(chart->area.height - top - BAR_THICKNESS, 1)};
    share_height(self);
    self->time_bar = (ThArea){gutter, top + self->body.height, width, BAR_THICKNESS};
    self->lane_bar = (ThArea){gutter + width + 1, top, BAR_THICKNESS, self->lanes.height};

    th_axis_fit(&self->axis, chart->watch->trace);
    set_view(self, self->start, self->is_zoomed ? self->span : INFINITY);
    if (self->shows_cursor)
        bring_into_view(self, chart->watch->cursor, chart->watch->cursor);
    if (self->shows_selection && chart->watch->focus.host != TH_NONE)
        show_selection(self);
    self->shows_cursor = self->shows_selection = false;
    self->scroll = CLAMP(self->scroll, 0, th_space_time_lanes_height(self) - self->lanes.height);

    th_arrows_arrange(self);
    th_plots_arrange(self);
    th_ruler_arrange(self, pen);
    th_frame_arrange(self, pen);
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);

    th_ruler_draw(self, pen);
    th_frame_draw_under(self, pen);
    th_pen_clip(pen, self->lanes);
    th_lanes_draw(self, pen);
    th_arrows_draw(self, pen);
    th_lanes_draw_marks(self, pen);
    cairo_restore(pen->cr);
    th_plots_draw(self, pen);
    th_frame_draw_over(self, pen);
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    th_ruler_draw_cursor(TH_SPACE_TIME(chart), snapshot);
    th_space_time_draw_pointer(TH_SPACE_TIME(chart), snapshot);
}

static void th_space_time_finalize(GObject *object)
{
    ThSpaceTime *self = TH_SPACE_TIME(object);

    forget_sources(&self->selected);
    forget_sources(&self->hovered);
    g_array_unref(self->arrows);
    g_array_unref(self->entries);
    g_array_unref(self->axis.folds);
    th_plot_clear(&self->utilisation);
    th_plot_clear(&self->bandwidth);
    G_OBJECT_CLASS(th_space_time_parent_class)->finalize(object);
}

static void th_space_time_class_init(ThSpaceTimeClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_space_time_finalize;
    chart_class->attach = th_space_time_add_controls;
    chart_class->changed = changed;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->describe = th_space_time_describe;
    chart_class->describe_selection = th_space_time_describe_selection;
    chart_class->click = th_space_time_click;
    chart_class->press_key = th_space_time_press_key;
}

static void th_space_time_init(ThSpaceTime *self)
{
    self->axis.folds = g_array_new(FALSE, FALSE, sizeof(ThFold));
    self->arrows = g_array_new(FALSE, FALSE, sizeof(ThArrow));
    self->entries = g_array_new(FALSE, FALSE, sizeof(ThLegendEntry));
}

GtkWidget *th_space_time_new(ThWatch *watch)
{
    ThSpaceTime *self = th_chart_new(th_space_time_get_type(), watch);
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child",
                                      th_chart_view_new(self, "space-time", _("Space-time chart")), NULL);

    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), self->tools);
    update_tools(self);
    return overlay;
}
