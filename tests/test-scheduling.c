/* What runs at once, where, and what travels. No test here is timed: a call of meet() returns only when the
 * others that it expects have started too, and fails the run if they do not. */
#include "support.h"

static const char source[] =
    "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <sys/stat.h>\n#include "
    "<unistd.h>\n"
    "int meet(int n, int value) {\n"
    "    FILE *arrivals = fopen(\"arrivals\", \"a\");\n"
    "    fputc('.', arrivals), fclose(arrivals);\n"
    "    struct stat status;\n"
    "    for (int tries = 0; stat(\"arrivals\", &status) || status.st_size < n; tries++, usleep(1000))\n"
    "        if (tries == 60000) exit(9);\n"
    "    return value;\n"
    "}\n"
    "void make(int n, double *v) { for (int i = 0; i < n; i++) v[i] = i; }\n"
    "double last(int n, const double *v) { return v[n - 1]; }\n"
    "int is_on(const char *host) { return !strcmp(getenv(\"THENCE_HOST\"), host); }\n"
    "int nap_on(const char *host) { usleep(1000); return is_on(host); }\n"
    "void produce(int n, double *v) { mkdir(\"made\", 0700); char name[] = \"made/XXXXXX\"; "
    "close(mkstemp(name)); }\n"
    "int made(int n, const double *v) { FILE *f = popen(\"sleep 0.01; ls made | wc -l\", \"r\"); fscanf(f, "
    "\"%d\", &n); pclose(f); return n; }\n";

#define ARRAY(intent)                                                                                        \
    "<arg name='n' type='int32'/><arg name='v' type='float64' shape='n' intent='" intent "'/>"
#define MEET(name, pure)                                                                                     \
    "<routine name='" name "' symbol='meet' returns='int32' pure='" pure                                     \
    "'><arg name='n' type='int32'/><arg name='x' type='int32'/></routine>"

static Run *run_graph(const char *graph, const char *options)
{
    test_write("s.c", source);
    test_write_program(
        "<source file='s.c'/><arg name='total' type='float64' intent='out'/>" MEET("meet", "false")
            MEET("meet_purely", "true") "<routine name='make' pure='true'>" ARRAY(
                "out") "</routine>"
                       "<routine name='last' returns='float64' pure='true'>" ARRAY(
                           "in") "</routine>"
                                 "<routine name='produce' pure='true'>" ARRAY(
                                     "out") "</routine>"
                                            "<routine name='made' returns='int32'>" ARRAY(
                                                "in") "</routine>"
                                                      "<routine name='is_on' returns='int32' "
                                                      "local='true'><arg name='host' "
                                                      "type='string'/></routine>"
                                                      "<routine name='nap_on' returns='int32'><arg "
                                                      "name='host' type='string'/></routine>",
        graph);
    remove("arrivals");
    Run *run = run_thence("run p.thence --json %s", options);
    assert_status(run, 0, NULL);
    return run;
}

typedef struct {
    const char *name, *graph;
    double total;
} Overlap;

static const Overlap overlaps[] = {
    {"fan", "<fan id='f' index='i' range='0:6'><node id='a' call='meet(6, 0)'/></fan>", 0},
    {"pure-calls-pass-turns-and-assignments",
     "<loop id='l' index='i' range='0:6'><variable name='x' type='int32'/><node id='a' call='x = "
     "meet_purely(6, i)'/>"
     "<node id='b' call='total = 10 * total + x'/><arc from='a' to='b'/></loop>",
     12345},
    {"pure-calls-pass-ordinary-ones",
     "<node id='a' call='meet(2, 0)'/><node id='b' call='total = meet_purely(2, 7)'/><arc from='a' to='b'/>",
     7},
    {"pure-calls-pass-readers",
     "<variable name='x' type='int32'/><node id='a' call='total = meet_purely(2, x)'/><node id='b' call='x = "
     "meet_purely(2, 7)'/>"
     "<arc from='a' to='b'/>",
     0},
    {"fan-of-while-loops",
     "<fan id='f' index='i' range='0:6'><variable name='x' type='int32'/><loop id='l' index='t' while='x != "
     "3'>"
     "<node id='a' call='x = meet(6 * (t + 1), x + 1)'/></loop></fan>",
     0},
    {"fan-of-long-loops",
     "<fan id='f' index='i' range='0:6'><variable name='x' type='int32'/><loop id='l' index='t' "
     "range='0:3000'>"
     "<node id='a' call='x = meet_purely(6, x)'/></loop></fan>",
     0},
    {"stages-of-a-pipe",
     "<pipe id='p' index='k' range='0:2'><node id='a' call='meet(1 + 2 * k, 0)'/><node id='b' call='meet(3 + "
     "k, 0)'/>"
     "<arc from='a' to='b'/></pipe>",
     0},
};

