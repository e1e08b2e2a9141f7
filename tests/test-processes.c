/* Workers, their surroundings and their ends; and that no run leaves anything behind. */
#include "ordeal.h"

#include <signal.h>

/* Its routine leaves a detached process of its own, too. */
static Run *start_endless_run(const char *pool)
{
    test_write_c_program("void hang(void) { system(\"setsid sleep 600 & touch started\"); pause(); }",
                         "<routine name='hang'/>",
                         "<fan id='f' index='i' range='0:9'><node id='a' call='hang()'/></fan>");
    remove("started");
    Run *run = run_start("run p.thence --json %s", pool);
    await_file("started");
    return run;
}

static void test_signal(const void *data)
{
    int number = GPOINTER_TO_INT(data);

    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) run = start_endless_run(*pool);
        g_subprocess_send_signal(run->process, number);
        run_finish(run);
        assert_status(run, number == SIGKILL ? -SIGKILL : 130, NULL);
        if (number != SIGKILL)
            g_assert_cmpstr(json_node_get_string(run_member(run, "error")), ==, "interrupted");
        assert_nothing_left(number == SIGKILL);
    }
}

/* A batch system signals every process of a job, and pvmd passes the signal on. */
static void test_all_terminated(void)
{
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autofree char *options = g_strconcat(*pool, " --trace t", NULL);
        g_autoptr(Run) run = start_endless_run(options);
        signal_all_processes(SIGTERM);
        run_finish(run);
        assert_status(run, 130, "interrupted");
        g_autoptr(Run) summary = run_thence("trace summary t");
        assert_status(summary, 0, "^$");
        assert_matches(summary->output, "[Ii]nterrupted");
    }
}

static void test_files_of_a_killed_run(void)
{
    test_write_c_program(
        "void wait_for_go(void) { system(\"touch started\"); while (access(\"go\", F_OK)) usleep(1000); }",
        "<routine name='wait_for_go'/><arg name='a' type='int8' shape='9' intent='out'/>",
        "<node id='a' call='wait_for_go()'/>");
    g_autoptr(Run) killed = run_start("run p.thence --hosts 2 --out a=a.npy");
    await_file("started");
    signal_all_processes(SIGSTOP);
    signal_all_processes(SIGKILL);
    run_finish(killed);
    /* The second is what a kill during the writing of an output leaves. */
    assert_shell("ls -d \"$TMPDIR\"/thence-* && touch .thence-Ab12Cd go");

    assert_program("--out a=a.npy", 0, "");
    assert_shell("! ls .thence-*");
}

/* Each call of the first fan leaves its worker's id, and the local call kills those workers. */
static void test_idle_workers_killed(void)
{
    test_write_c_program(
        "#include <signal.h>\nint id(void) { return getpid(); }\n"
        "void cull(const int *ids) { for (int i = 0; i < 8; i++) kill(ids[i], SIGKILL); usleep(300000); }\n"
        "int one(void) { return 1; }",
        "<routine name='id' returns='int32'/><routine name='one' returns='int32'/>"
        "<routine name='cull' local='true'><arg name='ids' type='int32' shape='8'/></routine>"
        "<arg name='v' type='int32' shape='8' intent='out'/>",
        "<fan id='f' index='i' range='0:8'><node id='a' call='v[i] = id()'/></fan><node id='b' "
        "call='cull(v)'/>"
        "<fan id='g' index='i' range='0:8'><node id='c' call='v[i] = one()'/></fan>"
        "<arc from='f' to='b'/><arc from='b' to='g'/>");
    for (const char *const *pool = test_pools + 1; *pool; pool++) {
        g_autoptr(Run) run = run_thence("run p.thence %s", *pool);
        assert_status(run, 0, "warning: .*SIGKILL.*it was idle, and has been replaced");
        g_assert_cmpstr(run->output, ==, "v = [1, 1, 1, 1, 1, 1, 1, 1]\n");
    }
}

static void test_orphans_are_reaped(void)
{
    test_write_c_program(
        "#include <signal.h>\nvoid f(void) { int id; FILE *shell = popen(\"sleep 0.01 & echo $!\", \"r\");\n"
        "fscanf(shell, \"%d\", &id); pclose(shell); while (kill(id, 0) == 0) usleep(1000); }",
        "<routine name='f' time-limit='30'/>", "<node id='a' call='f()'/>");
    assert_program("", 0, "");
}

