/* Hosts that only ssh reaches. host1 has PVM and is open; the others have none, and let in only ssh. */
#include "lab.h"
#include "ordeal.h"

#define N_INNER_HOSTS 24
#define ONLY_SSH "ct state established accept; iif lo accept; tcp dport 22 accept; drop"

static bool start_hosts(void)
{
    static bool are_closed;

    if (!lab_start())
        return false;
    for (int number = 2; number <= 3 && !are_closed; number++)
        assert_root_shell(number,
                          "mkdir /run/upper /run/work; mount -t overlay overlay -o "
                          "lowerdir=/usr,upperdir=/run/upper,workdir=/run/work /usr\n"
                          "rm -r /usr/bin/pvm* /usr/include/*pvm* /usr/lib/pvm3 /usr/lib/*/lib*pvm*\n"
                          "nft 'table inet wall { chain in { type filter hook input priority 0; " ONLY_SSH
                          "; }; }'");
    are_closed = true;
    return true;
}

static void test_mixed(void)
{
    if (!start_hosts())
        return;
    write_pool("<host name='here' virtual='true' slots='1'/>\n" THREE_HOSTS);
    g_autoptr(Run) serial = run_thence("run " HEAT " --serial --out plate=serial.npy");
    g_autoptr(Run) run = run_thence(
        "run " HEAT " --pool p.pool --schedule round-robin --out plate=plate.npy --json --trace t");
    assert_status(
        run, 0, "^(p.pool:3: note: host 'host[23]': it is served through ssh, since it has no [^\n]*\n){2}$");
    assert_shell("cmp serial.npy plate.npy");
    assert_matches(run->output, "\"hosts\": \\[(\\{\"name\": \"h[^}]*\"calls\": [1-9]\\d*\\}(, )?){4}\\]");
    assert_shell("\"$THENCE\" draw t --view network -o network.svg");

    g_autoptr(Run) check = run_thence("pool check p.pool --json");
    assert_status(check, 0, NULL);
    assert_matches(check->output, "\"host1\"[^{]*\"route\": \"pvm\".*\"host2\"[^{]*\"route\": \"ssh\"");
    assert_hosts_clean();
}

/* It has PVM, but nothing of PVM's gets through. */
static void test_firewall(void)
{
    if (!start_hosts())
        return;
    write_where();
    write_pool("<host name='host1'/>");
    assert_root_shell(1, "nft 'table inet wall { chain in { type filter hook input priority 0; " ONLY_SSH
                         "; }; }'");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool");
    assert_root_shell(1, "nft delete table inet wall");
    assert_status(run, 0, "served through ssh, since PVM's traffic does not pass");
    g_assert_cmpstr(run->output, ==, "v = [1, 1, 1]\n");

    write_pool("<host name='host1' pvmd='/bin/false'/><host name='host2' route='pvm'/>");
    g_autoptr(Run) broken = run_thence("run p.thence --pool p.pool");
    assert_status(
        broken, 0,
        "'host2' is left out: it has no .*'host1': it is served through ssh, since its pvmd does not start");
    g_assert_cmpstr(broken->output, ==, "v = [1, 1, 1]\n");
}

static void test_private(void)
{
    static const char listeners[] = "! ss -Hltun | grep -vE ' (127\\.[0-9.]+:[0-9]+|[^ ]*:22) '";

    if (!start_hosts())
        return;
    ordeal_write(true);
    write_pool("<host name='here' virtual='true' slots='1'/>" THREE_HOSTS);
    assert_shell("nft 'table inet count { chain out { type filter hook output priority 0; oif != lo tcp "
                 "dport != 22 counter; oif != lo meta l4proto udp counter; }; }'");
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --private --set logs=1 --set nap=15000");
    await_work_at("host1");
    assert_shell(listeners);
    assert_root_shell(1, listeners);
    run_finish(run);
    assert_status(run, 0, "^$");
    ordeal_assert_result(run);
    ordeal_assert_log();
    assert_shell("! nft list table inet count | grep 'packets [1-9]' && nft delete table inet count");
    assert_hosts_clean();
}

