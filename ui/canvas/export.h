/* Saving a drawing of the graph as SVG, PDF or PNG. */
#pragma once

#include "canvas/scene.h"

#include <cairo.h>

/* Draws the scene to an .svg, .pdf or .png file. It needs no display. */
bool th_export_scene(const ThScene *scene, const char *path, bool dark, GError **error);
/* The image is of no use afterwards. */
bool th_save_png(cairo_surface_t *image, const char *path, GError **error);
