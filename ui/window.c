/* The window's widget: what it shows, its title, and which of its actions are enabled. */
#include "window.h"

#include "lab/lab.h"
#include "manual/manual.h"
#include "predict/what-if.h"

#include <glib/gi18n.h>

#define ACTION(name) static void name(GSimpleAction *action, GVariant *parameter, void *self)

G_DEFINE_FINAL_TYPE(ThWindow, th_window, ADW_TYPE_APPLICATION_WINDOW)

static ThWorkspace *workspace_of(ThWindow *self)
{
    return self->workspace;
}

void th_window_finish_editing(ThWindow *self)
{
    g_autoptr(GtkWidget) focus = NULL;

    g_set_object(&focus, gtk_window_get_focus(GTK_WINDOW(self)));
    if (!GTK_IS_TEXT(focus))
        return;
    gtk_window_set_focus(GTK_WINDOW(self), NULL);
    gtk_text_grab_focus_without_selecting(GTK_TEXT(focus));
}

ACTION(undo)
{
    th_project_undo(workspace_of(self)->project);
}

ACTION(redo)
{
    th_project_redo(workspace_of(self)->project);
}

ACTION(open_selection)
{
    th_window_finish_editing(self);
    th_workspace_open_selection(workspace_of(self), false);
}

ACTION(write_routine)
{
    th_workspace_open_selection(workspace_of(self), true);
}

ACTION(redeclare)
{
    th_window_redeclare(self, th_project_sole_selection(workspace_of(self)->project));
}

/* It opens at what is being looked at. */
ACTION(help)
{
    static const char *const links[][2] = {{"graph", "editor.md"},
                                           {"code", "own-code.md"},
                                           {"pool", "pools.md"},
                                           {"run", "watching.md"},
                                           {"what-if", "prediction.md"}};
    GtkStack *pages = gtk_stack_switcher_get_stack(TH_WINDOW(self)->switcher);
    GtkWidget *lab = th_find_widget(self, "lab");
    const char *link = "tutorial.md";

    for (size_t i = 0; pages && i < G_N_ELEMENTS(links); i++)
        link = g_str_equal(links[i][0], gtk_stack_get_visible_child_name(pages)) ? links[i][1] : link;
    th_show_manual(gtk_window_get_application(self),
                   lab && gtk_widget_get_mapped(lab) ? "networks.md" : link);
}

ACTION(edit_selection)
{
    th_workspace_edit_selection(workspace_of(self));
}

ACTION(go_to)
{
    const char *path;
    int line;

    g_variant_get(parameter, "(^&ayi)", &path, &line);
    th_workspace_go_to(workspace_of(self), path, line);
}

ACTION(focus_graph)
{
    th_workspace_show_graph(workspace_of(self));
}

ACTION(show_page)
{
    if (!g_str_equal(g_variant_get_string(parameter, NULL), "code") && !th_window_return_to_top(self))
        return;

    GtkStack *pages = workspace_of(self)->pages;
    gtk_stack_set_visible_child_name(pages, g_variant_get_string(parameter, NULL));
    if (!gtk_widget_get_focus_child(gtk_stack_get_visible_child(pages)))
        gtk_widget_child_focus(gtk_stack_get_visible_child(pages), GTK_DIR_TAB_FORWARD);
}

ACTION(show_problems)
{
    gtk_widget_set_visible(workspace_of(self)->bottom, TRUE);
    th_panel_update(TH_PANEL(workspace_of(self)->problems));
    gtk_widget_child_focus(workspace_of(self)->problems, GTK_DIR_TAB_FORWARD);
}

ACTION(find)
{
    th_workspace_find(workspace_of(self));
}

void th_window_enable(ThWindow *self, const char *action, bool enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), action)),
                                enabled);
}

static char *place_of(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *home = g_strconcat(g_get_home_dir(), "/", NULL);
    g_autofree char *shown = g_str_has_prefix(directory, home)
                                 ? g_strconcat("~/", directory + strlen(home), NULL)
                                 : g_strdup(directory);

    return g_filename_display_name(shown);
}

/* "cg.thence › dot.thence ›" */
static char *name_callers(const GSList *callers)
{
    g_autofree char *outer = callers->next ? name_callers(callers->next) : NULL;
    g_autofree char *name = g_filename_display_basename(TH_WORKSPACE(callers->data)->project->program->path);

    return g_strconcat(outer ? outer : "", outer ? " " : "", name, " ›", NULL);
}

static void show_state(ThWindow *self)
{
    if (!self->workspace)
        return;

    ThProject *project = self->workspace->project;
    g_autofree char *name = g_filename_display_basename(project->program->path);
    g_autofree char *title = g_strconcat(th_project_is_modified(project) ? "• " : "", name, NULL);
    g_autofree char *place = self->callers       ? name_callers(self->callers)
                             : project->is_draft ? g_strdup(_("Draft"))
                                                 : place_of(project->program->path);

    gtk_window_set_title(GTK_WINDOW(self), title);
    adw_window_title_set_subtitle(self->title, place);
    gtk_button_set_icon_name(self->problems, project->diagnostics->items->len + project->remarks->len > 0
                                                 ? "dialog-warning-symbolic"
                                                 : "emblem-ok-symbolic");
    th_window_enable(self, "undo", th_history_can_undo(project->history));
    th_window_enable(self, "redo", th_history_can_redo(project->history));
}

