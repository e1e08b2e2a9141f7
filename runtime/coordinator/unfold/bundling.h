/* Sending the runs of a fan or a loop as bundles, in place of unfolding them, where its calls are short. */
#pragma once

#include "coordinator/unfold/unfold.h"

/* Returns NULL for a run that has a use for each single call. */
ThBundling *th_bundling_new(const ThRunOptions *options);
void th_bundling_free(ThBundling *bundling);

/* A host has made a call by itself. */
void th_bundling_note_call(ThBundling *bundling, const ThTask *task, double seconds);
