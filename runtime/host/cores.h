/* Dividing a machine's cores among one user's runs. Each agent that has them all to itself by default holds a
 * name in the abstract namespace of sockets, which vanishes with it and leaves no file. */
#pragma once

typedef struct {
    int socket, place;
    int n_cores;
    unsigned which_cores; /* Runs that a batch system has put on different cores do not compete. */
} ThCoreClaim;

void th_cores_claim(ThCoreClaim *claim);
/* How many of the cores are this claim's at present: at least one. */
int th_cores_share(const ThCoreClaim *claim);
