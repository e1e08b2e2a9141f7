/* Converting single values between types, by the language's rules for storing, and printing them. */
#include "base/value.h"

#include <glib/gi18n.h>
#include <math.h>

typedef union {
    int8_t int8;
    uint8_t uint8;
    int16_t int16;
    uint16_t uint16;
    int32_t int32;
    uint32_t uint32;
    int64_t int64;
    uint64_t uint64;
    float float32[2];
    double float64[2];
    ThCell cell;
} Element;

ThValueKind th_type_kind(ThType type)
{
    if (th_type_is_integer(type))
        return TH_VALUE_INTEGER;
    if (th_type_is_real(type))
        return TH_VALUE_REAL;
    if (th_type_is_complex(type))
        return TH_VALUE_COMPLEX;
    return type == TH_STRING ? TH_VALUE_STRING : type == TH_FILE ? TH_VALUE_FILE : TH_VALUE_OBJECT;
}

bool th_kind_is_storable(ThValueKind kind, ThType type)
{
    if (!th_kind_is_number(kind) || !th_type_is_number(type))
        return kind == th_type_kind(type);
    return kind == TH_VALUE_LARGE || kind <= th_type_kind(type);
}

ThValue th_value_load(ThType type, const void *element)
{
    switch (type) {
    case TH_INT8:
        return th_integer(*(const int8_t *)element);
    case TH_UINT8:
        return th_integer(*(const uint8_t *)element);
    case TH_INT16:
        return th_integer(*(const int16_t *)element);
    case TH_UINT16:
        return th_integer(*(const uint16_t *)element);
    case TH_INT32:
        return th_integer(*(const int32_t *)element);
    case TH_UINT32:
        return th_integer(*(const uint32_t *)element);
    case TH_INT64:
        return th_integer(*(const int64_t *)element);
    case TH_UINT64:
        return th_unsigned(*(const uint64_t *)element);
    case TH_FLOAT32:
        return th_real(*(const float *)element);
    case TH_FLOAT64:
        return th_real(*(const double *)element);
    case TH_COMPLEX64:
        return (ThValue){TH_VALUE_COMPLEX, .real = ((const float *)element)[0],
                         .imaginary = ((const float *)element)[1]};
    case TH_COMPLEX128:
        return (ThValue){TH_VALUE_COMPLEX, .real = ((const double *)element)[0],
                         .imaginary = ((const double *)element)[1]};
    case TH_STRING:
        return (ThValue){TH_VALUE_STRING, .string = th_interned_at(element)->text};
    default:
        return (ThValue){th_type_kind(type), .file = th_interned_at(element)};
    }
}

static bool store_integer(ThValue value, ThType type, Element *element)
{
    size_t bits = 8 * th_type_size(type);
    uint64_t most = UINT64_MAX >> (64 - bits + !th_type_is_unsigned(type));
    bool negative = value.kind == TH_VALUE_INTEGER && value.integer < 0;

    if (bits == 8)
        element->uint8 = (uint8_t)value.large;
    else if (bits == 16)
        element->uint16 = (uint16_t)value.large;
    else if (bits == 32)
        element->uint32 = (uint32_t)value.large;
    else
        element->uint64 = value.large;
    return negative ? !th_type_is_unsigned(type) && ~value.large <= most : value.large <= most;
}

/* A floating type holds an integer if it need not round it. */
static bool has_few_enough_bits(ThValue value, int bits)
{
    uint64_t magnitude = value.kind == TH_VALUE_INTEGER && value.integer < 0 ? -value.large : value.large;
    return magnitude == 0 || magnitude >> __builtin_ctzll(magnitude) >> bits == 0;
}

static bool store_floating(ThValue value, ThType type, Element *element)
{
    bool single = type == TH_FLOAT32 || type == TH_COMPLEX64;
    double parts[2] = {value.real, value.kind == TH_VALUE_COMPLEX ? value.imaginary : 0};

    if (value.kind == TH_VALUE_INTEGER || value.kind == TH_VALUE_LARGE) {
        if (!has_few_enough_bits(value, single ? FLT_MANT_DIG : DBL_MANT_DIG))
            return false;
        parts[0] = value.kind == TH_VALUE_LARGE ? (double)value.large : (double)value.integer;
    }
    for (int i = 0; i < 2; i++) {
        if (single)
            element->float32[i] = (float)parts[i];
        else
            element->float64[i] = parts[i];
    }
    return true;
}

bool th_value_store(ThValue value, ThType type, ThCell *cell)
{
    if (!th_kind_is_number(value.kind)) {
        *cell = (value.kind == TH_VALUE_STRING ? th_intern_string(value.string) : value.file)->handle;
        return value.kind == th_type_kind(type);
    }

    Element element = {.cell = {{0}}};
    bool held = th_kind_is_storable(value.kind, type) &&
                (th_type_is_integer(type) ? store_integer : store_floating)(value, type, &element);

    *cell = element.cell;
    return held;
}

char *th_value_refusal(ThValue value, ThType type)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name = th_type_names[type];

    th_append_value(text, value);
    if (value.kind == TH_VALUE_REAL)
        return g_strdup_printf(_("%s is a real, and %s holds only integers"), text->str, name);
    if (value.kind == TH_VALUE_COMPLEX)
        return g_strdup_printf(_("%s is complex, and %s is not"), text->str, name);
    if (th_type_is_integer(type))
        return g_strdup_printf(_("%s does not fit in %s"), text->str, name);
    return g_strdup_printf(_("%s cannot hold the integer %s exactly; make it a real to have it rounded"),
                           name, text->str);
}

void th_append_real(GString *text, double real)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (isnan(real)) {
        g_string_append(text, "nan");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], real), NULL) == real)
            break;
    }
    g_string_append(text, digits);
    if (!strpbrk(digits, ".ei"))
        g_string_append(text, ".0");
}

void th_append_value(GString *text, ThValue value)
{
    switch (value.kind) {
    case TH_VALUE_INTEGER:
        g_string_append_printf(text, "%" G_GINT64_FORMAT, value.integer);
        break;
    case TH_VALUE_LARGE:
        g_string_append_printf(text, "%" G_GUINT64_FORMAT, value.large);
        break;
    case TH_VALUE_REAL:
        th_append_real(text, value.real);
        break;
    case TH_VALUE_COMPLEX:
        g_string_append_c(text, '(');
        th_append_real(text, value.real);
        if (isnan(value.imaginary) || !signbit(value.imaginary))
            g_string_append_c(text, '+');
        th_append_real(text, value.imaginary);
        g_string_append(text, "j)");
        break;
    case TH_VALUE_STRING:
        g_string_append(text, value.string);
        break;
    case TH_VALUE_FILE:
        g_string_append(text, value.file->text);
        break;
    case TH_VALUE_OBJECT:
        g_string_append(text, value.file->contents ? "<object>" : "None");
        break;
    }
}
