/* Short calls that go in bundles, against the same calls made one by one.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other seeds. */
#include "ordeal.h"

#include <stdint.h>

#define PROGRAMS_PER_SEED (TEST_IS_BRIEF ? 6 : 12)

static const char *const pools[] = {"--hosts 1 --slots 2", "--hosts 2 --slots 1", "--hosts 3 --slots 2"};

/* A call with the seed `fault` misbehaves in the way that `how` says. */
static const char code[] =
    "#include <stdint.h>\n"
    "static uint64_t stir(uint64_t x) { return (x * 6364136223846793005u + 1442695040888963407u) >> 40; }\n"
    "int64_t mix(int64_t seed, int64_t fault, int how, int steps, int n, const int64_t *in) {\n"
    "  uint64_t x = seed;\n"
    "  if (seed == fault && how == 1) abort();\n"
    "  if (seed == fault && how == 2) puts(\"said\");\n"
    "  if (seed == fault && how == 3) usleep(1100000);\n"
    "  if (how == 4 && seed % 64 < 2) fclose(fopen(getenv(\"THENCE_HOST\"), \"w\"));\n"
    "  for (volatile int i = 0; i < steps; i++) continue;\n"
    "  for (int i = 0; i < n; i++) x = stir(x + in[i]);\n"
    "  return n > 0 && (uintptr_t)in % 64 ? -1 : x;\n}\n"
    "void bump(int seed, int64_t by, int n, int64_t *a) { for (int i = 0; i < n; i++) a[i] = stir(a[i] + "
    "seed + by + i); }\n"
    "double shrink(double t, double x) { return x * 0.999 + 1e-3 / (t + 1); }\n";
static const char fortran[] = "subroutine turn(m, n, a, b)\ninteger(8) a(m, n), b(m, n)\ndo i = 1, m\nb(i, "
                              ":) = mod(a(m + 1 - i, :) * 3 + i, 9973_8)\nend do\nend\n";

#define ARGS                                                                                                 \
    "<arg name='n' type='int64' default='3000'/><arg name='w' type='int32' "                                 \
    "default='4'/>"                                                                                          \
    "<arg name='fault' type='int64' default='-1'/><arg name='how' type='int32' default='0'/><arg "           \
    "name='steps' type='int32' default='0'/>"                                                                \
    "<arg name='a' type='int64' shape='n + 2, w' intent='out'/><arg name='b' type='int64' shape='n + 2, w' " \
    "intent='out'/><arg name='x' type='float64' intent='out'/>"                                              \
    "<arg name='k' type='int64' intent='out'/>"
#define ROUTINES                                                                                             \
    "<source file='t.f90'/><routine name='mix' returns='int64' pure='true'><arg name='seed' "                \
    "type='int64'/><arg name='fault' "                                                                       \
    "type='int64'/><arg name='how' type='int32'/><arg name='steps' type='int32'/>"                           \
    "<arg name='n' type='int32'/><arg name='in' type='int64' shape='n'/></routine>"                          \
    "<routine name='bump' pure='true'><arg name='seed' type='int32'/><arg name='by' type='int64'/><arg "     \
    "name='n' type='int32'/><arg name='a' type='int64' shape='n' intent='inout'/></routine>"                 \
    "<routine name='shrink' returns='float64' pure='true'><arg name='t' type='float64'/><arg name='x' "      \
    "type='float64'/></routine>"                                                                             \
    "<routine name='turn' language='fortran' pure='true'><arg name='m' type='int32'/><arg name='n' "         \
    "type='int32'/><arg name='a' type='int64' shape='m, n'/>"                                                \
    "<arg name='b' type='int64' shape='m, n' intent='out'/></routine>"

#define MIX(seed, count, section) "mix(" seed ", fault, how, steps, " count ", " section ")"
#define STENCIL(to, from)                                                                                    \
    "<loop id='l' index='t' range='0:n'><fan id='f' index='i' range='0:w'><variable name='lo' type='int32' " \
    "init='max(i - 1, 0)'/>"                                                                                 \
    "<node id='c' call='a[" to                                                                               \
    ", i] = " MIX("t * w + i", "min(i + 2, w) - lo", "a[" from ", lo:min(i + 2, w)]") "'/></fan></loop>"
