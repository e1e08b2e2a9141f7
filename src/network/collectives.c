/* Each collective, as plans of one scheme of multicast. */
#include "network/collectives.h"

#include <glib/gi18n.h>

#define MOST_EXCHANGED_MESSAGES 65536

const char *const th_collective_names[] = {"multicast", "broadcast", "all-to-all",
                                           "reduction", "barrier",   NULL};

bool th_collective_check(const ThCollective *collective, const ThNetworkDesign *design, GError **error)
{
    int n_nodes = design->topology.n_nodes;

    if (collective->scheme == TH_MULTICAST_TREE)
        return th_refuse(error,
                         _("tree is the way of a real run, and is only for predictions; try unicast-tree"));
    if (collective->n_destinations >= n_nodes)
        return th_refuse(error, _("a network of %d nodes has no room for %d destinations"), n_nodes,
                         collective->n_destinations);
    if (collective->kind == TH_COLLECTIVE_ALL_TO_ALL &&
        n_nodes * collective->n_destinations > MOST_EXCHANGED_MESSAGES)
        return th_refuse(
            error, _("all-to-all may have at most %d pairs of a source and a destination, and this has %d"),
            MOST_EXCHANGED_MESSAGES, n_nodes * collective->n_destinations);
    return th_multicast_check(collective->scheme, design, error);
}

static void on_received(void *subject, int node)
{
    ThCollectiveRun *self = subject;

    self->finish = self->reached[node] = self->event_queue.now;
    if (node == self->root && self->release)
        th_messaging_send(self->messaging, g_steal_pointer(&self->release),
                          (ThMessage){1, NULL, on_received, self});
}

static GArray *plan_from(ThCollectiveRun *self, int root, GRand *random)
{
    const ThNetworkDesign *design = &self->fabric->routing->design;

    self->root = root;
    g_array_set_size(self->members, 0);
    for (int node = 0, n_others = design->topology.n_nodes - 1; n_others > 0; node++) {
        if (node != root && g_rand_int_range(random, 0, n_others--) <
                                self->collective.n_destinations - (int)self->members->len)
            g_array_append_val(self->members, node);
    }
    return th_plan_multicast(self->collective.scheme, design, root, &g_array_index(self->members, int, 0),
                             (int)self->members->len);
}

ThCollectiveRun *th_collective_run_new(const ThNetworkDesign *design, const ThCollective *collective,
                                       guint32 seed)
{
    ThCollectiveRun *self = g_new(ThCollectiveRun, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int n_nodes = design->topology.n_nodes;
    ThMessage message = {collective->kind == TH_COLLECTIVE_BARRIER ? 1 : design->packet, NULL, on_received,
                         self};

    *self = (ThCollectiveRun){*collective, .members = g_array_new(FALSE, FALSE, sizeof(int)),
                              .reached = g_new0(int64_t, n_nodes)};
    self->fabric = th_fabric_new(design, &self->event_queue, 1);
    self->messaging = th_messaging_new(&self->fabric->carrier, &self->event_queue,
                                       &self->fabric->routing->design.topology, collective->overhead);
    if (collective->kind == TH_COLLECTIVE_ALL_TO_ALL) {
        for (int root = 0; root < n_nodes; root++)
            th_messaging_send(self->messaging, plan_from(self, root, random), message);
        return self;
    }
    g_autoptr(GArray) plan = plan_from(self, g_rand_int_range(random, 0, n_nodes), random);
    th_messaging_send(self->messaging,
                      collective->kind >= TH_COLLECTIVE_REDUCTION ? th_plan_reduction(plan, design)
                                                                  : g_array_ref(plan),
                      message);
    self->release = collective->kind == TH_COLLECTIVE_BARRIER ? g_array_ref(plan) : NULL;
    return self;
}

void th_collective_run_free(ThCollectiveRun *self)
{
    th_event_queue_clear(&self->event_queue);
    th_fabric_free(self->fabric);
    th_messaging_free(self->messaging);
    g_array_unref(self->members);
    g_clear_pointer(&self->release, g_array_unref);
    g_clear_pointer(&self->deadlock, g_array_unref);
    g_free(self->reached);
    g_free(self);
}

bool th_collective_run_until(ThCollectiveRun *self, int64_t end)
{
    if (!self->deadlock && self->event_queue.entries.least) {
        th_event_queue_run_until(&self->event_queue, end);
        self->cycle = self->event_queue.entries.least ? end : self->event_queue.now;
        self->deadlock = th_fabric_find_deadlock(self->fabric);
    }
    return !self->deadlock && self->event_queue.entries.least;
}

double th_time_collective(const ThNetworkDesign *design, const ThCollective *collective, guint32 seed,
                          int n_trials)
{
    double total = 0;

    for (int trial = 0; trial < n_trials && !isnan(total); trial++) {
        g_autoptr(ThCollectiveRun) run = th_collective_run_new(design, collective, seed + (guint32)trial);
        th_collective_run_until(run, INT64_MAX);
        total += run->deadlock ? NAN : (double)run->finish;
    }
    return total / n_trials;
}