static void test_killed_while_starting(void)
{
    test_write_program("<arg name='x' type='int8' intent='out'/>",
                       "<loop id='l' while='1'><node id='a' call='x = 1'/></loop>");
    for (gulong microseconds = 0; microseconds < 60000; microseconds += 3000) {
        g_autoptr(Run) run = run_start("run p.thence --hosts 4");
        g_usleep(microseconds);
        g_subprocess_force_exit(run->process);
        run_finish(run);
        assert_nothing_left(true);
    }
}

static void test_real_daemons(void)
{
    g_autoptr(Run) run = start_endless_run("--hosts 3 --slots 1");
    g_autoptr(GArray) daemons = test_processes("^\\S*pvmd\n");

    g_assert_cmpuint(daemons->len, ==, 3);
    g_subprocess_send_signal(run->process, SIGINT);
    run_finish(run);
}

static void test_fortran_stop(void)
{
    test_write(
        "s.f90",
        "subroutine f(i)\nif (i == 2) then\nwrite(*, '(a)', advance='no') 'last words'\nstop\nend if\nend");
    test_write_program(
        "<source file='s.f90'/><routine name='f' language='fortran'><arg name='i' type='int32'/></routine>",
        "<loop id='l' index='t' range='5:6'><fan id='f' index='i' range='0:4'><node id='a' "
        "call='f(i)'/></fan></loop>");
    assert_program("--json", 1,
                   "last words\np.thence:3: error: node 'a' \\(t = 5, i = 2\\): routine 'f' called exit or "
                   "STOP, with status 0, on host '.+'");
}

/* The pure call runs ahead and takes the only worker down, but the call before it must still finish. */
static void test_crash_ahead_of_order(void)
{
    test_write_c_program("void first(void) { usleep(50000); }\nvoid second(void) { puts(\"second\"); }\nvoid "
                         "crash(void) { abort(); }\n"
                         "void after(void) { puts(\"after\"); }",
                         "<routine name='first'/><routine name='second'/><routine name='crash' "
                         "pure='true'/><routine name='after'/>",
                         "<node id='a' call='first()'/><node id='b' call='second()'/><node id='c' "
                         "call='crash()'/><node id='d' call='after()'/>"
                         "<arc from='a' to='b'/><arc from='b' to='c'/><arc from='c' to='d'/>");
    assert_program("--json --slots 1", 1, "^second\np.thence:3: error: node 'c': .*SIGABRT");
}

static void test_local_files_persist(void)
{
    test_write_c_program(
        "void note(int i) { static FILE *log; if (!log) log = fopen(\"log\", \"w\"); "
        "fprintf(log, \"%d \", i); }",
        "<routine name='note' local='true'><arg name='i' type='int32'/></routine>",
        "<pipe id='p' index='k' range='0:9'><node id='a' call='note(12 / (4 - k))'/></pipe>");
    for (const char *const *pool = test_pools; *pool; pool++) {
        remove("log");
        g_autoptr(Run) run = run_thence("run p.thence %s", *pool);
        g_autofree char *log = test_read("log");
        assert_status(run, 1, "division by zero");
        g_assert_cmpstr(log, ==, "3 4 6 12 ");
    }
}

static void test_finished_output_survives_a_crash(void)
{
    test_write("s.f90", "subroutine in_fortran\nopen(10, file='f.log')\nwrite(10, '(a)') 'kept'\nend");
    test_write_c_program(
        "void in_c(void) { fputs(\"kept\", fopen(\"c.log\", \"w\")); }\n"
        "void say(void) { printf(\"said\"); }\nvoid crash(void) { abort(); }",
        "<source file='s.f90'/><routine name='in_c' local='true'/><routine name='say'/>"
        "<routine name='in_fortran' language='fortran' local='true'/><routine name='crash' local='true'/>",
        "<node id='a' call='in_c()'/><node id='b' call='in_fortran()'/><node id='c' call='say()'/>"
        "<node id='d' call='crash()'/><arc from='a' to='b'/><arc from='b' to='c'/><arc from='c' to='d'/>");
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) run = run_thence("run p.thence %s", *pool);
        g_autoptr(Run) logs = run_shell("cat c.log f.log && rm c.log f.log");
        assert_status(run, 1, "SIGABRT");
        g_assert_cmpstr(run->output, ==, "said\n");
        g_assert_cmpstr(logs->output, ==, "keptkept\n");
    }
}