#define ROWS(to)                                                                                             \
    "<fan id='f' index='t' range='0:n'><node id='c' call='a[" to                                             \
    ", 0] = " MIX("t * w", "w", "b[t]") "'/></fan>"

/* It changes only a part of `to`. */
static const char called_graph[] =
    "<program version='1'><use file='routines.thence'/><arg name='seed' type='int32'/><arg name='count' "
    "type='int32'/>"
    "<arg name='from' type='int64' shape='count'/><arg name='to' type='int64' shape='count' intent='inout'/>"
    "<arg name='total' type='int64' intent='out'/><graph><variable name='band' type='int32' init='count / "
    "4'/>"
    "<fan id='f' index='i' range='band:count:band'><reduce name='part' into='total' by='sum'/>"
    "<node id='c' call='part = mix(seed, -1, 0, 2000, band + 1, from[i - 1:i + band])'/>"
    "<node id='d' call='bump(seed, part, band, to[i:i + band])'/><arc from='c' "
    "to='d'/></fan></graph></program>";

static void write_program(const char *graph)
{
    test_write("t.f90", fortran);
    test_write("inner.thence", called_graph);
    test_write_c_program(code, ROUTINES, "");
    g_assert_cmpint(rename("p.thence", "routines.thence"), ==, 0);
    test_write_program("<use file='routines.thence'/><routine name='inner' graph='inner.thence'/>" ARGS,
                       graph);
}

static Run *run_and_digest(const char *pool, const char *options)
{
    Run *run = run_thence("run p.thence --json --out a=a.npy --out b=b.npy %s %s", pool, options);

    if (run->status == 0)
        assert_shell("cat a.npy b.npy >arrays");
    return run;
}

/* Which of two racing steps is found first may vary, so of a race only that is compared. */
static char *describe_failure(const Run *run)
{
    const char *error = json_node_get_string(run_member(run, "error"));
    g_autoptr(GRegex) varying = g_regex_new("(?s) on host .*|^.*(race):.*", 0, 0, NULL);

    return g_regex_replace(varying, error, -1, 0, "\\1", 0, NULL);
}

/* Returns the fewest calls that were bundled on any pool, or -1 if the program fails. */
static int64_t assert_as_unbundled(const char *options, size_t first_pool, size_t n_pools)
{
    g_autoptr(Run) plain = run_and_digest("--no-bundles", options);
    int64_t fewest = INT64_MAX;

    assert_status(plain, MIN(plain->status, 1), NULL);
    if (plain->status == 0)
        assert_shell("mv arrays right");
    for (size_t i = first_pool; i < first_pool + n_pools; i++) {
        g_autoptr(Run) run = run_and_digest(pools[i % G_N_ELEMENTS(pools)], options);
        assert_status(run, plain->status, NULL);
        if (plain->status != 0) {
            g_autofree char *wanted = describe_failure(plain), *given = describe_failure(run);
            g_assert_cmpstr(given, ==, wanted);
            continue;
        }
        assert_shell("cmp arrays right");
        g_assert_cmpstr(run->errors, ==, plain->errors);
        g_assert_true(json_node_equal(run_member(run, "outputs"), run_member(plain, "outputs")));
        g_assert_cmpint(run_integer(run, "calls"), ==, run_integer(plain, "calls"));
        fewest = MIN(fewest, run_integer(run, "bundled"));
    }
    return plain->status == 0 ? fewest : -1;
}

