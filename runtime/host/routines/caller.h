/* Making a call of a routine that is not plain: one in Python, a script, or one in C or Fortran that has
 * files or arrays of strings, or writes a string. */
#pragma once

#include "host/routines/call.h"

/* The call has its caller, its routine and its flags. Its arguments have their extents, and their numbers or
 * their values. The first does what is not to count towards the call's time. After the second the call has
 * either a cause or its results, and then it is to be cleared. */
bool th_prepare_call(ThCall *call);
void th_make_call(ThCall *call);

/* The most that the last call of a routine has had, in whichever process made it. */
int64_t th_caller_take_peak_memory(const ThCaller *caller, int routine);

void th_caller_clear(ThCaller *caller);
