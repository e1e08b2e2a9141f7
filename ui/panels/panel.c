/* Rebuilding a panel when its summary changes, while keeping its focus and its scrolling. */
#include "panels/panel.h"

#include "editing/names.h"
#include "editing/steps.h"

#include <glib/gi18n.h>

struct _ThPanel {
    AdwBin parent;
    ThProject *project;
    void (*summarise)(ThProject *project, GString *summary);
    GtkWidget *(*build)(ThProject *project);
    char *summary;
    guint idle;
};

G_DEFINE_FINAL_TYPE(ThPanel, th_panel, ADW_TYPE_BIN)

/* An entry goes by its name, and a button by its tooltip. */
static const char *identity_of(GtkWidget *widget)
{
    const char *tooltip = gtk_widget_get_tooltip_text(widget);
    return tooltip ? tooltip : gtk_widget_get_name(widget);
}

static void collect(GtkWidget *top, const char *identity, GPtrArray *found)
{
    if (g_str_equal(identity_of(top), identity))
        g_ptr_array_add(found, top);
    for (GtkWidget *child = gtk_widget_get_first_child(top); child;
         child = gtk_widget_get_next_sibling(child))
        collect(child, identity, found);
}

/* The widget under `new` that stands for the one under `old`, or NULL. */
static GtkWidget *counterpart(GtkWidget *widget, GtkWidget *old, GtkWidget *new)
{
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    g_autoptr(GPtrArray) after = g_ptr_array_new();
    guint position;

    collect(old, identity_of(widget), before);
    collect(new, identity_of(widget), after);
    return g_ptr_array_find(before, widget, &position) && position < after->len ? after->pdata[position]
                                                                                : NULL;
}

static void keep_scrolling(GtkWidget *old, GtkWidget *new)
{
    if (GTK_IS_SCROLLED_WINDOW(old) && GTK_IS_SCROLLED_WINDOW(new))
        th_scroll_when_sized(
            gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(new)),
            gtk_adjustment_get_value(gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(old))));
}

/* Such a button is never given the focus, or one key too many would delete something else. */
static bool deletes(GtkWidget *widget)
{
    return g_str_equal(gtk_widget_get_name(widget), "delete");
}

static void focus_first_harmless(ThPanel *self)
{
    GtkRoot *root = gtk_widget_get_root(GTK_WIDGET(self));

    if (gtk_widget_child_focus(GTK_WIDGET(self), GTK_DIR_TAB_FORWARD) && deletes(gtk_root_get_focus(root)))
        gtk_widget_child_focus(GTK_WIDGET(self), GTK_DIR_TAB_FORWARD);
}

static void rebuild(ThPanel *self)
{
    GtkRoot *root = gtk_widget_get_root(GTK_WIDGET(self));
    GtkWidget *focus = root && gtk_widget_get_focus_child(GTK_WIDGET(self)) ? gtk_root_get_focus(root) : NULL;
    GtkWidget *old = adw_bin_get_child(ADW_BIN(self));

    if (focus)
        gtk_root_set_focus(root, NULL);
    GtkWidget *new = self->build(self->project);
    GtkWidget *heir =
        focus ? counterpart(GTK_IS_TEXT(focus) ? gtk_widget_get_parent(focus) : focus, old, new) : NULL;

    keep_scrolling(old, new);
    adw_bin_set_child(ADW_BIN(self), new);
    if (focus && (!heir || deletes(heir) || !gtk_widget_grab_focus(heir)))
        focus_first_harmless(self);
}

void th_panel_update(ThPanel *self)
{
    g_autoptr(GString) summary = g_string_new(NULL);

    g_clear_handle_id(&self->idle, g_source_remove);
    self->summarise(self->project, summary);
    if (g_strcmp0(summary->str, self->summary) == 0)
        return;
    g_free(self->summary);
    self->summary = g_strdup(summary->str);
    rebuild(self);
}

static void update_when_idle(void *self)
{
    TH_PANEL(self)->idle = 0;
    th_panel_update(self);
}

static void queue_update(ThPanel *self)
{
    if (self->idle == 0 && self->project) {
        self->idle = g_idle_add_once(update_when_idle, self);
        g_source_set_priority(g_main_context_find_source_by_id(NULL, self->idle), G_PRIORITY_HIGH);
    }
}

static void th_panel_dispose(GObject *object)
{
    ThPanel *self = TH_PANEL(object);

    G_OBJECT_CLASS(th_panel_parent_class)->dispose(object);
    g_clear_handle_id(&self->idle, g_source_remove);
    g_clear_pointer(&self->summary, g_free);
    g_clear_object(&self->project);
}

static void th_panel_class_init(ThPanelClass *class)
{
    G_OBJECT_CLASS(class)->dispose = th_panel_dispose;
}

static void th_panel_init(ThPanel *self)
{
}

GtkWidget *th_panel_new(ThProject *project, void (*summarise)(ThProject *project, GString *summary),
                        GtkWidget *(*build)(ThProject *project))
{
    ThPanel *self = g_object_new(TH_TYPE_PANEL, NULL);

    self->project = g_object_ref(project);
    self->summarise = summarise;
    self->build = build;
    g_signal_connect_object(project, "state-changed", G_CALLBACK(queue_update), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "selection-changed", G_CALLBACK(queue_update), self, G_CONNECT_SWAPPED);
    th_panel_update(self);
    return GTK_WIDGET(self);
}

ThProject *th_project_around(GtkWidget *widget)
{
    return TH_PANEL(gtk_widget_get_ancestor(widget, TH_TYPE_PANEL))->project;
}

static void on_clicked(GtkWidget *button, void *action)
{
    ThProject *project = th_project_around(button);

    ((void (*)(ThProject *, ThElement *))action)(project, g_object_get_data(G_OBJECT(button), "element"));
    th_project_commit(project, 0);
}

GtkWidget *th_on_click(GtkWidget *button, ThElement *element,
                       void (*action)(ThProject *project, ThElement *element))
{
    g_object_set_data(G_OBJECT(button), "element", element);
    g_signal_connect(button, "clicked", G_CALLBACK(on_clicked), (void *)action);
    return button;
}

static void delete_element(ThProject *project, ThElement *element)
{
    th_edit_delete(project->history, element);
}

GtkWidget *th_delete_button_new(ThElement *element)
{
    GtkWidget *button = th_icon_button_new("user-trash-symbolic", _("Delete"));

    g_object_set(button, "name", "delete", "focus-on-click", FALSE, NULL);
    return th_on_click(button, element, delete_element);
}

ThElement *th_add_declaration(ThProject *project, ThElement *parent, ThTag tag, const char *stem)
{
    g_autoptr(GHashTable) taken =
        th_values_within(parent->tag == TH_TAG_ROUTINE ? parent : th_element_root(parent), "name");
    bool is_value = tag == TH_TAG_ARG || tag == TH_TAG_VARIABLE;

    return th_edit_add(project->history, parent, tag, "name", th_take_unique_name(taken, stem), "type",
                       is_value ? "float64" : NULL, NULL);
}
