/* A walk through some runs of a nest, which evaluates all that the unfolder would, but for all the repeats at
 * once. Each function that takes a phase returns the one after its last, or FAILED. */
#include "coordinator/bundle/template.h"

#define FAILED (-1)
#define MOST_ENTRIES 16384
#define LONGEST_PERIOD 64
#define MOST_REPEATS (INT64_C(1) << 24)
/* With fewer, the calls might as well be listed. */
#define FEWEST_REPEATS 4
#define MOST_CALL_ARGS 32

typedef struct {
    ThAffineEvaluator evaluator;
    const ThRuns *runs;
    ThTemplate *template;
    ThAffine ordinal; /* Of the run in hand. */
    ThAffine indices[TH_MAX_BLOCK_DEPTH + 1];
    ThAffine *locals[TH_MAX_BLOCK_DEPTH + 1]; /* By depth, and then by slot. */
    int n_bodies;
} Walk;

static bool evaluate_integer(Walk *walk, const ThExpr *expr, int64_t otherwise, ThAffine *result)
{
    *result = (ThAffine){th_integer(otherwise)};
    return !expr ||
           (th_affine_evaluate(&walk->evaluator, expr, result) && result->value.kind == TH_VALUE_INTEGER);
}

/* An empty section is left to the unfolder too. */
static bool place_section(Walk *walk, const ThSection *section, ThFootprint *footprint)
{
    if (th_nest_declares(walk->runs->nest, section->variable)) {
        int64_t instance = walk->ordinal.value.integer;
        *footprint = (ThFootprint){section, NULL, 1, {{instance, instance + 1}}, {walk->ordinal.slope}};
        g_array_append_val(walk->template->footprints, *footprint);
        return true;
    }
    ThVariable *variable = walk->runs->find_variable(walk->runs->data, section->variable);
    *footprint = (ThFootprint){section, variable, variable->rank};
    for (int d = 0; d < variable->rank; d++) {
        int64_t extent = variable->whole[d].hi;
        ThAffine lo, hi;
        if (!evaluate_integer(walk, section->lo[d], 0, &lo) ||
            !th_affine_keep_within(&walk->evaluator, lo, 0, extent - 1) ||
            !evaluate_integer(walk, section->hi[d], extent, &hi))
            return false;
        if (!(section->slices >> d & 1))
            hi = (ThAffine){th_integer(lo.value.integer + 1), lo.slope};
        if (hi.slope != lo.slope || hi.value.integer <= lo.value.integer ||
            !th_affine_keep_within(&walk->evaluator, hi, 0, extent))
            return false;
        footprint->box[d] = (ThSpan){lo.value.integer, hi.value.integer};
        footprint->shift[d] = lo.slope;
    }
    g_array_append_val(walk->template->footprints, *footprint);
    return true;
}

static bool is_fixed(const ThFootprint *footprint)
{
    for (int d = 0; d < footprint->rank; d++) {
        if (footprint->shift[d] != 0)
            return false;
    }
    return true;
}

static bool read_element(Walk *walk, const ThSection *section, ThAffine *result)
{
    ThFootprint footprint;

    if (!place_section(walk, section, &footprint) || !footprint.variable || !is_fixed(&footprint))
        return false;
    ThPlace place = {footprint.variable};
    th_box_copy(place.box, footprint.box, footprint.rank);
    th_place_follow(&place);
    const void *element = th_variable_locate(place.variable, place.box).value;
    if (element)
        *result = (ThAffine){th_value_load(section->variable->type, element)};
    return element != NULL;
}

static bool read_leaf(ThAffineEvaluator *evaluator, const ThExpr *leaf, ThAffine *result)
{
    Walk *walk = (Walk *)evaluator;

    if (leaf->op == TH_OP_INDEX) {
        *result = walk->indices[leaf->slot];
        return true;
    }
    const ThDeclaration *variable = leaf->section->variable;
    if (leaf->op == TH_OP_EXTENT)
        *result = (ThAffine){
            th_integer(walk->runs->find_variable(walk->runs->data, variable)->whole[leaf->dimension].hi)};
    else if (th_nest_declares(walk->runs->nest, variable))
        *result = walk->locals[variable->depth][variable->slot];
    else
        return read_element(walk, leaf->section, result);
    return true;
}

