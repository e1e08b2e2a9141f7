/* Moves a watch's cursor: forwards or backwards at any speed, or along with the end of a trace that grows. */
#pragma once

#include "watch/watch.h"

#define TH_SLOWEST_SPEED 1e-7
#define TH_FASTEST_SPEED 1e4

typedef enum { TH_MOTION_STILL, TH_MOTION_FORWARDS, TH_MOTION_BACKWARDS, TH_MOTION_LIVE } ThMotion;

#define TH_TYPE_PLAYER (th_player_get_type())
G_DECLARE_FINAL_TYPE(ThPlayer, th_player, TH, PLAYER, GObject)

/* The signal "changed" says that one of these has. */
struct _ThPlayer {
    GObject parent;
    ThMotion motion;
    double chosen_speed; /* 0 suits it to the run. */

    ThWatch *watch;
    GtkWidget *widget;
    guint tick;
    gint64 last_frame;
};

/* It keeps time by the frames of the widget, which must outlast it. */
ThPlayer *th_player_new(ThWatch *watch, GtkWidget *widget);

/* Playing from the end that it would stop at starts from the other. */
void th_player_set_motion(ThPlayer *self, ThMotion motion);
void th_player_choose_speed(ThPlayer *self, double speed);
/* Seconds of the run for each second of playing. */
double th_player_speed(const ThPlayer *self);
