/* Reading the values and files that the options give, and holding them against the args' types and shapes. */
#include "cli/bindings.h"

#include "cli/command.h"
#include "files/file-inputs.h"
#include "language/literal.h"
#include "model/paths.h"
#include "plan/evaluate.h"

#include <glib/gi18n.h>

typedef bool (*Binder)(ThBindings *bindings, const ThDeclaration *arg, const char *text, GError **error);

static bool bind_each(ThBindings *bindings, const char *option, char **items, Binder bind, GError **error)
{
    for (; items && *items; items++) {
        const char *equals = strchr(*items, '=');
        if (!equals)
            return th_refuse_usage(error, _("%s %s: expected the name of an arg, and then '='"), option,
                                   *items);
        g_autofree char *name = g_strndup(*items, (gsize)(equals - *items));
        const ThDeclaration *arg = th_find_arg(bindings->plan, option, name, error);
        if (!arg || !bind(bindings, arg, equals + 1, error))
            return false;
    }
    return true;
}

static bool claim_input(ThBindings *bindings, const ThDeclaration *arg, const char *origin, GError **error)
{
    if (arg->intent == TH_INTENT_OUT)
        return th_refuse_usage(error, _("'%s' is an output, so it takes no value"), arg->name);
    if (bindings->origins[arg->slot])
        return th_refuse_usage(error, _("'%s' is given twice"), arg->name);
    bindings->origins[arg->slot] = origin;
    return true;
}

/* Takes over the array, which may be NULL with the error set. */
static bool bind_array(ThBindings *bindings, const ThDeclaration *arg, const char *origin, ThArray *array,
                       GError **error)
{
    if (!(bindings->inputs[arg->slot] = array))
        return false;
    if (array->view.rank != arg->rank) {
        g_autofree char *shape = th_format_shape(array->view.rank, array->view.extents);
        return th_refuse(error, _("%s: error: it has shape %s, but '%s' has rank %d"), origin, shape,
                         arg->name, arg->rank);
    }
    if (th_is_parameter(arg))
        bindings->parameters[arg->slot] = th_value_load(arg->type, array->data);
    return true;
}

static bool bind_files(ThBindings *bindings, const ThDeclaration *arg, const char *pattern, GError **error)
{
    return bind_array(
        bindings, arg, pattern,
        th_read_file_values(pattern, arg->type, arg->rank, bindings->options->digests_files, error), error);
}

/* The program's own directory is no part of the pattern. */
static bool bind_default_files(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    g_autofree char *program =
        arg->rank > 0 ? th_escape_wildcards(bindings->plan->path) : g_strdup(bindings->plan->path);
    g_autofree char *pattern = th_path_from(program, arg->default_text);

    if (arg->default_text[0] == '\0')
        return bind_array(bindings, arg, "", th_array_new_small(arg->type, &(ThView){arg->rank}, false),
                          error);
    return bind_files(bindings, arg, pattern, error);
}

static bool bind_literal(ThBindings *bindings, const ThDeclaration *arg, const char *text, GError **error)
{
    if (arg->type > TH_STRING)
        return th_refuse_usage(error, _("'%1$s' is read from a file; give it with --in %1$s=PATH"),
                               arg->name);

    ThValue *value = &bindings->parameters[arg->slot];
    g_autofree char *refusal = arg->rank > 0 ? th_parse_array(text, arg, &bindings->inputs[arg->slot])
                                             : th_parse_scalar(text, arg, value);

    if (refusal && arg->rank > 0 && !strpbrk(text, "[,(") && !th_parse_number(text, value))
        return th_refuse_usage(
            error, _("'%1$s' is an array; give it with --in %1$s=FILE, or as in --set '%1$s=[1, 2]'"),
            arg->name);
    if (refusal)
        return th_refuse_usage(error, "--set %s: %s", arg->name, refusal);
    if (arg->rank > 0)
        return true;

    ThCell cell;
    ThArray *array = bindings->inputs[arg->slot] = th_array_new(arg->type, 0, NULL, false, error);
    th_value_store(*value, arg->type, &cell);
    return array && memcpy(array->data, &cell, th_type_size(arg->type));
}

static bool bind_value(ThBindings *bindings, const ThDeclaration *arg, const char *text, GError **error)
{
    return claim_input(bindings, arg, "--set", error) && bind_literal(bindings, arg, text, error);
}

static bool bind_input(ThBindings *bindings, const ThDeclaration *arg, const char *path, GError **error)
{
    if (!claim_input(bindings, arg, path, error))
        return false;
    if (arg->type > TH_STRING)
        return bind_files(bindings, arg, path, error);

    g_auto(ThLocationInFile) location = th_split_location(path);
    g_autoptr(GString) warnings = g_string_new(NULL);
    ThArray *array = th_read_array(
        path, (ThWantedArray){arg->name, arg->type, arg->rank, bindings->options->takes_missing, true},
        warnings, error);
    if (array && array->file)
        th_watch_input(location.path);
    if (!array && arg->type == TH_STRING && arg->rank == 0)
        th_add_to_error(*error, _("'%s' is a string; give it with --set"), arg->name);
    if (array)
        fputs(warnings->str, stderr);
    return bind_array(bindings, arg, path, array, error);
}

