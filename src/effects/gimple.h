/* The functions of some sources, as GCC writes them down in its intermediate language, GIMPLE. That is the
 * same for C, C++ and Fortran, and a statement of it makes at most one load and one store. Only the names in
 * a statement are read, and not what it computes. */
#pragma once

#include "effects/memory.h"

/* They make GCC write the dump that is read here, to the file whose name follows. */
#define TH_GIMPLE_FLAGS "-fno-sanitize=all -fdump-tree-ssa-uid-asmname-blocks="

/* A name in an expression. It stands for some memory: a variable, or whatever a register points to. */
typedef struct {
    const char *holder;     /* The register, which is assigned once; or NULL. It is interned. */
    const ThMemory *memory; /* The variable; or, for a register that is an arg, what that points to. */
    const char *member;     /* What is taken of the memory that a register points to, or "". */
    bool is_access;         /* The memory is read or written, where otherwise only its address is taken. */
    bool is_element;
} ThGimpleName;

typedef enum {
    TH_GIMPLE_ASSIGN,
    TH_GIMPLE_MERGE,
    TH_GIMPLE_CALL,
    TH_GIMPLE_RETURN,
    TH_GIMPLE_BRANCH
} ThGimpleKind;

/* An expression is a GArray of ThGimpleName. The first is what it is about, and any others are subscripts and
 * the like; but a merge takes any of them. */
typedef struct {
    ThGimpleKind kind;
    int block;
    GArray *target;      /* May be NULL. */
    GPtrArray *operands; /* One expression, or a call's args. */
    const char *callee;  /* Interned, and named as memory is. NULL for a call through a pointer. */
    int unit;            /* For a call of Fortran's I/O: the unit, if that is a constant; otherwise -1. */
} ThGimpleStatement;

typedef struct {
    int from, to; /* Blocks count from 0 in the order of the dump. The exit comes after the last. */
} ThGimpleEdge;

typedef struct {
    const char *name;
    GArray *statements, *edges;
    int n_blocks;
} ThGimpleFunction;

typedef struct {
    GHashTable *functions;   /* By interned name, like the next two, which are sets. */
    GHashTable *initialised; /* Static variables with values of their own from the start. */
    GHashTable *zeroed;
    int n_sources;
} ThGimple;

ThGimple *th_gimple_new(void);
void th_gimple_free(ThGimple *gimple);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThGimple, th_gimple_free)

/* Adds a source, from the paths of its dump and of the object that was compiled with it. A function replaces
 * an earlier one of its name. Returns false if there is no dump, though the object has functions. */
bool th_gimple_read(ThGimple *gimple, const char *dump, const char *object);
