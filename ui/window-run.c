/* Starting and steering a run, and trying the pool out. */
#include "window.h"

#include <glib/gi18n.h>

#define ACTION(name) static void name(GSimpleAction *action, GVariant *parameter, void *self)

static ThRunPage *page_of(ThWindow *self)
{
    return self->run_page;
}

static void start(ThWindow *self, bool paused)
{
    g_autoptr(GError) error = NULL;

    th_window_finish_editing(self);
    if (!th_window_return_to_top(self))
        return;

    ThWorkspace *workspace = self->workspace;
    if (workspace->project->diagnostics->n_errors > 0) {
        gtk_widget_set_visible(workspace->bottom, TRUE);
        th_project_notice(workspace->project, _("The program cannot run until its errors are fixed"));
    } else if (!th_project_save(workspace->project, &error)) {
        th_show_error(GTK_WIDGET(self), _("Could Not Save"), error);
    } else {
        th_workspace_show_run(workspace);
        th_run_page_start(self->run_page, paused);
    }
}

ACTION(run)
{
    start(self, false);
}

ACTION(stop)
{
    th_run_page_stop(page_of(self));
}

ACTION(pause_or_continue)
{
    th_run_page_pause_or_continue(page_of(self));
}

ACTION(step)
{
    if (th_run_page_is_running(page_of(self)))
        th_run_page_step(page_of(self));
    else
        start(self, true);
}

ACTION(show_run)
{
    if (th_window_return_to_top(self))
        th_workspace_show_run(TH_WINDOW(self)->workspace);
}

static void inquire(ThWindow *self, ThQuestion question)
{
    th_window_finish_editing(self);
    gtk_stack_set_visible_child_name(self->workspace->pages, "pool");
    th_pool_page_inquire(self->workspace->pool, question);
}

ACTION(check_pool)
{
    inquire(self, TH_QUESTION_CHECK);
}

ACTION(probe_pool)
{
    inquire(self, TH_QUESTION_PROBE);
}

/* A button that is disabled, or a row that is replaced, drops the focus, which the page needs for its keys.
 */
static void on_focus_changed(ThWindow *self)
{
    GtkWidget *page = GTK_WIDGET(self->run_page);

    if (page && gtk_widget_get_mapped(page) && !gtk_window_get_focus(GTK_WINDOW(self)))
        gtk_widget_grab_focus(page);
}

static void show_state(ThWindow *self)
{
    bool running = th_run_page_is_running(self->run_page);

    th_window_enable(self, "run", !running);
    th_window_enable(self, "stop", running);
    th_window_enable(self, "pause", th_run_page_can_pause(self->run_page));
    gtk_widget_set_visible(self->run, !running);
    gtk_widget_set_visible(self->stop, running);
}

static void on_leave_response(ThWindow *self, const char *response, GtkWindow *dialog)
{
    g_autoptr(GError) error = NULL;
    ThRunPage *page = self->run_page;

    /* The dialog outlives this call, and the window may not. */
    gtk_window_set_transient_for(dialog, NULL);
    if (g_str_equal(response, "leave") && !th_child_leave(page->child, page->project, &error))
        th_show_error(GTK_WIDGET(self), _("Could Not Leave the Run Going"), error);
    else if (!g_str_equal(response, "close"))
        gtk_window_destroy(GTK_WINDOW(self));
}

/* A draft has no place by which it could be opened again. */
bool th_window_ask_about_run(ThWindow *self)
{
    if (!self->workspace || !th_run_page_is_running(self->run_page) || self->run_page->project->is_draft)
        return false;
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(
        adw_message_dialog_new(GTK_WINDOW(self), _("Leave the Run Going?"),
                               _("It can go on without this window, for as long as this machine stays on. "
                                 "Open the program again to watch it, stop it or see its results.")));

    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "stop", _("_Stop It"), "leave",
                                     _("_Leave It Going"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "stop", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "leave", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "leave");
    g_signal_connect_object(dialog, "response", G_CALLBACK(on_leave_response), self, G_CONNECT_SWAPPED);
    gtk_window_present(GTK_WINDOW(dialog));
    return true;
}

void th_window_add_run_actions(ThWindow *self)
{
    static const GActionEntry for_projects[] = {
        {"run", run},
        {"stop", stop},
        {"pause", pause_or_continue},
        {"step", step},
        {"show-run", show_run},
        {"check-pool", check_pool},
        {"probe-pool", probe_pool},
    };

    g_signal_connect(self, "notify::focus-widget", G_CALLBACK(on_focus_changed), NULL);
    if (!self->workspace)
        return;
    g_action_map_add_action_entries(G_ACTION_MAP(self), for_projects, G_N_ELEMENTS(for_projects), self);
    g_signal_connect_object(self->run_page, "state-changed", G_CALLBACK(show_state), self, G_CONNECT_SWAPPED);
    show_state(self);
}
