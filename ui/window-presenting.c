/* Filling the screen with whichever page is showing, in large type. */
#include "window.h"

/* The scales are the same as in the style sheet. */
#define SCALE 1.4
#define TALL_SCALE 1.8
#define TALL_SCREEN 1000

static bool is_on_tall_screen(GtkWidget *widget)
{
    GdkMonitor *monitor = gdk_display_get_monitor_at_surface(
        gtk_widget_get_display(widget), gtk_native_get_surface(gtk_widget_get_native(widget)));
    GdkRectangle screen = {0};

    if (monitor)
        gdk_monitor_get_geometry(monitor, &screen);
    return screen.height >= TALL_SCREEN;
}

/* The Run page has controls of its own, and needs all the height. */
static void show_header(ThWindow *self)
{
    gtk_widget_set_visible(self->header, self->text_scale == 1 || !self->run_page ||
                                             !gtk_widget_get_mapped(GTK_WIDGET(self->run_page)));
}

void th_window_apply_text_scale(ThWindow *self)
{
    th_set_text_scale(GTK_WINDOW(self), self->text_scale);
    th_set_css_class(GTK_WIDGET(self->toasts), "presenting", self->text_scale > 1);
    th_set_css_class(GTK_WIDGET(self->toasts), "tall", self->text_scale > SCALE);
    if (self->workspace)
        th_workspace_set_text_scale(self->workspace, self->text_scale);
    if (self->run_page) {
        th_run_page_set_text_scale(self->run_page, self->text_scale);
        g_signal_handlers_disconnect_by_func(self->run_page, show_header, self);
        g_signal_connect_object(self->run_page, "map", G_CALLBACK(show_header), self,
                                G_CONNECT_SWAPPED | G_CONNECT_AFTER);
        g_signal_connect_object(self->run_page, "unmap", G_CALLBACK(show_header), self,
                                G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    }
    show_header(self);
}

static void present(GSimpleAction *action, GVariant *state, void *data)
{
    ThWindow *self = data;
    bool presenting = g_variant_get_boolean(state);

    g_simple_action_set_state(action, state);
    self->text_scale = !presenting ? 1 : is_on_tall_screen(GTK_WIDGET(self)) ? TALL_SCALE : SCALE;
    th_window_apply_text_scale(self);
    (presenting ? gtk_window_fullscreen : gtk_window_unfullscreen)(GTK_WINDOW(self));
}

static gboolean stop_presenting(GtkWidget *window, GVariant *arguments, void *data)
{
    bool was_presenting = TH_WINDOW(window)->text_scale > 1;

    if (was_presenting)
        g_action_group_change_action_state(G_ACTION_GROUP(window), "present", g_variant_new_boolean(FALSE));
    return was_presenting;
}

static void on_fullscreen_changed(GtkWindow *window)
{
    if (!gtk_window_is_fullscreen(window))
        stop_presenting(GTK_WIDGET(window), NULL, NULL);
}

void th_window_add_presenting(ThWindow *self)
{
    static const GActionEntry entries[] = {{"present", NULL, NULL, "false", present}};

    self->text_scale = 1;
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    g_signal_connect(self, "notify::fullscreened", G_CALLBACK(on_fullscreen_changed), NULL);
    th_add_shortcut(GTK_WIDGET(self), "Escape", stop_presenting);
}
