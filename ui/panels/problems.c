/* What the checker finds as one types, and what the compilers said at the last run. */
#include "editing/fixes.h"
#include "editing/lines.h"
#include "editing/steps.h"
#include "language/check.h"
#include "panels/panel.h"

#include <glib/gi18n.h>

#define MOST_ROWS 100

/* Rows outlive the diagnostics that they were made from, so they go by number. */
static const ThDiagnostic *diagnostic_of(GtkWidget *widget)
{
    const GPtrArray *items = th_project_around(widget)->diagnostics->items;
    guint number = (guint)gtk_list_box_row_get_index(
        GTK_LIST_BOX_ROW(gtk_widget_get_ancestor(widget, GTK_TYPE_LIST_BOX_ROW)));

    return number < items->len ? items->pdata[number] : NULL;
}

static void on_fix(GtkWidget *button, void *fix)
{
    ThProject *project = th_project_around(button);
    ThElement *element = th_edit_fix(project->history, (ThFix)GPOINTER_TO_INT(fix), diagnostic_of(button));

    th_project_commit(project, 0);
    th_project_select(project, element);
}

static void on_row_activated(GtkWidget *list, GtkWidget *row)
{
    const ThDiagnostic *diagnostic =
        gtk_actionable_get_action_name(GTK_ACTIONABLE(row)) ? NULL : diagnostic_of(row);

    if (!diagnostic)
        return;

    ThElement *element = (ThElement *)diagnostic->site.element;
    th_project_select(th_project_around(list),
                      element->parent && element->parent->tag == TH_TAG_ROUTINE ? element->parent : element);
    gtk_widget_activate_action(list, diagnostic->cause ? "win.open-selection" : "win.edit-selection", NULL);
}

static GtkWidget *add_row(GtkWidget *list, bool is_error, const char *subject, const char *message)
{
    GtkWidget *icon =
        gtk_image_new_from_icon_name(is_error ? "dialog-error-symbolic" : "dialog-warning-symbolic");
    GtkWidget *box = th_row_of(icon, th_label_new(subject, "heading"), th_paragraph_new(message, NULL));

    gtk_widget_add_css_class(icon, is_error ? "error" : "warning");
    th_set_accessible_label(icon, is_error ? _("Error") : _("Warning"));
    gtk_list_box_append(GTK_LIST_BOX(list), box);
    return box;
}

static GtkWidget *add_button(GtkWidget *box, const char *label)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", label, "valign", GTK_ALIGN_CENTER, NULL);

    gtk_box_append(GTK_BOX(box), button);
    return button;
}

static void on_routine_action(GtkWidget *button, ThElement *routine)
{
    th_project_select(th_project_around(button), routine);
    gtk_widget_activate_action(button, gtk_widget_get_name(button), NULL);
}

/* The action is one for the selected routine. */
static void offer_for_routine(GtkWidget *box, const char *label, const char *action, const ThElement *routine)
{
    GtkWidget *button = add_button(box, label);

    gtk_widget_set_name(button, action);
    g_signal_connect(button, "clicked", G_CALLBACK(on_routine_action), (ThElement *)routine);
}

static void add_diagnostic(GtkWidget *list, ThProject *project, const ThDiagnostic *diagnostic)
{
    GtkWidget *box = add_row(list, diagnostic->severity == TH_SEVERITY_ERROR,
                             th_subject_of(diagnostic->site.element), diagnostic->message);

    for (int fix = 0; fix < TH_N_FIXES; fix++) {
        g_autofree char *label = th_fix_label((ThFix)fix, diagnostic);
        if (label)
            g_signal_connect(add_button(box, label), "clicked", G_CALLBACK(on_fix), GINT_TO_POINTER(fix));
    }
    if (diagnostic->severity == TH_SEVERITY_WARNING && !diagnostic->site.attribute &&
        th_project_lacks_definition(project, diagnostic->site.element))
        offer_for_routine(box, _("Write It"), "win.write-routine", diagnostic->site.element);
}

static void on_add_arc(GtkWidget *button, ThElement *to)
{
    ThProject *project = th_project_around(button);

    th_edit_connect(project->history, g_object_get_data(G_OBJECT(button), "from"), to);
    th_project_commit(project, 0);
    th_project_select(project, to);
    gtk_widget_activate_action(button, "win.focus-graph", NULL);
}

