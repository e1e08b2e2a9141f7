/* A node's *outlook*: whether the next run with a cache will make its calls again. */
#pragma once

typedef enum {
    TH_RERUN_NOT,
    TH_RERUN_MAYBE, /* Only if its args turn out to be new. */
    TH_RERUN_SURELY,
} ThRerun;

typedef struct {
    ThRerun rerun;
    char *why; /* NULL if it is reused. */
} ThOutlook;
