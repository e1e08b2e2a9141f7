/* Painting the shapes and arcs that are in view. */
#include "canvas/painter.h"

#define RADIUS 10
#define INSET 12
/* Below this zoom, text could not be read. */
#define LEGIBLE_ZOOM 0.25F

static bool is_selected(const ThPainter *painter, const ThElement *element)
{
    return painter->selected && g_hash_table_contains(painter->selected, element);
}

static bool is_stressed(const ThPainter *painter, const ThElement *element)
{
    return painter->stressed && g_hash_table_contains(painter->stressed, element);
}

graphene_rect_t th_shape_expander(const ThShape *shape)
{
    return GRAPHENE_RECT_INIT(shape->rect.origin.x + shape->rect.size.width - 30, shape->rect.origin.y + 4,
                              24, 24);
}

static graphene_rect_t moved(graphene_rect_t rect, float x, float y)
{
    return *graphene_rect_offset(&rect, x, y);
}

static graphene_rect_t grown(graphene_rect_t rect, float amount)
{
    return *graphene_rect_inset(&rect, -amount, -amount);
}

graphene_rect_t th_shape_return(const ThShape *shape)
{
    float top = shape->header_height + 8;
    return GRAPHENE_RECT_INIT(shape->rect.origin.x, shape->rect.origin.y + top, 24,
                              shape->rect.size.height - top - 8);
}

static void paint_return(const ThPainter *painter, const ThShape *shape, const GdkRGBA *color)
{
    float height = th_shape_return(shape).size.height - 2;
    cairo_t *cr = th_begin_strokes(painter, th_shape_return(shape), color);

    cairo_move_to(cr, 22, height);
    cairo_arc(cr, 14, height - 6, 6, G_PI_2, G_PI);
    cairo_line_to(cr, 8, 2);
    cairo_move_to(cr, 5, 6);
    cairo_line_to(cr, 8, 2);
    cairo_line_to(cr, 11, 6);
    cairo_stroke(cr);
    cairo_destroy(cr);
}

/* Each kind has an outline of its own: a stack for a fan, a return for a loop, walls for a pipe. */
static void paint_frame(const ThPainter *painter, const ThShape *shape)
{
    const ThColors *colors = painter->colors;
    ThTag tag = shape->element->tag;
    const GdkRGBA *color = th_color_of(colors, tag);
    GdkRGBA fill = th_mix(&colors->background, color, th_tag_is_step(tag) ? 0.08F : 0.02F);
    GdkRGBA border = th_mix(&colors->background, color, th_tag_is_step(tag) ? 0.55F : 0.3F);

    for (int sheet = tag == TH_TAG_FAN ? 2 : 0; sheet >= 0; sheet--)
        th_paint_box(painter,
                     moved(shape->rect, TH_FAN_DEPTH / 2 * (float)sheet, -TH_FAN_DEPTH / 2 * (float)sheet),
                     RADIUS, &fill, &border, 1);
    if (tag == TH_TAG_PIPE) {
        GskRoundedRect outline;
        gsk_rounded_rect_init_from_rect(&outline, &shape->rect, RADIUS);
        gtk_snapshot_append_border(painter->snapshot, &outline, (float[]){1, 5, 1, 5},
                                   (GdkRGBA[]){border, border, border, border});
    }
    if (tag == TH_TAG_LOOP && !shape->collapsed && painter->zoom >= LEGIBLE_ZOOM)
        paint_return(painter, shape, &border);
}

static bool shows_expander(const ThPainter *painter, const ThShape *shape)
{
    return painter->shows_ports || shape->collapsed;
}

static void paint_block_signs(const ThPainter *painter, const ThShape *shape, const GdkRGBA *color)
{
    graphene_point_t corner = shape->rect.origin;
    cairo_t *cr = th_begin_strokes(
        painter, GRAPHENE_RECT_INIT(corner.x + INSET, corner.y + 9, TH_GLYPH_SIZE, TH_GLYPH_SIZE), color);

    th_draw_glyph(cr, shape->element->tag);
    cairo_destroy(cr);
    if (!shows_expander(painter, shape))
        return;

    cr = th_begin_strokes(painter, th_shape_expander(shape), &painter->colors->dim);
    cairo_translate(cr, 12, 13);
    cairo_rotate(cr, shape->collapsed ? -G_PI_2 : 0);
    cairo_move_to(cr, -4, -2);
    cairo_line_to(cr, 0, 2);
    cairo_line_to(cr, 4, -2);
    cairo_stroke(cr);
    cairo_destroy(cr);
}

/* A disc for an error and a triangle for a warning, so that colour is not all that tells them apart. */
static void paint_problem(const ThPainter *painter, const ThShape *shape, float x)
{
    const ThColors *colors = painter->colors;
    cairo_t *cr = th_begin_strokes(painter, GRAPHENE_RECT_INIT(x, shape->rect.origin.y + 9, 16, 16),
                                   shape->n_errors > 0 ? &colors->error : &colors->warning);

    if (shape->n_errors > 0) {
        cairo_arc(cr, 8, 8, 8, 0, 2 * G_PI);
    } else {
        cairo_move_to(cr, 8, 0);
        cairo_line_to(cr, 16, 15);
        cairo_line_to(cr, 0, 15);
    }
    cairo_fill(cr);
    gdk_cairo_set_source_rgba(cr, &colors->background);
    cairo_rectangle(cr, 7, 4, 2, 5.5);
    cairo_rectangle(cr, 7, 11, 2, 2);
    cairo_fill(cr);
    cairo_destroy(cr);
}

