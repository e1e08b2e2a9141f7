/* A table's text as records of cells that may hold any text. A quoted cell may have separators and line ends
 * in it. csv-syntax.h is quicker and more forgiving, but only for numbers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *rest; /* The text after the record in hand. */
    char separator;   /* A space stands for any run of blanks. */
    gint64 n_lines;   /* That have been passed. */

    const char *start;
    gint64 line;
    GPtrArray *cells; /* Without their quotes, or else without their padding. */
    bool is_unclosed; /* A quote in it is. */
} ThCsvRecords;

ThCsvRecords th_csv_records(const char *text, char separator);
void th_csv_records_clear(ThCsvRecords *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThCsvRecords, th_csv_records_clear)

bool th_csv_next_record(ThCsvRecords *records);
/* Less the empty ones at its end. */
guint th_csv_count_filled(const ThCsvRecords *records);
/* The first has not even a separator or a quote. */
bool th_csv_is_blank(const ThCsvRecords *records);
bool th_csv_starts_as_comment(const ThCsvRecords *records);
