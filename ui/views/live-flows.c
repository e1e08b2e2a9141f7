/* Dots run along the arcs that carry a running call's data, and a parcel stands for each transfer on its way
 * between hosts. Both go by the cursor, so they stop with it and run backwards with it. */
#include "views/live-graph.h"
#include "views/parts.h"

#define DOTS_PER_ARC 3
#define MOST_PARCELS_PER_LINK 4
#define PARCEL_SIZE 11
/* In nanoseconds: the pace of what has not ended yet, and the slowest of any. */
#define CROSSING_TIME 1e9

static ThSpot spot_along(const ThWire *wire, double share)
{
    graphene_point_t point = th_path_at(&wire->path, (float)share);

    return (ThSpot){point.x, point.y};
}

/* From each shape in which a call is running to that call, plus one. */
static GHashTable *find_busy_shapes(const ThRunScene *run_scene, const ThWatch *watch)
{
    GHashTable *busy = g_hash_table_new(NULL, NULL);

    for (int lane = 0; lane < (int)watch->trace->lanes->len; lane++) {
        int task = th_lane_task_at(watch->trace, lane, watch->cursor);
        if (task == TH_NONE || th_trace_task(watch->trace, task)->kind != TH_TRACE_CALL)
            continue;
        for (ThShape *shape = th_run_scene_shape(run_scene, th_run_scene_step_of_task(run_scene, task));
             shape && !g_hash_table_contains(busy, shape); shape = shape->parent)
            g_hash_table_insert(busy, shape, GINT_TO_POINTER(task + 1));
    }
    return busy;
}

static void draw_dots(const ThPen *pen, const ThWatch *watch, const ThWire *wire, int task)
{
    const ThTraceTask *call = th_trace_task(watch->trace, task);
    double phase =
        (double)(watch->cursor - call->start) / fmin((double)(call->end - call->start), CROSSING_TIME);

    for (int i = 0; i < DOTS_PER_ARC; i++) {
        ThSpot spot = spot_along(wire, fmod(phase + (double)i / DOTS_PER_ARC, 1));
        if (!wire->label || fabs(spot.x - wire->label_centre.x) > th_text_width(wire->label) / 2 + 6 ||
            fabs(spot.y - wire->label_centre.y) > th_text_height(wire->label) / 2 + 2)
            th_pen_dot(pen, spot, 3.5, th_host_colour(watch, th_task_host(watch->trace, task)));
    }
}

/* Data that no arc carries comes from an earlier turn, by the way back of the loop around. */
static bool locate_parcel(const ThRunScene *run_scene, const ThTraceTransfer *transfer, double share,
                          ThSpot *spot)
{
    const ThShape *around;

    if (transfer->maker == TH_NONE || transfer->task == TH_NONE)
        return false;
    const ThWire *wire =
        th_run_scene_wire_between(run_scene, th_run_scene_step_of_task(run_scene, transfer->maker),
                                  th_run_scene_step_of_task(run_scene, transfer->task), &around);
    if (wire) {
        *spot = spot_along(wire, share);
        return true;
    }
    while (around && around->element->tag != TH_TAG_LOOP)
        around = around->parent;
    if (around) {
        ThArea way = th_area_of(th_shape_return(around));
        *spot = (ThSpot){way.x + TH_GRID, way.y + (1 - share) * way.height};
    }
    return around;
}

static void draw_parcels(const ThPen *pen, const ThRunScene *run_scene, const ThWatch *watch, int link)
{
    const ThTrace *trace = run_scene->trace;
    ThTime now = watch->cursor;
    int first = th_link_seek(trace, link, now);

    for (int place = first; place < first + MOST_PARCELS_PER_LINK; place++) {
        int number = th_link_transfer(trace, link, place);
        const ThTraceTransfer *transfer = number == TH_NONE ? NULL : th_trace_transfer(trace, number);
        if (!transfer || transfer->departure > now)
            continue;

        double gone = (double)(now - transfer->departure);
        double share = transfer->arrival == TH_NEVER
                           ? gone / (gone + CROSSING_TIME)
                           : gone / (double)(transfer->arrival - transfer->departure);
        ThSpot spot;
        if (locate_parcel(run_scene, transfer, share, &spot)) {
            ThArea parcel = th_area_inset((ThArea){spot.x, spot.y}, -PARCEL_SIZE / 2.0);
            th_pen_fill(pen, parcel, 2, th_host_colour(watch, transfer->from));
            th_pen_outline(pen, parcel, 2, pen->colors->text, 1);
        }
    }
}

void th_live_draw_flows(ThLiveGraph *self, const ThPen *pen, const GPtrArray *wires)
{
    const ThWatch *watch = self->zoomable_chart.chart.watch;
    if (th_watch_is_over(watch))
        return;

    g_autoptr(GHashTable) busy = find_busy_shapes(self->run_scene, watch);
    for (guint i = 0; i < wires->len; i++) {
        ThWire *wire = wires->pdata[i];
        int task = GPOINTER_TO_INT(g_hash_table_lookup(busy, wire->end)) - 1;
        if (task != TH_NONE && wire->kind == TH_WIRE_FLOW && wire->end->parent &&
            wire->sink->kind < TH_PORT_TURN_START)
            draw_dots(pen, watch, wire, task);
    }
    for (int link = 0; link < (int)watch->trace->links->len; link++)
        draw_parcels(pen, self->run_scene, watch, link);
}
