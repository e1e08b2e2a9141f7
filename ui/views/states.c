/* Counting a step's calls by state, and the states' names, colours and signs. */
#include "views/states.h"

#include "views/parts.h"

#include <glib/gi18n.h>

bool th_watch_is_over(const ThWatch *watch)
{
    return watch->trace->state != TH_TRACE_GROWING && watch->cursor >= watch->trace->end;
}

static int64_t count_halted(const ThWatch *watch, int step)
{
    const ThTrace *trace = watch->trace;
    int64_t count = 0;

    for (int i = 0; th_trace_is_paused(trace, watch->cursor) && i < (int)trace->halts->len; i++) {
        const ThTraceHalt *halt = th_trace_halt(trace, i);
        count += th_halt_holds(halt, watch->cursor) &&
                 th_trace_step_is_within(trace, th_trace_task(trace, halt->task)->step, step);
    }
    return count;
}

ThTally th_tally_of(const ThWatch *watch, int step)
{
    ThStepCounts counts = th_step_counts(watch->trace, step, watch->cursor);
    int64_t halted = counts.ready > 0 ? count_halted(watch, step) : 0;
    ThTally tally = {.all = counts.waiting + counts.ready + counts.running + counts.done + counts.failed};

    tally.of[TH_STATE_WAITING] = counts.waiting;
    tally.of[TH_STATE_HALTED] = MIN(halted, counts.ready);
    tally.of[TH_STATE_READY] = counts.ready - tally.of[TH_STATE_HALTED];
    tally.of[th_watch_is_over(watch) ? TH_STATE_STOPPED : TH_STATE_RUNNING] = counts.running;
    tally.of[TH_STATE_DONE] = counts.done - counts.reused;
    tally.of[TH_STATE_REUSED] = counts.reused;
    tally.of[TH_STATE_FAILED] = counts.failed;
    return tally;
}

ThState th_tally_state(const ThTally *tally)
{
    static const ThState by_weight[] = {TH_STATE_FAILED, TH_STATE_HALTED,  TH_STATE_STOPPED, TH_STATE_RUNNING,
                                        TH_STATE_READY,  TH_STATE_WAITING, TH_STATE_DONE,    TH_STATE_REUSED};

    for (size_t i = 0; i < G_N_ELEMENTS(by_weight); i++) {
        if (tally->of[by_weight[i]] > 0)
            return by_weight[i];
    }
    return TH_N_STATES;
}

const char *th_state_name(ThState state)
{
    static const char *const names[] = {N_("Waiting"), N_("Ready"),   N_("Running"), N_("Done"),
                                        N_("Failed"),  N_("Stopped"), N_("Halted"),  N_("Reused")};
    return _(names[state]);
}

GdkRGBA th_state_colour(const ThColors *colors, ThState state)
{
    const GdkRGBA *colours[] = {&colors->dim,
                                &colors->warning,
                                &colors->accent,
                                th_color_of(colors, TH_TAG_LOOP),
                                &colors->error,
                                &colors->dim,
                                th_color_of(colors, TH_TAG_IF),
                                &colors->dim};
    return *colours[state];
}

/* Pairs of coordinates, about the sign's centre. */
static void add_lines(cairo_t *cr, int n_points, const double *coordinates)
{
    cairo_new_sub_path(cr);
    for (; n_points > 0; n_points--, coordinates += 2)
        cairo_line_to(cr, coordinates[0], coordinates[1]);
}

void th_draw_sign(const ThPen *pen, ThState state, ThSpot centre)
{
    cairo_t *cr = pen->cr;
    GdkRGBA colour = th_state_colour(pen->colors, state);

    cairo_save(cr);
    cairo_translate(cr, centre.x, centre.y);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    gdk_cairo_set_source_rgba(cr, &colour);
    if (state == TH_STATE_WAITING) {
        add_lines(cr, 5, (double[]){-3.5, -4.5, 3.5, -4.5, -3.5, 4.5, 3.5, 4.5, -3.5, -4.5});
    } else if (state == TH_STATE_READY) {
        cairo_arc(cr, 0, 0, 4.2, 0, 2 * G_PI);
    } else if (state == TH_STATE_RUNNING) {
        add_lines(cr, 4, (double[]){-3, -4.2, 4.2, 0, -3, 4.2, -3, -4.2});
    } else if (state == TH_STATE_DONE) {
        add_lines(cr, 3, (double[]){-4.5, 0.5, -1.5, 3.5, 4.5, -3.5});
    } else if (state == TH_STATE_FAILED) {
        add_lines(cr, 2, (double[]){-3.5, -3.5, 3.5, 3.5});
        add_lines(cr, 2, (double[]){-3.5, 3.5, 3.5, -3.5});
    } else if (state == TH_STATE_STOPPED) {
        cairo_rectangle(cr, -3.5, -3.5, 7, 7);
    } else if (state == TH_STATE_REUSED) {
        add_lines(cr, 2, (double[]){-4.5, -0.5, -0.5, -4.5});
        add_lines(cr, 2, (double[]){-4, 4, 4, -4});
        add_lines(cr, 2, (double[]){0.5, 4.5, 4.5, 0.5});
    } else {
        cairo_rectangle(cr, -3.5, -4, 1.5, 8);
        cairo_rectangle(cr, 2, -4, 1.5, 8);
    }
    if (state == TH_STATE_RUNNING || state > TH_STATE_FAILED)
        cairo_fill_preserve(cr);
    th_pen_stroke(pen, colour, state == TH_STATE_DONE || state == TH_STATE_FAILED ? 2 : 1.4);
    cairo_restore(cr);
}
