/* Sizing stacks and the arena within the limits on the stack and the address space. */
#include "host/shared/resource-limits.h"

#include <pthread.h>
#include <sys/resource.h>

#define PARTS_OF_ADDRESS_SPACE 16
#define THREAD_STACK_BYTES (SIZE_MAX > UINT32_MAX ? (size_t)64 << 20 : (size_t)8 << 20)
#define USUAL_STACK_BYTES ((size_t)8 << 20)

size_t th_share_of_address_space(size_t wanted)
{
    struct rlimit space;

    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur == RLIM_INFINITY)
        return wanted;
    return space.rlim_cur / PARTS_OF_ADDRESS_SPACE < wanted
               ? (size_t)(space.rlim_cur / PARTS_OF_ADDRESS_SPACE)
               : wanted;
}

void th_raise_stack_limit(size_t wanted)
{
    struct rlimit stack;
    rlim_t bytes = th_share_of_address_space(wanted);

    if (getrlimit(RLIMIT_STACK, &stack) != 0 || stack.rlim_cur >= bytes)
        return;
    stack.rlim_cur = bytes < stack.rlim_max ? bytes : stack.rlim_max;
    setrlimit(RLIMIT_STACK, &stack);
}

void th_cap_thread_stacks(void)
{
    size_t cap = th_share_of_address_space(SIZE_MAX) == SIZE_MAX ? THREAD_STACK_BYTES : USUAL_STACK_BYTES;
    pthread_attr_t attributes;
    size_t bytes;

    if (pthread_getattr_default_np(&attributes) != 0)
        return;
    pthread_attr_getstacksize(&attributes, &bytes);
    /* Any other size is the user's own choice. */
    if (bytes > cap && bytes <= th_share_of_address_space(TH_STACK_BYTES_BEFORE_EXEC) + USUAL_STACK_BYTES &&
        pthread_attr_setstacksize(&attributes, cap) == 0)
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}