static void test_whole_lines(void)
{
    test_write_c_program(
        "void chatter(void) { for (int i = 0; i < 2000; i++) write(1, \"left \", 5), write(1, "
        "\"right\\n\", 6); }",
        "<routine name='chatter'/>",
        "<fan id='f' index='i' range='0:12'><node id='a' call='chatter()'/></fan>");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 12 * 2000; i++)
        g_string_append(expected, "left right\n");
    assert_program("", 0, expected->str);
}

static void test_one_thread_per_slot(void)
{
    static const char *const cases[][2] = {
        {"", "omp = 1\nblas = 1\n"},
        {"OMP_NUM_THREADS=3 OPENBLAS_NUM_THREADS=1", "omp = 3\nblas = 1\n"},
    };

    test_write_program(
        "<library name='gomp'/><library name='openblas'/>"
        "<arg name='omp' type='int32' intent='out'/><arg name='blas' type='int32' intent='out'/>"
        "<routine name='omp_get_max_threads' returns='int32'/><routine name='openblas_get_num_threads' "
        "returns='int32'/>",
        "<node id='a' call='omp = omp_get_max_threads()'/><node id='b' call='blas = "
        "openblas_get_num_threads()'/>");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command = g_strconcat(cases[i][0], " \"$THENCE\" run p.thence --hosts 2", NULL);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 0, NULL);
        g_assert_cmpstr(run->output, ==, cases[i][1]);
    }
}

static void test_awkward_environment(void)
{
    test_write_c_program("int f(void) { return 42; }",
                         "<arg name='x' type='int32' intent='out'/><routine name='f' returns='int32'/>",
                         "<node id='a' call='x = f()'/>");
    g_autoptr(Run) run =
        run_shell("long=$PWD/$(printf %0150d 0); mkdir $long; umask 077; ulimit -n $(ulimit -Hn);"
                  "env -u XDG_CACHE_HOME HOME=/dev/null/absent TMPDIR=$long PVM_TMP=/absent PVMSOCK=/absent "
                  "PVM_ROOT=/absent PVM_VMID=other \"$THENCE\" run p.thence --hosts 2 <&-");
    assert_status(run, 0, "^$");
    g_assert_cmpstr(run->output, ==, "x = 42\n");
}

/* With the installation moved, and as an ordinary user if this is root. */
static void test_installed(void)
{
    g_autoptr(Run) run = run_shell(
        "set -e; meson install --quiet --no-rebuild -C '" BUILD_DIR "' --destdir \"$PWD/staged\" >&2;"
        "mv \"$(dirname \"$(dirname \"$(find staged -path '*/bin/thence')\")\")\" 'moved here'; mkdir -m 777 "
        "home;"
        "[ $(id -u) != 0 ] || as_user='setpriv --reuid 65534 --regid 65534 --clear-groups';"
        "$as_user env -i ASAN_OPTIONS=detect_leaks=0 PATH=/usr/bin HOME=\"$PWD/home\" 'moved "
        "here/bin/thence' run 'moved here/share/thence/examples/first/first.thence' "
        "--set limit=1000 --hosts 2");
    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, "primes = 168\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_data("/signal/interrupt", GINT_TO_POINTER(SIGINT), test_signal);
    test_add_data("/signal/terminate", GINT_TO_POINTER(SIGTERM), test_signal);
    test_add_data("/signal/kill", GINT_TO_POINTER(SIGKILL), test_signal);
    test_add("/signal/all-terminated", test_all_terminated);
    test_add("/signal/files-of-a-killed-run", test_files_of_a_killed_run);
    test_add("/workers/idle-ones-killed", test_idle_workers_killed);
    test_add("/workers/orphans-are-reaped", test_orphans_are_reaped);
    test_add("/signal/killed-while-starting", test_killed_while_starting);
    test_add("/hosts/real-daemons", test_real_daemons);
    test_add("/workers/fortran-stop", test_fortran_stop);
    test_add("/workers/crash-ahead-of-order", test_crash_ahead_of_order);
    test_add("/workers/local-files-persist", test_local_files_persist);
    test_add("/workers/finished-output-survives-a-crash", test_finished_output_survives_a_crash);
    test_add("/workers/whole-lines", test_whole_lines);
    test_add("/workers/one-thread-per-slot", test_one_thread_per_slot);
    test_add("/setup/awkward-environment", test_awkward_environment);
    test_add("/setup/installed", test_installed);
    return g_test_run();
}
