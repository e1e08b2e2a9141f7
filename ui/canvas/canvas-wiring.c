/* Dragging from one port to another, in either direction. */
#include "canvas/canvas-private.h"
#include "editing/wiring.h"

static void order_ends(const ThDrag *drag, const ThPort *other, const ThPort **from, const ThPort **to)
{
    bool starts_at_writer = drag->socket->port->is_written;

    *from = starts_at_writer ? drag->socket->port : other;
    *to = starts_at_writer ? other : drag->socket->port;
}

static char *judge(const ThDrag *drag, const ThPort *other)
{
    const ThPort *from, *to;

    order_ends(drag, other, &from, &to);
    return th_judge_wiring(from, to);
}

/* Of a node that is aimed at as a whole: the one open port that would fit, if there is just one. */
static const ThPort *find_only_fit(const ThDrag *drag, const ThShape *shape)
{
    const ThPort *fit = NULL;
    int n_fits = 0;

    for (guint i = 0; shape->element->tag == TH_TAG_NODE && i < shape->sockets->len; i++) {
        const ThPort *port = ((ThSocket *)shape->sockets->pdata[i])->port;
        g_autofree char *refusal = judge(drag, port);
        if (!refusal && !port->declaration && n_fits++ == 0)
            fit = port;
    }
    return n_fits == 1 ? fit : NULL;
}

void th_canvas_aim_wire(ThCanvas *self)
{
    ThDrag *drag = &self->drag;
    const ThSocket *socket = th_canvas_socket_at(self, drag->now, true);

    drag->target_port = socket == drag->socket ? NULL
                        : socket               ? socket->port
                                 : find_only_fit(drag, th_scene_shape_at(self->scene, drag->now, NULL));
    if (drag->target_port)
        drag->refusal = judge(drag, drag->target_port);
}

bool th_canvas_end_wire(ThCanvas *self)
{
    const ThDrag *drag = &self->drag;
    const ThPort *from, *to;

    if (!drag->target_port || drag->refusal)
        return drag->target_port != NULL;
    order_ends(drag, drag->target_port, &from, &to);
    ThElement *node = to->kind == TH_PORT_TERMINAL ? from->step : to->step;
    th_edit_wire(self->project->history, self->scene->flows->ports, from, to);
    th_project_commit(self->project, 0);
    th_project_select(self->project, node);
    return true;
}
