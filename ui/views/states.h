/* The states that calls pass through, each with a sign of its own shape. */
#pragma once

#include "charts/pen.h"
#include "watch/watch.h"

#define TH_SIGN_SIZE 12

typedef enum {
    TH_STATE_WAITING,
    TH_STATE_READY,
    TH_STATE_RUNNING,
    TH_STATE_DONE,
    TH_STATE_FAILED,
    TH_STATE_STOPPED, /* It was running when the run ended. */
    TH_STATE_HALTED,
    TH_STATE_REUSED,
    TH_N_STATES,
} ThState;

typedef struct {
    int64_t of[TH_N_STATES], all;
} ThTally;

/* A step's calls at the cursor. For a block it takes a search for each step within. */
ThTally th_tally_of(const ThWatch *watch, int step);
/* The state that matters most, or TH_N_STATES if there are no calls. */
ThState th_tally_state(const ThTally *tally);
/* Whether the cursor is at the end of a run that has ended. */
bool th_watch_is_over(const ThWatch *watch);

const char *th_state_name(ThState state);
GdkRGBA th_state_colour(const ThColors *colors, ThState state);
void th_draw_sign(const ThPen *pen, ThState state, ThSpot centre);
