/* The parts of the network view. Hosts stand round the edge, clockwise, and links cross the middle. */
#pragma once

#include "charts/host-chart.h"
#include "views/states.h"

G_DECLARE_FINAL_TYPE(ThNetworkView, th_network_view, TH, NETWORK_VIEW, ThHostChart)

typedef struct {
    ThArea area;
    ThSpot port, facing; /* Where its links meet it, and the direction in which they leave. */
    double spread;       /* The length of edge that they share. */
} ThHostCard;

typedef struct {
    double rate;       /* Of all the links, in bytes a second. */
    double saturation; /* The greatest share of its capacity that any uses. */
} ThTraffic;

struct _ThNetworkView {
    ThHostChart base;
    GArray *cards; /* Of ThHostCard, by host. */
    ThSpot middle; /* The size of the space that they leave for links. */
    double most_memory;
    bool speeds_differ;

    ThTime window;                   /* A rate is the mean over this long before the cursor. */
    double highest_rate, most_bytes; /* Of any one link. */
    double highest_capacity;         /* Likewise, or 0 unless they have all been measured. */
    GArray *routes;                  /* The links that may be drawn. */
    GArray *wires;                   /* What the last frame showed. */

    /* How the cursor moves: in the run's time for each second of ours, or 0 if the user put it there. */
    double pace;
    ThTime last_cursor;
    gint64 last_moved;
};

/* network-hosts.c */
void th_network_place_hosts(ThNetworkView *self, ThArea room);
void th_network_draw_cards(ThNetworkView *self, const ThPen *pen);
void th_network_draw_activity(ThNetworkView *self, const ThPen *pen);
int th_network_host_at(ThChart *chart, ThSpot spot);

/* network-links.c */
void th_network_init_links(ThNetworkView *self);
void th_network_scale_links(ThNetworkView *self);
ThTraffic th_network_draw_links(ThNetworkView *self, const ThPen *pen);
ThDetails *th_network_describe_link(ThChart *chart, ThSpot spot);
