/* Virtual hosts that are killed or frozen while they work. */
#include "ordeal.h"

#include "trace/timeline.h"

#include <signal.h>
#include <sys/stat.h>

/* Long enough for no host to be taken for lost on a loaded machine. */
#define POOL "--hosts 3 --slots 1 --host-timeout 2"

/* The gate is a call that waits for a file, so the run is sure to be under way when the harm is done. */
#define GATE                                                                                                 \
    "void gate(void) { fclose(fopen(\"waiting\", \"w\")); while (access(\"go\", F_OK)) usleep(1000); }\n"

static void assert_counts_settle(const char *path)
{
    g_autoptr(ThTrace) trace = th_trace_load(path, NULL);
    ThStepCounts counts = th_step_counts(trace, th_trace_find_step(trace, "turn"), trace->end);
    const ThTraceLoss *loss = th_trace_loss(trace, 0);

    g_assert_cmpint(trace->state, ==, TH_TRACE_SUCCEEDED);
    g_assert_cmpuint(trace->rollbacks->len, >=, 1);
    g_assert_cmpint(counts.waiting + counts.ready + counts.running + counts.failed, ==, 0);
    g_assert_true(th_host_is_lost(trace, loss->host, loss->start));
    g_assert_false(th_host_is_lost(trace, loss->host, loss->start - 1));
}

static void test_lost_host(const void *number)
{
    ordeal_write(true);
    g_autoptr(Run) run = run_start(ORDEAL " " POOL " --set logs=1 --set nap=20000 --trace t");
    await_work_on("host3");
    signal_host(3, GPOINTER_TO_INT(number));
    run_finish(run);

    assert_matches(run->errors, "^thence: warning: host 'host3' was lost");
    g_assert_cmpstr(json_node_get_string(run_member(run, "losses.0.host")), ==, "host3");
    ordeal_assert_result(run);
    ordeal_assert_log();
    g_assert_cmpint(run_integer(run, "calls"), ==, ORDEAL_CALLS);
    assert_counts_settle("t");
    g_autoptr(Run) summary = run_thence("trace summary t");
    assert_matches(summary->output, "A host was lost.*host3 was lost at ");
}

static void test_first_host(const void *number)
{
    ordeal_write(false);
    g_autoptr(Run) run = run_start(ORDEAL " " POOL " --set nap=20000");
    await_work_on("host2");
    signal_host(1, GPOINTER_TO_INT(number));
    run_finish(run);
    assert_matches(run->errors, "host 'host1' was lost.*host 'host1' is back");
    ordeal_assert_result(run);
}

static void write_gated_program(const char *code, const char *declarations, const char *graph)
{
    g_autofree char *gated = g_strconcat("#include <signal.h>\n" GATE, code, NULL);
    test_write_c_program(gated, declarations, graph);
}

#define MARK "void mark(void) { system(\"touch ran-on-$THENCE_HOST\"); usleep(20000); }\n"

static void test_host_returns(void)
{
    write_gated_program(MARK "int goes_on(void) { return access(\"go\", F_OK); }",
                        "<routine name='mark'/><routine name='goes_on' returns='int32' local='true'/>",
                        "<variable name='more' type='int32' init='1'/><loop id='l' while='more'>"
                        "<fan id='f' index='i' range='0:6'><node id='a' call='mark()'/></fan>"
                        "<node id='b' call='more = goes_on()'/><arc from='f' to='b'/></loop>");
    g_autoptr(Run) run = run_start("run p.thence " POOL " --schedule round-robin --json 2>errors");
    await_work_on("host2");
    signal_host(2, SIGKILL);
    await_text("errors", "host 'host2' is back");
    await_work_on("host2");
    test_write("go", "");
    run_finish(run);
    assert_status(run, 0, NULL);
    g_assert_cmpfloat(run_real(run, "losses.0.returned"), >, run_real(run, "losses.0.lost"));
}

