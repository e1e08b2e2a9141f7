/* A block's first runs are unfolded, and the rest wait until a call has been timed. If the calls are short,
 * the next runs go as bundles. Those are taken in order, and the block moves on only then; so a snapshot need
 * know nothing of them. After anything unusual the bundles are dropped, and their runs are unfolded. That is
 * how each error comes to be found, and told, in just one way. */
#include "coordinator/bundle/bundle.h"
#include "coordinator/schedule/placement.h"
#include "coordinator/unfold/scope.h"

#include <math.h>

/* A call that is not short is bundled too if making it by itself would add a fifth to its time. */
#define LONGEST_CALL_SECONDS 20e-3
#define SECONDS_PER_OVERHEAD 5
#define FAN_BUNDLE_SECONDS 4e-3
#define LOOP_BUNDLE_SECONDS 25e-3
/* A loop's bundle is longer if its arrays are large, so that moving them takes only a part of its time. */
#define SECONDS_PER_MOVING 40
#define LONGEST_BUNDLE_SECONDS 1.0
#define LEAST_BUNDLE_SECONDS 0.2e-3
/* Of the coordinator's time. With less to save, the wait for a bundle costs more. */
#define LEAST_SAVING_SECONDS 0.4e-3
#define LISTED_CALLS 1024
#define ASSEMBLED_BYTES_PER_SECOND 3e9
#define MOST_LOOP_BYTES ((int64_t)128 << 20)
/* A host holds a loop's arrays three times over, and needs room for others. */
#define LOOPS_PER_BUDGET 8
#define FEWEST_RUNS 16
#define BUNDLES_PER_SLOT 3
#define FIRST_PATIENCE 64
/* A worker's first call may be slow by this much, so the quickest of the first few counts. */
#define WARMING_SECONDS 5e-3
#define FIRST_TIMINGS 3

/* What is known of one step of the plan. */
typedef struct {
    /* For a call. */
    int n_timed; /* Up to FIRST_TIMINGS. */
    double seconds, n_parts, assembly_seconds;

    /* For a block. */
    bool is_examined;
    ThNest *nest;
    ThPace pace;
    double overhead;                 /* For each run, if that were unfolded; or 0. */
    int64_t patience, next_patience; /* The runs to unfold before bundles are tried again. */
} Site;

struct ThBundling {
    guint n_sites;
    Site sites[]; /* By a step's number. */
};

typedef enum { SUBMITTED, MUST_WAIT, DECLINED } Verdict;

ThBundling *th_bundling_new(const ThRunOptions *options)
{
    if (!options->makes_bundles || !options->policy->adapts || options->serial || options->trace ||
        options->is_debugged || options->keeps_going || options->reuse || options->needs || options->supplier)
        return NULL;
    ThBundling *bundling = g_malloc0(sizeof *bundling + (options->plan->steps->len + 1) * sizeof(Site));

    bundling->n_sites = options->plan->steps->len + 1;
    return bundling;
}

void th_bundling_free(ThBundling *bundling)
{
    for (Site *site = bundling->sites; site < bundling->sites + bundling->n_sites; site++) {
        g_clear_pointer(&site->nest, th_nest_free);
        g_free(site->pace.call_seconds_on);
    }
    g_free(bundling);
}

void th_bundling_note_call(ThBundling *bundling, const ThTask *task, double seconds)
{
    Site *site = &bundling->sites[task->origin.step->number];

    site->seconds = site->n_timed == 0              ? seconds
                    : site->n_timed < FIRST_TIMINGS ? fmin(site->seconds, seconds)
                                                    : site->seconds + (seconds - site->seconds) / 4;
    site->n_timed = MIN(site->n_timed + 1, FIRST_TIMINGS);
    site->n_parts = site->assembly_seconds = 0;
    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        site->n_parts += operand->box ? operand->parts.count : 0;
        if (operand->box && operand->parts.count > 1)
            site->assembly_seconds += (double)th_box_volume(operand->box, operand->rank) *
                                      (double)th_type_size(operand->type) / ASSEMBLED_BYTES_PER_SECOND;
    }
}

