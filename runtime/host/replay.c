#include "host/replay.h"

#include "host/guard.h"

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
    static ThGuarded operands[TH_MAX_OPERANDS];
    static int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    const ThStub *stubs = handle ? dlsym(handle, TH_STUBS_SYMBOL) : NULL;
    ThReader message = open_message(path);
    int routine = th_get_below(&message, INT32_MAX);
    int n_operands = th_get_below(&message, TH_MAX_OPERANDS + 1);
    int64_t number;

    for (int i = 0; i < n_operands; i++) {
        size_t bytes;
        ThGuarded *operand = &operands[i];
        operand->type = (ThType)th_get_below(&message, TH_N_TYPES);
        operand->is_read = th_get(&message) != 0;
        operand->is_written = th_get(&message) != 0;
        for (int d = 0; d < TH_MAX_RANK; d++)
            extents[i][d] = th_get(&message);
        operand->elements = (void *)th_get_blob(&message, &bytes);
        operand->bytes = (int64_t)bytes;
    }
    if (!stubs || message.bad) {
        fprintf(stderr, "thence-host: %s\n", stubs ? path : dlerror());
        return EXIT_FAILURE;
    }

    ThCause cause = th_call_guarded(stubs[routine], operands, n_operands,
                                    (const int64_t(*)[TH_MAX_RANK])extents, &number);
    if (cause == TH_CAUSE_MEMORY)
        fputs("thence-host: the arguments do not fit in memory\n", stderr);
    else if (cause != TH_CAUSE_NONE)
        fprintf(stderr, "thence-host: the routine %s its arg number %d, at an offset of %jd elements\n",
                cause == TH_CAUSE_CHANGED_INPUT ? "changed" : "did not set",
                (int)(number % TH_MAX_OPERANDS) + 1, (intmax_t)(number / TH_MAX_OPERANDS));
    return cause == TH_CAUSE_NONE ? EXIT_SUCCESS : EXIT_FAILURE;
}
