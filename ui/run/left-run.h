/* A *left run* is one that its window has left going. A note in its work directory lets a later window find
 * it. */
#pragma once

#include "project/work-dir.h"

#include <stdbool.h>

typedef struct {
    ThWorkDir *work_dir;
    char *program_text; /* As it was when the run started. */
    int note;           /* It is locked, so that no other window takes the run. */
    int process;        /* A pidfd, or -1 if the run has ended. */
} ThLeftRun;

/* The run must hold its work directory's lock. */
bool th_note_left_run(const ThWorkDir *work_dir, const char *program_path, const char *program_text,
                      const char *process_id, GError **error);
/* Takes the program's left run, if it has one on this machine. */
bool th_take_left_run(const char *program_path, ThLeftRun *run);
