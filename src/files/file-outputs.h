/* Writing files and directories that are values to where the user wants them. As with an array's file, they
 * are drafted first, and replace only what has their names. */
#pragma once

#include "base/array.h"
#include "base/value.h"

typedef struct ThFileOutput ThFileOutput;

/* `path` is a single file's, or a directory for an array. It is only checked. */
ThFileOutput *th_file_output_new(const char *path, bool is_directory, GError **error);
/* Removes a draft that was not committed. */
void th_file_output_free(ThFileOutput *output);
const char *th_file_output_path(const ThFileOutput *output);

/* Returns the paths that the row-major array's elements will have, as strings; no file has an empty one. An
 * object gets the name `object_name`. */
ThArray *th_file_output_draft(ThFileOutput *output, const ThArray *values, const char *object_name,
                              GError **error);
bool th_file_output_commit(ThFileOutput *output, GError **error);

/* With nothing of that name there. Returns an errno, or 0. */
int th_write_file_value(const ThInterned *value, const char *path);
