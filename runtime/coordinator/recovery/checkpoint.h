/* A checkpoint is one state file: a snapshot of the run, unless it is still at its start, and then a journal
 * of calls that have finished since. The next snapshot goes into a draft, which replaces the state file once
 * it is whole. In the end the run's results replace it likewise. */
#pragma once

#include "base/array.h"
#include "coordinator/recovery/state-file.h"
#include "plan/plan.h"

/* What a state file holds. It all points into the mapped file. */
typedef struct {
    ThStateFileReader reader;
    ThReader head, snapshot, results; /* The `next` of the last two is NULL if there is none. */
    ThReader failures;                /* Those that had been taken by then. */
    GArray *contents, *values;        /* Of ThReader: the entries of those two kinds. */
    /* From a call's key to a ThReader of its outputs. A key is a count and then the step's number and
     * indices. */
    GHashTable *calls;
    const int64_t *cut_off; /* The key of a local call that began and never ended, or NULL. */
    bool is_finished, has_other_sources;
    char *changed_input; /* Of the build, if that is what makes the sources other ones. */
} ThSaved;

typedef struct ThCheckpoint {
    char *directory; /* NULL if it is only to outlast hosts, and not this process. */
    int lock;
    char **identity;
    ThStateFile *state_file;
    ThSaved *saved; /* As of the last th_checkpoint_load(), or NULL. */
} ThCheckpoint;

ThCheckpoint *th_checkpoint_new_private(void);

/* `identity` has a digest of the program, one of each of its args, and one of its sources; and then
 * "DIGEST NAME" for each other input of the build. The run goes on from what is in `resumed`, unless that is
 * NULL. If `may_be_new`, that need not hold a checkpoint yet. */
ThCheckpoint *th_checkpoint_open(const char *directory, const char *resumed, bool may_be_new,
                                 const ThPlan *plan, char **identity, GError **error);
void th_checkpoint_free(ThCheckpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCheckpoint, th_checkpoint_free)

/* Whether it has loaded the results of a run that came to its end. */
static inline bool th_checkpoint_has_results(const ThCheckpoint *checkpoint)
{
    return checkpoint->saved && checkpoint->saved->results.next;
}

/* Results are arrays by arg, with NULL for an `in`. The first returns NULL if they do not fit the plan; those
 * that have one of `files` stay in the checkpoint's. The second returns an errno, or 0. */
GPtrArray *th_checkpoint_results(const ThCheckpoint *checkpoint, const ThPlan *plan,
                                 ThArrayFile *const *files);
int th_checkpoint_save_results(ThCheckpoint *checkpoint, const GPtrArray *outputs, const GPtrArray *failures);
/* Both lists are of ThTakenFailure. A draft gets them before its snapshot or its results. */
void th_checkpoint_put_failures(ThStateFile *draft, const GPtrArray *failures);
void th_checkpoint_get_failures(const ThCheckpoint *checkpoint, const ThPlan *plan, GPtrArray *failures);
/* Interns the values of the run that is resumed, with their contents in that directory. Returns an errno, or
 * 0. */
int th_checkpoint_load_values(ThCheckpoint *checkpoint, const char *directory);
/* The results have been delivered, so another run may have the directory. */
void th_checkpoint_finish(ThCheckpoint *checkpoint);

/* What follows the word "sources" in a message, where they are other ones. It may be empty. */
char *th_checkpoint_describe_change(const ThSaved *saved);

/* Reads the state file anew. Nothing may still point into what was loaded before. */
bool th_checkpoint_load(ThCheckpoint *checkpoint);

/* Either of the last two frees the draft. Committing returns an errno, or 0. */
ThStateFile *th_checkpoint_draft(const ThCheckpoint *checkpoint);
int th_checkpoint_commit(ThCheckpoint *checkpoint, ThStateFile *draft);
void th_checkpoint_discard(const ThCheckpoint *checkpoint, ThStateFile *draft);

static inline const char *th_checkpoint_place(const ThCheckpoint *checkpoint)
{
    return checkpoint->directory ? checkpoint->directory : g_get_tmp_dir();
}
