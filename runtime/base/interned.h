/* Strings, files and objects are *interned*: the process has one record of each, and an element of an array
 * holds a *handle* to it. The handle is a digest of the record, so it means the same in a later run, and it
 * is all zeros for an empty string, no file or None. So such arrays are copied and checked as numbers are.
 *
 * Any thread may intern a string. The rest is for the thread that runs the program. */
#pragma once

#include "base/contents.h"

typedef struct ThInterned ThInterned;

/* An object is the file that holds its pickle, with an empty name. */
struct ThInterned {
    ThCell handle;
    ThFileKind kind; /* TH_FILE_NONE for a string. */
    bool is_marked, is_pinned;
    ThContents *contents;       /* NULL for a string and for a directory. */
    const ThInterned **entries; /* A directory's, in the order of their names. */
    size_t n_entries;
    char text[]; /* The string, or the file's name. */
};

const ThInterned *th_intern_string(const char *text);
/* The first takes over the reference to the contents. */
const ThInterned *th_intern_file(const char *name, ThFileKind kind, ThContents *contents);
const ThInterned *th_intern_directory(const char *name, const ThInterned *const *entries, size_t n_entries);
const ThInterned *th_intern_renamed(const ThInterned *file, const char *name);

/* A handle of zeros gives the empty string, which also stands for no file and for None. So does one that is
 * unknown. */
const ThInterned *th_interned_at(const void *handle);

/* Of all its contents. */
int64_t th_interned_bytes(const ThInterned *value);
void th_interned_foreach_contents(const ThInterned *value, void (*action)(ThContents *contents, void *data),
                                  void *data);

/* Records are freed by marking all those that are still in use, and then sweeping. Pinning keeps all that
 * there are now for good. */
void th_interned_pin_all(void);
void th_interned_mark(const ThInterned *value);
void th_interned_sweep(void);
/* Whether enough has been added since the last sweep for another to be worth its time. */
bool th_interned_are_many(void);

/* interned-wire.c. As protocol/routines.h has them. The second finds the contents in that directory. */
void th_put_interned(ThWriter *writer, ThType type, const ThInterned *value);
const ThInterned *th_get_interned(ThReader *reader, ThType type, const char *directory);
