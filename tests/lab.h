/* Other machines: host1, host2 and host3, each behind its own sshd, on a network that is made for one test
 * program. Any name that starts with "inner" leads to host2 by way of host1. */
#pragma once

#include "support.h"

#define HEAT SOURCE_DIR "/examples/heat/heat.thence"
#define WHERE_ROUTINE                                                                                        \
    "<routine name='where' returns='int32'/><arg name='v' type='int32' shape='3' intent='out'/>"
#define THREE_HOSTS                                                                                          \
    "<host name='host1' slots='1'/><host name='host2' slots='1'/><host name='host3' slots='1'/>"
#define WHERE_GRAPH "<fan id='f' index='i' range='0:3'><node id='a' call='v[i] = where()'/></fan>"

/* Comes first in main(). */
void lab_enter(void);
/* Starts the hosts, unless they have started. Returns false if the test is skipped. */
bool lab_start(void);
void lab_start_host(int number);
/* As if its power were cut. */
void lab_stop_host(int number);
/* Rules of nftables for what arrives at this machine and at each host. NULL lets all through. */
void lab_filter(const char *rules);

/* In a host's network and among its files. */
void assert_root_shell(int number, const char *script);
void assert_hosts_clean(void);
/* Until the ordeal's routines have run anew on that host. */
void await_work_at(const char *host);

/* p.pool */
void write_pool(const char *hosts_text);
/* p.thence, whose output `v` has the numbers of the hosts that three calls have run on. */
void write_where(void);
