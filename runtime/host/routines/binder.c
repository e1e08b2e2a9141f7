/* Each block is opened, filled from its args, and after the call emptied into them and closed. */
#include "host/routines/binder.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

/* For a function whose text has a length that only it can compute. */
#define LONGEST_TEXT_RESULT 1000000

/* gfortran's, since version 8. */
typedef struct {
    void *elements;
    ptrdiff_t offset;
    struct {
        size_t size;
        int version;
        signed char rank, type;
        short attribute;
    } element;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[TH_MAX_RANK];
} Descriptor;

typedef struct {
    void **arguments;
    int64_t (*extents)[TH_MAX_RANK];
    bool is_column_major;
} Operands;

typedef struct {
    const ThBoundBlock *layout;
    const ThBoundField *fields;
    void *place;
    ThView view; /* Its strides are in elements. */
    char *elements;
    void *former; /* What a pointer held before the call. */
    Descriptor descriptor;
    ThDeferredText text;
} Block;

static ThFatalFailure fail;

static void misfit(const ThBoundField *field, ThMisfit kind, int dimension, int64_t own, int64_t given)
{
    char text[80];

    snprintf(text, sizeof text, "%d %d %jd %jd", kind, dimension, (intmax_t)own, (intmax_t)given);
    fail(TH_CAUSE_MISFIT, field->operand, text);
    abort();
}

static void *allocate(int64_t count, int64_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size > 0 ? (size_t)size : 1);

    if (!memory)
        fail(TH_CAUSE_MEMORY, count * size, "");
    return memory;
}

static int rank_of(const Block *block, const ThBoundField *field)
{
    return (int)(block->layout->rank + field->rank);
}

static bool is_open(const Block *block, const ThBoundField *field, const Operands *operands)
{
    bool is = false;

    for (int d = 0; d < rank_of(block, field); d++)
        is |= operands->extents[field->operand][d] == TH_OPEN_EXTENT;
    return is;
}

/* Its strides are in bytes. */
static ThView view_of_field(const Block *block, const ThBoundField *field)
{
    ThView view = block->view;

    for (int d = 0; d < view.rank; d++)
        view.strides[d] *= block->layout->size;
    for (int d = 0; d < field->rank; d++, view.rank++) {
        view.extents[view.rank] = field->extents[d];
        view.strides[view.rank] = field->strides[d];
    }
    return view;
}

/* Text is padded with blanks, and only blanks may be cut off. */
static void copy_element(const ThBoundField *field, char *to, int64_t room, const char *from, int64_t size)
{
    for (; size > room; size--) {
        if (from[size - 1] != ' ')
            misfit(field, TH_MISFIT_LENGTH, 0, room, size);
    }
    memcpy(to, from, (size_t)size);
    memset(to + size, ' ', (size_t)(room - size));
}

static void copy_field(const Block *block, const ThBoundField *field, const Operands *operands,
                       bool is_inward)
{
    ThView own = view_of_field(block, field), dense = own;
    int64_t size = field->is_text ? operands->extents[field->operand][own.rank] : field->size;
    int64_t count = th_view_count(&own), index[TH_MAX_RANK] = {0};
    char *bound = block->elements + field->offset, *operand = operands->arguments[field->operand];
    bool is_alike = size == field->size;

    th_view_make_dense(&dense, operands->is_column_major);
    for (int d = 0; d < own.rank; d++)
        is_alike &= own.strides[d] == dense.strides[d] * size;
    if (is_alike && count > 0)
        memcpy(is_inward ? bound : operand, is_inward ? operand : bound, (size_t)(count * size));
    for (; !is_alike && count > 0; count--, operand += size) {
        if (is_inward)
            copy_element(field, bound, field->size, operand, size);
        else
            copy_element(field, operand, size, bound, field->size);
        for (int i = 0; i < own.rank; i++) {
            int d = operands->is_column_major ? i : own.rank - 1 - i;
            bound += own.strides[d];
            if (++index[d] < own.extents[d])
                break;
            bound -= own.strides[d] * index[d];
            index[d] = 0;
        }
    }
}