static void test_overlap(const void *data)
{
    /* Timings of calls that wait for each other would mislead the usual policy into leaving slots idle. */
    static const char *const pools[] = {"--slots 6", "--hosts 3 --slots 2 --schedule cost-matrix"};
    const Overlap *overlap = data;

    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        g_autoptr(Run) run = run_graph(overlap->graph, pools[i]);
        g_assert_cmpfloat(run_real(run, "outputs.total"), ==, overlap->total);
    }
}

static void write_pool(const char *costs)
{
    g_autofree char *text = g_strdup_printf("<pool version='1'><host name='one' virtual='true' "
                                            "slots='1'/><host name='two' virtual='true' slots='1'/>%s</pool>",
                                            costs);
    test_write("two.pool", text);
}

static void test_only_sections_travel_once(void)
{
    write_pool(
        "<cost routine='make' host='two' value='never'/><cost routine='last' host='one' value='never'/>");
    g_autoptr(Run) run =
        run_graph("<variable name='v' type='float64' shape='1000000'/><node id='a' call='make(1000000, v)'/>"
                  "<loop id='l' index='i' range='0:5'><node id='b' call='total = last(300000 - i, "
                  "v[100:300100 - i])'/></loop>"
                  "<arc from='a' to='l'/>",
                  "--pool two.pool");
    g_assert_cmpfloat(run_real(run, "outputs.total"), ==, 300095);
    g_assert_cmpint(run_integer(run, "bytes_between_hosts"), ==, 300000 * sizeof(double));
}

static void test_calls_follow_their_data(void)
{
    write_pool("<cost routine='make' host='one' value='never'/>");
    g_autoptr(Run) run =
        run_graph("<variable name='v' type='float64' shape='1000000'/><node id='a' call='make(1000000, v)'/>"
                  "<node id='b' call='total = last(1000000, v)'/><arc from='a' to='b'/>",
                  "--pool two.pool");
    g_assert_cmpint(run_integer(run, "hosts.1.calls"), ==, 2);
    g_assert_cmpint(run_integer(run, "bytes_between_hosts"), ==, 0);
}

static void test_cost_matrix(void)
{
    write_pool("<cost routine='nap_on' host='one' value='5000'/><cost routine='nap_on' host='two' value='5'/>"
               "<cost routine='is_on' host='one' value='never'/>");
    g_autoptr(Run) run = run_graph(
        "<variable name='v' type='int32' shape='21'/><node id='here' call=\"v[20] = is_on('one')\"/>"
        "<fan id='f' index='i' range='0:20'><node id='a' call=\"v[i] = nap_on('two')\"/></fan>"
        "<node id='b' call='total = sum(v)'/><arc from='here' to='f'/><arc from='f' to='b'/>",
        "--pool two.pool");
    g_assert_cmpfloat(run_real(run, "outputs.total"), ==, 21);
}

/* The producers are pure and quick, and would all run before the second consumer if nothing held them. */
static void test_producers_do_not_run_away(void)
{
    g_autoptr(Run) run = run_graph(
        "<variable name='seen' type='int32' shape='40'/><pipe id='p' index='k' range='0:40'>"
        "<variable name='v' type='float64' shape='8000000'/><node id='a' call='produce(8000000, v)'/>"
        "<node id='b' call='seen[k] = made(8000000, v)'/><arc from='a' to='b'/></pipe>"
        "<node id='c' call='total = seen[10] - 10'/><arc from='p' to='c'/>",
        "--slots 2");
    g_assert_cmpfloat(run_real(run, "outputs.total"), <=, 10);
}

