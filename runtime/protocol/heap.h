/* A priority queue, least key first. It is an intrusive pairing heap: it never allocates, so it also
 * works in shared memory. */
#pragma once

#include <stdint.h>

typedef struct ThHeapNode {
    int64_t key;
    struct ThHeapNode *child;
    struct ThHeapNode *sibling;
} ThHeapNode;

typedef struct {
    ThHeapNode *least;
    ThHeapNode *newest;
} ThHeap;

void th_heap_push(ThHeap *heap, ThHeapNode *node);

/* Returns NULL when the heap is empty. */
ThHeapNode *th_heap_pop(ThHeap *heap);
