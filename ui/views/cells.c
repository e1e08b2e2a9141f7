/* Laying out a block's instances as cells, and finding the one at a point. */
#include "views/cells.h"

#define MOST_PITCH 20
/* Smaller cells have no gaps, outlines or signs. */
#define DETAILED_PITCH 6

struct ThNesting {
    GHashTable *by_step; /* To a table from the outer fan's frame to the block, plus one. */
    guint n_blocks;
};

typedef struct {
    int row, column;
} Cell;

ThNesting *th_nesting_new(void)
{
    ThNesting *nesting = g_new0(ThNesting, 1);

    nesting->by_step = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return nesting;
}

void th_nesting_free(ThNesting *nesting)
{
    g_hash_table_unref(nesting->by_step);
    g_free(nesting);
}

static bool is_fan_in_fan(const ThTrace *trace, int step)
{
    const ThTraceStep *record = th_trace_step(trace, step);

    return record->kind == TH_STEP_FAN && record->parent != TH_NONE &&
           th_trace_step(trace, record->parent)->kind == TH_STEP_FAN;
}

static GHashTable *runs_of(ThNesting *nesting, int step)
{
    if (!g_hash_table_contains(nesting->by_step, GINT_TO_POINTER(step)))
        g_hash_table_insert(nesting->by_step, GINT_TO_POINTER(step), g_hash_table_new(NULL, NULL));
    return g_hash_table_lookup(nesting->by_step, GINT_TO_POINTER(step));
}

static void catch_up(ThNesting *nesting, const ThTrace *trace)
{
    while (nesting->n_blocks < trace->blocks->len) {
        const ThTraceBlock *block = th_trace_block(trace, (int)nesting->n_blocks++);
        if (is_fan_in_fan(trace, block->step))
            g_hash_table_insert(runs_of(nesting, block->step), GINT_TO_POINTER(block->frame),
                                GUINT_TO_POINTER(nesting->n_blocks));
    }
}

static int64_t length_of(const ThTrace *trace, int block)
{
    const ThTraceBlock *record = block == TH_NONE ? NULL : th_trace_block(trace, block);
    return record ? MIN(MAX(record->n_planned, (int64_t)record->frames->len), INT32_MAX) : 0;
}

