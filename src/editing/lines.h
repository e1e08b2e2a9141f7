/* What stands on a line of a program's file, for those who see the graph and never the file. */
#pragma once

#include "model/element.h"

/* A routine stands for its args and its script. NULL if the line is above them all. */
ThElement *th_element_at_line(const ThElement *root, int line);
/* Which line of the routine's script, from 1, is that line of the program; or 0. */
int th_script_line(const ThElement *routine, int program_line);
/* Its id, its name or its tag; for a routine's arg, the routine's name. */
const char *th_subject_of(const ThElement *element);

/* Without its pointers to other lines, and without the program's directory, which for a draft is long and
 * means nothing. */
char *th_shorten_message(const char *message, const char *program_path);
/* Likewise, and each place in the program is given as a step or a routine, and not as a line. */
char *th_reword_places(const char *messages, const char *program_path, GBytes *program_text);
