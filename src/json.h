/* Writing JSON. json-glib has no uint64 and wants a whole tree in memory, which large outputs rule out. */
#pragma once

#include "base/array.h"
#include "base/value.h"

#include <stdio.h>

/* NULL is written as null. */
void th_json_string(FILE *file, const char *text);
void th_json_value(FILE *file, ThValue value);

/* One of a list, with any comma before it. `returned` is negative if the host never did. */
void th_json_loss(FILE *file, guint place, const char *host, double lost, double returned);

/* A row-major array as nested lists, with `write` for each element. */
void th_write_nested(FILE *file, const ThArray *array, void (*write)(FILE *file, ThValue value));
