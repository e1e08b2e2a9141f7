/* For tests that do harm to a run of ordeal/ordeal.thence, which must still give the bits of a serial one. */
#pragma once

#include "support.h"

#define ORDEAL_TURNS 40
#define ORDEAL_CALLS ((gint64)9 * ORDEAL_TURNS)
#define ORDEAL "run ordeal.thence --out u=u.npy --out sums=sums.npy --json"

/* Puts the program in the current directory. If `is_local`, one routine is, and --set logs=1 has it log. */
void ordeal_write(bool is_local);
/* The run has succeeded, with the right outputs. */
void ordeal_assert_result(const Run *run);
/* Each turn was logged once, and by one process. */
void ordeal_assert_log(void);

/* Until the routines have run anew on that host. */
void await_work_on(const char *host);
void await_text(const char *path, const char *text);

/* The daemon of the virtual host with this number, from 1, or 0 if it has none just now. All the host's
 * processes are in its group. */
pid_t find_daemon(int host);
void signal_host(int host, int number);
/* As a batch system does, oldest first. */
void signal_all_processes(int number);