static const char *const shapes[][2] = {
    {"stencil", STENCIL("t + 1", "t")},
    {"two-rows", STENCIL("1 - t % 2", "t % 2")},
    {"fan", ROWS("n - t")},
    {"reduction",
     "<fan id='f' index='t' range='3:3 * n:3'><reduce name='p' into='x' by='sum'/><reduce name='q' into='k' "
     "by='max'/>"
     "<node id='c' call='p = shrink(t, 0.1)'/><node id='d' call='q = " MIX("t", "w", "b[0]") "'/></fan>"},
    {"while",
     "<node id='s' call='x = 500'/><loop id='l' index='t' while='x > 1 and t &lt; 10 * n'><node id='c' "
     "call='x = shrink(t * 0.5, x)'/><node id='d' call='k = t + 1'/></loop><arc from='s' to='l'/>"},
    {"while-with-history", "<loop id='l' index='t' range='0:n' while='max(a[t]) &lt; 16776000 and a[t, 0] != "
                           "5'><node id='c' call='a[t + 1, 0] = " MIX("t", "w", "a[t]") "'/></loop>"},
    {"fortran-tiles", "<fan id='f' index='t' range='0:n:2'><fan id='c' index='r' range='t:t + 2'><node "
                      "id='e' call='bump(r, 1, w, a[r])'/></fan><node id='d' call='turn(2, w - 1, a[t:t + 2, "
                      "1:w], b[t:t + 2, 0:w - 1])'/><arc from='c' to='d'/></fan>"},
    {"reduction-from-a-value",
     "<fan id='f' index='t' range='0:n'><reduce name='q' into='k' by='sum' init='n + w'/><reduce name='p' "
     "into='x' by='sum' init='t'/>"
     "<node id='c' call='p = shrink(t, p)'/><node id='d' call='q = " MIX("q", "w", "b[0]") "'/></fan>"},
    {"arithmetic",
     "<node id='s' call='x = 500'/><loop id='l' index='t' while='sqrt(abs(x)) > 1 and t &lt; 10 * n'>"
     "<variable name='old' type='float64' init='x'/><node id='c' call='x = shrink(t / (old + 1), max(-old, "
     "old / 1.0001))'/></loop><arc from='s' to='l'/>"},
    {"columns", "<variable name='m' type='int64' shape='400, 400'/><fan id='f' index='i' range='0:400'><node "
                "id='c' call='bump(i, 1, 400, m[i])'/></fan>"
                "<fan id='g' index='j' range='0:400'><node id='d' call='bump(j, 2, 400, m[:, "
                "j])'/></fan><node id='e' call='k = sum(m)'/><arc from='f' to='g'/><arc from='g' to='e'/>"},
};

static void test_shape(const void *graph)
{
    write_program(graph);
    g_assert_cmpint(assert_as_unbundled("--set n=20000", 0, 2), >, 0);
}

static void test_called_graph(void)
{
    write_program("");
    test_write("inner.thence",
               "<program version='1'><use file='routines.thence'/><arg name='m' type='int64'/><arg "
               "name='v' type='int64' shape='m' intent='inout'/>"
               "<graph><fan id='f' index='i' range='0:m'><node id='c' call='bump(i, m, 1, "
               "v[i:i + 1])'/></fan></graph></program>");
    test_write_program(
        "<routine name='inner' graph='inner.thence'/><arg name='a' type='int64' shape='9000, 3' "
        "intent='out'/><arg name='b' type='int64' intent='out'/>",
        "<fan id='f' index='j' range='0:3'><node id='c' call='inner(8000, a[j:8000 + j, j])'/></fan>");
    g_assert_cmpint(assert_as_unbundled("", 0, 2), >, 0);
}

static void test_conjugate_gradients(void)
{
    g_autoptr(Run) plain = run_thence("run " SOURCE_DIR "/examples/cg/cg.thence --json --no-bundles");

    assert_status(plain, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        g_autoptr(Run) run = run_thence("run " SOURCE_DIR "/examples/cg/cg.thence --json %s", pools[i]);
        assert_status(run, 0, NULL);
        g_assert_true(json_node_equal(run_member(run, "outputs"), run_member(plain, "outputs")));
        g_assert_cmpint(run_integer(run, "calls"), ==, run_integer(plain, "calls"));
        g_assert_cmpint(run_integer(run, "bundled"), >, 0);
    }
}

/* In a stencil each host has two peers. With a reduction it has all the others, which may be too many. */
static void test_large_pool(void)
{
    const char *const graphs[] = {
        STENCIL("1 - t % 2", "t % 2"),
        "<loop id='l' index='t' range='0:n'><fan id='f' index='i' range='0:w'><reduce name='q' into='k' "
        "by='max'/>"
        "<node id='c' call='q = " MIX("k", "1",
                                      "a[0, i:i + 1]") "'/><node id='d' call='bump(t, q, 1, a[0, i:i + 1])'/>"
                                                       "<arc from='c' to='d'/></fan></loop>"};

    for (size_t i = 0; i < G_N_ELEMENTS(graphs); i++) {
        write_program(graphs[i]);
        g_autoptr(Run) plain = run_and_digest("--no-bundles", "--set n=400 --set w=80");
        assert_shell("mv arrays right");
        g_autoptr(Run) run =
            run_and_digest("--hosts 40 --slots 1", "--set n=400 --set w=80 --set steps=9000");
        assert_status(run, 0, NULL);
        assert_shell("cmp arrays right");
        g_assert_cmpint(run_integer(run, "bundled"), >, 0);
    }
}

