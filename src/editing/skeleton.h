/* A routine's declaration as text in its own language. The declaration may be unfinished. */
#pragma once

#include "model/element.h"

/* "C", "Fortran", "Python", "shell" or "graph" */
const char *th_routine_kind(const ThElement *routine);

/* A definition or a script that gives zeros, and is accepted as it stands. Fortran is in free form. */
char *th_routine_skeleton(const ThElement *routine);
/* "strip(i: int32, n: int32) → float64" */
char *th_routine_hint(const ThElement *routine);
/* "in", unless it says otherwise. */
const char *th_intent_of(const ThElement *arg);
/* "float64[n, n]" */
char *th_declaration_type(const ThElement *declaration);

/* The line, from 1, on which a source seems to define the routine; or 0. */
int th_routine_find_definition(const ThElement *routine, const char *source);
