/* The network laboratory. It needs no program. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *th_lab_new(void);
