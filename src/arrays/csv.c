/* Tables of numbers, as spreadsheets, NumPy and Fortran save them.
 *
 * The last row shows the separator and the width. Lines of words before the first row are titles and
 * headings. Anything else that is not a number is an error, because a guess could be a silent misread. */
#include "arrays/csv-table.h"
#include "arrays/formats.h"
#include "language/literal.h"

#include <glib/gi18n.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEPARATOR_HINT "sep="

/* "1,5  2,5" */
static bool is_aligned_with_decimal_commas(const ThCsvLine *line)
{
    g_autoptr(GRegex) row = g_regex_new("^ *+(?:[-+]?\\d*+,\\d[^, ]*+(?: ++|$)){2,}+$", G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(row, line->start, line->end - line->start, 0, 0, NULL, NULL);
}

/* Until the headings are known, they count as rows. */
static void measure(ThCsvTable *table)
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

/* "1,234" may be a thousand or about one. Any other number with that mark in the same file settles it. */
static bool may_group(const char *cell, const char *mark)
{
    const char *digits = cell + strspn(cell, "+-");

    return digits[0] != '0' && mark > digits && mark - digits <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

/* Turns a comma into a point. Semicolons come from places where the comma is the decimal mark. */
static void take_decimal_mark(ThCsvTable *table, char *cell)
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

static const char *hint_for(const ThCsvTable *table, int64_t column)
{
    static const char grouped[] = "^[-+]?[1-9]\\d{0,2}(([.,' ]|\u00a0|\u202f)\\d{3})+([.,]\\d+)?$";
    const char *cell = table->cell->str;
    ThValue value;

    if (th_parse_number(cell, &value))
        return "";
    if (g_regex_match_simple(grouped, cell, G_REGEX_RAW, 0))
        return _("; save the file without separators of thousands");
    if (th_csv_kind(cell) == TH_CSV_MISSING)
        return _("; with --missing nan it would be NaN");
    if (!table->line.rest)
        return "";
    if (column == 0 && th_csv_has_row_labels(table))
        return _("; the first column holds the rows' labels, so name the columns that you want, as in "
                 "FILE.csv:x,y");
    bool may_be_heading = table->line.number == table->first_row && (column == 0 || table->separator == ' ');
    return may_be_heading ? _("; if the line is a heading and no row, start it with #") : "";
}

bool th_csv_read_number(ThCsvTable *table, int64_t column, char *element)
{
    ThValue value = {0};
    ThCell stored;

    if (table->cell->len == 0)
        return th_csv_refuse(table, table->line.number,
                             _("column %jd: the cell is empty; with --missing nan it would be NaN"),
                             (intmax_t)column + 1);
    th_csv_respell(table->cell);
    take_decimal_mark(table, table->cell->str);

    g_autofree char *refusal = th_parse_literal(table->cell->str, table->type, &value);
    if (refusal)
        return th_csv_refuse(table, table->line.number, _("column %jd: %s%s"), (intmax_t)column + 1, refusal,
                             hint_for(table, column));
    th_value_store(value, table->type, &stored);
    memcpy(element, &stored, th_type_size(table->type));
    return true;
}

/* A spreadsheet of one column has no semicolon to show that its commas are decimal. */
static bool may_be_one_number(const ThCsvTable *table, int64_t n_cells)
{
    const ThCsvLine *line = &table->line;

    return n_cells == 2 && table->separator == ',' && !th_type_is_integer(table->type) &&
           (table->rank == 0 || (table->rank == 1 && table->n_rows > 1)) &&
           !memchr(line->start, '.', (size_t)(line->end - line->start));
}

static bool read_row(ThCsvTable *table, char *elements)
{
    ThCsvCells cells = th_csv_cells(&table->line, table->separator);
    int64_t n_cells = th_csv_count_cells(&table->line, table->separator);

    if (may_be_one_number(table, n_cells) && table->has_heading)
        return th_csv_refuse(
            table, table->line.number,
            _("one column is wanted, and this line has two; name one by its heading, as in FILE.csv:x, or if "
              "its comma is a decimal comma, make the file's first line sep=;"));
    if (may_be_one_number(table, n_cells))
        return th_csv_refuse(
            table, table->line.number,
            _("one column is wanted, and this line has two; if its comma is a decimal comma, "
              "make the file's first line sep=;"));
    if (n_cells != table->width)
        return th_csv_refuse(table, table->line.number,
                             _("the rows differ in length: this has %jd, and line %jd has %jd"),
                             (intmax_t)n_cells, (intmax_t)table->first_row, (intmax_t)table->width);
    for (int64_t column = 0; th_csv_next_cell(&cells, table->cell); column++) {
        if (!th_csv_read_number(table, column, elements + (size_t)column * th_type_size(table->type)))
            return false;
    }
    return true;
}

bool th_csv_check_decimal_marks(const ThCsvTable *table)
{
    if (table->comma_line > 0 && table->point_line > 0)
        return th_csv_refuse(
            table, table->comma_line,
            _("a number here has a comma, and one at line %jd a point, so one of the two may "
              "separate thousands; save the file without such separators"),
            (intmax_t)table->point_line);
    if (table->comma_line > 0 && !table->comma_is_decimal)
        return th_csv_refuse(
            table, table->comma_line,
            _("the comma in a number here may be a decimal comma or may separate thousands; save "
              "the file with decimal points"));
    if (table->point_line > 0 && !table->point_is_decimal && table->has_unmarked_number)
        return th_csv_refuse(
            table, table->point_line,
            _("between semicolons, the point in a number here may separate thousands; save the file "
              "without such separators, or with commas between its cells"));
    return true;
}

/* A vector may be a row or a column. */
static ThArray *new_array(const ThCsvTable *table)
{
    int64_t extents[] = {table->n_rows, table->width};
    bool is_vector = MIN(table->n_rows, table->width) <= 1;
    int64_t length = is_vector ? table->n_rows * table->width : -1;
    int rank = table->rank == 0 && length == 1 ? 0 : table->rank == 1 && is_vector ? 1 : 2;
    ThArray *array = th_array_new(table->type, rank, rank == 1 ? &length : extents, false, table->error);

    g_prefix_error(table->error, _("%s: error: "), table->path);
    return array;
}

static int count_lines(const char *text)
{
    int count = 1;

    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

char *th_csv_read_text(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = NULL;
    gsize length;

    if (!g_file_get_contents(path, &text, &length, &cause))
        th_refuse(error, _("%s: error: %s"), path,
                  cause->code == G_FILE_ERROR_NOMEM ? _("it does not fit in memory") : cause->message);
    else if (strlen(text) < length)
        th_refuse(error, _("%s:%d: error: this is not plain text; if it is UTF-16, save it as UTF-8"), path,
                  count_lines(text));
    else if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        return g_strdup(text + strlen(BYTE_ORDER_MARK));
    else
        return g_steal_pointer(&text);
    return NULL;
}

/* A spreadsheet saves a blank row so, and pandas a row of missing values. Returns whether there is one above
 * the line in hand. In a lone column it has not even separators, and is the usual end of a file. */
static bool notice_empty_row(const ThCsvTable *table, int64_t row)
{
    int64_t line = table->line.bare_before;

    if (line == 0 && table->width == 1 && row < table->n_rows && (row > 0 || table->has_heading))
        line = table->line.blank_before;
    if (line > 0)
        th_csv_warn(table, line,
                    _("this row is empty, and is left out, like any others that are; if its values are "
                      "missing, write nan for them"));
    return line > 0;
}

static bool read_rows(ThCsvTable *table, char *elements)
{
    bool has_warned = false;

    for (int64_t row = 0; row < table->n_rows; row++, th_csv_next_line(&table->line)) {
        has_warned = has_warned || notice_empty_row(table, row);
        if (!read_row(table, elements + (size_t)(row * table->width) * th_type_size(table->type)))
            return false;
    }
    if (!has_warned)
        notice_empty_row(table, table->n_rows);
    return th_csv_check_decimal_marks(table);
}

static ThArray *read_csv(const char *path, ThType type, int rank, GString *warnings, GError **error)
{
    if (type == TH_STRING)
        return th_read_csv_columns(path, NULL, type, rank, false, warnings, error);
    g_autofree char *text = th_csv_read_text(path, error);
    if (!text)
        return NULL;

    g_autoptr(GString) cell = g_string_new(NULL);
    ThCsvTable table = {
        .path = path, .type = type, .rank = rank, .cell = cell, .warnings = warnings, .error = error};
    table.line.rest = text;
    measure(&table);
    g_autoptr(ThArray) array = th_csv_pass_headings(&table) ? new_array(&table) : NULL;
    /* That is also what a failed export leaves, and an extent taken from it would hide the fault. */
    if (array && table.n_rows == 0 && warnings)
        g_string_append_printf(warnings, _("%s: warning: it holds no numbers\n"), path);
    return array && read_rows(&table, array->data) ? g_steal_pointer(&array) : NULL;
}

/* Text is always quoted, so that neither an empty string nor its blanks are lost. */
static void write_cell(FILE *file, const ThArray *array, int64_t offset, bool guards_formulas, GString *text)
{
    th_append_value(g_string_truncate(text, 0), th_value_load(array->type, th_array_element(array, offset)));
    if (th_type_is_number(array->type)) {
        fputs(text->str, file);
        return;
    }
    g_string_replace(text, "\"", "\"\"", 0);
    bool is_formula = guards_formulas && text->len > 0 && strchr("=+-@\t\r", text->str[0]);
    fprintf(file, "\"%s%s\"", is_formula ? "'" : "", text->str);
}

void th_write_csv_table(FILE *file, const char *const *headings, const ThArray *const *columns)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; headings[i]; i++)
        fprintf(file, "%s%c", headings[i], headings[i + 1] ? ',' : '\n');
    for (int64_t row = 0; row < th_view_count(&columns[0]->view) && !ferror(file); row++) {
        for (int i = 0; headings[i]; i++) {
            write_cell(file, columns[i], row, true, text);
            fputc(headings[i + 1] ? ',' : '\n', file);
        }
    }
}

static void write_csv(FILE *file, const ThArray *array)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t width = array->view.rank == 2 ? (size_t)array->view.extents[1] : 1;
    size_t count = (size_t)th_view_count(&array->view);

    for (size_t i = 0; i < count && !ferror(file); i++) {
        write_cell(file, array, (int64_t)i, false, text);
        fputc((i + 1) % width == 0 ? '\n' : ',', file);
    }
}

static int64_t least_csv_bytes(ThType type, int64_t count)
{
    return count * (int64_t)(th_type_is_integer(type) || type == TH_STRING ? strlen("0,") : strlen("0.0,"));
}

const ThArrayFormat th_csv_format = {".csv", 2, read_csv, least_csv_bytes, write_csv};
