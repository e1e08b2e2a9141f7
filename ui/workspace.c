/* Putting the pages and panels together, and going to a step or a line in them. */
#include "workspace.h"

#include "canvas/legend.h"
#include "editing/borrowed.h"
#include "editing/lines.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "language/check.h"
#include "model/paths.h"
#include "predict/what-if.h"
#include "project/script-buffer.h"

#include <glib/gi18n.h>

#define LEAST_CODE_WIDTH 440

G_DEFINE_FINAL_TYPE(ThWorkspace, th_workspace, GTK_TYPE_BOX)

void th_workspace_show_graph(ThWorkspace *self)
{
    gtk_stack_set_visible_child_name(self->pages, "graph");
    gtk_widget_grab_focus(GTK_WIDGET(self->canvas));
}

void th_workspace_show_run(ThWorkspace *self)
{
    gtk_stack_set_visible_child_name(self->pages, "run");
    gtk_widget_set_visible(self->bottom, FALSE);
    if (!gtk_widget_get_focus_child(GTK_WIDGET(self->run)))
        gtk_widget_grab_focus(GTK_WIDGET(self->run));
}

static void on_page_changed(ThWorkspace *self)
{
    GtkWidget *page = gtk_stack_get_visible_child(self->pages);
    bool was_wide = self->is_on_wide_page;

    self->is_on_wide_page = self->is_presenting || (page != GTK_WIDGET(self->code) &&
                                                    !gtk_widget_is_ancestor(GTK_WIDGET(self->canvas), page));
    gtk_widget_set_visible(GTK_WIDGET(self->inspector_box), !self->is_on_wide_page);
    if (was_wide && !self->is_on_wide_page) {
        gtk_widget_set_visible(self->outline_box, self->had_outline);
        gtk_widget_set_visible(self->bottom, self->had_bottom || gtk_widget_get_visible(self->bottom));
    } else if (!was_wide && self->is_on_wide_page) {
        self->had_outline = gtk_widget_get_visible(self->outline_box);
        self->had_bottom = gtk_widget_get_visible(self->bottom);
        gtk_widget_set_visible(self->outline_box, FALSE);
        gtk_widget_set_visible(self->bottom, FALSE);
    }
    if (page == GTK_WIDGET(self->run))
        th_workspace_show_run(self);
}

void th_workspace_set_text_scale(ThWorkspace *self, double scale)
{
    th_canvas_set_most_fitted_zoom(self->canvas, (float)scale);
    if (self->is_presenting == (scale > 1))
        return;
    self->is_presenting = scale > 1;
    on_page_changed(self);
}

/* A run leaves the times of its routines behind. */
static void on_run_state_changed(ThWorkspace *self)
{
    if (gtk_widget_get_mapped(GTK_WIDGET(self->pool)))
        th_project_load_measurements(self->project);
}

static void edit_text(ThWorkspace *self, void *buffer, int line)
{
    bool is_beside = gtk_widget_get_mapped(GTK_WIDGET(self->code_beside));

    if (!is_beside)
        gtk_stack_set_visible_child_name(self->pages, "code");
    th_code_view_show(is_beside ? self->code_beside : self->code, buffer, line);
    th_code_view_focus_text(is_beside ? self->code_beside : self->code);
}

static void show_code(ThWorkspace *self, ThSourceBuffer *buffer, int line, const GError *error)
{
    if (buffer)
        edit_text(self, buffer, line);
    else
        th_show_error(GTK_WIDGET(self), _("Could Not Open the Source"), error);
}

static void show_script(ThWorkspace *self, ThElement *routine, int line)
{
    g_autoptr(ThScriptBuffer) buffer = th_script_buffer_new(self->project, routine);

    edit_text(self, buffer, line);
}

/* The code beside the graph is that of the selected node. */
static void follow_selection(ThWorkspace *self)
{
    ThElement *element = th_project_sole_selection(self->project);
    ThElement *routine =
        !element || element->tag == TH_TAG_ROUTINE ? element : (ThElement *)th_routine_of(element);
    int line = 0;

    if (!routine || !gtk_widget_get_visible(GTK_WIDGET(self->code_beside)) || th_routine_home(routine))
        return;
    g_autoptr(ThScriptBuffer) script = th_routine_language(routine) == TH_LANGUAGE_SHELL
                                           ? th_script_buffer_new(self->project, routine)
                                           : NULL;
    void *buffer = script ? (void *)script : th_project_find_routine(self->project, routine, &line);
    if (buffer)
        th_code_view_show(self->code_beside, buffer, line);
}

