/* Wording, measuring and placing the ports of nodes, of blocks and of the graph. */
#include "canvas/scene.h"

#include "editing/names.h"

#include <glib/gi18n.h>
#include <math.h>

#define INSET 12
#define CELL_GAP 14
#define CAPTION_GAP 4
#define PILL_GAP 8
/* Between a row of pills and the steps that it is wired to. */
#define WIRE_ROOM 26
#define TERMINAL_WIRE_ROOM 40
#define LEAST_ROW_WIDTH 480
#define LONGEST_SECTION 40

bool th_socket_is_pill(const ThSocket *socket)
{
    return socket->port->kind >= TH_PORT_TERMINAL;
}

graphene_point_t th_socket_point(const ThSocket *socket, bool outgoing)
{
    const graphene_rect_t *rect = &socket->rect;
    return GRAPHENE_POINT_INIT(roundf(rect->origin.x + rect->size.width / 2),
                               rect->origin.y + (outgoing ? rect->size.height : 0));
}

static bool is_at_bottom(const ThPort *port)
{
    if (port->kind == TH_PORT_TERMINAL)
        return !port->is_written;
    return port->kind < TH_PORT_TERMINAL ? port->is_written : port->kind >= TH_PORT_TURN_END;
}

/* "a[i:i+m, j]": operators lose their spaces, so that the subscripts stand apart. */
static char *compact_section(const char *section)
{
    GString *text = g_string_new(NULL);

    for (const char *c = section; *c; c++) {
        if (*c != ' ' || (c > section && (c[-1] == ',' || (g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1])))))
            g_string_append_c(text, *c);
    }
    if (g_utf8_strlen(text->str, -1) > LONGEST_SECTION)
        g_string_append(g_string_truncate(
                            text, (gsize)(g_utf8_offset_to_pointer(text->str, LONGEST_SECTION) - text->str)),
                        "…");
    return g_string_free(text, FALSE);
}

/* An arg's name is shown where it says more than the variable's does. */
static const char *caption_of(const ThPort *port)
{
    bool is_pipe = port->step->tag == TH_TAG_PIPE;

    switch (port->kind) {
    case TH_PORT_TERMINAL:
        return !port->declaration ? (port->is_written ? _("new input") : _("new output"))
               : port->is_written ? _("input")
                                  : _("output");
    case TH_PORT_HEADER:
        return _("reads");
    case TH_PORT_INDEX:
        return _("index");
    case TH_PORT_TURN_START:
        return is_pipe ? _("from last item") : _("from last turn");
    case TH_PORT_TURN_END:
        return is_pipe ? _("to next item") : _("to next turn");
    case TH_PORT_REDUCTION:
        return th_element_text_of(port->way_in->declaration, "by");
    default:
        if (!port->syntax)
            return port->arg ? th_port_name(port) : _("result");
        return port->kind == TH_PORT_ARGUMENT && port->arg && strlen(th_port_name(port)) > 2 &&
                       !g_str_equal(th_port_name(port), port->syntax->text)
                   ? th_port_name(port)
                   : NULL;
    }
}

static bool has_open_scalar(const ThScene *scene, const ThElement *block)
{
    TH_FOR_SUBTREE (node, block) {
        const GPtrArray *ports = th_ports_of(scene->flows->ports, node);
        for (guint i = 0; i < ports->len; i++) {
            const ThPort *port = ports->pdata[i];
            if (!port->declaration && !port->is_written && port->rank == 0)
                return true;
        }
    }
    return false;
}

static bool is_handed_on(const ThScene *scene, const ThPort *port)
{
    const GPtrArray *ports = th_ports_of(scene->flows->ports, port->step);

    for (guint i = 0; i < ports->len; i++) {
        const ThPort *other = ports->pdata[i];
        if (other->kind == TH_PORT_TURN_START && other->declaration == port->declaration)
            return true;
    }
    return false;
}

static bool is_shown(const ThScene *scene, const ThShape *shape, const ThPort *port)
{
    const ThSceneContext *scene_context = scene->scene_context;

    if (port->kind < TH_PORT_TERMINAL)
        return true;
    if (shape->collapsed || scene_context->brevity == TH_BREVITY_NAMES)
        return false;
    if (port->kind == TH_PORT_TERMINAL)
        return !port->declaration        ? scene_context->is_editable
               : scene_context->room_for ? port->rank > 0 || !port->is_written
                                         : true;
    if (port->kind == TH_PORT_INDEX)
        return scene_context->is_editable && has_open_scalar(scene, port->step);
    return port->kind == TH_PORT_HEADER ? !is_handed_on(scene, port) : port->is_written;
}

