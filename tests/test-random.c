/* Random graphs on every kind of pool, against the interpreter in random/.
 *
 * A random graph is full of races. Its racing steps are taken out one by one, which gives two programs that
 * differ in one step: the last with a race, and the first without. Thence must tell them apart.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other seeds. */
#include "random/graph.h"
#include "support.h"

#define USUAL_SEEDS "0:60"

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
        assert_program("", 0, outputs);
        if (last_racer) {
            last_racer->kind = its_kind;
            program_write(program);
            assert_program("", 1, "error: [^\n]*: race: ");
        }
        return;
    }
}

int main(int argc, char **argv)
{
    const char *seeds = g_getenv("THENCE_TEST_SEEDS") ? g_getenv("THENCE_TEST_SEEDS") : USUAL_SEEDS;
    char *colon;
    guint first = (guint)g_ascii_strtoull(seeds, &colon, 10);
    guint end = *colon ? (guint)g_ascii_strtoull(colon + 1, NULL, 10) : first + 1;

    test_init(&argc, &argv);
    for (guint seed = first; seed < end; seed++) {
        g_autofree char *path = g_strdup_printf("/random/%u", seed);
        test_add_data(path, GUINT_TO_POINTER(seed), test_seed);
    }
    return g_test_run();
}
