#include "language/literal.h"

#include <errno.h>
#include <glib/gi18n.h>

#define DIGITS "0123456789"

static const char *skip_blanks(const char *next)
{
    while (g_ascii_isspace(*next))
        next++;
    return next;
}

static const char *scan_integer(const char *start, const char *digits, ThValue *value)
{
    char *end;

    errno = 0;
    *value = *start == '-' ? th_integer(g_ascii_strtoll(start, &end, 10))
                           : th_unsigned(g_ascii_strtoull(digits, &end, 10));
    if (errno == ERANGE)
        *value = th_real(g_ascii_strtod(start, &end));
    return end;
}

/* Returns the end of the number, or NULL. */
static const char *scan_number(const char *start, ThValue *value)
{
    const char *digits = start + (*start == '+' || *start == '-');
    size_t n_whole = strspn(digits, DIGITS);
    char *end;

    if (n_whole > 0 && (digits[n_whole] == '\0' || !strchr(".eEdD", digits[n_whole])))
        return scan_integer(start, digits, value);
    if (g_ascii_isspace(*start))
        return NULL;

    *value = th_real(g_ascii_strtod(start, &end));
    if (end > start && (*end == 'd' || *end == 'D')) {
        g_autofree char *copy = g_strndup(start, (gsize)(end - start) + 1 + strspn(end + 1, "+-" DIGITS));
        char *copy_end;
        copy[end - start] = 'e';
        *value = th_real(g_ascii_strtod(copy, &copy_end));
        return start + (copy_end - copy);
    }
    return end > start ? end : NULL;
}

static double real_of(ThValue value)
{
    if (value.kind == TH_VALUE_REAL)
        return value.real;
    return value.kind == TH_VALUE_LARGE ? (double)value.large : (double)value.integer;
}

bool th_parse_number(const char *text, ThValue *value)
{
    const char *next = skip_blanks(text);
    bool bracketed = *next == '(';
    ThValue imaginary;

    next = scan_number(next + bracketed, value);
    if (next && *next == 'j') {
        *value = (ThValue){TH_VALUE_COMPLEX, .real = 0, .imaginary = real_of(*value)};
        next++;
    } else if (next && (*next == '+' || *next == '-')) {
        next = scan_number(next, &imaginary);
        if (!next || *next++ != 'j')
            return false;
        *value = (ThValue){TH_VALUE_COMPLEX, .real = real_of(*value), .imaginary = real_of(imaginary)};
    }
    if (!next || (bracketed && (value->kind != TH_VALUE_COMPLEX || *next++ != ')')))
        return false;
    return *skip_blanks(next) == '\0';
}

char *th_parse_literal(const char *text, ThType type, ThValue *value)
{
    ThCell cell;

    if (type == TH_STRING) {
        *value = (ThValue){TH_VALUE_STRING, .string = text};
        return NULL;
    }
    if (!th_parse_number(text, value)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        return g_strdup_printf(_("'%s' is not a number"), valid);
    }
    if (!th_value_store(*value, type, &cell)) {
        bool is_long_integer = value->kind == TH_VALUE_REAL && text[strspn(text, " +-" DIGITS)] == '\0';
        return is_long_integer ? g_strdup_printf(_("%s does not fit in %s"), text, th_type_names[type])
                               : th_value_refusal(*value, type);
    }
    *value = th_value_load(type, &cell);
    return NULL;
}
