/* A form for whatever is selected, or for the program when nothing is. */
#include "canvas/canvas.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "editing/steps.h"
#include "language/check.h"
#include "panels/fields.h"
#include "panels/panel.h"

#include <glib/gi18n.h>

typedef struct {
    ThProject *project;
    ThElement *element;
    GtkBox *box;
} Form;

static void add(const Form *form, const char *label, GtkWidget *field)
{
    gtk_box_append(form->box, th_column_of(th_label_new(label, "caption-heading"), field));
}

static void add_text(const Form *form, const char *attribute, const char *label, const char *placeholder)
{
    add(form, label, th_text_field_new(form->project, form->element, attribute, label, placeholder));
}

static void add_name(const Form *form, const char *attribute, const char *label)
{
    add(form, label, th_name_field_new(form->project, form->element, attribute, label));
}

static void add_choice(const Form *form, const char *attribute, const char *label, const char *const *choices,
                       const char *none)
{
    add(form, label, th_choice_field_new(form->project, form->element, attribute, label, choices, none));
}

static GtkWidget *add_command(const Form *form, const char *label, const char *action)
{
    GtkWidget *button = gtk_button_new_with_mnemonic(label);

    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
    gtk_box_append(form->box, button);
    return button;
}

/* Keeps a widget up to date with what is typed, which building the form anew would interrupt. */
static void follow(const Form *form, GtkWidget *widget, void (*update)(GtkWidget *widget))
{
    g_object_set_data(G_OBJECT(widget), "element", form->element);
    g_signal_connect_object(form->project, "changed", G_CALLBACK(update), widget, G_CONNECT_SWAPPED);
    update(widget);
}

static void show_if_routine_is_called(GtkWidget *widget)
{
    const ThElement *node = g_object_get_data(G_OBJECT(widget), "element");
    gtk_widget_set_visible(widget, node->parent && th_routine_of(node));
}

static void show_if_module_applies(GtkWidget *widget)
{
    const ThElement *routine = g_object_get_data(G_OBJECT(widget), "element");
    gtk_widget_set_visible(widget, th_routine_is_fortran(routine) || th_element_get(routine, "module"));
}

static void show_if_default_applies(GtkWidget *widget)
{
    const ThElement *arg = g_object_get_data(G_OBJECT(widget), "element");
    bool is_scalar_input =
        !th_element_get(arg, "shape") && !g_str_equal(th_element_text_of(arg, "intent"), "out");

    gtk_widget_set_visible(widget, is_scalar_input || th_element_get(arg, "default") ||
                                       gtk_widget_get_focus_child(widget));
}

static void add_heading(const Form *form, const char *title, GtkWidget *button)
{
    gtk_box_append(form->box, th_row_of(th_line_new(title, "heading"), button));
}

static void add_member(ThProject *project, ThElement *parent)
{
    th_add_declaration(project, parent, parent->tag == TH_TAG_ROUTINE ? TH_TAG_ARG : TH_TAG_VARIABLE, "x");
}

/* A routine's args, or a body's variables. */
static void add_members(const Form *form, ThTag tag)
{
    ThProject *project = form->project;
    bool are_args = tag == TH_TAG_ARG;

    add_heading(
        form, are_args ? _("Args") : _("Variables"),
        th_on_click(th_icon_button_new("list-add-symbolic", are_args ? _("Add Arg") : _("Add Variable")),
                    form->element, add_member));
    TH_FOR_CHILDREN (member, form->element) {
        if (member->tag != tag)
            continue;
        GtkWidget *last = are_args ? th_choice_field_new(project, member, "intent", _("Intent"),
                                                         th_intent_names + 1, th_intent_names[0])
                                   : th_text_field_new(project, member, "init", _("First Value"), "0");
        GtkWidget *card = th_column_of(
            th_row_of(th_name_field_new(project, member, "name", _("Name")),
                      th_choice_field_new(project, member, "type", _("Type"), th_type_names, NULL)),
            th_row_of(th_text_field_new(project, member, "shape", _("Shape"), _("scalar")), last,
                      th_delete_button_new(member)));
        gtk_widget_add_css_class(card, "member");
        gtk_box_append(form->box, card);
    }
}

static void on_predecessor_named(GtkEditable *entry, ThElement *step)
{
    ThProject *project = th_project_around(GTK_WIDGET(entry));

    TH_FOR_SUBTREE (other, th_project_graph(project)) {
        if (g_strcmp0(th_element_get(other, "id"), gtk_editable_get_text(entry)) != 0)
            continue;
        const char *refusal = th_arc_refusal(th_edit_connect(project->history, other, step));
        th_project_commit(project, 0);
        if (refusal)
            th_project_notice(project, "%s", refusal);
        return;
    }
    th_project_notice(project, _("No step is called “%s”"), gtk_editable_get_text(entry));
}

