/* Allocations and queues, on a real Slurm. Its nodes have no sshd. */
#include "lab.h"
#include "ordeal.h"

#define LONG_ORDEAL ORDEAL " --pool p.pool --set nap=100000 --host-timeout 4 2>errors"
#define AWAIT(test) "for try in $(seq 600); do " test " && exit; sleep 0.1; done; squeue >&2; false"
#define NO_JOBS AWAIT("[ -z \"$(squeue --noheader)\" ]")
#define FIRST_RUNNING "$(squeue --noheader --states=running --format=%i | sort -n | head -n 1)"

static bool start_cluster(void)
{
    static GSubprocess *cluster;

    if (cluster || geteuid() != 0)
        return lab_start();
    assert_shell("mount -t tmpfs -o mode=755 tmpfs /etc/slurm");
    lab_start();
    cluster = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, SOURCE_DIR "/tests/slurm-cluster", NULL);
    g_autoptr(GDataInputStream) said = g_data_input_stream_new(g_subprocess_get_stdout_pipe(cluster));
    g_autofree char *line = g_data_input_stream_read_line(said, NULL, NULL, NULL);
    g_assert_cmpstr(line, ==, "ready");
    return true;
}

/* A job that is cancelled takes a moment to end, but none may still be waiting or running. */
static void assert_no_jobs(void)
{
    assert_shell("! squeue --noheader --states=pending,running | grep . >&2");
    assert_shell(NO_JOBS);
    assert_nothing_left(true);
}

static void write_node_numbers(void)
{
    test_write_c_program(
        "int where(void) { return getenv(\"SLURMD_NODENAME\")[1] - '0' + atoi(getenv(\"LOADED\")); }",
        WHERE_ROUTINE, WHERE_GRAPH);
}

static void test_allocation(void)
{
    static const char *const jobs[][3] = {
        {"--nodes=3 --ntasks=3", "\\[11, 12, 13\\]", "1.*1.*1"},
        {"--nodelist=n1 --cpus-per-task=1 : --nodelist=n3 --cpus-per-task=2", "\\[11, 13, 1[13]\\]", "1.*2"},
    };

    if (!start_cluster())
        return;
    write_node_numbers();
    test_write("job", "#!/bin/sh\nexport LOADED=10\nexec \"$THENCE\" run p.thence --allocation --schedule "
                      "round-robin --json >out 2>errors\n");
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *command =
            g_strdup_printf("rm -f out; sbatch --quiet %s job && " AWAIT("[ -s out ]"), jobs[i][0]);
        assert_shell(command);
        assert_shell(NO_JOBS);
        g_autoptr(Run) run = run_shell("cat out; cat errors >&2");
        assert_status(run, 0, "^(thence: note: host 'n.': it is served through srun[^\n]*\n)+$");
        assert_matches(run->output, jobs[i][1]);
        g_autoptr(GString) slots = g_string_new(jobs[i][2]);
        g_string_replace(slots, ".*", ".*\"slots\": ", 0);
        assert_matches(run->output, g_string_prepend(slots, "\"slots\": ")->str);
    }
    assert_nothing_left(true);
}

/* The fourth job has no room to run, and is not waited for. */
static void test_queue(void)
{
    if (!start_cluster())
        return;
    ordeal_write(true);
    write_pool("<slurm jobs='4' slots='2' options='--time=60 --partition=short'/>");
    assert_shell("scontrol update node=n[2-3] state=drain reason=test");
    g_autoptr(Run) run = run_start(LONG_ORDEAL " --set logs=1 --trace t");
    await_text("errors", " runs on n1");
    await_text("errors", " waits: ");
    assert_shell("scontrol update node=n[2-3] state=resume");
    run_finish(run);
    ordeal_assert_result(run);
    ordeal_assert_log();
    assert_matches(run->output, "\"losses\": \\[\\]");
    assert_no_jobs();
    assert_shell("\"$THENCE\" trace summary t && \"$THENCE\" draw t --view network -o network.svg");
}

static void test_drained_and_cancelled(void)
{
    if (!start_cluster())
        return;
    ordeal_write(false);
    write_pool("<slurm jobs='1' slots='2'/>");
    g_autoptr(Run) run = run_start(LONG_ORDEAL);
    await_work_on("slurm-1");
    assert_shell("scontrol update node=$(squeue --noheader --format=%N) state=drain reason=test && "
                 "scancel " FIRST_RUNNING);
    await_text("errors", "was lost");
    run_finish(run);
    ordeal_assert_result(run);
    assert_shell("[ $(grep -o 'runs on n.' errors | sort -u | wc -l) = 2 ] && scontrol update node=$(sinfo "
                 "--noheader --states=drain --format=%N) state=resume");
    assert_no_jobs();
}

