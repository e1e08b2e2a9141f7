/* Large programs: graphs as routines, reductions, assertions, sizes found in the run, shared declarations. */
#include "support.h"

#include <math.h>

/* g.thence, which p.thence may call as g. Its declarations are on line 2, and its graph on line 3. */
static void write_callee(const char *declarations, const char *graph)
{
    test_write_program(declarations, graph);
    g_assert_cmpint(rename("p.thence", "g.thence"), ==, 0);
}

#define NODE(id, call) "<node id='" id "' call=\"" call "\"/>"
#define THEN(first, second) NODE("a", first) NODE("b", second) "<arc from='a' to='b'/>"
#define FAN(range, body) "<fan id='f' index='i' range='" range "'>" body "</fan>"
#define REDUCE(into, by) "<reduce name='part' into='" into "' by='" by "'/>"
#define N_ARG "<arg name='n' type='int64'/>"
#define W_ARG(shape, intent) "<arg name='w' type='int64' shape='" shape "' intent='" intent "'/>"
#define CALLS_G "<routine name='g' graph='g.thence'/>"

typedef struct {
    const char *name, *graph;
    int status;
    const char *expected;
    const char *callee_declarations, *callee_graph;
} Program;

static const Program programs[] = {
    {"window", THEN("count(4, v)", "g(2, v[1:3])"), 0, "v = [1, 20, 30, 4]\n", N_ARG W_ARG("n", "inout"),
     FAN("0:n", NODE("a", "w[i] = 10 * w[i]"))},
    {"window-on-a-column",
     "<variable name='m' type='int64' shape='4, 3'/>" THEN("g(4, m[:, 1])", "v = m[:, 1]"), 0,
     "v = [1, 2, 3, 4]\n", N_ARG W_ARG("n", "out") "<use file='r.thence'/>", NODE("a", "count(n, w)")},
    {"output-starts-at-zero", THEN("count(4, v)", "g(3, v[1:])"), 0, "v = [1, 0, 7, 0]\n",
     N_ARG W_ARG("n", "out"), NODE("a", "w[1] = 7 + w[0]")},
    {"parameter-from-a-call", THEN("v[0] = same(3)", "g(v[0], v[1:])"), 0, "v = [3, 3, 3, 3]\n",
     N_ARG W_ARG("n", "out"), NODE("a", "w = n")},
    {"recursion", NODE("a", "g(99, v[0])"), 0, "v = [4950, 0, 0, 0]\n",
     N_ARG "<arg name='x' type='int64' intent='out'/>" CALLS_G,
     "<if id='i' test='n'><then>" THEN("g(n - 1, x)", "x = x + n") "</then></if>"},
    {"depth-limit", NODE("a", "g(100)"), 1, "^g.thence:3: error: node 'a': .*more than 100 deep",
     N_ARG CALLS_G, "<if id='i' test='n'><then>" NODE("a", "g(n - 1)") "</then></if>"},
    {"runaway-doubling", NODE("a", "g(1)"), 1, "more than 100 deep", N_ARG CALLS_G,
     NODE("a", "g(n)") NODE("b", "g(n)")},
    {"failure-names-the-callers", FAN("3:4", NODE("a", "g(i, v[:i])")), 1,
     "^g.thence:3: error: node 'a': w\\[3\\] is out of bounds(.|\n)*node 'a' \\(i = 3\\)",
     N_ARG W_ARG("n", "out"), NODE("a", "w[n] = 1")},
    {"wrong-shape", NODE("a", "g(3, v)"), 1, "v.* has shape \\(4\\), but arg 'w' of 'g' has shape \\(3\\)",
     N_ARG W_ARG("n", "out"), ""},
    {"race-between-calls", FAN("0:2", NODE("a", "g(2, v[i:i + 2])")), 1, "race: .*v\\[1",
     N_ARG W_ARG("n", "out"), ""},
    {"race-within", NODE("a", "g(4, v)"), 1, "^g.thence:3: .*race: .*w\\[0\\]", N_ARG W_ARG("n", "out"),
     FAN("0:n", NODE("a", "w[i / 2] = i"))},
    {"overlapping-windows", NODE("a", "g(v[:2], v[1:3])"), 1, "overlap",
     "<arg name='u' type='int64' shape='2'/>" W_ARG("2", "out"), ""},
    {"size-from-a-graph",
     "<variable name='u' type='int64' shape='*'/>" THEN("g(3, u)", "v[0] = 10 * extent(u) + u[2]"), 0,
     "v = [39, 0, 0, 0]\n", N_ARG W_ARG("*", "out"),
     "<variable name='t' type='int64' shape='9' init='9'/>" NODE("a", "w = t[:n]")},

    {"size-changes",
     "<variable name='u' type='int64' shape='*'/><variable name='t' type='int64' shape='99'/>"
     "<loop id='l' index='i' range='0:4'>" THEN("count(99, t)", "u = t[:30 * (3 - i)]")
         NODE("c", "v[i] = sum(u) + extent(u)") "<arc from='b' to='c'/></loop>",
     0, "v = [4185, 1890, 495, 0]\n"},
    {"race-on-a-size",
     "<variable name='u' type='int64' shape='*'/><group id='g'>" NODE("a", "u = v[:1]") "</group>" NODE(
         "b", "v[3] = extent(u)"),
     1, "race: .*the size of"},

    {"sum-min-max",
     FAN("-3:8", "<reduce name='p' into='v[0]' by='sum'/><reduce name='q' into='v[1]' by='min'/>"
                 "<reduce name='r' into='v[2]' by='max'/>" NODE("a", "p = same(i)") NODE("b", "q = 5 + i * i")
                     NODE("c", "r = same(-1 - i * i)")),
     0, "v = [22, 5, -1, 0]\n"},
    {"part-left-alone",
     FAN("0:5", REDUCE("v[0]", "min") "<if id='x' test='i > 2'><then>" NODE("a", "part = i") "</then></if>"),
     0, "v = [3, 0, 0, 0]\n"},
    {"large-parts",
     "<variable name='w' type='int64' shape='5000' init='1'/>" FAN(
         "0:7", REDUCE("w", "sum") NODE("a", "count(5000 - i, part[i:])"))
         NODE("b", "v = w[5:9]") "<arc from='f' to='b'/>",
     0, "v = [21, 28, 35, 42]\n"},
    /* ((1 2) (3 4)) ((5 6) 7), where (a b) is 3a + b. */
    {"tree-is-fixed", FAN("1:8", REDUCE("v[0]", "lean") NODE("a", "part = same(i)")), 0,
     "v = [154, 0, 0, 0]\n"},
    {"routine-on-arrays", FAN("1:4", REDUCE("v", "lean_all") NODE("a", "count(i, part[:i])")), 0,
     "v = [13, 8, 3, 0]\n"},
    {"sum-of-nothing", NODE("a", "v = 5") FAN("0:0", REDUCE("v[:2]", "sum")) "<arc from='a' to='f'/>", 0,
     "v = [0, 0, 5, 5]\n"},
    {"min-of-nothing", FAN("0:0", REDUCE("v[0]", "min")), 1, "fan 'f': the range is empty"},
    {"sum-overflows", FAN("0:2", REDUCE("v[0]", "sum") NODE("a", "part = same(pow(2, 62))")), 1, "overflow"},
    {"sum-of-arrays-overflows",
     "<variable name='w' type='int8' shape='999'/>" FAN("0:2", REDUCE("w", "sum") NODE("a", "part = 64")), 1,
     "overflow|does not fit"},
    {"race-with-a-reduction", FAN("0:2", REDUCE("v[0]", "sum")) NODE("b", "v[1] = v[0]"), 1,
     "race: .*v\\[0\\]"},

    {"assertion-holds", THEN("v[0] = same(1)", "assert(v[0], 'never shown')"), 0, "v = [1, 0, 0, 0]\n"},
    {"assertion-fails", THEN("v[0] = same(3)", "assert(v[0] == 0, '100%s of ', v[0], ' is ', 0.5)"), 1,
     "^p.thence:3: error: node 'b': 100%s of 3 is 0.5\n"},
};

