/* Reading some of a table's columns, by their headings. The others may hold anything. */
#include "arrays/csv-records.h"
#include "arrays/csv-table.h"
#include "arrays/formats.h"
#include "base/value.h"

#include <glib/gi18n.h>

#define MOST_LINES_ABOVE 1000
#define LONGEST_QUOTE 300
#define SEPARATORS ",;\t|"

enum { ABSENT = -1, AMBIGUOUS = -2 };

typedef struct {
    ThCsvTable table; /* For the numbers. */
    const char *text;
    bool takes_missing;
    const GPtrArray *headings; /* Those that are wanted, or NULL for all. */
    GArray *places;            /* Of int: where each wanted column is. */
    guint width, least_width;  /* The second leaves out empty headings at the end. */
    GByteArray *elements;
    bool has_warned;
} Reading;

static char *fold(const char *heading)
{
    g_autofree char *valid = g_utf8_make_valid(heading, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL);
    return g_strstrip(g_utf8_casefold(normal, -1));
}

/* NumPy and gnuplot start the line of headings with a #. Where blanks separate, that is a cell of its own. */
static void drop_comment_mark(ThCsvRecords *records)
{
    char *first = records->cells->pdata[0];
    size_t length = strspn(first, "#%!");

    if (length > 0 && first[length] == '\0' && records->separator == ' ' && records->cells->len > 1)
        g_ptr_array_remove_index(records->cells, 0);
    else if (length > 0 && first[length] != '\0')
        memmove(first, first + length, strlen(first + length) + 1);
}

/* Among headings that differ only in their case, the one that is spelt the same is meant. */
static int find_heading(const GPtrArray *cells, const char *wanted)
{
    g_autofree char *folded = fold(wanted);
    int alike = ABSENT, same = ABSENT;

    for (int i = 0; i < (int)cells->len; i++) {
        g_autofree char *cell = fold(cells->pdata[i]);
        if (g_str_equal(cell, folded))
            alike = alike == ABSENT ? i : AMBIGUOUS;
        if (g_str_equal(cells->pdata[i], wanted))
            same = same == ABSENT ? i : AMBIGUOUS;
    }
    return same >= 0 ? same : alike;
}

static guint count_headings(const Reading *reading, ThCsvRecords *records)
{
    guint count = 0;

    drop_comment_mark(records);
    for (guint i = 0; i < reading->headings->len; i++)
        count += find_heading(records->cells, reading->headings->pdata[i]) != ABSENT;
    return count;
}

/* A title may hold the same words as the headings, but is seldom as wide as the row that follows it. */
static bool heads_rows(const Reading *reading, const ThCsvRecords *heading)
{
    g_auto(ThCsvRecords) next = th_csv_records(heading->rest, heading->separator);

    while (th_csv_next_record(&next)) {
        bool is_row = !th_csv_is_blank(&next) && !th_csv_starts_as_comment(&next);
        bool fits = next.cells->len >= th_csv_count_filled(heading) &&
                    th_csv_count_filled(&next) <= heading->cells->len;
        if (count_headings(reading, &next) == reading->headings->len &&
            next.cells->len >= heading->cells->len)
            return false;
        if (is_row)
            return fits;
    }
    return true;
}

typedef struct {
    const char *start;
    gint64 line;
    char separator;
    guint n_found, n_cells;
    bool heads_rows;
} Candidate;

static bool is_better(const Candidate *one, const Candidate *other)
{
    if (one->n_found != other->n_found)
        return one->n_found > other->n_found;
    if (one->heads_rows != other->heads_rows)
        return one->heads_rows;
    return one->separator != ' ' && one->n_cells > other->n_cells &&
           (one->n_found == 0 || one->line <= other->line);
}

/* A lone heading shows no separator. With a tab for one, a comma in a number is judged as it would be there.
 */
static Candidate find_headings(const Reading *reading)
{
    Candidate best = {reading->text, 1, ','};

    for (const char *separator = "\t" SEPARATORS " "; *separator; separator++) {
        g_auto(ThCsvRecords) records = th_csv_records(reading->text, *separator);
        while (th_csv_next_record(&records) && records.line <= MOST_LINES_ABOVE) {
            Candidate candidate = {records.start, records.line, *separator, count_headings(reading, &records),
                                   records.cells->len};
            if (candidate.n_cells == 1 && *separator != '\t')
                continue;
            candidate.heads_rows =
                candidate.n_found == reading->headings->len && heads_rows(reading, &records);
            if (is_better(&candidate, &best))
                best = candidate;
            if (candidate.heads_rows)
                break;
        }
    }
    return best;
}

