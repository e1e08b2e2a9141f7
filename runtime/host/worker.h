/* A worker: a process that loads the program's library and takes jobs from the board until told to stop. */
#pragma once

#include "host/gate.h"
#include "host/last-words.h"

/* A worker's state, in shared memory, where the agent can still read it after a crash. */
typedef struct {
    int number;
    ThLane lane;
    ThGate *gate; /* NULL unless the run is under control. */
    ThJob *job;
    atomic_bool loaded;
    atomic_int setup;                     /* The one that it is in, from 1; or 0. */
    char last_words[TH_LAST_WORDS_BYTES]; /* Why it could not load, or else where it crashed. */
} ThWorkerState;

_Noreturn void th_worker_main(ThBoard *board, ThWorkerState *state, const char *library, ThReader setups);
