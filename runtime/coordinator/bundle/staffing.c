/* Estimating a bundle's time with one worker, with one host's, and with several hosts'. */
#include "coordinator/bundle/staffing.h"

#include "coordinator/schedule/costs.h"

#include <math.h>

/* For a leader to hand out a phase, and to hear that it is done. */
#define SHARING_SECONDS 0.4e-6
/* Hopeful, so that it is tried and measured. */
#define FIRST_EXCHANGE_SECONDS 8e-6
/* From one unbundled call to the next that needs it, on one host; and what its worker spends beside the call.
 */
#define HOP_SECONDS 1.5e-6
#define JOB_SECONDS 0.7e-6
/* With several hosts, placing it takes so many times as long. */
#define PLACING_FACTOR 3
/* What is not in use is remembered as so much less slow each time, so that it is tried again. */
#define FORGETTING 0.9

/* Of copying into fresh memory. */
#define BYTES_PER_SECOND 1e9
/* For a further member's job, and its connections. */
#define MEMBER_SECONDS 200e-6

static bool can_run_nest(const ThHosts *hosts, int host, const ThNest *nest)
{
    bool can = hosts->states[host] == TH_HOST_READY && hosts->options->hosts[host].slots > 0;

    for (guint i = 0; can && i < nest->calls->len; i++)
        can = isfinite(*th_costs_given(hosts->options->costs,
                                       ((const ThStep *)nest->calls->pdata[i])->routine->number, host));
    return can;
}

static double pace_on(const ThPace *pace, int host)
{
    return pace->call_seconds_on[host] > 0 ? pace->call_seconds_on[host] : pace->call_seconds;
}

void th_pace_learn(ThPace *pace, int host, double call_seconds)
{
    pace->call_seconds_on[host] =
        pace->call_seconds_on[host] > 0 ? (pace->call_seconds_on[host] + call_seconds) / 2 : call_seconds;
    pace->call_seconds = (pace->call_seconds + call_seconds) / 2;
}

static const ThLinkSpec *link_between(const ThHosts *hosts, int from, int to)
{
    return &hosts->options->links[from * hosts->options->n_hosts + to];
}

ThSpan th_staff_share(const ThStaff *staff, int member, int64_t n_entries)
{
    return (ThSpan){member == 0 ? 0 : llround((double)n_entries * staff->members[member - 1].share_end),
                    member == staff->n_members - 1
                        ? n_entries
                        : llround((double)n_entries * staff->members[member].share_end)};
}

static void estimate(ThStaff *staff, const size_t *widths, int n_phases, const ThPace *pace)
{
    staff->local_seconds = 0;
    staff->n_exchanges = 0;
    for (const size_t *width = widths; width < widths + n_phases; width++) {
        double longest = 0;
        for (int i = 0; i < staff->n_members; i++) {
            ThSpan share = th_staff_share(staff, i, (int64_t)*width);
            int64_t count = share.hi - share.lo;
            int workers = staff->members[i].n_workers;
            longest = fmax(longest, ceil((double)count / workers) * pace_on(pace, staff->members[i].host) +
                                        (count > 1 && workers > 1 ? SHARING_SECONDS : 0));
        }
        staff->local_seconds += longest;
        staff->n_exchanges += staff->n_members > 1 && *width > 0;
    }
    staff->seconds = staff->local_seconds + staff->n_exchanges * pace->exchange_seconds;
}

static double rate_of(const ThHosts *hosts, const ThPace *pace, int host, size_t width)
{
    return (double)MIN((size_t)hosts->options->hosts[host].slots, width) / pace_on(pace, host) /
           (1 + hosts->n_bundles[host]);
}

typedef struct {
    int host;
    double rate;
} Candidate;

static int compare_rates(const void *a, const void *b)
{
    return (((const Candidate *)a)->rate < ((const Candidate *)b)->rate) -
           (((const Candidate *)a)->rate > ((const Candidate *)b)->rate);
}

static int compare_hosts(const void *a, const void *b)
{
    return ((const Candidate *)a)->host - ((const Candidate *)b)->host;
}

/* The fastest host, and then those that could join it. */
static GArray *list_candidates(const ThHosts *hosts, const ThNest *nest, const ThPace *pace, size_t width)
{
    const ThHostSpec *specs = hosts->options->hosts;
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));

    for (int host = 0; host < hosts->options->n_hosts; host++) {
        if (can_run_nest(hosts, host, nest))
            g_array_append_vals(candidates, &(Candidate){host, rate_of(hosts, pace, host, width)}, 1);
    }
    g_array_sort(candidates, compare_rates);
    for (guint i = candidates->len; i-- > 1;) {
        int first = g_array_index(candidates, Candidate, 0).host,
            host = g_array_index(candidates, Candidate, i).host;
        if (hosts->ports[host] == 0 || hosts->ports[first] == 0 ||
            g_strcmp0(specs[host].architecture, specs[first].architecture) != 0)
            g_array_remove_index(candidates, i);
    }
    return candidates;
}

/* They share the work by their rates, and keep their order, so that each finds its arrays where it left them.
 */
