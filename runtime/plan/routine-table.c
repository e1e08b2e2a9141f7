/* Encoding the table of routines. */
#include "plan/routine-table.h"

#include <math.h>

static void put_path(ThWriter *table, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    th_put_string(table, absolute);
}

/* A Python module may look for an attachment beside itself. */
static void put_files(ThWriter *table, const ThPlan *plan, const ThProgramFiles *files)
{
    th_put(table, plan->n_attachments);
    for (int i = 0; i < plan->n_attachments; i++) {
        th_put_string(table, plan->attachments[i].name);
        th_put_interned(table, TH_FILE, files->attachments[i]);
    }
    th_put(table, plan->n_attachments + plan->n_python_sources);
    for (int i = 0; i < plan->n_attachments; i++) {
        put_path(table, plan->attachments[i].path);
        th_put_interned(table, TH_FILE, files->attachments[i]);
    }
    for (int i = 0; i < plan->n_python_sources; i++) {
        put_path(table, plan->python_sources[i].path);
        th_put_interned(table, TH_FILE, files->python_sources[i]);
    }
    th_put(table, plan->n_python_sources);
    for (int i = 0; i < plan->n_python_sources; i++)
        put_path(table, plan->python_sources[i].path);
    th_put_string(table, files && files->runner ? files->runner : "");
}

static void put_arg(ThWriter *table, const ThDeclaration *arg)
{
    th_put_string(table, arg->name);
    TH_PUT(table, arg->type, arg->intent, arg->rank, arg->is_logical, arg->length);
    th_put_string(table, arg->suffix ? arg->suffix : "");
}

static void put_routine(ThWriter *table, const ThRoutine *routine)
{
    const char *const texts[] = {routine->name, routine->module, routine->symbol, routine->script,
                                 routine->declared_in};

    TH_PUT(table, routine->language, routine->is_plain, routine->local, routine->returns,
           (int64_t)ceil(routine->time_limit * 1e9));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        th_put_string(table, texts[i] ? texts[i] : "");
    th_put(table, routine->n_args + routine->returns);
    for (int i = 0; i < routine->n_args; i++)
        put_arg(table, &routine->args[i]);
    if (routine->returns)
        put_arg(table, &(ThDeclaration){routine->name, .type = routine->result, .intent = TH_INTENT_OUT,
                                        .is_logical = routine->returns_logical});
}

void th_put_routine_table(ThWriter *writer, const ThPlan *plan, const ThProgramFiles *files)
{
    ThWriter table = {0};

    put_files(th_writer_begin(&table), plan, files);
    th_put(&table, plan->n_routines);
    for (int i = 0; i < plan->n_routines; i++)
        put_routine(&table, &plan->routines[i]);
    th_put_bytes(writer, table.words, table.length * sizeof *table.words);
    th_writer_clear(&table);
}
