/* A keeper's private directory. The keeper holds a lock on it, so that a later one can tell a directory that
 * is in use from one whose keeper was killed, and remove that. */
#pragma once

#include <stdbool.h>

/* pvmd aborts, or quits silently, when the paths of its sockets grow much past 80 characters. */
#define TH_LONGEST_PARENT_DIRECTORY 48
#define TH_RUN_DIRECTORY_BYTES (TH_LONGEST_PARENT_DIRECTORY + sizeof "/thence-XXXXXX")

/* Writes its name to `path`. That is `wanted`, unless it is NULL. Returns false and sets errno on failure. */
bool th_make_run_directory(char *path, const char *wanted);
void th_remove_run_directory(const char *path);
/* Those that lie beside this one. */
void th_remove_abandoned_directories(const char *path);
