/* The agent's loop: it hears orders, collects finished jobs, reports, and sleeps. */
#include "host/agent/agent.h"

#include "protocol/clock.h"
#include "protocol/pacing.h"
#include "protocol/prefetch.h"
#include "protocol/promptness.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* With many jobs open, though few are ready, it dozes for a middling time. */
#define PLENTY_OPEN_PER_SLOT 32
#define MIDDLING_DOZE_MILLISECONDS 4
/* In a traced run, how often it looks for calls that have started; with time limits, for those that are
 * overdue. */
#define WATCH_MILLISECONDS 25
/* How often it counts the runs that it shares the cores with. */
#define COUNT_MILLISECONDS 200
#define MESSAGES_PER_TURN 16
#define SIGNALLING_MICROSECONDS 20000

static void report_failure(ThAgent *agent, int64_t ticket, ThCause cause, int64_t number, const char *text)
{
    int64_t limit = cause == TH_CAUSE_MEMORY ? th_store_limit_hit(agent->job_table->store) : -1;

    if (cause == TH_CAUSE_MEMORY && limit < 0 && th_store_disk_error(agent->job_table->store) != 0) {
        th_report_failure(&agent->reports, ticket, TH_CAUSE_DISK,
                          th_store_disk_error(agent->job_table->store), agent->disk);
        return;
    }
    th_report_failure(&agent->reports, ticket, limit < 0 ? cause : TH_CAUSE_FILE_LIMIT,
                      limit < 0 ? number : limit, text);
}

bool th_agent_fail(ThAgent *agent, ThCause cause, int64_t number, const char *text)
{
    if (!agent->broken)
        report_failure(agent, -1, cause, number, text);
    agent->broken = true;
    return false;
}

static bool await_message(ThLink *link, ThReader *message)
{
    struct pollfd descriptors[TH_MAX_LINK_DESCRIPTORS];
    ThLinkStatus status;
    int peer;

    while ((status = link->receive(link, &peer, message)) == TH_LINK_EMPTY)
        poll(descriptors, (nfds_t)link->descriptors(link, descriptors), -1);
    return status == TH_LINK_MESSAGE;
}

static void report_job(ThAgent *agent, ThJob *job)
{
    ThWriter *reports = &agent->reports;

    if (job->samples) {
        TH_PUT_RECORD(reports, TH_REPORT_SAMPLES, job->ticket);
        th_put_words(reports, job->samples, job->n_sample_words);
        th_put(reports, 0);
    }
    if (job->peak_memory > 0)
        TH_PUT_RECORD(reports, TH_REPORT_PEAK, job->ticket, job->peak_memory);
    if (job->cause != TH_CAUSE_NONE) {
        /* A batch system ends a job's processes one by one. If ours is next, the call is lost and has not
         * failed. */
        if (getenv("SLURM_JOB_ID") || getenv("PBS_JOBID"))
            usleep(SIGNALLING_MICROSECONDS);
        if (agent->job_table->traced)
            th_report_start(reports, job);
        report_failure(agent, job->ticket, job->cause, job->number, job->backtrace ? job->backtrace : "");
        return;
    }
    th_report_slots(reports, job);
    if (job->results)
        th_report_results(reports, job);
    if (job->has_differed)
        TH_PUT_RECORD(reports, TH_REPORT_DIFFERED, job->ticket, job->difference);
    TH_PUT_RECORD(reports, TH_REPORT_DONE, job->ticket, job->worker, job->start, job->number, job->fed);
    for (const ThJobOutput *output = job->outputs; output < job->outputs + job->n_outputs; output++) {
        if (!output->reported)
            continue;
        th_store_unpin();
        const void *elements = th_job_table_pin(agent->job_table, output->piece);
        th_put_bytes(reports, elements ? elements : "", elements ? (size_t)output->piece->bytes : 0);
    }
}

/* Needs the job table's lock. */
static void look_around(ThAgent *agent)
{
    int64_t memory = th_store_used(agent->job_table->store, TH_IN_MEMORY);
    int64_t disk = th_store_used(agent->job_table->store, TH_ON_DISK);

    th_supervisor_report_starts(agent->supervisor, &agent->news);
    if (memory == agent->stored[TH_IN_MEMORY] && disk == agent->stored[TH_ON_DISK])
        return;
    agent->stored[TH_IN_MEMORY] = memory;
    agent->stored[TH_ON_DISK] = disk;
    TH_PUT_RECORD(&agent->news, TH_REPORT_MEMORY, th_nanoseconds(), memory, disk);
}

static void free_jobs(ThJobTable *job_table, ThJob *job)
{
    th_job_table_lock(job_table);
    for (ThJob *next; job; job = next) {
        next = job->next_done;
        th_job_table_free_job(job_table, job);
    }
    th_job_table_unlock(job_table);
}