static ThTemplateEntry *last_entry(const ThTemplate *template)
{
    return &g_array_index(template->entries, ThTemplateEntry, template->entries->len - 1);
}

static void start_entry(ThTemplate *template, int operation, int n_arguments, int phase)
{
    g_array_append_vals(template->entries,
                        &(ThTemplateEntry){phase, template->words.length, .is_call = operation >= 0}, 1);
    template->n_calls += operation >= 0;
    TH_PUT(&template->words, operation, n_arguments);
}

static int end_entry(const ThTemplate *template, bool is_sound)
{
    ThTemplateEntry *entry = last_entry(template);

    entry->n_words = template->words.length - entry->first_word;
    return is_sound && template->entries->len <= MOST_ENTRIES ? entry->phase + 1 : FAILED;
}

static bool put_literal(Walk *walk, ThAffine value, ThType type)
{
    ThCell cell = {.integer = value.value.integer};

    if (value.slope == 0 ? !th_value_store(value.value, type, &cell)
                         : !th_affine_store(&walk->evaluator, &value, type == TH_FLOAT64 ? TH_INT64 : type))
        return false;
    TH_PUT(&walk->template->words, TH_LITERAL_ARGUMENT, type, value.slope);
    th_put_element(&walk->template->words, value.slope != 0 ? TH_INT64 : type, &cell);
    return true;
}

/* An array takes the order of the first section for which that matters. */
static guint find_array(ThTemplate *template, const ThFootprint *footprint, unsigned flags)
{
    guint place = 0;

    while (place < template->arrays->len &&
           th_template_array(template, place)->declaration != footprint->section->variable)
        place++;
    if (place == template->arrays->len)
        g_array_append_vals(template->arrays,
                            &(ThTemplateArray){footprint->section->variable, footprint->variable}, 1);
    ThTemplateArray *array = &g_array_index(template->arrays, ThTemplateArray, place);
    array->is_read |= (flags & TH_ARGUMENT_IS_READ) != 0;
    array->is_written |= (flags & TH_ARGUMENT_IS_WRITTEN) != 0;
    array->column_major |= flags & TH_ARGUMENT_IS_COLUMN_MAJOR && footprint->section->rank > 1;
    return place;
}

static bool put_section(Walk *walk, const ThSection *section, unsigned flags, ThFootprint *footprint)
{
    ThTemplate *template = walk->template;

    if (!place_section(walk, section, footprint))
        return false;
    TH_PUT(&template->words, find_array(template, footprint, flags), flags, section->slices);
    for (int d = 0; d < footprint->rank; d++)
        TH_PUT(&template->words, footprint->box[d].lo, footprint->box[d].hi - footprint->box[d].lo,
               footprint->shift[d]);
    if (flags & TH_ARGUMENT_IS_WRITTEN)
        last_entry(template)->written_bytes +=
            th_box_volume(footprint->box, footprint->rank) * (int64_t)th_type_size(section->variable->type);
    return true;
}

typedef struct {
    ThEvaluator evaluator;
    ThValue scalars[MOST_CALL_ARGS];
    ThFootprint sections[MOST_CALL_ARGS +
                         1]; /* Of its arrays, what it writes, and its result; else with no section. */
} Call;

static ThView shape_of(const ThFootprint *footprint)
{
    ThView shape = {0};

    for (int d = 0; footprint->section && d < footprint->rank; d++) {
        if (footprint->section->slices >> d & 1)
            shape.extents[shape.rank++] = footprint->box[d].hi - footprint->box[d].lo;
    }
    return shape;
}

static ThOutcome read_extent(ThEvaluator *evaluator, const ThExpr *leaf, ThValue *value)
{
    *value = th_integer(
        shape_of(&((Call *)evaluator)->sections[leaf->section->variable->slot]).extents[leaf->dimension]);
    return TH_KNOWN;
}

