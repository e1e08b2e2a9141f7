/* A link's channels lie side by side. Each is a thin line, of which the thick stretch before the far end is
 * its buffer. */
#include "lab/pictures.h"

#include "charts/topology-map.h"

#include <glib/gi18n.h>

#define BUFFER_START 0.36
#define BUFFER_END 0.82
#define CURVE_STEPS 8
#define KEY_HEIGHT 24

typedef struct {
    const ThPen *pen;
    const ThNetworkDesign *design;
    ThTopologyMap map;
    double lane, radius; /* The width of a channel, and the size of a router. */
    ThArea key;          /* What is left of the legend's line. */
} Picture;

static Picture start_picture(const ThPen *pen, ThArea area, const ThNetworkDesign *design)
{
    Picture self = {
        pen, design,
        th_topology_map_of(&design->topology, (ThArea){area.x, area.y, area.width, area.height - KEY_HEIGHT}),
        .key = {area.x, area.y + area.height - KEY_HEIGHT, area.width, KEY_HEIGHT}};

    self.map.is_upright = true;
    self.radius = CLAMP(self.map.spacing * 0.15, 2.5, 16);
    self.lane = CLAMP(self.map.spacing * 0.16 / (design->channels + 0.8), 1.2,
                      th_topology_is_cube(&design->topology) ? 8 : 4);
    return self;
}

static ThSpot along(const Picture *self, ThVirtualChannel channel, double share)
{
    ThSpot spot = th_map_along(&self->map, channel.link, share, 0, 0),
           next = th_map_along(&self->map, channel.link, share + 0.01, 0, 0);
    double aside = channel.number * self->lane / fmax(th_distance(spot, next), 1e-9);

    return (ThSpot){spot.x - (next.y - spot.y) * aside, spot.y + (next.x - spot.x) * aside};
}

static void trace_stretch(const Picture *self, ThVirtualChannel channel, double from, double to)
{
    int n_steps = (int)ceil((to - from) * CURVE_STEPS);

    cairo_new_sub_path(self->pen->cr);
    for (int i = 0; i <= n_steps; i++) {
        ThSpot spot = along(self, channel, from + (to - from) * i / n_steps);
        cairo_line_to(self->pen->cr, spot.x, spot.y);
    }
}

static void stroke(const Picture *self, GdkRGBA colour, double width)
{
    gdk_cairo_set_source_rgba(self->pen->cr, &colour);
    cairo_set_line_cap(self->pen->cr, CAIRO_LINE_CAP_BUTT);
    cairo_set_line_width(self->pen->cr, width);
    cairo_stroke(self->pen->cr);
}

/* A link at a time, since cairo is slow with one path that crosses itself often. */
static void draw_all_channels(const Picture *self, double from, double to, GdkRGBA colour, double width)
{
    for (int link = 0; link < th_topology_count_links(&self->design->topology); link++) {
        for (int number = 0; number < self->design->channels && th_map_has_link(&self->map, link); number++)
            trace_stretch(self, (ThVirtualChannel){link, number}, from, to);
        stroke(self, colour, width);
    }
}

static void draw_routers(const Picture *self, double radius)
{
    for (int router = 0; router < self->design->topology.n_routers; router++) {
        ThSpot spot = th_map_router(&self->map, router);
        ThArea box = th_area_inset((ThArea){spot.x, spot.y}, -radius);
        th_pen_fill(self->pen, box, radius / 3, self->pen->colors->card);
        th_pen_outline(self->pen, box, radius / 3, self->pen->colors->wire, 1);
    }
    for (int node = 0; node < self->design->topology.n_nodes && !th_topology_is_cube(&self->design->topology);
         node++)
        th_pen_dot(self->pen, th_map_node(&self->map, node), radius / 2, self->pen->colors->wire);
}

