/* Asking the kernel's scheduler for a short time slice. */
#include "protocol/promptness.h"

#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LEAST_SLICE_NANOSECONDS 100000
#define RESET_ON_FORK 1

/* struct sched_attr, which glibc 2.36 lacks. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice, deadline, period;
} Attributes;

void th_wake_promptly(void)
{
    Attributes attributes = {0};

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice = LEAST_SLICE_NANOSECONDS;
    attributes.flags |= RESET_ON_FORK;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
