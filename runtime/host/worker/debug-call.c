/* Copying a call's operands, marking its outputs, and looking afterwards for what it did wrong. */
#include "host/worker/debug-call.h"

#include "host/shared/store.h"

#include <stdlib.h>

/* Repeated, this is a NaN of either precision, which stays what it is through arithmetic. */
#define UNSET UINT32_C(0x7ffca5a5)

static void *copy_in(const ThDebugOperand *operand)
{
    size_t bytes = (size_t)operand->bytes;
    void *copy;

    if (posix_memalign(&copy, TH_ALIGNMENT, bytes > 0 ? bytes : 1) != 0)
        return NULL;
    if (operand->is_read)
        return memcpy(copy, operand->elements, bytes);
    memset(copy, 0, bytes);
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
        ((uint32_t *)copy)[i] = UNSET;
    return copy;
}

int64_t th_find_change(const ThDebugOperand *operand, const char *copy)
{
    if (memcmp(copy, operand->elements, (size_t)operand->bytes) == 0)
        return -1;
    int64_t offset = 0;
    while (copy[offset] == ((const char *)operand->elements)[offset])
        offset++;
    return offset;
}

/* Returns an offset, or -1. It goes by whole numbers, or by four bytes of narrower ones: any less could be a
 * result by chance. */
static int64_t find_unset(const ThDebugOperand *operand, const uint32_t *copy)
{
    int64_t width = th_type_size(operand->type) >= sizeof(int64_t) && operand->type != TH_COMPLEX64 ? 2 : 1;

    for (int64_t i = 0; i + width <= operand->bytes / (int64_t)sizeof *copy; i += width) {
        if (copy[i] == UNSET && copy[i + width - 1] == UNSET)
            return i * (int64_t)sizeof *copy;
    }
    return -1;
}

static ThCause copy_out(const ThDebugOperand *operand, const void *copy, int place, int64_t *number)
{
    int64_t offset = !operand->is_written ? th_find_change(operand, copy)
                     : operand->is_read   ? -1
                                          : find_unset(operand, copy);

    if (offset >= 0) {
        *number = th_element_number(operand, place, offset);
        return operand->is_written ? TH_CAUSE_UNSET_OUTPUT : TH_CAUSE_CHANGED_INPUT;
    }
    if (operand->is_written)
        memcpy(operand->elements, copy, (size_t)operand->bytes);
    return TH_CAUSE_NONE;
}

ThCause th_debug_call(ThStub stub, const ThDebugOperand *operands, int n_operands,
                      const int64_t (*extents)[TH_MAX_RANK], int64_t *number)
{
    void *copies[TH_MAX_OPERANDS];
    ThCause cause = TH_CAUSE_NONE;
    int n_copies = 0;

    while (n_copies < n_operands && (copies[n_copies] = copy_in(&operands[n_copies])))
        n_copies++;
    if (n_copies == n_operands) {
        stub(copies, extents);
    } else {
        cause = TH_CAUSE_MEMORY;
        *number = operands[n_copies].bytes;
    }
    for (int i = 0; i < n_copies; i++) {
        if (cause == TH_CAUSE_NONE)
            cause = copy_out(&operands[i], copies[i], i, number);
        free(copies[i]);
    }
    return cause;
}
