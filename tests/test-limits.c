/* Under the limits that a shell or a batch system sets, a run has what there is, or names the limit. */
#include "support.h"

/* `use` takes that many MiB of the stack, of the heap or of a file. */
static void write_user(const char *body)
{
    g_autofree char *code = g_strdup_printf("#include <string.h>\nint use(long bytes) { %s }", body);

    test_write_c_program(code,
                         "<arg name='mib' type='int64'/><arg name='x' type='int32' intent='out'/>"
                         "<routine name='use' returns='int32'><arg name='bytes' type='int64'/></routine>",
                         "<node id='n' call='x = use(mib * 1048576)'/>");
    assert_shell("\"$THENCE\" build p.thence");
}

static void assert_under(const char *limit, const char *options, int status, const char *pattern)
{
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autofree char *command =
            g_strdup_printf("%s; \"$THENCE\" run p.thence %s %s", limit, options, *pool);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, status, pattern);
        g_assert_cmpstr(run->output, ==, status == 0 ? "x = 1\n" : "");
    }
}

static void test_stack(void)
{
    write_user("volatile char a[bytes]; a[0] = 1; return a[0];");
    assert_under("ulimit -S -s 8192", "--set mib=100", 0, "^$");
    assert_under("ulimit -s 8192", "--set mib=100", 1,
                 "routine 'use' overflowed its stack of 8.0.MiB.*ulimit -s");
}

static void test_file_size(void)
{
    write_user("FILE *f = fopen(\"f\", \"w\"); fseek(f, bytes, SEEK_SET); fputc(0, f); return !fclose(f);");
    assert_under("ulimit -f 100000", "--set mib=1", 0, "^$");
    assert_under("ulimit -f 100000", "--set mib=200", 1, "routine 'use' was killed by SIGXFSZ.*'ulimit -f'");

    test_write_program("<arg name='a' type='int8' shape='200000000' intent='out'/>",
                       "<node id='n' call='a = 1'/>");
    assert_under("ulimit -f 100000", "--out a=a.npy", 2, "a.npy: error: .*'ulimit -f'");
}

static void test_shared_memory_as_a_file(void)
{
    test_write_c_program(
        "int f(char *a) { return a[0] = 1; }",
        "<arg name='x' type='int32' intent='out'/><routine name='f' returns='int32'>"
        "<arg name='a' type='int8' shape='*' intent='inout'/></routine>",
        "<variable name='a' type='int8' shape='200000000' init='0'/><node id='n' call='x = f(a)'/>");
    g_autoptr(Run) run = run_shell("ulimit -f 100000; \"$THENCE\" run p.thence --hosts 2");
    assert_status(run, 1, "has no room for its arrays.*'ulimit -f'");
}

static void test_open_files(void)
{
    write_user("return 1;");
    assert_under("ulimit -S -n 20", "--set mib=0", 0, "^$");
    for (int limit = 12; limit < 80; limit += 8) {
        g_autofree char *command =
            g_strdup_printf("ulimit -n %d; \"$THENCE\" run p.thence --set mib=0 --hosts 4 --slots 4", limit);
        g_autoptr(Run) run = run_shell(command);
        assert_matches(run->errors, run->status == 0 ? "^$" : "'ulimit -n'");
    }
}

/* The limit counts the processes of a user namespace, but does not bind the machine's root. */
static void test_processes_allowed(void)
{
    write_user("return 1;");
    for (int limit = 2; limit < 30; limit += 3) {
        g_autofree char *command = g_strdup_printf("chmod -R a+rwX . \"$TMPDIR\" \"$XDG_CACHE_HOME\"\n"
                                                   "%s unshare --user --map-current-user prlimit --nproc=%d "
                                                   "\"$THENCE\" run p.thence --set mib=0 --hosts 2 --slots 2",
                                                   geteuid() == 0 ? "setpriv --reuid=65534" : "", limit);
        g_autoptr(Run) run = run_shell(command);
        assert_matches(run->errors, run->status == 0 && limit > 2 ? "" : "'ulimit -u'");
    }
}

static void test_address_space(void)
{
    write_user("char *volatile p = malloc(bytes); return p != 0;");
    assert_under("ulimit -v 2097152", "--set mib=1500", 0, "^$");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/limits/stack", test_stack);
    test_add("/limits/file-size", test_file_size);
    test_add("/limits/shared-memory-as-a-file", test_shared_memory_as_a_file);
    test_add("/limits/open-files", test_open_files);
    /* The sanitizers reserve terabytes of addresses, and start threads of their own. */
    if (!TEST_IS_BRIEF) {
        test_add("/limits/processes", test_processes_allowed);
        test_add("/limits/address-space", test_address_space);
    }
    return g_test_run();
}
