/* Other machines: three hosts, each behind its own sshd, on a network that is made for these tests alone. */
#include "ordeal.h"

#include <errno.h>
#include <sched.h>

#define N_HOSTS 3
#define HEAT SOURCE_DIR "/examples/heat/heat.thence"
#define WHERE_ROUTINE                                                                                        \
    "<routine name='where' returns='int32'/><arg name='v' type='int32' shape='3' intent='out'/>"
#define THREE_HOSTS                                                                                          \
    "<host name='host1' slots='1'/><host name='host2' slots='1'/><host name='host3' slots='1'/>"
#define WHERE_GRAPH "<fan id='f' index='i' range='0:3'><node id='a' call='v[i] = where()'/></fan>"

static GSubprocess *hosts[N_HOSTS];
static char *keys;

static void start_host(int number)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autofree char *word = g_strdup_printf("%d", number);
    g_autoptr(GError) error = NULL;

    g_subprocess_launcher_unsetenv(launcher, "TMPDIR");
    g_subprocess_launcher_unsetenv(launcher, "ASAN_OPTIONS");
    hosts[number - 1] = g_subprocess_launcher_spawn(launcher, &error, SOURCE_DIR "/tests/remote-host", word,
                                                    keys, BUILD_DIR, SOURCE_DIR, NULL);
    g_assert_no_error(error);

    g_autoptr(GDataInputStream) log =
        g_data_input_stream_new(g_subprocess_get_stderr_pipe(hosts[number - 1]));
    g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(log), FALSE);
    g_autofree char *line = g_data_input_stream_read_line(log, NULL, NULL, NULL);
    assert_matches(line, "Server listening");
}

/* ssh finds its settings by the password file, so a script in front of it names ours. */
static void set_up_ssh(void)
{
    g_autofree char *settings = g_strdup_printf(
        "Host host1\nHostName 10.77.0.11\nHost host2 stranger\nHostName 10.77.0.12\n"
        "Host host3\nHostName 10.77.0.13\nHost stranger\nHostKeyAlias stranger\n"
        "Host *\nUser scientist\nIdentityFile %s/user\nIdentitiesOnly yes\nUserKnownHostsFile %s/known\n",
        keys, keys);
    g_autofree char *path = g_strconcat(keys, ":", g_getenv("PATH"), NULL);

    test_write("settings", settings);
    assert_shell(
        "ssh-keygen -qt ed25519 -N '' -f host && ssh-keygen -qt ed25519 -N '' -f user && "
        "echo \"10.77.0.* $(cat host.pub)\" >known && "
        "printf '#!/bin/sh\\nexec %s -F %s/settings \"$@\"\\n' $(command -v ssh) $PWD >ssh && chmod +x ssh");
    g_setenv("PATH", path, TRUE);
}

static bool have_network(void)
{
    if (geteuid() != 0) {
        g_test_skip("making a network needs root");
        return false;
    }
    if (hosts[0])
        return true;

    keys = g_get_current_dir();
    assert_shell("ip link set lo up && ip link add bridge address 02:00:00:00:00:01 type bridge && ip "
                 "address add 10.77.0.1/24 dev bridge && "
                 "ip link set bridge up");
    set_up_ssh();
    for (int number = 1; number <= N_HOSTS; number++)
        start_host(number);
    return true;
}

static void assert_hosts_clean(void)
{
    assert_shell(
        "for host in host1 host2 host3; do ssh $host '"
        "for try in $(seq 3000); do grep -qE \"pvmd|thence\" /proc/[0-9]*/comm || break; sleep 0.02; done; "
        "! grep -sE \"pvmd|thence\" /proc/[0-9]*/comm && ! ls -A /tmp | grep .' >&2 || exit; done");
}

static void write_pool(const char *hosts_text)
{
    g_autofree char *text = g_strdup_printf("<pool version='1'>\n%s</pool>", hosts_text);
    test_write("p.pool", text);
}

static void write_where(void)
{
    test_write("where.h", "#define OFFSET '0'\n");
    test_write("where.c", "#include <unistd.h>\n#include \"where.h\"\n"
                          "int where(void) { char n[99]; gethostname(n, 99); return n[4] - OFFSET; }");
    test_write_program("<source file='where.c'/>" WHERE_ROUTINE, WHERE_GRAPH);
}

