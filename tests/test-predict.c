/* `thence predict`. Where times matter, the recording is written here, so that none depends on this machine.
 */
#include "coordinator/tracing/trace-writer.h"
#include "protocol/messages.h"
#include "support.h"
#include "trace/trace.h"

#include <math.h>

#define SECOND INT64_C(1000000000)
#define IDEAL "--overhead 0 --latency 0"

/* One call makes an array, if that has any bytes, and then a fan of calls reads all of it. */
static void write_recording(int n_readers, int64_t duration, int64_t bytes)
{
    ThTraceWriter *writer = th_trace_writer_new("one.trace", NULL);

    TH_TRACE(writer, TH_RECORD_PROGRAM, false, 0, 0, 0, 0);
    TH_TRACE(writer, TH_RECORD_HOST, 1, 1, 0, 1000);
    for (int step = 0; step < 2; step++) {
        TH_TRACE(writer, TH_RECORD_STEP, TH_STEP_CALL, -1);
        th_trace_put_string(writer, step ? "reader" : "maker");
        th_trace_put_string(writer, step ? "use" : "make");
        th_trace_put_string(writer, NULL);
    }
    TH_TRACE(writer, TH_RECORD_START, 0);
    TH_TRACE(writer, TH_RECORD_TASK, TH_TRACE_CALL, 0, -1, 0, 0);
    TH_TRACE(writer, TH_RECORD_ENDED, 0, 0, 0, duration, 0, false);
    for (int task = 1; task <= n_readers; task++) {
        TH_TRACE(writer, TH_RECORD_TASK, TH_TRACE_CALL, 1, -1, 0, 1, task, bytes, bytes > 0, task, 1, bytes,
                 0, bytes, 0);
        TH_TRACE(writer, TH_RECORD_ENDED, task, 0, task * duration, duration, 0, false);
    }
    TH_TRACE(writer, TH_RECORD_END, 0, 0);
    g_assert_true(th_trace_writer_close(writer, NULL));
}

static double predict(const char *options)
{
    g_autoptr(Run) run = run_thence("predict one.trace --json %s", options);

    assert_status(run, 0, NULL);
    return run_real(run, "seconds");
}

static void test_curve(void)
{
    write_recording(64, SECOND, 0);
    g_autoptr(Run) run = run_thence("predict one.trace --json --hosts 1,2,16,32,256");

    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.0.seconds"), 65, 0.01);
    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.1.seconds"), 33, 0.01);
    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.2.seconds"), 5, 0.01);
    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.3.seconds"), 3, 0.01);
    g_assert_cmpfloat_with_epsilon(run_real(run, "seconds"), 2, 0.01);
    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.2.work_limit_seconds"), 65.0 / 16, 1e-9);
    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.2.path_limit_seconds"), 2, 1e-9);
    g_assert_cmpfloat_with_epsilon(predict("--hosts 2 --slots 4 --speeds 2"), 4.5, 0.01);
}

static void test_short_calls(void)
{
    for (int is_short = 0; is_short < 2; is_short++) {
        write_recording(5000, is_short ? SECOND / 100000 : SECOND / 100, 0);
        g_autoptr(Run) run = run_thence("predict one.trace --hosts 2");
        g_assert_cmpint(strstr(run->output, "in bundles") != NULL, ==, is_short);
    }
}

static void test_pool(void)
{
    write_recording(60, SECOND, 0);
    test_write("p.pool", "<pool version='1'><host name='a' speed='1'/><host name='b' speed='4'/>"
                         "<host name='c'/><cost routine='use' host='c' value='never'/></pool>");
    g_assert_cmpfloat_with_epsilon(predict("--pool p.pool"), 0.25 + 60 / 5.0, 0.3);
    g_assert_cmpfloat_with_epsilon(predict("--pool p.pool --schedule round-robin"), 1 + 30, 0.3);
    g_assert_cmpfloat_with_epsilon(predict("--pool p.pool --hosts 36"), 0.25 + 1, 0.3);
}

/* Only a few hosts are asked about each call, yet all must be kept busy. */
static void test_large_pool(void)
{
    write_recording(20 * 1024, SECOND / 10, 0);
    g_assert_cmpfloat(predict("--hosts 1024"), <, 1.1 * 2.1);
    g_assert_cmpfloat(predict("--hosts 512 --speeds 1,3"), <, 1.15 * 2.1);
}

/* Each of 63 hosts has one reader. Returns the deepest that the data goes, and the most that any host sends.
 */
static void measure_tree(const char *options, int *depth, int *fan_out, double *seconds)
{
    g_autofree char *all = g_strconcat(
        "--hosts 63 --schedule round-robin --bandwidth 1e6 --trace p.trace " IDEAL " ", options, NULL);
    int depths[63] = {0}, n_sent[63] = {0};

    *seconds = predict(all) - 2;
    g_autoptr(ThTrace) trace = th_trace_load("p.trace", NULL);
    g_assert_cmpuint(trace->transfers->len, ==, 62);
    *depth = *fan_out = 0;
    for (int i = 0; i < 62; i++) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, i);
        depths[transfer->to] = depths[transfer->from] + 1;
        n_sent[transfer->from]++;
        *depth = MAX(*depth, depths[transfer->to]);
        *fan_out = MAX(*fan_out, n_sent[transfer->from]);
    }
}

