/* Making the built-in tasks that gather, copy, compact and reduce sections. */
#include "coordinator/unfold/sections.h"

#include "coordinator/hosts/file-pieces.h"
#include "coordinator/hosts/orders.h"
#include "coordinator/hosts/transfers.h"
#include "coordinator/unfold/outputs.h"

/* Whoever reads one element of an array is likely to read its neighbours next. */
#define FETCH_VOLUME 2048
/* Beyond this, elements that a host has as well as the coordinator are left to the host's workers. */
#define COORDINATOR_VOLUME 4096
/* An input of more than this, or than so small a part of the first host's memory, is read as calls need it.
 */
#define MOST_PRELOADED_BYTES ((int64_t)256 << 20)
#define PARTS_OF_BUDGET 4
/* A small section of more parts than this is assembled once for all its readers. */
#define FEW_PARTS 6

static bool is_for_coordinator(const ThPart *part)
{
    const ThPiece *piece = part->piece;

    if (!th_piece_is_known(piece))
        return piece->flags & TH_PIECE_REPORTED;
    return piece->host == TH_NO_HOST || th_box_volume(part->box, th_piece_rank(piece)) <= COORDINATOR_VOLUME;
}

static bool all_for_coordinator(const ThParts *parts, bool now)
{
    for (const ThPart *part = parts->first; part; part = part->next) {
        if (!is_for_coordinator(part) || (now && !th_piece_is_known(part->piece)))
            return false;
    }
    return true;
}

/* Drafts the making of `output` from parts in `box`, which has its extents but may lie elsewhere. */
static ThTask *draft_gather(ThTaskTable *tasks, const ThOrigin *origin, const ThSpan *box, int rank,
                            ThPiece *output)
{
    ThTask *task = th_task_new(tasks, TH_TASK_GATHER, origin, 1);
    ThOperand *operand = th_task_set_section(task, 0, output->type, box, rank);

    operand->column_major = output->flags & TH_PIECE_COLUMN_MAJOR;
    th_task_set_output(task, operand, th_piece_claim(output));
    return task;
}

static void submit_gather(ThTask *task)
{
    task->here =
        !th_type_is_number(task->operands[0].type) || all_for_coordinator(&task->operands[0].parts, true);
    th_task_submit(task, NULL);
}

/* Makes `output` from one box of one piece, wherever that is. */
static void extract(ThTaskTable *tasks, const ThOrigin *origin, ThPiece *piece, const ThSpan *box,
                    ThPiece *output)
{
    ThTask *task = draft_gather(tasks, origin, box, th_piece_rank(piece), output);

    th_parts_add(&task->operands[0].parts, &task->scratch, piece, box);
    submit_gather(task);
}

ThPiece *th_section_new_piece(ThVariable *variable, const ThSpan *box, bool column_major)
{
    bool small = th_box_volume(box, variable->rank) <= TH_SMALL_VOLUME;
    ThPiece *piece =
        th_piece_new(variable->pages.registry, variable->pages.type, box, variable->rank,
                     (column_major ? TH_PIECE_COLUMN_MAJOR : 0) | (small ? TH_PIECE_REPORTED : 0));

    piece->name = variable->declaration->name;
    return piece;
}

static bool needs_assembling(const ThOperand *operand)
{
    if (th_box_volume(operand->box, operand->rank) <= TH_SMALL_VOLUME)
        return operand->parts.count > FEW_PARTS;
    if (operand->parts.count > 1)
        return true;

    const ThPart *part = operand->parts.first;
    ThView dense = th_box_view(operand->box, operand->rank, operand->column_major);
    ThView view;
    th_piece_view(part->piece, part->box, &view);
    return !(part->piece->flags & TH_PIECE_UNIFORM) && !th_view_has_strides(&view, dense.strides);
}

