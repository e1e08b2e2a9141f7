/* Writing numbers for a script. Those that it writes are read by the coordinator, as a user's files are. */
#include "host/routines/number-files.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NPY_HEADER_BYTES 320
#define NPY_PREFIX_BYTES 10

static int format_real(char *text, size_t room, bool is_single, const void *element, bool is_signed)
{
    double real = is_single ? *(const float *)element : *(const double *)element;
    int length = 0;

    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        length = snprintf(text, room, is_signed ? "%+.*g" : "%.*g", digits, isnan(real) ? NAN : real);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == real)
            break;
    }
    return length;
}

static int64_t load_integer(ThType type, const void *element)
{
    switch (type) {
    case TH_INT8:
        return *(const int8_t *)element;
    case TH_UINT8:
        return *(const uint8_t *)element;
    case TH_INT16:
        return *(const int16_t *)element;
    case TH_UINT16:
        return *(const uint16_t *)element;
    case TH_INT32:
        return *(const int32_t *)element;
    case TH_UINT32:
        return *(const uint32_t *)element;
    default:
        return *(const int64_t *)element;
    }
}

/* A routine in the same process may have set a locale with decimal commas. */
void th_format_number(char text[TH_NUMBER_TEXT_BYTES], ThType type, const void *element)
{
    static locale_t c_locale;
    bool is_single = type == TH_FLOAT32 || type == TH_COMPLEX64;

    if (th_type_is_integer(type)) {
        snprintf(text, TH_NUMBER_TEXT_BYTES, type == TH_UINT64 ? "%ju" : "%jd",
                 (intmax_t)load_integer(type, element));
        return;
    }
    if (!c_locale)
        c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t before = uselocale(c_locale);
    int length = format_real(text, TH_NUMBER_TEXT_BYTES, is_single, element, false);
    if (th_type_is_complex(type)) {
        length += format_real(text + length, (size_t)(TH_NUMBER_TEXT_BYTES - length), is_single,
                              (const char *)element + th_type_size(type) / 2, true);
        memcpy(text + length, "j", sizeof "j");
    }
    uselocale(before);
}

static void write_csv(FILE *file, const ThArgument *argument)
{
    ThType type = argument->spec->type;
    int64_t width = argument->spec->rank == 2 ? argument->extents[1] : 1, count = th_argument_count(argument);
    char text[TH_NUMBER_TEXT_BYTES];

    for (int64_t i = 0; i < count; i++) {
        th_format_number(text, type, (const char *)argument->elements + (size_t)i * th_type_size(type));
        fprintf(file, "%s%c", text, (i + 1) % width == 0 ? '\n' : ',');
    }
}

static void write_npy(FILE *file, const ThArgument *argument)
{
    ThType type = argument->spec->type;
    int length = NPY_HEADER_BYTES - NPY_PREFIX_BYTES;

    fprintf(file, "\x93NUMPY%c%c%c%c", 1, 0, length % 256, length / 256);
    length -= fprintf(file, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                      __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', th_type_names[type][0],
                      th_type_size(type));
    for (int d = 0; d < argument->spec->rank; d++)
        length -= fprintf(file, "%jd, ", (intmax_t)argument->extents[d]);
    fprintf(file, "%-*s\n", length - 1, "), }");
    fwrite(argument->elements, th_type_size(type), (size_t)th_argument_count(argument), file);
}

void th_write_numbers(ThCall *call, const ThArgument *argument, const char *path)
{
    FILE *file = fopen(path, "we");

    if (file)
        (strcmp(strrchr(path, '.'), ".npy") == 0 ? write_npy : write_csv)(file, argument);
    bool is_written = file && !ferror(file);
    is_written = file && fclose(file) == 0 && is_written;
    th_call_check_file(call, is_written ? 0 : errno, path);
}
