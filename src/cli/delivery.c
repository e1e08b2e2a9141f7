/* Replacing the output files only once all can be, and saving the results elsewhere if that fails. */
#include "cli/delivery.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

void th_add_to_error(GError *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = error->message;
    error->message = g_strdup_printf("%s\n  %s", message, line);
}

static bool draft_files(const ThBindings *bindings, const ThRunResult *result, GError **error)
{
    for (int i = 0; i < bindings->plan->n_args; i++) {
        if (bindings->outputs[i] &&
            !th_output_file_draft(bindings->outputs[i], result->outputs->pdata[i], error))
            return false;
    }
    return true;
}

/* This also tells of a routine's print that was lost. */
static bool flush_output(const ThConsole *console, GError **error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    g_set_error(error, TH_ERROR, TH_ERROR_FAILED, _("thence: error: cannot write the output: %s"),
                g_strerror(console->write_error != 0 ? console->write_error : errno));
    return false;
}

static bool commit_files(const ThBindings *bindings, GError **error)
{
    for (int i = 0, n_replaced = 0; i < bindings->plan->n_args; i++) {
        if (!bindings->outputs[i] || th_output_file_commit(bindings->outputs[i], error)) {
            n_replaced += bindings->outputs[i] != NULL;
            continue;
        }
        if (n_replaced > 0)
            th_add_to_error(*error, _("The files of the outputs before '%s' have been replaced."),
                            bindings->plan->args[i].name);
        return false;
    }
    return true;
}

static char *path_of_result(const char *directory, const ThPlan *plan, int arg)
{
    return g_strdup_printf("%s/%s.npy", directory, plan->args[arg].name);
}

/* Returns the new directory that has them all, or NULL. */
static char *save_results_in(const char *parent, const ThPlan *plan, const ThRunResult *result)
{
    g_autofree char *directory = g_build_filename(parent, "thence-results-XXXXXX", NULL);
    int n_saved = 0;

    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp(directory))
        return NULL;
    for (; n_saved < plan->n_args; n_saved++) {
        g_autofree char *path = path_of_result(directory, plan, n_saved);
        if (result->outputs->pdata[n_saved] && !th_save_array(path, result->outputs->pdata[n_saved], NULL))
            break;
    }
    if (n_saved == plan->n_args)
        return g_steal_pointer(&directory);
    while (n_saved-- > 0) {
        g_autofree char *path = path_of_result(directory, plan, n_saved);
        g_unlink(path);
    }
    g_rmdir(directory);
    return NULL;
}

static void rescue(const ThBindings *bindings, const ThRunResult *result, GError *error)
{
    const ThPlan *plan = bindings->plan;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "thence", NULL);
    const char *const places[] = {here, cache, g_get_tmp_dir(), "/var/tmp"};
    g_autofree char *directory = NULL;
    bool has_outputs = false;

    for (int i = 0; i < plan->n_args; i++) {
        has_outputs |= result->outputs->pdata[i] != NULL;
        if (bindings->outputs[i])
            th_output_file_give_back_room(bindings->outputs[i]);
    }
    for (size_t i = 0; has_outputs && !directory && i < G_N_ELEMENTS(places); i++)
        directory = save_results_in(places[i], plan, result);
    if (directory)
        th_add_to_error(error, _("The results have been saved in %s"), directory);
    else if (has_outputs)
        th_add_to_error(error, _("There is no room for the results anywhere else."));
}

bool th_deliver(ThConsole *console, const ThBindings *bindings, const ThHostSpec *hosts,
                const ThRunResult *result, GError **error)
{
    if (draft_files(bindings, result, error)) {
        th_console_report(console, bindings, hosts, result);
        if (flush_output(console, error) && commit_files(bindings, error)) {
            th_console_sum_up(console, hosts, &result->statistics);
            return true;
        }
    }
    rescue(bindings, result, *error);
    return false;
}