/* Gives the arg the extents that are open. */
static void fit(const Block *block, const ThBoundField *field, const Operands *operands)
{
    ThView own = view_of_field(block, field);
    int64_t *extents = operands->extents[field->operand];

    if (is_open(block, field, operands))
        operands->arguments[field->operand] = allocate(th_view_count(&own), field->size);
    for (int d = 0; d < own.rank; d++) {
        if (extents[d] != TH_OPEN_EXTENT && extents[d] != own.extents[d])
            misfit(field, TH_MISFIT_EXTENT, d, own.extents[d], extents[d]);
        extents[d] = own.extents[d];
    }
}

static void describe(Descriptor *descriptor, const Block *block, const int64_t *lower)
{
    descriptor->elements = block->elements;
    descriptor->offset = 0;
    descriptor->span = (ptrdiff_t)block->layout->size;
    descriptor->element.size = (size_t)block->layout->size;
    descriptor->element.rank = (signed char)block->view.rank;
    descriptor->element.type = (signed char)block->layout->fortran_type;
    for (int d = 0; d < block->view.rank; d++) {
        ptrdiff_t first = lower ? (ptrdiff_t)lower[d] : 1;
        descriptor->dimensions[d].stride = (ptrdiff_t)block->view.strides[d];
        descriptor->dimensions[d].lower = first;
        descriptor->dimensions[d].upper = first + (ptrdiff_t)block->view.extents[d] - 1;
        descriptor->offset -= first * descriptor->dimensions[d].stride;
    }
}

static void check_lower_bounds(const Block *block, const Descriptor *descriptor)
{
    for (int d = 0; d < block->view.rank && block->layout->knows_bounds; d++) {
        if (descriptor->dimensions[d].lower != block->layout->bounds[d] &&
            descriptor->dimensions[d].upper >= descriptor->dimensions[d].lower)
            misfit(block->fields, TH_MISFIT_LOWER_BOUND, d, descriptor->dimensions[d].lower,
                   block->layout->bounds[d]);
    }
}

static void open_allocatable(Block *block, Descriptor *descriptor, bool has_size)
{
    bool is_needed = has_size && !block->layout->starts_unallocated;

    /* Something that the build could not see, such as a setup, may have chosen other bounds. */
    if (descriptor->elements && is_needed && !block->layout->has_own_bounds)
        check_lower_bounds(block, descriptor);
    free(descriptor->elements);
    descriptor->elements = NULL;
    if (!is_needed)
        return;
    block->elements = allocate(th_view_count(&block->view), block->layout->size);
    describe(descriptor, block, block->layout->bounds);
}

static void open_text(Block *block, const Operands *operands)
{
    const ThBoundField *field = block->fields;

    if (block->layout->kind == TH_BLOCK_TEXT_RESULT) {
        block->text = (ThDeferredText){allocate(field->size > 0 ? field->size : LONGEST_TEXT_RESULT, 1),
                                       field->size > 0 ? (size_t)field->size : LONGEST_TEXT_RESULT};
    } else if (field->intent != TH_INTENT_OUT) {
        const char *text = operands->arguments[field->operand];
        size_t length = (size_t)operands->extents[field->operand][0];
        while (field->intent == TH_INTENT_INOUT && length > 0 && text[length - 1] == ' ')
            length--;
        block->text = (ThDeferredText){memcpy(allocate((int64_t)length, 1), text, length), length};
    }
}

