/* Splitting a table's text into lines and cells, and finding its separator. */
#include "arrays/csv-syntax.h"

#include "language/literal.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212"
/* Enough for any number written out in full. */
#define LONGEST_CELL 1000

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* "#N/A", "#DIV/0!", their translations, and the "####" of a narrow column. */
static bool starts_with_spreadsheet_error(const char *text)
{
    size_t length = strcspn(text, TH_CSV_SEPARATORS " \"\r\n");

    if (text[0] != '#' || length < 3)
        return false;
    if (strspn(text, "#") == length)
        return text[length] && strchr(TH_CSV_SEPARATORS, text[length]);
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_islower(text[i]))
            return false;
    }
    return strchr("!?", text[length - 1]) || (text[1] == 'N' && (text[2] == '/' || length == 3));
}

/* After a number, "%" is a percentage. */
static const char *find_comment(const char *start, const char *end)
{
    for (const char *next = start; next < end; next++) {
        if ((*next == '#' || *next == '!') && (next == start || is_blank(next[-1])) &&
            !starts_with_spreadsheet_error(next))
            return next;
    }
    return start[strspn(start, BLANKS)] == '%' ? start : end;
}

/* A lone "" is no empty row: it is how Python writes a missing value in a table of one column. */
static bool is_empty(const ThCsvLine *line)
{
    return line->start + strspn(line->start, " \"" TH_CSV_SEPARATORS) >= line->end &&
           !(line->end - line->start == 2 && strncmp(line->start, "\"\"", 2) == 0);
}

bool th_csv_next_line(ThCsvLine *line)
{
    line->blank_before = line->bare_before = 0;
    while (*line->rest) {
        const char *end = line->rest + strcspn(line->rest, "\r\n");
        line->start = line->rest;
        line->end = find_comment(line->start, end);
        line->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        line->number++;
        if (!is_empty(line))
            return true;
        gint64 *first =
            line->start + strspn(line->start, " ") < line->end ? &line->bare_before : &line->blank_before;
        if (*first == 0 && line->end == end)
            *first = line->number;
    }
    return false;
}

/* Within quotes, or the brackets of a complex number, nothing separates. */
static const char *find_unquoted(const char *next, const char *end, char one, char other)
{
    for (char closer = '\0'; next < end; next++) {
        if (closer)
            closer = *next == closer ? '\0' : closer;
        else if (*next == one || *next == other)
            return next;
        else if (*next == '"' || *next == '(')
            closer = *next == '(' ? ')' : '"';
    }
    return end;
}

char th_csv_find_separator(const ThCsvLine *line)
{
    const char *start = line->start + strspn(line->start, BLANKS), *end = line->end;

    while (is_blank(end[-1]))
        end--;
    for (const char *separator = TH_CSV_SEPARATORS; *separator; separator++) {
        for (const char *next = start; (next = find_unquoted(next, end, *separator, *separator)) < end;
             next++) {
            bool is_padding = *next == '\t' && next[-1] == ',';
            if (!is_padding)
                return *separator;
        }
    }
    return ' ';
}

ThCsvCells th_csv_cells(const ThCsvLine *line, char separator)
{
    const char *start = line->start + (separator == ' ' ? strspn(line->start, BLANKS) : 0), *end = line->end;

    while (end > start) {
        if (is_blank(end[-1]) || end[-1] == separator)
            end--;
        else if (end - start > 2 && end[-3] == separator && strncmp(end - 2, "\"\"", 2) == 0)
            end -= 2;
        else
            break;
    }
    return (ThCsvCells){start, end, separator};
}

static void copy_cell(GString *text, const char *start, const char *end)
{
    while (start < end &&
           (is_blank(*start) || is_blank(end[-1]) || (end - start >= 2 && *start == '"' && end[-1] == '"'))) {
        bool is_quoted = *start == '"' && end[-1] == '"';
        start += is_quoted || is_blank(*start);
        end -= is_quoted || (start < end && is_blank(end[-1]));
    }
    g_string_append_len(g_string_truncate(text, 0), start, MIN(end - start, LONGEST_CELL));
    if (end - start > LONGEST_CELL)
        g_string_append(text, "...");
}

