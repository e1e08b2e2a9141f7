/* How a recorded run would go on other hosts. The real coordinator places its calls; the rest is modelled. */
#pragma once

#include "predict/recording.h"
#include "predict/scenario.h"

typedef struct {
    int n_hosts, n_slots;
    double seconds;
    int64_t calls, bytes_between_hosts;
    double work;              /* The time of all the calls, at speed 1. */
    double least_by_work;     /* No run could be shorter, with these slots; */
    double least_by_path;     /* or with any number of the fastest. */
    double placement_seconds; /* What the coordinator's own code really took. */
} ThPrediction;

/* `trace_path` may be NULL. */
bool th_predict(const ThRecording *recording, const ThScenario *scenario, const char *trace_path,
                ThPrediction *prediction, GError **error);
