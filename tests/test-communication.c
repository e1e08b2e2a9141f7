/* Which host sends what to which, as the trace has it, and how long arrays live. */
#include "support.h"

#define MOST_HOSTS 16

static const char source[] =
    "#include <stdio.h>\n#include <sys/stat.h>\n"
    "void make(int n, double *v) { for (int i = 0; i < n; i++) v[i] = i; }\n"
    "int is_right(int first, int n, const double *v) {\n"
    "    for (int i = 0; i < n; i++) if (v[i] != first + i) return 0;\n"
    "    return 1;\n"
    "}\n"
    "int corner(int m, int n, const double *v) { return v[m * n - 1]; }\n"
    "void produce(int n, double *v) {\n"
    "    FILE *log = fopen(\"made\", \"a\");\n"
    "    make(n, v), fputc('.', log), fclose(log);\n"
    "}\n"
    "int count_made(int n, const double *v) { struct stat s; stat(\"made\", &s); return s.st_size; }\n";

static const char declarations[] =
    "<source file='s.c'/><arg name='n' type='int32'/><arg name='total' type='int32' intent='out'/>"
    "<routine name='make'><arg name='n' type='int32'/><arg name='v' type='float64' shape='n' "
    "intent='out'/></routine>"
    "<routine name='is_right' returns='int32'><arg name='first' type='int32'/><arg name='n' type='int32'/>"
    "<arg name='v' type='float64' shape='n'/></routine>"
    "<routine name='corner' returns='int32'><arg name='m' type='int32'/><arg name='n' type='int32'/>"
    "<arg name='v' type='float64' shape='m, n'/></routine>"
    "<routine name='produce' pure='true'><arg name='n' type='int32'/>"
    "<arg name='v' type='float64' shape='n' intent='out'/></routine>"
    "<routine name='count_made' returns='int32' pure='true'><arg name='n' type='int32'/>"
    "<arg name='v' type='float64' shape='n'/></routine>";

static int64_t run_for_total(const char *graph, int n, const char *options)
{
    test_write("s.c", source);
    test_write_program(declarations, graph);
    g_autoptr(Run) run = run_thence("run p.thence --json --trace t --set n=%d %s", n, options);
    assert_status(run, 0, NULL);
    return run_integer(run, "outputs.total");
}

/* By host, from 1. */
typedef struct {
    int n_sent[MOST_HOSTS + 1], n_received[MOST_HOSTS + 1];
    int first_target[MOST_HOSTS + 1];
    double first_departure[MOST_HOSTS + 1];
} Traffic;

static Traffic read_traffic(void)
{
    g_autoptr(Run) export = run_thence("trace export t --format=csv -o t.csv");
    g_autofree char *table = test_read("t.csv");
    g_auto(GStrv) rows = g_strsplit(table, "\n", 0);
    Traffic traffic = {0};

    for (char **row = rows; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", 0);
        if (!g_str_has_prefix(*row, "transfer,"))
            continue;
        int to = (int)g_ascii_strtoll(cells[4] + strlen("host"), NULL, 10);
        int from = (int)g_ascii_strtoll(cells[10] + strlen("host"), NULL, 10);
        double departure = g_ascii_strtod(cells[7], NULL);
        if (traffic.n_sent[from]++ == 0 || departure < traffic.first_departure[from]) {
            traffic.first_departure[from] = departure;
            traffic.first_target[from] = to;
        }
        traffic.n_received[to]++;
    }
    return traffic;
}

#define READERS(first)                                                                                       \
    "<variable name='right' type='int32' shape='16'/><node id='c' call='total = sum(right)'/>"               \
    "<fan id='f' index='i' range='0:16'><node id='b' call='right[i] = is_right(" first ", n - " first        \
    ", v[" first ":])'/></fan><arc from='a' to='f'/><arc from='f' to='c'/>"                                  \
    "<variable name='v' type='float64' shape='n'/>"
#define MADE_BY_A_CALL "<node id='a' call='make(n, v)'/>"

typedef struct {
    const char *name, *graph;
    int n, most_copies;
} Broadcast;

