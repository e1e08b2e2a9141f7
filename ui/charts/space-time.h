/* The parts of the space-time chart. */
#pragma once

#include "charts/axis.h"
#include "charts/chart.h"

G_DECLARE_FINAL_TYPE(ThSpaceTime, th_space_time, TH, SPACE_TIME, ThChart)

/* A quantity over time, stacked by host. */
typedef struct {
    ThArea area; /* It has no height if there is no room for it. */
    int n_spans;
    ThTime *edges;
    double *values; /* By host, and then by span. */
    double top;     /* The value at the top of the area. */
} ThPlot;

typedef struct {
    int transfer;
    ThSpot tail, tip;
} ThArrow;

typedef struct {
    ThArea area;
    int step;
} ThLegendEntry;

/* A task's sources, which may be too many to list in every frame. */
typedef struct {
    int task;
    GArray *edges;
} ThSources;

typedef enum {
    TH_GRIP_NONE,
    TH_GRIP_CURSOR,
    TH_GRIP_RANGE, /* To zoom to. */
    TH_GRIP_PAPER,
    TH_GRIP_TIME_BAR,
    TH_GRIP_LANE_BAR,
} ThGrip;

struct _ThSpaceTime {
    ThChart chart;
    GtkWidget *tools, *zoom_in, *zoom_out, *fit; /* NULL if it has no view. */

    ThAxis axis;
    double start, span; /* What is in view of the axis: all of it, unless it is zoomed. */
    ThTime first, last; /* The times at the two ends of that. */
    bool is_zoomed;
    double scroll;                      /* How much of the lanes is above the top. */
    bool shows_cursor, shows_selection; /* The next arrangement is to bring them into view. */

    ThArea legend, ruler, lanes, time_bar, lane_bar;
    ThArea body; /* The lanes and the plots. */
    double lane_height, host_gap;
    ThTime tick; /* Between the ruler's labels. */
    ThPlot utilisation, bandwidth;
    GArray *arrows;   /* Of ThArrow. */
    int arrow_stride; /* One transfer in this many has an arrow. */
    GArray *entries;  /* Of ThLegendEntry. */
    ThSources selected, hovered;

    struct {
        ThGrip grip;
        ThSpot from, to;
        double start, span, scroll; /* As they were when it began. */
    } drag;
};

/* space-time.c */
double th_space_time_x(const ThSpaceTime *self, ThTime time);
ThTime th_space_time_at(const ThSpaceTime *self, double x);
/* Of the axis. */
double th_space_time_length(const ThSpaceTime *self);
/* Whether any time between the two is in view. */
bool th_space_time_sees(const ThSpaceTime *self, ThTime start, ThTime end);
/* The part of `row` between two times, cut off just outside the view. */
ThArea th_space_time_between(const ThSpaceTime *self, ThArea row, ThTime start, ThTime end);
ThArea th_space_time_lane(const ThSpaceTime *self, int lane);
ThArea th_space_time_host(const ThSpaceTime *self, int host);
/* The nearest. */
int th_space_time_lane_at(const ThSpaceTime *self, double y);
double th_space_time_lanes_height(const ThSpaceTime *self);
void th_space_time_show(ThSpaceTime *self, double start, double span);
/* What is at `x` stays there. */
void th_space_time_zoom(ThSpaceTime *self, double factor, double x);
void th_space_time_scroll(ThSpaceTime *self, double scroll);
const GArray *th_space_time_sources(ThSpaceTime *self, ThSources *sources, int task);

/* space-time-frame.c */
void th_frame_arrange(ThSpaceTime *self, const ThPen *pen);
void th_frame_draw_under(ThSpaceTime *self, const ThPen *pen);
void th_frame_draw_over(ThSpaceTime *self, const ThPen *pen);

/* space-time-ruler.c */
void th_ruler_arrange(ThSpaceTime *self, const ThPen *pen);
void th_ruler_draw(const ThSpaceTime *self, const ThPen *pen);
void th_ruler_draw_cursor(ThSpaceTime *self, GtkSnapshot *snapshot);

/* space-time-lanes.c */
void th_lanes_draw(ThSpaceTime *self, const ThPen *pen);
void th_lanes_draw_marks(ThSpaceTime *self, const ThPen *pen);
ThArea th_lanes_bar(const ThSpaceTime *self, int task);
/* The task there, or one within `reach` to either side. */
int th_lanes_task_near(const ThSpaceTime *self, int lane, double x, double reach);

/* space-time-arrows.c */
void th_arrows_arrange(ThSpaceTime *self);
void th_arrows_draw(ThSpaceTime *self, const ThPen *pen);
void th_arrow_draw(const ThSpaceTime *self, const ThPen *pen, ThSpot tail, ThSpot tip, GdkRGBA colour,
                   double width, bool has_head);
const ThArrow *th_arrow_at(const ThSpaceTime *self, ThSpot spot);

/* space-time-plots.c */
void th_plot_clear(ThPlot *plot);
void th_plots_arrange(ThSpaceTime *self);
void th_plots_draw(ThSpaceTime *self, const ThPen *pen);
ThDetails *th_plots_describe(const ThSpaceTime *self, ThSpot spot);

/* space-time-pointer.c */
void th_space_time_draw_pointer(ThSpaceTime *self, GtkSnapshot *snapshot);
ThDetails *th_space_time_describe(ThChart *chart, ThSpot spot);
ThDetails *th_space_time_describe_selection(ThChart *chart, ThSpot *spot);
void th_space_time_click(ThChart *chart, ThSpot spot);

/* space-time-controls.c */
void th_space_time_add_controls(ThChart *chart);
bool th_space_time_press_key(ThChart *chart, guint key, GdkModifierType modifiers);
