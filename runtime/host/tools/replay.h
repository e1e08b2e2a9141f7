/* One call, made in this very process so that a debugger can follow it. */
#pragma once

/* The file is a message: the routine, and (type, is read, is written, TH_MAX_RANK extents, <elements>)….
 * Returns an exit status. */
int th_replay_main(const char *library, const char *path);
