/* Sending the files and pickles that calls have made to the coordinator. A call is reported only after them,
 * so that the loss of a host can never take a file that the run counts on. */
#include "host/agent/agent.h"

#define WORDS_FOR_CONTENTS 3

/* At the contents of that number. */
static ThReader open_results(const ThJob *job, int64_t first)
{
    return (ThReader){job->results + 2 + first * WORDS_FOR_CONTENTS,
                      job->results + th_words_for(job->result_bytes)};
}

static int64_t count_contents(const ThJob *job)
{
    return job->results && job->cause == TH_CAUSE_NONE ? job->results[1] : 0;
}

bool th_agent_ship(ThAgent *agent, ThJob *job)
{
    ThShipments *shipments = &agent->shipments;

    if (agent->shares_contents || count_contents(job) == 0)
        return false;
    job->next_done = NULL;
    *(shipments->first ? &shipments->last->next_done : &shipments->first) = job;
    shipments->last = job;
    return true;
}

static void put_chunk(ThAgent *agent)
{
    ThShipments *shipments = &agent->shipments;
    ThReader results = open_results(shipments->first, shipments->n_shipped);
    ThContentsId id = th_get_contents_id(&results);
    int64_t bytes = th_get(&results);
    char path[PATH_MAX];

    th_contents_path(path, agent->contents, id);
    int error = th_put_contents_chunk(&agent->reports, TH_REPORT_CONTENTS, path, id, bytes, &shipments->sent);
    if (error != 0)
        th_agent_fail(agent, TH_CAUSE_FILE, error, path);
    if (shipments->sent < bytes)
        return;
    shipments->sent = 0;
    shipments->n_shipped++;
}

ThJob *th_agent_ship_some(ThAgent *agent)
{
    ThShipments *shipments = &agent->shipments;
    ThJob *through = NULL, **end = &through;

    while (shipments->first && !agent->broken && agent->reports.length * sizeof(int64_t) < TH_CHUNK_BYTES) {
        put_chunk(agent);
        if (agent->broken || shipments->n_shipped < count_contents(shipments->first))
            continue;
        *end = shipments->first;
        end = &shipments->first->next_done;
        shipments->first = *end;
        shipments->n_shipped = 0;
        *end = NULL;
    }
    return through;
}

void th_report_results(ThWriter *reports, const ThJob *job)
{
    ThReader rest = open_results(job, count_contents(job));

    TH_PUT_RECORD(reports, TH_REPORT_RESULTS, job->ticket);
    th_put_words(reports, rest.next, (size_t)(rest.end - rest.next));
}
