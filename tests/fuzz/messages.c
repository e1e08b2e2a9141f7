/* The input is messages to an agent, which obeys them, runs the jobs and sends the transfers.
 *
 * It is text, which mutates better than 64-bit words do, and outlives a renumbering of the orders. Each line
 * is a message, up to any "#". A word is a number or a name below, and [ ] make a blob. The first word is 0
 * for the coordinator or 1 for another agent, and the second is 1 if that has the other byte order. */
#include "targets.h"

#include "heap-store.h"
#include "host/agent.h"
#include "host/executor.h"

#include <unistd.h>

#define N_HOSTS 3
/* A view that repeats one element may be of any size. */
#define MOST_SENDS 4

static const struct {
    const char *name;
    int64_t value;
} names[] = {
    {"mark", TH_BYTE_ORDER_MARK},
    {"job", TH_ORDER_JOB},
    {"expect", TH_ORDER_EXPECT},
    {"data", TH_ORDER_DATA},
    {"receipt", TH_ORDER_RECEIPT},
    {"forget", TH_ORDER_FORGET},
    {"halt", TH_ORDER_HALT_AT},
    {"release", TH_ORDER_RELEASE},
    {"echo", TH_ORDER_ECHO},
    {"stop", TH_ORDER_STOP},
    {"max", INT64_MAX},
    {"min", INT64_MIN},
    {"vast", INT64_C(1) << 61},
};

static int64_t value_of(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(word, names[i].name))
            return names[i].value;
    }
    return g_ascii_strtoll(word, NULL, 10);
}

/* Returns the word after the "]" that ended it, if one did. */
static char **encode(ThWriter *writer, char **word)
{
    while (*word && **word != '#') {
        const char *text = *word++;
        size_t start = writer->length + 1;
        if (*text == ']')
            break;
        if (*text != '\0')
            th_put(writer, value_of(text));
        if (*text == '[') {
            word = encode(writer, word);
            writer->words[start - 1] = (int64_t)((writer->length - start) * sizeof(int64_t));
        }
    }
    return word;
}

static void obey(ThAgent *agent, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    ThWriter writer = {0};

    encode(&writer, words);
    if (writer.length > 2) {
        size_t count = writer.length - 2;
        g_autofree uint64_t *message = g_memdup2(writer.words + 2, count * sizeof *message);
        if (writer.words[1])
            th_swap_bytes(TH_INT64, message, count * sizeof *message);
        ThReader reader = th_reader_open(message, count * sizeof *message);
        th_agent_obey(agent, writer.words[0] != 0, &reader);
    }
    th_writer_clear(&writer);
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

bool fuzz_messages(const char *bytes, size_t length)
{
    static const ThStub stubs[] = {do_nothing, NULL};
    g_autofree char *text = g_strndup(bytes, length);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    ThBoard *board = th_board_new();
    atomic_bool halts_at[2] = {false};
    ThAgent agent = {
        .link = &(ThLink){.send = check_sent}, .board = board, .n_hosts = N_HOSTS, .n_halting_steps = 1};
    ThExecutor *executor = th_executor_new(board, NULL, stubs);
    bool succeeded = true;

    board->halts_at = halts_at;
    agent.crew = th_crew_new(board, &agent.reports, "", false);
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
