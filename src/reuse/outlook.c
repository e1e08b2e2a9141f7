/* A change starts at an input, a routine or a step, and spreads to the steps that read what those write. */
#include "reuse/outlook.h"

#include "arrays/locations.h"
#include "model/paths.h"
#include "reuse/explanation.h"
#include "reuse/signatures.h"

#include <glib/gi18n.h>
#include <glob.h>

#define INPUTS "inputs"
#define STEPS "steps"
#define WRITERS "writers"
#define SETTINGS_KEY "settings"

static const char *find_given(char **items, const char *name)
{
    for (; items && *items; items++) {
        if (g_str_has_prefix(*items, name) && (*items)[strlen(name)] == '=')
            return *items + strlen(name) + 1;
    }
    return NULL;
}

/* Dates will do here, since a change of inputs only makes a node one that may run. */
static char *describe_input(const ThPlan *plan, const ThDeclaration *arg, ThGivenInputs inputs)
{
    const char *value = find_given(inputs.values, arg->name), *file = find_given(inputs.files, arg->name);
    g_autoptr(GString) text = g_string_new(value ? value : file ? file : arg->default_text);
    g_autofree char *usual = !value && !file && arg->type > TH_STRING && arg->default_text
                                 ? th_path_from(plan->path, arg->default_text)
                                 : NULL;
    glob_t found = {0};
    struct stat status;

    if (file || usual) {
        g_auto(ThLocationInFile) location = th_split_location(file ? file : usual);
        g_autofree char *pattern = g_canonicalize_filename(location.path, file ? inputs.directory : NULL);
        glob(pattern, GLOB_NOCHECK, NULL, &found);
    }
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (stat(found.gl_pathv[i], &status) == 0)
            g_string_append_printf(text, " %jd %jd", (intmax_t)status.st_size,
                                   (intmax_t)th_time_modified(&status));
    }
    globfree(&found);
    return th_digest_format(th_digest_of_text(text->str), g_malloc(TH_DIGEST_TEXT_BYTES));
}

static bool is_recorded_as(GKeyFile *record, const char *group, const char *key, const char *value)
{
    g_autofree char *recorded = g_key_file_get_value(record, group, key, NULL);

    return g_strcmp0(recorded, value) == 0;
}

static void count_writers(const ThPlan *plan, GKeyFile *counts)
{
    for (guint i = 0; i < plan->sections->len; i++) {
        const ThSection *section = plan->sections->pdata[i];
        const char *name = section->variable->name;
        if (section->writes && section->step && g_ascii_isalpha(name[0]))
            g_key_file_set_integer(counts, WRITERS, name,
                                   g_key_file_get_integer(counts, WRITERS, name, NULL) + 1);
    }
}

static ThFate usual_fate(const ThStepHistory *tally)
{
    ThFate usual = TH_FATE_REUSED;

    for (int fate = 0; fate < TH_N_FATES; fate++)
        usual = tally->fates[fate] > tally->fates[usual] ? (ThFate)fate : usual;
    return usual;
}

void th_record_for_outlook(GKeyFile *record, const ThRunHistory *history, ThGivenInputs inputs,
                           bool has_succeeded)
{
    const ThPlan *plan = history->codes->plan;
    char text[TH_DIGEST_TEXT_BYTES];

    g_key_file_remove_group(record, STEPS, NULL);
    g_key_file_remove_group(record, WRITERS, NULL);
    count_writers(plan, record);
    for (int i = 0; i < plan->n_args; i++) {
        g_autofree char *input = describe_input(plan, &plan->args[i], inputs);
        g_key_file_set_value(record, INPUTS, plan->args[i].name, input);
    }
    for (guint i = 0; i < plan->steps->len; i++) {
        const ThStep *step = plan->steps->pdata[i];
        const ThStepHistory *tally = &history->steps[step->number];
        if (step->kind == TH_STEP_CALL && !tally->has_new_values && !has_succeeded)
            continue;
        g_key_file_set_integer(record, STEPS, th_digest_format(th_sign_step(step), text), usual_fate(tally));
        g_autofree char *group = tally->has_new_values ? th_record_group(step->routine) : NULL;
        if (group)
            g_key_file_set_value(record, group, SETTINGS_KEY,
                                 th_digest_format(th_sign_settings(plan, step->routine), text));
    }
}

