/* Keeping what a call does to its process from reaching the calls after it, or the other workers. */
#pragma once

#include <fenv.h>

/* From here on, a child that a routine forks has its own copy of the arrays, as in any program. */
void th_watch_for_forks(void);
/* Such a child may return from the routine, and would then be a second worker under the same name. */
void th_end_forked_child(void);

/* Brings back a rounding mode and its traps, and lowers the flags of exceptions. The flag for an inexact
 * result is left, since nearly every call raises it and lowering it is slow. */
static inline void th_reset_floating_point(const femode_t *mode)
{
    if (fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT))
        feclearexcept(FE_ALL_EXCEPT);
    fesetmode(mode);
}
