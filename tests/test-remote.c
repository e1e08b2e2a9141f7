/* Other machines: three hosts, each behind its own sshd, on a network that is made for these tests alone. */
#include "lab.h"
#include "ordeal.h"

/* Each host has a mount namespace of its own, and sees neither the inputs nor the program's directory. */
static void test_files(void)
{
    if (!lab_start())
        return;
    write_pool(THREE_HOSTS);
    test_write("m.py", "def size(f):\n    return f.stat().st_size\n");
    test_write_program(
        "<source file='m.py'/><attach file='tool'/><arg name='big' type='file' default='big'/>"
        "<arg name='out' type='file' shape='6' intent='out'/><arg name='sizes' type='int64' shape='6' "
        "intent='out'/>"
        "<routine name='sign' language='shell' returns='file'><arg name='f' type='file'/><script>./tool; cat "
        "\"$f\"</script></routine>"
        "<routine name='size' language='python' returns='int64'><arg name='f' type='file'/></routine>",
        "<fan id='f' index='i' range='0:6'><node id='a' call='out[i] = sign(big)'/></fan>"
        "<fan id='g' index='i' range='0:6'><node id='b' call='sizes[i] = size(out[5 - i])'/></fan><arc "
        "from='f' to='g'/>");
    assert_shell("echo 'uname -n' >tool && chmod +x tool && head -c 3000000 /dev/urandom >big && ssh host1 "
                 "\"! test -e $PWD\"");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool --schedule round-robin --out out=out");
    assert_status(run, 0, "^$");
    assert_matches(run->output, "sizes = \\[(3000006(, )?){6}\\]");
    assert_shell("[ $(head -qn 1 out/* | sort -u | wc -l) = 3 ] && for f in out/*; do tail -c +7 $f | cmp - "
                 "big || exit; done");
    assert_hosts_clean();
}

static void test_run(void)
{
    if (!lab_start())
        return;
    assert_shell("ssh host1 '! test -e " HEAT " && ! test -e " BUILD_DIR "/thence && ! test -e '$PWD");
    write_pool(THREE_HOSTS);
    g_autoptr(Run) serial = run_thence("run " HEAT " --serial --out plate=serial.npy");
    g_autoptr(Run) run =
        run_thence("run " HEAT " --pool p.pool --schedule round-robin --out plate=plate.npy --json");
    assert_status(serial, 0, "^$");
    assert_status(run, 0, "^$");
    assert_shell("cmp serial.npy plate.npy");
    g_assert_cmpint(run_integer(run, "bytes_between_hosts"), >, 0);
    assert_matches(run->output,
                   "\"hosts\": \\[(\\{\"name\": \"host\\d\"[^}]*\"calls\": [1-9]\\d*\\}(, )?){3}\\]");
    assert_hosts_clean();
}

static void test_hostfile_and_allocation(void)
{
    if (!lab_start())
        return;
    write_where();
    test_write("hosts", "# The lab\r\n* lo=scientist\r\nhost1 wd=/tmp\r\n&idle\r\n"
                        "second ip=10.77.0.12 dx=$PVM_ROOT/lib/pvmd\r\nhost3 sp=2000\r\n");
    g_autoptr(Run) listed = run_thence("run p.thence --pool hosts --slots 1 --schedule round-robin");
    assert_status(listed, 0, "^$");
    g_assert_cmpstr(listed->output, ==, "v = [1, 2, 3]\n");

    /* A changed header is noticed, although the build was made elsewhere. */
    test_write("where.h", "#define OFFSET ('0' - 5)\n");
    g_autoptr(Run) batch = run_shell("SLURM_JOB_NODELIST='host[2-3]' SLURM_JOB_CPUS_PER_NODE='1(x2)' "
                                     "$THENCE run p.thence --allocation --schedule round-robin");
    assert_status(batch, 0, "^$");
    g_assert_cmpstr(batch->output, ==, "v = [7, 8, 7]\n");
}

static void test_check(void)
{
    static const char *const kinds[] = {"unreachable", "no-key",       "host-key",   "no-pvmd",
                                        "no-compiler", "no-directory", "unreachable"};

    if (!lab_start())
        return;
    write_pool("<host name='absent' address='10.77.0.99'/><host name='host1' login='guest'/>"
               "<host name='stranger'/><host name='host2' pvmd='/nowhere/pvmd' route='pvm'/>"
               "<host name='host3' cc='no-such-cc'/><host name='10.77.0.13' directory='/nowhere'/>"
               "<host name='127.0.1.1'/><host name='10.77.0.11'/>");
    g_autoptr(Run) run = run_thence("pool check p.pool --json");
    assert_status(run, 2, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *kind = g_strdup_printf("hosts.%zu.findings.0.kind", i);
        g_autofree char *remedy = g_strdup_printf("hosts.%zu.findings.0.remedy", i);
        g_assert_cmpstr(json_node_get_string(run_member(run, kind)), ==, kinds[i]);
        g_assert_nonnull(json_node_get_string(run_member(run, remedy)));
    }
    g_assert_cmpstr(json_node_get_string(run_member(run, "hosts.6.findings.1.kind")), ==, "loopback");
    g_assert_true(json_node_get_boolean(run_member(run, "hosts.7.ok")));
}

