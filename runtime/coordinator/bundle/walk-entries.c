/* Writing a template's entries: calls, and the stores, arithmetic and tests between them. */
#include "coordinator/bundle/walk.h"

/* Its cells hold what has been computed for a call or for a test. */
static const ThDeclaration results = {.type = TH_FLOAT64};

static ThTemplateEntry *last_entry(const ThTemplate *template)
{
    return &g_array_index(template->entries, ThTemplateEntry, template->entries->len - 1);
}

static int64_t *count_of_arguments(const ThTemplate *template)
{
    return &template->words.words[last_entry(template)->first_word + 1];
}

static void start_entry(ThTemplate *template, int operation, int phase)
{
    g_array_append_vals(template->entries,
                        &(ThTemplateEntry){phase, template->words.length, .first_use = template->uses->len,
                                           .is_call = operation >= 0},
                        1);
    template->n_calls += operation >= 0;
    TH_PUT(&template->words, operation, 0);
}

static int end_entry(const ThTemplate *template, bool is_sound)
{
    ThTemplateEntry *entry = last_entry(template);

    entry->n_words = template->words.length - entry->first_word;
    return is_sound && template->entries->len <= TH_MOST_ENTRIES &&
                   *count_of_arguments(template) <= TH_MAX_OPERANDS
               ? entry->phase + 1
               : TH_WALK_FAILED;
}

static bool put_literal(ThWalk *walk, ThAffine value, ThType type)
{
    ThCell cell = {.integer = value.value.integer};

    if (value.slope == 0 ? !th_value_store(value.value, type, &cell)
                         : !th_affine_store(&walk->evaluator, &value, type == TH_FLOAT64 ? TH_INT64 : type))
        return false;
    TH_PUT(&walk->template->words, TH_LITERAL_ARGUMENT, type, value.slope);
    th_put_element(&walk->template->words, value.slope != 0 ? TH_INT64 : type, &cell);
    ++*count_of_arguments(walk->template);
    return true;
}

static bool put_code(ThWalk *walk, int64_t code)
{
    return put_literal(walk, (ThAffine){th_integer(code)}, TH_INT64);
}

static void put_location(ThWalk *walk, const ThWalkedSection *location, unsigned flags)
{
    ThTemplateUse use = {th_walk_use(walk, location, flags), (flags & TH_ARGUMENT_IS_WRITTEN) != 0,
                         location->footprint};

    th_put_footprint(&walk->template->words, use.array, flags, location->slices, &use.footprint);
    ++*count_of_arguments(walk->template);
    if (walk->runs->nest->block->kind == TH_STEP_LOOP) {
        g_array_append_val(walk->template->uses, use);
        last_entry(walk->template)->n_uses++;
    }
}

static bool put_element(ThWalk *walk, const ThExpr *expr)
{
    ThWalkedSection location;
    bool is_sound = th_walk_locate(walk, expr->section, &location);

    if (is_sound)
        put_location(walk, &location, TH_ARGUMENT_IS_READ);
    return is_sound;
}

static bool needs_arithmetic(const ThWalk *walk, const ThExpr *expr)
{
    return !th_nest_foresees(walk->runs->nest, expr) && expr->op != TH_OP_SECTION;
}

/* For one that needs no arithmetic. */
static bool put_value(ThWalk *walk, const ThExpr *expr, ThType type)
{
    ThAffine value = {th_integer(0)};

    if (expr && th_nest_passes_element(walk->runs->nest, type, expr))
        return put_element(walk, expr);
    return (!expr || th_affine_evaluate(&walk->evaluator, expr, &value)) && put_literal(walk, value, type);
}

/* An integer past int64 can be stored, but not computed with. */
static bool put_postfix(ThWalk *walk, const ThExpr *expr)
{
    ThArithmetic operation = th_arithmetic_of(expr);
    ThAffine value;

    if (needs_arithmetic(walk, expr))
        return put_postfix(walk, expr->left) && (th_is_unary(operation) || put_postfix(walk, expr->right)) &&
               put_code(walk, operation);
    if (th_nest_passes_element(walk->runs->nest, TH_FLOAT64, expr))
        return put_element(walk, expr);
    return th_affine_evaluate(&walk->evaluator, expr, &value) && value.value.kind != TH_VALUE_LARGE &&
           put_literal(walk, value, TH_FLOAT64);
}

