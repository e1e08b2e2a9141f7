#include "graph.h"

Sample sample_new(guint32 seed, int fewest_calls)
{
    for (;; seed += 1U << 20) {
        Sample sample = {program_generate(seed)};

        while ((sample.verdict = program_interpret(sample.program)).racer && !sample.verdict.too_long) {
            sample.last_racer = sample.verdict.racer;
            sample.its_kind = sample.last_racer->kind;
            sample.last_racer->kind = STEP_NOTHING;
        }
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
