#include "lab.h"

#include <errno.h>
#include <sched.h>
#include <sys/mount.h>

#define N_HOSTS 3

static GSubprocess *hosts[N_HOSTS];
static char *keys;

void lab_start_host(int number)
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

void lab_stop_host(int number)
{
    g_autofree char *command = g_strdup_printf("ip link delete host%d", number);

    assert_shell(command);
    g_subprocess_force_exit(hosts[number - 1]);
    g_subprocess_wait(hosts[number - 1], NULL, NULL);
    g_object_unref(hosts[number - 1]);
}

void assert_root_shell(int number, const char *script)
{
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *command = g_strdup_printf("nsenter --target %s --net --mount sh -ec %s",
                                               g_subprocess_get_identifier(hosts[number - 1]), quoted);

    assert_shell(command);
}

/* ssh finds its settings by the password file, so a script in front of it names ours. */
static void set_up_ssh(void)
{
    g_autofree char *settings = g_strdup_printf(
        "Host host1\nHostName 10.77.0.11\nHost host2 stranger\nHostName 10.77.0.12\n"
        "Host host3\nHostName 10.77.0.13\nHost stranger\nHostKeyAlias stranger\n"
        "Host inner*\nHostName 10.77.0.12\nProxyJump host1\n"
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

bool lab_start(void)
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
        lab_start_host(number);
    return true;
}

void assert_hosts_clean(void)
{
    assert_shell(
        "for host in host1 host2 host3; do ssh $host '"
        "for try in $(seq 3000); do grep -qE \"pvmd|thence\" /proc/[0-9]*/comm || break; sleep 0.02; done; "
        "! grep -sE \"pvmd|thence\" /proc/[0-9]*/comm && ! ls -A /tmp | grep .' >&2 || exit; done");
}

void write_pool(const char *hosts_text)
{
    g_autofree char *text = g_strdup_printf("<pool version='1'>\n%s</pool>", hosts_text);
    test_write("p.pool", text);
}

void write_where(void)
{
    test_write("where.h", "#define OFFSET '0'\n");
    test_write("where.c", "#include <unistd.h>\n#include \"where.h\"\n"
                          "int where(void) { char n[99]; gethostname(n, 99); return n[4] - OFFSET; }");
    test_write_program("<source file='where.c'/>" WHERE_ROUTINE, WHERE_GRAPH);
}

void lab_filter(const char *rules)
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

void await_work_at(const char *host)
{
    g_autofree char *command = g_strdup_printf("ssh %s 'rm -f ran-on-*; for try in $(seq 6000); do test -f "
                                               "ran-on-%s && exit; sleep 0.01; done; false'",
                                               host, host);
    assert_shell(command);
}

void lab_enter(void)
{
    if (geteuid() == 0 && (unshare(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWUTS) != 0 ||
                           mount("", "/", "", MS_REC | MS_PRIVATE, NULL) != 0))
        g_error("cannot make a network: %s", g_strerror(errno));
}
