/* Digesting operands, and remembering the large ones, which many calls may read. */
#include "coordinator/reuse/values.h"

#define MOST_BYTES_AT_ONCE ((int64_t)16 * 1024)
#define SECTIONS_REMEMBERED 65536

typedef struct {
    ThTakeDigest take;
    void *data;
} Waiter;

typedef struct {
    ThDigest parts, digest;
    ThValueDigests *owner;
    ThDigester *digester; /* NULL once it has been read. */
    GArray *waiters;
    ThTakeBytes copy; /* It gets the first waiter's data. */
} Section;

void th_value_digests_init(ThValueDigests *digests, ThHosts *hosts)
{
    *digests = (ThValueDigests){
        {hosts}, g_hash_table_new_full(th_hash_id, th_ids_are_equal, g_free, NULL), SECTIONS_REMEMBERED};
}

void th_value_digests_clear(ThValueDigests *digests)
{
    th_section_readers_abandon(&digests->readers);
    g_hash_table_unref(digests->sections);
}

bool th_put_by_content(ThWriter *writer, ThType type, const ThInterned *value)
{
    ThContents *contents = value->contents;
    bool is_read = true;

    if (type != TH_STRING)
        th_put(writer, value->kind);
    if (type == TH_STRING || value->kind != TH_FILE_NONE)
        th_put_string(writer, value->text);
    if (contents) {
        contents->has_digest =
            contents->has_digest || th_digest_file(contents->path, &contents->digest, NULL, NULL) == 0;
        TH_PUT(writer, contents->digest.words[0], contents->digest.words[1], contents->bytes);
        return contents->has_digest;
    }
    if (value->kind == TH_FILE_DIRECTORY)
        th_put(writer, (int64_t)value->n_entries);
    for (size_t i = 0; i < value->n_entries; i++)
        is_read &= th_put_by_content(writer, TH_FILE, value->entries[i]);
    return is_read;
}

static bool digest_values(const ThOperand *operand, ThDigest *digest)
{
    g_autoptr(ThArray) handles = th_operand_assemble(operand);
    ThWriter values = {0};
    bool is_read = true;

    for (int64_t i = 0; i < th_view_count(&handles->view); i++)
        is_read &= th_put_by_content(&values, operand->type, th_interned_at(th_array_element(handles, i)));
    *digest = th_digest(values.words, values.length * sizeof *values.words);
    th_writer_clear(&values);
    return is_read;
}

bool th_digest_operand_at_once(const ThOperand *operand, ThDigest *digest)
{
    int64_t bytes = (operand->box ? th_box_volume(operand->box, operand->rank) : 1) *
                    (int64_t)th_type_size(operand->type);
    ThCell elements[MOST_BYTES_AT_ONCE / sizeof(ThCell)];

    if (!th_type_is_number(operand->type))
        return digest_values(operand, digest);
    if (bytes > MOST_BYTES_AT_ONCE)
        return false;
    TH_FOR_PARTS (part, operand) {
        if (!th_piece_is_known(part->piece))
            return false;
    }
    if (operand->box)
        th_parts_assemble(&operand->parts, elements, operand->box, operand->rank, operand->column_major);
    *digest = th_digest(operand->box ? elements : &operand->cell, (size_t)bytes);
    return true;
}

/* A piece never changes, and its id is never used again. */
static ThDigest identify(const ThParts *parts, const ThSpan *box, bool column_major)
{
    int rank = th_piece_rank(parts->first->piece), n_long = 0;
    ThWriter words = {0};

    for (int d = 0; d < rank; d++) {
        TH_PUT(&words, box[d].lo, box[d].hi);
        n_long += box[d].hi - box[d].lo > 1;
    }
    th_put(&words, column_major && n_long > 1);
    for (const ThPart *part = parts->first; part; part = part->next) {
        th_put(&words, part->piece->id);
        th_put_bytes(&words, part->box, (size_t)rank * sizeof *part->box);
    }
    ThDigest digest = th_digest(words.words, words.length * sizeof *words.words);
    th_writer_clear(&words);
    return digest;
}

static gboolean is_read(void *section, void *same, void *unused)
{
    return !((const Section *)section)->digester;
}

static Section *add_section(ThValueDigests *digests, ThDigest parts)
{
    Section *section = g_new(Section, 1);

    if (g_hash_table_size(digests->sections) >= digests->n_to_forget_at) {
        g_hash_table_foreach_remove(digests->sections, is_read, NULL);
        digests->n_to_forget_at = g_hash_table_size(digests->sections) + SECTIONS_REMEMBERED;
    }
    *section = (Section){parts, .owner = digests};
    g_hash_table_add(digests->sections, section);
    return section;
}

static void take_slab(const void *bytes, size_t count, void *data)
{
    Section *section = data;

    th_digester_add(bytes, count, section->digester);
    if (section->copy)
        section->copy(bytes, count, g_array_index(section->waiters, Waiter, 0).data);
}

static void end_section(bool is_whole, void *data)
{
    Section *section = data;
    g_autoptr(GArray) waiters = g_steal_pointer(&section->waiters);
    ThDigest digest = section->digest = th_digester_finish(g_steal_pointer(&section->digester));

    if (!is_whole)
        g_hash_table_remove(section->owner->sections, section);
    for (guint i = 0; i < waiters->len; i++)
        g_array_index(waiters, Waiter, i)
            .take(is_whole ? &digest : NULL, g_array_index(waiters, Waiter, i).data);
}

static Section *start_section(ThValueDigests *digests, const ThParts *parts, const ThSpan *box,
                              bool column_major)
{
    Section *section = add_section(digests, identify(parts, box, column_major));

    section->digester = th_digester_new();
    section->waiters = g_array_new(FALSE, FALSE, sizeof(Waiter));
    th_read_section(&digests->readers, parts, box, column_major,
                    (ThSectionSink){take_slab, end_section, section});
    return section;
}

void th_digest_operand(ThValueDigests *digests, const ThOperand *operand, ThTakeDigest take, void *data)
{
    if (!th_type_is_number(operand->type)) {
        take(NULL, data);
        return;
    }
    ThDigest parts = identify(&operand->parts, operand->box, operand->column_major);
    Section *section = g_hash_table_lookup(digests->sections, &parts);

    if (!section)
        section = start_section(digests, &operand->parts, operand->box, operand->column_major);
    if (section->digester)
        g_array_append_vals(section->waiters, &(Waiter){take, data}, 1);
    else
        take(&section->digest, data);
}

static ThParts whole_of(ThPiece *piece, ThScratch *scratch)
{
    ThParts parts = {0};

    th_scratch_init(scratch);
    th_parts_add(&parts, scratch, piece, piece->box);
    return parts;
}

void th_digest_piece(ThValueDigests *digests, ThPiece *piece, bool column_major, ThTakeBytes copy,
                     ThTakeDigest take, void *data)
{
    ThScratch scratch;
    ThParts parts = whole_of(piece, &scratch);
    Section *section = start_section(digests, &parts, piece->box, column_major);

    section->copy = copy;
    g_array_append_vals(section->waiters, &(Waiter){take, data}, 1);
    th_parts_release(&parts);
    th_scratch_clear(&scratch);
}

void th_note_piece_digest(ThValueDigests *digests, ThPiece *piece, bool column_major, ThDigest digest)
{
    ThScratch scratch;
    ThParts parts = whole_of(piece, &scratch);

    add_section(digests, identify(&parts, piece->box, column_major))->digest = digest;
    th_parts_release(&parts);
    th_scratch_clear(&scratch);
}
