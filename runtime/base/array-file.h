/* An array of numbers that stays in a file, and is read and written a box at a time. */
#pragma once

#include "base/box.h"
#include "protocol/file-view.h"

/* An input or an output of this size is not held in the coordinator's memory. */
#define TH_LEAST_FILED_BYTES ((int64_t)16 << 20)
/* Such an array passes through it in slabs of this size. */
#define TH_FILE_SLAB_BYTES ((int64_t)1 << 20)

typedef struct ThArrayFile ThArrayFile;

struct ThArrayFile {
    char *name; /* For messages. */
    ThType type;
    bool column_major;
    int rank;
    ThSpan whole[TH_MAX_RANK];

    /* A *plain* one has its elements as they are in memory, from `start` on. With no descriptor its name is
     * its path, and it is opened for each use. */
    int descriptor;
    int64_t start;
    /* Any other has this, and can only be read. */
    bool (*read)(const ThArrayFile *file, const ThSpan *box, void *to, GError **error);
    void *data;
    GDestroyNotify free_data;
};

/* The caller fills in the rest. A descriptor is closed with the file only if its `free_data` does that. */
ThArrayFile *th_array_file_new(const char *name, ThType type, const ThSpan *whole, int rank,
                               bool column_major);
ThArrayFile *th_array_file_ref(ThArrayFile *file);
void th_array_file_unref(ThArrayFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThArrayFile, th_array_file_unref)
/* Makes it a plain one, which takes over the descriptor. */
void th_array_file_own(ThArrayFile *file, int descriptor, int64_t start);

/* For a plain one: how a box lies in it, and a path by which the user's other processes can open it. */
ThFileView th_array_file_view(const ThArrayFile *file, const ThSpan *box);
char *th_array_file_path(const ThArrayFile *file);

/* In memory the box is dense, in the file's own order. Errors name the file. */
bool th_array_file_read(const ThArrayFile *file, const ThSpan *box, void *to, GError **error);
bool th_array_file_write(const ThArrayFile *file, const ThSpan *box, const void *from, GError **error);
/* These set such an error for an errno, unless that is 0. */
bool th_array_file_check_read(const char *name, int cause, GError **error);
bool th_array_file_check_write(const char *name, int cause, GError **error);

/* Passes on a box, one slab after another, in the file's own order. */
typedef void (*ThTakeBytes)(const void *bytes, size_t count, void *data);
bool th_array_file_pour(const ThArrayFile *file, const ThSpan *box, ThTakeBytes take, void *data,
                        GError **error);
/* Both have the same box and the same order. */
bool th_array_file_copy(const ThArrayFile *from, const ThArrayFile *to, GError **error);
