/* What the functions of the C and Fortran libraries do, whose code is not at hand. */
#pragma once

#include "effects/gimple.h"

/* `arguments` has a letter for each, and the last holds for the rest:
 *
 *   -  nothing                          r  reads what it points to      w  writes that
 *   ?  may read or write anything       R  also what that points to     W  reads it, and writes what that
 *      that it leads to                                                    points to */
typedef struct {
    const char *arguments;
    const ThMemory *state; /* Of the library's own, or NULL. */
    bool reads_state, writes_state;
} ThLibraryEffect;

/* `reads_input` is whether the function that has the call has a Fortran READ. */
ThLibraryEffect th_library_effect(const ThGimpleStatement *call, bool reads_input);
