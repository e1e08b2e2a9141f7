/* Putting a node's tally, and the differences from the last record, into words. */
#include "reuse/explanation.h"

#include <glib/gi18n.h>

#define MOST_NAMED 5

static bool is_among(const ThIngredient *ingredient, const GPtrArray *ingredients)
{
    for (guint i = 0; i < ingredients->len; i++) {
        const ThIngredient *other = ingredients->pdata[i];
        if (g_str_equal(other->name, ingredient->name) &&
            th_digests_are_equal(other->digest, ingredient->digest))
            return true;
    }
    return false;
}

static void name_missing(const GPtrArray *from, const GPtrArray *in, GPtrArray *names)
{
    for (guint i = 0; i < from->len; i++) {
        g_autofree char *name = is_among(from->pdata[i], in) ? NULL : th_describe_ingredient(from->pdata[i]);
        if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
}

static char *join_names(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", (const char *)names->pdata[i]);
    return g_string_free(g_string_append(text, names->len > MOST_NAMED ? ", …" : ""), FALSE);
}

char *th_describe_changes(const GPtrArray *before, const GPtrArray *now, bool are_all)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    name_missing(now, before, names);
    if (are_all)
        name_missing(before, now, names);
    g_autofree char *list = join_names(names);
    return names->len > 0 ? g_strdup_printf(_("there is a change in %s"), list) : NULL;
}

static char *describe_new_values(const ThRoutine *routine, const ThStepHistory *tally)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (int i = 0; i < routine->n_args; i++) {
        if (tally->has_new_values[i])
            g_ptr_array_add(names, g_strdup_printf("'%s'", routine->args[i].name));
    }
    g_autofree char *list = join_names(names);
    return names->len > 0
               ? g_strdup_printf(
                     ngettext("its arg %s has new values", "its args %s have new values", names->len), list)
               : NULL;
}

/* For calls that are now kept, and were not before. */
static char *describe_misses(const ThRunHistory *history, const ThStep *step, const ThRecipe *recipe)
{
    g_autoptr(GPtrArray) before = th_recorded_ingredients(history->last, step->routine);
    char *why = before ? th_describe_changes(before, recipe->ingredients, true)
                       : g_strdup_printf(_("this program has not run '%s' with this cache before"),
                                         step->routine->name);

    why = why ? why : describe_new_values(step->routine, &history->steps[step->number]);
    return why ? why : g_strdup(_("the cache had no result for these values of its args"));
}

const char *th_describe_fate(ThFate fate)
{
    static const char *const reasons[TH_N_FATES] = {
        [TH_FATE_MENDED] = N_("what the cache had was damaged"),
        [TH_FATE_SHORT] = N_("calls of less than 20 ms are not kept"),
        [TH_FATE_BULKY] = N_("keeping its outputs would take longer than a call"),
        [TH_FATE_FAILED] = N_("calls that fail are not kept"),
        [TH_FATE_PROBED] = N_("it has a probe"),
        [TH_FATE_UNKNOWN] = N_("its results could not be kept"),
    };

    return _(reasons[fate]);
}

static char *explain_step(const ThRunHistory *history, const ThStep *step)
{
    const int64_t *fates = history->steps[step->number].fates;
    const ThRecipe *recipe = th_codes_recipe(history->codes, step->routine);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!recipe)
        return g_strdup_printf(_("routine '%s' is not pure"), step->routine->name);
    if (recipe->doubt)
        return g_strdup(recipe->doubt);
    for (int fate = TH_FATE_KEPT; fate < TH_N_FATES; fate++) {
        g_autofree char *why = fates[fate] == 0       ? NULL
                               : fate == TH_FATE_KEPT ? describe_misses(history, step, recipe)
                                                      : g_strdup(th_describe_fate((ThFate)fate));
        if (why)
            g_strv_builder_add(builder, why);
    }
    g_auto(GStrv) all = g_strv_builder_end(builder);
    return g_strjoinv("; ", all);
}

static void clear_explanation(void *data)
{
    g_free(((ThExplanation *)data)->node);
    g_free(((ThExplanation *)data)->why);
}

GArray *th_explain_run(const ThRunHistory *history)
{
    const GPtrArray *steps = history->codes->plan->steps;
    GArray *explanations = g_array_new(FALSE, FALSE, sizeof(ThExplanation));

    g_array_set_clear_func(explanations, clear_explanation);
    for (guint i = 0; i < steps->len; i++) {
        const ThStep *step = steps->pdata[i];
        const int64_t *fates = history->steps[step->number].fates;
        int64_t n_made = 0;
        for (int fate = TH_FATE_KEPT; fate < TH_N_FATES; fate++)
            n_made += fates[fate];
        if (n_made > 0)
            g_array_append_vals(explanations,
                                &(ThExplanation){th_step_full_id(step), explain_step(history, step), n_made,
                                                 fates[TH_FATE_REUSED]},
                                1);
    }
    return explanations;
}
