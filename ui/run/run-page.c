/* The Run page's widget: starting, stopping and stepping a run, and saving its trace. */
#include "run/run-page.h"

#include "base/error.h"
#include "panels/widgets.h"
#include "run/inputs.h"
#include "run/reuse-button.h"
#include "run/transport.h"
#include "views/views.h"

#include <glib/gi18n.h>

/* In nanoseconds. */
#define TOO_SHORT_TO_WATCH 2000000000

#define ACTION(name) static void name(GtkWidget *widget, const char *action, GVariant *parameter)

G_DEFINE_FINAL_TYPE(ThRunPage, th_run_page, ADW_TYPE_BIN)

static void on_child_exited(ThRunPage *self)
{
    self->has_seen_exit = true;
    th_collect_remarks(self->project, self->child->messages);
    th_project_state_changed(self->project);
    g_signal_emit_by_name(self, "state-changed");
    if (self->child->status == TH_ERROR_REFUSED && self->project->remarks->len > 0)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.show-problems", NULL);
}

static bool deserves_replay(ThRunPage *self, const ThTrace *trace)
{
    gboolean animates;

    g_object_get(gtk_widget_get_settings(GTK_WIDGET(self)), "gtk-enable-animations", &animates, NULL);
    return animates && self->child && trace->state == TH_TRACE_SUCCEEDED && trace->n_calls > 0 &&
           trace->halts->len == 0 && trace->end < TOO_SHORT_TO_WATCH;
}

static void offer_view(ThRunPage *self, const char *view)
{
    if (!th_panes_is_forward(self->panes, view))
        self->offered_view = view;
    th_panes_bring_forward(self->panes, view);
}

/* A tab that the user chose stays in front, since they have run again to see it change. */
static void offer_outcome(ThRunPage *self, const ThTrace *trace)
{
    bool only_prints = trace->outputs->len == 0 && trace->lines->len > 0;

    if (th_panes_is_forward(self->panes, self->offered_view) || th_panes_is_forward(self->panes, "results"))
        offer_view(self, only_prints ? "console" : "results");
}

static void on_trace_ended(ThRunPage *self, const ThTrace *trace)
{
    self->has_seen_end = true;
    /* A pause could no longer be seen, and so not be ended. */
    if (self->child && self->child->follower->is_too_large)
        th_child_let_go(self->child);
    if (trace->state == TH_TRACE_FAILED)
        offer_view(self, "console");
    else if (trace->state == TH_TRACE_SUCCEEDED)
        offer_outcome(self, trace);
    if (self->player->motion == TH_MOTION_LIVE)
        th_player_set_motion(self->player,
                             deserves_replay(self, trace) ? TH_MOTION_FORWARDS : TH_MOTION_STILL);
}

static void show_host_warnings(ThRunPage *self)
{
    g_autofree char *warnings = th_project_host_warnings(self->project, self->child->heard->str);

    self->n_bytes_heard = self->child->heard->len;
    if (warnings && g_str_equal(warnings, gtk_label_get_text(self->hosts_text)))
        return; /* They may have been dismissed. */
    gtk_widget_set_visible(self->hosts_banner, warnings != NULL);
    gtk_label_set_text(self->hosts_text, warnings ? warnings : "");
}

static void retire_earlier_child(ThRunPage *self)
{
    if (self->earlier_child && th_follower_has_succeeded(self->earlier_child->follower)) {
        g_clear_pointer(&self->successful_child, th_child_free);
        self->successful_child = g_steal_pointer(&self->earlier_child);
    }
    g_clear_pointer(&self->earlier_child, th_child_free);
    if (th_follower_has_succeeded(th_run_page_follower(self)))
        g_clear_pointer(&self->successful_child, th_child_free);
}

/* A trace file shows all the probes that it has. */
static void show_recorded_probes(ThRunPage *self, const ThTrace *trace)
{
    while (self->n_probes_seen < trace->probes->len) {
        const char *name = th_trace_probe(trace, (int)self->n_probes_seen++)->name;
        if (!g_hash_table_contains(self->watch->probes, name))
            th_watch_toggle_probe(self->watch, name);
    }
}

