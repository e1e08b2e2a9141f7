/* What a run shows: the routines' prints, its progress, and its results. */
#pragma once

#include "cli/bindings.h"
#include "coordinator/run.h"

typedef struct {
    bool json;
    bool quiet;       /* Routines' prints and the outputs are left out. */
    bool is_terminal; /* Only there are progress and a summary shown. */
    bool progress_shown;
    bool has_reported;
    const GArray *explanations; /* Of ThExplanation, for the JSON; or NULL. */
    int write_error;            /* The errno of the first print that was lost. */
} ThConsole;

ThConsole th_console_new(bool json, bool quiet);

/* For ThRunOptions, with the console as their data. */
void th_console_print(int descriptor, const char *lines, size_t bytes, void *data);
void th_console_warn(const char *message, void *console);
void th_console_progress(const ThStatistics *statistics, void *data);

void th_console_clear_progress(ThConsole *console);
void th_console_report(ThConsole *console, const ThBindings *bindings, const ThHostSpec *hosts,
                       const ThRunResult *result);
/* On a terminal, shows how busy each host was. */
void th_console_sum_up(const ThConsole *console, const ThHostSpec *hosts, const ThStatistics *statistics);
