/* How a run stands: its clock, and whether it goes on, has failed, or must start its hosts again. Every layer
 * may fail the run, so this lies below them all. */
#pragma once

#include "base/error.h"
#include "coordinator/status/options.h"
#include "protocol/clock.h"

typedef struct {
    const ThRunOptions *options;
    int64_t start; /* Of the first step; 0 until then. */
    bool has_ended, must_restart, has_restarted;
    GError *error;
} ThStatus;

/* Only the first error is kept. */
void th_status_set_error(ThStatus *status, ThErrorCode code, const char *message);
void th_status_fail(ThStatus *status, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over an error that has its place and its cause. */
void th_status_fail_with(ThStatus *status, GError *error);
void th_status_warn(const ThStatus *status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Starts the clock, unless an earlier attempt has. */
void th_status_start(ThStatus *status);
void th_status_end(ThStatus *status);
/* The first gives up the attempt in hand, since a host is lost or is back. The second begins the next. */
void th_status_ask_to_restart(ThStatus *status);
void th_status_begin_again(ThStatus *status);

static inline bool th_status_goes_on(const ThStatus *status)
{
    return !status->error && !status->must_restart;
}

static inline int64_t th_status_now(const ThStatus *status)
{
    return status->options->clock ? *status->options->clock : th_nanoseconds();
}

static inline double th_status_seconds(const ThStatus *status)
{
    return status->start > 0 ? (double)(th_status_now(status) - status->start) * 1e-9 : 0;
}
