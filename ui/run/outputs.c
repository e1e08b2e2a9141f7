#include "arrays/output-file.h"
#include "coordinator/value.h"
#include "panels/widgets.h"
#include "run/run-panel.h"

#include <glib/gi18n.h>

#define MOST_SHOWN 12

/* Its file is read in a thread, since it may be large. */
typedef struct {
    char *name, *path;
    ThType type;
    GtkWidget *value, *save;
    ThArray *array;
} Output;

static char *path_of(ThProject *project, const ThElement *arg)
{
    bool is_output = arg->tag == TH_TAG_ARG && g_str_has_suffix(th_element_text_of(arg, "intent"), "out");
    return is_output
               ? g_strdup_printf("%s/output-%s.npy", project->desk->path, th_element_text_of(arg, "name"))
               : NULL;
}

void th_outputs_add_options(ThProject *project, GStrvBuilder *command)
{
    TH_FOR_CHILDREN (arg, project->program->root) {
        g_autofree char *path = path_of(project, arg);
        g_autofree char *binding =
            path ? g_strconcat(th_element_text_of(arg, "name"), "=", path, NULL) : NULL;
        if (binding)
            g_strv_builder_add_many(command, "--out", binding, NULL);
    }
}

static void free_output(void *data)
{
    Output *output = data;

    th_array_free(output->array);
    g_free(output->name);
    g_free(output->path);
    g_free(output);
}

static Output *output_of(void *row)
{
    return g_object_get_data(row, "output");
}

static void save_to(GtkWidget *row, const char *path)
{
    const ThArray *array = output_of(row)->array;
    g_autoptr(GError) error = NULL;
    ThOutputFile *file = th_output_file_new(path, array->view.rank, &error);

    if (!file || !th_output_file_draft(file, array, &error) || !th_output_file_commit(file, &error))
        th_show_error(row, _("Could Not Save the Output"), error);
    g_clear_pointer(&file, th_output_file_free);
}

static void on_save(GtkWidget *row)
{
    g_autofree char *name = g_strconcat(output_of(row)->name, ".npy", NULL);
    th_choose_file(row, (ThFileRequest){_("Save Output"), _("NumPy and CSV Files"), "npy csv", name},
                   save_to);
}

static void load_in_thread(GTask *task, void *row, void *data, GCancellable *cancellable)
{
    const Output *output = data;
    g_task_return_pointer(task, th_npy_format.read(output->path, output->type, 0, NULL),
                          (GDestroyNotify)th_array_free);
}

static char *preview_of(const ThArray *array)
{
    g_autofree char *shape = th_format_shape(array->view.rank, array->view.extents);
    GString *text = g_string_new(NULL);
    int64_t count = th_view_count(&array->view);

    if (array->view.rank > 0)
        g_string_append_printf(text, "%s: ", shape);
    for (int64_t i = 0; i < MIN(count, MOST_SHOWN); i++)
        th_append_value(g_string_append(text, i > 0 ? ", " : ""),
                        th_value_load(array->type, array->data + (size_t)i * th_type_size(array->type)));
    return g_string_free(g_string_append(text, count > MOST_SHOWN ? ", …" : ""), FALSE);
}

static void on_loaded(GObject *row, GAsyncResult *result, void *data)
{
    Output *output = output_of(row);

    output->array = g_task_propagate_pointer(G_TASK(result), NULL);
    if (!output->array || !gtk_widget_get_root(GTK_WIDGET(row)))
        return;
    g_autofree char *preview = preview_of(output->array);
    gtk_label_set_text(GTK_LABEL(output->value), preview);
    gtk_widget_set_visible(output->save, output->array->view.rank > 0);
}

static GtkWidget *new_row(const ThElement *arg, const char *path)
{
    Output *output = g_new0(Output, 1);

    *output = (Output){g_strdup(th_element_text_of(arg, "name")), g_strdup(path), TH_INT8,
                       th_paragraph_new(NULL, "code numeric"),
                       th_icon_button_new("document-save-symbolic", _("Save Output"))};
    while (output->type < TH_COMPLEX128 &&
           !g_str_equal(th_type_names[output->type], th_element_text_of(arg, "type")))
        output->type++;
    g_object_set(output->value, "selectable", TRUE, "lines", 2, "ellipsize", PANGO_ELLIPSIZE_END, "name",
                 "output", NULL);
    gtk_widget_set_visible(output->save, FALSE);

    GtkWidget *name = th_label_new(output->name, "heading");
    gtk_label_set_ellipsize(GTK_LABEL(name), PANGO_ELLIPSIZE_END);
    GtkWidget *row = th_row_of(name, output->value, output->save);
    g_object_set_data_full(G_OBJECT(row), "output", output, free_output);
    g_signal_connect_swapped(output->save, "clicked", G_CALLBACK(on_save), row);
    return row;
}

void th_outputs_show(ThProject *project, GtkBox *box)
{
    TH_FOR_CHILDREN (arg, project->program->root) {
        g_autofree char *path = path_of(project, arg);
        if (!path)
            continue;
        GtkWidget *row = new_row(arg, path);
        gtk_box_append(box, row);
        g_autoptr(GTask) task = g_task_new(row, NULL, on_loaded, NULL);
        g_task_set_task_data(task, output_of(row), NULL);
        g_task_run_in_thread(task, load_in_thread);
    }
}
