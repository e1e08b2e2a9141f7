/* A finished run's trace, as a script for scripted runs. */
#pragma once

#include "coordinator/scripted-run.h"
#include "trace/trace.h"

typedef struct {
    ThTrace *trace;
    ThScript script;     /* Its scripted tasks are the trace's tasks. */
    GPtrArray *routines; /* Their names, by the script's numbers. */
    GArray *steps;       /* Of int, likewise: the first that calls each. */
} ThRecording;

ThRecording *th_recording_load(const char *path, GError **error);
void th_recording_free(ThRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThRecording, th_recording_free)

/* What a task would take on a host of speed 1. */
double th_recording_seconds(const ThRecording *recording, int task);

/* predicted-trace.c. What a predicted trace has from the recorded one: before the hosts; after them; each
 * task, as it is found; and at the end. */
void th_copy_program(ThTraceWriter *writer, const ThTrace *trace, const char *pool_text);
void th_copy_blocks(ThTraceWriter *writer, const ThTrace *trace);
void th_copy_task(ThTraceWriter *writer, const ThRecording *recording, int task, ThTime time);
void th_copy_outputs(ThTraceWriter *writer, const ThTrace *trace);
