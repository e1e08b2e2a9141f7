/* Reading a template, and holding each of its sections within its array. */
#include "host/bundle/template.h"

#include <stdlib.h>

/* Within these, no sum or product below overflows. */
#define MOST_REPEATS (INT64_C(1) << 24)
#define MOST_ELEMENTS (INT64_C(1) << 36)
#define FARTHEST_SUBSCRIPT (INT64_C(1) << 62)

static void read_array(ThReader *recipe, ThBundleArray *array)
{
    array->type = (ThType)th_get_below(recipe, TH_N_TYPES);
    bool column_major = th_get(recipe) != 0;
    int64_t count = 1;

    array->view.rank = th_get_below(recipe, TH_MAX_RANK + 1);
    for (int d = 0; d < array->view.rank; d++) {
        array->first[d] = th_get_within(recipe, 0, FARTHEST_SUBSCRIPT);
        count *= array->view.extents[d] = th_get_within(recipe, 1, MOST_ELEMENTS / count + 1);
    }
    th_view_make_dense(&array->view, column_major);
    array->bytes = count * (int64_t)th_type_size(array->type);
    recipe->bad |= !th_type_is_number(array->type);
}

static void read_literal(ThReader *recipe, ThBundleArgument *argument)
{
    argument->type = (ThType)th_get_below(recipe, TH_N_TYPES);
    argument->shift = th_get(recipe);
    ThType sent = argument->shift != 0 ? TH_INT64 : argument->type;
    th_get_elements(recipe, sent, &argument->literal, th_type_size(sent));
}

static void read_section(ThReader *recipe, int64_t repeats, ThBundleArgument *argument)
{
    const ThBundleArray *array = argument->array;
    int64_t size = (int64_t)th_type_size(argument->type = array->type);
    ThView *view = &argument->view;

    argument->flags = (unsigned)th_get(recipe);
    uint64_t slices = (uint64_t)th_get(recipe);
    for (int d = 0; d < array->view.rank; d++) {
        int64_t whole = array->view.extents[d], stride = array->view.strides[d];
        int64_t first = th_get_within(recipe, array->first[d], array->first[d] + whole) - array->first[d];
        int64_t extent = th_get_within(recipe, 1, slices >> d & 1 ? whole - first + 1 : 2);
        int64_t shift = th_get_within(recipe, -MOST_ELEMENTS, MOST_ELEMENTS),
                last = first + shift * (repeats - 1);
        recipe->bad |= last < 0 || last + extent > whole;
        argument->start += first * stride * size;
        argument->shift += repeats > 1 && !recipe->bad ? shift * stride * size : 0;
        view->extents[view->rank] = extent;
        view->strides[view->rank] = stride;
        view->rank += (int)(slices >> d & 1);
        if (view->rank == TH_MAX_RANK)
            break;
    }
    ThView dense = *view;
    th_view_make_dense(&dense, argument->flags & TH_ARGUMENT_IS_COLUMN_MAJOR);
    argument->is_dense = th_view_has_strides(view, dense.strides);
    argument->bytes = th_view_count(view) * size;
}

/* The list has room for the least power of two that is more than its length. */
static void *make_room(void *list, size_t length, size_t size)
{
    return (length & (length + 1)) == 0 ? th_reallocate(list, 2 * (length + 1) * size) : list;
}

static bool is_one_of_type(const ThBundleArgument *argument, ThType type)
{
    return argument->type == type && (!argument->array || argument->bytes == (int64_t)th_type_size(type));
}

static bool is_code_below(const ThBundleArgument *argument, uint64_t end)
{
    return !argument->array && argument->type == TH_INT64 && (uint64_t)argument->literal.integer < end;
}

static bool is_postfix(const ThBundleArgument *terms, int count)
{
    int height = 0;

    for (const ThBundleArgument *term = terms; term < terms + count; term++) {
        if (is_one_of_type(term, TH_FLOAT64))
            height++;
        else if (!is_code_below(term, TH_N_ARITHMETIC) ||
                 (height -= !th_is_unary((ThArithmetic)term->literal.integer)) < 1)
            return false;
    }
    return height == 1;
}