/* The only job leaves, with its arrays, and another takes over. No call is made twice. A minute is Slurm's
 * shortest limit. */
static void test_time_limit(void)
{
    if (!start_cluster())
        return;
    ordeal_write(false);
    write_pool("<slurm jobs='1' slots='2' options='--time=1'/>");
    g_autoptr(Run) run = run_start(ORDEAL " --pool p.pool --set nap=620000 2>errors");
    await_work_on("slurm-1");
    await_text("errors", "it has left before the end of its time");
    run_finish(run);
    ordeal_assert_result(run);
    assert_matches(run->output, "\"losses\": \\[\\]");
    g_assert_cmpint(run_integer(run, "calls"), ==, ORDEAL_CALLS);
    assert_no_jobs();
}

static void test_idle(void)
{
    if (!start_cluster())
        return;
    test_write_program(
        "<arg name='y' type='file' intent='out'/>"
        "<routine name='make' language='shell' returns='file'><script>seq 50000</script></routine>"
        "<routine name='wait' language='shell' local='true'><script>" NO_JOBS "</script></routine>"
        "<routine name='count' language='shell' returns='file'><arg name='f' type='file'/><script>wc -l "
        "&lt;\"$f\"</script></routine>",
        "<variable name='f' type='file'/><node id='a' call='f = make()'/><node id='b' call='wait()'/><node "
        "id='c' call='y = count(f)'/>"
        "<arc from='a' to='b'/><arc from='b' to='c'/>");
    assert_shell("sed -i 's/&&/\\&amp;\\&amp;/; s/>&2//' p.thence");
    write_pool("<slurm jobs='2' slots='1' idle='1'/>");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool --out y=y");
    assert_status(run, 0, "runs on .*it has left, since it had nothing to do.*runs on ");
    assert_shell("[ $(cat y) = 50000 ]");
    assert_no_jobs();
}

static void test_refusal(void)
{
    if (!start_cluster())
        return;
    write_where();
    write_pool("<slurm jobs='2' slots='1' options='--partition=nowhere'/>");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool"), check = run_thence("pool check p.pool");
    assert_status(run, 1, "no host can be had for routine 'where'.*invalid partition specified: nowhere");
    assert_status(check, 2, NULL);
    assert_matches(check->output, "invalid partition specified: nowhere");
    write_pool("<slurm jobs='2' slots='1'/>");
    g_autoptr(Run) accepted = run_thence("pool check p.pool");
    assert_status(accepted, 0, "^$");
    assert_no_jobs();
}

/* Through a login host, with one job running and one waiting. */
static void test_killed(void)
{
    static const int signals[] = {SIGINT, SIGKILL};

    if (!start_cluster())
        return;
    test_write_c_program("void stay(void) { puts(getenv(\"LOADED\")); fflush(stdout); pause(); }",
                         "<routine name='stay'/>",
                         "<fan id='f' index='i' range='0:9'><node id='a' call='stay()'/></fan>");
    write_pool(
        "<slurm login='host1' jobs='2' slots='2' options='--nodelist=n1' setup='export LOADED=loaded'/>");
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        remove("out");
        g_autoptr(Run) run = run_start("run p.thence --pool p.pool >out 2>&1");
        await_text("out", "loaded");
        await_text("out", "waits: Resources");
        g_subprocess_send_signal(run->process, signals[i]);
        run_finish(run);
        assert_shell(NO_JOBS);
        assert_nothing_left(true);
    }
    assert_hosts_clean();
}

int main(int argc, char **argv)
{
    lab_enter();
    test_init(&argc, &argv);
    test_add("/slurm/allocation", test_allocation);
    test_add("/slurm/queue", test_queue);
    test_add("/slurm/drained-and-cancelled", test_drained_and_cancelled);
    test_add("/slurm/time-limit", test_time_limit);
    test_add("/slurm/idle", test_idle);
    test_add("/slurm/refusal", test_refusal);
    test_add("/slurm/killed", test_killed);
    return g_test_run();
}
