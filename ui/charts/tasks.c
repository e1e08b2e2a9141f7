/* The colours of hosts and tasks, and the drawing of a task's bar. */
#include "charts/tasks.h"

#include "views/parts.h"

#include <glib/gi18n.h>

#define PADDING 3
#define SWATCH 10
#define PALENESS 0.3F
#define MOST_CALLS_SEEN 100
/* Like hosts are measured to differ by up to this share. */
#define SPEED_NOISE 0.1

static int step_of(const ThTrace *trace, int task)
{
    const ThTraceTask *record = th_trace_task(trace, task);

    return record->kind == TH_TRACE_BUILTIN ? TH_NONE : record->step;
}

GdkRGBA th_faded_host(const ThWatch *watch, int host, float alpha)
{
    GdkRGBA colour = th_host_colour(watch, host);

    return th_faded(&colour, alpha);
}

bool th_task_failed(const ThTrace *trace, int task)
{
    const ThTraceTask *record = th_trace_task(trace, task);

    return record->failed && record->end < trace->end;
}

GdkRGBA th_task_colour(const ThWatch *watch, int task)
{
    static const GdkRGBA failure = {0.96F, 0.38F, 0.32F, 1}, white = {1, 1, 1, 1};
    GdkRGBA hue = th_call_colour(watch, task);

    return th_task_failed(watch->trace, task) || th_trace_task(watch->trace, task)->is_taken
               ? failure
               : th_mix(&hue, &white, PALENESS);
}

const char *th_iteration_name(const ThTrace *trace, int block)
{
    ThStepKind kind = block == TH_NONE ? TH_STEP_LOOP : th_trace_step(trace, block)->kind;
    return kind == TH_STEP_GRAPH  ? _("depth")
           : kind == TH_STEP_LOOP ? _("turn")
           : kind == TH_STEP_PIPE ? _("item")
                                  : _("instance");
}

/* The block that the last call's iteration is of, or TH_NONE. */
static int find_iterated_block(const ThTrace *trace)
{
    int block = TH_NONE;

    for (int task = (int)trace->tasks->len - 1, n_seen = 0;
         task >= 0 && block == TH_NONE && n_seen < MOST_CALLS_SEEN; task--) {
        if (th_trace_task(trace, task)->kind == TH_TRACE_CALL && ++n_seen)
            th_trace_iteration(trace, task, &block);
    }
    return block;
}

static GPtrArray *name_hues(const ThWatch *watch)
{
    const ThTrace *trace = watch->trace;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (int host = 0; watch->colouring == TH_COLOUR_BY_HOST && host < (int)trace->hosts->len; host++)
        g_ptr_array_add(names, g_strdup(th_host_name(trace, host)));
    for (int step = 0; watch->colouring == TH_COLOUR_BY_ROUTINE && step < (int)trace->steps->len; step++) {
        if (th_trace_step(trace, step)->routine_number == (int)names->len)
            g_ptr_array_add(names, g_strdup(th_trace_step(trace, step)->routine));
    }
    if (watch->colouring != TH_COLOUR_BY_ITERATION)
        return names;

    g_ptr_array_add(names, g_strconcat(th_iteration_name(trace, find_iterated_block(trace)), " 0", NULL));
    for (int i = 1; i < TH_N_HUES; i++)
        g_ptr_array_add(names, g_strdup_printf("%d", i));
    g_ptr_array_add(names, g_strdup_printf("%d…", TH_N_HUES));
    return names;
}

double th_draw_colour_key(const ThPen *pen, const ThWatch *watch, ThArea line)
{
    g_autoptr(GPtrArray) names = name_hues(watch);
    double x = 0;

    for (guint i = 0; i < names->len; i++) {
        double width = th_pen_measure(pen, TH_FONT_SMALL, names->pdata[i]);
        if (x + SWATCH + width + 2 * PADDING > line.width) {
            th_pen_write(pen, TH_FONT_SMALL, "…",
                         (ThArea){line.x + x - SWATCH / 2.0, line.y, TH_LINE, line.height}, 0,
                         pen->colors->dim);
            return line.width;
        }
        th_pen_fill(pen, (ThArea){line.x + x, line.y + (line.height - SWATCH) / 2, SWATCH, SWATCH}, 3,
                    th_hue(i));
        th_pen_write(pen, TH_FONT_SMALL, names->pdata[i],
                     (ThArea){line.x + x + SWATCH + PADDING, line.y, width, line.height}, 0,
                     pen->colors->text);
        x += SWATCH + PADDING + width + SWATCH;
    }
    return x;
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

void th_draw_task(const ThPen *pen, const ThWatch *watch, int task, ThArea area, bool stands_out)
{
    static const GdkRGBA black = {0, 0, 0, 1};
    GdkRGBA colour = th_task_colour(watch, task);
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
        write_label(pen, watch->trace, task, area, stands_out ? th_faded(&black, 0.85F) : pen->colors->dim);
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
