/* A supplied host goes round from away, by starting, working, closing and leaving, to away again. */
#include "coordinator/membership.h"

#include "coordinator/hosts/transfers.h"

#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

#define LOOK_SECONDS 0.05
/* A host gets no more calls once it has only this much time left: enough for the calls in its queue, and for
 * sending its arrays away. */
#define CALLS_IN_HAND 2.5
#define SHARE_TO_LEAVE 0.05
#define SECONDS_TO_LEAVE 10

typedef enum { WORKING, STARTING, CLOSING, LEAVING } Stage;

typedef struct {
    Stage stage;
    double last_busy;
    int64_t n_sent;     /* As its load had it then. */
    const char *reason; /* For which it leaves. */
} Member;

struct ThMembership {
    ThDispatcher *dispatcher;
    ThHosts *hosts;
    ThHostSupplier *supplier;
    Member *members;
    double next_look;
};

ThMembership *th_membership_new(ThDispatcher *dispatcher)
{
    ThMembership *membership = g_new(ThMembership, 1);

    *membership = (ThMembership){dispatcher, dispatcher->hosts, dispatcher->options->supplier,
                                 g_new0(Member, dispatcher->options->n_hosts)};
    return membership;
}

void th_membership_free(ThMembership *membership)
{
    g_free(membership->members);
    g_free(membership);
}

static void tell(const ThMembership *membership, int host, const char *text)
{
    const ThRunOptions *options = membership->hosts->options;
    g_autofree char *line =
        g_strdup_printf(_("thence: note: host '%s': %s\n"), options->hosts[host].name, text);

    options->print(STDERR_FILENO, line, strlen(line), options->data);
    if (membership->hosts->tracer)
        th_tracer_event(membership->hosts->tracer, host, text);
}

static void pass_on_news(const ThMembership *membership)
{
    for (ThSupplyNews news; membership->supplier->take_news(membership->supplier, &news); g_free(news.text)) {
        if (!news.is_warning) {
            tell(membership, news.host, news.text);
            continue;
        }
        th_status_warn(membership->hosts->status, _("host '%s': %s"),
                       membership->hosts->options->hosts[news.host].name, news.text);
        if (membership->hosts->tracer)
            th_tracer_event(membership->hosts->tracer, news.host, news.text);
    }
}

static bool has_host(const ThMembership *membership, int routine)
{
    const ThHosts *hosts = membership->hosts;

    for (int host = 0; host < hosts->options->n_hosts; host++) {
        if (hosts->states[host] <= TH_HOST_READY &&
            isfinite(*th_costs_given(hosts->options->costs, routine, host)))
            return true;
    }
    return false;
}

static void state_demand(const ThMembership *membership)
{
    const ThDispatcher *dispatcher = membership->dispatcher;
    const ThRunOptions *options = dispatcher->options;
    int n_routines = options->costs->n_routines;
    g_autofree int64_t *backlog = g_new(int64_t, n_routines + 1);
    g_autofree bool *is_stranded = g_new(bool, n_routines + 1);

    for (int routine = 0; routine < n_routines; routine++) {
        int64_t n_waiting = dispatcher->quotas.waiting[routine].length;
        backlog[routine] = dispatcher->held_slots[routine] +
                           n_waiting * MAX(options->needs ? options->needs[routine].cores : 1, 1);
        is_stranded[routine] = n_waiting > 0 && !has_host(membership, routine);
    }
    const char *refusal = membership->supplier->demand(membership->supplier, backlog, is_stranded);
    if (refusal)
        th_status_fail(membership->hosts->status, "%s", refusal);
}

/* NULL if it is to stay. */
static const char *find_reason_to_leave(const ThMembership *membership, int host, double now)
{
    double in_all, left = membership->supplier->seconds_left(membership->supplier, host, &in_all);
    double needed =
        SECONDS_TO_LEAVE + SHARE_TO_LEAVE * in_all + CALLS_IN_HAND * membership->dispatcher->longest_call;

    if (left < MIN(needed, in_all / 2))
        return _("it has left before the end of its time");
    if (now - membership->members[host].last_busy > membership->hosts->options->hosts[host].idle_seconds)
        return _("it has left, since it had nothing to do");
    return NULL;
}

static void advance_member(ThMembership *membership, int host, double now, ThControl *control)
{
    ThDispatcher *dispatcher = membership->dispatcher;
    ThHosts *hosts = membership->hosts;
    Member *member = &membership->members[host];

    if (dispatcher->n_tasks_at[host] > 0 || member->stage == STARTING || member->last_busy == 0 ||
        dispatcher->loads[host].n_sent != member->n_sent)
        member->last_busy = now;
    member->n_sent = dispatcher->loads[host].n_sent;
    if (member->stage == STARTING && hosts->states[host] == TH_HOST_READY) {
        member->stage = WORKING;
        if (control)
            th_control_brief_host(control, host);
        th_hosts_open(hosts, host);
        th_quotas_renew(&dispatcher->quotas, host);
        th_dispatch_regroup(dispatcher);
    } else if (member->stage == WORKING && (member->reason = find_reason_to_leave(membership, host, now))) {
        member->stage = CLOSING;
        th_hosts_close(hosts, host);
        th_dispatch_regroup(dispatcher);
    } else if (member->stage == CLOSING && dispatcher->n_tasks_at[host] == 0) {
        member->stage = LEAVING;
        th_move_pieces(hosts, host, 0);
        th_hosts_dismiss(hosts, host);
    } else if (hosts->states[host] == TH_HOST_STOPPED) {
        th_hosts_remove(hosts, host);
        membership->supplier->dismiss(membership->supplier, host);
        tell(membership, host, member->reason ? member->reason : _("it has left"));
    }
}

void th_membership_advance(ThMembership *membership, ThControl *control)
{
    ThHosts *hosts = membership->hosts;
    double now = th_status_seconds(hosts->status);

    if (now < membership->next_look)
        return;
    membership->next_look = now + LOOK_SECONDS;
    for (int host; (host = membership->supplier->admit(membership->supplier)) >= 0;) {
        membership->members[host] = (Member){STARTING};
        th_hosts_add(hosts, host);
    }
    for (int host = 0; host < hosts->options->n_hosts; host++) {
        if (hosts->options->hosts[host].is_supplied && hosts->states[host] != TH_HOST_ABSENT)
            advance_member(membership, host, now, control);
    }
    pass_on_news(membership);
    state_demand(membership);
}

bool th_membership_is_awaited(const ThMembership *membership)
{
    const ThDispatcher *dispatcher = membership->dispatcher;
    bool is_awaited = false;

    for (int routine = 0; routine < dispatcher->options->costs->n_routines; routine++)
        is_awaited |= dispatcher->quotas.waiting[routine].length > 0;
    return is_awaited;
}
