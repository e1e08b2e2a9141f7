/* Shell routines, and calls that fail. */
#include "support.h"

static void write_script(const char *declarations, const char *attributes, const char *args,
                         const char *script, const char *graph)
{
    g_autofree char *all = g_strdup_printf(
        "%s<routine name='s' language='shell' %s>%s\n<script><![CDATA[%s]]></script></routine>", declarations,
        attributes, args, script);
    test_write_program(all, graph);
}

static void test_arguments(void)
{
    write_script("<attach file='tools/add'/><arg name='t' type='string' intent='inout' default='$(a) \"b'/>"
                 "<arg name='m' type='float64' shape='2, 2' intent='inout' default='[[1, 0.1], [3, 4]]'/>"
                 "<arg name='v' type='int32' shape='*' intent='out'/><arg name='w' type='string' shape='*' "
                 "intent='out'/>"
                 "<arg name='l' type='string' shape='2' default='[\"a b\", \"c\\nd\"]'/><arg name='r' "
                 "type='float64' intent='out'/>",
                 "returns='float64'",
                 "<arg name='x' type='float32'/><arg name='l' type='string' shape='*'/><arg name='t' "
                 "type='string' intent='inout'/>"
                 "<arg name='m' type='float64' shape='2, 2' intent='inout'/><arg name='v' type='int32' "
                 "shape='*' intent='out'/>"
                 "<arg name='w' type='string' shape='*' intent='out'/>",
                 "\n    cat >>\"$t\" <<END\n    ${#l[@]}\n    END\n    tac \"$m\" >m; cp m \"$m\"\n    seq 5 "
                 "7 >\"$v\"\n"
                 "    printf '%s\\n' \"${l[@]}\" >\"$w\"\n    tools/add\n",
                 "<node id='a' call='r = s(0.1, l, t, m, v, w)'/>");
    assert_shell("mkdir tools && printf '#!/bin/sh\necho ${x}e1\n' >tools/add && chmod +x tools/add");
    assert_program("", 0,
                   "t = $(a) \"b\n2\nm = [[3.0, 4.0], [1.0, 0.1]]\nv = [5, 6, 7]\nw = [\"a b\", \"c\", "
                   "\"d\"]\nr = 1.0\n");
}

static void test_npy(void)
{
    write_script(
        "<arg name='a' type='int16' shape='1, 2, 2' default='[[[1, 2], [3, 4]]]'/>"
        "<arg name='b' type='complex128' shape='2, 2, 1' intent='out'/>",
        "",
        "<arg name='a' type='int16' shape='*, *, *' suffix='.npy'/>"
        "<arg name='b' type='complex128' shape='*, *, *' intent='out' suffix='.npy'/>",
        "python3 -c 'import numpy, sys; numpy.save(sys.argv[2], numpy.load(sys.argv[1]).T)' \"$a\" \"$b\"",
        "<node id='a' call='s(a, b)'/>");
    assert_program("", 0, "b = [[[(1.0+0.0j)], [(3.0+0.0j)]], [[(2.0+0.0j)], [(4.0+0.0j)]]]\n");
}

