/* The loop of a prediction: the coordinator's turns, and its messages to and from the modelled hosts. */
#include "predict/simulation.h"

#include "coordinator/schedule/needs.h"
#include "protocol/clock.h"
#include "protocol/pacing.h"

#include <glib/gi18n.h>

/* The coordinator's time for each task, as measured with one host and with a choice of hosts; and the length
 * of its turns. */
#define TASK_SECONDS 1e-6
#define PLACED_TASK_SECONDS 4e-6
#define TASKS_PER_TURN 512

typedef struct {
    GList link;
    ThSimulation *simulation;
    int host;
    size_t bytes;
    int64_t words[];
} Letter;

static Letter *new_letter(ThSimulation *simulation, int host, const void *words, size_t bytes)
{
    Letter *letter = g_malloc(sizeof *letter + bytes);

    *letter = (Letter){{.data = letter}, simulation, host, bytes};
    memcpy(letter->words, words, bytes);
    return letter;
}

/* Orders and reports are small, so they are taken never to wait for a link. The coordinator is beside the
 * first host, and its own overhead is counted apart. */
static int64_t time_to_reach(const ThSimulation *simulation, int host)
{
    double overhead = simulation->scenario->overhead;
    return th_duration(host == 0 ? overhead : simulation->pool->links[host].alone.latency - overhead);
}

static void deliver_orders(void *subject, int unused)
{
    g_autofree Letter *letter = subject;
    ThReader orders = th_reader_open(letter->words, letter->bytes);

    th_modelled_host_obey(&letter->simulation->hosts[letter->host], &orders);
}

static void send_orders(ThLink *link, int host, const void *message, size_t bytes)
{
    ThSimulation *self = G_STRUCT_MEMBER_P(link, -G_STRUCT_OFFSET(ThSimulation, link));

    /* Never at the same moment, so that they stay in order. */
    self->clock += MAX(th_duration(self->scenario->overhead), 1);
    th_event_queue_add(&self->event_queue, self->clock + time_to_reach(self, host), deliver_orders,
                       new_letter(self, host, message, bytes), 0);
}

static bool submit_some(ThSimulation *self)
{
    int count = 0;

    for (int script_task;
         count < TASKS_PER_TURN && (script_task = th_scripted_run_next(self->scripted_run)) >= 0; count++) {
        if (self->writer)
            th_copy_task(self->writer, self->recording, script_task, self->clock - TH_EPOCH);
        th_scripted_run_submit(self->scripted_run);
        self->clock += th_duration(self->scenario->n_hosts > 1 ? PLACED_TASK_SECONDS : TASK_SECONDS);
    }
    return count > 0;
}

/* As the real coordinator's loop goes. */
static void take_turn(void *subject, int unused)
{
    ThSimulation *self = subject;
    int64_t start = th_nanoseconds();

    self->clock = MAX(self->clock, self->event_queue.now);
    for (int i = 0; i < TH_MESSAGES_PER_TURN && self->inbox.head; i++) {
        g_autofree Letter *letter = g_queue_pop_head_link(&self->inbox)->data;
        ThReader reports = th_reader_open(letter->words, letter->bytes);
        self->clock += th_duration(self->scenario->overhead);
        th_scripted_run_hear(self->scripted_run, letter->host, &reports);
    }
    th_scripted_run_dispatch(self->scripted_run);
    bool has_submitted = submit_some(self);
    if (has_submitted)
        th_scripted_run_dispatch(self->scripted_run);
    if (self->finish == 0 && th_scripted_run_is_over(self->scripted_run))
        self->finish = self->clock;
    self->placement_time += th_nanoseconds() - start;
    self->has_turn = has_submitted || self->inbox.head;
    if (self->has_turn)
        th_event_queue_add(&self->event_queue, self->clock, take_turn, self, 0);
}

static void deliver_reports(void *subject, int unused)
{
    Letter *letter = subject;
    ThSimulation *self = letter->simulation;

    g_queue_push_tail_link(&self->inbox, &letter->link);
    if (!self->has_turn)
        th_event_queue_add(&self->event_queue, self->clock, take_turn, self, 0);
    self->has_turn = true;
}

void th_simulation_report(ThModelledHost *host)
{
    ThSimulation *self = host->simulation;

    th_event_queue_add(
        &self->event_queue, self->event_queue.now + time_to_reach(self, host->host), deliver_reports,
        new_letter(self, host->host, host->reports.words, host->reports.length * sizeof(int64_t)), 0);
    host->reports.length = 0;
}

static const ThScriptTask *script_task_at(const ThSimulation *self, int script_task)
{
    return &g_array_index(self->recording->script.tasks, ThScriptTask, script_task);
}

ThNeeds th_simulation_needs(const ThSimulation *self, int script_task)
{
    return self->needs[script_task_at(self, script_task)->routine];
}

