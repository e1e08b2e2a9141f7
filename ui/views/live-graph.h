/* The program's graph, showing how each step stands at the cursor. The scene is the chart's still picture.
 *
 *   live-graph.c    the widget, its fitting, and its keys and clicks
 *   live-steps.c    what is drawn in steps
 *   live-flows.c    what moves along arcs
 *   live-probes.c   the ports that are probed, and what they show
 *   live-details.c  what is told of a step or an instance */
#pragma once

#include "views/cells.h"
#include "views/run-scene.h"
#include "views/zoomable-chart.h"

#define TH_TYPE_LIVE_GRAPH (th_live_graph_get_type())
G_DECLARE_FINAL_TYPE(ThLiveGraph, th_live_graph, TH, LIVE_GRAPH, ThZoomableChart)

struct _ThLiveGraph {
    ThZoomableChart zoomable_chart;
    ThRunScene *run_scenes[TH_BREVITY_NAMES + 1]; /* Each is made when it is first wanted. */
    ThRunScene *run_scene; /* The one in view, or NULL if the program cannot be read. */
    int graph;
    int entered_by; /* The node that was last stepped into, or TH_NONE. */
    ThNesting *nesting;
    GHashTable *critical_path; /* Of `run scene`, or NULL if that is not known. */
    int chosen_fan;            /* The step whose instances the keys go through, or TH_NONE. */
    bool reveals_focus;
};

/* live-steps.c. The pen is in the scene's units. */
void th_live_draw_step(ThLiveGraph *self, const ThPen *pen, const ThShape *shape);
/* Returns false for a step that has none. */
bool th_live_cells(ThLiveGraph *self, const ThShape *shape, ThCells *cells);
/* Where a node's breakpoint is set. Returns false if it cannot have one. */
bool th_live_breakpoint_area(ThLiveGraph *self, const ThShape *shape, ThArea *area);
/* "Turn 3 of 8" */
char *th_name_turn(const ThWatch *watch, int loop);

/* live-flows.c */
void th_live_draw_flows(ThLiveGraph *self, const ThPen *pen, const GPtrArray *wires);

/* live-probes.c. The name of the probe that shows the value at a port, or NULL if none can. */
char *th_live_probe_for(const ThLiveGraph *self, const ThPort *port);
/* The port of the socket or the flow at a point of the scene, or NULL. */
const ThPort *th_live_port_at(const ThLiveGraph *self, ThSpot point);
/* Adds to a set the ports that have probes. */
void th_live_list_probed(const ThLiveGraph *self, GHashTable *ports);
ThDetails *th_details_of_port(const ThLiveGraph *self, const ThPort *port);
/* For the keyboard: moves the node's probe on to its next port, and from the last to none. */
bool th_live_probe_next(ThLiveGraph *self, const ThShape *shape);

/* live-details.c */
ThDetails *th_details_of_step(const ThWatch *watch, int step, const ThElement *element);
ThDetails *th_details_of_instance(const ThCells *cells, int frame);
