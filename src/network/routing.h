/* The routing function, which says where a packet may go next. The simulator and the check for deadlock share
 * it. */
#pragma once

#include "network/design.h"

/* As many as the ways up from a router of the widest fat tree. */
#define TH_MOST_CHOICES 64

typedef struct {
    int link, number;
} ThVirtualChannel;

typedef enum {
    TH_CHOICE_USUAL,
    TH_CHOICE_ESCAPE, /* It is taken when no usual one is free. */
    TH_CHOICE_DETOUR, /* It leads away, so it is taken only after a long wait. */
} ThChoiceKind;

/* Any two sets of one link's channels that are ever offered are the same, or have none in common. */
typedef struct {
    int link;
    ThChannels channels;
    ThChoiceKind kind;
} ThRoutingChoice;

typedef struct {
    ThNetworkDesign design;
    int n_links;
    ThLinkEnds *links;
    guint16 **distances; /* For routing by turns: by destination and link, once they are needed. */
} ThRoutingFunction;

ThRoutingFunction *th_routing_new(const ThNetworkDesign *design);
void th_routing_free(ThRoutingFunction *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThRoutingFunction, th_routing_free)

/* For a packet that has come to a router by that channel. Returns how many choices it has, with the best kind
 * first. */
int th_routing_choose(ThRoutingFunction *self, ThVirtualChannel held, int destination,
                      ThRoutingChoice *choices);
bool th_routing_connects(ThRoutingFunction *routing, int source, int destination);
