/* A call of a routine that is not plain, as its parts share it. caller.c takes it through its stages: files.c
 * lays out the files that it reads, one of compiled.c, python.c and shell.c runs it, and files.c takes in the
 * files that it has made. */
#pragma once

#include "host/routines/routine-table.h"
#include "host/shared/store.h"

#include <sys/types.h>

#define TH_FAILURE_TEXT_BYTES 4096

typedef struct {
    const ThArgSpec *spec;
    int64_t *extents; /* TH_MAX_RANK of them. What runs the call fills in those that are open. */
    void *elements;   /* Its numbers. */
    int64_t bytes;
    ThReader values; /* Its strings, files or objects, as they came. */

    bool is_returned;
    /* Its strings, or the paths of its files or pickles, which are empty for none. First they are what the
     * routine gets, and then what it gives. */
    const char **texts;
    int64_t n_texts;
    const char *path; /* Where the routine is to write. For an array of files or objects, a directory. */
} ThArgument;

typedef struct ThFileCopy ThFileCopy;
typedef struct ThPython ThPython;

/* What one process keeps from call to call. */
typedef struct {
    const ThRoutineTable *table;
    const ThStub *stubs;
    const char *contents;    /* The host's directory of them. */
    const char *temporary;   /* A directory on the same file system that outlasts the run. */
    const char *interpreter; /* Python's. */
    const ThStore *store;    /* Or NULL. */
    pid_t *groups;           /* Those of its script and of its Python, for whoever sees it die to end. */
    _Atomic int *n_kept_directories;
    bool is_replay;

    ThFileCopy *copies;
    int64_t n_calls_with_files;
    ThPython *python;
    int64_t script_memory; /* The peak of the largest process of its last script. */
} ThCaller;

enum { TH_SCRIPT_GROUP, TH_PYTHON_GROUP, TH_N_GROUPS };

typedef struct {
    ThCaller *caller;
    const ThRoutineSpec *routine;
    ThArgument *arguments;
    unsigned flags; /* ThJobFlags */
    bool is_setup;  /* Then the routine may keep its strings and its files. */

    void **allocations;
    const char *directory; /* NULL until it is needed. */
    int n_clashes;         /* Of the names of its files. */
    ThWriter results;
    ThWriter made; /* (id, bytes) for each of the contents that it has made. */

    ThCause cause;
    int64_t number;
    char *text;
} ThCall;

/* call.c. These last as long as the call. */
void *th_call_alloc(ThCall *call, size_t bytes);
__attribute__((format(printf, 2, 3))) char *th_call_printf(ThCall *call, const char *format, ...);
/* Makes it, within the call's directory, unless it is there. */
const char *th_call_subdirectory(ThCall *call, const char *name);
void th_call_clear(ThCall *call);

/* Only the first failure is kept. They return false, for convenience; the second returns true for no error.
 */
bool th_call_fail(ThCall *call, ThCause cause, int64_t number, const char *text);
bool th_call_check_file(ThCall *call, int error, const char *path);

/* Its volume; an open extent counts as 0. */
int64_t th_argument_count(const ThArgument *argument);
const char **th_argument_make_texts(ThCall *call, ThArgument *argument, int64_t count);
