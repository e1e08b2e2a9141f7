/* Granting each routine its needs before a run, and counting out the hosts' quotas. */
#include "coordinator/schedule/needs.h"

#include <glib/gi18n.h>
#include <math.h>

static char *describe_shortage(ThNeeds needs, ThNeeds most)
{
    g_autofree char *needed = g_format_size_full((guint64)needs.memory, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *largest = g_format_size_full((guint64)most.memory, G_FORMAT_SIZE_IEC_UNITS);

    if (needs.memory > most.memory)
        return g_strdup_printf(_("it needs %s of memory, and no host has more than %s"), needed, largest);
    if (needs.gpus > most.gpus)
        return g_strdup_printf(ngettext("it needs %d GPU, and the most that a host has is %d",
                                        "it needs %d GPUs, and the most that a host has is %d",
                                        (unsigned long)needs.gpus),
                               needs.gpus, most.gpus);
    return g_strdup_printf(_("no host has both its GPUs and its %s of memory"), needed);
}

char *th_grant_needs(ThNeeds *needs, int routine, ThCosts *costs, const ThHostSpec *hosts, int serial_cores)
{
    ThNeeds most = {0};

    for (int host = 0; host < costs->n_hosts; host++) {
        double *cost = th_costs_given(costs, routine, host);
        if (isinf(*cost))
            continue;
        most.memory = MAX(most.memory, hosts[host].memory);
        most.gpus = MAX(most.gpus, hosts[host].n_gpus);
        if (th_count_fitting(*needs, th_host_means(&hosts[host])) == 0)
            *cost = INFINITY;
        else
            most.cores = MAX(most.cores, MAX(hosts[host].slots, serial_cores));
    }
    if (most.cores == 0)
        return describe_shortage(*needs, most);
    needs->cores = MIN(needs->cores, most.cores);
    for (int host = 0; host < costs->n_hosts; host++) {
        if (MAX(hosts[host].slots, serial_cores) < needs->cores)
            *th_costs_given(costs, routine, host) = INFINITY;
    }
    return NULL;
}

void th_quotas_init(ThQuotas *quotas, const ThRunOptions *options)
{
    int n_routines = options->costs->n_routines;

    *quotas = (ThQuotas){options, .waiting = g_new0(GQueue, n_routines + 1)};
    if (!options->needs)
        return;
    quotas->n_left = g_new(int, (gsize)n_routines * options->n_hosts);
    quotas->has_quota = g_new0(bool, n_routines);
    for (int routine = 0; routine < n_routines; routine++) {
        ThNeeds needs = options->needs[routine];
        for (int host = 0; host < options->n_hosts; host++) {
            ThNeeds means = th_host_means(&options->hosts[host]);
            int count = th_count_fitting(needs, means);
            bool is_scarce = count > 0 && count < th_count_fitting((ThNeeds){needs.cores}, means);
            quotas->n_left[routine * options->n_hosts + host] = count;
            quotas->has_quota[routine] |= is_scarce || (options->hosts[host].is_supplied && needs.memory > 0);
        }
    }
}

void th_quotas_renew(ThQuotas *quotas, int host)
{
    const ThRunOptions *options = quotas->options;

    for (int routine = 0; quotas->n_left && routine < options->costs->n_routines; routine++)
        quotas->n_left[routine * options->n_hosts + host] =
            th_count_fitting(options->needs[routine], th_host_means(&options->hosts[host]));
}

void th_quotas_clear(ThQuotas *quotas)
{
    g_free(quotas->n_left);
    g_free(quotas->waiting);
    g_free(quotas->has_quota);
}
