/* The controls of a player: its buttons, a scrubber, the time and the speed. */
#pragma once

#include "run/player.h"

#define TH_TYPE_TRANSPORT (th_transport_get_type())
G_DECLARE_FINAL_TYPE(ThTransport, th_transport, TH, TRANSPORT, GtkBox)

/* Its keys work wherever the focus is within `page`. */
GtkWidget *th_transport_new(ThPlayer *player, GtkWidget *page);