void th_section_read_shared(ThTask *task, ThOperand *operand, ThVariable *variable)
{
    bool large = th_box_volume(operand->box, operand->rank) > FEW_PARTS;
    ThRecentRead *again =
        large ? th_variable_recall_read(variable, operand->box, operand->column_major, false) : NULL;

    if (!again) {
        th_variable_read(variable, operand->box, &operand->parts, &task->scratch);
        if (large && needs_assembling(operand))
            th_variable_recall_read(variable, operand->box, operand->column_major, true);
        return;
    }

    if (!again->piece) {
        again->piece = th_section_new_piece(variable, operand->box, operand->column_major);
        ThTask *gather = draft_gather(task->table, &task->origin, operand->box, operand->rank, again->piece);
        th_variable_read(variable, operand->box, &gather->operands[0].parts, &gather->scratch);
        submit_gather(gather);
    }
    th_parts_add(&operand->parts, &task->scratch, again->piece, operand->box);
}

/* Copies out what is left of each sparse piece, so that the rest of it can be freed. */
static void compact(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, GSList *sparse)
{
    for (GSList *item = sparse; item; item = item->next) {
        ThPiece *piece = item->data;
        TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, piece->box) {
            if (mapping->piece != piece)
                continue;
            int64_t volume = th_box_volume(mapping->node.box, variable->rank);
            ThPiece *remnant =
                th_section_new_piece(variable, mapping->node.box, piece->flags & TH_PIECE_COLUMN_MAJOR);
            extract(tasks, origin, piece, mapping->node.box, remnant);
            th_variable_remap(variable, mapping, remnant);
            th_piece_release(remnant);
            th_piece_unmap(piece, volume);
            th_piece_release(piece);
        }
    }
    g_slist_free_full(sparse, (GDestroyNotify)th_piece_release);
}

void th_section_write(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, ThPiece *piece)
{
    th_section_write_part(tasks, origin, variable, piece, piece->box);
}

void th_section_write_part(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, ThPiece *piece,
                           const ThSpan *box)
{
    GSList *sparse = NULL;

    th_variable_write_part(variable, piece, box, &sparse);
    if (sparse)
        compact(tasks, origin, variable, sparse);
}

/* Such a section takes a system call for each of its elements. */
static bool is_read_across(const ThPlan *plan, const ThDeclaration *arg, bool column_major)
{
    for (guint i = 0; i < plan->sections->len; i++) {
        const ThSection *section = plan->sections->pdata[i];
        if (section->variable == arg && section->slices != 0 &&
            !(section->slices >> (column_major ? 0 : arg->rank - 1) & 1))
            return true;
    }
    return false;
}

static bool is_preloaded(const ThRunOptions *options, const ThDeclaration *arg, const ThPiece *piece)
{
    int64_t budget = th_array_budget(&options->hosts[0]);

    return piece->bytes <= (is_read_across(options->plan, arg, piece->flags & TH_PIECE_COLUMN_MAJOR)
                                ? budget / 2
                                : MIN(budget / PARTS_OF_BUDGET, MOST_PRELOADED_BYTES));
}

void th_section_take_input(ThUnfolder *unfolder, ThVariable *variable, const ThArray *input)
{
    ThPiece *piece = th_piece_new(unfolder->registry, input->type, variable->whole, variable->rank,
                                  TH_PIECE_KNOWN | (input->column_major ? TH_PIECE_COLUMN_MAJOR : 0));

    piece->storage = input->data;
    if (input->file)
        th_piece_leave_to_file(piece, input->file);
    if (input->file && is_preloaded(unfolder->options, variable->declaration, piece)) {
        piece->host = 0;
        th_send_from_file(unfolder->hosts, input->file, piece, 0);
        th_orders_flush(unfolder->hosts);
    } else if (!input->file && piece->bytes > TH_CHUNK_BYTES && th_type_is_number(piece->type)) {
        th_upload_piece(unfolder->hosts, piece, 0);
    }
    th_section_write(unfolder->tasks, &(ThOrigin){.step = variable->declaration->making}, variable, piece);
    th_piece_release(piece);
}

void th_section_fill(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, const ThSpan *box,
                     const void *element, ThMark maker)
{
    GSList *sparse = NULL;

    th_variable_fill(variable, box, element, maker, &sparse);
    if (sparse)
        compact(tasks, origin, variable, sparse);
}

