/* What a trace tells of a run's data: the sections that its calls use, and its probes. */
#include "model/document.h"
#include "random/graph.h"
#include "support.h"
#include "trace/trace.h"

#include <math.h>

#define ROWS 6
#define COLUMNS 4

static ThTrace *load(void)
{
    g_autoptr(GError) error = NULL;
    ThTrace *trace = th_trace_load("t.trace", &error);

    g_assert_no_error(error);
    return trace;
}

/* In turn t, element (r, c) becomes 100 t + 10 r + c, two rows to a call. */
static void write_program(void)
{
    test_write_c_program(
        "float fill(int t, int top, short *rows) { for (int i = 0; i < 8; i++) rows[i] = 100 * t + 10 * (top "
        "+ i / 4) + i % 4; return t + 0.5F; }\n"
        "void touch(double *row) { row[0] = -1; }",
        "<arg name='turns' type='int32' default='3'/><arg name='a' type='int16' shape='6, 4' intent='out'/>"
        "<arg name='label' type='string' intent='out'/><arg name='square' type='int64' intent='out'/>"
        "<routine name='fill' returns='float32' pure='true'><arg name='t' type='int32'/><arg name='top' "
        "type='int32'/>"
        "<arg name='rows' type='int16' shape='2, 4' intent='out'/></routine>",
        "<variable name='marks' type='float32' shape='3'/><node id='name' call=\"label = 'x'\"/>"
        "<loop id='time' index='t' range='0:turns'><fan id='bands' index='r' range='0:6:2'>"
        "<node id='fill' call='marks[r / 2] = fill(t, r, a[r:r + 2])'/></fan><node id='count' call='square = "
        "t * t'/></loop>");
}

static const ThTraceSample *sample_of(const ThTraceProbe *probe, guint number)
{
    return &g_array_index(probe->samples, ThTraceSample, number);
}

static void assert_samples(const ThTrace *trace, guint64 n_turns)
{
    const ThTraceProbe *rows = th_trace_find_probe(trace, "fill:rows"),
                       *results = th_trace_find_probe(trace, "fill:result"),
                       *turns = th_trace_find_probe(trace, "fill:t"),
                       *squares = th_trace_find_probe(trace, "count:result");

    g_assert_cmpuint(rows->samples->len, ==, 3 * n_turns);
    g_assert_cmpuint(results->samples->len, ==, 3 * n_turns);
    g_assert_cmpuint(turns->samples->len, ==, 3 * n_turns);
    g_assert_cmpuint(squares->samples->len, ==, n_turns);
    for (guint i = 0; i < rows->samples->len; i++) {
        const ThTraceSample *sample = sample_of(rows, i);
        const ThSampleAxis *axes = sample->sampling.axes;
        g_assert_true(axes[0].extent == ROWS && axes[0].count == 2 && axes[1].count == COLUMNS);
        for (int64_t cell = 0; cell < 2L * COLUMNS; cell++) {
            int64_t expected = 100 * th_trace_iteration(trace, sample->task, NULL) +
                               10 * (axes[0].origin + cell / COLUMNS) + cell % COLUMNS;
            g_assert_cmpfloat(sample->values[cell], ==, expected);
        }
        g_assert_cmpfloat(sample_of(results, i)->values[0] - 0.5, ==,
                          th_trace_iteration(trace, sample_of(results, i)->task, NULL));
        g_assert_cmpfloat(sample_of(turns, i)->values[0], ==,
                          th_trace_iteration(trace, sample_of(turns, i)->task, NULL));
    }
    for (guint i = 0; i < n_turns; i++)
        g_assert_cmpfloat(sample_of(squares, i)->values[0], ==,
                          pow((double)th_trace_iteration(trace, sample_of(squares, i)->task, NULL), 2));
}

#define ALL_PROBES "--trace t.trace --probe fill:rows --probe fill:result --probe fill:t --probe count:result"

static void test_values(void)
{
    write_program();
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) run = run_thence("run p.thence " ALL_PROBES " %s", *pool);
        assert_status(run, 0, NULL);
        g_autoptr(ThTrace) trace = load();
        assert_samples(trace, 3);
    }
}

static void test_other_byte_orders(void)
{
    write_program();
    g_autoptr(Run) run = run_thence("run p.thence " ALL_PROBES " --schedule round-robin --pool '%s'",
                                    SOURCE_DIR "/tests/mixed.pool");
    assert_status(run, 0, "^$");
    g_autoptr(ThTrace) trace = load();
    assert_samples(trace, 3);
}

/* Whole turns are kept, and ever fewer. */
static void test_thinning(void)
{
    write_program();
    g_autoptr(Run) run =
        run_thence("run p.thence --set turns=16384 --trace t.trace --probe fill:rows --slots 2");
    assert_status(run, 0, NULL);
    g_autoptr(ThTrace) trace = load();
    const ThTraceProbe *probe = th_trace_find_probe(trace, "fill:rows");
    g_assert_cmpuint(probe->samples->len, ==, 3UL * (64 + 8 * 32));
    g_assert_cmpint(th_trace_iteration(trace, sample_of(probe, probe->samples->len - 1)->task, NULL), >,
                    16000);
}

