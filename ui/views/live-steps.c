/* Drawing how each step stands: its counts, its cells and its breakpoint. */
#include "views/live-graph.h"
#include "views/parts.h"

#include <glib/gi18n.h>

#define RADIUS 10
#define LINE_HEIGHT 16
#define BAR_HEIGHT 3
#define GAP 3
#define BREAKPOINT_RADIUS 6
/* In the chart's units, and in the scene's. */
#define LEAST_CELL 3
#define FINEST_CELL 2
/* Below this zoom, a node shows one large sign in place of its counts. */
#define LEGIBLE_ZOOM 0.45
/* And below this, only its colour. */
#define DISTANT_ZOOM 0.2

/* In the order in which a node's bar fills. */
static const ThState listed[] = {TH_STATE_FAILED,  TH_STATE_REUSED, TH_STATE_DONE,  TH_STATE_STOPPED,
                                 TH_STATE_RUNNING, TH_STATE_HALTED, TH_STATE_READY, TH_STATE_WAITING};

static char *name_count(int64_t count, bool is_cramped)
{
    if (!is_cramped || count < 1000)
        return g_strdup_printf("%'lld", (long long)count);
    /* Translators: thousands and millions, where there is little room. */
    return count < 1000000 ? g_strdup_printf(_("%dk"), (int)(count / 1000))
                           : g_strdup_printf(_("%dM"), (int)(count / 1000000));
}

/* Returns their width. With a pen that has no context, it only measures. */
static double write_counts(const ThPen *pen, const ThTally *tally, ThArea line, bool is_cramped)
{
    double x = line.x;

    for (size_t i = 0; i < G_N_ELEMENTS(listed); i++) {
        if (tally->of[listed[i]] == 0)
            continue;
        g_autofree char *text = name_count(tally->of[listed[i]], is_cramped);
        double width = th_pen_measure(pen, TH_FONT_TEXT, text);
        if (pen->cr) {
            th_draw_sign(pen, listed[i], (ThSpot){x + TH_SIGN_SIZE / 2.0, th_area_centre(line).y});
            th_pen_write(pen, TH_FONT_TEXT, text, (ThArea){x + TH_SIGN_SIZE + 1, line.y, width, line.height},
                         0, pen->colors->text);
        }
        x += TH_SIGN_SIZE + 1 + width + (is_cramped ? 1 : 2) * GAP;
    }
    return x - line.x - GAP;
}

static void draw_counts(const ThPen *pen, const ThTally *tally, ThArea line)
{
    ThPen measurer = *pen;

    measurer.cr = NULL;
    bool is_cramped = write_counts(&measurer, tally, line, false) > line.width;
    double squeeze = fmin(line.width / write_counts(&measurer, tally, line, is_cramped), 1);

    cairo_save(pen->cr);
    cairo_translate(pen->cr, line.x, 0);
    cairo_scale(pen->cr, squeeze, 1);
    line.x = 0;
    write_counts(pen, tally, line, is_cramped);
    cairo_restore(pen->cr);
}

/* In words, if all its calls stand alike and there is room. Returns whether it did. */
static bool write_state(const ThPen *pen, const ThTally *tally, ThState state, ThArea line)
{
    /* Translators: a state and a number of calls, such as "Done × 48". */
    g_autofree char *text =
        g_strdup_printf(tally->all > 1 ? _("%s × %'lld") : "%s", th_state_name(state), (long long)tally->all);

    if (tally->of[state] < tally->all ||
        TH_SIGN_SIZE + GAP + th_pen_measure(pen, TH_FONT_TEXT, text) > line.width)
        return false;
    th_draw_sign(pen, state, (ThSpot){line.x + TH_SIGN_SIZE / 2.0, th_area_centre(line).y});
    line.x += TH_SIGN_SIZE + GAP;
    line.width -= TH_SIGN_SIZE + GAP;
    th_pen_write(pen, TH_FONT_TEXT, text, line, 0, pen->colors->text);
    return true;
}