/* Where a box within one place lands in the other. */
static void translate(ThSpan *result, const ThSpan *box, const ThPlace *to, const ThPlace *from)
{
    for (int d = 0, source = 0; d < to->variable->rank; d++) {
        result[d] = to->box[d];
        if (!(to->slices >> d & 1))
            continue;
        while (!(from->slices >> source & 1))
            source++;
        int64_t shift = to->box[d].lo - from->box[source].lo;
        result[d] = (ThSpan){box[source].lo + shift, box[source].hi + shift};
        source++;
    }
}

/* Each part is copied where it lies, so that an array that is spread over hosts stays spread. */
static void copy_parts(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *to, const ThPlace *from,
                       ThParts *parts)
{
    ThLineage *lineage = tasks->registry->lineage;
    ThSpan box[TH_MAX_RANK];

    for (const ThPart *part = parts->first; part; part = part->next) {
        ThPiece *piece = part->piece;
        translate(box, part->box, to, from);
        if (lineage)
            th_lineage_note_read(lineage, piece->maker, th_part_bytes(part));
        if (piece->flags & TH_PIECE_UNIFORM && th_piece_is_known(piece)) {
            th_section_fill(tasks, origin, to->variable, box, piece->storage, piece->maker);
            continue;
        }
        ThPiece *copy = th_section_new_piece(to->variable, box, piece->flags & TH_PIECE_COLUMN_MAJOR);
        if (to->variable->file)
            th_mark_if_final(to->variable, origin->step, copy);
        extract(tasks, origin, piece, part->box, copy);
        th_section_write(tasks, origin, to->variable, copy);
        th_piece_release(copy);
    }
    th_parts_release(parts);
}

void th_section_copy(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *to, const ThPlace *from)
{
    ThScratch scratch;
    ThParts parts = {0};

    th_scratch_init(&scratch);
    th_variable_read(from->variable, from->box, &parts, &scratch);
    copy_parts(tasks, origin, to, from, &parts);
    th_scratch_clear(&scratch);
}

void th_section_copy_whole(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *to, const ThPlace *from)
{
    ThView shape = th_place_shape(from);
    ThScratch scratch;
    ThParts parts = {0};

    th_scratch_init(&scratch);
    th_variable_read(from->variable, from->box, &parts, &scratch);
    th_variable_resize(to, shape.extents);
    ThPlace whole = th_place_of_whole(to);
    th_place_follow(&whole);
    th_section_fill(tasks, origin, whole.variable, whole.box, &(ThCell){{0}}, 0);
    copy_parts(tasks, origin, &whole, from, &parts);
    th_scratch_clear(&scratch);
}

void th_section_store(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *to, ThArray *array,
                      ThMark maker)
{
    if (th_view_count(&array->view) == 0)
        return;

    ThPiece *piece = th_section_new_piece(to->variable, to->box, array->column_major);
    th_piece_adopt(piece, array);
    piece->maker = maker;
    th_section_write(tasks, origin, to->variable, piece);
    th_piece_release(piece);
}

void th_section_store_whole(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *to, ThArray *array,
                            ThMark maker)
{
    th_variable_resize(to, array->view.extents);
    ThPlace whole = th_place_of_whole(to);
    th_place_follow(&whole);
    th_section_fill(tasks, origin, whole.variable, whole.box, &(ThCell){{0}}, 0);
    th_section_store(tasks, origin, &whole, array, maker);
}

void th_section_combine(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *left, ThVariable *right,
                        ThReduction reduction, ThEvent **after)
{
    if (th_box_volume(left->whole, left->rank) == 0)
        return;

    ThTask *task = th_task_new(tasks, TH_TASK_COMBINE, origin, 3);
    ThOperand *other = th_task_set_section(task, 1, left->pages.type, left->whole, left->rank);
    ThOperand *total = th_task_set_section(task, 2, left->pages.type, left->whole, left->rank);

    task->operands[0] = (ThOperand){.type = TH_INT64, .cell.integer = reduction};
    th_variable_read(right, other->box, &other->parts, &task->scratch);
    th_variable_read(left, total->box, &total->parts, &task->scratch);
    /* In the layout that it has, the left part need not move. */
    total->column_major = other->column_major = total->parts.first->piece->flags & TH_PIECE_COLUMN_MAJOR;
    task->here = th_box_volume(left->whole, left->rank) <= TH_SMALL_VOLUME &&
                 all_for_coordinator(&other->parts, false) && all_for_coordinator(&total->parts, false);
    th_task_set_output(task, total, th_section_new_piece(left, total->box, total->column_major));
    th_section_write(tasks, origin, left, total->output);
    th_task_submit(task, after);
}