/* There is seldom room for the declarations too. */
static void on_code_beside_toggled(ThWorkspace *self)
{
    bool is_beside = gtk_widget_get_visible(GTK_WIDGET(self->code_beside));

    th_workspace_show_graph(self);
    if (self->is_on_wide_page)
        self->had_outline = !is_beside;
    else
        gtk_widget_set_visible(self->outline_box, !is_beside);
    follow_selection(self);
}

void th_workspace_edit_selection(ThWorkspace *self)
{
    static const char *const main_fields[] = {"call", "range", "test",      "id",   "name",
                                              "file", "from",  "directory", "value"};
    const ThElement *element = th_project_sole_selection(self->project);
    GtkWidget *field = NULL;

    if (self->is_presenting)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.present", NULL);
    if (self->is_on_wide_page)
        th_workspace_show_graph(self);
    if (element && th_element_is_within(element, th_project_graph(self->project))) {
        gtk_stack_set_visible_child_name(self->pages, "graph");
        th_canvas_reveal(self->canvas, element);
    }
    th_panel_update(self->inspector);
    for (size_t i = 0; i < G_N_ELEMENTS(main_fields) && !field; i++)
        field = th_find_widget(GTK_WIDGET(self->inspector), main_fields[i]);
    if (field)
        gtk_widget_grab_focus(field);
}

/* A routine that no source defines may well be a library's. */
static void offer_to_write(ThWorkspace *self, const ThElement *routine)
{
    g_autofree char *text = g_markup_printf_escaped(_("No source defines “%s”; it may be a library’s"),
                                                    th_element_text_of(routine, "name"));
    AdwToast *toast = g_object_new(ADW_TYPE_TOAST, "title", text, "button-label", _("_Write It"),
                                   "action-name", "win.write-routine", NULL);

    adw_toast_overlay_add_toast(
        ADW_TOAST_OVERLAY(gtk_widget_get_ancestor(GTK_WIDGET(self), ADW_TYPE_TOAST_OVERLAY)), toast);
}

/* What comes with Thence is only to be read. */
static void describe_shipped(ThWorkspace *self, const ThElement *use, const ThElement *only)
{
    const char *name = th_element_text_of(use, "name");
    const ThElement *lent = th_element_find(self->project->program->root->borrowed, TH_TAG_USE, "name", name);
    g_autoptr(GString) text = g_string_new(NULL);

    for (const ThElement *routine = lent ? lent->first_child : NULL; routine; routine = routine->next) {
        const ThElement *description = th_element_child(routine, TH_TAG_DESCRIPTION);
        g_autofree char *hint =
            only ? th_routine_hint(routine) : g_strdup(th_element_text_of(routine, "name"));
        if (!only || routine == only)
            g_string_append_printf(text, only ? "%s\n\n%s" : "%s  %s\n", hint,
                                   description && description->text ? description->text : "");
    }
    th_show_message(GTK_WIDGET(self), only ? th_element_text_of(only, "name") : name, text->str);
}

/* Returns whether the element, or the routine that it stands for, is in another program. */
static bool step_into(ThWorkspace *self, const ThElement *element, const ThElement *routine)
{
    g_autofree char *path = th_referred_file(routine ? routine : element, self->project->program->path);
    const ThElement *use = routine && th_routine_home(routine) ? routine->parent : element;
    int line = 0;

    if (use->tag == TH_TAG_USE && !th_element_get(use, "file")) {
        describe_shipped(self, use, routine);
        return true;
    }
    if (!path && routine && th_routine_home(routine)) {
        path = g_strdup(th_routine_home(routine));
        line = routine->line;
    }
    if (path)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.step-into", "(^ayi)", path, line);
    return path != NULL;
}

