/* What programs compute, and how they fail. */
#include "support.h"

typedef struct {
    const char *type, *expression;
    const char *value; /* Or, after "!", the error. */
} Calculation;

/* They may use v = [-2, 0, 7], its `zero`, and `nan`, all of which a routine has yet to deliver. */
static const Calculation calculations[] = {
    {"int64", "2 + 3 * 4 - -1", "15"},
    {"int64", "7 / -2 * 10 + 7 % -2", "-29"},
    {"int64", "-9223372036854775808 + zero", "-9223372036854775808"},
    {"int64", "not 2 == 3 or 1 / zero", "1"},
    {"int64", "zero and v[9]", "0"},
    {"int64", "(nan == nan) + 2 * (nan != nan)", "2"},
    {"int64", "pow(v[0], 63)", "-9223372036854775808"},
    {"int64", "floor(-0.5) + 10 * ceil(0.5) + abs(v[0])", "11"},
    {"int64", "100 * min(v) + 10 * max(v[:2]) + sum(v) + sum(v[3:])", "-195"},
    {"int64", "max(1, v[2], 3) + v[v[1]]", "5"},
    {"uint64", "18446744073709551615", "18446744073709551615"},
    {"uint8", "255 + zero", "255"},
    {"float64", "7 / 2 + 7 / 2.", "6.5"},
    {"float64", "-7.5 % 2", "-1.5"},
    {"float64", "pow(2, -1.0) + 1e-1", "0.6"},
    {"float64", "-1.0 / zero", "-inf"},
    {"float64", "-0.0", "-0.0"},
    {"float64", "max(1, nan) + zero", "nan"},
    {"float64", "min(nan, 1)", "nan"},
    {"float32", "0.1", "0.10000000149011612"},
    {"complex64", "v[0]", "(-2.0+0.0j)"},
    {"int64", "if(zero, v[9], 4) + if(v[0], 10, 1 / zero)", "14"},
    {"float64", "if(zero, 0.5, 7) / 2", "3.5"},
    {"int64", "extent(v) + 10 * extent(v, 0)", "33"},
    {"float64", "exp(zero) + log(1) + log2(8) + log10(1000)", "7.0"},
    {"float64", "sin(zero) + cos(zero) + tan(0) + sinh(0) + cosh(0) + tanh(0) + asin(0) + acos(1)", "2.0"},
    {"float64", "2 * atan(1) + atan2(1, zero)", "3.141592653589793"},
    {"float64", "log(zero)", "-inf"},
    {"int64", "9223372036854775807 + 1 + zero", "!overflow"},
    {"int64", "(-9223372036854775807 - 1) / (zero - 1)", "!overflow"},
    {"int64", "pow(2, 63 + zero)", "!overflow"},
    {"int64", "floor(1e19 + zero)", "!overflow"},
    {"int64", "18446744073709551615 - 1", "!past int64"},
    {"int64", "pow(2, v[0])", "!negative exponent"},
    {"int64", "1 % zero", "!division by zero"},
    {"int64", "ceil(nan)", "!NaN"},
    {"int64", "1 > nan", "!NaN"},
    {"int64", "min(v[1:1])", "!v\\[1:1\\] is empty"},
    {"int64", "v[v[0]]", "!v\\[-2\\] is out of bounds: 'v' has shape \\(3\\)"},
    {"int64", "sum(v[2:1])", "!v\\[2:1\\] is out of bounds"},
    {"uint8", "v[0]", "!-2 does not fit in uint8"},
    {"float32", "16777217 + zero", "!cannot hold the integer"},
};

