/* What the registers and local variables of one function may hold, wherever in it: pointers to what, and
 * values computed from which static variables. */
#pragma once

#include "effects/effects.h"

typedef struct {
    GHashTable *targets; /* From a register or a local variable to a set of memory. */
    GHashTable *origins; /* From a register to the static variables that it is computed from. */
    /* Static variables whose values go anywhere but back into themselves; those that go into a result; and
     * those that are computed from themselves. */
    GHashTable *used, *delivered, *updated;
    bool tests_static_data;
} ThValues;

void th_values_find(ThValues *values, ThAnalyser *analyser, const ThGimpleFunction *function);
void th_values_clear(ThValues *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThValues, th_values_clear)

static inline const ThGimpleName *th_subject_of(const GArray *expression)
{
    return expression && expression->len > 0 ? &g_array_index(expression, ThGimpleName, 0) : NULL;
}

/* Each of these adds to a set. The memory that a name stands for; what an expression points to; and what the
 * pointers in some memory lead to. */
void th_values_add_named(const ThValues *values, const ThGimpleName *mention, GHashTable *set);
void th_values_add_targets(const ThValues *values, const GArray *expression, GHashTable *set);
void th_values_add_contents(const ThValues *values, const ThMemory *memory, GHashTable *set);
/* What some memory of a callee's is to its caller. The callee's args start at that operand of the call. */
void th_values_add_translated(const ThValues *values, const ThGimpleStatement *call, guint first,
                              const ThMemory *memory, GHashTable *set);
