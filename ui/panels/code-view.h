/* The page on which the program's sources are edited. */
#pragma once

#include "project/project.h"

#define TH_TYPE_CODE_VIEW (th_code_view_get_type())
G_DECLARE_FINAL_TYPE(ThCodeView, th_code_view, TH, CODE_VIEW, GtkBox)

GtkWidget *th_code_view_new(ThProject *project);

/* The buffer is a source's or a script's. `line` counts from 1; 0 leaves the cursor where it is. */
void th_code_view_show(ThCodeView *self, GtkSourceBuffer *buffer, int line);
/* For a narrow place: it drops the buttons that make new sources. */
void th_code_view_make_compact(ThCodeView *self);
void th_code_view_focus_text(ThCodeView *self);