static void test_calculation(const void *data)
{
    const Calculation *calculation = data;
    bool fails = calculation->value[0] == '!';
    g_autofree char *declarations = g_strdup_printf(
        "<source file='r.c'/><arg name='x' type='%s' intent='out'/><routine name='give' pure='true'>"
        "<arg name='v' type='int16' shape='3' intent='out'/><arg name='zero' type='int8' intent='out'/>"
        "<arg name='nan' type='float64' intent='out'/></routine>",
        calculation->type);
    g_autofree char *graph = g_markup_printf_escaped(
        "<variable name='v' type='int16' shape='3'/><variable name='zero' type='int8' init='1'/>"
        "<variable name='nan' type='float64'/><node id='give' call='give(v, zero, nan)'/>"
        "<node id='compute' call='x = %s'/><arc from='give' to='compute'/>",
        calculation->expression);
    g_autofree char *expected =
        fails ? g_strconcat("p.thence:3: error: node 'compute': [^\n]*", calculation->value + 1, NULL)
              : g_strdup_printf("x = %s\n", calculation->value);

    test_write("r.c", "void give(short *v, char *zero, double *nan) { v[0] = -2, v[1] = *zero = 0, v[2] = 7; "
                      "*nan = 0. / 0; }");
    test_write_program(declarations, graph);
    g_autoptr(Run) run = run_thence("run p.thence");
    assert_status(run, fails, fails ? expected : NULL);
    g_assert_cmpstr(run->output, ==, fails ? "" : expected);
}

#define ROUTINES                                                                                             \
    "<source file='r.c'/>"                                                                                   \
    "<routine name='count' pure='true'><arg name='n' type='int32'/><arg name='v' type='int64' shape='n' "    \
    "intent='out'/></routine>"                                                                               \
    "<routine name='same' returns='int64' pure='true'><arg name='x' type='int64'/></routine>"                \
    "<routine name='say'><arg name='x' type='int64'/></routine>"                                             \
    "<arg name='v' type='int64' shape='4' intent='out'/>"
#define FAN(call) "<fan id='f' index='i' range='0:2'><node id='a' call='" call "'/></fan>"
#define THEN(first, second)                                                                                  \
    "<node id='a' call='" first "'/><node id='b' call='" second "'/><arc from='a' to='b'/>"

typedef struct {
    const char *name, *graph;
    int status;
    const char *expected;
} Program;

