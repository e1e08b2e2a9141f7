/* One point of a curve. */
#include "lab/sweep.h"

#define N_LOADS 50
#define N_SIZES 12
#define CYCLES 15000
#define CYCLES_AT_A_TIME 500
#define TRIALS 10
/* A curve of latency ends once the network accepts no more than this share of the load. */
#define SATURATED 0.9

typedef struct {
    ThExperiment experiment;
    int number;
} Question;

static ThSweepPoint measure_load(const Question *question, GCancellable *cancellable)
{
    const ThNetworkDesign *design = &question->experiment.design;
    ThTrafficSpec traffic = question->experiment.traffic;

    traffic.load = (question->number + 1.0) / N_LOADS;
    traffic.warm_up = CYCLES / 3;

    g_autoptr(ThTrafficRun) run = th_traffic_run_new(design, &traffic);
    while (run->cycle < CYCLES && !g_cancellable_is_cancelled(cancellable) &&
           th_traffic_run_until(run, run->cycle + CYCLES_AT_A_TIME))
        continue;
    double latency = th_traffic_run_latency(run);
    bool is_saturated = th_traffic_run_accepted(run) < SATURATED * traffic.load && latency > CYCLES_AT_A_TIME;
    return (ThSweepPoint){traffic.load, latency, isnan(latency) || is_saturated ? 1 : traffic.load};
}

static ThSweepPoint measure_size(const Question *question)
{
    const ThNetworkDesign *design = &question->experiment.design;
    ThCollective collective = question->experiment.collective;
    int most = design->topology.n_nodes - 1, n_sizes = MIN(N_SIZES, most);

    collective.n_destinations = most * (question->number + 1) / n_sizes;
    return (ThSweepPoint){
        collective.n_destinations,
        th_time_collective(design, &collective, 1, collective.kind == TH_COLLECTIVE_ALL_TO_ALL ? 1 : TRIALS),
        (question->number + 1.0) / n_sizes};
}

static void measure(GTask *task, void *source, void *data, GCancellable *cancellable)
{
    const Question *question = data;
    ThSweepPoint point =
        question->experiment.is_collective ? measure_size(question) : measure_load(question, cancellable);

    g_task_return_pointer(task, g_memdup2(&point, sizeof point), g_free);
}

void th_sweep_start(const ThExperiment *experiment, int number, GCancellable *cancellable,
                    GAsyncReadyCallback measured, void *data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, measured, data);

    g_task_set_task_data(task, g_memdup2(&(Question){*experiment, number}, sizeof(Question)), g_free);
    g_task_run_in_thread(task, measure);
}

ThSweepPoint *th_sweep_finish(GAsyncResult *result)
{
    return g_task_propagate_pointer(G_TASK(result), NULL);
}