/* The whole fan is unfolded, so no snapshot will come; the journal has what is done. */
static void test_host_returns_to_a_sweep(void)
{
    write_gated_program("int work(int i) { system(\"touch ran-on-$THENCE_HOST\");"
                        " usleep(access(\"go\", F_OK) ? 200000 : 0); return i; }",
                        "<routine name='work' returns='int32'><arg name='i' type='int32'/></routine>"
                        "<arg name='total' type='int64' intent='out'/>",
                        "<variable name='v' type='int32' shape='300'/>"
                        "<fan id='f' index='i' range='0:300'><node id='a' call='v[i] = work(i)'/></fan>"
                        "<node id='b' call='total = sum(v)'/><arc from='f' to='b'/>");
    g_autoptr(Run) run = run_start("run p.thence " POOL " --json 2>errors");
    await_work_on("host2");
    signal_host(2, SIGKILL);
    await_text("errors", "host 'host2' is back");
    await_work_on("host2");
    test_write("go", "");
    run_finish(run);
    g_assert_cmpint(run_integer(run, "outputs.total"), ==, 300 * 299 / 2);
    g_assert_cmpint(run_integer(run, "calls"), ==, 300);
}

static void test_host_returns_to_a_failure(void)
{
    write_gated_program(
        "void work(void) { system(\"touch ran-on-$THENCE_HOST\"); usleep(access(\"go\", F_OK) ? 200000 : 0); "
        "}",
        "<routine name='work'/><arg name='k' type='int32' default='0'/>",
        "<fan id='f' index='i' range='0:200'><node id='a' call='work()'/></fan>"
        "<group id='g'><variable name='x' type='int32' init='1 / k'/></group><arc from='f' to='g'/>");
    g_autoptr(Run) run = run_start("run p.thence " POOL " 2>errors");
    await_work_on("host2");
    signal_host(2, SIGKILL);
    await_text("errors", "host 'host2' is back");
    test_write("go", "");
    run_finish(run);
    await_text("errors", "division by zero");
}

static void test_busy_host(void)
{
    write_gated_program(
        "#include <time.h>\nvoid spin(void) { for (time_t t = time(0); time(0) < t + 4;) continue; }",
        "<routine name='spin'/>", "<fan id='f' index='i' range='0:3'><node id='a' call='spin()'/></fan>");
    g_autoptr(Run) run = run_thence("run p.thence " POOL);
    assert_status(run, 0, "^$");
}

static void test_stopped_launcher(void)
{
    write_gated_program("", "<routine name='gate'/>", "<node id='a' call='gate()'/>");
    g_autoptr(Run) run = run_start("run p.thence " POOL);
    await_file("waiting");
    g_subprocess_send_signal(run->process, SIGSTOP);
    g_usleep(2500000);
    g_subprocess_send_signal(run->process, SIGCONT);
    test_write("go", "");
    run_finish(run);
    assert_status(run, 0, "^$");
}

static void write_local_gate(void)
{
    write_gated_program(
        "void fill(double *a) { static int n; gate(); puts(\"filling\"); a[99999] = ++n; }\n"
        "double last(const double *a) { return a[99999]; }",
        "<routine name='fill' local='true'><arg name='a' type='float64' shape='100000' intent='out'/>"
        "</routine><routine name='last' returns='float64'><arg name='a' type='float64' shape='100000'/>"
        "</routine><arg name='v' type='float64' shape='2' intent='out'/>",
        "<loop id='l' index='i' range='0:2'><variable name='a' type='float64' shape='100000'/>"
        "<node id='b' call='fill(a)'/><node id='c' call='v[i] = last(a)'/><arc from='b' to='c'/></loop>");
}

static void test_loss_during_local_call(void)
{
    write_local_gate();
    g_autoptr(Run) run = run_start("run p.thence " POOL " 2>errors");
    await_file("waiting");
    signal_host(2, SIGKILL);
    await_text("errors", "was lost");
    test_write("go", "");
    run_finish(run);
    g_assert_cmpstr(run->output, ==, "filling\nfilling\nv = [1.0, 2.0]\n");
}

/* While there is a FIFO "greeting", the daemon with that address dies just after its greeting, and takes the
 * FIFO with it. */
