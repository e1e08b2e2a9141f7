/* Writing entries to a state file whose arrays must first be fetched from the hosts. */
#pragma once

#include "coordinator/hosts/hosts.h"
#include "coordinator/recovery/state-file.h"

typedef struct {
    ThHosts *hosts;
    GQueue pending; /* Of ThPendingEntry. */
} ThPieceSaver;

/* An entry that is appended once all the arrays that it names are in the file. */
typedef struct {
    GList link;
    ThPieceSaver *saver;
    ThStateFile *state_file;
    ThEntryKind kind;
    ThWriter fields;
    int n_missing;
    int64_t *tally;               /* Counts it once it is appended, unless it is NULL. */
    void (*appended)(void *data); /* May be NULL. */
    void *data;
} ThPendingEntry;

void th_piece_saver_init(ThPieceSaver *saver, ThHosts *hosts);
/* Gives up all pending entries. */
void th_piece_saver_abandon(ThPieceSaver *saver);

ThPendingEntry *th_pending_entry_new(ThPieceSaver *saver, ThStateFile *state_file, ThEntryKind kind);
/* A box of a piece that is made, wherever it is. The elements go in the piece's own order. */
void th_pending_entry_put(ThPendingEntry *entry, const ThPiece *piece, const ThSpan *box);
void th_pending_entry_put_array(ThPendingEntry *entry, const ThArray *array);
void th_pending_entry_close(ThPendingEntry *entry);
