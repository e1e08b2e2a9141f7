/* Small things that all the panels need. `classes` are CSS classes, separated by spaces, or NULL. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>

GtkWidget *th_label_new(const char *text, const char *classes);
/* One is cut short, and the other wraps. */
GtkWidget *th_line_new(const char *text, const char *classes);
GtkWidget *th_paragraph_new(const char *text, const char *classes);
/* A label takes long to lay out much text, and a compiler's first messages are those that matter. */
void th_label_set_start(GtkLabel *label, const char *text);
GtkWidget *th_icon_button_new(const char *icon, const char *label);
GtkWidget *th_scroller_new(GtkWidget *child);
/* For a scroller that has no size yet. It will go as near to the value as it can. */
void th_scroll_when_sized(GtkAdjustment *adjustment, double value);

/* A box of the widgets, up to a NULL. */
GtkWidget *th_box_of(GtkOrientation orientation, int spacing, ...) G_GNUC_NULL_TERMINATED;
#define th_row_of(...) th_box_of(GTK_ORIENTATION_HORIZONTAL, 6, __VA_ARGS__, NULL)
#define th_column_of(...) th_box_of(GTK_ORIENTATION_VERTICAL, 4, __VA_ARGS__, NULL)
GtkWidget *th_padded(GtkWidget *widget, int margin);

void th_set_accessible_label(GtkWidget *widget, const char *label);
void th_set_css_class(GtkWidget *widget, const char *name, bool on);
/* How much a window enlarges its type, for the widgets in it that draw their own. */
void th_set_text_scale(GtkWindow *window, double scale);
double th_get_text_scale(GtkWidget *widget);
/* `keys` are as for gtk_shortcut_trigger_parse_string(). They work while the focus is within the widget. */
void th_add_shortcut(GtkWidget *widget, const char *keys, GtkShortcutFunc callback);
/* GTK 4.8 leaves the focus in a menu that closes from a submenu, and then no key works. */
void th_return_focus_after(GtkWidget *menu);
/* In GTK 4.8 a GtkPaned with a hidden child still takes the clicks where its handle was. This mends all those
 * from `top` down. */
void th_disarm_hidden_handles(GtkWidget *top);
void th_remove_children(GtkWidget *box);
/* The first widget, from `top` down, with that name. */
GtkWidget *th_find_widget(GtkWidget *top, const char *name);

AdwMessageDialog *th_show_message(GtkWidget *near, const char *heading, const char *text);
/* Only its first line. */
void th_show_error(GtkWidget *near, const char *heading, const GError *error);

typedef struct {
    const char *title;
    const char *filter_name, *suffixes; /* The suffixes are separated by spaces. NULL is for any file. */
    const char *save_as;                /* The name to offer, or NULL to open. */
    const char *beside;                 /* A file in whose folder to start, or NULL for the current one. */
    bool is_folder;
} ThFileRequest;

/* The name to offer for a file that is made from a program: "pi.svg" for "pi.thence". */
char *th_name_like(const char *program_path, const char *suffix);

/* Calls back only if a file is chosen, and `owner` is still in a window. A name to save as that has no
 * suffix gets that of the name offered. */
void th_choose_file(GtkWidget *owner, ThFileRequest request,
                    void (*chosen)(GtkWidget *owner, const char *path));
