/* Traces of real runs: what they hold, what is made of them, and what happens to spoilt ones. */
#include "protocol/clock.h"
#include "support.h"
#include "trace/analysis.h"
#include "trace/timeline.h"

#define MILLISECOND 1000000

static const char source[] =
    "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
    "int nap(int ms, int x) { usleep(1000 * ms); return x + 1; }\n"
    "void make(int n, double *v) { while (n--) v[n] = n; }\n"
    "double last(int n, const double *v) { return v[n - 1]; }\n"
    "void say(int x) { printf(\"out %d \\377\\n\", x); fprintf(stderr, \"err %d\\n\", x); }\n"
    "void die(void) { abort(); }\n"
    "void await(const char *path) { fclose(fopen(\"waiting\", \"w\")); while (access(path, 0)) usleep(999); "
    "}\n";

static const char declarations[] =
    "<source file='s.c'/><arg name='total' type='float64' intent='out'/>"
    "<routine name='nap' returns='int32'><arg name='ms' type='int32'/><arg name='x' type='int32'/></routine>"
    "<routine name='pure_nap' symbol='nap' returns='int32' pure='true'>"
    "<arg name='ms' type='int32'/><arg name='x' type='int32'/></routine>"
    "<routine name='make' pure='true'>"
    "<arg name='n' type='int32'/><arg name='v' type='float64' shape='n' intent='out'/></routine>"
    "<routine name='last' returns='float64' pure='true'>"
    "<arg name='n' type='int32'/><arg name='v' type='float64' shape='n'/></routine>"
    "<routine name='say'><arg name='x' type='int32'/></routine><routine name='die'/>"
    "<routine name='await'><arg name='path' type='string'/></routine>";

static void write_graph(const char *graph)
{
    test_write("s.c", source);
    test_write_program(declarations, graph);
}

static ThTrace *load(void)
{
    g_autoptr(GError) error = NULL;
    ThTrace *trace = th_trace_load("t.trace", &error);

    g_assert_no_error(error);
    return trace;
}

static ThTrace *trace_graph(const char *graph, const char *options, int status)
{
    write_graph(graph);
    g_autoptr(Run) run = run_thence("run p.thence --quiet --trace t.trace %s", options);
    assert_status(run, status, NULL);
    return load();
}

/* By what th_trace_describe_task() calls it. */
static int find_call(const ThTrace *trace, const char *description)
{
    for (int task = 0; task < (int)trace->tasks->len; task++) {
        g_autofree char *text =
            th_trace_task(trace, task)->kind == TH_TRACE_CALL ? th_trace_describe_task(trace, task) : NULL;
        if (g_strcmp0(text, description) == 0)
            return task;
    }
    g_error("the trace has no call %s", description);
}

static void assert_causal(const ThTrace *trace)
{
    for (int number = 0; number < (int)trace->tasks->len; number++) {
        const ThTraceTask *task = th_trace_task(trace, number);
        g_assert_cmpint(task->ready, <=, task->start);
        g_assert_cmpint(task->start, <=, task->end);
        g_assert_cmpint(task->end, <=, trace->end);
    }
    for (int number = 0; number < (int)trace->transfers->len; number++) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, number);
        g_assert_cmpint(transfer->departure, <=, transfer->arrival);
        g_assert_cmpint(transfer->arrival, <=, trace->end);
    }
}

static void test_agrees_with_report(const void *pool)
{
    static const char *const programs[] = {
        "heat/heat.thence' --set n=15 --set band=4 --set tolerance=0.01",
        "pipeline/pipeline.thence' --set frames=5",
        "mandelbrot/mandelbrot.thence' --set width=200 --set height=100 --set tile=32 --out image=i.npy",
        "cholesky/cholesky.thence' --set tile=3 --in 'a=" SOURCE_DIR "/examples/cholesky/pascal.npy'",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autoptr(Run) run = run_thence("run '" SOURCE_DIR "/examples/%s --json --trace t.trace %s",
                                        programs[i], (char *)pool);
        g_autoptr(Run) summary = run_thence("trace summary t.trace --json");
        g_autoptr(ThTrace) trace = load();

        assert_matches(summary->output, "\"run\": \"succeeded\"");
        g_assert_cmpint(run_integer(summary, "calls"), ==, run_integer(run, "calls"));
        g_assert_cmpint(run_integer(summary, "bytes_between_hosts"), ==,
                        run_integer(run, "bytes_between_hosts"));
        g_assert_cmpfloat_with_epsilon(run_real(summary, "seconds"), run_real(run, "seconds"), 1e-6);
        for (guint host = 0; host < trace->hosts->len; host++) {
            g_autofree char *calls = g_strdup_printf("hosts.%u.calls", host);
            g_assert_cmpint(run_integer(summary, calls), ==, run_integer(run, calls));
        }
        assert_causal(trace);
    }
}