/* Each host has a mount namespace of its own, and sees neither the inputs nor the program's directory. */
static void test_files(void)
{
    if (!have_network())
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
    if (!have_network())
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
    if (!have_network())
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

    if (!have_network())
        return;
    write_pool("<host name='absent' address='10.77.0.99'/><host name='host1' login='guest'/>"
               "<host name='stranger'/><host name='host2' pvmd='/nowhere/pvmd'/>"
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
    if (!have_network())
        return;
    write_where();
    write_pool("<host name='host1' pvmd='/bin/false'/>\n<host name='host2'/>\n<host name='stranger'/>");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool");
    assert_status(run, 0,
                  "p.pool:4: warning: host 'stranger' is left out.*p.pool:2: warning: .*does not start");
    g_assert_cmpstr(run->output, ==, "v = [2, 2, 2]\n");
}

static void test_missing_library(void)
{
    if (!have_network())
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
    if (!have_network())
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

/* For what arrives at this machine and at each host. NULL lets all through. */
static void filter(const char *rules)
{
    g_autofree char *table = g_strdup_printf(
        "flush ruleset\ntable inet trouble {\nchain in { type filter hook input priority 0; %s; }\n}\n",
        rules ? rules : "accept");

    test_write("rules", table);
    assert_shell("nft -f rules");
    for (int host = 0; host < N_HOSTS; host++) {
        g_autofree char *command = g_strdup_printf("nsenter --target %s --net nft -f rules",
                                                   g_subprocess_get_identifier(hosts[host]));
        assert_shell(command);
    }
}

static void await_work_at(const char *host)
{
    g_autofree char *command = g_strdup_printf("ssh %s 'rm -f ran-on-*; for try in $(seq 6000); do test -f "
                                               "ran-on-%s && exit; sleep 0.01; done; false'",
                                               host, host);
    assert_shell(command);
}

static void test_partition(void)
{
    if (!have_network())
        return;
    ordeal_write(true);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set logs=1 --set nap=30000 --host-timeout 2");
    await_work_at("host2");
    filter("ip saddr 10.77.0.12 drop; ip daddr 10.77.0.12 drop");
    run_finish(run);
    assert_matches(run->output,
                   "\"losses\": \\[\\{\"host\": \"host2\", \"lost\": [^,]*, \"returned\": null\\}\\]");
    ordeal_assert_result(run);
    ordeal_assert_log();
    filter(NULL);
    assert_hosts_clean();
}

/* Its old daemon and agent are still there when it comes back, and go on sending. */
static void test_partition_heals(void)
{
    if (!have_network())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=80000 --host-timeout 1 2>errors");
    await_work_at("host2");
    filter("ip saddr 10.77.0.12 drop; ip daddr 10.77.0.12 drop");
    await_text("errors", "host 'host2' was lost");
    filter(NULL);
    await_text("errors", "host 'host2' is back");
    run_finish(run);
    ordeal_assert_result(run);
    assert_hosts_clean();
}

/* It comes back with nothing of what the run had put on it. */
static void test_reboot(void)
{
    if (!have_network())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=80000 --host-timeout 1 2>errors");
    await_work_at("host3");
    assert_shell("ip link delete host3");
    g_subprocess_force_exit(hosts[2]);
    g_subprocess_wait(hosts[2], NULL, NULL);
    g_object_unref(hosts[2]);
    await_text("errors", "host 'host3' was lost");
    start_host(3);
    await_text("errors", "host 'host3' is back");
    run_finish(run);
    ordeal_assert_result(run);
    assert_hosts_clean();
}

static void test_packet_loss(void)
{
    if (!have_network())
        return;
    ordeal_write(false);
    write_pool(THREE_HOSTS);
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=15000");
    await_work_at("host1");
    filter("numgen random mod 100 0 counter drop");
    run_finish(run);
    ordeal_assert_result(run);
    assert_shell("nft list ruleset | grep 'packets [1-9]'");
    filter(NULL);
    assert_hosts_clean();
}

int main(int argc, char **argv)
{
    if (geteuid() == 0 && unshare(CLONE_NEWNET) != 0)
        g_error("cannot make a network: %s", g_strerror(errno));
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
