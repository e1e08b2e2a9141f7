/* The input is a script of messages to an agent, which obeys them, runs the jobs and sends the transfers. The
 * sender is 0 for the coordinator, or 1 for another agent. Calls are guarded if the script has the word
 * "guard".
 */
#include "targets.h"

#include "heap-store.h"
#include "host/agent/agent.h"
#include "host/worker/executor.h"
#include "script.h"

#include <unistd.h>

#define N_HOSTS 3
/* A view that repeats one element may be of any size. */
#define MOST_SENDS 4

static const ScriptName names[] = {
    {"job", TH_ORDER_JOB},
    {"expect", TH_ORDER_EXPECT},
    {"data", TH_ORDER_DATA},
    {"receipt", TH_ORDER_RECEIPT},
    {"forget", TH_ORDER_FORGET},
    {"halt", TH_ORDER_HALT_AT},
    {"release", TH_ORDER_RELEASE},
    {"echo", TH_ORDER_ECHO},
    {"withdraw", TH_ORDER_WITHDRAW},
    {"stop", TH_ORDER_STOP},
    {NULL},
};

static void obey(ThAgent *agent, const char *line)
{
    int64_t sender;
    ThReader message;
    g_autofree void *memory = script_message(line, names, &sender, &message);

    if (memory)
        th_agent_obey(agent, sender != 0, &message);
}

/* Does what the workers would. Returns whether every job succeeded. */
static bool work(ThJobTable *job_table, ThExecutor *executor)
{
    bool succeeded = true;

    for (ThJob *job; (job = th_queue_take(&job_table->queues[TH_LANE_SHARED])) ||
                     (job = th_queue_take(&job_table->queues[TH_LANE_LOCAL]));) {
        th_executor_run(executor, job);
        succeeded &= job->cause == TH_CAUSE_NONE;
        th_job_table_finish(job_table, job);
        if (job_table->n_done > 0)
            th_job_table_free_job(job_table, th_job_table_collect_done(job_table));
    }
    return succeeded;
}

static void do_nothing(void **arguments, const int64_t (*extents)[TH_MAX_RANK])
{
}

static void check_sent(ThLink *link, int peer, const void *message, size_t bytes)
{
    g_assert_cmpint(peer, <, N_HOSTS);
    g_assert_false(th_reader_open(message, bytes).bad);
}

bool fuzz_orders(const char *bytes, size_t length)
{
    static const ThStub stubs[] = {do_nothing, do_nothing};
    g_auto(GStrv) lines = script_lines(bytes, length);
    ThJobTable *job_table = th_job_table_new();
    atomic_bool halts_at[2] = {false};
    ThAgent agent = {.link = &(ThLink){.send = check_sent},
                     .job_table = job_table,
                     .n_hosts = N_HOSTS,
                     .n_halting_steps = 1,
                     .contents = "/nonexistent"};
    ThRoutineSpec routines[] = {{.is_plain = true, .n_operands = 1}, {.is_plain = true, .n_operands = 3}};
    ThCaller caller = {&(ThRoutineTable){.n_routines = G_N_ELEMENTS(routines), .routines = routines}, stubs};
    ThExecutor *executor = th_executor_new(job_table, NULL, NULL, &caller);
    bool succeeded = true;

    job_table->halts_at = halts_at;
    job_table->debugs_calls = g_strstr_len(bytes, (gssize)length, "guard") != NULL;
    agent.supervisor = th_supervisor_new(job_table, &agent.reports, (ThProgram){0});
    for (char **line = lines; *line; line++) {
        obey(&agent, *line);
        succeeded &= work(job_table, executor);
        for (int i = 0; i < MOST_SENDS; i++)
            th_agent_send_some(&agent);
    }

    th_executor_free(executor);
    th_supervisor_free(agent.supervisor);
    th_piece_table_clear(&agent.pieces);
    th_writer_clear(&agent.reports);
    th_writer_clear(&agent.outbox);
    close(job_table->agent_alarm);
    heap_arena_free(job_table->arena);
    return succeeded && !agent.broken;
}