void th_workspace_open_selection(ThWorkspace *self, bool write_anyway)
{
    ThProject *project = self->project;
    const ThElement *element = th_project_sole_selection(project);
    const ThElement *routine = !element || element->tag == TH_TAG_ROUTINE ? element : th_routine_of(element);
    g_autoptr(GError) error = NULL;
    int line = 0;

    if (element && element->tag == TH_TAG_SOURCE &&
        !th_is_pattern(project->program->path, th_element_text_of(element, "file"))) {
        g_autofree char *path = th_project_source_path(project, element);
        th_workspace_go_to(self, path, 0);
        return;
    }
    if (element && step_into(self, element, routine))
        return;
    if (!routine) {
        th_workspace_edit_selection(self);
        return;
    }
    if (th_routine_language(routine) == TH_LANGUAGE_SHELL) {
        show_script(self, (ThElement *)routine, 0);
        return;
    }
    if (th_routine_language(routine) == TH_LANGUAGE_PYTHON && th_element_get(routine, "module")) {
        th_project_notice(project, _("It is in the Python module “%s”"), th_element_get(routine, "module"));
        return;
    }
    ThSourceBuffer *buffer = th_project_find_routine(project, routine, &line);
    if (!buffer && !write_anyway && th_routine_language(routine) != TH_LANGUAGE_PYTHON &&
        th_element_child(project->program->root, TH_TAG_LIBRARY)) {
        offer_to_write(self, routine);
        return;
    }
    if (!buffer)
        buffer = th_project_write_routine(project, routine, &line, &error);
    show_code(self, buffer, line, error);
}

void th_workspace_go_to(ThWorkspace *self, const char *path, int line)
{
    g_autoptr(GError) error = NULL;
    if (g_str_equal(path, self->project->pool->path)) {
        gtk_stack_set_visible_child_name(self->pages, "pool");
        th_pool_page_go_to(self->pool, line);
        return;
    }
    if (!g_str_equal(path, self->project->program->path) && g_str_has_suffix(path, ".thence")) {
        gtk_widget_activate_action(GTK_WIDGET(self), "win.step-into", "(^ayi)", path, line);
        return;
    }
    if (!g_str_equal(path, self->project->program->path)) {
        ThSourceBuffer *buffer = th_project_source(self->project, path, &error);
        show_code(self, buffer, line, error);
        return;
    }
    ThElement *found = th_element_at_line(self->project->program->root, line);
    th_project_select(self->project, found);
    if (found && th_routine_language(found) == TH_LANGUAGE_SHELL && th_script_line(found, line) > 0)
        show_script(self, found, th_script_line(found, line));
    else
        th_workspace_edit_selection(self);
}

static GPtrArray *matching_steps(ThWorkspace *self)
{
    g_autofree char *wanted = g_ascii_strdown(gtk_editable_get_text(GTK_EDITABLE(self->find_entry)), -1);
    GPtrArray *matches = g_ptr_array_new();

    TH_FOR_SUBTREE (step, th_project_graph(self->project)) {
        bool matched = false;
        for (guint i = 0; wanted[0] && th_tag_is_step(step->tag) && i < step->attributes->len; i++) {
            const ThAttribute *attribute = &g_array_index(step->attributes, ThAttribute, i);
            matched |= attribute->name[1] != '\0' && strcasestr(attribute->value, wanted);
        }
        if (matched)
            g_ptr_array_add(matches, step);
    }
    return matches;
}

static void find_step(ThWorkspace *self, int direction)
{
    g_autoptr(GPtrArray) matches = matching_steps(self);
    guint position = 0;

    if (g_ptr_array_find(matches, th_project_sole_selection(self->project), &position))
        position = (position + matches->len + (guint)direction) % matches->len;
    g_autofree char *count = g_strdup_printf(_("%u of %u"), MIN(position + 1, matches->len), matches->len);
    gtk_label_set_text(self->find_count, count);
    if (matches->len == 0)
        return;
    th_project_select(self->project, matches->pdata[position]);
    th_canvas_reveal(self->canvas, matches->pdata[position]);
}

static void find_here(ThWorkspace *self)
{
    find_step(self, 0);
}

static void find_next(ThWorkspace *self)
{
    find_step(self, 1);
}

static void find_previous(ThWorkspace *self)
{
    find_step(self, -1);
}

void th_workspace_find(ThWorkspace *self)
{
    gtk_stack_set_visible_child_name(self->pages, "graph");
    gtk_search_bar_set_search_mode(self->find_bar, TRUE);
    gtk_widget_grab_focus(self->find_entry);
}

