/* Memory that a function may read or write: a static variable, or what one of its args points to.
 * The records are interned, so equal ones have one address, and a set of them is a set of pointers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TH_MEMORY_STATIC,    /* A global, a module's variable, a COMMON block, or a static or saved local. */
    TH_MEMORY_ARGUMENT,  /* `start` is its position. */
    TH_MEMORY_LOCAL,     /* It matters only for the pointers that it holds. */
    TH_MEMORY_GENERATOR, /* The state of a library's random numbers. */
    TH_MEMORY_PROCESS,   /* Other state that a library keeps, such as an open unit. */
} ThMemoryKind;

typedef struct {
    ThMemoryKind kind;
    const char *name;   /* The linker's. One that is local to its source has "@" and a number after it. */
    const char *member; /* Of a structure or a COMMON block; or "" for the whole. */
    int start, end;     /* Of a member of a COMMON block, in bytes; 0 if that is not known. */
    bool is_target;     /* It is not this, but whatever the pointers in it lead to. */
    const char *writer; /* For a write, the function that makes it; otherwise "". */
} ThMemory;

/* They last as long as the process. A string that is NULL counts as empty. */
const ThMemory *th_memory_intern(ThMemory memory);

bool th_memory_overlaps(const ThMemory *a, const ThMemory *b);

/* As the source would name it: "'field' of module 'model'". */
char *th_memory_describe(const ThMemory *memory);

/* For keeping in a file. The second returns NULL for any other text. */
char *th_memory_to_string(const ThMemory *memory);
const ThMemory *th_memory_from_string(const char *text);

static inline GHashTable *th_memory_set_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

/* `set` may be NULL. */
#define TH_FOR_MEMORY(memory, set)                                                                           \
    for (ThMemoryIter memory##_iter = th_memory_iter(set); memory##_iter.is_open;                            \
         memory##_iter.is_open = false)                                                                      \
        for (const ThMemory *memory; g_hash_table_iter_next(&memory##_iter.iter, (void **)&memory, NULL);)

typedef struct {
    GHashTableIter iter;
    bool is_open;
} ThMemoryIter;

static inline ThMemoryIter th_memory_iter(GHashTable *set)
{
    ThMemoryIter iter = {.is_open = set != NULL};

    if (set)
        g_hash_table_iter_init(&iter.iter, set);
    return iter;
}
