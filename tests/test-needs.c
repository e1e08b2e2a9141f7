/* The cores, memory and GPUs that calls ask for, and those that hosts have. */
#include "protocol/admission.h"
#include "support.h"
#include "trace/trace.h"

static const char *const policies[] = {"finish-time", "cost-matrix", "round-robin"};

static void write_reporter(const char *needs, const char *script)
{
    g_autofree char *declarations =
        g_strdup_printf("<arg name='s' type='string' intent='out'/><routine name='f' language='shell' "
                        "returns='string' %s><script>%s</script></routine>",
                        needs, script);

    test_write_program(declarations, "<node id='n' call='s = f()'/>");
}

static void assert_reports(const char *setting, const char *options, const char *report, const char *said)
{
    g_autofree char *command = g_strdup_printf("%s \"$THENCE\" run p.thence --json %s", setting, options);
    g_autoptr(Run) run = run_shell(command);

    assert_status(run, 0, said);
    g_assert_cmpstr(json_node_get_string(run_member(run, "outputs.s")), ==, report);
}

static void test_threads(void)
{
    static const char script[] =
        "echo $THENCE_CORES $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS ${CUDA_VISIBLE_DEVICES-none}";

    write_reporter("cores='3'", script);
    assert_reports("OMP_NUM_THREADS=9 OPENBLAS_NUM_THREADS=9", "--slots 4", "3 3 3 none", "^$");
    assert_reports("CUDA_VISIBLE_DEVICES=5", "--hosts 2 --slots 2", "2 2 2 5",
                   "p.thence:2: warning: routine 'f' asks for 3 cores, and gets 2");
    assert_reports("taskset -c 0", "--serial", "1 1 1 none", "gets 1");
    write_reporter("", script);
    assert_reports("", "--slots 4", "1 1 1 none", "^$");
}

static void test_refusals(void)
{
    static const char *const cases[][3] = {
        {"memory='3G'", "--memory 2G", "p.thence:2: error: routine 'f' fits no host: it needs 3.0.GiB"},
        {"gpus='1'", "", "it needs 1 GPU, and the most that a host has is 0"},
        {"memory='16'", "", "p.thence:2: error: memory is a size of 1M or more"},
        {"cores='0'", "", "p.thence:2: error: cores is a whole number"},
        {"cores='2' local='true'", "", "a local routine runs beside the slots"},
        {"", "--memory lots", "--memory takes a size"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_reporter(cases[i][0], "touch ran");
        g_autoptr(Run) run = run_thence("run p.thence %s", cases[i][1]);
        assert_status(run, 2, cases[i][2]);
    }
}

/* A directory stands for each GPU, so a call fails if another has it. */
static void test_gpus(void)
{
    g_autofree char *here = g_get_current_dir();

    g_setenv("HERE", here, TRUE);
    test_write("two.pool", "<pool version='1'><host name='a' virtual='true' slots='4'/><host name='b' "
                           "virtual='true' slots='4'/></pool>");
    test_write_program(
        "<routine name='one' language='shell' gpus='1'><script>cd \"$HERE\"; echo $CUDA_VISIBLE_DEVICES "
        ">>seen; mkdir $CUDA_VISIBLE_DEVICES; sleep 0.01; rmdir $CUDA_VISIBLE_DEVICES</script></routine>"
        "<routine name='two' language='shell' gpus='2'><script>cd \"$HERE\"; set -- "
        "${CUDA_VISIBLE_DEVICES/,/ }; mkdir $1 $2; sleep 0.01; rmdir $1 $2</script></routine>"
        "<routine name='none' language='shell'><script>test \"${CUDA_VISIBLE_DEVICES-unset}\" = "
        "''</script></routine>",
        "<fan id='f' index='i' range='0:12'><node id='a' call='one()'/><node id='b' call='two()'/><node "
        "id='c' call='none()'/></fan>");
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        g_autofree char *command =
            g_strdup_printf("CUDA_VISIBLE_DEVICES=7,GPU-a,5,4 \"$THENCE\" run p.thence --pool two.pool "
                            "--schedule %s && ! grep -vxE '7|GPU-a|5|4' seen",
                            policies[i]);
        assert_shell(command);
    }
}

static const struct {
    const char *node;
    ThNeeds needs;
} mixture[] = {{"narrow", {1}}, {"wide", {3}}, {"heavy", {1, .memory = 600 << 20}}};

static ThNeeds needs_of(const ThTrace *trace, const ThTraceTask *task)
{
    for (size_t i = 0; task->kind == TH_TRACE_CALL && i < G_N_ELEMENTS(mixture); i++) {
        if (g_str_equal(th_trace_step(trace, task->step)->id, mixture[i].node))
            return mixture[i].needs;
    }
    return (ThNeeds){0};
}

/* Each host has 4 slots and 1 GiB. */
static void assert_never_overfull(const char *path)
{
    g_autoptr(ThTrace) trace = th_trace_load(path, NULL);

    g_assert_cmpint(trace->n_calls, ==, 36);
    for (int i = 0; i < (int)trace->tasks->len; i++) {
        const ThTraceTask *task = th_trace_task(trace, i);
        ThNeeds used = {0};
        for (int k = 0; task->lane != TH_NONE && k < (int)trace->tasks->len; k++) {
            const ThTraceTask *other = th_trace_task(trace, k);
            if (other->lane == TH_NONE || other->start > task->start || other->end <= task->start ||
                th_trace_lane(trace, other->lane)->host != th_trace_lane(trace, task->lane)->host)
                continue;
            used.cores += needs_of(trace, other).cores;
            used.memory += needs_of(trace, other).memory;
        }
        g_assert_cmpint(used.cores, <=, 4);
        g_assert_cmpint(used.memory, <=, 1 << 30);
        g_assert_cmpint(task->n_more_lanes, ==, MAX(needs_of(trace, task).cores - 1, 0));
    }
}