/* A call that gets other cores than it had is taken to speed up in step with them. */
static double seconds_on_granted_cores(const ThSimulation *self, int script_task)
{
    const ThTrace *trace = self->recording->trace;
    int cores = th_simulation_needs(self, script_task).cores;
    double seconds = th_recording_seconds(self->recording, script_task);

    return cores == 0
               ? seconds
               : seconds *
                     MAX(th_trace_step(trace, th_trace_task(trace, script_task)->step)->granted_cores, 1) /
                     cores;
}

double th_simulation_seconds(const ThSimulation *self, int script_task, int host)
{
    double cost = script_task_at(self, script_task)->kind == TH_SCRIPT_TASK_CALL
                      ? th_costs_stated(self->costs, script_task_at(self, script_task)->routine, host)
                      : 1 / self->costs->speeds[host];

    return seconds_on_granted_cores(self, script_task) * cost;
}

/* A host that the pool gives no memory or GPUs has the most that a recorded one had. */
static void fill_in_means(const ThScenarioPool *pool, const ThTrace *trace)
{
    ThNeeds most = {0};

    for (int host = 0; host < (int)trace->hosts->len; host++) {
        most.memory = MAX(most.memory, th_trace_host(trace, host)->memory);
        most.gpus = MAX(most.gpus, th_trace_host(trace, host)->n_gpus);
    }
    for (ThHostSpec *host = pool->hosts; host < pool->hosts + pool->pool->hosts->len; host++) {
        host->memory = host->memory > 0 ? host->memory : most.memory > 0 ? most.memory : TH_MOST_MEMORY;
        host->n_gpus = host->n_gpus >= 0 ? host->n_gpus : most.gpus;
    }
}

static bool grant_needs(ThSimulation *self, int routine, GError **error)
{
    const ThTraceStep *step =
        th_trace_step(self->recording->trace, g_array_index(self->recording->steps, int, routine));
    ThNeeds *needs = &self->needs[routine];

    *needs = step->needs;
    g_autofree char *shortage =
        th_needs_anything(*needs) ? th_grant_needs(needs, routine, self->costs, self->pool->hosts, 0) : NULL;
    return !shortage ||
           th_refuse(error, _("thence: error: routine '%s' fits no host: %s"), step->routine, shortage);
}

/* Also finds, by routine, the least that a second of work takes on any host, and the work that all of them
 * together do in a second. */
static bool find_costs(ThSimulation *self, double *least, double *rates, GError **error)
{
    const GPtrArray *routines = self->recording->routines;

    for (int host = 0; host < self->scenario->n_hosts; host++)
        self->costs->speeds[host] = ((const ThPoolHost *)self->pool->pool->hosts->pdata[host])->speed;
    for (int routine = 0; routine <= (int)routines->len; routine++) {
        least[routine] = INFINITY;
        for (int host = 0; host < self->scenario->n_hosts; host++) {
            const ThPoolHost *described = self->pool->pool->hosts->pdata[host];
            const double *given = routine < (int)routines->len
                                      ? g_hash_table_lookup(described->costs, routines->pdata[routine])
                                      : NULL;
            *th_costs_given(self->costs, routine, host) = given ? *given : 0;
        }
        if (routine < (int)routines->len && !grant_needs(self, routine, error))
            return false;
        for (int host = 0; host < self->scenario->n_hosts; host++) {
            double cost = th_costs_stated(self->costs, routine, host);
            least[routine] = MIN(least[routine], cost);
            rates[routine] +=
                (double)self->pool->hosts[host].slots / MAX(self->needs[routine].cores, 1) / cost;
        }
    }
    return true;
}

static bool find_limits(ThSimulation *self, ThPrediction *prediction, GError **error)
{
    const ThTrace *trace = self->recording->trace;
    g_autofree double *least = g_new(double, self->costs->n_routines);
    g_autofree double *rates = g_new0(double, self->costs->n_routines);
    g_autofree double *chains = g_new0(double, trace->tasks->len);
    double local = 0;

    if (!find_costs(self, least, rates, error))
        return false;
    for (int number = 0; number < (int)trace->tasks->len; number++) {
        const ThTraceTask *task = th_trace_task(trace, number);
        const ThScriptTask *script_task = script_task_at(self, number);
        double work = task->kind == TH_TRACE_CALL ? seconds_on_granted_cores(self, number) : 0;
        if (script_task->kind == TH_SCRIPT_TASK_CALL && isinf(least[script_task->routine]))
            return th_refuse(error, _("thence: error: each host gives routine '%s' the cost 'never'"),
                             (char *)self->recording->routines->pdata[script_task->routine]);
        for (int edge = task->first_edge; edge < task->first_edge + task->n_edges; edge++)
            chains[number] = MAX(chains[number], chains[th_trace_edge(trace, edge)->from]);
        chains[number] += script_task->kind == TH_SCRIPT_TASK_CALL ? work * least[script_task->routine]
                                                                   : work / self->costs->speeds[0];
        prediction->work += work * MAX(th_simulation_needs(self, number).cores, 1);
        prediction->least_by_work +=
            script_task->kind == TH_SCRIPT_TASK_CALL ? work / rates[script_task->routine] : 0;
        local += script_task->kind == TH_SCRIPT_TASK_LOCAL_CALL ? work / self->costs->speeds[0] : 0;
        prediction->least_by_path = MAX(prediction->least_by_path, chains[number]);
    }
    /* Local calls take turns, beside the slots. */
    prediction->least_by_work = MAX(prediction->least_by_work, local);
    return true;
}

