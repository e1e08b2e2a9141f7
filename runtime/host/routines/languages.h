/* Running a call whose files are laid out, in each kind of language. Each sets the texts, the elements and
 * the extents of the arguments that are returned, except for files; or else fails the call. */
#pragma once

#include "host/routines/call.h"

void th_run_compiled(ThCall *call);

void th_run_script(ThCall *call);
/* After any failure of a script's call. It adds to the failure's text where the directory has been kept. */
void th_keep_script_directory(ThCall *call);

/* The first starts the interpreter and imports the routine's module, unless that has been done. */
bool th_prepare_python(ThCall *call);
void th_run_python(ThCall *call);
/* The interpreter is given the time to close its files. */
void th_stop_python(ThCaller *caller);
