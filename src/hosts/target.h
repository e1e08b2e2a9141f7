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
    bool is_told;
} ThFinding;

typedef struct {
    const ThPoolHost *host;
    ThShell *shell; /* NULL on this machine. */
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
    int agent;                          /* Its task in PVM. */
} ThTarget;

/* This starts to connect, so the thread must outlive it. */
ThTarget *th_target_new(const ThPoolHost *host);
void th_target_free(ThTarget *target);

/* For one that is reached by ssh. A connection serves only one PVM. */
ThShell *th_target_open_ssh(const ThTarget *target, GError **error);
void th_target_connect(ThTarget *target);
void th_target_disconnect(ThTarget *target);

const char *th_target_keep_string(ThTarget *target, const char *text);

/* Takes over the two strings; `remedy` may be NULL. Returns false, for convenience. */
bool th_target_add_finding(ThTarget *target, ThFindingWeight weight, const char *kind, char *message,
                           char *remedy);
bool th_target_works(const ThTarget *target);

/* Appends a program's words to `command`, after those that make it run on an emulated host. */
void th_target_add_program(const ThTarget *target, GStrvBuilder *command, const char *path);

/* survey.c. Asks the host what it has. `plan` may be NULL. */
void th_target_survey(ThTarget *target, const ThPlan *plan);
/* The rest of the last line that starts with "thence KEY=", or NULL if that is empty. A login script may have
 * printed anything before. */
const char *th_target_answer(ThTarget *target, const char *output, const char *key);
/* For a host that has stopped answering, or never has, with what its shell last said. */
bool th_target_lose(ThTarget *target, const char *output);

/* python.c. Asks the host for its interpreter, and for the modules that the plan's routines import. */
void th_target_survey_python(ThTarget *target, const ThPlan *plan, const char *probe);
/* Likewise, from the answers of one with the same Python. */
void th_target_share_python(ThTarget *target, const ThTarget *other, const ThPlan *plan);

/* It must have a build. */
static inline bool th_target_omits(const ThTarget *target, const ThRoutine *routine)
{
    return target->build->omits[routine->number] ||
           (target->lacks_python_for && target->lacks_python_for[routine->number]);
}

/* emulation.c */
void th_target_emulate(ThTarget *target);
char *th_sysroots_directory(void);
