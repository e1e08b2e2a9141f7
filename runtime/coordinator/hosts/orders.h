/* Orders are what the coordinator tells a host's agent. They are gathered for each host, and sent in batches.
 */
#pragma once

#include "coordinator/hosts/hosts.h"

void th_order_setup(ThHosts *hosts, int host);

void th_orders_send(ThHosts *hosts, int host);
/* Only if they take more than this. */
void th_orders_send_beyond(ThHosts *hosts, int host, size_t bytes);
/* Sends every host's. */
void th_orders_flush(ThHosts *hosts);
