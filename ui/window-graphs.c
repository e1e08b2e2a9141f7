/* A program sees another only as its file has it, so stepping in or out saves the one that is left. */
#include "editing/borrowed.h"
#include "editing/extraction.h"
#include "editing/steps.h"
#include "language/check.h"
#include "language/lexer.h"
#include "window.h"

#include <glib/gi18n.h>

#define ACTION(name) static void name(GSimpleAction *action, GVariant *parameter, void *self)

static bool save(ThWindow *self)
{
    g_autoptr(GError) error = NULL;

    th_window_finish_editing(self);
    if (th_project_save(self->workspace->project, &error))
        return true;

    AdwMessageDialog *dialog = th_show_message(GTK_WIDGET(self), _("Could Not Save"), error->message);
    if (self->callers) {
        adw_message_dialog_add_response(dialog, "discard", _("_Discard and Step Out"));
        adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
        g_signal_connect_object(dialog, "response::discard", G_CALLBACK(th_window_leave_graph), self,
                                G_CONNECT_SWAPPED);
    }
    return false;
}

void th_window_leave_graph(ThWindow *self)
{
    ThWorkspace *caller = self->callers->data;
    ThWorkspace *left = self->workspace;
    ThProject *callee = left->project;

    /* What is saved on a draft's work directory has no lasting place yet. */
    if (th_history_can_undo(callee->history) || g_hash_table_size(callee->sources) > 0) {
        ThProject *top = TH_WORKSPACE(g_slist_last(self->callers)->data)->project;
        top->draft_has_work |= top->is_draft && g_str_has_prefix(callee->program->path, top->work_dir->path);
    }
    self->callers = g_slist_delete_link(self->callers, self->callers);
    th_window_set_workspace(self, caller);
    if (th_project_is_modified(callee))
        gtk_box_remove(self->workspaces, GTK_WIDGET(left));
    th_project_refresh(caller->project);
    gtk_widget_grab_focus(GTK_WIDGET(caller->canvas));
}

static bool return_to(ThWindow *self, const char *path)
{
    while (self->callers && g_strcmp0(self->workspace->project->program->path, path) != 0) {
        if (!save(self))
            return false;
        th_window_leave_graph(self);
    }
    return true;
}

bool th_window_return_to_top(ThWindow *self)
{
    return return_to(self, NULL);
}

/* What runs is the outermost program, on its own pool. */
static ThWorkspace *open_callee(ThWindow *self, const char *path)
{
    static const char *const unused_pages[] = {"pool", "run", "what-if"};
    g_autoptr(GError) error = NULL;
    g_autoptr(ThProject) project = th_project_open(path, false, &error);

    if (!project) {
        th_show_error(GTK_WIDGET(self), _("Could Not Open the Program"), error);
        return NULL;
    }
    ThWorkspace *workspace = th_workspace_new(project);
    for (size_t i = 0; i < G_N_ELEMENTS(unused_pages); i++)
        gtk_stack_page_set_visible(
            gtk_stack_get_page(workspace->pages,
                               gtk_stack_get_child_by_name(workspace->pages, unused_pages[i])),
            FALSE);
    return workspace;
}

static bool enter(ThWindow *self, const char *path)
{
    if (!save(self))
        return false;
    GtkWidget *kept = gtk_widget_get_first_child(GTK_WIDGET(self->workspaces));
    while (kept && !g_str_equal(TH_WORKSPACE(kept)->project->program->path, path))
        kept = gtk_widget_get_next_sibling(kept);
    ThWorkspace *workspace = kept ? TH_WORKSPACE(kept) : open_callee(self, path);
    if (!workspace)
        return false;

    self->callers = g_slist_prepend(self->callers, self->workspace);
    th_window_set_workspace(self, workspace);
    th_collect_remarks(workspace->project, self->run_page->child && !th_run_page_is_running(self->run_page)
                                               ? self->run_page->child->messages
                                               : "");
    th_workspace_show_graph(workspace);
    return true;
}