static Site *site_of(const ThUnfolder *unfolder, const ThStep *step)
{
    return &unfolder->bundling->sites[step->number];
}

static Verdict decline(Site *site, int64_t n_runs)
{
    site->next_patience = MIN(MAX(2 * site->next_patience, FIRST_PATIENCE), G_MAXINT32);
    site->patience = MAX(site->next_patience, n_runs);
    return DECLINED;
}

static void forget_times(const ThUnfolder *unfolder, Site *site)
{
    site->pace.call_seconds = 0;
    memset(site->pace.call_seconds_on, 0, (size_t)unfolder->options->n_hosts * sizeof(double));
    for (guint i = 0; i < site->nest->calls->len; i++)
        site_of(unfolder, site->nest->calls->pdata[i])->n_timed = 0;
}

typedef struct {
    bool are_timed, are_short;
    double seconds, overhead, assembly_seconds; /* Means over the nest's call steps. */
} Calls;

/* A loop's bundle keeps each array in one piece from turn to turn, so it also saves assembling operands. */
static double mean_assembly_seconds(const ThUnfolder *unfolder, const ThNest *nest)
{
    double sum = 0;

    for (guint i = 0; nest->block->kind == TH_STEP_LOOP && i < nest->calls->len; i++)
        sum += site_of(unfolder, nest->calls->pdata[i])->assembly_seconds;
    return sum / nest->calls->len;
}

static Calls survey_calls(const ThUnfolder *unfolder, const Site *site)
{
    const GPtrArray *steps = site->nest->calls;
    Calls calls = {true, true, .assembly_seconds = mean_assembly_seconds(unfolder, site->nest)};
    /* On a large pool the coordinator must keep up with all of a loop's slots. */
    int n_fed =
        MAX(SECONDS_PER_OVERHEAD, site->nest->block->kind == TH_STEP_LOOP ? unfolder->hosts->n_slots : 0);

    for (guint i = 0; i < steps->len; i++) {
        const Site *call = site_of(unfolder, steps->pdata[i]);
        double overhead =
            TH_SECONDS_PER_CALL + call->n_parts * TH_SECONDS_PER_PART * unfolder->options->n_hosts;
        double seconds = site->pace.call_seconds > 0 ? site->pace.call_seconds
                         : call->n_timed > 0         ? call->seconds
                                                     : 0;
        bool is_short =
            seconds < CLAMP(n_fed * overhead + SECONDS_PER_OVERHEAD * calls.assembly_seconds * steps->len,
                            TH_SHORT_CALL_SECONDS, LONGEST_CALL_SECONDS);
        bool is_in_doubt = !is_short && call->n_timed < FIRST_TIMINGS && seconds < WARMING_SECONDS &&
                           unfolder->tasks->count > 0;
        calls.are_timed &= site->pace.call_seconds > 0 || (call->n_timed > 0 && !is_in_doubt);
        calls.are_short &= is_short || (is_in_doubt && site->pace.call_seconds == 0);
        calls.seconds += seconds / steps->len;
        calls.overhead += overhead / steps->len;
    }
    return calls;
}

static int64_t count_bundled_runs(const ThBlock *block)
{
    int64_t count = 0;

    for (const GList *link = block->bundles.head; link; link = link->next)
        count += th_template_count_runs(((const ThBundle *)link->data)->template);
    return count;
}

static bool races_with_bundles(const ThBlock *block, const ThFootprint *footprint, const ThSpan *box)
{
    ThSpan other_box[TH_MAX_RANK];

    for (const GList *link = block->bundles.head; link; link = link->next) {
        const ThTemplate *template = ((const ThBundle *)link->data)->template;
        for (guint i = 0; i < template->footprints->len; i++) {
            const ThFootprint *other = th_template_footprint(template, i);
            th_footprint_sweep(other, template->repeats, other_box);
            if (other->variable == footprint->variable &&
                (other->section->writes || footprint->section->writes) &&
                th_box_overlaps(box, other_box, other->rank))
                return true;
        }
    }
    return false;
}

