/* A result that is no array of numbers, shown in place as an image, a table or text. */
#pragma once

#include "views/parts.h"

GtkWidget *th_document_view_new(ThWatch *watch);

/* The user chooses among several. An empty path is no file, and a directory stands for the files in it. */
void th_document_view_show_files(GtkWidget *view, const char *title, const char *const *paths);
/* `name` is the one to save it as, and tells whether it is a table. */
void th_document_view_show_bytes(GtkWidget *view, const char *title, const char *name, GBytes *bytes);
