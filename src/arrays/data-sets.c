/* Variables of NetCDF, HDF5 and .npz files. Their libraries take longer to load than a small run takes in
 * all, and may crash on a damaged file, so a program of its own uses them. src/data-sets/main.c says how. */
#include "arrays/locations.h"

#include "arrays/formats.h"
#include "base/error.h"
#include "installation.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    GPid pid; /* 0 once it has ended. */
    int socket;
    int errors; /* A file in memory, with what it has said. */
} Helper;

static char *path_of(int descriptor)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), descriptor);
}

/* Returns whether it has ended well. */
static bool end_helper(Helper *helper, const char *path, GError **error)
{
    g_autofree char *log = path_of(helper->errors), *errors = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;

    close(helper->socket);
    waitpid(helper->pid, &status, 0);
    helper->pid = 0;
    g_file_get_contents(log, &errors, NULL, NULL);
    close(helper->errors);
    if (g_spawn_check_wait_status(status, &cause))
        return true;
    g_autofree char *said = errors && errors[0] ? g_utf8_make_valid(g_strchomp(errors), -1) : NULL;
    return th_refuse(error, _("%s: error: %s"), path, said ? said : cause->message);
}

static bool start_helper(Helper *helper, const char *action, const char *path, const char *file,
                         const char *variable, const char *npy, ThType type, GError **error)
{
    g_autofree char *program = th_find_installed("thence-data-sets", BINDIR_TO_LIBEXECDIR, NULL);
    /* Absolute, so that NetCDF cannot take it for the address of a server. */
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    const char *words[] = {program,  action, strrchr(path, '.'),  absolute,
                           variable, npy,    th_type_names[type], NULL};
    g_autoptr(GError) cause = NULL;
    int sockets[2];

    if (!program)
        return th_refuse(error, _("%s: error: this Thence was built without libnetcdf, libhdf5 and libzip"),
                         path);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
    *helper = (Helper){0, sockets[0], memfd_create("errors", MFD_CLOEXEC)};
    g_spawn_async_with_fds(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &helper->pid,
                           sockets[1], sockets[1], helper->errors, &cause);
    close(sockets[1]);
    if (!cause)
        return true;
    close(helper->socket);
    close(helper->errors);
    return th_refuse(error, _("%s: error: %s"), path, cause->message);
}

static bool receive(const Helper *helper, char *to, size_t bytes)
{
    for (ssize_t got; bytes > 0; to += got, bytes -= (size_t)got) {
        if ((got = TEMP_FAILURE_RETRY(recv(helper->socket, to, bytes, MSG_WAITALL))) <= 0)
            return false;
    }
    return true;
}

static bool read_box(const ThArrayFile *file, const ThSpan *box, void *to, GError **error)
{
    Helper *helper = file->data;
    size_t bytes = (size_t)file->rank * sizeof *box;

    if (helper->pid != 0 && send(helper->socket, box, bytes, MSG_NOSIGNAL) == (ssize_t)bytes &&
        receive(helper, to, (size_t)th_box_volume(box, file->rank) * th_type_size(file->type)))
        return true;
    return (helper->pid == 0 || end_helper(helper, file->name, error)) &&
           th_array_file_check_read(file->name, EIO, error);
}

static void free_helper(void *data)
{
    g_autofree Helper *helper = data;

    if (helper->pid != 0)
        end_helper(helper, "", NULL);
}

/* Takes over the helper. */
static ThArray *leave_with_helper(const Helper *helper, const char *name, ThType type, const ThView *shape)
{
    ThSpan whole[TH_MAX_RANK];

    for (int d = 0; d < shape->rank; d++)
        whole[d] = (ThSpan){0, shape->extents[d]};
    ThArrayFile *file = th_array_file_new(name, type, whole, shape->rank, false);
    file->read = read_box;
    file->data = g_memdup2(helper, sizeof *helper);
    file->free_data = free_helper;
    return th_array_new_in_file(file);
}

/* A .npz file's array is unpacked whole, so it goes to the disk. */
static int open_scratch(const char *path, bool may_be_large, GError **error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "thence-array-XXXXXX", NULL);
    int descriptor =
        may_be_large ? g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600) : memfd_create("array", MFD_CLOEXEC);

    if (descriptor < 0)
        th_refuse(error, _("%s: error: %s"), may_be_large ? g_get_tmp_dir() : path, g_strerror(errno));
    else if (may_be_large)
        g_unlink(name);
    return descriptor;
}

static ThArray *take_answer(Helper *helper, const char *path, const char *name, const char *npy, ThType type,
                            GError **error)
{
    ThView shape;

    if (receive(helper, (char *)&shape, sizeof shape))
        return leave_with_helper(helper, name, type, &shape);
    return end_helper(helper, path, error) ? th_open_npy(npy, name, type, error) : NULL;
}

ThArray *th_read_variable(const char *path, const char *variable, ThWantedArray wanted, GError **error)
{
    if (access(path, R_OK) != 0) {
        th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
        return NULL;
    }
    int scratch = open_scratch(path, g_ascii_strcasecmp(strrchr(path, '.'), ".npz") == 0, error);
    if (scratch < 0)
        return NULL;
    g_autofree char *npy = path_of(scratch);
    g_autofree char *name = g_strconcat(path, ":", variable, NULL);
    Helper helper = {0};
    g_autoptr(ThArray) array = start_helper(&helper, "read", path, path, variable, npy, wanted.type, error)
                                   ? take_answer(&helper, path, name, npy, wanted.type, error)
                                   : NULL;

    close(scratch);
    return array && (wanted.may_stay || th_array_load(array, error)) ? g_steal_pointer(&array) : NULL;
}

static bool write_from(const char *path, const char *draft, const char *variable, int descriptor, ThType type,
                       GError **error)
{
    g_autofree char *npy = path_of(descriptor);
    Helper helper = {0};

    return start_helper(&helper, "write", path, draft, variable, npy, type, error) &&
           end_helper(&helper, path, error);
}

static bool write_from_memory(const char *path, const char *draft, const char *variable, const ThArray *array,
                              GError **error)
{
    int descriptor = open_scratch(path, false, error);
    if (descriptor < 0)
        return false;
    FILE *file = fdopen(descriptor, "w");

    th_npy_format.write(file, array);
    bool is_written = fflush(file) == 0 && !ferror(file)
                          ? write_from(path, draft, variable, descriptor, array->type, error)
                          : th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
    fclose(file);
    return is_written;
}

bool th_write_variable(const char *path, const char *draft, const char *variable, const ThArray *array,
                       GError **error)
{
    bool is_written = array->file
                          ? write_from(path, draft, variable, array->file->descriptor, array->type, error)
                          : write_from_memory(path, draft, variable, array, error);

    if (!is_written && error)
        (*error)->code = TH_ERROR_FAILED;
    return is_written;
}
