/* A vector against its index. A number that is not finite breaks the line, and is marked: NaN with a cross,
 * and an infinity with an arrow. */
#include "charts/plot-axes.h"
#include "charts/rates.h"
#include "views/arrays.h"

#include <glib/gi18n.h>

#define MARGIN 10
#define GAP 5
/* The least room between ticks, and between points that get dots. */
#define ROW_SPACING 36
#define COLUMN_SPACING 70
#define DOT_SPACING 8
#define IMAGE_WIDTH 800
#define IMAGE_HEIGHT 500
#define IMAGE_DENSITY 2

G_DECLARE_FINAL_TYPE(ThArrayPlot, th_array_plot, TH, ARRAY_PLOT, ThChart)

struct _ThArrayPlot {
    ThChart chart;
    const ThSlice *slice;
    ThArea frame;
};

G_DEFINE_FINAL_TYPE(ThArrayPlot, th_array_plot, TH_TYPE_CHART)

static double x_of(const ThSlice *slice, ThArea frame, int64_t element)
{
    return frame.x + frame.width * ((double)element + 0.5) / (double)slice->n_columns;
}

static double y_of(const ThSlice *slice, ThArea frame, double number)
{
    double share = isfinite(number) ? th_slice_share(slice, number) : number > 0;
    return frame.y + GAP + (frame.height - 2 * GAP) * (1 - share);
}

static GArray *choose_ticks(const ThSlice *slice, double height)
{
    ThScale scale = {slice->low, slice->high, .is_whole = th_type_is_integer(slice->array->type)};
    GArray *ticks = th_choose_ticks(&scale, height / ROW_SPACING);

    return slice->n_not_finite < slice->n_columns ? ticks : g_array_set_size(ticks, 0);
}

static ThArea find_frame(const ThSlice *slice, const ThPen *pen, ThArea area)
{
    ThArea frame = th_area_inset(area, MARGIN);
    double indent = 0;

    frame.height -= TH_LINE;
    g_autoptr(GArray) ticks = choose_ticks(slice, frame.height);
    for (guint i = 0; i < ticks->len; i++) {
        g_autofree char *label = th_name_briefly(th_real(g_array_index(ticks, double, i)));
        indent = fmax(indent, th_pen_measure(pen, TH_FONT_SMALL, label) + GAP);
    }
    return (ThArea){frame.x + indent, frame.y, fmax(frame.width - indent, 1), frame.height};
}

static void draw_axes(const ThSlice *slice, const ThPen *pen, ThArea frame)
{
    g_autoptr(GArray) ticks = choose_ticks(slice, frame.height);
    int64_t stride = th_round_up(fmax((double)slice->n_columns * COLUMN_SPACING / frame.width, 1));
    double bottom = frame.y + frame.height;

    for (guint i = 0; i < ticks->len; i++) {
        g_autofree char *label = th_name_briefly(th_real(g_array_index(ticks, double, i)));
        double y = y_of(slice, frame, g_array_index(ticks, double, i));
        th_pen_fill(pen, (ThArea){frame.x, y, frame.width, 1}, 0, th_faded(&pen->colors->line, 0.5F));
        th_pen_write(pen, TH_FONT_SMALL, label, (ThArea){0, y - TH_LINE / 2, frame.x - GAP, TH_LINE}, 1,
                     pen->colors->dim);
    }
    th_pen_fill(pen, (ThArea){frame.x, bottom, frame.width, 1}, 0, pen->colors->line);
    for (int64_t element = 0; element < slice->n_columns; element += stride) {
        g_autofree char *label = th_name_exactly(th_integer(element));
        double x = x_of(slice, frame, element), width = th_pen_measure(pen, TH_FONT_SMALL, label);
        th_pen_fill(pen, (ThArea){x, bottom, 1, 3}, 0, pen->colors->line);
        if (x + width / 2 < frame.x + frame.width + MARGIN)
            th_pen_write(pen, TH_FONT_SMALL, label, (ThArea){x - width / 2, bottom + 3, width, TH_LINE}, 0,
                         pen->colors->dim);
    }
}

