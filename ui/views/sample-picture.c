/* Laying samples on their grid, and drawing that. */
#include "views/sample-picture.h"

#include "views/arrays.h"

#include <glib/gi18n.h>

#define MOST_DOTTED 64

static int64_t cells_along(const ThSampleAxis *axis)
{
    return (axis->extent - 1) / axis->step + 1;
}

ThSamplePicture *th_sample_picture_new(const ThTraceSample *sample)
{
    ThSamplePicture *picture = g_new0(ThSamplePicture, 1);
    ThView shape = {2, {cells_along(&sample->sampling.axes[0]), cells_along(&sample->sampling.axes[1])}};

    picture->grid = sample->sampling;
    picture->values = th_array_new_small(TH_FLOAT64, &shape, false);
    picture->n_unknown = th_view_count(&shape);
    picture->is_known = g_new0(bool, picture->n_unknown);
    memset(picture->values->data, 0, (size_t)picture->n_unknown * sizeof(double));
    th_sample_picture_add(picture, sample);
    picture->slice = th_slice_of(picture->values, "", 0, TH_PART_REAL);
    picture->slice.is_logarithmic = false;
    return picture;
}

void th_sample_picture_free(ThSamplePicture *picture)
{
    th_array_free(picture->values);
    g_free(picture->is_known);
    g_free(picture);
}

void th_sample_picture_add(ThSamplePicture *picture, const ThTraceSample *sample)
{
    const ThSampleAxis *rows = &sample->sampling.axes[0], *columns = &sample->sampling.axes[1];
    const double *value = sample->values;

    for (int d = 0; d < 2; d++) {
        if (sample->sampling.axes[d].extent != picture->grid.axes[d].extent ||
            sample->sampling.axes[d].step != picture->grid.axes[d].step)
            return;
    }
    for (int64_t row = 0; row < rows->count; row++) {
        int64_t cell =
            (rows->origin / rows->step + row) * cells_along(columns) + columns->origin / columns->step;
        for (int64_t end = cell + columns->count; cell < end; cell++, value++) {
            if (picture->is_known[cell])
                continue;
            th_copy_element(th_array_element(picture->values, cell), value, TH_FLOAT64);
            picture->is_known[cell] = true;
            picture->n_unknown--;
        }
    }
}

static double value_at(const ThSamplePicture *picture, int64_t cell)
{
    return picture->is_known[cell] ? th_slice_number(&picture->slice, cell) : NAN;
}

static ThScale scale_of(const ThSlice *slice)
{
    bool is_logarithmic =
        slice->is_logarithmic && slice->least_magnitude > 0 && slice->high >= slice->least_magnitude;
    return (ThScale){is_logarithmic ? slice->least_magnitude : slice->low, slice->high,
                     .is_logarithmic = is_logarithmic};
}

/* A number that is not finite breaks it, and is marked. */
static void draw_line(const ThSamplePicture *picture, const ThPen *pen, ThArea area)
{
    const ThSampleAxis *axis = &picture->grid.axes[picture->slice.n_rows > 1 ? 0 : 1];
    ThPlotAxes axes = {{0, (double)axis->extent - 1, true}, scale_of(&picture->slice)};
    int64_t count = cells_along(axis);

    th_plot_axes_arrange(&axes, pen, area);
    th_plot_axes_draw(&axes, pen, _("index"));
    for (int64_t i = 0; i < count; i++) {
        ThSpot spot = th_plot_axes_place(&axes, (double)(i * axis->step),
                                         isfinite(value_at(picture, i)) ? value_at(picture, i) : 0);
        if (isfinite(value_at(picture, i)))
            cairo_line_to(pen->cr, spot.x, spot.y);
        else
            cairo_new_sub_path(pen->cr);
    }
    th_pen_stroke(pen, pen->colors->text, 1.5);
    for (int64_t i = 0; i < count; i++) {
        bool is_finite = isfinite(value_at(picture, i));
        if (picture->is_known[i] && (!is_finite || count <= MOST_DOTTED))
            th_pen_dot(pen,
                       th_plot_axes_place(&axes, (double)(i * axis->step),
                                          is_finite ? value_at(picture, i) : axes.y.low),
                       2.5, is_finite ? pen->colors->text : pen->colors->error);
    }
}

/* Both scales are alike, so that an orbit is round. */
static void draw_points(const ThSamplePicture *picture, const ThPen *pen, ThArea area)
{
    const ThSlice *slice = &picture->slice;
    bool has_rows = slice->n_rows == 2;
    int64_t count = has_rows ? slice->n_columns : slice->n_rows;
    ThPlotAxes axes = {{slice->low, slice->high}, {slice->low, slice->high}};

    th_plot_axes_arrange(&axes, pen, area);
    double spare = fmax(axes.frame.width - axes.frame.height, 0);
    axes.frame.x += spare / 2;
    axes.frame.width -= spare;
    th_plot_axes_draw(&axes, pen, "");
    for (int64_t i = 0; i < count; i++) {
        double x = value_at(picture, has_rows ? i : 2 * i),
               y = value_at(picture, has_rows ? count + i : 2 * i + 1);
        if (isfinite(x) && isfinite(y))
            th_pen_dot(pen, th_plot_axes_place(&axes, x, y), count <= MOST_DOTTED ? 2.5 : 1.2,
                       pen->colors->text);
    }
}

void th_sample_picture_draw(ThSamplePicture *picture, const ThPen *pen, ThArea area)
{
    int64_t n_rows = picture->grid.axes[0].extent, n_columns = picture->grid.axes[1].extent;

    if (MIN(n_rows, n_columns) == 1)
        draw_line(picture, pen, area);
    else if (MIN(n_rows, n_columns) == 2 && MAX(n_rows, n_columns) > 2)
        draw_points(picture, pen, area);
    else
        th_draw_picture(pen, &picture->slice, picture->is_known, area);
}