/* With what has been unfolded or, if it is new, with the block's bundles that are still out. */
static bool has_race(ThBlock *block, const ThTemplate *template, bool is_new)
{
    ThSpan box[TH_MAX_RANK];

    for (guint i = 0; i < template->footprints->len; i++) {
        const ThFootprint *footprint = th_template_footprint(template, i);
        th_footprint_sweep(footprint, template->repeats, box);
        if (th_races_foresee(block, footprint->section, footprint->variable, box) ||
            (is_new && races_with_bundles(block, footprint, box)))
            return true;
    }
    return false;
}

static ThVariable *find_variable(const void *frame, const ThDeclaration *declaration)
{
    return th_frame_variable(frame, declaration);
}

/* A reduction's bundle is a whole branch of its tree. */
static ThTemplate *make_template(const ThBlock *block, const Site *site, int64_t skipped, double n_calls)
{
    const ThFrame *frame = block->at->frame;
    int64_t first = block->n_started + skipped,
            count = (int64_t)MIN(block->n_left - (uint64_t)skipped, (uint64_t)TH_FARTHEST);
    ThRuns runs = {
        site->nest,     (int64_t)((uint64_t)block->index + (uint64_t)skipped * (uint64_t)block->stride),
        block->stride,  block->targets && first > 0 ? MIN(count, first & -first) : count,
        frame->indices, frame->invocation->parameters,
        find_variable,  frame};

    return th_template_new(&runs, (int64_t)fmin(n_calls, LISTED_CALLS));
}

/* A loop has only one bundle out at a time. */
static int64_t most_bytes(const ThUnfolder *unfolder, const ThBlock *block)
{
    int64_t most = MOST_LOOP_BYTES;

    if (block->at->step->kind != TH_STEP_LOOP)
        return unfolder->bytes_per_slot / BUNDLES_PER_SLOT;
    for (int host = 0; host < unfolder->options->n_hosts; host++) {
        if (unfolder->options->hosts[host].slots > 0)
            most = MIN(most, th_array_budget(&unfolder->options->hosts[host]) / LOOPS_PER_BUDGET);
    }
    return most;
}

/* Returns its bytes, or -1 if even one repeat has too many. */
static int64_t fit_repeats(const ThUnfolder *unfolder, const ThBlock *block, ThTemplate *template,
                           double repeats)
{
    int64_t bytes, most = most_bytes(unfolder, block);

    template->repeats = (int64_t)CLAMP(repeats, 1, (double)template->repeats);
    if (block->targets)
        template->repeats = INT64_C(1) << g_bit_nth_msf((gulong) template->repeats, -1);
    while ((bytes = th_bundle_bytes(template)) > most && template->repeats > 1)
        template->repeats /= 2;
    return bytes <= most ? bytes : -1;
}

/* Towards its end a fan's bundles get smaller, so that the slots finish together. */
static ThBundle *bundle_fan(ThUnfolder *unfolder, ThBlock *block, Site *site, ThTemplate *template,
                            int64_t n_left)
{
    double repeat_seconds = (double)template->n_calls * site->pace.call_seconds,
           all_seconds = repeat_seconds * (double)n_left / (double)template->period;
    double least = fmax(LEAST_BUNDLE_SECONDS, FEWEST_RUNS * site->pace.overhead_seconds);

    if (fit_repeats(unfolder, block, template,
                    fmax(fmin(FAN_BUNDLE_SECONDS, all_seconds / 2 / unfolder->hosts->n_slots), least) /
                        repeat_seconds) >= 0 &&
        !has_race(block, template, true))
        return th_bundle_submit_fan(unfolder->tasks, unfolder->hosts, template, &site->pace);
    th_template_free(template);
    return NULL;
}

/* Whether every other step is ordered before it or after it. */
static bool runs_alone(const ThStepRun *at)
{
    const ThBlock *around = at->frame->block;

    return at->step->is_barrier &&
           (!around || (around->at->step->kind != TH_STEP_FAN && around->at->step->kind != TH_STEP_PIPE &&
                        runs_alone(around->at)));
}

