/* Reading the numbers and names that options are given. If the text is NULL, each leaves the value as it is.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *option;
    double least, most;
    bool is_whole;
} ThBounds;

bool th_read_number(const char *text, ThBounds bounds, double *value, GError **error);
bool th_read_count(const char *text, const char *option, int least, int most, int *value, GError **error);
/* Appends a list with commas to an array of double. */
bool th_read_numbers(const char *text, ThBounds bounds, GArray *values, GError **error);
/* The names start structures of `stride` bytes, and end with NULL. */
bool th_read_name(const char *text, const char *option, const void *names, size_t stride, int *place,
                  GError **error);
/* Frees a structure of nothing but strings. */
void th_clear_words(void *words, size_t bytes);