static bool bind_output(ThBindings *bindings, const ThDeclaration *arg, const char *location, GError **error)
{
    return th_destinations_add(&bindings->destinations, arg, location, error);
}

/* An arg that stands alone as an extent takes it from the first file. check_shape() holds the others to it.
 */
static bool take_extents(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    const ThArray *array = bindings->inputs[arg->slot];
    const char *path = bindings->origins[arg->slot];
    ThCell cell;

    for (int d = 0; array && d < arg->rank; d++) {
        const ThExpr *extent = arg->shape[d];
        if (extent->op != TH_OP_PARAMETER || bindings->origins[extent->slot])
            continue;
        const ThDeclaration *size = &bindings->plan->args[extent->slot];
        ThValue value = bindings->parameters[size->slot] = th_integer(array->view.extents[d]);
        bindings->origins[size->slot] = path;
        if (!th_value_store(value, size->type, &cell)) {
            g_autofree char *refusal = th_value_refusal(value, size->type);
            return th_refuse(error, _("%s: error: its extent cannot be '%s': %s"), path, size->name, refusal);
        }
        bindings->inputs[size->slot] = th_array_new_small(size->type, &(ThView){0}, false);
        th_copy_element(bindings->inputs[size->slot]->data, &cell, size->type);
    }
    return true;
}

static bool take_default_extents(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    bindings->origins[arg->slot] = _("the default");
    return take_extents(bindings, arg, error);
}

static bool take_defaults(ThBindings *bindings, GError **error)
{
    const ThPlan *plan = bindings->plan;
    g_autoptr(GString) missing = g_string_new(NULL);

    /* Arrays first: their files may well supply the scalars that are missing too. */
    for (int scalars = 0; scalars <= 1 && missing->len == 0; scalars++) {
        for (const ThDeclaration *arg = plan->args; arg < plan->args + plan->n_args; arg++) {
            if (arg->intent == TH_INTENT_OUT || bindings->origins[arg->slot] || (arg->rank == 0) != scalars)
                continue;
            if (!arg->default_text)
                g_string_append_printf(
                    missing,
                    scalars && arg->type <= TH_STRING
                        ? _("%s:%d: error: input '%s' has no value; give it with --set %s=VALUE\n")
                        : _("%s:%d: error: input '%s' has no value; give it with --in %s=FILE\n"),
                    plan->path, arg->line, arg->name, arg->name);
            else if (!(arg->type > TH_STRING ? bind_default_files(bindings, arg, error)
                                             : bind_literal(bindings, arg, arg->default_text, error)) ||
                     (!scalars && !take_default_extents(bindings, arg, error)))
                return false;
        }
    }
    return missing->len == 0 || th_refuse(error, "%s", g_strchomp(missing->str));
}

static bool evaluate_shape(const ThBindings *bindings, const ThDeclaration *arg, int64_t *extents,
                           GError **error)
{
    ThEvaluator evaluator = {.parameters = bindings->parameters};

    if (th_evaluate_shape(&evaluator, arg, extents) == TH_KNOWN)
        return true;
    g_autofree char *cause = evaluator.error;
    return th_refuse(error, _("%s:%d: error: the shape of '%s': %s"), bindings->plan->path, arg->line,
                     arg->name, cause);
}

static bool check_shape(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    const ThArray *array = bindings->inputs[arg->slot];
    int64_t extents[TH_MAX_RANK];

    if (!array)
        return true;
    if (!evaluate_shape(bindings, arg, extents, error))
        return false;
    for (int d = 0; d < arg->rank; d++) {
        if (array->view.extents[d] == extents[d])
            continue;
        const ThExpr *extent = arg->shape[d];
        const char *origin = extent->op == TH_OP_PARAMETER ? bindings->origins[extent->slot] : NULL;
        g_autofree char *given = th_format_shape(arg->rank, array->view.extents);
        g_autofree char *wanted = th_format_shape(arg->rank, extents);
        g_autofree char *reason = origin ? g_strdup_printf(_(", with '%s' from %s"),
                                                           bindings->plan->args[extent->slot].name, origin)
                                         : NULL;
        return th_refuse(error, _("%s: error: it has shape %s, but '%s' has shape %s%s"),
                         bindings->origins[arg->slot], given, arg->name, wanted, reason ? reason : "");
    }
    return true;
}

/* A table is written from memory. */
static bool start_stream(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    const ThDestination *destination = &bindings->destinations.by_arg[arg->slot];
    ThView view = {arg->rank};

    if (destination->is_in_table)
        return !bindings->inputs[arg->slot] || th_array_load(bindings->inputs[arg->slot], error);
    if (!destination->file || arg->is_open || !th_type_is_number(arg->type) ||
        !th_output_file_can_stream(destination->file))
        return true;
    if (!evaluate_shape(bindings, arg, view.extents, error))
        return false;
    return th_array_bytes(arg->type, view.rank, view.extents) < TH_LEAST_FILED_BYTES ||
           (bindings->destinations.streams[arg->slot] =
                th_output_file_stream(destination->file, arg->type, &view, error));
}