static void report_shipped_jobs(ThAgent *agent)
{
    ThJob *through = th_agent_ship_some(agent);

    for (ThJob *job = through; job; job = job->next_done)
        report_job(agent, job);
    if (through)
        free_jobs(agent->job_table, through);
}

/* Returns whether there were any. An agent that is up for its transfers reports no oftener than a dozing one.
 */
static bool report_jobs(ThAgent *agent)
{
    int64_t now = th_nanoseconds();

    th_job_table_lock(agent->job_table);
    agent->job_table->agent_state = TH_AGENT_AWAKE;
    if (!th_job_table_news_is_pressing(agent->job_table) && !agent->supervisor_has_news &&
        now < agent->next_report) {
        th_job_table_unlock(agent->job_table);
        return true;
    }
    ThJob *done = th_job_table_collect_done(agent->job_table);
    agent->patience = agent->job_table->n_open >= PLENTY_OPEN_PER_SLOT * agent->slots
                          ? MIDDLING_DOZE_MILLISECONDS
                          : TH_DOZE_MILLISECONDS;
    if (agent->job_table->traced)
        look_around(agent);
    if (agent->has_time_limits)
        th_supervisor_end_overdue(agent->supervisor);
    th_job_table_unlock(agent->job_table);

    /* What a call printed goes out before the news that it has finished, and that before the next one's
     * start. */
    th_supervisor_poll(agent->supervisor);
    agent->supervisor_has_news = false;
    agent->next_report = done ? now + agent->patience * INT64_C(1000000) : 0;
    for (ThJob **place = &done, *job; (job = *place);) {
        ThJob *next = job->next_done;
        if (next)
            th_prefetch(next, sizeof *job + TH_CACHE_LINE);
        if (job->results && th_agent_ship(agent, job)) {
            *place = next;
            continue;
        }
        report_job(agent, job);
        place = &job->next_done;
    }
    th_put_records(&agent->reports, &agent->news);
    if (!done)
        return false;
    th_link_flush(agent->link, TH_COORDINATOR_PEER, &agent->reports);
    free_jobs(agent->job_table, done);
    return true;
}

/* Of two times to wait, where -1 is for ever. */
static int shorter(int first, int second)
{
    return first < 0 || (second >= 0 && second < first) ? second : first;
}

static void rest(ThAgent *agent, ThAgentState state)
{
    struct pollfd descriptors[1 + TH_MAX_LINK_DESCRIPTORS + TH_MAX_SUPERVISOR_DESCRIPTORS];
    int count = 1;

    descriptors[0] = (struct pollfd){agent->job_table->agent_alarm, POLLIN, 0};
    count += agent->link->descriptors(agent->link, descriptors + count);
    int first_of_supervisor = count;
    count += th_supervisor_descriptors(agent->supervisor, descriptors + count);

    th_job_table_lock(agent->job_table);
    agent->job_table->agent_state = state;
    bool has_jobs = agent->job_table->n_open > 0;
    th_job_table_unlock(agent->job_table);

    bool has_plenty =
        agent->job_table->queues[TH_LANE_SHARED].n_jobs >= TH_PLENTY_READY_PER_SLOT * agent->slots;
    int doze = has_plenty ? TH_LONG_DOZE_MILLISECONDS : agent->patience;
    int vigil = agent->job_table->traced || agent->has_time_limits ? WATCH_MILLISECONDS
                : agent->share > 0                                 ? COUNT_MILLISECONDS
                                                                   : -1;
    int limit = state == TH_AGENT_DOZING ? doze : has_jobs ? vigil : -1;
    int beat = agent->timeout > 0 ? agent->timeout / TH_BEATS_PER_TIMEOUT : -1;
    poll(descriptors, (nfds_t)count, shorter(shorter(limit, beat), th_supervisor_timeout(agent->supervisor)));
    for (int i = first_of_supervisor; i < count; i++)
        agent->supervisor_has_news |= descriptors[i].revents != 0;
    eventfd_t alarms;
    if (descriptors[0].revents)
        eventfd_read(agent->job_table->agent_alarm, &alarms);
}

/* TH_LINK_MESSAGE means that there may be more. */
static ThLinkStatus take_orders(ThAgent *agent)
{
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        ThReader message;
        int peer;
        ThLinkStatus status = agent->link->receive(agent->link, &peer, &message);

        if (status == TH_LINK_LOST && peer > TH_COORDINATOR_PEER)
            TH_PUT_RECORD(&agent->reports, TH_REPORT_UNREACHABLE, th_host_of(peer, agent->host));
        else if (status == TH_LINK_MESSAGE)
            th_agent_obey(agent, peer, &message);
        else
            return status;
    }
    return TH_LINK_MESSAGE;
}

