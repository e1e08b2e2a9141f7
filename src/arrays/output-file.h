/* Writing an array so that the file is either whole or as it was. */
#pragma once

#include "arrays/formats.h"

typedef struct ThOutputFile ThOutputFile;

/* Checks that the file can be written, but does not touch it. With a rank of -1 it need be in no format of
 * arrays. */
ThOutputFile *th_output_file_new(const char *path, int rank, GError **error);
/* Removes a draft that was not committed. */
void th_output_file_free(ThOutputFile *output);

/* Absolute, and with any links to a regular file resolved. */
const char *th_output_file_path(const ThOutputFile *output);
/* Also for files that are yet to be made. */
bool th_is_same_file(const char *a, const char *b);

/* Tries whether so many elements would fit, by taking the room. That is kept until it is given back, so that
 * several files can be tried together. */
bool th_output_file_take_room(ThOutputFile *output, ThType type, int64_t count, GError **error);
/* Also removes a draft that was not committed. */
void th_output_file_give_back_room(ThOutputFile *output);

/* Whether a large array can be written for it a section at a time. */
bool th_output_file_can_stream(const ThOutputFile *output);
/* Makes a .npy file with room for such an array. For a .npy output that is the draft, and for a data set it
 * is a file with no name beside it. */
ThArrayFile *th_output_file_stream(ThOutputFile *output, ThType type, const ThView *view, GError **error);
/* In two steps, so that a run with several outputs can draft them all before it replaces any. */
bool th_output_file_draft(ThOutputFile *output, const ThArray *array, GError **error);
/* In place of the first of those: `write` fills the draft. */
bool th_output_file_draft_with(ThOutputFile *output, void (*write)(FILE *file, const void *data),
                               const void *data, GError **error);
/* Or the draft starts as a copy of the file, if there is one, for another program to change. Returns its
 * path, which is the same until it is committed. */
const char *th_output_file_draft_as_copy(ThOutputFile *output, GError **error);
bool th_output_file_commit(ThOutputFile *output, GError **error);

/* All of the above, for one file. */
bool th_save_array(const char *path, const ThArray *array, GError **error);