static bool leads_to(const ThElement *arc, const ThElement *step)
{
    return arc->tag == TH_TAG_ARC &&
           g_str_equal(th_element_text_of(arc, "to"), th_element_text_of(step, "id"));
}

static void add_predecessors(const Form *form)
{
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("Add a step by its name"), "name", "after", NULL);
    GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    TH_FOR_CHILDREN (arc, form->element->parent) {
        if (leads_to(arc, form->element))
            gtk_box_append(GTK_BOX(list), th_row_of(th_line_new(th_element_get(arc, "from"), NULL),
                                                    th_delete_button_new(arc)));
    }
    th_set_accessible_label(entry, _("Runs After"));
    g_signal_connect(entry, "activate", G_CALLBACK(on_predecessor_named), form->element);
    gtk_box_append(GTK_BOX(list), entry);
    add(form, _("Runs After"), list);
}

static void add_else(ThProject *project, ThElement *step)
{
    th_edit_add(project->history, step, TH_TAG_ELSE, NULL);
}

static void fill_step(const Form *form)
{
    ThTag tag = form->element->tag;

    add_name(form, "id", _("Name"));
    if (tag == TH_TAG_NODE) {
        add_text(form, "call", _("Call"), "y[i] = f(x, i)");
        follow(form, add_command(form, _("Open _Routine"), "win.open-selection"), show_if_routine_is_called);
    }
    if (tag >= TH_TAG_FAN && tag <= TH_TAG_PIPE) {
        add_name(form, "index", _("Index"));
        add_text(form, "range", _("Range"), tag == TH_TAG_LOOP ? _("no end") : "0:n");
    }
    if (tag == TH_TAG_LOOP)
        add_text(form, "while", _("While"), _("always"));
    if (tag == TH_TAG_IF)
        add_text(form, "test", _("Test"), "x > 0");
    if (tag == TH_TAG_IF && !th_element_child(form->element, TH_TAG_ELSE))
        gtk_box_append(form->box,
                       th_on_click(gtk_button_new_with_mnemonic(_("Add _Else")), form->element, add_else));
    add_predecessors(form);
}

static void fill_value(const Form *form)
{
    add_name(form, "name", _("Name"));
    add_choice(form, "type", _("Type"), th_type_names, NULL);
    add_text(form, "shape", _("Shape"), _("scalar"));
    if (form->element->tag == TH_TAG_VARIABLE) {
        add_text(form, "init", _("First Value"), "0");
        return;
    }
    add_choice(form, "intent", _("Intent"), th_intent_names + 1, th_intent_names[0]);
    add_text(form, "default", _("Default"), _("none"));
    follow(form, gtk_widget_get_last_child(GTK_WIDGET(form->box)), show_if_default_applies);
}

static void fill_routine(const Form *form)
{
    add_name(form, "name", _("Name"));
    Form pair = {form->project, form->element,
                 g_object_new(GTK_TYPE_BOX, "spacing", 6, "homogeneous", TRUE, NULL)};
    gtk_box_append(form->box, GTK_WIDGET(pair.box));
    add_choice(&pair, "language", _("Language"), th_language_names + 1, th_language_names[0]);
    add_choice(&pair, "returns", _("Returns"), th_type_names, _("nothing"));
    gtk_box_append(form->box, th_column_of(th_flag_field_new(form->project, form->element, "pure",
                                                             _("Pure: it may run early")),
                                           th_flag_field_new(form->project, form->element, "local",
                                                             _("Local: it runs here, once"))));
    add_command(form, _("Open _Routine"), "win.open-selection");
    add_members(form, TH_TAG_ARG);
    add_text(form, "time-limit", _("Time Limit in Seconds"), _("none"));
    add_text(form, "symbol", _("Name in the Source"), _("the same"));
    add_text(form, "module", _("Fortran Module"), _("none"));
    follow(form, gtk_widget_get_last_child(GTK_WIDGET(form->box)), show_if_module_applies);
}

static void add_architectures(const Form *form)
{
    const char *hint =
        form->element->tag == TH_TAG_SOURCE
            ? _("Such as “s390x i386”. On those hosts, its routines replace those of the sources for all.")
            : _("Such as “s390x i386”. It is linked only on those hosts.");

    add(form, _("Architectures"),
        th_column_of(th_text_field_new(form->project, form->element, "arch", _("Architectures"), _("all")),
                     th_paragraph_new(hint, "dim-label caption")));
}

