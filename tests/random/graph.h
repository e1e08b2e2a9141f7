/* Random programs over a few two-dimensional int64 arrays, and a plain interpreter for them that shares no
 * code with Thence. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_DEPTH 3
#define MAX_STEPS 5
#define N_OUTPUTS 4
#define MODULUS 1000003

typedef struct {
    int number, rows, columns;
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
    STEP_MIX,    /* mix(term, source, target) */
    STEP_STIR,   /* stir(term, target) */
    STEP_DIGEST, /* element = digest(source) */
    STEP_FILL,   /* target = term */
    STEP_COPY,   /* target = source */
    STEP_TURN,   /* a row = a column */
    STEP_SUM,    /* element = sum(source) + max(source) */
    STEP_NOTHING,
    STEP_GROUP,
    STEP_FAN,
    STEP_PIPE,
    STEP_LOOP,
    STEP_WHILE,
    STEP_IF,
} StepKind;

typedef struct Body Body;

typedef struct {
    StepKind kind;
    int number;
    bool fortran, pure;
    Term term;
    Section source, target;
    int count;
    bool backwards;
    Body *bodies[2];
} Step;

struct Body {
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
    Body *graph;
    GPtrArray *bodies;
} Program;

Program *program_generate(guint32 seed);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Writes p.thence. */
void program_write(const Program *program);

typedef struct {
    bool too_long;
    Step *racer;   /* A step that writes in a race, or NULL if there is none. */
    char *outputs; /* As `thence run` prints them. */
} Verdict;

Verdict program_interpret(Program *program);