static void test_mixture(void)
{
    test_write_c_program("void nap(void) { usleep(5000); }",
                         "<routine name='narrow' symbol='nap'/><routine name='wide' symbol='nap' "
                         "cores='3'/><routine name='heavy' symbol='nap' memory='600M'/>",
                         "<fan id='f' index='i' range='0:12'><node id='narrow' call='narrow()'/><node "
                         "id='wide' call='wide()'/><node id='heavy' call='heavy()'/></fan>");
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        g_autoptr(Run) run =
            run_thence("run p.thence --hosts 2 --slots 4 --memory 1G --trace t --schedule %s", policies[i]);
        assert_status(run, 0, "^$");
        assert_never_overfull("t");
    }
    g_autoptr(Run) prediction = run_thence("predict t --hosts 3 --slots 4 --trace predicted");
    assert_status(prediction, 0, NULL);
    assert_never_overfull("predicted");
}

/* Narrow calls go on until the wide one has run, so the run ends only if that gets its turn. */
static void test_no_starving(void)
{
    test_write_c_program(
        "int narrow(void) { usleep(1000); return access(\"done\", F_OK) != 0; }\nvoid wide(void) { "
        "fclose(fopen(\"done\", \"w\")); }\nvoid nap(void) { usleep(20000); }",
        "<routine name='narrow' returns='int32'/><routine name='nap'/><routine name='wide' cores='4'/>",
        "<fan id='f' index='i' range='0:8'><variable name='more' type='int32' init='1'/><loop id='l' "
        "index='t' range='0:30000' while='more'><node id='a' call='more = narrow()'/></loop>"
        "<node id='ended' call='assert(more == 0, &apos;starved&apos;)'/><arc from='l' to='ended'/></fan>"
        "<node id='first' call='nap()'/><node id='w' call='wide()'/><arc from='first' to='w'/>");
    g_autoptr(Run) run = run_thence("run p.thence --slots 4");
    assert_status(run, 0, NULL);
}

static void test_cgroup(void)
{
    write_reporter("memory='300M' cores='2'", "echo $THENCE_CORES");
    g_autoptr(Run) run = run_with_small_disk(
        "mount -t tmpfs tmpfs /sys/fs/cgroup; echo 100000 100000 >/sys/fs/cgroup/cpu.max; echo 536870912 "
        ">/sys/fs/cgroup/memory.max\n"
        "cd /sys/fs/cgroup; mkdir memory cpu; cp memory.max memory/memory.limit_in_bytes; echo 1 | tee "
        "cpu/cpu.cfs_quota_us >cpu/cpu.cfs_period_us; cd - >/dev/null\n"
        "\"$THENCE\" run p.thence; \"$THENCE\" run p.thence --hosts 2; SLURM_MEM_PER_NODE=200 \"$THENCE\" "
        "run p.thence");
    assert_status(run, 2, "and gets 1.*no host has more than 256.0.MiB.*no host has more than 200.0.MiB");
    assert_matches(run->output, "^s = .?1.?\n$");
}

/* The kernel counts such deaths in /proc/vmstat, so a file over that stands in for it. */
static void test_killed_for_memory(void)
{
    test_write_c_program(
        "#include <signal.h>\nvoid hog(int counts) { FILE *f = fopen(\"vmstat\", \"r+\"); fprintf(f, \"a "
        "1\\noom_kill %d\\n\", counts); fclose(f); raise(SIGKILL); }",
        "<arg name='k' type='int32'/><routine name='hog'><arg name='counts' type='int32'/></routine>",
        "<node id='n' call='hog(k)'/>");
    g_autoptr(Run) run =
        run_with_small_disk("printf 'a 1\\noom_kill 0\\n' >vmstat; mount --bind vmstat /proc/vmstat\n"
                            "\"$THENCE\" run p.thence --set k=0; \"$THENCE\" run p.thence --set k=1");
    assert_status(run, 1,
                  "'hog' was killed by SIGKILL.*\n.*out of memory: the kernel has killed routine 'hog'");
}

static void test_peak_memory(void)
{
    test_write_c_program("void hog(void) { volatile char *a = malloc(100 << 20); for (int i = 0; i < 100 << "
                         "20; i += 4096) a[i] = 1; free((char *)a); }\nvoid thrifty(void) { usleep(30000); }",
                         "<routine name='hog'/><routine name='thrifty'/>",
                         "<node id='a' call='hog()'/><node id='b' call='thrifty()'/><arc from='a' to='b'/>");
    g_autoptr(Run) run = run_shell("\"$THENCE\" run p.thence --slots 1 --trace t && \"$THENCE\" trace "
                                   "summary t >&2 && \"$THENCE\" trace summary t --json");
    assert_status(run, 0, "The peak memory of a call\n +hog +1\\d\\d");
    g_assert_cmpint(run_integer(run, "routines.0.peak_bytes"), >=, 100 << 20);
    g_assert_cmpint(run_integer(run, "routines.1.peak_bytes"), <, TEST_IS_BRIEF ? G_MAXINT : 50 << 20);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    test_add("/needs/threads", test_threads);
    test_add("/needs/refusals", test_refusals);
    test_add("/needs/gpus", test_gpus);
    test_add("/needs/mixture", test_mixture);
    test_add("/needs/no-starving", test_no_starving);
    test_add("/needs/cgroup", test_cgroup);
    test_add("/needs/killed-for-memory", test_killed_for_memory);
    test_add("/needs/peak-memory", test_peak_memory);
    return g_test_run();
}
