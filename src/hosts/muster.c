#include "hosts/muster.h"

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
    ThStation *station;
    bool is_out, has_returned;
    double
        penalty; /* Each return costs the run a restart, so a host stays out twice as long after each loss. */
    double lost, next_probe;
    ThShell *probe;
} Member;

struct ThMuster {
    ThRegrouper regrouper;
    ThDeployment *deployment;
    const ThRunOptions *options;
    ThMachine *machine;
    ThLineup *lineup;
    Member *members;
};

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void end_probe(Member *member)
{
    if (!member->probe)
        return;
    th_channel_abandon(th_ssh_shell_channel(member->probe));
    member->probe->free(member->probe);
    member->probe = NULL;
}

static bool probe_is_answered(const Member *member)
{
    for (char *next; (next = th_channel_read_line(th_ssh_shell_channel(member->probe), 0));) {
        g_autofree char *line = next;
        if (g_str_equal(line, PROBE_ANSWER))
            return true;
    }
    return false;
}

/* A virtual host can always be made again. In a PVM that is the user's own, asking would stall for minutes.
 */
static bool answers(const ThMuster *muster, Member *member)
{
    if (member->station->host->kind != TH_HOST_SSH)
        return member->station->host->kind == TH_HOST_VIRTUAL && now() >= member->next_probe;
    if (member->probe && probe_is_answered(member))
        return true;
    if (now() < member->next_probe)
        return false;

    end_probe(member);
    if ((member->probe = th_station_open_ssh(member->station, NULL)))
        th_channel_write(th_ssh_shell_channel(member->probe), "echo; echo " PROBE_ANSWER "\n");
    member->next_probe =
        now() + CLAMP((now() - member->lost) / 2, 2 * muster->options->timeout, LONGEST_PROBE_INTERVAL);
    return false;
}

static bool has_returned(ThRegrouper *regrouper)
{
    ThMuster *muster = (ThMuster *)regrouper;
    bool has_any = false;

    for (Member *member = muster->members; member < muster->members + muster->lineup->n_hosts; member++) {
        if (member->is_out && !member->has_returned)
            member->has_returned = answers(muster, member);
        has_any |= member->has_returned;
    }
    return has_any;
}

static void put_out(const ThMuster *muster, Member *member)
{
    member->is_out = true;
    member->penalty = CLAMP(2 * member->penalty, muster->options->timeout, LONGEST_PENALTY);
    member->lost = now();
    member->next_probe = now() + member->penalty;
}

/* Returns a routine that none of the hosts that are in may run, or NULL. */
static const ThRoutine *find_stranded(const ThMuster *muster)
{
    const ThPlan *plan = muster->deployment->plan;

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        bool has_host = routine->local || !routine->called;
        for (int host = 0; host < muster->lineup->n_hosts; host++)
            has_host |= !muster->members[host].is_out &&
                        isfinite(*th_costs_given(muster->lineup->costs, routine->number, host));
        if (!has_host)
            return routine;
    }
    return NULL;
}

/* A host that has just been lost is tried again at once only if the run cannot do without it. */
static void choose_members(ThMuster *muster, const bool *is_absent)
{
    for (int host = 1; host < muster->lineup->n_hosts; host++) {
        Member *member = &muster->members[host];
        if (is_absent[host] && !member->is_out)
            put_out(muster, member);
        member->is_out &= !member->has_returned;
        member->has_returned = false;
        end_probe(member);
    }
    if (!find_stranded(muster))
        return;
    for (int host = 1; host < muster->lineup->n_hosts; host++)
        muster->members[host].is_out &= muster->deployment->pool->is_joined;
}

static bool restart(ThMuster *muster, GError **error)
{
    g_autoptr(GString) warnings = g_string_new(NULL);

    for (Member *member = muster->members; member < muster->members + muster->lineup->n_hosts; member++) {
        g_ptr_array_set_size(member->station->findings, 0);
        if (member->is_out)
            th_station_find(member->station, TH_FINDING_FAULT, "unreachable", g_strdup(_("it was lost")),
                            NULL);
    }
    return th_machine_restart(muster->machine, muster->deployment, error) &&
           (th_station_works(muster->members[0].station) ||
            th_deployment_review(muster->deployment, warnings, error));
}

static ThLink *regroup(ThRegrouper *regrouper, const bool *is_absent, bool *has_local_process, GError **error)
{
    ThMuster *muster = (ThMuster *)regrouper;
    g_autoptr(GError) cause = NULL;

    choose_members(muster, is_absent);
    if (!restart(muster, &cause)) {
        th_refuse(error, _("the hosts do not start again\n%s"), cause->message);
        return NULL;
    }

    for (int host = 0; host < muster->lineup->n_hosts; host++) {
        Member *member = &muster->members[host];
        if (!member->is_out && !th_station_works(member->station))
            put_out(muster, member);
        muster->lineup->hosts[host].address = member->is_out ? 0 : member->station->agent;
    }
    const ThRoutine *stranded = find_stranded(muster);
    if (stranded) {
        th_refuse(error, _("every host that may run routine '%s' has been lost"), stranded->name);
        return NULL;
    }
    *has_local_process = th_machine_has_first_resident(muster->machine);
    return th_machine_link(muster->machine);
}

static void prepare_to_regroup(ThMuster *muster, ThRunOptions *options)
{
    ThDeployment *deployment = muster->deployment;

    options->regrouper = &muster->regrouper;
    deployment->start_seconds =
        (int)CLAMP(2 * options->timeout, LEAST_START_SECONDS, deployment->start_seconds);
    muster->members = g_new0(Member, muster->lineup->n_hosts);
    for (int host = 0; host < muster->lineup->n_hosts; host++) {
        muster->members[host].station = muster->lineup->stations->pdata[host];
        muster->members[host].station->keeps_place = true;
    }
}

ThMuster *th_muster_new(ThDeployment *deployment, ThRunOptions *options, bool recovers, GString *warnings,
                        GError **error)
{
    g_autoptr(ThMuster) muster = g_new(ThMuster, 1);
    bool has_resident = recovers && deployment->plan->has_local_calls && deployment->stations->len > 1 &&
                        !deployment->pool->is_joined;

    *muster = (ThMuster){{regroup, has_returned}, deployment, options};
    muster->machine = options->serial ? th_machine_start_serial(deployment, error)
                                      : th_machine_start(deployment, "agent", has_resident, error);
    if (!muster->machine || !th_deployment_review(deployment, warnings, error) ||
        !(muster->lineup = th_lineup_new(deployment, options->policy->adapts, error)))
        return NULL;

    options->link = th_machine_link(muster->machine);
    options->hosts = muster->lineup->hosts;
    options->n_hosts = muster->lineup->n_hosts;
    options->costs = muster->lineup->costs;
    options->links = muster->lineup->links;
    if (options->n_hosts > 1 && options->timeout == 0)
        options->timeout = USUAL_TIMEOUT;
    if (options->n_hosts > 1 && recovers)
        prepare_to_regroup(muster, options);
    return g_steal_pointer(&muster);
}

void th_muster_dismiss(ThMuster *muster)
{
    for (int host = 0; muster->members && host < muster->lineup->n_hosts; host++)
        end_probe(&muster->members[host]);
    if (muster->machine && muster->lineup)
        th_lineup_remember(muster->lineup);
    g_clear_pointer(&muster->machine, th_machine_stop);
}

void th_muster_free(ThMuster *muster)
{
    th_muster_dismiss(muster);
    g_clear_pointer(&muster->lineup, th_lineup_free);
    g_free(muster->members);
    g_free(muster);
}
