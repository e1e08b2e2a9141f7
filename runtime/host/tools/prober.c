/* Timing a fixed computation, and messages to and from the other probers. */
#include "host/tools/prober.h"

#include "protocol/clock.h"
#include "protocol/probing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDER 48
#define BURSTS 3
#define PINGS_PER_BURST 5
#define KEPT_BALLAST_BYTES ((size_t)32 << 20)

typedef struct {
    ThLink *link;
    int host, n_hosts;
    ThWriter outbox;
    char *ballast;
    size_t ballast_bytes;
} Prober;

/* An array arrives in memory that has never been touched, and on a fast link that is what limits its rate. A
 * prober that is sending skips this, or it would get no turn to send. */
static void keep_ballast(Prober *prober, ThReader *message)
{
    size_t bytes;
    const void *chunk = th_get_blob(message, &bytes);

    if (!prober->ballast || prober->ballast_bytes == KEPT_BALLAST_BYTES) {
        prober->ballast = mmap(prober->ballast, KEPT_BALLAST_BYTES, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | (prober->ballast ? MAP_FIXED : 0), -1, 0);
        prober->ballast_bytes = 0;
    }
    if (bytes != TH_CHUNK_BYTES || prober->ballast == MAP_FAILED)
        exit(EXIT_FAILURE);
    memcpy(prober->ballast + prober->ballast_bytes, chunk, TH_CHUNK_BYTES);
    prober->ballast_bytes += TH_CHUNK_BYTES;
}

static void send_bare(Prober *prober, int peer, ThProbeMessage kind)
{
    TH_PUT_RECORD(&prober->outbox, kind);
    th_link_flush(prober->link, peer, &prober->outbox);
}

/* Meanwhile it serves the other probers. Returns the kind of the next message for itself; or -1 if the link
 * is lost, or if there is none and it is not to wait. */
static int receive(Prober *prober, ThReader *message, bool waits)
{
    struct pollfd descriptors[TH_MAX_LINK_DESCRIPTORS];

    for (;;) {
        int peer;
        ThLinkStatus status = prober->link->receive(prober->link, &peer, message);
        if (status == TH_LINK_LOST || (status == TH_LINK_EMPTY && !waits))
            return -1;
        if (status == TH_LINK_EMPTY) {
            poll(descriptors, (nfds_t)prober->link->descriptors(prober->link, descriptors), -1);
            continue;
        }
        int kind = th_get_below(message, TH_PROBE_BALLAST + 1);
        if (kind == TH_PROBE_PING)
            send_bare(prober, peer, TH_PROBE_PONG);
        else if (kind == TH_PROBE_BALLAST && waits)
            keep_ballast(prober, message);
        else if (kind == TH_PROBE_PONG || (kind < TH_PROBE_FIGURES && peer == TH_COORDINATOR_PEER))
            return kind;
    }
}

static void answer(Prober *prober, double first, double second)
{
    TH_PUT_RECORD(&prober->outbox, TH_PROBE_FIGURES, first > 1 ? (int64_t)first : 1,
                  second > 1 ? (int64_t)second : 1);
    th_link_flush(prober->link, TH_COORDINATOR_PEER, &prober->outbox);
}

/* Products of small matrices, by the plain loops that a routine might have. */
static double operations_per_second(int64_t nanoseconds)
{
    static volatile double a[ORDER][ORDER], b[ORDER][ORDER], c[ORDER][ORDER];
    int64_t start = th_nanoseconds(), rounds = 0;

    for (int i = 0; i < ORDER * ORDER; i++)
        a[i / ORDER][i % ORDER] = b[i % ORDER][i / ORDER] = 1.0 / (i + 1);
    do {
        for (int i = 0; i < ORDER * ORDER; i++) {
            double sum = 0;
            for (int k = 0; k < ORDER; k++)
                sum += a[i / ORDER][k] * b[k][i % ORDER];
            c[i / ORDER][i % ORDER] += sum;
        }
        rounds++;
    } while (th_nanoseconds() - start < nanoseconds);
    return 2e9 * ORDER * ORDER * ORDER * (double)rounds / (double)(th_nanoseconds() - start);
}

static void compute(Prober *prober, int n_processes, int64_t nanoseconds)
{
    double sum = 0, rate;
    int results[2], count = 0;

    if (pipe(results) != 0)
        exit(EXIT_FAILURE);
    for (int i = 0; i < n_processes; i++) {
        if (fork() == 0) {
            rate = operations_per_second(nanoseconds);
            _exit(write(results[1], &rate, sizeof rate) < 0);
        }
    }
    close(results[1]);
    for (; read(results[0], &rate, sizeof rate) == sizeof rate; count++)
        sum += rate;
    close(results[0]);
    while (wait(NULL) > 0)
        continue;
    answer(prober, count > 0 ? sum / count : 0, 0);
}

/* Returns the time of the round trip. */
static int64_t ping(Prober *prober, int peer)
{
    int64_t start = th_nanoseconds();
    ThReader message;

    send_bare(prober, peer, TH_PROBE_PING);
    if (receive(prober, &message, true) != TH_PROBE_PONG)
        exit(EXIT_FAILURE);
    return th_nanoseconds() - start;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Pings come between bursts of data, so that under contention they meet the other hosts' bursts. */
static void time_link(Prober *prober, int peer, int64_t nanoseconds)
{
    int64_t trips[BURSTS * PINGS_PER_BURST], bytes = 0, busy = 0;
    ThReader message;

    for (int burst = 0; burst < BURSTS; burst++) {
        int64_t start = th_nanoseconds();
        do {
            TH_PUT_RECORD(&prober->outbox, TH_PROBE_BALLAST);
            memset(th_put_blob(&prober->outbox, TH_CHUNK_BYTES), 0, TH_CHUNK_BYTES);
            th_link_flush(prober->link, peer, &prober->outbox);
            bytes += TH_CHUNK_BYTES;
            receive(prober, &message, false);
        } while (th_nanoseconds() - start < nanoseconds / BURSTS);
        ping(prober, peer);
        busy += th_nanoseconds() - start;
        for (int i = 0; i < PINGS_PER_BURST; i++)
            trips[burst * PINGS_PER_BURST + i] = ping(prober, peer);
    }
    qsort(trips, sizeof trips / sizeof *trips, sizeof *trips, compare_times);
    int64_t median = trips[BURSTS * PINGS_PER_BURST / 2];
    answer(prober, (double)median / 2, (double)bytes * 1e9 / (double)busy);
}

static bool obey(Prober *prober, int kind, ThReader *message)
{
    int number = th_get_below(message, TH_MAX_HOSTS + 1);

    if (kind == TH_PROBE_SETUP) {
        prober->host = number;
        prober->n_hosts = th_link_meet(prober->link, number, 0, message, &(int){0});
        answer(prober, 0, 0);
        return prober->n_hosts > 0;
    }
    int64_t nanoseconds = th_get_time(message);
    if (kind == TH_PROBE_COMPUTE && !message->bad)
        compute(prober, number, nanoseconds);
    else if (kind == TH_PROBE_SEND && !message->bad && number < prober->n_hosts && number != prober->host)
        time_link(prober, th_peer_of(number, prober->host), nanoseconds);
    else
        return false;
    return true;
}

int th_prober_main(ThLink *link)
{
    Prober prober = {.link = link};
    ThReader message;

    signal(SIGCHLD, SIG_DFL);
    for (int kind; (kind = receive(&prober, &message, true)) >= 0 && obey(&prober, kind, &message);)
        continue;
    th_writer_clear(&prober.outbox);
    link->close(link);
    return EXIT_SUCCESS;
}
