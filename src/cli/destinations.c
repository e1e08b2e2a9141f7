/* Checking each destination before a run, and afterwards drafting them all before any is replaced. */
#include "cli/destinations.h"

#include "cli/command.h"
#include "model/diagnostics.h"

#include <glib/gi18n.h>

const ThDeclaration *th_find_arg(const ThPlan *plan, const char *option, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, plan->n_args + 1);

    for (int i = 0; i < plan->n_args; i++) {
        if (g_str_equal(plan->args[i].name, name))
            return &plan->args[i];
        names[i] = plan->args[i].name;
    }
    const char *closest = th_closest_word(name, names);
    if (closest)
        th_refuse_usage(error, _("%s: the program has no arg '%s'; did you mean '%s'?"), option, name,
                        closest);
    else
        th_refuse_usage(error, _("%s: the program has no arg '%s'; 'thence describe' lists them"), option,
                        name);
    return NULL;
}

ThDestinations th_destinations_new(const ThPlan *plan, const char *results)
{
    g_autofree char *stem = g_path_get_basename(plan->path);

    if (g_str_has_suffix(stem, ".thence"))
        *strrchr(stem, '.') = '\0';
    return (ThDestinations){plan,
                            results ? g_strdup(results) : g_strconcat(stem, "-results", NULL),
                            g_new0(ThDestination, plan->n_args + 1),
                            g_new0(ThArrayFile *, plan->n_args + 1),
                            g_array_new(FALSE, FALSE, sizeof(ThTable)),
                            g_ptr_array_new_with_free_func((GDestroyNotify)th_output_file_free)};
}

void th_destinations_clear(ThDestinations *destinations)
{
    for (ThDestination *one = destinations->by_arg; one < destinations->by_arg + destinations->plan->n_args;
         one++) {
        g_free(one->variable);
        g_clear_pointer(&one->files, th_file_output_free);
        th_array_free(one->paths);
        g_clear_pointer(&destinations->streams[one - destinations->by_arg], th_array_file_unref);
    }
    for (guint i = 0; i < destinations->tables->len; i++)
        g_strfreev(g_array_index(destinations->tables, ThTable, i).headings);
    g_free(destinations->results);
    g_free(destinations->by_arg);
    g_free(destinations->streams);
    g_array_unref(destinations->tables);
    g_ptr_array_unref(destinations->files);
}

static ThOutputFile *find_file(const ThDestinations *destinations, const char *path)
{
    for (guint i = 0; i < destinations->files->len; i++) {
        if (th_is_same_file(path, th_output_file_path(destinations->files->pdata[i])))
            return destinations->files->pdata[i];
    }
    return NULL;
}

static bool is_taken(const ThDestination *other, const char *path, const char *variable)
{
    const char *own = other->file    ? th_output_file_path(other->file)
                      : other->files ? th_file_output_path(other->files)
                                     : NULL;

    return own && th_is_same_file(own, path) &&
           (!variable || !other->variable ||
            g_str_equal(variable + strspn(variable, "/"), other->variable + strspn(other->variable, "/")));
}

bool th_destinations_use(const ThDestinations *destinations, const char *path)
{
    bool is_used = find_file(destinations, path) != NULL;

    for (int i = 0; i < destinations->plan->n_args; i++)
        is_used |= is_taken(&destinations->by_arg[i], path, NULL);
    return is_used;
}

static ThOutputFile *add_file(ThDestinations *destinations, const char *path, int rank, GError **error)
{
    ThOutputFile *file = th_output_file_new(path, rank, error);

    if (file)
        g_ptr_array_add(destinations->files, file);
    return file;
}

