/* One run of a variable: which piece holds each element, as of the last step to be unfolded. Large writes
 * are kept as disjoint boxes of pieces; small ones lie over them, in pages. */
#pragma once

#include "coordinator/data/pages.h"
#include "plan/plan.h"

#define TH_N_RECENT_READS 4

/* A section that had to be assembled for a call. If it is asked for again, the result is kept. */
typedef struct {
    bool in_use, column_major;
    ThPiece *piece;
    ThSpan box[TH_MAX_RANK];
} ThRecentRead;

typedef struct ThPlace ThPlace;

typedef struct {
    const ThDeclaration *declaration;
    /* A called graph's arg holds no elements. It is a window on the section that it was given. */
    ThPlace *window;
    /* For a large output of the program: its file and, by a step's number, whether what that writes is final.
     */
    ThArrayFile *file;
    bool *is_final_in;
    int rank;
    int n_uses_left;
    int traced_as; /* Its number in the trace, plus one; or 0 until that has told of it. */
    ThBoxTree pieces;
    ThPages pages;
    ThRecentRead *recent_reads;
    unsigned n_reads;
    ThBoxTree accesses[2]; /* Reads and writes that a later step may yet race with. */
    ThSpan whole[];
} ThVariable;

/* A section as a step names it: `slices` has a bit for each dimension that it keeps. */
struct ThPlace {
    ThVariable *variable;
    unsigned slices;
    ThSpan box[TH_MAX_RANK];
};

typedef struct {
    ThBoxNode node;
    ThPiece *piece;
} ThMapping;

/* The caller goes on to write the whole of it. */
ThVariable *th_variable_new(ThPieceRegistry *registry, const ThDeclaration *declaration,
                            const int64_t *extents);
ThVariable *th_variable_new_window(const ThDeclaration *declaration, const ThPlace *place);
void th_variable_free(ThVariable *variable);
/* Drops its elements, and the caller goes on to write the whole of it. A window must show all of a variable.
 */
void th_variable_resize(ThVariable *variable, const int64_t *extents);
/* One of its sections will not be evaluated again. */
void th_variable_end_use(ThVariable *variable);

ThPlace th_place_of_whole(ThVariable *variable);
/* The extents that it keeps. */
ThView th_place_shape(const ThPlace *place);
/* "a[0:4, 2]" */
char *th_place_describe(const ThPlace *place);
/* Moves a place through any windows, to the variable that has the elements. */
void th_place_follow(ThPlace *place);

ThLocation th_variable_locate(ThVariable *variable, const ThSpan *point);
void th_variable_read(ThVariable *variable, const ThSpan *box, ThParts *parts, ThScratch *scratch);

/* Both add to `sparse`, with a claim, each large piece of which little is left afterwards. A piece of a
 * small box must be known or reported. */
void th_variable_write(ThVariable *variable, ThPiece *piece, GSList **sparse);
/* Likewise, with only a box within the piece. */
void th_variable_write_part(ThVariable *variable, ThPiece *piece, const ThSpan *box, GSList **sparse);
void th_variable_fill(ThVariable *variable, const ThSpan *box, const void *element, ThMark maker,
                      GSList **sparse);

/* Puts a copy of just what the mapping holds in its place, and may remove it. The old piece's claim and count
 * are left to the caller. */
void th_variable_remap(ThVariable *variable, ThMapping *mapping, ThPiece *copy);

/* Returns the record of an earlier read of just this section, or notes this one and returns NULL. */
ThRecentRead *th_variable_recall_read(ThVariable *variable, const ThSpan *box, bool column_major, bool note);
