/* A matrix as an image, with its first row at the top. Only the pixels in view are made. */
#include "views/arrays.h"

#include <glib/gi18n.h>

#define MARGIN 6
#define KEY_WIDTH 78
#define KEY_BAR_WIDTH 10
#define BUTTONS_HEIGHT 28
#define LARGEST_ELEMENT 64
#define N_SHADES 256
/* Of a saved image. A smaller matrix is enlarged by a whole factor. */
#define LEAST_SIDE 512
#define MOST_SIDE 16384

/* They are unlike any of the shades. */
static const GdkRGBA nan_colour = {0.88F, 0.11F, 0.14F, 1};
static const GdkRGBA infinity_colours[] = {{0, 0, 0, 1}, {1, 1, 1, 1}};

G_DECLARE_FINAL_TYPE(ThArrayPicture, th_array_picture, TH, ARRAY_PICTURE, ThZoomableChart)

struct _ThArrayPicture {
    ThZoomableChart zoomable_chart;
    const ThSlice *slice;
};

G_DEFINE_FINAL_TYPE(ThArrayPicture, th_array_picture, TH_TYPE_ZOOMABLE_CHART)

/* Viridis, which grows lighter all the way, whatever colours one can tell apart. */
static GdkRGBA shade_of(double share)
{
    static const GdkRGBA stops[] = {
        {0.267F, 0.005F, 0.329F}, {0.279F, 0.175F, 0.483F}, {0.230F, 0.322F, 0.546F},
        {0.173F, 0.449F, 0.558F}, {0.128F, 0.567F, 0.551F}, {0.158F, 0.684F, 0.502F},
        {0.369F, 0.789F, 0.383F}, {0.678F, 0.864F, 0.190F}, {0.993F, 0.906F, 0.144F}};
    int last = G_N_ELEMENTS(stops) - 1, stop = MIN((int)(share * last), last - 1);

    return th_mix(&stops[stop], &stops[stop + 1], (float)(share * last - stop));
}

static guint32 pixel_of(const ThSlice *slice, const guint32 *shades, int64_t element)
{
    double number = th_slice_number(slice, element);

    if (!isfinite(number))
        return th_pixel_of(isnan(number) ? nan_colour : infinity_colours[number > 0], 1);
    int shade = (int)(th_slice_share(slice, number) * N_SHADES);
    return shades[CLAMP(shade, 0, N_SHADES - 1)];
}

static int64_t index_at(double place, int64_t extent)
{
    return CLAMP((int64_t)place, 0, extent - 1);
}

/* `part` is in columns and rows. */
static cairo_surface_t *sample(const ThSlice *slice, ThArea part, int width, int height)
{
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    guint32 *pixels = (guint32 *)cairo_image_surface_get_data(image), shades[N_SHADES];

    for (int i = 0; i < N_SHADES; i++)
        shades[i] = th_pixel_of(shade_of((double)i / (N_SHADES - 1)), 1);
    for (int y = 0; pixels && y < height; y++) {
        int64_t row = index_at(part.y + part.height * (y + 0.5) / height, slice->n_rows);
        for (int x = 0; x < width; x++)
            *pixels++ = pixel_of(slice, shades,
                                 row * slice->n_columns +
                                     index_at(part.x + part.width * (x + 0.5) / width, slice->n_columns));
    }
    cairo_surface_mark_dirty(image);
    return image;
}

cairo_surface_t *th_picture_to_image(const ThSlice *slice)
{
    int64_t factor = MAX(LEAST_SIDE / MAX(slice->n_rows, slice->n_columns), 1);

    return sample(slice, (ThArea){0, 0, (double)slice->n_columns, (double)slice->n_rows},
                  (int)MIN(slice->n_columns * factor, MOST_SIDE),
                  (int)MIN(slice->n_rows * factor, MOST_SIDE));
}

/* Elements are square, unless the picture would then be a thread. */
static ThArea extent_of(const ThSlice *slice)
{
    double width = (double)slice->n_columns, height = (double)slice->n_rows;

    return (ThArea){0, 0, fmax(width, height / 12), fmax(height, width / 12)};
}

/* To columns and rows. */
static ThSpot place_at(ThArrayPicture *self, ThSpot spot)
{
    ThSpot point = th_zoomable_chart_to_subject(&self->zoomable_chart, spot);

    return (ThSpot){point.x / self->zoomable_chart.subject.width * (double)self->slice->n_columns,
                    point.y / self->zoomable_chart.subject.height * (double)self->slice->n_rows};
}

static ThArea shown_area(const ThZoomableChart *zoomable_chart)
{
    double width = fmin(zoomable_chart->window.width, zoomable_chart->subject.width * zoomable_chart->zoom);
    double height =
        fmin(zoomable_chart->window.height, zoomable_chart->subject.height * zoomable_chart->zoom);

    return (ThArea){fmax(zoomable_chart->window.x, zoomable_chart->origin.x),
                    fmax(zoomable_chart->window.y, zoomable_chart->origin.y), width, height};
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThArrayPicture *self = TH_ARRAY_PICTURE(chart);
    ThArea window = th_area_inset(chart->area, MARGIN);

    window.width = fmax(window.width - KEY_WIDTH, 1);
    if (self->slice->array)
        th_zoomable_chart_arrange(&self->zoomable_chart, window, extent_of(self->slice), LARGEST_ELEMENT);
}