static void assert_late_fault(const char *graph, const char *options, const char *error)
{
    write_program(graph);
    g_assert_cmpint(assert_as_unbundled(options, 0, 2), ==, -1);
    g_autoptr(Run) run = run_thence("run p.thence %s", options);
    assert_status(run, 1, error);
}

static void test_late_faults(void)
{
    assert_late_fault(STENCIL("t + 1", "t"), "--set n=20000 --set how=1 --set fault=76003 --set steps=2000",
                      "node 'c' \\(t = 19000, i = 3\\).*SIGABRT");
    assert_late_fault(STENCIL("t + 1", "max(t, 2 * t - 19000)"), "--set n=20000",
                      "\\(t = 19001, i = 1\\): race");
    assert_late_fault(STENCIL("t + 9", "t"), "--set n=20000",
                      "\\(t = 19993, i = 0\\): a\\[20002, 0\\] is out of bounds");
    assert_late_fault(ROWS("min(t, 19000)"), "--set n=20000",
                      "\\(t = 19001\\): race: it writes a\\[19000, 0\\]");
    assert_late_fault(ROWS("t") "<node id='late' call='k = a[19000, 0]'/>", "--set n=20000",
                      "race: .*a\\[19000, 0\\]");
    assert_late_fault(
        "<fan id='f' index='t' range='0:n'><node id='c' call='bump(t * 110000, 1, w, a[t])'/></fan>",
        "--set n=20000", "\\(t = 19523\\): .*int32");
    assert_late_fault("<loop id='l' index='t' range='0:n'><fan id='f' index='i' range='0:2'><reduce name='q' "
                      "into='k' by='sum' init='t * 240000000000000'/>"
                      "<node id='c' call='bump(t, 1, 1, a[0, i:i + 1])'/></fan></loop>",
                      "--set n=20000", "t = 19216.*overflow");
}

/* A graph's calls are timed once for all its callers, so a block may be bundled from its very first run. */
static void test_faults_of_first_runs(void)
{
    assert_late_fault("<variable name='e' type='int8'/><loop id='l' index='t' range='0:400'><node id='c' "
                      "call='inner(t, w, a[0], b[0], k)'/></loop>"
                      "<fan id='f' index='t' range='0:n'><reduce name='p' into='e' by='max' "
                      "init='300'/><node id='d' call='inner(t, w, a[0], b[t], a[t + 1, 0])'/></fan>"
                      "<arc from='l' to='f'/>",
                      "", "error: variable 'p' \\(t = 0\\): 300 does not fit");

    test_write(
        "deep.thence",
        "<program version='1'><routine name='inner' graph='inner.thence'/><routine name='deep' "
        "graph='deep.thence'/>"
        "<arg name='d' type='int32'/><graph><variable name='v' type='int64' shape='3, 4'/>"
        "<loop id='l' index='t' range='0:200'><node id='c' call='inner(t, 4, v[0], v[1], v[2, 0])'/></loop>"
        "<if id='more' test='d > 0'><then><node id='again' call='deep(d - 1)'/></then></if><arc from='l' "
        "to='more'/></graph></program>");
    g_autoptr(Run) run = run_thence("run deep.thence --set d=100");
    assert_status(run, 1, "more than 100 deep");
}

/* Neither is a fault, but the calls must be made again, by themselves. */
static void test_late_surprises(void)
{
    write_program(STENCIL("t + 1", "t"));
    g_assert_cmpint(assert_as_unbundled("--set n=20000 --set how=2 --set fault=76003 --set steps=2000", 0, 2),
                    >, 0);
    write_program(ROWS("t"));
    g_assert_cmpint(assert_as_unbundled("--set n=20000 --set how=3 --set fault=76000", 0, 1), >, 0);
}

#define LONG_STENCIL                                                                                         \
    "run p.thence --json --out a=a.npy --out b=b.npy --set n=9000 --set w=2 --set steps=60000 --set how=4 "

