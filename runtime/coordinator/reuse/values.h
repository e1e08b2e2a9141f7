/* The digests of operands. That of a section is of its elements alone, in the routine's own order, so it does
 * not depend on the pieces that hold them. */
#pragma once

#include "coordinator/reuse/section-reader.h"
#include "coordinator/tasks/task.h"

typedef struct {
    ThSectionReaders readers;
    GHashTable *sections; /* By the digest of their parts: those that have been read, or are being read. */
    guint n_to_forget_at;
} ThValueDigests;

/* `digest` is NULL if it cannot be had. */
typedef void (*ThTakeDigest)(const ThDigest *digest, void *data);

void th_value_digests_init(ThValueDigests *digests, ThHosts *hosts);
void th_value_digests_clear(ThValueDigests *digests);

/* For an operand whose parts are all made. Returns false if that needs a reader. */
bool th_digest_operand_at_once(const ThOperand *operand, ThDigest *digest);
/* For any other. `take` may be called before this returns. */
void th_digest_operand(ThValueDigests *digests, const ThOperand *operand, ThTakeDigest take, void *data);

/* Reads all of a piece, for `copy` too, so that a call which reads just that need not. */
void th_digest_piece(ThValueDigests *digests, ThPiece *piece, bool column_major, ThTakeBytes copy,
                     ThTakeDigest take, void *data);
void th_note_piece_digest(ThValueDigests *digests, ThPiece *piece, bool column_major, ThDigest digest);

/* As th_put_interned(), but with the digests of contents in place of their ids. Returns false if any cannot
 * be read. */
bool th_put_by_content(ThWriter *writer, ThType type, const ThInterned *value);
