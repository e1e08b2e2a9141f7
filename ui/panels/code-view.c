/* Showing a source in a GtkSourceView, with its search bar. */
#include "panels/code-view.h"

#include "language/check.h"
#include "panels/widgets.h"
#include "project/script-buffer.h"

#include <glib/gi18n.h>

struct _ThCodeView {
    GtkBox parent;
    ThProject *project;
    GtkSourceBuffer *buffer;
    GtkStack *stack;
    GtkLabel *title;
    GtkTextView *view;
    GtkSearchBar *find_bar;
    GtkWidget *find_entry;
    GtkSourceSearchSettings *wanted;
    GtkSourceSearchContext *search;
};

G_DEFINE_FINAL_TYPE(ThCodeView, th_code_view, GTK_TYPE_BOX)

/* NULL if the program no longer has it. */
static char *title_of(ThCodeView *self, GtkSourceBuffer *buffer)
{
    const ThElement *routine =
        TH_IS_SCRIPT_BUFFER(buffer) ? th_script_buffer_routine(TH_SCRIPT_BUFFER(buffer)) : NULL;
    const char *path = TH_IS_SOURCE_BUFFER(buffer) ? th_source_buffer_path(TH_SOURCE_BUFFER(buffer)) : NULL;

    if (routine)
        return g_strdup_printf(_("The script of %s"), th_element_text_of(routine, "name"));
    return path && g_hash_table_lookup(self->project->sources, path) == buffer
               ? g_filename_display_basename(path)
               : NULL;
}

static void set_buffer(ThCodeView *self, GtkSourceBuffer *buffer)
{
    g_autofree char *name = title_of(self, buffer);

    g_set_object(&self->buffer, buffer);
    g_clear_object(&self->search);
    self->search = buffer ? gtk_source_search_context_new(buffer, self->wanted) : NULL;
    gtk_text_view_set_buffer(self->view, GTK_TEXT_BUFFER(buffer));
    gtk_label_set_text(self->title, name ? name : "");
    gtk_stack_set_visible_child_name(self->stack, buffer ? "code" : "empty");
}

static void show_cursor(ThCodeView *self)
{
    gtk_text_view_scroll_to_mark(self->view, gtk_text_buffer_get_insert(GTK_TEXT_BUFFER(self->buffer)), 0.2,
                                 FALSE, 0, 0);
}

void th_code_view_show(ThCodeView *self, GtkSourceBuffer *buffer, int line)
{
    GtkTextIter place;

    set_buffer(self, buffer);
    if (line > 0) {
        gtk_text_buffer_get_iter_at_line(GTK_TEXT_BUFFER(buffer), &place, line - 1);
        while (gtk_text_iter_get_char(&place) == ' ')
            gtk_text_iter_forward_char(&place);
        gtk_text_buffer_place_cursor(GTK_TEXT_BUFFER(buffer), &place);
    }
    gtk_text_view_scroll_to_mark(self->view, gtk_text_buffer_get_insert(GTK_TEXT_BUFFER(buffer)), 0, line > 0,
                                 1, 0.25);
}

/* Sources are opened only when the page is seen, and again when Save As has moved them. */
static void show_some_source(ThCodeView *self)
{
    g_autofree char *title = title_of(self, self->buffer);

    if (title)
        gtk_label_set_text(self->title, title);
    if (title || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    ThSourceBuffer *buffer = NULL;
    ThElement *scripted = NULL;
    g_auto(GStrv) paths = th_project_source_paths(self->project);
    for (char **path = paths; *path && !buffer; path++)
        buffer = th_project_source(self->project, *path, NULL);
    TH_FOR_CHILDREN (child, self->project->program->root) {
        g_autofree char *script = th_script_text(th_element_child(child, TH_TAG_SCRIPT));
        if (!scripted && script[0] && th_routine_language(child) == TH_LANGUAGE_SHELL)
            scripted = child;
    }
    g_autoptr(ThScriptBuffer) script =
        !buffer && scripted ? th_script_buffer_new(self->project, scripted) : NULL;
    set_buffer(self, script ? GTK_SOURCE_BUFFER(script) : GTK_SOURCE_BUFFER(buffer));
}

/* With a direction of 0, the selection itself may be the match. */
static void find(ThCodeView *self, int direction)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self->buffer);
    const char *text = gtk_editable_get_text(GTK_EDITABLE(self->find_entry));
    GtkTextIter from, to, start, end;

    if (!buffer)
        return;
    gtk_source_search_settings_set_search_text(self->wanted, text);
    gtk_text_buffer_get_selection_bounds(buffer, &from, &to);
    bool found = (direction < 0 ? gtk_source_search_context_backward : gtk_source_search_context_forward)(
        self->search, direction > 0 ? &to : &from, &start, &end, NULL);
    th_set_css_class(self->find_entry, "error", text[0] && !found);
    if (found) {
        gtk_text_buffer_select_range(buffer, &start, &end);
        show_cursor(self);
    }
}

static void find_here(ThCodeView *self)
{
    find(self, 0);
}

static void find_next(ThCodeView *self)
{
    find(self, 1);
}

