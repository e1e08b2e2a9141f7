/* How a stub has its worker move args into a routine's own memory and back: into static data, structures and
 * Fortran's descriptors. The build finds the layouts, and writes them into the stub as an array of int64_t: a
 * ThBoundCall, and then each ThBoundBlock followed by its fields. */
#pragma once

#include "protocol/messages.h"

typedef enum {
    /* Static data. */
    TH_BLOCK_FIXED,
    TH_BLOCK_POINTER, /* C's. It points to a copy while the call lasts. */
    TH_BLOCK_ALLOCATABLE,
    /* Parameters and results. */
    TH_BLOCK_STRUCTURES,
    TH_BLOCK_DESCRIBED_STRUCTURES,
    TH_BLOCK_DESCRIBED, /* The section itself, with no copy. */
    TH_BLOCK_ALLOCATABLE_ARG,
    TH_BLOCK_DEFERRED_TEXT, /* character(:), allocatable */
    TH_BLOCK_TEXT_RESULT,
} ThBlockKind;

/* Where the elements of one arg lie within each element of a block. */
typedef struct {
    int64_t operand, intent;
    int64_t offset, size;
    int64_t is_text, is_result; /* The second is for a string that the routine returns. */
    int64_t rank, extents[TH_MAX_RANK], strides[TH_MAX_RANK];
} ThBoundField;

/* A scalar or a dense array. Its dimensions are the first of each of its args. */
typedef struct {
    int64_t kind, n_fields;
    int64_t size, rank, is_column_major;
    int64_t fortran_type;
    int64_t starts_unallocated;
    int64_t knows_bounds;
    int64_t has_own_bounds;      /* They are declared: the lower bounds or, for a pointer, the extents. */
    int64_t bounds[TH_MAX_RANK]; /* The extents, or -1 for any; but if it is allocatable, the lower bounds. */
} ThBoundBlock;

typedef struct {
    int64_t n_blocks;
    int64_t is_column_major; /* The args are. */
} ThBoundCall;

/* What the routine is given for text that it allocates: a pointer to each member. */
typedef struct {
    char *text;
    size_t length;
} ThDeferredText;

/* `places` go by block. They come with the addresses of the static data, and reach `call` with what is to be
 * passed for the others. Where an arg has an open extent, the binder sets that, and replaces the arg's
 * pointer with one that is to be freed. */
typedef void (*ThBoundStub)(void **arguments, const int64_t (*extents)[TH_MAX_RANK], void **places);
typedef void (*ThBinder)(const int64_t *layout, void **places, ThBoundStub call, void **arguments,
                         int64_t (*extents)[TH_MAX_RANK]);
/* A library that needs one exports a variable of this name. */
#define TH_BINDER_SYMBOL "thence_binder_"

/* The text of TH_CAUSE_MISFIT has one of these, a dimension, what the routine has there, and what the arg
 * has. */
typedef enum {
    TH_MISFIT_EXTENT,
    TH_MISFIT_LOWER_BOUND,
    TH_MISFIT_UNALLOCATED,
    TH_MISFIT_UNKNOWN_SIZE,
    TH_MISFIT_REDIRECTED,
    TH_MISFIT_LENGTH,
} ThMisfit;
