/* Laying out the files that a call is given, and taking in those that it makes.
 *
 * Permissions cannot keep a routine from changing a file, least of all under root. So it never gets the
 * host's own contents. A small file is copied for each call. A large one is copied once for each worker, and
 * that copy is linked into one call after another for as long as none of them touches it. */
#include "host/routines/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LARGE_FILE_BYTES ((int64_t)1 << 20)
/* A copy goes once so many calls with files have not used it. */
#define CALLS_TO_KEEP_A_COPY 16
/* A copy is dated this long ago, so that a change shows even within one tick of the clock. */
#define BACKDATING_SECONDS 2

struct ThFileCopy {
    ThFileCopy *next;
    ThContentsId id;
    ThFileKind kind;
    int64_t last_use;
    struct stat status; /* As the routine got it. */
    char path[];
};

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool is_untouched(const ThFileCopy *copy)
{
    struct stat now;

    return stat(copy->path, &now) == 0 && now.st_size == copy->status.st_size &&
           now.st_mode == copy->status.st_mode && now.st_nlink == copy->status.st_nlink &&
           is_same_time(now.st_mtim, copy->status.st_mtim) && is_same_time(now.st_ctim, copy->status.st_ctim);
}

static void drop_copy(ThFileCopy **place)
{
    ThFileCopy *copy = *place;

    unlink(copy->path);
    *place = copy->next;
    free(copy);
}

void th_review_copies(ThCall *call)
{
    ThCaller *caller = call->caller;

    if (!call->directory)
        return;
    for (ThFileCopy **place = &caller->copies; *place;) {
        int64_t age = caller->n_calls_with_files - (*place)->last_use;
        /* The link in a directory that stays could be written through later. */
        bool stays_linked = call->is_setup || call->cause != TH_CAUSE_NONE;
        if (age > CALLS_TO_KEEP_A_COPY || (age == 0 && (stays_linked || !is_untouched(*place))))
            drop_copy(place);
        else
            place = &(*place)->next;
    }
    caller->n_calls_with_files++;
}

void th_drop_copies(ThCaller *caller)
{
    while (caller->copies)
        drop_copy(&caller->copies);
}

static int link_copy(ThCaller *caller, const char *original, ThContentsId id, ThFileKind kind,
                     const char *path)
{
    ThFileCopy *copy = caller->copies;

    while (copy && (memcmp(&copy->id, &id, sizeof id) != 0 || copy->kind != kind))
        copy = copy->next;
    if (!copy) {
        copy = th_reallocate(NULL, sizeof *copy + PATH_MAX);
        *copy = (ThFileCopy){caller->copies, id, kind};
        th_contents_path(copy->path, caller->contents, th_random_contents_id());
        caller->copies = copy;
        int error = th_copy_file(original, copy->path, kind == TH_FILE_EXECUTABLE);
        if (error != 0) {
            drop_copy(&caller->copies);
            return error;
        }
        struct timespec date = {time(NULL) - BACKDATING_SECONDS};
        utimensat(AT_FDCWD, copy->path, (struct timespec[]){date, date}, 0);
    }
    copy->last_use = caller->n_calls_with_files;
    return link(copy->path, path) == 0 && stat(copy->path, &copy->status) == 0 ? 0 : errno;
}

static const char *get_name(ThReader *values)
{
    const char *name = th_get_string(values);

    values->bad |= !th_is_file_name(name);
    return name;
}

/* The kind and the name have been read. */
static void lay_out(ThCall *call, ThReader *values, ThFileKind kind, const char *path, bool is_own, int depth)
{
    char original[PATH_MAX];

    if (kind != TH_FILE_DIRECTORY) {
        ThContentsId id = th_get_contents_id(values);
        bool is_small = th_get(values) < LARGE_FILE_BYTES;
        th_contents_path(original, call->caller->contents, id);
        if (!values->bad)
            th_call_check_file(call,
                               is_own || is_small ? th_copy_file(original, path, kind == TH_FILE_EXECUTABLE)
                                                  : link_copy(call->caller, original, id, kind, path),
                               path);
        return;
    }
    values->bad |= depth > TH_MAX_DIRECTORY_DEPTH;
    if (!values->bad)
        th_call_check_file(call, mkdir(path, 0777) == 0 ? 0 : errno, path);
    for (size_t n_left = th_get_count(values); n_left > 0 && !values->bad; n_left--) {
        ThFileKind inner = (ThFileKind)th_get_within(values, TH_FILE_REGULAR, TH_N_FILE_KINDS);
        lay_out(call, values, inner, th_call_printf(call, "%s/%s", path, get_name(values)), is_own,
                depth + 1);
    }
}