static void begin_trace(ThSimulation *self)
{
    const ThTrace *trace = self->recording->trace;
    const ThTopology *topology = &self->pool->network.topology;
    g_autofree char *pool_text = th_pool_to_string(self->pool->pool);
    g_autofree char *network = th_describe_network(self->scenario);

    th_copy_program(self->writer, trace, pool_text);
    TH_TRACE(self->writer, TH_RECORD_PREDICTION, topology->shape, topology->dimensions);
    th_trace_put_string(self->writer, network);
    for (int host = 0; host < self->scenario->n_hosts; host++)
        th_record_host_ready(self->writer, host, 0, self->pool->hosts[host].architecture);
    th_record_start(self->writer, trace->started_at);
    th_copy_blocks(self->writer, trace);
}

static void end_trace(const ThSimulation *self)
{
    th_record_finished(self->writer, self->finish - TH_EPOCH);
    th_copy_outputs(self->writer, self->recording->trace);
    th_record_end(self->writer, 0, NULL);
}

static void rehearse(ThSimulation *self, ThPrediction *prediction)
{
    const ThScenario *scenario = self->scenario;
    ThRunOptions options = {
        .link = &self->link,
        .hosts = self->pool->hosts,
        .n_hosts = scenario->n_hosts,
        .policy = scenario->policy,
        .costs = self->costs,
        .needs = self->needs,
        .links = self->pool->links,
        .clock = &self->clock,
        .never_relays = scenario->multicast != TH_MULTICAST_TREE,
        .trace = self->writer,
    };

    self->scripted_run = th_scripted_run_new(&options, &self->recording->script);
    for (int host = 0; host < scenario->n_hosts; host++) {
        th_modelled_host_init(self, host);
        prediction->n_slots += self->pool->hosts[host].slots;
    }
    if (self->writer)
        begin_trace(self);
    th_event_queue_add(&self->event_queue, self->clock, take_turn, self, 0);
    th_event_queue_run(&self->event_queue);
    g_assert(th_scripted_run_is_over(self->scripted_run));
    if (self->writer)
        end_trace(self);

    prediction->seconds = (double)(self->finish - TH_EPOCH) / 1e9;
    prediction->calls = th_scripted_run_statistics(self->scripted_run)->calls;
    prediction->bytes_between_hosts = th_scripted_run_statistics(self->scripted_run)->bytes_between_hosts;
    prediction->placement_seconds = (double)self->placement_time / 1e9;
    th_scripted_run_free(self->scripted_run);
    for (int host = 0; host < scenario->n_hosts; host++)
        th_modelled_host_clear(&self->hosts[host]);
}

bool th_predict(const ThRecording *recording, const ThScenario *scenario, const char *trace_path,
                ThPrediction *prediction, GError **error)
{
    g_auto(ThScenarioPool) pool = th_scenario_pool_of(scenario);
    g_autoptr(ThCosts) costs = th_costs_new(recording->script.n_routines + 1, scenario->n_hosts);
    g_autofree ThModelledHost *hosts = g_new(ThModelledHost, scenario->n_hosts);
    g_autoptr(GHashTable) awaited = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GHashTable) unstarted = th_transfer_set_new();
    ThSimulation self = {recording,
                         scenario,
                         &pool,
                         costs,
                         .hosts = hosts,
                         .awaited = awaited,
                         .unstarted = unstarted,
                         .link.send = send_orders,
                         .clock = TH_EPOCH};
    g_autoptr(ThNetwork) network = th_network_new(&pool.network, &self.event_queue);

    g_autofree ThNeeds *needs = g_new0(ThNeeds, costs->n_routines);

    self.needs = needs;
    self.network = network;
    fill_in_means(&pool, recording->trace);
    costs->is_static = !scenario->policy->adapts;
    *prediction = (ThPrediction){scenario->n_hosts};
    if (!find_limits(&self, prediction, error) ||
        (trace_path && !(self.writer = th_trace_writer_new(trace_path, error))))
        return false;
    rehearse(&self, prediction);
    if (self.writer && !th_trace_writer_close(self.writer, error))
        return false;
    return self.finish < th_duration(TH_MOST_PREDICTED_SECONDS) ||
           th_refuse(error, _("thence: error: this run would take more than six years"));
}
