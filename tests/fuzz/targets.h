/* The parsers that are fuzzed. libfuzzer.c drives them for `./dev fuzz`, and replay.c replays seeds/NAME,
 * which they must accept, and findings/NAME, which once broke them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns whether the input was accepted. Any other outcome is a fault. */
typedef bool FuzzFunction(const char *bytes, size_t length);

typedef struct {
    const char *name;
    FuzzFunction *function;
} FuzzTarget;

/* One with no name ends them. */
extern const FuzzTarget fuzz_targets[];

FuzzFunction fuzz_expressions, fuzz_csv, fuzz_npy, fuzz_hostfiles, fuzz_traces, fuzz_orders, fuzz_reports,
    fuzz_streams;

/* The path of a file with these contents, until the next call. */
const char *fuzz_file(const char *bytes, size_t length);
