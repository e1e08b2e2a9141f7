#include "editing/skeleton.h"
#include "panels/panel.h"
#include "run/run-panel.h"

#include <glib/gi18n.h>

static bool is_input(const ThElement *element)
{
    return element->tag == TH_TAG_ARG && !g_str_equal(th_element_text_of(element, "intent"), "out");
}

static void on_changed(GtkEditable *entry, ThElement *arg)
{
    g_hash_table_insert(th_project_around(GTK_WIDGET(entry))->inputs, arg,
                        g_strdup(gtk_editable_get_text(entry)));
}

static void on_file_chosen(GtkWidget *entry, const char *path)
{
    gtk_editable_set_text(GTK_EDITABLE(entry), path);
    gtk_editable_set_position(GTK_EDITABLE(entry), -1);
}

static void browse(GtkWidget *entry)
{
    th_choose_file(entry, (ThFileRequest){_("Choose an Array"), _("NumPy and CSV Files"), "npy csv"},
                   on_file_chosen);
}

static void on_activate(GtkWidget *entry)
{
    gtk_widget_activate_action(entry, "win.run", NULL);
}

static GtkWidget *new_field(ThProject *project, ThElement *arg)
{
    bool is_array = th_element_get(arg, "shape");
    const char *value = g_hash_table_lookup(project->inputs, arg);
    g_autofree char *type = th_declaration_type(arg);
    const char *placeholder = th_element_get(arg, "default") ? th_element_get(arg, "default")
                              : is_array                     ? _(".npy or .csv file")
                                                             : type;
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", value ? value : "", "placeholder-text",
                                    placeholder, "tooltip-text", type, "hexpand", TRUE, "width-chars", 6,
                                    "max-width-chars", 6, "name", "input", NULL);

    th_set_accessible_label(entry, th_element_text_of(arg, "name"));
    g_signal_connect(entry, "changed", G_CALLBACK(on_changed), arg);
    g_signal_connect(entry, "activate", G_CALLBACK(on_activate), NULL);
    if (!is_array)
        return entry;
    GtkWidget *button = th_icon_button_new("document-open-symbolic", _("Choose an Array"));
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(browse), entry);
    return th_row_of(entry, button);
}

static GtkWidget *build(ThProject *project)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 12, NULL);
    int row = 0;

    TH_FOR_CHILDREN (arg, project->program->root) {
        if (!is_input(arg))
            continue;
        GtkWidget *label = th_label_new(th_element_get(arg, "name"), NULL);
        gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_END);
        gtk_grid_attach(grid, label, 0, row, 1, 1);
        gtk_grid_attach(grid, new_field(project, arg), 1, row++, 1, 1);
    }
    return GTK_WIDGET(grid);
}

static void summarise(ThProject *project, GString *summary)
{
    TH_FOR_CHILDREN (arg, project->program->root) {
        g_autofree char *type = is_input(arg) ? th_declaration_type(arg) : NULL;
        if (type)
            g_string_append_printf(summary, "%p %s %s %s\n", (void *)arg, th_element_text_of(arg, "name"),
                                   type, th_element_text_of(arg, "default"));
    }
}

GtkWidget *th_inputs_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}

void th_inputs_add_options(ThProject *project, GStrvBuilder *command)
{
    TH_FOR_CHILDREN (arg, project->program->root) {
        const char *value = is_input(arg) ? g_hash_table_lookup(project->inputs, arg) : NULL;
        if (!value || !value[0])
            continue;
        g_autofree char *binding = g_strconcat(th_element_text_of(arg, "name"), "=", value, NULL);
        g_strv_builder_add_many(command, th_element_get(arg, "shape") ? "--in" : "--set", binding, NULL);
    }
}
