#include "hosts/lineup.h"

#include "pool/measurements.h"

#include <glib/gi18n.h>
#include <math.h>

static const ThStation *station_at(const ThLineup *lineup, int host)
{
    return lineup->stations->pdata[host];
}

static void find_links(ThLineup *lineup, GKeyFile *map)
{
    lineup->links = g_new(ThLinkSpec, (gsize)lineup->n_hosts * lineup->n_hosts);
    for (int pair = 0; pair < lineup->n_hosts * lineup->n_hosts; pair++) {
        const ThStation *from = station_at(lineup, pair / lineup->n_hosts),
                        *to = station_at(lineup, pair % lineup->n_hosts);
        if (!map || !th_map_get_link(map, from->host, to->host, &lineup->links[pair]))
            lineup->links[pair] = th_usual_link(g_strcmp0(from->machine, to->machine) == 0);
    }
}

static void find_speeds(const ThLineup *lineup, GKeyFile *map)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();

    for (int host = 0; host < lineup->n_hosts; host++)
        g_ptr_array_add(hosts, (ThPoolHost *)station_at(lineup, host)->host);
    th_relative_speeds(map, hosts, lineup->costs->speeds);
}

static bool find_costs(const ThLineup *lineup, const ThRoutine *routine)
{
    bool has_host = false;

    for (int host = 0; host < lineup->n_hosts; host++) {
        const ThStation *station = station_at(lineup, host);
        const double *cost = g_hash_table_lookup(station->host->costs, routine->name);
        double *given = th_costs_given(lineup->costs, routine->number, host);
        *given = station->slots == 0 || station->build->omits[routine->number] ? INFINITY : cost ? *cost : 0;
        has_host |= isfinite(*given);
    }
    return has_host || routine->local || !routine->called;
}

static void recall(const ThLineup *lineup, const ThRoutine *routine)
{
    g_autofree double *seconds = g_new(double, lineup->n_hosts);

    for (int size = 0; size < TH_N_SIZE_CLASSES; size++) {
        if (!th_timings_have(lineup->timings, routine->name, size))
            continue;
        for (int host = 0; host < lineup->n_hosts; host++)
            seconds[host] =
                th_timings_get(lineup->timings, routine->name, size, station_at(lineup, host)->host);
        th_costs_recall(lineup->costs, routine->number, size, seconds);
    }
}

ThLineup *th_lineup_new(const ThDeployment *deployment, bool uses_measurements, GError **error)
{
    const ThPlan *plan = deployment->plan;
    g_autoptr(ThLineup) lineup = g_new(ThLineup, 1);
    GPtrArray *stations = th_deployment_working(deployment);
    int n_hosts = (int)stations->len;
    g_autoptr(GKeyFile) map = uses_measurements && n_hosts > 1 ? th_map_load() : NULL;

    *lineup = (ThLineup){plan,
                         stations,
                         n_hosts,
                         g_new(ThHostSpec, n_hosts),
                         th_costs_new(plan->n_routines, n_hosts),
                         .timings = map ? th_timings_load(plan->path) : NULL};
    lineup->costs->is_static = !uses_measurements;
    for (int host = 0; host < n_hosts; host++) {
        const ThStation *station = station_at(lineup, host);
        lineup->hosts[host] =
            (ThHostSpec){station->host->name, station->toolchain.architecture,
                         station->slots,      station->shares_cores,
                         station->agent,      station->library,
                         station->directory,  station->library ? station->build->library->path : NULL,
                         station->machine};
    }
    find_links(lineup, map);
    find_speeds(lineup, map);
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (!find_costs(lineup, routine)) {
            th_refuse(error,
                      _("%s:%d: error: no host may run routine '%s': each gives it the cost 'never', cannot "
                        "build it or is left out"),
                      routine->declared_in, routine->line, routine->name);
            return NULL;
        }
        if (lineup->timings && routine->called)
            recall(lineup, routine);
    }
    return g_steal_pointer(&lineup);
}

/* A host that got no calls, perhaps for having once been loaded, is remembered as less slow each time. */
static void remember_class(const ThLineup *lineup, const char *routine, int size, const ThCostClass *class)
{
    for (int host = 0; host < lineup->n_hosts; host++) {
        const ThPoolHost *described = station_at(lineup, host)->host;
        const ThHostCost *cost = &class->hosts[host];
        if (cost->weight > 0)
            th_timings_set(lineup->timings, routine, size, described,
                           cost->is_fixed ? cost->mean : th_cost_estimate(class, host, 0));
        else if (!cost->is_fixed && th_timings_get(lineup->timings, routine, size, described) > 0)
            th_timings_set(lineup->timings, routine, size, described, class->unit * sqrt(cost->prior));
    }
}

void th_lineup_remember(const ThLineup *lineup)
{
    if (!lineup->timings)
        return;
    for (int routine = 0; routine < lineup->plan->n_routines; routine++) {
        for (int size = 0; size < TH_N_SIZE_CLASSES; size++) {
            const ThCostClass *class = lineup->costs->classes[routine][size];
            if (class && class->weight > 0)
                remember_class(lineup, lineup->plan->routines[routine].name, size, class);
        }
    }
    th_timings_save(lineup->timings, lineup->plan->path);
}

void th_lineup_free(ThLineup *lineup)
{
    g_clear_pointer(&lineup->timings, g_key_file_unref);
    g_ptr_array_unref(lineup->stations);
    th_costs_free(lineup->costs);
    g_free(lineup->links);
    g_free(lineup->hosts);
    g_free(lineup);
}
