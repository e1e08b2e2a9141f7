/* The elements of a variable that were written one or a few at a time. They are kept at the coordinator in
 * dense pages, or ten million calls would make ten million pieces. An element that a call has yet to deliver
 * points to its piece, and takes the value when that is known. */
#pragma once

#include "coordinator/data/piece.h"

/* For reading one row, writing the next, and taking in the results of an earlier one. */
#define TH_N_RECENT_PAGES 3

typedef struct ThPage ThPage;

struct ThPages {
    ThPieceRegistry *registry;
    ThType type;
    const ThSpan *whole;
    ThBoxTree tree;
    int64_t tiling[TH_MAX_RANK], strides[TH_MAX_RANK];
    ThPage *recent[TH_N_RECENT_PAGES];
};

/* Where an element is: at `value` if that is set, and otherwise in `piece`. */
typedef struct {
    const void *value;
    ThPiece *piece;
    ThMark maker; /* Of the value. */
} ThLocation;

void th_pages_init(ThPages *pages, ThPieceRegistry *registry, ThType type, const ThSpan *whole, int rank);
void th_pages_clear(ThPages *pages);

/* A page that holds the point, or some of a box; NULL if there is none. */
ThPage *th_pages_find(ThPages *pages, const ThSpan *point);
/* `tile` is a tile of `tiling`. The page starts full of a known uniform piece, or empty for NULL. */
ThPage *th_pages_add(ThPages *pages, const ThSpan *tile, const ThPiece *background);

/* Returns false if the pages do not hold the element. */
bool th_pages_locate(ThPages *pages, const ThSpan *point, ThLocation *location);
void th_pages_set(ThPages *pages, ThPage *page, const ThSpan *point, ThLocation source);
void th_pages_erase(ThPages *pages, const ThSpan *box);

/* Adds parts for what the pages hold of the box as of now. Returns how many elements that is. */
int64_t th_pages_read(ThPages *pages, const ThSpan *box, ThParts *parts, ThScratch *scratch);

void th_pages_foreach_known(ThPages *pages, void (*action)(const void *element));

/* Takes in the elements of a piece that has become known. */
void th_pages_fold(ThPages *pages, ThPiece *piece);
