/* The errors that Thence reports. An error's code is the exit status that it leads to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TH_ERROR (th_error_quark())
GQuark th_error_quark(void);

/* The codes are the command line's exit statuses. */
typedef enum {
    TH_ERROR_FAILED = 1,  /* The run failed. */
    TH_ERROR_REFUSED = 2, /* Nothing has run. */
    TH_ERROR_INTERRUPTED = 130,
} ThErrorCode;

/* As g_strerror(), and with the limit of `ulimit` that may be the cause. */
char *th_describe_errno(int number);

/* As g_thread_try_new(), with such a description for its error. */
GThread *th_thread_new(const char *name, GThreadFunc function, void *data, GError **error);

/* Sets a TH_ERROR_REFUSED. Returns false, for convenience. */
bool th_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