static void test_bad_outputs(void)
{
    static const char *const cases[][2] = {
        {"echo no luck; echo 1 2 >$v; : >$f",
         "wrote \"no luck\" for its result: column 1: 'no' is not a number\n"},
        {"echo 1 2 >$v; : >$f", "wrote \"\" for its result: it holds no number"},
        {"echo 1.5; echo 1 2 >$v; : >$f", "wrote \"1.5\" for its result: column 1: 1.5 is a real"},
        {"echo 1; seq 3 >$v; : >$f",
         "wrote \"1\\\\n2\\\\n3\" for arg 'v': it has shape \\(3\\), and \\(2\\) is wanted"},
        {"echo 1; echo 1 2 >$v", "did not make the file of arg 'f'"},
        {"echo 1; echo 1 2 >$v; mkfifo $f", "out/f: it is neither a file nor a directory"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_script(
            "<arg name='r' type='int32' intent='out'/>", "returns='int32'",
            "<arg name='v' type='int32' shape='2' intent='out'/><arg name='f' type='file' intent='out'/>",
            cases[i][0],
            "<variable name='v' type='int32' shape='2'/><variable name='f' type='file'/><node id='a' call='r "
            "= s(v, f)'/>");
        g_autoptr(Run) run = run_thence("run p.thence");
        assert_status(run, 1, cases[i][1]);
    }
}

static void test_words_above_a_number(void)
{
    write_script("<arg name='r' type='int32' intent='out'/>", "returns='int32'", "",
                 "echo did not converge; echo 0", "<node id='a' call='r = s()'/>");
    g_autoptr(Run) run = run_thence("run p.thence");
    assert_status(run, 0, "warning: .*is left out: did not converge\n");

    write_script("<arg name='r' type='int32' intent='out'/>", "returns='int32'", "",
                 "echo '# note'; echo; echo 0; echo", "<node id='a' call='r = s()'/>");
    g_autoptr(Run) quiet = run_thence("run p.thence");
    assert_status(quiet, 0, "^$");
}

static void test_status(void)
{
    write_script("", "", "", "echo kept >deck\necho why >&2\nfalse | cat\necho never",
                 "<node id='a' call='s()'/>");
    g_autoptr(Run) run = run_thence("run p.thence --hosts 2");
    assert_status(run, 1,
                  "routine 's' ended with status 1 on host '.*'\n  why\n  p.thence:5: statuses 1 0 from the "
                  "pipeline into: cat\n  "
                  "Its directory is kept");
    g_autofree char *check = g_strdup_printf("grep kept %s/deck", g_strchomp(strrchr(run->errors, ' ')));
    assert_shell(check);
}

static void test_time_limit(void)
{
    write_script(
        "<arg name='bad' type='logical' intent='out'/><routine name='look' language='shell' local='true'>"
        "<script>for pid in $(cat pids); do [ ! -e /proc/$pid ]; done</script></routine>",
        "time-limit='0.5' local='true'", "",
        "setsid sleep 100 & echo $! >pids; (sleep 100 & echo $! >>pids); sleep 100",
        "<node id='a' call='s()' failed='bad'/><node id='b' call='look()'/><arc from='a' to='b'/>");
    assert_program("", 0, "bad = 1\n");
}

static void test_checking(void)
{
    static const char *const cases[][3] = {
        {"", "<arg name='PATH' type='string'/>", "the shell treats the variable 'PATH' specially"},
        {"", "<arg name='IFS' type='int32'/>", "the shell treats the variable 'IFS' specially"},
        {"", "<arg name='o' type='object'/>", "only a Python routine can have an object"},
        {"", "<arg name='f' type='file' intent='out' suffix='/../x'/>", "a suffix cannot have a '/'"},
        {"", "<arg name='a' type='int32' shape='1, 1, 1'/>", "give the arg suffix=\".npy\""},
        {"local='true' retries='1'", "", "must not run twice"},
        {"retries='many'", "", "retries is a whole number"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_script("", cases[i][0], cases[i][1], "touch ran", "");
        g_autoptr(Run) run = run_thence("check p.thence");
        assert_status(run, 2, cases[i][2]);
    }
    write_script("<attach file='a/../../x'/>", "", "", "true", "");
    g_autoptr(Run) run = run_thence("check p.thence");
    assert_status(run, 2, "an attachment must lie within");
}

/* The arrays are large enough to be worked on in place. */
static void test_retries(void)
{
    test_write_c_program(
        "void bump(double *a) { a[0] += 1; if (mkdir(\"1\", 0777) == 0 || mkdir(\"2\", 0777) == 0) abort(); "
        "}\n"
        "void start(double *a) { rmdir(\"1\"); rmdir(\"2\"); memset(a, 0, 8000); }",
        "<arg name='x' type='float64' intent='out'/><flags value='-include sys/stat.h -include unistd.h'/>"
        "<routine name='start'><arg name='a' type='float64' shape='1000' intent='out'/></routine>"
        "<routine name='bump' retries='2'><arg name='a' type='float64' shape='1000' "
        "intent='inout'/></routine>",
        "<variable name='a' type='float64' shape='1000'/><node id='a' call='start(a)'/><node id='b' "
        "call='bump(a)'/>"
        "<node id='c' call='x = sum(a)'/><arc from='a' to='b'/><arc from='b' to='c'/>");
    assert_program("--trace t", 0, "x = 1.0\n");
    assert_shell("$THENCE trace summary t --json | grep '\"calls\": 2' && sed -i "
                 "\"s/retries='2'/retries='1'/\" p.thence");
    assert_program("", 1, "routine 'bump' was killed by SIGABRT");
}

static void test_retry_elsewhere(void)
{
    write_script("<arg name='log' type='string'/>", "retries='1'", "<arg name='log' type='string'/>",
                 "echo $THENCE_HOST >>\"$log\"; [ $(wc -l <\"$log\") = 2 ]", "<node id='a' call='s(log)'/>");
    assert_shell("$THENCE run p.thence --hosts 2 --set log=$PWD/log && [ $(sort -u log | wc -l) = 2 ]");
}

static void test_taken_failures(void)
{
    test_write_c_program(
        "double f(int i, double *a, int *b, float *c) { a[0] = a[999] = b[1] = c[999] = 9; if (i % 2) "
        "exit(3); return i; }",
        "<arg name='y' type='float64' shape='4' intent='out'/><arg name='z' type='float64' shape='4, 3' "
        "intent='out'/>"
        "<arg name='bad' type='uint8' shape='4' intent='out'/>"
        "<routine name='f' returns='float64' pure='true'><arg name='i' type='int32'/>"
        "<arg name='a' type='float64' shape='1000' intent='inout'/><arg name='b' type='int32' shape='2' "
        "intent='out'/>"
        "<arg name='c' type='float32' shape='1000' intent='out'/></routine>",
        "<fan id='e' index='i' range='0:4'><variable name='a' type='float64' shape='1000' init='5'/>"
        "<variable name='b' type='int32' shape='2' init='5'/><variable name='c' type='float32' shape='1000'/>"
        "<node id='n' call='y[i] = f(i, a, b, c)' failed='bad[i]'/><node id='p' call='z[i, 0] = a[999]'/>"
        "<node id='q' call='z[i, 1] = b[1]'/><node id='r' call='z[i, 2] = c[999]'/>"
        "<arc from='n' to='p'/><arc from='n' to='q'/><arc from='n' to='r'/></fan>");
    assert_program(
        "", 0,
        "y = [0.0, nan, 2.0, nan]\nz = [[9.0, 9.0, 9.0], [5.0, 0.0, nan], [9.0, 9.0, 9.0], [5.0, 0.0, nan]]\n"
        "bad = [0, 1, 0, 1]\n");
    g_autoptr(Run) run = run_thence("run p.thence --json --hosts 2");
    assert_status(run, 0,
                  "2 calls failed, and the run went on\n  node 'n' \\(i = 1\\): routine 'f' called exit");
    g_assert_cmpint(run_integer(run, "failures.1.indices.0"), ==, 3);
}

static void test_races_are_not_taken(void)
{
    write_script("<arg name='bad' type='int32' shape='2' intent='out'/>", "", "", "true",
                 "<fan id='f' index='i' range='0:4'><node id='a' call='s()' failed='bad[i / 2]'/></fan>");
    assert_program("--keep-going", 1, "race");
}

/* More fail, and more wait for them, than the window holds. */
static void test_keep_going(void)
{
    test_write("m.py", "import os\ndef f(i):\n    return 1 // (i % 3)\n"
                       "def log(i):\n    with open('log', 'a') as file:\n        print(i, file=file)\n");
    test_write_program(
        "<source file='m.py'/><routine name='f' language='python' returns='int32' pure='true'><arg name='i' "
        "type='int32'/></routine>"
        "<routine name='log' language='python'><arg name='i' type='int32'/></routine>",
        "<fan id='e' index='i' range='0:4500'><variable name='x' type='int32'/><node id='a' call='x = f(i)'/>"
        "<if id='b' test='x >= 0'><then><node id='c' call='log(i)'/></then></if><node id='d' call='log(-1)'/>"
        "<arc from='a' to='b'/><arc from='a' to='d'/></fan><node id='z' call='log(-2)'/><arc from='e' "
        "to='z'/>");
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) run = run_thence("run p.thence --keep-going %s", *pool);
        assert_status(run, 1, "\\(i = 4497\\): routine 'f' raised");
        assert_matches(run->errors, "error: 1500 calls failed");
        assert_shell("[ $(grep -c '^[0-9]' log) = 3000 ] && [ $(grep -c '^-1' log) = 3000 ] && ! grep -e -2 "
                     "log && rm log");
    }
}