ACTION(step_into)
{
    const char *given;
    int line;

    g_variant_get(parameter, "(^&ayi)", &given, &line);
    g_autofree char *path = g_canonicalize_filename(given, NULL);
    ThWindow *window = th_window_showing(self, path);
    ThProject *project = TH_WINDOW(self)->workspace->project;

    if (g_str_equal(path, project->program->path))
        th_project_notice(project, _("This is the graph that it calls"));
    if (window ? !return_to(window, path) : !enter(self, path))
        return;
    if (window && window != self)
        gtk_window_present(GTK_WINDOW(window));
    if (line > 0)
        th_workspace_go_to((window ? window : TH_WINDOW(self))->workspace, path, line);
}

ACTION(step_out)
{
    if (save(self))
        th_window_leave_graph(self);
}

static char *path_for(const ThProject *project, const char *name)
{
    g_autofree char *directory = g_path_get_dirname(project->program->path);
    return g_strconcat(directory, "/", name, ".thence", NULL);
}

static GtkEditable *entry_of(AdwMessageDialog *dialog)
{
    return GTK_EDITABLE(gtk_widget_get_first_child(adw_message_dialog_get_extra_child(dialog)));
}

static void judge_name(AdwMessageDialog *dialog)
{
    const ThProject *project =
        TH_WINDOW(gtk_window_get_transient_for(GTK_WINDOW(dialog)))->workspace->project;
    const char *name = gtk_editable_get_text(entry_of(dialog));
    g_autofree char *path = path_for(project, name);
    const char *refusal =
        !th_is_name(name) ? _("A name has letters, digits and “_”, and starts with no digit")
        : th_find_routine(project->program->root, name) || g_strv_contains(th_function_names, name) ||
                g_strv_contains(th_reduction_names, name) || g_str_equal(name, "assert")
            ? _("A routine has this name")
        : g_file_test(path, G_FILE_TEST_EXISTS) ? _("A file has this name")
                                                : NULL;

    gtk_label_set_text(GTK_LABEL(gtk_widget_get_next_sibling(GTK_WIDGET(entry_of(dialog)))),
                       refusal && name[0] ? refusal : "");
    adw_message_dialog_set_response_enabled(dialog, "extract", !refusal);
}

static void extract_now(ThWindow *self, const char *response, AdwMessageDialog *dialog)
{
    ThProject *project = self->workspace->project;
    g_autoptr(GPtrArray) steps = th_outermost_steps(project->selection);
    if (steps->len == 0)
        return;

    const char *name = gtk_editable_get_text(entry_of(dialog));
    g_autofree char *path = path_for(project, name);
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *text = th_extraction_text(steps, name, path);
    g_autoptr(GError) error = NULL;
    if (!th_write_text(path, text, &error)) {
        th_show_error(GTK_WIDGET(self), _("Could Not Save"), error);
        return;
    }
    ThElement *node = th_edit_extract(project->history, steps, name, file);
    th_project_commit(project, 0);
    th_project_select(project, node);
}

ACTION(extract)
{
    ThProject *project = TH_WINDOW(self)->workspace->project;
    g_autoptr(GPtrArray) steps = th_outermost_steps(project->selection);
    const char *refusal = th_extraction_refusal(steps);

    if (refusal) {
        th_project_notice(project, "%s", refusal);
        return;
    }
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("Name"), "activates-default", TRUE, NULL);
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        self, _("Extract Into a Graph"),
        _("The steps move to a new program beside this one, and a node that calls it takes their place.")));
    th_set_accessible_label(entry, _("Name"));
    adw_message_dialog_set_extra_child(dialog, th_column_of(entry, th_paragraph_new(NULL, "error caption")));
    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "extract", _("_Extract"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "extract", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "extract");
    g_signal_connect_swapped(entry, "changed", G_CALLBACK(judge_name), dialog);
    g_signal_connect_object(dialog, "response::extract", G_CALLBACK(extract_now), self, G_CONNECT_SWAPPED);
    judge_name(dialog);
    gtk_window_present(GTK_WINDOW(dialog));
    gtk_widget_grab_focus(entry);
}

void th_window_add_graph_actions(ThWindow *self)
{
    static const GActionEntry entries[] = {
        {"extract", extract}, {"step-into", step_into, "(ayi)"}, {"step-out", step_out}};

    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
}
