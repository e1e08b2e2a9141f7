/* A treap ordered by the boxes' lower corners, in which each node knows the bounds of its subtree. Rows,
 * columns, bands and tiles all keep those bounds tight, so a search takes about log n steps per result. */
#include "base/box-tree.h"

#include "base/freelist.h"

static bool precedes(const ThSpan *a, const ThSpan *b, int rank)
{
    for (int d = 0; d < rank; d++) {
        if (a[d].lo != b[d].lo)
            return a[d].lo < b[d].lo;
    }
    return false;
}

static void update_bounds(ThBoxNode *node, int rank)
{
    th_box_copy(node->box + rank, node->box, rank);
    for (int side = 0; side < 2; side++) {
        if (node->children[side])
            th_box_enclose(node->box + rank, node->children[side]->box + rank, rank);
    }
}

static ThBoxNode **link_to(ThBoxTree *tree, const ThBoxNode *node)
{
    return node->parent ? &node->parent->children[node->parent->children[1] == node] : &tree->root;
}

static void rotate_up(ThBoxTree *tree, ThBoxNode *node)
{
    ThBoxNode *parent = node->parent;
    int side = parent->children[1] == node;
    ThBoxNode *inner = node->children[!side];

    *link_to(tree, parent) = node;
    node->parent = parent->parent;
    node->children[!side] = parent;
    parent->parent = node;
    parent->children[side] = inner;
    if (inner)
        inner->parent = parent;
    update_bounds(parent, tree->rank);
    update_bounds(node, tree->rank);
}

static uint32_t next_priority(void)
{
    static uint64_t state;

    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 32);
}

static void link_node(ThBoxTree *tree, ThBoxNode *node)
{
    int rank = tree->rank;
    ThBoxNode **place = &tree->root;

    node->parent = node->children[0] = node->children[1] = NULL;
    th_box_copy(node->box + rank, node->box, rank);
    for (; *place; place = &(*place)->children[!precedes(node->box, (*place)->box, rank)]) {
        node->parent = *place;
        th_box_enclose((*place)->box + rank, node->box, rank);
    }
    *place = node;
    while (node->parent && node->parent->priority < node->priority)
        rotate_up(tree, node);
}

static void unlink_node(ThBoxTree *tree, ThBoxNode *node)
{
    ThBoxNode **children = node->children;

    while (children[0] && children[1])
        rotate_up(tree, children[children[1]->priority > children[0]->priority]);

    ThBoxNode *heir = children[0] ? children[0] : children[1];
    *link_to(tree, node) = heir;
    if (heir)
        heir->parent = node->parent;
    for (ThBoxNode *above = node->parent; above; above = above->parent)
        update_bounds(above, tree->rank);
}

void *th_box_tree_add(ThBoxTree *tree, size_t size, const ThSpan *box)
{
    size_t padded = (size + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
    ThBoxNode *node = th_freelist_alloc(padded + 2 * (size_t)tree->rank * sizeof(ThSpan));

    memset(node, 0, size);
    node->priority = next_priority();
    node->box = (ThSpan *)((char *)node + padded);
    th_box_copy(node->box, box, tree->rank);
    link_node(tree, node);
    return node;
}

void th_box_tree_remove(ThBoxTree *tree, void *entry)
{
    unlink_node(tree, entry);
    th_freelist_free(entry);
}

void th_box_tree_enclose(ThBoxTree *tree, void *entry, const ThSpan *box)
{
    ThBoxNode *node = entry;
    int rank = tree->rank;
    bool moves = false;

    for (int d = 0; d < rank; d++)
        moves |= box[d].lo < node->box[d].lo;
    if (moves)
        unlink_node(tree, node);
    th_box_enclose(node->box, box, rank);
    if (moves)
        link_node(tree, node);
    for (; node && !moves; node = node->parent)
        th_box_enclose(node->box + rank, box, rank);
}

static void free_subtree(ThBoxNode *node, GDestroyNotify clear)
{
    if (!node)
        return;
    free_subtree(node->children[0], clear);
    free_subtree(node->children[1], clear);
    if (clear)
        clear(node);
    th_freelist_free(node);
}

void th_box_tree_clear(ThBoxTree *tree, GDestroyNotify clear)
{
    free_subtree(g_steal_pointer(&tree->root), clear);
}

static ThBoxNode *first_within(ThBoxNode *node, const ThSpan *box, int rank)
{
    for (; node && th_box_overlaps(node->box + rank, box, rank); node = node->children[1]) {
        ThBoxNode *found = first_within(node->children[0], box, rank);
        if (found)
            return found;
        if (th_box_overlaps(node->box, box, rank))
            return node;
    }
    return NULL;
}

void *th_box_tree_next(const ThBoxTree *tree, const void *after, const ThSpan *box)
{
    const ThBoxNode *node = after;
    ThBoxNode *found = first_within(node ? node->children[1] : tree->root, box, tree->rank);

    for (; !found && node && node->parent; node = node->parent) {
        ThBoxNode *parent = node->parent;
        if (parent->children[0] != node)
            continue;
        if (th_box_overlaps(parent->box, box, tree->rank))
            return parent;
        found = first_within(parent->children[1], box, tree->rank);
    }
    return found;
}
