/* The scene of one of a trace's graphs, with room in each step for how it stands, and the way from the
 * trace's steps to the scene's shapes and back. */
#pragma once

#include "canvas/scene.h"
#include "charts/pen.h"
#include "model/document.h"
#include "trace/analysis.h"

typedef struct {
    const ThTrace *trace;
    int graph;
    ThDocument *document;
    ThSceneContext *scene_context;
    ThScene *scene;
    GPtrArray *shapes; /* By step. Those of other graphs have none. */
    GHashTable *steps; /* From a shape to its step, plus one. */
    GHashTable *wires; /* A set, by their ends. */
} ThRunScene;

/* Returns NULL if the program cannot be read. The trace must outlast it. */
ThRunScene *th_run_scene_new(const ThTrace *trace, int number, ThBrevity brevity);
void th_run_scene_free(ThRunScene *run_scene);

/* These give NULL or TH_NONE for none, and take them too. */
ThShape *th_run_scene_shape(const ThRunScene *run_scene, int step);
int th_run_scene_step(const ThRunScene *run_scene, const ThShape *shape);
/* The task's own step or, if that is in another graph, the node in this one that it runs within. */
int th_run_scene_step_of_task(const ThRunScene *run_scene, int task);

/* The arc that leads from one step, or a block around it, to another. With none, `*around` is still set to
 * the innermost shape that holds both. */
ThWire *th_run_scene_wire_between(const ThRunScene *run_scene, int from, int to, const ThShape **around);
/* The set of the elements of the nodes and arcs on the critical path. */
GHashTable *th_run_scene_critical_path(const ThRunScene *run_scene, const ThAnalysis *analysis);

ThArea th_area_of(graphene_rect_t rect);
/* Where a step shows how it stands. */
ThArea th_status_area(const ThShape *shape);
