/* A chart of something that may be larger than the widget. It is fitted at first, and can be zoomed and
 * panned with the pointer, the keys and a row of buttons. */
#pragma once

#include "charts/chart.h"

#define TH_TYPE_ZOOMABLE_CHART (th_zoomable_chart_get_type())
#define TH_ZOOMABLE_CHART(object) G_TYPE_CHECK_INSTANCE_CAST(object, TH_TYPE_ZOOMABLE_CHART, ThZoomableChart)

typedef struct {
    ThChart chart;
    ThArea window;  /* The part of the chart that shows the subject. */
    ThArea subject; /* In its own units. */
    double fitted_zoom, most_zoom;

    double zoom;
    ThSpot origin; /* Where the subject's origin is on the chart. */
    bool keeps_fitted;
    ThSpot origin_before_drag;
    double zoom_before_pinch;
} ThZoomableChart;

typedef ThChartClass ThZoomableChartClass;

GType th_zoomable_chart_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThZoomableChart, g_object_unref)

/* As th_chart_view_new(), but under its buttons. */
GtkWidget *th_zoomable_view_new(void *chart, const char *name, const char *label);

/* The zoom at which the subject would just fill the window. */
double th_zoom_to_fit(ThArea window, ThArea subject);
/* For the class's arrange(). Fitting enlarges the subject by no more than `most_fitted`. */
void th_zoomable_chart_arrange(ThZoomableChart *self, ThArea window, ThArea subject, double most_fitted);
void th_zoomable_chart_fit(ThZoomableChart *self);
/* Pans as little as it takes. */
void th_zoomable_chart_reveal(ThZoomableChart *self, ThArea part);
/* For the class's press_key(). */
bool th_zoomable_chart_press_key(ThChart *chart, guint key, GdkModifierType modifiers);

ThSpot th_zoomable_chart_to_subject(const ThZoomableChart *self, ThSpot spot);
ThSpot th_zoomable_chart_to_chart(const ThZoomableChart *self, ThSpot point);
/* What the window shows, in the subject's units. */
ThArea th_zoomable_chart_view(const ThZoomableChart *self);
/* The same pen in the subject's units, and kept to the window, until cairo_restore(). */
ThPen th_zoomable_chart_enter(const ThZoomableChart *self, const ThPen *pen);
