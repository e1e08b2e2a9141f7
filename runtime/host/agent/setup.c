/* An agent's first order, which brings its job table and its workers into being. */
#include "host/agent/agent.h"

#include "host/bundle/exchange.h"

#include <errno.h>
#include <fnmatch.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool fail_with_errno(ThAgent *agent)
{
    return th_agent_fail(agent, TH_CAUSE_SYSTEM, errno, "");
}

static bool make_job_table(ThAgent *agent, bool traced)
{
    ThJobTable *job_table = agent->job_table = th_job_table_new();
    size_t bytes = (size_t)(agent->n_halting_steps + 1) * sizeof *job_table->halts_at;

    if (!job_table)
        return false;
    job_table->traced = traced;
    if (agent->n_halting_steps == 0)
        return true;
    job_table->halts_at = th_shared_alloc(job_table->arena, bytes);
    for (int step = 0; job_table->halts_at && step <= agent->n_halting_steps; step++)
        job_table->halts_at[step] = false;
    return job_table->halts_at != NULL;
}

/* All that a resident agent had from the last PVM goes, but for the worker of the local routines. */
static bool start_over(ThAgent *agent)
{
    th_supervisor_stop_shared_workers(agent->supervisor);
    th_job_table_lock(agent->job_table);
    th_job_table_clear(agent->job_table);
    th_job_table_unlock(agent->job_table);

    th_piece_table_clear(&agent->pieces);
    memset(agent->transfers, 0, sizeof agent->transfers);
    agent->n_transfers = 0;
    agent->reports.length = agent->news.length = agent->outbox.length = 0;
    agent->is_withdrawing = false;
    agent->share = agent->share > 0 ? agent->slots : 0;
    return th_supervisor_restart_workers(agent->supervisor) || fail_with_errno(agent);
}

static void *copy_blob(const void *blob, size_t bytes)
{
    return memcpy(th_reallocate(NULL, bytes + 1), blob, bytes);
}

/* `directory` is the one that routines run in. */
static ThProgram read_program(ThReader *setup, const char **directory)
{
    ThProgram program = {.library = strdup(th_get_string(setup))};
    size_t bytes;

    *directory = th_get_string(setup);
    program.interpreter = strdup(th_get_string(setup));
    program.contents = strdup(th_get_string(setup));
    const void *blob = th_get_blob(setup, &bytes);
    setup->bad |= !th_routine_table_read(&program.table, blob, bytes);
    program.n_needed = th_get_count(setup);
    program.needed = th_reallocate(NULL, (program.n_needed + 1) * sizeof *program.needed);
    for (size_t i = 0; i < program.n_needed; i++)
        program.needed[i] = th_get_contents_id(setup);
    blob = th_get_blob(setup, &bytes);
    program.is_repeated = copy_blob(blob, bytes);
    program.n_repeated = (int)bytes;
    blob = th_get_blob(setup, &program.setup_bytes);
    program.setups = copy_blob(blob, program.setup_bytes);
    return program;
}

static void read_needs(ThReader *setup, ThProgram *program)
{
    program->memory = th_get_within(setup, 0, INT64_MAX);
    program->array_budget = th_get_within(setup, 0, INT64_MAX);
    program->n_gpus = th_get_below(setup, TH_MAX_GPUS + 1);
    for (int i = 0; i < program->n_gpus; i++)
        program->gpus[i] = strdup(th_get_string(setup));
    program->n_needs = (int)th_get_count(setup);
    program->needs = th_reallocate(NULL, (size_t)(program->n_needs + 1) * sizeof *program->needs);
    for (ThRoutineNeeds *routine = program->needs; routine < program->needs + program->n_needs; routine++) {
        routine->needs.cores = th_get_below(setup, INT32_MAX);
        routine->needs.gpus = th_get_below(setup, TH_MAX_GPUS + 1);
        routine->needs.memory = th_get_within(setup, 0, INT64_MAX);
        routine->may_run_here = th_get(setup) != 0;
    }
}