/* The running total goes from slab to slab, so the order is the language's and the data stays where it is. */
ThPiece *th_section_reduce(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *place,
                           ThReduction reduction)
{
    ThVariable *variable = place->variable;
    ThType type = th_reduction_type(variable->pages.type);
    ThCell start = th_reduction_start(reduction, type);
    ThPiece *total = th_piece_new_uniform(tasks->registry, type, NULL, 0, &start);
    int64_t tiling[TH_MAX_RANK];
    ThSpan slab[TH_MAX_RANK];

    if (th_box_volume(place->box, variable->rank) == 0)
        return total;
    th_box_tiling(tiling, place->box, variable->rank, false, TH_SLAB_VOLUME);
    th_box_tile_at(slab, place->box, place->box, variable->rank, tiling);
    do {
        ThTask *task = th_task_new(tasks, TH_TASK_REDUCE, origin, 3);
        ThOperand *section = th_task_set_section(task, 1, variable->pages.type, slab, variable->rank);
        ThOperand *running = th_task_set_section(task, 2, type, NULL, 0);

        task->operands[0] = (ThOperand){.type = TH_INT64, .cell.integer = reduction};
        th_variable_read(variable, slab, &section->parts, &task->scratch);
        th_parts_add(&running->parts, &task->scratch, total, NULL);
        th_piece_release(total);
        total = th_piece_new(tasks->registry, type, NULL, 0, TH_PIECE_REPORTED);
        th_task_set_output(task, running, th_piece_claim(total));
        task->here = all_for_coordinator(&section->parts, false);
        th_task_submit(task, NULL);
    } while (th_box_next_tile(slab, place->box, variable->rank, tiling));
    return total;
}

ThPiece *th_section_fetch(ThTaskTable *tasks, const ThOrigin *origin, ThPiece *piece, const ThSpan *point)
{
    ThPiece *copy = piece->flags & TH_PIECE_REPORTED ? piece : th_piece_find_copy(piece, point, TH_NO_HOST);
    int64_t tiling[TH_MAX_RANK];
    ThSpan tile[TH_MAX_RANK];

    if (copy)
        return copy;
    th_box_tiling(tiling, piece->box, th_piece_rank(piece), piece->flags & TH_PIECE_COLUMN_MAJOR,
                  FETCH_VOLUME);
    th_box_tile_at(tile, point, piece->box, th_piece_rank(piece), tiling);
    copy = th_piece_add_copy(piece, tile, TH_NO_HOST);
    extract(tasks, origin, piece, tile, copy);
    return copy;
}

void th_section_collect(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, const ThSpan *box,
                        void *to)
{
    ThPiece *result = th_piece_new(tasks->registry, variable->pages.type, box, variable->rank, 0);
    ThTask *task = draft_gather(tasks, origin, box, variable->rank, result);
    ThParts *parts = &task->operands[0].parts;

    result->storage = to;
    th_piece_release(result);
    th_variable_read(variable, box, parts, &task->scratch);

    /* Each part comes straight from its own host. */
    for (ThPart *part = parts->first; part; part = part->next) {
        ThPiece *piece = part->piece;
        if (piece->flags & (TH_PIECE_KNOWN | TH_PIECE_REPORTED))
            continue;
        part->piece =
            th_piece_new(tasks->registry, piece->type, part->box, variable->rank, TH_PIECE_REPORTED);
        extract(tasks, origin, piece, part->box, part->piece);
        th_piece_release(piece);
    }
    task->here = true;
    th_task_submit(task, NULL);
}
