/* A form for whatever is selected, or for the program when nothing is. */
#include "canvas/canvas.h"
#include "editing/steps.h"
#include "panels/form.h"

#include <glib/gi18n.h>

static const char *title_of(const ThElement *element)
{
    static const char *const titles[TH_N_TAGS] = {
        [TH_TAG_PROGRAM] = N_("Program"),
        [TH_TAG_SOURCE] = N_("Source"),
        [TH_TAG_ATTACH] = N_("Attachment"),
        [TH_TAG_LIBRARY] = N_("Library"),
        [TH_TAG_ARG] = N_("Arg"),
        [TH_TAG_ROUTINE] = N_("Routine"),
        [TH_TAG_GRAPH] = N_("Graph"),
        [TH_TAG_VARIABLE] = N_("Variable"),
        [TH_TAG_ARC] = N_("Arc"),
        [TH_TAG_THEN] = N_("Then"),
        [TH_TAG_ELSE] = N_("Else"),
        [TH_TAG_USE] = N_("Shared Declarations"),
        [TH_TAG_INCLUDE] = N_("Include Path"),
        [TH_TAG_DEFINE] = N_("Define"),
        [TH_TAG_FLAGS] = N_("Compiler Flags"),
        [TH_TAG_SETUP] = N_("Setup"),
        [TH_TAG_REDUCE] = N_("Reduction"),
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

static void fill(const ThForm *form)
{
    ThTag tag = form->element->tag;
    bool is_bare = tag == TH_TAG_PROGRAM || tag == TH_TAG_GRAPH || tag == TH_TAG_THEN || tag == TH_TAG_REDUCE;

    th_form_add_heading(form, title_of(form->element), is_bare ? NULL : th_delete_button_new(form->element));
    if (th_tag_is_step(tag)) {
        th_form_fill_step(form);
    } else if (tag == TH_TAG_PROGRAM) {
        th_form_add_text(form, "name", _("Name"), NULL);
    } else if (tag == TH_TAG_ARC) {
        th_form_add_text(form, "from", _("From"), NULL);
        th_form_add_text(form, "to", _("To"), NULL);
    } else {
        th_form_fill_declaration(form);
    }
    if (th_is_body(form->element))
        th_form_add_members(form, TH_TAG_VARIABLE);
    if (tag != TH_TAG_UNKNOWN && !th_tag_is_for_build(tag) && tag != TH_TAG_USE && tag != TH_TAG_ARC &&
        tag != TH_TAG_DESCRIPTION)
        th_form_add(form, _("Description"), th_description_field_new(form->project, form->element));
}

static void fill_several(const ThForm *form)
{
    guint count = form->project->selection->len;
    g_autofree char *title = g_strdup_printf(ngettext("%u Selected", "%u Selected", count), count);

    th_form_add_heading(form, title, NULL);
    th_form_add_command(form, _("Co_nnect in Order"), "graph.connect");
    th_form_add_command(form, _("Wrap in a _Fan"), "graph.wrap::fan");
    th_form_add_command(form, _("Wrap in a _Loop"), "graph.wrap::loop");
    th_form_add_command(form, _("Extract Into a _Graph…"), "graph.extract");
    th_form_add_command(form, _("_Delete"), "graph.delete");
}

static ThElement *subject_of(ThProject *project)
{
    return project->selection->len > 0 ? th_project_sole_selection(project) : project->program->root;
}

static GtkWidget *build(ThProject *project)
{
    ThForm form = {project, subject_of(project), GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 12))};

    gtk_widget_set_name(GTK_WIDGET(form.box), "form");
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
        if (child->tag == TH_TAG_ARG || th_tag_is_variable(child->tag) || child->tag == TH_TAG_ELSE ||
            child->tag == TH_TAG_DEPENDS)
            g_string_append_printf(summary, " %p", (void *)child);
    }
    TH_FOR_CHILDREN (arc, element->parent) {
        if (th_tag_is_step(element->tag) && th_arc_leads_to(arc, element))
            g_string_append_printf(summary, " %p %s", (void *)arc, th_element_text_of(arc, "from"));
    }
}

GtkWidget *th_inspector_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
