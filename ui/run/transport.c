/* Keeping a player's buttons and scrubber in step with it. */
#include "run/transport.h"

#include "panels/widgets.h"

#include <glib/gi18n.h>
#include <math.h>

struct _ThTransport {
    GtkBox parent;
    ThPlayer *player;
    bool is_updating;

    GtkButton *backwards, *forwards;
    GtkToggleButton *live;
    GtkRange *scrubber, *speed_scale;
    GtkInscription *time, *speed;
    GtkCheckButton *automatic;
};

G_DEFINE_FINAL_TYPE(ThTransport, th_transport, GTK_TYPE_BOX)

static char *format_speed(double speed)
{
    double factor = speed < 1 ? 1 / speed : speed;
    g_autofree char *number = g_strdup_printf(factor < 9.95 ? "%.2g" : "%'.0f", factor);

    return g_strdup_printf(speed < 1 / 1.05 ? _("1/%s×") : _("%s×"), number);
}

static void show_play_button(GtkButton *button, bool is_playing, const char *icon, const char *label)
{
    const char *shown = is_playing ? "media-playback-pause-symbolic" : icon;

    if (g_strcmp0(gtk_button_get_icon_name(button), shown) == 0)
        return;
    gtk_button_set_icon_name(button, shown);
    gtk_widget_set_tooltip_text(GTK_WIDGET(button), is_playing ? _("Stop Playing") : label);
    th_set_accessible_label(GTK_WIDGET(button), is_playing ? _("Stop Playing") : label);
}

static void update(ThTransport *self)
{
    const ThPlayer *player = self->player;
    const ThWatch *watch = player->watch;
    ThTime end = watch->trace ? watch->trace->end : 0;
    g_autofree char *now = th_format_time(watch->cursor);
    g_autofree char *whole = th_format_time(end);
    g_autofree char *time = g_strdup_printf(_("%s / %s"), now, whole);
    g_autofree char *speed = format_speed(player->motion == TH_MOTION_LIVE ? 1 : th_player_speed(player));

    self->is_updating = true;
    show_play_button(self->backwards, player->motion == TH_MOTION_BACKWARDS, "media-playback-start-symbolic",
                     _("Play Backwards"));
    show_play_button(self->forwards, player->motion == TH_MOTION_FORWARDS, "media-playback-start-symbolic",
                     _("Play"));
    gtk_range_set_value(self->scrubber, end > 0 ? (double)watch->cursor / (double)end : 0);
    gtk_inscription_set_text(self->time, time);
    gtk_inscription_set_text(self->speed, speed);
    gtk_range_set_value(self->speed_scale, log10(th_player_speed(player)));
    gtk_check_button_set_active(self->automatic, player->chosen_speed == 0);
    gtk_toggle_button_set_active(self->live, player->motion == TH_MOTION_LIVE);
    gtk_widget_set_visible(GTK_WIDGET(self->live), watch->trace && watch->trace->state == TH_TRACE_GROWING);
    self->is_updating = false;
}

static void toggle_motion(ThTransport *self, ThMotion motion)
{
    th_player_set_motion(self->player, self->player->motion == motion ? TH_MOTION_STILL : motion);
}

static void play_forwards(ThTransport *self)
{
    toggle_motion(self, TH_MOTION_FORWARDS);
}

static void play_backwards(ThTransport *self)
{
    toggle_motion(self, TH_MOTION_BACKWARDS);
}

static void toggle_live(ThTransport *self)
{
    if (!self->is_updating && gtk_widget_get_visible(GTK_WIDGET(self->live)))
        toggle_motion(self, TH_MOTION_LIVE);
}

static void go_to_next_event(ThTransport *self)
{
    ThWatch *watch = self->player->watch;
    th_watch_seek(watch, th_trace_next_event(watch->trace, watch->cursor));
}

static void go_to_previous_event(ThTransport *self)
{
    ThWatch *watch = self->player->watch;
    th_watch_seek(watch, th_trace_previous_event(watch->trace, watch->cursor));
}

static void go_to_start(ThTransport *self)
{
    th_watch_seek(self->player->watch, 0);
}