bool th_csv_next_cell(ThCsvCells *cells, GString *text)
{
    bool by_blanks = cells->separator == ' ';

    if (cells->next >= cells->end)
        return false;
    const char *end =
        find_unquoted(cells->next, cells->end, cells->separator, by_blanks ? '\t' : cells->separator);
    if (text)
        copy_cell(text, cells->next, end);
    cells->next = end + (by_blanks ? strspn(end, BLANKS) : 1);
    return true;
}

gint64 th_csv_count_cells(const ThCsvLine *line, char separator)
{
    ThCsvCells cells = th_csv_cells(line, separator);
    gint64 count = 0;

    while (th_csv_next_cell(&cells, NULL))
        count++;
    return count;
}

static bool is_missing_value(const char *cell)
{
    /* "nan" is a number. */
    static const char *const marks[] = {"NA",   "N/A",  "N.A.",    "N.A",     "<NA>",     "NULL", "\\N",
                                        "None", "nil",  "missing", "no data", "nodata",   "n.d.", "n/d",
                                        "NaT",  "k.A.", "unknown", "undef",   "undefined"};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (g_ascii_strcasecmp(cell, marks[i]) == 0)
            return true;
    }
    /* Fortran fills a field that is too narrow with stars. */
    return cell[strspn(cell, "*#?-._\u2013\u2014")] == '\0' || starts_with_spreadsheet_error(cell) ||
           g_str_has_prefix(cell, "Err:");
}

ThCsvKind th_csv_kind(const char *cell)
{
    /* A digit and no space, or else digits with no letter but an exponent's and no time of day. */
    static const char pattern[] = "^[-+.]*\\d\\S*$|^[^\\pL\\d:]*\\d(?:[^\\pL:]|[eEdD])*+$";
    static GRegex *attempt;
    g_autofree char *valid = g_utf8_make_valid(cell, -1);
    ThValue value;

    if (g_once_init_enter(&attempt))
        g_once_init_leave(&attempt, g_regex_new(pattern, 0, 0, NULL));
    if (cell[0] == '\0')
        return TH_CSV_EMPTY;
    if (th_parse_number(cell, &value) || g_regex_match(attempt, valid, 0, NULL))
        return TH_CSV_NUMBER;
    return is_missing_value(cell) ? TH_CSV_MISSING : TH_CSV_WORDS;
}

/* Fortran drops the E to make room for an exponent's third digit. */
static void restore_exponents(GString *cell)
{
    for (const char *next = cell->str; (next = strchr(next, '.'));) {
        next += 1 + strspn(next + 1, DIGITS);
        if ((*next == '+' || *next == '-') && next[1] != '0' && strspn(next + 1, DIGITS) == 3 &&
            strchr(" ,)", next[4])) {
            gssize place = next - cell->str;
            next = g_string_insert_c(cell, place, 'e')->str + place;
        }
    }
}

static void respell_pair(GString *cell)
{
    g_autofree char *inside = g_strndup(cell->str + 1, cell->len - 2);
    g_auto(GStrv) parts = g_strsplit(inside, ",", 2);
    const char *imaginary = g_strstrip(parts[1]);

    g_string_printf(cell, "(%s%s%sj)", g_strstrip(parts[0]), strspn(imaginary, "+-") > 0 ? "" : "+",
                    imaginary);
}

void th_csv_respell(GString *cell)
{
    g_string_replace(cell, MINUS_SIGN, "-", 0);
    restore_exponents(cell);
    if (cell->str[0] == '(' && cell->str[cell->len - 1] == ')' && strchr(cell->str, ',') &&
        !strchr(cell->str, 'j'))
        respell_pair(cell);
}