int th_walk_store(ThWalk *walk, const ThWalkedSection *target, const ThExpr *value, int phase)
{
    bool computes = needs_arithmetic(walk, value);

    start_entry(walk->template, computes ? TH_ENTRY_COMPUTE : TH_ENTRY_STORE, phase);
    put_location(walk, target, TH_ARGUMENT_IS_WRITTEN);
    return end_entry(walk->template,
                     computes ? put_postfix(walk, value) : put_value(walk, value, target->array->type));
}

static int compute_result(ThWalk *walk, const ThExpr *expr, ThWalkedSection *result, int phase)
{
    *result = th_locate_cell(&results, th_walk_add_cell(walk, &results));
    return th_walk_store(walk, result, expr, phase);
}

int th_walk_fold(ThWalk *walk, const ThWalkedSection *target, const ThWalkedSection *parts,
                 ThReduction reduction, int phase)
{
    start_entry(walk->template, TH_ENTRY_FOLD, phase);
    put_location(walk, target, TH_ARGUMENT_IS_WRITTEN);
    put_location(walk, parts, TH_ARGUMENT_IS_READ);
    return end_entry(walk->template, put_code(walk, reduction));
}

static int walk_comparison(ThWalk *walk, const ThExpr *test, int phase)
{
    static const unsigned holds_if[][2] = {
        {TH_IS_EQUAL, TH_IS_EQUAL},  {TH_IS_LESS | TH_IS_GREATER, TH_IS_LESS | TH_IS_GREATER},
        {TH_IS_LESS, TH_IS_GREATER}, {TH_IS_LESS | TH_IS_EQUAL, TH_IS_GREATER | TH_IS_EQUAL},
        {TH_IS_GREATER, TH_IS_LESS}, {TH_IS_GREATER | TH_IS_EQUAL, TH_IS_LESS | TH_IS_EQUAL},
    };
    bool is_reversed = th_nest_foresees(walk->runs->nest, test->left);
    const ThExpr *computed = is_reversed ? test->right : test->left;
    ThWalkedSection location;
    ThAffine bound;

    if (!th_nest_can_compare(walk->runs->nest, computed))
        phase = compute_result(walk, computed, &location, phase);
    else if (!th_walk_locate(walk, computed->section, &location))
        phase = TH_WALK_FAILED;
    if (phase == TH_WALK_FAILED)
        return phase;
    start_entry(walk->template, TH_ENTRY_TEST, phase);
    put_location(walk, &location, TH_ARGUMENT_IS_READ);
    return end_entry(
        walk->template,
        put_code(walk, computed->op == TH_OP_REDUCE ? computed->reduction : TH_REDUCE_MAX) &&
            put_code(walk, holds_if[test->op - TH_OP_EQUAL][is_reversed]) &&
            th_affine_evaluate(&walk->evaluator, is_reversed ? test->left : test->right, &bound) &&
            put_literal(walk, bound, bound.value.kind == TH_VALUE_REAL ? TH_FLOAT64 : TH_INT64));
}

int th_walk_test(ThWalk *walk, const ThExpr *test, int phase)
{
    ThAffine truth;

    if (test->op == TH_OP_AND) {
        phase = th_walk_test(walk, test->left, phase);
        return phase == TH_WALK_FAILED ? phase : th_walk_test(walk, test->right, phase);
    }
    if (!th_nest_foresees(walk->runs->nest, test))
        return walk_comparison(walk, test, phase);
    return th_affine_evaluate(&walk->evaluator, test, &truth) &&
                   th_affine_keep_within(&walk->evaluator, truth, 1, INT64_MAX)
               ? phase
               : TH_WALK_FAILED;
}

typedef struct {
    ThEvaluator evaluator;
    const ThWalkedSection *sections;
} ShapeEvaluator;

static ThOutcome read_extent(ThEvaluator *evaluator, const ThExpr *leaf, ThValue *value)
{
    const ThWalkedSection *section = &((ShapeEvaluator *)evaluator)->sections[leaf->section->variable->slot];

    *value = th_integer(th_walked_shape(section).extents[leaf->dimension]);
    return TH_KNOWN;
}