/* Elements that share a column of pixels are drawn as their range, so that no peak is lost. */
static void draw_line(const ThSlice *slice, const ThPen *pen, ThArea frame)
{
    int64_t stride = (int64_t)ceil((double)slice->n_columns / (frame.width * pen->density));
    bool has_dots = frame.width / (double)slice->n_columns >= DOT_SPACING;
    ThSpot last = {NAN, NAN};

    cairo_set_line_cap(pen->cr, CAIRO_LINE_CAP_ROUND);
    for (int64_t first = 0; first < slice->n_columns; first += stride) {
        double x = x_of(slice, frame, first), low = INFINITY, high = -INFINITY, latest = NAN, stray = 0;
        for (int64_t i = first; i < MIN(first + stride, slice->n_columns); i++) {
            double number = th_slice_number(slice, i);
            if (!isfinite(number)) {
                stray = number;
                continue;
            }
            low = MIN(low, number);
            high = MAX(high, number);
            latest = number;
        }
        if (low <= high) {
            if (!isnan(last.x)) {
                cairo_move_to(pen->cr, last.x, last.y);
                cairo_line_to(pen->cr, x, CLAMP(last.y, y_of(slice, frame, high), y_of(slice, frame, low)));
            }
            cairo_move_to(pen->cr, x, y_of(slice, frame, low));
            cairo_line_to(pen->cr, x, y_of(slice, frame, high));
            th_pen_stroke(pen, pen->colors->accent, 1.5);
            if (has_dots)
                th_pen_dot(pen, (ThSpot){x, y_of(slice, frame, low)}, 3, pen->colors->accent);
        }
        if (stray != 0)
            th_pen_write(pen, TH_FONT_TITLE,
                         isnan(stray) ? "×"
                         : stray > 0  ? "↑"
                                      : "↓",
                         th_area_inset((ThArea){x, y_of(slice, frame, stray)}, -TH_LINE), 0.5,
                         pen->colors->error);
        last = (ThSpot){low <= high ? x : NAN, y_of(slice, frame, latest)};
    }
}

static void draw_plot(const ThSlice *slice, const ThPen *pen, ThArea frame)
{
    draw_axes(slice, pen, frame);
    draw_line(slice, pen, frame);
}

cairo_surface_t *th_plot_to_image(const ThSlice *slice)
{
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, IMAGE_WIDTH * IMAGE_DENSITY,
                                                        IMAGE_HEIGHT * IMAGE_DENSITY);
    g_auto(ThPen) pen = {cairo_create(image), th_colors(false), th_texts_new(), IMAGE_DENSITY};
    ThArea area = {0, 0, IMAGE_WIDTH, IMAGE_HEIGHT};

    cairo_scale(pen.cr, IMAGE_DENSITY, IMAGE_DENSITY);
    th_pen_fill(&pen, area, 0, pen.colors->card);
    draw_plot(slice, &pen, find_frame(slice, &pen, area));
    th_texts_free(pen.texts);
    return image;
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThArrayPlot *self = TH_ARRAY_PLOT(chart);

    self->frame = self->slice->array ? find_frame(self->slice, pen, chart->area) : (ThArea){0};
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThArrayPlot *self = TH_ARRAY_PLOT(chart);

    if (self->slice->array)
        draw_plot(self->slice, pen, self->frame);
}

static int64_t element_at(ThArrayPlot *self, ThSpot spot)
{
    return th_area_contains(self->frame, spot)
               ? (int64_t)((spot.x - self->frame.x) / self->frame.width * (double)self->slice->n_columns)
               : TH_NONE;
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThArrayPlot *self = TH_ARRAY_PLOT(chart);
    int64_t element = th_chart_is_pointed_at(chart) ? element_at(self, th_chart_pointer(chart)) : TH_NONE;
    if (element == TH_NONE)
        return;

    ThSpot spot = {x_of(self->slice, self->frame, element),
                   y_of(self->slice, self->frame, th_slice_number(self->slice, element))};
    ThArea ring = th_area_inset((ThArea){spot.x, spot.y}, -6);
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, th_area_inset(ring, -1));
    th_pen_outline(&pen, ring, ring.width, pen.colors->text, 2);
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    ThArrayPlot *self = TH_ARRAY_PLOT(chart);
    int64_t element = element_at(self, spot);

    return element == TH_NONE ? NULL : th_details_of_element(self->slice->array, self->slice->name, element);
}

static void th_array_plot_class_init(ThArrayPlotClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->describe = describe;
}

static void th_array_plot_init(ThArrayPlot *self)
{
}

ThChart *th_array_plot_new(ThWatch *watch, const ThSlice *slice)
{
    ThArrayPlot *self = th_chart_new(th_array_plot_get_type(), watch);

    self->slice = slice;
    return &self->chart;
}
