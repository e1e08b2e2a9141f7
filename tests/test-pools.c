/* Describing, probing and sharing pools, all on this machine. */
#include "support.h"

#include "pool/pool.h"

#include <sched.h>

#define HEAT SOURCE_DIR "/examples/heat/heat.thence"
#define FIRST SOURCE_DIR "/examples/first/first.thence"

/* `expected` is a pattern for the pool as XML, or else for the error. */
static void assert_pool(ThPool *pool, const GError *error, const char *expected)
{
    g_autofree char *text = pool ? th_pool_to_string(pool) : g_strdup(error->message);

    assert_matches(g_strdelimit(text, "\"", '\''), expected);
    g_clear_pointer(&pool, th_pool_free);
}

static void test_files(void)
{
    static const char *const cases[][2] = {
        {"\uFEFF# lab\r\none\r\n\r\n* lo=me sp=500\rtwo dx=/opt/pvmd # slow\n&three\nfour sp=2000 wd=/w "
         "ip=a.b",
         "<host name='one'/>\\s*<host name='two' speed='0.5' login='me' pvmd='/opt/pvmd'/>\\s*"
         "<host name='four' speed='2' login='me' address='a.b' directory='/w'/>\\s*</pool>"},
        {"localhost lo=me\n", "<host name='localhost' virtual='true'/>"},
        {"one\ntwo three\none sp=fast\n", "p:2: error: 'three' is no option.*p:3: .*sp=.*p:3: .*twice"},
        {"one\u00a0lo=me\r\x1a", "<host name='one' login='me'/>\\s*</pool>"},
        {"&one\n", "lists no host"},
        {"<pool version='1'><host name='a' login='me' speed='1.5' cflags='-O3 -DX=\"a b\"'/></pool>",
         "<host name='a' speed='1.5' login='me' cflags='-O3 -DX=&quot;a b&quot;'/>"},
        {"<pool version='1'>\n<host name='a' arch='s390x'/>\n<host name='b' virtual='true' arch='s39x'/>\n"
         "<host name='c' speed='0'/>\n<host name='d' cflags='\"'/></pool>",
         "p:2:.*only a virtual.*p:3:.*s390x.*p:4:.*above 0.*p:5:.*quote"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        test_write("p", cases[i][0]);
        ThPool *pool = th_pool_load("p", &error);
        assert_pool(pool, error, cases[i][1]);
    }
}

static void assert_allocation(const char *variable, const char *value, const char *expected)
{
    g_autoptr(GError) error = NULL;

    g_setenv(variable, value, TRUE);
    ThPool *pool = th_pool_from_allocation(&error);
    g_unsetenv(variable);
    assert_pool(pool, error, expected);
}

static void test_allocations(void)
{
    assert_allocation("SLURM_JOB_NODELIST", "r[1-2]n[09-10],x", "'r1n09'.*'r1n10'.*'r2n09'.*'r2n10'.*'x'");
    assert_allocation("SLURM_JOB_NODELIST", "n[1-99999999999]", "not a list of at most 256");
    assert_allocation("SLURM_JOB_NODELIST", "n[1-", "not a list");
    g_setenv("SLURM_JOB_CPUS_PER_NODE", "4(x2),8", TRUE);
    assert_allocation("SLURM_JOB_NODELIST", "n[1,3-4]", "'n1' slots='4'.*'n3' slots='4'.*'n4' slots='8'");
    assert_allocation("SLURM_JOB_NODELIST", "n1", "does not fit");
    g_unsetenv("SLURM_JOB_CPUS_PER_NODE");
    test_write("nodes", "a\na\nb\na\n");
    assert_allocation("PBS_NODEFILE", "nodes", "'a' slots='3'.*'b' slots='1'");
    test_write("nodes", "a\nb\n");
    g_setenv("NCPUS", "32", TRUE);
    assert_allocation("PBS_NODEFILE", "nodes", "'a' slots='32'.*'b' slots='32'");
    g_unsetenv("NCPUS");
    assert_allocation("UNRELATED", "", "no Slurm or PBS job");
}

/* PBS gives select=1:ncpus=4 one line in its file, and sets the number of threads to 4. */
static void test_threads_in_allocation(void)
{
    static const int cases[][3] = {{4, 4, 1}, {2, 2, 2}, {64, 1, 4}};

    test_write_c_program("int threads(void) { return atoi(getenv(\"OMP_NUM_THREADS\")); }",
                         "<routine name='threads' returns='int32'/><arg name='n' type='int32' intent='out'/>",
                         "<node id='a' call='n = threads()'/>");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command =
            g_strdup_printf("uname -n >nodes; PBS_NODEFILE=nodes NCPUS=4 OMP_NUM_THREADS=%d \"$THENCE\" run "
                            "p.thence --allocation --json",
                            cases[i][0]);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 0, "^$");
        g_assert_cmpint(run_integer(run, "hosts.0.slots"), ==, cases[i][1]);
        g_assert_cmpint(run_integer(run, "outputs.n"), ==, cases[i][2]);
    }
}