static bool has_right_shapes(Call *call, const ThRoutine *routine)
{
    bool are_right = true;

    call->evaluator = (ThEvaluator){read_extent, call->scalars};
    for (int i = 0; are_right && i < routine->n_args; i++) {
        if (routine->args[i].rank == 0)
            continue;
        ThView given = shape_of(&call->sections[i]), wanted = given;
        are_right = th_evaluate_shape(&call->evaluator, &routine->args[i], wanted.extents) == TH_KNOWN &&
                    memcmp(given.extents, wanted.extents, sizeof given.extents) == 0;
    }
    g_free(call->evaluator.error);
    return are_right;
}

static bool keep_writes_apart(Walk *walk, const Call *call, const ThRoutine *routine)
{
    for (int i = 0; i < routine->n_args; i++) {
        for (int j = 0; routine->args[i].intent != TH_INTENT_IN && j <= routine->n_args; j++) {
            const ThFootprint *written = &call->sections[i], *other = &call->sections[j];
            if (j != i && other->section && other->section->variable == written->section->variable &&
                !th_footprints_keep_apart(written, other, &walk->evaluator.repeats))
                return false;
        }
    }
    return true;
}

static bool put_argument(Walk *walk, const ThStep *step, int place, Call *call)
{
    const ThDeclaration *arg = &step->routine->args[place];
    const ThExpr *argument = step->arguments[place];
    unsigned flags = (arg->intent != TH_INTENT_OUT ? TH_ARGUMENT_IS_READ : 0) |
                     (arg->intent != TH_INTENT_IN ? TH_ARGUMENT_IS_WRITTEN : 0) |
                     (step->routine->language == TH_LANGUAGE_FORTRAN ? TH_ARGUMENT_IS_COLUMN_MAJOR : 0);
    ThFootprint element;
    ThAffine value;

    call->sections[place].section = NULL;
    if (!th_is_parameter(arg))
        return put_section(walk, argument->section, flags, &call->sections[place]);
    if (th_nest_passes_element(walk->runs->nest, arg, argument))
        return put_section(walk, argument->section, flags, &element);
    if (!th_affine_evaluate(&walk->evaluator, argument, &value) || !put_literal(walk, value, arg->type))
        return false;
    bool is_sound =
        !arg->gives_extent || (value.slope == 0 && th_affine_store(&walk->evaluator, &value, arg->type));
    call->scalars[place] = value.value;
    return is_sound;
}

static int walk_call(Walk *walk, const ThStep *step, int phase)
{
    const ThRoutine *routine = step->routine;
    bool is_sound = true;
    Call call;

    if (routine->n_args > MOST_CALL_ARGS)
        return FAILED;
    start_entry(walk->template, routine->number, routine->n_args + routine->returns, phase);
    for (int i = 0; is_sound && i < routine->n_args; i++)
        is_sound = put_argument(walk, step, i, &call);
    call.sections[routine->n_args].section = NULL;
    if (is_sound && routine->returns)
        is_sound = step->target ? put_section(walk, step->target, TH_ARGUMENT_IS_WRITTEN,
                                              &call.sections[routine->n_args])
                                : put_literal(walk, (ThAffine){th_integer(0)}, routine->result);
    return end_entry(walk->template,
                     is_sound && has_right_shapes(&call, routine) && keep_writes_apart(walk, &call, routine));
}

static int walk_store(Walk *walk, const ThStep *step, int phase)
{
    ThFootprint target;
    ThAffine value;

    start_entry(walk->template, TH_ENTRY_STORE, 2, phase);
    return end_entry(walk->template, put_section(walk, step->target, TH_ARGUMENT_IS_WRITTEN, &target) &&
                                         th_affine_evaluate(&walk->evaluator, step->value, &value) &&
                                         put_literal(walk, value, step->target->variable->type));
}

