/* Filling in the hosts' costs and links from the pool and from measurements, and saving what a run learns. */
#include "hosts/pool-model.h"

#include "coordinator/schedule/needs.h"
#include "hosts/connections.h"
#include "pool/measurements.h"

#include <glib/gi18n.h>
#include <math.h>

static const ThTarget *target_at(const ThPoolModel *pool_model, int host)
{
    return pool_model->targets->pdata[host];
}

static void find_links(ThPoolModel *pool_model, GKeyFile *map)
{
    pool_model->links = g_new(ThLinkSpec, (gsize)pool_model->n_hosts * pool_model->n_hosts);
    for (int pair = 0; pair < pool_model->n_hosts * pool_model->n_hosts; pair++) {
        const ThTarget *from = target_at(pool_model, pair / pool_model->n_hosts),
                       *to = target_at(pool_model, pair % pool_model->n_hosts);
        if (!map || !th_map_get_link(map, from->host, to->host, &pool_model->links[pair]))
            pool_model->links[pair] = th_usual_link(g_strcmp0(from->machine, to->machine) == 0);
    }
}

static void find_speeds(const ThPoolModel *pool_model, GKeyFile *map)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();

    for (int host = 0; host < pool_model->n_hosts; host++)
        g_ptr_array_add(hosts, (ThPoolHost *)target_at(pool_model, host)->host);
    th_relative_speeds(map, hosts, pool_model->costs->speeds);
}

void th_pool_model_describe(ThPoolModel *pool_model, int host)
{
    const ThTarget *target = target_at(pool_model, host);

    pool_model->hosts[host] = (ThHostSpec){target->host->name,
                                           target->toolchain.architecture,
                                           target->slots,
                                           target->shares_cores,
                                           th_target_works(target) ? target->agent : 0,
                                           target->library,
                                           target->directory,
                                           target->library ? target->build->library->path : NULL,
                                           target->machine,
                                           target->interpreter,
                                           target->memory,
                                           target->gpus,
                                           target->n_gpus,
                                           target->host->kind == TH_HOST_VIRTUAL && !target->emulator,
                                           target->is_streamed ? th_connection_name(target->host) : NULL,
                                           target->is_streamed ? NULL
                                           : target->address   ? target->address
                                                               : pool_model->deployment->master_address,
                                           target->queue != NULL,
                                           th_target_is_away(target),
                                           target->host->idle_seconds};
}

static bool find_costs(const ThPoolModel *pool_model, const ThRoutine *routine)
{
    bool has_host = false;

    for (int host = 0; host < pool_model->n_hosts; host++) {
        const ThTarget *target = target_at(pool_model, host);
        const double *cost = g_hash_table_lookup(target->host->costs, routine->name);
        double *given = th_costs_given(pool_model->costs, routine->number, host);
        *given = target->slots == 0 || th_target_omits(target, routine) ? INFINITY : cost ? *cost : 0;
        has_host |= isfinite(*given);
    }
    return has_host || routine->local || !routine->called;
}

static bool grant_needs(ThPoolModel *pool_model, const ThRoutine *routine, bool is_serial, GString *warnings,
                        GError **error)
{
    if (!th_needs_anything(routine->needs))
        return true;
    if (!pool_model->needs)
        pool_model->needs = g_new0(ThNeeds, pool_model->plan->n_routines);
    ThNeeds *needs = &pool_model->needs[routine->number];
    *needs = routine->needs;
    g_autofree char *shortage =
        routine->called ? th_grant_needs(needs, routine->number, pool_model->costs, pool_model->hosts,
                                         is_serial ? target_at(pool_model, 0)->cores : 0)
                        : NULL;
    if (shortage)
        return th_refuse(error, _("%s:%d: error: routine '%s' fits no host: %s"), routine->declared_in,
                         routine->line, routine->name, shortage);
    if (needs->cores < routine->needs.cores)
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: routine '%s' asks for %d cores, and gets %d, since no host has more slots\n"),
            routine->declared_in, routine->line, routine->name, routine->needs.cores, needs->cores);
    return true;
}

