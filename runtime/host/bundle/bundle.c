/* A phase is cut into *portions*. The leader takes the first, and offers the others to whoever claims them.
 */
#include "host/bundle/bundle.h"

#include "host/bundle/exchange.h"
#include "protocol/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_PORTIONS_PER_WORKER 4
/* The calls of one repeat in so many are timed. */
#define REPEATS_PER_TIMING 16

/* At the start of the workspace. Portions are counted from the bundle's start. */
typedef struct {
    _Alignas(TH_ALIGNMENT) _Atomic int64_t n_offered;
    _Atomic int64_t n_claimed, n_done;
    _Atomic int64_t n_calls; /* The helpers'. */
    atomic_int n_helping;
    atomic_int ending; /* A helper's, if that is not TH_BUNDLE_COMPLETED. */
    atomic_bool is_over;
} Team;

_Static_assert(sizeof(Team) <= TH_WORKSPACE_HEADER_BYTES, "the team must fit before the arrays");

typedef struct {
    size_t first, end;
} Portion;

typedef struct {
    ThBundleTemplate *template;
    ThEntryRunner *runner;
    Team *team;
    Portion *offers; /* Those of one repeat. */
    size_t n_offers;
    int prints, real_outputs[2];
} Run;

static size_t count_portions(const ThBundleTemplate *template, size_t phase)
{
    size_t count = template->phase_starts[phase + 1] - template->phase_starts[phase];
    size_t workers = (size_t) template->n_workers, worthwhile = count / (size_t) template->grain / workers;

    if (workers == 1 || !template->has_calls[phase])
        return 1;
    if (count <= workers)
        return count;
    return workers * (worthwhile < 1                          ? 1
                      : worthwhile > MOST_PORTIONS_PER_WORKER ? MOST_PORTIONS_PER_WORKER
                                                              : worthwhile);
}

static Portion portion_of(const ThBundleTemplate *template, size_t phase, size_t number, size_t n_portions)
{
    size_t first = template->phase_starts[phase], count = template->phase_starts[phase + 1] - first;

    return (Portion){first + count * number / n_portions, first + count * (number + 1) / n_portions};
}

static void list_offers(Run *run)
{
    run->offers = th_reallocate(NULL, (run->template->n_entries + 1) * sizeof *run->offers);
    for (size_t phase = 0; phase < run->template->n_phases; phase++) {
        for (size_t number = 1, count = count_portions(run->template, phase); number < count; number++)
            run->offers[run->n_offers++] = portion_of(run->template, phase, number, count);
    }
}

/* A bundle may be dropped, and its calls made again. So what they print is held back, and then counts as a
 * reason to drop it. */