static void test_hosts_left_out(void)
{
    if (!lab_start())
        return;
    write_where();
    write_pool(
        "<host name='host1' pvmd='/bin/false' route='pvm'/>\n<host name='host2'/>\n<host name='stranger'/>");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool");
    assert_status(run, 0,
                  "p.pool:4: warning: host 'stranger' is left out.*p.pool:2: warning: .*does not start");
    g_assert_cmpstr(run->output, ==, "v = [2, 2, 2]\n");
}

static void test_missing_library(void)
{
    if (!lab_start())
        return;
    assert_shell("echo 'int rare(void) { return 7; }' | gcc -shared -fPIC -o librare.so -xc -");
    write_where();
    test_write_program("<source file='where.c'/><library name='rare'/><routine name='rare' returns='int32'/>"
                       "<arg name='r' type='int32' intent='out'/>" WHERE_ROUTINE,
                       "<node id='b' call='r = rare()'/>" WHERE_GRAPH);
    write_pool("<host name='host2'/><host name='here' virtual='true'/>"
               "<cost routine='where' host='here' value='never'/>");
    g_autoptr(Run) run = run_shell("LIBRARY_PATH=$PWD $THENCE run p.thence --pool p.pool");
    assert_status(run, 0, "on host 'host2', these routines cannot be built.*'rare'.*library 'rare'");
    g_assert_cmpstr(run->output, ==, "r = 7\nv = [2, 2, 2]\n");
}

static void test_killed(void)
{
    if (!lab_start())
        return;
    test_write("s.c",
               "#include <stdio.h>\n#include <unistd.h>\nvoid stay(void) { puts(\"here\"); pause(); }");
    test_write_program("<source file='s.c'/><routine name='stay'/>", "<node id='a' call='stay()'/>");
    write_pool("<host name='host1'/><host name='host2'/>");
    g_autoptr(Run) run = run_start("run p.thence --pool p.pool >out 2>&1");
    assert_shell("for try in $(seq 3000); do grep -q here out && exit; sleep 0.02; done; cat out >&2; false");
    g_subprocess_force_exit(run->process);
    run_finish(run);
    assert_nothing_left(true);
    assert_hosts_clean();
}

static void test_partition(void)
{
    if (!lab_start())
        return;
    ordeal_write(true);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set logs=1 --set nap=30000 --host-timeout 2");
    await_work_at("host2");
    lab_filter("ip saddr 10.77.0.12 drop; ip daddr 10.77.0.12 drop");
    run_finish(run);
    assert_matches(run->output,
                   "\"losses\": \\[\\{\"host\": \"host2\", \"lost\": [^,]*, \"returned\": null\\}\\]");
    ordeal_assert_result(run);
    ordeal_assert_log();
    lab_filter(NULL);
    assert_hosts_clean();
}

/* Its old daemon and agent are still there when it comes back, and go on sending. */
static void test_partition_heals(void)
{
    if (!lab_start())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=80000 --host-timeout 1 2>errors");
    await_work_at("host2");
    lab_filter("ip saddr 10.77.0.12 drop; ip daddr 10.77.0.12 drop");
    await_text("errors", "host 'host2' was lost");
    lab_filter(NULL);
    await_text("errors", "host 'host2' is back");
    run_finish(run);
    ordeal_assert_result(run);
    assert_hosts_clean();
}

/* It comes back with nothing of what the run had put on it. */
static void test_reboot(void)
{
    if (!lab_start())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=80000 --host-timeout 1 2>errors");
    await_work_at("host3");
    lab_stop_host(3);
    await_text("errors", "host 'host3' was lost");
    lab_start_host(3);
    await_text("errors", "host 'host3' is back");
    run_finish(run);
    ordeal_assert_result(run);
    assert_hosts_clean();
}

static void test_packet_loss(void)
{
    if (!lab_start())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=15000");
    await_work_at("host1");
    lab_filter("numgen random mod 100 0 counter drop");
    run_finish(run);
    ordeal_assert_result(run);
    assert_shell("nft list ruleset | grep 'packets [1-9]'");
    lab_filter(NULL);
    assert_hosts_clean();
}

int main(int argc, char **argv)
{
    lab_enter();
    test_init(&argc, &argv);
    test_add("/remote/run", test_run);
    test_add("/remote/files", test_files);
    test_add("/remote/hostfile-and-allocation", test_hostfile_and_allocation);
    test_add("/remote/check", test_check);
    test_add("/remote/hosts-left-out", test_hosts_left_out);
    test_add("/remote/missing-library", test_missing_library);
    test_add("/remote/killed", test_killed);
    test_add("/remote/partition", test_partition);
    test_add("/remote/partition-heals", test_partition_heals);
    test_add("/remote/reboot", test_reboot);
    test_add("/remote/packet-loss", test_packet_loss);
    return g_test_run();
}