static const Broadcast broadcasts[] = {
    {"large", MADE_BY_A_CALL READERS("0"), 300001, 2},
    {"small", MADE_BY_A_CALL READERS("0"), 100, 4},
    {"part-of-a-copy",
     "<node id='m' call='make(n, v)'/><arc from='m' to='a'/><fan id='a' index='i' range='0:2'>"
     "<node id='whole' call='is_right(0, n, v)'/></fan>" READERS("1000"),
     300001, 2},
};

static void test_broadcast(const void *data)
{
    const Broadcast *broadcast = data;

    g_assert_cmpint(
        run_for_total(broadcast->graph, broadcast->n, "--hosts 16 --slots 1 --schedule round-robin"), ==, 16);
    Traffic traffic = read_traffic();
    for (int host = 1; host <= MOST_HOSTS; host++) {
        g_assert_cmpint(traffic.n_sent[host], <=, broadcast->most_copies);
        g_assert_cmpint(traffic.n_received[host], ==, host > 1);
    }
}

static void test_broadcast_across_architectures(void)
{
    test_write("mixed.pool",
               "<pool version='1'><host name='a' virtual='true' slots='1'/>"
               "<host name='b' virtual='true' slots='1' arch='s390x'/>"
               "<host name='c' virtual='true' slots='1' arch='i386'/>"
               "<host name='d' virtual='true' slots='1'/><host name='e' virtual='true' slots='1'/></pool>");
    g_assert_cmpint(
        run_for_total(MADE_BY_A_CALL READERS("0"), 100001, "--pool mixed.pool --schedule round-robin"), ==,
        16);
}

static void test_transposition(void)
{
    static const char graph[] =
        "<variable name='v' type='float64' shape='6, 6 * n'/><variable name='last' type='int32' shape='6'/>"
        "<fan id='f' index='i' range='0:6'><node id='a' call='make(6 * n, v[i])'/></fan>"
        "<fan id='g' index='j' range='0:6'><node id='b' call='last[j] = corner(6, n, v[:, j * n:j * n + "
        "n])'/></fan>"
        "<node id='c' call='total = sum(last)'/><arc from='f' to='g'/><arc from='g' to='c'/>";
    int n_first[MOST_HOSTS + 1] = {0};

    g_assert_cmpint(run_for_total(graph, 50000, "--hosts 6 --slots 1 --schedule round-robin"), ==,
                    21 * 50000 - 6);
    Traffic traffic = read_traffic();
    for (int host = 1; host <= 6; host++) {
        g_assert_cmpint(traffic.n_sent[host], ==, 5);
        g_assert_cmpint(++n_first[traffic.first_target[host]], ==, 1);
    }
}

/* How many of the arrays had been made, beyond its own, when each was read. */
#define LEAD                                                                                                 \
    "<variable name='made' type='int32' shape='40'/><fan id='h' index='i' range='0:40'>"                     \
    "<node id='c' call='made[i] = made[i] - i - 1'/></fan><node id='d' call='total = max(made)'/>"           \
    "<arc from='g' to='h'/><arc from='h' to='d'/>"

static void test_consumers_keep_up(void)
{
    static const char *const graphs[] = {
        LEAD "<fan id='g' index='i' range='0:40'><variable name='v' type='float64' shape='n'/>"
             "<node id='a' call='produce(n, v)'/><node id='b' call='made[i] = count_made(n, v)'/>"
             "<arc from='a' to='b'/></fan>",
        LEAD "<variable name='v' type='float64' shape='40, n'/><arc from='f' to='g'/>"
             "<fan id='f' index='i' range='0:40'><node id='a' call='produce(n, v[i])'/></fan>"
             "<fan id='g' index='i' range='0:40'><node id='b' call='made[i] = count_made(n, v[i])'/></fan>",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(graphs); i++) {
        remove("made");
        g_assert_cmpint(run_for_total(graphs[i], 1000000, "--slots 1"), <=, 4);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(broadcasts); i++) {
        g_autofree char *path = g_strconcat("/broadcast/", broadcasts[i].name, NULL);
        test_add_data(path, &broadcasts[i], test_broadcast);
    }
    test_add("/broadcast/across-architectures", test_broadcast_across_architectures);
    test_add("/exchange/transposition", test_transposition);
    test_add("/memory/consumers-keep-up", test_consumers_keep_up);
    return g_test_run();
}
