/* Any number of rows of one height, of which only those in view cost anything. They can be selected and
 * copied. It goes in a GtkScrolledWindow. */
#pragma once

#include "views/painted-view.h"

#define TH_ROW_HEIGHT 20
#define TH_HEADING_ROW (-1)

#define TH_TYPE_SHEET (th_sheet_get_type())
G_DECLARE_FINAL_TYPE(ThSheet, th_sheet, TH, SHEET, ThPaintedView)

typedef struct {
    /* `middle` is the row's place, and `scrolled` how much of it is out of view on the left. */
    void (*paint_row)(void *data, const ThPainter *painter, int64_t row, float middle, double scrolled);
    /* It may stop once it is longer than `enough`. */
    char *(*row_text)(void *data, int64_t row, gsize enough);
    /* These two may be NULL. `x` is from the left of the view. */
    char *(*describe)(void *data, int64_t row, float x, double scrolled);
    void (*activate)(void *data, int64_t row);
    bool has_heading, sticks_to_end;
} ThSheetModel;

ThSheet *th_sheet_new(ThWatch *watch, const char *name, const char *label, const ThSheetModel *model,
                      void *data);
/* No rows also clears the selection, and scrolls back. */
void th_sheet_set_size(ThSheet *self, int64_t n_rows, double width);
/* Scrolls it to near the bottom of the view. */
void th_sheet_reveal(ThSheet *self, int64_t row);
/* The selected rows or, with none, all. */
void th_sheet_copy(ThSheet *self);

/* The background of a table's headings, and of every other row. */
void th_sheet_paint_stripe(const ThPainter *painter, int64_t row, float middle);

/* For TH_FONT_LINE, in which every character has the same width. */
PangoLayout *th_sheet_text(ThSheet *self, const char *text);
float th_sheet_character_width(ThSheet *self);