static void paint_header(const ThPainter *painter, const ThShape *shape)
{
    const ThColors *colors = painter->colors;
    bool is_step = th_tag_is_step(shape->element->tag);
    bool is_block = is_step && shape->element->tag != TH_TAG_NODE;
    const GdkRGBA *color = th_color_of(colors, shape->element->tag);
    float left = shape->rect.origin.x + INSET, top = shape->rect.origin.y;
    float right = shape->rect.origin.x + shape->rect.size.width -
                  (is_block && shows_expander(painter, shape) ? 34 : INSET) - th_text_width(shape->badge);
    float middle = top + TH_HEADING_HEIGHT / 2.0F + 2;

    if (is_block)
        paint_block_signs(painter, shape, color);
    th_paint_text(painter, shape->title, left + (is_block ? TH_GLYPH_SIZE + 8 : 0),
                  roundf(middle - th_text_height(shape->title) / 2), is_step ? &colors->text : color);
    th_paint_text(painter, shape->badge, right, roundf(middle - th_text_height(shape->badge) / 2),
                  is_block ? color : &colors->dim);
    if (shape->n_errors + shape->n_warnings > 0)
        paint_problem(painter, shape, right - (shape->badge ? 22 : 16));
    th_paint_text(painter, shape->detail, left, top + TH_HEADING_HEIGHT, &colors->text);
    th_paint_text(painter, shape->variables, left,
                  top + TH_HEADING_HEIGHT + th_text_height(shape->detail) + 2, &colors->dim);
}

static void paint_shape(const ThPainter *painter, const ThShape *shape)
{
    const ThColors *colors = painter->colors;
    bool is_target = painter->target == shape->element;

    if (shape->element->tag == TH_TAG_NODE)
        th_paint_box(painter, shape->rect, RADIUS, &colors->card,
                     shape->n_errors > 0 ? &colors->error : &colors->line, 1);
    else
        paint_frame(painter, shape);
    if (is_stressed(painter, shape->element))
        th_paint_box(painter, grown(shape->rect, 1), RADIUS + 1, NULL, &colors->text, 2.5F);
    if (is_target || is_selected(painter, shape->element))
        th_paint_box(painter, grown(shape->rect, is_target ? 4 : 1), RADIUS + (is_target ? 4 : 1), NULL,
                     is_target && painter->target_refuses ? &colors->error : &colors->accent,
                     MAX(2.5F, 1.5F / painter->zoom));
    if (painter->zoom < LEGIBLE_ZOOM)
        return;

    paint_header(painter, shape);
    if (painter->shows_ports && th_tag_is_step(shape->element->tag))
        th_paint_box(painter, grown((graphene_rect_t){th_shape_port(shape, true), {0, 0}}, TH_PORT_RADIUS),
                     TH_PORT_RADIUS, &colors->card, &colors->wire, 1.5F);
}

static graphene_point_t port_of(const ThPainter *painter, const ThShape *shape, bool outgoing)
{
    graphene_point_t port = th_shape_port(shape, outgoing);
    return th_shape_is_among(shape, painter->carried)
               ? GRAPHENE_POINT_INIT(port.x + painter->shift.x, port.y + painter->shift.y)
               : port;
}

static void paint_wire(const ThPainter *painter, const ThScene *scene, ThWire *wire)
{
    const ThColors *colors = painter->colors;
    ThCurve curve = th_curve_between(port_of(painter, wire->from, true), port_of(painter, wire->to, false));
    bool stands_out = is_selected(painter, wire->element) || painter->target == wire->element;
    bool is_heavy = is_stressed(painter, wire->element);
    PangoLayout *label = painter->zoom >= LEGIBLE_ZOOM ? th_wire_label(scene, wire) : NULL;

    th_paint_curve(painter, &curve,
                   stands_out       ? &colors->accent
                   : wire->is_wrong ? &colors->error
                   : is_heavy       ? &colors->text
                                    : &colors->wire,
                   stands_out || is_heavy ? 3 : 1.5F, wire->is_wrong);
    if (label)
        th_paint_label(painter, label, th_curve_at(&curve, TH_LABEL_PLACE), &colors->dim);
}

/* Paints what stays in place, or else what is being carried, over it. A body's arcs go under its steps. */
static void paint_layer(const ThPainter *painter, const ThScene *scene, bool carried)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    g_autoptr(GPtrArray) wires = g_ptr_array_new();
    ThPainter shifted = *painter;
    graphene_point_t shift = carried ? painter->shift : GRAPHENE_POINT_INIT(0, 0);
    guint next_wire = 0;

    shifted.area = moved(painter->area, -shift.x, -shift.y);
    th_scene_search(scene, &shifted.area, shapes, wires);
    for (guint i = 0; i <= shapes->len; i++) {
        const ThShape *shape = i < shapes->len ? shapes->pdata[i] : NULL;
        for (; next_wire < wires->len; next_wire++) {
            ThWire *wire = wires->pdata[next_wire];
            if (shape && wire->from->depth > shape->depth)
                break;
            if (th_shape_is_among(wire->from->parent, painter->carried) == carried)
                paint_wire(painter, scene, wire);
        }
        if (!shape || th_shape_is_among(shape, painter->carried) != carried)
            continue;
        gtk_snapshot_save(painter->snapshot);
        gtk_snapshot_translate(painter->snapshot, &shift);
        paint_shape(&shifted, shape);
        gtk_snapshot_restore(painter->snapshot);
    }
}

void th_paint_scene(const ThPainter *painter, const ThScene *scene)
{
    paint_layer(painter, scene, false);
    if (!painter->carried)
        return;
    gtk_snapshot_push_opacity(painter->snapshot, 0.85);
    paint_layer(painter, scene, true);
    gtk_snapshot_pop(painter->snapshot);
}
