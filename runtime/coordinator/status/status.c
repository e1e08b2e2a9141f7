/* The changes of a run's status, and the wording of its errors and warnings. */
#include "coordinator/status/status.h"
#include "base/error.h"

#include <glib/gi18n.h>

void th_status_set_error(ThStatus *status, ThErrorCode code, const char *message)
{
    if (!status->error)
        status->error = g_error_new_literal(TH_ERROR, (int)code, message);
}

void th_status_fail(ThStatus *status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strdup_printf(_("%s: error: %s"), status->options->plan->path, cause);
    th_status_set_error(status, status->start > 0 ? TH_ERROR_FAILED : TH_ERROR_REFUSED, message);
}

void th_status_fail_with(ThStatus *status, GError *error)
{
    error->code = TH_ERROR_FAILED;
    if (status->error)
        g_error_free(error);
    else
        status->error = error;
}

void th_status_warn(const ThStatus *status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    status->options->warn(message, status->options->data);
}

void th_status_start(ThStatus *status)
{
    if (status->start == 0)
        status->start = th_status_now(status);
}

void th_status_end(ThStatus *status)
{
    status->has_ended = true;
}

void th_status_ask_to_restart(ThStatus *status)
{
    status->must_restart = true;
}

void th_status_begin_again(ThStatus *status)
{
    status->has_ended = status->must_restart = false;
    status->has_restarted = true;
}
