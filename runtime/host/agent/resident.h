/* The agent of the user's machine, in a run that has local routines and may lose a host. Their process must
 * keep its open files and its static data, so this agent outlives each PVM and joins the next. */
#pragma once

/* `directory` is where each PVM's master keeps its address. For each PVM, the coordinator writes its tid to
 * the socket and is answered with the agent's. Returns an exit status. */
int th_resident_main(const char *directory, int socket);
