/* The two scales of a plot, with their ticks and rules. */
#pragma once

#include "charts/pen.h"

typedef struct {
    double low, high;
    bool is_whole;       /* Its ticks are integers. */
    bool is_logarithmic; /* Then `low` is above 0. */
} ThScale;

typedef struct {
    ThScale x, y;
    ThArea frame;
} ThPlotAxes;

/* Of double: about that many round numbers within the range or, if that is too narrow or too wide for them,
 * its ends. */
GArray *th_choose_ticks(const ThScale *scale, double count);

/* Sets the frame to what the labels leave of the area. */
void th_plot_axes_arrange(ThPlotAxes *axes, const ThPen *pen, ThArea area);
/* `title` is the horizontal scale's. */
void th_plot_axes_draw(const ThPlotAxes *axes, const ThPen *pen, const char *title);
/* What is off a scale is put at its end. */
ThSpot th_plot_axes_place(const ThPlotAxes *axes, double x, double y);