const char *th_lay_out_file(ThCall *call, ThReader *values, bool is_changed)
{
    ThFileKind kind = (ThFileKind)th_get_below(values, TH_N_FILE_KINDS);
    if (kind == TH_FILE_NONE)
        return "";

    const char *name = get_name(values), *place = is_changed ? "inout" : "in";
    const char *path = th_call_printf(call, "%s/%s", th_call_subdirectory(call, place), name);
    if (access(path, F_OK) == 0) {
        place = th_call_printf(call, "%s-%d", place, ++call->n_clashes + 1);
        path = th_call_printf(call, "%s/%s", th_call_subdirectory(call, place), name);
    }
    lay_out(call, values, kind, path, is_changed, 0);
    return path;
}

const char *th_find_pickle(ThCall *call, ThReader *values)
{
    char path[PATH_MAX];

    if (th_get(values) == TH_FILE_NONE)
        return "";
    th_get_string(values);
    th_contents_path(path, call->caller->contents, th_get_contents_id(values));
    th_get(values);
    return th_call_printf(call, "%s", path);
}

void th_lay_out_files_in(ThCall *call, const char *directory, ThReader list)
{
    for (size_t n_left = th_get_count(&list); n_left > 0 && !list.bad; n_left--) {
        char *path = th_call_printf(call, "%s/%s", directory, th_get_string(&list));
        for (char *slash = path + strlen(directory); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0777);
        }
        ThFileKind kind = (ThFileKind)th_get(&list);
        th_get_string(&list);
        /* One may be listed twice, or within a directory that is listed too. */
        th_remove_tree(path);
        lay_out(call, &list, kind, path, false, 0);
    }
}

static int is_entry(const struct dirent *entry)
{
    return th_is_file_name(entry->d_name);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool th_list_files(ThCall *call, ThArgument *argument)
{
    struct dirent **entries;
    int count = scandir(argument->path, &entries, is_entry, compare_entries);

    if (count < 0)
        return th_call_check_file(call, errno, argument->path);
    th_argument_make_texts(call, argument, count);
    for (int i = 0; i < count; i++) {
        argument->texts[i] = th_call_printf(call, "%s/%s", argument->path, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

static ThContentsId new_contents(ThCall *call, int64_t bytes, char path[PATH_MAX])
{
    ThContentsId id = th_random_contents_id();

    th_contents_path(path, call->caller->contents, id);
    TH_PUT(&call->made, id.words[0], id.words[1], bytes);
    return id;
}

/* A file is moved only if it is the call's alone. One behind a link may be an input, or the user's. */
static void take_in(ThCall *call, const char *path, const char *name, bool is_behind_link, int depth)
{
    struct stat status;

    if (!th_call_check_file(call, lstat(path, &status) == 0 ? 0 : errno, path))
        return;
    is_behind_link |= S_ISLNK(status.st_mode);
    int error = S_ISLNK(status.st_mode) && stat(path, &status) != 0    ? errno
                : depth > TH_MAX_DIRECTORY_DEPTH                       ? ELOOP
                : !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode) ? ENOTSUP
                                                                       : 0;
    if (!th_call_check_file(call, error, path))
        return;
    th_put(&call->results, S_ISDIR(status.st_mode)    ? TH_FILE_DIRECTORY
                           : status.st_mode & S_IXUSR ? TH_FILE_EXECUTABLE
                                                      : TH_FILE_REGULAR);
    th_put_string(&call->results, name);

    if (S_ISDIR(status.st_mode)) {
        ThArgument listing = {.path = path};
        th_list_files(call, &listing);
        th_put(&call->results, listing.n_texts);
        for (int64_t i = 0; i < listing.n_texts && call->cause == TH_CAUSE_NONE; i++)
            take_in(call, listing.texts[i], strrchr(listing.texts[i], '/') + 1, is_behind_link, depth + 1);
        return;
    }
    char kept[PATH_MAX];
    th_put_contents_id(&call->results, new_contents(call, status.st_size, kept));
    th_put(&call->results, status.st_size);
    if (!is_behind_link && !(status.st_mode & S_IRUSR))
        chmod(path, S_IRUSR);
    /* A link, since another output may be a symbolic link to this one. */
    if (is_behind_link || status.st_nlink > 1 || link(path, kept) != 0)
        th_call_check_file(call, th_copy_file(path, kept, false), path);
}

void th_take_in_file(ThCall *call, const char *path, bool has_name)
{
    if (path[0] == '\0')
        th_put(&call->results, TH_FILE_NONE);
    else
        take_in(call, path, has_name ? strrchr(path, '/') + 1 : "", false, 0);
}

bool th_write_file(ThCall *call, const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(data, 1, bytes, file) == bytes;

    is_written = file && fclose(file) == 0 && is_written;
    return th_call_check_file(call, is_written ? 0 : errno, path);
}

ThContentsId th_take_in_bytes(ThCall *call, const void *data, size_t bytes)
{
    char path[PATH_MAX];
    ThContentsId id = new_contents(call, (int64_t)bytes, path);

    th_write_file(call, path, data, bytes);
    return id;
}
