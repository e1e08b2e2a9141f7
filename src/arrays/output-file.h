/* Writing an array so that the file is either whole or as it was. */
#pragma once

#include "arrays/formats.h"

typedef struct ThOutputFile ThOutputFile;

/* Checks that the file can be written, but does not touch it. */
ThOutputFile *th_output_file_new(const char *path, int rank, GError **error);
/* Removes a draft that was not committed. */
void th_output_file_free(ThOutputFile *output);

bool th_output_file_equal(const ThOutputFile *a, const ThOutputFile *b);

/* In two steps, so that a run with several outputs can draft them all before it replaces any. */
bool th_output_file_draft(ThOutputFile *output, const ThArray *array, GError **error);
bool th_output_file_commit(ThOutputFile *output, GError **error);
