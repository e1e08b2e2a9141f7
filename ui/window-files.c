/* Opening, saving, exporting and closing. */
#include "canvas/export.h"
#include "editing/names.h"
#include "examples.h"
#include "language/check.h"
#include "model/paths.h"
#include "panels/panel.h"
#include "window.h"

#include <glib/gi18n.h>

#define ACTION(name) static void name(GSimpleAction *action, GVariant *parameter, void *self)

static void note_as_recent(const ThProject *project)
{
    g_autofree char *uri = g_filename_to_uri(project->program->path, NULL, NULL);
    GtkRecentData data = {
        .mime_type = "application/x-thence", .app_name = "Thence", .app_exec = "thence-editor %f"};

    if (!project->is_draft)
        gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

static int compare_path(const void *workspace, const void *path)
{
    return strcmp(((const ThWorkspace *)workspace)->project->program->path, path);
}

ThWindow *th_window_showing(ThWindow *self, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);

    for (const GList *item = gtk_application_get_windows(gtk_window_get_application(GTK_WINDOW(self))); item;
         item = item->next) {
        const ThWindow *window = TH_IS_WINDOW(item->data) ? item->data : NULL;
        if (window && window->workspace &&
            (compare_path(window->workspace, absolute) == 0 ||
             g_slist_find_custom(window->callers, absolute, compare_path)))
            return item->data;
    }
    return NULL;
}

void th_window_open(ThWindow *self, const char *path, bool as_draft)
{
    ThWindow *other = path && !as_draft ? th_window_showing(self, path) : NULL;
    g_autoptr(GError) error = NULL;

    if (path && th_file_is_trace(path)) {
        th_window_show_trace(self, path);
        return;
    }
    g_autoptr(ThProject) project = other ? NULL : th_project_open(path, as_draft, &error);
    if (project) {
        th_window_show_project(self, project);
        note_as_recent(project);
        return;
    }
    gtk_window_present(GTK_WINDOW(other ? other : self));
    if (error)
        th_show_error(GTK_WIDGET(self), _("Could Not Open the Program"), error);
}

static const char *saved_path(const ThWindow *self)
{
    return self->workspace ? th_project_saved_path(self->workspace->project) : NULL;
}

ACTION(new_program)
{
    th_window_open(self, NULL, true);
}

static void on_open_chosen(GtkWidget *self, const char *path)
{
    th_window_open(TH_WINDOW(self), path, false);
}

ACTION(open_program)
{
    th_choose_file(
        self, (ThFileRequest){_("Open"), _("Programs and Traces"), "thence trace", NULL, saved_path(self)},
        on_open_chosen);
}

ACTION(open_path)
{
    th_window_open(self, g_variant_get_bytestring(parameter), false);
}

ACTION(open_example)
{
    th_window_open_example(self, g_variant_get_string(parameter, NULL));
}

static void on_source_chosen(GtkWidget *self, const char *path)
{
    th_window_import(TH_WINDOW(self), (char *[]){(char *)path, NULL});
}

ACTION(import)
{
    th_choose_file(self,
                   (ThFileRequest){_("Import Routines"), _("C, C++, Fortran and Python"), TH_SOURCE_SUFFIXES,
                                   NULL, saved_path(self)},
                   on_source_chosen);
}

/* Each program that has been stepped through gets its own question. */
static void go_on_closing(ThWindow *self)
{
    if (!self->callers) {
        if (!th_window_ask_about_run(self))
            gtk_window_destroy(GTK_WINDOW(self));
        return;
    }
    th_window_leave_graph(self);
    if (!th_window_confirm_close(GTK_WINDOW(self)))
        gtk_window_destroy(GTK_WINDOW(self));
}

/* With a path, saves as that. */
static void save_now(GtkWidget *widget, const char *path)
{
    ThWindow *self = TH_WINDOW(widget);
    ThProject *project = self->workspace->project;
    g_autoptr(GError) error = NULL;

    if (!(path ? th_project_save_as(project, path, &error) : th_project_save(project, &error))) {
        th_show_error(widget, _("Could Not Save"), error);
        return;
    }
    if (!self->callers)
        note_as_recent(project);
    if (self->closes_after_saving)
        go_on_closing(self);
}

