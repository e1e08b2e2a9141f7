/* Carrying out the entries of a template, in one worker. */
#pragma once

#include "host/bundle/template.h"

#include <fenv.h>

typedef struct {
    const ThBundleTemplate *template;
    const ThStub *stubs;
    const femode_t *floating_point;
    int64_t deadline;
    int64_t n_calls;
    char *copies[TH_MAX_OPERANDS]; /* Room for an argument in each place. */
    ThCell literals[TH_MAX_OPERANDS];
    void *pointers[TH_MAX_OPERANDS];
    int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
} ThEntryRunner;

/* Returns NULL if memory is short. */
ThEntryRunner *th_entry_runner_new(const ThBundleTemplate *template, const ThStub *stubs,
                                   const femode_t *floating_point);
void th_entry_runner_free(ThEntryRunner *runner);

/* Returns TH_BUNDLE_COMPLETED, unless a test fails, a total overflows or the time is up. */
ThBundleEnding th_run_entries(ThEntryRunner *runner, int64_t repeat, size_t first, size_t end);
/* Returns false on an overflow. */
bool th_fold_parts(const ThBundleFold *order);

bool th_is_overdue(const ThEntryRunner *runner);
/* For a loop that polls. It gives the processor away once that has gone on for a moment. Returns false if the
 * time is up. */
bool th_keep_polling(const ThEntryRunner *runner, unsigned *n_polls);
