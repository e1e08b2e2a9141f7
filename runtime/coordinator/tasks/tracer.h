/* Telling a run's trace what happens. Only a run that has a tracer calls these. Times that are passed in are
 * by the clock of the host that is passed with them. */
#pragma once

#include "coordinator/data/variable.h"
#include "coordinator/status/status.h"
#include "coordinator/tasks/task.h"

typedef struct {
    const ThRunOptions *options;
    const ThStatus *status;
    ThTraceWriter *writer;
    ThLineage *lineage; /* NULL until it has started. */
    int64_t last_flush;
    int64_t last_transfer;
    int *first_lanes;       /* By host, like the next. */
    int64_t *clock_offsets; /* How far ahead of the coordinator's its clock is. */

    int n_variables, n_sections;
    GArray *sections; /* Of int64_t: the fields for the task that is next to be told of. */
    GHashTable
        *shapes; /* From the name, as a pointer, of each array that has been told of to its latest ThView. */
    GHashTable *peaks; /* From a step to the int64_t of the most memory that one of its calls has had. */
    GPtrArray *probes; /* NULL until there is one. See probes.h. */
} ThTracer;

/* Between them, these two write all that is known before the hosts are ready. */
void th_trace_program(const ThRunOptions *options);
ThTracer *th_tracer_new(const ThStatus *status, const double *speeds);
void th_tracer_free(ThTracer *tracer);

/* As the trace has it: from the run's start, by the coordinator's clock. */
int64_t th_tracer_time(const ThTracer *tracer, int host, int64_t time);
int64_t th_tracer_now(const ThTracer *tracer);
int th_tracer_lane(const ThTracer *tracer, int host, int worker);

/* The hosts are ready. It does nothing when they are so again, after a loss. */
void th_tracer_start(ThTracer *tracer);
/* Keeps the file up to date for those who follow it. Returns whether that was due. */
bool th_tracer_tick(ThTracer *tracer, int64_t now);

/* The step in hand uses a box of a variable, in the ways of ThSectionUse; and then it has been given that
 * mark. */
void th_tracer_note_section(ThTracer *tracer, ThVariable *variable, const ThSpan *box, unsigned use);
void th_tracer_write_sections(ThTracer *tracer, ThMark mark);

/* Gives a submitted task, and its outputs, their mark. */
void th_tracer_task(ThTask *task);
/* A node that calls nothing, or the making of a variable, stores what has been read. Returns its mark. */
ThMark th_tracer_assignment(ThTracer *tracer, const ThOrigin *origin);
/* The call, which is about to be told of as started or done, takes these slots beside its worker's. */
void th_tracer_widen(const ThTask *task, const int *slots, int count);
void th_tracer_peak(const ThTask *task, int64_t bytes);
void th_tracer_started(const ThTask *task, int worker, int64_t start);
void th_tracer_done(const ThTask *task, int worker, int64_t start, int64_t duration, int64_t fed);
void th_tracer_reused(const ThTask *task);
/* The task was done at the coordinator, or has failed. */
void th_tracer_ended(const ThTask *task, bool failed);
/* The call is to be tried again, or else its node has taken the failure. */
void th_tracer_failed_try(const ThTask *task, const char *message);
/* For contents that go to the task's host, or that come from there. Returns a tag, as for a part. */
int64_t th_tracer_contents(const ThTask *task, const char *name, int64_t bytes, bool are_results);
/* The step could not be unfolded. */
void th_tracer_failed_step(ThTracer *tracer, const ThOrigin *origin);

/* The part is about to be sent to the task's host. Returns the tag for its receipts. */
int64_t th_tracer_transfer(const ThTask *task, const ThPart *part, int from);
/* Returns false if the receipt is for nothing that was sent. */
bool th_tracer_receipt(ThTracer *tracer, int host, const ThReceipt *receipt, int64_t time);

/* `task` may be NULL. */
void th_tracer_print(ThTracer *tracer, ThTraceStream stream, int host, const ThTask *task, int64_t time,
                     const char *text, size_t bytes);
void th_tracer_event(ThTracer *tracer, int host, const char *text);
void th_tracer_lose_host(ThTracer *tracer, int host);
/* All that has not ended is given up. */
void th_tracer_roll_back(ThTracer *tracer);
