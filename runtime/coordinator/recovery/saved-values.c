/* Writing values and their contents to a state file, and reading them back. */
#include "coordinator/recovery/saved-values.h"

#include <errno.h>
#include <stdio.h>

/* In the set, each of the contents has NULL beside it, and each value has itself. */
static bool note_contents(ThStateFile *state_file, ThContents *contents)
{
    return !contents->is_input && g_hash_table_insert(state_file->values, contents, NULL);
}

static void save_contents(ThContents *contents, void *data)
{
    ThStateFile *state_file = data;
    if (!note_contents(state_file, contents))
        return;

    g_autofree char *chunk = g_malloc((size_t)MIN(contents->bytes, TH_CHUNK_BYTES) + 1);
    ThStateEntry array = th_state_file_begin(state_file, TH_ENTRY_ARRAY, contents->bytes);
    FILE *file = fopen(contents->path, "re");
    ThWriter fields = {0};
    for (bool is_whole = false; !is_whole && state_file->error == 0;) {
        size_t count = (size_t)MIN(array.bytes - array.filled, TH_CHUNK_BYTES);
        if (file && fread(chunk, 1, count, file) == count)
            is_whole = th_state_file_fill(&array, chunk, count);
        else
            state_file->error = file ? EIO : errno;
    }
    th_state_file_abandon(&array);
    if (file)
        fclose(file);
    TH_PUT(&fields, contents->id.words[0], contents->id.words[1], array.start);
    th_state_file_append(state_file, TH_ENTRY_CONTENTS, &fields);
    th_writer_clear(&fields);
}

static bool is_unsaved(const ThStateFile *state_file, const ThInterned *value)
{
    return !value->is_pinned && (value->kind != TH_FILE_NONE || value->text[0]) &&
           !g_hash_table_contains(state_file->values, value);
}

void th_save_values(ThStateFile *state_file, ThType type, const void *handles, int64_t count)
{
    ThWriter fields = {0};

    for (int64_t i = 0; !th_type_is_number(type) && i < count; i++) {
        const ThInterned *value = th_interned_at((const ThCell *)handles + i);
        if (!is_unsaved(state_file, value))
            continue;
        g_hash_table_add(state_file->values, (void *)value);
        if (!state_file->is_sealed)
            continue;
        th_interned_foreach_contents(value, save_contents, state_file);
        fields.length = 0;
        th_put(&fields, type);
        th_put_interned(&fields, type, value);
        th_state_file_append(state_file, TH_ENTRY_VALUE, &fields);
    }
    th_writer_clear(&fields);
}

int64_t th_count_unsaved_bytes(const ThStateFile *state_file, ThType type, const void *handles, int64_t count)
{
    int64_t bytes = 0;

    for (int64_t i = 0; state_file->is_sealed && type > TH_STRING && i < count; i++) {
        const ThInterned *value = th_interned_at((const ThCell *)handles + i);
        bytes += is_unsaved(state_file, value) ? th_interned_bytes(value) : 0;
    }
    return bytes;
}

static void mark(void *key, void *value, void *unused)
{
    if (value)
        th_interned_mark(value);
}

void th_mark_saved_values(const ThStateFile *state_file)
{
    g_hash_table_foreach(state_file->values, mark, NULL);
}

int th_load_contents(const ThStateFileReader *reader, ThReader *fields, const char *directory)
{
    char path[PATH_MAX];
    size_t bytes;

    th_contents_path(path, directory, th_get_contents_id(fields));
    const void *contents = th_state_file_get_elements(reader, fields, &bytes);
    if (fields->bad)
        return 0;
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(contents, 1, bytes, file) == bytes;
    return file && fclose(file) == 0 && is_written ? 0 : errno;
}

static void note_loaded(ThContents *contents, void *state_file)
{
    note_contents(state_file, contents);
}

void th_load_value(ThStateFile *state_file, ThReader *fields, const char *directory)
{
    ThType type = (ThType)th_get_within(fields, TH_STRING, directory ? TH_N_TYPES : TH_STRING + 1);
    const ThInterned *value = th_get_interned(fields, type, directory);

    g_hash_table_add(state_file->values, (void *)value);
    th_interned_foreach_contents(value, note_loaded, state_file);
}