static void offer_arc(GtkWidget *box, ThProject *project, const ThRemark *remark)
{
    ThElement *from, *to;

    if (!th_find_missing_arc(th_project_graph(project), remark->message, &from, &to))
        return;
    GtkWidget *button = add_button(box, _("Add Arc"));
    g_object_set_data(G_OBJECT(button), "from", from);
    g_signal_connect(button, "clicked", G_CALLBACK(on_add_arc), to);
}

static void on_pass_as_args(GtkWidget *button)
{
    ThProject *project = th_project_around(button);
    ThRemark *remark = g_object_get_data(G_OBJECT(button), "remark");

    if (!g_ptr_array_find(project->remarks, remark, NULL))
        return;
    ThElement *node = th_edit_pass_static_data(project->history, project->program->root, remark->offer);
    g_ptr_array_remove(project->remarks, remark);
    th_project_commit(project, 0);
    th_project_select(project, node);
}

static void offer_static_args(GtkWidget *box, const ThRemark *remark)
{
    GtkWidget *button = add_button(box, _("Pass as Args"));

    g_object_set_data(G_OBJECT(button), "remark", (ThRemark *)remark);
    g_signal_connect(button, "clicked", G_CALLBACK(on_pass_as_args), NULL);
}

static void add_remark(GtkWidget *list, ThProject *project, const ThRemark *remark)
{
    bool is_on_program = g_str_equal(remark->path, project->program->path);
    g_autofree char *file = g_filename_display_basename(remark->path);
    const ThElement *element =
        is_on_program ? th_element_at_line(project->program->root, remark->line) : NULL;
    g_autofree char *place =
        element ? g_strdup(th_subject_of(element)) : g_strdup_printf("%s:%d", file, remark->line);
    g_autofree char *message = th_shorten_message(remark->message, project->program->path);
    g_autofree char *quoted = g_strdup_printf("'%s'", place);
    GtkWidget *box = add_row(list, remark->is_error, place, message);
    GtkActionable *row = GTK_ACTIONABLE(gtk_widget_get_parent(box));

    if (is_on_program)
        offer_arc(box, project, remark);
    if (is_on_program && remark->offer)
        offer_static_args(box, remark);
    /* An error on a routine's declaration is about its definition. */
    if (remark->is_error && element && element->tag == TH_TAG_ROUTINE &&
        th_routine_language(element) <= TH_LANGUAGE_FORTRAN && strstr(message, quoted) &&
        th_project_find_routine(project, element, &(int){0}))
        offer_for_routine(box, _("Update the Declaration"), "win.redeclare", element);
    gtk_actionable_set_action_target(row, "(^ayi)", remark->path, remark->line);
    gtk_actionable_set_action_name(row, "win.go-to");
}

static GtkWidget *build(ThProject *project)
{
    const GPtrArray *items = project->diagnostics->items;

    if (items->len + project->remarks->len == 0)
        return g_object_new(GTK_TYPE_LABEL, "label", _("No problems"), "css-classes",
                            (const char *[]){"dim-label", NULL}, NULL);

    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                                   (const char *[]){"problems", NULL}, NULL);
    for (guint i = 0; i < MIN(items->len, MOST_ROWS); i++)
        add_diagnostic(list, project, items->pdata[i]);
    for (guint i = 0; i < MIN(project->remarks->len, MOST_ROWS); i++)
        add_remark(list, project, project->remarks->pdata[i]);
    th_set_accessible_label(list, _("Problems"));
    g_signal_connect(list, "row-activated", G_CALLBACK(on_row_activated), NULL);
    return th_scroller_new(list);
}

static void summarise(ThProject *project, GString *summary)
{
    for (guint i = 0; i < MIN(project->diagnostics->items->len, MOST_ROWS); i++) {
        const ThDiagnostic *diagnostic = project->diagnostics->items->pdata[i];
        g_string_append_printf(summary, "%s %d %s %s\n", th_subject_of(diagnostic->site.element),
                               diagnostic->site.start, diagnostic->message,
                               diagnostic->suggestion ? diagnostic->suggestion : "");
    }
    for (guint i = 0; i < project->remarks->len; i++) {
        const ThRemark *remark = project->remarks->pdata[i];
        g_string_append_printf(summary, "%d %s\n", remark->line, remark->message);
    }
}

GtkWidget *th_problems_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
