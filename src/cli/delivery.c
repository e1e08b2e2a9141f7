/* Replacing the output files only once all can be, and saving the results elsewhere if that fails. */
#include "cli/delivery.h"

#include "cli/command.h"
#include "files/file-inputs.h"

#include <errno.h>
#include <glib/gi18n.h>

/* A table may have inputs among its columns. */
static bool draft_files(ThBindings *bindings, const ThRunResult *result, GError **error)
{
    g_autofree const ThArray **values = g_new(const ThArray *, bindings->plan->n_args + 1);

    for (int i = 0; i < bindings->plan->n_args; i++)
        values[i] = result->outputs->pdata[i] ? result->outputs->pdata[i] : bindings->inputs[i];
    return th_destinations_draft(&bindings->destinations, values, error);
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

static bool save_result(const char *directory, const ThDeclaration *arg, const ThArray *array)
{
    g_autofree char *path =
        g_strdup_printf(arg->type > TH_STRING ? "%s/%s" : "%s/%s.npy", directory, arg->name);
    if (arg->type <= TH_STRING)
        return th_save_array(path, array, NULL);

    ThFileOutput *files = th_file_output_new(path, true, NULL);
    g_autoptr(ThArray) paths = files ? th_file_output_draft(files, array, "object.pickle", NULL) : NULL;
    bool is_saved = paths && th_file_output_commit(files, NULL);
    g_clear_pointer(&files, th_file_output_free);
    return is_saved;
}

/* Returns the new directory that has them all, or NULL. */
static char *save_results_in(const char *parent, const ThPlan *plan, const ThRunResult *result)
{
    g_autofree char *directory = g_build_filename(parent, "thence-results-XXXXXX", NULL);

    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp(directory))
        return NULL;
    for (int i = 0; i < plan->n_args; i++) {
        if (result->outputs->pdata[i] && !save_result(directory, &plan->args[i], result->outputs->pdata[i])) {
            th_remove_tree(directory);
            return NULL;
        }
    }
    return g_steal_pointer(&directory);
}

static void rescue(ThBindings *bindings, const ThRunResult *result, GError *error)
{
    const ThPlan *plan = bindings->plan;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "thence", NULL);
    const char *const places[] = {here, cache, g_get_tmp_dir(), "/var/tmp"};
    g_autofree char *directory = NULL;
    bool has_outputs = false;

    th_destinations_drop_drafts(&bindings->destinations);
    for (int i = 0; i < plan->n_args; i++)
        has_outputs |= result->outputs->pdata[i] != NULL;
    for (size_t i = 0; has_outputs && !directory && i < G_N_ELEMENTS(places); i++)
        directory = save_results_in(places[i], plan, result);
    if (directory)
        th_add_to_error(error, _("The results have been saved in %s"), directory);
    else if (has_outputs)
        th_add_to_error(error, _("There is no room for the results anywhere else."));
}

bool th_deliver(ThConsole *console, ThBindings *bindings, const ThHostSpec *hosts, const ThRunResult *result,
                GError **error)
{
    if (th_check_inputs_unchanged(error) && draft_files(bindings, result, error)) {
        th_console_report(console, bindings, hosts, result);
        if (flush_output(console, error) && th_destinations_commit(&bindings->destinations, error)) {
            th_console_sum_up(console, hosts, &result->statistics);
            return true;
        }
    }
    rescue(bindings, result, *error);
    return false;
}