static bool refuse_heading(const Reading *reading, const ThCsvRecords *records, const char *wanted, int place)
{
    size_t length = strcspn(records->start, "\r\n");
    g_autofree char *line = g_utf8_make_valid(records->start, (gssize)MIN(length, LONGEST_QUOTE));

    if (place == AMBIGUOUS)
        return th_csv_refuse(&reading->table, records->line, _("several columns have the heading '%s'"),
                             wanted);
    return th_csv_refuse(
        &reading->table, records->line, _("no column has the heading '%s'; this line has: %s%s"), wanted,
        line, g_utf8_validate(records->start, (gssize)length, NULL) ? "" : _("; save the file as UTF-8"));
}

/* Leaves the records at the line of headings. */
static bool pass_headings(Reading *reading, ThCsvRecords *records)
{
    Candidate found = find_headings(reading);

    records->rest = found.start;
    records->n_lines = found.line - 1;
    records->separator = found.separator;
    if (!th_csv_next_record(records))
        return th_csv_refuse(&reading->table, 1, _("the file is empty"));
    drop_comment_mark(records);
    reading->width = records->cells->len;
    reading->least_width = th_csv_count_filled(records);
    for (guint i = 0; i < reading->headings->len; i++) {
        int place = find_heading(records->cells, reading->headings->pdata[i]);
        if (place < 0)
            return refuse_heading(reading, records, reading->headings->pdata[i], place);
        g_array_append_val(reading->places, place);
    }
    return true;
}

static bool has_only_words(const ThCsvRecords *records)
{
    bool has_words = false;

    for (guint i = 0; i < records->cells->len; i++) {
        ThCsvKind kind = th_csv_kind(records->cells->pdata[i]);
        if (kind == TH_CSV_NUMBER)
            return false;
        has_words |= kind == TH_CSV_WORDS;
    }
    return has_words;
}

static char find_separator(const Reading *reading)
{
    ThCsvLine line = {reading->text};
    char separator = ' ';

    while (th_csv_next_line(&line)) {
        char found = th_csv_find_separator(&line);
        separator = found == ' ' ? separator : found;
    }
    return reading->table.type != TH_STRING ? separator : reading->table.rank == 2 ? ',' : '\t';
}

/* For all the columns. Lines of words above numbers are their headings, and text has none. */
static void pass_titles(Reading *reading, ThCsvRecords *records)
{
    g_auto(ThCsvRecords) ahead = th_csv_records(reading->text, records->separator = find_separator(reading));
    guint n_headings = 0;

    while (th_csv_next_record(&ahead) && ((th_csv_is_blank(&ahead) && n_headings != 1) ||
                                          (reading->table.type != TH_STRING &&
                                           (th_csv_starts_as_comment(&ahead) || has_only_words(&ahead))))) {
        n_headings = has_only_words(&ahead) ? th_csv_count_filled(&ahead) : n_headings;
        records->rest = ahead.rest;
        records->n_lines = ahead.n_lines;
    }
    reading->width = ahead.cells->len;
    reading->least_width = n_headings + 1 == reading->width && th_csv_count_filled(&ahead) <= n_headings
                               ? n_headings
                               : reading->width;
    for (int place = 0; place < (int)reading->least_width; place++)
        g_array_append_val(reading->places, place);
}

static bool read_cell(Reading *reading, const char *text, int place)
{
    ThCsvTable *table = &reading->table;
    ThCell cell = th_blank_cell(table->type);
    ThCsvKind kind = reading->takes_missing && table->type != TH_STRING ? th_csv_kind(text) : TH_CSV_NUMBER;

    g_string_assign(table->cell, text);
    if (table->type == TH_STRING && !g_utf8_validate(text, -1, NULL))
        return th_csv_refuse(table, table->line.number,
                             _("column %d: this is not UTF-8; save the file as that"), place + 1);
    if (table->type == TH_STRING)
        cell = th_intern_string(text)->handle;
    else if (kind != TH_CSV_EMPTY && kind != TH_CSV_MISSING &&
             !th_csv_read_number(table, place, (char *)&cell))
        return false;
    else if (kind != TH_CSV_NUMBER && th_type_is_integer(table->type))
        return th_csv_refuse(table, table->line.number,
                             _("column %d: the value is missing, and %s has no NaN"), place + 1,
                             th_type_names[table->type]);
    g_byte_array_append(reading->elements, cell.bytes, (guint)th_type_size(table->type));
    return true;
}

