/* The contents of a file or of a pickle never change, and have an id. The coordinator and each host keep
 * theirs in a directory, under that id, and send them to each other a chunk at a time. */
#pragma once

#include "protocol/wire.h"

#include <limits.h>

/* How the name of such a directory starts. */
#define TH_FILES_DIRECTORY "thence-files"

typedef struct {
    int64_t words[2];
} ThContentsId;

ThContentsId th_random_contents_id(void);
void th_contents_path(char path[PATH_MAX], const char *directory, ThContentsId id);

static inline void th_put_contents_id(ThWriter *writer, ThContentsId id)
{
    TH_PUT(writer, id.words[0], id.words[1]);
}

static inline ThContentsId th_get_contents_id(ThReader *reader)
{
    int64_t first = th_get(reader);
    return (ThContentsId){{first, th_get(reader)}};
}

/* Writes a TH_ORDER_CONTENTS or a TH_REPORT_CONTENTS with the next chunk of the file, and moves `sent` past
 * it. The other takes one in. Both return an errno, or 0. */
int th_put_contents_chunk(ThWriter *writer, int kind, const char *path, ThContentsId id, int64_t bytes,
                          int64_t *sent);
int th_take_contents_chunk(ThReader *message, const char *directory);

/* They copy the bytes of a file, or share them if the file system can. Both return an errno, or 0. */
int th_copy_bytes(int from, int to);
int th_copy_file(const char *from, const char *to, bool is_executable);
/* With all that is in it, though that be read-only. It follows no link. */
void th_remove_tree(const char *path);
