/* The marks that drawings are made of. */
#include "canvas/painter.h"

#define RGB(hex)                                                                                             \
    {                                                                                                        \
        (float)((hex) >> 16) / 255, (float)((hex) >> 8 & 0xff) / 255, (float)((hex)&0xff) / 255, 1           \
    }
#define ARROW_LENGTH 8

/* From the GNOME palette. The blocks' are for node, group, fan, loop, pipe and if. */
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
        {RGB(0x5e5c64), RGB(0x5e5c64), RGB(0x1a5fb4), RGB(0x1b7f4f), RGB(0x813d9c), RGB(0xb54b00)},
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
        {RGB(0xc0bfbc), RGB(0xc0bfbc), RGB(0x78aeed), RGB(0x6fd99c), RGB(0xdc8add), RGB(0xffa348)},
    };
    return dark ? &dark_colors : &light_colors;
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
    if (fill) {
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

    th_paint_box(painter, rect, 8, &painter->colors->background, &painter->colors->line, 1);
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

void th_paint_curve(const ThPainter *painter, const ThCurve *curve, const GdkRGBA *color, float width,
                    bool dashed)
{
    const graphene_point_t *points = curve->points;
    graphene_rect_t bounds = th_curve_bounds(curve);

    graphene_rect_inset(&bounds, -ARROW_LENGTH, -ARROW_LENGTH);
    cairo_t *cr = th_begin_strokes(painter, bounds, color);
    cairo_translate(cr, -bounds.origin.x, -bounds.origin.y);
    cairo_set_line_width(cr, width);
    cairo_set_dash(cr, (double[]){5}, dashed, 0);
    cairo_move_to(cr, points[0].x, points[0].y);
    cairo_curve_to(cr, points[1].x, points[1].y, points[2].x, points[2].y - ARROW_LENGTH, points[3].x,
                   points[3].y - ARROW_LENGTH);
    cairo_stroke(cr);

    cairo_move_to(cr, points[3].x, points[3].y);
    cairo_rel_line_to(cr, -4.5, -ARROW_LENGTH);
    cairo_rel_line_to(cr, 9, 0);
    cairo_fill(cr);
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
