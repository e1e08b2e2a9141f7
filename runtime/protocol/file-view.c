/* A view is cut into runs of adjacent elements. Short runs that are close together are read with their gaps.
 */
#include "protocol/file-view.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Reading this much more takes about as long as another system call. */
#define LARGEST_GAP 4096
#define SIEVE_BYTES ((int64_t)64 * 1024)

void th_put_file_view(ThWriter *writer, const char *path, const ThFileView *file)
{
    th_put_string(writer, path);
    th_put(writer, file->start);
    th_put_view(writer, &file->view);
}

const char *th_get_file_view(ThReader *reader, ThFileView *file)
{
    const char *path = th_get_string(reader);

    file->start = th_get_within(reader, 0, INT64_MAX / 2);
    th_get_view(reader, &file->view);
    reader->bad |= !th_view_fits(&file->view, 0, INT64_MAX / 2 / (int64_t)file->size);
    return path;
}

int64_t th_view_run_length(const ThView *view)
{
    int64_t length = 1;

    for (int d = view->rank - 1; d >= 0 && (view->strides[d] == length || view->extents[d] == 1); d--)
        length *= view->extents[d];
    return length;
}

/* Where the element of that row-major number is. */
static int64_t position_of(const ThFileView *file, int64_t number)
{
    int64_t offset = 0;

    for (int d = file->view.rank - 1; d >= 0; d--) {
        offset += number % file->view.extents[d] * file->view.strides[d];
        number /= file->view.extents[d];
    }
    return file->start + offset * (int64_t)file->size;
}

static int read_all(int descriptor, char *to, int64_t bytes, int64_t position)
{
    for (ssize_t got; bytes > 0; to += got, bytes -= got, position += got) {
        if ((got = TEMP_FAILURE_RETRY(pread(descriptor, to, (size_t)bytes, position))) <= 0)
            return got < 0 ? errno : ENODATA;
    }
    return 0;
}

int th_write_at(int descriptor, const void *bytes, int64_t count, int64_t position)
{
    for (int64_t done = 0, written; done < count; done += written) {
        written = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)bytes + done, (size_t)(count - done), position + done));
        if (written < 0)
            return errno;
    }
    return 0;
}

/* Returns the first element after the runs that are to be read together with the one at `first`. */
static int64_t end_of_group(const ThFileView *file, int64_t first, int64_t run, int64_t total)
{
    int64_t run_bytes = run * (int64_t)file->size, start = position_of(file, first), end = start + run_bytes;

    for (first += run; first < total; first += run) {
        int64_t next = position_of(file, first);
        if (next < end || next - end > LARGEST_GAP || next + run_bytes - start > SIEVE_BYTES)
            break;
        end = next + run_bytes;
    }
    return first;
}

int th_file_view_read(const ThFileView *file, void *to)
{
    int64_t run = th_view_run_length(&file->view), total = th_view_count(&file->view),
            size = (int64_t)file->size;
    char sieve[SIEVE_BYTES];
    int error = 0;

    for (int64_t first = 0, end; first < total && error == 0; first = end) {
        int64_t start = position_of(file, first);
        end = end_of_group(file, first, run, total);
        if (end == first + run) {
            error = read_all(file->descriptor, (char *)to + first * size, run * size, start);
            continue;
        }
        error = read_all(file->descriptor, sieve, position_of(file, end - 1) + size - start, start);
        for (int64_t next = first; next < end && error == 0; next += run)
            memcpy((char *)to + next * size, sieve + (position_of(file, next) - start), (size_t)(run * size));
    }
    return error;
}

int th_file_view_write(const ThFileView *file, int64_t first, int64_t count, const void *from)
{
    int64_t run = th_view_run_length(&file->view), size = (int64_t)file->size;
    int error = 0;

    for (int64_t done = 0, length; done < count && error == 0; done += length) {
        length = run - (first + done) % run < count - done ? run - (first + done) % run : count - done;
        /* Only one process at a time can write to a file, but they can all be getting its pages. */
        if (run < count)
            posix_fadvise(file->descriptor, position_of(file, first + done), length * size,
                          POSIX_FADV_WILLNEED);
        error = th_write_at(file->descriptor, (const char *)from + done * size, length * size,
                            position_of(file, first + done));
    }
    return error;
}
