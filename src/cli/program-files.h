/* What a run's scripts and Python routines need from this machine. */
#pragma once

#include "base/array.h"
#include "plan/routine-table.h"

/* `is_digested` is as for th_read_file_value(). Whether it succeeds or not, they are to be cleared. */
bool th_program_files_read(ThProgramFiles *files, const ThPlan *plan, bool is_digested, GError **error);
void th_program_files_clear(ThProgramFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThProgramFiles, th_program_files_clear)

/* For ThRunOptions. */
ThArray *th_read_script_numbers(const char *path, const char *name, ThType type, int rank, GString *warnings,
                                GError **error);
