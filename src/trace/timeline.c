/* Binary searches in a trace's indexes of lanes, links and steps. */
#include "trace/timeline.h"

#include "trace/trace-private.h"

static const ThLaneIndex *lane_index(const ThTrace *trace, int lane)
{
    return &g_array_index(th_store_of(trace)->lane_indexes, ThLaneIndex, lane);
}

static const ThLinkIndex *link_index(const ThTrace *trace, int link)
{
    return &g_array_index(th_store_of(trace)->link_indexes, ThLinkIndex, link);
}

static const ThHostIndex *host_index(const ThTrace *trace, int host)
{
    return &g_array_index(th_store_of(trace)->host_indexes, ThHostIndex, host);
}

/* The running total after this many moments. */
static int64_t total_of(const GArray *moments, int count)
{
    return count > 0 ? g_array_index(moments, ThMoment, count - 1).total : 0;
}

int th_lane_seek(const ThTrace *trace, int lane, ThTime time)
{
    return th_count_until(lane_index(trace, lane)->ended, time);
}

int th_lane_task(const ThTrace *trace, int lane, int place)
{
    const ThLaneIndex *index = lane_index(trace, lane);
    int n_ended = index->ended ? (int)index->ended->len : 0;

    if (place >= 0 && place < n_ended)
        return g_array_index(index->ended, ThMoment, place).number;
    return place == n_ended ? index->running : TH_NONE;
}

int th_lane_task_at(const ThTrace *trace, int lane, ThTime time)
{
    int task = th_lane_task(trace, lane, th_lane_seek(trace, lane, time));
    return task != TH_NONE && th_trace_task(trace, task)->start <= time ? task : TH_NONE;
}

ThTime th_lane_busy(const ThTrace *trace, int lane, ThTime time)
{
    int place = th_lane_seek(trace, lane, time);
    int task = th_lane_task(trace, lane, place);
    ThTime so_far = task == TH_NONE ? 0 : MIN(time, trace->end) - th_trace_task(trace, task)->start;

    return total_of(lane_index(trace, lane)->ended, place) + MAX(so_far, 0);
}

int th_link_seek(const ThTrace *trace, int link, ThTime time)
{
    return th_count_until(link_index(trace, link)->arrived, time);
}

int th_link_transfer(const ThTrace *trace, int link, int place)
{
    const ThLinkIndex *index = link_index(trace, link);
    int beyond = place - (int)index->arrived->len;

    if (place < 0 || beyond >= (int)index->travelling->len)
        return TH_NONE;
    return beyond < 0 ? g_array_index(index->arrived, ThMoment, place).number
                      : g_array_index(index->travelling, int, beyond);
}

/* Transfers that left while another was still on its way queue behind it. */
double th_link_bytes(const ThTrace *trace, int link, ThTime time)
{
    const GArray *arrived = link_index(trace, link)->arrived;
    int place = th_count_until(arrived, time);
    double bytes = (double)total_of(arrived, place);

    if (place == (int)arrived->len)
        return bytes;
    const ThTraceTransfer *next = th_trace_transfer(trace, g_array_index(arrived, ThMoment, place).number);
    ThTime start = MAX(next->departure, place > 0 ? g_array_index(arrived, ThMoment, place - 1).time : 0);
    return time > start
               ? bytes + (double)next->bytes * (double)(time - start) / (double)(next->arrival - start)
               : bytes;
}

int64_t th_host_memory(const ThTrace *trace, int host, ThTime time)
{
    const GArray *memory = host_index(trace, host)->memory;
    return total_of(memory, th_count_until(memory, time));
}

int64_t th_host_peak_memory(const ThTrace *trace, int host)
{
    return host_index(trace, host)->peak_memory;
}

int64_t th_host_disk(const ThTrace *trace, int host, ThTime time)
{
    const GArray *disk = host_index(trace, host)->disk;

    return total_of(disk, th_count_until(disk, time));
}

int64_t th_host_peak_disk(const ThTrace *trace, int host)
{
    return host_index(trace, host)->peak_disk;
}

static bool is_within_any(const GArray *spans, int host, ThTime time)
{
    for (guint i = 0; i < spans->len; i++) {
        const ThTraceLoss *span = &g_array_index(spans, ThTraceLoss, i);
        if (span->host == host && span->start <= time && time < span->end)
            return true;
    }
    return false;
}

bool th_host_is_lost(const ThTrace *trace, int host, ThTime time)
{
    return is_within_any(trace->losses, host, time);
}

bool th_host_is_away(const ThTrace *trace, int host, ThTime time)
{
    return is_within_any(trace->absences, host, time);
}

