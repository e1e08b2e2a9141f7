/* A *bundle* is one job that makes many short calls. Its *template* lists the calls of a few runs of a block,
 * and is repeated. At each repeat, each section moves by its *shift*, and each literal grows by its *slope*.
 *
 * A loop's template has *phases*. The entries of one phase are independent, so the workers of a host share
 * them out, and so may several hosts, the bundle's *members*. Each member has just its own entries and the
 * parts of the arrays that they use. After a phase it swaps *parcels* with its *peers*, the members whose
 * parts overlap its own. */
#pragma once

#include "protocol/messages.h"
#include "protocol/routines.h"

#define TH_SHORT_CALL_SECONDS 200e-6
#define TH_MOST_BUNDLE_ARRAYS 64
#define TH_MOST_PEERS 32

/* The job's operands. With one worker the workspace is a literal. Otherwise it has room for the arrays, which
 * the workers share there. */
enum { TH_BUNDLE_TALLY, TH_BUNDLE_WORKSPACE, TH_BUNDLE_FIRST_ARRAY };

#define TH_WORKSPACE_HEADER_BYTES 256

static inline int64_t th_bytes_in_workspace(int64_t bytes)
{
    return (bytes + 63) / 64 * 64;
}

/* The int64 elements of the tally. Only some of the calls are timed. */
enum {
    TH_TALLY_ENDING,
    TH_TALLY_PHASES,
    TH_TALLY_CALLS,
    TH_TALLY_NANOSECONDS,
    TH_TALLY_TIMED_CALLS,
    TH_TALLY_TIMED_NANOSECONDS,
    TH_TALLY_SENT_BYTES,
    TH_TALLY_LENGTH
};

typedef enum {
    TH_BUNDLE_COMPLETED,
    TH_BUNDLE_STOPPED, /* A loop's test did not hold. The phases before it are complete. */
    TH_BUNDLE_PRINTED, /* What it printed has been dropped. */
    TH_BUNDLE_GAVE_UP,
} ThBundleEnding;

/* After the operands, the recipe has:
 *
 *   repeats, the milliseconds after which it gives up, workers, the fewest entries that are worth a claim,
 *   the member that this is, password, (member, <address>, port)… for the peers,
 *   (type, is column-major, (first subscript, extent)…)… for the arrays, (entry…)… for the phases,
 *   (phase, the place of a peer, whether it is sent, argument)… for the parcels, in order of phase,
 *   (ThReduction, an array of parts, the array for their total)…
 *
 * An entry is a routine or one of these, and then argument…. */
enum {
    TH_ENTRY_STORE = -1, /* Its arguments are a section, and the literal or the element that fills it. */
    /* They are a section, and literals: its ThReduction, the ThComparisons that may hold, and the value to
       compare with. */
    TH_ENTRY_TEST = -2,
    /* A section, and the expression that fills it, in postfix: each is a float64, or a literal ThArithmetic.
     */
    TH_ENTRY_COMPUTE = -3,
    TH_ENTRY_FOLD = -4, /* An element for the total, a section of parts, and a literal ThReduction. */
};

/* IEEE 754 fixes the bits of these, so a worker finds what the coordinator would. */
typedef enum {
    TH_ARITHMETIC_ADD,
    TH_ARITHMETIC_SUBTRACT,
    TH_ARITHMETIC_MULTIPLY,
    TH_ARITHMETIC_DIVIDE,
    TH_ARITHMETIC_MIN,
    TH_ARITHMETIC_MAX,
    TH_ARITHMETIC_NEGATE,
    TH_ARITHMETIC_ABS,
    TH_ARITHMETIC_ROOT,
    TH_N_ARITHMETIC
} ThArithmetic;

static inline bool th_is_unary(ThArithmetic operation)
{
    return operation >= TH_ARITHMETIC_NEGATE;
}

typedef enum { TH_IS_LESS = 1 << 0, TH_IS_EQUAL = 1 << 1, TH_IS_GREATER = 1 << 2 } ThComparisons;

/* An argument is: an array, its ThArgumentFlags, a bit for each dimension that it keeps, and (first
 * subscript, extent, shift) for each of the array's. Or else it is this, type, slope, <value>; with a slope,
 * the value is an int64. */
#define TH_LITERAL_ARGUMENT (-1)

typedef enum {
    TH_ARGUMENT_IS_READ = 1 << 0,
    TH_ARGUMENT_IS_WRITTEN = 1 << 1,
    TH_ARGUMENT_IS_COLUMN_MAJOR = 1 << 2
} ThArgumentFlags;

static inline unsigned th_argument_flags(ThIntent intent)
{
    return (intent != TH_INTENT_OUT ? TH_ARGUMENT_IS_READ : 0) |
           (intent != TH_INTENT_IN ? TH_ARGUMENT_IS_WRITTEN : 0);
}