static void test_multicast(void)
{
    const double chunk = TH_CHUNK_BYTES / 1e6;
    int depth, fan_out;
    double seconds;

    /* A full binary tree of 63 has 5 steps. The last of c chunks leaves the root after 2 c, and each later
     * step adds 2. */
    write_recording(63, SECOND, 8 * TH_CHUNK_BYTES);
    measure_tree("", &depth, &fan_out, &seconds);
    g_assert_cmpint(depth, ==, 5);
    g_assert_cmpint(fan_out, ==, 2);
    g_assert_cmpfloat_with_epsilon(seconds, (2 * 8 + 2 * 4) * chunk, 0.01);

    measure_tree("--multicast separate", &depth, &fan_out, &seconds);
    g_assert_cmpint(fan_out, ==, 62);
    g_assert_cmpfloat_with_epsilon(seconds, 62 * 8 * chunk, 0.01);

    measure_tree("--multicast multidestination --topology torus", &depth, &fan_out, &seconds);
    g_assert_cmpfloat_with_epsilon(seconds, 8 * chunk, 0.01);

    /* A small part forks in four: 4 + 16 + 42. */
    write_recording(63, SECOND, 100000);
    measure_tree("", &depth, &fan_out, &seconds);
    g_assert_cmpint(depth, ==, 3);
    g_assert_cmpint(fan_out, ==, 4);
}

/* Its trace is whole, and obeys the program's order and the hosts' slots. */
/* Whatever the scheme, each reader gets the array once, and whole messages take about as long as their flits.
 */
static void test_routers(void)
{
    static const char *const networks[] = {
        "mesh --routing adaptive --multicast separate",
        "mesh --routing west-first --multicast base-routed",
        "torus --routing adaptive --multicast unicast-tree",
        "hypercube --routing negative-first --switching store-and-forward",
        "mesh --multicast double-channel-tree",
        "mesh --multicast dual-path",
        "mesh --multicast multi-path",
        "mesh --multicast fixed-path --switching cut-through",
        "fat-tree --dimensions 3 --multicast replicated",
        "fat-tree --routing adaptive",
    };

    write_recording(26, SECOND / 1000, 4 * TH_CHUNK_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(networks); i++) {
        g_autoptr(Run) messages = run_thence("predict one.trace --json --hosts 27 --schedule round-robin "
                                             "--network myrinet --trace p.trace --topology %s",
                                             networks[i]);
        g_autoptr(Run) flits = run_thence("predict one.trace --json --hosts 27 --schedule round-robin "
                                          "--network myrinet --flits --topology %s",
                                          networks[i]);
        g_autoptr(Run) summary = run_thence("trace summary p.trace --json");
        g_test_message("%s", networks[i]);
        g_assert_cmpint(run_integer(flits, "bytes_between_hosts"), >=, (int64_t)25 * 4 * TH_CHUNK_BYTES);
        g_assert_cmpint(run_integer(summary, "bytes_between_hosts"), ==,
                        run_integer(flits, "bytes_between_hosts"));
        g_assert_cmpfloat_with_epsilon(run_real(messages, "seconds") / run_real(flits, "seconds"), 1, 0.15);
    }

    g_autoptr(Run) unsafe = run_thence("predict one.trace --hosts 27 --topology mesh --routing unrestricted");
    g_autoptr(Run) star = run_thence("predict one.trace --hosts 27 --flits");
    assert_status(unsafe, 2, "unrestricted can deadlock");
    assert_status(star, 2, "--flits is for a mesh");
}

static void test_example(const void *example)
{
    g_autoptr(Run) real =
        run_thence("run '" SOURCE_DIR "/examples/%s/%s.thence' --slots 1 --json --trace one.trace",
                   (const char *)example, (const char *)example);
    g_autoptr(Run) predicted = run_thence(
        "predict one.trace --json --trace p.trace --hosts 20 --topology mesh --multicast multidestination");
    g_autoptr(Run) summary = run_thence("trace summary p.trace --json");
    g_autoptr(ThTrace) trace = th_trace_load("p.trace", NULL);

    g_assert_cmpint(run_integer(summary, "calls"), ==, run_integer(real, "calls"));
    g_assert_cmpint(run_integer(summary, "bytes_between_hosts"), ==,
                    run_integer(predicted, "bytes_between_hosts"));
    g_assert_cmpfloat_with_epsilon(run_real(summary, "seconds"), run_real(predicted, "seconds"), 1e-9);
    assert_matches(summary->output, "\"prediction\": \"Ethernet, 1 Gb/s, mesh 5 ");
    for (guint i = 0; i < trace->edges->len; i++) {
        const ThTraceEdge *edge = th_trace_edge(trace, (int)i);
        if (th_trace_task(trace, edge->to)->kind == TH_TRACE_CALL &&
            th_trace_task(trace, edge->from)->kind == TH_TRACE_CALL)
            g_assert_cmpint(th_trace_task(trace, edge->from)->end, <=, th_trace_task(trace, edge->to)->start);
    }
    for (guint i = 0; i < trace->transfers->len; i++) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, (int)i);
        g_assert_cmpint(transfer->arrival, <=, th_trace_task(trace, transfer->task)->start);
    }
}

