/* Strings, files and objects in messages and in checkpoints. */
#include "base/interned.h"

void th_put_interned(ThWriter *writer, ThType type, const ThInterned *value)
{
    if (type != TH_STRING)
        th_put(writer, value->kind);
    if (type == TH_STRING || value->kind != TH_FILE_NONE)
        th_put_string(writer, value->text);
    if (value->contents) {
        th_put_contents_id(writer, value->contents->id);
        th_put(writer, value->contents->bytes);
    } else if (value->kind == TH_FILE_DIRECTORY) {
        th_put(writer, (int64_t)value->n_entries);
        for (size_t i = 0; i < value->n_entries; i++)
            th_put_interned(writer, TH_FILE, value->entries[i]);
    }
}

/* Whichever host has sent it, a name must not lead out of a directory that it is written in. */
static const ThInterned *get_file(ThReader *reader, ThType type, const char *directory, int depth)
{
    ThFileKind kind =
        (ThFileKind)th_get_within(reader, depth > 0 ? TH_FILE_REGULAR : TH_FILE_NONE, TH_N_FILE_KINDS);
    const char *name = kind == TH_FILE_NONE ? "" : th_get_string(reader);

    reader->bad |= depth > TH_MAX_DIRECTORY_DEPTH ||
                   (type == TH_OBJECT ? name[0] != '\0' || kind == TH_FILE_DIRECTORY
                                      : kind != TH_FILE_NONE && !th_is_file_name(name));
    if (kind == TH_FILE_NONE || reader->bad)
        return th_intern_string("");
    if (kind != TH_FILE_DIRECTORY) {
        ThContentsId id = th_get_contents_id(reader);
        return th_intern_file(name, kind,
                              th_contents_in(directory, id, th_get_within(reader, 0, INT64_MAX / 8)));
    }

    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    const char *last = "";
    for (size_t n_left = th_get_count(reader); n_left > 0 && !reader->bad; n_left--) {
        const ThInterned *entry = get_file(reader, TH_FILE, directory, depth + 1);
        reader->bad |= strcmp(last, entry->text) >= 0;
        last = entry->text;
        g_ptr_array_add(entries, (void *)entry);
    }
    return reader->bad ? th_intern_string("")
                       : th_intern_directory(name, (const ThInterned *const *)entries->pdata, entries->len);
}

const ThInterned *th_get_interned(ThReader *reader, ThType type, const char *directory)
{
    return type == TH_STRING ? th_intern_string(th_get_string(reader)) : get_file(reader, type, directory, 0);
}
