/* Telling the titles and headings above a table from its rows. Where a line could be either, there is a
 * warning. */
#include "arrays/csv-table.h"
#include "base/error.h"

#include <glib/gi18n.h>

#define MOST_HEADINGS 1000

bool th_csv_refuse(const ThCsvTable *table, int64_t line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return th_refuse(table->error, _("%s:%jd: error: %s"), table->path, (intmax_t)line, message);
}

void th_csv_warn(const ThCsvTable *table, int64_t line, const char *message)
{
    if (table->warnings)
        g_string_append_printf(table->warnings, _("%s:%jd: warning: %s\n"), table->path, (intmax_t)line,
                               message);
}

typedef struct {
    int64_t n_cells, counts[TH_CSV_N_KINDS];
    bool starts_with_words, has_real;
    bool repeats_a_word; /* All its cells are the same. */
} Census;

static Census take_census(const ThCsvTable *table, const ThCsvLine *line)
{
    ThCsvCells cells = th_csv_cells(line, table->separator);
    g_autoptr(GString) cell = g_string_new(NULL);
    g_autofree char *first = NULL;
    Census census = {0};

    for (; th_csv_next_cell(&cells, cell); census.n_cells++) {
        ThCsvKind kind = th_csv_kind(cell->str);
        census.starts_with_words |= kind == TH_CSV_WORDS && census.counts[TH_CSV_NUMBER] == 0;
        census.has_real |= kind == TH_CSV_NUMBER && strchr(cell->str, '.');
        census.counts[kind]++;
        census.repeats_a_word =
            first && (census.n_cells == 1 || census.repeats_a_word) && g_str_equal(first, cell->str);
        first = first ? first : g_strdup(cell->str);
    }
    return census;
}

/* Words may have numbers among them, as in "Run 5", so long as they could not be a row with a slip in it. A
 * lone mark above several columns is a rule under a title. */
static bool is_heading(const ThCsvTable *table, const Census *line)
{
    if (line->counts[TH_CSV_NUMBER] == 0)
        return line->counts[TH_CSV_WORDS] > 0 || line->counts[TH_CSV_MISSING] == 0 ||
               line->n_cells != table->width;
    bool is_annotated_value =
        table->width == 1 && line->n_cells == 2 && line->has_real && table->separator == ' ';
    return line->starts_with_words && !is_annotated_value &&
           (line->n_cells != table->width || line->counts[TH_CSV_WORDS] > line->counts[TH_CSV_NUMBER]);
}

/* Any line of words might be a row of marks for missing values. One is likely to be the heading. */
static bool may_be_row(const ThCsvTable *table, const Census *line)
{
    return line->n_cells == table->width && (table->has_heading || line->repeats_a_word ||
                                             line->counts[TH_CSV_NUMBER] + line->counts[TH_CSV_MISSING] > 0);
}

static bool starts_with_words(const ThCsvTable *table, const ThCsvLine *line)
{
    ThCsvCells cells = th_csv_cells(line, table->separator);
    g_autoptr(GString) cell = g_string_new(NULL);

    return th_csv_next_cell(&cells, cell) && th_csv_kind(cell->str) == TH_CSV_WORDS;
}

bool th_csv_has_row_labels(const ThCsvTable *table)
{
    ThCsvLine next = table->line;

    return starts_with_words(table, &table->line) && th_csv_next_line(&next) &&
           starts_with_words(table, &next);
}

static bool refuse_labels(const ThCsvTable *table, int64_t line)
{
    return th_csv_refuse(
        table, line,
        _("the first column has no heading, so it may hold the rows' labels; save the file without them"));
}

static bool is_whole_number(const GString *cell)
{
    return cell->len > 0 && cell->str[strspn(cell->str, "0123456789")] == '\0';
}

static bool first_column_is_whole(const ThCsvTable *table)
{
    ThCsvLine line = table->line;

    do {
        ThCsvCells cells = th_csv_cells(&line, table->separator);
        if (!th_csv_next_cell(&cells, table->cell) || !is_whole_number(table->cell))
            return false;
    } while (th_csv_next_line(&line));
    return true;
}

/* R gives the labels no heading, and quotes them unless it is told not to. But a title may have as many
 * words. */