/* Each consumer gets its own copy of elements that were written singly, so few may be waiting at a time. */
static void test_copies_do_not_pile_up(void)
{
    g_autoptr(Run) run = run_graph(
        "<variable name='seen' type='int32' shape='60'/><variable name='w' type='float64' shape='600000'/>"
        "<fan id='f' index='i' range='0:600000:100'><node id='s' call='w[i] = i'/></fan>"
        "<pipe id='p' index='k' range='0:60'><variable name='v' type='float64' shape='1'/>"
        "<node id='a' call='produce(1, v)'/><node id='b' call='seen[k] = made(600000 - k, w[k:])'/></pipe>"
        "<node id='c' call='total = seen[30] - 30'/><arc from='f' to='p'/><arc from='p' to='c'/>",
        "--slots 2");
    g_assert_cmpfloat(run_real(run, "outputs.total"), <=, 20);
}

static void test_large_frames_do_not_pile_up(void)
{
    g_autoptr(GString) graph = g_string_new(
        "<variable name='seen' type='int32' shape='50'/><node id='c' call='total = seen[5] - 5'/><arc "
        "from='p' to='c'/>"
        "<pipe id='p' index='k' range='0:50'><variable name='v' type='float64' shape='1'/>"
        "<node id='a' call='produce(1, v)'/><node id='b' call='seen[k] = made(1, v)'/><arc from='a' to='b'/>"
        "<if id='i' test='seen[k]'><then/></if><arc from='b' to='i'/>");

    for (int i = 0; i < 20000; i++)
        g_string_append_printf(graph, "<group id='g%d'/><arc from='i' to='g%d'/>", i, i);
    g_autoptr(Run) run = run_graph(g_string_append(graph, "</pipe>")->str, "--slots 1");
    g_assert_cmpfloat(run_real(run, "outputs.total"), <=, 35);
}

/* Were each call's row kept for the sake of its first element, the store would take 170 MB. */
static void test_remnants_do_not_keep_their_rows(void)
{
    test_write("s.c", "#include <stdio.h>\nvoid add(int n, double *v) { while (n--) v[n]++; }\n"
                      "int shared_pages(void) { int n; fscanf(fopen(\"/proc/self/statm\", \"r\"), \"%*d %*d "
                      "%d\", &n); return n; }\n"
                      "int getpagesize(void);\nint shared_megabytes(void) { return shared_pages() / (1000000 "
                      "/ getpagesize()); }");
    test_write_program(
        "<source file='s.c'/><arg name='total' type='float64' intent='out'/><arg name='megabytes' "
        "type='int32' intent='out'/>"
        "<routine name='shared_megabytes' returns='int32'/><routine name='add' pure='true'>" ARRAY(
            "inout") "</routine>",
        "<variable name='a' type='float64' shape='400, 400'/><loop id='l' index='k' range='0:400'>"
        "<fan id='f' index='i' range='k:400'><node id='a' call='add(400 - k, a[i, k:])'/></fan></loop>"
        "<node id='b' call='total = sum(a)'/><node id='c' call='megabytes = shared_megabytes()'/>"
        "<arc from='l' to='b'/><arc from='b' to='c'/>");
    g_autoptr(Run) run = run_thence("run p.thence --json --serial");
    assert_status(run, 0, NULL);
    g_assert_cmpfloat(run_real(run, "outputs.total"), ==, 400.0 * 401 * 801 / 6);
    g_assert_cmpint(run_integer(run, "outputs.megabytes"), <, 100);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(overlaps); i++) {
        g_autofree char *path = g_strconcat("/overlap/", overlaps[i].name, NULL);
        test_add_data(path, &overlaps[i], test_overlap);
    }
    test_add("/placement/only-sections-travel-once", test_only_sections_travel_once);
    test_add("/placement/calls-follow-their-data", test_calls_follow_their_data);
    test_add("/placement/cost-matrix", test_cost_matrix);
    test_add("/window/producers-do-not-run-away", test_producers_do_not_run_away);
    test_add("/window/copies-do-not-pile-up", test_copies_do_not_pile_up);
    test_add("/window/large-frames-do-not-pile-up", test_large_frames_do_not_pile_up);
    test_add("/store/remnants-do-not-keep-their-rows", test_remnants_do_not_keep_their_rows);
    return g_test_run();
}