static void draw_key_entry(const ThPen *pen, ThArea bar, double y, const char *text)
{
    th_pen_write(pen, TH_FONT_SMALL, text,
                 (ThArea){bar.x + bar.width + 4, y, KEY_WIDTH - bar.width - 6, TH_LINE}, 0, pen->colors->dim);
}

static void draw_key(const ThSlice *slice, const ThPen *pen, ThArea bar)
{
    const char *names[] = {"nan", "-inf", "inf"};
    const GdkRGBA colours[] = {nan_colour, infinity_colours[0], infinity_colours[1]};

    for (int i = 0; i < 3 && slice->n_not_finite > 0; i++) {
        ThArea swatch = {bar.x, bar.y + bar.height - bar.width, bar.width, bar.width};
        th_pen_fill(pen, swatch, 0, colours[i]);
        th_pen_outline(pen, swatch, 0, pen->colors->line, 1);
        draw_key_entry(pen, bar, swatch.y - 2, names[i]);
        bar.height -= TH_LINE + (i == 2 ? 4 : 0);
    }
    if (slice->n_not_finite == slice->n_rows * slice->n_columns)
        return;
    for (int y = 0; y < (int)bar.height; y++)
        th_pen_fill(pen, (ThArea){bar.x, bar.y + y, bar.width, 1}, 0, shade_of(1 - y / bar.height));
    if (slice->is_logarithmic && bar.height > 5 * TH_LINE)
        draw_key_entry(pen, bar, bar.y + (bar.height - TH_LINE) / 4, _("log scale"));
    for (int i = 0; i < 3; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        double number = th_slice_number_at_share(slice, i / 2.0);
        if (i == 1 || slice->high > slice->low)
            draw_key_entry(pen, bar, bar.y + (bar.height - TH_LINE) * (1 - i / 2.0),
                           g_ascii_formatd(text, sizeof text,
                                           fabs(number) >= 100 && fabs(number) < 1e7 ? "%.0f" : "%.3g",
                                           number));
    }
}

void th_draw_picture(const ThPen *pen, const ThSlice *slice, const bool *is_known, ThArea room)
{
    ThArea extent = extent_of(slice);
    double zoom =
        th_zoom_to_fit((ThArea){.width = room.width - KEY_WIDTH - MARGIN, .height = room.height}, extent);
    ThArea area = {room.x + (room.width - KEY_WIDTH - zoom * extent.width) / 2,
                   room.y + (room.height - zoom * extent.height) / 2, zoom * extent.width,
                   zoom * extent.height};
    cairo_surface_t *image = sample(slice, (ThArea){0, 0, (double)slice->n_columns, (double)slice->n_rows},
                                    (int)slice->n_columns, (int)slice->n_rows);
    guint32 *pixels = (guint32 *)cairo_image_surface_get_data(image);

    for (int64_t i = 0; is_known && i < slice->n_rows * slice->n_columns; i++)
        pixels[i] = is_known[i] ? pixels[i] : 0;
    th_pen_stretch(pen, image, area);
    th_pen_outline(pen, area, 0, pen->colors->line, 1);
    cairo_surface_destroy(image);
    draw_key(slice, pen, (ThArea){area.x + area.width + MARGIN, room.y, KEY_BAR_WIDTH, room.height});
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThArrayPicture *self = TH_ARRAY_PICTURE(chart);
    if (!self->slice->array)
        return;

    ThArea window = self->zoomable_chart.window, area = shown_area(&self->zoomable_chart);
    ThSpot first = place_at(self, (ThSpot){area.x, area.y});
    ThSpot last = place_at(self, (ThSpot){area.x + area.width, area.y + area.height});
    cairo_surface_t *image = sample(
        self->slice, (ThArea){first.x, first.y, last.x - first.x, last.y - first.y},
        MAX((int)lround(area.width * pen->density), 1), MAX((int)lround(area.height * pen->density), 1));

    th_pen_stretch(pen, image, area);
    cairo_surface_destroy(image);
    draw_key(self->slice, pen,
             (ThArea){area.x + area.width + MARGIN, window.y, KEY_BAR_WIDTH, window.height - BUTTONS_HEIGHT});
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    ThArrayPicture *self = TH_ARRAY_PICTURE(chart);
    const ThSlice *slice = self->slice;
    if (!slice->array || !th_area_contains(shown_area(&self->zoomable_chart), spot))
        return NULL;

    ThSpot place = place_at(self, spot);
    return th_details_of_element(slice->array, slice->name,
                                 slice->first + index_at(place.y, slice->n_rows) * slice->n_columns +
                                     index_at(place.x, slice->n_columns));
}

/* The arrows have no other use here. */
static bool press_key(ThChart *chart, guint key, GdkModifierType modifiers)
{
    return th_zoomable_chart_press_key(chart, key,
                                       modifiers || key == GDK_KEY_Home ? modifiers : GDK_ALT_MASK);
}

static void th_array_picture_class_init(ThArrayPictureClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->describe = describe;
    chart_class->press_key = press_key;
}

static void th_array_picture_init(ThArrayPicture *self)
{
}

ThZoomableChart *th_array_picture_new(ThWatch *watch, const ThSlice *slice)
{
    ThArrayPicture *self = th_chart_new(th_array_picture_get_type(), watch);

    self->slice = slice;
    return &self->zoomable_chart;
}
