/* Modelled agents, which take the coordinator's orders and report as real ones do. */
#include "predict/simulation.h"

#include "protocol/pacing.h"

/* A worker's own time for each job. */
#define JOB_SECONDS 1e-6

typedef struct {
    int64_t id, bytes;
    bool is_reported;
} Output;

typedef struct {
    ThHeapNode by_priority;
    ThModelledHost *host;
    int64_t ticket, start, duration, fed;
    ThLane lane;
    ThNeeds needs;
    ThGrant grant;
    int n_missing, n_outputs;
    Output *outputs;
} Job;

void th_modelled_host_init(ThSimulation *simulation, int host)
{
    ThModelledHost *self = &simulation->hosts[host];

    *self = (ThModelledHost){simulation, host, .by_target = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (int lane = 0; lane < TH_LANE_AGENT; lane++) {
        self->admissions[lane] = g_malloc(th_admission_bytes(simulation->costs->n_routines));
        th_admission_init(self->admissions[lane], lane == TH_LANE_SHARED
                                                      ? th_host_means(&simulation->pool->hosts[host])
                                                      : (ThNeeds){1});
    }
}

void th_modelled_host_clear(ThModelledHost *host)
{
    for (int lane = 0; lane < TH_LANE_AGENT; lane++)
        g_free(host->admissions[lane]);
    g_hash_table_unref(host->by_target);
    th_writer_clear(&host->reports);
}

static void report(ThModelledHost *host)
{
    host->n_done = 0;
    if (host->reports.length > 0)
        th_simulation_report(host);
}

static void wake(void *subject, int unused)
{
    ((ThModelledHost *)subject)->is_dozing = false;
    report(subject);
}

/* As with a real agent, news waits out a doze unless half the jobs are done. */
static void report_in_time(ThModelledHost *host)
{
    ThEventQueue *event_queue = &host->simulation->event_queue;
    bool has_plenty =
        host->n_ready >= TH_PLENTY_READY_PER_SLOT * host->simulation->pool->hosts[host->host].slots;
    int doze = has_plenty ? TH_LONG_DOZE_MILLISECONDS : TH_DOZE_MILLISECONDS;

    if (host->n_done >= host->n_open) {
        report(host);
    } else if (!host->is_dozing) {
        host->is_dozing = true;
        th_event_queue_add(event_queue, event_queue->now + th_duration(doze / 1e3), wake, host, 0);
    }
}

static void make_ready(Job *job)
{
    ThAdmission *admission = job->host->admissions[job->lane];

    th_heap_push(&admission->classes[th_admission_class(admission, job->needs)].jobs, &job->by_priority);
    job->host->n_ready++;
}

static void complete(ThModelledHost *host, ThAwaited *piece, bool has_travelled)
{
    piece->received = piece->bytes;
    for (const GSList *item = piece->jobs; item; item = item->next) {
        Job *job = item->data;
        job->fed = has_travelled ? host->simulation->event_queue.now : job->fed;
        if (--job->n_missing == 0)
            make_ready(job);
    }
    g_slist_free(piece->jobs);
    th_sending_resume(host, piece);
    g_hash_table_remove(host->simulation->awaited, &piece->id);
}

static void start_work(ThModelledHost *host);

static void finish(void *subject, int worker)
{
    g_autofree Job *job = subject;
    ThModelledHost *host = job->host;

    int64_t slots[TH_MAX_SLOTS];
    int n_more_slots =
        host->simulation->writer ? th_list_more_slots(host->admissions[job->lane], job->grant, slots) : 0;

    if (n_more_slots > 0) {
        TH_PUT_RECORD(&host->reports, TH_REPORT_SLOTS, job->ticket, n_more_slots);
        th_put_words(&host->reports, slots, (size_t)n_more_slots);
    }
    TH_PUT_RECORD(&host->reports, TH_REPORT_DONE, job->ticket, worker, job->start, job->duration, job->fed);
    for (const Output *output = job->outputs; output < job->outputs + job->n_outputs; output++) {
        if (output->is_reported)
            memset(th_put_blob(&host->reports, (size_t)output->bytes), 0, (size_t)output->bytes);
        complete(host, g_hash_table_lookup(host->simulation->awaited, &output->id), false);
    }
    g_free(job->outputs);
    th_admission_release(host->admissions[job->lane], job->grant);
    host->n_open--;
    host->n_done++;
    start_work(host);
    report_in_time(host);
}

static void start_work(ThModelledHost *host)
{
    ThEventQueue *event_queue = &host->simulation->event_queue;

    ThGrant grant;

    for (int lane = 0; lane < TH_LANE_AGENT; lane++) {
        for (Job *job; (job = (Job *)th_admit(host->admissions[lane], &grant));) {
            job->grant = grant;
            host->n_ready--;
            job->start = event_queue->now + th_duration(JOB_SECONDS);
            th_event_queue_add(event_queue, job->start + job->duration, finish, job,
                               lane == TH_LANE_SHARED ? grant.first_slot
                                                      : host->admissions[TH_LANE_SHARED]->host.cores);
        }
    }
    th_sending_start(host);
}

/* Its data may come before the order that gives its size. */
static void note_progress(ThModelledHost *host, int64_t id, int64_t size, int64_t received)
{
    ThAwaited *piece = g_hash_table_lookup(host->simulation->awaited, &id);

    if (!piece) {
        piece = g_memdup2(&(ThAwaited){id}, sizeof *piece);
        g_hash_table_insert(host->simulation->awaited, &piece->id, piece);
    }
    piece->bytes += size;
    piece->received += received;
    if (piece->received == piece->bytes)
        complete(host, piece, true);
    else
        th_sending_resume(host, piece);
}

void th_modelled_host_receive(ThModelledHost *host, int64_t piece, int64_t bytes)
{
    note_progress(host, piece, 0, bytes);
    start_work(host);
}

static void take_job(ThModelledHost *host, ThReader *orders, int64_t ticket, int64_t priority, ThLane lane)
{
    ThSimulation *simulation = host->simulation;
    int script_task = th_scripted_run_task_of(simulation->scripted_run, ticket);
    double seconds = th_simulation_seconds(simulation, script_task, host->host);
    Job *job = g_new(Job, 1);
    size_t bytes;

    *job = (Job){{.key = priority},
                 host,
                 ticket,
                 .duration = th_duration(seconds),
                 .lane = lane,
                 .needs = th_simulation_needs(simulation, script_task)};
    for (size_t n_left = th_get_count(orders); n_left > 0; n_left--) {
        ThAwaited *piece = g_hash_table_lookup(simulation->awaited, &(int64_t){th_get(orders)});
        if (piece) {
            piece->jobs = g_slist_prepend(piece->jobs, job);
            job->n_missing++;
        }
    }
    job->n_outputs = (int)th_get_count(orders);
    job->outputs = g_new(Output, job->n_outputs);
    for (Output *output = job->outputs; output < job->outputs + job->n_outputs; output++) {
        output->id = th_get(orders);
        output->bytes = th_get(orders);
        output->is_reported = th_get(orders);
        note_progress(host, output->id, output->bytes, 0);
    }
    th_get_blob(orders, &bytes);
    host->n_open++;
    if (job->n_missing == 0)
        make_ready(job);
}

static void take_transfer(ThModelledHost *host, ThReader *orders, int64_t priority)
{
    size_t bytes;

    th_get_count(orders);
    int64_t piece = th_get(orders);
    th_get_count(orders);
    const int64_t *recipe = th_get_blob(orders, &bytes);
    th_sending_order(host, piece, priority, &(ThReader){recipe, recipe + th_words_for(bytes)});
}

static void take_work(ThModelledHost *host, ThReader *orders)
{
    int64_t ticket = th_get(orders);
    int64_t priority = th_get(orders);
    ThLane lane = (ThLane)th_get_below(orders, TH_N_LANES);

    th_get(orders);
    if (lane == TH_LANE_AGENT)
        take_transfer(host, orders, priority);
    else
        take_job(host, orders, ticket, priority, lane);
}

void th_modelled_host_obey(ThModelledHost *host, ThReader *orders)
{
    ThReceipt receipt;

    while (th_reader_has_more(orders)) {
        int64_t order = th_get(orders);
        if (order == TH_ORDER_JOB) {
            take_work(host, orders);
        } else if (order == TH_ORDER_RECEIPT) {
            th_get_receipt(orders, &receipt);
            th_sending_record(host->simulation, receipt.tag, receipt.departure, TH_NONE);
        } else if (order == TH_ORDER_ECHO) {
            TH_PUT_RECORD(&host->reports, TH_REPORT_ECHO);
            report(host);
        } else if (order == TH_ORDER_EXPECT) {
            int64_t piece = th_get(orders);
            note_progress(host, piece, th_get(orders), 0);
        } else {
            g_assert(order == TH_ORDER_FORGET);
            th_get(orders);
        }
    }
    start_work(host);
}