/* The other outputs are made whole, all together, at the end; it is better to learn now that they cannot be.
 */
static bool check_room_for_outputs(const ThBindings *bindings, GError **error)
{
    const ThPlan *plan = bindings->plan;
    gsize total = 1;

    for (const ThDeclaration *arg = plan->args; arg < plan->args + plan->n_args; arg++) {
        int64_t extents[TH_MAX_RANK] = {0};
        if (arg->intent == TH_INTENT_IN || bindings->destinations.streams[arg->slot])
            continue;
        if (!evaluate_shape(bindings, arg, extents, error))
            return false;
        g_autoptr(ThArray) trial = th_array_new(arg->type, arg->rank, extents, false, error);
        if (!trial) {
            g_prefix_error(error, _("%s:%d: error: output '%s': "), plan->path, arg->line, arg->name);
            th_add_to_error(*error, _("An output that goes to a .npy, HDF5 or NetCDF file need not fit."));
            return false;
        }
        g_clear_pointer(&trial, th_array_free);
        total += (gsize)th_array_bytes(arg->type, arg->rank, extents);
        g_autofree void *together = g_try_malloc(total);
        if (!together)
            return th_refuse(error, _("%s:%d: error: output '%s' does not fit in memory beside the others"),
                             plan->path, arg->line, arg->name);
    }
    return true;
}

/* An extent that the run finds counts as 0. */
static bool take_room_on_disk(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    ThView view = {arg->rank};

    ThOutputFile *file = bindings->destinations.by_arg[arg->slot].file;

    return !file || bindings->destinations.streams[arg->slot] ||
           (evaluate_shape(bindings, arg, view.extents, error) &&
            th_output_file_take_room(file, arg->type, th_view_count(&view), error));
}

static bool give_back_room(ThBindings *bindings, const ThDeclaration *arg, GError **error)
{
    if (bindings->destinations.by_arg[arg->slot].file && !bindings->destinations.streams[arg->slot])
        th_output_file_give_back_room(bindings->destinations.by_arg[arg->slot].file);
    return true;
}

static bool bind_tables(ThBindings *bindings, GError **error)
{
    const ThPlan *plan = bindings->plan;
    g_autofree ThArray *shapes = g_new0(ThArray, plan->n_args + 1);
    g_autofree const ThArray **values = g_new(const ThArray *, plan->n_args + 1);

    for (char **table = bindings->options->tables; table && *table; table++) {
        if (!th_destinations_add_table(&bindings->destinations, *table, error))
            return false;
    }
    for (int i = 0; i < plan->n_args; i++) {
        shapes[i].view = (ThView){plan->args[i].rank, {TH_OPEN_EXTENT}};
        values[i] = &shapes[i];
        if (bindings->destinations.by_arg[i].is_in_table && !plan->args[i].is_open &&
            !evaluate_shape(bindings, &plan->args[i], shapes[i].view.extents, error))
            return false;
    }
    return th_destinations_check_tables(&bindings->destinations, values, error);
}

static bool for_each_arg(ThBindings *bindings, bool (*action)(ThBindings *, const ThDeclaration *, GError **),
                         GError **error)
{
    for (int i = 0; i < bindings->plan->n_args; i++) {
        if (!action(bindings, &bindings->plan->args[i], error))
            return false;
    }
    return true;
}

ThBindings *th_bind(const ThPlan *plan, const ThBindingOptions *options, GError **error)
{
    g_autoptr(ThBindings) bindings = g_new(ThBindings, 1);
    int count = plan->n_args + 1;

    *bindings = (ThBindings){plan,
                             options,
                             g_new0(ThValue, count),
                             g_new0(ThArray *, count),
                             th_destinations_new(plan, options->results),
                             g_new0(const char *, count),
                             g_ptr_array_new_with_free_func((GDestroyNotify)th_packed_call_free)};
    if (bind_each(bindings, "--set", options->values, bind_value, error) &&
        bind_each(bindings, "--out", options->outputs, bind_output, error) &&
        bind_each(bindings, "--in", options->inputs, bind_input, error) &&
        for_each_arg(bindings, take_extents, error) && take_defaults(bindings, error) &&
        for_each_arg(bindings, check_shape, error) && bind_tables(bindings, error) &&
        for_each_arg(bindings, start_stream, error) && check_room_for_outputs(bindings, error) &&
        for_each_arg(bindings, take_room_on_disk, error) && for_each_arg(bindings, give_back_room, error) &&
        th_bind_setups(bindings, error))
        return g_steal_pointer(&bindings);
    return NULL;
}

void th_bindings_free(ThBindings *bindings)
{
    for (int i = 0; i < bindings->plan->n_args; i++)
        th_array_free(bindings->inputs[i]);
    g_free(bindings->parameters);
    g_free(bindings->inputs);
    th_destinations_clear(&bindings->destinations);
    g_free(bindings->origins);
    g_ptr_array_unref(bindings->setups);
    g_free(bindings);
}