static const Program programs[] = {
    {"overlapping-copy", THEN("count(4, v)", "v[1:] = v[:3]"), 0, "v = [1, 1, 2, 3]\n"},
    {"subscripts-before-writes", "<node id='a' call='v[v[0] + 3] = same(v[3] + 5)'/>", 0,
     "v = [0, 0, 0, 5]\n"},
    {"empty-section", "<node id='a' call='count(0, v[4:])'/>", 0, "v = [0, 0, 0, 0]\n"},
    {"range-is-evaluated-once",
     "<loop id='l' index='i' range='0:v[0] + 3'><node id='a' call='v[0] = v[0] + 1'/></loop>", 0,
     "v = [3, 0, 0, 0]\n"},
    {"no-test-after-the-range",
     "<loop id='l' index='i' range='0:4' while='not v[i]'><node id='a' call='v[i] = i'/></loop>", 0,
     "v = [0, 1, 2, 3]\n"},
    {"range-at-the-limits",
     "<loop id='l' index='i' range='9223372036854775807:-9223372036854775808:-9223372036854775807'>"
     "<node id='a' call='v[0] = v[0] + 1'/></loop>",
     0, "v = [3, 0, 0, 0]\n"},
    {"fresh-variables",
     "<loop id='l' index='i' range='0:4'><variable name='t' type='int64' init='10'/>" THEN(
         "t = same(t + i)", "v[i] = t") "</loop>",
     0, "v = [10, 11, 12, 13]\n"},
    {"extent-from-a-call", THEN("v[3] = same(2)", "count(v[3], v[:2])"), 0, "v = [1, 2, 0, 2]\n"},
    {"fills-take-no-storage",
     "<variable name='vast' type='int64' shape='100000000, 100000000' init='7'/>" THEN(
         "count(30, vast[5, 10:40])", "v = vast[5, 38:42]"),
     0, "v = [29, 30, 7, 7]\n"},
    {"sum-in-slabs",
     "<variable name='w' type='int64' shape='8, 100000'/><fan id='f' index='i' range='0:8'><node id='a' "
     "call='count(100000, w[i])'/></fan>"
     "<node id='b' call='v[0] = sum(w[:, 1:]) + min(w) + max(w)'/><arc from='f' to='b'/>",
     0, "v = [40000499993, 0, 0, 0]\n"},
    {"shrinking-sections",
     "<variable name='w' type='int64' shape='50000'/><loop id='l' index='i' range='0:50000:100'><node id='a' "
     "call='count(50000 - i, w[i:])'/></loop>"
     "<node id='b' call='v[0] = sum(w)'/><arc from='l' to='b'/>",
     0, "v = [2525000, 0, 0, 0]\n"},
    {"remnant-under-a-newer-element",
     "<variable name='w' type='int64' shape='200'/><group id='g'>" THEN(
         "count(200, w)", "w[1] = 9") "</group>"
                                      "<node id='c' call='count(197, w[3:])'/><node id='d' call='v = "
                                      "w[:4]'/><arc from='g' to='c'/><arc from='c' to='d'/>",
     0, "v = [1, 9, 3, 1]\n"},
    {"wrong-extent-from-a-call", THEN("v[3] = same(3)", "count(v[3], v[:2])"), 1,
     "node 'b': v\\[0:2\\] has shape \\(2\\), but arg 'v' of 'count' has shape \\(3\\)"},
    {"unequal-copy", "<node id='a' call='v[:2] = v[1:]'/>", 1, "equal shapes"},
    {"result-too-large", "<variable name='b' type='int8'/><node id='a' call='b = same(128)'/>", 1,
     "128 does not fit in int8"},
    {"overflow-in-a-worker",
     "<variable name='w' type='int64' shape='99' init='9223372036854775000'/>" THEN("count(98, w[1:])",
                                                                                    "v[0] = sum(w)"),
     1, "node 'b': integer overflow"},
    {"zero-step", "<fan id='f' index='i' range='0:1:v[0]'/>", 1, "fan 'f': the step of the range is zero"},
    {"negative-extent", "<fan id='f' index='i' range='-1:0'><variable name='w' type='int8' shape='i'/></fan>",
     1, "variable 'w' \\(i = -1\\): .*negative extent"},
    {"too-large-for-memory",
     "<variable name='w' type='int64' shape='2000000000, 100000'/><fan id='f' index='j' range='0:1'><node "
     "id='a' call='wipe(w)'/></fan>",
     1, "node 'a' \\(j = 0\\): host '.*' is out of memory"},
    {"race-with-a-test", "<node id='a' call='v[1] = 1'/><if id='i' test='v[1]'><then/></if>", 1,
     "if 'i': race: it reads v\\[1\\], which node 'a'"},
    {"race-with-an-earlier-test",
     "<loop id='l' index='i' range='0:4' while='v[i] + 1'/><group id='g'><node id='a' call='v[0] = "
     "1'/></group>",
     1, "race: .*v\\[0\\].*"},
    {"race-with-a-read-beside-another",
     "<variable name='w' type='int64' shape='2'/><node id='r' call='w[0] = v[0]'/>" THEN("w[1] = sum(v)",
                                                                                         "v[0] = 1"),
     1, "node 'b': race: it writes v\\[0\\], which node 'r'"},
    {"race-with-a-later-item",
     "<pipe id='p' index='k' range='0:2'>" THEN("v[k] = same(0)", "v[3] = v[1 + v[0]]") "</pipe>", 1,
     "race: it (reads|writes) v\\[1\\]"},
    /* Near misses of what the checker proves to be free of races. */
    {"race-with-a-neighbour", FAN("v[i] = v[i + 1]"), 1, "race: .*v\\[1\\]"},
    {"race-with-a-constant", FAN("v[i] = v[0]"), 1, "race: .*v\\[0\\]"},
    {"race-with-a-slice", FAN("v[i] = sum(v[i:])"), 1, "race: "},
    {"race-through-arithmetic", FAN("v[i / 2] = 1"), 1, "race: .*v\\[0\\]"},
    {"race-of-an-inner-index",
     "<fan id='f' index='i' range='0:2'><loop id='l' index='j' range='0:2'><node id='a' call='v[j + 1] = "
     "v[j]'/></loop></fan>",
     1, "race: "},
    {"race-of-an-outer-fan",
     "<fan id='f' index='i' range='0:2'><fan id='g' index='j' range='0:2'><node id='a' call='v[j] = "
     "i'/></fan></fan>",
     1, "race: "},
    {"race-between-two-fans",
     FAN("v[i + 1] = 1") "<fan id='g' index='i' range='0:2'><node id='b' call='v[i] = 2'/></fan>", 1,
     "race: .*v\\[1\\]"},
    {"race-between-two-branches",
     "<fan id='f' index='i' range='0:2'><if id='x' test='i'><then><node id='a' call='v[i - 1] = 1'/></then>"
     "<else><node id='b' call='v[i] = 2'/></else></if></fan>",
     1, "race: .*v\\[0\\]"},
    {"race-with-an-init",
     "<fan id='f' index='i' range='0:2'><variable name='x' type='int64' init='v[i + 1]'/><node id='a' "
     "call='v[i] = x'/></fan>",
     1, "race: .*v\\[1\\]"},
    {"skipped-operand-is-no-race", "<node id='a' call='v[1] = 1'/><node id='b' call='v[0] = v[2] and v[1]'/>",
     0, "v = [0, 1, 0, 0]\n"},
};

