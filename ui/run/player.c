/* Advancing the cursor at each frame. */
#include "run/player.h"

#include <math.h>

/* Unless a speed is chosen, a run is stretched or squeezed to play for between these many seconds. */
#define SHORTEST_PLAY 8
#define LONGEST_PLAY 60
/* In microseconds. A window that was hidden or held up goes on from where it was. */
#define LONGEST_FRAME 250000
/* In nanoseconds. At the very end of a growing trace, short calls are yet to be reported and transfers have
 * no rates, so the hosts would seem idle. */
#define LIVE_DELAY 200000000

G_DEFINE_FINAL_TYPE(ThPlayer, th_player, G_TYPE_OBJECT)

static double seconds_unpaused(const ThTrace *trace)
{
    ThTime time = trace->end;

    for (int i = 0; i < (int)trace->pauses->len; i++)
        time -= MIN(th_trace_pause(trace, i)->end, trace->end) - th_trace_pause(trace, i)->start;
    return (double)time / 1e9;
}

double th_player_speed(const ThPlayer *self)
{
    if (self->chosen_speed > 0 || !self->watch->trace)
        return self->chosen_speed > 0 ? self->chosen_speed : 1;

    double seconds = seconds_unpaused(self->watch->trace);
    return CLAMP(seconds / CLAMP(seconds, SHORTEST_PLAY, LONGEST_PLAY), TH_SLOWEST_SPEED, TH_FASTEST_SPEED);
}

void th_player_choose_speed(ThPlayer *self, double speed)
{
    self->chosen_speed = speed > 0 ? CLAMP(speed, TH_SLOWEST_SPEED, TH_FASTEST_SPEED) : 0;
    g_signal_emit_by_name(self, "changed");
}

/* Time for which the run was paused is passed an event at a time. */
static ThTime advance(const ThWatch *watch, ThTime step)
{
    ThTime time = watch->cursor + step;

    if (!th_trace_is_paused(watch->trace, watch->cursor))
        return time;
    return step > 0 ? MAX(time, th_trace_next_event(watch->trace, watch->cursor))
                    : MIN(time, th_trace_previous_event(watch->trace, watch->cursor));
}

static gboolean on_tick(GtkWidget *widget, GdkFrameClock *clock, void *data)
{
    ThPlayer *self = data;
    ThWatch *watch = self->watch;
    gint64 now = gdk_frame_clock_get_frame_time(clock);
    gint64 passed = self->last_frame > 0 ? MIN(now - self->last_frame, LONGEST_FRAME) : 0;
    ThTime step = MAX(llround((double)passed * 1e3 * th_player_speed(self)), 1);
    bool forwards = self->motion == TH_MOTION_FORWARDS;

    self->last_frame = now;
    th_watch_set_cursor(watch, advance(watch, forwards ? step : -step));
    if (watch->cursor == (forwards ? watch->trace->end : 0))
        th_player_set_motion(self, forwards && watch->trace->state == TH_TRACE_GROWING ? TH_MOTION_LIVE
                                                                                       : TH_MOTION_STILL);
    return G_SOURCE_CONTINUE;
}

static void stop_ticking(ThPlayer *self)
{
    if (self->tick)
        gtk_widget_remove_tick_callback(self->widget, self->tick);
    self->tick = 0;
    self->last_frame = 0;
}

static void keep_up(ThWatch *watch)
{
    const ThTrace *trace = watch->trace;
    bool is_moving = trace->state == TH_TRACE_GROWING && !th_trace_is_paused(trace, trace->end);

    th_watch_set_cursor(watch, MAX(watch->cursor, trace->end - (is_moving ? LIVE_DELAY : 0)));
}

void th_player_set_motion(ThPlayer *self, ThMotion motion)
{
    ThWatch *watch = self->watch;

    stop_ticking(self);
    self->motion = watch->trace ? motion : TH_MOTION_STILL;
    if (self->motion == TH_MOTION_LIVE)
        keep_up(watch);
    else if (self->motion == TH_MOTION_BACKWARDS && watch->cursor == 0)
        th_watch_set_cursor(watch, watch->trace->end);
    else if (self->motion == TH_MOTION_FORWARDS && watch->cursor == watch->trace->end)
        th_watch_set_cursor(watch, 0);
    if (self->motion == TH_MOTION_FORWARDS || self->motion == TH_MOTION_BACKWARDS)
        self->tick = gtk_widget_add_tick_callback(self->widget, on_tick, self, NULL);
    g_signal_emit_by_name(self, "changed");
}

static void on_watch_changed(ThPlayer *self, guint changes)
{
    if (changes & TH_WATCH_TRACE)
        th_player_set_motion(self, TH_MOTION_LIVE);
    else if (changes & TH_WATCH_SOUGHT)
        th_player_set_motion(self, TH_MOTION_STILL);
    else if (changes & TH_WATCH_GROWN && self->motion == TH_MOTION_LIVE)
        keep_up(self->watch);
}

static void th_player_dispose(GObject *object)
{
    stop_ticking(TH_PLAYER(object));
    g_clear_object(&TH_PLAYER(object)->watch);
    G_OBJECT_CLASS(th_player_parent_class)->dispose(object);
}

static void th_player_class_init(ThPlayerClass *class)
{
    G_OBJECT_CLASS(class)->dispose = th_player_dispose;
    g_signal_new("changed", TH_TYPE_PLAYER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void th_player_init(ThPlayer *self)
{
}

ThPlayer *th_player_new(ThWatch *watch, GtkWidget *widget)
{
    ThPlayer *self = g_object_new(TH_TYPE_PLAYER, NULL);

    self->watch = g_object_ref(watch);
    self->widget = widget;
    /* After the views, so that they learn of a new trace before its cursor moves. */
    g_signal_connect_object(watch, "changed", G_CALLBACK(on_watch_changed), self,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return self;
}