/* With the placement fixed, the very same bytes must move. */
static void test_traffic(void)
{
    const char *program =
        "'" SOURCE_DIR "/benchmarks/programs/transfer.thence' --set rows=300 --set n=1000 --json";

    test_write("p.pool", "<pool version='1'><host name='a' virtual='true'/><host name='b' virtual='true'/>"
                         "<cost routine='make_band' host='b' value='never'/><cost routine='add_band' "
                         "host='a' value='never'/></pool>");
    g_autoptr(Run) recorded = run_thence("run %s --slots 1 --trace one.trace", program);
    g_autoptr(Run) real = run_thence("run %s --pool p.pool", program);
    g_autoptr(Run) predicted = run_thence("predict one.trace --json --pool p.pool");
    assert_status(recorded, 0, NULL);
    g_assert_cmpint(run_integer(predicted, "bytes_between_hosts"), ==,
                    run_integer(real, "bytes_between_hosts"));
    g_assert_cmpint(run_integer(predicted, "bytes_between_hosts"), ==, 2400000);
}

static void test_few_able_hosts(void)
{
    g_autoptr(GString) pool = g_string_new("<pool version='1'>");

    for (int host = 0; host < 24; host++) {
        g_string_append_printf(pool, "<host name='h%d'/>", host);
        if (host >= 4)
            g_string_append_printf(pool, "<cost routine='use' host='h%d' value='never'/>", host);
    }
    test_write("p.pool", g_string_append(pool, "</pool>")->str);
    write_recording(16, SECOND, 0);
    g_assert_cmpfloat_with_epsilon(predict("--pool p.pool --schedule cost-matrix"), 1 + 4, 0.01);
}

static void test_local_calls(void)
{
    test_write_c_program("#include <unistd.h>\nvoid rest(void) { usleep(2000); }",
                         "<routine name='rest' local='true'/>",
                         "<fan id='f' index='i' range='0:8'><node id='a' call='rest()'/></fan>");
    assert_shell("$THENCE run p.thence --serial --trace one.trace");
    g_autoptr(Run) run = run_thence("predict one.trace --json --hosts 8");

    g_assert_cmpfloat(run_real(run, "seconds"), >=, run_real(run, "work_seconds"));
    g_assert_cmpfloat_with_epsilon(run_real(run, "curve.0.work_limit_seconds"), run_real(run, "work_seconds"),
                                   1e-9);
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"one.trace", "--pool FILE or --hosts"},
        {"one.trace --hosts 1,,2", "whole numbers from 1 to 1024, not ''"},
        {"one.trace --hosts 1025", "not '1025'"},
        {"one.trace --hosts 2 --speeds nan", "--speeds takes numbers"},
        {"one.trace --hosts 2 --network token-ring", "one of ethernet-10m, .*nectar, not 'token-ring'"},
        {"one.trace --hosts 2 --switching wormhole", "choose one with --topology"},
        {"one.trace --hosts 2 --trace one.trace", "cannot go to one.trace"},
        {"one.trace --pool never.pool --trace p.trace", "'use' the cost 'never'"},
        {"one.trace --hosts 1 --speeds 0.001", "more than six years"},
        {"p.trace --hosts 2", "itself a prediction"},
        {"cut.trace --hosts 2", "did not succeed, or has not ended"},
    };

    write_recording(4, 1000000 * SECOND, 0);
    predict("--hosts 2 --trace p.trace");
    test_write("never.pool",
               "<pool version='1'><host name='a'/><cost routine='use' host='a' value='never'/></pool>");
    assert_shell("head -c -4 one.trace >cut.trace");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_thence("predict %s", cases[i][0]);
        assert_status(run, 2, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/predict/curve", test_curve);
    test_add("/predict/short-calls", test_short_calls);
    test_add("/predict/pool", test_pool);
    test_add("/predict/large-pool", test_large_pool);
    test_add("/predict/multicast", test_multicast);
    test_add("/predict/routers", test_routers);
    test_add("/predict/few-able-hosts", test_few_able_hosts);
    test_add("/predict/local-calls", test_local_calls);
    test_add("/predict/traffic", test_traffic);
    test_add("/predict/refusals", test_refusals);
    for (const char *const *example = (const char *[]){"fft", "pipeline", "sort", "imaging", NULL}; *example;
         example++) {
        g_autofree char *name = g_strconcat("/predict/", *example, NULL);
        test_add_data(name, *example, test_example);
    }
    return g_test_run();
}
