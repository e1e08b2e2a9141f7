/* Finding a section's place in a template's arrays, and the values that the coordinator knows. */
#include "coordinator/bundle/walk.h"

bool th_walk_integer(ThWalk *walk, const ThExpr *expr, int64_t otherwise, ThAffine *result)
{
    *result = (ThAffine){th_integer(otherwise)};
    return !expr ||
           (th_affine_evaluate(&walk->evaluator, expr, result) && result->value.kind == TH_VALUE_INTEGER);
}

ThView th_walked_shape(const ThWalkedSection *location)
{
    const ThFootprint *footprint = &location->footprint;
    ThView shape = {0};

    for (int d = 0; location->array && d < footprint->rank; d++) {
        if (location->slices >> d & 1)
            shape.extents[shape.rank++] = footprint->box[d].hi - footprint->box[d].lo;
    }
    return shape;
}

ThWalkedSection th_locate_cell(const ThDeclaration *variable, ThAffine cell)
{
    return (ThWalkedSection){
        variable, 0, {.rank = 1, .box = {{cell.value.integer, cell.value.integer + 1}}, {cell.slope}}};
}

/* For a variable that is not the nest's. */
static ThWalkedSection locate_whole(const ThWalk *walk, const ThDeclaration *declaration)
{
    if (walk->graph->windows)
        return walk->graph->windows[declaration->slot];
    ThVariable *variable = walk->runs->find_variable(walk->runs->data, declaration);
    ThWalkedSection whole = {declaration, (1U << variable->rank) - 1, {NULL, variable, variable->rank}};

    th_box_copy(whole.footprint.box, variable->whole, variable->rank);
    return whole;
}

/* An empty section is left to the unfolder too. */
static bool evaluate_subscripts(ThWalk *walk, const ThView *shape, ThFootprint *footprint)
{
    const ThSection *section = footprint->section;

    for (int d = 0; d < shape->rank; d++) {
        ThAffine lo, hi;
        if (!th_walk_integer(walk, section->lo[d], 0, &lo) ||
            !th_affine_keep_within(&walk->evaluator, lo, 0, shape->extents[d] - 1) ||
            !th_walk_integer(walk, section->hi[d], shape->extents[d], &hi))
            return false;
        if (!(section->slices >> d & 1))
            hi = (ThAffine){th_integer(lo.value.integer + 1), lo.slope};
        if (hi.slope != lo.slope || hi.value.integer <= lo.value.integer ||
            !th_affine_keep_within(&walk->evaluator, hi, 0, shape->extents[d]))
            return false;
        footprint->box[d] = (ThSpan){lo.value.integer, hi.value.integer};
        footprint->shift[d] = lo.slope;
    }
    return true;
}

static void narrow(ThWalkedSection *location, const ThFootprint *part)
{
    ThFootprint *whole = &location->footprint;
    unsigned kept = location->slices;

    location->slices = 0;
    for (int d = 0, k = 0; d < whole->rank; d++) {
        if (!(kept >> d & 1))
            continue;
        whole->box[d] = (ThSpan){whole->box[d].lo + part->box[k].lo, whole->box[d].lo + part->box[k].hi};
        whole->shift[d] += part->shift[k];
        location->slices |= (part->section->slices >> k++ & 1) << d;
    }
}

bool th_walk_locate(ThWalk *walk, const ThSection *section, ThWalkedSection *location)
{
    const ThDeclaration *variable = section->variable;
    ThFootprint footprint;

    if (th_nest_declares(walk->runs->nest, variable)) {
        *location = th_locate_cell(variable, walk->graph->locals[variable->depth][variable->slot]);
        footprint = location->footprint;
        footprint.section = section;
    } else {
        *location = locate_whole(walk, variable);
        ThView shape = th_walked_shape(location);
        footprint = (ThFootprint){section, location->footprint.variable, shape.rank};
        if (!evaluate_subscripts(walk, &shape, &footprint))
            return false;
        narrow(location, &footprint);
    }
    g_array_append_val(walk->graph->footprints, footprint);
    return true;
}

bool th_walk_keep_apart(ThWalk *walk, const ThWalkedSection *a, const ThWalkedSection *b)
{
    return a->array != b->array ||
           th_footprints_keep_apart(&a->footprint, &b->footprint, &walk->evaluator.repeats);
}

static bool read_element(ThWalk *walk, const ThSection *section, ThAffine *result)
{
    ThWalkedSection location;

    if (!th_walk_locate(walk, section, &location) || !th_footprint_is_fixed(&location.footprint))
        return false;
    ThPlace place = {location.footprint.variable};
    th_box_copy(place.box, location.footprint.box, location.footprint.rank);
    th_place_follow(&place);
    const void *element = th_variable_locate(place.variable, place.box).value;
    if (element)
        *result = (ThAffine){th_value_load(section->variable->type, element)};
    return element != NULL;
}

bool th_walk_read(ThAffineEvaluator *evaluator, const ThExpr *leaf, ThAffine *result)
{
    ThWalk *walk = (ThWalk *)evaluator;
    const ThWalkedGraph *graph = walk->graph;

    if (leaf->op == TH_OP_PARAMETER) {
        *result = graph->parameters ? graph->parameters[leaf->slot]
                                    : (ThAffine){walk->runs->parameters[leaf->slot]};
    } else if (leaf->op == TH_OP_INDEX) {
        *result = graph->indices[leaf->slot];
    } else if (leaf->op == TH_OP_EXTENT) {
        ThWalkedSection whole = locate_whole(walk, leaf->section->variable);
        *result = (ThAffine){th_integer(th_walked_shape(&whole).extents[leaf->dimension])};
    } else if (th_nest_declares(walk->runs->nest, leaf->section->variable)) {
        *result = graph->locals[leaf->section->variable->depth][leaf->section->variable->slot];
    } else {
        return read_element(walk, leaf->section, result);
    }
    return true;
}

/* An array takes the order of the first section for which that matters. */
guint th_walk_use(ThWalk *walk, const ThWalkedSection *location, unsigned flags)
{
    GArray *arrays = walk->template->arrays;
    guint place = 0;

    while (place < arrays->len &&
           g_array_index(arrays, ThTemplateArray, place).declaration != location->array)
        place++;
    if (place == arrays->len)
        g_array_append_vals(arrays, &(ThTemplateArray){location->array, location->footprint.variable}, 1);
    ThTemplateArray *array = &g_array_index(arrays, ThTemplateArray, place);
    array->is_read |= (flags & TH_ARGUMENT_IS_READ) != 0;
    array->is_written |= (flags & TH_ARGUMENT_IS_WRITTEN) != 0;
    array->column_major |= flags & TH_ARGUMENT_IS_COLUMN_MAJOR && th_walked_shape(location).rank > 1;
    return place;
}

/* Each repeat uses the same cells again, but for the parts of the block's own reductions. */
ThAffine th_walk_add_cell(ThWalk *walk, const ThDeclaration *variable)
{
    guint place = th_walk_use(walk, &(ThWalkedSection){variable}, 0);

    if (variable->reducer && variable->reducer->target->step == walk->runs->nest->block)
        return walk->ordinal;
    return (ThAffine){th_integer(g_array_index(walk->template->arrays, ThTemplateArray, place).n_cells++)};
}
