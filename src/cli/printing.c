/* Printing text and numbers in columns. */
#include "cli/printing.h"

#include "json.h"

#include <math.h>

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

void th_print_figure(const char *key, double value)
{
    if (isnan(value))
        printf(", \"%s\": null", key);
    else
        th_print_real(key, value);
}

void th_print_heading_cell(const char *text)
{
    putchar(' ');
    th_print_padded(text, TH_CELL_WIDTH);
}

void th_print_figure_cell(double value, int decimals, const char *absent)
{
    if (isnan(value))
        th_print_heading_cell(absent);
    else
        printf(" %*.*f", TH_CELL_WIDTH, decimals, value);
}