bool th_destinations_add(ThDestinations *destinations, const ThDeclaration *arg, const char *text,
                         GError **error)
{
    ThDestination *destination = &destinations->by_arg[arg->slot];
    bool is_files = arg->type > TH_STRING;
    g_auto(ThLocationInFile) location =
        is_files ? (ThLocationInFile){g_strdup(text)} : th_split_location(text);
    const char *variable = is_files || !th_is_data_set(location.path) ? NULL
                           : location.part                            ? location.part
                                                                      : arg->name;

    if (arg->intent == TH_INTENT_IN)
        return th_refuse_usage(error, _("'%s' is an input, so it cannot be written to a file"), arg->name);
    if (destination->file || destination->files)
        return th_refuse_usage(error, _("'%s' is given twice"), arg->name);
    if (location.part && !variable)
        return th_refuse_usage(error, _("--out %s: columns with headings are written by --table"), arg->name);
    /* Arrays of files may share a directory, so long as their names turn out to differ. */
    for (int i = 0; i < destinations->plan->n_args; i++) {
        const ThDeclaration *other = &destinations->plan->args[i];
        if (is_taken(&destinations->by_arg[i], location.path, variable) &&
            !(is_files && arg->rank > 0 && other->type > TH_STRING && other->rank > 0))
            return th_refuse_usage(error, _("'%s' and '%s' would both be written to %s"), other->name,
                                   arg->name, text);
    }
    if (is_files)
        return (destination->files = th_file_output_new(text, arg->rank > 0, error)) != NULL;
    destination->variable = g_strdup(variable);
    if (!variable || !(destination->file = find_file(destinations, location.path)))
        destination->file = add_file(destinations, location.path, variable ? -1 : arg->rank, error);
    return destination->file != NULL;
}

bool th_destinations_add_table(ThDestinations *destinations, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    if (!equals || equals[1] == '\0')
        return th_refuse_usage(error, _("--table %s: write it as in --table out.csv=x,y"), text);

    g_autofree char *path = g_strndup(text, (gsize)(equals - text));
    g_auto(GStrv) headings = g_strsplit(equals + 1, ",", -1);
    for (char **heading = headings; *heading; heading++) {
        const ThDeclaration *arg = th_find_arg(destinations->plan, "--table", g_strstrip(*heading), error);
        if (!arg)
            return false;
        if (arg->rank > 1)
            return th_refuse_usage(error, _("--table: '%s' has rank %d, so it cannot be a column"), arg->name,
                                   arg->rank);
        destinations->by_arg[arg->slot].is_in_table = true;
    }
    if (th_destinations_use(destinations, path))
        return th_refuse_usage(error, _("--table: something else is written to %s"), path);
    ThTable table = {add_file(destinations, path, -1, error)};
    if (!table.file)
        return false;
    table.headings = g_steal_pointer(&headings);
    return g_array_append_val(destinations->tables, table) != NULL;
}

static int slot_of(const ThDestinations *destinations, const char *name)
{
    return th_find_arg(destinations->plan, "", name, NULL)->slot;
}

bool th_destinations_check_tables(const ThDestinations *destinations, const ThArray *const *values,
                                  GError **error)
{
    for (guint i = 0; i < destinations->tables->len; i++) {
        const ThTable *table = &g_array_index(destinations->tables, ThTable, i);
        const char *first = NULL;
        int64_t length = 0;
        for (char **heading = table->headings; *heading; heading++) {
            int64_t own = th_view_count(&values[slot_of(destinations, *heading)]->view);
            if (own != TH_OPEN_EXTENT && first && own != length)
                return th_refuse(
                    error,
                    _("%s: error: its columns must have one length, but '%s' has %jd and '%s' has %jd"),
                    th_output_file_path(table->file), first, (intmax_t)length, *heading, (intmax_t)own);
            first = own == TH_OPEN_EXTENT ? first : *heading;
            length = own == TH_OPEN_EXTENT ? length : own;
        }
    }
    return true;
}

static char *choose_usual_path(const ThDestinations *destinations, const ThDeclaration *arg, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("%s/%s", destinations->results, arg->rank > 0 || !name[0] ? arg->name : name);

    return th_destinations_use(destinations, path)
               ? g_strdup_printf("%s/%s-%s", destinations->results, arg->name, name[0] ? name : "files")
               : g_steal_pointer(&path);
}

static bool draft_files(ThDestinations *destinations, const ThDeclaration *arg, const ThArray *values,
                        GHashTable *paths, GError **error)
{
    ThDestination *destination = &destinations->by_arg[arg->slot];
    g_autofree char *object_name = g_strconcat(arg->name, ".pickle", NULL);

    if (!destination->files) {
        const char *name = arg->rank > 0            ? ""
                           : arg->type == TH_OBJECT ? object_name
                                                    : th_interned_at(values->data)->text;
        g_autofree char *path = choose_usual_path(destinations, arg, name);
        destination->files = th_file_output_new(path, arg->rank > 0, error);
    }
    if (!destination->files ||
        !(destination->paths = th_file_output_draft(destination->files, values, object_name, error)))
        return false;
    for (int64_t i = 0; i < th_view_count(&values->view); i++) {
        const char *path = th_interned_at(th_array_element(destination->paths, i))->text;
        if (path[0] && !g_hash_table_add(paths, (char *)path))
            return th_refuse(error, _("%s: error: two files would both be written there"), path);
    }
    return true;
}

