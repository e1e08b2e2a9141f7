/* The procedures that sources define, as the compiler's debugging information has them. */
#pragma once

#include "plan/plan.h"

typedef enum {
    TH_BASE_VOID,
    TH_BASE_INTEGER,
    TH_BASE_REAL,
    TH_BASE_COMPLEX,
    TH_BASE_CHARACTER, /* Fortran's. C's char is an integer. */
    TH_BASE_STRUCTURE,
    TH_BASE_PROCEDURE,
    TH_BASE_OTHER,
} ThBase;

typedef enum {
    TH_BY_VALUE,
    TH_BY_REFERENCE,
    TH_BY_DESCRIPTOR,
    TH_BY_POINTER, /* Fortran's reference to a pointer, or to an allocatable scalar. */
} ThPassing;

/* For the length of Fortran's text. */
enum { TH_LENGTH_ASSUMED = 0, TH_LENGTH_UNKNOWN = -1 };

/* The numbers or the text that one arg can stand for: a member of a structure, at any depth, or else the
 * whole value. */
typedef struct {
    char *path;   /* "centre.x"; empty for the whole. */
    char *c_path; /* The same within `c_type`. */
    char *spelling;
    ThBase base;
    size_t size;
    bool is_unsigned, is_logical;
    int64_t offset;
    int rank; /* With those of the arrays that it is a member of, in the source's order. */
    int64_t extents[TH_MAX_RANK], strides[TH_MAX_RANK];
} ThField;

typedef struct ThDefinition ThDefinition;

typedef struct {
    ThBase base;
    size_t size;
    ThPassing passing;
    char *spelling;
    bool is_logical; /* Which counts as an integer. */
    int64_t length;  /* Of text: all the characters that the routine may read. */

    char *name;
    bool is_unsigned, is_const, is_pointer, is_allocatable, is_deferred_text, is_optional, has_any_rank;
    int hidden_position; /* That of its length, or of whether it is present, among Fortran's; or -1. */
    int inner_rank;      /* Of the arrays that it points to or, in Fortran, that it is. */
    int64_t extents[TH_MAX_RANK]; /* Theirs; -1 for one that varies. */

    GArray *fields;          /* Of one element. NULL for void, and for a procedure. */
    GArray *members;         /* Of ThDefinedType: a structure's own, whether they can be passed or not. */
    const char *defined_in;  /* The interned path of a structure's definition. */
    char *fault;             /* Why Thence cannot make such a structure, or NULL. */
    char *c_type;            /* A structure that C passes in the same way. */
    ThDefinition *interface; /* Of a procedure. It is variadic if the source does not state its parameters. */
} ThDefinedType;

struct ThDefinition {
    char *link_name;
    char *file;
    int line;
    bool is_static, is_variable, is_external, is_variadic, is_fortran;
    bool has_hidden_result; /* An array or text, which goes where an extra arg says. */
    char *generic;          /* A generic name of its module's that stands for it, or NULL. */
    ThDefinedType result;
    GArray *parameters; /* Of ThDefinedType. */
};

typedef struct ThStatics ThStatics;

static inline ThDefinedType *th_parameter_at(const ThDefinition *definition, guint position)
{
    return &g_array_index(definition->parameters, ThDefinedType, position);
}

static inline const ThField *th_field_at(const ThDefinedType *type, guint number)
{
    return &g_array_index(type->fields, ThField, number);
}

/* The parameters that gfortran puts before the others. */
static inline int th_count_hidden_results(const ThDefinition *definition)
{
    return !definition || !definition->has_hidden_result  ? 0
           : definition->result.base == TH_BASE_CHARACTER ? 2
                                                          : 1;
}

ThDefinedType *th_find_parameter(const ThDefinition *definition, const char *name);
bool th_has_type(ThBase base, size_t size, ThType type);
/* Why a structure cannot be passed or returned as it is here, or NULL. */
const char *th_structure_fault(const ThDefinedType *type);
/* The language's type for it, or NULL. */
const char *th_field_type_name(const ThField *field, bool is_fortran);

/* The keys are the linker's names and, for Fortran, th_fortran_key(). The module may be NULL. */
GHashTable *th_definitions_new(void);
/* Moves them all. A static one gives way to another of its name. */
void th_definitions_merge(GHashTable *definitions, GHashTable *more);
char *th_fortran_key(const char *module, const char *name);

/* Fortran must have been compiled without optimisation, which hides how an argument is passed. Either table
 * may be NULL. */
void th_definitions_read(GHashTable *definitions, ThStatics *statics, const char *object,
                         const ThSource *source);
