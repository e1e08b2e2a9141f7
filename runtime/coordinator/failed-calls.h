/* What becomes of a call that fails: it is tried again, or its node takes the failure, or the run goes on
 * without it, or the run fails. */
#pragma once

#include "coordinator/layers.h"

/* The task may be any that a host has. Takes over the message. */
void th_handle_failure(ThRun *run, ThTask *task, ThCause cause, int64_t number, char *message);
