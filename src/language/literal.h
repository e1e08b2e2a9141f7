/* Single values as users write them: in `default`, after --set, and in the cells of a table. */
#pragma once

#include "coordinator/value.h"

/* Takes an integer; a real, also with Fortran's D, or as nan or inf; or a complex number as NumPy writes it.
 */
bool th_parse_number(const char *text, ThValue *value);

/* Gives the value as `type` holds it. A string points into `text`. Returns why it cannot, or NULL. */
char *th_parse_literal(const char *text, ThType type, ThValue *value);