static void write_routines(void)
{
    test_write("r.c", "void count(int n, long long *v) { for (int i = 0; i < n; i++) v[i] = i + 1; }\n"
                      "long long same(long long x) { return x; }\n"
                      "long long lean(long long a, long long b) { return 3 * a + b; }\n"
                      "void lean_all(long long *a, int n, const long long *b)\n"
                      "{ while (n--) a[n] = lean(a[n], b[n]); }\n");
    test_write(
        "r.thence",
        "<program version='1'><source file='r.c'/>"
        "<routine name='count' pure='true'><arg name='n' type='int32'/>" W_ARG(
            "n", "out") "</routine>"
                        "<routine name='same' returns='int64' pure='true'>" N_ARG "</routine>"
                        "<routine name='lean' returns='int64' pure='true'>" N_ARG
                        "<arg name='m' type='int64'/></routine>"
                        "<routine name='lean_all' pure='true'>" W_ARG(
                            "n", "inout") "<arg name='n' type='int32'/>"
                                          "<arg name='b' type='int64' shape='n'/></routine>"
                                          "<routine name='undefined_but_not_called'/><graph/></program>");
}

static void test_program(const void *data)
{
    const Program *program = data;

    write_routines();
    write_callee(program->callee_graph ? program->callee_declarations : "",
                 program->callee_graph ? program->callee_graph : "");
    test_write_program("<use file='r.thence'/>" CALLS_G "<arg name='v' type='int64' shape='4' intent='out'/>",
                       program->graph);
    assert_program("", program->status, program->expected);
}

