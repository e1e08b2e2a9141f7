/* The lines and cells of a table's text. They are read where they lie, so they take no memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TH_CSV_SEPARATORS ";\t,"

typedef struct {
    const char *rest; /* The text after this line. At first, all of it. */
    const char *start, *end;
    gint64 number;
    /* Of the lines passed over just before this one, the first that is blank, and the first that has only
     * separators; or 0. */
    gint64 blank_before, bare_before;
} ThCsvLine;

/* Passes over empty rows and comments. At the end of the text it still tells what it has passed. */
bool th_csv_next_line(ThCsvLine *line);

/* A space stands for any run of blanks, and is also what a lone cell gives. */
char th_csv_find_separator(const ThCsvLine *line);

typedef struct {
    const char *next, *end;
    char separator;
} ThCsvCells;

/* The empty ones at the line's end are left out. */
ThCsvCells th_csv_cells(const ThCsvLine *line, char separator);
/* Gives it without its blanks and quotes. `text` may be NULL. */
bool th_csv_next_cell(ThCsvCells *cells, GString *text);
gint64 th_csv_count_cells(const ThCsvLine *line, char separator);

typedef enum {
    TH_CSV_EMPTY,
    TH_CSV_NUMBER,  /* Or what is meant as one, such as "4O" or "$5". */
    TH_CSV_MISSING, /* What a program puts where it has no number. */
    TH_CSV_WORDS,
    TH_CSV_N_KINDS,
} ThCsvKind;

ThCsvKind th_csv_kind(const char *cell);

/* Turns Fortran's "(1.0,2.0)" and "1.0-100", and the typographic minus, into what a literal would have. */
void th_csv_respell(GString *cell);
