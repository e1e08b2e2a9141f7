/* In place of host/shared/arena.c and host/shared/store.c: each record and block is an allocation of its own,
 * so that the sanitizers see an overrun, or a use after it is freed. */
#pragma once

#include "host/shared/store.h"

/* Frees all that is still allocated. */
void heap_arena_free(ThSharedArena *arena);
