/* The files of a call: those that it is given, and those that it makes. */
#pragma once

#include "host/routines/call.h"

/* Both take the next file from `values`. The first gives the path of a copy that the routine is only to read,
 * or else is to change. The second gives that of the pickle. Either is empty for no file. */
const char *th_lay_out_file(ThCall *call, ThReader *values, bool is_changed);
const char *th_find_pickle(ThCall *call, ThReader *values);
/* For a list of (<path>, file). */
void th_lay_out_files_in(ThCall *call, const char *directory, ThReader list);
/* After the routine has run, and before the call's directory goes. */
void th_review_copies(ThCall *call);
void th_drop_copies(ThCaller *caller);

/* Sets the argument's texts to the paths in its directory, in the order of their names. */
bool th_list_files(ThCall *call, ThArgument *argument);
/* Moves a file, or all that is in a directory, among the host's contents, and writes it to the results. An
 * empty path is no file. */
void th_take_in_file(ThCall *call, const char *path, bool has_name);
/* Makes contents of these bytes. */
ThContentsId th_take_in_bytes(ThCall *call, const void *data, size_t bytes);
bool th_write_file(ThCall *call, const char *path, const void *data, size_t bytes);
