/* The agent's care of its workers: starting them, passing on what they print, and noticing their deaths. */
#pragma once

#include "host/worker.h"

#include <poll.h>

#define TH_MAX_CREW_DESCRIPTORS (2 * (TH_MAX_SLOTS + 1) + 1)

typedef struct ThCrew ThCrew;

/* Prints and failures are written to `reports`. It takes over the program. */
ThCrew *th_crew_new(ThBoard *board, ThWriter *reports, ThProgram program, bool is_serial);
void th_crew_free(ThCrew *crew);

/* Returns false and sets errno on failure. */
bool th_crew_hire(ThCrew *crew, ThLane lane);
bool th_crew_is_loaded(const ThCrew *crew);

/* The first ends all but the local worker, which is left idle. The second replaces them. */
void th_crew_stand_down(ThCrew *crew);
bool th_crew_rehire(ThCrew *crew);

/* Idle workers leave in good order; busy ones are killed. */
void th_crew_dismiss(ThCrew *crew);
bool th_crew_is_gone(const ThCrew *crew);

int th_crew_descriptors(const ThCrew *crew, struct pollfd *descriptors);
/* Reports all that has been printed so far, and any deaths. */
void th_crew_tend(ThCrew *crew);
/* In how many milliseconds it must be tended, though no descriptor says so; or -1. */
int th_crew_patience(const ThCrew *crew);

/* These need the board's lock. The first reports the calls that have started or halted since it last did. */
void th_crew_announce(ThCrew *crew, ThWriter *reports);
void th_crew_release(ThCrew *crew, int64_t ticket);
/* `limits` go by routine, in nanoseconds; 0 is for none. */
void th_crew_end_overdue(ThCrew *crew, const int64_t *limits, int n_limits);

/* Does nothing for a job that has not started, or has been announced. */
void th_report_start(ThWriter *reports, ThJob *job);
void th_report_failure(ThWriter *reports, int64_t ticket, ThCause cause, int64_t number, const char *text);
