/* Making and removing a run's directory, and sweeping away those that killed runs have left. */
#include "host/tools/run-directory.h"

#include "protocol/contents.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FEWEST_FREE_BLOCKS 64

void th_remove_run_directory(const char *path)
{
    struct stat status;

    if (lstat(path, &status) == 0 && status.st_uid == geteuid())
        th_remove_tree(path);
}

/* PVM needs a few small files, and does not tell what is wrong when it cannot write them. */
static bool is_nearly_full(const char *directory)
{
    struct statvfs disk;

    if (statvfs(directory, &disk) != 0)
        return false;
    errno = ENOSPC;
    return (disk.f_blocks > 0 && (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) < FEWEST_FREE_BLOCKS) ||
           (disk.f_files > 0 && disk.f_ffree < FEWEST_FREE_BLOCKS);
}

static bool make_directory(char *path, const char *wanted)
{
    const char *parent = getenv("TMPDIR");

    if (wanted) {
        snprintf(path, TH_RUN_DIRECTORY_BYTES, "%s", wanted);
        /* Its last keeper may have been killed. */
        th_remove_run_directory(path);
        return mkdir(path, S_IRWXU) == 0;
    }
    if (parent && parent[0] == '/' && strlen(parent) <= TH_LONGEST_PARENT_DIRECTORY) {
        snprintf(path, TH_RUN_DIRECTORY_BYTES, "%s/thence-XXXXXX", parent);
        if (!is_nearly_full(parent) && mkdtemp(path))
            return true;
    }
    snprintf(path, TH_RUN_DIRECTORY_BYTES, "/tmp/thence-XXXXXX");
    return !is_nearly_full("/tmp") && mkdtemp(path);
}

/* Another keeper may remove the directory before it is locked. The lock lasts as long as the process. */
bool th_make_run_directory(char *path, const char *wanted)
{
    while (make_directory(path, wanted)) {
        int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (lock < 0 && errno != ENOENT)
            return false;
        if (lock < 0)
            continue;
        flock(lock, LOCK_EX);
        if (access(path, F_OK) == 0)
            return true;
        close(lock);
    }
    return false;
}

/* The user may have given a directory such a name. */
static bool holds_only_pvm_files(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (fnmatch("pvm[dlt]*", entry->d_name, 0) != 0 &&
            fnmatch(TH_FILES_DIRECTORY "*", entry->d_name, 0) != 0 && strcmp(entry->d_name, ".") != 0 &&
            strcmp(entry->d_name, "..") != 0)
            return false;
    }
    return true;
}

static void remove_if_abandoned(const char *path)
{
    DIR *directory = opendir(path);
    struct stat status;

    if (!directory)
        return;
    if (lstat(path, &status) == 0 && status.st_mode == (S_IFDIR | S_IRWXU) &&
        flock(dirfd(directory), LOCK_EX | LOCK_NB) == 0 && holds_only_pvm_files(directory))
        th_remove_run_directory(path);
    closedir(directory);
}

void th_remove_abandoned_directories(const char *path)
{
    int length = (int)(strrchr(path, '/') + 1 - path);
    char other[TH_RUN_DIRECTORY_BYTES];

    snprintf(other, sizeof other, "%.*s", length, path);
    DIR *parent = opendir(other);
    for (const struct dirent *entry; parent && (entry = readdir(parent));) {
        if (fnmatch("thence-??????", entry->d_name, 0) == 0 &&
            snprintf(other, sizeof other, "%.*s%s", length, path, entry->d_name) < (int)sizeof other)
            remove_if_abandoned(other);
    }
    if (parent)
        closedir(parent);
}
