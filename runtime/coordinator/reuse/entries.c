/* Writing a call's outputs as an entry, and giving them back to another call. */
#include "coordinator/reuse/entries.h"

#include "protocol/file-view.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define VERSION 1

static bool is_output(const ThTask *task, int operand)
{
    return operand < th_task_n_passed(task) &&
           (task->operands[operand].output || task->operands[operand].open);
}

static void note_sound(ThEntries *entries, ThDigest digest)
{
    g_hash_table_add(entries->sound, g_memdup2(&digest, sizeof digest));
}

bool th_call_entry_read(ThCallEntry *entry, const char *path, bool *is_damaged)
{
    *entry = (ThCallEntry){th_read_sealed(path, is_damaged),
                           .data = g_array_new(FALSE, FALSE, sizeof(ThEntryData))};
    if (!entry->bytes)
        return false;
    ThReader fields = th_reader_open(g_bytes_get_data(entry->bytes, NULL), g_bytes_get_size(entry->bytes));

    if (fields.swap || th_get(&fields) != VERSION)
        return false;
    entry->key = th_get_contents_id(&fields);
    entry->architecture = th_get_string(&fields);
    entry->platform = th_get_contents_id(&fields);
    for (size_t n_left = th_get_count(&fields); n_left > 0; n_left--) {
        ThEntryData data = {th_get_contents_id(&fields)};
        data.bytes = th_get_within(&fields, 0, INT64_MAX);
        data.is_contents = th_get(&fields) != 0;
        g_array_append_val(entry->data, data);
    }
    entry->outputs = fields;
    return !(*is_damaged = fields.bad);
}

void th_call_entry_clear(ThCallEntry *entry)
{
    g_clear_pointer(&entry->bytes, g_bytes_unref);
    g_clear_pointer(&entry->data, g_array_unref);
}

static bool has_digest(const char *path, ThDigest wanted)
{
    ThDigest digest;

    return th_digest_file(path, &digest, NULL, NULL) == 0 && th_digests_are_equal(digest, wanted);
}

/* The run gets a copy of its own of contents, since it hands them on and removes them. `held` keeps them
 * until their values do. */
static bool check_data(ThEntries *entries, const ThEntryData *data, GPtrArray *held)
{
    g_autofree char *path = th_shelved_path(entries->cache->directory, TH_SHELF_DATA, data->digest);

    if (!data->is_contents) {
        if (!g_hash_table_contains(entries->sound, &data->digest) && !has_digest(path, data->digest))
            return false;
        note_sound(entries, data->digest);
        return true;
    }
    if (!entries->contents)
        return false;
    ThContents *contents = th_contents_in(entries->contents, data->digest, data->bytes);

    g_ptr_array_add(held, contents);
    contents->digest = data->digest;
    contents->has_digest = contents->has_digest || (th_copy_file(path, contents->path, false) == 0 &&
                                                    has_digest(contents->path, data->digest));
    return contents->has_digest;
}

static ThArray *get_numbers(ThEntries *entries, const ThCallEntry *entry, ThReader *fields,
                            const ThOperand *operand, const ThView *shape, ThDigest *digest)
{
    int64_t bytes = th_array_bytes(operand->type, shape->rank, shape->extents);
    size_t n_inline;
    const void *elements = th_get_blob(fields, &n_inline);

    if ((int64_t)n_inline == bytes) {
        ThArray *array = th_array_new_small(operand->type, shape, operand->column_major);
        memcpy(array->data, elements, n_inline);
        return array;
    }
    int place = th_get_below(fields, (int)entry->data->len);
    const ThEntryData *data = fields->bad ? NULL : &g_array_index(entry->data, ThEntryData, place);
    if (!data || data->bytes != bytes || data->is_contents ||
        (operand->output && operand->output->flags & TH_PIECE_REPORTED))
        return NULL;

    g_autofree char *path = th_shelved_path(entries->cache->directory, TH_SHELF_DATA, data->digest);
    ThSpan whole[TH_MAX_RANK];
    for (int d = 0; d < shape->rank; d++)
        whole[d] = (ThSpan){0, shape->extents[d]};
    g_autoptr(ThArray) array = th_array_new_in_file(
        th_array_file_new(path, operand->type, operand->open ? whole : operand->box,
                          operand->open ? shape->rank : operand->rank, operand->column_major));
    *digest = data->digest;
    return !operand->open || th_array_load(array, NULL) ? g_steal_pointer(&array) : NULL;
}

