/* The values that expressions compute, and the rules for storing them in an element. */
#pragma once

#include "base/interned.h"

typedef enum {
    TH_VALUE_INTEGER,
    TH_VALUE_REAL,
    TH_VALUE_COMPLEX,
    TH_VALUE_STRING,
    TH_VALUE_LARGE, /* A uint64 past int64. To the checker it is an integer. */
    TH_VALUE_FILE,
    TH_VALUE_OBJECT,
} ThValueKind;

typedef struct {
    ThValueKind kind;
    union {
        int64_t integer;
        uint64_t large;
        struct {
            double real, imaginary;
        };
        const char *string;
        const ThInterned *file; /* Or object. */
    };
} ThValue;

static inline ThValue th_integer(int64_t integer)
{
    return (ThValue){TH_VALUE_INTEGER, .integer = integer};
}

static inline ThValue th_real(double real)
{
    return (ThValue){TH_VALUE_REAL, .real = real};
}

static inline ThValue th_unsigned(uint64_t number)
{
    return (ThValue){number > INT64_MAX ? TH_VALUE_LARGE : TH_VALUE_INTEGER, .large = number};
}

static inline bool th_kind_is_number(ThValueKind kind)
{
    return kind < TH_VALUE_STRING || kind == TH_VALUE_LARGE;
}

ThValueKind th_type_kind(ThType type);

/* Whether values of the kind may go in the type, their size permitting. */
bool th_kind_is_storable(ThValueKind kind, ThType type);

ThValue th_value_load(ThType type, const void *element);

/* Returns false if the type does not hold the value; th_value_refusal() then says so in words. */
bool th_value_store(ThValue value, ThType type, ThCell *cell);
char *th_value_refusal(ThValue value, ThType type);

/* Numbers come out in few digits, read back exactly, and do not depend on the locale. */
void th_append_real(GString *text, double real);
void th_append_value(GString *text, ThValue value);
