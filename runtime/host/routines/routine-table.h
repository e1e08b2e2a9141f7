/* A program's routines, as a host knows them. */
#pragma once

#include "protocol/messages.h"

typedef struct {
    const char *name, *suffix;
    ThType type;
    ThIntent intent;
    int rank;
    int64_t length; /* Of the buffer that a compiled routine writes a string in. */
} ThArgSpec;

typedef struct {
    int number;
    ThLanguage language;
    bool is_plain; /* Its stub can take the operands as they are. */
    bool is_local, returns;
    int64_t time_limit;
    const char *name, *script, *declared_in;
    int n_operands;
    ThArgSpec *operands;
} ThRoutineSpec;

/* All its strings and readers point into its message. */
typedef struct {
    void *message;
    size_t bytes;
    ThReader attachments, python_files;
    const char *runner;
    int n_routines;
    ThRoutineSpec *routines;
} ThRoutineTable;

/* It copies the message. Whether that is sound or not, the table is to be cleared. */
bool th_routine_table_read(ThRoutineTable *table, const void *message, size_t bytes);
void th_routine_table_clear(ThRoutineTable *table);
