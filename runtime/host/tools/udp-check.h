/* Finding out, on a remote host, whether datagrams pass both ways between it and the master. */
#pragma once

/* The arguments are this host's address, the master's, its port and the password. Succeeds if it answers. */
int th_udp_check_main(char **arguments);
