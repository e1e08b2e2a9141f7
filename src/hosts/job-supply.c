/* Turning the run's backlog into each queue's wish for jobs, and a job that has started into one of the run's
 * hosts. */
#include "hosts/job-supply.h"

#include "hosts/job-queue.h"
#include "remote/hub-link.h"

#include <glib/gi18n.h>
#include <math.h>

/* Work that the hosts in hand will be through with by then is not worth a job. */
#define LASTING_MICROSECONDS 500000

typedef struct {
    ThJobQueue *jobs;
    int first_host;
    gint64 busy_since; /* 0 while it has no backlog. */
} Queue;

struct ThJobSupply {
    ThHostSupplier supplier;
    ThPoolModel *pool_model;
    const ThMachine *machine;
    GArray *queues;
    GAsyncQueue *news;
    char *refusal;
};

static ThTarget *target_at(const ThJobSupply *supply, int host)
{
    return supply->pool_model->targets->pdata[host];
}

static ThJobQueue *queue_of(const ThJobSupply *supply, int host)
{
    guint place = supply->queues->len - 1;

    while (g_array_index(supply->queues, Queue, place).first_host > host)
        place--;
    return g_array_index(supply->queues, Queue, place).jobs;
}

static bool may_run(const ThJobSupply *supply, const Queue *queue, int routine)
{
    return isfinite(*th_costs_given(supply->pool_model->costs, routine, queue->first_host));
}

static void state_wish(const ThJobSupply *supply, Queue *queue, const int64_t *backlog,
                       const bool *is_stranded)
{
    int slots = target_at(supply, queue->first_host)->slots;
    int64_t waiting = 0;
    bool is_urgent = false;

    for (int routine = 0; routine < supply->pool_model->plan->n_routines; routine++) {
        waiting += may_run(supply, queue, routine) ? backlog[routine] : 0;
        is_urgent |= may_run(supply, queue, routine) && is_stranded[routine];
    }
    queue->busy_since = waiting == 0 ? 0 : queue->busy_since > 0 ? queue->busy_since : g_get_monotonic_time();
    is_urgent |= g_get_monotonic_time() - queue->busy_since > LASTING_MICROSECONDS;
    th_job_queue_want(queue->jobs, is_urgent ? (int)MIN((waiting + slots - 1) / slots, TH_MAX_HOSTS) : 0);
}

/* Returns the failure of the last queue that might have run it, if they have all failed. */
static const char *find_failure(const ThJobSupply *supply, int routine)
{
    const char *failure = _("the jobs have less memory or fewer GPUs than it needs");

    for (guint i = 0; failure && i < supply->queues->len; i++) {
        const Queue *queue = &g_array_index(supply->queues, Queue, i);
        failure = may_run(supply, queue, routine) ? th_job_queue_failure(queue->jobs) : failure;
    }
    return failure;
}

static const char *demand(ThHostSupplier *supplier, const int64_t *backlog, const bool *is_stranded)
{
    ThJobSupply *supply = (ThJobSupply *)supplier;
    const ThPlan *plan = supply->pool_model->plan;

    for (guint i = 0; i < supply->queues->len; i++)
        state_wish(supply, &g_array_index(supply->queues, Queue, i), backlog, is_stranded);
    for (int routine = 0; routine < plan->n_routines && !supply->refusal; routine++) {
        const char *failure = is_stranded[routine] ? find_failure(supply, routine) : NULL;
        supply->refusal = failure ? g_strdup_printf(_("no host can be had for routine '%s': %s"),
                                                    plan->routines[routine].name, failure)
                                  : NULL;
    }
    return supply->refusal;
}

static void take_over(ThTarget *seat, ThTarget *arrival)
{
    const char **texts[][2] = {{&seat->job, &arrival->job},
                               {&seat->node, &arrival->node},
                               {&seat->directory, &arrival->directory},
                               {&seat->host_program, &arrival->host_program},
                               {&seat->library, &arrival->library},
                               {&seat->toolchain.cache, &arrival->toolchain.cache}};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i][0] = th_target_keep_string(seat, *texts[i][1]);
    for (int i = 0; i < arrival->n_gpus; i++)
        seat->gpus[i] = th_target_keep_string(seat, arrival->gpus[i]);
    seat->n_gpus = arrival->n_gpus;
    seat->memory = arrival->memory;
    seat->shell = g_steal_pointer(&arrival->shell);
}

