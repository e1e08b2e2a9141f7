/* Backtraces, time limits, --debug, and saving a call to replay it. */
#include "support.h"

#define C_HEADERS "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
#define ONLY_WARNINGS "^(p.thence:2: warning: routine 'work' may change its arg [^\n]*\n)+$"
#define ARRAYS                                                                                               \
    "<arg name='a' type='float64' shape='3, 20'/><arg name='b' type='float64' shape='3, 20' intent='out'/>"
#define GRAPH                                                                                                \
    "<variable name='u' type='float64' shape='2, 3, 20' init='1.5'/>"                                        \
    "<loop id='f' index='i' range='k:k + 1'><node id='n' call='work(i, u[0], u[1])'/></loop>"

/* One routine with several faults, of which the arg k chooses one. C has its body from line 4 on. */
static void write_work(const char *language, const char *attributes, const char *code)
{
    const char *file = g_str_equal(language, "c") ? "s.c" : "s.f90";
    g_autofree char *source = g_strconcat(g_str_equal(language, "c") ? C_HEADERS : "", code, NULL);
    g_autofree char *declarations = g_strdup_printf(
        "<source file='%s'/><arg name='k' type='int32'/><routine name='work' language='%s' %s>"
        "<arg name='k' type='int32'/>" ARRAYS "</routine>",
        file, language, attributes);

    test_write(file, source);
    test_write_program(declarations, GRAPH);
}

/* A pattern for the whole of what is said is for a run that succeeds. */
static void assert_faults(const char *options, const char *const *patterns)
{
    for (int k = 0; patterns[k]; k++) {
        g_autoptr(Run) run = run_thence("run p.thence --set k=%d %s %s", k, options, test_pools[k % 3]);
        assert_status(run, patterns[k][0] == '^' ? 0 : 1, patterns[k]);
    }
}

static void test_backtrace(void)
{
    write_work("c", "",
               "static int peek(volatile int *p) { return *p; }\n"
               "__attribute__((noinline)) int deep(volatile int n) { return n < 0 ? 0 : deep(n + 1) % 7; }\n"
               "void work(int k, const double *a, double *b) {\n"
               "if (k == 0) b[0] = peek((int *)(long)k);\n"
               "if (k == 1) abort();\n"
               "if (k == 2) b[0] = deep(0);\n"
               "}");
    assert_faults(
        "", (const char *[]){"SIGSEGV[^\n]*\n  in peek \\(s.c:4\\)\n  called from work \\(s.c:7\\)\n$",
                             "SIGABRT[^\n]*\n  in abort \\(libc.so.6\\)\n  called from work \\(s.c:8\\)\n$",
                             "overflowed its stack of [^\n]*\n  in deep \\(s.c:5\\)\n$", NULL});
}

static void test_fortran_backtrace(void)
{
    write_work("fortran", "module='m'",
               "module m\ncontains\nsubroutine work(k, a, b)\nreal(8) :: a(:, :), b(:, :)\n"
               "b(1, 1) = int(a(1, 1)) / k\nend subroutine\nend module\n");
    assert_faults("", (const char *[]){"SIGFPE[^\n]*\n  in work \\(s.f90:5\\)\n$", NULL});
}

static void test_time_limit(void)
{
    write_work("c", "time-limit='0.2'",
               "void work(int k, const double *a, double *b) {\n"
               "if (k == 1) { sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0); }\n"
               "for (;;) pause();\n}");
    assert_faults(
        "", (const char *[]){"node 'n' \\(i = 0\\): routine 'work' ran past its time limit of 0.2 s on host "
                             "'[^\n]*\n  in pause \\(libc.so.6\\)\n  called from work \\(s.c:6\\)\n$",
                             "ran past its time limit of 0.2 s[^\n]*\n$", NULL});

    write_work("c", "time-limit='1000'", "void work(int k, const double *a, double *b) { usleep(100000); }");
    assert_faults("", (const char *[]){"^$", NULL});
    write_work("c", "time-limit='5 min'", "");
    g_autoptr(Run) check = run_thence("check p.thence");
    assert_status(check, 2, "p.thence:2: error: a time limit is a number of seconds");
}

static void test_debug_c(void)
{
    write_work("c", "",
               "void work(int k, double *a, double *b) {\n"
               "for (int i = 0; i < 60 + (k == 0); i++)\n"
               "if (k != 2 || i != 47) b[i] = k == 3 ? b[i] + 1 : 1;\n"
               "if (k == 1) a[25] = 0;\n"
               "if (k == 4) b[0] = k * 1000000000;\n}");
    assert_faults(
        "--debug",
        (const char *[]){"heap-buffer-overflow.*SIGABRT.*called from work \\(s.c:6\\)",
                         "node 'n' \\(i = 1\\): routine 'work' changed a\\[1, 5\\], which is of an 'in' arg",
                         "routine 'work' did not set b\\[2, 7\\], which is of an 'out' arg",
                         "did not set b\\[0, 0\\]", "s.c:8:\\d+: runtime error: signed integer overflow",
                         ONLY_WARNINGS, NULL});
}