static bool has_right_arguments(const ThBundleEntry *entry, const ThBundleArgument *arguments,
                                const ThRoutineTable *routines)
{
    int count = entry->n_arguments;

    if (entry->operation >= 0)
        return routines->routines[entry->operation].is_plain &&
               count == routines->routines[entry->operation].n_operands;
    if (count < 2 || !arguments[0].array)
        return false;
    ThType type = arguments[0].type;
    switch (entry->operation) {
    case TH_ENTRY_STORE:
        return count == 2 && is_one_of_type(&arguments[1], type);
    case TH_ENTRY_COMPUTE:
        return type == TH_FLOAT64 && is_postfix(arguments + 1, count - 1);
    case TH_ENTRY_FOLD:
        return count == 3 && arguments[1].array && arguments[1].type == type &&
               is_code_below(&arguments[2], TH_REDUCE_MAX + 1);
    default:
        return count == 4 && type <= TH_FLOAT64 && is_code_below(&arguments[1], TH_REDUCE_MAX + 1) &&
               !arguments[3].array;
    }
}

static void read_entry(ThReader *recipe, ThBundleTemplate *template, const ThRoutineTable *routines)
{
    template->entries = make_room(template->entries, template->n_entries + 1, sizeof *template->entries);
    ThBundleEntry *entry = &template->entries[template->n_entries++];

    entry->operation = (int)th_get_within(recipe, TH_ENTRY_FOLD, routines->n_routines);
    entry->n_arguments = th_get_below(recipe, TH_MAX_OPERANDS + 1);
    entry[1] = (ThBundleEntry){.first_argument = template->n_arguments + (size_t)entry->n_arguments};
    for (int i = 0; i < entry->n_arguments && !recipe->bad; i++) {
        template->arguments =
            make_room(template->arguments, template->n_arguments, sizeof *template->arguments);
        ThBundleArgument *argument = &template->arguments[template->n_arguments++];
        int64_t array = th_get_within(recipe, TH_LITERAL_ARGUMENT, template->n_arrays);
        *argument = (ThBundleArgument){array < 0 ? NULL : &template->arrays[array]};
        if (argument->array)
            read_section(recipe, template->repeats, argument);
        else
            read_literal(recipe, argument);
        template->most_bytes[i] =
            argument->bytes > template->most_bytes[i] ? argument->bytes : template->most_bytes[i];
    }
    recipe->bad =
        recipe->bad || !has_right_arguments(entry, template->arguments + entry->first_argument, routines);
}

static void read_phases(ThReader *recipe, ThBundleTemplate *template, const ThRoutineTable *routines)
{
    template->n_phases = th_get_count(recipe);
    template->phase_starts = th_reallocate(NULL, (template->n_phases + 1) * sizeof *template->phase_starts);
    template->phase_starts[0] = 0;
    template->has_calls = th_reallocate(NULL, template->n_phases + 1);
    template->entries = make_room(NULL, 0, sizeof *template->entries);
    template->entries[0] = (ThBundleEntry){0};
    for (size_t phase = 0; phase < template->n_phases && !recipe->bad; phase++) {
        size_t first = template->n_entries, count = th_get_count(recipe);
        template->has_calls[phase] = false;
        while (template->n_entries < first + count && !recipe->bad) {
            read_entry(recipe, template, routines);
            template->has_calls[phase] |= template->entries[template->n_entries - 1].operation >= 0;
        }
        template->phase_starts[phase + 1] = template->n_entries;
    }
    recipe->bad |= template->n_phases == 0;
}

