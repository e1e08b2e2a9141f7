/* What the subcommands of `thence` share. */
#pragma once

#include "coordinator/error.h"
#include "coordinator/plan.h"

typedef struct ThCommand ThCommand;

struct ThCommand {
    const char *name;
    const char *summary; /* Untranslated. */
    /* `arguments` start with the subcommand's name. */
    bool (*run)(const ThCommand *command, char ***arguments, GError **error);
    bool takes_trace; /* In place of a program. */
};

extern const ThCommand th_check_command, th_build_command, th_describe_command, th_run_command,
    th_edit_command, th_draw_command, th_trace_command;

/* Takes out the options, and returns the one file that must be left. `details` closes the help. */
const char *th_command_parse(const ThCommand *command, char ***arguments, const GOptionEntry *options,
                             const char *details, GError **error);

/* Loads and checks a program, and prints its warnings. If `text` is not NULL, it gets the program's. */
ThPlan *th_command_load(const char *path, char **text, GError **error);

/* Like th_refuse(), for a fault that is in no file. */
bool th_refuse_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
