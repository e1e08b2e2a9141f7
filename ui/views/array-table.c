/* An array's elements as a table of numbers. */
#include "views/arrays.h"

#include <glib/gi18n.h>

/* In characters. */
#define GAP 2
/* In a larger array, columns are as wide as the type could need. */
#define MOST_MEASURED 10000

typedef struct {
    const ThSlice *slice;
    ThSheet *sheet;
    int row_rank;
    int64_t n_columns;
    double margin, column_width;
} Table;

static void paint_right(Table *self, const ThPainter *painter, char *text, double right, float middle,
                        const GdkRGBA *color)
{
    th_paint_aligned(painter, th_sheet_text(self->sheet, text),
                     (float)right - th_sheet_character_width(self->sheet), middle, 1, color);
    g_free(text);
}

static void paint_row(void *data, const ThPainter *painter, int64_t row, float middle, double scrolled)
{
    Table *self = data;
    const ThArray *array = self->slice->array;
    const ThColors *colors = painter->colors;
    GdkRGBA edge = th_mix(&colors->background, &colors->text, 0.07F);
    graphene_rect_t rect =
        GRAPHENE_RECT_INIT(0, middle - TH_ROW_HEIGHT / 2.0F, painter->area.size.width, TH_ROW_HEIGHT);

    th_sheet_paint_stripe(painter, row, middle);
    for (int64_t column = (int64_t)(scrolled / self->column_width); column < self->n_columns; column++) {
        double right = self->margin + (double)(column + 1) * self->column_width - scrolled;
        if (right - self->column_width > rect.size.width)
            break;
        if (row != TH_HEADING_ROW)
            paint_right(self, painter, th_name_briefly(th_element_of(array, row * self->n_columns + column)),
                        right, middle, &colors->text);
        else
            paint_right(self, painter,
                        array->view.rank > 1 ? th_name_exactly(th_integer(column)) : g_strdup(_("Value")),
                        right, middle, &colors->dim);
    }
    rect.size.width = (float)self->margin;
    gtk_snapshot_append_color(painter->snapshot, &edge, &rect);
    if (row != TH_HEADING_ROW)
        paint_right(self, painter, th_name_indices(array, self->row_rank, row), self->margin, middle,
                    &colors->dim);
}

/* As a spreadsheet takes it. */
static char *row_text(void *data, int64_t row, gsize enough)
{
    Table *self = data;
    GString *text = g_string_new(NULL);

    for (int64_t column = 0; column < self->n_columns && text->len <= enough; column++)
        th_append_value(g_string_append(text, column > 0 ? "\t" : ""),
                        th_element_of(self->slice->array, row * self->n_columns + column));
    return g_string_free(text, FALSE);
}

static char *describe(void *data, int64_t row, float x, double scrolled)
{
    Table *self = data;
    const ThArray *array = self->slice->array;
    int64_t column = (int64_t)((x + scrolled - self->margin) / self->column_width);
    if (x < self->margin || column >= self->n_columns)
        return NULL;

    g_autofree char *indices = th_name_indices(array, array->view.rank, row * self->n_columns + column);
    g_autofree char *value = th_name_exactly(th_element_of(array, row * self->n_columns + column));
    return g_strdup_printf("%s[%s] = %s", self->slice->name, indices, value);
}

static int longest_element(const ThArray *array)
{
    static const int by_type[TH_N_TYPES] = {4, 3, 6, 5, 11, 10, 20, 20, 12, 13, 25, 27};
    int64_t count = th_view_count(&array->view);
    int longest = 0;

    if (count > MOST_MEASURED)
        return by_type[array->type];
    for (int64_t i = 0; i < count; i++) {
        g_autofree char *text = th_name_briefly(th_element_of(array, i));
        longest = MAX(longest, (int)strlen(text));
    }
    return longest;
}

void th_array_table_refresh(ThSheet *sheet)
{
    Table *self = g_object_get_data(G_OBJECT(sheet), "table");
    const ThArray *array = self->slice->array;

    th_sheet_set_size(sheet, 0, 0);
    if (!array)
        return;
    self->row_rank = MAX(array->view.rank - 1, 1);
    self->n_columns = array->view.rank > 1 ? self->slice->n_columns : 1;

    int64_t n_rows = th_view_count(&array->view) / self->n_columns;
    g_autofree char *last_row = th_name_indices(array, self->row_rank, n_rows - 1);
    g_autofree char *last_heading =
        array->view.rank > 1 ? th_name_exactly(th_integer(self->n_columns - 1)) : g_strdup(_("Value"));
    int longest = longest_element(array);
    double unit = th_sheet_character_width(sheet);

    self->margin = round(unit * (double)(strlen(last_row) + GAP));
    self->column_width = round(unit * (double)(MAX(longest, g_utf8_strlen(last_heading, -1)) + GAP));
    th_sheet_set_size(sheet, n_rows, self->margin + (double)self->n_columns * self->column_width);
}

ThSheet *th_array_table_new(ThWatch *watch, const ThSlice *slice)
{
    static const ThSheetModel model = {paint_row, row_text, describe, .has_heading = true};
    Table *self = g_new0(Table, 1);

    self->slice = slice;
    self->sheet = th_sheet_new(watch, "array-table", _("Table"), &model, self);
    g_object_set_data_full(G_OBJECT(self->sheet), "table", self, g_free);
    return self->sheet;
}
