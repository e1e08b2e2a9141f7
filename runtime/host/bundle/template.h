/* A bundle's template, as a worker has it once it has been checked. protocol/bundle.h defines the terms. */
#pragma once

#include "host/routines/routine-table.h"
#include "protocol/bundle.h"
#include "protocol/reduce.h"

typedef struct {
    ThType type;
    int64_t first[TH_MAX_RANK];
    ThView view;
    int64_t bytes;
    char *elements; /* Left for the reader's caller to set. */
} ThBundleArray;

typedef struct {
    const ThBundleArray *array; /* NULL for a literal. */
    ThType type;
    unsigned flags;
    bool is_dense;        /* It lies in its array as the routine would have it. */
    int64_t start, shift; /* In bytes. A literal's shift is its slope. */
    int64_t bytes;
    ThCell literal;
    ThView view; /* In its array. */
} ThBundleArgument;

typedef struct {
    int operation, n_arguments;
    size_t first_argument;
} ThBundleEntry;

typedef struct {
    ThReduction reduction;
    const ThBundleArray *parts, *total;
} ThBundleFold;

typedef struct {
    int member;
    const char *address;
    int port;
} ThBundlePeer;

typedef struct {
    size_t phase;
    int peer;
    bool is_sent;
    ThBundleArgument section;
} ThParcel;

typedef struct {
    int64_t repeats, most_nanoseconds;
    int n_workers, grain;
    int member, n_peers;
    int64_t password;
    ThBundlePeer peers[TH_MOST_PEERS];

    int n_arrays, n_folds;
    ThBundleArray arrays[TH_MOST_BUNDLE_ARRAYS];
    ThBundleFold folds[TH_MOST_BUNDLE_ARRAYS];
    size_t n_phases, n_entries, n_arguments, n_parcels;
    size_t *phase_starts; /* With one more, for the end of the last; and likewise the next. */
    ThBundleEntry *entries;
    bool *has_calls; /* By phase. */
    ThParcel *parcels;
    ThBundleArgument *arguments;
    int64_t most_bytes[TH_MAX_OPERANDS]; /* Of any argument in each place. */
} ThBundleTemplate;

/* Returns NULL if it is malformed. No repeat of one that it returns can leave its arrays. */
ThBundleTemplate *th_bundle_template_read(ThReader recipe, const ThRoutineTable *routines);
void th_bundle_template_free(ThBundleTemplate *template);

/* These two copy between a section, at that repeat, and dense memory in the routine's order. */
void th_bundle_gather(const ThBundleArgument *argument, int64_t repeat, void *to);
void th_bundle_scatter(const ThBundleArgument *argument, int64_t repeat, const void *from);

static inline char *th_bundle_locate(const ThBundleArgument *argument, int64_t repeat)
{
    return argument->array->elements + argument->start + argument->shift * repeat;
}
