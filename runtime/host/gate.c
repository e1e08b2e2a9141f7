#include "host/gate.h"

#include <errno.h>

#define MOST_ELEMENTS 16

ThGate *th_gate_new(ThBoard *board)
{
    ThGate *gate = th_shared_alloc(board->arena, sizeof *gate);

    if (gate) {
        gate->is_news = false;
        sem_init(&gate->released, true, 0);
    }
    return gate;
}

void th_gate_show(ThGate *gate, int operand, ThType type, const void *elements, const ThView *view)
{
    ThPreview *preview = &gate->previews[operand];
    int most = type == TH_STRING ? TH_PREVIEW_BYTES : MOST_ELEMENTS;

    preview->type = type;
    preview->total = th_view_count(view);
    preview->count = preview->total < most ? (int)preview->total : most;
    if (preview->count > 0)
        th_view_pack(preview->elements, elements, view, th_type_size(type), 0, preview->count);
}

void th_gate_halt(ThGate *gate, ThBoard *board, const ThJob *job, int n_operands)
{
    gate->n_previews = n_operands;
    gate->at_breakpoint = board->halts_at[job->step];
    gate->is_news = true;
    th_board_wake_agent(board);
    while (sem_wait(&gate->released) != 0 && errno == EINTR)
        continue;
}

void th_gate_report(ThGate *gate, const ThJob *job, ThWriter *reports)
{
    if (!atomic_exchange(&gate->is_news, false))
        return;
    TH_PUT_RECORD(reports, TH_REPORT_HALTED, job->ticket, job->worker, gate->at_breakpoint);
    for (const ThPreview *preview = gate->previews; preview < gate->previews + gate->n_previews; preview++) {
        TH_PUT(reports, preview->total, preview->count);
        th_put_bytes(reports, preview->elements, (size_t)preview->count * th_type_size(preview->type));
    }
}
