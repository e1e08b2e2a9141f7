/* Allocating dense arrays, with sizes that are checked for overflow. */
#include "base/array.h"

#include "base/error.h"
#include "protocol/routines.h"

#include <glib/gi18n.h>

int64_t th_array_bytes(ThType type, int rank, const int64_t *extents)
{
    int64_t bytes = (int64_t)th_type_size(type);
    bool overflow = false;

    for (int d = 0; d < rank; d++) {
        if (extents[d] == 0)
            return 0;
        overflow |= __builtin_mul_overflow(bytes, extents[d], &bytes);
    }
    return overflow ? -1 : bytes;
}

ThArray *th_array_new(ThType type, int rank, const int64_t *extents, bool column_major, GError **error)
{
    int64_t bytes = th_array_bytes(type, rank, extents);
    char *data = bytes >= 0 && bytes < G_MAXSSIZE ? g_try_malloc((size_t)bytes + 1) : NULL;

    if (!data) {
        g_autofree char *shape = th_format_shape(rank, extents);
        th_refuse(error, _("an array of %s with shape %s does not fit in memory"), th_type_names[type],
                  shape);
        return NULL;
    }

    ThArray *array = g_new(ThArray, 1);
    *array = (ThArray){.type = type, .column_major = column_major, .view.rank = rank, .data = data};
    for (int d = 0; d < rank; d++)
        array->view.extents[d] = extents[d];
    th_view_make_dense(&array->view, column_major);
    return array;
}

ThArray *th_array_new_small(ThType type, const ThView *shape, bool column_major)
{
    ThArray *array = g_new(ThArray, 1);

    *array = (ThArray){type, column_major, {shape->rank}};
    for (int d = 0; d < shape->rank; d++)
        array->view.extents[d] = MAX(shape->extents[d], 0);
    th_view_make_dense(&array->view, column_major);
    array->data = g_malloc0_n((gsize)th_view_count(&array->view) + 1, th_type_size(type));
    return array;
}

ThArray *th_array_reorder(const ThArray *array, bool column_major)
{
    ThArray *copy = th_array_new_small(array->type, &array->view, column_major);

    if (th_view_count(&array->view) > 0)
        th_view_copy(copy->data, copy->view.strides, array->data, &array->view, th_type_size(array->type));
    return copy;
}

void th_array_free(ThArray *array)
{
    if (array)
        g_free(array->data);
    g_free(array);
}

char *th_format_shape(int rank, const int64_t *extents)
{
    GString *text = g_string_new("(");

    for (int d = 0; d < rank; d++)
        g_string_append_printf(text, extents[d] == TH_OPEN_EXTENT ? "%s*" : "%s%" G_GINT64_FORMAT,
                               d > 0 ? ", " : "", extents[d]);
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}