static bool start_run(Run *run, const ThBundleWorker *worker)
{
    list_offers(run);
    run->runner = th_entry_runner_new(run->template, worker->caller->stubs, worker->floating_point);
    run->prints = run->runner ? memfd_create("prints", MFD_CLOEXEC) : -1;
    for (int i = 0; i < 2; i++) {
        run->real_outputs[i] =
            run->prints < 0 ? -1 : fcntl(STDOUT_FILENO + i, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (run->real_outputs[i] >= 0)
            dup2(run->prints, STDOUT_FILENO + i);
    }
    return run->real_outputs[0] >= 0 && run->real_outputs[1] >= 0;
}

/* Returns whether anything was printed. */
static bool end_run(Run *run)
{
    fflush(stdout);
    bool has_printed = run->prints >= 0 && lseek(run->prints, 0, SEEK_END) > 0;

    for (int i = 0; i < 2; i++) {
        if (run->real_outputs[i] < 0)
            continue;
        dup2(run->real_outputs[i], STDOUT_FILENO + i);
        close(run->real_outputs[i]);
    }
    if (run->prints >= 0)
        close(run->prints);
    if (run->runner)
        th_entry_runner_free(run->runner);
    free(run->offers);
    return has_printed;
}

/* Returns false if none is on offer. */
static bool do_offered_portion(const Run *run)
{
    Team *team = run->team;
    int64_t number = atomic_load_explicit(&team->n_claimed, memory_order_relaxed);

    if (number >= team->n_offered || !atomic_compare_exchange_strong(&team->n_claimed, &number, number + 1))
        return false;
    Portion portion = run->offers[(uint64_t)number % run->n_offers];
    if (th_run_entries(run->runner, (int64_t)((uint64_t)number / run->n_offers), portion.first,
                       portion.end) != TH_BUNDLE_COMPLETED)
        team->ending = TH_BUNDLE_GAVE_UP;
    team->n_done++;
    return true;
}

/* Returns the bytes that the workspace must have. */
static int64_t lay_out(ThBundleTemplate *template, char *workspace)
{
    int64_t bytes = TH_WORKSPACE_HEADER_BYTES;

    for (ThBundleArray *array = template->arrays; array < template->arrays + template->n_arrays; array++) {
        array->elements = workspace ? workspace + bytes : NULL;
        bytes += th_bytes_in_workspace(array->bytes);
    }
    return bytes;
}

/* A helper makes way for any job but another helper's. */
static bool has_other_work(ThJobTable *job_table)
{
    ThQueue *queue = &job_table->queues[TH_LANE_SHARED];

    if (queue->n_jobs == 0)
        return false;
    th_job_table_lock(job_table);
    bool has_any = queue->jobs.least && !((const ThJob *)queue->jobs.least)->is_helper;
    th_job_table_unlock(job_table);
    return has_any;
}

void th_help_bundle(const ThBundleWorker *worker, const ThJob *job)
{
    Run run = {.team = th_job_table_pin(worker->job_table, job->inputs[0].piece)};

    if (!run.team || run.team->is_over ||
        !(run.template = th_bundle_template_read(job->recipe, worker->caller->table)))
        return;
    lay_out(run.template, (char *)run.team);
    run.team->n_helping++;
    if (start_run(&run, worker)) {
        for (unsigned n_polls = 0; !run.team->is_over;) {
            if (do_offered_portion(&run))
                n_polls = 0;
            else if (!th_keep_polling(run.runner, &n_polls) || has_other_work(worker->job_table))
                break;
        }
        run.team->n_calls += run.runner->n_calls;
    }
    if (end_run(&run))
        run.team->ending = TH_BUNDLE_PRINTED;
    run.team->n_helping--;
    th_bundle_template_free(run.template);
}

static void post_helpers(ThJobTable *job_table, ThReader recipe, ThHostPiece *workspace, int count)
{
    th_job_table_lock(job_table);
    workspace->made = true;
    for (ThJob *job; count > 0 && (job = th_job_table_new_job(job_table, 1, 0, recipe)); count--) {
        job->is_helper = true;
        job->ticket = -1;
        job->by_priority.key = INT64_MAX;
        job->inputs[0].piece = workspace;
        th_job_table_post(job_table, job);
    }
    th_job_table_unlock(job_table);
}

static ThBundleEnding lead_phase(const Run *run, int64_t repeat, size_t phase, int64_t *tally)
{
    Team *team = run->team;
    size_t n_portions = count_portions(run->template, phase);
    Portion own = portion_of(run->template, phase, 0, n_portions);
    int64_t n_others = (int64_t)n_portions - 1;
    int64_t n_offered = n_others > 0 ? atomic_fetch_add(&team->n_offered, n_others) + n_others : 0;
    int64_t start = repeat % REPEATS_PER_TIMING == 0 ? th_nanoseconds() : 0, n_calls = run->runner->n_calls;
    ThBundleEnding ending = th_run_entries(run->runner, repeat, own.first, own.end);

    if (start != 0 && run->runner->n_calls > n_calls) {
        tally[TH_TALLY_TIMED_NANOSECONDS] += th_nanoseconds() - start;
        tally[TH_TALLY_TIMED_CALLS] += run->runner->n_calls - n_calls;
    }
    for (unsigned n_polls = 0; n_portions > 1 && team->n_done < n_offered;) {
        if (!do_offered_portion(run) && !th_keep_polling(run->runner, &n_polls))
            return TH_BUNDLE_GAVE_UP;
    }
    return n_portions > 1 && team->ending != TH_BUNDLE_COMPLETED ? TH_BUNDLE_GAVE_UP : ending;
}

static ThBundleEnding lead_repeats(const Run *run, ThExchange *exchange, int64_t *tally)
{
    const ThBundleTemplate *template = run->template;

    for (int64_t repeat = 0; repeat < template->repeats; repeat++) {
        for (size_t phase = 0; phase < template->n_phases; phase++, tally[TH_TALLY_PHASES]++) {
            const size_t *starts = &template->phase_starts[phase];
            ThBundleEnding ending = template->has_calls[phase]
                                        ? lead_phase(run, repeat, phase, tally)
                                        : th_run_entries(run->runner, repeat, starts[0], starts[1]);
            if (ending != TH_BUNDLE_COMPLETED)
                return ending;
            if (exchange && !th_exchange_phase(exchange, repeat, phase))
                return TH_BUNDLE_GAVE_UP;
        }
    }
    return TH_BUNDLE_COMPLETED;
}

static ThBundleEnding dismiss_helpers(const Run *run, ThBundleEnding ending)
{
    run->team->is_over = true;
    for (unsigned n_polls = 0; run->team->n_helping > 0;) {
        if (!th_keep_polling(run->runner, &n_polls))
            return TH_BUNDLE_GAVE_UP;
    }
    return run->team->ending != TH_BUNDLE_COMPLETED ? (ThBundleEnding)run->team->ending : ending;
}

static ThBundleEnding lead(const Run *run, int listener, int64_t *tally)
{
    ThExchange *exchange = run->template->n_peers > 0 ? th_exchange_open(run->runner, listener) : NULL;
    int64_t start = th_nanoseconds();
    ThBundleEnding ending =
        exchange || run->template->n_peers == 0 ? lead_repeats(run, exchange, tally) : TH_BUNDLE_GAVE_UP;

    tally[TH_TALLY_NANOSECONDS] = th_nanoseconds() - start;
    if (exchange) {
        tally[TH_TALLY_SENT_BYTES] = exchange->sent_bytes;
        th_exchange_close(exchange);
    }
    ending = dismiss_helpers(run, ending);
    tally[TH_TALLY_CALLS] = run->runner->n_calls + run->team->n_calls;
    fesetmode(FE_DFL_MODE);
    for (int i = 0; i < run->template->n_folds; i++)
        ending = ending == TH_BUNDLE_COMPLETED && !th_fold_parts(&run->template->folds[i]) ? TH_BUNDLE_GAVE_UP
                                                                                           : ending;
    return ending;
}

static bool fits_operands(ThBundleTemplate *template, const ThBundleOperand *operands, int n_operands)
{
    bool fits =
        n_operands == TH_BUNDLE_FIRST_ARRAY + template->n_arrays &&
        operands[TH_BUNDLE_TALLY].bytes == TH_TALLY_LENGTH * sizeof(int64_t) &&
        (operands[TH_BUNDLE_WORKSPACE].output ? operands[TH_BUNDLE_WORKSPACE].bytes == lay_out(template, NULL)
                                              : template->n_workers == 1);

    for (int i = 0; fits && i < template->n_arrays; i++)
        fits = operands[TH_BUNDLE_FIRST_ARRAY + i].bytes == template->arrays[i].bytes;
    return fits;
}

static void take_arrays(ThBundleTemplate *template, const ThBundleOperand *arrays, char *workspace)
{
    lay_out(template, workspace);
    for (int i = 0; i < template->n_arrays; i++) {
        if (workspace)
            memcpy(template->arrays[i].elements, arrays[i].elements, (size_t)arrays[i].bytes);
        else
            template->arrays[i].elements = arrays[i].elements;
    }
}

ThCause th_lead_bundle(const ThBundleWorker *worker, ThReader recipe, const ThBundleOperand *operands,
                       int n_operands)
{
    Team alone = {0};
    Run run = {th_bundle_template_read(recipe, worker->caller->table)};

    if (!run.template)
        return TH_CAUSE_PROTOCOL;
    if (!fits_operands(run.template, operands, n_operands)) {
        th_bundle_template_free(run.template);
        return TH_CAUSE_PROTOCOL;
    }
    const ThBundleOperand *arrays = operands + TH_BUNDLE_FIRST_ARRAY;
    char *workspace = operands[TH_BUNDLE_WORKSPACE].output ? operands[TH_BUNDLE_WORKSPACE].elements : NULL;
    int64_t tally[TH_TALLY_LENGTH] = {0};

    run.team = workspace ? memset(workspace, 0, sizeof *run.team) : &alone;
    if (run.template->n_workers > 1)
        post_helpers(worker->job_table, recipe, operands[TH_BUNDLE_WORKSPACE].output,
                     run.template->n_workers - 1);
    take_arrays(run.template, arrays, workspace);
    ThBundleEnding ending =
        start_run(&run, worker) ? lead(&run, worker->job_table->listener, tally) : TH_BUNDLE_GAVE_UP;
    run.team->is_over = true;
    tally[TH_TALLY_ENDING] = end_run(&run) ? TH_BUNDLE_PRINTED : ending;
    for (int i = 0; workspace && i < run.template->n_arrays; i++) {
        if (arrays[i].output)
            memcpy(arrays[i].elements, run.template->arrays[i].elements, (size_t)arrays[i].bytes);
    }
    memcpy(operands[TH_BUNDLE_TALLY].elements, tally, sizeof tally);
    th_bundle_template_free(run.template);
    return TH_CAUSE_NONE;
}
