/* Making, ordering and encoding the records of taken failures. */
#include "coordinator/tasks/taken-failure.h"

static void prepend_indices(GArray *all, const ThStep *step, const int64_t *indices)
{
    for (const ThBody *body = step->owner; body->block; body = body->block->owner) {
        if (body->block->index)
            g_array_prepend_val(all, indices[body->depth]);
    }
}

ThTakenFailure *th_taken_failure_new(const ThOrigin *origin, const char *host, char *message)
{
    ThTakenFailure *failure = g_new(ThTakenFailure, 1);

    *failure = (ThTakenFailure){origin->step, g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                th_step_describe(origin->step, origin->indices), g_strdup(host), message};
    prepend_indices(failure->indices, origin->step, origin->indices);
    for (const ThInvocation *invocation = origin->invocation; invocation->caller;
         invocation = invocation->outer)
        prepend_indices(failure->indices, invocation->caller, invocation->indices);
    return failure;
}

void th_taken_failure_free(ThTakenFailure *failure)
{
    g_array_unref(failure->indices);
    g_free(failure->call);
    g_free(failure->host);
    g_free(failure->message);
    g_free(failure);
}

int th_compare_taken_failures(const void *a, const void *b)
{
    const ThTakenFailure *first = *(ThTakenFailure *const *)a, *second = *(ThTakenFailure *const *)b;

    if (first->step != second->step)
        return first->step->number - second->step->number;
    for (guint i = 0; i < MIN(first->indices->len, second->indices->len); i++) {
        int64_t one = g_array_index(first->indices, int64_t, i),
                other = g_array_index(second->indices, int64_t, i);
        if (one != other)
            return one < other ? -1 : 1;
    }
    return (int)first->indices->len - (int)second->indices->len;
}

void th_put_taken_failure(ThWriter *writer, const ThTakenFailure *failure)
{
    TH_PUT(writer, failure->step->number, failure->indices->len);
    th_put_words(writer, (const int64_t *)(void *)failure->indices->data, failure->indices->len);
    th_put_string(writer, failure->call);
    th_put_string(writer, failure->host);
    th_put_string(writer, failure->message);
}

ThTakenFailure *th_get_taken_failure(ThReader *reader, const ThPlan *plan)
{
    int64_t number = th_get_within(reader, 1, plan->steps->len + 1);
    if (reader->bad)
        return NULL;

    ThTakenFailure *failure = g_new(ThTakenFailure, 1);
    *failure = (ThTakenFailure){plan->steps->pdata[number - 1], g_array_new(FALSE, FALSE, sizeof(int64_t))};
    for (size_t n_left = th_get_count(reader); n_left > 0; n_left--)
        g_array_append_vals(failure->indices, &(int64_t){th_get(reader)}, 1);
    failure->call = g_strdup(th_get_string(reader));
    failure->host = g_strdup(th_get_string(reader));
    failure->message = g_strdup(th_get_string(reader));
    return failure;
}