/* sshd starts to drop connections once ten are logging in. */
static void test_jump_host(void)
{
    g_autoptr(GString) hosts = g_string_new(NULL);

    if (!start_hosts())
        return;
    for (int i = 0; i < N_INNER_HOSTS; i++)
        g_string_append_printf(hosts, "<host name='inner%d' slots='1'/>", i);
    write_pool(hosts->str);
    write_where();
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool --private --json");
    assert_status(run, 0, "^$");
    g_assert_cmpint(json_array_get_length(json_node_get_array(run_member(run, "hosts"))), ==, N_INNER_HOSTS);
    assert_hosts_clean();
}

static void test_connection_cut(void)
{
    if (!start_hosts())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=80000 --host-timeout 1 2>errors");
    await_work_at("host2");
    g_autoptr(GArray) connections = test_processes("^\\S*ssh\n.*\nhost2\n");
    g_assert_cmpint(connections->len, ==, 1);
    g_assert_no_errno(kill(g_array_index(connections, pid_t, 0), SIGKILL));
    await_text("errors", "host 'host2' was lost");
    await_text("errors", "host 'host2' is back");
    /* This one falls silent instead. */
    await_work_at("host3");
    assert_shell("ip link set host3 down");
    await_text("errors", "host 'host3' was lost");
    assert_shell("ip link set host3 up");
    run_finish(run);
    ordeal_assert_result(run);
    assert_hosts_clean();
}

/* Files, Python, large arrays, spilling, reuse and a checkpoint, all through the streams. */
static void test_features(void)
{
    if (!start_hosts())
        return;
    write_pool("<host name='host1' slots='1' memory='8M'/><host name='host2' slots='1' memory='8M'/><host "
               "name='host3' slots='1' setup='export K=5'/>");
    test_write("m.py", "import time\ndef size(f):\n    time.sleep(0.021)\n    return f.stat().st_size\n");
    test_write_c_program(
        "void turn(const double *a, double *b) { usleep(21000); for (int i = 0; i < 250000; i++) b[i] = "
        "a[249999 - i] + 1; }",
        "<source file='m.py'/><arg name='a' type='float64' shape='12, 250000'/><arg name='c' type='float64' "
        "shape='12, 250000' intent='out'/>"
        "<arg name='n' type='int64' shape='3' intent='out'/>"
        "<routine name='turn' pure='true'><arg name='a' type='float64' shape='250000'/><arg name='b' "
        "type='float64' shape='250000' intent='out'/></routine>"
        "<routine name='list' language='shell' returns='file' pure='true'><arg name='i' "
        "type='int64'/><depends command='seq'/><script>seq $((i + 1))00000</script></routine>"
        "<routine name='size' language='python' returns='int64' pure='true'><arg name='f' "
        "type='file'/></routine>",
        "<variable name='b' type='float64' shape='12, 250000'/><variable name='f' type='file' shape='3'/>"
        "<fan id='f1' index='i' range='0:12'><node id='a1' call='turn(a[i], b[i])'/></fan>"
        "<fan id='f2' index='i' range='0:12'><node id='a2' call='turn(b[(i + 1) % 12], c[i])'/></fan><arc "
        "from='f1' to='f2'/>"
        "<fan id='f3' index='i' range='0:3'><node id='a3' call='f[i] = list(i)'/></fan>"
        "<fan id='f4' index='i' range='0:3'><node id='a4' call='n[i] = size(f[2 - i])'/></fan><arc from='f3' "
        "to='f4'/>");
    assert_shell("/usr/bin/python3 -c 'import numpy; numpy.save(\"a\", numpy.arange(3e6).reshape(12, -1))'");
    g_autoptr(Run) serial = run_thence("run p.thence --in a=a.npy --out c=serial.npy --serial --json");
    for (int turn = 0; turn < 2; turn++) {
        g_autoptr(Run) run = run_thence("run p.thence --in a=a.npy --out c=c.npy --pool p.pool --schedule "
                                        "round-robin --json --cache kept --checkpoint saved");
        assert_status(run, 0, "^(p.pool:2: note[^\n]*\n)*$");
        assert_shell("cmp serial.npy c.npy && rm c.npy");
        g_assert_true(json_node_equal(run_member(run, "outputs.n"), run_member(serial, "outputs.n")));
        g_assert_cmpint(run_integer(run, "calls"), ==, turn == 0 ? 30 : 0);
    }
    assert_hosts_clean();
}

