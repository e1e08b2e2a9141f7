/* A target is a host of a pool on its way into a run: what has been found out about it, what has been put
 * on it, and what stands in the way. */
#pragma once

#include "compiler/build.h"
#include "pool/pool.h"

typedef enum {
    TH_FINDING_NOTE,  /* Nothing that this program needs. */
    TH_FINDING_LIMIT, /* Some routines cannot run there. */
    TH_FINDING_FAULT, /* It cannot be used. */
} ThFindingWeight;

typedef struct {
    ThFindingWeight weight;
    const char *kind; /* For scripts. docs/pools.md lists them. */
    char *message, *remedy;
    bool is_news; /* A run tells of it, though it is a note. */
    bool is_told;
} ThFinding;

typedef struct ThTarget {
    const ThPoolHost *host;
    ThShell *shell;   /* NULL on this machine, and for a job that is not running. */
    bool is_streamed; /* Its agent is outside PVM, at the other end of the shell's channel. */
    GPtrArray *findings;
    int slots;
    bool shares_cores;
    int64_t memory;
    const char *gpus[TH_MAX_GPUS];
    int n_gpus;
    bool is_doubted;  /* It seems to have spoilt an attempt to start the PVM in hand. */
    bool keeps_place; /* Among a link's peers, even while it does not work. */

    /* What follows is NULL until it is known. The strings are the target's. */
    GStringChunk *strings;
    ThToolchain toolchain;
    const char *versions;         /* Of its compilers and its C library. */
    const char *library_versions; /* Where it finds the program's. */
    const char *compiler_versions[TH_N_COMPILED_LANGUAGES];
    const char *machine; /* The same for hosts that share a kernel and its network; NULL for ours. */
    int cores, n_devices;
    int64_t machine_memory;
    const char *visible_devices; /* A comma and then CUDA_VISIBLE_DEVICES, or NULL if that is not set. */
    const char *address;         /* In IPv4; NULL if it is on this machine. */
    const char *directory, *pvmd, *emulator;

    const char *interpreter, *python_version; /* Only if the program has Python routines. */
    const char *python_answers;
    bool *lacks_python_for; /* By routine. */

    const ThBuild *build;
    const char *built_host_program;     /* Here, for a remote host. */
    const char *host_program, *library; /* Paths there. */
    int agent;                          /* Its address, as link.h has that. */

    /* For a job: the target that has been surveyed and built for in its place; and its id and its node, if it
     * is running. */
    const struct ThTarget *queue;
    const char *job, *node;
} ThTarget;

/* This starts to connect. */
ThTarget *th_target_new(const ThPoolHost *host);
void th_target_free(ThTarget *target);

/* One that is not running. It takes over the host. */
ThTarget *th_target_new_job(const ThTarget *queue, ThPoolHost *host);

/* A connection serves only one start of the hosts. */
void th_target_connect(ThTarget *target);
void th_target_disconnect(ThTarget *target);

const char *th_target_keep_string(ThTarget *target, const char *text);

/* Takes over the two strings; `remedy` may be NULL. Returns false, for convenience. */
bool th_target_add_finding(ThTarget *target, ThFindingWeight weight, const char *kind, char *message,
                           char *remedy);
/* For what keeps PVM from a target. If its connection can serve instead, the finding is only a note, which
 * says so. */
void th_target_give_up_pvm(ThTarget *target, const char *kind, char *message, char *remedy);
bool th_target_can_stream(const ThTarget *target);
bool th_target_works(const ThTarget *target);

/* Appends a program's words to `command`, after those that make it run on an emulated host. */
void th_target_add_program(const ThTarget *target, GStrvBuilder *command, const char *path);

/* survey.c. Asks the host what it has. `plan` may be NULL. */
void th_target_survey(ThTarget *target, const ThPlan *plan);
/* For a job that has started: asks its node only what it may not have in common with its queue. */
void th_target_survey_node(ThTarget *target);
/* The rest of the last line that starts with "thence KEY=", or NULL if that is empty. A login script may have
 * printed anything before. */
const char *th_target_answer(ThTarget *target, const char *output, const char *key);
/* For a host that has stopped answering, or never has, with what its shell last said. */
bool th_target_lose(ThTarget *target, const char *output);

/* python.c. Asks the host for its interpreter, and for the modules that the plan's routines import. */
void th_target_survey_python(ThTarget *target, const ThPlan *plan, const char *probe);
/* Likewise, from the answers of one with the same Python. */
void th_target_share_python(ThTarget *target, const ThTarget *other, const ThPlan *plan);

/* Whether it is a host that has a connected shell, or will have when its job runs. */
static inline bool th_target_is_connected(const ThTarget *target)
{
    return target->host->kind != TH_HOST_VIRTUAL && target->host->kind != TH_HOST_JOINED &&
           target->host->kind != TH_HOST_QUEUE;
}

static inline bool th_target_is_away(const ThTarget *target)
{
    return target->queue && !target->job;
}

/* It must have a build. */
static inline bool th_target_omits(const ThTarget *target, const ThRoutine *routine)
{
    return target->build->omits[routine->number] ||
           (target->lacks_python_for && target->lacks_python_for[routine->number]);
}

/* emulation.c */
void th_target_emulate(ThTarget *target);
char *th_sysroots_directory(void);
