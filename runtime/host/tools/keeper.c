/* Starting the keeper's command, and in the end killing all that descends from it. */
#include "host/tools/keeper.h"

#include "host/shared/descendants.h"
#include "host/shared/resource-limits.h"
#include "host/tools/run-directory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_INHERITED 3
#define DEBIAN_PVM_ROOT "/usr/lib/pvm3"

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

_Noreturn static void become(char **command, const char *directory, bool hands_on_stream)
{
    /* pvmd's start-up time grows with this limit, and libpvm cannot use a higher descriptor anyway. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < FD_SETSIZE ? files.rlim_max : FD_SETSIZE;
    setrlimit(RLIMIT_NOFILE, &files);
    th_raise_stack_limit(TH_STACK_BYTES_BEFORE_EXEC);

    if (hands_on_stream) {
        dup2(STDIN_FILENO, TH_STREAM_INPUT_DESCRIPTOR);
        dup2(STDOUT_FILENO, TH_STREAM_OUTPUT_DESCRIPTOR);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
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

/* Returns whether the command has ended. That is not reaped, so that its group's id stays taken. */
static bool reap_orphans(pid_t command)
{
    for (;;) {
        siginfo_t end = {0};
        if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == command)
            return true;
        if (end.si_pid == 0)
            return false;
        waitpid(end.si_pid, NULL, 0);
    }
}

/* Of the input, which may be the command's to read, or of the command. */
static void await_end(pid_t command)
{
    sigset_t child;
    struct signalfd_siginfo ignored;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct pollfd sources[] = {{STDIN_FILENO, POLLRDHUP}, {signalfd(-1, &child, SFD_CLOEXEC), POLLIN}};
    while (!reap_orphans(command)) {
        poll(sources, 2, -1);
        if (sources[0].revents || read(sources[1].fd, &ignored, sizeof ignored) <= 0)
            break;
    }
}

static int keep(const char *wanted, char **command, bool hands_on_stream)
{
    char directory[TH_RUN_DIRECTORY_BYTES];
    sigset_t all, before;

    /* Neither the terminal's signals nor those meant for the launcher's group may end the keeper. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    /* A directory's lock must not take the place of the descriptor that the command may be given. */
    if (fcntl(FIRST_INHERITED, F_GETFD) < 0)
        dup3(STDIN_FILENO, FIRST_INHERITED, O_CLOEXEC);
    if (!th_make_run_directory(directory, wanted)) {
        printf("cannot make %s: %s\n", directory, strerror(errno));
        return EXIT_FAILURE;
    }
    printf("%s\n", directory);
    fflush(stdout);

    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(command, directory, hands_on_stream);
    }
    if (child < 0)
        printf("fork: %s%s\n", strerror(errno), errno == EAGAIN ? "; see 'ulimit -u'" : "");

    fflush(stdout);
    close(FIRST_INHERITED);

    th_remove_abandoned_directories(directory);
    await_end(child);
    th_kill_descendants(child, 0);
    th_remove_run_directory(directory);
    return EXIT_SUCCESS;
}

int th_keeper_main(const char *wanted, char **command)
{
    return keep(wanted, command, false);
}

int th_stream_keeper_main(char **command)
{
    return keep(NULL, command, true);
}