static void save_program(ThWindow *self, bool ask_where, bool then_close)
{
    const ThProject *project = self->workspace->project;
    g_autofree char *name = g_filename_display_basename(project->program->path);

    th_window_finish_editing(self);
    self->closes_after_saving = then_close;
    if (ask_where || project->is_draft)
        th_choose_file(
            GTK_WIDGET(self),
            (ThFileRequest){_("Save Program"), _("Thence Programs"), "thence", name, saved_path(self)},
            save_now);
    else
        save_now(GTK_WIDGET(self), NULL);
}

ACTION(save)
{
    save_program(self, false, false);
}

ACTION(save_as)
{
    if (th_window_return_to_top(self))
        save_program(self, true, false);
}

static void on_export_chosen(GtkWidget *self, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (!th_export_scene(th_canvas_scene(TH_WINDOW(self)->workspace->canvas), path, false, &error))
        th_show_error(self, _("Could Not Export"), error);
}

ACTION(export)
{
    g_autofree char *name = th_name_like(TH_WINDOW(self)->workspace->project->program->path,
                                         g_variant_get_string(parameter, NULL));

    th_choose_file(
        self,
        (ThFileRequest){_("Export Graph"), _("SVG, PDF and PNG"), "svg pdf png", name, saved_path(self)},
        on_export_chosen);
}

static void on_close_response(ThWindow *self, const char *response, GtkWindow *dialog)
{
    /* The dialog outlives this call, and the window may not. */
    gtk_window_set_transient_for(dialog, NULL);
    if (g_str_equal(response, "save"))
        save_program(self, false, true);
    else if (g_str_equal(response, "discard"))
        go_on_closing(self);
}

gboolean th_window_confirm_close(GtkWindow *window)
{
    ThWindow *self = TH_WINDOW(window);

    th_window_finish_editing(self);
    while (self->callers && !th_project_is_modified(self->workspace->project))
        th_window_leave_graph(self);
    if (!self->workspace || !th_project_is_modified(self->workspace->project))
        return th_window_ask_about_run(self);

    g_autofree char *name = g_filename_display_basename(self->workspace->project->program->path);
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(window, _("Save Changes?"), NULL));
    adw_message_dialog_format_body(
        dialog, _("“%s” has changes that are not saved. They will be lost if you discard them."), name);
    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "discard", _("_Discard"), "save",
                                     _("_Save"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "save");
    g_signal_connect_object(dialog, "response", G_CALLBACK(on_close_response), self, G_CONNECT_SWAPPED);
    gtk_window_present(GTK_WINDOW(dialog));
    return TRUE;
}

/* It becomes an array of its files, whose extent is an input of its own. */
static void add_folder_as_input(ThProject *project, const char *path)
{
    ThElement *root = project->program->root;
    g_autofree char *stem = th_name_for_file(path);
    g_autofree char *count_stem = g_strconcat("n_", stem, NULL);
    g_autofree char *relative =
        project->is_draft ? g_strdup(path) : th_path_relative_to(project->program->path, path);
    g_autofree char *literal = th_escape_wildcards(relative);
    g_autofree char *pattern = g_strconcat(literal, "/*", NULL);
    ThElement *count = th_add_declaration(project, root, TH_TAG_ARG, count_stem);
    ThElement *files = th_add_declaration(project, root, TH_TAG_ARG, stem);

    th_edit_set(project->history, count, "type", "int32");
    th_edit_set(project->history, files, "type", "file");
    th_edit_set(project->history, files, "shape", th_element_get(count, "name"));
    th_edit_set(project->history, files, "default", pattern);
    th_project_commit(project, 0);
    th_project_select(project, files);
}

static gboolean on_drop(ThWindow *self, const GValue *files)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    for (const GSList *item = g_value_get_boxed(files); item; item = item->next) {
        const char *path = g_file_peek_path(item->data);
        bool is_folder = path && g_file_test(path, G_FILE_TEST_IS_DIR);
        if (is_folder && !self->workspace)
            th_window_open(self, NULL, true);
        if (is_folder && self->workspace)
            add_folder_as_input(self->workspace->project, path);
        else if (path && th_source_language(path) >= 0)
            g_ptr_array_add(sources, (char *)path);
        else if (path)
            th_window_open(self, path, false);
    }
    if (sources->len > 0)
        th_window_import(self, (char **)sources->pdata);
    return TRUE;
}

void th_window_add_file_actions(ThWindow *self)
{
    static const GActionEntry entries[] = {
        {"new", new_program},
        {"open", open_program},
        {"open-path", open_path, "ay"},
        {"open-example", open_example, "s"},
        {"save", save},
        {"save-as", save_as},
        {"export", export, "s"},
        {"import", import},
    };
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}
