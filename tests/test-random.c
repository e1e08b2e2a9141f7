/* Random graphs on every kind of pool, against the interpreter in random/.
 *
 * A random graph is full of races. Its racing steps are taken out one by one, which gives two programs that
 * differ in one step: the last with a race, and the first without. Thence must tell them apart.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other seeds. */
#include "random/graph.h"
#include "support.h"

#include <signal.h>

#define USUAL_SEEDS (TEST_IS_BRIEF ? "40:55" : "0:40")
#define RESUMING_SEEDS 3

/* With a snapshot at every turn, the run is killed after ever more calls, and resumed on another pool. */
static void assert_resumes(int status, const char *expected)
{
    static const char *const pools[] = {"--hosts 2 --slots 1", "--serial", "--slots 2"};

    for (int n_calls = 2, turn = 0;; n_calls += n_calls / 2, turn++) {
        g_autofree char *command = g_strdup_printf(
            "touch doom; VICTIM=$$ LIFE=%d exec \"$THENCE\" run p.thence --checkpoint c%d --resume c%d "
            "--checkpoint-every 0 %s",
            n_calls, status, status, pools[turn % G_N_ELEMENTS(pools)]);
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
    for (guint32 seed = GPOINTER_TO_UINT(data);; seed += 1U << 20) {
        g_autoptr(Program) program = program_generate(seed);
        Step *last_racer = NULL;
        StepKind its_kind = STEP_NOTHING;
        Verdict verdict;

        while ((verdict = program_interpret(program)).racer && !verdict.too_long) {
            last_racer = verdict.racer;
            its_kind = last_racer->kind;
            last_racer->kind = STEP_NOTHING;
        }
        g_autofree char *outputs = verdict.outputs;
        if (verdict.too_long)
            continue;

        program_write(program);
        assert_verdict(seed, 0, outputs);
        if (last_racer) {
            last_racer->kind = its_kind;
            program_write(program);
            assert_verdict(seed, 1, "error: [^\n]*: race: ");
        }
        return;
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/random", USUAL_SEEDS, test_seed);
    return g_test_run();
}