/* What one of a queue's jobs lacks, the others would too. */
static void rule_out_misfits(const ThJobSupply *supply, int host)
{
    const ThPoolModel *pool_model = supply->pool_model;

    for (int routine = 0; pool_model->needs && routine < pool_model->plan->n_routines; routine++) {
        bool fits = th_count_fitting(pool_model->needs[routine], th_host_means(&pool_model->hosts[host])) > 0;
        for (int other = 0; !fits && other < pool_model->n_hosts; other++) {
            if (target_at(supply, other)->queue == target_at(supply, host)->queue)
                th_costs_forbid(pool_model->costs, routine, other);
        }
    }
}

static int admit(ThHostSupplier *supplier)
{
    ThJobSupply *supply = (ThJobSupply *)supplier;
    ThTarget *arrival = NULL;
    int host = -1;

    for (guint i = 0; !arrival && i < supply->queues->len; i++)
        arrival = th_job_queue_take(g_array_index(supply->queues, Queue, i).jobs, &host);
    if (!arrival)
        return -1;
    take_over(target_at(supply, host), arrival);
    th_target_free(arrival);
    th_pool_model_describe(supply->pool_model, host);
    rule_out_misfits(supply, host);
    th_hub_link_attach(th_machine_link(supply->machine), host,
                       th_channel_socket(th_shell_channel(target_at(supply, host)->shell)));
    return host;
}

static double seconds_left(ThHostSupplier *supplier, int host, double *in_all)
{
    return th_job_queue_seconds_left(queue_of((ThJobSupply *)supplier, host), host, in_all);
}

static void release(ThJobSupply *supply, int host)
{
    ThTarget *target = target_at(supply, host);

    th_hub_link_attach(th_machine_link(supply->machine), host, -1);
    th_job_queue_release(queue_of(supply, host), host, g_steal_pointer(&target->shell));
    target->job = NULL;
    g_ptr_array_set_size(target->findings, 0);
    th_pool_model_describe(supply->pool_model, host);
}

static void dismiss(ThHostSupplier *supplier, int host)
{
    release((ThJobSupply *)supplier, host);
}

void th_job_supply_lose(ThJobSupply *supply, int host)
{
    if (target_at(supply, host)->shell)
        th_channel_abandon(th_shell_channel(target_at(supply, host)->shell));
    release(supply, host);
}

static bool take_news(ThHostSupplier *supplier, ThSupplyNews *news)
{
    g_autofree ThSupplyNews *next = g_async_queue_try_pop(((ThJobSupply *)supplier)->news);

    if (next)
        *news = *next;
    return next != NULL;
}

static void free_news(void *news)
{
    g_free(((ThSupplyNews *)news)->text);
    g_free(news);
}

ThJobSupply *th_job_supply_new(ThPoolModel *pool_model, const ThMachine *machine, GError **error)
{
    ThJobSupply *supply = g_new(ThJobSupply, 1);

    *supply = (ThJobSupply){{demand, admit, seconds_left, dismiss, take_news},
                            pool_model,
                            machine,
                            g_array_new(FALSE, FALSE, sizeof(Queue)),
                            g_async_queue_new_full(free_news)};
    for (int host = 1; host < pool_model->n_hosts; host++) {
        const ThTarget *queue = target_at(supply, host)->queue;
        if (!queue || queue == target_at(supply, host - 1)->queue)
            continue;
        Queue added = {th_job_queue_new(queue, host, supply->news, error), host};
        if (!added.jobs) {
            th_job_supply_free(supply);
            return NULL;
        }
        g_array_append_val(supply->queues, added);
    }
    return supply;
}

void th_job_supply_free(ThJobSupply *supply)
{
    for (int host = 0; host < supply->pool_model->n_hosts; host++) {
        if (target_at(supply, host)->queue && target_at(supply, host)->shell)
            th_channel_hang_up(th_shell_channel(target_at(supply, host)->shell));
    }
    for (int host = 0; host < supply->pool_model->n_hosts; host++) {
        if (target_at(supply, host)->queue)
            th_target_disconnect(target_at(supply, host));
    }
    for (guint i = 0; i < supply->queues->len; i++)
        th_job_queue_free(g_array_index(supply->queues, Queue, i).jobs);
    g_array_unref(supply->queues);
    g_async_queue_unref(supply->news);
    g_free(supply->refusal);
    g_free(supply);
}