static void write_with_routines(const char *graph)
{
    test_write("r.c", "#include <stdio.h>\n#include <unistd.h>\n"
                      "void count(int n, long long *v) { for (int i = 0; i < n; i++) v[i] = i + 1; }\n"
                      "long long same(long long x) { return x; }\n"
                      "void wipe(void *w) {}\n"
                      "void say(long long x) { usleep(20000); printf(\"%lld\\n\", x); }\n");
    test_write_program(
        ROUTINES "<routine name='wipe'><arg name='w' type='int64' shape='*, *' intent='out'/></routine>",
        graph);
}

static void test_program(const void *data)
{
    const Program *program = data;

    write_with_routines(program->graph);
    assert_program("", program->status, program->expected);
}

/* The division is found to fail long before the calls ahead of it have run. */
static void test_failure_keeps_order(void)
{
    static const char *const divisors[] = {"3 - i", "v[0]"};

    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++) {
        g_autofree char *graph = g_strdup_printf(
            "<loop id='l' index='i' range='0:9'>" THEN(
                "v[0] = same(3 - i)",
                "v[1] = 1 / (%s)") "<node id='c' call='say(i)'/><arc from='b' to='c'/></loop>",
            divisors[i]);
        write_with_routines(graph);
        for (const char *const *pool = test_pools; *pool; pool++) {
            g_autoptr(Run) run = run_thence("run p.thence --out v=v.csv %s", *pool);
            assert_status(run, 1, "node 'b' \\(i = 3\\): division by zero");
            g_assert_cmpstr(run->output, ==, "0\n1\n2\n");
            g_assert_false(g_file_test("v.csv", G_FILE_TEST_EXISTS));
        }
    }
}

/* Here and below, each write would be checked against every read before it, were those not merged or dropped.
 */
static void test_long_loops_with_tests(void)
{
    write_with_routines(
        "<fan id='f' index='k' range='0:4:2'><loop id='l' index='i' while='min(v[k:k + 2]) &lt; 200000'>"
        "<node id='a' call='v[k + i % 2] = i'/></loop></fan>");
    g_autoptr(Run) run = run_thence("run p.thence --serial");
    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, "v = [200000, 200001, 200000, 200001]\n");
}

static void test_long_loops_with_many_reads(void)
{
    g_autoptr(GString) graph =
        g_string_new("<fan id='f' index='k' range='0:4:2'><loop id='l' index='i' range='0:10000'>"
                     "<variable name='w' type='int64' shape='40'/><node id='a' call='v[k + i % 2] = i'/>");

    for (int j = 0; j < 40; j++)
        g_string_append_printf(
            graph, "<node id='r%d' call='w[%d] = max(v[k:k + 2])'/><arc from='r%d' to='a'/>", j, j, j);
    write_with_routines(g_string_append(graph, "</loop></fan>")->str);
    g_autoptr(Run) run = run_thence("run p.thence --serial");
    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, "v = [9998, 9999, 9998, 9999]\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(calculations); i++) {
        g_autofree char *path = g_strdup_printf("/expression/%zu", i);
        test_add_data(path, &calculations[i], test_calculation);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = g_strconcat("/program/", programs[i].name, NULL);
        test_add_data(path, &programs[i], test_program);
    }
    test_add("/program/failure-keeps-order", test_failure_keeps_order);
    test_add("/program/long-loops-with-tests", test_long_loops_with_tests);
    test_add("/program/long-loops-with-many-reads", test_long_loops_with_many_reads);
    return g_test_run();
}
