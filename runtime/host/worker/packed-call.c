/* Decoding a packed call, and passing its arguments to the routine's stub. */
#include "host/worker/packed-call.h"

#include <stdlib.h>
#include <sys/mman.h>

static bool read_operand(ThReader *message, ThDebugOperand *operand, int64_t *extents)
{
    size_t bytes;

    operand->type = (ThType)th_get_below(message, TH_N_TYPES);
    operand->is_read = th_get(message) != 0;
    operand->is_written = th_get(message) != 0;
    for (int d = 0; d < TH_MAX_RANK; d++)
        extents[d] = th_get(message);
    const void *elements = th_get_blob(message, &bytes);
    operand->bytes = (int64_t)bytes;
    operand->elements = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (operand->elements == MAP_FAILED)
        return false;
    memcpy(operand->elements, elements, bytes);
    if (message->swap)
        th_swap_bytes(operand->type, operand->elements, bytes);
    return true;
}

ThCause th_read_packed_call(ThReader *message, const ThStub *stubs, ThReceivedCall *call, int64_t *number)
{
    int n_stubs = 0;

    while (stubs[n_stubs])
        n_stubs++;
    call->stub = stubs[th_get_below(message, n_stubs)];
    call->n_operands = th_get_below(message, TH_MAX_OPERANDS + 1);
    for (int i = 0; i < call->n_operands; i++) {
        bool has_room = read_operand(message, &call->operands[i], call->extents[i]);
        *number = call->operands[i].bytes;
        if (!has_room)
            return TH_CAUSE_MEMORY;
    }
    return message->bad || !call->stub ? TH_CAUSE_PROTOCOL : TH_CAUSE_NONE;
}

ThCause th_make_packed_call(ThReader *message, const ThStub *stubs, bool is_guarded, int64_t *number)
{
    static ThReceivedCall call;
    const int64_t(*extents)[TH_MAX_RANK] = (const int64_t(*)[TH_MAX_RANK])call.extents;
    void *pointers[TH_MAX_OPERANDS];
    ThCause cause = th_read_packed_call(message, stubs, &call, number);

    if (cause != TH_CAUSE_NONE)
        return cause;
    if (is_guarded)
        return th_debug_call(call.stub, call.operands, call.n_operands, extents, number);
    for (int i = 0; i < call.n_operands; i++)
        pointers[i] = call.operands[i].elements;
    call.stub(pointers, extents);
    return TH_CAUSE_NONE;
}
