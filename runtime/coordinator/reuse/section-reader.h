/* Passing a section's elements through the coordinator a slab at a time, in one order, wherever its parts
 * are. */
#pragma once

#include "coordinator/hosts/hosts.h"

typedef struct {
    ThHosts *hosts;
    GQueue waiting; /* Those that have yet to start. */
    GQueue ready;   /* Those that can take another slab. */
    int n_started;
} ThSectionReaders;

typedef struct {
    ThTakeBytes take;
    /* `is_whole` is false if the reading was abandoned, or has failed the run. */
    void (*end)(bool is_whole, void *data);
    void *data;
} ThSectionSink;

/* The parts are all made, and it claims them for itself. The sink hears nothing until the readers advance. */
void th_read_section(ThSectionReaders *readers, const ThParts *parts, const ThSpan *box, bool column_major,
                     ThSectionSink sink);
/* Does a few milliseconds' work at most. Returns whether there was any. */
bool th_section_readers_advance(ThSectionReaders *readers);
void th_section_readers_abandon(ThSectionReaders *readers);

static inline bool th_section_readers_are_idle(const ThSectionReaders *readers)
{
    return readers->n_started == 0 && !readers->waiting.head;
}
