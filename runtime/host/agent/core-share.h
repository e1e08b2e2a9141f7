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

/* Virtual hosts that exactly fill a machine get cores of their own. Left to itself, the kernel gathers agents
 * that wake each other on one core, where they hold up one worker and take turns. */
void th_cores_bind(int slots_before, int slots, int slots_on_machine);
