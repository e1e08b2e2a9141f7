/* A task is work that unfolding has found: a call, or a built-in task on the way to one. It waits for the
 * tasks that make its operands. It is *sent* when a host has its job, *done* when its outputs exist, and
 * *retired* when all the steps ordered before its own have finished too. */
#pragma once

#include "coordinator/data/piece.h"
#include "coordinator/tasks/event.h"
#include "plan/evaluate.h"
#include "plan/invocation.h"
#include "protocol/heap.h"

typedef struct ThCostClass ThCostClass;
typedef struct ThLookup ThLookup;
typedef struct ThTaskTable ThTaskTable;

typedef enum {
    TH_TASK_CALL,
    TH_TASK_GATHER,   /* Assembles its one operand. */
    TH_TASK_REDUCE,   /* Its operands are the reduction, a section and the running total. */
    TH_TASK_COMBINE,  /* Likewise, but the total is an array too, and they join element by element. */
    TH_TASK_BUNDLE,   /* Its host is chosen before it is submitted. */
    TH_TASK_EVALUATE, /* Finishes an expression, whose missing leaves are the parts of its one operand. */
} ThTaskKind;

typedef enum {
    TH_TASK_DRAFT,
    TH_TASK_WAITING,
    TH_TASK_DUE,   /* To be sent, or done here, at the next dispatch. */
    TH_TASK_AHEAD, /* May be sent, though its inputs do not all exist. */
    TH_TASK_HELD,
    TH_TASK_SENT,
    TH_TASK_REPORTED, /* Its host has done it, but news of one of its producers is still on the way. */
    TH_TASK_FAILED,
} ThTaskState;

/* A literal has no box. */
typedef struct {
    ThType type;
    uint8_t rank, slices;
    uint8_t
        open; /* A bit for each extent that the call is to give. It then has no output, until it is done. */
    bool column_major;
    const char *name; /* Of the variable that a call's box is in. */
    ThSpan *box;
    union {
        ThCell cell;
        ThParts parts;
    };
    ThPiece *output;
} ThOperand;

#define TH_FOR_PARTS(part, operand)                                                                          \
    for (ThPart *part = (operand)->box ? (operand)->parts.first : NULL; part; part = part->next)

/* Someone who waits for a task's outputs: another task, or a step that cannot unfold without them. */
typedef struct ThDependent {
    struct ThDependent *next;
    ThTask *task;
    void (*wake)(struct ThDependent *dependent); /* If there is no task. */
} ThDependent;

/* What an expression read, in order, so that it can be finished later without reading again. */
typedef struct {
    ThValue value;
    ThPiece *piece; /* If set, the value will be at `offset` in this. */
    int64_t offset;
} ThLeaf;

/* The step that a task is for. */
typedef struct {
    const ThStep *step;
    const int64_t *indices;
    ThEvent *after; /* All that is ordered before the step has finished. */
    ThMark frame;
    ThCauses causes;
    ThInvocation *invocation;
} ThOrigin;

struct ThTask {
    ThHeapNode by_priority; /* Its turn, unless it is critical. */
    GList link;
    ThTaskTable *table; /* NULL while it is spare. Nothing after the ticket may then be read. */
    int ticket;
    ThTaskKind kind;
    ThTaskState state;
    bool here;          /* The coordinator does it. */
    bool is_journalled; /* A local call, which the journal must have before it counts as done. */
    bool awaits_lookup; /* A cache may have it. */
    bool shapes_unchecked;
    bool holds_claims, is_sent;
    bool is_placed; /* Placement chooses its host or its turn, and the hosts' loads count it. */
    /* It may fail without ending the run, or it has results. Then it keeps its claims until it is done, and
     * only then counts as sent for those that depend on it. */
    bool is_withheld;
    bool has_results; /* It returns some of its operands, as protocol/routines.h explains. */
    bool has_failed;  /* Its node has taken that, and its job now only blanks its outputs. */
    int n_failures;
    int shunned_host;   /* Where it last failed, plus one, if it is to be tried elsewhere; or 0. */
    GPtrArray *results; /* Of ThArray or NULL, by operand, once they have come. */
    char *refusal;      /* What is wrong with those. */
    const struct ThTakenFailure *taken;
    ThLookup *lookup;
    int64_t age, turn;
    ThMark mark;

