/* What the views of a run share: its trace, one cursor in time and one selection. A view draws from these,
 * and changes them only through the functions here. */
#pragma once

#include "trace/analysis.h"
#include "trace/timeline.h"

#include <gtk/gtk.h>

#define TH_TYPE_WATCH (th_watch_get_type())
G_DECLARE_FINAL_TYPE(ThWatch, th_watch, TH, WATCH, GObject)

/* Any may be TH_NONE. A task comes with its step and its host. */
typedef struct {
    int step, host, task;
} ThFocus;

#define TH_NO_FOCUS ((ThFocus){TH_NONE, TH_NONE, TH_NONE})

/* The one argument of the signal "changed", a guint. */
typedef enum {
    TH_WATCH_TRACE = 1 << 0, /* It is another trace, or none; all else has changed with it. */
    TH_WATCH_GROWN = 1 << 1,
    TH_WATCH_CURSOR = 1 << 2,
    TH_WATCH_FOCUS = 1 << 3,
    TH_WATCH_ANALYSIS = 1 << 4,
    TH_WATCH_BREAKPOINTS = 1 << 5,
    TH_WATCH_STYLE = 1 << 6,
    TH_WATCH_SOUGHT = 1 << 7, /* It was the user who moved the cursor. */
    TH_WATCH_PROBES = 1 << 8,
    TH_WATCH_COLOURING = 1 << 9,
} ThWatchChange;

/* What the hues stand for, in all the views at once. */
typedef enum { TH_COLOUR_BY_HOST, TH_COLOUR_BY_ROUTINE, TH_COLOUR_BY_ITERATION } ThColouring;

#define TH_N_HUES 8

struct _ThWatch {
    GObject parent_instance;
    ThTrace *trace;       /* NULL, or one that has started. */
    ThAnalysis *analysis; /* NULL until there is one. It lags behind a trace that grows. */
    ThAnalysis *earlier;  /* Of the run before, to compare with, or NULL. */
    ThTime cursor;
    ThFocus focus;
    GHashTable *breakpoints; /* The ids of nodes. They outlast the trace. */
    GHashTable *probes;      /* The names of those to show, and to record. So do they. */
    ThColouring colouring;
    bool can_break; /* Runs are started from here, so breakpoints have a use. */
    bool marks_critical_path, probes_are_logarithmic;
    double text_scale; /* For what is drawn; widgets get theirs from the style sheet. */
};

ThWatch *th_watch_new(void);
void th_watch_notify(ThWatch *watch, ThWatchChange changes);

void th_watch_set_trace(ThWatch *watch, ThTrace *trace);
void th_watch_set_analysis(ThWatch *watch, ThAnalysis *analysis);
/* The first is for playing; the second is for the user, and ends any playing or following. */
void th_watch_set_cursor(ThWatch *watch, ThTime time);
void th_watch_seek(ThWatch *watch, ThTime time);

void th_watch_set_focus(ThWatch *watch, ThFocus focus);
void th_watch_focus_task(ThWatch *watch, int task);
/* Whether the task is of the step, and on the host, in focus. True of all when nothing is. */
bool th_watch_task_matches(const ThWatch *watch, int task);

void th_watch_toggle_breakpoint(ThWatch *watch, const char *id);
void th_watch_toggle_probe(ThWatch *watch, const char *name);

/* They are readable in the light style and the dark, and repeat after TH_N_HUES. TH_NONE is grey. */
GdkRGBA th_hue(int64_t number);
/* Each of these is grey unless the colouring goes by what it is given. */
GdkRGBA th_host_colour(const ThWatch *watch, int host);
GdkRGBA th_step_colour(const ThWatch *watch, int step);
GdkRGBA th_call_colour(const ThWatch *watch, int task);
