#pragma once

#include "graph.h"

extern const char *const type_names[N_TYPES], *const call_names[N_CALL_KINDS];

/* A routine is called NAME_TYPE_LANGUAGE_KIND. */
void declare_routines(GString *text);
