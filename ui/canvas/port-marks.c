/* Painting ports: their marks, their strips and their pills. */
#include "canvas/painter.h"

#define INSET 12
#define RING 12
#define NODE_RADIUS 10

static const char *letter_of(const char *type)
{
    static const char *const letters[][2] = {{"int", "i"},     {"uint", "i"},    {"float", "r"},
                                             {"complex", "c"}, {"logical", "l"}, {"string", "s"},
                                             {"file", "f"},    {"object", "o"}};

    for (size_t i = 0; i < G_N_ELEMENTS(letters); i++) {
        if (g_str_has_prefix(type, letters[i][0]))
            return letters[i][1];
    }
    return "+";
}

static bool is_selected(const ThPainter *painter, const ThPort *port)
{
    return painter->selected && g_hash_table_contains(painter->selected, port);
}

static bool is_lit(const ThPainter *painter, const ThPort *port)
{
    return port == painter->target_port || (painter->lit && port->declaration == painter->lit) ||
           is_selected(painter, port);
}

static const GdkRGBA *ink_of(const ThPainter *painter, const ThPort *port)
{
    if (port == painter->target_port && painter->target_refuses)
        return &painter->colors->error;
    return is_lit(painter, port) ? &painter->colors->accent : &painter->colors->dim;
}

void th_paint_mark(const ThPainter *painter, ThTexts *texts, const ThPort *port, graphene_point_t centre)
{
    const GdkRGBA *ink = ink_of(painter, port), *card = &painter->colors->card;
    float width = port->rank == 1 ? TH_MARK_SIZE + 6 : TH_MARK_SIZE,
          height = port->rank == 1 ? TH_MARK_SIZE - 3 : TH_MARK_SIZE;
    float radius = port->rank == 0 ? TH_MARK_SIZE / 2.0F : 0;
    graphene_rect_t rect = GRAPHENE_RECT_INIT(roundf(centre.x - width / 2), roundf(centre.y - height / 2),
                                              width, height),
                    behind;
    PangoLayout *letter = th_texts_get(texts, TH_FONT_MARK, letter_of(port->type));

    graphene_rect_offset_r(&rect, 3, -2, &behind);
    if (is_selected(painter, port))
        th_paint_box(painter, GRAPHENE_RECT_INIT(centre.x - RING, centre.y - RING, 2 * RING, 2 * RING), RING,
                     NULL, ink, 2.5F);
    if (port->rank > 2)
        th_paint_box(painter, behind, 0, card, ink, 1.5F);
    th_paint_box(painter, rect, radius, port->declaration ? ink : card, port->declaration ? NULL : ink, 1.5F);
    if (painter->zoom >= 2 * TH_LEGIBLE_ZOOM)
        th_paint_text(painter, letter, rect.origin.x + (width - th_text_width(letter)) / 2,
                      rect.origin.y + (height - th_text_height(letter)) / 2 - 0.5F,
                      port->declaration ? card : ink);
}

static void paint_words(const ThPainter *painter, const ThSocket *socket, float left, float middle)
{
    const ThColors *colors = painter->colors;
    float right = socket->rect.origin.x + socket->rect.size.width - (th_socket_is_pill(socket) ? TH_GRID : 0);
    bool is_caption_last = socket->port->kind == TH_PORT_TURN_START || socket->port->kind == TH_PORT_TURN_END;

    th_paint_text(painter, socket->caption, is_caption_last ? right - th_text_width(socket->caption) : left,
                  roundf(middle - th_text_height(socket->caption) / 2), &colors->dim);
    th_paint_text(painter, socket->text,
                  socket->caption && !is_caption_last ? right - th_text_width(socket->text) : left,
                  roundf(middle - th_text_height(socket->text) / 2),
                  is_lit(painter, socket->port) ? ink_of(painter, socket->port)
                  : socket->port->declaration   ? &colors->text
                                                : &colors->dim);
}

static void paint_pill(const ThPainter *painter, const ThScene *scene, const ThSocket *socket)
{
    const ThColors *colors = painter->colors;
    const graphene_rect_t *rect = &socket->rect;
    float middle = rect->origin.y + rect->size.height / 2;
    GdkRGBA border = socket->shape->parent
                         ? th_mix(&colors->background, th_color_of(colors, socket->shape->element->tag), 0.7F)
                         : colors->line;

    if (!graphene_rect_intersection(rect, &painter->area, NULL))
        return;
    th_paint_box(painter, *rect, rect->size.height / 2,
                 socket->port->declaration ? &colors->card : &colors->background,
                 is_lit(painter, socket->port) ? ink_of(painter, socket->port) : &border,
                 is_lit(painter, socket->port) ? 2 : 1);
    th_paint_mark(painter, scene->scene_context->texts, socket->port,
                  GRAPHENE_POINT_INIT(rect->origin.x + TH_PILL_INDENT / 2.0F + 1, middle));
    paint_words(painter, socket, rect->origin.x + TH_PILL_INDENT, middle);
}

/* Text keeps clear of the marks, which straddle the node's edge. */
static float middle_of_strip(const ThShape *node, bool is_written)
{
    float depth = TH_STRIP_HEIGHT / 2.0F + 3;
    return node->rect.origin.y + (is_written ? node->rect.size.height - depth : depth);
}

/* What is written is on a darker ground. */
static void paint_strip(const ThPainter *painter, const ThShape *node, bool is_written)
{
    const ThColors *colors = painter->colors;
    PangoLayout *caption = node->strip_captions[is_written];
    graphene_rect_t inside = node->rect, strip = node->rect;
    GdkRGBA ground = th_mix(&colors->card, &colors->text, is_written ? 0.11F : 0.035F);
    GskRoundedRect outline;

    if ((is_written ? node->bottom_strip : node->top_strip) < TH_STRIP_HEIGHT)
        return;
    strip.origin.y += is_written ? strip.size.height - TH_STRIP_HEIGHT - 1 : 0;
    strip.size.height = TH_STRIP_HEIGHT + 1;
    gsk_rounded_rect_init_from_rect(&outline, graphene_rect_inset(&inside, 1, 1), NODE_RADIUS - 1);
    gtk_snapshot_push_rounded_clip(painter->snapshot, &outline);
    gtk_snapshot_append_color(painter->snapshot, &ground, &strip);
    gtk_snapshot_pop(painter->snapshot);
    th_paint_text(painter, caption, node->rect.origin.x + INSET,
                  roundf(middle_of_strip(node, is_written) - th_text_height(caption) / 2), &colors->dim);
}

void th_paint_sockets(const ThPainter *painter, const ThScene *scene, const ThShape *shape)
{
    for (int is_written = 0; is_written < 2 && shape->element->tag == TH_TAG_NODE; is_written++)
        paint_strip(painter, shape, is_written);
    for (guint i = 0; i < shape->sockets->len; i++) {
        const ThSocket *socket = shape->sockets->pdata[i];
        const ThPort *port = socket->port;
        if (th_socket_is_pill(socket)) {
            paint_pill(painter, scene, socket);
            continue;
        }
        paint_words(painter, socket,
                    th_socket_point(socket, false).x -
                        (socket->caption && socket->text
                             ? socket->rect.size.width
                             : th_text_width(socket->caption) + th_text_width(socket->text)) /
                            2,
                    middle_of_strip(shape, port->is_written));
        th_paint_mark(painter, scene->scene_context->texts, port, th_socket_point(socket, port->is_written));
    }
}
