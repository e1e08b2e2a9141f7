/* How the page's run stands, and the words for it. */
#include "base/error.h"
#include "panels/widgets.h"
#include "run/run-page.h"

#include <glib/gi18n.h>

ThFollower *th_run_page_follower(const ThRunPage *self)
{
    return self->child ? self->child->follower : self->file;
}

const ThTrace *th_run_page_trace(const ThRunPage *self)
{
    const ThFollower *follower = th_run_page_follower(self);
    return follower && th_follower_is_shown(follower) ? follower->trace : NULL;
}

bool th_run_page_is_running(const ThRunPage *self)
{
    return self->child && self->child->process;
}

bool th_run_page_is_paused(const ThRunPage *self)
{
    const ThTrace *trace = th_run_page_trace(self);
    return trace && trace->state == TH_TRACE_GROWING && th_trace_is_paused(trace, trace->end);
}

static bool is_over(const ThRunPage *self)
{
    const ThFollower *follower = th_run_page_follower(self);
    return !th_run_page_is_running(self) && (!follower || follower->is_finished);
}

static bool was_stopped(const ThRunPage *self)
{
    return self->child && self->child->status == TH_ERROR_INTERRUPTED;
}

static char *describe_pause(const ThTrace *trace)
{
    int first = TH_NONE; /* In the program's order, as Arguments lists them. */

    for (int i = 0; i < (int)trace->halts->len; i++) {
        const ThTraceHalt *halt = th_trace_halt(trace, i);
        if (halt->end == TH_NEVER && halt->at_breakpoint && (first == TH_NONE || halt->task < first))
            first = halt->task;
    }
    if (first == TH_NONE)
        return g_strdup(_("Paused"));
    g_autofree char *call = th_trace_describe_task(trace, first);
    return g_strdup_printf(_("Paused at a breakpoint: %s"), call);
}

static char *describe_progress(const ThRunPage *self, const ThTrace *trace)
{
    const ThFollower *follower = th_run_page_follower(self);

    if (follower->is_too_large)
        return g_strdup(_("Running"));
    if (th_follower_is_behind(follower))
        return g_strdup_printf(th_run_page_is_running(self) ? _("Running; %d%% of the trace is read")
                                                            : _("Reading the trace: %d%%"),
                               (int)(100 * follower->n_read / follower->size));
    if (th_run_page_is_paused(self))
        return describe_pause(trace);
    return g_strdup_printf(
        ngettext("Running: %'jd call done", "Running: %'jd calls done", (unsigned long)trace->n_calls),
        (intmax_t)trace->n_calls);
}

static char *describe_outcome(const ThRunPage *self, const ThTrace *trace)
{
    if (was_stopped(self) || trace->state == TH_TRACE_INTERRUPTED)
        return g_strdup(_("Stopped"));
    if (th_run_page_follower(self)->is_too_large)
        return g_strdup(!self->child ? _("Partly read") : self->child->status == 0 ? _("Done") : _("Failed"));
    if (th_run_page_follower(self)->error)
        return g_strdup(_("Damaged"));
    if (trace->state == TH_TRACE_CUT_SHORT)
        return g_strdup(_("Cut short"));
    if (trace->state == TH_TRACE_FAILED || (self->child && self->child->status != 0))
        return g_strdup(_("Failed"));

    g_autofree char *time = th_format_time(self->watch->analysis->elapsed);
    if (trace->prediction)
        return g_strdup_printf(ngettext("Predicted, not measured: %s on %d host. %s",
                                        "Predicted, not measured: %s on %d hosts. %s", trace->hosts->len),
                               time, (int)trace->hosts->len, trace->prediction);
    /* Or else the views, which show the run unfinished, would seem to contradict it. */
    if (self->player->motion == TH_MOTION_FORWARDS)
        return g_strdup_printf(ngettext("Done: %'jd call in %s, now replaying",
                                        "Done: %'jd calls in %s, now replaying",
                                        (unsigned long)trace->n_calls),
                               (intmax_t)trace->n_calls, time);
    return g_strdup_printf(
        ngettext("Done: %'jd call in %s", "Done: %'jd calls in %s", (unsigned long)trace->n_calls),
        (intmax_t)trace->n_calls, time);
}

static char *describe(const ThRunPage *self)
{
    const ThTrace *trace = th_run_page_trace(self);

    if (trace)
        return is_over(self) ? describe_outcome(self, trace) : describe_progress(self, trace);
    if (!self->child)
        return g_strdup("");
    return g_strdup(!is_over(self)      ? _("Starting…")
                    : was_stopped(self) ? _("Stopped")
                                        : _("Could not start"));
}

