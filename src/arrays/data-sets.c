/* Variables of NetCDF, HDF5 and .npz files. Their libraries take longer to load than a small run takes in
 * all, and may crash on a damaged file, so a program of its own uses them. The array passes as a .npy file in
 * memory. */
#include "arrays/locations.h"
#include "installation.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <unistd.h>

static bool run_helper(const char *action, const char *path, const char *file, const char *variable,
                       const char *npy, GError **error)
{
    g_autofree char *helper = th_find_installed("thence-data-sets", BINDIR_TO_LIBEXECDIR, NULL);
    /* Absolute, so that NetCDF cannot take it for the address of a server. */
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    const char *words[] = {helper, action, strrchr(path, '.'), absolute, variable, npy, NULL};
    g_autofree char *errors = NULL;
    g_autoptr(GError) cause = NULL;
    int status;

    if (!helper)
        return th_refuse(error, _("%s: error: this Thence was built without libnetcdf, libhdf5 and libzip"),
                         path);
    if (g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &errors,
                     &status, &cause) &&
        g_spawn_check_wait_status(status, &cause))
        return true;
    g_autofree char *said = errors && errors[0] ? g_utf8_make_valid(g_strchomp(errors), -1) : NULL;
    return th_refuse(error, _("%s: error: %s"), path, said ? said : cause->message);
}

/* Returns a path that the helper can open too, or NULL. */
static char *open_scratch(int *descriptor, const char *path, GError **error)
{
    if ((*descriptor = memfd_create("array", MFD_CLOEXEC)) >= 0)
        return g_strdup_printf("/proc/%d/fd/%d", getpid(), *descriptor);
    th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
    return NULL;
}

ThArray *th_read_variable(const char *path, const char *variable, ThWantedArray wanted, GError **error)
{
    int descriptor;
    g_autofree char *npy = open_scratch(&descriptor, path, error);
    if (!npy)
        return NULL;

    ThArray *array = NULL;
    if (access(path, R_OK) != 0)
        th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
    else if (run_helper(th_type_is_integer(wanted.type) ? "read-integers" : "read", path, path, variable, npy,
                        error) &&
             !(array = th_npy_format.read(npy, wanted.type, wanted.rank, NULL, error)) && error) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strdup_printf("%s:%s%s", path, variable, message + strlen(npy));
    }
    close(descriptor);
    return array;
}

bool th_write_variable(const char *path, const char *draft, const char *variable, const ThArray *array,
                       GError **error)
{
    int descriptor;
    g_autofree char *npy = open_scratch(&descriptor, path, error);
    if (!npy)
        return false;

    FILE *file = fdopen(descriptor, "w");
    th_npy_format.write(file, array);
    bool is_written = fflush(file) == 0 && !ferror(file)
                          ? run_helper("write", path, draft, variable, npy, error)
                          : th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
    fclose(file);
    if (!is_written && error)
        (*error)->code = TH_ERROR_FAILED;
    return is_written;
}