static int walk_comparison(Walk *walk, const ThExpr *test, int phase)
{
    static const unsigned holds_if[][2] = {
        {TH_IS_EQUAL, TH_IS_EQUAL},  {TH_IS_LESS | TH_IS_GREATER, TH_IS_LESS | TH_IS_GREATER},
        {TH_IS_LESS, TH_IS_GREATER}, {TH_IS_LESS | TH_IS_EQUAL, TH_IS_GREATER | TH_IS_EQUAL},
        {TH_IS_GREATER, TH_IS_LESS}, {TH_IS_GREATER | TH_IS_EQUAL, TH_IS_LESS | TH_IS_EQUAL},
    };
    bool is_reversed = !th_nest_computes(walk->runs->nest, test->left);
    const ThExpr *computed = is_reversed ? test->right : test->left;
    ThFootprint section;
    ThAffine bound;

    start_entry(walk->template, TH_ENTRY_TEST, 4, phase);
    return end_entry(
        walk->template,
        put_section(walk, computed->section, TH_ARGUMENT_IS_READ, &section) &&
            put_literal(
                walk,
                (ThAffine){th_integer(computed->op == TH_OP_REDUCE ? computed->reduction : TH_REDUCE_MAX)},
                TH_INT64) &&
            put_literal(walk, (ThAffine){th_integer(holds_if[test->op - TH_OP_EQUAL][is_reversed])},
                        TH_INT64) &&
            th_affine_evaluate(&walk->evaluator, is_reversed ? test->left : test->right, &bound) &&
            put_literal(walk, bound, bound.value.kind == TH_VALUE_REAL ? TH_FLOAT64 : TH_INT64));
}

static int walk_test(Walk *walk, const ThExpr *test, int phase)
{
    const ThNest *nest = walk->runs->nest;
    ThAffine truth;

    if (test->op == TH_OP_AND)
        return (phase = walk_test(walk, test->left, phase)) == FAILED ? FAILED
                                                                      : walk_test(walk, test->right, phase);
    if (test->op >= TH_OP_EQUAL &&
        (th_nest_computes(nest, test->left) || th_nest_computes(nest, test->right)))
        return walk_comparison(walk, test, phase);
    return th_affine_evaluate(&walk->evaluator, test, &truth) &&
                   th_affine_keep_within(&walk->evaluator, truth, 1, INT64_MAX)
               ? phase
               : FAILED;
}

static int walk_step(Walk *walk, const ThStep *step, int phase);

static int walk_body(Walk *walk, const ThBody *body, int phase)
{
    GArray *footprints = walk->template->footprints;
    ThAffine locals[TH_MOST_NEST_VARIABLES];
    int starts[TH_MOST_NEST_STEPS] = {0}, end = ++walk->n_bodies > 4 * MOST_ENTRIES ? FAILED : phase;
    guint first = footprints->len;

    walk->locals[body->depth] = locals;
    for (const ThDeclaration *variable = body->variables;
         end != FAILED && variable < body->variables + body->n_variables; variable++) {
        ThAffine *value = &locals[variable->slot];
        *value = (ThAffine){th_integer(0)};
        if ((variable->init && !th_affine_evaluate(&walk->evaluator, variable->init, value)) ||
            !th_affine_store(&walk->evaluator, value, variable->type))
            end = FAILED;
    }
    for (int i = 1; end != FAILED && i < body->n_steps; i++) {
        const ThStep *step = body->steps[i];
        guint middle = footprints->len;
        int after = walk_step(walk, step, MAX(starts[i], phase));
        end = after != FAILED && th_footprints_join(footprints, first, middle, TH_JOIN_BY_ARCS, body->depth,
                                                    &walk->evaluator.repeats)
                  ? MAX(end, after)
                  : FAILED;
        for (int k = 0; k < step->n_successors; k++)
            starts[step->successors[k]] = MAX(starts[step->successors[k]], after);
    }
    walk->locals[body->depth] = NULL;
    return end;
}

/* `first` is the block's first footprint, and `end` the phase after its earlier runs. */
static int walk_run(Walk *walk, const ThStep *block, ThAffine index, guint first, int start, int end)
{
    GArray *footprints = walk->template->footprints;
    bool is_fan = block->kind == TH_STEP_FAN;
    guint middle = footprints->len;

    walk->indices[block->bodies[0]->depth] = index;
    int after = is_fan ? start : block->test ? walk_test(walk, block->test, end) : end;
    after = after == FAILED ? FAILED : walk_body(walk, block->bodies[0], after);
    return after != FAILED && th_footprints_join(footprints, first, middle,
                                                 is_fan ? TH_JOIN_CONCURRENT : TH_JOIN_ORDERED, 0,
                                                 &walk->evaluator.repeats)
               ? MAX(end, after)
               : FAILED;
}

