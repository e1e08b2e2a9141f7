/* Checking a program, and lowering it to a plan. It reads no source and starts no process. */
#pragma once

#include "coordinator/plan.h"
#include "model/diagnostics.h"
#include "model/document.h"

/* Reports all that it finds. Returns NULL if any of that is an error. */
ThPlan *th_check(const ThDocument *document, ThDiagnostics *diagnostics);

extern const char *const th_intent_names[];
extern const char *const th_language_names[];
