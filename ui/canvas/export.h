#pragma once

#include "canvas/scene.h"

/* Draws the scene to an .svg, .pdf or .png file. It needs no display. */
bool th_export_scene(const ThScene *scene, const char *path, bool dark, GError **error);