static void go_to_end(ThTransport *self)
{
    ThWatch *watch = self->player->watch;

    /* The end of a run that goes on does not stay put. */
    if (watch->trace->state == TH_TRACE_GROWING)
        th_player_set_motion(self->player, TH_MOTION_LIVE);
    else
        th_watch_seek(watch, TH_NEVER);
}

static void on_scrubbed(ThTransport *self)
{
    ThWatch *watch = self->player->watch;

    if (!self->is_updating)
        th_watch_seek(watch, llround(gtk_range_get_value(self->scrubber) * (double)watch->trace->end));
}

static void speed_up(ThTransport *self)
{
    th_player_choose_speed(self->player, th_player_speed(self->player) * 2);
}

static void slow_down(ThTransport *self)
{
    th_player_choose_speed(self->player, th_player_speed(self->player) / 2);
}

static void on_speed_moved(ThTransport *self)
{
    if (!self->is_updating)
        th_player_choose_speed(self->player, pow(10, gtk_range_get_value(self->speed_scale)));
}

static void on_automatic_toggled(ThTransport *self)
{
    if (!self->is_updating)
        th_player_choose_speed(self->player,
                               self->player->chosen_speed > 0 ? 0 : th_player_speed(self->player));
}

static const struct {
    const char *trigger;
    void (*action)(ThTransport *self);
} keys[] = {
    {"space|k", play_forwards},   {"<Shift>space|j", play_backwards}, {"l", toggle_live},
    {"period", go_to_next_event}, {"comma", go_to_previous_event},    {"<Control>Home", go_to_start},
    {"<Control>End", go_to_end},  {"bracketright", speed_up},         {"bracketleft", slow_down},
};

static gboolean on_key(GtkWidget *page, GVariant *index, void *self)
{
    if (!gtk_widget_get_mapped(self))
        return FALSE;
    keys[g_variant_get_uint32(index)].action(self);
    return TRUE;
}

static void add_keys(ThTransport *self, GtkWidget *page)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_shortcut_controller_add_shortcut(
            GTK_SHORTCUT_CONTROLLER(controller),
            gtk_shortcut_new_with_arguments(gtk_shortcut_trigger_parse_string(keys[i].trigger),
                                            gtk_callback_action_new(on_key, self, NULL), "u", i));
    gtk_widget_add_controller(page, controller);
}

static void th_transport_dispose(GObject *object)
{
    G_OBJECT_CLASS(th_transport_parent_class)->dispose(object);
    g_clear_object(&TH_TRANSPORT(object)->player);
}

static void th_transport_class_init(ThTransportClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_transport_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/run/transport.ui");
    gtk_widget_class_bind_template_child(widget_class, ThTransport, backwards);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, forwards);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, live);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, scrubber);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, speed_scale);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, time);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, speed);
    gtk_widget_class_bind_template_child(widget_class, ThTransport, automatic);
    gtk_widget_class_bind_template_callback(widget_class, play_forwards);
    gtk_widget_class_bind_template_callback(widget_class, play_backwards);
    gtk_widget_class_bind_template_callback(widget_class, toggle_live);
    gtk_widget_class_bind_template_callback(widget_class, go_to_next_event);
    gtk_widget_class_bind_template_callback(widget_class, go_to_previous_event);
    gtk_widget_class_bind_template_callback(widget_class, on_scrubbed);
    gtk_widget_class_bind_template_callback(widget_class, on_speed_moved);
    gtk_widget_class_bind_template_callback(widget_class, on_automatic_toggled);
}

static void th_transport_init(ThTransport *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_range_set_range(self->speed_scale, log10(TH_SLOWEST_SPEED), log10(TH_FASTEST_SPEED));
}

GtkWidget *th_transport_new(ThPlayer *player, GtkWidget *page)
{
    ThTransport *self = g_object_new(TH_TYPE_TRANSPORT, NULL);

    self->player = g_object_ref(player);
    g_signal_connect_object(player, "changed", G_CALLBACK(update), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(player->watch, "changed", G_CALLBACK(update), self, G_CONNECT_SWAPPED);
    add_keys(self, page);
    update(self);
    return GTK_WIDGET(self);
}