static int walk_block(Walk *walk, const ThStep *block, int phase)
{
    guint first = walk->template->footprints->len;
    ThAffine index, bound, stride;
    int end = phase;

    if (!evaluate_integer(walk, block->range[0], 0, &index) ||
        !evaluate_integer(walk, block->range[1], block->kind == TH_STEP_GROUP ? 1 : INT64_MAX, &bound) ||
        !evaluate_integer(walk, block->range[2], 1, &stride) || index.slope != bound.slope ||
        stride.slope != 0 || stride.value.integer == 0)
        return FAILED;
    while (end != FAILED && (stride.value.integer > 0 ? index.value.integer < bound.value.integer
                                                      : index.value.integer > bound.value.integer)) {
        end = walk_run(walk, block, index, first, phase, end);
        if (__builtin_add_overflow(index.value.integer, stride.value.integer, &index.value.integer))
            break;
    }
    return end;
}

static int walk_step(Walk *walk, const ThStep *step, int phase)
{
    return (step->kind == TH_STEP_CALL    ? walk_call
            : step->kind == TH_STEP_STORE ? walk_store
                                          : walk_block)(walk, step, phase);
}

static ThTemplate *new_empty(const ThNest *nest)
{
    ThTemplate *template = g_new(ThTemplate, 1);

    *template = (ThTemplate){nest, .run_starts = g_array_new(FALSE, FALSE, sizeof(int)),
                             .entries = g_array_new(FALSE, FALSE, sizeof(ThTemplateEntry)),
                             .arrays = g_array_new(FALSE, FALSE, sizeof(ThTemplateArray)),
                             .footprints = g_array_new(FALSE, FALSE, sizeof(ThFootprint))};
    return template;
}

/* With a period of 0 it is not to be repeated, and takes runs until it has enough calls. */
static ThTemplate *try_period(const ThRuns *runs, int64_t period, int64_t n_calls, int64_t *period_factor)
{
    g_autoptr(ThTemplate) template = new_empty(runs->nest);
    g_autofree Walk *walk = g_new0(Walk, 1);
    const ThStep *block = runs->nest->block;
    int64_t slope;

    *walk = (Walk){{read_leaf, runs->parameters, period > 0 ? MIN(runs->count / period, MOST_REPEATS) : 1},
                   runs,
                   template};
    if (__builtin_mul_overflow(runs->stride, period, &slope) || slope < -TH_FARTHEST || slope > TH_FARTHEST ||
        (period > 0 && walk->evaluator.repeats < FEWEST_REPEATS))
        return NULL;
    for (int depth = 0; depth <= block->owner->depth; depth++)
        walk->indices[depth] = (ThAffine){th_integer(runs->indices[depth])};
    for (int64_t end = MAX(period, 1); template->period < end && template->n_phases != FAILED;) {
        walk->ordinal = (ThAffine){th_integer(template->period), period};
        g_array_append_val(template->run_starts, template->n_phases);
        template->n_phases =
            walk_run(walk, block,
                     (ThAffine){th_integer((int64_t)((uint64_t)runs->index +
                                                     (uint64_t) template->period * (uint64_t)runs->stride)),
                                slope},
                     0, 0, template->n_phases);
        if (++template->period == end && period == 0 && 2 * end <= runs->count &&
            template->n_calls < n_calls && 4 * template->entries->len <= MOST_ENTRIES)
            end *= 2;
    }
    template->repeats = walk->evaluator.repeats;
    *period_factor = walk->evaluator.period_factor;
    bool is_sound =
        template->n_phases != FAILED && template->n_calls > 0 &&
        template->arrays->len + (guint)block->n_reducers <= TH_MOST_BUNDLE_ARRAYS &&
        (period == 0 || (template->repeats >= FEWEST_REPEATS &&
                         th_footprints_can_repeat(template->footprints, block->kind == TH_STEP_FAN)));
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
        hull[0] = (ThSpan){0, template->period * template->repeats};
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
        if ((!array || footprint->section->variable == array->declaration) && !is_fixed(footprint))
            return false;
    }
    return true;
}
