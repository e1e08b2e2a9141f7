/* The agent's care of its workers: starting them, passing on what they print, and noticing their deaths. */
#pragma once

#include "host/worker/worker.h"

#include <poll.h>

#define TH_MAX_SUPERVISOR_DESCRIPTORS (2 * TH_MAX_WORKERS + 1)

typedef struct ThSupervisor ThSupervisor;

/* Prints and failures are written to `reports`. It takes over the program. */
ThSupervisor *th_supervisor_new(ThJobTable *job_table, ThWriter *reports, ThProgram program);
void th_supervisor_free(ThSupervisor *supervisor);

/* The crew may be NULL. Returns false and sets errno on failure. */
bool th_supervisor_start_worker(ThSupervisor *supervisor, ThLane lane, ThCrew *crew);
bool th_supervisor_all_loaded(const ThSupervisor *supervisor);

/* The first ends all but the local worker, which is left idle. The second replaces them. */
void th_supervisor_stop_shared_workers(ThSupervisor *supervisor);
bool th_supervisor_restart_workers(ThSupervisor *supervisor);

/* Idle workers leave in good order; busy ones are killed. */
void th_supervisor_stop_workers(ThSupervisor *supervisor);
bool th_supervisor_all_gone(const ThSupervisor *supervisor);

int th_supervisor_descriptors(const ThSupervisor *supervisor, struct pollfd *descriptors);
/* Reports all that has been printed so far, and any deaths. */
void th_supervisor_poll(ThSupervisor *supervisor);
/* In how many milliseconds it must be tended, though no descriptor says so; or -1. */
int th_supervisor_timeout(const ThSupervisor *supervisor);

/* These need the job table's lock. The first reports the calls that have started or halted since it last did.
 */
void th_supervisor_report_starts(ThSupervisor *supervisor, ThWriter *reports);
void th_supervisor_release(ThSupervisor *supervisor, int64_t ticket);
/* Only for routines in C and Fortran: a worker itself ends a script or a Python that is overdue. */
void th_supervisor_end_overdue(ThSupervisor *supervisor);

/* Does nothing for a job that has not started, or has been announced. */
void th_report_start(ThWriter *reports, ThJob *job);
/* Does nothing unless the job takes several slots, and its start is yet to be announced. */
void th_report_slots(ThWriter *reports, const ThJob *job);
void th_report_failure(ThWriter *reports, int64_t ticket, ThCause cause, int64_t number, const char *text);
