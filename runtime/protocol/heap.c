/* Melding the trees of a pairing heap. */
#include "protocol/heap.h"

#include <stddef.h>

static ThHeapNode *meld(ThHeapNode *a, ThHeapNode *b)
{
    if (!a || !b)
        return a ? a : b;

    ThHeapNode *parent = a->key <= b->key ? a : b;
    ThHeapNode *child = parent == a ? b : a;
    child->sibling = parent->child;
    parent->child = child;
    return parent;
}

void th_heap_push(ThHeap *heap, ThHeapNode *node)
{
    node->child = node->sibling = NULL;

    /* Keys mostly rise. Hanging each under the one before makes a chain, which pops in constant time. */
    if (heap->newest && heap->newest->key <= node->key)
        meld(heap->newest, node);
    else
        heap->least = meld(heap->least, node);
    heap->newest = node;
}

ThHeapNode *th_heap_pop(ThHeap *heap)
{
    ThHeapNode *least = heap->least;
    if (!least)
        return NULL;
    if (least == heap->newest)
        heap->newest = NULL;

    ThHeapNode *pairs = NULL;
    for (ThHeapNode *first = least->child, *rest; first; first = rest) {
        ThHeapNode *second = first->sibling;
        rest = second ? second->sibling : NULL;
        ThHeapNode *pair = meld(first, second);
        pair->sibling = pairs;
        pairs = pair;
    }

    heap->least = NULL;
    for (ThHeapNode *next; pairs; pairs = next) {
        next = pairs->sibling;
        pairs->sibling = NULL;
        heap->least = meld(heap->least, pairs);
    }
    return least;
}