static void on_notice(ThWindow *self, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);
    adw_toast_overlay_add_toast(self->toasts, adw_toast_new(markup));
}

static void add_toggle(ThWindow *self, const char *name, GtkWidget *widget)
{
    g_autoptr(GPropertyAction) action = g_property_action_new(name, widget, "visible");
    g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
}

static ThWindow *vacant_window(ThWindow *self)
{
    return self->run_page ? th_window_new(gtk_window_get_application(GTK_WINDOW(self))) : self;
}

void th_window_set_workspace(ThWindow *self, ThWorkspace *workspace)
{
    if (self->workspace)
        g_signal_handlers_disconnect_by_data(self->workspace->project, self);
    self->workspace = workspace;
    add_toggle(self, "outline", workspace->outline_box);
    add_toggle(self, "bottom", workspace->bottom);
    add_toggle(self, "code-beside", GTK_WIDGET(workspace->code_beside));
    th_workspace_set_text_scale(workspace, self->text_scale);
    th_window_enable(self, "step-out", self->callers);
    gtk_widget_set_visible(self->back, self->callers != NULL);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "graph", th_canvas_actions(workspace->canvas));

    gtk_window_set_focus(GTK_WINDOW(self), NULL);
    gtk_stack_switcher_set_stack(self->switcher, workspace->pages);
    gtk_widget_set_visible(GTK_WIDGET(self->switcher), TRUE);
    if (!gtk_widget_get_parent(GTK_WIDGET(workspace)))
        gtk_box_append(self->workspaces, GTK_WIDGET(workspace));
    for (GtkWidget *child = gtk_widget_get_first_child(GTK_WIDGET(self->workspaces)); child;
         child = gtk_widget_get_next_sibling(child))
        gtk_widget_set_visible(child, child == GTK_WIDGET(workspace));
    g_signal_connect_object(workspace->project, "state-changed", G_CALLBACK(show_state), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace->project, "notice", G_CALLBACK(on_notice), self, G_CONNECT_SWAPPED);
    show_state(self);
}

ThWindow *th_window_show_project(ThWindow *self, ThProject *project)
{
    static const GActionEntry entries[] = {
        {"undo", undo},
        {"redo", redo},
        {"open-selection", open_selection},
        {"write-routine", write_routine},
        {"redeclare", redeclare},
        {"edit-selection", edit_selection},
        {"go-to", go_to, "(ayi)"},
        {"focus-graph", focus_graph},
        {"show-page", show_page, "s"},
        {"show-problems", show_problems},
        {"find", find},
    };

    self = vacant_window(self);
    ThWorkspace *workspace = th_workspace_new(project);
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    th_window_add_graph_actions(self);
    th_window_enable(self, "save", true);
    th_window_enable(self, "save-as", true);
    th_window_enable(self, "export", true);
    gtk_widget_set_visible(self->tools, TRUE);
    self->workspaces =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "homogeneous", TRUE, NULL);
    adw_toast_overlay_set_child(self->toasts, GTK_WIDGET(self->workspaces));
    th_window_set_workspace(self, workspace);
    self->run_page = workspace->run;
    th_window_add_run_actions(self);
    th_window_apply_text_scale(self);
    gtk_window_present(GTK_WINDOW(self));
    th_workspace_show_graph(workspace);
    if (th_run_page_find_left_run(self->run_page)) {
        th_workspace_show_run(workspace);
        th_project_notice(project, _("This is the run that you left going"));
    }
    return self;
}

ThWindow *th_window_show_trace(ThWindow *self, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *name = g_filename_display_basename(absolute);
    g_autofree char *place = place_of(absolute);

    self = vacant_window(self);
    self->run_page = TH_RUN_PAGE(th_run_page_new_for_trace(absolute));
    th_window_add_run_actions(self);
    th_window_apply_text_scale(self);
    GtkStack *pages = GTK_STACK(gtk_stack_new());
    gtk_stack_add_titled(pages, GTK_WIDGET(self->run_page), "run", _("Run"));
    gtk_stack_add_titled(pages, th_what_if_new(self->run_page), "what-if", _("What If"));
    gtk_stack_switcher_set_stack(self->switcher, pages);
    gtk_widget_set_visible(GTK_WIDGET(self->switcher), TRUE);
    adw_toast_overlay_set_child(self->toasts, GTK_WIDGET(pages));
    gtk_window_set_title(GTK_WINDOW(self), name);
    adw_window_title_set_subtitle(self->title, place);
    gtk_window_present(GTK_WINDOW(self));
    gtk_widget_grab_focus(GTK_WIDGET(self->run_page));
    return self;
}

