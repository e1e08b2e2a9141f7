/* A plan is a checked program as plain data: names are resolved, and steps stand in an order that respects
 * their arcs. It is all that the runtime knows of the language. */
#pragma once

#include "coordinator/box.h"
#include "coordinator/value.h"
#include "protocol/reduce.h"

#define TH_MAX_BLOCK_DEPTH 64

typedef struct ThExpr ThExpr;
typedef struct ThStep ThStep;
typedef struct ThBody ThBody;

typedef enum { TH_INTENT_IN, TH_INTENT_OUT, TH_INTENT_INOUT } ThIntent;

/* A variable, an arg of the program or an arg of a routine. */
typedef struct {
    const char *name;
    const char *description;
    int line;
    ThType type;
    ThIntent intent;
    int rank;
    ThExpr *shape[TH_MAX_RANK]; /* NULL for a routine's `*`. */
    ThExpr *init;

    /* Where the value is kept: in the frame of that depth, or, for a scalar `in` arg, among the
     * parameters. Args have their position as their slot. */
    int depth, slot;
    ThStep *making; /* Stands for the making of the variable, in messages and in races. */

    const char *shape_text, *default_text;
    int n_uses;        /* Its sections that are among some step's `uses`. */
    bool gives_extent; /* A shape names this arg. */
    bool contested;    /* The checker could not rule out a race for it. */
} ThDeclaration;

static inline bool th_is_parameter(const ThDeclaration *declaration)
{
    return declaration->intent == TH_INTENT_IN && declaration->rank == 0;
}

/* Concurrency arises at level 2d among the runs of a body of depth d, and at 2d + 1 among its steps. */
#define TH_NEVER_CONCURRENT G_MAXINT

/* A place where a step names a variable. */
typedef struct ThSection {
    ThDeclaration *variable;
    const ThStep *step;
    ThExpr *lo[TH_MAX_RANK], *hi[TH_MAX_RANK]; /* NULL for the ends of the array; an index has only `lo`. */
    unsigned slices;                           /* A bit for each dimension that is kept. */
    int rank;
    bool writes;
    unsigned serial;
    int outermost_level; /* Of those within the variable's life, at which this access may be concurrent. */
    const struct ThSection *next_use;
} ThSection;

typedef enum {
    TH_OP_CONSTANT,
    TH_OP_PARAMETER,
    TH_OP_INDEX,
    TH_OP_SECTION,
    TH_OP_REDUCE,

    TH_OP_NEGATE,
    TH_OP_NOT,
    TH_OP_ABS,
    TH_OP_SQRT,
    TH_OP_FLOOR,
    TH_OP_CEIL,

    TH_OP_AND,
    TH_OP_OR,
    TH_OP_ADD,
    TH_OP_SUBTRACT,
    TH_OP_MULTIPLY,
    TH_OP_DIVIDE,
    TH_OP_REMAINDER,
    TH_OP_POW,
    TH_OP_MIN,
    TH_OP_MAX,

    TH_OP_EQUAL,
    TH_OP_NOT_EQUAL,
    TH_OP_LESS,
    TH_OP_LESS_OR_EQUAL,
    TH_OP_GREATER,
    TH_OP_GREATER_OR_EQUAL,
} ThOp;

struct ThExpr {
    ThOp op;
    ThValueKind kind;
    union {
        ThValue constant;
        int slot; /* A parameter's slot, or the depth of an index's body. */
        struct {
            ThSection *section;
            ThReduction reduction;
        };
        struct {
            ThExpr *left, *right;
        };
    };
};

typedef enum { TH_LANGUAGE_C, TH_LANGUAGE_FORTRAN } ThLanguage;
#define TH_N_LANGUAGES 2

typedef struct {
    const char *name;
    int line;
    int number;
    ThLanguage language;
    const char *symbol;
    const char *module;
    bool pure, local, called;
    double time_limit; /* In seconds; 0 for none. */
    bool returns;
    ThType result;
    ThDeclaration *args;
    int n_args;
} ThRoutine;

typedef enum {
    TH_STEP_ENTRY, /* Makes a body's variables. It is step 0 of every body, and precedes the others. */
    TH_STEP_CALL,
    TH_STEP_STORE,
    TH_STEP_COPY,
    TH_STEP_GROUP,
    TH_STEP_FAN,
    TH_STEP_LOOP,
    TH_STEP_PIPE,
    TH_STEP_IF,
} ThStepKind;

struct ThStep {
    ThStepKind kind;
    const char *id;
    int line;
    int number; /* From 1, a block before its steps; 0 for an entry. */

    ThBody *owner;
    int position;
    int n_predecessors;
    int *successors;
    int n_successors;
    ThSpan *reach; /* The positions of this step and of all that it leads to, as sorted spans. */
    int n_reach;
    bool is_barrier; /* It is ordered with every other step of its body. */

    const ThSection *uses; /* Those, in it at any depth, of its body's arrays that are no outputs. */

    const ThRoutine *routine;
    ThExpr **arguments;
    ThSection *target;
    ThExpr *value;

    const char *index;
    ThExpr *range[3];
    ThExpr *test;
    ThBody *bodies[2]; /* The second is an `else`. */
};

struct ThBody {
    ThStep *block; /* NULL for the graph. */
    int depth;
    ThDeclaration *variables;
    int n_variables;
    int n_slots; /* In the graph, the program's args come before the variables. */
    ThStep **steps;
    int n_steps;
};

typedef struct {
    const char *name; /* As written. */
    const char *path;
    int line;
    ThLanguage language;
    const char *architectures; /* As written, or NULL for all. */
} ThSource;

typedef struct {
    const char *name;
    int line;
    const char *architectures;
} ThLibrary;

typedef struct {
    const char *path;
    const char *name;
    const char *description;
    ThDeclaration *args;
    int n_args;
    ThRoutine *routines;
    int n_routines;
    bool has_local_calls, has_ordinary_calls; /* An ordinary routine is one that is not pure. */
    ThSource *sources;
    int n_sources;
    ThLibrary *libraries;
    int n_libraries;
    ThBody *graph;
    GPtrArray *steps;    /* In order of number. */
    GPtrArray *sections; /* By serial. */
    GPtrArray *allocations;
} ThPlan;

ThPlan *th_plan_new(const char *path);
void th_plan_free(ThPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPlan, th_plan_free)

/* Zeroed memory, and strings, that last as long as the plan. */
void *th_plan_alloc(ThPlan *plan, size_t count, size_t size);
const char *th_plan_strdup(ThPlan *plan, const char *text);
#define th_plan_new0(plan, Type, count) ((Type *)th_plan_alloc(plan, (size_t)(count), sizeof(Type)))

/* The step itself, or the block around it that is in a body of that depth. */
static inline const ThStep *th_step_enclosing(const ThStep *step, int depth)
{
    while (step->owner->depth > depth)
        step = step->owner->block;
    return step;
}

/* For two steps of one body: whether they are the same, or a path of arcs leads from one to the other. */
bool th_step_reaches(const ThStep *from, const ThStep *to);

/* "node 'update' (i = 2, j = 0)". `indices` go by depth, and may be NULL. */
char *th_step_describe(const ThStep *step, const int64_t *indices);
