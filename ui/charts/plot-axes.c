/* Choosing ticks, and drawing a plot's rules and labels. */
#include "charts/plot-axes.h"

#include "charts/rates.h"

#define GAP 5
#define ROW_SPACING 36
#define COLUMN_SPACING 80

static void add_powers(GArray *ticks, const ThScale *scale, double count)
{
    int first = (int)ceil(log10(scale->low)), last = (int)floor(log10(scale->high));
    int stride = (int)ceil(MAX(last - first, 1) / fmax(count, 2));

    for (int power = first; power <= last; power += stride)
        g_array_append_vals(ticks, &(double){pow(10, power)}, 1);
}

GArray *th_choose_ticks(const ThScale *scale, double count)
{
    GArray *ticks = g_array_new(FALSE, FALSE, sizeof(double));
    double rough = (scale->high - scale->low) / fmax(count, 3);

    if (scale->is_logarithmic) {
        add_powers(ticks, scale, count);
    } else if (isnormal(rough) && rough > 1e-5 * fmax(-scale->low, scale->high)) {
        double power = pow(10, floor(log10(rough))), step = power * (double)th_round_up(rough / power);
        step = scale->is_whole ? fmax(step, 1) : step;
        for (int64_t i = (int64_t)ceil(scale->low / step); (double)i * step <= scale->high; i++)
            g_array_append_vals(ticks, &(double){(double)i * step}, 1);
    }
    if (ticks->len < 2)
        g_array_append_vals(g_array_set_size(ticks, 0), (double[]){scale->low, scale->high},
                            scale->high > scale->low ? 2 : 1);
    return ticks;
}

static char *name_tick(const ThScale *scale, double tick)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(text, sizeof text, scale->is_whole ? "%.0f" : "%.6g", tick));
}

/* Halves cannot overflow when subtracted. */
static double share_of(const ThScale *scale, double value)
{
    value = CLAMP(value, scale->low, scale->high);
    if (scale->high <= scale->low)
        return 0.5;
    return scale->is_logarithmic ? (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low))
                                 : (value / 2 - scale->low / 2) / (scale->high / 2 - scale->low / 2);
}

ThSpot th_plot_axes_place(const ThPlotAxes *axes, double x, double y)
{
    ThArea inner = th_area_inset(axes->frame, GAP);
    return (ThSpot){inner.x + inner.width * share_of(&axes->x, x),
                    inner.y + inner.height * (1 - share_of(&axes->y, y))};
}

void th_plot_axes_arrange(ThPlotAxes *axes, const ThPen *pen, ThArea area)
{
    g_autoptr(GArray) ticks = th_choose_ticks(&axes->y, (area.height - TH_LINE - GAP) / ROW_SPACING);
    double indent = 0;

    for (guint i = 0; i < ticks->len; i++) {
        g_autofree char *label = name_tick(&axes->y, g_array_index(ticks, double, i));
        indent = fmax(indent, th_pen_measure(pen, TH_FONT_SMALL, label) + GAP);
    }
    axes->frame =
        (ThArea){area.x + indent, area.y, fmax(area.width - indent, 1), fmax(area.height - TH_LINE - GAP, 1)};
}

void th_plot_axes_draw(const ThPlotAxes *axes, const ThPen *pen, const char *title)
{
    ThArea frame = axes->frame;
    g_autoptr(GArray) rows = th_choose_ticks(&axes->y, frame.height / ROW_SPACING);
    g_autoptr(GArray) columns = th_choose_ticks(&axes->x, frame.width / COLUMN_SPACING);
    ThArea foot = {frame.x, frame.y + frame.height + 3, frame.width, TH_LINE};
    double title_start = frame.x + frame.width - th_pen_measure(pen, TH_FONT_SMALL, title);

    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *label = name_tick(&axes->y, g_array_index(rows, double, i));
        double y = th_plot_axes_place(axes, 0, g_array_index(rows, double, i)).y,
               width = th_pen_measure(pen, TH_FONT_SMALL, label);
        th_pen_fill(pen, (ThArea){frame.x, y, frame.width, 1}, 0, th_faded(&pen->colors->line, 0.5F));
        th_pen_write(pen, TH_FONT_SMALL, label,
                     (ThArea){frame.x - GAP - width, y - TH_LINE / 2, width, TH_LINE}, 1, pen->colors->dim);
    }
    th_pen_fill(pen, (ThArea){frame.x, frame.y + frame.height, frame.width, 1}, 0, pen->colors->line);
    for (guint i = 0; i < columns->len; i++) {
        g_autofree char *label = name_tick(&axes->x, g_array_index(columns, double, i));
        double x = th_plot_axes_place(axes, g_array_index(columns, double, i), 0).x,
               width = th_pen_measure(pen, TH_FONT_SMALL, label);
        th_pen_fill(pen, (ThArea){x, frame.y + frame.height, 1, 3}, 0, pen->colors->line);
        if (x + width / 2 + GAP < title_start)
            th_pen_write(pen, TH_FONT_SMALL, label, (ThArea){x - width / 2, foot.y, width, TH_LINE}, 0,
                         pen->colors->dim);
    }
    th_pen_write(pen, TH_FONT_SMALL, title, foot, 1, pen->colors->text);
}
