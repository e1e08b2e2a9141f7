/* Making a packed call, and encoding it for a worker. */
#include "plan/packed-call.h"

ThPackedCall *th_packed_call_new(const ThRoutine *routine, const char *node)
{
    ThPackedCall *call = g_new(ThPackedCall, 1);

    *call = (ThPackedCall){routine, g_strdup(node), g_new0(ThArray *, routine->n_args + 1)};
    return call;
}

void th_packed_call_free(ThPackedCall *call)
{
    for (int i = 0; i < call->routine->n_args; i++)
        th_array_free(call->arrays[i]);
    g_free(call->arrays);
    g_free(call->node);
    g_free(call);
}

void th_put_values(ThWriter *message, ThType type, const ThCell *handles, int64_t count)
{
    size_t size_at = message->length;

    TH_PUT(message, 0, TH_BYTE_ORDER_MARK);
    for (int64_t i = 0; i < count; i++)
        th_put_interned(message, type, th_interned_at(&handles[i]));
    message->words[size_at] = (int64_t)((message->length - size_at - 1) * sizeof(int64_t));
}

static void put_heading(ThWriter *message, ThType type, ThIntent intent, const ThView *view)
{
    TH_PUT(message, type, intent != TH_INTENT_OUT, intent != TH_INTENT_IN);
    for (int d = 0; d < TH_MAX_RANK; d++)
        th_put(message, d < view->rank ? view->extents[d] : 0);
}

static void put_array(ThWriter *message, const ThArray *array, ThIntent intent, bool column_major)
{
    ThView dense = array->view;
    bool is_open = false;

    for (int d = 0; d < dense.rank; d++)
        is_open |= dense.extents[d] == TH_OPEN_EXTENT;
    put_heading(message, array->type, intent, &dense);
    th_view_make_dense(&dense, column_major);

    size_t size = th_type_size(array->type), count = is_open ? 0 : (size_t)th_view_count(&dense);
    g_autofree void *elements = g_malloc0(count * size + 1);
    if (array->data)
        th_view_copy(elements, dense.strides, array->data, &array->view, size);
    if (th_type_is_number(array->type))
        th_put_bytes(message, elements, count * size);
    else
        th_put_values(message, array->type, elements, (int64_t)count);
}

static void put_text(ThWriter *message, const char *text)
{
    put_heading(message, TH_UINT8, TH_INTENT_IN, &(ThView){1, {(int64_t)strlen(text)}});
    th_put_string(message, text);
}

void th_put_packed_call(ThWriter *message, const ThPackedCall *call)
{
    const ThRoutine *routine = call->routine;

    TH_PUT_RECORD(message, routine->number, routine->n_args + routine->returns);
    for (int i = 0; i < routine->n_args; i++) {
        if (routine->is_plain && routine->args[i].type == TH_STRING)
            put_text(message, th_interned_at(call->arrays[i]->data)->text);
        else
            put_array(message, call->arrays[i], routine->args[i].intent,
                      routine->language == TH_LANGUAGE_FORTRAN);
    }
    if (routine->returns)
        put_array(message, &(ThArray){routine->result}, TH_INTENT_OUT, false);
}
