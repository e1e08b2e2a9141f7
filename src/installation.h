/* Finding Thence's own files. Paths are relative to the running program, so an installation can be moved. */
#pragma once

#include <glib.h>

/* In a build directory the file is beside the program. Once installed, it is in `directory`, which is
 * relative to the program's own. */
char *th_find_installed(const char *name, const char *directory, GError **error);

/* The text of one of those that are installed beside thence-host. */
char *th_read_installed(const char *name, GError **error);

/* For the start of a program that speaks to the user. */
void th_use_locale(void);
