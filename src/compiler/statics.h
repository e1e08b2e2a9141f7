/* The static data that sources define: module variables, members of COMMON blocks, saved variables, and C's
 * globals. */
#pragma once

#include "compiler/definitions.h"
#include "effects/memory.h"
#include "model/element.h"

/* An ALLOCATE statement for a module's array. */
typedef struct {
    char *module, *name;
    char *procedure;
    char *lower[TH_MAX_RANK]; /* As gfortran prints them. */
} ThAllocation;

typedef struct {
    const char *scope; /* Its module, its block, which may be "", or its procedure; NULL for a global. */
    const char *name;
    const char *unit;   /* For a member of a block: the procedure or the module that names it so. */
    const char *symbol; /* These are all interned. */
    const char *memory; /* The name of its ThMemory. */
    const char *file;
    int line;
    int64_t offset;
    bool is_fortran, is_common, is_local, is_thread_local;
    const char *first_value; /* Interned: that of a number, "" for any other, or NULL if it is all zeros. */
    const char *object;      /* The builder's name for that of its source. */
    ThDefinedType type;
} ThStatic;

struct ThStatics {
    GPtrArray *variables, *allocations;
    GHashTable *by_memory; /* Of GPtrArray. */
    /* For the source that is being read: its number among ThGimple's, and its object. */
    int source_number;
    const char *object;
};

/* What one arg can stand for. */
typedef struct {
    const ThStatic *variable;
    const ThField *field;
} ThDatum;

ThStatics *th_statics_new(void);
void th_statics_free(ThStatics *statics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThStatics, th_statics_free)
void th_allocation_free(void *data);

int64_t th_static_bytes(const ThStatic *variable);
bool th_statics_overlap(const ThStatic *one, const ThStatic *other);
/* Why no arg can stand for it, in words that follow its name; or NULL. */
const char *th_static_fault(const ThStatic *variable);
/* The field with that path, or NULL. */
const ThField *th_find_field(const ThDefinedType *type, const char *path, bool is_fortran);

/* `name` is as in the attribute, without any member. Where several have it, those of the routine's own unit
 * or file come first; `rival` is set to another that is as good. */
const ThStatic *th_find_static(const ThStatics *statics, const char *name, const char *unit, const char *file,
                               const ThStatic **rival);
/* As in ThStatic, but another unit, such as BLOCK DATA, may be the one to give it. */
const char *th_first_value_of(const ThStatics *statics, const ThStatic *variable);
/* Whether some ALLOCATE statement states its bounds. */
bool th_has_stated_bounds(const ThStatics *statics, const ThStatic *variable);
/* Whether those writes may give it new bounds, by an assignment, MOVE_ALLOC or any other means. */
bool th_is_resized_by(const ThStatic *variable, GHashTable *writes);
/* Whether all the ALLOCATE statements for it give that dimension one constant lower bound. With none it is 1.
 */
bool th_static_lower_bound(const ThStatics *statics, const ThStatic *variable, int d, int64_t *bound);
bool th_allocates(const ThAllocation *allocation, const ThStatic *variable);
/* Whether those writes, of a routine with all that it calls, include an ALLOCATE statement for it. */
bool th_is_allocated_by(const ThStatics *statics, const ThStatic *variable, GHashTable *writes);

/* static-args.c. The ThDatum that the memory overlaps. A block has its members from one unit, so that all
 * routines get the same. */
GArray *th_list_data(const ThStatics *statics, const ThMemory *memory);
/* Whether the memory is all within those ThDatum, and whether it overlaps one. */
bool th_data_cover(const ThStatics *statics, const GArray *data, const ThMemory *memory);
bool th_datum_overlaps(const ThStatics *statics, ThDatum datum, const ThMemory *memory);
ThMemory th_memory_of_datum(ThDatum datum);
/* Reading a pointer or a descriptor, or freeing an array, does not touch its value; but giving it other
 * memory does. */
bool th_touches_value(ThDatum datum, const ThMemory *memory, bool is_write);
/* An <arg> that stands for it, with no intent; or NULL if none can. */
ThElement *th_arg_for_datum(const ThStatics *statics, ThDatum datum);
/* The shape of a field within an array of that shape, either of which may be empty; NULL for a scalar. */
char *th_shape_of_field(const char *outer_shape, const ThField *field);
