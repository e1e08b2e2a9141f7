/* The hosts of a run, from their start to their end. A PVM with a silent host in it stalls, and takes no new
 * host for minutes; so whenever one is lost or comes back, the whole machine is started again. */
#pragma once

#include "hosts/lineup.h"
#include "hosts/machine.h"

typedef struct ThMuster ThMuster;

/* Starts the hosts, and tells the options of them. Their policy, `serial` and any timeout must be set. What
 * is wrong with any host is appended to `warnings`. */
ThMuster *th_muster_new(ThDeployment *deployment, ThRunOptions *options, bool recovers, GString *warnings,
                        GError **error);
/* Ends the hosts, and keeps what the run has learned of them. What the options were told lasts until it is
 * freed. */
void th_muster_dismiss(ThMuster *muster);
void th_muster_free(ThMuster *muster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThMuster, th_muster_free)
