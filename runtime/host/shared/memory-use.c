/* Reading the kernel's figures in /proc. */
#include "host/shared/memory-use.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXT_BYTES 16384
#define RESET_PEAK "5"

static void read_text(const char *path, char text[TEXT_BYTES])
{
    FILE *file = fopen(path, "re");

    text[file ? fread(text, 1, TEXT_BYTES - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

static int64_t figure_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);

    return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

int64_t th_take_peak_memory(pid_t pid)
{
    char path[64], text[TEXT_BYTES];

    snprintf(path, sizeof path, "/proc/%d/status", pid);
    read_text(path, text);
    snprintf(path, sizeof path, "/proc/%d/clear_refs", pid);
    FILE *reset = fopen(path, "we");
    if (reset) {
        fputs(RESET_PEAK, reset);
        fclose(reset);
    }
    int64_t kibibytes = figure_after(text, "\nVmHWM:") - figure_after(text, "\nRssShmem:");
    return kibibytes > 0 ? kibibytes * 1024 : 0;
}

long th_count_starvations(void)
{
    char text[TEXT_BYTES];

    read_text("/proc/vmstat", text);
    return (long)figure_after(text, "\noom_kill ");
}