static ThSocket make_socket(ThScene *scene, ThShape *shape, const ThPort *port)
{
    ThBrevity brevity = scene->scene_context->brevity;
    ThTexts *texts = scene->scene_context->texts;
    const char *caption = caption_of(port);
    g_autofree char *section =
        compact_section(brevity > TH_BREVITY_NONE && port->syntax ? port->syntax->text : port->section);
    ThSocket socket = {port, shape};
    g_autofree char *words =
        g_strconcat(caption, port->kind == TH_PORT_ARGUMENT && section[0] ? ":" : "", NULL);

    if (brevity == TH_BREVITY_NONE && caption)
        socket.caption = th_texts_get(texts, TH_FONT_SMALL, words);
    if (brevity < TH_BREVITY_NAMES && section[0])
        socket.text = th_texts_get(texts, TH_FONT_SECTION, section);
    float width = th_text_width(socket.caption) + th_text_width(socket.text) +
                  (socket.caption && socket.text ? CAPTION_GAP : 0);
    socket.rect.size = th_socket_is_pill(&socket)
                           ? GRAPHENE_SIZE_INIT(TH_PILL_INDENT + width + TH_GRID, TH_PILL_HEIGHT)
                           : GRAPHENE_SIZE_INIT(MAX(width, TH_MARK_SIZE),
                                                brevity == TH_BREVITY_NAMES ? TH_GRID / 2 : TH_STRIP_HEIGHT);
    return socket;
}

float th_make_sockets(ThScene *scene, ThShape *shape)
{
    const GPtrArray *ports = th_ports_of(scene->flows->ports, shape->element);
    bool is_node = shape->element->tag == TH_TAG_NODE;
    float widths[2] = {0};

    for (guint i = 0; i < ports->len; i++) {
        const ThPort *port = ports->pdata[i];
        if (!is_shown(scene, shape, port))
            continue;
        ThSocket made = make_socket(scene, shape, port), *socket = g_memdup2(&made, sizeof made);
        g_ptr_array_add(shape->sockets, socket);
        g_hash_table_insert(scene->sockets, (void *)port, socket);
        if (port->way_in)
            g_hash_table_insert(scene->sockets, port->way_in, socket);
        widths[is_at_bottom(port)] += made.rect.size.width + (is_node ? CELL_GAP : PILL_GAP);
        *(is_at_bottom(port) ? &shape->bottom_strip : &shape->top_strip) =
            made.rect.size.height + (is_node ? 0 : WIRE_ROOM);
    }
    for (int side = 0; side < 2 && is_node && scene->scene_context->brevity == TH_BREVITY_NONE; side++) {
        if (widths[side] > 0)
            shape->strip_captions[side] =
                th_texts_get(scene->scene_context->texts, TH_FONT_SMALL, side ? _("writes") : _("reads"));
        widths[side] += th_text_width(shape->strip_captions[side]);
    }
    return MAX(widths[0], widths[1]) + 2 * (is_node ? INSET : TH_PADDING);
}

static GPtrArray *list_row(const ThShape *shape, bool at_bottom, float *width)
{
    GPtrArray *row = g_ptr_array_new();

    for (guint i = 0; i < shape->sockets->len; i++) {
        ThSocket *socket = shape->sockets->pdata[i];
        if (is_at_bottom(socket->port) != at_bottom)
            continue;
        g_ptr_array_add(row, socket);
        *width += socket->rect.size.width;
    }
    return row;
}

/* They are spread evenly, and a lone one is in the middle of the node if it can be. */
static void place_cells(const ThShape *node, bool at_bottom)
{
    float width = 0, x = node->rect.origin.x + INSET + th_text_width(node->strip_captions[at_bottom]);
    g_autoptr(GPtrArray) row = list_row(node, at_bottom, &width);
    float spare = node->rect.origin.x + node->rect.size.width - INSET - x - width;
    float gap = spare / (float)(row->len + 1);

    if (row->len == 1)
        gap = MAX(node->rect.origin.x + (node->rect.size.width - width) / 2 - x, MIN(CELL_GAP, spare));
    else if (gap < CELL_GAP)
        gap = spare / (float)MAX(row->len, 1);
    for (guint i = 0; i < row->len; i++) {
        graphene_rect_t *rect = &((ThSocket *)row->pdata[i])->rect;
        rect->origin = GRAPHENE_POINT_INIT(roundf(x + gap),
                                           node->rect.origin.y +
                                               (at_bottom ? node->rect.size.height - rect->size.height : 0));
        x += gap + rect->size.width;
    }
}

static int compare_places(const void *a, const void *b)
{
    float first = (*(ThSocket *const *)a)->rect.origin.x, second = (*(ThSocket *const *)b)->rect.origin.x;
    return (first > second) - (first < second);
}