static void test_large_sections(void)
{
    test_write_c_program(
        "void fill(double *a) { for (int i = 0; i < 1000000; i++) a[i] = i; }",
        "<routine name='fill'><arg name='a' type='float64' shape='1000, 1000' intent='out'/></routine>",
        "<variable name='a' type='float64' shape='1000, 1000'/><node id='fill' call='fill(a)'/>");
    g_autoptr(Run) run = run_thence("run p.thence --trace t.trace --probe fill:a");
    assert_status(run, 0, NULL);
    g_autoptr(ThTrace) trace = load();
    const ThTraceSample *sample = sample_of(th_trace_find_probe(trace, "fill:a"), 0);
    const ThSampleAxis *axes = sample->sampling.axes;
    g_assert_cmpint(th_sample_count(&sample->sampling), <=, TH_MOST_SAMPLED);
    g_assert_cmpfloat(sample->values[axes[1].count + 1], ==, 1000 * axes[0].step + axes[1].step);
}

static void test_python(void)
{
    test_write("m.py", "def ramp(k):\n    return [k, 2 * k, 3 * k]\n");
    test_write_program(
        "<source file='m.py'/><routine name='ramp' language='python'><arg name='k' type='int32'/>"
        "<arg name='v' type='float64' shape='3' intent='out'/></routine>",
        "<variable name='v' type='float64' shape='3'/><node id='ramp' call='ramp(7, v)'/>");
    g_autoptr(Run) run = run_thence("run p.thence --trace t.trace --probe ramp:v");
    assert_status(run, 0, NULL);
    g_autoptr(ThTrace) trace = load();
    g_assert_cmpfloat(sample_of(th_trace_find_probe(trace, "ramp:v"), 0)->values[2], ==, 21);
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"--probe fill:rows", "--trace"},
        {"--trace t --probe fill", "NODE:ARG"},
        {"--trace t --probe fil:rows", "no node 'fil'"},
        {"--trace t --probe fill:row", "no 'row'; it has result, t, top, rows"},
        {"--trace t --probe bands:r", "probe a node that does"},
        {"--trace t --probe name:result", "holds no numbers|probe a node"},
    };

    write_program();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_thence("run p.thence %s", cases[i][0]);
        assert_status(run, 2, cases[i][1]);
    }
}

static void test_sections(void)
{
    write_program();
    g_autoptr(Run) run = run_thence("run p.thence --trace t.trace --hosts 2");
    assert_status(run, 0, NULL);
    g_autoptr(ThTrace) trace = load();
    const ThTraceVariable *variable = th_trace_variable(trace, 0);

    while (!g_str_equal(variable->name, "a"))
        variable++;
    g_assert_cmpuint(trace->probes->len, ==, 0);
    g_assert_cmpuint(variable->tiles->len, ==, 3);
    g_assert_cmpuint(variable->uses->len, ==, 9);
    for (guint i = 0; i < variable->uses->len; i++) {
        const ThSpan *box =
            th_trace_box(trace, th_trace_section(trace, g_array_index(variable->uses, int, i))->box);
        g_assert_true(box[0].lo % 2 == 0 && box[0].hi == box[0].lo + 2 && box[1].lo == 0 &&
                      box[1].hi == COLUMNS);
    }
}

/* The options for all that can be probed: each node is tried with its result and with each routine's args. */
static char *list_all_probes(void)
{
    g_autoptr(ThDocument) document = th_document_load("p.thence", NULL);
    GString *commands = g_string_new(NULL);

    TH_FOR_SUBTREE (node, document->root) {
        if (node->tag != TH_TAG_NODE)
            continue;
        g_string_append_printf(commands, "probe %s:result\n", th_element_get(node, "id"));
        TH_FOR_SUBTREE (arg, document->root) {
            g_autofree char *call = arg->tag == TH_TAG_ARG && arg->parent->tag == TH_TAG_ROUTINE
                                        ? g_strconcat(th_element_get(arg->parent, "name"), "(", NULL)
                                        : NULL;
            if (call && strstr(th_element_text_of(node, "call"), call))
                g_string_append_printf(commands, "probe %s:%s\n", th_element_get(node, "id"),
                                       th_element_get(arg, "name"));
        }
    }
    return g_string_free(g_string_append(commands, "continue\n"), FALSE);
}

/* Probes change no result, with checkpoints and on several hosts. */
static void test_random(const void *seed)
{
    g_auto(Sample) sample = sample_new(GPOINTER_TO_UINT(seed), 0);

    program_write(sample.program);
    g_autofree char *commands = list_all_probes();
    test_write("commands", commands);
    g_autofree char *command = g_strdup_printf(
        "\"$THENCE\" run p.thence --control --trace t.trace %s <commands",
        GPOINTER_TO_UINT(seed) % 2 ? "--hosts 2 --checkpoint c --checkpoint-every 0" : "--slots 2");
    g_autoptr(Run) run = run_shell(command);
    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, sample.verdict.outputs);
    g_autoptr(ThTrace) trace = load();
    guint n_samples = 0;
    for (int i = 0; i < (int)trace->probes->len; i++)
        n_samples += th_trace_probe(trace, i)->samples->len;
    g_assert_cmpuint(n_samples, >, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/probes/values", test_values);
    test_add("/probes/other-byte-orders", test_other_byte_orders);
    test_add("/probes/thinning", test_thinning);
    test_add("/probes/large-sections", test_large_sections);
    test_add("/probes/python", test_python);
    test_add("/probes/refusals", test_refusals);
    test_add("/probes/sections", test_sections);
    test_add_seeds("/probes/random", TEST_IS_BRIEF ? "0:4" : "0:12", test_random);
    return g_test_run();
}
