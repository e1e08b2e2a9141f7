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
    if (message->swap && th_type_is_number(operand->type))
        th_swap_bytes(operand->type, operand->elements, bytes);
    return true;
}

ThCause th_read_packed_call(ThReader *message, ThReceivedCall *call, int64_t *number)
{
    call->routine = th_get_below(message, INT32_MAX);
    call->n_operands = th_get_below(message, TH_MAX_OPERANDS + 1);
    for (int i = 0; i < call->n_operands; i++) {
        bool has_room = read_operand(message, &call->operands[i], call->extents[i]);
        *number = call->operands[i].bytes;
        if (!has_room)
            return TH_CAUSE_MEMORY;
    }
    return message->bad ? TH_CAUSE_PROTOCOL : TH_CAUSE_NONE;
}

static void call_plainly(ThCall *call, const ThReceivedCall *received)
{
    ThStub stub = call->caller->stubs[received->routine];
    void *pointers[TH_MAX_OPERANDS];

    for (int i = 0; i < received->n_operands; i++)
        pointers[i] = received->operands[i].elements;
    if (call->is_setup)
        stub(pointers, received->extents);
    else
        call->cause =
            th_debug_call(stub, received->operands, received->n_operands, received->extents, &call->number);
}

void th_make_packed_call(ThReader *message, ThCall *call)
{
    static ThReceivedCall received;
    const ThRoutineTable *table = call->caller->table;

    call->cause = th_read_packed_call(message, &received, &call->number);
    if (call->cause == TH_CAUSE_NONE && (received.routine >= table->n_routines ||
                                         received.n_operands != table->routines[received.routine].n_operands))
        call->cause = TH_CAUSE_PROTOCOL;
    if (call->cause != TH_CAUSE_NONE)
        return;
    call->routine = &table->routines[received.routine];
    if (call->routine->language == TH_LANGUAGE_PYTHON && call->caller->interpreter[0] == '\0')
        return;
    if (call->routine->is_plain) {
        call_plainly(call, &received);
        return;
    }

    call->arguments = th_call_alloc(call, (size_t)received.n_operands * sizeof *call->arguments);
    for (int i = 0; i < received.n_operands; i++) {
        const ThDebugOperand *operand = &received.operands[i];
        call->arguments[i] = (ThArgument){NULL, received.extents[i], operand->elements, operand->bytes,
                                          th_reader_open(operand->elements, (size_t)operand->bytes)};
    }
    if (th_prepare_call(call))
        th_make_call(call);
}
