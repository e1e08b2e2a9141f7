/* Giving a template its operands, and writing it as protocol/bundle.h has it. */
#include "coordinator/bundle/bundle.h"

#include <math.h>

/* An array may have this many elements beyond twice those that are used. */
#define FEW_HOLES 4096
#define SECONDS_WORTH_A_CLAIM 4e-6
/* A bundle gives up after this long, and so many times as long as it should take. */
#define SPARE_SECONDS 1
#define MOST_SLOWDOWN 3

ThPlace th_place_in(ThVariable *variable, const ThSpan *box)
{
    ThPlace place = th_place_of_whole(variable);

    th_box_copy(place.box, box, variable->rank);
    th_place_follow(&place);
    return place;
}

static int64_t bytes_of(const ThTemplate *template, const ThTemplateArray *array)
{
    ThSpan hull[TH_MAX_RANK];
    int rank = th_template_hull(template, array, hull);

    return th_box_volume(hull, rank) * (int64_t)th_type_size(array->declaration->type);
}

/* Returns how many footprints it has, and sets the bytes of all of them. */
static int measure_footprints(const ThTemplate *template, const ThTemplateArray *array, double *bytes)
{
    ThSpan box[TH_MAX_RANK];
    int count = 0;

    *bytes = 0;
    for (guint i = 0; i < template->footprints->len; i++) {
        const ThFootprint *footprint = th_template_footprint(template, i);
        if (footprint->section->variable != array->declaration)
            continue;
        th_footprint_sweep(footprint, template->repeats, box);
        *bytes +=
            (double)th_box_volume(box, footprint->rank) * (double)th_type_size(array->declaration->type);
        count++;
    }
    return count;
}

/* A fan's worker reads a table where it lies, as a single call would. */
int64_t th_bundle_bytes(const ThTemplate *template)
{
    int64_t total = 0;

    for (guint i = 0; i < template->arrays->len; i++) {
        const ThTemplateArray *array = th_template_array(template, i);
        int64_t bytes = bytes_of(template, array);
        double used;
        measure_footprints(template, array, &used);
        if (array->variable &&
            ((double)bytes > 2 * used + FEW_HOLES || bytes > G_MAXINT32 ||
             (array->is_written && th_place_in(array->variable, array->variable->whole).variable->file)))
            return -1;
        total += template->nest->block->kind == TH_STEP_FAN && !array->is_written && template->repeats > 1 &&
                         th_template_stays_put(template, array)
                     ? 0
                     : bytes;
    }
    return total;
}

static int find_parts(const ThTemplate *template, const ThReducer *reducer)
{
    for (guint i = 0; i < template->arrays->len; i++) {
        if (th_template_array(template, i)->declaration == reducer->part)
            return (int)i;
    }
    return -1;
}

static ThPiece *add_output(ThTask *task, ThOperand *operand)
{
    bool is_small = th_box_volume(operand->box, operand->rank) <= TH_SMALL_VOLUME;
    ThPiece *piece = th_piece_new(task->table->registry, operand->type, operand->box, operand->rank,
                                  (is_small ? TH_PIECE_REPORTED : 0) |
                                      (operand->column_major ? TH_PIECE_COLUMN_MAJOR : 0));

    th_task_set_output(task, operand, piece);
    return piece;
}

static void pass_array(ThTask *task, const ThTemplate *template, int number, const ThRegion *region)
{
    const ThTemplateArray *array = th_template_array(template, (guint)number);
    ThPlace place = {0};
    int rank = th_template_rank(array);
    double used;

    th_box_copy(place.box, region->kept, rank);

    if (array->variable)
        place = th_place_in(array->variable, place.box);
    ThOperand *operand = th_task_set_section(task, TH_BUNDLE_FIRST_ARRAY + number, array->declaration->type,
                                             place.box, array->variable ? place.variable->rank : rank);
    operand->column_major = array->column_major;
    if (!array->variable) {
        ThCell start = {{0}};
        if (array->declaration->init && th_has_constant_start(array->declaration))
            th_evaluate_cell(&(ThEvaluator){0}, array->declaration->init, operand->type, &start);
        ThPiece *parts = th_piece_new_uniform(task->table->registry, operand->type, place.box, rank, &start);
        th_parts_add(&operand->parts, &task->scratch, parts, place.box);
        th_piece_release(parts);
    } else if (array->is_read || !region->is_used || measure_footprints(template, array, &used) > 1) {
        th_variable_read(place.variable, place.box, &operand->parts, &task->scratch);
    }
}

