/* Running an experiment by the frame clock, or a cycle at a time. */
#include "lab/player.h"

#include "lab/pictures.h"

#include <glib/gi18n.h>

/* So that a slow frame is not followed by a slower one. */
#define LONGEST_FRAME_SECONDS 0.1

static const double cycles_per_second[] = {5, 25, 200, 2000};

typedef struct {
    ThExperiment experiment;
    ThTrafficRun *traffic; /* It has one of these two, once it has an experiment. */
    ThCollectiveRun *collective;
    bool is_over;
    GtkWidget *picture, *play, *step, *speed, *status;
    guint ticks;
    gint64 last_frame;
    double owed_cycles;
} Player;

static const GArray *deadlock_of(const Player *self)
{
    g_assert(self->traffic || self->collective);
    return self->traffic ? self->traffic->deadlock : self->collective->deadlock;
}

static int64_t cycle_of(const Player *self)
{
    return self->traffic ? self->traffic->cycle : self->collective->cycle;
}

static void draw(void *data, const ThPen *pen, ThArea area)
{
    const Player *self = data;

    if (self->traffic || self->collective)
        th_draw_fabric(pen, area, self->traffic ? self->traffic->fabric : self->collective->fabric,
                       deadlock_of(self), self->collective);
}

static void show_status(const Player *self)
{
    const GArray *deadlock = deadlock_of(self);
    intmax_t cycle = cycle_of(self);

    if (deadlock)
        th_label_printf(self->status,
                        ngettext("Deadlock in cycle %'jd: %u packet waits for itself",
                                 "Deadlock in cycle %'jd: %u packets wait in a ring", deadlock->len),
                        cycle, deadlock->len);
    else if (self->is_over)
        th_label_printf(self->status, _("Finished in %'jd cycles"), (intmax_t)self->collective->finish);
    else if (self->traffic && self->traffic->n_arrived > 0)
        th_label_printf(self->status, _("Cycle %'jd: accepted load %.2f, mean latency %.0f"), cycle,
                        th_traffic_run_accepted(self->traffic), th_traffic_run_latency(self->traffic));
    else
        th_label_printf(self->status, _("Cycle %'jd"), cycle);
    th_set_css_class(self->status, "error", deadlock);
    gtk_widget_set_sensitive(self->play, !self->is_over);
    gtk_widget_set_sensitive(self->step, !self->is_over);
    gtk_widget_queue_draw(self->picture);
}

static void set_playing(Player *self, bool plays);

/* A cycle at a time, so that a deadlock is found as it closes, whatever the speed. */
static void advance(Player *self, int n_cycles)
{
    for (int i = 0; i < n_cycles && !self->is_over; i++)
        self->is_over = !(self->traffic ? th_traffic_run_until(self->traffic, cycle_of(self) + 1)
                                        : th_collective_run_until(self->collective, cycle_of(self) + 1));
    if (self->is_over)
        set_playing(self, false);
    show_status(self);
}

static gboolean on_frame(GtkWidget *widget, GdkFrameClock *clock, void *data)
{
    Player *self = data;
    gint64 now = gdk_frame_clock_get_frame_time(clock);
    double whole;

    self->owed_cycles += fmin((double)(now - self->last_frame) / G_USEC_PER_SEC, LONGEST_FRAME_SECONDS) *
                         cycles_per_second[gtk_drop_down_get_selected(GTK_DROP_DOWN(self->speed))];
    self->last_frame = now;
    self->owed_cycles = modf(self->owed_cycles, &whole);
    if (whole > 0)
        advance(self, (int)whole);
    return G_SOURCE_CONTINUE;
}

static void set_playing(Player *self, bool plays)
{
    if (self->ticks)
        gtk_widget_remove_tick_callback(self->picture, self->ticks);
    self->ticks = plays ? gtk_widget_add_tick_callback(self->picture, on_frame, self, NULL) : 0;
    gtk_button_set_icon_name(GTK_BUTTON(self->play),
                             plays ? "media-playback-pause-symbolic" : "media-playback-start-symbolic");
    gtk_widget_set_tooltip_text(self->play, plays ? _("Pause") : _("Play"));
    th_set_accessible_label(self->play, plays ? _("Pause") : _("Play"));
}

static void play_or_pause(Player *self)
{
    set_playing(self, !self->ticks);
}

static void pause_unseen(Player *self)
{
    if (self->ticks)
        set_playing(self, false);
}

static void step(Player *self)
{
    set_playing(self, false);
    advance(self, 1);
}

static void drop_run(Player *self)
{
    g_clear_pointer(&self->traffic, th_traffic_run_free);
    g_clear_pointer(&self->collective, th_collective_run_free);
}

static void start_again(Player *self)
{
    const ThExperiment *experiment = &self->experiment;

    drop_run(self);
    self->is_over = false;
    if (experiment->is_collective)
        self->collective =
            th_collective_run_new(&experiment->design, &experiment->collective, experiment->traffic.seed);
    else
        self->traffic = th_traffic_run_new(&experiment->design, &experiment->traffic);
    show_status(self);
}

void th_lab_player_show(GtkWidget *player, const ThExperiment *experiment)
{
    Player *self = g_object_get_data(G_OBJECT(player), "player");

    self->experiment = *experiment;
    start_again(self);
}

static GtkWidget *new_button(Player *self, const char *icon, const char *label, void (*clicked)(Player *))
{
    GtkWidget *button = th_icon_button_new(icon, label);

    g_signal_connect_swapped(button, "clicked", G_CALLBACK(clicked), self);
    return button;
}

static void free_player(void *self)
{
    drop_run(self);
    g_free(self);
}

GtkWidget *th_lab_player_new(void)
{
    Player *self = g_new0(Player, 1);

    self->picture = th_lab_picture_new("worms", _("Packets in the network’s buffers"), draw, self);
    self->play = new_button(self, "media-playback-start-symbolic", _("Play"), play_or_pause);
    self->step = new_button(self, "media-skip-forward-symbolic", _("One Cycle"), step);
    self->speed = gtk_drop_down_new_from_strings(
        (const char *[]){_("Slow"), _("Steady"), _("Fast"), _("Very fast"), NULL});
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->speed), 1);
    gtk_widget_set_name(self->speed, "lab-speed");
    th_set_accessible_label(self->speed, _("Speed"));
    self->status = th_line_new(NULL, "numeric");
    gtk_widget_set_hexpand(self->status, TRUE);
    gtk_widget_set_margin_start(self->status, 6);
    g_signal_connect_swapped(self->picture, "unmap", G_CALLBACK(pause_unseen), self);

    GtkWidget *player = th_column_of(
        th_row_of(new_button(self, "media-skip-backward-symbolic", _("Start Again"), start_again), self->play,
                  self->step, self->speed, self->status, th_export_button_new(self->picture)),
        self->picture);
    g_object_set_data_full(G_OBJECT(player), "player", self, free_player);
    return player;
}
