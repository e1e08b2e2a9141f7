/* The input is a script of messages to an agent, which obeys them, runs the jobs and sends the transfers. The
 * sender is 0 for the coordinator, or 1 for another agent. Calls are guarded if the script has the word
 * "guard".
 */
#include "targets.h"

#include "heap-store.h"
#include "host/agent.h"
#include "host/executor.h"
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
static bool work(ThBoard *board, ThExecutor *executor)
{
    bool succeeded = true;

    for (ThJob *job;
         (job = th_board_take(board, TH_LANE_SHARED)) || (job = th_board_take(board, TH_LANE_LOCAL));) {
        th_executor_run(executor, job);
        succeeded &= job->cause == TH_CAUSE_NONE;
        th_board_finish(board, job);
        th_board_free_job(board, th_board_collect_done(board));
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
    static const ThStub stubs[] = {do_nothing, NULL};
    g_auto(GStrv) lines = script_lines(bytes, length);
    ThBoard *board = th_board_new();
    atomic_bool halts_at[2] = {false};
    ThAgent agent = {
        .link = &(ThLink){.send = check_sent}, .board = board, .n_hosts = N_HOSTS, .n_halting_steps = 1};
    ThExecutor *executor = th_executor_new(board, NULL, NULL, stubs);
    bool succeeded = true;

    board->halts_at = halts_at;
    board->guards_calls = g_strstr_len(bytes, (gssize)length, "guard") != NULL;
    agent.crew = th_crew_new(board, &agent.reports, (ThProgram){0}, false);
    for (char **line = lines; *line; line++) {
        obey(&agent, *line);
        succeeded &= work(board, executor);
        for (int i = 0; i < MOST_SENDS; i++)
            th_agent_send_some(&agent);
    }

    th_executor_free(executor);
    th_crew_free(agent.crew);
    th_piece_table_clear(&agent.pieces);
    th_writer_clear(&agent.reports);
    th_writer_clear(&agent.outbox);
    close(board->agent_alarm);
    heap_arena_free(board->arena);
    return succeeded && !agent.broken;
}