typedef struct {
    const ThPlan *plan;
    GKeyFile *record;
    char **code_changes;   /* By routine: what has changed, or NULL. */
    GHashTable *variables; /* The set of those whose values may be new from the start. */
    bool *gives_new;       /* By step: what it writes may be new. */
    GArray *outlooks;
} Forecaster;

static char *find_code_change(const Forecaster *forecaster, const ThRoutine *routine, GHashTable *unsaved)
{
    g_autofree char *directory = g_path_get_dirname(forecaster->plan->path);
    g_autofree char *home = g_canonicalize_filename(directory, NULL);
    g_autoptr(GPtrArray) before = th_recorded_ingredients(forecaster->record, routine),
                         now = th_ingredients_new();
    g_autofree char *group = th_record_group(routine);
    char text[TH_DIGEST_TEXT_BYTES];

    if (!before)
        return NULL;
    th_add_declared_ingredients(now, routine);
    for (guint i = 0; i < before->len; i++) {
        const ThIngredient *ingredient = before->pdata[i];
        g_autofree char *path =
            ingredient->kind == TH_INGREDIENT_FILE ? g_canonicalize_filename(ingredient->name, home) : NULL;
        if (path && g_hash_table_contains(unsaved, path))
            th_add_ingredient(now, TH_INGREDIENT_FILE, ingredient->name, (ThDigest){0});
        else if (path)
            th_add_file_ingredient(now, forecaster->plan, path);
    }
    char *change = th_describe_changes(before, now, false);
    if (!change && !is_recorded_as(forecaster->record, group, SETTINGS_KEY,
                                   th_digest_format(th_sign_settings(forecaster->plan, routine), text)))
        return g_strdup(_("there is a change in how it is built or set up"));
    return change;
}

static void find_new_variables(Forecaster *forecaster, ThGivenInputs inputs)
{
    const ThPlan *plan = forecaster->plan;
    g_autoptr(GKeyFile) counts = g_key_file_new();

    count_writers(plan, counts);
    for (guint i = 0; i < plan->sections->len; i++) {
        ThDeclaration *variable = ((const ThSection *)plan->sections->pdata[i])->variable;
        if (g_key_file_get_integer(counts, WRITERS, variable->name, NULL) <
            g_key_file_get_integer(forecaster->record, WRITERS, variable->name, NULL))
            g_hash_table_add(forecaster->variables, variable);
    }
    for (int i = 0; i < plan->n_args; i++) {
        g_autofree char *input = describe_input(plan, &plan->args[i], inputs);
        if (plan->args[i].intent != TH_INTENT_OUT &&
            !is_recorded_as(forecaster->record, INPUTS, plan->args[i].name, input))
            g_hash_table_add(forecaster->variables, &plan->args[i]);
    }
}

/* Takes over the string. The stronger outlook stands, and else the earlier. */
static void foresee(Forecaster *forecaster, const ThStep *step, ThRerun rerun, char *why)
{
    ThOutlook *outlook = &g_array_index(forecaster->outlooks, ThOutlook, step->number);

    if (rerun <= outlook->rerun) {
        g_free(why);
        return;
    }
    g_free(outlook->why);
    *outlook = (ThOutlook){rerun, why};
}

static void examine_step(Forecaster *forecaster, const ThStep *step)
{
    char text[TH_DIGEST_TEXT_BYTES];
    bool is_new =
        !g_key_file_has_key(forecaster->record, STEPS, th_digest_format(th_sign_step(step), text), NULL);
    const char *change = step->kind == TH_STEP_CALL ? forecaster->code_changes[step->routine->number] : NULL;
    int fate = g_key_file_get_integer(forecaster->record, STEPS, text, NULL);

    forecaster->gives_new[step->number] = is_new || change;
    if (step->kind != TH_STEP_CALL)
        return;
    if (!step->routine->pure)
        foresee(forecaster, step, TH_RERUN_SURELY,
                g_strdup_printf(_("routine '%s' is not pure"), step->routine->name));
    else if (change)
        foresee(forecaster, step, TH_RERUN_SURELY, g_strdup(change));
    else if (is_new)
        foresee(forecaster, step, TH_RERUN_SURELY, g_strdup(_("the last run did not make this call")));
    else if (fate >= TH_FATE_SHORT && fate < TH_N_FATES && fate != TH_FATE_PROBED)
        foresee(forecaster, step, TH_RERUN_SURELY, g_strdup(th_describe_fate((ThFate)fate)));
}

