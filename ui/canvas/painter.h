/* Drawing a scene, for the canvas and for export alike. */
#pragma once

#include "canvas/scene.h"
#include "reuse/rerun.h"

#include <gtk/gtk.h>

/* Below this zoom, text could not be read. */
#define TH_LEGIBLE_ZOOM 0.25F

typedef struct {
    GdkRGBA background, card, text, dim, line, wire, accent, error, warning;
    GdkRGBA blocks[TH_TAG_IF - TH_TAG_NODE + 1];
} ThColors;

const ThColors *th_colors(bool dark);
/* For the views of a run, where a hue stands for a host, a routine or an iteration, and red for a failure. */
const ThColors *th_run_colors(bool dark);
const GdkRGBA *th_color_of(const ThColors *colors, ThTag tag);

/* All but the first four may be left zero. */
typedef struct {
    GtkSnapshot *snapshot;
    const ThColors *colors;
    graphene_rect_t area; /* What is visible, in the scene's coordinates. */
    float zoom;

    GHashTable *selected;    /* Elements and ports. */
    const ThElement *target; /* A step or an arc that a drag would land on. */
    bool target_refuses;
    bool shows_ports;
    GHashTable *carried; /* Steps that are being dragged, and by how much. */
    graphene_point_t shift;
    GHashTable *stressed; /* Nodes and arcs to draw in heavy lines. */
    const ThElement *lit; /* A declaration whose readers and writers stand out. */
    const ThPort *target_port;
    GHashTable *outlooks;    /* As a project has them. */
    cairo_t *shared_strokes; /* For paths that are too many for a render node each. */
} ThPainter;

void th_paint_scene(const ThPainter *painter, const ThScene *scene);

/* A circling arrow: on a disc for a node that will run again, and in a ring for one that may. */
void th_paint_rerun(const ThPainter *painter, ThRerun rerun, graphene_point_t centre);

float th_heading_top(const ThShape *shape);
/* Where a click collapses or expands a block. */
graphene_rect_t th_shape_expander(const ThShape *shape);
/* Where a loop's arrow runs up its left side, from the end of a turn to the start of the next. */
graphene_rect_t th_shape_return(const ThShape *shape);

/* port-marks.c. The mark's shape shows the rank, and its letter the type. */
void th_paint_mark(const ThPainter *painter, ThTexts *texts, const ThPort *port, graphene_point_t centre);
void th_paint_sockets(const ThPainter *painter, const ThScene *scene, const ThShape *shape);

/* strokes.c */
void th_paint_box(const ThPainter *painter, graphene_rect_t rect, float radius, const GdkRGBA *fill,
                  const GdkRGBA *border, float width);
void th_paint_text(const ThPainter *painter, PangoLayout *layout, float x, float y, const GdkRGBA *color);
void th_paint_path(const ThPainter *painter, const ThPath *path, ThWireKind kind, const GdkRGBA *color,
                   float width);
void th_paint_label(const ThPainter *painter, PangoLayout *layout, graphene_point_t centre,
                    const GdkRGBA *color);
/* A context whose origin is the rectangle's corner, set up for thin lines. */
cairo_t *th_begin_strokes(const ThPainter *painter, graphene_rect_t rect, const GdkRGBA *color);
/* The sign of a kind of step, TH_GLYPH_SIZE square. */
void th_draw_glyph(cairo_t *cr, ThTag tag);
GdkRGBA th_mix(const GdkRGBA *base, const GdkRGBA *tint, float amount);
