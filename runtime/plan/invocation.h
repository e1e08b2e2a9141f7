/* One call of a graph. The frames of its run and their tasks share it, and the tasks may outlive the frames.
 */
#pragma once

#include "plan/plan.h"

typedef struct ThInvocation {
    int references;
    int depth; /* 0 for the program that is run, which has no caller. */
    struct ThInvocation *outer;
    const ThStep *caller;
    int64_t *indices;     /* The caller's. */
    ThValue parameters[]; /* By arg. */
} ThInvocation;

ThInvocation *th_invocation_new(const ThGraph *graph);
/* For a call by that step, in `outer`. */
ThInvocation *th_invocation_new_within(ThInvocation *outer, const ThStep *caller, const int64_t *indices);
void th_invocation_free(ThInvocation *invocation);

/* Both take NULL. */
static inline ThInvocation *th_invocation_ref(ThInvocation *invocation)
{
    if (invocation)
        invocation->references++;
    return invocation;
}

static inline void th_invocation_unref(ThInvocation *invocation)
{
    if (invocation && --invocation->references == 0)
        th_invocation_free(invocation);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThInvocation, th_invocation_unref)

/* Lines to follow a message, each starting with a newline, that say how the run came there. */
char *th_invocation_describe(const ThInvocation *invocation);
