#include "graph.h"

/* Thence refuses a plain race for a scalar even in a body that never runs. */
static void drop_unseen_races(Program *program)
{
    for (guint i = 0; i < program->bodies->len; i++) {
        Body *body = program->bodies->pdata[i];
        for (Step *step = body->steps; !body->has_run && step < body->steps + body->n_steps; step++) {
            if (step->target.array && step->target.array->is_scalar)
                step->kind = STEP_NOTHING;
        }
    }
}

Sample sample_new(guint32 seed, int fewest_calls)
{
    for (;; seed += 1U << 20) {
        Sample sample = {program_generate(seed)};

        while ((sample.verdict = program_interpret(sample.program)).racer && !sample.verdict.too_long) {
            sample.last_racer = sample.verdict.racer;
            sample.its_kind = sample.last_racer->kind;
            sample.last_racer->kind = STEP_NOTHING;
        }
        drop_unseen_races(sample.program);
        if (!sample.verdict.too_long && sample.verdict.n_calls >= fewest_calls)
            return sample;
        sample_clear(&sample);
    }
}

void sample_clear(Sample *sample)
{
    program_free(sample->program);
    g_free(sample->verdict.outputs);
}
