/* Random graphs on every kind of pool, against the interpreter in random/.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other seeds. */
#include "random/graph.h"
#include "support.h"

#include <signal.h>

#define USUAL_SEEDS (TEST_IS_BRIEF ? "40:55" : "0:40")
#define RESUMING_SEEDS 3
#define RACE "error: ([^\n]*: )?race: "

/* The run is killed after ever more calls, and resumed on another pool: by turns from a snapshot that is up
 * to date, and from the journal. */
static void assert_resumes(int status, const char *expected)
{
    static const char *const pools[] = {"--hosts 2 --slots 1", "--serial", "--slots 2"};

    for (int n_calls = 2, turn = 0;; n_calls += n_calls / 2, turn++) {
        g_autofree char *command =
            g_strdup_printf("touch doom; VICTIM=$$ LIFE=%d NAP=%d exec \"$THENCE\" run p.thence --checkpoint "
                            "c%d --resume c%d "
                            "%s %s",
                            n_calls, turn % 2 * 1000, status, status, turn % 2 ? "" : "--checkpoint-every 0",
                            pools[turn % G_N_ELEMENTS(pools)]);
        g_autoptr(Run) run = run_shell(command);
        assert_nothing_left(true);
        if (run->status == -SIGKILL)
            continue;
        assert_status(run, status, status == 0 ? NULL : expected);
        if (status == 0)
            g_assert_cmpstr(run->output, ==, expected);
        return;
    }
}

static void assert_verdict(guint seed, int status, const char *expected)
{
    assert_program("", status, expected);
    if (seed % RESUMING_SEEDS == 0)
        assert_resumes(status, expected);
}

static void test_seed(const void *data)
{
    guint seed = GPOINTER_TO_UINT(data);
    g_auto(Sample) sample = sample_new(seed, 0);

    program_write(sample.program);
    assert_verdict(seed, 0, sample.verdict.outputs);
    if (!sample.last_racer)
        return;
    sample.last_racer->kind = sample.its_kind;
    program_write(sample.program);
    /* The plainest races are refused before the run. */
    g_autoptr(Run) check = run_thence("check p.thence");
    if (check->status == 0)
        assert_verdict(seed, 1, RACE);
    else
        assert_status(check, 2, RACE);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/random", USUAL_SEEDS, test_seed);
    return g_test_run();
}
