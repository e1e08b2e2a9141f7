/* The editor's window: the welcome page, one project, or one trace. */
#pragma once

#include "workspace.h"

#define TH_TYPE_WINDOW (th_window_get_type())
G_DECLARE_FINAL_TYPE(ThWindow, th_window, TH, WINDOW, AdwApplicationWindow)

struct _ThWindow {
    AdwApplicationWindow parent;
    ThWorkspace *workspace; /* NULL unless it has a project. */
    ThRunPage *run_page;    /* The outermost workspace's, or a trace's. NULL on the welcome page. */
    GtkBox *workspaces;     /* All that it has had, so that runs and histories last. One is visible. */
    GSList *callers;        /* The workspaces that have been stepped through, the latest first. */
    bool closes_after_saving;
    double text_scale; /* Above 1 while it fills the screen. */

    AdwToastOverlay *toasts;
    AdwWindowTitle *title;
    GtkStackSwitcher *switcher;
    GtkButton *problems;
    GtkMenuButton *menu_button;
    GtkWidget *header, *tools, *stop, *run, *back;
};

ThWindow *th_window_new(GtkApplication *application);
/* In this window if it shows the welcome page, and otherwise in a new one. Each returns that window. */
ThWindow *th_window_show_project(ThWindow *self, ThProject *project);
ThWindow *th_window_show_trace(ThWindow *self, const char *path);
/* Puts another in view, and keeps it. */
void th_window_set_workspace(ThWindow *self, ThWorkspace *workspace);
void th_window_enable(ThWindow *self, const char *action, bool enabled);
/* Makes a field that is still being edited store its text. */
void th_window_finish_editing(ThWindow *self);

/* window-files.c. It opens a trace too; for a program, see th_project_open(). */
void th_window_open(ThWindow *self, const char *path, bool as_draft);
/* The window that has the program open, at any depth; or NULL. */
ThWindow *th_window_showing(ThWindow *self, const char *path);
void th_window_add_file_actions(ThWindow *self);
gboolean th_window_confirm_close(GtkWindow *window);

/* window-graphs.c. Programs that call programs: extracting one, and stepping into it and out. */
void th_window_add_graph_actions(ThWindow *self);
/* Saves each graph that it leaves. Returns false if one could not be saved, and the window stays on that. */
bool th_window_return_to_top(ThWindow *self);
/* Steps out without saving. */
void th_window_leave_graph(ThWindow *self);

/* window-import.c. Declares the sources' routines, in a new program if the window has none. */
void th_window_import(ThWindow *self, char **paths);

/* Declares the routine again, as its source now defines it. */
void th_window_redeclare(ThWindow *self, ThElement *routine);

/* window-presenting.c. The second is for when the window's pages have changed. */
void th_window_add_presenting(ThWindow *self);
void th_window_apply_text_scale(ThWindow *self);

/* window-run.c. For a window that has just been given its `run_page`. */
void th_window_add_run_actions(ThWindow *self);
/* For a window that is about to close. Returns false if there is nothing to ask. */
bool th_window_ask_about_run(ThWindow *self);

/* welcome.c */
GtkWidget *th_welcome_new(void);

/* application.c */
GtkApplication *th_application_new(void);
