/* What the program declares. Choosing a row puts it in the inspector. */
#include "editing/names.h"
#include "editing/skeleton.h"
#include "model/paths.h"
#include "panels/panel.h"

#include <glib/gi18n.h>

typedef enum { INPUTS, OUTPUTS, VARIABLES, ROUTINES, SOURCES, LIBRARIES, OPTIONS, N_SECTIONS } Section;

#define BIT(tag) (1U << TH_TAG_##tag)

static const struct {
    const char *title, *adding, *stem;
    ThTag tag; /* What its button adds. */
    unsigned other_tags;
} sections[] = {
    {N_("Inputs"), N_("Add Input"), "n", TH_TAG_ARG},
    {N_("Outputs"), N_("Add Output"), "result", TH_TAG_ARG},
    {N_("Variables"), N_("Add Variable"), "x", TH_TAG_VARIABLE},
    {N_("Routines"), N_("Add Routine"), "routine", TH_TAG_ROUTINE, BIT(SETUP)},
    {N_("Sources"), N_("Add Source"), NULL, TH_TAG_SOURCE, BIT(ATTACH)},
    {N_("Libraries"), N_("Add Library"), "lapack", TH_TAG_LIBRARY, BIT(USE)},
    {N_("Build Options"), N_("Add Compiler Flags"), NULL, TH_TAG_FLAGS, BIT(INCLUDE) | BIT(DEFINE)},
};

/* What a section's menu adds besides. Without a value, the user chooses a file for the attribute. */
typedef struct {
    Section section;
    const char *label;
    ThTag tag;
    const char *attribute, *value;
    bool is_folder;
} Extra;

static const Extra extras[] = {
    {ROUTINES, N_("Add Python Routine"), TH_TAG_ROUTINE, "language", "python"},
    {ROUTINES, N_("Add Shell Routine"), TH_TAG_ROUTINE, "language", "shell"},
    {ROUTINES, N_("Call Another Program…"), TH_TAG_ROUTINE, "graph"},
    {ROUTINES, N_("Add Setup for Each Worker"), TH_TAG_SETUP, "call", ""},
    {SOURCES, N_("Attach a File for Scripts…"), TH_TAG_ATTACH, "file"},
    {SOURCES, N_("Attach a Folder for Scripts…"), TH_TAG_ATTACH, "file", .is_folder = true},
    {LIBRARIES, N_("Use BLAS"), TH_TAG_USE, "name", "blas"},
    {LIBRARIES, N_("Use LAPACK"), TH_TAG_USE, "name", "lapack"},
    {LIBRARIES, N_("Use Another Program’s Routines…"), TH_TAG_USE, "file"},
    {OPTIONS, N_("Add Include Path"), TH_TAG_INCLUDE, "directory", "include"},
    {OPTIONS, N_("Add Define"), TH_TAG_DEFINE, "name", "NDEBUG"},
};

static ThElement *parent_of(ThProject *project, Section section)
{
    return section == VARIABLES ? th_project_graph(project) : project->program->root;
}

static bool belongs(const ThElement *element, Section section)
{
    const char *intent = th_element_text_of(element, "intent");

    /* An inout is both an input and an output. */
    return (element->tag == sections[section].tag || sections[section].other_tags >> element->tag & 1) &&
           (section == OUTPUTS ? g_str_has_suffix(intent, "out") : !g_str_equal(intent, "out"));
}

static const char *name_of(const ThElement *element)
{
    static const char *const attributes[] = {"name", "file", "directory", "value"};

    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (th_element_get(element, attributes[i]))
            return th_element_get(element, attributes[i]);
    }
    return th_element_text_of(element, "call");
}

