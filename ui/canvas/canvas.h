/* The graph, drawn and edited by hand. */
#pragma once

#include "canvas/scene.h"
#include "editing/steps.h"
#include "project/project.h"

#define TH_TYPE_CANVAS (th_canvas_get_type())
G_DECLARE_FINAL_TYPE(ThCanvas, th_canvas, TH, CANVAS, GtkWidget)

GtkWidget *th_canvas_new(ThProject *project);

/* Its commands, for the prefix "graph". */
GActionGroup *th_canvas_actions(ThCanvas *self);
const ThScene *th_canvas_scene(ThCanvas *self);

graphene_point_t th_canvas_to_scene(ThCanvas *self, double x, double y);
graphene_point_t th_canvas_to_widget(ThCanvas *self, graphene_point_t point);
/* By the widget's pixels. */
void th_canvas_pan(ThCanvas *self, double across, double down);
/* How far fitting may enlarge a small graph. */
void th_canvas_set_most_fitted_zoom(ThCanvas *self, float zoom);
/* Expands the blocks around the element, and scrolls it into view. */
void th_canvas_reveal(ThCanvas *self, const ThElement *element);

/* Why an arc cannot be, in words, or NULL. */
const char *th_arc_refusal(ThArcVerdict verdict);

/* palette.c: a button for each kind of step, to click or to drag. */
GtkWidget *th_palette_new(void);
const char *th_step_title(ThTag tag);