typedef struct {
    const char *name, *graph;
    int least_milliseconds;
    const char *chains[4]; /* The longest of these is the critical path. */
} Shape;

static const Shape shapes[] = {
    {"diamond",
     "<node id='a' call='nap(1, 0)'/><node id='b' call='nap(9, 0)'/><node id='c' call='nap(2, 0)'/>"
     "<node id='d' call='nap(1, 0)'/>"
     "<arc from='a' to='b'/><arc from='a' to='c'/><arc from='b' to='d'/><arc from='c' to='d'/>",
     11,
     {"a;b;d", "a;c;d"}},
    {"pure-calls-ignore-arcs",
     "<loop id='l' index='i' range='0:3'><node id='a' call='pure_nap(3, 0)'/></loop>",
     3,
     {"a (i = 0)", "a (i = 1)", "a (i = 2)"}},
    {"data-passes-through-assignments",
     "<variable name='x' type='int32'/><loop id='l' index='i' range='0:3'>"
     "<node id='a' call='x = pure_nap(2, x)'/><node id='b' call='x = 2 * x'/><arc from='a' to='b'/></loop>",
     6,
     {"a (i = 0);a (i = 1);a (i = 2)"}},
    {"tests-order-pure-calls",
     "<variable name='x' type='int32'/><loop id='l' index='i' while='x != 2'>"
     "<node id='a' call='x = pure_nap(2, i)'/></loop>",
     4,
     {"a (i = 0);a (i = 1)"}},
    {"fan-and-sum",
     "<variable name='v' type='int32' shape='2'/><fan id='f' index='i' range='0:2'>"
     "<node id='a' call='v[i] = pure_nap(2 + 3 * i, 0)'/></fan>"
     "<node id='b' call='total = pure_nap(1, sum(v))'/><arc from='f' to='b'/>",
     6,
     {"a (i = 0);b", "a (i = 1);b"}},
    {"pipe",
     "<pipe id='p' index='k' range='0:2'><node id='a' call='nap(1, 0)'/><node id='b' call='nap(4, 0)'/>"
     "<arc from='a' to='b'/></pipe>",
     9,
     {"a (k = 0);a (k = 1);b (k = 1)", "a (k = 0);b (k = 0);b (k = 1)"}},
};

static ThTime chain_time(const ThTrace *trace, const char *chain)
{
    g_auto(GStrv) calls = g_strsplit(chain, ";", -1);
    ThTime time = 0;

    for (char **call = calls; *call; call++) {
        const ThTraceTask *task = th_trace_task(trace, find_call(trace, *call));
        time += task->end - task->start;
    }
    return time;
}

static void test_critical_path(const void *data)
{
    const Shape *shape = data;

    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(ThTrace) trace = trace_graph(shape->graph, *pool, 0);
        g_autoptr(ThAnalysis) analysis = th_analyse(trace);
        ThTime longest = 0, busy = 0;

        for (const char *const *chain = shape->chains; *chain; chain++)
            longest = MAX(longest, chain_time(trace, *chain));
        for (int number = 0; number < (int)trace->tasks->len; number++) {
            const ThTraceTask *task = th_trace_task(trace, number);
            busy += task->kind == TH_TRACE_CALL ? task->end - task->start : 0;
        }
        g_assert_cmpint(analysis->critical_path, ==, longest);
        g_assert_cmpint(analysis->critical_path, >=, (ThTime)shape->least_milliseconds * MILLISECOND);
        g_assert_cmpint(analysis->work, ==, busy);
        g_assert_cmpint(analysis->work + analysis->lost_to_transfers + analysis->lost_to_waiting +
                            analysis->lost_to_overhead,
                        ==, analysis->elapsed * analysis->n_slots);
    }
}

/* The second host's name is as awkward as one can be. */
static ThTrace *trace_transfer(void)
{
    test_write("two.pool", "<pool version='1'><host name='one' virtual='true' slots='1'/>"
                           "<host name='=t, \"w\\o\"' virtual='true' slots='1'/>"
                           "<cost routine='make' host='=t, \"w\\o\"' value='never'/>"
                           "<cost routine='last' host='one' value='never'/></pool>");
    return trace_graph(
        "<variable name='v' type='float64' shape='900000'/><node id='a' call='make(900000, v)'/>"
        "<node id='b' call='total = last(500000, v[100:500100])'/><node id='c' call='say(7)'/>"
        "<arc from='a' to='b'/>",
        "--pool two.pool", 0);
}

