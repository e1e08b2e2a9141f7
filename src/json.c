/* Escaping strings, and writing values and arrays so that they read back exactly. */
#include "json.h"

#include <math.h>

void th_json_string(FILE *file, const char *text)
{
    if (!text) {
        fputs("null", file);
        return;
    }

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    fputc('"', file);
    for (const char *next = valid; *next; next++) {
        if (*next == '"' || *next == '\\')
            fprintf(file, "\\%c", *next);
        else if (*next == '\n')
            fputs("\\n", file);
        else if (g_ascii_iscntrl(*next))
            fprintf(file, "\\u%04x", *next);
        else
            fputc(*next, file);
    }
    fputc('"', file);
}

void th_json_value(FILE *file, ThValue value)
{
    if (value.kind == TH_VALUE_COMPLEX) {
        fputc('[', file);
        th_json_value(file, th_real(value.real));
        fputs(", ", file);
        th_json_value(file, th_real(value.imaginary));
        fputc(']', file);
        return;
    }

    if (value.kind == TH_VALUE_FILE || value.kind == TH_VALUE_OBJECT) {
        th_json_string(file, value.file->text[0] ? value.file->text : NULL);
        return;
    }

    g_autoptr(GString) text = g_string_new(NULL);
    th_append_value(text, value);
    if (value.kind == TH_VALUE_STRING || (value.kind == TH_VALUE_REAL && !isfinite(value.real)))
        th_json_string(file, text->str);
    else
        fputs(text->str, file);
}

void th_json_loss(FILE *file, guint place, const char *host, double lost, double returned)
{
    fputs(place > 0 ? ", {\"host\": " : "{\"host\": ", file);
    th_json_string(file, host);
    fputs(", \"lost\": ", file);
    th_json_value(file, th_real(lost));
    fputs(", \"returned\": ", file);
    if (returned < 0)
        fputs("null", file);
    else
        th_json_value(file, th_real(returned));
    fputc('}', file);
}

static void write_from(FILE *file, const ThArray *array, int d, int64_t offset,
                       void (*write)(FILE *, ThValue))
{
    if (d == array->view.rank) {
        write(file, th_value_load(array->type, array->data + (size_t)offset * th_type_size(array->type)));
        return;
    }
    fputc('[', file);
    for (int64_t i = 0; i < array->view.extents[d]; i++) {
        fputs(i > 0 ? ", " : "", file);
        write_from(file, array, d + 1, offset + i * array->view.strides[d], write);
    }
    fputc(']', file);
}

void th_write_nested(FILE *file, const ThArray *array, void (*write)(FILE *file, ThValue value))
{
    write_from(file, array, 0, 0, write);
}
