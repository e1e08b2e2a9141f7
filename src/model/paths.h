/* The paths that a program holds, which are relative to its own. */
#pragma once

#include "model/element.h"

/* The attribute in which the element holds one, or NULL. */
const char *th_path_attribute(const ThElement *element);

/* From a path as written in the program to one that can be opened, and back. */
char *th_path_from(const char *program_path, const char *name);
char *th_path_relative_to(const char *program_path, const char *path);

/* A name with wildcards is a pattern, unless a file has that very name. */
bool th_is_pattern(const char *program_path, const char *name);
/* The names that a pattern stands for, as the program would write them; or else the name itself. */
char **th_expand_pattern(const char *program_path, const char *name);
/* The absolute paths of the sources that a <program> lists. */
char **th_list_sources(const ThElement *program, const char *program_path);

/* The pattern that matches that path alone. */
char *th_escape_wildcards(const char *path);

/* With links followed, so that each file has one. A program in the editor may have no file yet. */
char *th_real_path(const char *path);