static bool check_short_heading(const ThCsvTable *table, const ThCsvLine *heading)
{
    ThCsvCells row = th_csv_cells(&table->line, table->separator);

    if (row.next[0] == '"' && row.end[-1] != '"')
        return refuse_labels(table, heading->number);
    if (first_column_is_whole(table))
        th_csv_warn(table, heading->number,
                    _("this has one heading fewer than the rows have cells, so the first column may hold the "
                      "rows' labels; it is read as data"));
    return true;
}

static bool check_heading(const ThCsvTable *table, const ThCsvLine *heading)
{
    ThCsvCells cells = th_csv_cells(heading, table->separator);
    int64_t n_cells = th_csv_count_cells(heading, table->separator);
    const char *row_end = th_csv_cells(&table->line, table->separator).end;

    if (n_cells == table->width && th_csv_next_cell(&cells, table->cell) && table->cell->len == 0)
        return refuse_labels(table, heading->number);
    if (n_cells > table->width && table->separator != ' ' && *row_end == table->separator)
        return th_csv_refuse(table, table->line.number, _("column %jd has a heading, but its cell is empty"),
                             (intmax_t)th_csv_count_cells(&table->line, table->separator) + 1);
    return n_cells != table->width - 1 || check_short_heading(table, heading);
}

/* pandas numbers its columns from 0, and years or channels head columns of reals. */
static bool first_row_may_be_heading(const ThCsvTable *table)
{
    ThCsvCells cells = th_csv_cells(&table->line, table->separator);
    ThCsvLine next = table->line;
    bool counts_from_0 = true;

    if (!th_csv_next_line(&next))
        return false;
    for (int64_t column = 0, last = -1; th_csv_next_cell(&cells, table->cell); column++) {
        int64_t number = is_whole_number(table->cell) ? g_ascii_strtoll(table->cell->str, NULL, 10) : -1;
        if (number <= last)
            return false;
        counts_from_0 &= number == column;
        last = number;
    }

    bool is_over_reals = true;
    for (cells = th_csv_cells(&next, table->separator); th_csv_next_cell(&cells, table->cell);)
        is_over_reals &= !is_whole_number(table->cell) && strpbrk(table->cell->str, ".,");
    if (table->width == 1)
        return counts_from_0 && !g_str_equal(table->cell->str, "1");
    return counts_from_0 || is_over_reals;
}

static bool check_first_row(const ThCsvTable *table)
{
    ThCsvCells cells = th_csv_cells(&table->line, table->separator);

    if (table->width > 1 && th_csv_next_cell(&cells, table->cell) && table->cell->len == 0 &&
        th_csv_next_cell(&cells, table->cell) && g_str_equal(table->cell->str, "0"))
        return refuse_labels(table, table->line.number);
    if (first_row_may_be_heading(table))
        th_csv_warn(
            table, table->line.number,
            _("this line is read as a row, but may be a heading of numbers, as pandas writes; if it is, "
              "start it with #, and if not, put a heading of words above it"));
    return true;
}

bool th_csv_pass_headings(ThCsvTable *table)
{
    ThCsvLine widest = {0};
    int64_t most_cells = 0, fewest_rows = MAX(table->n_rows - MOST_HEADINGS, 1);
    int64_t empty_line = 0; /* Just above a lone column, it may be a value that is missing. */

    for (; th_csv_next_line(&table->line) && table->n_rows > fewest_rows; table->n_rows--) {
        Census line = take_census(table, &table->line);
        if (!is_heading(table, &line))
            break;
        empty_line = line.counts[TH_CSV_EMPTY] == line.n_cells ? table->line.number : 0;
        if (empty_line)
            continue;
        if (may_be_row(table, &line))
            th_csv_warn(
                table, table->line.number,
                _("this line is left out as a heading, but may be a row whose values are missing; if it "
                  "is a heading, start it with #"));
        table->has_heading |= line.n_cells == table->width;
        if (line.n_cells > most_cells || line.n_cells == table->width) {
            widest = table->line;
            most_cells = line.n_cells;
        }
    }
    table->first_row = table->line.number;
    if (table->n_rows == 0)
        return true;
    table->width = th_csv_count_cells(&table->line, table->separator);
    if (empty_line && table->width == 1)
        return th_csv_refuse(table, empty_line, _("column %jd: the cell is empty"), (intmax_t)1);
    return (most_cells == 0 || check_heading(table, &widest)) &&
           (table->has_heading || check_first_row(table));
}