ACTION(open_laboratory)
{
    ThWindow *window = vacant_window(self);

    adw_toast_overlay_set_child(window->toasts, th_lab_new());
    gtk_window_set_title(GTK_WINDOW(window), _("Network Laboratory"));
    gtk_window_present(GTK_WINDOW(window));
}

/* The actions hold parts of the workspace, and through them the project, which must end with its window. */
static void th_window_dispose(GObject *object)
{
    ThWindow *self = TH_WINDOW(object);

    if (self->run_page) {
        g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->run_page), self);
        gtk_stack_switcher_set_stack(self->switcher, NULL);
    }
    if (g_steal_pointer(&self->workspace)) {
        g_action_map_remove_action(G_ACTION_MAP(self), "outline");
        g_action_map_remove_action(G_ACTION_MAP(self), "bottom");
        g_action_map_remove_action(G_ACTION_MAP(self), "code-beside");
        gtk_window_set_focus(GTK_WINDOW(self), NULL);
        adw_toast_overlay_set_child(self->toasts, NULL);
        g_clear_slist(&self->callers, NULL);
    }
    G_OBJECT_CLASS(th_window_parent_class)->dispose(object);
}

static void th_window_class_init(ThWindowClass *class)
{
    static const struct {
        guint key;
        GdkModifierType modifiers;
        const char *action, *page;
    } keys[] = {
        {GDK_KEY_n, GDK_CONTROL_MASK, "win.new"},
        {GDK_KEY_o, GDK_CONTROL_MASK, "win.open"},
        {GDK_KEY_s, GDK_CONTROL_MASK, "win.save"},
        {GDK_KEY_s, GDK_CONTROL_MASK | GDK_SHIFT_MASK, "win.save-as"},
        {GDK_KEY_w, GDK_CONTROL_MASK, "window.close"},
        {GDK_KEY_z, GDK_CONTROL_MASK, "win.undo"},
        {GDK_KEY_z, GDK_CONTROL_MASK | GDK_SHIFT_MASK, "win.redo"},
        {GDK_KEY_r, GDK_CONTROL_MASK, "win.run"},
        {GDK_KEY_F5, 0, "win.run"},
        {GDK_KEY_F5, GDK_SHIFT_MASK, "win.stop"},
        {GDK_KEY_p, GDK_CONTROL_MASK, "win.pause"},
        {GDK_KEY_F7, 0, "win.step"},
        {GDK_KEY_F11, 0, "win.present"},
        {GDK_KEY_f, GDK_CONTROL_MASK, "win.find"},
        {GDK_KEY_Home, GDK_ALT_MASK, "win.step-out"},
        {GDK_KEY_F1, 0, "win.help"},
        {GDK_KEY_F4, 0, "win.code-beside"},
        {GDK_KEY_F2, 0, "win.edit-selection"},
        {GDK_KEY_5, GDK_ALT_MASK, "win.show-problems"},
        {GDK_KEY_6, GDK_ALT_MASK, "win.show-page", "what-if"},
        {GDK_KEY_F9, 0, "win.outline"},
        {GDK_KEY_j, GDK_CONTROL_MASK, "win.bottom"},
        {GDK_KEY_1, GDK_ALT_MASK, "win.focus-graph"},
        {GDK_KEY_2, GDK_ALT_MASK, "win.show-page", "code"},
        {GDK_KEY_3, GDK_ALT_MASK, "win.show-page", "pool"},
        {GDK_KEY_4, GDK_ALT_MASK, "win.show-run"},
    };
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_window_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/window.ui");
    gtk_widget_class_bind_template_child(widget_class, ThWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, title);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, switcher);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, header);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, tools);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, problems);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, menu_button);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, stop);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, run);
    gtk_widget_class_bind_template_child(widget_class, ThWindow, back);
    gtk_widget_class_bind_template_callback(widget_class, th_window_confirm_close);

    /* Not accelerators, so that the source editor gets its own undo first. */
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_widget_class_add_binding_action(widget_class, keys[i].key, keys[i].modifiers, keys[i].action,
                                            keys[i].page ? "s" : NULL, keys[i].page);
}

/* Another program may have changed a file meanwhile. */
static void on_active_changed(ThWindow *self)
{
    if (self->workspace && self->workspace->project->reuses_results && gtk_window_is_active(GTK_WINDOW(self)))
        th_project_state_changed(self->workspace->project);
}

static void th_window_init(ThWindow *self)
{
    static const GActionEntry entries[] = {{"help", help}, {"laboratory", open_laboratory}};

    gtk_widget_init_template(GTK_WIDGET(self));
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    th_window_add_presenting(self);
    g_signal_connect(self, "notify::is-active", G_CALLBACK(on_active_changed), NULL);
    th_return_focus_after(GTK_WIDGET(gtk_menu_button_get_popover(self->menu_button)));
    th_window_add_file_actions(self);
    th_window_enable(self, "save", false);
    th_window_enable(self, "save-as", false);
    th_window_enable(self, "export", false);
    adw_toast_overlay_set_child(self->toasts, th_welcome_new());
}

ThWindow *th_window_new(GtkApplication *application)
{
    return g_object_new(TH_TYPE_WINDOW, "application", application, NULL);
}
