/* The hosts that a run may use, as the user has described them. */
#pragma once

#include "coordinator/run.h"
#include "model/diagnostics.h"
#include "model/document.h"

typedef enum {
    TH_HOST_VIRTUAL, /* On this machine. */
    TH_HOST_SSH,
    TH_HOST_JOINED,   /* Another machine in a PVM that the user has started. */
    TH_HOST_IN_SLURM, /* Another node of the job that we are in, as is the next. */
    TH_HOST_IN_PBS,
    TH_HOST_QUEUE, /* A <slurm>. As a machine, it is the one that submits the jobs. */
    TH_HOST_JOB,   /* The place of one of those jobs at a time. */
} ThHostKind;

typedef enum {
    TH_SETTING_ARCH, /* To be emulated, unless it is this machine's. */
    TH_SETTING_LOGIN,
    TH_SETTING_ADDRESS,
    TH_SETTING_ROUTE,
    TH_SETTING_OPTIONS,
    TH_SETTING_DIRECTORY,
    TH_SETTING_PVMD,
    TH_SETTING_SETUP,
    TH_SETTING_PYTHON,
    TH_SETTING_CC,
    TH_SETTING_CFLAGS,
    TH_SETTING_FC,
    TH_SETTING_FFLAGS,
    TH_SETTING_CXX,
    TH_SETTING_CXXFLAGS,
    TH_N_SETTINGS,
} ThSetting;

/* As attributes of a <host>. */
extern const char *const th_setting_names[TH_N_SETTINGS];

typedef struct {
    char *name;
    ThHostKind kind;
    int line;       /* 0 if it is from no file. */
    int slots;      /* 0 leaves it to the host's cores. */
    double speed;   /* 0 if none is given. */
    int64_t memory; /* 0 leaves it to be found, as does -1 for the next. */
    int gpus;
    char *settings[TH_N_SETTINGS];
    GHashTable *costs; /* From a routine's name to a double, infinite for never. */

    int n_jobs, idle_seconds; /* For a queue. */
    /* For a node of the job that we are in: its name there, and its component if the job is heterogeneous, or
     * else -1. */
    char *node;
    int component;
} ThPoolHost;

typedef struct {
    char *path; /* NULL unless it came from a file. */
    GPtrArray *hosts;
    bool is_joined;
} ThPool;

ThPool *th_pool_new(const char *path);
void th_pool_free(ThPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPool, th_pool_free)

ThPoolHost *th_pool_host_new(const char *name, ThHostKind kind);
void th_pool_host_free(ThPoolHost *host);
ThPoolHost *th_pool_add(ThPool *pool, const char *name, ThHostKind kind);
ThPoolHost *th_pool_find(const ThPool *pool, const char *name);

/* A queue's, from 1. */
ThPoolHost *th_pool_job_new(const ThPoolHost *queue, int number);
/* Puts the jobs of each queue in its place. */
void th_pool_expand_queues(ThPool *pool);
/* Of a <host> or a <slurm>. */
const char *th_pool_element_name(const ThElement *element);

static inline bool th_pool_host_has_route(const ThPoolHost *host, const char *route)
{
    return g_strcmp0(host->settings[TH_SETTING_ROUTE], route) == 0;
}

bool th_pool_host_is_emulated(const ThPoolHost *host);
/* What is measured of a host is kept under this. It has only characters that are safe in a key file. */
char *th_pool_host_key(const ThPoolHost *host);
/* Whether a hostfile or a batch system means this machine by the name. */
bool th_names_this_machine(const char *name);

/* As a pool file. */
char *th_pool_to_string(const ThPool *pool);

ThPool *th_pool_new_virtual(int n_hosts);
/* pool-file.c. The first takes a hostfile too. */
ThPool *th_pool_load(const char *path, GError **error);
ThPool *th_pool_from_document(const ThDocument *document, GError **error);
ThPoolHost *th_pool_host_from_element(const ThElement *element, ThDiagnostics *diagnostics);
/* hostfile.c */
ThPool *th_pool_from_hostfile(const char *path, const char *text, GError **error);
/* allocation.c. From the environment of a Slurm or PBS job. */
ThPool *th_pool_from_allocation(GError **error);
/* Sets such a pool's slots, unless `slots` does, and this process's thread counts, so that they fit its
 * cores. */
void th_fit_allocation(ThPool *pool, int slots);
/* joined.c. Enrols this process in the user's PVM. */
ThPool *th_pool_from_pvm(GError **error);