/* Simpson's rule, on halves until they agree, with a reduction that is itself within the recursion. */
static void write_quadrature(void)
{
    test_write_c_program(
        "#include <math.h>\n"
        "double simpson(double a, double b) {\n"
        "if (a > 0.5 && unlink(\"crash\") == 0) abort();\n"
        "return (b - a) / 6 * (sqrt(a) + 4 * sqrt((a + b) / 2) + sqrt(b)); }",
        "<arg name='a' type='float64' default='0'/><arg name='b' type='float64' default='1'/>"
        "<arg name='area' type='float64' intent='out'/><routine name='integrate' graph='p.thence'/>"
        "<routine name='simpson' returns='float64'><arg name='a' type='float64'/>"
        "<arg name='b' type='float64'/></routine>",
        "<variable name='whole' type='float64'/><variable name='h' type='float64' init='(b - a) / 2'/>"
        "<node id='coarse' call='whole = simpson(a, b)'/>"
        "<fan id='fine' index='i' range='0:2'><reduce name='half' into='area' by='sum'/>"
        "<node id='rule' call='half = simpson(a + i * h, a + (i + 1) * h)'/></fan>"
        "<if id='differ' test='abs(whole - area) > 1e-11'><then>"
        "<fan id='split' index='i' range='0:2'><reduce name='half' into='area' by='sum'/>"
        "<node id='again' call='integrate(a + i * h, a + (i + 1) * h, half)'/></fan></then></if>"
        "<arc from='coarse' to='differ'/><arc from='fine' to='differ'/>");
}

static void test_quadrature(void)
{
    write_quadrature();
    g_autoptr(Run) serial = run_thence("run p.thence --serial");
    assert_status(serial, 0, NULL);
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(serial->output + strlen("area ="), NULL), 2.0 / 3, 1e-10);
    assert_program("", 0, serial->output);

    test_write("mixed.pool", "<pool version='1'><host name='native' virtual='true' slots='1'/>"
                             "<host name='big' virtual='true' arch='s390x' slots='1'/></pool>");
    g_autoptr(Run) mixed = run_thence("run p.thence --pool mixed.pool --json");
    g_assert_cmpfloat_with_epsilon(run_real(mixed, "outputs.area"), 2.0 / 3, 1e-10);
}

