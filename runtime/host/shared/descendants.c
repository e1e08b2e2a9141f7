/* Finding and ending the processes that a command has left. */
#include "host/shared/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* Returns whether there were any. */
static bool kill_children(pid_t spared)
{
    DIR *processes = opendir("/proc");
    bool has_killed = false;

    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != spared && parent_of(entry->d_name) == getpid() && kill(pid, SIGKILL) == 0)
            has_killed |= waitpid(pid, NULL, 0) > 0;
    }
    if (processes)
        closedir(processes);
    return has_killed;
}

void th_kill_group(pid_t leader)
{
    if (kill(-leader, SIGKILL) != 0 && kill(leader, SIGKILL) == 0)
        waitpid(leader, NULL, 0);
    while (waitpid(-leader, NULL, 0) > 0)
        continue;
}

/* Of those that have left the group, the orphans of each generation become our children, and are the next to
 * go. */
void th_kill_descendants(pid_t leader, pid_t spared)
{
    if (leader > 0)
        th_kill_group(leader);
    while (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0 && kill_children(spared))
        continue;
}
