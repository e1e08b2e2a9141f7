/* A checkpoint is one spool: a snapshot of the run, unless it is still at its start, and then a journal of
 * calls that have finished since. The next snapshot goes into a draft, which replaces the spool once it is
 * whole. */
#pragma once

#include "coordinator/plan.h"
#include "coordinator/spool.h"

/* What a spool holds. It all points into the mapped file. */
typedef struct {
    ThSpoolReader reader;
    ThReader head, snapshot; /* The second's `next` is NULL if there is none. */
    /* From a call's key to a ThReader of its outputs. A key is a count and then the step's number and
     * indices. */
    GHashTable *calls;
    const int64_t *cut_off; /* The key of a local call that began and never ended, or NULL. */
    bool is_finished, has_other_sources;
} ThSaved;

typedef struct {
    char *directory; /* NULL if it is only to outlast hosts, and not this process. */
    int lock;
    char **identity;
    ThSpool *spool;
    ThSaved *saved; /* As of the last th_checkpoint_load(), or NULL. */
} ThCheckpoint;

ThCheckpoint *th_checkpoint_new_private(void);

/* `identity` has a digest of the program, one of each of its args, and one of its sources. The run goes on
 * from what is in `resumed`, unless that is NULL. If `may_be_new`, that need not hold a checkpoint yet. */
ThCheckpoint *th_checkpoint_open(const char *directory, const char *resumed, bool may_be_new,
                                 const ThPlan *plan, char **identity, GError **error);
void th_checkpoint_free(ThCheckpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCheckpoint, th_checkpoint_free)

/* The results are safe, so another run may have the directory. */
void th_checkpoint_finish(ThCheckpoint *checkpoint);

/* Reads the spool anew. Nothing may still point into what was loaded before. */
bool th_checkpoint_load(ThCheckpoint *checkpoint);

/* Either of the last two frees the draft. Committing returns an errno, or 0. */
ThSpool *th_checkpoint_draft(const ThCheckpoint *checkpoint);
int th_checkpoint_commit(ThCheckpoint *checkpoint, ThSpool *draft);
void th_checkpoint_discard(const ThCheckpoint *checkpoint, ThSpool *draft);

static inline const char *th_checkpoint_place(const ThCheckpoint *checkpoint)
{
    return checkpoint->directory ? checkpoint->directory : g_get_tmp_dir();
}
