/* Widgets that show one attribute of an element, and edit it. Each is named after its attribute, and `label`
 * is what assistive tools call it. */
#pragma once

#include "panels/widgets.h"
#include "project/project.h"

/* Edits as one types, and shows the attribute's problems. Empty text removes an optional attribute. */
GtkWidget *th_text_field_new(ThProject *project, ThElement *element, const char *attribute, const char *label,
                             const char *placeholder);
/* Renames, with every use, on Enter or on leaving the field. */
GtkWidget *th_name_field_new(ThProject *project, ThElement *element, const char *attribute,
                             const char *label);
/* With `none`, that is the first choice, and stands for no attribute. */
GtkWidget *th_choice_field_new(ThProject *project, ThElement *element, const char *attribute,
                               const char *label, const char *const *choices, const char *none);
GtkWidget *th_flag_field_new(ThProject *project, ThElement *element, const char *attribute,
                             const char *label);
GtkWidget *th_description_field_new(ThProject *project, ThElement *element);

/* A number for th_project_commit() that nothing else has. */
guint th_new_gesture(void);
/* An entry takes Ctrl+Z for itself, even if it keeps no history. */
void th_leave_undo_to_window(GtkWidget *field);

/* completion.c. Goes under the entry: the names that could finish the word at the cursor, of which Tab takes
 * the first, and the signature of the routine that is being called. */
GtkWidget *th_completion_new(ThProject *project, ThElement *element, GtkWidget *entry);
