/* Painting the shapes and arcs that are in view. */
#include "canvas/painter.h"

#define RADIUS 10
#define INSET 12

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

float th_heading_top(const ThShape *shape)
{
    return shape->rect.origin.y + (shape->element->tag == TH_TAG_NODE ? MAX(shape->top_strip - 1, 0) : 0);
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

static GdkRGBA ground_of(const ThColors *colors, ThTag tag)
{
    return th_mix(&colors->background, th_color_of(colors, tag), th_tag_is_step(tag) ? 0.08F : 0.02F);
}

/* Each kind has an outline of its own: a stack for a fan, a return for a loop, walls for a pipe. */
static void paint_frame(const ThPainter *painter, const ThShape *shape)
{
    const ThColors *colors = painter->colors;
    ThTag tag = shape->element->tag;
    const GdkRGBA *color = th_color_of(colors, tag);
    GdkRGBA fill = ground_of(colors, tag);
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
    if (tag == TH_TAG_LOOP && !shape->collapsed && painter->zoom >= TH_LEGIBLE_ZOOM)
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
static void paint_problem(const ThPainter *painter, const ThShape *shape, float x, float top)
{
    const ThColors *colors = painter->colors;
    cairo_t *cr = th_begin_strokes(painter, GRAPHENE_RECT_INIT(x, top + 9, 16, 16),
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

void th_paint_rerun(const ThPainter *painter, ThRerun rerun, graphene_point_t centre)
{
    const ThColors *colors = painter->colors;
    graphene_rect_t disc = grown((graphene_rect_t){centre}, 9);

    th_paint_box(painter, disc, 9, rerun == TH_RERUN_SURELY ? &colors->accent : &colors->card,
                 &colors->accent, 1);
    cairo_t *cr = th_begin_strokes(painter, disc, rerun == TH_RERUN_SURELY ? &colors->card : &colors->accent);
    cairo_arc(cr, 9, 9, 4.5, 0.15 * G_PI, 1.8 * G_PI);
    cairo_move_to(cr, 13.2, 3.6);
    cairo_line_to(cr, 13.2, 7);
    cairo_line_to(cr, 9.8, 7);
    cairo_stroke(cr);
    cairo_destroy(cr);
}

/* A block that is collapsed speaks for its nodes. */
static void paint_outlook(const ThPainter *painter, const ThShape *shape)
{
    ThRerun rerun = TH_RERUN_NOT;

    for (const ThElement *step = shape->element; step;
         step = shape->collapsed ? th_element_following(step, shape->element) : NULL) {
        const ThOutlook *outlook = g_hash_table_lookup(painter->outlooks, th_element_text_of(step, "id"));
        rerun = outlook ? MAX(rerun, outlook->rerun) : rerun;
    }
    if (rerun != TH_RERUN_NOT)
        th_paint_rerun(
            painter, rerun,
            GRAPHENE_POINT_INIT(shape->rect.origin.x + shape->rect.size.width - 1, shape->rect.origin.y + 1));
}

/* A block's text hides the wires that pass under it. */
static void paint_line(const ThPainter *painter, const ThShape *shape, PangoLayout *layout, float x, float y,
                       const GdkRGBA *color)
{
    GdkRGBA ground = ground_of(painter->colors, shape->element->tag);

    ground.alpha = 0.85F;
    if (layout && shape->element->tag != TH_TAG_NODE)
        th_paint_box(painter, GRAPHENE_RECT_INIT(x - 2, y, th_text_width(layout) + 4, th_text_height(layout)),
                     0, &ground, NULL, 0);
    th_paint_text(painter, layout, x, y, color);
}

static void paint_header(const ThPainter *painter, const ThShape *shape)
{
    const ThColors *colors = painter->colors;
    bool is_step = th_tag_is_step(shape->element->tag);
    bool is_block = is_step && shape->element->tag != TH_TAG_NODE;
    const GdkRGBA *color = th_color_of(colors, shape->element->tag);
    float left = shape->rect.origin.x + INSET, top = th_heading_top(shape);
    float title_left = left + (is_block ? TH_GLYPH_SIZE + 8 : 0);
    float right = shape->rect.origin.x + shape->rect.size.width -
                  (is_block && shows_expander(painter, shape) ? 34 : INSET) - th_text_width(shape->badge);
    float middle = top + TH_HEADING_HEIGHT / 2.0F + 2;

    if (is_block)
        paint_block_signs(painter, shape, color);
    paint_line(painter, shape, shape->title, title_left, roundf(middle - th_text_height(shape->title) / 2),
               is_step ? &colors->text : color);
    paint_line(painter, shape, shape->subtitle, title_left + th_text_width(shape->title) + 10,
               roundf(middle + 1 - th_text_height(shape->subtitle) / 2), &colors->text);
    th_paint_text(painter, shape->badge, right, roundf(middle - th_text_height(shape->badge) / 2),
                  is_block ? color : &colors->dim);
    if (shape->n_errors + shape->n_warnings > 0)
        paint_problem(painter, shape, right - (shape->badge ? 22 : 16), top);
    paint_line(painter, shape, shape->detail, left, top + TH_HEADING_HEIGHT, &colors->text);
    paint_line(painter, shape, shape->variables, left,
               top + TH_HEADING_HEIGHT + th_text_height(shape->detail) + (shape->detail ? 2 : 0),
               &colors->dim);
}

static bool uses_lit_variable(const ThPainter *painter, const ThScene *scene, const ThShape *shape)
{
    for (const ThElement *step = painter->lit ? shape->element : NULL; step;
         step = shape->collapsed ? th_element_following(step, shape->element) : NULL) {
        if (th_ports_mention(scene->flows->ports, step, painter->lit))
            return true;
    }
    return false;
}

static void paint_ground(const ThPainter *painter, const ThScene *scene, const ThShape *shape)
{
    if (shape->element->tag != TH_TAG_NODE)
        paint_frame(painter, shape);
}

static void paint_figure(const ThPainter *painter, const ThScene *scene, const ThShape *shape)
{
    const ThColors *colors = painter->colors;
    bool is_target = painter->target == shape->element;

    if (shape->element->tag == TH_TAG_NODE)
        th_paint_box(painter, shape->rect, RADIUS, &colors->card,
                     shape->n_errors > 0 ? &colors->error : &colors->line, 1);
    if (is_stressed(painter, shape->element))
        th_paint_box(painter, grown(shape->rect, 1), RADIUS + 1, NULL, &colors->text, 2.5F);
    if (is_target || is_selected(painter, shape->element) || uses_lit_variable(painter, scene, shape))
        th_paint_box(painter, grown(shape->rect, is_target ? 4 : 1), RADIUS + (is_target ? 4 : 1), NULL,
                     is_target && painter->target_refuses ? &colors->error : &colors->accent,
                     MAX(painter->lit ? 1.5F : 2.5F, 1.5F / painter->zoom));
    if (painter->zoom < TH_LEGIBLE_ZOOM)
        return;

    th_paint_sockets(painter, scene, shape);
    paint_header(painter, shape);
    if (painter->outlooks && g_hash_table_size(painter->outlooks) > 0)
        paint_outlook(painter, shape);
    if (painter->shows_ports && th_tag_is_step(shape->element->tag))
        th_paint_box(painter, grown((graphene_rect_t){th_shape_port(shape, true), {0, 0}}, TH_PORT_RADIUS),
                     TH_PORT_RADIUS, &colors->card, &colors->wire, 1.5F);
}

static graphene_point_t carried_with(const ThPainter *painter, const ThShape *shape, graphene_point_t point)
{
    return th_shape_is_among(shape, painter->carried)
               ? GRAPHENE_POINT_INIT(point.x + painter->shift.x, point.y + painter->shift.y)
               : point;
}

static const GdkRGBA *color_of_wire(const ThPainter *painter, const ThWire *wire)
{
    const ThColors *colors = painter->colors;

    if (wire->kind == TH_WIRE_OFFER ||
        (wire->element && (is_selected(painter, wire->element) || painter->target == wire->element)) ||
        (wire->source && painter->lit && wire->source->declaration == painter->lit))
        return &colors->accent;
    if (wire->is_wrong || wire->kind == TH_WIRE_RACE)
        return &colors->error;
    return is_stressed(painter, wire->element) ? &colors->text : &colors->wire;
}

/* A flow is the thicker the higher its rank, and is faint if no arc carries it. One with an end that is being
 * carried goes straight, unlabelled. */
static void paint_wire(const ThPainter *painter, const ThWire *wire, bool is_label)
{
    const GdkRGBA *color = color_of_wire(painter, wire);
    bool is_moved =
        th_shape_is_among(wire->start, painter->carried) || th_shape_is_among(wire->end, painter->carried);
    ThPath path =
        is_moved
            ? th_path_between(carried_with(painter, wire->start, wire->path.points[0]),
                              carried_with(painter, wire->end, wire->path.points[wire->path.n_points - 1]))
            : wire->path;
    float width = wire->kind == TH_WIRE_FLOW ? 1.25F + 0.5F * (float)MIN(wire->source->rank, 2) : 1.75F;
    GdkRGBA faint = th_mix(&painter->colors->background, color, 0.5F);

    if (!is_label)
        th_paint_path(painter, &path, wire->is_wrong ? TH_WIRE_OFFER : wire->kind,
                      color == &painter->colors->wire && !wire->element ? &faint : color,
                      width + (color == &painter->colors->wire || wire->kind > TH_WIRE_FLOW ? 0 : 1));
    else if (wire->label && !is_moved && painter->zoom >= TH_LEGIBLE_ZOOM)
        th_paint_label(painter, wire->label, wire->label_centre,
                       wire->kind == TH_WIRE_FLOW ? &painter->colors->dim : color);
}

#define MOST_SEPARATE_WIRES 64

static bool is_label_in_view(const ThPainter *painter, const ThWire *wire)
{
    graphene_rect_t area = painter->area;

    return graphene_rect_contains_point(
        graphene_rect_inset(&area, -th_text_width(wire->label), -TH_HEADING_HEIGHT), &wire->label_centre);
}

static void paint_wires(const ThPainter *painter, const GPtrArray *wires, bool carried, bool is_label)
{
    ThPainter sharing = *painter;

    if (!is_label && wires->len > MOST_SEPARATE_WIRES)
        sharing.shared_strokes = th_begin_strokes(painter, painter->area, &painter->colors->wire);
    for (guint i = 0; i < wires->len; i++) {
        const ThWire *wire = wires->pdata[i];
        if ((th_shape_is_among(wire->start, painter->carried) &&
             th_shape_is_among(wire->end, painter->carried)) == carried &&
            (!is_label || is_label_in_view(painter, wire)))
            paint_wire(&sharing, wire, is_label);
    }
    g_clear_pointer(&sharing.shared_strokes, cairo_destroy);
}

static void paint_shapes(const ThPainter *painter, const ThScene *scene, const GPtrArray *shapes,
                         bool carried, void (*paint)(const ThPainter *, const ThScene *, const ThShape *))
{
    ThPainter shifted = *painter;
    graphene_point_t shift = carried ? painter->shift : GRAPHENE_POINT_INIT(0, 0);

    shifted.area = moved(painter->area, -shift.x, -shift.y);
    gtk_snapshot_save(painter->snapshot);
    gtk_snapshot_translate(painter->snapshot, &shift);
    for (guint i = 0; i < shapes->len; i++) {
        if (th_shape_is_among(shapes->pdata[i], painter->carried) == carried)
            paint(&shifted, scene, shapes->pdata[i]);
    }
    gtk_snapshot_restore(painter->snapshot);
}

/* Paints what stays in place, or else what is being carried, over it. Wires go over frames and under the
 * rest. */
static void paint_layer(const ThPainter *painter, const ThScene *scene, bool carried)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    g_autoptr(GPtrArray) wires = g_ptr_array_new();
    graphene_rect_t area =
        carried ? moved(painter->area, -painter->shift.x, -painter->shift.y) : painter->area;

    th_scene_search(scene, &area, shapes, wires);
    paint_shapes(painter, scene, shapes, carried, paint_ground);
    paint_wires(painter, wires, carried, false);
    paint_shapes(painter, scene, shapes, carried, paint_figure);
    paint_wires(painter, wires, carried, true);
    if (!carried && painter->zoom >= TH_LEGIBLE_ZOOM)
        th_paint_sockets(painter, scene, scene->root);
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
