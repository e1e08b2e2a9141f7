/* A state file is a file of entries, to which a run appends what it would need after a loss. docs/faults.md
 * gives the layout. The first failure to write is kept, and nothing is written after it. */
#pragma once

#include "coordinator/data/piece.h"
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
    TH_ENTRY_CONTENTS,
    TH_ENTRY_VALUE,
    TH_ENTRY_FAILURES,
} ThEntryKind;

typedef struct {
    int file;
    int64_t end;
    bool is_sealed;     /* Its entries have checksums, since it is to outlast this process. */
    int error;          /* An errno, or 0. */
    GHashTable *values; /* The set of the ThInterned and the ThContents that its entries count on. */
} ThStateFile;

/* An entry that has its place in the file, and is filled as its bytes come. */
typedef struct {
    ThStateFile *state_file;
    int64_t start, bytes, filled;
    GChecksum *checksum;
} ThStateEntry;

/* Takes over an empty file; or -1, with errno set. */
ThStateFile *th_state_file_new(int file, bool is_sealed);
void th_state_file_free(ThStateFile *state_file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThStateFile, th_state_file_free)

void th_state_file_write(ThStateFile *state_file, int64_t offset, const void *data, size_t bytes);
void th_state_file_sync(ThStateFile *state_file);

ThStateEntry th_state_file_begin(ThStateFile *state_file, ThEntryKind kind, int64_t bytes);
/* Returns whether the entry is now whole. One that never will be needs th_state_file_abandon(). */
bool th_state_file_fill(ThStateEntry *entry, const void *data, size_t bytes);
void th_state_file_abandon(ThStateEntry *entry);
void th_state_file_append(ThStateFile *state_file, ThEntryKind kind, const ThWriter *fields);

/* Appends a box of the file as an array, and returns its place. */
int64_t th_state_file_put_array(ThStateFile *state_file, const ThArrayFile *file, const ThSpan *box);

typedef struct {
    GMappedFile *file;
    GHashTable *arrays; /* The set of those that are whole, by address. */
    int64_t next;
    bool is_sealed, has_broken_array;
    bool is_damaged; /* It has stopped at a bad entry, and not at one that was cut short. */
    int descriptor;
} ThStateFileReader;

/* Returns false if the file is no state file. Either way the reader is to be cleared. */
bool th_state_file_read(ThStateFileReader *reader, int file, bool is_sealed);
void th_state_file_reader_clear(ThStateFileReader *reader);
/* Gives the next entry that is not an array. */
bool th_state_file_next(ThStateFileReader *reader, ThEntryKind *kind, ThReader *fields);
/* Copies the entries that have been read to the start of an empty state file. */
void th_state_file_copy(const ThStateFileReader *reader, ThStateFile *to);
/* Makes a new array file stand for elements of the mapping, so that reading them takes no memory. It must not
 * outlast the reader. */
void th_state_file_place(const ThStateFileReader *reader, const void *elements, ThArrayFile *file);
/* Gives a piece its elements, which stay in the file. */
void th_state_file_fill_piece(const ThStateFileReader *reader, const void *elements, ThPiece *piece);
/* Among an entry's fields, elements are the place of an array's entry, or else 0 and a blob. */
const void *th_state_file_get_elements(const ThStateFileReader *reader, ThReader *fields, size_t *bytes);
