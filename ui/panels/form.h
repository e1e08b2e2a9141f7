/* The inspector's form for one element, while it is being filled. */
#pragma once

#include "panels/fields.h"
#include "panels/panel.h"

typedef struct {
    ThProject *project;
    ThElement *element;
    GtkBox *box;
} ThForm;

void th_form_add(const ThForm *form, const char *label, GtkWidget *field);
void th_form_add_text(const ThForm *form, const char *attribute, const char *label, const char *placeholder);
void th_form_add_name(const ThForm *form, const char *attribute, const char *label);
void th_form_add_choice(const ThForm *form, const char *attribute, const char *label,
                        const char *const *choices, const char *none);
void th_form_add_hint(const ThForm *form, const char *text);
void th_form_add_heading(const ThForm *form, const char *title, GtkWidget *button);
GtkWidget *th_form_add_command(const ThForm *form, const char *label, const char *action);
/* Keeps a widget up to date with what is typed, which building the form anew would interrupt. The widget
 * has the form's element as its data "element". */
void th_form_follow(const ThForm *form, GtkWidget *widget, void (*update)(GtkWidget *widget));

/* form-steps.c */
void th_form_fill_step(const ThForm *form);
void th_form_add_call(const ThForm *form, const char *placeholder);
bool th_arc_leads_to(const ThElement *arc, const ThElement *step);

/* form-arguments.c */
void th_form_add_arguments(const ThForm *form);

/* form-declarations.c. For all that a program holds beside its steps. */
void th_form_fill_declaration(const ThForm *form);
/* A routine's args or dependencies, a body's variables or a fan's reductions. */
void th_form_add_members(const ThForm *form, ThTag tag);