static const char *title_of(const ThElement *element)
{
    static const char *const titles[TH_N_TAGS] = {
        [TH_TAG_PROGRAM] = N_("Program"),   [TH_TAG_SOURCE] = N_("Source"),
        [TH_TAG_LIBRARY] = N_("Library"),   [TH_TAG_ARG] = N_("Arg"),
        [TH_TAG_ROUTINE] = N_("Routine"),   [TH_TAG_GRAPH] = N_("Graph"),
        [TH_TAG_VARIABLE] = N_("Variable"), [TH_TAG_ARC] = N_("Arc"),
        [TH_TAG_THEN] = N_("Then"),         [TH_TAG_ELSE] = N_("Else"),
    };
    const char *intent = th_element_text_of(element, "intent");

    if (th_tag_is_step(element->tag))
        return th_step_title(element->tag);
    if (element->tag == TH_TAG_ARG && element->parent->tag == TH_TAG_PROGRAM)
        return g_str_equal(intent, "inout") ? _("Input and Output")
               : g_str_equal(intent, "out") ? _("Output")
                                            : _("Input");
    return titles[element->tag] ? _(titles[element->tag]) : element->name;
}

static void fill(const Form *form)
{
    ThTag tag = form->element->tag;
    bool stays = tag == TH_TAG_PROGRAM || tag == TH_TAG_GRAPH || tag == TH_TAG_THEN;

    add_heading(form, title_of(form->element), stays ? NULL : th_delete_button_new(form->element));
    if (th_tag_is_step(tag)) {
        fill_step(form);
    } else if (tag == TH_TAG_ARG || tag == TH_TAG_VARIABLE) {
        fill_value(form);
    } else if (tag == TH_TAG_ROUTINE) {
        fill_routine(form);
    } else if (tag == TH_TAG_PROGRAM || tag == TH_TAG_LIBRARY) {
        add_text(form, "name", _("Name"), tag == TH_TAG_LIBRARY ? _("As for pkg-config, or after -l") : NULL);
    } else if (tag == TH_TAG_SOURCE) {
        add_text(form, "file", _("File"), NULL);
        add_command(form, _("_Open"), "win.open-selection");
    } else if (tag == TH_TAG_ARC) {
        add_text(form, "from", _("From"), NULL);
        add_text(form, "to", _("To"), NULL);
    }
    if (tag == TH_TAG_SOURCE || tag == TH_TAG_LIBRARY)
        add_architectures(form);
    if (th_is_body(form->element))
        add_members(form, TH_TAG_VARIABLE);
    if (tag != TH_TAG_UNKNOWN && tag != TH_TAG_SOURCE && tag != TH_TAG_LIBRARY && tag != TH_TAG_ARC &&
        tag != TH_TAG_DESCRIPTION)
        add(form, _("Description"), th_description_field_new(form->project, form->element));
}

static void fill_several(const Form *form)
{
    guint count = form->project->selection->len;
    g_autofree char *title = g_strdup_printf(ngettext("%u Selected", "%u Selected", count), count);

    add_heading(form, title, NULL);
    add_command(form, _("Co_nnect in Order"), "graph.connect");
    add_command(form, _("Wrap in a _Fan"), "graph.wrap::fan");
    add_command(form, _("Wrap in a _Loop"), "graph.wrap::loop");
    add_command(form, _("_Delete"), "graph.delete");
}

static ThElement *subject_of(ThProject *project)
{
    return project->selection->len > 0 ? th_project_sole_selection(project) : project->program->root;
}

static GtkWidget *build(ThProject *project)
{
    Form form = {project, subject_of(project), GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 12))};

    (form.element ? fill : fill_several)(&form);
    return th_scroller_new(th_padded(GTK_WIDGET(form.box), 12));
}

static void summarise(ThProject *project, GString *summary)
{
    const ThElement *element = subject_of(project);

    g_string_append_printf(summary, "%p %u", (void *)element, project->selection->len);
    if (!element || !element->parent)
        return;
    g_string_append(summary, title_of(element));
    TH_FOR_CHILDREN (child, element) {
        if (child->tag == TH_TAG_ARG || child->tag == TH_TAG_VARIABLE || child->tag == TH_TAG_ELSE)
            g_string_append_printf(summary, " %p", (void *)child);
    }
    TH_FOR_CHILDREN (arc, element->parent) {
        if (th_tag_is_step(element->tag) && leads_to(arc, element))
            g_string_append_printf(summary, " %p %s", (void *)arc, th_element_text_of(arc, "from"));
    }
}

GtkWidget *th_inspector_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
