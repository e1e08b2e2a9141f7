/* The marks that charts are made of. Their units are pixels at a text scale of 1. */
#pragma once

#include "views/painted-view.h"

/* The height of a line of small text. */
#define TH_LINE 14.0

typedef cairo_rectangle_t ThArea;

typedef struct {
    double x, y;
} ThSpot;

typedef struct {
    cairo_t *cr;
    const ThColors *colors;
    ThTexts *texts;
    double density; /* The screen's pixels in a unit. */
} ThPen;

void th_pen_clear(ThPen *pen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThPen, th_pen_clear)

bool th_area_contains(ThArea area, ThSpot spot);
bool th_areas_meet(ThArea a, ThArea b);
ThArea th_area_inset(ThArea area, double amount);
ThSpot th_area_centre(ThArea area);
/* One of `count` equal cells, in the grid that best suits things of that ratio of width to height. */
ThArea th_area_cell(ThArea area, int count, int number, double aspect);

static inline double th_distance(ThSpot a, ThSpot b)
{
    return hypot(a.x - b.x, a.y - b.y);
}

/* Until cairo_restore(). */
void th_pen_clip(const ThPen *pen, ThArea area);
/* These keep to whole pixels. An outline lies inside its area. */
void th_pen_fill(const ThPen *pen, ThArea area, double radius, GdkRGBA colour);
/* Slanting lines, which in every view stand for what was reused. */
void th_pen_hatch(const ThPen *pen, ThArea area, GdkRGBA colour);
void th_pen_outline(const ThPen *pen, ThArea area, double radius, GdkRGBA colour, double width);

/* For images that are made a pixel at a time, in CAIRO_FORMAT_ARGB32. */
guint32 th_pixel_of(GdkRGBA colour, double alpha);
void th_pen_stretch(const ThPen *pen, cairo_surface_t *image, ThArea area);

/* Strokes the current path. */
void th_pen_stroke(const ThPen *pen, GdkRGBA colour, double width);
void th_pen_dot(const ThPen *pen, ThSpot centre, double radius, GdkRGBA colour);
void th_pen_arrowhead(const ThPen *pen, ThSpot from, ThSpot tip, double length, GdkRGBA colour);

double th_pen_measure(const ThPen *pen, ThFont font, const char *text);
/* Halfway down the area, and cut short to its width. `align` is from 0 for the left to 1 for the right. */
void th_pen_write(const ThPen *pen, ThFont font, const char *text, ThArea area, double align, GdkRGBA colour);
/* Small text, wrapped and centred. */
void th_pen_say(const ThPen *pen, const char *text, ThArea area);
