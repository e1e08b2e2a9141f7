/* Each routine gets its arguments just as the executor would give them: aligned, dense, and as copies if they
 * are small. */
#include "host/bundle/entries.h"

#include "host/routines/isolation.h"
#include "host/shared/job-table.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

#define POLLS_BEFORE_YIELDING 2000

/* This clock is quick enough to read after every call. */
static int64_t coarse_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

bool th_is_overdue(const ThEntryRunner *runner)
{
    return coarse_nanoseconds() > runner->deadline;
}

bool th_keep_polling(const ThEntryRunner *runner, unsigned *n_polls)
{
    if (++*n_polls < POLLS_BEFORE_YIELDING)
        return true;
    sched_yield();
    return !th_is_overdue(runner);
}

ThEntryRunner *th_entry_runner_new(const ThBundleTemplate *template, const ThStub *stubs,
                                   const femode_t *floating_point)
{
    ThEntryRunner *runner = th_reallocate(NULL, sizeof *runner);

    *runner =
        (ThEntryRunner){template, stubs, floating_point, coarse_nanoseconds() + template->most_nanoseconds};
    for (int i = 0; i < TH_MAX_OPERANDS; i++) {
        uint64_t bytes = (uint64_t)th_bytes_in_workspace(template->most_bytes[i] + TH_INLINE_PIECE_BYTES);
        if (template->most_bytes[i] > 0 &&
            (bytes > SIZE_MAX / 2 || !(runner->copies[i] = aligned_alloc(TH_ALIGNMENT, (size_t)bytes)))) {
            th_entry_runner_free(runner);
            return NULL;
        }
    }
    return runner;
}

void th_entry_runner_free(ThEntryRunner *runner)
{
    for (int i = 0; i < TH_MAX_OPERANDS; i++)
        free(runner->copies[i]);
    free(runner);
}

static void *pass_literal(const ThBundleArgument *argument, int64_t repeat, ThCell *cell)
{
    *cell = argument->literal;
    if (argument->shift == 0)
        return cell;
    cell->integer = (int64_t)((uint64_t)cell->integer + (uint64_t)argument->shift * (uint64_t)repeat);
    if (argument->type == TH_INT32)
        memcpy(cell, &(int32_t){(int32_t)cell->integer}, sizeof(int32_t));
    else if (argument->type == TH_FLOAT64)
        cell->real = (double)cell->integer;
    return cell;
}

static void *pass(ThEntryRunner *runner, const ThBundleArgument *argument, int place, int64_t repeat)
{
    if (!argument->array)
        return pass_literal(argument, repeat, &runner->literals[place]);
    char *elements = th_bundle_locate(argument, repeat);

    for (int d = 0; d < argument->view.rank; d++)
        runner->extents[place][d] = argument->view.extents[d];
    if (argument->is_dense && argument->bytes > TH_INLINE_PIECE_BYTES &&
        (uintptr_t)elements % TH_ALIGNMENT == 0)
        return elements;
    if (argument->flags & TH_ARGUMENT_IS_READ)
        th_bundle_gather(argument, repeat, runner->copies[place]);
    return runner->copies[place];
}

/* Whatever would be an error does not hold, and is left for the coordinator to find. */
static bool test_holds(const ThEntryRunner *runner, const ThBundleArgument *arguments)
{
    ThReduction reduction = (ThReduction)arguments[1].literal.integer;
    ThType type = arguments[0].type;
    ThCell total = th_reduction_start(reduction, th_reduction_type(type)), bound = runner->literals[3];
    bool is_integer = th_type_is_integer(type), has_integer_bound = arguments[3].type == TH_INT64;

    bool has_total = th_reduce(reduction, type, runner->pointers[0],
                               (size_t)arguments[0].bytes / th_type_size(type), &total);
    double left = is_integer ? (double)total.integer : total.real,
           right = has_integer_bound ? (double)bound.integer : bound.real;
    int order = is_integer && has_integer_bound
                    ? (total.integer > bound.integer) - (total.integer < bound.integer)
                    : isgreater(left, right) - isless(left, right);
    return has_total && !isunordered(left, right) &&
           arguments[2].literal.integer & (order < 0   ? TH_IS_LESS
                                           : order > 0 ? TH_IS_GREATER
                                                       : TH_IS_EQUAL);
}

static void fill(const ThBundleArgument *section, void *elements, const void *value)
{
    size_t size = th_type_size(section->type);

    th_view_copy(elements, (const int64_t[]){1}, value, &(ThView){1, {section->bytes / (int64_t)size}, {0}},
                 size);
}

