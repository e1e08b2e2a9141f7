/* A snapshot is the unfolder's tree of frames, with their variables. snapshot.c writes one, and restore.c
 * reads it. */
#pragma once

#include "coordinator/recovery/checkpoint.h"
#include "coordinator/recovery/piece-saver.h"
#include "coordinator/unfold/unfold.h"

/* The flags of a step and of a part. */
enum { TH_SAVED_QUEUED = 1 << 0, TH_SAVED_BLOCK = 1 << 1, TH_SAVED_SIZED = 1 << 2 };
enum { TH_SAVED_PART = 1 << 0, TH_SAVED_COLUMN_MAJOR = 1 << 1, TH_SAVED_UNIFORM = 1 << 2 };
/* A part that is in its output's file has no elements. Only a snapshot that ends with its process has these.
 */
enum { TH_SAVED_IN_OUTPUT = 1 << 3 };

/* A string that is a constant, or comes from the caller's, is found again rather than saved. */
bool th_is_parameter_saved(const ThDeclaration *arg, const ThExpr *argument);

int64_t th_snapshot_bytes(const ThUnfolder *unfolder);
/* The run must have no tasks. */
void th_snapshot_write(ThUnfolder *unfolder, ThPendingEntry *entry);
/* For an unfolder that has not started. Returns false if the snapshot does not fit the plan. */
bool th_snapshot_restore(ThUnfolder *unfolder, const ThSaved *saved);
