/* Tallying a run's calls, and reading and writing records. */
#include "reuse/history.h"

#define INGREDIENTS_KEY "ingredients"
#define MOST_VALUES 65536

static ThDigest name_of(const ThPlan *plan)
{
    g_autofree char *path = g_canonicalize_filename(plan->path, NULL);

    return th_digest_of_text(path);
}

GKeyFile *th_program_record_load(const char *cache, const ThPlan *plan)
{
    g_autofree char *path = th_shelved_path(cache, TH_SHELF_PROGRAMS, name_of(plan));
    g_autoptr(GBytes) text = th_read_sealed(path, &(bool){false});
    GKeyFile *record = g_key_file_new();

    if (text)
        g_key_file_load_from_bytes(record, text, G_KEY_FILE_NONE, NULL);
    return record;
}

void th_program_record_save(GKeyFile *record, const ThResultCache *cache, const ThPlan *plan)
{
    gsize length;
    g_autofree char *text = g_key_file_to_data(record, &length, NULL);

    th_cache_put_sealed(cache, TH_SHELF_PROGRAMS, name_of(plan), text, length);
}

char *th_record_group(const ThRoutine *routine)
{
    g_autofree char *name = g_strconcat(routine->name, routine->variant, NULL);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);

    return g_strconcat("routine ", escaped, NULL);
}

GPtrArray *th_recorded_ingredients(GKeyFile *record, const ThRoutine *routine)
{
    g_autofree char *group = th_record_group(routine);
    g_autoptr(GPtrArray) ingredients = th_ingredients_new();

    return th_ingredients_load(ingredients, record, group, INGREDIENTS_KEY) ? g_steal_pointer(&ingredients)
                                                                            : NULL;
}

static ThArgHistory start_arg(GKeyFile *last, const ThRoutine *routine, const ThDeclaration *arg)
{
    g_autofree char *group = th_record_group(routine);
    g_autofree char *key = g_strconcat("values-", arg->name, NULL);
    g_autofree char *text = g_key_file_get_value(last, group, key, NULL);
    ThArgHistory history = {text ? g_array_new(FALSE, FALSE, sizeof(guint32)) : NULL,
                            g_array_new(FALSE, FALSE, sizeof(guint32))};
    gsize bytes = 0;

    if (text) {
        g_autofree guchar *values = g_base64_decode(text, &bytes);
        g_array_append_vals(history.last, values, (guint)(bytes / sizeof(guint32)));
    }
    return history;
}

ThRunHistory *th_run_history_new(const char *cache, const ThCodes *codes)
{
    const ThPlan *plan = codes->plan;
    ThRunHistory *history = g_new(ThRunHistory, 1);

    *history = (ThRunHistory){codes, th_program_record_load(cache, plan),
                              g_new0(ThStepHistory, plan->steps->len + 1),
                              g_new(ThArgHistory *, plan->n_routines + 1)};
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        history->args[routine->number] = g_new(ThArgHistory, routine->n_args + 1);
        for (int i = 0; i < routine->n_args; i++)
            history->args[routine->number][i] = start_arg(history->last, routine, &routine->args[i]);
    }
    return history;
}

void th_run_history_free(ThRunHistory *history)
{
    const ThPlan *plan = history->codes->plan;

    for (int i = 0; i < plan->n_routines; i++) {
        for (ThArgHistory *arg = history->args[i]; arg < history->args[i] + plan->routines[i].n_args; arg++) {
            g_clear_pointer(&arg->last, g_array_unref);
            g_array_unref(arg->seen);
        }
        g_free(history->args[i]);
    }
    for (guint i = 0; i <= plan->steps->len; i++)
        g_free(history->steps[i].has_new_values);
    g_free(history->args);
    g_free(history->steps);
    g_key_file_unref(history->last);
    g_free(history);
}

static int compare_values(const void *a, const void *b)
{
    return (*(const guint32 *)a > *(const guint32 *)b) - (*(const guint32 *)a < *(const guint32 *)b);
}

void th_run_history_note(const ThStep *step, ThFate fate, const ThDigest *args, void *data)
{
    ThRunHistory *history = data;
    ThStepHistory *tally = &history->steps[step->number];

    tally->fates[fate]++;
    if (!tally->has_new_values)
        tally->has_new_values = g_new0(bool, step->routine->n_args + 1);
    for (int i = 0; args && i < step->routine->n_args; i++) {
        ThArgHistory *arg = &history->args[step->routine->number][i];
        guint32 value = (guint32)args[i].words[0];
        if (arg->seen->len <= MOST_VALUES &&
            (arg->seen->len == 0 || g_array_index(arg->seen, guint32, arg->seen->len - 1) != value))
            g_array_append_val(arg->seen, value);
        if (fate != TH_FATE_REUSED && arg->last)
            tally->has_new_values[i] |= !g_array_binary_search(arg->last, &value, compare_values, NULL);
    }
}

static void record_routine(ThRunHistory *history, const ThRoutine *routine, GKeyFile *record)
{
    g_autofree char *group = th_record_group(routine);
    const ThRecipe *recipe = th_codes_recipe(history->codes, routine);

    g_key_file_remove_group(record, group, NULL);
    if (!recipe)
        return;
    th_ingredients_save(recipe->ingredients, record, group, INGREDIENTS_KEY);
    for (int i = 0; i < routine->n_args; i++) {
        GArray *seen = history->args[routine->number][i].seen;
        g_autofree char *key = g_strconcat("values-", routine->args[i].name, NULL);
        if (seen->len == 0 || seen->len > MOST_VALUES)
            continue;
        g_array_sort(seen, compare_values);
        g_autofree char *text = g_base64_encode((const guchar *)seen->data, seen->len * sizeof(guint32));
        g_key_file_set_value(record, group, key, text);
    }
}

GKeyFile *th_run_history_record(ThRunHistory *history)
{
    const ThPlan *plan = history->codes->plan;
    GKeyFile *record = g_key_file_new();
    gsize length;
    g_autofree char *last = g_key_file_to_data(history->last, &length, NULL);
    g_autofree bool *is_recorded = g_new0(bool, plan->n_routines + 1);

    g_key_file_load_from_data(record, last, length, G_KEY_FILE_NONE, NULL);
    for (guint i = 0; i < plan->steps->len; i++) {
        const ThStep *step = plan->steps->pdata[i];
        if (history->steps[step->number].has_new_values && !is_recorded[step->routine->number]) {
            record_routine(history, step->routine, record);
            is_recorded[step->routine->number] = true;
        }
    }
    return record;
}