static void test_debug_fortran(void)
{
    write_work("fortran", "",
               "subroutine work(k, a, b)\nreal(8) :: a(3, 20), b(3, 20)\nb = a\n"
               "if (k == 0) b(k + 4, 1) = 0\nif (k == 1) a(2, 6) = 0\nif (k == 2) k = 9\nend\n");
    assert_faults("--debug",
                  (const char *[]){"At line 4 of file .*s.f90.*Index '4' of dimension 1 of array 'b'",
                                   "changed a\\(2, 6\\), which", "changed k, which", ONLY_WARNINGS, NULL});
}

static void test_debug_gives_the_same_bits(void)
{
    g_autoptr(Run) plain = run_thence("run " SOURCE_DIR "/examples/heat/heat.thence --set n=9");
    g_autoptr(Run) debugged =
        run_thence("run " SOURCE_DIR "/examples/heat/heat.thence --set n=9 --debug --hosts 2");

    assert_status(debugged, 0, "^$");
    g_assert_cmpstr(debugged->output, ==, plain->output);
}

/* The call has spoilt its `inout` by the time that it crashes, and its inputs were made on several hosts. */
static void test_replay(void)
{
    test_write("s.f90", "subroutine row(i, a)\nreal(8) :: a(20)\na = [(100 * i + j, j = 1, 20)]\nend\n"
                        "subroutine work(k, label, a, b)\ncharacter(*) label\nreal(8) :: a(3, 20), b(5)\n"
                        "a = 0\nb = 0\ncall abort\nend\n");
    test_write_program(
        "<source file='s.f90'/><routine name='row' language='fortran'><arg name='i' type='int32'/>"
        "<arg name='a' type='float64' shape='20' intent='out'/></routine>"
        "<routine name='work' language='fortran'><arg name='k' type='int32'/><arg name='label' "
        "type='string'/>"
        "<arg name='a' type='float64' shape='3, 20' intent='inout'/><arg name='b' type='float64' shape='5' "
        "intent='out'/>"
        "</routine>",
        "<variable name='u' type='float64' shape='3, 20' init='7'/><variable name='v' type='float64' "
        "shape='5'/>"
        "<fan id='f' index='i' range='0:2'><node id='r' call='row(i, u[i])'/></fan>"
        "<node id='w' call=\"work(42, '5% b', u, v)\"/><arc from='f' to='w'/>");
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) run =
            run_thence("run p.thence --save-call 'the call' --schedule round-robin %s", *pool);
        assert_status(run, 1, "Debug it with: thence replay 'the call'\n$");
        assert_shell(
            "/usr/bin/python3 -c \"import numpy; a = numpy.load('the call/a.npy'); "
            "assert (a[:, 4] == [5, 105, 7]).all() and a.shape == (3, 20)\" && mv 'the call'/a.npy kept.npy");
    }

    assert_shell("mv kept.npy 'the call'/a.npy");
    g_autoptr(Run) replay =
        run_thence("replay 'the call' -- -nx -batch -ex 'print a(2, 5)' -ex 'print label' "
                   "-ex continue -ex backtrace");
    assert_status(replay, 0, "^Replaying the call of node 'w'");
    assert_matches(replay->output, "work \\(k=42.*\\$1 = 105\n\\$2 = '5% b'\n.*SIGABRT.*work .*s.f90:10");

    g_autoptr(Run) crowded = run_thence("run p.thence --save-call .");
    assert_status(crowded, 2, "it has other files in it");
    g_autoptr(Run) missing = run_thence("replay .");
    assert_status(missing, 2, "^./call.ini: error: No such file");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    /* The routines' findings are to be seen, not logged as Thence's own. */
    g_unsetenv("ASAN_OPTIONS");
    g_unsetenv("DEBUGINFOD_URLS");
    test_add("/debugging/backtrace", test_backtrace);
    test_add("/debugging/fortran-backtrace", test_fortran_backtrace);
    test_add("/debugging/time-limit", test_time_limit);
    test_add("/debugging/c", test_debug_c);
    test_add("/debugging/fortran", test_debug_fortran);
    test_add("/debugging/same-bits", test_debug_gives_the_same_bits);
    test_add("/debugging/replay", test_replay);
    return g_test_run();
}