static bool start_workers(ThAgent *agent, const ThProgram *program, bool has_local_worker)
{
    ThJobTable *job_table = agent->job_table;
    bool has_started = true;

    if (program->n_needs > 0) {
        job_table->crews =
            th_crews_new(job_table->arena, (ThNeeds){agent->slots, program->n_gpus, program->memory},
                         program->needs, program->n_needs);
        has_started = job_table->crews != NULL;
        errno = ENOMEM;
    }
    for (int i = 0; has_started && i < agent->slots + has_local_worker; i++)
        has_started = th_supervisor_start_worker(agent->supervisor,
                                                 i < agent->slots ? TH_LANE_SHARED : TH_LANE_LOCAL, NULL);
    for (int i = 0; job_table->crews && i < job_table->crews->count; i++) {
        ThCrew *crew = &job_table->crews->crews[i];
        for (int member = 0; has_started && member < crew->n_workers; member++)
            has_started = th_supervisor_start_worker(agent->supervisor, TH_LANE_SHARED, crew);
    }
    return has_started;
}

static char *parent_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strndup(path, slash ? (size_t)(slash - path) : 0);
}

/* Where a keeper has made PVM's directory, the host's goes in that, so that it is removed however the run
 * ends. Elsewhere the agent removes it. */
static bool find_directory_of_contents(ThAgent *agent, ThProgram *program)
{
    const char *pvm = getenv("PVM_TMP"), *temporary = getenv("TMPDIR");
    bool is_needed = false;

    for (int i = 0; i < program->table.n_routines; i++) {
        is_needed |= !program->table.routines[i].is_plain;
        agent->has_time_limits |= program->table.routines[i].time_limit > 0;
    }
    agent->shares_contents = program->contents[0] != '\0';
    if (!agent->shares_contents && is_needed) {
        free(program->contents);
        if (asprintf(&program->contents, "%s/" TH_FILES_DIRECTORY "-XXXXXX",
                     pvm         ? pvm
                     : temporary ? temporary
                                 : "/tmp") < 0)
            abort();
        if (!mkdtemp(program->contents))
            return false;
    }
    agent->contents = program->contents;

    char *holder = parent_of(program->contents);
    bool is_keepers = strrchr(holder, '/') && fnmatch("/thence-??????", strrchr(holder, '/'), 0) == 0;
    program->temporary = is_keepers ? parent_of(holder) : strdup(holder);
    free(holder);
    return true;
}

/* It says first that it has heard, so that a host which holds up the meeting can be told from the others. */
static bool meet_other_hosts(ThAgent *agent, ThReader *setup)
{
    ThWriter news = {0};
    int unmet;

    TH_PUT_RECORD(&news, TH_REPORT_MEETING);
    th_link_flush(agent->link, TH_COORDINATOR_PEER, &news);
    th_writer_clear(&news);
    /* An agent that is stuck in a send must get free before its own silence is noticed. */
    if ((agent->n_hosts = th_link_meet(agent->link, agent->host, agent->timeout / 2, setup, &unmet)) == 0) {
        TH_PUT_RECORD(&agent->reports, TH_REPORT_UNREACHABLE, unmet);
        return false;
    }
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
    bool debugs_calls = th_get(setup) != 0;
    agent->n_halting_steps = th_get_below(setup, INT32_MAX);
    agent->timeout = th_get_below(setup, INT32_MAX);
    const char *name = th_get_string(setup);
    const char *directory;
    ThProgram program = read_program(setup, &directory);
    read_needs(setup, &program);
    agent->sees_files = th_get(setup) != 0;
    char address[INET_ADDRSTRLEN];
    snprintf(address, sizeof address, "%s", th_get_string(setup));
    bool has_met = (is_setup && !setup->bad) ? meet_other_hosts(agent, setup)
                                             : th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");

    if (!has_met || agent->supervisor) {
        th_program_clear(&program);
        return has_met && start_over(agent);
    }
    setenv("THENCE_HOST", name, true);
    if (shares_cores)
        th_cores_claim(&agent->cores);
    th_cores_bind(slots_before, agent->slots, slots_on_machine);
    agent->share = shares_cores && agent->slots > 1 ? agent->slots : 0;
    if (chdir(directory) != 0 || !make_job_table(agent, is_traced) ||
        !find_directory_of_contents(agent, &program)) {
        fail_with_errno(agent);
        th_program_clear(&program);
        return false;
    }
    /* /tmp is often in memory. */
    agent->disk = getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
    th_store_add_disk(agent->job_table->store, program.array_budget, agent->disk);
    agent->job_table->debugs_calls = debugs_calls;
    agent->job_table->is_serial = is_serial;
    agent->job_table->listener = th_listen_for_members(address, &agent->port);
    agent->supervisor = th_supervisor_new(agent->job_table, &agent->reports, program);
    if (!start_workers(agent, &program, has_local_worker))
        return fail_with_errno(agent);
    th_shared_arena_mark(agent->job_table->arena);
    return true;
}