static void test_lost_host_and_resumption(void)
{
    write_program(STENCIL("1 - t % 2", "t % 2"));
    g_autoptr(Run) plain = run_and_digest("--no-bundles", "--set n=9000 --set w=2");
    assert_shell("mv a.npy right.npy");
    g_autoptr(Run) run =
        run_start(LONG_STENCIL "--hosts 2 --slots 1 --checkpoint saved --checkpoint-every 0.05");
    for (int i = 0; i < 20; i++) {
        remove("host1");
        await_file("host1");
    }
    signal_host(2, SIGKILL);
    run_finish(run);
    assert_status(run, 0, "'host2' was lost");
    g_assert_cmpint(run_integer(run, "bundled"), >, 0);
    assert_shell("cmp a.npy right.npy && rm -r a.npy saved host1");

    g_autoptr(Run) stopped = run_start(LONG_STENCIL "--hosts 2 --checkpoint saved --checkpoint-every 0.05");
    await_file("host1");
    g_subprocess_send_signal(stopped->process, SIGINT);
    run_finish(stopped);
    g_autoptr(Run) resumed = run_thence(LONG_STENCIL "--resume saved");
    assert_status(resumed, 0, NULL);
    assert_shell("cmp a.npy right.npy");
}

static const char *pick(GRand *random, const char *const *choices)
{
    return choices[g_rand_int_range(random, 0, (int)g_strv_length((char **)choices))];
}

#define PICK(...) pick(random, (const char *const[]){__VA_ARGS__, NULL})

/* Some pairs of these meet only late in a run. */
static const char *pick_row(GRand *random, bool is_concurrent)
{
    return is_concurrent && g_rand_int_range(random, 0, 8) > 0
               ? PICK("t", "t", "t + 1", "n - t")
               : PICK("t", "t + 1", "t % 2", "1 - t % 2", "(t + 1) % 3", "t / 2", "n - t", "0", "n + 1",
                      "min(t, 2500)", "max(t - 2700, 0)", "abs(t - 2000)", "t + (t > 2800) * 3", "t * t % 7",
                      "h");
}

static void add_node(GString *graph, GRand *random, const char *id, bool has_column, bool is_concurrent)
{
    const char *to = PICK("a", "b"), *from = g_rand_int_range(random, 0, 3) == 0 ? to
                                             : *to == 'a'                        ? "b"
                                                                                 : "a";
    const char *row = pick_row(random, is_concurrent), *other_row = pick_row(random, false);
    const char *column =
        has_column ? PICK("i", "i", "w - 1 - i", "(i + t) % w") : PICK("0", "w - 1", "t % w");
    const char *seed = PICK("t", "3 * t - 5", "t % 5", "-t / 3", "h + t", "floor(t * 0.3)");

    g_string_append_printf(graph, "<node id='%s' call='", id);
    switch (g_rand_int_range(random, 0, has_column ? 5 : 7)) {
    case 0:
    case 1:
        g_string_append_printf(graph, "%s[%s, %s] = " MIX("%s", "w", "%s[%s]"), to, row, column, seed, from,
                               other_row);
        break;
    case 2:
        g_string_append_printf(graph, "%s[%s, %s] = " MIX("%s", "1", "%s[%s, %s:%s + 1]"), to, row, column,
                               seed, from, other_row, column, column);
        break;
    case 3:
        g_string_append_printf(graph, "bump(%s, %s[%s, %s], 1, %s[%s, %s:%s + 1])", seed, from, other_row,
                               column, to, row, column, column);
        break;
    case 4:
        g_string_append_printf(graph, "%s[%s, %s] = %s", to, row, column, seed);
        break;
    case 5:
        g_string_append_printf(graph, "bump(%s, 7, w, %s[%s])", seed, to, row);
        break;
    default:
        g_string_append_printf(graph, "turn(1, w, %s[%s:%s + 1], %s[%s:%s + 1])", from, other_row, other_row,
                               to, row, row);
    }
    g_string_append(graph, "'/>");
}

