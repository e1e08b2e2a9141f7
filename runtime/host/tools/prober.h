/* In place of an agent, for `thence pool probe`: it times its host, and its links to the other probers. */
#pragma once

#include "link/link.h"

/* Serves the link's first peer until it goes. Returns an exit status. */
int th_prober_main(ThLink *link);
