/* A station is a host of a pool on its way into a run: what has been found out about it, what has been put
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
    bool is_doubted;  /* It seems to have spoilt an attempt to start the PVM in hand. */
    bool keeps_place; /* Among a link's peers, even while it does not work. */

    /* What follows is NULL until it is known. The strings are the station's. */
    GStringChunk *strings;
    ThToolchain toolchain;
    const char *versions;         /* Of its compilers and its C library. */
    const char *library_versions; /* Where it finds the program's. */
    const char *compiler_versions[TH_N_LANGUAGES];
    const char *machine; /* The same for hosts that share a kernel and its network; NULL for ours. */
    int cores;
    const char *address; /* In IPv4; NULL if it is on this machine. */
    const char *directory, *pvmd, *emulator;

    const ThBuild *build;
    const char *built_host_program;     /* Here, for a remote host. */
    const char *host_program, *library; /* Paths there. */
    int agent;                          /* Its task in PVM. */
} ThStation;

/* This starts to connect, so the thread must outlive it. */
ThStation *th_station_new(const ThPoolHost *host);
void th_station_free(ThStation *station);

/* For one that is reached by ssh. A connection serves only one PVM. */
ThShell *th_station_open_ssh(const ThStation *station, GError **error);
void th_station_connect(ThStation *station);
void th_station_disconnect(ThStation *station);

const char *th_station_keep(ThStation *station, const char *text);

/* Takes over the two strings; `remedy` may be NULL. Returns false, for convenience. */
bool th_station_find(ThStation *station, ThFindingWeight weight, const char *kind, char *message,
                     char *remedy);
bool th_station_works(const ThStation *station);

/* Appends a program's words to `command`, after those that make it run on an emulated host. */
void th_station_add_program(const ThStation *station, GStrvBuilder *command, const char *path);

/* survey.c. Asks the host what it has. `plan` may be NULL. */
void th_station_survey(ThStation *station, const ThPlan *plan);
/* For a host that has stopped answering, or never has, with what its shell last said. */
bool th_station_lose(ThStation *station, const char *output);

/* emulation.c */
void th_station_emulate(ThStation *station);
char *th_sysroots_directory(void);
