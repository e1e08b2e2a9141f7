/* Holding a worker before its call, and showing the agent its operands. */
#include "host/shared/halt-point.h"

#include <errno.h>

#define MOST_ELEMENTS 16

ThHaltPoint *th_halt_point_new(ThJobTable *job_table)
{
    ThHaltPoint *halt_point = th_shared_alloc(job_table->arena, sizeof *halt_point);

    if (halt_point) {
        halt_point->is_news = false;
        sem_init(&halt_point->released, true, 0);
    }
    return halt_point;
}

void th_halt_point_show(ThHaltPoint *halt_point, int operand, ThType type, const void *elements,
                        const ThView *view)
{
    ThPreview *preview = &halt_point->previews[operand];

    preview->type = type;
    preview->total = th_view_count(view);
    preview->count = preview->total < MOST_ELEMENTS ? (int)preview->total : MOST_ELEMENTS;
    if (preview->count > 0)
        th_view_pack(preview->elements, elements, view, th_type_size(type), 0, preview->count);
}

void th_halt_point_halt(ThHaltPoint *halt_point, ThJobTable *job_table, const ThJob *job, int n_operands)
{
    halt_point->n_previews = n_operands;
    halt_point->at_breakpoint = job_table->halts_at[job->step];
    halt_point->is_news = true;
    th_job_table_wake_agent(job_table);
    while (sem_wait(&halt_point->released) != 0 && errno == EINTR)
        continue;
}

void th_halt_point_report(ThHaltPoint *halt_point, const ThJob *job, ThWriter *reports)
{
    if (!atomic_exchange(&halt_point->is_news, false))
        return;
    TH_PUT_RECORD(reports, TH_REPORT_HALTED, job->ticket, job->worker, halt_point->at_breakpoint);
    for (const ThPreview *preview = halt_point->previews;
         preview < halt_point->previews + halt_point->n_previews; preview++) {
        TH_PUT(reports, preview->total, preview->count);
        th_put_bytes(reports, preview->elements, (size_t)preview->count * th_type_size(preview->type));
    }
    th_put_words(reports, job->samples, job->n_sample_words);
    th_put(reports, 0);
}
