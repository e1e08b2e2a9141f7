/* Random harm at random moments: during calls, transfers and snapshots, and during the recovery from the
 * last.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other rounds. */
#include "ordeal.h"

#include "trace/trace.h"

#include <signal.h>

#define USUAL_SEEDS (TEST_IS_BRIEF ? "5:8" : "0:5")
#define MOST_BLOWS 4

typedef enum { KILL, FREEZE, STALL, KILL_DAEMON, KILL_AGENT, KILL_LAUNCHER, N_BLOWS } Blow;

/* A host may have no daemon just then, and is spared. */
static void strike_host(GRand *random, Blow blow, int host)
{
    pid_t daemon = find_daemon(host);
    g_autoptr(GArray) agents = test_processes("^\\S*thence-host\nagent\n");

    if (daemon == 0)
        return;
    g_test_message("blow %d at host %d", blow, host);
    if (blow == KILL_AGENT) {
        for (guint i = 0; i < agents->len; i++) {
            if (getpgid(g_array_index(agents, pid_t, i)) == daemon)
                kill(g_array_index(agents, pid_t, i), SIGKILL);
        }
        return;
    }
    kill(blow == KILL_DAEMON ? daemon : -daemon, blow == FREEZE || blow == STALL ? SIGSTOP : SIGKILL);
    if (blow == STALL) {
        g_usleep((gulong)g_rand_int_range(random, 0, 1500000));
        if (find_daemon(host) == daemon)
            kill(-daemon, SIGCONT);
    }
}

static Run *start_run(GRand *random, const char *options, int *n_hosts)
{
    static const char *const intervals[] = {"", "--checkpoint-every 0", "--checkpoint-every 0.05"};

    *n_hosts = g_rand_int_range(random, 2, 5);
    remove("t");
    Run *run = run_start(ORDEAL " --hosts %d --slots %d --set nap=10000 --trace t %s %s", *n_hosts,
                         g_rand_int_range(random, 1, 3),
                         intervals[g_rand_int_range(random, 0, G_N_ELEMENTS(intervals))], options);
    g_test_message("%s", run->command);

    /* Until its hosts have started, a run may still be refused. */
    await_file("t");
    g_autoptr(ThTrace) trace = th_trace_open("t", NULL);
    while (!trace->has_started && trace->state != TH_TRACE_FAILED && th_trace_read(trace, 4096, NULL) >= 0)
        g_usleep(1000);
    return run;
}

static void test_round(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    bool is_local = g_rand_boolean(random);
    /* Losing the local routines' own host ends a run, so a loaded machine must not seem to have. */
    const char *options =
        is_local ? "--set logs=1 --host-timeout 2" : "--checkpoint c --resume c --host-timeout 1";
    int n_hosts;

    ordeal_write(is_local);
    g_autoptr(Run) run = start_run(random, options, &n_hosts);
    for (int n_left = g_rand_int_range(random, 1, MOST_BLOWS + 1); n_left > 0; n_left--) {
        Blow blow = (Blow)g_rand_int_range(random, 0, is_local ? KILL_LAUNCHER : N_BLOWS);
        g_usleep((gulong)g_rand_int_range(random, 0, g_rand_boolean(random) ? 40000 : 300000));
        if (blow != KILL_LAUNCHER) {
            strike_host(random, blow, g_rand_int_range(random, 1 + is_local, n_hosts + 1));
            continue;
        }
        g_subprocess_force_exit(run->process);
        run_finish(run);
        assert_nothing_left(true);
        run_free(run);
        run = start_run(random, options, &n_hosts);
    }
    run_finish(run);
    g_test_message("%s", run->errors);
    ordeal_assert_result(run);
    if (is_local) {
        ordeal_assert_log();
        g_assert_cmpint(run_integer(run, "calls"), ==, ORDEAL_CALLS);
    }
    g_autoptr(Run) summary = run_thence("trace summary t");
    assert_status(summary, 0, "^$");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/chaos", USUAL_SEEDS, test_round);
    return g_test_run();
}
