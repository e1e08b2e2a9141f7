/* Writing a failed call to a directory, and reading it back. */
#include "cli/saved-call.h"

#include "arrays/output-file.h"
#include "files/file-inputs.h"
#include "files/file-outputs.h"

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

static char *setup_directory(const char *directory, int setup)
{
    return g_strdup_printf("%s/setup-%d", directory, setup + 1);
}

/* Each element has a directory, so that it keeps its name. That of no file is empty. */
static char *element_directory(const char *directory, const ThDeclaration *arg, int64_t offset)
{
    return g_strdup_printf("%s/%s/%jd", directory, arg->name, (intmax_t)offset);
}

static bool save_files(const char *directory, const ThDeclaration *arg, const ThArray *array, GError **error)
{
    g_autofree char *old = g_build_filename(directory, arg->name, NULL);

    th_remove_tree(old);
    for (int64_t i = 0; i < th_view_count(&array->view); i++) {
        const ThInterned *value = th_interned_at(th_array_element(array, i));
        g_autofree char *own = element_directory(directory, arg, i);
        g_autofree char *path =
            g_build_filename(own, arg->type == TH_OBJECT ? "object.pickle" : value->text, NULL);
        int cause = g_mkdir_with_parents(own, 0777) != 0 ? errno
                    : value->kind == TH_FILE_NONE        ? 0
                                                         : th_write_file_value(value, path);
        if (cause != 0)
            return th_refuse(error, "%s: %s", path, g_strerror(cause));
    }
    return true;
}

static bool save(const ThCallSaver *saver, const ThPackedCall *call, GError **error)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();
    g_autofree char *program = g_canonicalize_filename(saver->plan->path, NULL);
    g_autofree char *declared_in = g_canonicalize_filename(call->routine->declared_in, NULL);
    g_autofree char *index = g_build_filename(saver->directory, INDEX, NULL);

    unlink(index);
    g_key_file_set_integer(keys, "call", "version", VERSION);
    set_bytes(keys, "call", "program", program);
    g_key_file_set_string(keys, "call", "routine", call->routine->name);
    if (call->routine->variant)
        g_key_file_set_string(keys, "call", "variant", call->routine->variant);
    g_key_file_set_string(keys, "call", "node", call->node);
    if (!g_str_equal(declared_in, program))
        set_bytes(keys, "call", "declared-in", declared_in);
    for (guint i = 0; saver->setups && i < saver->setups->len; i++) {
        g_autofree char *directory = setup_directory(saver->directory, (int)i);
        g_mkdir_with_parents(directory, 0777);
        if (!save(&(ThCallSaver){directory, saver->plan}, saver->setups->pdata[i], error))
            return false;
        g_key_file_set_integer(keys, "call", "setups", (int)i + 1);
    }
    for (int i = 0; i < call->routine->n_args; i++) {
        const ThDeclaration *arg = &call->routine->args[i];
        const ThArray *array = call->arrays[i];
        g_autofree char *path = array_path(saver->directory, arg);
        g_autofree char *shape = th_format_shape(array->view.rank, array->view.extents);
        if (!array->data || arg->type > TH_STRING)
            g_key_file_set_string(keys, "shapes", arg->name, shape);
        if (arg->type == TH_STRING && th_is_parameter(arg))
            set_bytes(keys, "strings", arg->name, th_interned_at(array->data)->text);
        else if (array->data && !(arg->type > TH_STRING ? save_files(saver->directory, arg, array, error)
                                                        : th_save_array(path, array, error)))
            return false;
    }
    return g_key_file_save_to_file(keys, index, error);
}

void th_call_saver_save(const ThPackedCall *call, void *data)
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
    call->declared_in = get_bytes(call->keys, "call", "declared-in");
    call->n_setups = g_key_file_get_integer(call->keys, "call", "setups", NULL);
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

const ThRoutine *th_saved_call_routine(const ThSavedCall *call, const ThPlan *plan, GError **error)
{
    g_autofree char *variant = g_key_file_get_string(call->keys, "call", "variant", NULL);
    const ThRoutine *found = NULL;

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (g_str_equal(routine->name, call->routine) && g_strcmp0(routine->variant, variant) == 0 &&
            (!found || (call->declared_in && th_is_same_file(routine->declared_in, call->declared_in))))
            found = routine;
    }
    if (!found)
        th_refuse(error, _("%s: error: it no longer has the routine '%s'"), plan->path, call->routine);
    return found;
}