/* Returns what the routine is to be passed for it. */
static void *open_block(Block *block, const Operands *operands)
{
    const ThBoundBlock *layout = block->layout;
    bool is_allocatable = layout->kind == TH_BLOCK_ALLOCATABLE || layout->kind == TH_BLOCK_ALLOCATABLE_ARG;
    bool has_size = true;

    block->view.rank = (int)layout->rank;
    for (int d = 0; d < layout->rank; d++) {
        block->view.extents[d] = !is_allocatable && layout->bounds[d] >= 0
                                     ? layout->bounds[d]
                                     : operands->extents[block->fields->operand][d];
        has_size &= block->view.extents[d] != TH_OPEN_EXTENT;
    }
    if (!has_size && !is_allocatable)
        misfit(block->fields, TH_MISFIT_UNKNOWN_SIZE, 0, 0, 0);
    th_view_make_dense(&block->view, layout->is_column_major);

    switch ((ThBlockKind)layout->kind) {
    case TH_BLOCK_FIXED:
        return block->elements = block->place;
    case TH_BLOCK_POINTER:
        block->former = *(void **)block->place;
        return *(void **)block->place = block->elements = allocate(th_view_count(&block->view), layout->size);
    case TH_BLOCK_ALLOCATABLE:
        open_allocatable(block, block->place, has_size);
        return block->place;
    case TH_BLOCK_ALLOCATABLE_ARG:
        open_allocatable(block, &block->descriptor, has_size);
        return block->place = &block->descriptor;
    case TH_BLOCK_STRUCTURES:
        return block->elements = allocate(th_view_count(&block->view), layout->size);
    case TH_BLOCK_DESCRIBED_STRUCTURES:
        block->elements = allocate(th_view_count(&block->view), layout->size);
        describe(&block->descriptor, block, NULL);
        return &block->descriptor;
    case TH_BLOCK_DESCRIBED:
        describe(&block->descriptor, block, NULL);
        block->descriptor.elements = operands->arguments[block->fields->operand];
        if (block->fields->is_text)
            block->descriptor.span =
                (ptrdiff_t)(block->descriptor.element.size =
                                (size_t)operands->extents[block->fields->operand][layout->rank]);
        return &block->descriptor;
    default:
        open_text(block, operands);
        return &block->text;
    }
}

/* An `out` arg goes in too, so that --debug can tell what the routine has left unset. */
static void fill_block(const Block *block, const Operands *operands)
{
    for (const ThBoundField *field = block->fields; field < block->fields + block->layout->n_fields;
         field++) {
        if (!block->elements || is_open(block, field, operands))
            continue;
        fit(block, field, operands);
        if (field->intent != TH_INTENT_OUT || !field->is_text)
            copy_field(block, field, operands, true);
    }
}

/* The routine may have allocated it anew. */
static void find_elements(Block *block, const ThBoundField *field)
{
    const Descriptor *descriptor = block->place;

    if (block->layout->kind == TH_BLOCK_POINTER) {
        block->elements = *(void **)block->place;
    } else if (block->layout->kind == TH_BLOCK_ALLOCATABLE ||
               block->layout->kind == TH_BLOCK_ALLOCATABLE_ARG) {
        block->elements = descriptor->elements;
        for (int d = 0; d < block->view.rank; d++) {
            ptrdiff_t extent = descriptor->dimensions[d].upper - descriptor->dimensions[d].lower + 1;
            block->view.extents[d] = extent > 0 ? extent : 0;
        }
        th_view_make_dense(&block->view, true);
        if (block->elements)
            check_lower_bounds(block, descriptor);
    }
    if (!block->elements)
        misfit(field, TH_MISFIT_UNALLOCATED, 0, 0, 0);
}

/* A result lasts until the next. */
static void take_text(const Block *block, const Operands *operands)
{
    static char *result;
    const ThBoundField *field = block->fields;
    const char *text = block->text.text;
    size_t length = text ? strnlen(text, block->text.length) : 0;

    if (!text)
        misfit(field, TH_MISFIT_UNALLOCATED, 0, 0, 0);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (field->is_result) {
        free(result);
        *(char **)operands->arguments[field->operand] = result =
            memcpy(allocate((int64_t)length + 1, 1), text, length);
    } else {
        copy_element(field, operands->arguments[field->operand], operands->extents[field->operand][0], text,
                     (int64_t)length);
    }
}

