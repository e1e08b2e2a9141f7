/* Tables of numbers, as spreadsheets, NumPy and Fortran save them.
 *
 * The last row shows the separator and the width. Lines of words before the first row are titles and
 * headings. Anything else that is not a number is an error, because a guess could be a silent misread. */
#include "arrays/formats.h"

#include "language/literal.h"

#include <glib/gi18n.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define SEPARATORS ";\t,"

typedef struct {
    int number;
    char *text;
} Line;

typedef struct {
    const char *path;
    ThType type;
    char separator; /* A space for any run of blanks. */
    GPtrArray *cells;
    GString *elements;
    /* The first line with each way of writing a number. */
    int point_line, comma_line;
    bool comma_is_decimal;
    GError **error;
} Table;

/* What a spreadsheet or R puts where a number is missing. */
static bool is_missing_value(const char *cell)
{
    static const char *const marks[] = {"NA", "N/A", "NULL", "None", "?"};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (g_ascii_strcasecmp(cell, marks[i]) == 0)
            return true;
    }
    return cell[0] == '*' ||
           (cell[0] == '#' && g_regex_match_simple("^#(N/A|NV|#|[A-Z/0]+[!?])", cell, G_REGEX_RAW, 0) &&
            !g_regex_match_simple("^#{1,3} ", cell, G_REGEX_RAW, 0));
}

static bool is_ignored(const char *line)
{
    const char *start = line + strspn(line, BLANKS);
    return start[strspn(start, BLANKS SEPARATORS "\"")] == '\0' ||
           (strchr("#!%", start[0]) && !is_missing_value(start));
}

static GArray *split_lines(char *text)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));

    for (Line line = {1, text}; *line.text; line.number++) {
        char *end = line.text + strcspn(line.text, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        if (!is_ignored(line.text))
            g_array_append_val(lines, line);
        line.text = next;
    }
    return lines;
}

static char find_separator(const char *row)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        bool quoted = false;
        for (const char *next = row + strspn(row, BLANKS); *next; next++) {
            quoted ^= *next == '"';
            bool is_padding = *next == '\t' && (next[-1] == ',' || next[strspn(next, BLANKS)] == '\0');
            if (*next == *separator && !quoted && !is_padding)
                return *separator;
        }
    }
    return ' ';
}

/* Cuts the row up in place, and drops its quotes and the empty cells at its end. */
static void split_cells(Table *table, char *row)
{
    bool by_blanks = table->separator == ' ';
    bool quoted = false;

    g_ptr_array_set_size(table->cells, 0);
    for (char *from = row, *to = row, *cell = row;; from++) {
        char character = *from;
        if (character == '"') {
            quoted = !quoted;
        } else if (character &&
                   (quoted || (character != table->separator && !(by_blanks && character == '\t')))) {
            *to++ = character;
        } else {
            *to++ = '\0';
            if (*g_strstrip(cell) || !by_blanks)
                g_ptr_array_add(table->cells, cell);
            cell = to;
        }
        if (!character)
            break;
    }
    while (table->cells->len > 0 && *(char *)table->cells->pdata[table->cells->len - 1] == '\0')
        g_ptr_array_set_size(table->cells, (int)table->cells->len - 1);
}

static bool looks_like_data(const char *cell)
{
    ThValue value;
    return (cell[0] && strchr("0123456789+-.", cell[0]) && !strchr(cell, ' ') &&
            !g_str_has_prefix(cell, "--")) ||
           th_parse_number(cell, &value) || is_missing_value(cell);
}

static bool is_heading(const Table *table, guint width)
{
    guint n_data = 0;

    for (guint i = 0; i < table->cells->len; i++)
        n_data += looks_like_data(table->cells->pdata[i]);
    return n_data == 0 || (table->cells->len != width && !looks_like_data(table->cells->pdata[0]));
}

/* "1,234" may be a thousand or about one. Any other number with a comma in the same file settles it. */
static void note_comma(Table *table, const char *cell, const char *comma, int line)
{
    const char *digits = cell + strspn(cell, "+-");
    bool may_group = digits[0] != '0' && comma > digits && comma - digits <= 3 && strlen(comma + 1) == 3 &&
                     strspn(comma + 1, "0123456789") == 3;

    table->comma_is_decimal |= !may_group || table->separator == ';';
    if (table->comma_line == 0)
        table->comma_line = line;
}

