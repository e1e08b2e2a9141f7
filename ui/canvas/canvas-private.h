/* The canvas's state, as its files share it. */
#pragma once

#include "canvas/canvas.h"
#include "canvas/painter.h"

typedef enum {
    TH_DRAG_NONE,
    TH_DRAG_PAN,
    TH_DRAG_MINIMAP,
    TH_DRAG_MOVE,
    TH_DRAG_CONNECT,
    TH_DRAG_WIRE,
    TH_DRAG_BAND
} ThDragKind;

typedef struct {
    ThDragKind kind;
    bool has_moved;
    graphene_point_t start, now; /* In the scene. */
    graphene_point_t last_offset;
    float zoom;         /* When a pinch began. */
    ThElement *subject; /* What was pressed. */
    const ThSocket *socket;
    const ThPort *target_port;
    GHashTable *carried;
    graphene_point_t shift;
    GPtrArray *kept; /* The selection that a band adds to. */
    ThElement *target;
    char *refusal;
    GdkModifierType modifiers;
    guint scrolling; /* The tick callback, while the pointer is at an edge. */
    gint64 scrolled_at;
} ThDrag;

struct _ThCanvas {
    GtkWidget parent;
    ThProject *project;
    ThSceneContext *scene_context;
    ThScene *scene;
    GSimpleActionGroup *actions;
    GtkWidget *menu, *quick_add;

    graphene_point_t corner; /* The point of the scene at the widget's origin. */
    float zoom, most_fitted_zoom;
    int height;        /* As last allocated. */
    bool keeps_fitted; /* Until the user moves the view. */
    GdkTexture *overview;
    bool has_run_race; /* The scene shows one that the last run found. */

    bool has_pointer;
    graphene_point_t pointer; /* In the widget. */
    ThDrag drag;
};

/* canvas.c */
void th_canvas_rebuild(ThCanvas *self);
graphene_rect_t th_canvas_visible_area(ThCanvas *self);
/* The point of the widget stays where it is. */
void th_canvas_zoom_at(ThCanvas *self, float zoom, graphene_point_t point);
void th_canvas_fit(ThCanvas *self);
/* There must be at least one. */
void th_canvas_reveal_all(ThCanvas *self, const GPtrArray *steps);

/* minimap.c. The first returns false while there is none, because all of the graph is in view. */
bool th_minimap_bounds(ThCanvas *self, graphene_rect_t *bounds);
void th_minimap_paint(ThCanvas *self, const ThPainter *painter);
void th_minimap_go_to(ThCanvas *self, graphene_point_t point);

/* canvas-hover.c: what lies under the pointer. */
void th_canvas_init_hover(ThCanvas *self);
bool th_shape_has_header_at(const ThShape *shape, graphene_point_t point);
const ThShape *th_canvas_port_at(ThCanvas *self, graphene_point_t point);
const ThSocket *th_canvas_socket_at(ThCanvas *self, graphene_point_t point, bool whole);
/* NULL where a step lies over it. */
const ThWire *th_canvas_wire_at(ThCanvas *self, graphene_point_t point);
/* NULL for the background. A port's mark, a pill and a flow without an arc stand for their variable. */
ThElement *th_canvas_element_at(ThCanvas *self, graphene_point_t point);

/* canvas-wiring.c: a drag from a socket. The second returns whether it ended on a port, and commits. */
void th_canvas_aim_wire(ThCanvas *self);
bool th_canvas_end_wire(ThCanvas *self);

/* canvas-pointer.c */
void th_canvas_init_pointer(ThCanvas *self);
void th_canvas_cancel_drag(ThCanvas *self);

typedef struct {
    ThTag tag;
    const char *id, *call;
    const graphene_point_t *point; /* Without one, the step goes by the selection. */
    ThElement *after;              /* A step from which an arc is to lead to it. */
} ThNewStep;

/* canvas-edits.c. Each commits. */
void th_canvas_add_step(ThCanvas *self, ThNewStep new);
/* Moves steps by `shift`, and into `body` and `arc` unless those are NULL. */
void th_canvas_move_steps(ThCanvas *self, GPtrArray *steps, ThElement *body, graphene_point_t shift,
                          ThElement *arc);
/* Leaves it to the body to place them. */
void th_canvas_hand_over(ThCanvas *self, GPtrArray *steps, ThElement *body);
void th_canvas_wrap(ThCanvas *self, ThTag tag);
char *th_canvas_copy(ThCanvas *self);
void th_canvas_paste(ThCanvas *self, const char *text, bool beside_selection);
/* The body that would take a step dropped there. */
ThElement *th_canvas_body_at(ThCanvas *self, graphene_point_t point, GHashTable *ignored);

/* canvas-actions.c */
void th_canvas_init_actions(ThCanvas *self);
void th_canvas_enable_actions(ThCanvas *self);

/* canvas-keys.c */
void th_canvas_init_keys(ThCanvas *self);

/* quick-add.c */
GtkWidget *th_quick_add_new(ThCanvas *canvas);
/* The new step is to run after `after`, unless that is NULL. */
void th_quick_add_open(GtkWidget *quick_add, const char *text, ThElement *after);
