/* The editor's window: the welcome page, or one project. */
#pragma once

#include "workspace.h"

#define TH_TYPE_WINDOW (th_window_get_type())
G_DECLARE_FINAL_TYPE(ThWindow, th_window, TH, WINDOW, AdwApplicationWindow)

struct _ThWindow {
    AdwApplicationWindow parent;
    ThWorkspace *workspace; /* NULL on the welcome page. */
    bool closes_after_saving;

    AdwToastOverlay *toasts;
    AdwWindowTitle *title;
    GtkStackSwitcher *switcher;
    GtkWidget *tools, *stop, *run;
};

ThWindow *th_window_new(GtkApplication *application);
/* In this window if it has no project yet, and otherwise in a new one. Returns that window. */
ThWindow *th_window_show_project(ThWindow *self, ThProject *project);
/* Makes a field that is still being edited store its text. */
void th_window_finish_editing(ThWindow *self);

/* window-files.c. See th_project_open(). */
void th_window_open(ThWindow *self, const char *path, bool as_draft);
void th_window_add_file_actions(ThWindow *self);
gboolean th_window_confirm_close(GtkWindow *window);

/* welcome.c */
GtkWidget *th_welcome_new(void);

/* application.c */
GtkApplication *th_application_new(void);
