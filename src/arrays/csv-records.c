/* Splitting text into records and cells, as RFC 4180 has them. */
#include "arrays/csv-records.h"

#include "arrays/csv-syntax.h"

ThCsvRecords th_csv_records(const char *text, char separator)
{
    return (ThCsvRecords){text, separator, .cells = g_ptr_array_new_with_free_func(g_free)};
}

void th_csv_records_clear(ThCsvRecords *records)
{
    g_clear_pointer(&records->cells, g_ptr_array_unref);
}

static const char *skip_padding(const char *next, char separator)
{
    return next + strspn(next, separator == '\t' ? " " : " \t");
}

static const char *append_quoted(ThCsvRecords *records, const char *next, GString *cell)
{
    for (; *next != '\0' && (*next != '"' || next[1] == '"'); next++) {
        next += *next == '"' || (next[0] == '\r' && next[1] == '\n');
        records->n_lines += *next == '\n';
        g_string_append_c(cell, *next);
    }
    records->is_unclosed |= *next == '\0';
    return next + (*next != '\0');
}

/* Returns the end of the cell. */
static const char *add_cell(ThCsvRecords *records, const char *next)
{
    const char ends[] = {'\r', '\n', records->separator, records->separator == ' ' ? '\t' : '\0', '\0'};
    GString *cell = g_string_new(NULL);
    gint64 first_line = records->n_lines;

    if (*next == '"')
        next = append_quoted(records, next + 1, cell);
    size_t length = strcspn(next, ends), kept = length;
    while (kept > 0 && g_ascii_isspace(next[kept - 1]))
        kept--;
    /* What ended it, lines later and in the middle of a cell, was the start of another quotation. */
    records->is_unclosed |= records->n_lines > first_line && kept > 0;
    g_ptr_array_add(records->cells, g_string_free(g_string_append_len(cell, next, (gssize)kept), FALSE));
    return next + length;
}

static bool is_line_end(char character)
{
    return character == '\0' || character == '\r' || character == '\n';
}

bool th_csv_next_record(ThCsvRecords *records)
{
    const char *next = records->start = records->rest;

    if (*next == '\0')
        return false;
    records->line = ++records->n_lines;
    records->is_unclosed = false;
    g_ptr_array_set_size(records->cells, 0);
    for (;; next += records->separator != ' ') {
        next = add_cell(records, skip_padding(next, records->separator));
        next = records->separator == ' ' ? skip_padding(next, ' ') : next;
        if (is_line_end(*next))
            break;
    }
    records->rest = next + (*next != '\0') + (next[0] == '\r' && next[1] == '\n');
    return true;
}

guint th_csv_count_filled(const ThCsvRecords *records)
{
    guint count = records->cells->len;

    while (count > 0 && ((char *)records->cells->pdata[count - 1])[0] == '\0')
        count--;
    return count;
}

bool th_csv_is_blank(const ThCsvRecords *records)
{
    return records->cells->len == 1 && is_line_end(*skip_padding(records->start, ' '));
}

/* "#N/A" is a spreadsheet's mark for a missing value. */
bool th_csv_starts_as_comment(const ThCsvRecords *records)
{
    const char *first = records->cells->pdata[0];
    return *skip_padding(records->start, ' ') == '#' &&
           (strlen(first) < 3 || th_csv_kind(first) != TH_CSV_MISSING);
}
