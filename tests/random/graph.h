/* Random programs over a few two-dimensional arrays, and a plain interpreter for them that shares no code
 * with Thence. All values are small whole numbers, which every type holds exactly. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_DEPTH 3
#define MAX_STEPS 5
#define N_OUTPUTS 4
#define MODULUS 1000003

/* Only routines' results have the narrow ones. */
typedef enum {
    TYPE_INT8,
    TYPE_UINT8,
    TYPE_INT16,
    TYPE_UINT16,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_COMPLEX64,
    N_TYPES,
} Type;

typedef struct {
    int number, rows, columns;
    Type type;
    bool is_scalar, is_read_only;
} Array;

/* constant + factors · indices + array[row, column] */
typedef struct {
    int constant, factors[MAX_DEPTH + 1];
    const Array *array;
    int row, column;
} Term;

/* Its corner is the terms, modulo the room that its extents leave. */
typedef struct {
    const Array *array;
    Term corner[2];
    int extents[2];
} Section;

typedef enum {
    STEP_MIX,     /* mix(term, source, target) */
    STEP_STIR,    /* stir(term, target) */
    STEP_DIGEST,  /* element = digest(term, source, text) */
    STEP_CONVERT, /* element = scramble(term), which returns any type */
    STEP_ASSERT,  /* assert(term >= 0) */
    STEP_FILL,    /* target = term */
    STEP_COPY,    /* target = source */
    STEP_TURN,    /* a row = a column */
    STEP_SUM,     /* element = sum(source) + max(source) */
    STEP_NOTHING,
    STEP_GROUP,
    STEP_FAN,
    STEP_PIPE,
    STEP_LOOP,
    STEP_WHILE,
    STEP_IF,
    STEP_GRAPH, /* graph(term, source, target) */
} StepKind;

typedef enum { CALL_ORDINARY, CALL_PURE, CALL_LOCAL, N_CALL_KINDS } CallKind;

/* The last is a routine that takes the last value that is not 0, so its operands' order shows. */
typedef enum { REDUCE_NOT, REDUCE_SUM, REDUCE_MIN, REDUCE_MAX, REDUCE_LAST } Reduction;

typedef struct Body Body;

typedef struct {
    StepKind kind;
    int number;
    bool fortran;
    CallKind call;
    Term term;
    Section source, target;
    Type result;        /* Of a conversion. */
    int text_length;    /* Of a digest. */
    bool has_open_copy; /* A digest's source goes through a variable whose size the run finds. */
    int count;
    bool backwards;
    Reduction reduction; /* A fan's, into the target. */
    Array part;
    Array parameters[3]; /* A graph's, for the term, the source and the target. */
    bool clears_target;  /* The last of those is `out`. */
    Body *bodies[2];
} Step;

struct Body {
    bool has_run; /* When it was last interpreted. */
    bool has_variable;
    Array variable;
    Term init;
    int n_steps;
    Step steps[MAX_STEPS];
    bool arcs[MAX_STEPS][MAX_STEPS]; /* Only from a step to a later one. */
};

typedef struct {
    Array outputs[N_OUTPUTS];
    int n_arrays;
    bool has_local_calls;
    Body *graph;
    GPtrArray *bodies;
} Program;

Program *program_generate(guint32 seed);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Writes p.thence, and the files that it needs. Its last call waits while there is a file "hold". */
void program_write(const Program *program);

typedef struct {
    bool too_long; /* Or its values grow too large. */
    Step *racer;   /* A step that writes in a race, or NULL if there is none. */
    int n_calls;
    char *outputs; /* As `thence run` prints them. */
} Verdict;

Verdict program_interpret(Program *program);

/* A random graph is full of races. Its racing steps are taken out one by one, which gives two programs that
 * differ in one step: the last with a race, and the first without. */
typedef struct {
    Program *program; /* Without. */
    Verdict verdict;
    Step *last_racer; /* NULL if there never was one. */
    StepKind its_kind;
} Sample;

Sample sample_new(guint32 seed, int fewest_calls);
void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)