/* Members wait for each other, so they start only when nothing else can hold one of them up. */
static Verdict bundle_loop(ThUnfolder *unfolder, ThBlock *block, Site *site, ThTemplate *template,
                           ThBundle **bundle)
{
    bool is_quiet = unfolder->tasks->count == 0,
         will_be_quiet = !th_event_has_happened(block->at->after) || runs_alone(block->at);
    ThStaff staff = th_staff_loop(unfolder->hosts, template, &site->pace, is_quiet || will_be_quiet);
    double repeats = fmin(LOOP_BUNDLE_SECONDS / staff.seconds,
                          fmax(FAN_BUNDLE_SECONDS / 2 / staff.seconds,
                               4.0 * (double)block->n_started / (double)template->period));
    if (staff.n_members > 0 && th_template_stays_put(template, NULL)) {
        double moving = th_staff_moving_seconds(unfolder->hosts, &staff, th_bundle_bytes(template));
        repeats = fmax(repeats, fmin(SECONDS_PER_MOVING * moving, LONGEST_BUNDLE_SECONDS) / staff.seconds);
    }
    int64_t bytes = staff.n_members > 0 ? fit_repeats(unfolder, block, template, repeats) : -1;
    bool pays = bytes >= 0 && th_staff_moving_seconds(unfolder->hosts, &staff, bytes) <=
                                  (staff.unbundled_seconds - staff.seconds) * (double)template->repeats;

    if (pays && (is_quiet || staff.n_members == 1) && !has_race(block, template, true)) {
        *bundle = th_bundle_submit_loop(unfolder->tasks, unfolder->hosts, template, &staff, &site->pace);
        return SUBMITTED;
    }
    th_template_free(template);
    return pays && !is_quiet && staff.n_members > 1 ? MUST_WAIT : DECLINED;
}

static Verdict submit_next(ThUnfolder *unfolder, ThBlock *block, Site *site, Calls calls)
{
    int64_t skipped = count_bundled_runs(block),
            n_left = (int64_t)MIN(block->n_left - (uint64_t)skipped, (uint64_t)TH_FARTHEST);
    bool is_first = !block->bundles.head, is_loop = block->at->step->kind == TH_STEP_LOOP;
    ThBundle *bundle = NULL;

    if (n_left == 0 ||
        (is_first && site->overhead > 0 && site->overhead * (double)n_left < LEAST_SAVING_SECONDS))
        return DECLINED;
    ThTemplate *template = make_template(
        block, site, skipped, is_loop ? LISTED_CALLS : FAN_BUNDLE_SECONDS / site->pace.call_seconds);
    if (!template)
        return decline(site, 0);
    site->pace.assembly_seconds = calls.assembly_seconds;
    site->pace.overhead_seconds = calls.overhead;
    site->overhead = calls.overhead * (double)template->n_calls / (double)template->period;
    bool pays = !is_first || site->overhead * (double)n_left >= LEAST_SAVING_SECONDS;
    if (!pays || block->frames.head) {
        th_template_free(template);
        return pays ? MUST_WAIT : DECLINED;
    }
    if (!is_loop)
        bundle = bundle_fan(unfolder, block, site, template, n_left);
    else if (bundle_loop(unfolder, block, site, template, &bundle) == MUST_WAIT)
        return MUST_WAIT;
    if (!bundle)
        return decline(site, 0);
    g_queue_push_tail(&block->bundles, bundle);
    return SUBMITTED;
}