static void read_peers(ThReader *recipe, ThBundleTemplate *template)
{
    template->member = th_get_below(recipe, TH_MAX_HOSTS);
    template->password = th_get(recipe);
    template->n_peers = th_get_below(recipe, TH_MOST_PEERS + 1);
    for (ThBundlePeer *peer = template->peers; peer < template->peers + template->n_peers; peer++) {
        peer->member = th_get_below(recipe, TH_MAX_HOSTS);
        peer->address = th_get_string(recipe);
        peer->port = th_get_below(recipe, UINT16_MAX + 1);
    }
}

static void read_parcels(ThReader *recipe, ThBundleTemplate *template)
{
    int64_t phase = 0;

    for (size_t count = th_get_count(recipe); template->n_parcels < count && !recipe->bad;) {
        template->parcels = make_room(template->parcels, template->n_parcels, sizeof *template->parcels);
        ThParcel *parcel = &template->parcels[template->n_parcels++];
        phase = th_get_within(recipe, phase, (int64_t) template->n_phases);
        *parcel = (ThParcel){(size_t)phase, th_get_below(recipe, template->n_peers)};
        parcel->is_sent = th_get(recipe) != 0;
        parcel->section.array = &template->arrays[th_get_below(recipe, template->n_arrays)];
        read_section(recipe, template->repeats, &parcel->section);
    }
}

ThBundleTemplate *th_bundle_template_read(ThReader recipe, const ThRoutineTable *routines)
{
    ThBundleTemplate *template = memset(th_reallocate(NULL, sizeof *template), 0, sizeof *template);

    template->repeats = th_get_within(&recipe, 1, MOST_REPEATS + 1);
    template->most_nanoseconds = th_get_within(&recipe, 0, INT16_MAX + 1) * 1000000;
    template->n_workers = (int)th_get_within(&recipe, 1, TH_MAX_SLOTS + 1);
    template->grain = (int)th_get_within(&recipe, 1, INT32_MAX);
    read_peers(&recipe, template);
    template->n_arrays = th_get_below(&recipe, TH_MOST_BUNDLE_ARRAYS + 1);
    for (int i = 0; i < template->n_arrays; i++)
        read_array(&recipe, &template->arrays[i]);
    read_phases(&recipe, template, routines);
    read_parcels(&recipe, template);
    template->n_folds = th_get_below(&recipe, template->n_arrays + 1);
    for (ThBundleFold *fold = template->folds; fold < template->folds + template->n_folds; fold++) {
        fold->reduction = (ThReduction)th_get_below(&recipe, TH_REDUCE_MAX + 1);
        fold->parts = &template->arrays[th_get_below(&recipe, template->n_arrays)];
        fold->total = &template->arrays[th_get_below(&recipe, template->n_arrays)];
        recipe.bad |= fold->parts->type != fold->total->type;
    }
    if (!recipe.bad)
        return template;
    th_bundle_template_free(template);
    return NULL;
}

void th_bundle_template_free(ThBundleTemplate *template)
{
    free(template->phase_starts);
    free(template->entries);
    free(template->has_calls);
    free(template->parcels);
    free(template->arguments);
    free(template);
}

static ThView dense_view(const ThBundleArgument *argument)
{
    ThView dense = argument->view;

    th_view_make_dense(&dense, argument->flags & TH_ARGUMENT_IS_COLUMN_MAJOR);
    return dense;
}

void th_bundle_gather(const ThBundleArgument *argument, int64_t repeat, void *to)
{
    if (argument->is_dense) {
        memcpy(to, th_bundle_locate(argument, repeat), (size_t)argument->bytes);
        return;
    }
    ThView dense = dense_view(argument);
    th_view_copy(to, dense.strides, th_bundle_locate(argument, repeat), &argument->view,
                 th_type_size(argument->type));
}

void th_bundle_scatter(const ThBundleArgument *argument, int64_t repeat, const void *from)
{
    if (argument->is_dense) {
        memcpy(th_bundle_locate(argument, repeat), from, (size_t)argument->bytes);
        return;
    }
    ThView dense = dense_view(argument);
    th_view_copy(th_bundle_locate(argument, repeat), argument->view.strides, from, &dense,
                 th_type_size(argument->type));
}
