/* Brings a trace file into a watch as it grows, a slice at a time, and has it analysed. It neither blocks the
 * window nor takes much of a core from the run. */
#pragma once

#include "watch/watch.h"

typedef struct {
    ThWatch *watch;
    char *path;
    ThTrace *trace; /* NULL until the file is open. The watch gets it once it has started. */
    GError *error;  /* Why the file could be read no further. */
    bool is_finished;
    /* While this is set, a file that is missing or has no writer is waited for. */
    bool expects_writer;
    goffset size, n_read;
    /* Reading stops here, before the window runs out of memory. */
    goffset most_bytes;
    bool is_too_large;

    void (*changed)(void *data);
    void *data;
    GCancellable *cancellable;
    guint timer;
    goffset first_size, grown_to, n_analysed;
    gint64 grown_at, analyse_at, analysing_since, processor_time;
} ThFollower;

ThFollower *th_follower_new(ThWatch *watch, const char *path, void (*changed)(void *data), void *data);
void th_follower_free(ThFollower *self);

bool th_follower_is_shown(const ThFollower *self);
/* It may be NULL. */
bool th_follower_has_succeeded(const ThFollower *self);
/* Whether much of the file is still to be read. */
bool th_follower_is_behind(const ThFollower *self);

/* By how it begins or, since it may be empty so far, by its name. */
bool th_file_is_trace(const char *path);