/* A width of 0 is for a dot. */
static void add_to_key(Picture *self, const char *text, GdkRGBA colour, double width)
{
    double middle = self->key.y + KEY_HEIGHT / 2.0, length = th_pen_measure(self->pen, TH_FONT_SMALL, text);

    if (width > 0)
        th_pen_fill(self->pen, (ThArea){self->key.x, middle - width / 2, 16, width}, 0, colour);
    else
        th_pen_dot(self->pen, (ThSpot){self->key.x + 10, middle}, 4.5, colour);
    th_pen_write(self->pen, TH_FONT_SMALL, text,
                 (ThArea){self->key.x + 21, self->key.y, length + 1, KEY_HEIGHT}, 0, self->pen->colors->dim);
    self->key.x += length + 38;
}

static bool is_in_ring(const GArray *deadlock, const ThFlight *flight)
{
    for (guint i = 0; i < deadlock->len; i++) {
        if (g_array_index(deadlock, ThStuckPacket, i).serial == flight->serial)
            return true;
    }
    return false;
}

/* Flits queue from the far end, and those that are still crossing the link are just before the buffer. */
static void draw_segment(const Picture *self, const ThSegment *segment, GdkRGBA colour)
{
    ThVirtualChannel channel = {segment->link, segment->channel};
    double cell = (BUFFER_END - BUFFER_START) / self->design->buffer,
           gap = cell * self->map.spacing > 4 ? 0.15 : 0;

    trace_stretch(self, channel, 0, 1);
    stroke(self, colour, fmax(self->lane / 4, 1));
    for (int flit = 0; flit < segment->n_sent - segment->n_left; flit++) {
        double front =
            BUFFER_END - cell * flit - (flit < segment->n_arrived - segment->n_left ? 0 : BUFFER_START / 2);
        trace_stretch(self, channel, front - cell * (1 - gap), front);
    }
    stroke(self, colour, self->lane * 0.9);
}

static void draw_members(Picture *self, const ThCollectiveRun *run)
{
    bool has_root = run->collective.kind != TH_COLLECTIVE_ALL_TO_ALL;
    int count = has_root ? (int)run->members->len : self->design->topology.n_nodes;
    GdkRGBA root = self->pen->colors->text, waiting = th_hue(1), reached = th_hue(2);

    for (int i = 0; i < count; i++) {
        int node = has_root ? g_array_index(run->members, int, i) : i;
        th_pen_dot(self->pen, th_map_node(&self->map, node), self->radius * (run->reached[node] ? 0.7 : 0.4),
                   run->reached[node] ? reached : waiting);
    }
    if (has_root) {
        th_pen_dot(self->pen, th_map_node(&self->map, run->root), self->radius * 0.7, root);
        add_to_key(self, _("Root"), root, 0);
    }
    add_to_key(self, _("Member"), waiting, 0);
    add_to_key(self, _("Has received"), reached, 0);
}

/* Each stuck head gets an arrow at the channel that it awaits. */
static void draw_waits(Picture *self, const GArray *deadlock)
{
    for (guint i = 0; i < deadlock->len; i++) {
        ThVirtualChannel awaited = g_array_index(deadlock, ThStuckPacket, i).awaited;
        th_pen_arrowhead(self->pen, along(self, awaited, 0), along(self, awaited, BUFFER_START - 0.02),
                         fmax(self->map.spacing * 0.17, 6), self->pen->colors->error);
    }
    add_to_key(self, _("In the deadlock; an arrow is a head’s wait"), self->pen->colors->error, 6);
}

