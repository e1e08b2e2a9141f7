/* Tables of numbers, as spreadsheets, NumPy and Fortran save them.
 *
 * The last row shows the separator and the width. Lines of words before the first row are titles and
 * headings. Anything else that is not a number is an error, because a guess could be a silent misread. */
#include "arrays/csv-syntax.h"
#include "arrays/formats.h"
#include "language/literal.h"

#include <glib/gi18n.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEPARATOR_HINT "sep="
#define MOST_HEADINGS 1000

typedef struct {
    const char *path;
    ThType type;
    int rank;
    char separator;
    int64_t n_rows, width;
    ThCsvLine line;
    int64_t first_row; /* Its line. */
    GString *cell;
    /* The first line with each way of writing a number. */
    int64_t point_line, comma_line;
    bool comma_is_decimal, point_is_decimal, has_unmarked_number;
    GError **error;
} Table;

G_GNUC_PRINTF(3, 4) static bool refuse(const Table *table, int64_t line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return th_refuse(table->error, _("%s:%jd: error: %s"), table->path, (intmax_t)line, message);
}

/* "1,5  2,5" */
static bool is_aligned_with_decimal_commas(const ThCsvLine *line)
{
    g_autoptr(GRegex) row = g_regex_new("^ *+(?:[-+]?\\d*+,\\d[^, ]*+(?: ++|$)){2,}+$", G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(row, line->start, line->end - line->start, 0, 0, NULL, NULL);
}

/* Until the headings are known, they count as rows. */
static void measure(Table *table)
{
    ThCsvLine last = table->line;

    for (ThCsvLine line = table->line; th_csv_next_line(&line); table->n_rows++)
        last = line;
    if (table->n_rows == 0)
        return;
    table->separator = is_aligned_with_decimal_commas(&last) ? ' ' : th_csv_find_separator(&last);

    /* A lone cell shows no separator, and may be a row that is cut short. */
    bool is_lone = table->separator == ' ' && th_csv_count_cells(&last, ' ') == 1;
    for (ThCsvLine line = table->line; is_lone && th_csv_next_line(&line);) {
        char separator = th_csv_find_separator(&line);
        table->separator = separator == ' ' ? table->separator : separator;
    }

    const char *hint =
        g_str_has_prefix(table->line.rest, SEPARATOR_HINT) ? table->line.rest + strlen(SEPARATOR_HINT) : "";
    if (*hint && strchr(TH_CSV_SEPARATORS, *hint))
        table->separator = *hint;
    table->width = th_csv_count_cells(&last, table->separator);
}

/* Words may have numbers among them, as in "Run 5", so long as they could not be a row with a slip in it. */
static bool is_heading(Table *table)
{
    ThCsvCells cells = th_csv_cells(&table->line, table->separator);
    int64_t counts[TH_CSV_N_KINDS] = {0}, n_cells = 0;
    bool starts_with_words = false, has_real = false;

    for (; th_csv_next_cell(&cells, table->cell); n_cells++) {
        ThCsvKind kind = th_csv_kind(table->cell->str);
        starts_with_words |= kind == TH_CSV_WORDS && counts[TH_CSV_NUMBER] == 0;
        has_real |= kind == TH_CSV_NUMBER && strchr(table->cell->str, '.');
        counts[kind]++;
    }
    if (counts[TH_CSV_NUMBER] == 0)
        return counts[TH_CSV_WORDS] > 0 || counts[TH_CSV_MISSING] == 0;
    bool is_annotated_value = table->width == 1 && n_cells == 2 && has_real && table->separator == ' ';
    return starts_with_words && !is_annotated_value &&
           (n_cells != table->width || counts[TH_CSV_WORDS] > counts[TH_CSV_NUMBER]);
}

static bool check_heading(Table *table, const ThCsvLine *heading)
{
    ThCsvCells cells = th_csv_cells(heading, table->separator);
    int64_t n_cells = th_csv_count_cells(heading, table->separator);
    const char *row_end = th_csv_cells(&table->line, table->separator).end;

    if (n_cells == table->width && th_csv_next_cell(&cells, table->cell) && table->cell->len == 0)
        return refuse(table, heading->number,
                      _("the first column has no heading, so it may hold the rows' labels; save the file "
                        "without them"));
    if (n_cells > table->width && table->separator != ' ' && *row_end == table->separator)
        return refuse(table, table->line.number, _("column %jd has a heading, but its cell is empty"),
                      (intmax_t)th_csv_count_cells(&table->line, table->separator) + 1);
    return true;
}

/* Leaves `line` at the first row. */
static bool pass_headings(Table *table)
{
    ThCsvLine widest = {0};
    int64_t most_cells = 0, fewest_rows = MAX(table->n_rows - MOST_HEADINGS, 1);
    int64_t empty_line = 0; /* Just above a lone column, it may be a value that is missing. */

    for (; th_csv_next_line(&table->line) && table->n_rows > fewest_rows && is_heading(table);
         table->n_rows--) {
        int64_t n_cells = th_csv_count_cells(&table->line, table->separator);
        empty_line = table->cell->len == 0 ? table->line.number : 0;
        if (!empty_line && (n_cells > most_cells || n_cells == table->width)) {
            widest = table->line;
            most_cells = n_cells;
        }
    }
    table->first_row = table->line.number;
    if (table->n_rows > 0)
        table->width = th_csv_count_cells(&table->line, table->separator);
    if (empty_line && table->width == 1)
        return refuse(table, empty_line, _("column %jd: the cell is empty"), (intmax_t)1);
    return most_cells == 0 || check_heading(table, &widest);
}

/* "1,234" may be a thousand or about one. Any other number with that mark in the same file settles it. */
static bool may_group(const char *cell, const char *mark)
{
    const char *digits = cell + strspn(cell, "+-");

    return digits[0] != '0' && mark > digits && mark - digits <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

/* Turns a comma into a point. Semicolons come from places where the comma is the decimal mark. */
static void take_decimal_mark(Table *table, char *cell)
{
    char *point = strchr(cell, '.'), *comma = strchr(cell, ',');

    if (point) {
        table->point_is_decimal |= table->separator != ';' || !may_group(cell, point);
        table->point_line = table->point_line > 0 ? table->point_line : table->line.number;
    } else if (comma && !strchr(comma + 1, ',')) {
        table->comma_is_decimal |= table->separator == ';' || !may_group(cell, comma);
        table->comma_line = table->comma_line > 0 ? table->comma_line : table->line.number;
        *comma = '.';
    } else {
        table->has_unmarked_number = true;
    }
}

static const char *hint_for(const Table *table, int64_t column)
{
    static const char grouped[] = "^[-+]?[1-9]\\d{0,2}(([.,' ]|\u00a0|\u202f)\\d{3})+([.,]\\d+)?$";
    const char *cell = table->cell->str;
    ThValue value;

    if (th_parse_number(cell, &value))
        return "";
    if (g_regex_match_simple(grouped, cell, G_REGEX_RAW, 0))
        return _("; save the file without separators of thousands");
    bool may_be_heading = table->line.number == table->first_row &&
                          (column == 0 || table->separator == ' ') && th_csv_kind(cell) != TH_CSV_MISSING;
    return may_be_heading ? _("; if the line is a heading, start it with #") : "";
}

static bool read_cell(Table *table, int64_t column, char *element)
{
    ThValue value = {0};
    ThCell stored;

    if (table->cell->len == 0)
        return refuse(table, table->line.number, _("column %jd: the cell is empty"), (intmax_t)column + 1);
    th_csv_respell(table->cell);
    take_decimal_mark(table, table->cell->str);

    g_autofree char *refusal = th_parse_literal(table->cell->str, table->type, &value);
    if (refusal)
        return refuse(table, table->line.number, _("column %jd: %s%s"), (intmax_t)column + 1, refusal,
                      hint_for(table, column));
    th_value_store(value, table->type, &stored);
    memcpy(element, &stored, th_type_size(table->type));
    return true;
}

/* A spreadsheet of one column has no semicolon to show that its commas are decimal. */
static bool may_be_one_number(const Table *table, int64_t n_cells)
{
    const ThCsvLine *line = &table->line;

    return n_cells == 2 && table->separator == ',' && !th_type_is_integer(table->type) &&
           (table->rank == 0 || (table->rank == 1 && table->n_rows > 1)) &&
           !memchr(line->start, '.', (size_t)(line->end - line->start));
}

static bool read_row(Table *table, char *elements)
{
    ThCsvCells cells = th_csv_cells(&table->line, table->separator);
    int64_t n_cells = th_csv_count_cells(&table->line, table->separator);

    if (may_be_one_number(table, n_cells))
        return refuse(table, table->line.number,
                      _("one column is wanted, and this line has two; if its comma is a decimal comma, "
                        "make the file's first line sep=;"));
    if (n_cells != table->width)
        return refuse(table, table->line.number,
                      _("the rows differ in length: this has %jd, and line %jd has %jd"), (intmax_t)n_cells,
                      (intmax_t)table->first_row, (intmax_t)table->width);
    for (int64_t column = 0; th_csv_next_cell(&cells, table->cell); column++) {
        if (!read_cell(table, column, elements + (size_t)column * th_type_size(table->type)))
            return false;
    }
    return true;
}

static bool check_decimal_marks(const Table *table)
{
    if (table->comma_line > 0 && table->point_line > 0)
        return refuse(table, table->comma_line,
                      _("a number here has a comma, and one at line %jd a point, so one of the two may "
                        "separate thousands; save the file without such separators"),
                      (intmax_t)table->point_line);
    if (table->comma_line > 0 && !table->comma_is_decimal)
        return refuse(table, table->comma_line,
                      _("the comma in a number here may be a decimal comma or may separate thousands; save "
                        "the file with decimal points"));
    if (table->point_line > 0 && !table->point_is_decimal && table->has_unmarked_number)
        return refuse(
            table, table->point_line,
            _("between semicolons, the point in a number here may separate thousands; save the file "
              "without such separators, or with commas between its cells"));
    return true;
}

/* A vector may be a row or a column. */
static ThArray *new_array(const Table *table)
{
    int64_t extents[] = {table->n_rows, table->width};
    bool is_vector = MIN(table->n_rows, table->width) <= 1;
    int64_t length = is_vector ? table->n_rows * table->width : -1;
    int rank = table->rank == 0 && length == 1 ? 0 : table->rank == 1 && is_vector ? 1 : 2;
    ThArray *array = th_array_new(table->type, rank, rank == 1 ? &length : extents, false, table->error);

    g_prefix_error(table->error, _("%s: error: "), table->path);
    return array;
}

static char *read_text(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = NULL;
    gsize length;

    if (!g_file_get_contents(path, &text, &length, &cause))
        th_refuse(error, _("%s: error: %s"), path,
                  cause->code == G_FILE_ERROR_NOMEM ? _("it does not fit in memory") : cause->message);
    else if (strlen(text) < length)
        th_refuse(error, _("%s:1: error: this is not plain text; if it is UTF-16, save it as UTF-8"), path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

static ThArray *read_csv(const char *path, ThType type, int rank, GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text)
        return NULL;

    g_autoptr(GString) cell = g_string_new(NULL);
    Table table = {.path = path, .type = type, .rank = rank, .cell = cell, .error = error};
    table.line.rest = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    measure(&table);
    g_autoptr(ThArray) array = pass_headings(&table) ? new_array(&table) : NULL;
    for (int64_t row = 0; array && row < table.n_rows; row++, th_csv_next_line(&table.line)) {
        if (!read_row(&table, array->data + (size_t)(row * table.width) * th_type_size(type)))
            return NULL;
    }
    return array && check_decimal_marks(&table) ? g_steal_pointer(&array) : NULL;
}

static void write_csv(FILE *file, const ThArray *array)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t width = array->view.rank == 2 ? (size_t)array->view.extents[1] : 1;
    size_t count = (size_t)th_view_count(&array->view);

    for (size_t i = 0; i < count && !ferror(file); i++) {
        th_append_value(g_string_truncate(text, 0),
                        th_value_load(array->type, array->data + i * th_type_size(array->type)));
        fputs(g_string_append_c(text, (i + 1) % width == 0 ? '\n' : ',')->str, file);
    }
}

const ThArrayFormat th_csv_format = {".csv", 2, read_csv, write_csv};
