#include "host/agent.h"

#include "protocol/clock.h"
#include "protocol/prefetch.h"
#include "protocol/promptness.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Each wake takes a core from a worker. While they have plenty queued, no news from them is pressing. */
#define DOZE_MILLISECONDS 1
#define MIDDLING_DOZE_MILLISECONDS 4
#define LONG_DOZE_MILLISECONDS 20
/* In a traced run, how often it looks for calls that have started. */
#define WATCH_MILLISECONDS 25
/* How often it counts the runs that it shares the cores with. */
#define COUNT_MILLISECONDS 200
#define PLENTY_READY_PER_SLOT 4
#define PLENTY_OPEN_PER_SLOT 32
#define MESSAGES_PER_TURN 16

bool th_agent_fail(ThAgent *agent, ThCause cause, int64_t number, const char *text)
{
    if (!agent->broken)
        th_report_failure(&agent->reports, -1, cause, number, text);
    agent->broken = true;
    return false;
}

static bool fail_with_errno(ThAgent *agent)
{
    return th_agent_fail(agent, TH_CAUSE_SYSTEM, 0, strerror(errno));
}

static bool make_board(ThAgent *agent, bool traced)
{
    ThBoard *board = agent->board = th_board_new();
    size_t bytes = (size_t)(agent->n_halting_steps + 1) * sizeof *board->halts_at;

    if (!board)
        return false;
    board->traced = traced;
    if (agent->n_halting_steps == 0)
        return true;
    board->halts_at = th_shared_alloc(board->arena, bytes);
    for (int step = 0; board->halts_at && step <= agent->n_halting_steps; step++)
        board->halts_at[step] = false;
    return board->halts_at != NULL;
}

static bool set_up(ThAgent *agent, ThReader *setup)
{
    bool is_setup = th_get(setup) == TH_ORDER_SETUP;
    agent->host = th_get_below(setup, TH_MAX_HOSTS);
    agent->slots = th_get_below(setup, TH_MAX_SLOTS + 1);
    bool has_local_worker = th_get(setup) != 0;
    bool shares_cores = th_get(setup) != 0;
    int slots_before = th_get_below(setup, INT32_MAX);
    int slots_on_machine = th_get_below(setup, INT32_MAX);
    bool is_serial = th_get(setup) != 0;
    bool is_traced = th_get(setup) != 0;
    agent->n_halting_steps = th_get_below(setup, INT32_MAX);
    const char *name = th_get_string(setup);
    const char *library = th_get_string(setup);
    const char *directory = th_get_string(setup);

    if (!is_setup || setup->bad)
        return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
    setenv("THENCE_HOST", name, true);
    if (shares_cores)
        th_cores_claim(&agent->cores);
    th_cores_bind(slots_before, agent->slots, slots_on_machine);
    agent->share = shares_cores && agent->slots > 1 ? agent->slots : 0;
    if ((agent->n_hosts = th_pvm_link_meet(agent->link, agent->host, setup)) == 0)
        return th_agent_fail(agent, TH_CAUSE_SYSTEM, 0, strerror(EHOSTUNREACH));
    if (chdir(directory) != 0 || !make_board(agent, is_traced))
        return fail_with_errno(agent);

    /* In a serial run all that is queued comes after the call that failed, and must not start. */
    agent->crew = th_crew_new(agent->board, &agent->reports, library, !is_serial);
    for (int i = 0; i < agent->slots + has_local_worker; i++) {
        if (!th_crew_hire(agent->crew, i < agent->slots ? TH_LANE_SHARED : TH_LANE_LOCAL))
            return fail_with_errno(agent);
    }
    return true;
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

    if (job->cause != TH_CAUSE_NONE) {
        if (agent->board->traced)
            th_report_start(reports, job);
        th_report_failure(reports, job->ticket, job->cause, job->number, "");
        return;
    }
    TH_PUT_RECORD(reports, TH_REPORT_DONE, job->ticket, job->worker, job->start, job->number, job->fed);
    for (const ThJobOutput *output = job->outputs; output < job->outputs + job->n_outputs; output++) {
        if (!output->reported)
            continue;
        th_store_unpin();
        const void *elements = th_board_pin(agent->board, output->piece);
        th_put_bytes(reports, elements ? elements : "", elements ? (size_t)output->piece->bytes : 0);
    }
}

/* Needs the board's lock. */
static void look_around(ThAgent *agent)
{
    int64_t memory = th_store_used(agent->board->store);

    th_crew_announce(agent->crew, &agent->news);
    if (memory == agent->memory)
        return;
    agent->memory = memory;
    TH_PUT_RECORD(&agent->news, TH_REPORT_MEMORY, th_nanoseconds(), memory);
}

/* Returns whether there were any. An agent that is up for its transfers reports no oftener than a dozing one.
 */
