/* A probe is on an arg of a node that calls a subroutine, or on a value that a node computes. Any other port
 * stands for the nearest of those from which its value comes. */
#include "views/live-graph.h"

#include <glib/gi18n.h>

#define REACH 9
#define MOST_HOPS 16

static bool holds_numbers(const ThPort *port)
{
    return !g_strv_contains((const char *[]){"string", "file", "object", NULL}, port->type);
}

static char *own_probe(const ThLiveGraph *self, const ThPort *port)
{
    const ThRunScene *run_scene = self->run_scene;
    int step = port->kind == TH_PORT_ARGUMENT
                   ? th_run_scene_step(run_scene, th_scene_shape_of(run_scene->scene, port->step))
                   : TH_NONE;
    const ThTraceStep *record = step == TH_NONE ? NULL : th_trace_step(run_scene->trace, step);

    return record && holds_numbers(port) && (record->kind == TH_STEP_CALL || record->kind == TH_STEP_STORE)
               ? g_strconcat(record->id, ":", th_port_name(port), NULL)
               : NULL;
}

/* Of several, the last is the latest in the file. */
static const ThPort *partner_of(const ThLiveGraph *self, const ThPort *port)
{
    const GPtrArray *partners = th_flows_partners(self->run_scene->scene->flows, port);
    return partners ? partners->pdata[partners->len - 1] : NULL;
}

static const ThPort *find_turn_end(const ThLiveGraph *self, const ThPort *start)
{
    const GPtrArray *ports = th_ports_of(self->run_scene->scene->flows->ports, start->step);

    for (guint i = 0; i < ports->len; i++) {
        const ThPort *port = ports->pdata[i];
        if (port->kind == TH_PORT_TURN_END && port->declaration == start->declaration)
            return port;
    }
    return NULL;
}

char *th_live_probe_for(const ThLiveGraph *self, const ThPort *port)
{
    for (int n_hops = 0; port && n_hops < MOST_HOPS; n_hops++) {
        char *name = own_probe(self, port);
        if (name)
            return name;
        /* What has no such source, an input for one, shows in a call that reads it. */
        port = port->kind == TH_PORT_TURN_START ? find_turn_end(self, port)
               : port->way_in                   ? port->way_in
                                                : partner_of(self, port);
    }
    return NULL;
}

const ThPort *th_live_port_at(const ThLiveGraph *self, ThSpot point)
{
    const ThScene *scene = self->run_scene->scene;
    graphene_point_t place = {(float)point.x, (float)point.y};
    float reach = (float)fmin(REACH / self->zoomable_chart.zoom, 2 * REACH);
    const ThSocket *socket = th_scene_socket_at(scene, place, reach, true);
    const ThShape *shape = th_scene_shape_at(scene, place, NULL);
    bool is_covered = shape->element->tag == TH_TAG_NODE ||
                      (shape->parent && place.y < shape->rect.origin.y + shape->header_height);
    const ThWire *wire = socket || is_covered ? NULL : th_scene_wire_at(scene, place, reach / 2);

    return socket ? socket->port : wire ? wire->source : NULL;
}

void th_live_list_probed(const ThLiveGraph *self, GHashTable *ports)
{
    GHashTable *probes = self->zoomable_chart.chart.watch->probes;
    GHashTableIter iter;
    void *port;

    for (g_hash_table_iter_init(&iter, self->run_scene->scene->sockets);
         g_hash_table_size(probes) > 0 && g_hash_table_iter_next(&iter, &port, NULL);) {
        g_autofree char *name = own_probe(self, port);
        if (name && g_hash_table_contains(probes, name))
            g_hash_table_add(ports, port);
    }
}

ThDetails *th_details_of_port(const ThLiveGraph *self, const ThPort *port)
{
    ThDetails *details = th_details_new(g_strdup(port->section));
    g_autofree char *name = th_live_probe_for(self, port);

    th_details_add(details, _("Type"), g_strdup(port->type));
    if (!name)
        th_details_add(details, _("Probe"),
                       g_strdup(holds_numbers(port) ? _("No subroutine here has this value")
                                                    : _("Only numbers can be probed")));
    else
        th_details_add(details,
                       g_hash_table_contains(self->zoomable_chart.chart.watch->probes, name)
                           ? _("Click to remove")
                           : _("Click to probe"),
                       g_strdup(name));
    return details;
}

bool th_live_probe_next(ThLiveGraph *self, const ThShape *shape)
{
    ThWatch *watch = self->zoomable_chart.chart.watch;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    guint next = 0;

    for (guint i = 0; shape && i < shape->sockets->len; i++) {
        g_autofree char *name = own_probe(self, ((ThSocket *)shape->sockets->pdata[i])->port);
        if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    for (guint i = 0; i < names->len; i++)
        next = g_hash_table_contains(watch->probes, names->pdata[i]) ? i + 1 : next;
    if (next > 0)
        th_watch_toggle_probe(watch, names->pdata[next - 1]);
    if (next < names->len)
        th_watch_toggle_probe(watch, names->pdata[next]);
    return names->len > 0;
}
