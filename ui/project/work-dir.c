/* Making, locking and removing work directories. */
#include "project/work-dir.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

static char *work_dirs_directory(void)
{
    return g_build_filename(g_get_user_state_dir(), "thence", "desks", NULL);
}

ThWorkDir *th_work_dir_open(const char *path)
{
    return g_memdup2(&(ThWorkDir){g_strdup(path), g_open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0)},
                     sizeof(ThWorkDir));
}

bool th_work_dir_lock(ThWorkDir *work_dir)
{
    return flock(work_dir->lock, LOCK_EX | LOCK_NB) == 0;
}

static ThWorkDir *occupy(const char *path)
{
    ThWorkDir *work_dir = th_work_dir_open(path);

    if (!th_work_dir_lock(work_dir))
        g_clear_pointer(&work_dir, th_work_dir_free);
    return work_dir;
}

ThWorkDir *th_work_dir_new(GError **error)
{
    g_autofree char *directory = work_dirs_directory();
    g_autofree char *path = g_build_filename(directory, "XXXXXX", NULL);
    ThWorkDir *work_dir = g_mkdir_with_parents(directory, 0700) == 0 && g_mkdtemp(path) ? occupy(path) : NULL;

    if (!work_dir)
        g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(errno), "%s: %s", directory,
                    g_strerror(errno));
    return work_dir;
}

char **th_work_dir_paths(void)
{
    g_autofree char *directory = work_dirs_directory();
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

GPtrArray *th_work_dirs_abandoned(void)
{
    g_auto(GStrv) paths = th_work_dir_paths();
    GPtrArray *work_dirs = g_ptr_array_new();

    for (char **path = paths; *path; path++) {
        g_autofree char *note = g_build_filename(*path, TH_LEFT_RUN_NOTE, NULL);
        ThWorkDir *work_dir = g_file_test(note, G_FILE_TEST_EXISTS) ? NULL : occupy(*path);
        if (work_dir)
            g_ptr_array_add(work_dirs, work_dir);
    }
    return work_dirs;
}

void th_work_dir_free(ThWorkDir *work_dir)
{
    if (work_dir->lock >= 0)
        close(work_dir->lock);
    g_free(work_dir->path);
    g_free(work_dir);
}

void th_work_dir_remove(ThWorkDir *work_dir)
{
    g_autoptr(GDir) entries = g_dir_open(work_dir->path, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        unlinkat(work_dir->lock, name, 0);
    g_rmdir(work_dir->path);
    th_work_dir_free(work_dir);
}
