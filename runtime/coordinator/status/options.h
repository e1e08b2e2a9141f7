/* All that a run is given: its plan, its inputs, its hosts, and its ways of telling the user. */
#pragma once

#include "base/array.h"
#include "coordinator/status/statistics.h"
#include "coordinator/tracing/trace-writer.h"
#include "link/link.h"
#include "plan/packed-call.h"
#include "plan/routine-table.h"

#include <signal.h>

typedef struct ThCheckpoint ThCheckpoint;
typedef struct ThCosts ThCosts;
typedef struct ThPolicy ThPolicy;
typedef struct ThReuseOptions ThReuseOptions;

typedef struct {
    const char *name, *architecture;
    int slots; /* May be 0 for the first host, which then only keeps inputs and runs local routines. */
    bool shares_cores; /* It leaves slots idle while the user's other runs need the cores. */
    int address;       /* As link.h has it. It is 0 while a run that has a restarter has lost the host. */
    const char *library,
        *directory;            /* On that host. The first is NULL if it is to run no compiled routine. */
    const char *built_library; /* The same file, on this machine. */
    const char *machine;       /* The same for hosts that have the same processors. */
    const char *interpreter;   /* Python's, on that host; NULL if it is to run no Python. */
    int64_t memory;
    const char *const *gpus; /* Their names in CUDA_VISIBLE_DEVICES. */
    int n_gpus;
    bool sees_files;   /* It can open the coordinator's, and has the same byte order. */
    const char *route; /* "ssh", "srun" or the like, if only a stream leads to it; otherwise NULL. */

    const char *ip_address; /* At which PVM's other hosts reach it, or NULL. */
    /* For one that a supplier brings and takes away. */
    bool is_supplied, is_away;
    double idle_seconds; /* After so long without work it is to go. */
} ThHostSpec;

/* The rest of a host's memory is left for its processes. */
static inline int64_t th_array_budget(const ThHostSpec *host)
{
    return host->memory / 4 * 3;
}

static inline ThNeeds th_host_means(const ThHostSpec *host)
{
    return (ThNeeds){host->slots, host->n_gpus, host->memory};
}

typedef struct {
    double latency, bandwidth; /* In seconds, and bytes a second. */
} ThLinkSpeed;

typedef struct {
    ThLinkSpeed alone, contended;
    bool is_measured;
} ThLinkSpec;

typedef enum {
    TH_ABSENCE_NONE,
    TH_ABSENCE_LOST,
    TH_ABSENCE_CUT_OFF, /* It answers, but another host cannot reach it. */
} ThAbsence;

/* The coordinator's way to new hosts, after a loss. */
typedef struct ThHostRestarter ThHostRestarter;
struct ThHostRestarter {
    /* Ends the link and all its hosts, and starts those that answer, setting their addresses. `absences`
     * go by host. The first host always starts, perhaps with the process that the local routines had
     * before. */
    ThLink *(*restart)(ThHostRestarter *restarter, const ThAbsence *absences, bool *has_local_process,
                       GError **error);
    /* Whether a host that is out of the run is worth trying again. Never waits. */
    bool (*has_returned)(ThHostRestarter *restarter);
};

typedef struct {
    int host;
    bool is_warning;
    char *text;
} ThSupplyNews;

/* The source of the hosts that come and go while the link lasts, as batch jobs do. None of these waits. */
typedef struct ThHostSupplier ThHostSupplier;
struct ThHostSupplier {
    /* By routine: the slots that its calls are waiting for. Returns why no host can come for one of those, or
     * NULL. */
    const char *(*demand)(ThHostSupplier *supplier, const int64_t *backlog, const bool *is_stranded);
    /* Puts a host that has come on the link, and brings its spec and its costs up to date. Returns it, or -1.
     */
    int (*admit)(ThHostSupplier *supplier);
    /* For one that is present: how long it may stay in all, and how much of that is left. */
    double (*seconds_left)(ThHostSupplier *supplier, int host, double *in_all);
    /* Takes it off the link. */
    void (*dismiss)(ThHostSupplier *supplier, int host);
    /* The text becomes the caller's. */
    bool (*take_news)(ThHostSupplier *supplier, ThSupplyNews *news);
};

typedef struct {
    const ThPlan *plan;

    /* By arg. Scalar `in` args are parameters; the others that are read have an array. */
    const ThValue *parameters;
    ThArray *const *inputs;
    ThArrayFile *const
        *output_files;       /* Where each large output is to go, or else NULL. They are row-major. */
    const GPtrArray *setups; /* Of ThPackedCall, as the plan lists them. */
    const ThProgramFiles *files;
    const char *contents; /* Their directory, which the first host shares; NULL if the plan has none. */
    /* Reads what a script has written in a file of that name. Its errors and warnings name no file. */
    ThArray *(*read_numbers)(const char *path, const char *name, ThType type, int rank, GString *warnings,
                             GError **error);
    bool makes_bundles;
    bool keeps_going; /* After a call has failed, with all that does not depend on it. */

    /* The link's peers are the hosts' agents. Host 0 is on the user's machine. */
    ThLink *link;
    const ThHostSpec *hosts;
    int n_hosts;
    bool serial;

    double timeout;             /* In seconds, after which a silent host is lost; 0 for never. */
    ThHostRestarter *restarter; /* Without one, a lost host fails the run. */
    ThHostSupplier *supplier;   /* NULL if no host is supplied. */
    ThCheckpoint *checkpoint;   /* The run goes on from what it has loaded. It may be NULL. */
    bool has_interval;          /* Snapshots are then this many seconds apart, whatever that costs. */
    double interval;

    const ThReuseOptions *reuse; /* NULL if there is no cache. */

    const ThPolicy *policy;
    ThCosts *costs;          /* The run adds what it learns. */
    const ThNeeds *needs;    /* By routine, as they are granted; NULL if none has any. */
    const ThLinkSpec *links; /* By sender and then receiver. */

    /* Only for a scripted run: the time in nanoseconds, and whether each copy is to come from the original.
     */
    const int64_t *clock;
    bool never_relays;

    /* NULL for no trace. Its outputs and its end are left to the caller. */
    ThTraceWriter *trace;
    const char *program_text, *pool_text;
    char *const *probes; /* NULL, or names that th_find_probe() accepts, up to a NULL. */
    bool is_controlled;  /* By commands on the standard input. This needs a trace. */

    bool is_debugged;
    /* Turns a worker's backtrace into lines to follow a message. */
    char *(*explain_backtrace)(const char *library, const char *frames);
    /* If set, every call keeps its inputs until it is done, and so works on copies of them. The call is
     * NULL if they could not be fetched. */
    void (*save_call)(const ThPackedCall *call, void *place);
    void *place_for_call;

    const volatile sig_atomic_t *interrupted;
    void (*print)(int descriptor, const char *lines, size_t bytes, void *data);
    void (*warn)(const char *message, void *data);
    void (*progress)(const ThStatistics *statistics, void *data);
    void *data;
} ThRunOptions;

/* One for each slot, and any for local routines. */
static inline int th_count_workers(const ThRunOptions *options, int host)
{
    int slots = options->hosts[host].slots;
    return slots + (slots == 0 || (host == 0 && !options->serial && options->plan->has_local_calls));
}
