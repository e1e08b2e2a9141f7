/* The messages of `thence pool probe`, each of one record. */
#pragma once

typedef enum {
    /* The first three go to a prober, which answers each with the fourth. host, peer address… */
    TH_PROBE_SETUP,
    /* processes, nanoseconds. The first figure is the operations that each does in a second. */
    TH_PROBE_COMPUTE,
    /* host, nanoseconds. The figures are the latency in nanoseconds, and the bytes in a second. */
    TH_PROBE_SEND,
    /* two figures, each at least 1 */
    TH_PROBE_FIGURES,
    /* The rest go between probers. */
    TH_PROBE_PING,
    TH_PROBE_PONG,
    TH_PROBE_BALLAST,
} ThProbeMessage;
