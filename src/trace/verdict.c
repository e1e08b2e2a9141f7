/* Choosing a run's bottleneck from its figures, and wording it. */
#include "trace/verdict.h"

#include <glib/gi18n.h>

/* Slots this busy, or a critical path this long against the run, leave little else to mend. */
#define NEARLY_ALL 0.8
/* Above a half, which is what one call too many for the slots gives. */
#define MOST_OF_THE_RUN 0.67
/* The runtime needs some microseconds for a call, and some tens of them where hosts must talk. */
#define SHORT_CALL 200000

static const char *most_critical_node(const ThAnalysis *analysis, const ThTrace *trace)
{
    const ThStepTime *steps = (ThStepTime *)analysis->steps->data;
    guint most = 0;

    for (guint step = 1; step < analysis->steps->len; step++)
        most = steps[step].critical_time > steps[most].critical_time ? step : most;
    return th_trace_step(trace, (int)most)->id;
}

static const char *most_moved_variable(const ThTrace *trace)
{
    g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const char *most = "";
    int64_t most_bytes = 0;

    for (int i = 0; i < (int)trace->transfers->len; i++) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, i);
        int64_t *total = g_hash_table_lookup(totals, transfer->variable);
        if (!total)
            g_hash_table_insert(totals, (void *)transfer->variable, total = g_new0(int64_t, 1));
        if ((*total += transfer->bytes) > most_bytes) {
            most_bytes = *total;
            most = transfer->variable;
        }
    }
    return most;
}

static bool is_fine_grained(const ThAnalysis *analysis)
{
    return analysis->work / MAX(analysis->calls, 1) < SHORT_CALL;
}

static ThBottleneck find_bottleneck(const ThAnalysis *analysis)
{
    ThTime greatest_loss =
        MAX(MAX(analysis->lost_to_transfers, analysis->lost_to_overhead), analysis->lost_to_waiting);
    double path_share = (double)analysis->critical_path / (double)analysis->elapsed;

    if (path_share >= NEARLY_ALL)
        return TH_BOTTLENECK_CRITICAL_PATH;
    if (analysis->speedup >= NEARLY_ALL * analysis->n_slots)
        return TH_BOTTLENECK_SLOTS;
    if (greatest_loss == analysis->lost_to_transfers && analysis->bytes_between_hosts > 0)
        return TH_BOTTLENECK_TRANSFERS;

    /* Slots wait through the gaps in a chain too, and where the chain is short the gaps are the cause. */
    if (greatest_loss == analysis->lost_to_waiting && path_share >= MOST_OF_THE_RUN)
        return TH_BOTTLENECK_CRITICAL_PATH;
    if (analysis->lost_to_transfers > analysis->lost_to_overhead && analysis->parallelism < analysis->n_slots)
        return TH_BOTTLENECK_TRANSFERS;
    if (is_fine_grained(analysis))
        return TH_BOTTLENECK_OVERHEAD;
    if (analysis->lost_to_waiting >= analysis->lost_to_transfers + analysis->lost_to_overhead)
        return TH_BOTTLENECK_IMBALANCE;
    return analysis->lost_to_transfers > analysis->lost_to_overhead ? TH_BOTTLENECK_TRANSFERS
                                                                    : TH_BOTTLENECK_OVERHEAD;
}

static char *word_verdict(const ThAnalysis *analysis, const ThTrace *trace)
{
    double percent = 100 / ((double)analysis->elapsed * analysis->n_slots);
    double busy = MIN((double)analysis->work * percent, 100);
    g_autofree char *call = th_format_time(analysis->work / MAX(analysis->calls, 1));
    g_autofree char *bytes = g_format_size((guint64)analysis->bytes_between_hosts);

    switch (analysis->bottleneck) {
    case TH_BOTTLENECK_SLOTS:
        return g_strdup_printf(
            _("The pool is the limit: its slots were %.0f%% busy, and with more of them this "
              "graph could reach a speed-up of %.1f."),
            busy, analysis->parallelism);
    case TH_BOTTLENECK_CRITICAL_PATH:
        return g_strdup_printf(
            _("The critical path, mostly node '%s', is the limit: it takes %.0f%% of the run, "
              "so no pool can give a speed-up above %.1f."),
            most_critical_node(analysis, trace),
            MIN(100 * (double)analysis->critical_path / (double)analysis->elapsed, 100),
            analysis->parallelism);
    case TH_BOTTLENECK_TRANSFERS:
        if (trace->transfers->len == 0)
            return g_strdup_printf(_("Files are the limit: slots spent %.0f%% of their time waiting for "
                                     "arrays to be read or written."),
                                   (double)analysis->lost_to_transfers * percent);
        return g_strdup_printf(
            _("Transfers are the limit: slots spent %.0f%% of their time waiting for %s to "
              "travel, mostly of '%s'."),
            (double)analysis->lost_to_transfers * percent, bytes, most_moved_variable(trace));
    case TH_BOTTLENECK_OVERHEAD:
        if (!is_fine_grained(analysis))
            return g_strdup_printf(
                _("Overhead is the limit: for %.0f%% of their time, slots ran no routine though one was "
                  "ready. "
                  "It may have been queued elsewhere, or the slots may outnumber the cores."),
                (double)analysis->lost_to_overhead * percent);
        return g_strdup_printf(
            _("The calls are too short: at %s each, handing them out takes so long that the "
              "slots were only %.0f%% busy."),
            call, busy);
    default:
        return g_strdup_printf(
            _("The work was spread unevenly: slots stood idle for %.0f%% of their time while "
              "calls ran elsewhere, and none was ready."),
            (double)analysis->lost_to_waiting * percent);
    }
}

void th_give_verdict(ThAnalysis *analysis, const ThTrace *trace)
{
    analysis->bottleneck = analysis->speedup > 0 ? find_bottleneck(analysis) : TH_BOTTLENECK_NONE;
    analysis->verdict =
        analysis->speedup > 0 ? word_verdict(analysis, trace) : g_strdup(_("No routine has run."));
    if (trace->absences->len > 0) {
        g_autofree char *first = analysis->verdict;
        analysis->verdict =
            g_strdup_printf(_("%s The slots of a batch job count as idle while it was not running."), first);
    }
    if (trace->rollbacks->len == 0)
        return;
    g_autofree char *verdict = analysis->verdict;
    analysis->verdict = g_strdup_printf(
        ngettext("%s A host was lost, so the figures include work done twice.",
                 "%s Hosts were lost, so the figures include work done twice.", trace->losses->len),
        verdict);
}
