/* Reading a worker's pipes, and reporting each whole line. */
#include "host/agent/prints.h"

#include "protocol/clock.h"

#include <unistd.h>

#define PIPE_BYTES ((size_t)64 * 1024)
#define LONGEST_LINE ((size_t)16 << 20)

static void report_text(ThPrints *prints, size_t bytes, ThWriter *reports)
{
    TH_PUT_RECORD(reports, TH_REPORT_PRINT, prints->descriptor, prints->ticket, th_nanoseconds());
    th_put_bytes(reports, prints->held, bytes);
    prints->n_held -= bytes;
    memmove(prints->held, prints->held + bytes, prints->n_held);
}

void th_prints_close(ThPrints *prints, ThWriter *reports)
{
    if (prints->n_held > 0) {
        prints->held[prints->n_held++] = '\n';
        report_text(prints, prints->n_held, reports);
    }
    if (prints->pipe >= 0)
        close(prints->pipe);
    prints->pipe = -1;
}

/* One read takes all that a pipe can hold. With the lock held, the worker cannot go on to another job. */
static ssize_t read_pipe(ThPrints *prints, ThJobTable *job_table, const ThWorkerState *worker)
{
    if (job_table->traced)
        th_job_table_lock(job_table);
    ssize_t got = read(prints->pipe, prints->held + prints->n_held, PIPE_BYTES);
    prints->ticket = job_table->traced && worker->job ? worker->job->ticket : -1;
    if (job_table->traced)
        th_job_table_unlock(job_table);
    return got;
}

void th_prints_relay(ThPrints *prints, ThJobTable *job_table, const ThWorkerState *worker, ThWriter *reports)
{
    if (prints->pipe < 0)
        return;
    prints->held = th_reallocate(prints->held, prints->n_held + PIPE_BYTES + 1);
    ssize_t got = read_pipe(prints, job_table, worker);
    if (got > 0) {
        const char *end = memrchr(prints->held + prints->n_held, '\n', (size_t)got);
        prints->n_held += (size_t)got;
        if (end || prints->n_held > LONGEST_LINE)
            report_text(prints, end ? (size_t)(end + 1 - prints->held) : prints->n_held, reports);
    }
    if (got == 0)
        th_prints_close(prints, reports);
}
