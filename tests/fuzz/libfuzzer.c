/* libFuzzer's entry points. The first argument is --target=NAME, which libFuzzer itself passes over. */
#include "targets.h"

#include <stdint.h>
#include <stdlib.h>

#define OPTION "--target="

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const FuzzTarget *target = fuzz_targets;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = *argc > 1 && g_str_has_prefix((*argv)[1], OPTION) ? (*argv)[1] + strlen(OPTION) : "";

    while (target->name && !g_str_equal(target->name, name))
        target++;
    if (!target->name) {
        g_printerr("Usage: fuzz " OPTION "NAME [OPTION...] [CORPUS...]\n");
        exit(2);
    }
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    target->function((const char *)bytes, length);
    return 0;
}
