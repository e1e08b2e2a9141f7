/* Loading an output from the trace or from its file, in a thread. */
#include "views/output.h"

#include "arrays/locations.h"
#include "arrays/output-file.h"
#include "canvas/export.h"
#include "views/arrays.h"

#include <glib/gi18n.h>

typedef struct {
    ThOutput *output;
    char *path;
    cairo_surface_t *image; /* Or NULL for the numbers. */
} Saving;

ThOutput *th_output_new(ThTrace *trace, int number)
{
    ThOutput output = {th_trace_ref(trace), *th_trace_output(trace, number)};
    return g_atomic_rc_box_dup(sizeof output, &output);
}

ThOutput *th_output_ref(ThOutput *output)
{
    return g_atomic_rc_box_acquire(output);
}

static void clear_output(void *data)
{
    ThOutput *output = data;

    g_clear_pointer(&output->loaded, th_array_free);
    th_trace_unref(output->trace);
}

void th_output_unref(ThOutput *output)
{
    g_atomic_rc_box_release_full(output, clear_output);
}

static ThArray *read_saved(const ThTraceOutput *record, GError **error)
{
    const ThView *view = &record->view;

    if (!*record->path) {
        th_refuse(error,
                  _("It is too large for the trace, and the run did not save it. Run again with --out "
                    "%s=FILE.npy."),
                  record->name);
        return NULL;
    }
    g_auto(ThLocationInFile) location = th_split_location(record->path);
    if (!g_file_test(location.path, G_FILE_TEST_IS_REGULAR)) {
        th_refuse(error, _("It is too large for the trace, and its file, %s, is not there."), record->path);
        return NULL;
    }

    g_autoptr(ThArray) array =
        th_read_array(record->path, (ThWantedArray){record->name, record->type, view->rank}, NULL, error);
    if (!array || (array->view.rank == view->rank && !array->column_major &&
                   memcmp(array->view.extents, view->extents, view->rank * sizeof *view->extents) == 0))
        return g_steal_pointer(&array);
    th_refuse(error, _("Its file, %s, has been replaced since the run."), record->path);
    return NULL;
}

static void load_in_thread(GTask *task, void *source, void *output, GCancellable *cancellable)
{
    GError *error = NULL;
    ThArray *array = read_saved(&((ThOutput *)output)->record, &error);

    if (array)
        g_task_return_pointer(task, array, (GDestroyNotify)th_array_free);
    else
        g_task_return_error(task, error);
}

void th_output_load(ThOutput *output, GCancellable *cancellable, GAsyncReadyCallback loaded, void *data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, loaded, data);

    g_task_set_task_data(task, th_output_ref(output), (GDestroyNotify)th_output_unref);
    g_task_run_in_thread(task, load_in_thread);
}

bool th_output_load_finish(GAsyncResult *result, GError **error)
{
    ThOutput *output = g_task_get_task_data(G_TASK(result));

    output->record.array = output->loaded = g_task_propagate_pointer(G_TASK(result), error);
    return output->loaded;
}

static void save_in_thread(GTask *task, void *source, void *data, GCancellable *cancellable)
{
    const Saving *saving = data;
    GError *error = NULL;

    if (saving->image ? th_save_png(saving->image, saving->path, &error)
                      : th_save_array(saving->path, saving->output->record.array, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void free_saving(void *data)
{
    Saving *saving = data;

    th_output_unref(saving->output);
    g_free(saving->path);
    g_clear_pointer(&saving->image, cairo_surface_destroy);
    g_free(saving);
}

static void on_saved(GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(GtkWidget) owner = data;
    g_autoptr(GError) error = NULL;

    if (!g_task_propagate_boolean(G_TASK(result), &error) && gtk_widget_get_root(owner))
        th_show_error(owner, _("Could Not Save the Output"), error);
    g_application_release(g_application_get_default());
}

void th_output_save(ThOutput *output, const ThSlice *slice, const char *path, GtkWidget *owner)
{
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_saved, g_object_ref(owner));
    g_autofree char *name = g_ascii_strdown(path, -1);
    Saving saving = {th_output_ref(output), g_strdup(path)};

    if (g_str_has_suffix(name, ".png") && slice->array)
        saving.image = slice->array->view.rank > 1 ? th_picture_to_image(slice) : th_plot_to_image(slice);
    g_application_hold(g_application_get_default());
    g_task_set_task_data(task, g_memdup2(&saving, sizeof saving), free_saving);
    g_task_run_in_thread(task, save_in_thread);
}
