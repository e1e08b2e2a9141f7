/* Decoding the table of routines. */
#include "host/routines/routine-table.h"

#include <stdlib.h>

static void skip_file(ThReader *reader, int depth)
{
    ThFileKind kind = (ThFileKind)th_get_below(reader, TH_N_FILE_KINDS);

    if (kind == TH_FILE_NONE || (reader->bad |= depth > TH_MAX_DIRECTORY_DEPTH))
        return;
    th_get_string(reader);
    if (kind != TH_FILE_DIRECTORY) {
        th_get_contents_id(reader);
        th_get(reader);
        return;
    }
    for (size_t n_left = th_get_count(reader); n_left > 0; n_left--)
        skip_file(reader, depth + 1);
}

/* Returns a reader at the list's start. */
static ThReader skip_list(ThReader *reader, bool has_files)
{
    ThReader start = *reader;

    for (size_t n_left = th_get_count(reader); n_left > 0; n_left--) {
        th_get_string(reader);
        if (has_files)
            skip_file(reader, 0);
    }
    return start;
}

static void read_arg(ThReader *reader, ThArgSpec *arg)
{
    arg->name = th_get_string(reader);
    arg->type = (ThType)th_get_below(reader, TH_N_TYPES);
    arg->intent = (ThIntent)th_get_below(reader, TH_INTENT_INOUT + 1);
    arg->rank = th_get_below(reader, TH_MAX_RANK + 1);
    th_get(reader);
    arg->length = th_get_within(reader, 0, INT32_MAX);
    arg->suffix = th_get_string(reader);
}

static void read_routine(ThReader *reader, ThRoutineSpec *routine)
{
    routine->language = (ThLanguage)th_get_below(reader, TH_N_LANGUAGES);
    routine->is_plain = th_get(reader) != 0;
    routine->is_local = th_get(reader) != 0;
    routine->returns = th_get(reader) != 0;
    routine->time_limit = th_get_time(reader);
    routine->name = th_get_string(reader);
    /* Its module and its symbol are for runner.py. */
    th_get_string(reader);
    th_get_string(reader);
    routine->script = th_get_string(reader);
    routine->declared_in = th_get_string(reader);
    routine->n_operands = th_get_below(reader, TH_MAX_OPERANDS + 1);
    routine->operands = th_reallocate(NULL, (size_t)(routine->n_operands + 1) * sizeof *routine->operands);
    for (int i = 0; i < routine->n_operands; i++)
        read_arg(reader, &routine->operands[i]);
}

bool th_routine_table_read(ThRoutineTable *table, const void *message, size_t bytes)
{
    *table = (ThRoutineTable){memcpy(th_reallocate(NULL, bytes + 1), message, bytes), bytes};
    ThReader reader = th_reader_open(table->message, bytes);

    table->attachments = skip_list(&reader, true);
    table->python_files = skip_list(&reader, true);
    skip_list(&reader, false);
    table->runner = th_get_string(&reader);
    table->n_routines = (int)th_get_count(&reader);
    table->routines = th_reallocate(NULL, (size_t)(table->n_routines + 1) * sizeof *table->routines);
    for (int i = 0; i < table->n_routines; i++) {
        table->routines[i].number = i;
        read_routine(&reader, &table->routines[i]);
    }
    return !reader.bad;
}

void th_routine_table_clear(ThRoutineTable *table)
{
    for (int i = 0; i < table->n_routines; i++)
        free(table->routines[i].operands);
    free(table->routines);
    free(table->message);
}
