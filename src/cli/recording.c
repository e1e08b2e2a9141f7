/* Opening a run's trace, and ending it with the outputs and the status. */
#include "cli/recording.h"

#include "cli/command.h"
#include "coordinator/tracing/records.h"

#include <glib/gi18n.h>

#define LARGEST_OUTPUT ((int64_t)16 << 20)

static bool is_in_use(const char *path, const ThBindings *bindings, const char *pool_path)
{
    const ThPlan *plan = bindings->plan;
    bool in_use = th_is_same_file(path, plan->path) || (pool_path && th_is_same_file(path, pool_path));

    for (guint i = 0; i < plan->other_files->len; i++)
        in_use |= th_is_same_file(path, plan->other_files->pdata[i]);
    for (int i = 0; i < plan->n_sources; i++)
        in_use |= th_is_same_file(path, plan->sources[i].path);
    for (int i = 0; i < plan->n_args; i++) {
        in_use |= bindings->origins[i] && th_is_same_file(path, bindings->origins[i]);
        in_use |= bindings->outputs[i] && th_is_same_file(path, th_output_file_path(bindings->outputs[i]));
    }
    return in_use;
}

ThTraceWriter *th_recording_start(const char *path, const ThBindings *bindings, const char *pool_path,
                                  GError **error)
{
    if (!is_in_use(path, bindings, pool_path))
        return th_trace_writer_new(path, error);
    th_refuse_usage(error, _("the trace cannot go to %s, which the run uses for something else"), path);
    return NULL;
}

static void write_output(ThTraceWriter *writer, const char *name, const ThArray *array,
                         const ThOutputFile *file)
{
    int64_t bytes = th_array_bytes(array->type, array->view.rank, array->view.extents);

    th_trace_put_output(writer, name, file ? th_output_file_path(file) : NULL, array->type, &array->view,
                        bytes <= LARGEST_OUTPUT ? array->data : NULL);
}

void th_recording_finish(ThTraceWriter *writer, const ThBindings *bindings, const ThRunResult *result,
                         const GError *failure)
{
    g_autoptr(GError) error = NULL;

    for (int i = 0; result && i < bindings->plan->n_args; i++) {
        if (result->outputs->pdata[i])
            write_output(writer, bindings->plan->args[i].name, result->outputs->pdata[i],
                         failure ? NULL : bindings->outputs[i]);
    }
    th_record_end(writer, failure ? failure->code : 0, failure ? failure->message : NULL);
    if (!th_trace_writer_close(writer, &error))
        fprintf(stderr, "%s\n", error->message);
}