static Verdict submit_more(ThUnfolder *unfolder, ThBlock *block, Site *site)
{
    Calls calls = survey_calls(unfolder, site);
    guint most =
        block->at->step->kind == TH_STEP_LOOP ? 1 : BUNDLES_PER_SLOT * (guint)unfolder->hosts->n_slots;
    Verdict verdict = SUBMITTED;

    if (!calls.are_short) {
        site->pace.call_seconds = 0;
        site->patience = FEWEST_RUNS;
        return DECLINED;
    }
    bool has_filled_slots =
        block->n_started / 2 >= unfolder->hosts->n_slots ||
        (block->n_started >= FIRST_TIMINGS && unfolder->tasks->count / 2 >= unfolder->hosts->n_slots);
    if (!calls.are_timed && (unfolder->tasks->count > 0 || !has_filled_slots))
        return !has_filled_slots || block->bundles.head ? DECLINED : MUST_WAIT;
    if (site->pace.call_seconds == 0)
        site->pace.call_seconds = fmax(calls.seconds, 1e-8);
    while (verdict == SUBMITTED && site->patience == 0 && block->bundles.length < most)
        verdict = submit_next(unfolder, block, site, calls);
    return verdict;
}

static void learn_from(Site *site, const ThBundle *bundle)
{
    const ThStaff *staff = &bundle->staff;
    const int64_t *first = th_bundle_tally(bundle, 0);
    double repeats = (double)MAX(first[TH_TALLY_PHASES], 1) / bundle->template->n_phases,
           seconds = (double)first[TH_TALLY_NANOSECONDS] / 1e9, before = site->pace.call_seconds;

    for (int member = 0; member < staff->n_members; member++) {
        const int64_t *tally = th_bundle_tally(bundle, member);
        if (tally[TH_TALLY_TIMED_CALLS] > 0)
            th_pace_learn(&site->pace, staff->members[member].host,
                          (double)MAX(tally[TH_TALLY_TIMED_NANOSECONDS], 1) / 1e9 /
                              (double)tally[TH_TALLY_TIMED_CALLS]);
    }
    if (staff->n_exchanges > 0 && before > 0) {
        double exchanging = seconds / repeats - staff->local_seconds * site->pace.call_seconds / before;
        site->pace.exchange_seconds = (site->pace.exchange_seconds + exchanging / staff->n_exchanges) / 2;
    }
}

static void count_calls(ThUnfolder *unfolder, const ThBundle *bundle)
{
    ThStatistics *statistics = &unfolder->hosts->statistics;

    for (int member = 0; member < bundle->staff.n_members; member++) {
        const int64_t *tally = th_bundle_tally(bundle, member);
        ThHostStatistics *host = &statistics->hosts[bundle->staff.members[member].host];
        host->calls += tally[TH_TALLY_CALLS];
        host->busy_seconds += (double)tally[TH_TALLY_CALLS] * (double)tally[TH_TALLY_TIMED_NANOSECONDS] /
                              1e9 / (double)MAX(tally[TH_TALLY_TIMED_CALLS], 1);
        statistics->calls += tally[TH_TALLY_CALLS];
        statistics->bundled += tally[TH_TALLY_CALLS];
        statistics->bytes_between_hosts += tally[TH_TALLY_SENT_BYTES];
    }
}

static void store_array(ThUnfolder *unfolder, const ThBlock *block, const ThBundle *bundle, int member,
                        guint number)
{
    const ThTemplate *template = bundle->template;
    const ThTemplateArray *array = th_template_array(template, number);
    ThPiece *piece = bundle->results[member].outputs[number];
    const ThSpan *written = th_bundle_share(bundle, member)->regions[number].written;
    ThSpan box[TH_MAX_RANK];

    /* Its boxes may overlap, and it is not to count as unused between two of them. */
    piece->n_mapped++;
    for (guint i = 0; i < template->footprints->len; i++) {
        const ThFootprint *footprint = th_template_footprint(template, i);
        if (footprint->section->variable != array->declaration || !footprint->section->writes)
            continue;
        th_footprint_sweep(footprint, template->repeats, box);
        if (!th_box_overlaps(box, written, footprint->rank))
            continue;
        th_box_intersect(box, box, written, footprint->rank);
        ThPlace place = th_place_in(array->variable, box);
        th_section_write_part(unfolder->tasks, &(ThOrigin){.step = block->at->step}, place.variable, piece,
                              place.box);
    }
    piece->n_mapped--;
}

