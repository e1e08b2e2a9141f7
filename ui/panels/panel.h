/* A view whose widgets are made from the project. They are made again only when its summary changes, so a
 * field is not destroyed while the user types in it. */
#pragma once

#include "panels/widgets.h"
#include "project/project.h"

#define TH_TYPE_PANEL (th_panel_get_type())
G_DECLARE_FINAL_TYPE(ThPanel, th_panel, TH, PANEL, AdwBin)

GtkWidget *th_panel_new(ThProject *project, void (*summarise)(ThProject *project, GString *summary),
                        GtkWidget *(*build)(ThProject *project));
/* Does now what would otherwise wait for an idle moment. */
void th_panel_update(ThPanel *self);

/* The project of the panel that the widget is in. */
ThProject *th_project_around(GtkWidget *widget);

/* Has the button call `action` with the element, and commit. */
GtkWidget *th_on_click(GtkWidget *button, ThElement *element,
                       void (*action)(ThProject *project, ThElement *element));
GtkWidget *th_delete_button_new(ThElement *element);

GtkWidget *th_conflict_bar_new(ThProject *project);
GtkWidget *th_inspector_new(ThProject *project);
GtkWidget *th_outline_new(ThProject *project);
GtkWidget *th_problems_new(ThProject *project);

/* Declares something under a name that is free. */
ThElement *th_add_declaration(ThProject *project, ThElement *parent, ThTag tag, const char *stem);
