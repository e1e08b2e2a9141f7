/* A plan is a checked program as plain data: names are resolved, and steps stand in an order that respects
 * their arcs. It is all that the runtime knows of the language. */
#pragma once

#include "base/box.h"
#include "base/value.h"
#include "protocol/admission.h"
#include "protocol/reduce.h"

#define TH_MAX_BLOCK_DEPTH 64
/* Of graphs that call graphs. */
#define TH_MAX_CALL_DEPTH 100

typedef struct ThExpr ThExpr;
typedef struct ThStep ThStep;
typedef struct ThBody ThBody;
typedef struct ThGraph ThGraph;
typedef struct ThReducer ThReducer;

typedef struct ThRoutine ThRoutine;

/* Where a compiled routine has an arg, if that is not simply its next parameter. */
typedef struct {
    const char *static_name; /* "module/variable", "block/member" or "global" */
    const char *member;      /* "parameter.member" */
    ThExpr **lower;          /* By dimension: the lower bounds of an allocatable array. */
    bool is_optional, is_result, is_allocatable, is_routine;
} ThBinding;

/* A variable, an arg of the program or an arg of a routine. */
typedef struct {
    const char *name;
    const char *description;
    int line;
    ThType type;
    ThIntent intent;
    int rank;
    ThExpr *shape[TH_MAX_RANK]; /* NULL for `*`. */
    unsigned may_exceed;        /* A bit for each extent that is only the least that a section may have. */
    ThExpr *init;
    const ThReducer *reducer; /* Of a fan's instance's part, which has the shape of the target. */

    /* Where the value is kept: in the frame of that depth, or, for a scalar `in` arg, among the
     * parameters. Args have their position as their slot. */
    int depth, slot;
    ThStep *making; /* Stands for the making of the variable, in messages and in races. */

    ThBinding binding;
    const char *shape_text, *default_text;
    const char *suffix; /* Of the file that a routine gets for it, or NULL. */
    int64_t length;     /* Of the buffer in which a compiled routine writes a string. */
    int n_uses;         /* Its sections that are among some step's `uses`. */
    bool gives_extent;  /* A shape names this arg. */
    bool is_open;       /* Its `*` extents start at 0, and are set by a copy. */
    bool is_result;     /* It is read after the last step that names it. */
    bool is_logical;    /* It is an int32 that holds 0 or 1. */
    bool contested;     /* The checker could not rule out a race for it. */
} ThDeclaration;

static inline bool th_is_parameter(const ThDeclaration *declaration)
{
    return declaration->intent == TH_INTENT_IN && declaration->rank == 0;
}

/* Whether a call in C or Fortran can find its extents that are `*`. */
static inline bool th_finds_its_size(const ThDeclaration *arg)
{
    return arg->intent == TH_INTENT_OUT && th_type_is_number(arg->type) &&
           (arg->binding.is_allocatable || arg->binding.static_name);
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
    /* For an open variable: the access to its extents, which is a write if this section sets them. */
    const struct ThSection *size_access;
} ThSection;

static inline bool th_section_resizes(const ThSection *section)
{
    return section->size_access && section->size_access->writes;
}

typedef enum {
    TH_OP_CONSTANT,
    TH_OP_PARAMETER,
    TH_OP_INDEX,
    TH_OP_EXTENT,
    TH_OP_SECTION,
    TH_OP_REDUCE,

    TH_OP_NEGATE,
    TH_OP_NOT,
    TH_OP_ABS,
    TH_OP_MATH,
    TH_OP_INITIAL,
    TH_OP_NAME,
    TH_OP_FILES, /* It has no value: it is the right side of a copy. */
    TH_OP_FLOOR,
    TH_OP_CEIL,

    TH_OP_LIST, /* An item, and the rest. It has no value: it is the right side of the next three. */
    TH_OP_IF,
    TH_OP_FORMAT,
    TH_OP_ASSERT,
    TH_OP_AND,
    TH_OP_OR,
    TH_OP_RENAME,
    TH_OP_ADD,
    TH_OP_SUBTRACT,
    TH_OP_MULTIPLY,
    TH_OP_DIVIDE,
    TH_OP_REMAINDER,
    TH_OP_POW,
    TH_OP_ATAN2,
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
            int dimension;
        };
        struct {
            ThExpr *left, *right;
            double (*function)(double);
        };
    };
};

typedef enum {
    TH_DEPENDS_ON_COMMAND,
    TH_DEPENDS_ON_FILE,
    TH_DEPENDS_ON_ENV,
    TH_N_DEPENDENCY_KINDS
} ThDependencyKind;

/* Something outside the program that can change a routine's results. */
typedef struct {
    ThDependencyKind kind;
    const char *name; /* As written. */
    const char *declared_in;
} ThDependency;

/* What a variant of a routine has in place of one of the args that were declared. */
typedef struct {
    int slot;                  /* Among its own args, or -1. */
    const ThRoutine *callback; /* The routine that is passed there, or NULL. */
} ThChoice;

/* A call that leaves out args, or passes routines, calls a variant of its routine that has those choices
 * built in. A variant's args are the values that the call passes, so the runtime need know of neither. */
struct ThRoutine {
    const char *name;
    const char *declared_in;
    int line;
    int number;
    ThLanguage language;
    const char *symbol;
    const char *module;
    const ThGraph *graph; /* If it is one. It then has no number, and the graph's args. */
    bool pure, local, called, sets_up, is_passed;
    double time_limit; /* In seconds; 0 for none. */
    int retries;
    ThNeeds needs;
    ThDependency *dependencies;
    int n_dependencies;
    const char
        *script; /* Blank lines come first, so that its lines have the numbers that they have in its file. */
    bool is_plain; /* It is compiled, and has only numbers and single strings that it reads. */
    bool returns, returns_logical;
    ThType result;
    ThDeclaration *args;
    int n_args;