static void test_replay(void)
{
    write_script("<attach file='extra'/><arg name='f' type='file' default='data'/>", "",
                 "<arg name='f' type='file'/><arg name='t' type='string'/>"
                 "<arg name='v' type='int32' shape='*' intent='out'/>",
                 "cat \"$f\" extra; echo \"$t\"; exit 3",
                 "<variable name='v' type='int32' shape='*'/><node id='a' call='s(f, name(f), v)'/>");
    assert_shell(
        "echo one >data; echo two >extra; ! $THENCE run p.thence --hosts 2 --save-call saved && rm data");
    g_autoptr(Run) run = run_thence("replay saved");
    assert_status(run, 1, "\\+ exit 3");
    g_assert_cmpstr(run->output, ==, "one\ntwo\ndata\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/scripts/arguments", test_arguments);
    test_add("/scripts/npy", test_npy);
    test_add("/scripts/bad-outputs", test_bad_outputs);
    test_add("/scripts/words-above-a-number", test_words_above_a_number);
    test_add("/scripts/status", test_status);
    test_add("/scripts/time-limit", test_time_limit);
    test_add("/scripts/checking", test_checking);
    test_add("/scripts/replay", test_replay);
    test_add("/failures/retries", test_retries);
    test_add("/failures/retry-elsewhere", test_retry_elsewhere);
    test_add("/failures/taken", test_taken_failures);
    test_add("/failures/races-are-not-taken", test_races_are_not_taken);
    test_add("/failures/keep-going", test_keep_going);
    return g_test_run();
}
