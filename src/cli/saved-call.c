#include "cli/saved-call.h"

#include "arrays/output-file.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define VERSION 1
#define INDEX "call.ini"

/* The arrays' names may be those of the user's own files. */
bool th_call_saver_prepare(ThCallSaver *saver, GError **error)
{
    g_autoptr(GDir) files = g_dir_open(saver->directory, 0, NULL);
    g_autofree char *index = g_build_filename(saver->directory, INDEX, NULL);

    if (files && g_dir_read_name(files) && !g_file_test(index, G_FILE_TEST_EXISTS))
        return th_refuse(error, _("%s: error: it has other files in it, so no call can be saved there"),
                         saver->directory);
    saver->has_made_directory = !files;
    return (g_mkdir_with_parents(saver->directory, 0777) == 0 && access(saver->directory, W_OK) == 0) ||
           th_refuse(error, _("%s: error: cannot save a call there: %s"), saver->directory,
                     g_strerror(errno));
}

static char *array_path(const char *directory, const ThDeclaration *arg)
{
    return g_strdup_printf("%s/%s.npy", directory, arg->name);
}

static bool save_array(const char *path, const ThArray *array, GError **error)
{
    ThOutputFile *file = th_output_file_new(path, array->view.rank, error);
    bool is_saved = file && th_output_file_draft(file, array, error) && th_output_file_commit(file, error);

    g_clear_pointer(&file, th_output_file_free);
    return is_saved;
}

/* Paths and strings are bytes, which a key file cannot hold as they are. */
static void set_bytes(GKeyFile *keys, const char *group, const char *key, const char *bytes)
{
    g_autofree char *escaped = g_uri_escape_string(bytes, "/ ", TRUE);
    g_key_file_set_string(keys, group, key, escaped);
}

static char *get_bytes(GKeyFile *keys, const char *group, const char *key)
{
    g_autofree char *escaped = g_key_file_get_string(keys, group, key, NULL);
    return g_uri_unescape_string(escaped, NULL);
}

static bool save(const ThCallSaver *saver, const ThFailedCall *call, GError **error)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();
    g_autofree char *program = g_canonicalize_filename(saver->plan->path, NULL);
    g_autofree char *index = g_build_filename(saver->directory, INDEX, NULL);

    unlink(index);
    g_key_file_set_integer(keys, "call", "version", VERSION);
    set_bytes(keys, "call", "program", program);
    g_key_file_set_string(keys, "call", "routine", call->routine->name);
    g_key_file_set_string(keys, "call", "node", call->node);
    for (int i = 0; i < call->routine->n_args; i++) {
        const ThDeclaration *arg = &call->routine->args[i];
        const ThArray *array = call->arrays[i];
        g_autofree char *path = array_path(saver->directory, arg);
        g_autofree char *shape = array ? th_format_shape(array->view.rank, array->view.extents) : NULL;
        if (!array)
            set_bytes(keys, "strings", arg->name, call->strings[i]);
        else if (!array->data)
            g_key_file_set_string(keys, "shapes", arg->name, shape);
        else if (!save_array(path, array, error))
            return false;
    }
    return g_key_file_save_to_file(keys, index, error);
}

void th_call_saver_save(const ThFailedCall *call, void *data)
{
    ThCallSaver *saver = data;
    g_autofree char *quoted = g_shell_quote(saver->directory);
    g_autoptr(GError) error = NULL;

    if (call && save(saver, call, &error))
        saver->outcome = g_strdup_printf(_("The call is saved. Debug it with: thence replay %s"), quoted);
    else
        saver->outcome = g_strdup_printf(_("The call could not be saved: %s"),
                                         error ? error->message : _("its arguments could not be fetched"));
}

void th_call_saver_clear(ThCallSaver *saver)
{
    /* This fails unless it is empty. */
    if (saver->has_made_directory)
        rmdir(saver->directory);
    g_free(saver->outcome);
}

