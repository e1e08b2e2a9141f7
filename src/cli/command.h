/* What the subcommands of `thence` share. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"

typedef struct ThCommand ThCommand;

struct ThCommand {
    const char *name;
    const char *summary; /* Untranslated. */
    /* `arguments` start with the subcommand's name. An error with no message has been told already. */
    bool (*run)(const ThCommand *command, char ***arguments, GError **error);
    const char *operand; /* For the help, untranslated; NULL for a program, and "" for none. */
};

extern const ThCommand th_check_command, th_build_command, th_describe_command, th_run_command,
    th_edit_command, th_draw_command, th_trace_command, th_pool_command, th_replay_command, th_import_command,
    th_predict_command, th_cache_command, th_network_command;

/* For a command that is followed by one of several actions. One with no name ends the list. */
bool th_command_dispatch(const ThCommand *command, const ThCommand *actions, char ***arguments,
                         GError **error);

/* `own` may be NULL. */
GOptionEntry *th_join_options(const GOptionEntry *own, const GOptionEntry *more, guint n_more);

/* Takes out the options, and returns the words that are left. `details` closes the help. */
char **th_command_parse_words(const ThCommand *command, char ***arguments, const GOptionEntry *options,
                              const char *details, GError **error);
/* Likewise, for the one file that must be left. */
const char *th_command_parse(const ThCommand *command, char ***arguments, const GOptionEntry *options,
                             const char *details, GError **error);

/* Loads and checks a program, and prints its warnings. If `text` is not NULL, it gets the program's. */
ThPlan *th_command_load(const char *path, char **text, GError **error);

/* Adds an indented line to its message. */
void th_add_to_error(GError *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Like th_refuse(), for a fault that is in no file. */
bool th_refuse_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes a bare reason into such an error. Returns false. */
bool th_make_usage_error(GError **error);
