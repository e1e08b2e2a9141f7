/* A spool is a file of entries, to which a run appends what it would need after a loss. docs/faults.md gives
 * the layout. The first failure to write is kept, and nothing is written after it. */
#pragma once

#include "protocol/wire.h"

#include <glib.h>

/* These numbers are stored in files: add to them, and change none. */
typedef enum {
    TH_ENTRY_HEAD = 1,
    TH_ENTRY_ARRAY,
    TH_ENTRY_SNAPSHOT,
    TH_ENTRY_BEGUN,
    TH_ENTRY_CALL,
    TH_ENTRY_FINISHED,
    TH_ENTRY_RESULTS,
} ThEntryKind;

typedef struct {
    int file;
    int64_t end;
    bool is_sealed; /* Its entries have checksums, since it is to outlast this process. */
    int error;      /* An errno, or 0. */
} ThSpool;

/* An entry that has its place in the file, and is filled as its bytes come. */
typedef struct {
    ThSpool *spool;
    int64_t start, bytes, filled;
    GChecksum *checksum;
} ThSpoolEntry;

/* Takes over an empty file; or -1, with errno set. */
ThSpool *th_spool_new(int file, bool is_sealed);
void th_spool_free(ThSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThSpool, th_spool_free)

void th_spool_write(ThSpool *spool, int64_t offset, const void *data, size_t bytes);
void th_spool_sync(ThSpool *spool);

ThSpoolEntry th_spool_begin(ThSpool *spool, ThEntryKind kind, int64_t bytes);
/* Returns whether the entry is now whole. One that never will be needs th_spool_abandon(). */
bool th_spool_fill(ThSpoolEntry *entry, const void *data, size_t bytes);
void th_spool_abandon(ThSpoolEntry *entry);
void th_spool_append(ThSpool *spool, ThEntryKind kind, const ThWriter *fields);

typedef struct {
    GMappedFile *file;
    GHashTable *arrays; /* The set of those that are whole, by address. */
    int64_t next;
    bool is_sealed, has_broken_array;
    bool is_damaged; /* It has stopped at a bad entry, and not at one that was cut short. */
} ThSpoolReader;

/* Returns false if the file is no spool. Either way the reader is to be cleared. */
bool th_spool_read(ThSpoolReader *reader, int file, bool is_sealed);
void th_spool_reader_clear(ThSpoolReader *reader);
/* Gives the next entry that is not an array. */
bool th_spool_next(ThSpoolReader *reader, ThEntryKind *kind, ThReader *fields);
/* Among an entry's fields, elements are the place of an array's entry, or else 0 and a blob. */
const void *th_spool_get_elements(const ThSpoolReader *reader, ThReader *fields, size_t *bytes);
