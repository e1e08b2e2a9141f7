/* Splitting CSV into cells, and painting them in columns that are each as wide as they need. */
#include "views/text-table.h"

#include "arrays/csv-records.h"
#include "arrays/csv-syntax.h"
#include "views/slice.h"

#include <glib/gi18n.h>

/* In characters. */
#define GAP 2
#define WIDEST_CELL 48

typedef struct {
    int width;
    bool has_text; /* Or else only numbers, which go to the right. */
} Column;

typedef struct {
    ThSheet *sheet;
    GPtrArray *rows; /* Of GStrv. The first is the headings. */
    GArray *columns;
} Table;

static char **cells_of(const Table *self, int64_t row)
{
    return self->rows->pdata[row + 1];
}

static bool is_number(const char *cell)
{
    char *end;

    g_ascii_strtod(cell, &end);
    return *end == '\0';
}

static char *abridge(const char *cell)
{
    if (is_number(cell) && strchr(cell, '.') && strlen(cell) > 8)
        return th_name_briefly(th_real(g_ascii_strtod(cell, NULL)));

    /* That quote only keeps a spreadsheet from running the text. */
    cell += cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]);
    g_autofree char *start =
        g_strdelimit(g_utf8_substring(cell, 0, MIN(g_utf8_strlen(cell, -1), WIDEST_CELL)), "\t\r\n", ' ');
    return g_strconcat(start, strlen(start) < strlen(cell) ? "…" : "", NULL);
}

static void paint_row(void *data, const ThPainter *painter, int64_t row, float middle, double scrolled)
{
    Table *self = data;
    float unit = th_sheet_character_width(self->sheet), left = unit - (float)scrolled;
    const Column *column = (const Column *)self->columns->data;

    if (self->rows->len == 0)
        return;
    th_sheet_paint_stripe(painter, row, middle);
    for (char **cell = cells_of(self, row); *cell && left < painter->area.size.width; cell++, column++) {
        g_autofree char *text = abridge(*cell);
        float width = unit * (float)column->width;
        th_paint_aligned(painter, th_sheet_text(self->sheet, text), column->has_text ? left : left + width,
                         middle, !column->has_text,
                         row == TH_HEADING_ROW ? &painter->colors->dim : &painter->colors->text);
        left += width + GAP * unit;
    }
}

static char *row_text(void *data, int64_t row, gsize enough)
{
    return g_strjoinv("\t", cells_of(data, row));
}

static void add_row(Table *self, const GPtrArray *cells)
{
    char **row = g_new0(char *, cells->len + 1);

    g_array_set_size(self->columns, MAX(self->columns->len, cells->len));
    for (guint i = 0; i < cells->len; i++) {
        Column *column = &g_array_index(self->columns, Column, i);
        g_autofree char *text = abridge(row[i] = g_strdup(cells->pdata[i]));
        column->width = MAX(column->width, (int)g_utf8_strlen(text, -1));
        column->has_text |= self->rows->len > 0 && !is_number(row[i]);
    }
    g_ptr_array_add(self->rows, row);
}

int64_t th_text_table_show(ThSheet *sheet, const char *csv)
{
    Table *self = g_object_get_data(G_OBJECT(sheet), "table");
    ThCsvLine headings = {csv};
    char separator = th_csv_next_line(&headings) ? th_csv_find_separator(&headings) : ',';
    g_auto(ThCsvRecords) records = th_csv_records(csv, separator == ' ' ? ',' : separator);
    int width = 0;

    th_sheet_set_size(sheet, 0, 0);
    g_ptr_array_set_size(self->rows, 0);
    g_array_set_size(self->columns, 0);
    while (th_csv_next_record(&records)) {
        if (!th_csv_is_blank(&records) && !th_csv_starts_as_comment(&records))
            add_row(self, records.cells);
    }
    for (guint i = 0; i < self->columns->len; i++)
        width += g_array_index(self->columns, Column, i).width + GAP;

    int64_t n_rows = MAX((int64_t)self->rows->len - 1, 0);
    th_sheet_set_size(sheet, n_rows, th_sheet_character_width(sheet) * (double)width);
    return n_rows;
}

static void free_table(void *data)
{
    Table *self = data;

    g_ptr_array_unref(self->rows);
    g_array_unref(self->columns);
    g_free(self);
}

ThSheet *th_text_table_new(ThWatch *watch)
{
    static const ThSheetModel model = {paint_row, row_text, .has_heading = true};
    Table *self = g_new(Table, 1);

    self->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    self->columns = g_array_new(FALSE, TRUE, sizeof(Column));
    self->sheet = th_sheet_new(watch, "text-table", _("Table"), &model, self);
    g_object_set_data_full(G_OBJECT(self->sheet), "table", self, free_table);
    return self->sheet;
}
