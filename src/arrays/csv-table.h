/* A table that is being read, as its parts share it: csv.c reads its rows, and csv-headings.c finds where
 * they start. */
#pragma once

#include "arrays/csv-syntax.h"
#include "protocol/types.h"

typedef struct {
    const char *path;
    ThType type;
    int rank;
    char separator;
    int64_t n_rows, width;
    ThCsvLine line;
    int64_t first_row; /* Its line. */
    bool has_heading;
    GString *cell;
    /* The first line with each way of writing a number. */
    int64_t point_line, comma_line;
    bool comma_is_decimal, point_is_decimal, has_unmarked_number;
    GString *warnings; /* May be NULL. */
    GError **error;
} ThCsvTable;

/* csv.c. The first gives the file's text, without a byte-order mark. The second reads the cell in hand, and
 * the third judges all that it has read. */
char *th_csv_read_text(const char *path, GError **error);
bool th_csv_read_number(ThCsvTable *table, int64_t column, char *element);
bool th_csv_check_decimal_marks(const ThCsvTable *table);

bool th_csv_refuse(const ThCsvTable *table, int64_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void th_csv_warn(const ThCsvTable *table, int64_t line, const char *message);

/* Until then the headings count as rows. Leaves `line` at the first row. */
bool th_csv_pass_headings(ThCsvTable *table);
/* Whether the line in hand and the one after it both start with words. */
bool th_csv_has_row_labels(const ThCsvTable *table);