/* Results that a checkpoint had are in its file, and not yet in the stream. */
static bool draft_array(const ThDestination *destination, ThArrayFile *stream, const ThArray *array,
                        GError **error)
{
    if (stream && array->file != stream && !th_array_file_copy(array->file, stream, error))
        return false;
    if (!destination->variable)
        return stream || th_output_file_draft(destination->file, array, error);
    g_autoptr(ThArray) streamed = stream ? th_array_new_in_file(th_array_file_ref(stream)) : NULL;

    const char *draft = th_output_file_draft_as_copy(destination->file, error);
    return draft && th_write_variable(th_output_file_path(destination->file), draft, destination->variable,
                                      streamed ? streamed : array, error);
}

typedef struct {
    const ThTable *table;
    const ThArray **columns;
} FilledTable;

static void write_table(FILE *file, const void *data)
{
    const FilledTable *filled = data;
    th_write_csv_table(file, (const char *const *)filled->table->headings, filled->columns);
}

/* A column of output files has their paths, and one of inputs their names. */
static bool draft_table(const ThDestinations *destinations, const ThTable *table,
                        const ThArray *const *values, GError **error)
{
    g_autofree const ThArray **columns = g_new(const ThArray *, g_strv_length(table->headings));

    for (int i = 0; table->headings[i]; i++) {
        int slot = slot_of(destinations, table->headings[i]);
        columns[i] = destinations->by_arg[slot].paths ? destinations->by_arg[slot].paths : values[slot];
    }
    return th_output_file_draft_with(table->file, write_table, &(FilledTable){table, columns}, error);
}

bool th_destinations_draft(ThDestinations *destinations, const ThArray *const *values, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_drafted = th_destinations_check_tables(destinations, values, error);

    for (int i = 0; is_drafted && i < destinations->plan->n_args; i++) {
        const ThDeclaration *arg = &destinations->plan->args[i];
        if (arg->type > TH_STRING && arg->intent != TH_INTENT_IN)
            is_drafted = draft_files(destinations, arg, values[i], paths, error);
        else if (destinations->by_arg[i].file)
            is_drafted = draft_array(&destinations->by_arg[i], destinations->streams[i], values[i], error);
    }
    for (guint i = 0; is_drafted && i < destinations->tables->len; i++)
        is_drafted =
            draft_table(destinations, &g_array_index(destinations->tables, ThTable, i), values, error);
    if (!is_drafted)
        (*error)->code = TH_ERROR_FAILED;
    return is_drafted;
}

bool th_destinations_commit(ThDestinations *destinations, GError **error)
{
    for (int i = 0, n_replaced = 0; i < destinations->plan->n_args; i++) {
        const ThDestination *destination = &destinations->by_arg[i];
        if ((!destination->file || th_output_file_commit(destination->file, error)) &&
            (!destination->files || th_file_output_commit(destination->files, error))) {
            n_replaced += destination->file || destination->files;
            continue;
        }
        if (n_replaced > 0)
            th_add_to_error(*error, _("The files of the outputs before '%s' have been replaced."),
                            destinations->plan->args[i].name);
        return false;
    }
    for (guint i = 0; i < destinations->tables->len; i++) {
        if (!th_output_file_commit(g_array_index(destinations->tables, ThTable, i).file, error))
            return false;
    }
    return true;
}

void th_destinations_drop_drafts(ThDestinations *destinations)
{
    for (guint i = 0; i < destinations->files->len; i++)
        th_output_file_give_back_room(destinations->files->pdata[i]);
    for (int i = 0; i < destinations->plan->n_args; i++) {
        g_clear_pointer(&destinations->by_arg[i].files, th_file_output_free);
        g_clear_pointer(&destinations->by_arg[i].paths, th_array_free);
    }
}