ThSavedCall *th_saved_call_load(const char *directory, GError **error)
{
    g_autoptr(ThSavedCall) call = g_new0(ThSavedCall, 1);
    g_autofree char *index = g_build_filename(directory, INDEX, NULL);
    g_autoptr(GError) cause = NULL;

    call->keys = g_key_file_new();
    g_key_file_load_from_file(call->keys, index, G_KEY_FILE_NONE, &cause);
    call->directory = g_strdup(directory);
    call->program = get_bytes(call->keys, "call", "program");
    call->routine = g_key_file_get_string(call->keys, "call", "routine", NULL);
    call->node = g_key_file_get_string(call->keys, "call", "node", NULL);
    if (cause)
        th_refuse(error, _("%s: error: %s"), index, cause->message);
    else if (g_key_file_get_integer(call->keys, "call", "version", NULL) > VERSION)
        th_refuse(error, _("%s: error: it is from a later release of Thence"), index);
    else if (!call->program || !call->routine || !call->node)
        th_refuse(error, _("%s: error: it lacks the call's program, routine or node"), index);
    else
        return g_steal_pointer(&call);
    return NULL;
}

/* Returns room for the elements. */
static void *put_operand(ThWriter *message, ThType type, ThIntent intent, const ThView *view, size_t bytes)
{
    TH_PUT(message, type, intent != TH_INTENT_OUT, intent != TH_INTENT_IN);
    for (int d = 0; d < TH_MAX_RANK; d++)
        th_put(message, d < view->rank ? view->extents[d] : 0);
    return memset(th_put_blob(message, bytes), 0, bytes);
}

static bool refuse_arg(const ThSavedCall *call, const ThDeclaration *arg, GError **error)
{
    return th_refuse(
        error, _("%s: error: what is saved does not fit arg '%s' of routine '%s', as it is declared now"),
        call->directory, arg->name, call->routine);
}

static bool put_output(const ThSavedCall *call, const ThDeclaration *arg, ThWriter *message, GError **error)
{
    g_autofree char *shape = g_key_file_get_string(call->keys, "shapes", arg->name, NULL);
    ThView view = {0};

    for (char *next = shape; next && *(next += strcspn(next, "0123456789")) && view.rank < TH_MAX_RANK;)
        view.extents[view.rank++] = g_ascii_strtoll(next, &next, 10);
    int64_t bytes = th_array_bytes(arg->type, view.rank, view.extents);
    if (!shape || view.rank != arg->rank || bytes < 0)
        return refuse_arg(call, arg, error);
    put_operand(message, arg->type, arg->intent, &view, (size_t)bytes);
    return true;
}

static bool put_string(const ThSavedCall *call, const ThDeclaration *arg, ThWriter *message, GError **error)
{
    g_autofree char *text = get_bytes(call->keys, "strings", arg->name);

    if (!text)
        return refuse_arg(call, arg, error);
    size_t length = strlen(text);
    memcpy(put_operand(message, TH_STRING, TH_INTENT_IN, &(ThView){1, {(int64_t)length}}, length + 1), text,
           length + 1);
    return true;
}

static bool put_input(const ThSavedCall *call, const ThDeclaration *arg, bool column_major, ThWriter *message,
                      GError **error)
{
    g_autofree char *path = array_path(call->directory, arg);
    g_autoptr(ThArray) array = th_npy_format.read(path, arg->type, arg->rank, error);

    if (!array || array->view.rank != arg->rank)
        return array && refuse_arg(call, arg, error);
    ThView dense = array->view;
    th_view_make_dense(&dense, column_major);
    size_t bytes = (size_t)th_array_bytes(arg->type, dense.rank, dense.extents);
    th_view_copy(put_operand(message, arg->type, arg->intent, &dense, bytes), dense.strides, array->data,
                 &array->view, th_type_size(arg->type));
    return true;
}

bool th_saved_call_encode(const ThSavedCall *call, const ThRoutine *routine, ThWriter *message,
                          GError **error)
{
    bool is_sound = true;

    TH_PUT_RECORD(message, routine->number, routine->n_args + routine->returns);
    for (const ThDeclaration *arg = routine->args; is_sound && arg < routine->args + routine->n_args; arg++) {
        is_sound = arg->type == TH_STRING ? put_string(call, arg, message, error)
                   : arg->intent == TH_INTENT_OUT
                       ? put_output(call, arg, message, error)
                       : put_input(call, arg, routine->language == TH_LANGUAGE_FORTRAN, message, error);
    }
    if (routine->returns)
        put_operand(message, routine->result, TH_INTENT_OUT, &(ThView){0}, th_type_size(routine->result));
    return is_sound;
}

void th_saved_call_free(ThSavedCall *call)
{
    g_key_file_unref(call->keys);
    g_free(call->directory);
    g_free(call->program);
    g_free(call->routine);
    g_free(call->node);
    g_free(call);
}
