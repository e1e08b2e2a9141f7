#include "charts/tasks.h"

#define PADDING 3

static int step_of(const ThTrace *trace, int task)
{
    const ThTraceTask *record = th_trace_task(trace, task);

    return record->kind == TH_TRACE_CHORE ? TH_NONE : record->step;
}

GdkRGBA th_faded_host(int host, float alpha)
{
    GdkRGBA colour = th_host_colour(host);

    return th_faded(&colour, alpha);
}

GdkRGBA th_task_colour(const ThTrace *trace, int task)
{
    static const GdkRGBA failure = {0.96F, 0.38F, 0.32F, 1};

    return th_trace_task(trace, task)->failed ? failure : th_step_colour(trace, step_of(trace, task));
}

GdkRGBA th_critical_colour(const ThColors *colors)
{
    return colors->text;
}

static bool write_if_it_fits(const ThPen *pen, const char *text, ThArea area, GdkRGBA ink)
{
    /* No letter is this narrow, and laying text out is the dearest part of a bar. */
    double least = 3.0 * (double)g_utf8_strlen(text, -1), room = area.width - 2 * PADDING;

    if (least > room || th_pen_measure(pen, TH_FONT_SMALL, text) > room)
        return false;
    th_pen_write(pen, TH_FONT_SMALL, text, area, 0.5, ink);
    return true;
}

static void write_label(const ThPen *pen, const ThTrace *trace, int task, ThArea area, GdkRGBA ink)
{
    g_autofree char *description = th_trace_describe_task(trace, task);
    int step = step_of(trace, task);

    if (!write_if_it_fits(pen, description, area, ink) && step != TH_NONE)
        write_if_it_fits(pen, th_trace_step(trace, step)->id, area, ink);
}

void th_draw_task(const ThPen *pen, const ThTrace *trace, int task, ThArea area, bool stands_out)
{
    static const GdkRGBA black = {0, 0, 0, 1};
    GdkRGBA colour = th_task_colour(trace, task);
    double least = fmin(area.width, area.height), radius = least >= 10 ? 3 : 0;

    if (!stands_out) {
        th_pen_fill(pen, area, radius, th_mix(&pen->colors->background, &colour, TH_FAINT));
    } else {
        th_pen_fill(pen, area, radius, colour);
        if (least >= 5)
            th_pen_outline(pen, area, radius, th_mix(&colour, &black, 0.22F), 1);
    }
    if (area.height >= TH_LINE - 3 && area.width >= 2 * TH_LINE)
        write_label(pen, trace, task, area, stands_out ? th_faded(&black, 0.85F) : pen->colors->dim);
}