static void add_nest(GString *graph, GRand *random, char name)
{
    const char *kind = PICK("loop", "loop", "fan");
    int n_steps = g_rand_int_range(random, 1, 3);

    g_string_append_printf(graph, "<%s id='%c' index='t' range='%s'>", kind, name,
                           PICK("0:n", "0:n", "1:n:2", "n - 1:0:-1"));
    for (int i = 0; i < n_steps; i++) {
        const char *inner = PICK("", "fan", "fan", "loop");
        g_autofree char *id = g_strdup_printf("%c%d%s", name, i, *inner ? "n" : "");
        if (*inner)
            g_string_append_printf(graph, "<%s id='%c%d' index='i' range='0:w'>", inner, name, i);
        add_node(graph, random, id, *inner, *kind == 'f');
        if (*inner)
            g_string_append_printf(graph, "</%s>", inner);
    }
    if (n_steps == 2 && g_rand_int_range(random, 0, 4) > 0)
        g_string_append_printf(graph, "<arc from='%c0' to='%c1'/>", name, name);
    g_string_append_printf(graph, "</%s>", kind);
}

/* Every routine is called, so that all the programs have one build. */
#define CALLS_OF_ALL                                                                                         \
    "<if id='never' test='n &lt; 0'><then><variable name='v' type='int64' shape='2, 1'/><node id='u1' "      \
    "call='bump(0, 0, 1, v[0])'/>"                                                                           \
    "<node id='u2' call='turn(1, 1, v[0:1], v[1:2])'/><node id='u3' call='k = " MIX(                         \
        "0", "1", "v[0]") "'/><node id='u4' call='x = shrink(0, 0)'/>"                                       \
                          "<arc from='u1' to='u2'/><arc from='u2' to='u3'/></then></if>"

static void add_nests(GString *graph, GRand *random)
{
    add_nest(graph, random, 'p');
    if (g_rand_boolean(random)) {
        add_nest(graph, random, 'q');
        g_string_append(graph, g_rand_int_range(random, 0, 6) > 0 ? "<arc from='p' to='q'/>" : "");
    }
}

static void add_arithmetic(GString *graph, GRand *random, int depth)
{
    if (depth == 0) {
        g_string_append(graph, PICK("x", "x", "y", "old", "old", "t", "0.25", "w", "(t % 3 + 1)"));
        return;
    }
    bool is_function = g_rand_boolean(random), is_unary = g_rand_int_range(random, 0, 4) == 0;
    g_string_append(graph, is_unary      ? PICK("(-", "abs(", "sqrt(9 + ")
                           : is_function ? PICK("min(", "max(")
                                         : "(");
    add_arithmetic(graph, random, g_rand_int_range(random, 0, depth));
    if (!is_unary) {
        g_string_append(graph, is_function ? ", " : PICK(" + ", " - ", " * ", " / "));
        add_arithmetic(graph, random, depth - 1);
    }
    g_string_append_c(graph, ')');
}

/* Rows 0 and 1 are in bands of `w` / 4, which read each other's edges. */
static void add_solver_step(GString *graph, GRand *random, int id)
{
    const char *to = PICK("a", "b"), *from = *to == 'a' ? "b" : "a",
               *row = PICK("0", "0", "0", "1", "1", "t % 2", "t % 2", "t");
    const char *band = "index='i' range='0:w:w / 4'", *real = PICK("x", "y");

    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
    case 1:
        g_string_append_printf(graph,
                               "<fan id='s%d' %s><variable name='lo' type='int32' init='max(i - %s, "
                               "0)'/><variable name='m' type='int64'/>"
                               "<node id='r%d' call='m = " MIX(
                                   "k", "i + w / 4 - lo",
                                   "%s[%s, lo:i + w / 4]") "'/>"
                                                           "<node id='w%d' call='bump(i, m, w / 4, %s[%s, "
                                                           "i:i + w / 4])'/><arc from='r%d' to='w%d'/></fan>",
                               id, band, PICK("0", "1", "2", "w"), id, from, row, id, to,
                               PICK("0", "1", "1 - t % 2"), id, id);
        break;
    case 2:
        g_string_append_printf(
            graph,
            "<fan id='s%d' %s><reduce name='m' into='%s' by='%s'/><reduce name='z' into='%s' by='sum' "
            "init='old / 8'/>"
            "<node id='r%d' call='m = " MIX(
                "i", "w / 4", "%s[%s, i:i + w / 4]") "'/><node id='w%d' call='z = shrink(i, z)'/></fan>",
            id, band, PICK("k", "k", "a[1, 0]", "b[t % 2, 1]"), PICK("sum", "min", "max"), real, id, from,
            row, id);
        break;
    case 3:
    case 4:
        g_string_append_printf(graph, "<node id='s%d' call='inner(%s, w, %s[%s], %s[%s], %s)'/>", id,
                               PICK("t", "3", "t % 2"), from, row, to, PICK("0", "1", "t + 1"),
                               PICK("k", "k", "a[2, 0]"));
        break;
    case 5:
        g_string_append_printf(
            graph, "<node id='s%d' call='%s'/>", id,
            PICK("x = y", "y = old", "k = a[0, 0]", "b[1] = k", "a[t % 3, 0] = b[0, w - 1]"));
        break;
    default:
        g_string_append_printf(graph, "<node id='s%d' call='%s = %s(", id, real, PICK("shrink", "min"));
        add_arithmetic(graph, random, 2);
        g_string_append(graph, ", ");
        add_arithmetic(graph, random, 3);
        g_string_append(graph, ")'/>");
    }
}

