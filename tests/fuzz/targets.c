#include "targets.h"

#include <sys/mman.h>
#include <unistd.h>

const FuzzTarget fuzz_targets[] = {
    {"expressions", fuzz_expressions}, {"csv", fuzz_csv},         {"npy", fuzz_npy},
    {"hostfiles", fuzz_hostfiles},     {"traces", fuzz_traces},   {"orders", fuzz_orders},
    {"reports", fuzz_reports},         {"streams", fuzz_streams}, {NULL},
};

const char *__asan_default_options(void);

/* Asking for too much memory is no fault, so long as the refusal is handled. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=64";
}

const char *fuzz_file(const char *bytes, size_t length)
{
    static int file;
    static char *path;

    if (!path) {
        file = memfd_create("input", MFD_CLOEXEC);
        path = g_strdup_printf("/proc/self/fd/%d", file);
    }
    g_assert_cmpint(ftruncate(file, 0), ==, 0);
    g_assert_cmpint(pwrite(file, bytes, length, 0), ==, length);
    return path;
}
