/* The popover with a field for each input, and the options that those become. */
#include "run/inputs.h"

#include "editing/skeleton.h"
#include "model/paths.h"
#include "panels/panel.h"

#include <glib/gi18n.h>

static bool is_input(const ThElement *element)
{
    return element->tag == TH_TAG_ARG && !g_str_equal(th_element_text_of(element, "intent"), "out");
}

static const char *value_of(ThProject *project, const ThElement *arg)
{
    const char *value = is_input(arg) ? g_hash_table_lookup(project->inputs, arg) : NULL;
    return value && value[0] ? value : NULL;
}

static GtkMenuButton *button_of(GtkWidget *entry)
{
    return GTK_MENU_BUTTON(gtk_widget_get_ancestor(entry, GTK_TYPE_MENU_BUTTON));
}

static void drop_down_at(GtkWidget *entry)
{
    gtk_menu_button_popup(button_of(entry));
    gtk_widget_grab_focus(entry);
}

static void on_changed(GtkEditable *entry, ThElement *arg)
{
    g_hash_table_insert(th_project_around(GTK_WIDGET(entry))->inputs, arg,
                        g_strdup(gtk_editable_get_text(entry)));
    th_project_state_changed(th_project_around(GTK_WIDGET(entry)));
}

static void on_file_chosen(GtkWidget *entry, const char *path)
{
    gtk_editable_set_text(GTK_EDITABLE(entry), path);
    drop_down_at(entry);
    gtk_editable_set_position(GTK_EDITABLE(entry), -1);
}

/* An object is read from its pickle. */
static bool takes_files(const ThElement *arg)
{
    const char *type = th_element_text_of(arg, "type");
    return g_str_equal(type, "file") || g_str_equal(type, "object");
}

static void browse(GtkWidget *entry)
{
    gtk_menu_button_popdown(button_of(entry));
    th_choose_file(entry,
                   takes_files(g_object_get_data(G_OBJECT(entry), "arg"))
                       ? (ThFileRequest){_("Choose a File")}
                       : (ThFileRequest){_("Choose an Array"), _("Arrays, Tables and Data Sets"),
                                         "npy csv nc h5 hdf5 npz"},
                   on_file_chosen);
}

/* An array takes the files in it. */
static void on_folder_chosen(GtkWidget *entry, const char *path)
{
    g_autofree char *escaped = th_escape_wildcards(path);
    g_autofree char *pattern = g_build_filename(escaped, "*", NULL);

    on_file_chosen(entry,
                   th_element_get(g_object_get_data(G_OBJECT(entry), "arg"), "shape") ? pattern : path);
}

static void browse_folders(GtkWidget *entry)
{
    gtk_menu_button_popdown(button_of(entry));
    th_choose_file(entry, (ThFileRequest){_("Choose a Folder"), .is_folder = true}, on_folder_chosen);
}

static void on_activate(GtkWidget *entry)
{
    gtk_menu_button_popdown(button_of(entry));
    gtk_widget_activate_action(entry, "run.again", NULL);
}

static GtkWidget *new_field(ThProject *project, ThElement *arg)
{
    bool is_array = th_element_get(arg, "shape");
    const char *value = g_hash_table_lookup(project->inputs, arg);
    g_autofree char *type = th_declaration_type(arg);
    const char *placeholder = th_element_get(arg, "default") ? th_element_get(arg, "default")
                              : takes_files(arg) ? (is_array ? "data/*.csv" : _("a file or a folder"))
                              : is_array         ? _("[1, 2, 3], or a file")
                                                 : type;
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "text", value ? value : "", "placeholder-text", placeholder,
                     "tooltip-text", type, "hexpand", TRUE, "width-chars", 18, "name", "input", NULL);

    th_set_accessible_label(entry, th_element_text_of(arg, "name"));
    g_object_set_data(G_OBJECT(entry), "arg", arg);
    g_signal_connect(entry, "changed", G_CALLBACK(on_changed), arg);
    g_signal_connect(entry, "activate", G_CALLBACK(on_activate), NULL);
    if (!is_array && !takes_files(arg))
        return entry;
    GtkWidget *button = th_icon_button_new("document-open-symbolic",
                                           takes_files(arg) ? _("Choose a File") : _("Choose an Array"));
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(browse), entry);
    if (!takes_files(arg))
        return th_row_of(entry, button);
    GtkWidget *folder = th_icon_button_new("folder-symbolic", _("Choose a Folder"));
    g_signal_connect_swapped(folder, "clicked", G_CALLBACK(browse_folders), entry);
    return th_row_of(entry, button, folder);
}

