/* A run among awkward files: odd paths, full disks, inputs past their limits, and other runs. */
#include "support.h"

#define COPY                                                                                                 \
    "<arg name='n' type='int32'/><arg name='a' type='float64' shape='n' intent='inout'/>"                    \
    "<arg name='k' type='int8' intent='out'/>"

/* The sanitizer reserves terabytes of addresses, so it has to apply the cap itself. */
#ifdef __SANITIZE_ADDRESS__
#define CAP_MEMORY "ASAN_OPTIONS=$ASAN_OPTIONS:allocator_may_return_null=1:max_allocation_size_mb=300"
#else
#define CAP_MEMORY "ulimit -v 300000"
#endif

static void test_odd_paths(void)
{
    test_write("k.h", "#define K 2\n");
    test_write("it's \"é\" $x.c", "#include \"k.h\"\ndouble f(double x) { return K * x; }\n");
    test_write_program("<source file='it&apos;s \"é\" $x.c'/><arg name='a' type='float64' intent='inout'/>"
                       "<routine name='f' returns='float64'><arg name='x' type='float64'/></routine>",
                       "<node id='n' call='a = f(a)'/>");
    test_write("p.pool",
               "<pool version='1'><host name='a' virtual='true'/><host name='b' virtual='true'/></pool>");
    /* The directory's name ends in an é of Latin-1, and is short enough to be used as TMPDIR. */
    g_autoptr(Run) run = run_shell(
        "set -e; source=$(echo *.c); d=$PWD/$(printf '\\047 \"\\351'); mkdir \"$d\"; mv *.* \"$d\"; cd "
        "\"$d\"\n"
        "export TMPDIR=\"$d\" XDG_CACHE_HOME=\"$d\"; p=\"$d/$source\"; echo 3 >\"$p.csv\"\n"
        "for k in 2 5; do\n"
        "  echo \"#define K $k\" >k.h\n"
        "  \"$THENCE\" run \"$d/p.thence\" --pool \"$d/p.pool\" --in \"a=$p.csv\" --out \"a=$p.csv\" --trace "
        "\"$p.trace\"\n"
        "done\n"
        "cat \"$p.csv\"; \"$THENCE\" trace summary \"$p.trace\" >/dev/null");

    assert_status(run, 0, "^$");
    g_assert_cmpstr(run->output, ==, "30.0\n");
}

static void test_refusals_under_a_cap(void)
{
    static const char *const cases[][3] = {
        {"truncate -s 8G p.thence", "", "larger than the limit of 64 MiB"},
        {"truncate -s 8G a.csv", "--in a=a.csv", "a.csv: error: it does not fit in memory"},
        {"{ yes 1 | head -n 10000 | tee rows | tr '\\n' ,; echo; cat rows; } >a.csv", "--in a=a.csv",
         "a.csv: error: .*\\(10001, 10000\\) does not fit in memory"},
        {"yes a | head -n 2000 >a.csv", "--in a=a.csv", "a.csv:1001: error: .*not a number"},
        {"printf '\\223NUMPY\\1\\0\\166\\0%-118s' \"{'descr': '<f8', 'fortran_order': False, 'shape': "
         "(1073741824,)}\" >a.npy; truncate -s +8G a.npy",
         "--in a=a.npy", "output 'a': .*does not fit in memory\n.*goes to a .npy"},
        {"yes '' | head -c 2000000 >hosts", "--pool hosts", "limit of 1 MiB"},
        {"seq 10000 >hosts", "--pool hosts", "hosts:257: error: .*at most 256 hosts"},
        {"sed -i \"s/shape='n'/shape='n$(yes ,n | head -n 50000 | tr -d '\\n')'/\" p.thence", "",
         "p.thence:2: error: the list has more than 2000 items"},
        {"echo 1 >a.csv; sed -i \"s/type='int8'/& shape='n * 9000000000'/\" p.thence", "--in a=a.csv",
         "p.thence:2: error: output 'k': .*does not fit in memory"},
        {"echo 1 >a.csv; sed -i \"s/<arg name='k' \\(.*\\)\\/>/<arg name='j' \\1 shape='160000000'\\/>"
         "<arg name='k' \\1 shape='160000000'\\/>/\" p.thence",
         "--in a=a.csv", "output 'k' does not fit in memory beside"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command =
            g_strdup_printf("rm -f a.*; %s; " CAP_MEMORY "; ulimit -t 20; \"$THENCE\" run p.thence %s",
                            cases[i][0], cases[i][1]);
        test_write_program(COPY, "");
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 2, cases[i][2]);
    }
}

