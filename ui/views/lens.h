/* A chart of something that may be larger than the widget. It is fitted at first, and can be zoomed and
 * panned with the pointer, the keys and a row of buttons. */
#pragma once

#include "charts/chart.h"

#define TH_TYPE_LENS (th_lens_get_type())
#define TH_LENS(object) G_TYPE_CHECK_INSTANCE_CAST(object, TH_TYPE_LENS, ThLens)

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
} ThLens;

typedef ThChartClass ThLensClass;

GType th_lens_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThLens, g_object_unref)

/* Returns a widget that holds it, under its buttons. */
GtkWidget *th_lens_with_buttons(ThLens *self);

/* The zoom at which the subject would just fill the window. */
double th_zoom_to_fit(ThArea window, ThArea subject);
/* For the class's arrange(). Fitting enlarges the subject by no more than `most_fitted`. */
void th_lens_arrange(ThLens *self, ThArea window, ThArea subject, double most_fitted);
void th_lens_fit(ThLens *self);
/* Pans as little as it takes. */
void th_lens_reveal(ThLens *self, ThArea part);
/* For the class's press_key(). */
bool th_lens_press_key(ThChart *chart, guint key, GdkModifierType modifiers);

ThSpot th_lens_to_subject(const ThLens *self, ThSpot spot);
ThSpot th_lens_to_chart(const ThLens *self, ThSpot point);
/* What the window shows, in the subject's units. */
ThArea th_lens_view(const ThLens *self);
/* The same pen in the subject's units, and kept to the window, until cairo_restore(). */
ThPen th_lens_enter(const ThLens *self, const ThPen *pen);
