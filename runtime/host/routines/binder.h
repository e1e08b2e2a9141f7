/* Moving args into a routine's own memory, and back. See protocol/binding.h. */
#pragma once

#include "protocol/binding.h"

/* It must not return. */
typedef void (*ThFatalFailure)(ThCause cause, int64_t number, const char *text);

/* Gives a loaded library its binder, if it needs one. */
void th_install_binder(void *library, ThFatalFailure fatal_failure);