static void test_empty_table(void)
{
    test_write_program(COPY, "");
    test_write("a.csv", "");
    g_autoptr(Run) run = run_thence("run p.thence --serial --in a=a.csv");

    assert_status(run, 0, "^a.csv: warning: it holds no numbers\n$");
    g_assert_cmpstr(run->output, ==, "a = []\nk = 0\n");
}

/* In a user namespace with no one mapped, even root is bound by permissions. */
static void test_unwritable_outputs(void)
{
    static const char *const cases[][2] = {
        {"locked/a.csv", "Permission denied"},   {"read-only.csv", "Permission denied"},
        {"directory.csv", "Is a directory"},     {"dangling.csv", "No such file"},
        {"loop.csv", "Too many levels of symb"}, {"/proc/a.csv", "cannot write it"},
    };
    g_autoptr(Run) setup =
        run_shell("mkdir -m 555 locked; mkdir directory.csv; echo 1 >read-only.csv; chmod 444 "
                  "read-only.csv; ln -s absent/a.csv dangling.csv; ln -s loop.csv loop.csv");

    assert_status(setup, 0, NULL);
    test_write_program(COPY, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command = g_strconcat(
            "unshare --user \"$THENCE\" run p.thence --in a=read-only.csv --out a=", cases[i][0], NULL);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 2, cases[i][1]);
        g_assert_true(g_str_has_prefix(run->errors, cases[i][0]));
    }
}

static void test_outputs_through_links(void)
{
    test_write_program(COPY, "");
    test_write("in.csv", "1,2,3\n");
    g_autoptr(Run) run = run_shell("set -e; mkdir d; ln -s new.csv d/a.csv; ln -s /dev/stdout k.csv\n"
                                   "\"$THENCE\" run p.thence --serial --in a=in.csv --out a=d/a.csv --out "
                                   "k=k.csv; cat d/new.csv; ls -AF d");

    assert_status(run, 0, "^$");
    g_assert_cmpstr(run->output, ==, "0\n1.0\n2.0\n3.0\na.csv@\nnew.csv\n");
}

/* The first output fits, but must not be replaced unless the second is. */
static void test_full_disk(void)
{
    test_write_program("<arg name='k' type='int8' intent='out'/><arg name='a' type='int8' shape='500000' "
                       "intent='out'/>",
                       "");
    g_autoptr(Run) run = run_with_small_disk(
        "echo old | tee small/k.csv small/a.csv >small/a.npy\n"
        "for pages in 0 3; do for a in a.csv a.npy; do\n"
        "  leave $pages; \"$THENCE\" run p.thence --serial --out k=small/k.csv --out a=small/$a; echo $?\n"
        "done; done\n"
        "cd small; cat k.csv a.*; ls -A");

    assert_status(run, 0, "^(small/[ka]\\.\\w+: error: [^\n]*: No space left on device\n){4}$");
    g_assert_cmpstr(run->output, ==, "2\n2\n2\n2\nold\nold\nold\na.csv\na.npy\nfill\nk.csv\n");
}

#define SHOW_RESCUED                                                                                         \
    "/usr/bin/python3 -c 'import glob, numpy; "                                                              \
    "print(numpy.load(glob.glob(\"thence-results-*/a.npy\")[0]).sum())'"

/* How long these numbers are as text shows only when they have been computed. */
static void test_disk_full_at_the_end(void)
{
    test_write_program("<arg name='a' type='int64' shape='5000' intent='out'/>",
                       "<node id='n' call='a = 1000000000000'/>");
    g_autoptr(Run) run =
        run_with_small_disk("echo old >small/a.csv; leave 5\n"
                            "\"$THENCE\" run p.thence --serial --out a=small/a.csv; echo $?\n"
                            "cat small/a.csv; ls -A small; " SHOW_RESCUED);

    assert_status(run, 0, "No space left on device\n  The results have been saved in /.*/thence-results-");
    g_assert_cmpstr(run->output, ==, "1\nold\na.csv\nfill\n5000000000000000\n");
}