static void share_cores(ThAgent *agent)
{
    if (agent->share == 0 || th_nanoseconds() < agent->next_count)
        return;
    int share = th_cores_share(&agent->cores);

    agent->next_count = th_nanoseconds() + COUNT_MILLISECONDS * INT64_C(1000000);
    share = share < agent->slots ? share : agent->slots;
    if (share == agent->share)
        return;
    agent->share = share;
    th_job_table_lock(agent->job_table);
    th_job_table_limit(agent->job_table, TH_LANE_SHARED, share);
    th_job_table_unlock(agent->job_table);
    TH_PUT_RECORD(&agent->reports, TH_REPORT_SHARE, share);
}

/* Returns whether one was due. */
static bool beat(ThAgent *agent)
{
    if (agent->timeout == 0 || th_nanoseconds() < agent->next_beat)
        return false;
    agent->next_beat = th_nanoseconds() + agent->timeout / TH_BEATS_PER_TIMEOUT * INT64_C(1000000);
    TH_PUT_RECORD(&agent->reports, TH_REPORT_HEARTBEAT);
    return true;
}

/* The link's last message stays valid while it sends. */
void th_agent_show_life(ThAgent *agent)
{
    if (beat(agent))
        th_link_flush(agent->link, TH_COORDINATOR_PEER, &agent->reports);
}

/* Returns whether there may be more to do. */
static bool sweep(ThJobTable *job_table)
{
    if (!th_store_needs_sweeping(job_table->store))
        return false;
    th_job_table_lock(job_table);
    th_store_sweep(job_table->store);
    th_job_table_unlock(job_table);
    return true;
}

static void withdraw(ThAgent *agent)
{
    th_job_table_lock(agent->job_table);
    if (agent->job_table->queues[TH_LANE_LOCAL].n_running == 0 && agent->job_table->n_done == 0) {
        TH_PUT_RECORD(&agent->reports, TH_REPORT_WITHDRAWN);
        agent->is_withdrawing = false;
    }
    th_job_table_unlock(agent->job_table);
}

static void leave_if_through(ThAgent *agent)
{
    th_job_table_lock(agent->job_table);
    bool is_through = agent->job_table->n_open == 0 && !agent->shipments.first;
    th_job_table_unlock(agent->job_table);

    if (!is_through)
        return;
    agent->is_leaving = false;
    th_supervisor_stop_workers(agent->supervisor);
}

static void serve(ThAgent *agent)
{
    bool ready = false;
    bool stopped = false;

    th_wake_promptly();
    if (agent->port != 0)
        TH_PUT_RECORD(&agent->reports, TH_REPORT_PORT, agent->port);
    for (;;) {
        share_cores(agent);
        th_agent_send_some(agent);
        bool reported = report_jobs(agent);
        report_shipped_jobs(agent);
        beat(agent);
        if (agent->is_withdrawing)
            withdraw(agent);
        if (agent->is_leaving)
            leave_if_through(agent);
        if (!ready && (ready = th_supervisor_all_loaded(agent->supervisor)))
            TH_PUT_RECORD(&agent->reports, TH_REPORT_READY);
        if (!stopped && (stopped = agent->job_table->stopping && th_supervisor_all_gone(agent->supervisor)))
            TH_PUT_RECORD(&agent->reports, TH_REPORT_STOPPED);
        th_link_flush(agent->link, TH_COORDINATOR_PEER, &agent->reports);

        bool was_stopping = agent->job_table->stopping;
        ThLinkStatus status = take_orders(agent);
        if (status == TH_LINK_LOST)
            return;
        if (!sweep(agent->job_table) && status == TH_LINK_EMPTY && !th_agent_has_more_to_send(agent) &&
            (!agent->shipments.first || agent->broken) && agent->reports.length == 0 &&
            was_stopping == agent->job_table->stopping)
            rest(agent,
                 reported || agent->is_withdrawing || agent->is_leaving ? TH_AGENT_DOZING : TH_AGENT_ASLEEP);
    }
}

void th_agent_serve(ThAgent *agent, ThLink *link)
{
    ThReader message;

    agent->link = link;
    signal(SIGPIPE, SIG_IGN);
    if (!await_message(link, &message))
        return;
    if (th_agent_set_up(agent, &message)) {
        serve(agent);
        return;
    }
    /* Staying until the coordinator goes lets it read the reason before it sees a lost host. */
    th_link_flush(link, TH_COORDINATOR_PEER, &agent->reports);
    while (await_message(link, &message))
        continue;
}

int th_agent_finish(ThAgent *agent)
{
    if (agent->contents && agent->contents[0] && !agent->shares_contents)
        th_remove_tree(agent->contents);
    if (agent->supervisor)
        th_supervisor_free(agent->supervisor);
    th_piece_table_clear(&agent->pieces);
    th_writer_clear(&agent->reports);
    th_writer_clear(&agent->news);
    th_writer_clear(&agent->outbox);
    return agent->broken ? EXIT_FAILURE : EXIT_SUCCESS;
}

int th_agent_main(ThLink *link)
{
    ThAgent agent = {0};

    th_agent_serve(&agent, link);
    link->close(link);
    return th_agent_finish(&agent);
}