static int frame_in(const ThTrace *trace, int block, int64_t place)
{
    const GArray *frames = block == TH_NONE ? NULL : th_trace_block(trace, block)->frames;
    return frames && place >= 0 && place < frames->len ? g_array_index(frames, int, place) : TH_NONE;
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int64_t place_of(const ThTrace *trace, int frame)
{
    guint place = 0;

    g_array_binary_search(th_trace_block(trace, th_trace_frame(trace, frame)->block)->frames, &frame,
                          compare_numbers, &place);
    return place;
}

static int outer_frame(const ThTrace *trace, int frame)
{
    return th_trace_block(trace, th_trace_frame(trace, frame)->block)->frame;
}

/* The run of the inner fan in that instance of the outer one. */
static int inner_block(const ThCells *cells, int64_t instance)
{
    int frame = frame_in(cells->watch->trace, cells->block, instance);
    return GPOINTER_TO_INT(
               g_hash_table_lookup(runs_of(cells->nesting, cells->step), GINT_TO_POINTER(frame))) -
           1;
}

static int64_t divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

static int fitting(double length, double pitch)
{
    return MAX((int)(length / pitch + 1e-6), 1);
}

static void wrap(ThCells *cells, int64_t count, double least_pitch)
{
    ThArea area = cells->area;

    cells->pitch = fmin(MOST_PITCH, area.height);
    for (int n_rows = 1;; n_rows++) {
        cells->pitch = fmax(fmin(cells->pitch, area.height / n_rows), least_pitch);
        double pitch = fmin(cells->pitch, area.width / (double)divide_up(count, n_rows));
        if (pitch >= fmax(area.height / (n_rows + 1), least_pitch))
            cells->pitch = pitch;
        cells->n_columns = fitting(area.width, cells->pitch);
        if (cells->pitch <= least_pitch || (int64_t)cells->n_columns * n_rows >= count)
            break;
    }
    cells->stride = divide_up(count, (int64_t)cells->n_columns * fitting(area.height, cells->pitch));
    cells->n_rows = (int)divide_up(count, cells->stride * cells->n_columns);
}

static void tabulate(ThCells *cells, int64_t n_instances, double least_pitch)
{
    ThArea area = cells->area;
    int64_t longest = 1;

    cells->row_stride = divide_up(n_instances, fitting(area.height, least_pitch));
    cells->n_rows = (int)divide_up(n_instances, cells->row_stride);
    for (int row = 0; row < cells->n_rows; row++)
        longest = MAX(longest, length_of(cells->watch->trace, inner_block(cells, row * cells->row_stride)));
    cells->stride = divide_up(longest, fitting(area.width, least_pitch));
    cells->n_columns = (int)divide_up(longest, cells->stride);
    cells->pitch = fmin(MOST_PITCH, fmin(area.width / cells->n_columns, area.height / cells->n_rows));
}

ThCells th_cells_of(const ThWatch *watch, ThNesting *nesting, int step, ThArea area, double least_pitch)
{
    const ThTrace *trace = watch->trace;
    bool has_rows = is_fan_in_fan(trace, step);
    int block = th_step_block_at(trace, has_rows ? th_trace_step(trace, step)->parent : step, watch->cursor);
    ThCells cells = {watch, nesting, step, block, has_rows, area, .pitch = 1, .row_stride = 1, .stride = 1};
    int64_t count = length_of(trace, block);

    catch_up(nesting, trace);
    if (count > 0)
        (has_rows ? tabulate : wrap)(&cells, count, least_pitch);
    return cells;
}

/* Returns false if the cell stands for no instance. One that is only planned has no frame. */
static bool look_up(const ThCells *cells, Cell cell, int *frame)
{
    int block = cells->has_rows ? inner_block(cells, cell.row * cells->row_stride) : cells->block;
    int64_t place =
        (cell.column + (cells->has_rows ? 0 : (int64_t)cell.row * cells->n_columns)) * cells->stride;

    *frame = frame_in(cells->watch->trace, block, place);
    return place < length_of(cells->watch->trace, block);
}

static Cell cell_of(const ThCells *cells, int frame)
{
    const ThTrace *trace = cells->watch->trace;
    int place = (int)(place_of(trace, frame) / cells->stride);

    if (cells->has_rows)
        return (Cell){(int)(place_of(trace, outer_frame(trace, frame)) / cells->row_stride),
                      MIN(place, cells->n_columns - 1)};
    return (Cell){place / cells->n_columns, place % cells->n_columns};
}

static ThArea area_of(const ThCells *cells, Cell cell)
{
    double side = cells->pitch * (cells->pitch >= DETAILED_PITCH ? 0.86 : 1);

    return (ThArea){cells->area.x + cell.column * cells->pitch, cells->area.y + cell.row * cells->pitch, side,
                    side};
}

/* An instance that is running, or has failed, speaks for any others in its cell. It is the present or the
 * last of some worker, so there are two places to look for each. */
static int count_notable(const ThCells *cells)
{
    return cells->stride > 1 || cells->row_stride > 1 ? 2 * (int)cells->watch->trace->lanes->len : 0;
}

static int notable_frame(const ThCells *cells, int number)
{
    const ThWatch *watch = cells->watch;
    int lane = number / 2, place = th_lane_seek(watch->trace, lane, watch->cursor) - number % 2;
    int frame = th_cells_frame_of(cells, th_lane_task(watch->trace, lane, place));
    ThState state = th_frame_state(watch, frame);

    return state == TH_STATE_WAITING || state == TH_STATE_DONE ? TH_NONE : frame;
}

static int frame_shown(const ThCells *cells, Cell cell)
{
    int shown;

    look_up(cells, cell, &shown);
    for (int i = 0; i < count_notable(cells) && th_frame_state(cells->watch, shown) != TH_STATE_FAILED; i++) {
        int frame = notable_frame(cells, i);
        if (frame != TH_NONE && cell_of(cells, frame).row == cell.row &&
            cell_of(cells, frame).column == cell.column)
            shown = frame;
    }
    return shown;
}

int th_cells_frame_at(const ThCells *cells, ThSpot point)
{
    ThArea used = {cells->area.x, cells->area.y, cells->n_columns * cells->pitch,
                   cells->n_rows * cells->pitch};

    if (!th_area_contains(used, point))
        return TH_NONE;
    return frame_shown(
        cells, (Cell){(int)((point.y - used.y) / cells->pitch), (int)((point.x - used.x) / cells->pitch)});
}

int th_cells_frame_of(const ThCells *cells, int task)
{
    const ThTrace *trace = cells->watch->trace;
    int frame = task == TH_NONE ? TH_NONE : th_trace_task(trace, task)->frame;

    while (frame != TH_NONE &&
           th_trace_block(trace, th_trace_frame(trace, frame)->block)->step != cells->step)
        frame = outer_frame(trace, frame);
    if (frame == TH_NONE)
        return TH_NONE;
    int shown = cells->has_rows ? outer_frame(trace, frame) : frame;
    return th_trace_frame(trace, shown)->block == cells->block ? frame : TH_NONE;
}

int th_cells_frame_beside(const ThCells *cells, int frame, bool forwards)
{
    const ThTrace *trace = cells->watch->trace;
    int way = forwards || frame == TH_NONE ? 1 : -1;

    if (!cells->has_rows)
        return frame_in(trace, cells->block, frame == TH_NONE ? 0 : place_of(trace, frame) + way);

    int64_t row = frame == TH_NONE ? -1 : place_of(trace, outer_frame(trace, frame));
    if (frame != TH_NONE)
        frame = frame_in(trace, inner_block(cells, row), place_of(trace, frame) + way);
    for (row += way; frame == TH_NONE && frame_in(trace, cells->block, row) != TH_NONE; row += way) {
        int block = inner_block(cells, row);
        frame = frame_in(trace, block, way > 0 ? 0 : length_of(trace, block) - 1);
    }
    return frame;
}

ThState th_frame_state(const ThWatch *watch, int frame)
{
    const ThTraceFrame *record = frame == TH_NONE ? NULL : th_trace_frame(watch->trace, frame);

    if (!record || record->start > watch->cursor)
        return TH_STATE_WAITING;
    if (record->end <= watch->cursor)
        return record->failed                                  ? TH_STATE_FAILED
               : record->has_reused && record->host == TH_NONE ? TH_STATE_REUSED
                                                               : TH_STATE_DONE;
    if (th_watch_is_over(watch))
        return record->failed ? TH_STATE_FAILED : TH_STATE_STOPPED;
    return TH_STATE_RUNNING;
}

/* A call counts at both its ends, since one that failed may have no length. */
static int call_within(const ThTrace *trace, int frame, ThTime time)
{
    for (int lane = 0; lane < (int)trace->lanes->len; lane++) {
        int task = th_lane_task(trace, lane, th_lane_seek(trace, lane, time - 1));
        if (task == TH_NONE || th_trace_task(trace, task)->start > time ||
            th_trace_task(trace, task)->kind != TH_TRACE_CALL)
            continue;
        for (int outer = th_trace_task(trace, task)->frame; outer != TH_NONE;
             outer = outer_frame(trace, outer)) {
            if (outer == frame)
                return task;
        }
    }
    return TH_NONE;
}

int th_frame_task(const ThWatch *watch, int frame)
{
    int task = call_within(watch->trace, frame, watch->cursor);
    ThTime start = th_trace_frame(watch->trace, frame)->start;

    return task != TH_NONE || start == TH_NEVER ? task : call_within(watch->trace, frame, start);
}

/* An instance is empty before it starts, has a dot while it runs, and is full once it is done. */
static void draw_cell(const ThCells *cells, const ThPen *pen, Cell cell, int frame)
{
    const ThWatch *watch = cells->watch;
    ThState state = th_frame_state(watch, frame);
    ThArea area = area_of(cells, cell);
    int host = state == TH_STATE_WAITING ? TH_NONE : th_trace_frame(watch->trace, frame)->host;
    GdkRGBA colour = host == TH_NONE ? pen->colors->wire : th_host_colour(watch, host);
    bool is_detailed = cells->pitch >= DETAILED_PITCH;
    double radius = is_detailed ? area.width / 6 : 0;

    if (state == TH_STATE_FAILED)
        colour = pen->colors->error;
    else if (watch->focus.task == TH_NONE && watch->focus.host != TH_NONE && watch->focus.host != host)
        colour = th_mix(&pen->colors->background, &colour, 0.25F);

    if (state == TH_STATE_WAITING) {
        th_pen_fill(pen, area, radius, th_faded(&pen->colors->wire, 0.2));
    } else if (state == TH_STATE_DONE) {
        th_pen_fill(pen, area, radius, colour);
    } else if (state == TH_STATE_REUSED) {
        th_pen_fill(pen, area, 0, pen->colors->card);
        th_pen_hatch(pen, area, pen->colors->dim);
    } else if (!is_detailed) {
        th_pen_fill(pen, area, 0, state == TH_STATE_FAILED ? colour : pen->colors->text);
    } else {
        th_pen_fill(pen, area, radius, pen->colors->card);
        th_pen_outline(pen, area, radius, colour, fmin(area.width / 6, 2));
        cairo_save(pen->cr);
        cairo_translate(pen->cr, th_area_centre(area).x, th_area_centre(area).y);
        cairo_scale(pen->cr, area.width / (1.6 * TH_SIGN_SIZE), area.width / (1.6 * TH_SIGN_SIZE));
        th_draw_sign(pen, state, (ThSpot){0, 0});
        cairo_restore(pen->cr);
    }
}

static void draw_notable(const ThCells *cells, const ThPen *pen)
{
    for (int i = 0; i < count_notable(cells); i++) {
        int frame = notable_frame(cells, i);
        if (frame != TH_NONE)
            draw_cell(cells, pen, cell_of(cells, frame), frame_shown(cells, cell_of(cells, frame)));
    }
}

void th_cells_draw(const ThCells *cells, const ThPen *pen)
{
    int frame;

    for (int row = 0; row < cells->n_rows; row++) {
        for (int column = 0; column < cells->n_columns && look_up(cells, (Cell){row, column}, &frame);
             column++)
            draw_cell(cells, pen, (Cell){row, column}, frame);
    }
    draw_notable(cells, pen);
    frame = th_cells_frame_of(cells, cells->watch->focus.task);
    if (frame != TH_NONE)
        th_pen_outline(pen, th_area_inset(area_of(cells, cell_of(cells, frame)), -2), 3, pen->colors->text,
                       2);
}
