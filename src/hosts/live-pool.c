/* Starting a run's hosts, watching for those that come back, and starting them all again. */
#include "hosts/live-pool.h"
#include "hosts/connections.h"
#include "hosts/job-supply.h"

#include <glib/gi18n.h>
#include <math.h>

#define USUAL_TIMEOUT 5.0
#define LEAST_START_SECONDS 4
#define LONGEST_PENALTY 3600
/* A host that does not answer is asked ever more seldom, down to this. */
#define LONGEST_PROBE_INTERVAL 60
#define PROBE_ANSWER "thence-is-answered"

/* Times are in seconds. */
typedef struct {
    ThTarget *target;
    bool is_out, has_returned;
    double
        penalty; /* Each return costs the run a restart, so a host stays out twice as long after each loss. */
    double lost, next_probe;
    ThShell *probe;
} Member;

struct ThLivePool {
    ThHostRestarter restarter;
    ThDeployment *deployment;
    const ThRunOptions *options;
    ThMachine *machine;
    ThPoolModel *pool_model;
    Member *members;
    ThJobSupply *jobs; /* NULL if the pool has no queue. */
};

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void end_probe(Member *member)
{
    if (!member->probe)
        return;
    th_channel_abandon(th_shell_channel(member->probe));
    member->probe->free(member->probe);
    member->probe = NULL;
}

static bool probe_is_answered(const Member *member)
{
    for (char *next; (next = th_channel_read_line(th_shell_channel(member->probe), 0));) {
        g_autofree char *line = next;
        if (g_str_equal(line, PROBE_ANSWER))
            return true;
    }
    return false;
}

/* A virtual host can always be made again. In a PVM that is the user's own, asking would stall for minutes.
 */
static bool answers(const ThLivePool *live_pool, Member *member)
{
    if (!th_target_is_connected(member->target) || member->target->host->kind == TH_HOST_IN_PBS)
        return member->target->host->kind == TH_HOST_VIRTUAL && now() >= member->next_probe;
    if (member->probe && probe_is_answered(member))
        return true;
    if (now() < member->next_probe)
        return false;

    end_probe(member);
    if ((member->probe = th_connect_to(member->target->host, NULL, NULL)))
        th_channel_write(th_shell_channel(member->probe), "echo; echo " PROBE_ANSWER "\n");
    member->next_probe =
        now() + CLAMP((now() - member->lost) / 2, 2 * live_pool->options->timeout, LONGEST_PROBE_INTERVAL);
    return false;
}

static bool has_returned(ThHostRestarter *restarter)
{
    ThLivePool *live_pool = (ThLivePool *)restarter;
    bool has_any = false;

    for (Member *member = live_pool->members; member < live_pool->members + live_pool->pool_model->n_hosts;
         member++) {
        if (member->is_out && !member->has_returned)
            member->has_returned = answers(live_pool, member);
        has_any |= member->has_returned;
    }
    return has_any;
}

/* A job is not waited for: another takes its place. */
static void put_out(const ThLivePool *live_pool, Member *member)
{
    if (member->target->queue) {
        th_job_supply_lose(live_pool->jobs, (int)(member - live_pool->members));
        return;
    }
    member->is_out = true;
    member->penalty = CLAMP(2 * member->penalty, live_pool->options->timeout, LONGEST_PENALTY);
    member->lost = now();
    member->next_probe = now() + member->penalty;
}

/* Returns a routine that none of the hosts that are in may run, or NULL. */
static const ThRoutine *find_stranded(const ThLivePool *live_pool)
{
    const ThPlan *plan = live_pool->deployment->plan;

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        bool has_host = routine->local || !routine->called;
        for (int host = 0; host < live_pool->pool_model->n_hosts; host++)
            has_host |= !live_pool->members[host].is_out &&
                        isfinite(*th_costs_given(live_pool->pool_model->costs, routine->number, host));
        if (!has_host)
            return routine;
    }
    return NULL;
}

/* A host that has just been lost is tried again at once only if the run cannot do without it. */
static void choose_members(ThLivePool *live_pool, const ThAbsence *absences)
{
    for (int host = 1; host < live_pool->pool_model->n_hosts; host++) {
        Member *member = &live_pool->members[host];
        if (absences[host] == TH_ABSENCE_CUT_OFF && !member->target->is_streamed &&
            th_target_can_stream(member->target))
            member->target->is_streamed = true;
        else if (absences[host] != TH_ABSENCE_NONE && !member->is_out)
            put_out(live_pool, member);
        member->is_out &= !member->has_returned;
        member->has_returned = false;
        end_probe(member);
    }
    if (!find_stranded(live_pool))
        return;
    for (int host = 1; host < live_pool->pool_model->n_hosts; host++)
        live_pool->members[host].is_out &= live_pool->deployment->pool->is_joined;
}

