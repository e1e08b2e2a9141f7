/* Passing each record to the function that takes its kind. */
#include "trace/records/records.h"

ThMoment *th_add_moment(GArray **moments, ThTime time, int number, int64_t amount)
{
    if (!*moments)
        *moments = g_array_new(FALSE, FALSE, sizeof(ThMoment));

    ThMoment last =
        (*moments)->len > 0 ? g_array_index(*moments, ThMoment, (*moments)->len - 1) : (ThMoment){0};
    ThMoment moment = {MAX(time, last.time), last.total + amount, number};
    g_array_append_val(*moments, moment);
    return &g_array_index(*moments, ThMoment, (*moments)->len - 1);
}

static void take_now(ThTraceStore *store, ThFields *fields)
{
    th_field_time(store, fields);
}

void th_take_record(ThTraceStore *store, int64_t kind, ThFields *fields)
{
    typedef enum { ANY_TIME, BEFORE_START, AFTER_START } Place;
    static const struct {
        void (*take)(ThTraceStore *store, ThFields *fields);
        Place place;
    } records[TH_N_RECORDS] = {
        [TH_RECORD_PROGRAM] = {th_take_program, BEFORE_START},
        [TH_RECORD_HOST] = {th_take_host, BEFORE_START},
        [TH_RECORD_STEP] = {th_take_step, BEFORE_START},
        [TH_RECORD_HOST_READY] = {th_take_host_ready},
        [TH_RECORD_START] = {th_take_start, BEFORE_START},
        [TH_RECORD_NOW] = {take_now},
        [TH_RECORD_BLOCK] = {th_take_block, AFTER_START},
        [TH_RECORD_FRAME] = {th_take_frame, AFTER_START},
        [TH_RECORD_TASK] = {th_take_task, AFTER_START},
        [TH_RECORD_STARTED] = {th_take_started, AFTER_START},
        [TH_RECORD_ENDED] = {th_take_ended, AFTER_START},
        [TH_RECORD_TRANSFER] = {th_take_transfer, AFTER_START},
        [TH_RECORD_MOVED] = {th_take_moved, AFTER_START},
        [TH_RECORD_MEMORY] = {th_take_memory},
        [TH_RECORD_PRINT] = {th_take_print},
        [TH_RECORD_HOST_LOST] = {th_take_host_lost},
        [TH_RECORD_PAUSE] = {th_take_pause, AFTER_START},
        [TH_RECORD_HALT] = {th_take_halt, AFTER_START},
        [TH_RECORD_RELEASE] = {th_take_release, AFTER_START},
        [TH_RECORD_FINISHED] = {th_take_finished, AFTER_START},
        [TH_RECORD_OUTPUT] = {th_take_output, AFTER_START},
        [TH_RECORD_END] = {th_take_end},
        [TH_RECORD_CAPACITY] = {th_take_capacity, BEFORE_START},
        [TH_RECORD_ROLLBACK] = {th_take_rollback},
        [TH_RECORD_PREDICTION] = {th_take_prediction, BEFORE_START},
        [TH_RECORD_FAILED_TRY] = {th_take_failed_try, AFTER_START},
        [TH_RECORD_TABLE] = {th_take_table, AFTER_START},
        [TH_RECORD_VARIABLE] = {th_take_variable, AFTER_START},
        [TH_RECORD_SECTIONS] = {th_take_sections, AFTER_START},
        [TH_RECORD_PROBE] = {th_take_probe},
        [TH_RECORD_SAMPLE] = {th_take_probe_sample, AFTER_START},
        [TH_RECORD_HALT_SAMPLE] = {th_take_halt_sample, AFTER_START},
        [TH_RECORD_LANES] = {th_take_lanes, AFTER_START},
        [TH_RECORD_AWAY] = {th_take_away, ANY_TIME},
        [TH_RECORD_REUSED] = {th_take_reused, AFTER_START},
        [TH_RECORD_PEAK] = {th_take_peak, AFTER_START},
        [TH_RECORD_GRAPH] = {th_take_graph, BEFORE_START},
    };

    if (kind >= TH_N_RECORDS || !records[kind].take)
        return;
    if (records[kind].place == (store->public.has_started ? BEFORE_START : AFTER_START))
        fields->bad = true;
    else
        records[kind].take(store, fields);
}