static void test_transfer(void)
{
    g_autoptr(ThTrace) trace = trace_transfer();
    int maker = find_call(trace, "a"), user = find_call(trace, "b");
    const ThTraceTransfer *transfer = th_trace_transfer(trace, 0);
    g_autoptr(GArray) sources = th_trace_list_sources(trace, user);

    g_assert_cmpuint(trace->transfers->len, ==, 1);
    g_assert_cmpstr(transfer->section, ==, "v[100:500100]");
    g_assert_true(transfer->from == 0 && transfer->to == 1 && transfer->maker == maker &&
                  transfer->task == user);
    g_assert_cmpint(transfer->departure, >=, th_trace_task(trace, maker)->end);
    g_assert_cmpint(transfer->arrival, <=, th_trace_task(trace, user)->start);
    g_assert_cmpfloat(th_link_bytes(trace, 0, trace->end), ==, 4000000);
    g_assert_cmpuint(sources->len, ==, 1);
    g_assert_cmpint(g_array_index(sources, ThTraceEdge, 0).from, ==, maker);
    g_assert_cmpint(g_array_index(sources, ThTraceEdge, 0).bytes, ==, 4000000);
    g_assert_cmpint(th_host_peak_memory(trace, 0), >=, 7200000);
    g_assert_cmpint(th_host_peak_memory(trace, 1), >=, 4000000);
    g_assert_cmpfloat(*(double *)th_trace_output(trace, 0)->array->data, ==, 500099);
    g_assert_nonnull(g_strstr_len(g_bytes_get_data(trace->program, NULL),
                                  (gssize)g_bytes_get_size(trace->program), "make(900000, v)"));
}

static void test_exports(void)
{
    g_autoptr(ThTrace) trace = trace_transfer();
    test_write(
        "check.py",
        "import csv, json\n"
        "events = json.load(open('t.json'))['traceEvents']\n"
        "assert sorted(e['name'] for e in events if e['ph'] == 'X') == ['a', 'b', 'c']\n"
        "assert '=t, \"w\\\\o\"' in [e['args']['name'] for e in events if e['name'] == 'process_name']\n"
        "rows = {row['node']: row for row in csv.DictReader(open('t.csv'))}\n"
        "assert rows['b']['host'] == '\\'=t, \"w\\\\o\"' and rows['']['bytes'] == '4000000'\n"
        "b = next(e for e in events if e['name'] == 'b')\n"
        "assert abs(float(rows['b']['end']) * 1e6 - b['ts'] - b['dur']) < 0.01\n");
    g_autoptr(Run) run = run_shell("$THENCE trace export t.trace --format perfetto -o t.json && "
                                   "$THENCE trace export t.trace --format csv >t.csv && "
                                   "$THENCE trace export t.trace --format paje -o t.paje && "
                                   "/usr/bin/python3 check.py && pj_dump t.paje | sort");
    g_autoptr(Run) onto_itself = run_thence("trace export t.trace --format csv -o ./t.trace");
    g_autoptr(Run) full = run_thence("trace export t.trace --format csv -o /dev/full");

    assert_status(run, 0, "^$");
    assert_matches(run->output,
                   "\nLink, 0, Transfer, [^\n]*, v, one, =t[^\n]*\n(State, [^\n]*, [abc]\n){3}$");
    assert_status(onto_itself, 2, "the trace itself");
    assert_status(full, 1, "No space left");
}

static void test_printing(const void *pool)
{
    g_autoptr(ThTrace) trace =
        trace_graph("<fan id='f' index='i' range='0:20'><node id='a' call='say(i)'/></fan>", pool, 0);

    g_assert_cmpuint(trace->lines->len, ==, 40);
    for (int i = 0; i < 40; i++) {
        const ThTraceLine *line = th_trace_line(trace, i);
        const ThTraceTask *task = th_trace_task(trace, line->task);
        int index = (int)th_trace_frame(trace, task->frame)->index;
        g_autofree char *expected =
            g_strdup_printf(line->stream == TH_STREAM_OUTPUT ? "out %d \uFFFD" : "err %d", index);
        g_assert_cmpstr(line->text, ==, expected);
        g_assert_cmpint(line->host, ==, th_trace_lane(trace, task->lane)->host);
    }
}