static ThStepCounts count_invocations(const ThTrace *trace, const GArray *invocations, ThTime time)
{
    ThStepCounts counts = {0};

    for (guint i = 0; invocations && i < invocations->len; i++) {
        const ThMoment *known = &g_array_index(invocations, ThMoment, i);
        const GArray *frames = th_trace_block(trace, known->number)->frames;
        const ThTraceFrame *frame =
            frames->len > 0 ? th_trace_frame(trace, g_array_index(frames, int, 0)) : NULL;
        if (!frame || MIN(known->time, frame->start) > time)
            continue;
        if (frame->start > time)
            ++*(frame->n_open == 0 && frame->start == TH_NEVER ? &counts.done : &counts.waiting);
        else if (frame->failed && MIN(frame->end, trace->end) <= time)
            counts.failed++;
        else
            ++*(frame->end <= time ? &counts.done : &counts.running);
    }
    return counts;
}

int64_t th_trace_count_reused(const ThTrace *trace, ThTime time)
{
    int64_t count = 0;

    for (int step = 0; step < (int)trace->steps->len; step++)
        count += th_count_until(th_step_index(th_store_of(trace), step)->reused.times, time);
    return count;
}

ThStepCounts th_step_counts(const ThTrace *trace, int step, ThTime time)
{
    const ThTraceStore *store = th_store_of(trace);
    int64_t past[TH_N_STAGES] = {0}, reused = 0;

    if (th_trace_step(trace, step)->kind == TH_STEP_GRAPH)
        return count_invocations(trace, th_step_index(store, step)->invocations, time);
    for (int inner = step; inner < th_step_index(store, step)->end; inner++) {
        reused += th_count_until(th_step_index(store, inner)->reused.times, time);
        for (int stage = 0; stage < TH_N_STAGES; stage++)
            past[stage] += th_count_until(th_step_index(store, inner)->stages[stage].times, time);
    }
    /* News that a call has started may overtake news that makes it ready. */
    int64_t ready = MAX(past[TH_STAGE_READY], past[TH_STAGE_STARTED]);
    return (ThStepCounts){
        .waiting = MAX(past[TH_STAGE_KNOWN] - ready, 0),
        .ready = ready - past[TH_STAGE_STARTED],
        .running =
            past[TH_STAGE_STARTED] - past[TH_STAGE_DONE] - past[TH_STAGE_FAILED] - past[TH_STAGE_GIVEN_UP],
        .done = past[TH_STAGE_DONE],
        .failed = past[TH_STAGE_FAILED],
        .reused = reused,
    };
}

int th_step_block_at(const ThTrace *trace, int step, ThTime time)
{
    const ThStepIndex *index = th_step_index(th_store_of(trace), step);
    int count = th_count_until(index->blocks, time);

    return count > 0 ? g_array_index(index->blocks, ThMoment, count - 1).number : index->first_block;
}

int th_block_turns(const ThTrace *trace, int block, ThTime time)
{
    return th_count_until(g_hash_table_lookup(th_store_of(trace)->turns, GINT_TO_POINTER(block)), time);
}

/* The nearest events on either side of a time. */
typedef struct {
    ThTime time, before, after;
} Bracket;

static void narrow(Bracket *bracket, ThTime start, ThTime end)
{
    for (int i = 0; i < 2; i++) {
        ThTime event = i == 0 ? start : end;
        if (event < bracket->time)
            bracket->before = MAX(bracket->before, event);
        else if (event > bracket->time)
            bracket->after = MIN(bracket->after, event);
    }
}

static Bracket bracket_of(const ThTrace *trace, ThTime time)
{
    Bracket bracket = {time, 0, trace->end};

    for (int lane = 0; lane < (int)trace->lanes->len; lane++) {
        for (int place = th_lane_seek(trace, lane, time - 1) - 1; place <= th_lane_seek(trace, lane, time);
             place++) {
            int task = th_lane_task(trace, lane, place);
            if (task != TH_NONE)
                narrow(&bracket, th_trace_task(trace, task)->start, th_trace_task(trace, task)->end);
        }
    }
    for (int link = 0; link < (int)trace->links->len; link++) {
        for (int place = th_link_seek(trace, link, time - 1) - 1; place <= th_link_seek(trace, link, time);
             place++) {
            int transfer = th_link_transfer(trace, link, place);
            if (transfer != TH_NONE)
                narrow(&bracket, th_trace_transfer(trace, transfer)->departure,
                       th_trace_transfer(trace, transfer)->arrival);
        }
    }
    return bracket;
}

ThTime th_trace_next_event(const ThTrace *trace, ThTime time)
{
    return bracket_of(trace, time).after;
}

ThTime th_trace_previous_event(const ThTrace *trace, ThTime time)
{
    return bracket_of(trace, time).before;
}

bool th_trace_is_paused(const ThTrace *trace, ThTime time)
{
    int count = th_count_until(trace->pauses, time);
    return count > 0 && time < th_trace_pause(trace, count - 1)->end;
}