static double apply(ThArithmetic operation, double a, double b)
{
    switch (operation) {
    case TH_ARITHMETIC_ADD:
        return a + b;
    case TH_ARITHMETIC_SUBTRACT:
        return a - b;
    case TH_ARITHMETIC_MULTIPLY:
        return a * b;
    case TH_ARITHMETIC_DIVIDE:
        return a / b;
    case TH_ARITHMETIC_MIN:
        return th_real_min(a, b);
    case TH_ARITHMETIC_MAX:
        return th_real_max(a, b);
    case TH_ARITHMETIC_NEGATE:
        return -a;
    case TH_ARITHMETIC_ABS:
        return fabs(a);
    default:
        return sqrt(a);
    }
}

static double compute(const ThEntryRunner *runner, const ThBundleArgument *arguments, int n_arguments)
{
    double stack[TH_MAX_OPERANDS] = {0}, *top = stack;

    for (int i = 1; i < n_arguments; i++) {
        ThArithmetic operation = (ThArithmetic)arguments[i].literal.integer;
        if (arguments[i].type == TH_FLOAT64) {
            memcpy(++top, runner->pointers[i], sizeof *top);
        } else {
            double right = *top;
            top -= !th_is_unary(operation);
            *top = apply(operation, *top, right);
        }
    }
    return *top;
}

/* In the tree that the language gives a reduction. The total is left in the first part. */
static bool fold(ThReduction reduction, ThType type, char *parts, int64_t bytes)
{
    for (int64_t distance = (int64_t)th_type_size(type); distance < bytes; distance *= 2) {
        for (int64_t left = 0; left + distance < bytes; left += 2 * distance) {
            if (!th_combine(reduction, type, parts + left + distance, 1, parts + left))
                return false;
        }
    }
    return true;
}

static ThBundleEnding run_built_in(const ThEntryRunner *runner, const ThBundleEntry *entry,
                                   const ThBundleArgument *arguments)
{
    void *const *pointers = runner->pointers;

    if (entry->operation != TH_ENTRY_STORE)
        fesetmode(FE_DFL_MODE);
    if (entry->operation == TH_ENTRY_TEST)
        return test_holds(runner, arguments) ? TH_BUNDLE_COMPLETED : TH_BUNDLE_STOPPED;
    if (entry->operation == TH_ENTRY_FOLD &&
        !fold((ThReduction)arguments[2].literal.integer, arguments[1].type, pointers[1], arguments[1].bytes))
        return TH_BUNDLE_GAVE_UP;
    fill(&arguments[0], pointers[0],
         entry->operation == TH_ENTRY_COMPUTE ? &(double){compute(runner, arguments, entry->n_arguments)}
                                              : pointers[1]);
    return TH_BUNDLE_COMPLETED;
}

static ThBundleEnding run_entry(ThEntryRunner *runner, const ThBundleEntry *entry, int64_t repeat)
{
    const ThBundleArgument *arguments = runner->template->arguments + entry->first_argument;
    ThBundleEnding ending = TH_BUNDLE_COMPLETED;

    for (int i = 0; i < entry->n_arguments; i++)
        runner->pointers[i] = pass(runner, &arguments[i], i, repeat);
    if (entry->operation >= 0)
        runner->stubs[entry->operation](runner->pointers, (const int64_t(*)[TH_MAX_RANK])runner->extents);
    else
        ending = run_built_in(runner, entry, arguments);
    th_end_forked_child();
    th_reset_floating_point(runner->floating_point);
    runner->n_calls += entry->operation >= 0;
    for (int i = 0; i < entry->n_arguments; i++) {
        if (arguments[i].flags & TH_ARGUMENT_IS_WRITTEN && runner->pointers[i] == runner->copies[i])
            th_bundle_scatter(&arguments[i], repeat, runner->copies[i]);
    }
    return ending;
}

ThBundleEnding th_run_entries(ThEntryRunner *runner, int64_t repeat, size_t first, size_t end)
{
    ThBundleEnding ending = TH_BUNDLE_COMPLETED;

    for (size_t i = first; ending == TH_BUNDLE_COMPLETED && i < end; i++)
        ending = th_is_overdue(runner) ? TH_BUNDLE_GAVE_UP
                                       : run_entry(runner, &runner->template->entries[i], repeat);
    return ending;
}

bool th_fold_parts(const ThBundleFold *order)
{
    const ThBundleArray *parts = order->parts;
    bool has_total = fold(order->reduction, parts->type, parts->elements, parts->bytes);

    memmove(order->total->elements, parts->elements, th_type_size(parts->type));
    return has_total;
}