static void count_problems(ThWorkspace *self)
{
    guint count = self->project->diagnostics->items->len + self->project->remarks->len;
    g_autofree char *title = count > 0 ? g_strdup_printf(_("Problems (%u)"), count) : g_strdup(_("Problems"));

    /* The panel keeps out of the way until there is something in it. */
    if (count > 0 && !self->has_had_problems) {
        self->had_bottom = true;
        if (!self->is_on_wide_page)
            gtk_widget_set_visible(self->bottom, TRUE);
    }
    self->has_had_problems |= count > 0;
    gtk_label_set_text(self->problems_title, title);
}

static void th_workspace_dispose(GObject *object)
{
    if (TH_WORKSPACE(object)->project)
        g_signal_handlers_disconnect_by_data(TH_WORKSPACE(object)->pages, object);
    G_OBJECT_CLASS(th_workspace_parent_class)->dispose(object);
    g_clear_object(&TH_WORKSPACE(object)->project);
}

static void th_workspace_class_init(ThWorkspaceClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_workspace_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/workspace.ui");
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, pages);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, problems_title);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, outline_box);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, bottom);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, find_entry);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, inspector_box);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, toolbar);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, graph_page);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, find_bar);
    gtk_widget_class_bind_template_child(widget_class, ThWorkspace, find_count);
    gtk_widget_class_bind_template_callback(widget_class, find_here);
    gtk_widget_class_bind_template_callback(widget_class, find_next);
    gtk_widget_class_bind_template_callback(widget_class, find_previous);
    gtk_widget_class_bind_template_callback(widget_class, th_workspace_show_graph);
}

static void th_workspace_init(ThWorkspace *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_search_bar_connect_entry(self->find_bar, GTK_EDITABLE(self->find_entry));
}

ThWorkspace *th_workspace_new(ThProject *project)
{
    ThWorkspace *self = g_object_new(TH_TYPE_WORKSPACE, NULL);

    self->project = g_object_ref(project);
    self->canvas = TH_CANVAS(th_canvas_new(project));
    self->code = TH_CODE_VIEW(th_code_view_new(project));
    self->code_beside = TH_CODE_VIEW(th_code_view_new(project));
    self->pool = TH_POOL_PAGE(th_pool_page_new(project));
    self->run = TH_RUN_PAGE(th_run_page_new(project));
    self->inspector = TH_PANEL(th_inspector_new(project));
    self->problems = th_problems_new(project);

    gtk_box_prepend(GTK_BOX(self), th_conflict_bar_new(project));
    gtk_box_prepend(GTK_BOX(self->outline_box), th_outline_new(project));
    gtk_widget_set_hexpand(gtk_widget_get_first_child(self->outline_box), TRUE);
    gtk_box_append(self->inspector_box, GTK_WIDGET(self->inspector));
    gtk_box_prepend(self->toolbar, th_palette_new());
    gtk_box_append(self->toolbar, th_canvas_legend_button_new());
    th_code_view_make_compact(self->code_beside);
    g_object_set(self->code_beside, "visible", FALSE, "width-request", LEAST_CODE_WIDTH, NULL);
    gtk_box_append(self->graph_page,
                   g_object_new(GTK_TYPE_PANED, "start-child", self->canvas, "end-child", self->code_beside,
                                "resize-end-child", FALSE, "shrink-end-child", FALSE, NULL));
    g_signal_connect(self->code, "map", G_CALLBACK(th_code_view_focus_text), NULL);
    g_signal_connect_object(self->code_beside, "notify::visible", G_CALLBACK(on_code_beside_toggled), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "selection-changed", G_CALLBACK(follow_selection), self,
                            G_CONNECT_SWAPPED);
    th_disarm_hidden_handles(GTK_WIDGET(self));
    gtk_stack_add_titled(self->pages, GTK_WIDGET(self->code), "code", _("Code"));
    gtk_stack_add_titled(self->pages, GTK_WIDGET(self->pool), "pool", _("Pool"));
    gtk_stack_add_titled(self->pages, GTK_WIDGET(self->run), "run", _("Run"));
    gtk_stack_add_titled(self->pages, th_what_if_new(self->run), "what-if", _("What If"));
    gtk_widget_set_vexpand(self->problems, TRUE);
    gtk_box_append(GTK_BOX(self->bottom), self->problems);
    g_signal_connect_object(self->pages, "notify::visible-child", G_CALLBACK(on_page_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "state-changed", G_CALLBACK(count_problems), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->run, "state-changed", G_CALLBACK(on_run_state_changed), self,
                            G_CONNECT_SWAPPED);
    count_problems(self);
    return self;
}