static ThArray *load_shape(const ThSavedCall *call, const ThDeclaration *arg)
{
    g_autofree char *shape = g_key_file_get_string(call->keys, "shapes", arg->name, NULL);
    ThView view = {0};

    for (char *next = shape; next && *(next += strcspn(next, "0123456789*")) && view.rank < TH_MAX_RANK;)
        view.extents[view.rank++] =
            *next == '*' ? (next++, TH_OPEN_EXTENT) : g_ascii_strtoll(next, &next, 10);
    ThView known = view;
    for (int d = 0; d < view.rank; d++)
        known.extents[d] = MAX(view.extents[d], 0);
    ThArray *array = shape ? th_array_new(arg->type, known.rank, known.extents, false, NULL) : NULL;
    if (array && arg->intent == TH_INTENT_OUT) {
        g_clear_pointer(&array->data, g_free);
        array->view = view;
    }
    return array;
}

static bool load_files(const ThSavedCall *call, const ThDeclaration *arg, ThArray *array, GError **error)
{
    for (int64_t i = 0; i < th_view_count(&array->view); i++) {
        g_autofree char *own = element_directory(call->directory, arg, i);
        g_autoptr(GDir) entries = g_dir_open(own, 0, NULL);
        const char *name = entries ? g_dir_read_name(entries) : "?";
        g_autofree char *path = name ? g_build_filename(own, name, NULL) : NULL;
        const ThInterned *value =
            path ? th_read_file_value(path, arg->type, false, error) : th_intern_string("");
        if (!value)
            return false;
        th_copy_element(th_array_element(array, i), &value->handle, arg->type);
    }
    return true;
}

static ThArray *load_string(const ThSavedCall *call, const ThDeclaration *arg)
{
    g_autofree char *text = get_bytes(call->keys, "strings", arg->name);
    ThArray *array = text ? th_array_new_small(TH_STRING, &(ThView){0}, false) : NULL;

    if (array)
        th_copy_element(array->data, &th_intern_string(text)->handle, TH_STRING);
    return array;
}

static bool load_arg(const ThSavedCall *call, const ThDeclaration *arg, ThPackedCall *whole, GError **error)
{
    g_autofree char *path = array_path(call->directory, arg);
    ThArray **array = &whole->arrays[arg->slot];

    if (arg->type == TH_STRING && th_is_parameter(arg))
        *array = load_string(call, arg);
    else if (arg->intent == TH_INTENT_OUT || arg->type > TH_STRING)
        *array = load_shape(call, arg);
    else if (!(*array = th_npy_format.read(path, arg->type, arg->rank, NULL, error)))
        return false;
    if (!*array || (*array)->view.rank != arg->rank)
        return th_refuse(
            error, _("%s: error: what is saved does not fit arg '%s' of routine '%s', as it is declared now"),
            call->directory, arg->name, call->routine);
    return arg->type <= TH_STRING || arg->intent == TH_INTENT_OUT || load_files(call, arg, *array, error);
}

static bool put_call(const ThSavedCall *call, const ThPlan *plan, ThWriter *message, GError **error)
{
    const ThRoutine *routine = th_saved_call_routine(call, plan, error);
    if (!routine)
        return false;

    g_autoptr(ThPackedCall) whole = th_packed_call_new(routine, call->node);
    for (int i = 0; i < routine->n_args; i++) {
        if (!load_arg(call, &routine->args[i], whole, error))
            return false;
    }
    th_put_packed_call(message, whole);
    return true;
}

bool th_saved_call_encode(const ThSavedCall *call, const ThPlan *plan, ThWriter *message, GError **error)
{
    TH_PUT_RECORD(message, MAX(call->n_setups, 0));
    for (int i = 0; i < call->n_setups; i++) {
        g_autofree char *directory = setup_directory(call->directory, i);
        g_autoptr(ThSavedCall) setup = th_saved_call_load(directory, error);
        if (!setup || !put_call(setup, plan, message, error))
            return false;
    }
    return put_call(call, plan, message, error);
}

void th_saved_call_free(ThSavedCall *call)
{
    g_key_file_unref(call->keys);
    g_free(call->directory);
    g_free(call->program);
    g_free(call->routine);
    g_free(call->node);
    g_free(call->declared_in);
    g_free(call);
}
