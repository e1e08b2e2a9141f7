/* The geometry of a graph's drawing, made afresh from the document after each edit.
 *
 * A step's x and y are within its body. A body in which no step has them is arranged automatically, and stays
 * so, with nothing added to the file, until the user places something in it. */
#pragma once

#include "base/box-tree.h"
#include "canvas/texts.h"
#include "editing/flows.h"
#include "model/diagnostics.h"

#include <graphene.h>

#define TH_GRID 8
#define TH_PADDING 16
#define TH_STEP_GAP 32
#define TH_ROW_GAP 48
#define TH_HEADING_HEIGHT 30
#define TH_GLYPH_SIZE 16
#define TH_PORT_RADIUS 5
#define TH_FAN_DEPTH 8.0F /* How far the sheets behind a fan stand out. */

#define TH_MARK_SIZE 14
#define TH_STRIP_HEIGHT 27
#define TH_PILL_HEIGHT 22
#define TH_PILL_INDENT 30 /* Of its text, past its mark. */
#define TH_MOST_WIRE_POINTS 14

typedef struct ThShape ThShape;

/* A port as it is drawn: a cell in a strip along a node's top or bottom, or else a pill. A pill on a block's
 * edge is also its port's way in. */
typedef struct {
    const ThPort *port;
    ThShape *shape; /* For a terminal, the graph. */
    PangoLayout *caption, *text;
    graphene_rect_t rect;
} ThSocket;

/* A step, a branch of an `if`, or the graph. */
struct ThShape {
    ThElement *element;
    ThShape *parent;
    GPtrArray *children, *sockets;
    GPtrArray *wires; /* One for each of its arcs. */
    int depth;
    bool collapsed;
    int n_errors, n_warnings;

    PangoLayout *title, *subtitle, *badge, *detail, *variables;
    PangoLayout *strip_captions[2]; /* By whether the strip's ports are written. */
    float top_strip,
        bottom_strip;    /* The room for its sockets: a node's are outside its header, a block's inside. */
    float header_height; /* From its top. */
    graphene_rect_t rect;
    graphene_point_t origin; /* Of its children's positions. */
};

typedef enum {
    TH_WIRE_ORDER, /* An arc along which nothing flows. */
    TH_WIRE_FLOW,
    TH_WIRE_OFFER, /* A flow that lacks an arc. */
    TH_WIRE_RACE,
} ThWireKind;

/* It passes its points vertically. */
typedef struct {
    graphene_point_t points[TH_MOST_WIRE_POINTS];
    int n_points;
} ThPath;

typedef struct {
    ThWireKind kind;
    ThElement *element;          /* Its arc, which several flows may share; or NULL. */
    ThShape *from, *to;          /* The arc's steps. */
    const ThShape *start, *end;  /* The shapes that it touches, which may lie within those. */
    const ThPort *source, *sink; /* NULL for an order or a race. */
    bool is_wrong;
    ThPath path;
    PangoLayout *label;
    graphene_point_t label_centre;
} ThWire;

/* How much steps say. */
typedef enum {
    TH_BREVITY_NONE,
    TH_BREVITY_RANGES, /* No calls, no variables and no subscripts. */
    TH_BREVITY_NAMES,  /* Ports are bare marks, and only nodes have them. */
} ThBrevity;

/* What outlasts one scene. */
typedef struct {
    ThTexts *texts;
    GHashTable *collapsed;    /* Of elements. */
    GHashTable *arrangements; /* See arrange.c. */

    bool shows_calls; /* In full, with the args that have no ports. */
    bool is_editable; /* It has the sockets and wires whose only use is to be dragged or clicked. */

    /* For drawings of a run. Optional: the room to keep free at the foot of a step's header. */
    graphene_size_t (*room_for)(const ThElement *step);
    ThBrevity brevity;
} ThSceneContext;

typedef struct {
    ThSceneContext *scene_context;
    ThShape *root;
    GHashTable *shapes, *wires; /* By element. An arc has the first of its wires. */
    ThFlows *flows;
    GHashTable *sockets; /* By port. */
    GPtrArray *all_wires;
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

/* Links two steps that a run has found to race. */
void th_scene_add_race(ThScene *scene, const ThElement *one, const ThElement *other);

/* sockets.c. The first returns the width that they need, and sets the shape's strips. The second is for a
 * shape that has its place, as have those within it; the terminals then add to the graph's size. */
float th_make_sockets(ThScene *scene, ThShape *shape);
void th_place_sockets(ThScene *scene, ThShape *shape);
bool th_socket_is_pill(const ThSocket *socket);
/* Where wires leave it, or reach it. */
graphene_point_t th_socket_point(const ThSocket *socket, bool outgoing);

/* wires.c. The first is for a body whose steps are yet to be arranged, and the second for a scene whose
 * shapes have been indexed. */
void th_make_arc_wires(ThScene *scene, ThShape *body);
void th_lay_wires(ThScene *scene);

/* scene-search.c */
void th_scene_index_shapes(ThScene *scene);
void th_scene_index_wire(ThScene *scene, ThWire *wire);
/* What is within an area, in the order for painting; either array may be NULL. */
void th_scene_search(const ThScene *scene, const graphene_rect_t *area, GPtrArray *shapes, GPtrArray *wires);
/* The innermost shape there, apart from those in `ignored`, a set that may be NULL; else the root. */
ThShape *th_scene_shape_at(const ThScene *scene, graphene_point_t point, GHashTable *ignored);
ThShape *th_scene_port_at(const ThScene *scene, graphene_point_t point, float reach);
/* Its mark counts within `reach`, and with `whole` so does its text. */
const ThSocket *th_scene_socket_at(const ThScene *scene, graphene_point_t point, float reach, bool whole);
/* Its label counts as part of it. */
ThWire *th_scene_wire_at(const ThScene *scene, graphene_point_t point, float reach);
/* Whether the set has the shape's element, or that of one around it. */
bool th_shape_is_among(const ThShape *shape, GHashTable *elements);

/* Where an arc that only orders leaves a step, or reaches it. */
graphene_point_t th_shape_port(const ThShape *shape, bool outgoing);

/* paths.c */
typedef struct {
    graphene_point_t points[4];
} ThCurve;

ThPath th_path_between(graphene_point_t from, graphene_point_t to);
/* The Bézier curve from one of its points to the next. */
ThCurve th_path_curve(const ThPath *path, int from);
/* `share` is from 0 at its start to 1 at its end. */
graphene_point_t th_path_at(const ThPath *path, float share);
graphene_rect_t th_path_bounds(const ThPath *path);
float th_path_distance(const ThPath *path, graphene_point_t point);

/* layers.c. Returns a corner for each of its steps. */
graphene_point_t *th_arrange_in_rows(const ThShape *body);

/* arrange.c. Gives each child its place within the body, so that none overlap. Their sizes are known. */
void th_arrange(ThSceneContext *scene_context, ThShape *body);
