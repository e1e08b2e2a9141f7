/* The marks that drawings are made of. */
#include "canvas/painter.h"

#define RGB(hex)                                                                                             \
    {                                                                                                        \
        (float)((hex) >> 16) / 255, (float)((hex) >> 8 & 0xff) / 255, (float)((hex)&0xff) / 255, 1           \
    }
/* Cairo works out every dash, seen or not. */
#define LONGEST_DASHED 6000
#define ARROW_LENGTH 8
#define TOOTH 6.0

/* The blocks' are for node, group, fan, loop, pipe and if. None is the blue of what is selected, the red of
 * an error or the amber of a warning, and each block has a glyph and an outline of its own besides. */
const ThColors *th_colors(bool dark)
{
    static const ThColors light_colors = {
        RGB(0xfafafa),
        RGB(0xffffff),
        RGB(0x2e2e32),
        RGB(0x67676c),
        RGB(0xc4c4c8),
        RGB(0x77767b),
        RGB(0x3584e4),
        RGB(0xc01c28),
        RGB(0x9c6e03),
        {RGB(0x5e5c64), RGB(0x5e5c64), RGB(0x0e7c86), RGB(0x813d9c), RGB(0x4e7a12), RGB(0x865e3c)},
    };
    static const ThColors dark_colors = {
        RGB(0x1e1e1e),
        RGB(0x383838),
        RGB(0xf2f2f2),
        RGB(0xb4b4b8),
        RGB(0x5a5a5e),
        RGB(0x9a9996),
        RGB(0x78aeed),
        RGB(0xff7b63),
        RGB(0xf8e45c),
        {RGB(0xc0bfbc), RGB(0xc0bfbc), RGB(0x5bc8cf), RGB(0xdc8add), RGB(0xa6d46a), RGB(0xcdab8f)},
    };
    return dark ? &dark_colors : &light_colors;
}

const ThColors *th_run_colors(bool dark)
{
    static ThColors greys[2];
    ThColors *colors = &greys[dark];

    *colors = *th_colors(dark);
    colors->accent = colors->text;
    colors->warning = colors->dim;
    for (size_t i = 0; i < G_N_ELEMENTS(colors->blocks); i++)
        colors->blocks[i] = colors->blocks[0];
    return colors;
}

const GdkRGBA *th_color_of(const ThColors *colors, ThTag tag)
{
    return &colors->blocks[MIN(tag, TH_TAG_IF) - TH_TAG_NODE];
}

GdkRGBA th_mix(const GdkRGBA *base, const GdkRGBA *tint, float amount)
{
    return (GdkRGBA){base->red + (tint->red - base->red) * amount,
                     base->green + (tint->green - base->green) * amount,
                     base->blue + (tint->blue - base->blue) * amount, 1};
}

void th_paint_box(const ThPainter *painter, graphene_rect_t rect, float radius, const GdkRGBA *fill,
                  const GdkRGBA *border, float width)
{
    GskRoundedRect outline;

    gsk_rounded_rect_init_from_rect(&outline, &rect, radius);
    if (fill && radius == 0) {
        gtk_snapshot_append_color(painter->snapshot, fill, &rect);
    } else if (fill) {
        gtk_snapshot_push_rounded_clip(painter->snapshot, &outline);
        gtk_snapshot_append_color(painter->snapshot, fill, &rect);
        gtk_snapshot_pop(painter->snapshot);
    }
    if (border)
        gtk_snapshot_append_border(painter->snapshot, &outline, (float[]){width, width, width, width},
                                   (GdkRGBA[]){*border, *border, *border, *border});
}

void th_paint_text(const ThPainter *painter, PangoLayout *layout, float x, float y, const GdkRGBA *color)
{
    if (!layout)
        return;
    gtk_snapshot_save(painter->snapshot);
    gtk_snapshot_translate(painter->snapshot, &GRAPHENE_POINT_INIT(x, y));
    gtk_snapshot_append_layout(painter->snapshot, layout, color);
    gtk_snapshot_restore(painter->snapshot);
}

void th_paint_label(const ThPainter *painter, PangoLayout *layout, graphene_point_t centre,
                    const GdkRGBA *color)
{
    float width = th_text_width(layout) + 12, height = th_text_height(layout) + 4;
    graphene_rect_t rect =
        GRAPHENE_RECT_INIT(roundf(centre.x - width / 2), roundf(centre.y - height / 2), width, height);

    th_paint_box(painter, rect, 8, &painter->colors->background,
                 color == &painter->colors->dim ? &painter->colors->line : color, 1);
    th_paint_text(painter, layout, rect.origin.x + 6, rect.origin.y + 2, color);
}

