/* The paths that a program holds, which are relative to its own. */
#pragma once

#include "model/element.h"

/* The attribute in which the element holds one, or NULL. */
const char *th_path_attribute(const ThElement *element);

/* From a path as written in the program to one that can be opened, and back. */
char *th_path_from(const char *program_path, const char *name);
char *th_path_relative_to(const char *program_path, const char *path);

/* The pattern that matches that path alone. */
char *th_escape_wildcards(const char *path);

/* With links followed, so that each file has one. A program in the editor may have no file yet. */
char *th_real_path(const char *path);