static void warn_once(Reading *reading, const ThCsvRecords *records, const char *message)
{
    if (!reading->has_warned)
        th_csv_warn(&reading->table, records->line, message);
    reading->has_warned = true;
}

/* The answer must not depend on which columns are read, or those of one file would fall out of step. */
static bool is_row(Reading *reading, const ThCsvRecords *records)
{
    bool is_last = th_csv_is_blank(records) && records->rest[strspn(records->rest, " \t\r\n")] == '\0';
    bool is_comment =
        th_csv_starts_as_comment(records) && (reading->headings || reading->table.type != TH_STRING);

    if (is_last || (th_csv_is_blank(records) && reading->width > 1))
        return false;
    if (is_comment && reading->width > 1 && records->cells->len == reading->width)
        warn_once(reading, records,
                  _("this line is left out as a comment, like any others that start with #; if it is a row, "
                    "put its first cell in quotes"));
    if (reading->takes_missing && reading->width > 1 && th_csv_count_filled(records) == 0)
        warn_once(reading, records,
                  _("this row is empty, and is read as missing values, like any others that are"));
    if (is_comment || th_csv_count_filled(records) > 0 || reading->takes_missing ||
        (reading->width == 1 && !th_csv_is_blank(records)))
        return !is_comment;
    warn_once(
        reading, records,
        _("this row is empty, and is left out, like any others that are; with --missing nan they are kept"));
    return false;
}

static bool read_rows(Reading *reading, ThCsvRecords *records)
{
    ThCsvTable *table = &reading->table;

    table->separator = records->separator;
    while (th_csv_next_record(records)) {
        table->line.number = records->line;
        if (records->is_unclosed)
            return th_csv_refuse(table, records->line, _("a quote is not closed"));
        if (!is_row(reading, records))
            continue;
        if (records->cells->len < reading->least_width ||
            th_csv_count_filled(records) >
                reading->least_width + (reading->headings ? reading->width - reading->least_width : 0))
            return th_csv_refuse(table, records->line,
                                 _("this row has %u cells, but the table has %u columns"),
                                 records->cells->len, reading->least_width);
        for (guint i = 0; i < reading->places->len; i++) {
            int place = g_array_index(reading->places, int, i);
            if (reading->elements->len > G_MAXINT)
                return th_csv_refuse(table, records->line, _("it does not fit in memory"));
            if (!read_cell(reading, place < (int)records->cells->len ? records->cells->pdata[place] : "",
                           place))
                return false;
        }
        table->n_rows++;
    }
    if (table->n_rows == 0)
        th_csv_warn(table, records->line, _("the table has no rows"));
    return th_csv_check_decimal_marks(table);
}

/* A vector may be a row too, unless its column is named. */
static ThArray *make_array(const Reading *reading)
{
    const ThCsvTable *table = &reading->table;
    int64_t width = reading->places->len, count = table->n_rows * width;
    bool is_vector = width <= 1 || (table->n_rows == 1 && (!reading->headings || table->rank == 1));
    ThView shape = table->rank == 0 && count == 1  ? (ThView){0}
                   : table->rank == 1 && is_vector ? (ThView){1, {count}}
                                                   : (ThView){2, {table->n_rows, width}};
    ThArray *array = th_array_new_small(table->type, &shape, false);

    if (count > 0)
        memcpy(array->data, reading->elements->data, reading->elements->len);
    return array;
}

ThArray *th_read_csv_columns(const char *path, const char *headings, ThType type, int rank,
                             bool takes_missing, GString *warnings, GError **error)
{
    g_autofree char *text = th_csv_read_text(path, error);
    if (!text)
        return NULL;

    g_auto(ThCsvRecords) wanted = th_csv_records(headings, ',');
    g_auto(ThCsvRecords) records = th_csv_records(text, ',');
    g_autoptr(GString) cell = g_string_new(NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GByteArray) elements = g_byte_array_new();
    Reading reading = {
        {path, type, rank, .cell = cell, .warnings = warnings, .error = error}, text,   takes_missing,
        headings && th_csv_next_record(&wanted) ? wanted.cells : NULL,          places, .elements = elements};

    if (!reading.headings)
        pass_titles(&reading, &records);
    return (!reading.headings || pass_headings(&reading, &records)) && read_rows(&reading, &records)
               ? make_array(&reading)
               : NULL;
}
