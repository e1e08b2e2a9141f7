/* What each routine of a build can reach: the sources, with the files that they include, and the flags and
 * the libraries. The build's notes keep the digests of those, so that reuse knows each routine's code. */
#pragma once

#include "compiler/builder.h"
#include "compiler/cache.h"
#include "reuse/ingredients.h"

/* These two are for each source in turn. The paths are as the compilers' host has them. */
void th_reach_add_source(ThBuilder *builder, const ThSource *source, GHashTable *paths);
void th_reach_add_symbols(ThBuilder *builder, const char *object);

/* For a build that has linked. */
void th_note_reach(ThBuilder *builder, GKeyFile *notes);
bool th_has_noted_reach(GKeyFile *notes);
void th_reach_free(ThReach *reach);

/* Adds a routine's to the list, and says whether they open further libraries as they run. Returns false if
 * the build does not know them. */
bool th_read_reach(const ThBuiltFile *library, const ThRoutine *routine, GPtrArray *ingredients,
                   bool *opens_libraries);
