/* The input is an array's file. A refusal must name it, and what is read must survive being written. */
#include "targets.h"

#include "arrays/formats.h"

static GBytes *write_array(const ThArrayFormat *format, const ThArray *array)
{
    char *bytes;
    size_t length;
    FILE *file = open_memstream(&bytes, &length);

    format->write(file, array);
    fclose(file);
    return g_bytes_new_take(bytes, length);
}

static bool read_as(const ThArrayFormat *format, const char *bytes, size_t length, ThType type, int rank)
{
    const char *path = fuzz_file(bytes, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(ThArray) array = format->read(path, type, rank, NULL, &error);

    if (!array) {
        g_assert_true(g_str_has_prefix(error->message, path) && g_utf8_validate(error->message, -1, NULL));
        return false;
    }
    g_autoptr(GBytes) written = write_array(format, array);
    path = fuzz_file(g_bytes_get_data(written, NULL), g_bytes_get_size(written));
    g_autoptr(ThArray) again = format->read(path, type, array->view.rank, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) rewritten = write_array(format, again);
    g_assert_true(g_bytes_equal(written, rewritten));
    return true;
}

static bool read_each_way(const ThArrayFormat *format, const char *bytes, size_t length)
{
    static const ThType type_by_rank[] = {TH_INT16, TH_FLOAT32, TH_COMPLEX128};
    bool accepted = false;

    for (int rank = 0; rank < (int)G_N_ELEMENTS(type_by_rank); rank++)
        accepted |= read_as(format, bytes, length, type_by_rank[rank], rank);
    return accepted;
}

bool fuzz_csv(const char *bytes, size_t length)
{
    return read_each_way(&th_csv_format, bytes, length);
}

bool fuzz_npy(const char *bytes, size_t length)
{
    return read_each_way(&th_npy_format, bytes, length);
}
