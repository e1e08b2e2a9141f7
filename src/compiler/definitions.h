/* The procedures that sources define, as the compiler's debugging information has them. */
#pragma once

#include "plan/plan.h"

typedef enum {
    TH_BASE_VOID,
    TH_BASE_INTEGER,
    TH_BASE_REAL,
    TH_BASE_COMPLEX,
    TH_BASE_CHARACTER, /* Fortran's. C's char is an integer. */
    TH_BASE_OTHER,
} ThBase;

typedef enum {
    TH_BY_VALUE,
    TH_BY_REFERENCE,
    TH_BY_DESCRIPTOR,
    TH_BY_POINTER, /* Fortran's reference to a pointer, or to something allocatable. */
} ThPassing;

/* For the length of Fortran's text. */
enum { TH_LENGTH_ASSUMED = 0, TH_LENGTH_UNKNOWN = -1 };

typedef struct {
    ThBase base;
    size_t size;
    ThPassing passing;
    char *spelling;
    bool is_logical; /* Which counts as an integer. */
    int64_t length;  /* Of text: all the characters that the routine may read. */

    char *name;
    bool is_unsigned, is_const, is_pointer;
    int inner_rank;               /* Of the arrays that it points to or, in Fortran, that it is. */
    int64_t extents[TH_MAX_RANK]; /* Theirs; -1 for one that varies. */
} ThDefinedType;

typedef struct {
    char *link_name;
    char *file;
    int line;
    bool is_static, is_variable, is_external, is_variadic, is_fortran;
    bool has_hidden_result; /* An array or text, which goes where an extra arg says. */
    ThDefinedType result;
    GArray *parameters; /* Of ThDefinedType. */
} ThDefinition;

/* The keys are the linker's names and, for module procedures, "module::name" in lower case. */
GHashTable *th_definitions_new(void);

/* Fortran must have been compiled without optimisation, which hides how an argument is passed. */
void th_definitions_read(GHashTable *definitions, const char *object, const ThSource *source);

/* NULL if no source defines it. */
const ThDefinition *th_definition_of(const ThRoutine *routine, GHashTable *definitions);

/* Appends a line to `errors` for each way in which the routine's definition, if there is one, differs. */
void th_check_signature(const ThRoutine *routine, GHashTable *definitions, GString *errors);
