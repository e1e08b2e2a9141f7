/* Making a packed call, and encoding it for a worker. */
#include "plan/packed-call.h"

ThPackedCall *th_packed_call_new(const ThRoutine *routine, const char *node)
{
    ThPackedCall *call = g_new(ThPackedCall, 1);

    *call = (ThPackedCall){routine, g_strdup(node), g_new0(ThArray *, routine->n_args + 1),
                           g_new0(char *, routine->n_args + 1)};
    return call;
}

void th_packed_call_free(ThPackedCall *call)
{
    for (int i = 0; i < call->routine->n_args; i++) {
        th_array_free(call->arrays[i]);
        g_free(call->strings[i]);
    }
    g_free(call->arrays);
    g_free(call->strings);
    g_free(call->node);
    g_free(call);
}

/* Returns room for the elements. */
static void *put_operand(ThWriter *message, ThType type, ThIntent intent, const ThView *view, size_t bytes)
{
    TH_PUT(message, type, intent != TH_INTENT_OUT, intent != TH_INTENT_IN);
    for (int d = 0; d < TH_MAX_RANK; d++)
        th_put(message, d < view->rank ? view->extents[d] : 0);
    return memset(th_put_blob(message, bytes), 0, bytes);
}

static void put_array(ThWriter *message, const ThArray *array, ThIntent intent, bool column_major)
{
    ThView dense = array->view;

    th_view_make_dense(&dense, column_major);
    void *room = put_operand(message, array->type, intent, &dense,
                             (size_t)th_array_bytes(array->type, dense.rank, dense.extents));
    if (array->data)
        th_view_copy(room, dense.strides, array->data, &array->view, th_type_size(array->type));
}

void th_put_packed_call(ThWriter *message, const ThPackedCall *call)
{
    const ThRoutine *routine = call->routine;

    TH_PUT_RECORD(message, routine->number, routine->n_args + routine->returns);
    for (int i = 0; i < routine->n_args; i++) {
        size_t length = call->strings[i] ? strlen(call->strings[i]) : 0;
        if (call->strings[i])
            memcpy(put_operand(message, TH_STRING, TH_INTENT_IN, &(ThView){1, {(int64_t)length}}, length + 1),
                   call->strings[i], length);
        else
            put_array(message, call->arrays[i], routine->args[i].intent,
                      routine->language == TH_LANGUAGE_FORTRAN);
    }
    if (routine->returns)
        put_operand(message, routine->result, TH_INTENT_OUT, &(ThView){0}, th_type_size(routine->result));
}
