/* Pieces of what the commands print on the standard output. */
#pragma once

#include <stdio.h>

/* printf() pads by bytes. A negative width pads on the right. */
void th_print_padded(const char *text, int width);

/* JSON: a string or null after some punctuation; and a member, after a comma. */
void th_print_text(const char *before, const char *text);
void th_print_real(const char *key, double value);

#define TH_CELL_WIDTH 13

/* As th_print_real(), but NaN is null. */
void th_print_figure(const char *key, double value);
/* A cell of a table. NaN is shown as `absent`. */
void th_print_figure_cell(double value, int decimals, const char *absent);
void th_print_heading_cell(const char *text);