static void find_previous(ThCodeView *self)
{
    find(self, -1);
}

void th_code_view_focus_text(ThCodeView *self)
{
    if (self->buffer)
        gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

void th_code_view_make_compact(ThCodeView *self)
{
    for (GtkWidget *button = GTK_WIDGET(self->title); (button = gtk_widget_get_next_sibling(button));)
        gtk_widget_set_visible(button, FALSE);
}

static gboolean tell_remark(GtkTextView *view, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    GtkTextIter place;

    gtk_text_view_window_to_buffer_coords(view, GTK_TEXT_WINDOW_WIDGET, x, y, &x, &y);
    if (by_keyboard)
        gtk_text_buffer_get_iter_at_mark(buffer, &place, gtk_text_buffer_get_insert(buffer));
    else if (!gtk_text_view_get_iter_at_location(view, &place, x, y))
        return FALSE;
    gtk_tooltip_set_text(tooltip, th_remark_at(&place));
    return th_remark_at(&place) != NULL;
}

static gboolean begin_finding(GtkWidget *widget, GVariant *arguments, void *data)
{
    ThCodeView *self = TH_CODE_VIEW(widget);

    if (!self->buffer)
        return FALSE;
    gtk_search_bar_set_search_mode(self->find_bar, TRUE);
    gtk_editable_select_region(GTK_EDITABLE(self->find_entry), 0, -1);
    return gtk_widget_grab_focus(self->find_entry);
}

/* Once the text has nothing left to undo, the key must not go on to undo the graph, unseen. */
static gboolean swallow(GtkWidget *widget, GVariant *arguments, void *data)
{
    return TRUE;
}

/* The focus comes to the text first, and not to the buttons above it. */
static gboolean th_code_view_focus(GtkWidget *widget, GtkDirectionType direction)
{
    ThCodeView *self = TH_CODE_VIEW(widget);

    if (self->buffer && !gtk_widget_get_focus_child(widget))
        return gtk_widget_grab_focus(GTK_WIDGET(self->view));
    return GTK_WIDGET_CLASS(th_code_view_parent_class)->focus(widget, direction);
}

static void new_source(GtkWidget *widget, const char *action, GVariant *suffix)
{
    ThCodeView *self = TH_CODE_VIEW(widget);
    g_autoptr(GError) error = NULL;
    ThElement *source = th_project_create_source(self->project, g_variant_get_string(suffix, NULL), &error);

    if (!source) {
        th_show_error(widget, _("Could Not Create the Source"), error);
        return;
    }
    th_project_commit(self->project, 0);
    th_project_select(self->project, source);
    gtk_widget_activate_action(widget, "win.open-selection", NULL);
}

static void th_code_view_dispose(GObject *object)
{
    ThCodeView *self = TH_CODE_VIEW(object);

    g_clear_object(&self->search);
    g_clear_object(&self->wanted);
    g_clear_object(&self->buffer);
    g_clear_object(&self->project);
    G_OBJECT_CLASS(th_code_view_parent_class)->dispose(object);
}

static void th_code_view_class_init(ThCodeViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_code_view_dispose;
    widget_class->focus = th_code_view_focus;
    g_type_ensure(GTK_SOURCE_TYPE_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/panels/code-view.ui");
    gtk_widget_class_bind_template_child(widget_class, ThCodeView, stack);
    gtk_widget_class_bind_template_child(widget_class, ThCodeView, title);
    gtk_widget_class_bind_template_child(widget_class, ThCodeView, view);
    gtk_widget_class_bind_template_child(widget_class, ThCodeView, find_bar);
    gtk_widget_class_bind_template_child(widget_class, ThCodeView, find_entry);
    gtk_widget_class_bind_template_callback(widget_class, find_here);
    gtk_widget_class_bind_template_callback(widget_class, find_next);
    gtk_widget_class_bind_template_callback(widget_class, find_previous);
    gtk_widget_class_bind_template_callback(widget_class, th_code_view_focus_text);
    gtk_widget_class_install_action(widget_class, "code.new", "s", new_source);
}

static void th_code_view_init(ThCodeView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_search_bar_connect_entry(self->find_bar, GTK_EDITABLE(self->find_entry));
    th_add_shortcut(GTK_WIDGET(self), "<Control>f", begin_finding);
    th_add_shortcut(GTK_WIDGET(self), "<Control>z|<Control><Shift>z", swallow);
    gtk_widget_set_has_tooltip(GTK_WIDGET(self->view), TRUE);
    g_signal_connect(self->view, "query-tooltip", G_CALLBACK(tell_remark), NULL);
    self->wanted = g_object_new(GTK_SOURCE_TYPE_SEARCH_SETTINGS, "wrap-around", TRUE, NULL);
}

GtkWidget *th_code_view_new(ThProject *project)
{
    ThCodeView *self = g_object_new(TH_TYPE_CODE_VIEW, NULL);

    self->project = g_object_ref(project);
    g_signal_connect(self, "map", G_CALLBACK(show_some_source), NULL);
    g_signal_connect_object(project, "changed", G_CALLBACK(show_some_source), self, G_CONNECT_SWAPPED);
    return GTK_WIDGET(self);
}