void th_draw_fabric(const ThPen *pen, ThArea area, const ThFabric *fabric, const GArray *deadlock,
                    const ThCollectiveRun *collective)
{
    Picture self = start_picture(pen, area, &fabric->routing->design);
    GdkRGBA empty = th_faded(&pen->colors->wire, 0.18F), sample = deadlock ? th_hue(TH_NONE) : th_hue(0);

    draw_all_channels(&self, 0, 1, th_faded(&pen->colors->wire, 0.25F), 0.6);
    draw_all_channels(&self, BUFFER_START, BUFFER_END, empty, self.lane * 0.9);
    for (int i = 0; i < fabric->routing->n_links * self.design->channels; i++) {
        const ThSegment *segment = fabric->holders[i];
        if (segment && th_map_has_link(&self.map, segment->link))
            draw_segment(&self, segment,
                         !deadlock                               ? th_hue(segment->flight->serial)
                         : is_in_ring(deadlock, segment->flight) ? pen->colors->error
                                                                 : th_faded(&sample, 0.6F));
    }
    draw_routers(&self, self.radius);
    add_to_key(&self, _("Buffer"), empty, 6);
    add_to_key(&self, _("Flits, coloured by packet"), sample, 6);
    add_to_key(&self, _("Held channel"), sample, 1.5);
    if (deadlock)
        draw_waits(&self, deadlock);
    else if (collective)
        draw_members(&self, collective);
}

/* It curves through the router between the two. */
static void trace_dependency(const Picture *self, ThVirtualChannel held, ThVirtualChannel awaited)
{
    ThSpot from = along(self, held, 0.5), end = along(self, held, 0.9), start = along(self, awaited, 0.1),
           to = along(self, awaited, 0.5);

    cairo_move_to(self->pen->cr, from.x, from.y);
    cairo_curve_to(self->pen->cr, end.x, end.y, start.x, start.y, to.x, to.y);
}

static bool meet(const Picture *self, ThVirtualChannel held, ThVirtualChannel awaited)
{
    return th_topology_link(&self->design->topology, held.link).to ==
           th_topology_link(&self->design->topology, awaited.link).from;
}

static void draw_channel_mark(const Picture *self, ThVirtualChannel channel, double size, GdkRGBA colour)
{
    th_pen_arrowhead(self->pen, along(self, channel, 0.4), along(self, channel, 0.55), size, colour);
}

/* Those between the branches of a multicast are far too many to draw, so only a cycle's are. */
static bool draw_dependencies(const Picture *self, const GArray *dependencies, bool of_escapes,
                              GdkRGBA colour)
{
    bool has_any = false;

    for (guint i = 0; i < dependencies->len; i++) {
        const ThChannelDependency *dependency = &g_array_index(dependencies, ThChannelDependency, i);
        if (dependency->is_escape == of_escapes && meet(self, dependency->held, dependency->awaited)) {
            trace_dependency(self, dependency->held, dependency->awaited);
            stroke(self, colour, of_escapes ? 1.6 : 1);
            draw_channel_mark(self, dependency->awaited, CLAMP(self->lane, 3, 7), colour);
            has_any = true;
        }
    }
    return has_any;
}

void th_draw_dependencies(const ThPen *pen, ThArea area, const ThNetworkDesign *design,
                          const ThVerdict *verdict)
{
    Picture self = start_picture(pen, area, design);
    const GArray *cycle = verdict->cycle;
    GdkRGBA plain = th_faded(&pen->colors->wire, 0.55F);

    draw_routers(&self, self.radius / 3);
    draw_dependencies(&self, verdict->dependencies, false, plain);
    add_to_key(&self, _("A packet may hold one channel and await the next"), plain, 1.5);
    if (draw_dependencies(&self, verdict->dependencies, true, th_hue(2)))
        add_to_key(&self, _("Between escape channels"), th_hue(2), 2);
    for (guint i = 0; i < cycle->len; i++) {
        ThVirtualChannel held = g_array_index(cycle, ThVirtualChannel, i);
        trace_dependency(&self, held, g_array_index(cycle, ThVirtualChannel, (i + 1) % cycle->len));
        stroke(&self, pen->colors->error, 3);
        draw_channel_mark(&self, held, 12, pen->colors->error);
    }
    if (cycle->len > 0)
        add_to_key(&self, _("A cycle"), pen->colors->error, 3);
}