static bool read_cell(Table *table, int line, guint column)
{
    char *cell = table->cells->pdata[column];
    char *comma = strchr(cell, ',');
    ThValue value = {0};
    ThCell element;

    if (strchr(cell, '.')) {
        table->point_line = table->point_line > 0 ? table->point_line : line;
    } else if (comma && !strchr(comma + 1, ',')) {
        note_comma(table, cell, comma, line);
        *comma = '.';
    }

    g_autofree char *refusal =
        *cell ? th_parse_literal(cell, table->type, &value) : g_strdup(_("the cell is empty"));
    if (refusal)
        return th_refuse(table->error, _("%s:%d: error: column %u: %s"), table->path, line, column + 1,
                         refusal);
    th_value_store(value, table->type, &element);
    g_string_append_len(table->elements, (const char *)&element, (gssize)th_type_size(table->type));
    return true;
}

static bool check_decimal_marks(const Table *table)
{
    if (table->comma_line > 0 && table->point_line > 0)
        return th_refuse(
            table->error,
            _("%s:%d: error: a number here has a comma, and one at line %d a point, so one of the two "
              "may separate thousands; save the file without such separators"),
            table->path, table->comma_line, table->point_line);
    if (table->comma_line > 0 && !table->comma_is_decimal)
        return th_refuse(table->error,
                         _("%s:%d: error: the comma in a number here may be a decimal comma or may separate "
                           "thousands; save the file with decimal points"),
                         table->path, table->comma_line);
    return true;
}

static bool read_rows(Table *table, const GArray *lines, int64_t *extents)
{
    g_autofree char *last = g_strdup(g_array_index(lines, Line, lines->len - 1).text);
    int first_row = 0;

    table->separator = find_separator(last);
    split_cells(table, last);
    guint width = table->cells->len;

    /* A lone cell shows no separator, and may be a row that is cut short. */
    for (guint i = lines->len; width == 1 && table->separator == ' ' && i > 0; i--)
        table->separator = find_separator(g_array_index(lines, Line, i - 1).text);

    for (guint i = 0; i < lines->len; i++) {
        Line line = g_array_index(lines, Line, i);
        split_cells(table, line.text);
        if (first_row == 0 && i + 1 < lines->len && is_heading(table, width)) {
            if (table->cells->len == width && width > 1 && *(char *)table->cells->pdata[0] == '\0')
                return th_refuse(
                    table->error,
                    _("%s:%d: error: the first column has no heading, so it may hold the rows' labels; "
                      "save the file without them"),
                    table->path, line.number);
            continue;
        }
        if (first_row == 0) {
            first_row = line.number;
            extents[1] = table->cells->len;
        }
        if (table->cells->len != extents[1])
            return th_refuse(table->error,
                             _("%s:%d: error: the rows differ in length: this has %u, and line %d has %d"),
                             table->path, line.number, table->cells->len, first_row, (int)extents[1]);
        for (guint column = 0; column < table->cells->len; column++) {
            if (!read_cell(table, line.number, column))
                return false;
        }
        extents[0]++;
    }
    return check_decimal_marks(table);
}

static char *read_text(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = NULL;
    gsize length;

    if (!g_file_get_contents(path, &text, &length, &cause))
        th_refuse(error, _("%s: error: %s"), path, cause->message);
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

    g_autoptr(GArray) lines = split_lines(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? 3 : 0));
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_autoptr(GString) elements = g_string_new(NULL);
    Table table = {.path = path, .type = type, .cells = cells, .elements = elements, .error = error};
    int64_t extents[2] = {0, 0};
    if (lines->len > 0 && !read_rows(&table, lines, extents))
        return NULL;

    /* A vector may be a row or a column. */
    int64_t count = extents[0] * extents[1];
    bool is_vector = rank == 1 && (extents[0] <= 1 || extents[1] <= 1);
    ThArray *array = th_array_new(type,
                                  rank == 0 && count == 1 ? 0
                                  : is_vector             ? 1
                                                          : 2,
                                  is_vector ? &count : extents, false, error);
    if (array)
        memcpy(array->data, elements->str, elements->len);
    return array;
}

static void write_csv(FILE *file, const ThArray *array)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t width = array->view.rank == 2 ? (size_t)array->view.extents[1] : 1;
    size_t count = (size_t)th_view_count(&array->view);

    for (size_t i = 0; i < count; i++) {
        th_append_value(g_string_truncate(text, 0),
                        th_value_load(array->type, array->data + i * th_type_size(array->type)));
        fputs(g_string_append_c(text, (i + 1) % width == 0 ? '\n' : ',')->str, file);
    }
}

const ThArrayFormat th_csv_format = {".csv", 2, read_csv, write_csv};
