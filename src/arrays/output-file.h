/* Writing an array so that the file is either whole or as it was. */
#pragma once

#include "arrays/formats.h"

typedef struct ThOutputFile ThOutputFile;

/* Checks that the file can be written, but does not touch it. */
ThOutputFile *th_output_file_new(const char *path, int rank, GError **error);
/* Removes a draft that was not committed. */
void th_output_file_free(ThOutputFile *output);

/* Absolute, and with any links to a regular file resolved. */
const char *th_output_file_path(const ThOutputFile *output);
/* Also for files that are yet to be made. */
bool th_is_same_file(const char *a, const char *b);

/* In two steps, so that a run with several outputs can draft them all before it replaces any. */
bool th_output_file_draft(ThOutputFile *output, const ThArray *array, GError **error);
bool th_output_file_commit(ThOutputFile *output, GError **error);