/* A loop such as a solver has: with reductions, arithmetic on their results, and calls of a graph. */
static void add_solver(GString *graph, GRand *random)
{
    g_string_append_printf(
        graph,
        "<variable name='y' type='float64' init='2'/><loop id='l' index='t' range='0:n' %s>"
        "<variable name='old' type='float64' init='%s'/>",
        PICK("", "", "while='k >= 0 and t &lt; 600'", "while='k != 7'", "while='abs(x) * 2 &lt; 900'"),
        PICK("x", "y / 2", "t"));
    for (int i = 0, count = g_rand_int_range(random, 2, 6); i < count; i++) {
        add_solver_step(graph, random, i);
        if (i > 0 && g_rand_int_range(random, 0, 12) > 0)
            g_string_append_printf(graph, "<arc from='s%d' to='s%d'/>", i - 1, i);
    }
    g_string_append(graph, "</loop>");
}

static void try_random_programs(const void *seed, void (*add_steps)(GString *graph, GRand *random),
                                const char *const *widths)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    int64_t n_bundled = 0;

    for (int n_sound = 0; n_sound < PROGRAMS_PER_SEED;) {
        g_autoptr(GString) graph = g_string_new("<variable name='h' type='int32' init='n / 2'/>");
        add_steps(g_string_append(graph, CALLS_OF_ALL), random);
        write_program(graph->str);
        g_autoptr(Run) check = run_thence("check p.thence");
        if (check->status != 0)
            continue;
        const char *width = pick(random, widths);
        g_autofree char *options =
            g_strdup_printf("--set w=%s --set steps=%s", width,
                            g_str_equal(width, "40") ? "0" : PICK("0", "0", "1000", "9000"));
        g_test_message("%s %s", options, graph->str);
        int64_t count =
            assert_as_unbundled(options, (size_t)g_rand_int_range(random, 0, G_N_ELEMENTS(pools)), 1);
        n_sound += count >= 0;
        n_bundled += MAX(count, 0);
    }
    g_assert_cmpint(n_bundled, >, 0);
}

static void test_random_nests(const void *seed)
{
    try_random_programs(seed, add_nests, (const char *const[]){"1", "2", "3", "8", "40", NULL});
}

static void test_random_solvers(const void *seed)
{
    try_random_programs(seed, add_solver,
                        (const char *const[]){"4", "8", "400 --set n=700", "12000 --set n=80", NULL});
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *path = g_strconcat("/bundles/", shapes[i][0], NULL);
        test_add_data(path, shapes[i][1], test_shape);
    }
    test_add("/bundles/called-graph", test_called_graph);
    test_add("/bundles/faults-of-first-runs", test_faults_of_first_runs);
    test_add("/bundles/lost-host-and-resumption", test_lost_host_and_resumption);
    test_add("/bundles/conjugate-gradients", test_conjugate_gradients);
    if (!TEST_IS_BRIEF) {
        test_add("/bundles/late-faults", test_late_faults);
        test_add("/bundles/late-surprises", test_late_surprises);
        test_add("/bundles/large-pool", test_large_pool);
    }
    test_add_seeds("/bundles/random-nests", "0:1", test_random_nests);
    test_add_seeds("/bundles/random-solvers", "0:1", test_random_solvers);
    return g_test_run();
}