/* The whole bar is all the calls that the trace knows of, which in a replay includes those to come. */
static void draw_bar(const ThPen *pen, const ThTally *tally, int64_t in_all, ThArea bar)
{
    double length = bar.width;

    th_pen_fill(pen, bar, 0, th_faded(&pen->colors->wire, 0.25));
    for (size_t i = 0; listed[i] != TH_STATE_WAITING; i++) {
        bar.width = length * (double)tally->of[listed[i]] / (double)in_all;
        if (listed[i] == TH_STATE_REUSED)
            th_pen_hatch(pen, bar, pen->colors->dim);
        else
            th_pen_fill(pen, bar, 0, th_state_colour(pen->colors, listed[i]));
        bar.x += bar.width;
    }
}

static void draw_large_sign(const ThPen *pen, ThState state, ThArea status)
{
    cairo_save(pen->cr);
    cairo_translate(pen->cr, th_area_centre(status).x, th_area_centre(status).y - 2 * GAP);
    cairo_scale(pen->cr, status.height / TH_SIGN_SIZE, status.height / TH_SIGN_SIZE);
    th_draw_sign(pen, state, (ThSpot){0, 0});
    cairo_restore(pen->cr);
}

static bool stands_out(ThState state)
{
    return state == TH_STATE_RUNNING || state == TH_STATE_FAILED || state == TH_STATE_HALTED;
}

/* It is faint until it starts, and larger while it wants attention. */
static void draw_speck(const ThPen *pen, ThState state, ThArea area)
{
    GdkRGBA colour = th_state_colour(pen->colors, state);

    th_pen_fill(pen, th_area_inset(area, stands_out(state) ? -2 / pen->density : 0), 0,
                th_faded(&colour, state < TH_STATE_RUNNING ? 0.3F : 1));
}

static void draw_node(ThLiveGraph *self, const ThPen *pen, const ThShape *shape, int step)
{
    const ThWatch *watch = self->zoomable_chart.chart.watch;
    ThTally tally = th_tally_of(watch, step);
    ThState state = th_tally_state(&tally);
    ThArea status = th_status_area(shape), line = {status.x, status.y, status.width, LINE_HEIGHT};
    bool is_legible = self->zoomable_chart.zoom * watch->text_scale >= LEGIBLE_ZOOM;

    if (state == TH_N_STATES) {
        if (is_legible)
            th_pen_write(pen, TH_FONT_TEXT, th_watch_is_over(watch) ? _("Did not run") : _("Not reached"),
                         line, 0, pen->colors->dim);
        return;
    }
    if (self->zoomable_chart.zoom * watch->text_scale < DISTANT_ZOOM) {
        draw_speck(pen, state, th_area_of(shape->rect));
        return;
    }
    if (stands_out(state)) {
        GdkRGBA colour = th_state_colour(pen->colors, state);
        th_pen_fill(pen, th_area_of(shape->rect), RADIUS, th_faded(&colour, 0.18F));
    }
    if (!is_legible)
        draw_large_sign(pen, state, status);
    else if (!write_state(pen, &tally, state, line))
        draw_counts(pen, &tally, line);

    ThStepCounts last = th_step_counts(watch->trace, step, watch->trace->end);
    int64_t in_all = last.waiting + last.ready + last.running + last.done + last.failed;
    if (in_all > 1)
        draw_bar(pen, &tally, in_all,
                 (ThArea){status.x, status.y + LINE_HEIGHT + 2, status.width, BAR_HEIGHT});
}

bool th_live_breakpoint_area(ThLiveGraph *self, const ThShape *shape, ThArea *area)
{
    const ThWatch *watch = self->zoomable_chart.chart.watch;
    int step = th_run_scene_step(self->run_scene, shape);

    if (!watch->can_break || step == TH_NONE || th_trace_step(watch->trace, step)->kind != TH_STEP_CALL)
        return false;
    *area = th_area_inset((ThArea){shape->rect.origin.x, th_heading_top(shape) + TH_HEADING_HEIGHT / 2.0 + 2},
                          -2 * BREAKPOINT_RADIUS);
    return true;
}

