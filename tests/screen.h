/* The editor in this process, on an X server of its own, with real pointer and key events from xdotool. */
#pragma once

#include "support.h"
#include "window.h"

/* In place of test_init(). */
void screen_init(int *argc, char ***argv);

/* With NULL, the window shows the welcome page. */
ThWindow *screen_open(const char *path);
/* Writes it as p.thence first. */
ThWindow *screen_open_program(const char *declarations, const char *graph);
ThElement *screen_step(ThWindow *window, const char *id);
void screen_close_all(void);
void screen_focus(void *window);

/* Runs the main loop until the events so far have been handled and drawn. */
void screen_settle(void);
void screen_wait_a_moment(gint64 deadline, const char *condition);
#define AWAIT(condition)                                                                                     \
    for (gint64 deadline = g_get_monotonic_time() + (gint64)60 * G_USEC_PER_SEC; !(condition);)              \
    screen_wait_a_moment(deadline, #condition)

void xdotool(const char *format, ...) G_GNUC_PRINTF(1, 2);
void press(const char *keys);
void type(const char *text);

/* Points are the screen's. */
graphene_point_t widget_point(void *widget, graphene_point_t point);
void click_at(graphene_point_t point);
void double_click(graphene_point_t point);
void click_widget(void *widget);
/* The visible label with that text, or widget with that tooltip; or NULL. */
GtkWidget *find_text(void *top, const char *text);
GtkWidget *find_text_starting(void *top, const char *start);
/* Waits for it to appear. */
void click_text(void *top, const char *text);
/* Leaves the button down. */
void drag(graphene_point_t from, graphene_point_t to);
void drop(void);
void drop_file(ThWindow *window, const char *path);

/* Gives it the keyboard too. */
GtkWindow *await_dialog(void);
/* Answers a file chooser with a file of the current directory. */
void choose_file(const char *name);
/* Until the Run page's status starts so. */
void await_status(ThWindow *window, const char *start);
void run_and_await(ThWindow *window, const char *status);
void await_output(ThWindow *window, const char *start);
/* Gives the first input a value, and runs with it. */
void set_input(ThWindow *window, const char *value);

/* A digest of what the screen shows of the widget. */
guint pixels_of(void *widget);
/* With THENCE_TEST_SCREENSHOTS set to a directory, saves the screen there, for people to look at. */
void screenshot(const char *name);
