/* Allocating dense arrays, with sizes that are checked for overflow. */
#include "base/array.h"

#include "base/error.h"
#include "base/value.h"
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

ThArray *th_array_new_in_file(ThArrayFile *file)
{
    ThArray *array = g_new(ThArray, 1);

    *array = (ThArray){file->type, file->column_major,
                       th_box_view(file->whole, file->rank, file->column_major), .file = file};
    return array;
}

bool th_array_load(ThArray *array, GError **error)
{
    if (!array->file)
        return true;
    g_autoptr(ThArray) loaded =
        th_array_new(array->type, array->view.rank, array->view.extents, array->column_major, error);
    if (!loaded || !th_array_file_read(array->file, array->file->whole, loaded->data, error))
        return false;
    array->data = g_steal_pointer(&loaded->data);
    g_clear_pointer(&array->file, th_array_file_unref);
    return true;
}

bool th_array_pour(const ThArray *array, ThTakeBytes take, void *data, GError **error)
{
    if (array->file)
        return th_array_file_pour(array->file, array->file->whole, take, data, error);
    take(array->data, (size_t)th_view_count(&array->view) * th_type_size(array->type), data);
    return true;
}

ThArray *th_array_convert(const ThArray *from, ThType type, GError **error)
{
    if (from->type == TH_STRING || type == TH_STRING) {
        th_refuse(error, _("it holds %s, and %s is wanted"), th_type_names[from->type], th_type_names[type]);
        return NULL;
    }
    g_autoptr(ThArray) to =
        th_array_new(type, from->view.rank, from->view.extents, from->column_major, error);
    size_t count = to ? (size_t)th_view_count(&from->view) : 0;
    ThCell cell;

    for (size_t i = 0; i < count; i++) {
        ThValue value = th_value_load(from->type, from->data + i * th_type_size(from->type));
        if (!th_value_store(value, type, &cell)) {
            g_autofree char *refusal = th_value_refusal(value, type);
            th_refuse(error, _("it holds %s, and %s"), th_type_names[from->type], refusal);
            return NULL;
        }
        th_copy_element(to->data + i * th_type_size(type), &cell, type);
    }
    return g_steal_pointer(&to);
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
    if (!array)
        return;
    g_clear_pointer(&array->file, th_array_file_unref);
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