static void on_run_changed(void *data)
{
    ThRunPage *self = data;
    const ThTrace *trace = th_run_page_trace(self);

    if (trace) {
        retire_earlier_child(self);
        if (self->file || !self->child->process)
            show_recorded_probes(self, trace);
        if (trace->halts->len > self->n_halts_seen && th_run_page_is_paused(self))
            offer_view(self, "arguments");
        self->n_halts_seen = trace->halts->len;
        if (th_run_page_follower(self)->is_finished && !self->has_seen_end)
            on_trace_ended(self, trace);
    }
    if (self->child && self->child->heard->len > self->n_bytes_heard)
        show_host_warnings(self);
    th_run_page_forget_state(self);
    th_run_page_show_state(self);
    if (!self->child || self->child->is_running || self->has_seen_exit)
        return;
    on_child_exited(self);
    if (self->runs_again)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.run", NULL);
}

/* With one host there is nothing to choose. */
static const char *chosen_schedule(ThRunPage *self)
{
    static const char *const in_order_of_list[] = {"finish-time", "cost-matrix", "round-robin"};

    return gtk_widget_get_sensitive(GTK_WIDGET(self->schedule))
               ? in_order_of_list[gtk_drop_down_get_selected(self->schedule)]
               : NULL;
}

void th_run_page_start(ThRunPage *self, bool paused)
{
    g_autoptr(GVariant) where = g_action_get_state(G_ACTION(self->where));

    g_return_if_fail(!th_run_page_is_running(self));
    self->runs_again = false;
    if (th_inputs_ask_for_missing(self->inputs, self->project))
        return;
    if (th_run_page_trace(self))
        self->earlier_child = g_steal_pointer(&self->child);
    g_clear_pointer(&self->child, th_child_free);
    self->has_seen_exit = self->has_seen_end = self->shows_outdated = false;
    self->n_halts_seen = 0;
    th_player_set_motion(self->player, TH_MOTION_STILL);
    th_collect_remarks(self->project, "");
    self->child = th_child_start(self->project, self->watch,
                                 (ThChildOptions){g_variant_get_string(where, NULL), chosen_schedule(self),
                                                  paused, on_run_changed, self});
    show_host_warnings(self);
    g_signal_emit_by_name(self, "state-changed");
    on_run_changed(self);
}

bool th_run_page_find_left_run(ThRunPage *self)
{
    if (!(self->child = th_child_find(self->project, self->watch,
                                      (ThChildOptions){.changed = on_run_changed, .data = self})))
        return false;
    g_signal_emit_by_name(self, "state-changed");
    on_run_changed(self);
    return true;
}

void th_run_page_stop(ThRunPage *self)
{
    self->runs_again = false;
    if (self->child)
        th_child_stop(self->child);
}

static void command(ThRunPage *self, const char *when_paused)
{
    if (!th_run_page_is_running(self))
        return;
    th_child_tell(self->child, th_run_page_is_paused(self) ? when_paused : "pause");
    th_player_set_motion(self->player, TH_MOTION_LIVE);
}

void th_run_page_pause_or_continue(ThRunPage *self)
{
    command(self, "continue");
}

void th_run_page_step(ThRunPage *self)
{
    command(self, "step");
}

static void run_again(ThRunPage *self)
{
    if (!th_run_page_is_running(self)) {
        gtk_widget_activate_action(GTK_WIDGET(self), "win.run", NULL);
    } else if (!self->runs_again) {
        th_child_stop(self->child);
        self->runs_again = true;
    }
}

ACTION(again)
{
    gtk_widget_grab_focus(widget);
    run_again(TH_RUN_PAGE(widget));
}

static void on_setup_changed(ThRunPage *self)
{
    if (self->child)
        run_again(self);
}

static void choose_where(GSimpleAction *action, GVariant *where, ThRunPage *self)
{
    static const char *const single_hosts[] = {"machine", "1", "serial", NULL};

    g_simple_action_set_state(action, where);
    gtk_widget_set_sensitive(GTK_WIDGET(self->schedule),
                             !g_strv_contains(single_hosts, g_variant_get_string(where, NULL)));
    on_setup_changed(self);
}