static bool report_jobs(ThAgent *agent)
{
    int64_t now = th_nanoseconds();

    th_board_lock(agent->board);
    agent->board->agent_state = TH_AGENT_AWAKE;
    if (!th_board_news_is_pressing(agent->board) && !agent->crew_has_news && now < agent->next_report) {
        th_board_unlock(agent->board);
        return true;
    }
    ThJob *done = th_board_collect_done(agent->board);
    agent->patience = agent->board->n_open >= PLENTY_OPEN_PER_SLOT * agent->slots ? MIDDLING_DOZE_MILLISECONDS
                                                                                  : DOZE_MILLISECONDS;
    if (agent->board->traced)
        look_around(agent);
    th_board_unlock(agent->board);

    /* What a call printed goes out before the news that it has finished, and that before the next one's
     * start. */
    th_crew_tend(agent->crew);
    agent->crew_has_news = false;
    agent->next_report = done ? now + agent->patience * INT64_C(1000000) : 0;
    for (ThJob *job = done; job; job = job->next_done) {
        if (job->next_done)
            th_prefetch(job->next_done, sizeof *job + TH_CACHE_LINE);
        report_job(agent, job);
    }
    th_put_records(&agent->reports, &agent->news);
    if (!done)
        return false;
    th_link_flush(agent->link, TH_COORDINATOR_PEER, &agent->reports);

    th_board_lock(agent->board);
    for (ThJob *next; done; done = next) {
        next = done->next_done;
        th_board_free_job(agent->board, done);
    }
    th_board_unlock(agent->board);
    return true;
}

static void rest(ThAgent *agent, ThAgentState state)
{
    struct pollfd descriptors[1 + TH_MAX_LINK_DESCRIPTORS + TH_MAX_CREW_DESCRIPTORS];
    int count = 1;

    descriptors[0] = (struct pollfd){agent->board->agent_alarm, POLLIN, 0};
    count += agent->link->descriptors(agent->link, descriptors + count);
    int first_of_crew = count;
    count += th_crew_descriptors(agent->crew, descriptors + count);

    th_board_lock(agent->board);
    agent->board->agent_state = state;
    bool has_jobs = agent->board->n_open > 0;
    th_board_unlock(agent->board);

    bool has_plenty = agent->board->queues[TH_LANE_SHARED].n_jobs >= PLENTY_READY_PER_SLOT * agent->slots;
    int doze = has_plenty ? LONG_DOZE_MILLISECONDS : agent->patience;
    int vigil = agent->board->traced ? WATCH_MILLISECONDS : agent->share > 0 ? COUNT_MILLISECONDS : -1;
    poll(descriptors, (nfds_t)count, state == TH_AGENT_DOZING ? doze : has_jobs ? vigil : -1);
    for (int i = first_of_crew; i < count; i++)
        agent->crew_has_news |= descriptors[i].revents != 0;
    eventfd_t alarms;
    if (descriptors[0].revents)
        eventfd_read(agent->board->agent_alarm, &alarms);
}

/* TH_LINK_MESSAGE means that there may be more. */
static ThLinkStatus take_orders(ThAgent *agent)
{
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        ThReader message;
        int peer;
        ThLinkStatus status = agent->link->receive(agent->link, &peer, &message);

        /* The loss of another agent is for the coordinator to deal with. */
        if (status != TH_LINK_MESSAGE)
            return status == TH_LINK_LOST && peer <= TH_COORDINATOR_PEER ? TH_LINK_LOST : TH_LINK_EMPTY;
        th_agent_obey(agent, peer, &message);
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
    th_board_lock(agent->board);
    th_board_limit(agent->board, share);
    th_board_unlock(agent->board);
    TH_PUT_RECORD(&agent->reports, TH_REPORT_SHARE, share);
}

static void serve(ThAgent *agent)
{
    bool ready = false;
    bool stopped = false;

    th_wake_promptly();
    for (;;) {
        share_cores(agent);
        th_agent_send_some(agent);
        bool reported = report_jobs(agent);
        if (!ready && (ready = th_crew_is_loaded(agent->crew)))
            TH_PUT_RECORD(&agent->reports, TH_REPORT_READY);
        if (!stopped && (stopped = agent->board->stopping && th_crew_is_gone(agent->crew)))
            TH_PUT_RECORD(&agent->reports, TH_REPORT_STOPPED);
        th_link_flush(agent->link, TH_COORDINATOR_PEER, &agent->reports);

        bool was_stopping = agent->board->stopping;
        ThLinkStatus status = take_orders(agent);
        if (status == TH_LINK_LOST)
            return;
        if (status == TH_LINK_EMPTY && !th_agent_has_more_to_send(agent) && agent->reports.length == 0 &&
            was_stopping == agent->board->stopping)
            rest(agent, reported ? TH_AGENT_DOZING : TH_AGENT_ASLEEP);
    }
}

int th_agent_main(ThLink *link)
{
    ThAgent agent = {.link = link};
    ThReader message;

    signal(SIGPIPE, SIG_IGN);
    if (await_message(link, &message) && set_up(&agent, &message)) {
        serve(&agent);
    } else {
        /* Staying until the coordinator goes lets it read the reason before it sees a lost host. */
        th_link_flush(link, TH_COORDINATOR_PEER, &agent.reports);
        while (await_message(link, &message))
            continue;
    }

    if (agent.crew)
        th_crew_free(agent.crew);
    th_piece_table_clear(&agent.pieces);
    th_writer_clear(&agent.reports);
    th_writer_clear(&agent.news);
    th_writer_clear(&agent.outbox);
    link->close(link);
    return agent.broken ? EXIT_FAILURE : EXIT_SUCCESS;
}
