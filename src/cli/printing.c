/* Printing text and numbers in columns. */
#include "cli/printing.h"

#include "json.h"

void th_print_padded(const char *text, int width)
{
    int padding = MAX(ABS(width) - (int)g_utf8_strlen(text, -1), 0);
    printf("%*s%s%*s", width > 0 ? padding : 0, "", text, width < 0 ? padding : 0, "");
}

void th_print_text(const char *before, const char *text)
{
    fputs(before, stdout);
    if (text)
        th_json_string(stdout, text);
    else
        fputs("null", stdout);
}

void th_print_real(const char *key, double value)
{
    printf(", \"%s\": ", key);
    th_json_value(stdout, th_real(value));
}