static void test_setup_and_kill(void)
{
    if (!start_hosts())
        return;
    test_write_c_program("void stay(void) { puts(getenv(\"GREETING\")); fflush(stdout); pause(); }",
                         "<routine name='stay'/>", "<node id='a' call='stay()'/>");
    write_pool(
        "<host name='host2' setup='export GREETING=hello'/><host name='host3' setup='no-such-module'/>");
    g_autoptr(Run) run = run_start("run p.thence --pool p.pool >out 2>&1");
    await_text("out", "hello");
    await_text("out", "'host3' is left out: its setup fails");
    await_text("out", "no-such-module: command not found");
    g_subprocess_force_exit(run->process);
    run_finish(run);
    assert_nothing_left(true);
    assert_hosts_clean();
}

/* There is no PBS to run, so these stand for its launchers. Each runs a command on a node, with no input or
 * output. */
static void test_pbs(void)
{
    static const char *const launchers[][2] = {{"pbs_tmrsh", ""}, {"pbsdsh", "shift"}};

    if (!start_hosts())
        return;
    test_write_c_program(
        "int where(void) { char n[99]; gethostname(n, 99); return n[4] - '0' + atoi(getenv(\"LOADED\")); }",
        WHERE_ROUTINE, WHERE_GRAPH);
    test_write("nodes", "host2\nhost3\n");
    assert_shell("echo 10.77.0.1 $(uname -n) >hosts; mount --bind hosts /etc/hosts");
    for (int number = 2; number <= 3; number++)
        assert_root_shell(number, "echo 10.77.0.1 $(uname -n) >>/etc/hosts");
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        g_autofree char *script = g_strdup_printf(
            "#!/bin/bash\n%s\nexec ssh -n \"$1\" \"$(printf '%%q ' \"${@:2}\")\" >/dev/null\n",
            launchers[i][1]);
        g_autofree char *path = g_strconcat("bin/", launchers[i][0], NULL);
        assert_shell("rm -rf bin; mkdir bin");
        test_write(path, script);
        g_autoptr(Run) run = run_shell(
            "chmod +x bin/*; PATH=$PWD/bin:$PATH LOADED=10 PBS_JOBID=1.server PBS_NODEFILE=nodes NCPUS=1 "
            "\"$THENCE\" run p.thence --allocation --schedule round-robin");
        assert_status(run, 0, "served through PBS");
        g_assert_cmpstr(run->output, ==, "v = [12, 13, 12]\n");
    }
    assert_shell("umount /etc/hosts");
    assert_hosts_clean();
}

int main(int argc, char **argv)
{
    lab_enter();
    test_init(&argc, &argv);
    test_add("/ssh/mixed", test_mixed);
    test_add("/ssh/firewall", test_firewall);
    test_add("/ssh/private", test_private);
    test_add("/ssh/jump-host", test_jump_host);
    test_add("/ssh/connection-cut", test_connection_cut);
    test_add("/ssh/features", test_features);
    test_add("/ssh/setup-and-kill", test_setup_and_kill);
    test_add("/ssh/pbs", test_pbs);
    return g_test_run();
}
