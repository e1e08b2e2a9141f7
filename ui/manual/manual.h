/* The window in which the installed manual is read. */
#pragma once

#include <gtk/gtk.h>

/* The names of the pages' files, without ".md", in the order for reading. */
extern const char *const th_manual_pages[];

/* There is one such window. `link` is as in a page: "editor.md", or "editor.md#code". */
GtkWindow *th_show_manual(GtkApplication *application, const char *link);