static ThTask *draft_task(ThTaskTable *tasks, ThBundle *bundle, int member)
{
    const ThTemplate *template = bundle->template;
    const ThStep *block = template->nest->block;
    int n_arrays = (int)template->arrays->len;
    ThTask *task = th_task_new(tasks, TH_TASK_BUNDLE, &(ThOrigin){.step = block},
                               TH_BUNDLE_FIRST_ARRAY + n_arrays + block->n_reducers);
    int64_t workspace_bytes = TH_WORKSPACE_HEADER_BYTES;
    ThMemberResults *results = &bundle->results[member];

    results->tally = th_piece_claim(add_output(
        task, th_task_set_section(task, TH_BUNDLE_TALLY, TH_INT64, &(ThSpan){0, TH_TALLY_LENGTH}, 1)));
    for (int i = 0; i < n_arrays; i++) {
        const ThTemplateArray *array = th_template_array(template, (guint)i);
        const ThRegion *region = &th_bundle_share(bundle, member)->regions[i];
        pass_array(task, template, i, region);
        workspace_bytes += th_bytes_in_workspace(th_box_volume(region->kept, th_template_rank(array)) *
                                                 (int64_t)th_type_size(array->declaration->type));
        /* Parcels change even a region in which the member writes nothing. */
        ThPiece *output = region->is_used && array->is_written && array->variable
                              ? add_output(task, &task->operands[TH_BUNDLE_FIRST_ARRAY + i])
                              : NULL;
        results->outputs[i] = output && region->is_written ? th_piece_claim(output) : NULL;
    }
    for (int i = 0; i < block->n_reducers; i++)
        results->outputs[n_arrays + i] =
            th_piece_claim(add_output(task, th_task_set_section(task, TH_BUNDLE_FIRST_ARRAY + n_arrays + i,
                                                                block->reducers[i].part->type, NULL, 0)));
    if (bundle->staff.members[member].n_workers > 1)
        add_output(
            task, th_task_set_section(task, TH_BUNDLE_WORKSPACE, TH_UINT8, &(ThSpan){0, workspace_bytes}, 1));
    return task;
}

static void put_arrays(ThWriter *words, const ThTemplate *template, const ThRegion *regions)
{
    const ThStep *block = template->nest->block;

    th_put(words, template->arrays->len + block->n_reducers);
    for (guint i = 0; i < template->arrays->len; i++) {
        const ThTemplateArray *array = th_template_array(template, i);
        const ThSpan *box = regions[i].kept;
        TH_PUT(words, array->declaration->type, array->column_major, th_template_rank(array));
        for (int d = 0; d < th_template_rank(array); d++)
            TH_PUT(words, box[d].lo, box[d].hi - box[d].lo);
    }
    for (int i = 0; i < block->n_reducers; i++)
        TH_PUT(words, block->reducers[i].part->type, false, 0);
}

static void put_peers(ThWriter *words, const ThHosts *hosts, const ThStaff *staff, const ThShare *share)
{
    th_put(words, share->n_peers);
    for (const int *peer = share->peers; peer < share->peers + share->n_peers; peer++) {
        int host = staff->members[*peer].host;
        th_put(words, *peer);
        th_put_string(words, hosts->options->hosts[host].ip_address);
        th_put(words, hosts->ports[host]);
    }
}

static void submit(ThTask *task, ThHosts *hosts, const ThBundle *bundle, int member, const ThPace *pace,
                   int64_t password)
{
    const ThTemplate *template = bundle->template;
    const ThStaff *staff = &bundle->staff;
    const ThStep *block = template->nest->block;
    const ThShare *share = th_bundle_share(bundle, member);
    ThWriter words = {0};

    TH_PUT(&words, template->repeats,
           (int64_t)fmin(1e3 * (SPARE_SECONDS + MOST_SLOWDOWN * staff->seconds * (double)template->repeats),
                         G_MAXINT16),
           staff->members[member].n_workers,
           (int64_t)fmin(ceil(SECONDS_WORTH_A_CLAIM / pace->call_seconds), G_MAXINT16), member, password);
    put_peers(&words, hosts, staff, share);
    put_arrays(&words, template, share->regions);
    th_put_words(&words, share->phases.words, share->phases.length);
    th_put(&words, share->n_parcels);
    th_put_words(&words, share->parcels.words, share->parcels.length);
    th_put(&words, block->n_reducers);
    for (int i = 0; i < block->n_reducers; i++)
        TH_PUT(&words, block->reducers[i].operation, find_parts(template, &block->reducers[i]),
               template->arrays->len + i);

    task->n_template_words = words.length;
    task->template = memcpy(th_scratch_alloc(&task->scratch, words.length * sizeof *words.words), words.words,
                            words.length * sizeof *words.words);
    th_writer_clear(&words);
    hosts->n_bundles[task->host = staff->members[member].host]++;
    th_task_submit(task, NULL);
}

