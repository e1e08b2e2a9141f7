/* A page of Markdown as widgets. */
#pragma once

#include <gtk/gtk.h>

/* Pictures are found from `directory`. Each heading is named by its anchor, such as "where-it-runs". A link
 * activates the action "manual.follow". */
GtkWidget *th_markdown_new(const char *text, const char *directory);
