/* Which elements and attributes the formats have. data/thence.rng says the same for other tools. */
#pragma once

#include "model/diagnostics.h"

#define TH_FORMAT_VERSION 1

/* Reports what is unknown, missing or out of place. Returns false if this is not a document of that kind and
 * of a version that we know, so that nothing more can be said about it. */
bool th_check_vocabulary(const ThElement *root, ThTag kind, ThDiagnostics *diagnostics);

/* The position of the attribute's value in `choices`, which ends with NULL; `fallback` if it is absent; or
 * -1, with a report. */
int th_check_choice(const ThElement *element, const char *attribute, const char *const *choices, int fallback,
                    ThDiagnostics *diagnostics);
/* False unless it is "true". */
int th_check_count(const ThElement *element, const char *attribute, int least, int most, int fallback,
                   ThDiagnostics *diagnostics);
/* The bytes of its `memory`, or 0. */
int64_t th_check_memory(const ThElement *element, ThDiagnostics *diagnostics);
bool th_check_flag(const ThElement *element, const char *attribute, ThDiagnostics *diagnostics);
