/* The user's files as values. They are read where they lie, so they must not change during a run. */
#pragma once

#include "base/array.h"
#include "base/value.h"

/* With `is_digested` it is known by its contents, and so is the same value in a later run. That takes the
 * time to read it. An object is read from its pickle. */
const ThInterned *th_read_file_value(const char *path, ThType type, bool is_digested, GError **error);
/* All that match, in the order of their bytes; or the one that has just that path. */
ThArray *th_read_file_values(const char *pattern, ThType type, int rank, bool is_digested, GError **error);

/* For any other file that is read while the run goes on. */
void th_watch_input(const char *path);
/* Fails if any of those that have been read is no longer as it was. */
bool th_check_inputs_unchanged(GError **error);
