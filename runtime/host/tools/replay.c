/* Loading a program's library, and making the calls that a file holds. */
#include "host/tools/replay.h"

#include "host/worker/packed-call.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static ThReader open_message(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t bytes = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    void *message =
        bytes > 0 ? mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) : MAP_FAILED;

    if (file >= 0)
        close(file);
    return message == MAP_FAILED ? (ThReader){.bad = true} : th_reader_open(message, (size_t)bytes);
}

int th_replay_main(const char *library, const char *path)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    const ThStub *stubs = handle ? dlsym(handle, TH_STUBS_SYMBOL) : NULL;
    ThReader message = open_message(path);
    int n_setups = th_get_below(&message, INT32_MAX);
    ThCause cause = TH_CAUSE_NONE;
    int64_t number;

    if (!stubs || message.bad) {
        fprintf(stderr, "thence-host: %s\n", stubs ? path : dlerror());
        return EXIT_FAILURE;
    }

    for (int i = 0; i <= n_setups && cause == TH_CAUSE_NONE; i++)
        cause = th_make_packed_call(&message, stubs, i == n_setups, &number);
    if (cause == TH_CAUSE_MEMORY || cause == TH_CAUSE_PROTOCOL)
        fputs("thence-host: the arguments cannot be loaded\n", stderr);
    else if (cause != TH_CAUSE_NONE)
        fprintf(stderr, "thence-host: the routine %s its arg number %d, at an offset of %jd elements\n",
                cause == TH_CAUSE_CHANGED_INPUT ? "changed" : "did not set",
                (int)(number % TH_MAX_OPERANDS) + 1, (intmax_t)(number / TH_MAX_OPERANDS));
    return cause == TH_CAUSE_NONE ? EXIT_SUCCESS : EXIT_FAILURE;
}