/* Status 1 means that no file was replaced. */
static void test_standard_output_lost(void)
{
    static const char *const redirections[] = {">/dev/full", ">&5"};

    test_write_program(
        "<arg name='k' type='int8' intent='out'/><arg name='a' type='int8' shape='3' intent='out'/>",
        "<node id='n' call='a = 2'/>");
    for (size_t i = 0; i < G_N_ELEMENTS(redirections); i++) {
        g_autofree char *command =
            g_strdup_printf("mkfifo closed; true <closed & exec 5>closed; wait; echo old >a.csv\n"
                            "\"$THENCE\" run p.thence --out a=a.csv %s; echo $?\n"
                            "cat a.csv; " SHOW_RESCUED "; rm -r closed thence-results-*",
                            redirections[i]);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 0, "cannot write the output: .*\n  The results have been saved in ");
        g_assert_cmpstr(run->output, ==, "1\nold\n6\n");
    }
}

static void test_full_scratch_space(void)
{
    test_write("s.c", "int f(void) { return 42; }");
    test_write_program(
        "<source file='s.c'/><arg name='x' type='int32' intent='out'/><routine name='f' returns='int32'/>",
        "<node id='a' call='x = f()'/>");
    g_autoptr(Run) run = run_with_small_disk("cached() { XDG_CACHE_HOME=$PWD/small \"$THENCE\" \"$@\"; }\n"
                                             "leave 0; cached build p.thence; echo $?\n"
                                             "rm small/fill; cached build p.thence\n"
                                             "mount --bind small /dev/shm; export TMPDIR=$PWD/small\n"
                                             "leave 1; cached run p.thence --hosts 2");

    assert_status(run, 0, "No space left on device");
    g_assert_cmpstr(run->output, ==, "2\nx = 42\n");
}

#define N_RUNS 16

/* Each run waits in a call until all have come that far, and then has arrays cross between its hosts. */
static void test_sixteen_runs_at_once(void)
{
    Run *runs[N_RUNS];

    test_write("s.c",
               "#include <stdio.h>\n#include <sys/stat.h>\n#include <unistd.h>\n"
               "void meet(int run) {\n"
               "    char name[20];\n"
               "    sprintf(name, \"met-%d\", run);\n"
               "    mkdir(name, 0700);\n"
               "    for (alarm(100); access(\"all-met\", F_OK) != 0;) usleep(10000);\n"
               "}\n"
               "void fill(int value, int *row) { for (int i = 0; i < 1000; i++) row[i] = value; }\n"
               "int total(int *a) { int s = 0; for (int i = 0; i < 6000; i++) s += a[i]; return s; }\n");
    test_write_program(
        "<source file='s.c'/><arg name='run' type='int32'/><arg name='s' type='int32' intent='out'/>"
        "<routine name='meet' local='true'><arg name='run' type='int32'/></routine>"
        "<routine name='fill'><arg name='value' type='int32'/>"
        "<arg name='row' type='int32' shape='1000' intent='out'/></routine>"
        "<routine name='total' returns='int32'><arg name='a' type='int32' shape='6, 1000'/></routine>",
        "<variable name='a' type='int32' shape='6, 1000'/><node id='m' call='meet(run)'/>"
        "<fan id='f' index='i' range='0:6'><node id='n' call='fill(run + i, a[i])'/></fan>"
        "<node id='t' call='s = total(a)'/><arc from='m' to='f'/><arc from='f' to='t'/>");
    for (int i = 0; i < N_RUNS; i++)
        runs[i] = run_start("run p.thence --hosts 2 --slots 1 --schedule round-robin --json --set run=%d", i);
    for (int i = 0; i < N_RUNS; i++) {
        g_autofree char *name = g_strdup_printf("met-%d", i);
        await_file(name);
    }
    test_write("all-met", "");

    for (int i = 0; i < N_RUNS; i++) {
        g_autoptr(Run) run = runs[i];
        run_finish(run);
        assert_status(run, 0, "^$");
        g_assert_cmpint(run_integer(run, "outputs.s"), ==, 6000 * i + 15000);
        g_assert_cmpint(run_integer(run, "bytes_between_hosts"), >, 0);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/files/odd-paths", test_odd_paths);
    test_add("/files/refusals-under-a-cap", test_refusals_under_a_cap);
    test_add("/files/empty-table", test_empty_table);
    test_add("/files/unwritable-outputs", test_unwritable_outputs);
    test_add("/files/outputs-through-links", test_outputs_through_links);
    test_add("/files/full-disk", test_full_disk);
    test_add("/files/disk-full-at-the-end", test_disk_full_at_the_end);
    test_add("/files/standard-output-lost", test_standard_output_lost);
    test_add("/files/full-scratch-space", test_full_scratch_space);
    test_add("/files/sixteen-runs-at-once", test_sixteen_runs_at_once);
    return g_test_run();
}
