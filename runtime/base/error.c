/* Making errors, with a hint where a `ulimit` may be the cause. */
#include "base/error.h"

#include <errno.h>
#include <glib/gi18n.h>

char *th_describe_errno(int number)
{
    const char *limit = number == EAGAIN   ? _("; 'ulimit -u' may allow no more processes")
                        : number == EMFILE ? _("; 'ulimit -n' is too low")
                        : number == EFBIG  ? _("; see 'ulimit -f'")
                        : number == ENOMEM ? _("; see 'ulimit -v'")
                                           : "";

    return g_strconcat(g_strerror(number), limit, NULL);
}

GThread *th_thread_new(const char *name, GThreadFunc function, void *data, GError **error)
{
    GThread *thread = g_thread_try_new(name, function, data, NULL);

    if (!thread)
        th_refuse(error, _("no thread can be started; see 'ulimit -u' and 'ulimit -v'"));
    return thread;
}

GQuark th_error_quark(void)
{
    return g_quark_from_static_string("thence-error");
}

bool th_refuse(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TH_ERROR, TH_ERROR_REFUSED, format, arguments));
    va_end(arguments);
    return false;
}