static Run *start_with_frail_daemon(const char *address)
{
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\n"
                        "PATH=${PATH#*:} fifo=${0%%/*}/greeting\n"
                        "case $* in *-n%s*) [ -p \"$fifo\" ] ;; *) false ;; esac || exec pvmd \"$@\"\n"
                        "pvmd \"$@\" >\"$fifo\" & read -r line <\"$fifo\"\n"
                        "kill -9 $!; rm \"$fifo\"; echo \"$line\"\n",
                        address);
    g_autofree char *path = g_strdup(g_getenv("PATH")), *here = g_get_current_dir();
    g_autofree char *path_with_own_pvmd = g_strconcat(here, ":", path, NULL);

    test_write("pvmd", script);
    g_assert_cmpint(chmod("pvmd", 0755), ==, 0);
    g_setenv("PATH", path_with_own_pvmd, TRUE);
    Run *run = run_start("run p.thence " POOL " 2>errors");
    g_setenv("PATH", path, TRUE);
    return run;
}

static void test_loss_during_start(const void *address)
{
    write_local_gate();
    test_write("go", "");
    g_assert_cmpint(mkfifo("greeting", 0600), ==, 0);
    g_autoptr(Run) run = start_with_frail_daemon(address);
    run_finish(run);
    g_assert_false(g_file_test("greeting", G_FILE_TEST_EXISTS));
    assert_shell("! grep -v ^libpvm errors >&2");
    g_assert_cmpstr(run->output, ==, "filling\nfilling\nv = [1.0, 2.0]\n");
}

static void test_loss_during_restart(const void *address)
{
    write_local_gate();
    g_autoptr(Run) run = start_with_frail_daemon(address);

    await_file("waiting");
    g_assert_cmpint(mkfifo("greeting", 0600), ==, 0);
    signal_host(2, SIGKILL);
    await_text("errors", "was lost");
    test_write("go", "");
    run_finish(run);
    g_assert_false(g_file_test("greeting", G_FILE_TEST_EXISTS));
    assert_shell("! grep -v -e ^libpvm -e host2 errors >&2");
    g_assert_cmpstr(run->output, ==, "filling\nfilling\nv = [1.0, 2.0]\n");
}

static void test_local_process_lost(void)
{
    write_local_gate();
    g_autoptr(Run) run = run_start("run p.thence " POOL);
    await_file("waiting");
    g_autoptr(GArray) resident = test_processes("^\\S*\nresident-agent\n");
    kill(-getpgid(g_array_index(resident, pid_t, 0)), SIGKILL);
    run_finish(run);
    assert_status(run, 1,
                  "'host1' was lost during the local call of node 'b' \\(i = 0\\), which must not run twice");
}

static void test_only_capable_host(void)
{
    write_gated_program("", "<routine name='gate'/>", "<node id='a' call='gate()'/>");
    test_write("p.pool", "<pool version='1'><host name='a' virtual='true'/><host name='b' virtual='true'/>"
                         "<cost routine='gate' host='a' value='never'/></pool>");
    g_autoptr(Run) run = run_start("run p.thence --pool p.pool 2>errors");
    await_file("waiting");
    signal_host(2, SIGKILL);
    await_text("errors", "host 'b' is back");
    test_write("go", "");
    run_finish(run);
    assert_status(run, 0, NULL);
}

static void test_routine_brings_hosts_down(void)
{
    write_gated_program("void wreck(void) { kill(0, SIGKILL); }", "<routine name='wreck'/>",
                        "<node id='a' call='wreck()'/>");
    g_autoptr(Run) run = run_thence("run p.thence " POOL);
    assert_status(run, 1, "error: hosts were lost 13 times before any more work could be saved");
}

static void test_frozen_keeper(void)
{
    write_gated_program("", "<routine name='gate'/>", "<node id='a' call='gate()'/>");
    g_autoptr(Run) run = run_start("run p.thence " POOL);
    await_file("waiting");
    g_autoptr(GArray) keepers = test_processes("^\\S*\nkeeper\n.*-n127.0.0.3\n");
    g_assert_cmpuint(keepers->len, ==, 1);
    kill(g_array_index(keepers, pid_t, 0), SIGSTOP);
    test_write("go", "");
    run_finish(run);
    assert_status(run, 0, "^$");
}

