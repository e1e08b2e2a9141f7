/* What the program declares. Choosing a row puts it in the inspector. */
#include "editing/skeleton.h"
#include "panels/panel.h"

#include <glib/gi18n.h>

typedef enum { INPUTS, OUTPUTS, VARIABLES, ROUTINES, SOURCES, LIBRARIES, N_SECTIONS } Section;

static const struct {
    const char *title, *adding, *stem;
    ThTag tag;
} sections[] = {
    {N_("Inputs"), N_("Add Input"), "n", TH_TAG_ARG},
    {N_("Outputs"), N_("Add Output"), "result", TH_TAG_ARG},
    {N_("Variables"), N_("Add Variable"), "x", TH_TAG_VARIABLE},
    {N_("Routines"), N_("Add Routine"), "routine", TH_TAG_ROUTINE},
    {N_("Sources"), N_("Add Source"), NULL, TH_TAG_SOURCE},
    {N_("Libraries"), N_("Add Library"), "lapack", TH_TAG_LIBRARY},
};

static ThElement *parent_of(ThProject *project, Section section)
{
    return section == VARIABLES ? th_project_graph(project) : project->program->root;
}

static bool belongs(const ThElement *element, Section section)
{
    const char *intent = th_element_text_of(element, "intent");

    /* An inout is both an input and an output. */
    return element->tag == sections[section].tag &&
           (section == OUTPUTS ? g_str_has_suffix(intent, "out") : !g_str_equal(intent, "out"));
}

static const char *name_of(const ThElement *element)
{
    return th_element_text_of(element, element->tag == TH_TAG_SOURCE ? "file" : "name");
}

static char *detail_of(const ThElement *element)
{
    if (element->tag == TH_TAG_SOURCE || element->tag == TH_TAG_LIBRARY)
        return g_strdup(th_element_text_of(element, "arch"));
    return element->tag == TH_TAG_ROUTINE ? g_strdup(th_routine_is_fortran(element) ? "Fortran" : "C")
                                          : th_declaration_type(element);
}

static void edit(GtkWidget *widget, ThElement *element)
{
    ThProject *project = th_project_around(widget);

    th_project_commit(project, 0);
    th_project_select(project, element);
    gtk_widget_activate_action(
        widget, element->tag == TH_TAG_SOURCE ? "win.open-selection" : "win.edit-selection", NULL);
}

static void on_source_chosen(GtkWidget *panel, const char *path)
{
    edit(panel, th_project_add_source(th_project_around(panel), path));
}

static void on_add(GtkWidget *button, void *data)
{
    Section section = (Section)GPOINTER_TO_INT(data);
    ThProject *project = th_project_around(button);

    if (section == SOURCES) {
        th_choose_file(gtk_widget_get_ancestor(button, TH_TYPE_PANEL),
                       (ThFileRequest){_("Add Source"), _("C and Fortran"), "c f for ftn fpp f90 f95 f03 f08",
                                       .beside = th_project_saved_path(project)},
                       on_source_chosen);
        return;
    }
    ThElement *element = th_add_declaration(project, parent_of(project, section), sections[section].tag,
                                            sections[section].stem);
    if (section == INPUTS)
        th_edit_set(project->history, element, "type", "int32");
    if (section == OUTPUTS)
        th_edit_set(project->history, element, "intent", "out");
    edit(button, element);
}

static void on_row_activated(GtkWidget *list, GObject *row)
{
    ThElement *element = g_object_get_data(row, "element");

    th_project_select(th_project_around(list), element);
    if (element->tag == TH_TAG_SOURCE)
        gtk_widget_activate_action(list, "win.open-selection", NULL);
}

static void show_selection(GtkWidget *row, ThProject *project)
{
    th_set_css_class(row, "chosen",
                     g_hash_table_contains(project->selected, g_object_get_data(G_OBJECT(row), "element")));
}

static GtkWidget *new_row(ThProject *project, ThElement *element)
{
    g_autofree char *detail = detail_of(element);
    GtkWidget *name = th_label_new(name_of(element), NULL);
    GtkWidget *aside = th_line_new(detail, "dim-label caption");
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", th_row_of(name, aside), "tooltip-text",
                                  detail[0] ? detail : name_of(element), NULL);

    gtk_label_set_ellipsize(GTK_LABEL(name), PANGO_ELLIPSIZE_MIDDLE);
    gtk_label_set_xalign(GTK_LABEL(aside), 1);
    g_object_set_data(G_OBJECT(row), "element", element);
    g_signal_connect_object(project, "selection-changed", G_CALLBACK(show_selection), row, G_CONNECT_SWAPPED);
    show_selection(row, project);
    return row;
}

static GtkWidget *build(ThProject *project)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    gtk_widget_add_css_class(box, "outline");
    for (int section = 0; section < N_SECTIONS; section++) {
        GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
        GtkWidget *add = th_icon_button_new("list-add-symbolic", _(sections[section].adding));

        TH_FOR_CHILDREN (element, parent_of(project, section)) {
            if (belongs(element, section))
                gtk_list_box_append(GTK_LIST_BOX(list), new_row(project, element));
        }
        gtk_widget_set_visible(list, gtk_widget_get_first_child(list) != NULL);
        gtk_widget_add_css_class(list, "navigation-sidebar");
        th_set_accessible_label(list, _(sections[section].title));
        g_signal_connect(list, "row-activated", G_CALLBACK(on_row_activated), NULL);
        g_signal_connect(add, "clicked", G_CALLBACK(on_add), GINT_TO_POINTER(section));
        gtk_box_append(GTK_BOX(box),
                       th_row_of(th_line_new(_(sections[section].title), "caption-heading dim-label"), add));
        gtk_box_append(GTK_BOX(box), list);
    }
    return th_scroller_new(box);
}

static void summarise(ThProject *project, GString *summary)
{
    for (int section = 0; section < N_SECTIONS; section++) {
        TH_FOR_CHILDREN (element, parent_of(project, section)) {
            g_autofree char *detail = belongs(element, section) ? detail_of(element) : NULL;
            if (detail)
                g_string_append_printf(summary, "%d %p %s %s\n", section, (void *)element, name_of(element),
                                       detail);
        }
    }
}

GtkWidget *th_outline_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
