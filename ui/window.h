/* The editor's window: the welcome page, one project, or one trace. */
#pragma once

#include "workspace.h"

#define TH_TYPE_WINDOW (th_window_get_type())
G_DECLARE_FINAL_TYPE(ThWindow, th_window, TH, WINDOW, AdwApplicationWindow)

struct _ThWindow {
    AdwApplicationWindow parent;
    ThWorkspace *workspace; /* NULL unless it has a project. */
    ThRunPage *run_page;    /* The workspace's, or a trace's. NULL on the welcome page. */
    bool closes_after_saving;

    AdwToastOverlay *toasts;
    AdwWindowTitle *title;
    GtkStackSwitcher *switcher;
    GtkButton *problems;
    GtkMenuButton *menu_button;
    GtkWidget *header, *tools, *stop, *run;
};

ThWindow *th_window_new(GtkApplication *application);
/* In this window if it shows the welcome page, and otherwise in a new one. Each returns that window. */
ThWindow *th_window_show_project(ThWindow *self, ThProject *project);
ThWindow *th_window_show_trace(ThWindow *self, const char *path);
void th_window_enable(ThWindow *self, const char *action, bool enabled);
/* Makes a field that is still being edited store its text. */
void th_window_finish_editing(ThWindow *self);

/* window-files.c. It opens a trace too; for a program, see th_project_open(). */
void th_window_open(ThWindow *self, const char *path, bool as_draft);
void th_window_add_file_actions(ThWindow *self);
gboolean th_window_confirm_close(GtkWindow *window);

/* window-run.c. For a window that has just been given its `run_page`. */
void th_window_add_run_actions(ThWindow *self);

/* welcome.c */
GtkWidget *th_welcome_new(void);

/* application.c */
GtkApplication *th_application_new(void);
