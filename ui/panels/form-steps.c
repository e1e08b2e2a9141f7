/* The forms of nodes, blocks and arcs. */
#include "canvas/canvas.h"
#include "editing/names.h"
#include "editing/steps.h"
#include "panels/form.h"

#include <glib/gi18n.h>

static void show_what_opens(GtkWidget *button)
{
    const ThElement *node = g_object_get_data(G_OBJECT(button), "element");
    const ThElement *routine = node->parent ? th_routine_of(node) : NULL;

    gtk_widget_set_visible(button, routine != NULL);
    gtk_button_set_label(GTK_BUTTON(button), routine && th_element_get(routine, "graph")
                                                 ? _("Step Into G_raph")
                                                 : _("Open _Routine"));
}

void th_form_add_call(const ThForm *form, const char *placeholder)
{
    th_form_add_text(form, "call", _("Call"), placeholder);
    th_form_add_arguments(form);
    th_form_follow(form, th_form_add_command(form, "", "win.open-selection"), show_what_opens);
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

bool th_arc_leads_to(const ThElement *arc, const ThElement *step)
{
    return arc->tag == TH_TAG_ARC &&
           g_str_equal(th_element_text_of(arc, "to"), th_element_text_of(step, "id"));
}

static void add_predecessors(const ThForm *form)
{
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("Add a step by its name"), "name", "after", NULL);
    GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    TH_FOR_CHILDREN (arc, form->element->parent) {
        if (th_arc_leads_to(arc, form->element))
            gtk_box_append(GTK_BOX(list), th_row_of(th_line_new(th_element_get(arc, "from"), NULL),
                                                    th_delete_button_new(arc)));
    }
    th_set_accessible_label(entry, _("Runs After"));
    g_signal_connect(entry, "activate", G_CALLBACK(on_predecessor_named), form->element);
    gtk_box_append(GTK_BOX(list), entry);
    th_form_add(form, _("Runs After"), list);
}

static void add_else(ThProject *project, ThElement *step)
{
    th_edit_add(project->history, step, TH_TAG_ELSE, NULL);
}

void th_form_fill_step(const ThForm *form)
{
    ThTag tag = form->element->tag;

    th_form_add_name(form, "id", _("Name"));
    if (tag == TH_TAG_NODE)
        th_form_add_call(form, "y[i] = f(x, i)");
    if (tag >= TH_TAG_FAN && tag <= TH_TAG_PIPE) {
        th_form_add_name(form, "index", _("Index"));
        th_form_add_text(form, "range", _("Range"), tag == TH_TAG_LOOP ? _("no end") : "0:n");
    }
    if (tag == TH_TAG_LOOP)
        th_form_add_text(form, "while", _("While"), _("always"));
    if (tag == TH_TAG_IF)
        th_form_add_text(form, "test", _("Test"), "x > 0");
    if (tag == TH_TAG_IF && !th_element_child(form->element, TH_TAG_ELSE))
        gtk_box_append(form->box,
                       th_on_click(gtk_button_new_with_mnemonic(_("Add _Else")), form->element, add_else));
    add_predecessors(form);
    if (tag == TH_TAG_NODE)
        th_form_add_text(form, "failed", _("If It Fails, Go On and Mark"), _("nothing: the run ends"));
    if (tag == TH_TAG_FAN)
        th_form_add_members(form, TH_TAG_REDUCE);
}
