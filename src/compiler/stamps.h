/* A build's dependencies are the files that it read, and the places where it looked for one in vain. Each is
 * an absolute path, whose last part may be a pattern such as "*.mod". With TH_REMOTE_MARK before it, it is on
 * the host that has the compilers. A stamp changes whenever any of them does. */
#pragma once

#include "remote/shell.h"

#define TH_REMOTE_MARK ":"

/* `shell` is the other host's, or NULL. */
char *th_stamp(char *const *dependencies, ThShell *shell);
/* Of those on this machine. The time is as from g_get_real_time(). */
bool th_any_changed_since(char *const *dependencies, gint64 time);
/* The files on this machine that there are, with the patterns filled in. */
GPtrArray *th_existing_files(char *const *dependencies);

/* Whether packages keep the path, so that it changes only when they do. */
bool th_is_system_path(const char *path);
