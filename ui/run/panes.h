/* The views of a run, in four panes. Each can be resized, or expanded to take the place of all. */
#pragma once

#include "watch/watch.h"

#include <adwaita.h>

#define TH_TYPE_PANES (th_panes_get_type())
G_DECLARE_FINAL_TYPE(ThPanes, th_panes, TH, PANES, AdwBin)

GtkWidget *th_panes_new(ThWatch *watch);

/* Views go by the names of their widgets, such as "results". This makes one the tab in front in its pane. */
void th_panes_bring_forward(ThPanes *self, const char *view);
bool th_panes_is_forward(ThPanes *self, const char *view);

/* Expands the pane that has the focus, or shows all again. */
void th_panes_toggle_expanded(ThPanes *self);
bool th_panes_is_expanded(ThPanes *self);
