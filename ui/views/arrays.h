/* The ways of showing an array. Each keeps the slice's address, and must be told when that has changed. */
#pragma once

#include "views/sheet.h"
#include "views/slice.h"
#include "views/zoomable-chart.h"

/* array-table.c. It shows the whole array, with a row for each value of all the indices but the last. */
ThSheet *th_array_table_new(ThWatch *watch, const ThSlice *slice);
void th_array_table_refresh(ThSheet *sheet);

/* array-plot.c and array-picture.c. th_chart_invalidate() tells these. */
ThChart *th_array_plot_new(ThWatch *watch, const ThSlice *slice);
ThZoomableChart *th_array_picture_new(ThWatch *watch, const ThSlice *slice);

/* A small matrix, fitted to the room with its key. It is blank where `is_known`, which may be NULL, says no.
 */
void th_draw_picture(const ThPen *pen, const ThSlice *slice, const bool *is_known, ThArea room);

/* For saving. A picture has a pixel for each element, as far as an image can. */
cairo_surface_t *th_plot_to_image(const ThSlice *slice);
cairo_surface_t *th_picture_to_image(const ThSlice *slice);
