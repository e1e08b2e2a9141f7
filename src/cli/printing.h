/* Pieces of what the commands print on the standard output. */
#pragma once

#include <stdio.h>

/* printf() pads by bytes. A negative width pads on the right. */
void th_print_padded(const char *text, int width);

/* JSON: a string or null after some punctuation; and a member, after a comma. */
void th_print_text(const char *before, const char *text);
void th_print_real(const char *key, double value);
