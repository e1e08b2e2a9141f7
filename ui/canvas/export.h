/* Saving a drawing as SVG, PDF or PNG, by the end of the file's name. None of this needs a display. */
#pragma once

#include "canvas/scene.h"

#include <gtk/gtk.h>

/* A PNG's pixels to a unit of the drawing. */
#define TH_PNG_DENSITY 2

/* Takes over the snapshot. */
bool th_export_snapshot(GtkSnapshot *snapshot, graphene_rect_t area, const GdkRGBA *background,
                        const char *path, GError **error);
/* In a PNG, a graph too long to be legible is cut into strips that lie side by side. */
bool th_export_scene(const ThScene *scene, const char *path, bool dark, GError **error);
/* The image is of no use afterwards. */
bool th_save_png(cairo_surface_t *image, const char *path, GError **error);
