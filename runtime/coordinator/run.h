/* Running a plan on hosts whose agents are already started. This is the coordinator's whole interface. */
#pragma once

#include "coordinator/array.h"
#include "coordinator/error.h"
#include "coordinator/plan.h"
#include "coordinator/trace-writer.h"
#include "protocol/link.h"

#include <signal.h>

typedef struct {
    const char *name;
    int slots;
    int address;   /* Its agent's, for the other agents. */
    double *costs; /* Relative, by routine; infinite for never. */
} ThHostSpec;

typedef struct {
    char *architecture;
    int64_t calls;
    double busy_seconds;
} ThHostStatistics;

typedef struct {
    double seconds;
    int64_t calls;
    int64_t bytes_between_hosts;
    int n_running;
    int n_hosts;
    ThHostStatistics *hosts;
} ThStatistics;

typedef struct {
    const ThPlan *plan;
    const char *library; /* NULL if there are no routines. */
    const char *directory;

    /* By arg. Scalar `in` args are parameters; the others that are read have an array. */
    const ThValue *parameters;
    ThArray *const *inputs;

    /* The link's peers are the hosts' agents. Host 0 is on the user's machine. */
    ThLink *link;
    const ThHostSpec *hosts;
    int n_hosts;
    bool serial;

    /* NULL for no trace. Its outputs and its end are left to the caller. */
    ThTraceWriter *trace;
    const char *program_text, *pool_text;
    bool is_controlled; /* By commands on the standard input. This needs a trace. */

    const volatile sig_atomic_t *interrupted;
    void (*print)(int descriptor, const char *lines, size_t bytes, void *data);
    void (*progress)(const ThStatistics *statistics, void *data);
    void *data;
} ThRunOptions;

typedef struct {
    GPtrArray *outputs; /* Of ThArray, row-major, by arg; NULL for an `in`. */
    ThStatistics statistics;
} ThRunResult;

ThRunResult *th_run(const ThRunOptions *options, GError **error);
void th_run_result_free(ThRunResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThRunResult, th_run_result_free)
