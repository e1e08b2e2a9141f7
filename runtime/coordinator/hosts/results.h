/* Taking in the operands that a call returns. */
#pragma once

#include "coordinator/hosts/hosts.h"

/* Reads the rest of a TH_REPORT_RESULTS into the task's results, or sets its refusal if they do not fit. */
void th_take_results(ThHosts *hosts, ThTask *task, ThReader *message);
/* For a call that is done: gives its outputs its results, or blanks them if it has failed, and sets the
 * element that takes a failure. Returns false if the results never came. */
bool th_store_results(ThTask *task);