static void test_failure(const void *pool)
{
    g_autoptr(ThTrace) trace =
        trace_graph("<node id='a' call='nap(0, 0)'/><node id='b' call='die()'/>"
                    "<node id='c' call='nap(0, 0)'/><arc from='a' to='b'/><arc from='b' to='c'/>",
                    pool, 1);
    g_autoptr(Run) summary = run_thence("trace summary t.trace");

    g_assert_cmpint(trace->state, ==, TH_TRACE_FAILED);
    g_assert_cmpint(trace->n_calls, ==, 1);
    g_assert_cmpint(th_step_counts(trace, th_trace_find_step(trace, "b"), trace->end).failed, ==, 1);
    assert_matches(summary->output, "failed: 1 call.*node 'b'.*SIGABRT");
}

static void read_until(ThTrace *trace, bool (*is_met)(const ThTrace *trace, int count), int count)
{
    for (gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE; !is_met(trace, count);
         g_usleep(1000)) {
        g_assert_cmpint(th_trace_read(trace, G_MAXINT, NULL), >=, 0);
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
    }
}

static bool is_running(const ThTrace *trace, int step)
{
    return trace->has_started && th_step_counts(trace, step, trace->end).running > 0;
}

static bool has_state(const ThTrace *trace, int state)
{
    return (int)trace->state == state;
}

static void test_growing(const void *signal)
{
    write_graph("<node id='a' call='nap(0, 0)'/><node id='b' call=\"await('go')\"/><arc from='a' to='b'/>");
    g_autoptr(Run) run = run_start("run p.thence --trace t.trace --hosts 2");
    await_file("waiting");
    g_autoptr(ThTrace) trace = th_trace_open("t.trace", NULL);
    read_until(trace, is_running, 1);
    g_autoptr(Run) summary = run_thence("trace summary t.trace --json");
    g_autoptr(Run) rival = run_thence("run p.thence --trace t.trace");

    assert_matches(summary->output, "\"run\": \"running\".*\"calls\": 1,");
    assert_status(rival, 2, "another run");
    if (signal)
        g_subprocess_send_signal(run->process, GPOINTER_TO_INT(signal));
    else
        test_write("go", "");
    run_finish(run);
    read_until(trace, has_state,
               !signal                             ? TH_TRACE_SUCCEEDED
               : GPOINTER_TO_INT(signal) == SIGINT ? TH_TRACE_INTERRUPTED
                                                   : TH_TRACE_CUT_SHORT);
    g_assert_cmpint(trace->n_calls, ==, signal ? 1 : 2);
    assert_nothing_left(true);
}

static bool has_halts(const ThTrace *trace, int count)
{
    return (int)trace->halts->len >= count;
}

static void command(GSubprocess *process, const char *text)
{
    g_assert_true(g_output_stream_write_all(g_subprocess_get_stdin_pipe(process), text, strlen(text), NULL,
                                            NULL, NULL));
}

static void test_control(void)
{
    write_graph("<variable name='v' type='float64' shape='5'/><node id='m' call='make(5, v)'/>"
                "<loop id='l' index='i' range='0:5'><node id='a' call='nap(0, i)'/></loop>"
                "<node id='b' call='total = last(3, v[1:4])'/><arc from='m' to='l'/><arc from='l' to='b'/>");
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE, NULL, BUILD_DIR "/thence", "run", "p.thence",
                         "--serial", "--trace=t.trace", "--control", "--quiet", NULL);
    await_file("t.trace");
    g_autoptr(ThTrace) trace = th_trace_open("t.trace", NULL);

    read_until(trace, has_halts, 1);
    g_assert_cmpint(trace->n_calls, ==, 0);
    command(process, "step\nstep\n");
    read_until(trace, has_halts, 3);
    g_assert_cmpint(trace->n_calls, ==, 2);
    command(process, "break b\ncontinue\n");
    read_until(trace, has_halts, 4);
    g_assert_cmpint(trace->n_calls, ==, 6);

    const ThTraceHalt *halt = th_trace_halt(trace, 3);
    const ThTraceArgument *argument = &g_array_index(halt->arguments, ThTraceArgument, 1);
    g_assert_true(halt->at_breakpoint && halt->task == find_call(trace, "b") &&
                  th_trace_is_paused(trace, trace->end));
    g_assert_cmpstr(argument->section, ==, "v[1:4]");
    assert_matches(argument->value, "^\\[1(.0)?, 2(.0)?, 3(.0)?\\]$");
    g_output_stream_close(g_subprocess_get_stdin_pipe(process), NULL, NULL);
    g_assert_true(g_subprocess_wait_check(process, NULL, NULL));
}