static void test_only_host(void)
{
    write_gated_program("", "<routine name='gate'/>", "<node id='a' call='gate()'/>");
    g_autoptr(Run) run = run_start("run p.thence --hosts 1 --host-timeout 1");
    await_file("waiting");
    signal_host(1, SIGSTOP);
    run_finish(run);
    assert_status(run, 1, "^p.thence: error: host '.*' was lost: it has fallen silent");
}

static void test_no_recovery(void)
{
    write_gated_program("", "<routine name='gate'/>", "<node id='a' call='gate()'/>");
    g_autoptr(Run) run = run_start("run p.thence " POOL " --no-recovery");
    await_file("waiting");
    signal_host(3, SIGKILL);
    run_finish(run);
    assert_status(run, 1, "^p.thence: error: host 'host3' was lost: its connection closed");
}

static void test_paused_run(void)
{
    write_gated_program(MARK, "<routine name='mark'/><routine name='gate'/>",
                        "<node id='a' call='gate()'/><node id='b' call='mark()'/><arc from='a' to='b'/>");
    g_assert_cmpint(mkfifo("commands", 0600), ==, 0);
    g_autoptr(Run) run = run_start("run p.thence " POOL " --control --trace t <commands 2>errors");
    FILE *commands = fopen("commands", "we");
    g_assert_nonnull(commands);
    fputs("break b\ncontinue\n", commands);
    fflush(commands);
    await_file("waiting");
    signal_host(1, SIGKILL);
    await_text("errors", "is back");
    test_write("go", "");

    g_autoptr(ThTrace) trace = th_trace_open("t", NULL);
    while (trace->halts->len == 0 && trace->state == TH_TRACE_GROWING &&
           th_trace_read(trace, G_MAXINT, NULL) >= 0)
        g_usleep(1000);
    g_assert_cmpuint(trace->halts->len, ==, 1);
    g_assert_true(th_trace_halt(trace, 0)->at_breakpoint);
    fclose(commands);
    run_finish(run);
    assert_status(run, 0, NULL);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_data("/faults/killed", GINT_TO_POINTER(SIGKILL), test_lost_host);
    test_add_data("/faults/frozen", GINT_TO_POINTER(SIGSTOP), test_lost_host);
    test_add_data("/faults/first-host-killed", GINT_TO_POINTER(SIGKILL), test_first_host);
    test_add_data("/faults/first-host-frozen", GINT_TO_POINTER(SIGSTOP), test_first_host);
    test_add("/faults/host-returns", test_host_returns);
    test_add("/faults/host-returns-to-a-sweep", test_host_returns_to_a_sweep);
    test_add("/faults/host-returns-to-a-failure", test_host_returns_to_a_failure);
    test_add("/faults/busy-host", test_busy_host);
    test_add("/faults/stopped-launcher", test_stopped_launcher);
    test_add("/faults/loss-during-local-call", test_loss_during_local_call);
    test_add_data("/faults/slave-lost-during-start", "127.0.0.4", test_loss_during_start);
    test_add_data("/faults/master-lost-during-start", "127.0.0.2", test_loss_during_start);
    test_add_data("/faults/slave-lost-during-restart", "127.0.0.4", test_loss_during_restart);
    test_add_data("/faults/master-lost-during-restart", "127.0.0.2", test_loss_during_restart);
    test_add("/faults/local-process-lost", test_local_process_lost);
    test_add("/faults/only-capable-host", test_only_capable_host);
    test_add("/faults/routine-brings-hosts-down", test_routine_brings_hosts_down);
    test_add("/faults/frozen-keeper", test_frozen_keeper);
    test_add("/faults/only-host", test_only_host);
    test_add("/faults/no-recovery", test_no_recovery);
    test_add("/faults/breakpoint-outlasts-a-loss", test_paused_run);
    return g_test_run();
}
