/* Naming, sending, receiving and copying the contents of files. */
#include "protocol/contents.h"

#include "protocol/messages.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTES_PER_COPY ((size_t)1 << 30)

ThContentsId th_random_contents_id(void)
{
    ThContentsId id;

    while (getrandom(&id, sizeof id, 0) != sizeof id) {
        if (errno != EINTR)
            abort();
    }
    return id;
}

void th_contents_path(char path[PATH_MAX], const char *directory, ThContentsId id)
{
    snprintf(path, PATH_MAX, "%s/%016jx%016jx", directory, (uintmax_t)id.words[0], (uintmax_t)id.words[1]);
}

/* Closes the file, and keeps the first error. */
static int finish(int file, int error)
{
    return close(file) != 0 && error == 0 ? errno : error;
}

int th_put_contents_chunk(ThWriter *writer, int kind, const char *path, ThContentsId id, int64_t bytes,
                          int64_t *sent)
{
    size_t count = (size_t)(bytes - *sent < TH_CHUNK_BYTES ? bytes - *sent : TH_CHUNK_BYTES);
    size_t start = writer->length;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;

    TH_PUT_RECORD(writer, kind, id.words[0], id.words[1], bytes, *sent);
    ssize_t got = pread(file, th_put_blob(writer, count), count, *sent);
    int error = finish(file, got < 0 ? errno : (size_t)got < count ? ENODATA : 0);
    if (error != 0)
        writer->length = start;
    *sent += (int64_t)count;
    return error;
}

/* They get their name once they are whole. */
int th_take_contents_chunk(ThReader *message, const char *directory)
{
    char path[PATH_MAX], draft[PATH_MAX + sizeof ".part"];
    size_t count;

    th_contents_path(path, directory, th_get_contents_id(message));
    int64_t bytes = th_get_within(message, 0, INT64_MAX);
    int64_t offset = th_get_within(message, 0, bytes + 1);
    const char *chunk = th_get_blob(message, &count);
    if ((message->bad |= (int64_t)count > bytes - offset))
        return 0;

    snprintf(draft, sizeof draft, "%s.part", path);
    int file = open(draft, O_WRONLY | O_CLOEXEC | (offset == 0 ? O_CREAT | O_TRUNC : 0), 0666);
    if (file < 0)
        return errno;
    for (ssize_t written; count > 0; count -= (size_t)written, chunk += written, offset += written) {
        if ((written = pwrite(file, chunk, count, offset)) < 0)
            return finish(file, errno);
    }
    int error = finish(file, 0);
    return error == 0 && offset == bytes && rename(draft, path) != 0 ? errno : error;
}

int th_copy_bytes(int from, int to)
{
    ssize_t copied = ioctl(to, FICLONE, from) != 0;

    while (copied > 0)
        copied = sendfile(to, from, NULL, BYTES_PER_COPY);
    return copied < 0 ? errno : 0;
}

int th_copy_file(const char *from, const char *to, bool is_executable)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return errno;
    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_executable ? 0777 : 0666);
    return finish(source, copy < 0 ? errno : finish(copy, th_copy_bytes(source, copy)));
}

static void remove_entry(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT || unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return;

    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    DIR *directory = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_entry(dirfd(directory), entry->d_name);
    }
    closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void th_remove_tree(const char *path)
{
    remove_entry(AT_FDCWD, path);
}
