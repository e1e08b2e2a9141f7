/* Which elements of a bundle's arrays several members use, and so must be sent whenever they are written. Any
 * other is kept by the one member that uses it, until the bundle ends. Every member finds the same. */
#pragma once

#include "host/bundle/template.h"

#define TH_SEVERAL_MEMBERS (-1)

/* Bytes of an array that is written. */
typedef struct {
    const ThBundleArray *array;
    int64_t start, end;
    int user; /* A member, or the above. */
} ThStretch;

/* What is to be sent of a section that an entry writes: some bytes from `offset`, or all of it. */
typedef struct {
    const ThBundleArgument *argument;
    int64_t offset, bytes;
} ThParcel;

typedef struct {
    ThStretch *stretches; /* In order, and with no overlap. */
    size_t n_stretches;
    ThParcel *parcels;
    size_t *parcel_starts; /* By entry, with one more for the end of the last. */
} ThSharing;

ThSharing th_sharing_find(const ThBundleTemplate *template);
void th_sharing_clear(ThSharing *sharing);