/* Each keeps as near to where it is as it can. */
static void pack_row(GPtrArray *row, float left, float right, float y)
{
    g_ptr_array_sort(row, compare_places);
    for (guint i = 0; i < row->len; i++) {
        graphene_rect_t *rect = &((ThSocket *)row->pdata[i])->rect;
        rect->origin = GRAPHENE_POINT_INIT(roundf(MAX(rect->origin.x, left)), y);
        left = rect->origin.x + rect->size.width + PILL_GAP;
    }
    for (guint i = row->len; i > 0; i--) {
        graphene_rect_t *rect = &((ThSocket *)row->pdata[i - 1])->rect;
        rect->origin.x = roundf(MIN(rect->origin.x, right - rect->size.width));
        right = rect->origin.x - PILL_GAP;
    }
}

/* Moves each pill to the mean of the sockets within the shape that it is wired to. Returns those that have
 * any. */
static GHashTable *centre_on_wires(const ThScene *scene, const ThShape *shape)
{
    GHashTable *n_wires = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < shape->sockets->len; i++) {
        ThSocket *pill = shape->sockets->pdata[i];
        const GPtrArray *partners = th_flows_partners(
            scene->flows, is_at_bottom(pill->port) && pill->port->way_in ? pill->port->way_in : pill->port);
        float sum = 0, count = 0;
        for (guint j = 0; partners && j < partners->len; j++) {
            const ThPort *port = partners->pdata[j];
            const ThSocket *other = g_hash_table_lookup(scene->sockets, port);
            const ThShape *holder = th_scene_shape_of(scene, port->step);
            if (!th_element_is_within(port->step, shape->element) || holder == shape)
                continue;
            sum += (other ? th_socket_point(other, false) : th_shape_port(holder, false)).x;
            count++;
        }
        pill->rect.origin.x = (count > 0 ? sum / count : shape->rect.origin.x + shape->rect.size.width / 2) -
                              pill->rect.size.width / 2;
        if (count > 0)
            g_hash_table_add(n_wires, pill);
    }
    return n_wires;
}

/* Those with wires are next to the graph, and the others in rows beyond them. */
static void place_terminals(ThShape *graph, graphene_rect_t steps, GHashTable *wired, bool at_bottom)
{
    g_autoptr(GPtrArray) all = list_row(graph, at_bottom, &(float){0});
    g_autoptr(GPtrArray) row = g_ptr_array_new();
    float centre = steps.origin.x + steps.size.width / 2, room = MAX(steps.size.width, LEAST_ROW_WIDTH),
          width = 0;
    float direction = at_bottom ? 1 : -1;
    float y = at_bottom ? steps.origin.y + steps.size.height + TERMINAL_WIRE_ROOM
                        : steps.origin.y - TERMINAL_WIRE_ROOM - TH_PILL_HEIGHT;

    for (int has_wires = 1; has_wires >= 0; has_wires--) {
        for (guint i = 0; i < all->len; i++) {
            ThSocket *pill = all->pdata[i];
            if (g_hash_table_contains(wired, pill) != has_wires)
                continue;
            if (!has_wires && row->len > 0 && width + pill->rect.size.width > room) {
                y += direction * (TH_PILL_HEIGHT + PILL_GAP);
                g_ptr_array_set_size(row, 0);
                width = 0;
            }
            width += pill->rect.size.width + PILL_GAP;
            if (!has_wires)
                pill->rect.origin.x = row->len > 0 ? centre + room : centre - room;
            g_ptr_array_add(row, pill);
            float half =
                (g_hash_table_contains(wired, row->pdata[0]) || has_wires ? MAX(room, width) : width) / 2;
            pack_row(row, centre - half, centre + half, y);
        }
    }
}

void th_place_sockets(ThScene *scene, ThShape *shape)
{
    g_autoptr(GHashTable) wired = shape->element->tag == TH_TAG_NODE ? NULL : centre_on_wires(scene, shape);
    graphene_rect_t rect = shape->rect;

    for (int at_bottom = 0; at_bottom < 2; at_bottom++) {
        if (!wired) {
            place_cells(shape, at_bottom);
        } else if (!shape->parent) {
            place_terminals(shape, rect, wired, at_bottom);
        } else {
            g_autoptr(GPtrArray) row = list_row(shape, at_bottom, &(float){0});
            pack_row(row, rect.origin.x + TH_PADDING, rect.origin.x + rect.size.width - TH_PADDING,
                     rect.origin.y +
                         (at_bottom ? rect.size.height - TH_PILL_HEIGHT - TH_GRID : shape->header_height));
        }
    }
    for (guint i = 0; !shape->parent && i < shape->sockets->len; i++)
        graphene_rect_union(&shape->rect, &((ThSocket *)shape->sockets->pdata[i])->rect, &shape->rect);
}