static bool has_right_shapes(const ThRoutine *routine, const ThAffine *scalars,
                             const ThWalkedSection *sections)
{
    ThValue parameters[TH_MOST_NEST_VARIABLES];
    ShapeEvaluator shapes = {{read_extent, parameters}, sections};
    bool are_right = true;

    for (int i = 0; i < routine->n_args; i++)
        parameters[i] = scalars[i].value;
    for (int i = 0; are_right && i < routine->n_args; i++) {
        ThView given = th_walked_shape(&sections[i]), wanted = given;
        are_right = routine->args[i].rank == 0 ||
                    (th_evaluate_shape(&shapes.evaluator, &routine->args[i], wanted.extents) == TH_KNOWN &&
                     memcmp(given.extents, wanted.extents, sizeof given.extents) == 0);
    }
    g_free(shapes.evaluator.error);
    return are_right;
}

static bool keep_writes_from(ThWalk *walk, const ThRoutine *routine, const ThWalkedSection *sections,
                             const ThWalkedSection *other)
{
    bool are_apart = true;

    for (int i = 0; are_apart && i < routine->n_args; i++)
        are_apart = routine->args[i].intent == TH_INTENT_IN || &sections[i] == other ||
                    th_walk_keep_apart(walk, &sections[i], other);
    return are_apart;
}

static bool is_for_coordinator(const ThStep *step, const ThDeclaration *arg)
{
    return th_is_parameter(arg) && (arg->gives_extent || step->kind == TH_STEP_GRAPH);
}

/* Of a routine's scalars, it finds only those that give extents. */
bool th_walk_arguments(ThWalk *walk, const ThStep *step, ThAffine *scalars, ThWalkedSection *sections)
{
    const ThRoutine *routine = step->routine;
    bool is_sound = routine->n_args <= TH_MOST_NEST_VARIABLES;

    for (int i = 0; is_sound && i < routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i];
        scalars[i] = (ThAffine){th_integer(0)};
        sections[i].array = NULL;
        if (is_for_coordinator(step, arg))
            is_sound = th_affine_evaluate(&walk->evaluator, step->arguments[i], &scalars[i]) &&
                       th_affine_store(&walk->evaluator, &scalars[i], arg->type) &&
                       (!arg->gives_extent || scalars[i].slope == 0);
        else if (!th_is_parameter(arg))
            is_sound = th_walk_locate(walk, step->arguments[i]->section, &sections[i]);
    }
    for (int i = 0; is_sound && i < routine->n_args; i++)
        is_sound = keep_writes_from(walk, routine, sections, &sections[i]);
    return is_sound && has_right_shapes(routine, scalars, sections);
}

int th_walk_call(ThWalk *walk, const ThStep *step, int phase)
{
    const ThRoutine *routine = step->routine;
    ThAffine scalars[TH_MOST_NEST_VARIABLES];
    ThWalkedSection sections[TH_MOST_NEST_VARIABLES], target;
    bool is_sound = th_walk_arguments(walk, step, scalars, sections) &&
                    (!step->target || (th_walk_locate(walk, step->target, &target) &&
                                       keep_writes_from(walk, routine, sections, &target)));
    int start = phase;

    for (int i = 0; is_sound && i < routine->n_args; i++) {
        if (!sections[i].array && needs_arithmetic(walk, step->arguments[i]))
            is_sound =
                (start = compute_result(walk, step->arguments[i], &sections[i], phase)) != TH_WALK_FAILED;
    }
    if (!is_sound)
        return TH_WALK_FAILED;
    start_entry(walk->template, routine->number, start);
    for (int i = 0; is_sound && i < routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i];
        if (sections[i].array)
            put_location(walk, &sections[i],
                         th_argument_flags(arg->intent) |
                             (routine->language == TH_LANGUAGE_FORTRAN ? TH_ARGUMENT_IS_COLUMN_MAJOR : 0));
        else
            is_sound = arg->gives_extent ? put_literal(walk, scalars[i], arg->type)
                                         : put_value(walk, step->arguments[i], arg->type);
    }
    if (step->target)
        put_location(walk, &target, TH_ARGUMENT_IS_WRITTEN);
    else if (routine->returns)
        is_sound = is_sound && put_value(walk, NULL, routine->result);
    return end_entry(walk->template, is_sound);
}
