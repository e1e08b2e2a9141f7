/* The rows of a CSV file, under its headings. */
#pragma once

#include "views/sheet.h"

ThSheet *th_text_table_new(ThWatch *watch);
/* Returns how many rows it has, without the headings. */
int64_t th_text_table_show(ThSheet *sheet, const char *csv);
