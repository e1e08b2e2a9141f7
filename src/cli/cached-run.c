/* Joining a run to its codes and its history. */
#include "cli/cached-run.h"

#include "reuse/explanation.h"
#include "reuse/outlook.h"

#include <glib/gi18n.h>

struct ThCachedRun {
    ThReuseOptions options;
    ThCodes *codes;
    ThRunHistory *history;
    GArray *explanations;
};

ThCachedRun *th_cached_run_new(const ThResultCache *cache, const ThDeployment *deployment,
                               const ThRunOptions *options)
{
    ThCachedRun *cached = g_new(ThCachedRun, 1);

    *cached = (ThCachedRun){{cache}, th_codes_new(deployment, options)};
    return cached;
}

void th_cached_run_start(ThCachedRun *cached, const ThPoolModel *pool, ThRunOptions *options,
                         GString *warnings)
{
    const ThResultCache *cache = cached->options.cache;

    th_codes_assign_to_hosts(cached->codes, pool, warnings);
    cached->history = th_run_history_new(cache->directory, cached->codes);
    cached->options = (ThReuseOptions){cache, cached->codes->codes, cached->codes->watched,
                                       th_run_history_note, cached->history};
    options->reuse = &cached->options;
}

void th_cached_run_finish(ThCachedRun *cached, const ThBindingOptions *binding, bool has_succeeded,
                          ThConsole *console)
{
    g_autoptr(GKeyFile) record = th_run_history_record(cached->history);

    th_record_for_outlook(record, cached->history, (ThGivenInputs){binding->values, binding->inputs},
                          has_succeeded);
    th_program_record_save(record, cached->options.cache, cached->codes->plan);
    if (!console)
        return;
    console->explanations = cached->explanations = th_explain_run(cached->history);
    for (guint i = 0; i < cached->explanations->len; i++) {
        const ThExplanation *explanation = &g_array_index(cached->explanations, ThExplanation, i);
        int64_t n_calls = explanation->n_made + explanation->n_reused;
        fprintf(stderr,
                ngettext("node '%s' made %'jd of %'jd call: %s\n", "node '%s' made %'jd of %'jd calls: %s\n",
                         (unsigned long)n_calls),
                explanation->node, (intmax_t)explanation->n_made, (intmax_t)n_calls, explanation->why);
    }
    if (cached->explanations->len == 0)
        fputs(_("No call was made.\n"), stderr);
}

void th_cached_run_free(ThCachedRun *cached)
{
    g_clear_pointer(&cached->explanations, g_array_unref);
    g_clear_pointer(&cached->history, th_run_history_free);
    th_codes_free(cached->codes);
    g_free(cached);
}
