/* Checking a program, and lowering it to a plan. It reads the programs that this one uses or calls, but
 * no source, and it starts no process. */
#pragma once

#include "model/diagnostics.h"
#include "model/document-cache.h"
#include "plan/plan.h"

#define TH_MAX_FILES 256

/* Reports all that it finds. Returns NULL if any of that is an error. */
ThPlan *th_check(const ThDocument *document, ThDiagnostics *diagnostics);
ThPlan *th_check_with_cache(const ThDocument *document, ThDocumentCache *cache, ThDiagnostics *diagnostics);

extern const char *const th_intent_names[];
extern const char *const th_language_names[];
extern const char *const th_source_language_names[];
extern const char *const th_reduction_names[];
extern const char *const th_function_names[];

/* That of a <routine>. It is C's if the attribute is wrong. */
ThLanguage th_routine_language(const ThElement *routine);
/* Its name in its source. */
const char *th_routine_symbol(const ThElement *routine);
/* The text of a <script>, less its common indentation and the blank lines around it. */
char *th_script_text(const ThElement *script);

/* By its extension. Returns -1 if it is no source. */
int th_source_language(const char *path);

/* The file that a <use>, or a routine that is a graph, refers to, in the program at `program_path`; or NULL.
 */
char *th_referred_file(const ThElement *element, const char *program_path);
/* Those that <use name> takes. */
char **th_list_shipped_declarations(void);
