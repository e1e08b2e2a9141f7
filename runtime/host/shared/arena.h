/* Small records in memory that is mapped before the workers are forked, so that a pointer into it means
 * the same in every process of a host. Callers hold the job table's lock. */
#pragma once

#include <stddef.h>

typedef struct ThSharedArena ThSharedArena;

/* Each returns NULL when there is no room. */
ThSharedArena *th_shared_arena_new(void);
void *th_shared_alloc(ThSharedArena *arena, size_t bytes);

void th_shared_free(ThSharedArena *arena, void *memory, size_t bytes);

/* The second frees all that has been allocated since the first. */
void th_shared_arena_mark(ThSharedArena *arena);
void th_shared_arena_rewind(ThSharedArena *arena);