static void empty_block(Block block, const Operands *operands)
{
    for (const ThBoundField *field = block.fields; field < block.fields + block.layout->n_fields; field++) {
        if (field->intent == TH_INTENT_IN || block.layout->kind == TH_BLOCK_DESCRIBED)
            continue;
        if (block.layout->kind >= TH_BLOCK_DEFERRED_TEXT) {
            take_text(&block, operands);
            continue;
        }
        find_elements(&block, field);
        fit(&block, field, operands);
        copy_field(&block, field, operands, false);
    }
}

/* A pointer that is given another's copy has that one's size. Any other memory has the size that is declared.
 */
static void check_pointer(const Block *block, const Block *blocks, int n_blocks)
{
    const void *now = *(void **)block->place;
    const Block *owner = blocks;
    bool is_written = false;

    for (int i = 0; i < block->layout->n_fields; i++)
        is_written |= block->fields[i].intent != TH_INTENT_IN;
    while (owner < blocks + n_blocks && owner->elements != now)
        owner++;
    if (!is_written || !now)
        return;
    if (owner == blocks + n_blocks && !block->layout->has_own_bounds)
        misfit(block->fields, TH_MISFIT_REDIRECTED, 0, 0, 0);
    if (owner < blocks + n_blocks && th_view_count(&owner->view) != th_view_count(&block->view))
        misfit(block->fields, TH_MISFIT_EXTENT, 0, th_view_count(&owner->view), th_view_count(&block->view));
}

/* A routine may swap its pointers. A copy that none of them holds any more, it may have freed. */
static bool is_still_held(const Block *blocks, int n_blocks, const void *copy)
{
    bool is = false;

    for (const Block *block = blocks; block < blocks + n_blocks; block++)
        is |= block->layout->kind == TH_BLOCK_POINTER && *(void **)block->place == copy;
    return is;
}

static void close_blocks(Block *blocks, int n_blocks)
{
    for (Block *block = blocks; block < blocks + n_blocks; block++) {
        int64_t kind = block->layout->kind;
        if (kind == TH_BLOCK_ALLOCATABLE_ARG)
            block->elements = block->descriptor.elements;
        else if (kind == TH_BLOCK_POINTER ? !is_still_held(blocks, n_blocks, block->elements)
                                          : kind <= TH_BLOCK_ALLOCATABLE)
            block->elements = NULL;
    }
    for (Block *block = blocks; block < blocks + n_blocks; block++) {
        if (block->layout->kind == TH_BLOCK_POINTER)
            *(void **)block->place = block->former;
        free(block->elements);
        free(block->text.text);
    }
}

static void call_bound(const int64_t *layout, void **places, ThBoundStub call, void **arguments,
                       int64_t (*extents)[TH_MAX_RANK])
{
    const ThBoundCall *heading = (const ThBoundCall *)layout;
    const Operands operands = {arguments, extents, heading->is_column_major != 0};
    const void *next = heading + 1;
    int n_blocks = (int)heading->n_blocks;
    Block *blocks = allocate(n_blocks, sizeof *blocks);

    for (int i = 0; i < n_blocks; i++) {
        blocks[i].layout = next;
        blocks[i].fields = (const ThBoundField *)(blocks[i].layout + 1);
        blocks[i].place = places[i];
        next = blocks[i].fields + blocks[i].layout->n_fields;
        places[i] = open_block(&blocks[i], &operands);
        fill_block(&blocks[i], &operands);
    }
    call(arguments, (const int64_t(*)[TH_MAX_RANK])extents, places);
    for (int i = 0; i < n_blocks; i++) {
        if (blocks[i].layout->kind == TH_BLOCK_POINTER)
            check_pointer(&blocks[i], blocks, n_blocks);
        empty_block(blocks[i], &operands);
    }
    close_blocks(blocks, n_blocks);
    free(blocks);
}

void th_install_binder(void *library, ThFatalFailure fatal_failure)
{
    ThBinder *binder = dlsym(library, TH_BINDER_SYMBOL);

    fail = fatal_failure;
    if (binder)
        *binder = call_bound;
}
