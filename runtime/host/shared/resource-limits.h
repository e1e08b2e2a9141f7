/* Making the most of the limits that `ulimit` has put on a host's processes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The kernel keeps room for a larger stack only in a program that starts with the higher limit. */
#define TH_STACK_BYTES_BEFORE_EXEC (SIZE_MAX > UINT32_MAX ? (size_t)1 << 30 : (size_t)256 << 20)
#define TH_STACK_BYTES_AFTER_EXEC ((size_t)120 << 20)

/* As much of `wanted` as Thence may take of the address space, and still leave most to the routines. */
size_t th_share_of_address_space(size_t wanted);

void th_raise_stack_limit(size_t wanted);
/* A new thread reserves a stack as large as the limit, which is more than hundreds of them can have. */
void th_cap_thread_stacks(void);
