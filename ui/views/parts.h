/* What several views are built from. */
#pragma once

#include "panels/widgets.h"
#include "views/views.h"

typedef void (*ThUpdate)(void *view, ThWatchChange changes);

/* Tells `view` what has changed, saving it up while `widget` is not mapped. TH_WATCH_TRACE alone is told at
 * once, for the view to let go of the old trace. The widget keeps the watch and, with `free_view`, the view.
 */
void th_follow_watch(GtkWidget *widget, ThWatch *watch, ThUpdate update, void *view,
                     GDestroyNotify free_view);

/* A view's content, or else a notice that says why it has none. */
GtkWidget *th_notice_stack_new(const char *name, GtkWidget *content);
/* With a NULL title, the content shows. */
void th_show_notice(GtkWidget *stack, const char *title, const char *description);

/* Scrolls, with margins, and keeps to a readable width. */
GtkWidget *th_page_of(GtkWidget *content);

/* Makes a box into a compact bar of controls. */
GtkWidget *th_toolbar_of(GtkWidget *box);

/* It stays narrow, however long its strings are. `chosen` takes `view`. */
GtkWidget *th_drop_down_new(const char *name, const char *label, GCallback chosen, void *view);

void th_label_printf(GtkWidget *label, const char *format, ...) G_GNUC_PRINTF(2, 3);
void th_label_set_time(GtkWidget *label, ThTime time);

/* Why the run failed, or NULL. */
char *th_describe_failure(const ThTrace *trace);

/* TH_NONE, and "", if no worker has started it. */
int th_task_host(const ThTrace *trace, int task);
const char *th_host_name(const ThTrace *trace, int host);

static inline bool th_halt_holds(const ThTraceHalt *halt, ThTime time)
{
    return halt->start <= time && time < halt->end;
}
