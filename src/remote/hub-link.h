/* The coordinator's link to a pool in which some hosts are outside PVM. Each of those has a stream, and all
 * that passes between it and another host is relayed here. See link/relay.h. */
#pragma once

#include "link/link.h"

/* Takes over a link in PVM that has all the peers, with those outside PVM skipped. */
ThLink *th_hub_link_new(ThLink *routes, int n_peers);
/* The socket stays the caller's. With -1 the peer is absent, though not lost. */
void th_hub_link_attach(ThLink *link, int peer, int socket);
