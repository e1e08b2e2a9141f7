/* A plan's memory, and questions about the order and the names of its steps. */
#include "plan/plan.h"

#include <glib/gi18n.h>

ThPlan *th_plan_new(const char *path)
{
    ThPlan *plan = g_new0(ThPlan, 1);

    plan->allocations = g_ptr_array_new_with_free_func(g_free);
    plan->setups = g_ptr_array_new();
    plan->graphs = g_ptr_array_new();
    plan->other_files = g_ptr_array_new();
    plan->steps = g_ptr_array_new();
    plan->sections = g_ptr_array_new();
    plan->path = th_plan_strdup(plan, path);
    return plan;
}

void th_plan_free(ThPlan *plan)
{
    g_ptr_array_unref(plan->allocations);
    g_ptr_array_unref(plan->setups);
    g_ptr_array_unref(plan->graphs);
    g_ptr_array_unref(plan->other_files);
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->sections);
    g_free(plan);
}

void *th_plan_alloc(ThPlan *plan, size_t count, size_t size)
{
    void *memory = g_malloc0_n(MAX(count, 1), size);

    g_ptr_array_add(plan->allocations, memory);
    return memory;
}

const char *th_plan_strdup(ThPlan *plan, const char *text)
{
    char *copy = g_strdup(text);

    if (copy)
        g_ptr_array_add(plan->allocations, copy);
    return copy;
}

bool th_plan_calls(const ThPlan *plan, ThLanguage language)
{
    for (int i = 0; i < plan->n_routines; i++) {
        if (plan->routines[i].called && plan->routines[i].language == language)
            return true;
    }
    return false;
}

bool th_plan_has_contents(const ThPlan *plan)
{
    bool has_contents = false;

    for (int i = 0; i < plan->n_routines; i++)
        has_contents |= !plan->routines[i].is_plain;
    for (int i = 0; i < plan->n_args; i++)
        has_contents |= plan->args[i].type > TH_STRING;
    return has_contents;
}

bool th_step_reaches(const ThStep *from, const ThStep *to)
{
    int low = 0;
    int high = from->n_reach;

    while (low < high) {
        int middle = low + (high - low) / 2;
        if (from->reach[middle].hi <= to->position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < from->n_reach && from->reach[low].lo <= to->position;
}

static void append_indices(GString *text, const ThBody *body, const int64_t *indices)
{
    if (!body->block)
        return;
    append_indices(text, body->block->owner, indices);
    if (body->block->index)
        g_string_append_printf(text, "%s%s = %" G_GINT64_FORMAT, text->len > 0 ? ", " : "",
                               body->block->index, indices[body->depth]);
}

bool th_step_may_follow(const ThStep *later, const ThStep *step)
{
    for (int depth = 0; depth <= MIN(later->owner->depth, step->owner->depth); depth++) {
        const ThStep *own = th_step_enclosing(step, depth), *other = th_step_enclosing(later, depth);
        if (own->owner != other->owner)
            return false;
        if (own != other)
            return own->position < 0 || other->position < 0 || th_step_reaches(own, other);
        if (own->kind == TH_STEP_LOOP || own->kind == TH_STEP_PIPE)
            return true;
    }
    /* A block may do something before its body, and after it. */
    return later != step;
}

char *th_step_describe(const ThStep *step, const int64_t *indices)
{
    static const char *const elements[] = {"variable", "node", "node", "node", "group",
                                           "fan",      "loop", "pipe", "if",   "node"};
    const char *element =
        step->position < 0 ? (step->owner->block ? "reduce" : "setup") : elements[step->kind];
    g_autoptr(GString) where = g_string_new(NULL);

    if (indices)
        append_indices(where, step->owner, indices);
    if (where->len == 0)
        return g_strdup_printf("%s '%s'", element, step->id);
    return g_strdup_printf("%s '%s' (%s)", element, step->id, where->str);
}

char *th_step_full_id(const ThStep *step)
{
    return g_strconcat(step->owner->graph->prefix, step->id, NULL);
}
