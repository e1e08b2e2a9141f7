#include "project/desk.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

static char *desks_directory(void)
{
    return g_build_filename(g_get_user_state_dir(), "thence", "desks", NULL);
}

static ThDesk *occupy(const char *path)
{
    int lock = g_open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);

    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return g_memdup2(&(ThDesk){g_strdup(path), lock}, sizeof(ThDesk));
    if (lock >= 0)
        close(lock);
    return NULL;
}

ThDesk *th_desk_new(GError **error)
{
    g_autofree char *directory = desks_directory();
    g_autofree char *path = g_build_filename(directory, "XXXXXX", NULL);
    ThDesk *desk = g_mkdir_with_parents(directory, 0700) == 0 && g_mkdtemp(path) ? occupy(path) : NULL;

    if (!desk)
        g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(errno), "%s: %s", directory,
                    g_strerror(errno));
    return desk;
}

GPtrArray *th_desks_abandoned(void)
{
    g_autofree char *directory = desks_directory();
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    GPtrArray *desks = g_ptr_array_new();

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        ThDesk *desk = occupy(path);
        if (desk)
            g_ptr_array_add(desks, desk);
    }
    return desks;
}

void th_desk_free(ThDesk *desk)
{
    close(desk->lock);
    g_free(desk->path);
    g_free(desk);
}

void th_desk_clear_away(ThDesk *desk)
{
    g_autoptr(GDir) entries = g_dir_open(desk->path, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        unlinkat(desk->lock, name, 0);
    g_rmdir(desk->path);
    th_desk_free(desk);
}
