/* A directory to build in, on the machine that has the compilers. */
#pragma once

#include "compiler/toolchain.h"

typedef struct ThWorkshop ThWorkshop;

/* `here` is an empty directory on this machine. Whatever goes wrong is appended to `log`. */
ThWorkshop *th_workshop_new(const ThToolchain *toolchain, const char *here, GString *log);
void th_workshop_free(ThWorkshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThWorkshop, th_workshop_free)

/* Runs one command, quoted for a shell, in the directory. Appends what it says to `output`. */
bool th_workshop_run(ThWorkshop *workshop, const char *command, GString *output);

bool th_workshop_write(ThWorkshop *workshop, const char *name, const char *text);
/* Returns a path on this machine for a file that a command has made, or NULL. */
char *th_workshop_fetch(ThWorkshop *workshop, const char *name);

/* Makes a file of this machine's, given by its absolute path, visible to the commands. Returns their path for
 * it, or NULL. Files keep their places relative to each other. */
char *th_workshop_import(ThWorkshop *workshop, const char *path);
/* Whether one of their paths is of the workshop's own products, or of its copies of this machine's files. */
bool th_workshop_holds(const ThWorkshop *workshop, const char *path);
/* Their path for a file or a directory, whether or not it is there. */
char *th_workshop_path_of(const ThWorkshop *workshop, const char *path);