    ThOrigin origin;
    ThEvent *retired;
    ThOperand *operands;
    int n_operands;
    const ThExpr *expr;
    ThLeaf *leaves;
    int n_leaves;
    const int64_t *template; /* A bundle's. */
    size_t n_template_words;
    int64_t bulk; /* About the memory that its parts take, here and in its job. */

    int n_unsent, n_unmade; /* Of its producers, and of the event that it must wait for. */
    ThDependent *dependents, *last_dependent;
    int64_t youngest_dependent; /* Its age, so that no task is listed twice. */

    /* These are the dispatcher's, as are `by_priority`, `link` and `is_placed` once it is submitted. */
    int host;
    int n_slots;       /* That it takes there. */
    ThCostClass *cost; /* NULL unless it is a call that could go to any slot. */
    double seconds;
    double chain_seconds;  /* Of the longest known chain of calls that starts with it. */
    double sequel_seconds; /* Of the rest of that chain, as its host's load counts it. */
    double expected_finish;

    ThScratch scratch;
};

static inline bool th_task_is_critical(const ThTask *task)
{
    return task->by_priority.key < 0;
}

/* Those of its operands that its job has. After them comes the element that takes a call's failure. */
static inline int th_task_n_passed(const ThTask *task)
{
    return task->n_operands - (task->kind == TH_TASK_CALL && task->origin.step->failed);
}

static inline bool th_task_returns(const ThTask *task, int operand)
{
    if (!task->has_results || operand >= th_task_n_passed(task))
        return false;

    const ThRoutine *routine = task->origin.step->routine;
    return (operand == routine->n_args || routine->args[operand].intent != TH_INTENT_IN) &&
           (!th_type_is_number(task->operands[operand].type) || task->operands[operand].open ||
            (routine->language == TH_LANGUAGE_SHELL && !task->has_failed));
}

/* The operand's output, if its host is to make that. */
static inline ThPiece *th_task_stored_output(const ThTask *task, int operand)
{
    return task->is_withheld && (operand >= th_task_n_passed(task) || th_task_returns(task, operand))
               ? NULL
               : task->operands[operand].output;
}

/* The extents that it keeps, with TH_OPEN_EXTENT for those that are open. */
ThView th_operand_shape(const ThOperand *operand);
/* A copy of its elements, in its own order. They must all be known. */
ThArray *th_operand_assemble(const ThOperand *operand);
/* Takes over the array. */
void th_task_set_result(ThTask *task, int operand, ThArray *array);

/* The operands start as literals. */
ThTask *th_task_new(ThTaskTable *table, ThTaskKind kind, const ThOrigin *origin, int n_operands);
void th_task_free(ThTask *task);

ThOperand *th_task_set_section(ThTask *task, int operand, ThType type, const ThSpan *box, int rank);
/* Takes over the caller's claim on the piece. */
void th_task_set_output(ThTask *task, ThOperand *operand, ThPiece *piece);

/* Hands a draft over to the run. If `after` is given, it is replaced by the task's retirement. A task that
 * is done here and has nothing to wait for is done, and freed, at once. Returns its mark. */
ThMark th_task_submit(ThTask *task, ThEvent **after);

void th_task_add_dependent(ThTask *task, ThDependent *dependent);
/* Watches the event that an ordinary call must wait for. */
void th_task_release(void *data);
void th_task_await_lookup(ThTask *task, bool awaits);
/* A cache has given it its outputs, so it is done. */
void th_task_reused(ThTask *task);
void th_task_sent(ThTask *task);
/* Any reported outputs have been learned. */
void th_task_done(ThTask *task);
/* Both take over the message. After the second the run goes on with what does not depend on the task. */
void th_task_fail(ThTask *task, char *message);
void th_task_abandon(ThTask *task, char *message);

/* Returns what is wrong with the shapes of a call's sections, or NULL. Its scalars must be known. */
char *th_task_check_shapes(const ThTask *task);
char *th_describe_mismatch(const ThRoutine *routine, int arg, const char *section, const int64_t *given,
                           const int64_t *wanted);
/* "a[0:4, 2]". It must have a name. */
char *th_operand_describe(const ThOperand *operand);

/* builtin-tasks.c: does a task at the coordinator. */
void th_task_do_here(ThTask *task);