static void appoint(ThStaff *staff, const ThHosts *hosts, const GArray *candidates, int count, size_t width)
{
    g_autofree Candidate *chosen = g_memdup2(candidates->data, (size_t)count * sizeof(Candidate));
    double total = 0, sum = 0;

    qsort(chosen, (size_t)count, sizeof *chosen, compare_hosts);
    for (int i = 0; i < count; i++)
        total += chosen[i].rate;
    staff->n_members = count;
    for (int i = 0; i < count; i++) {
        staff->members[i].host = chosen[i].host;
        staff->members[i].n_workers = (int)MIN((size_t)hosts->options->hosts[chosen[i].host].slots, width);
        staff->members[i].share_end = (sum += chosen[i].rate) / total;
    }
}

/* If it only writes what it does not read, its turns need not wait for each other. */
static bool carries_values(const ThTemplate *template)
{
    bool does = false;

    for (guint i = 0; i < template->arrays->len; i++)
        does |= th_template_array(template, i)->is_read && th_template_array(template, i)->is_written;
    return does;
}

static double estimate_unbundled(const ThHosts *hosts, const ThTemplate *template, const size_t *widths,
                                 const ThPace *pace, int host)
{
    int n_hosts = hosts->options->n_hosts;
    double call = pace_on(pace, host) + pace->assembly_seconds, chain = 0;

    for (const size_t *width = widths; carries_values(template) && width < widths + template->n_phases;
         width++) {
        bool spreads = n_hosts > 1 && *width > (size_t)hosts->options->hosts[host].slots;
        chain +=
            ceil((double)*width / hosts->n_slots) * call + HOP_SECONDS +
            (spreads || *width == 0 ? link_between(hosts, host, (host + 1) % n_hosts)->alone.latency : 0);
    }
    double overhead = n_hosts > 1 ? fmax(TH_SECONDS_PER_CALL * PLACING_FACTOR, pace->overhead_seconds)
                                  : TH_SECONDS_PER_CALL;
    return fmax(chain, (double)template->n_calls * fmax(overhead, (call + JOB_SECONDS) / hosts->n_slots));
}

static void forget_a_little(const ThHosts *hosts, ThPace *pace, const ThStaff *staff)
{
    double best = pace_on(pace, staff->members[0].host);

    pace->exchange_seconds *= staff->n_members == 1 ? FORGETTING : 1;
    for (int host = 0; host < hosts->options->n_hosts; host++)
        pace->call_seconds_on[host] -=
            pace->call_seconds_on[host] > best ? (1 - FORGETTING) * (pace->call_seconds_on[host] - best) : 0;
}

ThStaff th_staff_loop(const ThHosts *hosts, const ThTemplate *template, ThPace *pace, bool may_meet)
{
    g_autofree size_t *widths = g_new0(size_t, template->n_phases); /* The calls in each phase. */
    size_t width = 1;
    ThStaff staff = {0};

    for (guint i = 0; i < template->entries->len; i++) {
        const ThTemplateEntry *entry = &g_array_index(template->entries, ThTemplateEntry, i);
        widths[entry->phase] += entry->is_call;
        width = MAX(width, widths[entry->phase]);
    }
    pace->exchange_seconds = fmax(pace->exchange_seconds, FIRST_EXCHANGE_SECONDS);
    g_autoptr(GArray) candidates = list_candidates(hosts, template->nest, pace, width);
    int most = may_meet ? (int)MIN(MIN(candidates->len, width),
                                   pace->most_members > 0 ? (size_t)pace->most_members : TH_MAX_HOSTS)
                        : 1;
    if (candidates->len == 0)
        return staff;
    appoint(&staff, hosts, candidates, 1, width);
    ThStaff best = staff;
    best.members[0].n_workers = 1;
    estimate(&best, widths, template->n_phases, pace);
    for (int count = most; count > 0; count -= 1 + count / 8) {
        appoint(&staff, hosts, candidates, count, width);
        estimate(&staff, widths, template->n_phases, pace);
        best = staff.seconds < best.seconds || (staff.seconds == best.seconds && count < best.n_members)
                   ? staff
                   : best;
    }
    best.unbundled_seconds = estimate_unbundled(hosts, template, widths, pace, best.members[0].host);
    forget_a_little(hosts, pace, &best);
    return best;
}

double th_staff_moving_seconds(const ThHosts *hosts, const ThStaff *staff, int64_t bytes)
{
    double bandwidth = BYTES_PER_SECOND;

    for (int i = 1; i < staff->n_members; i++)
        bandwidth = fmin(
            bandwidth, link_between(hosts, staff->members[0].host, staff->members[i].host)->alone.bandwidth);
    return (double)bytes / bandwidth + (staff->n_members - 1) * MEMBER_SECONDS;
}

int th_choose_fan_host(const ThHosts *hosts, const ThTemplate *template, const ThPace *pace,
                       const int64_t *local_bytes)
{
    int n_hosts = hosts->options->n_hosts;
    double earliest = INFINITY;
    int64_t bytes = 0;
    int best = TH_NO_HOST;

    for (int host = 0; host < n_hosts; host++)
        bytes += local_bytes[host];
    for (int host = 0; host < n_hosts; host++) {
        if (!can_run_nest(hosts, host, template->nest))
            continue;
        double seconds = (double)(template->n_calls * template->repeats) * pace_on(pace, host);
        double finish = seconds * (1 + (double)hosts->n_bundles[host] / hosts->options->hosts[host].slots) +
                        (double)(bytes - local_bytes[host]) /
                            link_between(hosts, (host + 1) % n_hosts, host)->alone.bandwidth;
        if (finish < earliest)
            best = host;
        earliest = fmin(earliest, finish);
    }
    return best;
}
