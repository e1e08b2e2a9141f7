/* Adding labelled rows to a form. */
#include "panels/form.h"

void th_form_add(const ThForm *form, const char *label, GtkWidget *field)
{
    gtk_box_append(form->box, th_column_of(th_label_new(label, "caption-heading"), field));
}

void th_form_add_text(const ThForm *form, const char *attribute, const char *label, const char *placeholder)
{
    th_form_add(form, label, th_text_field_new(form->project, form->element, attribute, label, placeholder));
}

void th_form_add_name(const ThForm *form, const char *attribute, const char *label)
{
    th_form_add(form, label, th_name_field_new(form->project, form->element, attribute, label));
}

void th_form_add_choice(const ThForm *form, const char *attribute, const char *label,
                        const char *const *choices, const char *none)
{
    th_form_add(form, label,
                th_choice_field_new(form->project, form->element, attribute, label, choices, none));
}

GtkWidget *th_form_add_command(const ThForm *form, const char *label, const char *action)
{
    GtkWidget *button = gtk_button_new_with_mnemonic(label);

    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
    gtk_box_append(form->box, button);
    return button;
}

void th_form_follow(const ThForm *form, GtkWidget *widget, void (*update)(GtkWidget *widget))
{
    g_object_set_data(G_OBJECT(widget), "element", form->element);
    g_signal_connect_object(form->project, "changed", G_CALLBACK(update), widget, G_CONNECT_SWAPPED);
    update(widget);
}

void th_form_add_heading(const ThForm *form, const char *title, GtkWidget *button)
{
    gtk_box_append(form->box, th_row_of(th_line_new(title, "heading"), button));
}

void th_form_add_hint(const ThForm *form, const char *text)
{
    gtk_box_append(form->box, th_paragraph_new(text, "dim-label caption"));
}
