/* The coordinator's record of the contents of a file or of a pickle. It has them all on its own machine: an
 * input where the user keeps it, and the rest in the run's directory of contents. */
#pragma once

#include "base/digest.h"
#include "protocol/messages.h"

#include <glib.h>
#include <sys/stat.h>

typedef struct {
    ThContentsId id;
    int references;
    int64_t bytes;
    char *path;
    bool is_input;
    bool holds_numbers; /* It is no value, but an input whose sections are read as they are needed. */
    int64_t modified;   /* An input's time, in nanoseconds. */
    bool has_digest;
    ThDigest digest;
    uint8_t holders[TH_MAX_HOSTS / 8 + 1]; /* A bit for each host that has them, or is getting them. */
} ThContents;

/* The first two give a reference to the contents with that id, and make the record unless there is one. */
ThContents *th_contents_in(const char *directory, ThContentsId id, int64_t bytes);
ThContents *th_contents_of_input(const char *path, ThContentsId id, int64_t bytes, int64_t modified);
ThContents *th_contents_ref(ThContents *contents);
/* With the last reference they are removed from the disk, unless they are an input. */
void th_contents_unref(ThContents *contents);

/* `forget` is told of each just before that, unless it is NULL. */
void th_contents_watch(void (*forget)(const ThContents *contents, void *data), void *data);
void th_contents_foreach(void (*action)(ThContents *contents, void *data), void *data);
/* Whether an input no longer has the size and the time that it had. */
bool th_contents_have_changed(const ThContents *contents);
/* Of all that are not inputs. */
int64_t th_contents_total_bytes(void);

static inline int64_t th_time_modified(const struct stat *status)
{
    return (int64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}

static inline bool th_contents_are_on(const ThContents *contents, int host)
{
    return contents->holders[host / 8] >> host % 8 & 1;
}

static inline void th_contents_note_holder(ThContents *contents, int host)
{
    contents->holders[host / 8] |= (uint8_t)(1U << host % 8);
}

/* For tables whose keys start with a ThContentsId, or with any other 16 bytes that are as good as random. */
guint th_hash_id(const void *id);
gboolean th_ids_are_equal(const void *a, const void *b);
