/* A directory to build in, on the machine that has the compilers. */
#pragma once

#include "compiler/toolchain.h"

typedef struct ThBuildDir ThBuildDir;

/* `here` is an empty directory on this machine. Whatever goes wrong is appended to `log`. */
ThBuildDir *th_build_dir_new(const ThToolchain *toolchain, const char *here, GString *log);
void th_build_dir_free(ThBuildDir *build_dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThBuildDir, th_build_dir_free)

/* Runs one command, quoted for a shell, in the directory. Appends what it says to `output`. */
bool th_build_dir_run(ThBuildDir *build_dir, const char *command, GString *output);

bool th_build_dir_write(ThBuildDir *build_dir, const char *name, const char *text);
/* Returns a path on this machine for a file that a command has made, or NULL. */
char *th_build_dir_fetch(ThBuildDir *build_dir, const char *name);

/* Makes a file of this machine's, given by its absolute path, visible to the commands. Returns their path for
 * it, or NULL. Files keep their places relative to each other. */
char *th_build_dir_import(ThBuildDir *build_dir, const char *path);
/* Whether one of their paths is of the build directory's own products, or of its copies of this machine's
 * files. */
bool th_build_dir_holds(const ThBuildDir *build_dir, const char *path);
/* Their path for a file or a directory, whether or not it is there. */
char *th_build_dir_path_of(const ThBuildDir *build_dir, const char *path);
