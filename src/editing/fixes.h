/* What can be done about a diagnostic in one click. */
#pragma once

#include "editing/history.h"
#include "model/diagnostics.h"

typedef enum {
    TH_FIX_SPELLING,
    TH_FIX_ADD_ARC,
    TH_FIX_MAKE_REDUCTION,
    TH_FIX_CONFIRM_GUESS,
    TH_FIX_DECLARE_ROUTINE,
    TH_FIX_DECLARE_VARIABLE,
    TH_FIX_DECLARE_INPUT,
    TH_FIX_DECLARE_OUTPUT,
    TH_N_FIXES,
} ThFix;

/* What to call the fix, or NULL if it does not apply. The diagnostic must be of the document as it is. */
char *th_fix_label(ThFix fix, const ThDiagnostic *diagnostic);
/* Returns the element that it added or changed. */
ThElement *th_edit_fix(ThHistory *history, ThFix fix, const ThDiagnostic *diagnostic);

/* static-data.c. Takes the lines in which a build's warning offers static args. It declares those, and has
 * every call pass a new variable for each. Returns a node that it has changed, or NULL. */
ThElement *th_edit_pass_static_data(ThHistory *history, ThElement *program, const char *offer);

/* The other step of a race that the checker has found, or NULL. */
ThElement *th_find_rival(const ThDiagnostic *diagnostic);
/* Whether a run's error names two steps that race for want of an arc. The arc leads from a writer. */
bool th_find_missing_arc(const ThElement *graph, const char *message, ThElement **from, ThElement **to);
