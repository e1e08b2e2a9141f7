/* The strings, files and objects behind the handles in a state file. One that is only to outlast hosts just
 * keeps them from being freed. One that is to outlast the process has an entry for each, before the first
 * entry that holds its handle. Inputs are left out, since whoever resumes has them too. */
#pragma once

#include "base/array.h"
#include "base/interned.h"
#include "coordinator/recovery/state-file.h"

/* It does nothing for numbers. */
void th_save_values(ThStateFile *state_file, ThType type, const void *handles, int64_t count);
/* Of the contents that this would write. */
int64_t th_count_unsaved_bytes(const ThStateFile *state_file, ThType type, const void *handles,
                               int64_t count);
void th_mark_saved_values(const ThStateFile *state_file);

/* Takes in a TH_ENTRY_CONTENTS or a TH_ENTRY_VALUE of the run that is resumed. The first writes a file in
 * that directory, and returns an errno or 0. */
int th_load_contents(const ThStateFileReader *reader, ThReader *fields, const char *directory);
void th_load_value(ThStateFile *state_file, ThReader *fields, const char *directory);