static void on_copied(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GtkWidget) page = data;
    g_autoptr(GError) error = NULL;

    if (!g_file_copy_finish(G_FILE(file), result, &error) && gtk_widget_get_root(page))
        th_show_error(page, _("Could Not Save the Trace"), error);
    g_application_release(g_application_get_default());
}

static void save_trace_as(GtkWidget *page, const char *path)
{
    g_autoptr(GFile) from = g_file_new_for_path(th_run_page_follower(TH_RUN_PAGE(page))->path);
    g_autoptr(GFile) to = g_file_new_for_path(path);

    g_application_hold(g_application_get_default());
    g_file_copy_async(from, to, G_FILE_COPY_OVERWRITE, G_PRIORITY_DEFAULT, NULL, NULL, NULL, on_copied,
                      g_object_ref(page));
}

ACTION(show_outdated)
{
    TH_RUN_PAGE(widget)->shows_outdated = true;
    th_run_page_show_state(TH_RUN_PAGE(widget));
}

ACTION(save_trace)
{
    ThProject *project = TH_RUN_PAGE(widget)->project;
    g_autofree char *name = th_name_like(project->program->path, "trace");

    th_choose_file(
        widget, (ThFileRequest){_("Save Trace"), _("Traces"), "trace", name, th_project_saved_path(project)},
        save_trace_as);
}

ACTION(dismiss)
{
    gtk_widget_set_visible(TH_RUN_PAGE(widget)->hosts_banner, FALSE);
}

ACTION(expand)
{
    th_panes_toggle_expanded(TH_RUN_PAGE(widget)->panes);
}

/* Undoes one thing at a time. */
ACTION(back)
{
    ThRunPage *self = TH_RUN_PAGE(widget);

    if (th_panes_is_expanded(self->panes))
        th_panes_toggle_expanded(self->panes);
    else if (self->watch->text_scale > 1)
        gtk_widget_activate_action(widget, "win.present", NULL);
    else
        th_watch_set_focus(self->watch, TH_NO_FOCUS);
}

void th_run_page_set_text_scale(ThRunPage *self, double scale)
{
    gtk_widget_set_visible(self->save, self->project && scale == 1);
    gtk_widget_set_visible(GTK_WIDGET(self->run_or_stop), scale > 1);
    self->watch->text_scale = scale;
    th_watch_notify(self->watch, TH_WATCH_STYLE);
}

void th_run_page_prepare(ThRunPage *self, const char *where, const char *probes, const char *views)
{
    g_auto(GStrv) probe_names = g_strsplit(probes, " ", -1);
    g_auto(GStrv) view_names = g_strsplit(views, " ", -1);

    g_action_activate(G_ACTION(self->where), g_variant_new_string(where));
    for (char **name = probe_names; *name; name++)
        th_watch_toggle_probe(self->watch, *name);
    for (char **name = view_names; *name; name++)
        th_panes_bring_forward(self->panes, *name);
}

static void on_colouring_chosen(ThRunPage *self)
{
    self->watch->colouring = (ThColouring)gtk_drop_down_get_selected(self->colouring);
    th_watch_notify(self->watch, TH_WATCH_COLOURING);
}

static void on_watch_changed(ThRunPage *self, guint changes)
{
    if (changes & (TH_WATCH_BREAKPOINTS | TH_WATCH_PROBES) && self->child)
        th_child_follow_watch(self->child, self->watch);
    if (g_hash_table_size(self->watch->probes) > self->n_probes)
        th_panes_bring_forward(self->panes, "probes");
    self->n_probes = g_hash_table_size(self->watch->probes);
}

/* Something else may still hold the page, so leaving the window is what ends the run. */
static void th_run_page_unroot(GtkWidget *widget)
{
    ThRunPage *self = TH_RUN_PAGE(widget);

    th_player_set_motion(self->player, TH_MOTION_STILL);
    g_clear_pointer(&self->child, th_child_free);
    g_clear_pointer(&self->earlier_child, th_child_free);
    g_clear_pointer(&self->successful_child, th_child_free);
    g_clear_pointer(&self->file, th_follower_free);
    GTK_WIDGET_CLASS(th_run_page_parent_class)->unroot(widget);
}