/* Returns how many calls it tells of, or -1 if it is refused. */
static int64_t use_spoilt(const char *contents, gsize length)
{
    g_autoptr(GError) error = NULL;

    g_assert_true(
        g_file_set_contents_full("x.trace", contents, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(ThTrace) trace = th_trace_load("x.trace", &error);
    if (!trace) {
        assert_matches(error->message, "^x.trace: error: ");
        return -1;
    }
    g_autoptr(ThAnalysis) analysis = th_analyse(trace);
    g_assert_cmpint(analysis->critical_path, <=, analysis->work);
    for (int step = 0; step < (int)trace->steps->len; step++)
        th_step_counts(trace, step, trace->end / 2);
    return trace->n_calls;
}

static void test_spoilt(void)
{
    g_autoptr(ThTrace) whole = trace_transfer();
    g_autofree char *contents = NULL;
    int64_t calls = -1;
    gsize length;

    g_assert_true(g_file_get_contents("t.trace", &contents, &length, NULL));
    for (gsize cut = 0; cut <= length; cut++) {
        int64_t now = use_spoilt(contents, cut);
        g_assert_cmpint(now, >=, calls);
        calls = now;
    }
    g_assert_cmpint(calls, ==, 3);
    for (gsize place = 0; place < length; place++) {
        for (int bit = 1; bit < 256; bit *= 11) {
            contents[place] = (char)(contents[place] ^ bit);
            use_spoilt(contents, length);
            contents[place] = (char)(contents[place] ^ bit);
        }
    }
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"run p.thence --trace p.thence", "uses for something else"},
        {"run p.thence --trace ./s.c", "uses for something else"},
        {"run p.thence --trace o.npy --out total=o.npy", "uses for something else"},
        {"run p.thence --trace absent/t.trace", "absent/t.trace: error: cannot write"},
        {"run p.thence --control", "needs --trace"},
        {"trace summary p.thence", "p.thence: error: it is not a trace"},
        {"trace summary newer.trace", "newer Thence"},
        {"trace export t.trace --format otf", "perfetto, paje or csv"},
        {"trace", "summary or export"},
    };

    write_graph("<node id='a' call='total = nap(0, 0)'/>");
    test_write("newer.trace", TH_TRACE_MAGIC "\x7e");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_thence("%s", cases[i][0]);
        assert_status(run, 2, cases[i][1]);
    }
    g_autoptr(Run) full = run_thence("run p.thence --trace /dev/full");
    assert_status(full, 0, "warning: the trace is cut short: No space");
    g_assert_cmpstr(full->output, ==, "total = 1.0\n");
}

/* A host's clock is an hour ahead, and the messages of each round trip take from 10 to 500 µs. */
static void test_clocks(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t truth = INT64_C(3600000) * MILLISECOND, offset = 0, now = 0;

    for (int i = 0; i < 100; i++) {
        int64_t sent = now, heard = sent + g_rand_int_range(random, 10000, 500000);
        now = heard + g_rand_int_range(random, 10000, 500000);
        offset = th_align_clock(offset, sent, heard + truth, now);
        g_assert_cmpint(heard + truth - offset, >=, sent);
        g_assert_cmpint(heard + truth - offset, <=, now);
    }
    g_assert_cmpint(ABS(offset - truth), <, 50000);
    g_assert_cmpint(th_align_clock(0, 100, 110, 900), ==, 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GTestDataFunc test;
    } on_each_pool[] = {
        {"report", test_agrees_with_report}, {"printing", test_printing}, {"failure", test_failure}};

    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(on_each_pool); i++) {
        for (int pool = 0; test_pools[pool]; pool++) {
            g_autofree char *path = g_strdup_printf("/%s/pool-%d", on_each_pool[i].name, pool);
            test_add_data(path, test_pools[pool], on_each_pool[i].test);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *path = g_strconcat("/critical-path/", shapes[i].name, NULL);
        test_add_data(path, &shapes[i], test_critical_path);
    }
    test_add("/transfer", test_transfer);
    test_add("/exports", test_exports);
    test_add_data("/growing/to-its-end", NULL, test_growing);
    test_add_data("/growing/interrupted", GINT_TO_POINTER(SIGINT), test_growing);
    test_add_data("/growing/killed", GINT_TO_POINTER(SIGKILL), test_growing);
    test_add("/control", test_control);
    test_add("/spoilt", test_spoilt);
    test_add("/refusals", test_refusals);
    test_add("/clocks", test_clocks);
    return g_test_run();
}