static void take(ThUnfolder *unfolder, ThBlock *block, const ThBundle *bundle, int64_t n_runs)
{
    const ThTemplate *template = bundle->template;
    int64_t first = block->n_started, index = block->index;
    ThSpan box[TH_MAX_RANK];

    for (guint i = 0; i < template->footprints->len; i++) {
        const ThFootprint *footprint = th_template_footprint(template, i);
        th_footprint_sweep(footprint, template->repeats, box);
        th_races_note_past(block, footprint->section, footprint->variable, box);
    }
    for (int member = 0; member < bundle->staff.n_members; member++) {
        for (guint i = 0; i < template->arrays->len; i++) {
            if (bundle->results[member].outputs[i])
                store_array(unfolder, block, bundle, member, i);
        }
    }
    count_calls(unfolder, bundle);
    block->n_started += n_runs;
    block->n_left -= (uint64_t)n_runs;
    block->index = (int64_t)((uint64_t)index + (uint64_t)n_runs * (uint64_t)block->stride);
    if (block->targets)
        th_block_add_subtotal(unfolder, block, first, g_bit_nth_msf((gulong)n_runs, -1),
                              bundle->results->outputs + template->arrays->len);
}

/* What a loop has written when it stops is its footprints only if those do not move. */
static void take_or_drop_first(ThUnfolder *unfolder, ThBlock *block, Site *site)
{
    ThBundle *bundle = g_queue_peek_head(&block->bundles);
    ThBundleEnding ending = th_bundle_ending(bundle);
    int64_t n_runs = th_bundle_count_runs(bundle), n_bundled = count_bundled_runs(block);
    bool is_whole = ending == TH_BUNDLE_COMPLETED ||
                    (ending == TH_BUNDLE_STOPPED && !block->targets && n_runs >= bundle->template->period &&
                     th_template_stays_put(bundle->template, NULL));
    bool is_taken = is_whole && !has_race(block, bundle->template, false);

    learn_from(site, bundle);
    if (is_taken)
        take(unfolder, block, bundle, n_runs);
    th_bundle_free(g_queue_pop_head(&block->bundles));
    if (is_taken && ending == TH_BUNDLE_COMPLETED) {
        site->next_patience /= 2;
        return;
    }
    th_block_drop_bundles(block);
    if (ending == TH_BUNDLE_STOPPED) {
        site->patience = is_taken ? 1 : n_runs + 1;
        return;
    }
    decline(site, ending == TH_BUNDLE_PRINTED ? INT64_MAX : n_bundled);
    forget_times(unfolder, site);
}

void th_block_drop_bundles(ThBlock *block)
{
    g_queue_clear_full(&block->bundles, (GDestroyNotify)th_bundle_free);
}

bool th_block_bundle(ThUnfolder *unfolder, ThBlock *block)
{
    Site *site = site_of(unfolder, block->at->step);

    if (!block->bundles.head &&
        (site->patience > 0 ||
         block->at->frame->invocation->depth > TH_MAX_CALL_DEPTH - TH_MOST_NEST_GRAPH_DEPTH ||
         block->n_left < FEWEST_RUNS || block->at->reductions || unfolder->is_replaying)) {
        site->patience -= site->patience > 0;
        return false;
    }
    if (!site->is_examined && (site->nest = th_nest_new(block->at->step)))
        site->pace.call_seconds_on = g_new0(double, unfolder->options->n_hosts);
    site->is_examined = true;
    if (!site->nest) {
        site->patience = INT64_MAX;
        return false;
    }
    while (block->bundles.head && th_bundle_is_back(block->bundles.head->data))
        take_or_drop_first(unfolder, block, site);
    Verdict verdict =
        block->n_left > 0 && site->patience == 0 ? submit_more(unfolder, block, site) : DECLINED;
    if (verdict == MUST_WAIT && block->frames.head)
        block->stalled = true;
    else if (verdict == MUST_WAIT || block->bundles.head)
        th_block_await_tasks(unfolder, block);
    return verdict == MUST_WAIT || block->bundles.head;
}