static void th_run_page_dispose(GObject *object)
{
    ThRunPage *self = TH_RUN_PAGE(object);

    G_OBJECT_CLASS(th_run_page_parent_class)->dispose(object);
    th_run_page_forget_state(self);
    g_clear_object(&self->where);
    g_clear_object(&self->player);
    g_clear_object(&self->watch);
    g_clear_object(&self->project);
}

static void th_run_page_class_init(ThRunPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_run_page_dispose;
    widget_class->unroot = th_run_page_unroot;
    g_signal_new("state-changed", TH_TYPE_RUN_PAGE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_install_action(widget_class, "run.again", NULL, again);
    gtk_widget_class_install_action(widget_class, "run.save-trace", NULL, save_trace);
    gtk_widget_class_install_action(widget_class, "run.show-outdated", NULL, show_outdated);
    gtk_widget_class_install_action(widget_class, "run.dismiss", NULL, dismiss);
    gtk_widget_class_install_action(widget_class, "run.expand", NULL, expand);
    gtk_widget_class_install_action(widget_class, "run.back", NULL, back);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_e, GDK_CONTROL_MASK, "run.expand", NULL);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "run.back", NULL);

    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/run/run-page.ui");
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, body);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, pause_or_continue);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, step);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, run_or_stop);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, setup);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, bottom_bar);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, controls);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, watching);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, save);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, banner);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, banner_text);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, hosts_banner);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, hosts_text);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, schedule);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, colouring);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, go_to_error);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, status);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, trouble_title);
    gtk_widget_class_bind_template_child(widget_class, ThRunPage, trouble_text);
}

static void th_run_page_init(ThRunPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->offered_view = "results";
    self->watch = th_watch_new();
    gtk_box_insert_child_after(GTK_BOX(gtk_widget_get_parent(self->save)),
                               th_run_legend_button_new(self->watch), GTK_WIDGET(self->colouring));
    g_signal_connect_swapped(self->colouring, "notify::selected", G_CALLBACK(on_colouring_chosen), self);
    self->player = th_player_new(self->watch, GTK_WIDGET(self));
    g_signal_connect_object(self->watch, "changed", G_CALLBACK(on_watch_changed), self, G_CONNECT_SWAPPED);
}

static GtkWidget *add_views(ThRunPage *self)
{
    self->panes = TH_PANES(th_panes_new(self->watch));
    gtk_widget_set_vexpand(GTK_WIDGET(self->panes), TRUE);
    gtk_box_prepend(self->watching, GTK_WIDGET(self->panes));
    gtk_box_prepend(self->bottom_bar, th_transport_new(self->player, GTK_WIDGET(self)));
    g_signal_connect_object(self->player, "changed", G_CALLBACK(th_run_page_show_state), self,
                            G_CONNECT_SWAPPED);
    th_run_page_show_state(self);
    return GTK_WIDGET(self);
}

GtkWidget *th_run_page_new(ThProject *project)
{
    ThRunPage *self = g_object_new(TH_TYPE_RUN_PAGE, NULL);
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();

    self->project = g_object_ref(project);
    self->watch->can_break = true;
    self->inputs = th_inputs_button_new(project);
    g_signal_connect_object(project, "state-changed", G_CALLBACK(th_run_page_show_state), self,
                            G_CONNECT_SWAPPED);
    gtk_box_append(self->setup, self->inputs);
    gtk_box_append(self->setup, th_reuse_button_new(project));
    self->where =
        g_simple_action_new_stateful("where", G_VARIANT_TYPE_STRING, g_variant_new_string("machine"));
    g_signal_connect(self->where, "activate", G_CALLBACK(choose_where), self);
    g_signal_connect_swapped(self->schedule, "notify::selected", G_CALLBACK(on_setup_changed), self);
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(self->where));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "setup", G_ACTION_GROUP(actions));
    return add_views(self);
}

GtkWidget *th_run_page_new_for_trace(const char *path)
{
    ThRunPage *self = g_object_new(TH_TYPE_RUN_PAGE, NULL);

    self->file = th_follower_new(self->watch, path, on_run_changed, self);
    gtk_widget_set_visible(GTK_WIDGET(self->setup), FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->controls), FALSE);
    gtk_widget_set_visible(self->save, FALSE);
    gtk_label_set_text(self->trouble_title, _("Could Not Read the Trace"));
    return add_views(self);
}
