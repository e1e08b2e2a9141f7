/* An agent's first order, which brings its board and its workers into being. */
#include "host/agent.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static bool fail_with_errno(ThAgent *agent)
{
    return th_agent_fail(agent, TH_CAUSE_SYSTEM, errno, "");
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

/* All that a resident agent had from the last PVM goes, but for the worker of the local routines. */
static bool start_over(ThAgent *agent)
{
    th_crew_stand_down(agent->crew);
    th_board_lock(agent->board);
    th_board_clear(agent->board);
    th_board_unlock(agent->board);

    th_piece_table_clear(&agent->pieces);
    memset(agent->transfers, 0, sizeof agent->transfers);
    agent->n_transfers = 0;
    agent->reports.length = agent->news.length = agent->outbox.length = 0;
    agent->is_withdrawing = false;
    agent->share = agent->share > 0 ? agent->slots : 0;
    return th_crew_rehire(agent->crew) || fail_with_errno(agent);
}

static void read_limits(ThAgent *agent, ThReader *setup)
{
    agent->n_limits = (int)th_get_count(setup);
    agent->limits = th_reallocate(agent->limits, (size_t)(agent->n_limits + 1) * sizeof *agent->limits);
    for (int i = 0; i < agent->n_limits; i++)
        agent->limits[i] = th_get_time(setup);
}

static void *copy_blob(const void *blob, size_t bytes)
{
    return memcpy(th_reallocate(NULL, bytes + 1), blob, bytes);
}

/* It says first that it has heard, so that a host which holds up the meeting can be told from the others. */
static bool meet_other_hosts(ThAgent *agent, ThReader *setup)
{
    ThWriter news = {0};
    int unmet;

    TH_PUT_RECORD(&news, TH_REPORT_MEETING);
    th_link_flush(agent->link, TH_COORDINATOR_PEER, &news);
    th_writer_clear(&news);
    if ((agent->n_hosts = th_pvm_link_meet(agent->link, agent->host, setup, &unmet)) == 0) {
        TH_PUT_RECORD(&agent->reports, TH_REPORT_UNREACHABLE, unmet);
        return false;
    }
    /* An agent that is stuck in a send must get free before its own silence is noticed. */
    for (int peer = TH_COORDINATOR_PEER + 1; peer < agent->n_hosts; peer++)
        th_pvm_link_limit_wait(agent->link, peer, agent->timeout / 2);
    return true;
}

bool th_agent_set_up(ThAgent *agent, ThReader *setup)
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
    bool guards_calls = th_get(setup) != 0;
    agent->n_halting_steps = th_get_below(setup, INT32_MAX);
    agent->timeout = th_get_below(setup, INT32_MAX);
    const char *name = th_get_string(setup);
    const char *library = th_get_string(setup);
    const char *directory = th_get_string(setup);
    size_t setup_bytes, n_repeated;

    read_limits(agent, setup);
    const void *is_repeated = th_get_blob(setup, &n_repeated);
    const void *setups = th_get_blob(setup, &setup_bytes);
    if (!is_setup || setup->bad)
        return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
    if (!meet_other_hosts(agent, setup))
        return false;
    if (agent->crew)
        return start_over(agent);

    setenv("THENCE_HOST", name, true);
    if (shares_cores)
        th_cores_claim(&agent->cores);
    th_cores_bind(slots_before, agent->slots, slots_on_machine);
    agent->share = shares_cores && agent->slots > 1 ? agent->slots : 0;
    if (chdir(directory) != 0 || !make_board(agent, is_traced))
        return fail_with_errno(agent);
    agent->board->guards_calls = guards_calls;

    ThProgram program = {strdup(library), copy_blob(setups, setup_bytes), setup_bytes,
                         copy_blob(is_repeated, n_repeated), (int)n_repeated};
    agent->crew = th_crew_new(agent->board, &agent->reports, program, is_serial);
    for (int i = 0; i < agent->slots + has_local_worker; i++) {
        if (!th_crew_hire(agent->crew, i < agent->slots ? TH_LANE_SHARED : TH_LANE_LOCAL))
            return fail_with_errno(agent);
    }
    th_shared_arena_mark(agent->board->arena);
    return true;
}