static void recall(const ThPoolModel *pool_model, const ThRoutine *routine)
{
    g_autofree double *seconds = g_new(double, pool_model->n_hosts);

    for (int size = 0; size < TH_N_SIZE_CLASSES; size++) {
        if (!th_timings_have(pool_model->timings, routine->name, size))
            continue;
        for (int host = 0; host < pool_model->n_hosts; host++)
            seconds[host] =
                th_timings_get(pool_model->timings, routine->name, size, target_at(pool_model, host)->host);
        th_costs_recall(pool_model->costs, routine->number, size, seconds);
    }
}

ThPoolModel *th_pool_model_new(const ThDeployment *deployment, const ThRunOptions *options, GString *warnings,
                               GError **error)
{
    bool uses_measurements = options->policy->adapts;
    const ThPlan *plan = deployment->plan;
    g_autoptr(ThPoolModel) pool_model = g_new(ThPoolModel, 1);
    GPtrArray *targets = th_deployment_working(deployment);
    int n_hosts = (int)targets->len;
    g_autoptr(GKeyFile) map = uses_measurements && n_hosts > 1 ? th_map_load() : NULL;

    *pool_model = (ThPoolModel){deployment,
                                plan,
                                targets,
                                n_hosts,
                                g_new(ThHostSpec, n_hosts),
                                th_costs_new(plan->n_routines, n_hosts),
                                .timings = map ? th_timings_load(plan->path) : NULL};
    pool_model->costs->is_static = !uses_measurements;
    for (int host = 0; host < n_hosts; host++)
        th_pool_model_describe(pool_model, host);
    find_links(pool_model, map);
    find_speeds(pool_model, map);
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (!find_costs(pool_model, routine)) {
            th_refuse(error,
                      _("%s:%d: error: no host may run routine '%s': each gives it the cost 'never', cannot "
                        "build it or is left out"),
                      routine->declared_in, routine->line, routine->name);
            return NULL;
        }
        if (!grant_needs(pool_model, routine, options->serial, warnings, error))
            return NULL;
        if (pool_model->timings && routine->called)
            recall(pool_model, routine);
    }
    return g_steal_pointer(&pool_model);
}

/* A host that got no calls, perhaps for having once been loaded, is remembered as less slow each time. */
static void remember_class(const ThPoolModel *pool_model, const char *routine, int size,
                           const ThCostClass *class)
{
    for (int host = 0; host < pool_model->n_hosts; host++) {
        const ThPoolHost *described = target_at(pool_model, host)->host;
        const ThHostCost *cost = &class->hosts[host];
        if (cost->weight > 0)
            th_timings_set(pool_model->timings, routine, size, described,
                           cost->is_fixed ? cost->mean : th_cost_estimate(class, host, 0));
        else if (!cost->is_fixed && th_timings_get(pool_model->timings, routine, size, described) > 0)
            th_timings_set(pool_model->timings, routine, size, described, class->unit * sqrt(cost->prior));
    }
}

void th_pool_model_remember(const ThPoolModel *pool_model)
{
    if (!pool_model->timings)
        return;
    for (int routine = 0; routine < pool_model->plan->n_routines; routine++) {
        for (int size = 0; size < TH_N_SIZE_CLASSES; size++) {
            const ThCostClass *class = pool_model->costs->classes[routine][size];
            if (class && class->weight > 0)
                remember_class(pool_model, pool_model->plan->routines[routine].name, size, class);
        }
    }
    th_timings_save(pool_model->timings, pool_model->plan->path);
}

void th_pool_model_free(ThPoolModel *pool_model)
{
    g_clear_pointer(&pool_model->timings, g_key_file_unref);
    g_ptr_array_unref(pool_model->targets);
    th_costs_free(pool_model->costs);
    g_free(pool_model->needs);
    g_free(pool_model->links);
    g_free(pool_model->hosts);
    g_free(pool_model);
}