static bool start_again(ThLivePool *live_pool, GError **error)
{
    g_autoptr(GString) warnings = g_string_new(NULL);

    for (Member *member = live_pool->members; member < live_pool->members + live_pool->pool_model->n_hosts;
         member++) {
        g_ptr_array_set_size(member->target->findings, 0);
        if (member->is_out)
            th_target_add_finding(member->target, TH_FINDING_FAULT, "unreachable", g_strdup(_("it was lost")),
                                  NULL);
    }
    return th_machine_restart(live_pool->machine, live_pool->deployment, error) &&
           (th_target_works(live_pool->members[0].target) ||
            th_deployment_review(live_pool->deployment, warnings, error));
}

static ThLink *restart(ThHostRestarter *restarter, const ThAbsence *absences, bool *has_local_process,
                       GError **error)
{
    ThLivePool *live_pool = (ThLivePool *)restarter;
    g_autoptr(GError) cause = NULL;

    choose_members(live_pool, absences);
    if (!start_again(live_pool, &cause)) {
        th_refuse(error, _("the hosts do not start again\n%s"), cause->message);
        return NULL;
    }

    for (int host = 0; host < live_pool->pool_model->n_hosts; host++) {
        Member *member = &live_pool->members[host];
        if (!member->is_out && !th_target_works(member->target))
            put_out(live_pool, member);
        th_pool_model_describe(live_pool->pool_model, host);
    }
    const ThRoutine *stranded = find_stranded(live_pool);
    if (stranded) {
        th_refuse(error, _("every host that may run routine '%s' has been lost"), stranded->name);
        return NULL;
    }
    *has_local_process = th_machine_has_first_resident(live_pool->machine);
    return th_machine_link(live_pool->machine);
}

static void prepare_to_restart(ThLivePool *live_pool, ThRunOptions *options)
{
    ThDeployment *deployment = live_pool->deployment;

    options->restarter = &live_pool->restarter;
    deployment->start_seconds =
        (int)CLAMP(2 * options->timeout, LEAST_START_SECONDS, deployment->start_seconds);
    live_pool->members = g_new0(Member, live_pool->pool_model->n_hosts);
    for (int host = 0; host < live_pool->pool_model->n_hosts; host++) {
        live_pool->members[host].target = live_pool->pool_model->targets->pdata[host];
        live_pool->members[host].target->keeps_place = true;
    }
}

ThLivePool *th_live_pool_new(ThDeployment *deployment, ThRunOptions *options, bool recovers,
                             GString *warnings, GError **error)
{
    g_autoptr(ThLivePool) live_pool = g_new(ThLivePool, 1);
    th_deployment_take_out_queues(deployment, true);
    bool has_resident = recovers && deployment->plan->has_local_calls && deployment->targets->len > 1 &&
                        !deployment->pool->is_joined;

    *live_pool = (ThLivePool){{restart, has_returned}, deployment, options};
    live_pool->machine = options->serial ? th_machine_start_serial(deployment, error)
                                         : th_machine_start(deployment, "agent", has_resident, error);
    if (!live_pool->machine || !th_deployment_review(deployment, warnings, error) ||
        !(live_pool->pool_model = th_pool_model_new(deployment, options, warnings, error)))
        return NULL;

    options->link = th_machine_link(live_pool->machine);
    options->hosts = live_pool->pool_model->hosts;
    options->n_hosts = live_pool->pool_model->n_hosts;
    options->costs = live_pool->pool_model->costs;
    options->needs = live_pool->pool_model->needs;
    options->links = live_pool->pool_model->links;
    if (options->n_hosts > 1 && options->timeout == 0)
        options->timeout = USUAL_TIMEOUT;
    if (deployment->queues->len > 0 &&
        !(live_pool->jobs = th_job_supply_new(live_pool->pool_model, live_pool->machine, error)))
        return NULL;
    options->supplier = (ThHostSupplier *)live_pool->jobs;
    if (options->n_hosts > 1 && recovers)
        prepare_to_restart(live_pool, options);
    return g_steal_pointer(&live_pool);
}

const ThPoolModel *th_live_pool_model(const ThLivePool *live_pool)
{
    return live_pool->pool_model;
}

void th_live_pool_stop(ThLivePool *live_pool)
{
    for (int host = 0; live_pool->members && host < live_pool->pool_model->n_hosts; host++)
        end_probe(&live_pool->members[host]);
    if (live_pool->machine && live_pool->pool_model)
        th_pool_model_remember(live_pool->pool_model);
    g_clear_pointer(&live_pool->machine, th_machine_stop);
    g_clear_pointer(&live_pool->jobs, th_job_supply_free);
}

void th_live_pool_free(ThLivePool *live_pool)
{
    th_live_pool_stop(live_pool);
    g_clear_pointer(&live_pool->pool_model, th_pool_model_free);
    g_free(live_pool->members);
    g_free(live_pool);
}
