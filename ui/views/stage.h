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
    ThStudio *studio;
    ThScene *scene;
    GPtrArray *shapes; /* By step. Those of other graphs have none. */
    GHashTable *steps; /* From a shape to its step, plus one. */
    GHashTable *wires; /* A set, by their ends. */
} ThStage;

/* Returns NULL if the program cannot be read. The trace must outlast it. */
ThStage *th_stage_new(const ThTrace *trace, int number, ThBrevity brevity);
void th_stage_free(ThStage *stage);

/* These give NULL or TH_NONE for none, and take them too. */
ThShape *th_stage_shape(const ThStage *stage, int step);
int th_stage_step(const ThStage *stage, const ThShape *shape);
/* The task's own step or, if that is in another graph, the node in this one that it runs within. */
int th_stage_step_of_task(const ThStage *stage, int task);

/* The arc that leads from one step, or a block around it, to another. With none, `*around` is still set to
 * the innermost shape that holds both. */
ThWire *th_stage_wire_between(const ThStage *stage, int from, int to, const ThShape **around);
/* The set of the elements of the nodes and arcs on the critical path. */
GHashTable *th_stage_critical_path(const ThStage *stage, const ThAnalysis *analysis);

ThArea th_area_of(graphene_rect_t rect);
/* Where a step shows how it stands. */
ThArea th_status_area(const ThShape *shape);
