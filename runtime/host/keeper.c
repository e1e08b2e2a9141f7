#include "host/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* pvmd aborts, or quits silently, when the paths of its sockets grow much past 80 characters. */
#define LONGEST_PARENT_DIRECTORY 48
#define FEWEST_FREE_BLOCKS 64
#define FIRST_INHERITED 3
#define DEBIAN_PVM_ROOT "/usr/lib/pvm3"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    remove(path);
    return 0;
}

static void remove_directory(const char *path)
{
    struct stat status;

    if (lstat(path, &status) == 0 && status.st_uid == geteuid())
        nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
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

static bool make_directory(char *path, size_t size, const char *wanted)
{
    const char *parent = getenv("TMPDIR");

    if (wanted) {
        snprintf(path, size, "%s", wanted);
        /* Its last keeper may have been killed. */
        remove_directory(path);
        return mkdir(path, S_IRWXU) == 0;
    }
    if (parent && parent[0] == '/' && strlen(parent) <= LONGEST_PARENT_DIRECTORY) {
        snprintf(path, size, "%s/thence-XXXXXX", parent);
        if (!is_nearly_full(parent) && mkdtemp(path))
            return true;
    }
    snprintf(path, size, "/tmp/thence-XXXXXX");
    return !is_nearly_full("/tmp") && mkdtemp(path);
}

/* The daemon is a new PVM's, whatever the environment says of the user's own. */
static void set_environment(const char *directory)
{
    static const char *const of_another_pvm[] = {"PVMSOCK",    "PVM_VMID",   "PVMEPID",
                                                 "PVM_EXPORT", "PVM_DAEMON", "PVM_DPATH"};

    for (size_t i = 0; i < sizeof of_another_pvm / sizeof *of_another_pvm; i++)
        unsetenv(of_another_pvm[i]);
    setenv("PVM_ROOT", DEBIAN_PVM_ROOT, access(DEBIAN_PVM_ROOT, F_OK) == 0);
    setenv("PVM_TMP", directory, true);
    if (geteuid() == 0)
        setenv("PVM_ALLOW_ROOT", "1", true);
}

_Noreturn static void become(char **command, const char *directory)
{
    /* pvmd's start-up time grows with this limit, and libpvm cannot use a higher descriptor anyway. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_cur < FD_SETSIZE ? files.rlim_cur : FD_SETSIZE;
    setrlimit(RLIMIT_NOFILE, &files);

    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_environment(directory);
    execvp(command[0], command);
    printf("%s: %s\n", command[0], strerror(errno));
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

static pid_t parent_of(const char *pid)
{
    char text[512];

    snprintf(text, sizeof text, "/proc/%s/stat", pid);
    int file = open(text, O_RDONLY);
    ssize_t length = file < 0 ? -1 : read(file, text, sizeof text - 1);
    if (file >= 0)
        close(file);
    if (length <= 0)
        return 0;

    /* "PID (NAME) STATE PARENT …", where the name may hold anything. */
    text[length] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static int kill_children(void)
{
    DIR *processes = opendir("/proc");
    int count = 0;

    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(entry->d_name) == getpid() && kill(pid, SIGKILL) == 0)
            count++;
    }
    if (processes)
        closedir(processes);
    return count;
}

/* Most are in the command's group. Of any that have left it, the orphans of each generation become our
 * children, and are the next to go. */
static void kill_descendants(pid_t group)
{
    if (group > 0 && kill(-group, SIGKILL) == 0) {
        while (waitpid(-group, NULL, 0) > 0)
            continue;
    }
    for (int count; waitpid(-1, NULL, WNOHANG) >= 0 && (count = kill_children()) > 0;) {
        while (count > 0 && wait(NULL) > 0)
            count--;
    }
}

/* Of the input or of the command. The command is not reaped, so that its group's id stays taken. */
static void await_end(pid_t command)
{
    sigset_t child;
    siginfo_t end = {0};
    struct signalfd_siginfo ignored;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {signalfd(-1, &child, SFD_CLOEXEC), POLLIN}};
    while (waitid(P_PID, (id_t)command, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0) {
        poll(sources, 2, -1);
        if (read(sources[sources[0].revents ? 0 : 1].fd, &ignored, sizeof ignored) <= 0)
            break;
    }
}

int th_keeper_main(const char *wanted, char **command)
{
    char directory[LONGEST_PARENT_DIRECTORY + sizeof "/thence-XXXXXX"];
    sigset_t all, before;

    /* Neither the terminal's signals nor those meant for the launcher's group may end the keeper. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    if (!make_directory(directory, sizeof directory, wanted)) {
        printf("cannot make %s: %s\n", directory, strerror(errno));
        return EXIT_FAILURE;
    }
    printf("%s\n", directory);
    fflush(stdout);

    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(command, directory);
    }
    if (child < 0)
        printf("%s\n", strerror(errno));

    fflush(stdout);
    close(FIRST_INHERITED);

    await_end(child);
    kill_descendants(child);
    remove_directory(directory);
    return EXIT_SUCCESS;
}