static char *detail_of(const ThElement *element)
{
    if (element->tag == TH_TAG_SOURCE || element->tag == TH_TAG_LIBRARY)
        return g_strdup(th_element_text_of(element, "arch"));
    if (element->tag == TH_TAG_ROUTINE)
        return g_strdup(th_routine_kind(element));
    return th_element_get(element, "type") ? th_declaration_type(element) : g_strdup(element->name);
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
                       (ThFileRequest){_("Add Source"), _("C, C++, Fortran and Python"), TH_SOURCE_SUFFIXES,
                                       .beside = th_project_saved_path(project)},
                       on_source_chosen);
        return;
    }
    if (section == OPTIONS) {
        edit(button,
             th_edit_add(project->history, project->program->root, TH_TAG_FLAGS, "value", "-O3", NULL));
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

static void add_extra(GtkWidget *panel, const char *value)
{
    const Extra *extra = g_object_get_data(G_OBJECT(panel), "extra");
    ThProject *project = th_project_around(panel);
    ThElement *root = project->program->root;
    g_autofree char *stem = extra->tag != TH_TAG_ROUTINE ? NULL
                            : extra->value               ? g_strdup(sections[ROUTINES].stem)
                                                         : th_name_for_file(value);
    g_autofree char *text =
        extra->value ? g_strdup(value) : th_path_relative_to(project->program->path, value);
    ThElement *element = stem ? th_add_declaration(project, root, extra->tag, stem)
                              : th_edit_add(project->history, root, extra->tag, NULL);

    th_edit_set(project->history, element, extra->attribute, text);
    edit(panel, element);
}

static void on_extra(GtkWidget *button, const Extra *extra)
{
    GtkWidget *panel = gtk_widget_get_ancestor(button, TH_TYPE_PANEL);

    gtk_popover_popdown(GTK_POPOVER(gtk_widget_get_ancestor(button, GTK_TYPE_POPOVER)));
    g_object_set_data(G_OBJECT(panel), "extra", (void *)extra);
    if (extra->value)
        add_extra(panel, extra->value);
    else if (extra->tag == TH_TAG_ATTACH)
        th_choose_file(panel,
                       (ThFileRequest){extra->is_folder ? _("Attach a Folder") : _("Attach a File"),
                                       .beside = th_project_saved_path(th_project_around(panel)),
                                       .is_folder = extra->is_folder},
                       add_extra);
    else
        th_choose_file(panel,
                       (ThFileRequest){_("Choose a Program"), _("Thence Programs"), "thence",
                                       .beside = th_project_saved_path(th_project_around(panel))},
                       add_extra);
}

/* NULL if the section has nothing more to offer. */
static GtkWidget *new_menu(Section section)
{
    GtkWidget *list = NULL;

    for (const Extra *extra = extras; extra < extras + G_N_ELEMENTS(extras); extra++) {
        if (extra->section != section)
            continue;
        GtkWidget *item = g_object_new(GTK_TYPE_BUTTON, "child", th_label_new(_(extra->label), "body"),
                                       "has-frame", FALSE, NULL);
        list = list ? list : gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
        g_signal_connect(item, "clicked", G_CALLBACK(on_extra), (void *)extra);
        gtk_box_append(GTK_BOX(list), item);
    }
    if (!list)
        return NULL;

    g_autofree char *label = g_strdup_printf(_("More for %s"), _(sections[section].title));
    GtkWidget *menu = g_object_new(
        GTK_TYPE_MENU_BUTTON, "icon-name", "view-more-symbolic", "has-frame", FALSE, "tooltip-text", label,
        "popover", g_object_new(GTK_TYPE_POPOVER, "child", list, "has-arrow", FALSE, NULL), NULL);
    th_set_accessible_label(menu, label);
    return menu;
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
        GtkWidget *heading = th_box_of(GTK_ORIENTATION_HORIZONTAL, 0,
                                       th_line_new(_(sections[section].title), "caption-heading dim-label"),
                                       new_menu(section), NULL);
        gtk_box_append(GTK_BOX(heading), add);
        gtk_box_append(GTK_BOX(box), heading);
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
