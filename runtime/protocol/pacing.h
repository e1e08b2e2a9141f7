/* How often each side attends to the other. A prediction keeps the same pace. */
#pragma once

/* Each wake of an agent takes a core from a worker. While they have plenty queued, no news from them is
 * pressing. */
#define TH_DOZE_MILLISECONDS 1
#define TH_LONG_DOZE_MILLISECONDS 20
#define TH_PLENTY_READY_PER_SLOT 4

/* The coordinator takes so many messages before it goes back to unfolding. */
#define TH_MESSAGES_PER_TURN 32
