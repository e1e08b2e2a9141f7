/* Each request goes to a node at random, which replies at once. */
#include "network/processors.h"

#include "network/traffic.h"

typedef struct {
    int n_ready;
    bool is_busy;
} Processor;

typedef struct {
    const ThMultithreading *threading;
    ThEventQueue event_queue;
    ThFabric *fabric;
    GRand *random;
    Processor *processors;
    int64_t start, end, work; /* What is measured. */
} Machine;

static void make_request(void *subject, int node);

static void run_context(void *subject, int node)
{
    Machine *self = subject;
    Processor *processor = &self->processors[node];

    processor->is_busy = processor->n_ready > 0;
    if (!processor->is_busy)
        return;

    int64_t now = self->event_queue.now,
            end = now + th_draw_wait(self->random, 1.0 / self->threading->run_length);
    processor->n_ready--;
    self->work += MAX(MIN(end, self->end) - MAX(now, self->start), 0);
    th_event_queue_add(&self->event_queue, end, make_request, self, node);
}

static void ignore(const ThWorm *worm)
{
}

static void send(Machine *self, int from, int to, void (*arrived)(const ThWorm *, int))
{
    self->fabric->carrier.send(&self->fabric->carrier,
                               &(ThWorm){from, to, NULL, self->fabric->routing->design.packet, .left = ignore,
                                         .arrived = arrived, .subject = self});
}

static void take_reply(const ThWorm *worm, int node)
{
    Machine *self = worm->subject;

    self->processors[node].n_ready++;
    if (!self->processors[node].is_busy)
        run_context(self, node);
}

static void take_request(const ThWorm *worm, int node)
{
    send(worm->subject, node, worm->source, take_reply);
}

static void make_request(void *subject, int node)
{
    Machine *self = subject;

    send(self, node, g_rand_int_range(self->random, 0, self->fabric->routing->design.topology.n_nodes),
         take_request);
    th_event_queue_add(&self->event_queue, self->event_queue.now + self->threading->switch_cost, run_context,
                       self, node);
}

double th_simulate_utilisation(const ThNetworkDesign *design, const ThMultithreading *processor,
                               int64_t cycles, guint32 seed)
{
    int n_nodes = design->topology.n_nodes;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree Processor *processors = g_new(Processor, n_nodes);
    Machine self = {processor, .random = random, .processors = processors, .start = cycles / 3,
                    .end = cycles};
    g_autoptr(ThFabric) fabric = th_fabric_new(design, &self.event_queue, 1);

    self.fabric = fabric;
    for (int node = 0; node < n_nodes; node++) {
        processors[node] = (Processor){processor->n_contexts};
        run_context(&self, node);
    }
    th_event_queue_run_until(&self.event_queue, cycles);
    th_event_queue_clear(&self.event_queue);

    g_autoptr(GArray) deadlock = th_fabric_find_deadlock(fabric);
    return deadlock ? NAN : (double)self.work / n_nodes / (double)(self.end - self.start);
}
