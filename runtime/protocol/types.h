/* The element types of arrays, as every process of a run sees them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TH_MAX_RANK 8
#define TH_MAX_ELEMENT_SIZE 16

typedef enum {
    TH_INT8,
    TH_UINT8,
    TH_INT16,
    TH_UINT16,
    TH_INT32,
    TH_UINT32,
    TH_INT64,
    TH_UINT64,
    TH_FLOAT32,
    TH_FLOAT64,
    TH_COMPLEX64,
    TH_COMPLEX128,
    /* An element of these three is a handle, which only the coordinator can follow. */
    TH_STRING,
    TH_FILE,
    TH_OBJECT,
    TH_N_TYPES,
} ThType;

/* Room for one element of any type. */
typedef union {
    unsigned char bytes[TH_MAX_ELEMENT_SIZE];
    int64_t integer;
    double real;
} ThCell;

/* NumPy's names, indexed by ThType and ended by NULL. */
extern const char *const th_type_names[TH_N_TYPES + 1];

static inline size_t th_type_size(ThType type)
{
    static const uint8_t sizes[TH_N_TYPES] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16, 16, 16, 16};
    return sizes[type];
}

/* With a constant size, memcpy is one move and not a call. */
static inline void th_copy_element(void *to, const void *from, ThType type)
{
    if (th_type_size(type) == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else
        memcpy(to, from, th_type_size(type));
}

static inline bool th_type_is_integer(ThType type)
{
    return type <= TH_UINT64;
}

static inline bool th_type_is_unsigned(ThType type)
{
    return type == TH_UINT8 || type == TH_UINT16 || type == TH_UINT32 || type == TH_UINT64;
}

static inline bool th_type_is_real(ThType type)
{
    return type == TH_FLOAT32 || type == TH_FLOAT64;
}

static inline bool th_type_is_complex(ThType type)
{
    return type == TH_COMPLEX64 || type == TH_COMPLEX128;
}

static inline bool th_type_is_number(ThType type)
{
    return type < TH_STRING;
}

/* What a call that has failed leaves in its outputs: NaN if the type has one, and otherwise all zeros. */
ThCell th_blank_cell(ThType type);

/* Turns elements of the other byte order into ours. */
void th_swap_bytes(ThType type, void *data, size_t bytes);