/* A stop sign where one is set, and otherwise a small ring to click. */
static void draw_breakpoint(const ThPen *pen, ThSpot centre, bool is_set, bool is_hovered)
{
    if (!is_set) {
        double radius = is_hovered ? BREAKPOINT_RADIUS : BREAKPOINT_RADIUS - 2;
        th_pen_dot(pen, centre, radius + 1, is_hovered ? pen->colors->error : pen->colors->wire);
        th_pen_dot(pen, centre, radius - 0.2, pen->colors->card);
        return;
    }
    for (int corner = 0; corner < 8; corner++)
        cairo_line_to(pen->cr, centre.x + (BREAKPOINT_RADIUS + 2.5) * cos((corner + 0.5) * G_PI_4),
                      centre.y + (BREAKPOINT_RADIUS + 2.5) * sin((corner + 0.5) * G_PI_4));
    gdk_cairo_set_source_rgba(pen->cr, &pen->colors->error);
    cairo_fill(pen->cr);
    th_pen_fill(pen, (ThArea){centre.x - 4, centre.y - 1, 8, 2}, 0, pen->colors->background);
}

bool th_live_cells(ThLiveGraph *self, const ThShape *shape, ThCells *cells)
{
    int step = th_run_scene_step(self->run_scene, shape);

    if (step == TH_NONE || (shape->element->tag != TH_TAG_FAN && shape->element->tag != TH_TAG_PIPE))
        return false;
    *cells = th_cells_of(self->zoomable_chart.chart.watch, self->nesting, step, th_status_area(shape),
                         fmax(LEAST_CELL / self->zoomable_chart.zoom, FINEST_CELL));
    return true;
}

char *th_name_turn(const ThWatch *watch, int loop)
{
    int block = th_step_block_at(watch->trace, loop, watch->cursor);
    int turns = block == TH_NONE ? 0 : th_block_turns(watch->trace, block, watch->cursor);
    if (turns == 0)
        return g_strdup(th_watch_is_over(watch) ? _("No turns") : _("No turns yet"));

    long long planned = th_trace_block(watch->trace, block)->n_planned;
    long long earlier = th_trace_block(watch->trace, block)->n_earlier;
    return planned == TH_NONE ? g_strdup_printf(_("Turn %'lld"), earlier + turns)
                              : g_strdup_printf(_("Turn %'lld of %'lld"), earlier + turns, earlier + planned);
}

void th_live_draw_step(ThLiveGraph *self, const ThPen *pen, const ThShape *shape)
{
    const ThChart *chart = &self->zoomable_chart.chart;
    int step = th_run_scene_step(self->run_scene, shape);
    ThCells cells;
    ThArea area;

    if (step == TH_NONE)
        return;
    if (shape->element->tag == TH_TAG_NODE) {
        draw_node(self, pen, shape, step);
    } else if (shape->element->tag == TH_TAG_LOOP) {
        g_autofree char *turn = th_name_turn(chart->watch, step);
        th_pen_write(pen, TH_FONT_TITLE, turn, th_status_area(shape), 0,
                     *th_color_of(pen->colors, TH_TAG_LOOP));
    } else if (th_live_cells(self, shape, &cells)) {
        th_cells_draw(&cells, pen);
    }
    bool has_breakpoint =
        g_hash_table_contains(chart->watch->breakpoints, th_trace_step(chart->watch->trace, step)->id);
    if ((has_breakpoint || self->zoomable_chart.zoom >= DISTANT_ZOOM) &&
        th_live_breakpoint_area(self, shape, &area))
        draw_breakpoint(pen, th_area_centre(area), has_breakpoint,
                        th_chart_is_pointed_at(chart) &&
                            th_area_contains(area, th_zoomable_chart_to_subject(&self->zoomable_chart,
                                                                                th_chart_pointer(chart))));
}
