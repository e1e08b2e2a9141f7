/* A shell routine's script, as text to edit. Each change goes at once into the program. */
#pragma once

#include "project/project.h"

#define TH_TYPE_SCRIPT_BUFFER (th_script_buffer_get_type())
G_DECLARE_FINAL_TYPE(ThScriptBuffer, th_script_buffer, TH, SCRIPT_BUFFER, GtkSourceBuffer)

/* A routine that has no script gets a skeleton. */
ThScriptBuffer *th_script_buffer_new(ThProject *project, ThElement *routine);
/* NULL once the program no longer has it as a shell routine. */
ThElement *th_script_buffer_routine(ThScriptBuffer *self);
