#include "host/whole-call.h"

#include <stdlib.h>
#include <sys/mman.h>

static bool read_operand(ThReader *message, ThGuarded *operand, int64_t *extents)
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

ThCause th_make_whole_call(ThReader *message, const ThStub *stubs, bool is_guarded, int64_t *number)
{
    static ThGuarded operands[TH_MAX_OPERANDS];
    static void *pointers[TH_MAX_OPERANDS];
    static int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
    int n_stubs = 0;

    while (stubs[n_stubs])
        n_stubs++;
    ThStub stub = stubs[th_get_below(message, n_stubs)];
    int n_operands = th_get_below(message, TH_MAX_OPERANDS + 1);
    for (int i = 0; i < n_operands; i++) {
        bool has_room = read_operand(message, &operands[i], extents[i]);
        pointers[i] = operands[i].elements;
        *number = operands[i].bytes;
        if (!has_room)
            return TH_CAUSE_MEMORY;
    }
    if (message->bad || !stub)
        return TH_CAUSE_PROTOCOL;
    if (is_guarded)
        return th_call_guarded(stub, operands, n_operands, (const int64_t(*)[TH_MAX_RANK])extents, number);
    stub(pointers, (const int64_t(*)[TH_MAX_RANK])extents);
    return TH_CAUSE_NONE;
}
