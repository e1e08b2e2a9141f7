/* The geometry of a graph's drawing, made afresh from the document after each edit.
 *
 * A step's x and y are within its body. A body in which no step has them is arranged by Graphviz, and stays
 * so, with nothing added to the file, until the user places something in it. */
#pragma once

#include "base/box-tree.h"
#include "canvas/texts.h"
#include "editing/history.h"
#include "model/diagnostics.h"

#include <graphene.h>

#define TH_GRID 8
#define TH_PADDING 16
#define TH_HEADING_HEIGHT 30
#define TH_GLYPH_SIZE 16
#define TH_PORT_RADIUS 5
#define TH_FAN_DEPTH 8.0F /* How far the sheets behind a fan stand out. */

typedef struct ThShape ThShape;

/* A step, a branch of an `if`, or the graph. */
struct ThShape {
    ThElement *element;
    ThShape *parent;
    GPtrArray *children, *wires;
    int depth;
    bool collapsed;
    int n_errors, n_warnings;

    PangoLayout *title, *badge, *detail, *variables;
    float header_height;
    graphene_rect_t rect;
    graphene_point_t origin; /* Of its children's positions. */
};

typedef struct {
    ThElement *element;
    ThShape *from, *to;
    bool is_wrong;
    bool is_labelled;
    PangoLayout *label;
} ThWire;

/* How much steps say. */
typedef enum {
    TH_BREVITY_NONE,
    TH_BREVITY_RANGES, /* No calls and no variables. */
    TH_BREVITY_NAMES,
} ThBrevity;

/* What outlasts one scene. */
typedef struct {
    ThTexts *texts;
    GHashTable *collapsed;    /* Of elements. */
    GHashTable *arrangements; /* See arrange.c. */

    /* For drawings of a run. Optional: the room to keep free at the foot of a step's header. */
    graphene_size_t (*room_for)(const ThElement *step);
    ThBrevity brevity;
} ThSceneContext;

typedef struct {
    ThSceneContext *scene_context;
    ThShape *root;
    GHashTable *shapes, *wires; /* By element. */
    ThBoxTree index;
} ThScene;

ThSceneContext *th_scene_context_new(void);
void th_scene_context_free(ThSceneContext *scene_context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThSceneContext, th_scene_context_free)

/* `diagnostics` may be NULL. */
ThScene *th_scene_new(ThSceneContext *scene_context, ThElement *graph, const ThDiagnostics *diagnostics);
void th_scene_free(ThScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThScene, th_scene_free)

/* The shape that shows the element: its own or, if that is hidden, the one around it. NULL for none. */
ThShape *th_scene_shape_of(const ThScene *scene, const ThElement *element);

/* Writes into the document where the body's steps are now drawn. */
void th_scene_pin(const ThScene *scene, ThHistory *history, const ThElement *body);

/* scene-search.c. What is within an area, in the order for painting; either array may be NULL. */
void th_scene_index(ThScene *scene);
void th_scene_search(const ThScene *scene, const graphene_rect_t *area, GPtrArray *shapes, GPtrArray *wires);
/* The innermost shape there, apart from those in `ignored`, a set that may be NULL; else the root. */
ThShape *th_scene_shape_at(const ThScene *scene, graphene_point_t point, GHashTable *ignored);
ThShape *th_scene_port_at(const ThScene *scene, graphene_point_t point, float reach);
ThWire *th_scene_wire_at(const ThScene *scene, graphene_point_t point, float reach);
/* Whether the set has the shape's element, or that of one around it. */
bool th_shape_is_among(const ThShape *shape, GHashTable *elements);

typedef struct {
    graphene_point_t points[4];
} ThCurve;

graphene_point_t th_shape_port(const ThShape *shape, bool outgoing);
ThCurve th_curve_between(graphene_point_t from, graphene_point_t to);
graphene_point_t th_curve_at(const ThCurve *curve, float t);
graphene_rect_t th_curve_bounds(const ThCurve *curve);

/* The variables that flow along it, or NULL. */
PangoLayout *th_wire_label(const ThScene *scene, ThWire *wire);

/* arrange.c. Gives each child its place within the body, so that none overlap. Their sizes are known. */
void th_arrange(ThSceneContext *scene_context, ThShape *body);