static bool may_be_new(const Forecaster *forecaster, const ThStep *step, const ThDeclaration *variable)
{
    const GPtrArray *sections = forecaster->plan->sections;
    bool is_new = g_hash_table_contains(forecaster->variables, variable);

    for (guint i = 0; i < sections->len && !is_new; i++) {
        const ThSection *section = sections->pdata[i];
        is_new = section->variable == variable && section->writes && section->step &&
                 section->step->kind != TH_STEP_ENTRY && forecaster->gives_new[section->step->number] &&
                 th_step_may_follow(step, section->step);
    }
    return is_new;
}

static bool has_change_within(const Forecaster *forecaster, const ThGraph *graph)
{
    for (guint i = 0; i < forecaster->plan->steps->len; i++) {
        const ThStep *step = forecaster->plan->steps->pdata[i];
        if (step->owner->graph == graph && forecaster->gives_new[step->number])
            return true;
    }
    return false;
}

/* Returns whether the step has just been found to be reached by a change. */
static bool spread_to(Forecaster *forecaster, const ThStep *step, const GPtrArray *read)
{
    g_autofree char *why = NULL;

    if (step->kind == TH_STEP_GRAPH && has_change_within(forecaster, step->routine->graph))
        why = g_strdup(_("there is a change in the graph that it calls"));
    for (guint i = 0; i < read->len && !why; i++) {
        if (may_be_new(forecaster, step, read->pdata[i]))
            why =
                g_strdup_printf(_("'%s' may have new values"), ((const ThDeclaration *)read->pdata[i])->name);
    }
    bool is_found = why && !forecaster->gives_new[step->number];

    forecaster->gives_new[step->number] |= why != NULL;
    if (why && (step->kind == TH_STEP_CALL || step->kind == TH_STEP_GRAPH))
        foresee(forecaster, step, TH_RERUN_MAYBE, g_steal_pointer(&why));
    return is_found;
}

static void spread_changes(Forecaster *forecaster)
{
    const GPtrArray *steps = forecaster->plan->steps;
    g_autoptr(GPtrArray) reads = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < steps->len; i++)
        g_ptr_array_add(reads, th_list_step_inputs(steps->pdata[i]));
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (guint i = 0; i < steps->len; i++)
            has_spread |= spread_to(forecaster, steps->pdata[i], reads->pdata[i]);
    }
}

static void clear_outlook(void *outlook)
{
    g_free(((ThOutlook *)outlook)->why);
}

GArray *th_list_outlooks(const char *cache, const ThPlan *plan, ThGivenInputs inputs, GHashTable *unsaved)
{
    g_autoptr(GKeyFile) record = th_program_record_load(cache, plan);

    if (!g_key_file_has_group(record, STEPS))
        return NULL;
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    g_autofree bool *gives_new = g_new0(bool, plan->steps->len + 1);
    Forecaster forecaster = {plan,      record,    NULL,
                             variables, gives_new, g_array_new(FALSE, TRUE, sizeof(ThOutlook))};

    g_array_set_clear_func(g_array_set_size(forecaster.outlooks, plan->steps->len + 1), clear_outlook);
    for (int i = 0; i < plan->n_routines; i++)
        g_ptr_array_add(changes, find_code_change(&forecaster, &plan->routines[i], unsaved));
    forecaster.code_changes = (char **)changes->pdata;
    find_new_variables(&forecaster, inputs);
    for (guint i = 0; i < plan->steps->len; i++)
        examine_step(&forecaster, plan->steps->pdata[i]);
    spread_changes(&forecaster);
    return forecaster.outlooks;
}
