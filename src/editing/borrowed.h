/* The routines that a program has from other files, for views and edits, which must work while it is unsound.
 *
 * They are copies, under the root's `borrowed`, with absolute paths. A routine that is a graph has that
 * program's args. One from a used file stands within a copy of the <use> that leads to it. */
#pragma once

#include "model/document-cache.h"

/* Each ends the life of the earlier copies. The second returns the paths that it looked at. */
void th_borrow_routines(ThDocument *program);
GPtrArray *th_borrow_routines_with_cache(ThDocument *program, ThDocumentCache *cache);

/* All that the program may call, each name once, in the order in which the checker looks. */
GPtrArray *th_list_routines(const ThElement *root);
ThElement *th_find_routine(const ThElement *root, const char *name);

/* The file that declares a routine, or NULL if the program itself does. */
const char *th_routine_home(const ThElement *routine);
