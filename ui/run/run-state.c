/* How the page's run stands, and the words for it. */
#include "base/error.h"
#include "editing/lines.h"
#include "run/run-page.h"
#include "views/parts.h"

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

const ThFollower *th_run_page_last_success(const ThRunPage *self)
{
    const ThChild *children[] = {self->child, self->earlier_child, self->successful_child};

    if (self->file)
        return th_follower_has_succeeded(self->file) ? self->file : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        if (children[i] && th_follower_has_succeeded(children[i]->follower))
            return children[i]->follower;
    }
    return NULL;
}

bool th_run_page_is_running(const ThRunPage *self)
{
    return self->child && self->child->is_running;
}

bool th_run_page_can_pause(const ThRunPage *self)
{
    return th_run_page_is_running(self) && self->child->process;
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
    if (trace->n_reused > 0)
        return g_strdup_printf(ngettext("Done: %'jd call in %s, and %'jd reused",
                                        "Done: %'jd calls in %s, and %'jd reused",
                                        (unsigned long)trace->n_calls),
                               (intmax_t)trace->n_calls, time, (intmax_t)trace->n_reused);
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

/* Moving a step changes nothing that a run does. */
static char *without_positions(const char *program_text)
{
    g_autoptr(ThDocument) program = th_document_parse("", program_text, strlen(program_text), NULL);

    if (!program)
        return g_strdup(program_text);
    TH_FOR_SUBTREE (element, program->root) {
        th_element_set(element, "x", NULL);
        th_element_set(element, "y", NULL);
        g_clear_pointer(&element->start_tag, g_free);
    }
    return th_document_to_string(program);
}

static bool is_outdated(ThRunPage *self)
{
    if (!self->child || !is_over(self) || g_str_equal(self->child->program_text, self->project->program_text))
        return false;
    if (g_strcmp0(self->compared_text, self->project->program_text) == 0)
        return self->is_outdated_by_text;

    g_autofree char *then = without_positions(self->child->program_text);
    g_autofree char *now = without_positions(self->project->program_text);
    g_free(self->compared_text);
    self->compared_text = g_strdup(self->project->program_text);
    return self->is_outdated_by_text = !g_str_equal(then, now);
}

/* What is amiss, or NULL. */
static char *describe_flaw(ThRunPage *self)
{
    const ThTrace *trace = th_run_page_trace(self);

    if (!trace)
        return NULL;
    g_autofree char *end = th_format_time(trace->end);
    if (self->is_outdated)
        return self->shows_outdated
                   ? g_strdup(_("This run is of the program as it was before your last edits."))
                   : NULL;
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
        return g_strdup(self->failure = self->failure ? self->failure : th_describe_failure(trace));
    if (self->child && self->child->status != 0 && trace->state == TH_TRACE_SUCCEEDED)
        return g_strchomp(g_strdup(self->child->messages));
    if (trace->n_taken_failures > 0)
        return g_strdup_printf(ngettext("%'jd call failed, and the run went on. The console says why.",
                                        "%'jd calls failed, and the run went on. The console says why.",
                                        (unsigned long)trace->n_taken_failures),
                               (intmax_t)trace->n_taken_failures);
    return NULL;
}

static char *describe_trouble(const ThRunPage *self)
{
    const ThFollower *file = self->file;

    if (file && !file->error)
        return g_strdup(_("It was cut short before its run started."));

    g_autoptr(GBytes) program = NULL;
    g_autoptr(GFile) saved = file ? NULL : g_file_new_for_path(self->project->program->path);
    if (!saved || !(program = g_file_load_bytes(saved, NULL, NULL, NULL)))
        program = g_bytes_new(NULL, 0);
    return file ? th_reword_places(file->error->message, file->path, program)
                : th_reword_places(self->child->messages, self->project->program->path, program);
}

static void show_trouble(ThRunPage *self)
{
    if (!self->failure)
        self->failure = describe_trouble(self);
    th_label_set_start(self->trouble_text, self->failure);
}

static void show_body(ThRunPage *self)
{
    const char *body = "trouble";

    if (self->is_outdated && !(self->shows_outdated && th_run_page_trace(self)))
        body = th_run_page_trace(self) ? "outdated" : "empty";
    else if (self->watch->trace && (th_run_page_trace(self) || !is_over(self) || was_stopped(self)))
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

    for (guint i = 0;
         flaw && self->project && !self->is_outdated && i < self->project->remarks->len && !error; i++) {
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

void th_run_page_forget_state(ThRunPage *self)
{
    g_clear_pointer(&self->failure, g_free);
    g_clear_pointer(&self->compared_text, g_free);
}

void th_run_page_show_state(ThRunPage *self)
{
    self->is_outdated = is_outdated(self);

    g_autofree char *status = self->is_outdated && !self->shows_outdated ? g_strdup("") : describe(self);
    bool is_running = th_run_page_is_running(self), is_paused = th_run_page_is_paused(self);

    show_body(self);
    gtk_inscription_set_text(self->status, status);
    show_banner(self);
    gtk_button_set_label(self->step, is_running ? _("Step") : _("Start Paused"));
    gtk_widget_set_visible(GTK_WIDGET(self->step), !is_running || th_run_page_can_pause(self));
    gtk_widget_set_visible(GTK_WIDGET(self->pause_or_continue), th_run_page_can_pause(self));
    gtk_stack_set_visible_child_name(self->pause_or_continue, is_paused ? "continue" : "pause");
    gtk_stack_set_visible_child_name(self->run_or_stop, is_running ? "stop" : "run");
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "run.save-trace", th_run_page_trace(self) && !is_running);
}
