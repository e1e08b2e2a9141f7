/* Arrays in files. A reader gives the elements as `type`, by the language's rules for storing, and its
 * errors name the file. A writer takes a row-major array, and leaves errors in the stream. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdio.h>

typedef struct {
    const char *extension;
    int max_rank;
    /* `rank` is the one wanted, for a format that does not say. The array may have another. `warnings` gets
     * a line for each guess, and may be NULL. */
    ThArray *(*read)(const char *path, ThType type, int rank, GString *warnings, GError **error);
    /* The fewest bytes that so many elements can take. */
    int64_t (*least_bytes)(ThType type, int64_t count);
    void (*write)(FILE *file, const ThArray *array);
} ThArrayFormat;

/* For a .npy file, in place of a type. */
#define TH_AS_STORED TH_N_TYPES

extern const ThArrayFormat th_npy_format, th_csv_format;

/* npy.c. The first reads one, but leaves a large array of numbers in the file. `name` is for messages. The
 * second writes all that comes before the elements. */
ThArray *th_open_npy(const char *path, const char *name, ThType type, GError **error);
void th_write_npy_header(FILE *file, ThType type, const ThView *view);

/* csv-columns.c. Reads the columns with these headings, which are separated by commas; or all, for NULL. With
 * `takes_missing`, a cell that is empty or has a mark such as NA is NaN. */
ThArray *th_read_csv_columns(const char *path, const char *headings, ThType type, int rank,
                             bool takes_missing, GString *warnings, GError **error);
/* csv.c. Vectors of one length, under their headings. Text that a spreadsheet would run starts with a quote.
 */
void th_write_csv_table(FILE *file, const char *const *headings, const ThArray *const *columns);

/* By the path's extension. Fails also if the format cannot hold that rank. */
const ThArrayFormat *th_array_format_for(const char *path, int rank, GError **error);
