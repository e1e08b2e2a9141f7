/* Checking an option's value, and saying what it could have been. */
#include "cli/option-values.h"

#include "cli/command.h"

#include <glib/gi18n.h>
#include <math.h>

bool th_read_number(const char *text, ThBounds bounds, double *value, GError **error)
{
    char least[G_ASCII_DTOSTR_BUF_SIZE], most[G_ASCII_DTOSTR_BUF_SIZE], *end;

    if (!text)
        return true;
    *value = g_ascii_strtod(text, &end);
    if (end > text && *end == '\0' && *value >= bounds.least && *value <= bounds.most &&
        (!bounds.is_whole || *value == floor(*value)))
        return true;
    return th_refuse_usage(error,
                           bounds.is_whole ? _("%s takes whole numbers from %s to %s, not '%s'")
                                           : _("%s takes numbers from %s to %s, not '%s'"),
                           bounds.option, g_ascii_formatd(least, sizeof least, "%.10g", bounds.least),
                           g_ascii_formatd(most, sizeof most, "%.10g", bounds.most), text);
}

bool th_read_numbers(const char *text, ThBounds bounds, GArray *values, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    double value = 0;

    for (char **word = words; *word; word++) {
        if (!th_read_number(g_strstrip(*word), bounds, &value, error))
            return false;
        g_array_append_val(values, value);
    }
    return true;
}

bool th_read_name(const char *text, const char *option, const void *names, size_t stride, int *place,
                  GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *name;

    for (int i = 0; text && (name = G_STRUCT_MEMBER(const char *, names, i *stride)); i++) {
        if (g_str_equal(text, name)) {
            *place = i;
            return true;
        }
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", name);
    }
    return !text || th_refuse_usage(error, _("%s takes one of %s, not '%s'"), option, list->str, text);
}

bool th_read_count(const char *text, const char *option, int least, int most, int *value, GError **error)
{
    double number = *value;

    if (!th_read_number(text, (ThBounds){option, least, most, true}, &number, error))
        return false;
    *value = (int)number;
    return true;
}

void th_clear_words(void *words, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += sizeof(char *))
        g_clear_pointer(&G_STRUCT_MEMBER(char *, words, offset), g_free);
}