static GtkWidget *build(ThProject *project)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12, NULL);
    int row = 0;

    TH_FOR_CHILDREN (arg, project->program->root) {
        if (!is_input(arg))
            continue;
        GtkWidget *label = th_label_new(th_element_get(arg, "name"), NULL);
        gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_END);
        gtk_grid_attach(grid, label, 0, row, 1, 1);
        gtk_grid_attach(grid, new_field(project, arg), 1, row++, 1, 1);
    }
    gtk_grid_attach(grid,
                    th_label_new(row > 0 ? _("Press Enter to run") : _("The program has no inputs"),
                                 row > 0 ? "dim-label caption" : "dim-label"),
                    row > 0, row, 1, 1);
    return th_padded(GTK_WIDGET(grid), 6);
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

GtkWidget *th_inputs_button_new(ThProject *project)
{
    GtkWidget *scroller = th_scroller_new(th_panel_new(project, summarise, build));

    g_object_set(scroller, "propagate-natural-height", TRUE, "propagate-natural-width", TRUE,
                 "max-content-height", 480, NULL);
    return g_object_new(GTK_TYPE_MENU_BUTTON, "label", _("Inputs"), "focus-on-click", FALSE, "popover",
                        g_object_new(GTK_TYPE_POPOVER, "child", scroller, "has-arrow", FALSE, NULL), NULL);
}

/* Such an input takes its value from the array's file. */
static bool is_extent(const ThElement *scalar)
{
    TH_FOR_CHILDREN (arg, scalar->parent) {
        g_auto(GStrv) extents = g_strsplit(is_input(arg) ? th_element_text_of(arg, "shape") : "", ",", -1);
        for (char **extent = extents; *extent; extent++) {
            if (g_str_equal(g_strstrip(*extent), th_element_text_of(scalar, "name")))
                return true;
        }
    }
    return false;
}

static GtkWidget *find_field(GtkWidget *top, const ThElement *arg)
{
    GtkWidget *found = g_object_get_data(G_OBJECT(top), "arg") == arg ? top : NULL;

    for (GtkWidget *child = gtk_widget_get_first_child(top); child && !found;
         child = gtk_widget_get_next_sibling(child))
        found = find_field(child, arg);
    return found;
}

bool th_inputs_ask_for_missing(GtkWidget *button, ThProject *project)
{
    TH_FOR_CHILDREN (arg, project->program->root) {
        if (!is_input(arg) || value_of(project, arg) || th_element_get(arg, "default") || is_extent(arg))
            continue;
        th_panel_update(TH_PANEL(th_find_widget(button, "ThPanel")));
        drop_down_at(find_field(button, arg));
        return true;
    }
    return false;
}

/* A small array may be typed out instead. */
static bool is_file(const ThElement *arg, const char *value)
{
    if (takes_files(arg) || !th_element_get(arg, "shape"))
        return takes_files(arg);
    if (g_str_equal(th_element_text_of(arg, "type"), "string"))
        return g_regex_match_simple("^[^[,]*\\.(csv|np[yz]|nc|h5|hdf5)(:.*)?$", value, G_REGEX_CASELESS, 0);
    return !g_regex_match_simple("^\\s*(\\[|(linspace|logspace|arange)\\()|^[-+.,\\deE\\s]+$", value, 0, 0);
}

char **th_inputs_list(ThProject *project, bool of_files)
{
    GPtrArray *bindings = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    TH_FOR_CHILDREN (arg, project->program->root) {
        const char *value = value_of(project, arg);
        if (value && is_file(arg, value) == of_files)
            g_ptr_array_add(bindings, g_strconcat(th_element_text_of(arg, "name"), "=", value, NULL));
    }
    return (char **)g_ptr_array_free(bindings, FALSE);
}

void th_inputs_add_options(ThProject *project, GStrvBuilder *command)
{
    for (int of_files = 0; of_files < 2; of_files++) {
        g_auto(GStrv) bindings = th_inputs_list(project, of_files);
        for (char **binding = bindings; *binding; binding++)
            g_strv_builder_add_many(command, of_files ? "--in" : "--set", *binding, NULL);
    }
}