static ThBundle *new_bundle(ThTemplate *template, const ThStaff *staff)
{
    ThBundle *bundle = g_malloc0(sizeof *bundle + (size_t)staff->n_members * sizeof *bundle->results);

    bundle->template = template;
    bundle->staff = *staff;
    bundle->shares = th_share_out(template, staff);
    if (!bundle->shares)
        g_clear_pointer(&bundle, th_bundle_free);
    return bundle;
}

ThBundle *th_bundle_submit_loop(ThTaskTable *tasks, ThHosts *hosts, ThTemplate *template,
                                const ThStaff *staff, ThPace *pace)
{
    ThBundle *bundle = new_bundle(template, staff);
    int64_t password = (int64_t)((uint64_t)g_random_int() << 32 | g_random_int());

    if (!bundle) {
        pace->most_members = MAX(staff->n_members / 2, TH_MOST_PEERS + 1);
        return NULL;
    }
    for (int member = 0; member < staff->n_members; member++)
        submit(draft_task(tasks, bundle, member), hosts, bundle, member, pace, password);
    return bundle;
}

ThBundle *th_bundle_submit_fan(ThTaskTable *tasks, ThHosts *hosts, ThTemplate *template, const ThPace *pace)
{
    g_autofree int64_t *local_bytes = g_new0(int64_t, hosts->options->n_hosts);
    ThBundle *bundle = new_bundle(template, &(ThStaff){1, {{.n_workers = 1}}});
    ThTask *task = draft_task(tasks, bundle, 0);

    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand) {
            if (part->piece->host != TH_NO_HOST &&
                !th_piece_find_copy(part->piece, part->box,
                                    (part->piece->host + 1) % hosts->options->n_hosts))
                local_bytes[part->piece->host] += th_part_bytes(part);
        }
    }
    int host = th_choose_fan_host(hosts, template, pace, local_bytes);
    if (host == TH_NO_HOST) {
        th_task_free(task);
        g_clear_pointer(&bundle, th_bundle_free);
    } else {
        bundle->staff.members[0].host = host;
        submit(task, hosts, bundle, 0, pace, 0);
    }
    return bundle;
}

void th_bundle_free(ThBundle *bundle)
{
    for (ThMemberResults *results = bundle->results; results < bundle->results + bundle->staff.n_members;
         results++) {
        g_clear_pointer(&results->tally, th_piece_release);
        for (int i = 0; i < TH_MOST_BUNDLE_ARRAYS; i++)
            g_clear_pointer(&results->outputs[i], th_piece_release);
    }
    g_clear_pointer(&bundle->shares, g_array_unref);
    th_template_free(bundle->template);
    g_free(bundle);
}

bool th_bundle_is_back(const ThBundle *bundle)
{
    bool is_back = true;

    for (int member = 0; is_back && member < bundle->staff.n_members; member++)
        is_back = !bundle->results[member].tally->producer;
    return is_back;
}

const int64_t *th_bundle_tally(const ThBundle *bundle, int member)
{
    static const int64_t failure[TH_TALLY_LENGTH] = {[TH_TALLY_ENDING] = TH_BUNDLE_GAVE_UP};
    const int64_t *tally =
        th_piece_is_known(bundle->results[member].tally) ? bundle->results[member].tally->storage : failure;

    for (int i = 0; i < TH_TALLY_LENGTH; i++)
        tally = tally[i] >= 0 && tally[i] <= (i == TH_TALLY_ENDING ? TH_BUNDLE_GAVE_UP : TH_FARTHEST)
                    ? tally
                    : failure;
    return tally;
}

ThBundleEnding th_bundle_ending(const ThBundle *bundle)
{
    const int64_t *first = th_bundle_tally(bundle, 0);
    int64_t worst = first[TH_TALLY_ENDING];

    for (int member = 1; member < bundle->staff.n_members; member++) {
        const int64_t *tally = th_bundle_tally(bundle, member);
        worst = MAX(worst, tally[TH_TALLY_PHASES] != first[TH_TALLY_PHASES] ? TH_BUNDLE_GAVE_UP
                                                                            : tally[TH_TALLY_ENDING]);
    }
    return (ThBundleEnding)worst;
}

int64_t th_bundle_count_runs(const ThBundle *bundle)
{
    const ThTemplate *template = bundle->template;
    int64_t n_phases = th_bundle_tally(bundle, 0)[TH_TALLY_PHASES],
            count = n_phases / template->n_phases * template->period;

    for (guint run = 1; run < template->run_starts->len; run++)
        count += g_array_index(template->run_starts, int, run) <= n_phases % template->n_phases;
    return th_bundle_ending(bundle) == TH_BUNDLE_STOPPED ? MIN(count, th_template_count_runs(template))
                                                         : th_template_count_runs(template);
}