/* Returns NULL if it does not fit the operand. Large numbers stay in their file, and then have a digest. */
static ThArray *get_output(ThEntries *entries, const ThCallEntry *entry, ThReader *fields,
                           const ThOperand *operand, ThDigest *digest)
{
    ThView shape = th_operand_shape(operand);

    for (int d = 0; d < shape.rank; d++)
        shape.extents[d] = shape.extents[d] == TH_OPEN_EXTENT
                               ? th_get_within(fields, 0, INT64_MAX)
                               : th_get_within(fields, shape.extents[d], shape.extents[d] + 1);
    int64_t count = th_array_bytes(TH_UINT8, shape.rank, shape.extents);
    if (fields->bad || count < 0)
        return NULL;
    if (th_type_is_number(operand->type))
        return get_numbers(entries, entry, fields, operand, &shape, digest);
    if (count > fields->end - fields->next || (operand->type != TH_STRING && !entries->contents))
        return NULL;
    ThArray *array = th_array_new_small(operand->type, &shape, operand->column_major);
    for (int64_t i = 0; i < count; i++)
        th_copy_element(th_array_element(array, i),
                        &th_get_interned(fields, operand->type, entries->contents)->handle, operand->type);
    return array;
}

static void give_output(ThEntries *entries, ThTask *task, int number, ThArray *array, ThDigest digest)
{
    const ThOperand *operand = &task->operands[number];

    if (operand->open) {
        th_task_set_result(task, number, array);
        return;
    }
    if (array->file) {
        th_piece_leave_to_file(operand->output, array->file);
        th_note_piece_digest(entries->digests, operand->output, operand->column_major, digest);
    } else {
        th_piece_adopt(operand->output, array);
    }
    th_array_free(array);
}

bool th_call_entry_restore(ThEntries *entries, const ThCallEntry *entry, ThTask *task)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)th_contents_unref);
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func((GDestroyNotify)th_array_free);
    ThDigest digests[TH_MAX_OPERANDS];
    ThReader fields = entry->outputs;

    for (guint i = 0; i < entry->data->len; i++) {
        if (!check_data(entries, &g_array_index(entry->data, ThEntryData, i), held))
            return false;
    }
    g_ptr_array_set_size(arrays, task->n_operands);
    for (int i = 0; i < task->n_operands; i++) {
        if (is_output(task, i) &&
            (!(arrays->pdata[i] = get_output(entries, entry, &fields, &task->operands[i], &digests[i])) ||
             fields.bad))
            return false;
    }
    for (int i = 0; i < task->n_operands; i++) {
        if (is_output(task, i))
            give_output(entries, task, i, g_steal_pointer(&arrays->pdata[i]), digests[i]);
    }
    if (task->origin.step->failed) {
        const ThPiece *flag = task->operands[task->n_operands - 1].output;
        memset(th_piece_learn((ThPiece *)flag), 0, (size_t)flag->bytes);
    }
    return true;
}

/* An entry that waits for its data. */
typedef struct {
    ThEntries *entries;
    ThCallEntry heading;
    ThWriter outputs;
    int n_missing;
    bool is_spoilt;
} Writing;

typedef struct {
    Writing *writing;
    guint place;
    ThCacheDraft draft; /* It has no path until its first bytes come, so that few files are open. */
} PendingData;

static void check_written(Writing *writing, int error)
{
    writing->is_spoilt |= error != 0;
    writing->entries->error = writing->entries->error ? writing->entries->error : error;
}

static void release_writing(Writing *writing)
{
    const ThCallEntry *heading = &writing->heading;
    ThWriter fields = {0};

    if (--writing->n_missing > 0)
        return;
    TH_PUT_RECORD(&fields, VERSION, heading->key.words[0], heading->key.words[1]);
    th_put_string(&fields, heading->architecture);
    TH_PUT(&fields, heading->platform.words[0], heading->platform.words[1], heading->data->len);
    for (guint i = 0; i < heading->data->len; i++) {
        const ThEntryData *data = &g_array_index(heading->data, ThEntryData, i);
        TH_PUT(&fields, data->digest.words[0], data->digest.words[1], data->bytes, data->is_contents);
    }
    th_put_words(&fields, writing->outputs.words, writing->outputs.length);
    if (!writing->is_spoilt)
        check_written(writing, th_cache_put_sealed(writing->entries->cache, TH_SHELF_CALLS, heading->key,
                                                   fields.words, fields.length * sizeof *fields.words));
    th_writer_clear(&fields);
    th_writer_clear(&writing->outputs);
    th_call_entry_clear(&writing->heading);
    g_free(writing);
}

static void shelve(Writing *writing, ThCacheDraft *draft, ThDigest digest)
{
    int error = th_cache_draft_commit(draft, TH_SHELF_DATA, digest);

    check_written(writing, error);
    if (error == 0)
        note_sound(writing->entries, digest);
}

static void copy_slab(const void *bytes, size_t count, void *data)
{
    PendingData *pending = data;

    if (!pending->draft.path)
        pending->draft = th_cache_draft_new(pending->writing->entries->cache);
    th_cache_draft_add(bytes, count, &pending->draft);
}

static void count_unwritten(const Writing *writing, int64_t bytes)
{
    ThPieceRegistry *registry = writing->entries->digests->readers.hosts->registry;

    registry->unwritten_bytes += bytes;
    registry->n_unwritten += bytes > 0 ? 1 : -1;
}