static void test_many_hosts(void)
{
    g_autoptr(Run) run = run_shell("$THENCE run " HEAT " --serial --out plate=a.npy >a && "
                                   "$THENCE run " HEAT " --hosts 32 --out plate=b.npy >b && "
                                   "cmp a b && cmp a.npy b.npy");
    assert_status(run, 0, "^$");
}

/* The script stands in for rsh, and starts the user's second daemon on this machine. */
static void test_join(void)
{
    test_write("rsh", "#!/bin/sh\nshift\nPVM_TMP=$PVM_TMP/second exec sh -c \"$*\"\n");
    test_write("hosts", "127.0.0.2\n127.0.0.3\n");
    test_write("s.c", "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                      "int f(void) { if (getenv(\"THENCE_HOST\")[8] == '3') { kill(getppid(), SIGKILL); "
                      "pause(); } return 1; }");
    test_write_program("<source file='s.c'/><routine name='f' returns='int32'/><arg name='v' type='int32' "
                       "shape='2' intent='out'/>",
                       "<fan id='l' index='i' range='0:2'><node id='a' call='v[i] = f()'/></fan>");
    g_autoptr(Run) run =
        run_shell("export PVM_TMP=$PWD PVM_ROOT=/usr/lib/pvm3 PVM_ALLOW_ROOT=1 PVM_RSH=$PWD/rsh "
                  "PVM_DPATH=/usr/bin/pvmd\n"
                  "chmod +x rsh; mkdir second; ulimit -n 1024\n"
                  "$THENCE run " FIRST " --join && exit 1\n"
                  "setsid pvmd -n127.0.0.2 hosts </dev/null >log 2>&1 &\n"
                  "until [ -s log ] && echo conf | pvm | grep -q '2 hosts'; do sleep 0.02; done\n"
                  "$THENCE run " FIRST " --join --slots 1 --schedule round-robin --json || exit\n"
                  "$THENCE run p.thence --join --slots 1 --schedule round-robin >&2 && echo conf | pvm >&2");

    /* They are the test's to end. After SIGTERM, a master is not sure to take its slave with it. */
    g_autoptr(GArray) daemons = test_processes("^\\S*pvmd3?\n");
    for (guint i = 0; i < daemons->len; i++)
        kill(g_array_index(daemons, pid_t, i), SIGKILL);
    g_assert_cmpuint(daemons->len, ==, 2);
    assert_status(run, 0, "no PVM of yours is running.*host '127.0.0.3' was lost.*v = \\[1, 1\\].*2 hosts");
    g_assert_cmpint(run_integer(run, "outputs.primes"), ==, 78498);
    g_assert_cmpint(run_integer(run, "hosts.1.calls"), ==, 8);
    assert_nothing_left(true);
}

static void test_probe(void)
{
    g_autoptr(Run) run = run_thence("pool probe --hosts 2 --json");

    assert_status(run, 0, "^$");
    g_assert_cmpfloat(run_real(run, "hosts.0.speed"), ==, 1);
    g_assert_cmpfloat(run_real(run, "hosts.1.contended_speed"), >, 0);
    g_assert_cmpstr(json_node_get_string(run_member(run, "links.1.to")), ==, "host1");
    g_assert_cmpfloat(run_real(run, "links.1.latency"), >, 0);
    g_assert_cmpfloat(run_real(run, "links.1.contended_bandwidth"), >, 1e4);
}

/* A call returns at once on one host, and takes half a second on the other. */
static void test_learning(void)
{
    test_write("s.c", "#include <unistd.h>\nvoid f(void) { usleep(NAP); }");
    test_write_program("<source file='s.c'/><routine name='f'/><arg name='n' type='int32' default='2'/>",
                       "<fan id='f' index='i' range='0:n'><node id='a' call='f()'/></fan>");
    test_write("p.pool",
               "<pool version='1'><host name='slow' virtual='true' slots='1' cflags='-DNAP=500000'/>"
               "<host name='fast' virtual='true' slots='1' cflags='-DNAP=0'/></pool>");

    g_autoptr(Run) first = run_thence("run p.thence --pool p.pool --json --set n=8");
    g_autoptr(Run) second = run_thence("run p.thence --pool p.pool --json");
    g_autoptr(Run) simple = run_thence("run p.thence --pool p.pool --json --schedule cost-matrix");
    g_assert_cmpint(run_integer(first, "hosts.0.calls"), >, 0);
    g_assert_cmpint(run_integer(second, "hosts.0.calls"), ==, 0);
    g_assert_cmpint(run_integer(simple, "hosts.0.calls"), ==, 1);
}

/* While another run holds its share of the cores, no more than the rest are ever in a call at once. */
static void test_runs_share_cores(void)
{
    test_write(
        "s.c",
        "#include <stdio.h>\n#include <sys/stat.h>\n#include <unistd.h>\n"
        "void stay(void) { mkdir(\"started\", 0700); pause(); }\n"
        "int crowded(void) { int r = mkdir(\"in\", 0700); usleep(20000); rmdir(\"in\"); return !!r; }");
    test_write_program("<source file='s.c'/><routine name='stay'/><routine name='crowded' returns='int32'/>"
                       "<arg name='stays' type='int32'/><arg name='n' type='int32' intent='out'/>",
                       "<variable name='v' type='int32' shape='10'/>"
                       "<if id='i' test='stays'><then><node id='s' call='stay()'/></then></if>"
                       "<fan id='f' index='k' range='0:10'><node id='a' call='v[k] = crowded()'/></fan>"
                       "<node id='b' call='n = sum(v)'/><arc from='i' to='f'/><arc from='f' to='b'/>");
    cpu_set_t all, two;
    sched_getaffinity(0, sizeof all, &all);
    two = all;
    for (int core = 0; CPU_COUNT(&two) > 2; core++)
        CPU_CLR(core, &two);
    sched_setaffinity(0, sizeof two, &two);

    g_autoptr(Run) other = run_start("run p.thence --set stays=1");
    await_file("started");
    g_autoptr(Run) run = run_thence("run p.thence --set stays=0 --json");
    g_assert_cmpint(run_integer(run, "hosts.0.slots"), ==, CPU_COUNT(&two));
    g_assert_cmpint(run_integer(run, "outputs.n"), ==, 0);
    g_subprocess_send_signal(other->process, SIGTERM);
    run_finish(other);
    sched_setaffinity(0, sizeof all, &all);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/pools/files", test_files);
    test_add("/pools/allocations", test_allocations);
    test_add("/pools/many-hosts", test_many_hosts);
    test_add("/pools/join", test_join);
    test_add("/pools/probe", test_probe);
    test_add("/pools/learning", test_learning);
    test_add("/pools/runs-share-cores", test_runs_share_cores);
    test_add("/pools/threads-in-allocation", test_threads_in_allocation);
    return g_test_run();
}
