/* Opening a run's trace, and ending it with the outputs and the status. */
#include "cli/recording.h"

#include "cli/command.h"
#include "coordinator/tracing/records.h"

#include <glib/gi18n.h>

static bool is_in_use(const char *path, const ThBindings *bindings, const char *pool_path)
{
    const ThPlan *plan = bindings->plan;
    bool in_use = th_is_same_file(path, plan->path) || (pool_path && th_is_same_file(path, pool_path));

    for (guint i = 0; i < plan->other_files->len; i++)
        in_use |= th_is_same_file(path, plan->other_files->pdata[i]);
    for (int i = 0; i < plan->n_sources; i++)
        in_use |= th_is_same_file(path, plan->sources[i].path);
    for (int i = 0; i < plan->n_python_sources; i++)
        in_use |= th_is_same_file(path, plan->python_sources[i].path);
    for (int i = 0; i < plan->n_attachments; i++)
        in_use |= th_is_same_file(path, plan->attachments[i].path);
    for (int i = 0; i < plan->n_args; i++) {
        g_auto(ThLocationInFile) input = th_split_location(bindings->origins[i] ? bindings->origins[i] : "");
        in_use |= bindings->origins[i] && th_is_same_file(path, input.path);
    }
    return in_use || th_destinations_use(&bindings->destinations, path);
}

ThTraceWriter *th_recording_start(const char *path, const ThBindings *bindings, const char *pool_path,
                                  GError **error)
{
    if (!is_in_use(path, bindings, pool_path))
        return th_trace_writer_new(path, error);
    th_refuse_usage(error, _("the trace cannot go to %s, which the run uses for something else"), path);
    return NULL;
}

/* Files go as their paths. */
static void write_output(ThTraceWriter *writer, const ThDeclaration *arg, const ThArray *array,
                         const ThDestination *destination)
{
    g_autofree char *location =
        destination->file ? g_strconcat(th_output_file_path(destination->file),
                                        destination->variable ? ":" : NULL, destination->variable, NULL)
                          : NULL;

    th_trace_put_output(writer, arg->name, location, arg->type, &array->view,
                        destination->paths ? destination->paths : array);
}

static void write_tables(ThTraceWriter *writer, const GArray *tables)
{
    for (guint i = 0; i < tables->len; i++) {
        TH_TRACE(writer, TH_RECORD_TABLE);
        th_trace_put_string(writer, th_output_file_path(g_array_index(tables, ThTable, i).file));
    }
}

void th_recording_finish(ThTraceWriter *writer, const ThBindings *bindings, const ThRunResult *result,
                         const GError *failure)
{
    g_autoptr(GError) error = NULL;

    for (int i = 0; result && i < bindings->plan->n_args; i++) {
        if (result->outputs->pdata[i])
            write_output(writer, &bindings->plan->args[i], result->outputs->pdata[i],
                         failure ? &(ThDestination){0} : &bindings->destinations.by_arg[i]);
    }
    if (!failure)
        write_tables(writer, bindings->destinations.tables);
    th_record_end(writer, failure ? failure->code : 0, failure ? failure->message : NULL);
    if (!th_trace_writer_close(writer, &error))
        fprintf(stderr, "%s\n", error->message);
}