static void test_resuming(void)
{
    write_quadrature();
    g_autoptr(Run) whole = run_thence("run p.thence --serial");
    for (int i = 0; test_pools[i]; i++) {
        assert_shell("rm -rf c; touch crash");
        g_autoptr(Run) run = run_thence("run p.thence --checkpoint c %s %s", test_pools[i],
                                        i == 1 ? "" : "--checkpoint-every 0");
        assert_status(run, 1, "SIGABRT");
        g_autoptr(Run) resumed = run_thence("run p.thence --resume c --hosts 2");
        assert_status(resumed, 0, "^$");
        g_assert_cmpstr(resumed->output, ==, whole->output);
    }
}

/* The snapshots find windows, a size that has been set, and subtotals of arrays. */
static void test_resuming_windows(void)
{
    write_routines();
    test_write("s.c", "#include <stdlib.h>\n#include <unistd.h>\n"
                      "int tick(int i) { if (i == 5 && unlink(\"crash\") == 0) abort(); return i; }");
    write_callee("<use file='r.thence'/><source file='s.c'/>" N_ARG W_ARG(
                     "n", "out") "<routine name='tick' returns='int32' local='true'>"
                                 "<arg name='i' type='int32'/></routine>",
                 FAN("0:7", REDUCE("w", "sum") "<variable name='k' type='int32'/>" THEN(
                                "k = tick(i)", "count(n - k, part[k:])")));
    test_write_program(
        "<use file='r.thence'/>" CALLS_G "<arg name='v' type='int64' shape='4' intent='out'/>",
        "<variable name='t' type='int64' shape='999'/><variable name='u' type='int64' shape='*'/>" THEN(
            "u = t[:500]", "g(400, u[100:])") NODE("c", "v = u[105:109]") "<arc from='b' to='c'/>");
    for (int i = 0; test_pools[i]; i++) {
        assert_shell("rm -rf c; touch crash");
        g_autoptr(Run) run = run_thence("run p.thence --checkpoint c --checkpoint-every 0 %s", test_pools[i]);
        assert_status(run, 1, "SIGABRT");
        g_autoptr(Run) resumed = run_thence("run p.thence --resume c --hosts 2");
        g_assert_cmpstr(resumed->output, ==, "v = [21, 28, 35, 42]\n");
    }

    assert_shell("sed -i 's/0:7/0:8/' g.thence");
    g_autoptr(Run) changed = run_thence("run p.thence --resume c");
    assert_status(changed, 2, "another program|has changed");
}

static void test_trace(void)
{
    g_autoptr(Run) run = run_thence(
        "run '" SOURCE_DIR "/examples/cg/cg.thence' --set m=7 --set band=2 --trace t --hosts 2 --json");
    g_autoptr(Run) summary = run_thence("trace summary t --json");

    assert_status(summary, 0, NULL);
    g_assert_cmpint(run_integer(summary, "calls"), ==, run_integer(run, "calls"));
    assert_matches(summary->output, "\"dot/multiply\"");
}

static void test_faults_of_other_files(void)
{
    write_callee("", NODE("a", "x = 1"));
    test_write_program(CALLS_G, NODE("a", "g()"));
    g_autoptr(Run) wrong = run_thence("check p.thence");
    assert_status(wrong, 2, "g.thence:3: error: unknown name 'x'");

    test_write("g.thence", "<program");
    g_autoptr(Run) broken = run_thence("check p.thence");
    assert_status(broken, 2, "g.thence:1: error: ");

    write_callee("<use file='p.thence'/>", "");
    test_write_program("<use file='g.thence'/>", "");
    g_autoptr(Run) circular = run_thence("check p.thence");
    assert_status(circular, 0, NULL);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = g_strconcat("/program/", programs[i].name, NULL);
        test_add_data(path, &programs[i], test_program);
    }
    test_add("/graphs/quadrature", test_quadrature);
    test_add("/graphs/resuming", test_resuming);
    test_add("/graphs/resuming-windows", test_resuming_windows);
    test_add("/graphs/trace", test_trace);
    test_add("/graphs/faults-of-other-files", test_faults_of_other_files);
    return g_test_run();
}
