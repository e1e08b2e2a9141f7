/* Reading and writing boxes of an array's file. */
#include "base/array-file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

ThArrayFile *th_array_file_new(const char *name, ThType type, const ThSpan *whole, int rank,
                               bool column_major)
{
    ThArrayFile *file = g_rc_box_new(ThArrayFile);

    *file = (ThArrayFile){g_strdup(name), type, column_major, rank, .descriptor = -1};
    th_box_copy(file->whole, whole, rank);
    return file;
}

ThArrayFile *th_array_file_ref(ThArrayFile *file)
{
    return g_rc_box_acquire(file);
}

static void clear_file(void *data)
{
    ThArrayFile *file = data;

    if (file->free_data)
        file->free_data(file->data);
    g_free(file->name);
}

void th_array_file_unref(ThArrayFile *file)
{
    g_rc_box_release_full(file, clear_file);
}

static void close_descriptor(void *descriptor)
{
    close(GPOINTER_TO_INT(descriptor));
}

void th_array_file_own(ThArrayFile *file, int descriptor, int64_t start)
{
    file->descriptor = descriptor;
    file->start = start;
    file->data = GINT_TO_POINTER(descriptor);
    file->free_data = close_descriptor;
}

ThFileView th_array_file_view(const ThArrayFile *file, const ThSpan *box)
{
    ThView whole = th_box_view(file->whole, file->rank, file->column_major);
    size_t size = th_type_size(file->type);
    ThFileView view = {file->descriptor,
                       file->start +
                           th_box_offset(file->whole, box, whole.strides, file->rank) * (int64_t)size,
                       {file->rank},
                       size};

    for (int i = 0; i < file->rank; i++) {
        int d = file->column_major ? file->rank - 1 - i : i;
        view.view.extents[i] = box[d].hi - box[d].lo;
        view.view.strides[i] = whole.strides[d];
    }
    return view;
}

char *th_array_file_path(const ThArrayFile *file)
{
    return file->descriptor < 0 ? g_strdup(file->name)
                                : g_strdup_printf("/proc/%d/fd/%d", getpid(), file->descriptor);
}

bool th_array_file_check_read(const char *name, int cause, GError **error)
{
    if (cause != 0)
        g_set_error(error, TH_ERROR, TH_ERROR_FAILED, _("%s: error: %s"), name,
                    cause == ENODATA ? _("it has changed during the run") : g_strerror(cause));
    return cause == 0;
}

bool th_array_file_check_write(const char *name, int cause, GError **error)
{
    g_autofree char *text = cause != 0 ? th_describe_errno(cause) : NULL;

    if (text)
        g_set_error(error, TH_ERROR, TH_ERROR_FAILED, _("%s: error: cannot write it: %s"), name, text);
    return cause == 0;
}

bool th_array_file_read(const ThArrayFile *file, const ThSpan *box, void *to, GError **error)
{
    if (file->read)
        return file->read(file, box, to, error);
    ThFileView view = th_array_file_view(file, box);
    if (file->descriptor < 0)
        view.descriptor = open(file->name, O_RDONLY | O_CLOEXEC);
    int cause = view.descriptor < 0 ? errno : th_file_view_read(&view, to);
    if (view.descriptor != file->descriptor)
        close(view.descriptor);
    return th_array_file_check_read(file->name, cause, error);
}

bool th_array_file_write(const ThArrayFile *file, const ThSpan *box, const void *from, GError **error)
{
    ThFileView view = th_array_file_view(file, box);

    return th_array_file_check_write(file->name,
                                     th_file_view_write(&view, 0, th_view_count(&view.view), from), error);
}

bool th_array_file_pour(const ThArrayFile *file, const ThSpan *box, ThTakeBytes take, void *data,
                        GError **error)
{
    int64_t size = (int64_t)th_type_size(file->type);
    g_autofree void *slab = g_malloc((size_t)MIN(th_box_volume(box, file->rank) * size, TH_FILE_SLAB_BYTES));

    TH_FOR_SLABS (slabs, box, file->rank, file->column_major, TH_FILE_SLAB_BYTES / size) {
        if (!th_array_file_read(file, slabs.slab, slab, error))
            return false;
        take(slab, (size_t)(th_box_volume(slabs.slab, file->rank) * size), data);
    }
    return true;
}

bool th_array_file_copy(const ThArrayFile *from, const ThArrayFile *to, GError **error)
{
    g_autofree void *slab = g_malloc(TH_FILE_SLAB_BYTES);

    TH_FOR_SLABS (slabs, from->whole, from->rank, from->column_major,
                  TH_FILE_SLAB_BYTES / (int64_t)th_type_size(from->type)) {
        if (!th_array_file_read(from, slabs.slab, slab, error) ||
            !th_array_file_write(to, slabs.slab, slab, error))
            return false;
    }
    return true;
}
