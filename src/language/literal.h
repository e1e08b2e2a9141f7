/* Single values as users write them: in `default`, after --set, and in the cells of a table. */
#pragma once

#include "base/array.h"
#include "base/value.h"
#include "plan/plan.h"

/* Takes an integer; a real, also with Fortran's D, or as nan or inf; or a complex number as NumPy writes it.
 */
bool th_parse_number(const char *text, ThValue *value);

/* Gives the value as `type` holds it. A string points into `text`. Returns why it cannot, or NULL. */
char *th_parse_literal(const char *text, ThType type, ThValue *value);
/* Likewise, for a scalar arg. A logical one takes true and false too. */
char *th_parse_scalar(const char *text, const ThDeclaration *arg, ThValue *value);
/* "[[1, 2], [3, 4]]". A vector needs no brackets, and one of numbers may be a sequence. Strings within
 * brackets are quoted as in JSON. */
char *th_parse_array(const char *text, const ThDeclaration *arg, ThArray **array);

/* sequences.c. "linspace(0, 1, 11)", and likewise logspace and arange, with the values that NumPy gives. */
bool th_is_sequence(const char *text);
char *th_parse_sequence(const char *text, const ThDeclaration *arg, ThArray **array);