static void end_data(const ThDigest *digest, void *data)
{
    g_autofree PendingData *pending = data;
    ThEntryData *listed = &g_array_index(pending->writing->heading.data, ThEntryData, pending->place);

    count_unwritten(pending->writing, -listed->bytes);
    pending->writing->is_spoilt |= !digest;
    if (digest)
        shelve(pending->writing, &pending->draft, listed->digest = *digest);
    else if (pending->draft.path)
        th_cache_draft_discard(&pending->draft);
    release_writing(pending->writing);
}

/* Returns its place in the list. */
static guint list_data(Writing *writing, ThEntryData data)
{
    TH_PUT(&writing->outputs, 0, writing->heading.data->len);
    return g_array_append_val(writing->heading.data, data)->len - 1;
}

static void put_piece(Writing *writing, const ThOperand *operand)
{
    ThPiece *piece = operand->output;
    PendingData pending = {writing, list_data(writing, (ThEntryData){.bytes = piece->bytes})};

    writing->n_missing++;
    count_unwritten(writing, piece->bytes);
    th_digest_piece(writing->entries->digests, piece, operand->column_major, copy_slab, end_data,
                    g_memdup2(&pending, sizeof pending));
}

static void put_numbers(Writing *writing, const void *elements, size_t bytes)
{
    if (bytes <= TH_INLINE_PART_BYTES) {
        th_put_bytes(&writing->outputs, elements, bytes);
        return;
    }
    ThCacheDraft draft = th_cache_draft_new(writing->entries->cache);
    ThDigest digest = th_digest(elements, bytes);

    th_cache_draft_add(elements, bytes, &draft);
    shelve(writing, &draft, digest);
    list_data(writing, (ThEntryData){digest, (int64_t)bytes});
}

static void put_contents(ThContents *contents, void *data)
{
    Writing *writing = data;

    if (!contents->has_digest || !g_hash_table_contains(writing->entries->sound, &contents->digest)) {
        ThCacheDraft draft = th_cache_draft_new(writing->entries->cache);
        int error = th_digest_file(contents->path, &contents->digest, th_cache_draft_add, &draft);
        draft.error = draft.error ? draft.error : error;
        contents->has_digest = error == 0;
        shelve(writing, &draft, contents->digest);
    }
    g_array_append_vals(writing->heading.data, &(ThEntryData){contents->digest, contents->bytes, true}, 1);
}

/* Its elements, if the coordinator has them. */
static const void *elements_of(const ThTask *task, int number, ThView *shape)
{
    const ThOperand *operand = &task->operands[number];
    const ThArray *sized = operand->open ? task->results->pdata[number] : NULL;

    *shape = sized ? sized->view : th_operand_shape(operand);
    return sized ? sized->data : th_piece_is_known(operand->output) ? operand->output->storage : NULL;
}

static void put_output(Writing *writing, const ThTask *task, int number)
{
    ThType type = task->operands[number].type;
    ThView shape;
    const void *elements = elements_of(task, number, &shape);

    for (int d = 0; d < shape.rank; d++)
        th_put(&writing->outputs, shape.extents[d]);
    if (!elements)
        put_piece(writing, &task->operands[number]);
    else if (th_type_is_number(type))
        put_numbers(writing, elements, (size_t)th_view_count(&shape) * th_type_size(type));
    for (int64_t i = 0; elements && !th_type_is_number(type) && i < th_view_count(&shape); i++) {
        const ThInterned *value = th_interned_at((const ThCell *)elements + i);
        th_interned_foreach_contents(value, put_contents, writing);
        writing->is_spoilt |= !th_put_by_content(&writing->outputs, type, value);
    }
}

int64_t th_count_output_bytes(const ThTask *task)
{
    int64_t bytes = 0;
    ThView shape;

    for (int i = 0; i < task->n_operands; i++) {
        if (!is_output(task, i))
            continue;
        const ThCell *elements = elements_of(task, i, &shape);
        if (!elements && task->operands[i].output->host == TH_NO_HOST)
            return -1;
        bytes += th_view_count(&shape) * (int64_t)th_type_size(task->operands[i].type);
        for (int64_t k = 0; elements && task->operands[i].type > TH_STRING && k < th_view_count(&shape); k++)
            bytes += th_interned_bytes(th_interned_at(elements + k));
    }
    return bytes;
}

void th_call_entry_write(ThEntries *entries, const ThCallEntry *heading, const ThTask *task)
{
    Writing *writing = g_new(Writing, 1);

    *writing = (Writing){entries, *heading, .n_missing = 1};
    writing->heading.data = g_array_new(FALSE, FALSE, sizeof(ThEntryData));
    for (int i = 0; i < task->n_operands; i++) {
        if (is_output(task, i))
            put_output(writing, task, i);
    }
    release_writing(writing);
}