/* Cairo nodes are rasterised whole, so only the visible part is asked for. */
cairo_t *th_begin_strokes(const ThPainter *painter, graphene_rect_t rect, const GdkRGBA *color)
{
    graphene_rect_t visible;

    graphene_rect_intersection(&rect, &painter->area, &visible);
    cairo_t *cr = gtk_snapshot_append_cairo(painter->snapshot, &visible);
    cairo_translate(cr, rect.origin.x, rect.origin.y);
    gdk_cairo_set_source_rgba(cr, color);
    cairo_set_line_width(cr, 1.5);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    return cr;
}

static void add_curves(cairo_t *cr, const ThPath *path)
{
    cairo_move_to(cr, path->points[0].x, path->points[0].y);
    for (int from = 0; from + 1 < path->n_points; from++) {
        ThCurve curve = th_path_curve(path, from);
        const graphene_point_t *points = curve.points;
        double gap = from + 2 == path->n_points ? ARROW_LENGTH : 0;
        cairo_curve_to(cr, points[1].x, points[1].y, points[2].x, points[2].y - gap, points[3].x,
                       points[3].y - gap);
    }
}

static void add_zigzag(cairo_t *cr, graphene_point_t from, graphene_point_t to)
{
    double length = MAX(graphene_point_distance(&from, &to, NULL, NULL), 1);
    double across = (to.x - from.x) / length, down = (to.y - from.y) / length;
    int n_teeth = (int)MIN(length / TOOTH, 1000) + 1;

    for (int i = 0; i <= n_teeth; i++) {
        double along = length * i / n_teeth, aside = i == 0 || i == n_teeth ? 0
                                                     : i % 2                ? TOOTH / 2
                                                                            : -TOOTH / 2;
        cairo_line_to(cr, from.x + along * across - aside * down, from.y + along * down + aside * across);
    }
}

/* A flow is solid; an order is dotted, with a hollow head; an offer is dashed; and a race is jagged. */
void th_paint_path(const ThPainter *painter, const ThPath *path, ThWireKind kind, const GdkRGBA *color,
                   float width)
{
    graphene_point_t tip = path->points[path->n_points - 1];
    graphene_rect_t bounds = th_path_bounds(path);

    graphene_rect_inset(&bounds, -ARROW_LENGTH, -ARROW_LENGTH);
    cairo_t *cr = painter->shared_strokes ? cairo_reference(painter->shared_strokes)
                                          : th_begin_strokes(painter, bounds, color);
    graphene_point_t origin = painter->shared_strokes ? painter->area.origin : bounds.origin;
    cairo_save(cr);
    cairo_translate(cr, -origin.x, -origin.y);
    gdk_cairo_set_source_rgba(cr, color);
    cairo_set_line_width(cr, width);
    if ((kind == TH_WIRE_ORDER || kind == TH_WIRE_OFFER) &&
        bounds.size.width + bounds.size.height < LONGEST_DASHED)
        cairo_set_dash(cr, kind == TH_WIRE_ORDER ? (double[]){0.5, 2.5 * width} : (double[]){6, 6}, 2, 0);
    if (kind == TH_WIRE_RACE)
        add_zigzag(cr, path->points[0], tip);
    else
        add_curves(cr, path);
    cairo_stroke(cr);

    if (kind != TH_WIRE_RACE) {
        cairo_move_to(cr, tip.x, tip.y);
        cairo_rel_line_to(cr, -4.5, -ARROW_LENGTH);
        cairo_rel_line_to(cr, 9, 0);
        cairo_close_path(cr);
        cairo_set_dash(cr, NULL, 0, 0);
        cairo_set_line_width(cr, 1.25);
        (kind == TH_WIRE_ORDER ? cairo_stroke : cairo_fill)(cr);
    }
    cairo_restore(cr);
    cairo_destroy(cr);
}

/* Points as pairs of hexadecimal digits; a space lifts the pen. */
static void trace(cairo_t *cr, const char *points)
{
    for (cairo_new_sub_path(cr); *points; points += 2) {
        if (*points == ' ') {
            cairo_new_sub_path(cr);
            points++;
        }
        cairo_line_to(cr, g_ascii_xdigit_value(points[0]), g_ascii_xdigit_value(points[1]));
    }
}

void th_draw_glyph(cairo_t *cr, ThTag tag)
{
    static const char *const outlines[] = {
        "14f4fc1c14 58b8",             /* a box */
        "522225 b2e2e5 ebeebe 5e2e2b", /* corners */
        "828e 821e 82fe",              /* a spreading */
        "e2e6a6",                      /* the head of the circling arrow */
        "13581d 63a86d b3f8bd",        /* a flow */
        "81f88f1881",                  /* a diamond */
    };

    trace(cr, outlines[tag - TH_TAG_NODE]);
    if (tag == TH_TAG_LOOP) {
        cairo_new_sub_path(cr);
        cairo_arc(cr, 8, 8, 6, 0.5, 2 * G_PI - 0.4);
    }
    cairo_stroke(cr);
}
