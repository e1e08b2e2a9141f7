/* An entry has what one call has given. It is a sealed message, in the byte order of the machine that wrote
 * it:
 *
 *   version, key, <architecture>, platform, (digest, bytes, whether they are a file's contents)…, output…
 *
 * The list is of the data that it names. An output is extent…, and then <its numbers>; or <> and the place of
 * its data in the list; or each of its values. */
#pragma once

#include "coordinator/reuse/cache.h"
#include "coordinator/reuse/values.h"

typedef struct {
    ThDigest digest;
    int64_t bytes;
    bool is_contents;
} ThEntryData;

typedef struct {
    GBytes *bytes;
    ThDigest key, platform;
    const char *architecture;
    GArray *data; /* Of ThEntryData. */
    ThReader outputs;
} ThCallEntry;

/* Returns false if there is none, and then says whether one was damaged. Either way it is to be cleared. */
bool th_call_entry_read(ThCallEntry *entry, const char *path, bool *is_damaged);
void th_call_entry_clear(ThCallEntry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThCallEntry, th_call_entry_clear)

typedef struct {
    const ThResultCache *cache;
    ThValueDigests *digests;
    const char *contents; /* The run's directory of them, or NULL. */
    GHashTable *sound; /* The set of the digests of data that have been checked, or written, by this run. */
    int error;         /* The errno of the first failure to write, or 0. */
} ThEntries;

/* Gives the task the entry's outputs. If any of its data is damaged, it returns false and changes nothing. */
bool th_call_entry_restore(ThEntries *entries, const ThCallEntry *entry, ThTask *task);

/* What keeping the outputs of a call that is done would copy; or -1 if they are no longer all there. */
int64_t th_count_output_bytes(const ThTask *task);
/* Only `key`, `platform` and `architecture` count. The entry appears once its data have come from the hosts.
 */
void th_call_entry_write(ThEntries *entries, const ThCallEntry *heading, const ThTask *task);