/* Names the files beside `path` without their directory, which for a draft is long and means nothing. */
static char *shorten_paths(const char *text, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *prefix = g_strconcat("\n", directory, "/", NULL);
    GString *lines = g_string_new("\n");

    g_string_replace(g_string_append(lines, text), prefix, "\n", 0);
    return g_string_free(g_string_erase(lines, 0, 1), FALSE);
}

static char *describe_failure(const ThTrace *trace)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < (int)trace->lines->len; i++) {
        if (th_trace_line(trace, i)->stream == TH_STREAM_FAILURE)
            g_string_append_printf(text, "%s\n", th_trace_line(trace, i)->text);
    }
    return text->len > 0 ? shorten_paths(text->str, trace->program_path) : NULL;
}

/* What is amiss, or NULL. */
static char *describe_flaw(const ThRunPage *self)
{
    const ThTrace *trace = th_run_page_trace(self);

    if (!trace)
        return NULL;
    g_autofree char *end = th_format_time(trace->end);
    if (th_run_page_follower(self)->is_too_large)
        return g_strdup_printf(_("This trace is too large for memory, so only its first %s are shown."), end);
    if (!is_over(self) || was_stopped(self))
        return NULL;
    if (th_run_page_follower(self)->error)
        return g_strdup_printf(_("This trace is damaged, so only its first %s are shown."), end);
    if (trace->state == TH_TRACE_CUT_SHORT)
        return g_strdup_printf(
            _("This trace was cut short after %s: its run was killed, or the file is not whole."), end);
    if (trace->state == TH_TRACE_FAILED)
        return describe_failure(trace);
    if (self->child && self->child->status != 0 && trace->state == TH_TRACE_SUCCEEDED)
        return g_strchomp(g_strdup(self->child->messages));
    if (trace->n_taken_failures > 0)
        return g_strdup_printf(ngettext("%'jd call failed, and the run went on. The console says why.",
                                        "%'jd calls failed, and the run went on. The console says why.",
                                        (unsigned long)trace->n_taken_failures),
                               (intmax_t)trace->n_taken_failures);
    return NULL;
}

static void show_trouble(ThRunPage *self)
{
    const ThFollower *file = self->file;
    g_autofree char *text = self->project ? shorten_paths(self->child->messages, self->project->program->path)
                            : file->error ? shorten_paths(file->error->message, file->path)
                                          : g_strdup(_("It was cut short before its run started."));

    th_label_set_start(self->trouble_text, text);
}

static void show_body(ThRunPage *self)
{
    const char *body = "trouble";

    if (self->watch->trace && (th_run_page_trace(self) || !is_over(self) || was_stopped(self)))
        body = "watching";
    else if (!is_over(self))
        body = "waiting";
    else if (self->project && (!self->child || was_stopped(self)))
        body = "empty";
    else
        show_trouble(self);
    if (g_str_equal(body, gtk_stack_get_visible_child_name(self->body)))
        return;
    /* The page's keys work only while the focus is within it. */
    if (gtk_widget_get_mapped(GTK_WIDGET(self)) && gtk_widget_get_focus_child(GTK_WIDGET(self->body)))
        gtk_widget_grab_focus(GTK_WIDGET(self));
    gtk_stack_set_visible_child_name(self->body, body);
}

static void show_banner(ThRunPage *self)
{
    g_autofree char *flaw = describe_flaw(self);
    const ThRemark *error = NULL;

    for (guint i = 0; flaw && self->project && i < self->project->remarks->len && !error; i++) {
        const ThRemark *remark = self->project->remarks->pdata[i];
        error = remark->is_error ? remark : NULL;
    }
    gtk_widget_set_visible(self->banner, flaw != NULL);
    th_label_set_start(self->banner_text, flaw ? flaw : "");
    gtk_widget_set_visible(self->go_to_error, error != NULL);
    if (error)
        g_object_set(self->go_to_error, "action-target", g_variant_new("(^ayi)", error->path, error->line),
                     "action-name", "win.go-to", NULL);
}

void th_run_page_show_state(ThRunPage *self)
{
    g_autofree char *status = describe(self);
    bool is_running = th_run_page_is_running(self), is_paused = th_run_page_is_paused(self);

    show_body(self);
    gtk_inscription_set_text(self->status, status);
    show_banner(self);
    gtk_button_set_label(self->step, is_running ? _("Step") : _("Start Paused"));
    gtk_widget_set_visible(GTK_WIDGET(self->pause_or_continue), is_running);
    gtk_stack_set_visible_child_name(self->pause_or_continue, is_paused ? "continue" : "pause");
    gtk_stack_set_visible_child_name(self->run_or_stop, is_running ? "stop" : "run");
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "run.save-trace", th_run_page_trace(self) && !is_running);
}