    /* For a variant: the routine as it was declared, a choice for each of that one's args, and a text that
     * tells it from the other variants. */
    const ThRoutine *original;
    const ThChoice *choices;
    const char *variant;
};

static inline const ThRoutine *th_routine_as_declared(const ThRoutine *routine)
{
    return routine->original ? routine->original : routine;
}

static inline ThChoice th_routine_choice(const ThRoutine *routine, int declared_slot)
{
    if (routine->original)
        return routine->choices[declared_slot];
    return (ThChoice){routine->args[declared_slot].binding.is_routine ? -1 : declared_slot};
}

static inline bool th_routine_is_compiled(const ThRoutine *routine)
{
    return routine->language < TH_N_COMPILED_LANGUAGES;
}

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
    TH_STEP_GRAPH, /* A node that calls a graph. It runs as a block, with the graph's body. */
} ThStepKind;

/* What a routine that joins two parts takes in an arg. From 0 up, it is their extent in that dimension. */
enum { TH_ROLE_LEFT = -1, TH_ROLE_RIGHT = -2 };

/* A reduction over a fan. */
struct ThReducer {
    const ThDeclaration *part;
    const ThSection *target;
    /* Joins two parts, with its routine or else by the operation. Its owner does not list it. */
    const ThStep *joining;
    ThReduction operation;
    const int *roles; /* By arg of the routine. */
};

struct ThStep {
    ThStepKind kind;
    const char *id;
    int line;
    int number; /* From 1, a block before its steps; 0 for an entry. */

    ThBody *owner;
    int position; /* -1 for a setup, and for the joining of a reduction. */
    int n_predecessors;
    int *successors;
    int n_successors;
    ThSpan *reach; /* The positions of this step and of all that it leads to, as sorted spans. */
    int n_reach;
    bool is_barrier; /* It is ordered with every other step of its body. */

    const ThSection *uses; /* Those, in it at any depth, of its body's arrays that are no outputs. */

    const ThRoutine *routine;
    ThExpr **arguments;
    ThSection *target; /* NULL for an assertion, which is otherwise a store. */
    ThExpr *value;
    ThSection *failed;  /* The element that takes a call's failure, or NULL. */
    bool sizes_outputs; /* Its call gives a variable its size. */

    const char *index;
    ThExpr *range[3];
    ThExpr *test;
    ThBody *bodies[2]; /* The second is an `else`. */
    ThReducer *reducers;
    int n_reducers;
};

struct ThBody {
    const ThGraph *graph;
    ThStep *block; /* NULL for the outermost. */
    int depth;
    ThDeclaration *variables;
    int n_variables;
    int n_slots; /* In the graph, the program's args come before the variables. */
    ThStep **steps;
    int n_steps;
};

/* The graph of the program that is run, or of one that is called. Each has its own depths and slots. */
struct ThGraph {
    const char *path;
    const char *prefix; /* Makes its ids unique in the plan. It is empty for the first. */
    const char *text;   /* NULL for the first. */
    int number;
    ThDeclaration *args;
    int n_args;
    ThBody *body;
};

typedef struct {
    const char *name; /* As written. */
    const char *path;
    const char *declared_in;
    int line;
    ThLanguage language;
    const char *architectures; /* As written, or NULL for all. */
} ThSource;

typedef struct {
    const char *name; /* For a file, as written. */
    const char *declared_in;
    int line;
    const char *architectures;
    const char *path; /* Of a file; or NULL. */
} ThLibrary;

typedef enum { TH_OPTION_INCLUDE, TH_OPTION_DEFINE, TH_OPTION_FLAGS } ThBuildOptionKind;

typedef struct {
    ThBuildOptionKind kind;
    const char *text;   /* A directory, NAME=VALUE, or words as for a shell. */
    unsigned languages; /* A bit for each. */
    const char *architectures;
    const char *declared_in;
    int line;
} ThBuildOption;

typedef struct {
    const char *path;
    const char *name;
    const char *description;
    ThDeclaration *args;
    int n_args;
    ThRoutine *routines;
    int n_routines;
    bool has_local_calls, has_ordinary_calls; /* An ordinary routine is one that is not pure. */
    ThSource *sources;                        /* Those that are compiled. */
    int n_sources;
    ThSource *python_sources, *attachments;
    int n_python_sources, n_attachments;
    ThLibrary *libraries;
    int n_libraries;
    ThBuildOption *build_options;
    int n_build_options;
    GPtrArray *setups;      /* Of ThStep: the calls that each worker starts with. */
    GPtrArray *graphs;      /* By number. The first has the args above. */
    GPtrArray *other_files; /* The paths of the user's programs that this one uses or calls. */
    GPtrArray *steps;       /* In order of number. */
    GPtrArray *sections;    /* By serial. */
    GPtrArray *allocations;
} ThPlan;

bool th_plan_calls(const ThPlan *plan, ThLanguage language);
/* Whether a run may have files or objects. */
bool th_plan_has_contents(const ThPlan *plan);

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

/* For two steps of one graph: whether a run of the first may be ordered after a run of the second. */
bool th_step_may_follow(const ThStep *later, const ThStep *step);

/* "node 'update' (i = 2, j = 0)". `indices` go by depth, and may be NULL. */
char *th_step_describe(const ThStep *step, const int64_t *indices);
/* Its id, with its graph's prefix. */
char *th_step_full_id(const ThStep *step);
