/* Drawing boxes, dots, arrows and text with cairo, on whole pixels. */
#include "charts/pen.h"

void th_pen_clear(ThPen *pen)
{
    g_clear_pointer(&pen->cr, cairo_destroy);
}

bool th_area_contains(ThArea area, ThSpot spot)
{
    return spot.x >= area.x && spot.x < area.x + area.width && spot.y >= area.y &&
           spot.y < area.y + area.height;
}

bool th_areas_meet(ThArea a, ThArea b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

ThArea th_area_inset(ThArea area, double amount)
{
    return (ThArea){area.x + amount, area.y + amount, area.width - 2 * amount, area.height - 2 * amount};
}

ThSpot th_area_centre(ThArea area)
{
    return (ThSpot){area.x + area.width / 2, area.y + area.height / 2};
}

ThArea th_area_cell(ThArea area, int count, int number, double aspect)
{
    ThArea best = {0};

    for (int n_columns = 1; n_columns <= count; n_columns++) {
        int n_rows = (count + n_columns - 1) / n_columns, row = number / n_columns;
        double width = area.width / n_columns, height = area.height / n_rows;
        if (n_columns == 1 || fmin(width / aspect, height) > fmin(best.width / aspect, best.height))
            best = (ThArea){area.x + width * (number % n_columns), area.y + height * row, width, height};
    }
    return best;
}

static double snap(const ThPen *pen, double position)
{
    return round(position * pen->density) / pen->density;
}

static ThArea snap_area(const ThPen *pen, ThArea area)
{
    double x = snap(pen, area.x), y = snap(pen, area.y), pixel = 1 / pen->density;

    return (ThArea){x, y, fmax(snap(pen, area.x + area.width) - x, pixel),
                    fmax(snap(pen, area.y + area.height) - y, pixel)};
}

static void add_box(cairo_t *cr, ThArea area, double radius)
{
    radius = fmin(radius, fmin(area.width, area.height) / 2);
    if (radius < 1) {
        cairo_rectangle(cr, area.x, area.y, area.width, area.height);
        return;
    }
    area = th_area_inset(area, radius);
    cairo_new_sub_path(cr);
    cairo_arc(cr, area.x + area.width, area.y, radius, -G_PI_2, 0);
    cairo_arc(cr, area.x + area.width, area.y + area.height, radius, 0, G_PI_2);
    cairo_arc(cr, area.x, area.y + area.height, radius, G_PI_2, G_PI);
    cairo_arc(cr, area.x, area.y, radius, G_PI, 3 * G_PI_2);
    cairo_close_path(cr);
}

void th_pen_clip(const ThPen *pen, ThArea area)
{
    cairo_save(pen->cr);
    add_box(pen->cr, snap_area(pen, area), 0);
    cairo_clip(pen->cr);
}

void th_pen_fill(const ThPen *pen, ThArea area, double radius, GdkRGBA colour)
{
    if (area.width <= 0 || area.height <= 0)
        return;
    add_box(pen->cr, snap_area(pen, area), radius);
    gdk_cairo_set_source_rgba(pen->cr, &colour);
    cairo_fill(pen->cr);
}

void th_pen_hatch(const ThPen *pen, ThArea area, GdkRGBA colour)
{
    static const double pitch = 5;

    th_pen_clip(pen, area);
    /* They are laid from the origin, so that those of neighbours join. */
    for (int line = (int)floor((area.x + area.y) / pitch);
         line * pitch < area.x + area.y + area.width + area.height; line++) {
        cairo_move_to(pen->cr, line * pitch - area.y, area.y);
        cairo_rel_line_to(pen->cr, -area.height, area.height);
    }
    th_pen_stroke(pen, colour, 1);
    cairo_restore(pen->cr);
}

void th_pen_outline(const ThPen *pen, ThArea area, double radius, GdkRGBA colour, double width)
{
    width = fmax(snap(pen, width), 1 / pen->density);
    add_box(pen->cr, th_area_inset(snap_area(pen, area), width / 2), radius - width / 2);
    th_pen_stroke(pen, colour, width);
}

guint32 th_pixel_of(GdkRGBA colour, double alpha)
{
    double scale = 255 * alpha;

    return (guint32)scale << 24 | (guint32)(colour.red * scale) << 16 | (guint32)(colour.green * scale) << 8 |
           (guint32)(colour.blue * scale);
}

void th_pen_stretch(const ThPen *pen, cairo_surface_t *image, ThArea area)
{
    cairo_surface_mark_dirty(image);
    area = snap_area(pen, area);
    th_pen_clip(pen, area);
    cairo_translate(pen->cr, area.x, area.y);
    cairo_scale(pen->cr, area.width / cairo_image_surface_get_width(image),
                area.height / cairo_image_surface_get_height(image));
    cairo_set_source_surface(pen->cr, image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(pen->cr), CAIRO_FILTER_NEAREST);
    cairo_pattern_set_extend(cairo_get_source(pen->cr), CAIRO_EXTEND_PAD);
    cairo_paint(pen->cr);
    cairo_restore(pen->cr);
}

void th_pen_stroke(const ThPen *pen, GdkRGBA colour, double width)
{
    gdk_cairo_set_source_rgba(pen->cr, &colour);
    cairo_set_line_width(pen->cr, width);
    cairo_stroke(pen->cr);
}

void th_pen_dot(const ThPen *pen, ThSpot centre, double radius, GdkRGBA colour)
{
    cairo_arc(pen->cr, centre.x, centre.y, radius, 0, 2 * G_PI);
    gdk_cairo_set_source_rgba(pen->cr, &colour);
    cairo_fill(pen->cr);
}

void th_pen_arrowhead(const ThPen *pen, ThSpot from, ThSpot tip, double length, GdkRGBA colour)
{
    double angle = atan2(from.y - tip.y, from.x - tip.x), spread = 0.45;

    cairo_move_to(pen->cr, tip.x, tip.y);
    cairo_line_to(pen->cr, tip.x + length * cos(angle - spread), tip.y + length * sin(angle - spread));
    cairo_line_to(pen->cr, tip.x + length * cos(angle + spread), tip.y + length * sin(angle + spread));
    gdk_cairo_set_source_rgba(pen->cr, &colour);
    cairo_fill(pen->cr);
}

double th_pen_measure(const ThPen *pen, ThFont font, const char *text)
{
    return th_text_width(th_texts_get(pen->texts, font, text));
}

static void show(const ThPen *pen, PangoLayout *layout, ThArea area, double align, GdkRGBA colour)
{
    PangoRectangle extents;

    pango_layout_get_pixel_extents(layout, NULL, &extents);
    cairo_move_to(pen->cr, snap(pen, area.x + (area.width - extents.width) * align - extents.x),
                  snap(pen, area.y + (area.height - extents.height) / 2));
    gdk_cairo_set_source_rgba(pen->cr, &colour);
    pango_cairo_show_layout(pen->cr, layout);
    cairo_new_path(pen->cr);
}

void th_pen_write(const ThPen *pen, ThFont font, const char *text, ThArea area, double align, GdkRGBA colour)
{
    PangoLayout *layout = th_texts_get(pen->texts, font, text);
    g_autoptr(PangoLayout) shortened = NULL;

    if (th_text_width(layout) > area.width + 0.5 || pango_layout_get_line_count(layout) > 1) {
        shortened = pango_layout_copy(layout);
        pango_layout_set_single_paragraph_mode(shortened, TRUE);
        pango_layout_set_height(shortened, 0);
        pango_layout_set_width(shortened, pango_units_from_double(fmax(area.width, 1)));
    }
    show(pen, shortened ? shortened : layout, area, align, colour);
}

void th_pen_say(const ThPen *pen, const char *text, ThArea area)
{
    g_autoptr(PangoLayout) layout = pango_layout_copy(th_texts_get(pen->texts, TH_FONT_SMALL, text));

    pango_layout_set_width(layout, pango_units_from_double(fmax(area.width - TH_LINE, 1)));
    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    show(pen, layout, area, 0.5, pen->colors->dim);
}
