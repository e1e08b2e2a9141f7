/* The colours of hosts and tasks, and the drawing of a task's bar. */
#include "charts/tasks.h"

#include "views/parts.h"

#define PADDING 3
/* Like hosts are measured to differ by up to this share. */
#define SPEED_NOISE 0.1

static int step_of(const ThTrace *trace, int task)
{
    const ThTraceTask *record = th_trace_task(trace, task);

    return record->kind == TH_TRACE_BUILTIN ? TH_NONE : record->step;
}

GdkRGBA th_faded_host(int host, float alpha)
{
    GdkRGBA colour = th_host_colour(host);

    return th_faded(&colour, alpha);
}

bool th_task_failed(const ThTrace *trace, int task)
{
    const ThTraceTask *record = th_trace_task(trace, task);

    return record->failed && record->end < trace->end;
}

GdkRGBA th_task_colour(const ThTrace *trace, int task)
{
    static const GdkRGBA failure = {0.96F, 0.38F, 0.32F, 1};

    return th_task_failed(trace, task) ? failure : th_step_colour(trace, step_of(trace, task));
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
        GdkRGBA edge = th_mix(&colour, &black, 0.22F);
        th_pen_fill(pen, area, radius, area.width < 3 || area.height < 5 ? edge : colour);
        if (least >= 5)
            th_pen_outline(pen, area, radius, edge, 1);
    }
    if (area.height >= TH_LINE - 3 && area.width >= 2 * TH_LINE)
        write_label(pen, trace, task, area, stands_out ? th_faded(&black, 0.85F) : pen->colors->dim);
}

void th_draw_failure(const ThPen *pen, ThSpot centre, double radius)
{
    double arm = radius * 0.42;

    th_pen_dot(pen, centre, radius + 1, pen->colors->background);
    th_pen_dot(pen, centre, radius, pen->colors->error);
    for (int sense = -1; sense <= 1; sense += 2) {
        cairo_move_to(pen->cr, centre.x - arm, centre.y - sense * arm);
        cairo_line_to(pen->cr, centre.x + arm, centre.y + sense * arm);
    }
    th_pen_stroke(pen, pen->colors->background, 1.5);
}

int th_halted_task_at(const ThTrace *trace, int lane, ThTime time)
{
    for (int i = 0; i < (int)trace->halts->len; i++) {
        const ThTraceHalt *halt = th_trace_halt(trace, i);
        if (halt->lane == lane && th_halt_holds(halt, time))
            return halt->task;
    }
    return TH_NONE;
}

bool th_speeds_differ(const ThTrace *trace)
{
    double first = th_trace_host(trace, 0)->speed;

    for (int host = 1; host < (int)trace->hosts->len; host++)
        if (fabs(th_trace_host(trace, host)->speed - first) > SPEED_NOISE * first)
            return true;
    return false;
}

const char *th_short_host_name(const ThTrace *trace, int host)
{
    const char *first = th_trace_host(trace, 0)->name;
    size_t shared = strcspn(first, "0123456789");

    for (int other = 0; other < (int)trace->hosts->len; other++) {
        const char *name = th_trace_host(trace, other)->name;
        if (strncmp(name, first, shared) != 0 || !g_ascii_isdigit(name[shared]))
            shared = 0;
    }
    return th_trace_host(trace, host)->name + shared;
}
