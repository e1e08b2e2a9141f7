/* Making the record of a graph's call, and describing the chain of calls that led to it. */
#include "plan/invocation.h"

#include <glib/gi18n.h>

/* Of a long chain of callers, this many are shown at either end. */
#define CALLERS_SHOWN 3

static ThInvocation *allocate(const ThGraph *graph, size_t n_indices)
{
    ThInvocation *invocation =
        g_malloc0(sizeof *invocation + (size_t)graph->n_args * sizeof(ThValue) + n_indices * sizeof(int64_t));

    invocation->references = 1;
    invocation->indices = (int64_t *)(invocation->parameters + graph->n_args);
    return invocation;
}

ThInvocation *th_invocation_new(const ThGraph *graph)
{
    return allocate(graph, 0);
}

ThInvocation *th_invocation_new_within(ThInvocation *outer, const ThStep *caller, const int64_t *indices)
{
    size_t n_indices = (size_t)caller->owner->depth + 1;
    ThInvocation *invocation = allocate(caller->routine->graph, n_indices);

    invocation->depth = outer->depth + 1;
    invocation->outer = th_invocation_ref(outer);
    invocation->caller = caller;
    memcpy(invocation->indices, indices, n_indices * sizeof *indices);
    return invocation;
}

void th_invocation_free(ThInvocation *invocation)
{
    th_invocation_unref(invocation->outer);
    g_free(invocation);
}

/* "sort(n = 8)" */
static char *describe_call(const ThInvocation *invocation)
{
    const ThRoutine *routine = invocation->caller->routine;
    GString *text = g_string_new(routine->name);
    const char *separator = "(";

    for (int i = 0; i < routine->n_args; i++) {
        if (!th_is_parameter(&routine->args[i]) || !th_type_is_number(routine->args[i].type))
            continue;
        g_string_append_printf(text, "%s%s = ", separator, routine->args[i].name);
        th_append_value(text, invocation->parameters[i]);
        separator = ", ";
    }
    return g_string_free(g_string_append(text, *separator == ',' ? ")" : ""), FALSE);
}

char *th_invocation_describe(const ThInvocation *invocation)
{
    GString *text = g_string_new(NULL);

    for (const ThInvocation *link = invocation; link && link->caller; link = link->outer) {
        int n_inner = invocation->depth - link->depth;
        if (n_inner >= CALLERS_SHOWN && link->depth > CALLERS_SHOWN) {
            g_string_append(text, n_inner == CALLERS_SHOWN ? "\n  ..." : "");
            continue;
        }
        g_autofree char *call = describe_call(link);
        g_autofree char *caller = th_step_describe(link->caller, link->indices);
        g_string_append(text, "\n  ");
        g_string_append_printf(text, _("in %s, called by %s at %s:%d"), call, caller,
                               link->caller->owner->graph->path, link->caller->line);
    }
    return g_string_free(text, FALSE);
}
