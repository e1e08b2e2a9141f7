/* Random harm at random moments: during calls, transfers and snapshots, and during the recovery from the
 * last. It is done to the ordeal, which moves much data, and to random programs, which have every kind of
 * step.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other rounds. */
#include "ordeal.h"
#include "random/graph.h"

#include "trace/trace.h"

#include <signal.h>

#define ORDEAL_SEEDS (TEST_IS_BRIEF ? "5:7" : "0:4")
#define RANDOM_SEEDS (TEST_IS_BRIEF ? "12:16" : "0:12")
#define MOST_BLOWS 4
#define FEWEST_CALLS 20

typedef enum {
    KILL,
    FREEZE,
    STALL,
    KILL_DAEMON,
    KILL_AGENT,
    KILL_LAUNCHER, /* From here on, they end the run, which is then resumed. */
    INTERRUPT,
    TERMINATE_ALL,
    N_BLOWS
} Blow;

typedef struct {
    GRand *random;
    const char *command;
    bool has_local_calls; /* Losing their host ends a run, so it is spared. */
    bool can_resume;
    int n_hosts;
    Run *run;
    bool owes_a_loss;
} Round;

static int between(Round *round, int least, int most)
{
    return g_rand_int_range(round->random, least, most + 1);
}

static bool kill_agent(pid_t daemon)
{
    g_autoptr(GArray) agents = test_processes("^\\S*thence-host\nagent\n");

    for (guint i = 0; i < agents->len; i++) {
        if (getpgid(g_array_index(agents, pid_t, i)) == daemon)
            return kill(g_array_index(agents, pid_t, i), SIGKILL) == 0;
    }
    return false;
}

/* Returns whether the host must now be lost. It may have no daemon just then, and is spared. */
static bool strike_host(Round *round, Blow blow)
{
    /* A stall ends with a thaw, which must not undo a freeze. */
    if (blow == STALL && round->owes_a_loss)
        await_text("errors", "was lost");

    int host = between(round, 1 + round->has_local_calls, round->n_hosts);
    pid_t daemon = find_daemon(host);

    if (daemon == 0)
        return false;
    g_test_message("blow %d at host %d", blow, host);
    if (blow == KILL_AGENT)
        return kill_agent(daemon);
    kill(blow == KILL_DAEMON ? daemon : -daemon, blow == FREEZE || blow == STALL ? SIGSTOP : SIGKILL);
    if (blow != STALL)
        return true;
    g_usleep((gulong)between(round, 0, 1500000));
    if (find_daemon(host) == daemon)
        kill(-daemon, SIGCONT);
    return false;
}

static void start_run(Round *round)
{
    static const char *const intervals[] = {"", "--checkpoint-every 0", "--checkpoint-every 0.05"};

    round->n_hosts = between(round, 2, 4);
    round->owes_a_loss = false;
    remove("t");
    /* A loaded machine must not seem to have lost the local routines' host. */
    round->run =
        run_start("%s --hosts %d --slots %d --host-timeout %d --trace t %s %s 2>errors", round->command,
                  round->n_hosts, between(round, 1, 2), round->has_local_calls ? 2 : 1,
                  intervals[between(round, 0, 2)], round->can_resume ? "--checkpoint c --resume c" : "");
    g_test_message("%s", round->run->command);

    /* Until its hosts have started, a run may still be refused. */
    await_file("t");
    g_autoptr(ThTrace) trace = th_trace_open("t", NULL);
    while (!trace->has_started && trace->state != TH_TRACE_FAILED && th_trace_read(trace, 4096, NULL) >= 0)
        g_usleep(1000);
}

static void finish_run(Round *round)
{
    run_finish(round->run);
    g_free(round->run->errors);
    round->run->errors = test_read("errors");
    g_test_message("%s", round->run->errors);
}

static void end_and_resume(Round *round, Blow blow)
{
    g_test_message("blow %d", blow);
    if (blow == TERMINATE_ALL)
        signal_all_processes(SIGTERM);
    else
        g_subprocess_send_signal(round->run->process, blow == INTERRUPT ? SIGINT : SIGKILL);
    finish_run(round);
    assert_status(round->run, blow == KILL_LAUNCHER ? -SIGKILL : 130, NULL);
    assert_nothing_left(true);
    run_free(round->run);
    start_run(round);
}

/* The run cannot end until the last blow, and there are more until one of them has cost it a host. */
static Run *play(Round round, int longest_pause)
{
    test_write("hold", "");
    start_run(&round);
    for (int n_left = between(&round, 1, MOST_BLOWS); n_left > 0 || !round.owes_a_loss; n_left--) {
        Blow blow = (Blow)between(&round, 0, round.can_resume && n_left > 0 ? N_BLOWS - 1 : KILL_AGENT);
        g_usleep((gulong)between(&round, 0, between(&round, 0, 1) ? longest_pause / 8 : longest_pause));
        if (blow < KILL_LAUNCHER)
            round.owes_a_loss |= strike_host(&round, blow);
        else
            end_and_resume(&round, blow);
    }
    await_text("errors", "was lost");
    remove("hold");
    finish_run(&round);

    g_autoptr(ThTrace) trace = th_trace_load("t", NULL);
    g_assert_cmpuint(trace->losses->len, >, 0);
    g_autoptr(Run) summary = run_thence("trace summary t");
    assert_status(summary, 0, "^$");
    return round.run;
}

static void test_ordeal(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    bool is_local = g_rand_boolean(random);
    const char *command = is_local ? ORDEAL " --set nap=10000 --set logs=1" : ORDEAL " --set nap=10000";

    ordeal_write(is_local);
    g_autoptr(Run) run = play((Round){random, command, is_local, .can_resume = !is_local}, 300000);
    ordeal_assert_result(run);
    if (is_local) {
        ordeal_assert_log();
        g_assert_cmpint(run_integer(run, "calls"), ==, ORDEAL_CALLS);
    }
}

/* However many calls it has, they take about a second in all. */
static void test_random_program(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_auto(Sample) sample = sample_new(GPOINTER_TO_UINT(seed), FEWEST_CALLS);
    g_autofree char *nap = g_strdup_printf("%d", G_USEC_PER_SEC / sample.verdict.n_calls);

    program_write(sample.program);
    g_setenv("NAP", nap, TRUE);
    g_autoptr(Run) run = play((Round){random, "run p.thence", sample.program->has_local_calls, true}, 200000);
    g_unsetenv("NAP");
    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, sample.verdict.outputs);

    g_autoptr(Run) again = run_thence("run p.thence --resume c --serial");
    g_assert_cmpstr(again->output, ==, sample.verdict.outputs);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/chaos/ordeal", ORDEAL_SEEDS, test_ordeal);
    test_add_seeds("/chaos/random", RANDOM_SEEDS, test_random_program);
    return g_test_run();
}
