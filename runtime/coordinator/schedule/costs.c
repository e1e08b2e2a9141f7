/* Learning how long calls take from those that have returned, and estimating the next. */
#include "coordinator/schedule/costs.h"

#include <math.h>

/* A class that has not been timed in this run counts as long, so that its first calls are spread one to a
 * slot: other values of its scalars may have made it so. */
#define UNTIMED_SECONDS 10e-3
#define LEAST_SECONDS 1e-7
/* Means are of about this many of the latest calls. */
#define HOST_MEMORY 8
#define CLASS_MEMORY 16
/* How much hosts are expected to differ from their priors, as a squared coefficient of variation. */
#define HOST_SPREAD 0.5
/* A host that was slow may get no more calls to show that it has recovered. So its timings lapse, after so
 * long that trying it again costs little. */
#define LAPSE_CALLS 20
#define LAPSE_SECONDS 1
/* A host with no timings is taken to be this much faster than the best one suggests. The hope fades with each
 * that is tried, or a chain of calls would tour the whole pool. */
#define HOPE 0.1

ThCosts *th_costs_new(int n_routines, int n_hosts)
{
    ThCosts *costs = g_new(ThCosts, 1);

    *costs =
        (ThCosts){n_routines, n_hosts, g_new(double, n_hosts), g_new0(double, (gsize)n_routines *n_hosts),
                  .classes = g_malloc0_n(n_routines, sizeof *costs->classes)};
    for (int host = 0; host < n_hosts; host++)
        costs->speeds[host] = 1;
    return costs;
}

void th_costs_free(ThCosts *costs)
{
    for (int routine = 0; routine < costs->n_routines; routine++) {
        for (int size = 0; size < TH_N_SIZE_CLASSES; size++)
            g_free(costs->classes[routine][size]);
    }
    g_free(costs->classes);
    g_free(costs->given);
    g_free(costs->speeds);
    g_free(costs);
}

/* Times are put on the scale of the stated costs by the hosts that have both, or best by the fixed ones. */
static double seconds_per_cost(const ThCosts *costs, int routine, const double *seconds)
{
    double sums[2] = {0};
    int counts[2] = {0};

    for (int host = 0; host < costs->n_hosts; host++) {
        bool is_fixed = *th_costs_given(costs, routine, host) > 0;
        if (seconds[host] > 0 && isfinite(th_costs_stated(costs, routine, host))) {
            sums[is_fixed] += seconds[host] / th_costs_stated(costs, routine, host);
            counts[is_fixed]++;
        }
    }
    return counts[true] > 0 ? sums[true] / counts[true] : counts[false] > 0 ? sums[false] / counts[false] : 0;
}

void th_costs_recall(ThCosts *costs, int routine, int size_class, const double *seconds)
{
    ThCostClass *class = g_malloc0(sizeof *class + (size_t)costs->n_hosts * sizeof(ThHostCost));
    double scale = seconds_per_cost(costs, routine, seconds);
    double least = G_MAXDOUBLE;

    for (int host = 0; host < costs->n_hosts; host++) {
        ThHostCost *cost = &class->hosts[host];
        cost->is_fixed = costs->is_static || *th_costs_given(costs, routine, host) > 0;
        cost->prior = !cost->is_fixed && seconds[host] > 0 ? seconds[host] / scale
                                                           : th_costs_stated(costs, routine, host);
        class->best_host = cost->prior < least ? host : class->best_host;
        least = MIN(least, cost->prior);
    }
    for (int host = 0; host < costs->n_hosts; host++)
        class->hosts[host].prior /= least;
    class->unit = MAX(scale * least, UNTIMED_SECONDS);
    class->spread = 1;
    g_free(costs->classes[routine][size_class]);
    costs->classes[routine][size_class] = class;
}

/* A new class starts from the nearest in size, as if time were proportional to it. */
static void add_class(ThCosts *costs, int routine, int size_class)
{
    ThCostClass *const *classes = costs->classes[routine];
    g_autofree double *seconds = g_new0(double, costs->n_hosts);
    int nearest = -1;

    for (int other = 0; other < TH_N_SIZE_CLASSES; other++) {
        if (classes[other] && (nearest < 0 || ABS(other - size_class) < ABS(nearest - size_class)))
            nearest = other;
    }
    for (int host = 0; nearest >= 0 && host < costs->n_hosts; host++)
        seconds[host] = ldexp(th_cost_estimate(classes[nearest], host, 0), MIN(size_class - nearest, 2));
    th_costs_recall(costs, routine, size_class, seconds);
}

void th_costs_forbid(ThCosts *costs, int routine, int host)
{
    *th_costs_given(costs, routine, host) = INFINITY;
    for (int size = 0; size < TH_N_SIZE_CLASSES; size++) {
        if (costs->classes[routine][size])
            costs->classes[routine][size]->hosts[host] = (ThHostCost){INFINITY, .is_fixed = true};
    }
}

ThCostClass *th_costs_class(ThCosts *costs, int routine, guint64 bytes)
{
    int size_class = bytes == 0 ? 0 : MIN(64 - __builtin_clzll(bytes), TH_N_SIZE_CLASSES - 1);

    if (!costs->classes[routine][size_class])
        add_class(costs, routine, size_class);
    return costs->classes[routine][size_class];
}

static bool has_lapsed(const ThHostCost *cost, double now)
{
    return now - cost->last_timed > LAPSE_SECONDS + LAPSE_CALLS * cost->mean;
}

static double timed_estimate(const ThCostClass *class, const ThHostCost *cost)
{
    double expected = class->unit * cost->prior;
    double trust = cost->weight / (cost->weight + class->spread / HOST_SPREAD);

    return expected + trust * (cost->mean - expected);
}

double th_cost_estimate(const ThCostClass *class, int host, double now)
{
    const ThHostCost *cost = &class->hosts[host];
    double expected = class->unit * cost->prior;

    if (cost->is_fixed || class->weight == 0)
        return expected;
    if (cost->weight > 0 && !has_lapsed(cost, now))
        return timed_estimate(class, cost);
    /* A host that is never tried could never show that it is the fastest. */
    const ThHostCost *best = &class->hosts[class->best_host];
    double hope = HOPE / class->n_hosts_timed / class->n_hosts_timed;
    return MIN(expected, (1 - hope) * timed_estimate(class, best) / best->prior * cost->prior);
}

static void average(double *mean, double *weight, double sample, double memory)
{
    *weight = MIN(*weight + 1, memory);
    *mean += (sample - *mean) / *weight;
}

void th_cost_learn(ThCostClass *class, int host, double seconds, double now)
{
    ThHostCost *cost = &class->hosts[host];

    seconds = MAX(seconds, LEAST_SECONDS);
    class->n_hosts_timed += cost->weight == 0;
    if (has_lapsed(cost, now))
        cost->weight = 0;
    if (cost->weight > 0) {
        double deviation = 2 * (seconds - cost->mean) / (seconds + cost->mean);
        average(&class->spread, &class->spread_weight, deviation * deviation, CLASS_MEMORY);
    }
    average(&cost->mean, &cost->weight, seconds, HOST_MEMORY);
    cost->last_timed = now;
    class->n_timed++;

    const ThHostCost *best = &class->hosts[class->best_host];
    if (best->weight == 0 || cost->mean / cost->prior < best->mean / best->prior)
        class->best_host = host;

    if (cost->is_fixed && !class->is_anchored)
        class->weight = 0;
    class->is_anchored |= cost->is_fixed;
    if (cost->is_fixed == class->is_anchored)
        average(&class->unit, &class->weight, seconds / cost->prior, CLASS_MEMORY);
}
