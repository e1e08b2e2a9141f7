#include "coordinator/error.h"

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
