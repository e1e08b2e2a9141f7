/* Finding the shortest period with which a nest's runs repeat. */
#include "coordinator/bundle/walk.h"

#define LONGEST_PERIOD 64
#define MOST_REPEATS (INT64_C(1) << 24)
/* With fewer, the calls might as well be listed. */
#define FEWEST_REPEATS 4

static int compare_phases(const void *a, const void *b)
{
    return ((const ThTemplateEntry *)a)->phase - ((const ThTemplateEntry *)b)->phase;
}

static ThTemplate *new_empty(const ThNest *nest)
{
    ThTemplate *template = g_new(ThTemplate, 1);

    *template = (ThTemplate){nest,
                             .run_starts = g_array_new(FALSE, FALSE, sizeof(int)),
                             .entries = g_array_new(FALSE, FALSE, sizeof(ThTemplateEntry)),
                             .uses = g_array_new(FALSE, FALSE, sizeof(ThTemplateUse)),
                             .arrays = g_array_new(FALSE, FALSE, sizeof(ThTemplateArray)),
                             .footprints = g_array_new(FALSE, FALSE, sizeof(ThFootprint))};
    return template;
}

/* With a period of 0 it is not to be repeated, and takes runs until it has enough calls. */
static ThTemplate *try_period(const ThRuns *runs, int64_t period, int64_t n_calls, int64_t *period_factor)
{
    g_autoptr(ThTemplate) template = new_empty(runs->nest);
    ThWalkedGraph graph = {.footprints = template->footprints};
    ThWalk walk = {{th_walk_read, period > 0 ? MIN(runs->count / period, MOST_REPEATS) : 1},
                   runs,
                   template,
                   .graph = &graph};
    const ThStep *block = runs->nest->block;
    int64_t slope;

    if (__builtin_mul_overflow(runs->stride, period, &slope) || slope < -TH_FARTHEST || slope > TH_FARTHEST ||
        (period > 0 && walk.evaluator.repeats < FEWEST_REPEATS))
        return NULL;
    for (int depth = 0; depth <= block->owner->depth; depth++)
        graph.indices[depth] = (ThAffine){th_integer(runs->indices[depth])};
    for (int64_t end = MAX(period, 1); template->period < end && template->n_phases != TH_WALK_FAILED;) {
        walk.ordinal = (ThAffine){th_integer(template->period), period};
        g_array_append_val(template->run_starts, template->n_phases);
        template->n_phases =
            th_walk_run(&walk, block,
                        (ThAffine){th_integer((int64_t)((uint64_t)runs->index + (uint64_t) template->period *
                                                                                    (uint64_t)runs->stride)),
                                   slope},
                        0, 0, template->n_phases);
        if (++template->period == end && period == 0 && 2 * end <= runs->count &&
            template->n_calls < n_calls && 4 * template->entries->len <= TH_MOST_ENTRIES)
            end *= 2;
    }
    template->repeats = walk.evaluator.repeats;
    *period_factor = walk.evaluator.period_factor;
    bool is_sound =
        template->n_phases != TH_WALK_FAILED && template->n_calls > 0 &&
        template->arrays->len + (guint)block->n_reducers <= TH_MOST_BUNDLE_ARRAYS &&
        (period == 0 || (template->repeats >= FEWEST_REPEATS &&
                         th_footprints_can_repeat(template->footprints, block->kind == TH_STEP_FAN)));
    if (is_sound && block->kind == TH_STEP_LOOP)
        g_array_sort(template->entries, compare_phases);
    return is_sound ? g_steal_pointer(&template) : NULL;
}

ThTemplate *th_template_new(const ThRuns *runs, int64_t n_calls)
{
    int64_t factor = 1;
    ThTemplate *template = NULL;

    /* A reduction's subtotals are of a power of two of instances. */
    for (int64_t period = 1; !template && factor > 0 && factor <= LONGEST_PERIOD / period &&
                             (runs->nest->block->n_reducers == 0 || (factor & (factor - 1)) == 0);) {
        period *= factor;
        factor = 0;
        template = try_period(runs, period, 0, &factor);
    }
    return template ? template : try_period(runs, 0, n_calls, &factor);
}

void th_template_free(ThTemplate *template)
{
    g_array_unref(template->run_starts);
    g_array_unref(template->entries);
    g_array_unref(template->uses);
    g_array_unref(template->arrays);
    g_array_unref(template->footprints);
    th_writer_clear(&template->words);
    g_free(template);
}

int th_template_hull(const ThTemplate *template, const ThTemplateArray *array, ThSpan *hull)
{
    ThSpan box[TH_MAX_RANK];
    int rank = -1;

    if (!array->variable) {
        hull[0] = (ThSpan){0, array->n_cells > 0 ? array->n_cells : th_template_count_runs(template)};
        return 1;
    }
    for (guint i = 0; i < template->footprints->len; i++) {
        const ThFootprint *footprint = th_template_footprint(template, i);
        if (footprint->section->variable != array->declaration)
            continue;
        th_footprint_sweep(footprint, template->repeats, box);
        (rank < 0 ? th_box_copy : th_box_enclose)(hull, box, footprint->rank);
        rank = footprint->rank;
    }
    return rank;
}

bool th_template_stays_put(const ThTemplate *template, const ThTemplateArray *array)
{
    for (guint i = 0; i < template->footprints->len; i++) {
        const ThFootprint *footprint = th_template_footprint(template, i);
        if ((!array || footprint->section->variable == array->declaration) &&
            !th_footprint_is_fixed(footprint))
            return false;
    }
    return true;
}
