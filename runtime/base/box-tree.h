/* An index of boxes, which finds those that overlap a given one. Its entries start with a ThBoxNode. */
#pragma once

#include "base/box.h"

typedef struct ThBoxNode {
    struct ThBoxNode *parent, *children[2];
    uint32_t priority;
    ThSpan *box; /* Followed by the bounds of the whole subtree. */
} ThBoxNode;

typedef struct {
    ThBoxNode *root;
    int rank;
} ThBoxTree;

/* Adds an entry of `size` bytes, zeroed but for its node. */
void *th_box_tree_add(ThBoxTree *tree, size_t size, const ThSpan *box);
/* Also frees the entry. */
void th_box_tree_remove(ThBoxTree *tree, void *entry);
/* Widens an entry's box to take in another. */
void th_box_tree_enclose(ThBoxTree *tree, void *entry, const ThSpan *box);
/* Calls `clear` on each entry, unless it is NULL, and frees them all. */
void th_box_tree_clear(ThBoxTree *tree, GDestroyNotify clear);

/* The entry that overlaps `box` and follows `after`, or the first if `after` is NULL. */
void *th_box_tree_next(const ThBoxTree *tree, const void *after, const ThSpan *box);

/* The body may remove the current entry, and add entries that lie outside the box. */
#define TH_FOR_OVERLAPS(Type, entry, tree, box)                                                              \
    for (Type *entry = th_box_tree_next(tree, NULL, box), *next_;                                            \
         entry && (next_ = th_box_tree_next(tree, entry, box), true); entry = next_)
