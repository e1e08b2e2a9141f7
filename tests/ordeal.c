#include "ordeal.h"

#include <signal.h>

static char *digest_outputs(void)
{
    g_autoptr(Run) run = run_shell("cat u.npy sums.npy | cksum && rm u.npy sums.npy");

    assert_status(run, 0, "^$");
    return g_steal_pointer(&run->output);
}

static const char *right_digest(void)
{
    static char *digest;

    if (!digest) {
        g_autoptr(Run) serial = run_thence(ORDEAL " --serial --set nap=0");
        assert_status(serial, 0, "^$");
        digest = digest_outputs();
    }
    return digest;
}

void ordeal_write(bool is_local)
{
    g_autofree char *text = test_read(SOURCE_DIR "/tests/ordeal/ordeal.thence");
    g_autofree char *routines = test_read(SOURCE_DIR "/tests/ordeal/routines.c");
    g_autoptr(GString) program = g_string_new(text);

    if (is_local)
        g_string_replace(program, "local=\"false\"", "local=\"true\"", 1);
    test_write("ordeal.thence", program->str);
    test_write("routines.c", routines);
    right_digest();
}

void ordeal_assert_result(const Run *run)
{
    assert_status(run, 0, NULL);
    g_autofree char *digest = digest_outputs();
    g_assert_cmpstr(digest, ==, right_digest());
}

void ordeal_assert_log(void)
{
    g_autofree char *log = test_read("log");
    g_autoptr(GString) expected = g_string_new(NULL);

    for (int turn = 0; turn < ORDEAL_TURNS; turn++)
        g_string_append_printf(expected, "%d\n", turn);
    g_assert_cmpstr(log, ==, expected->str);
}

void await_work_on(const char *host)
{
    g_autofree char *mark = g_strconcat("ran-on-", host, NULL);

    remove(mark);
    await_file(mark);
}

void await_text(const char *path, const char *text)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;

    for (await_file(path);; g_usleep(2000)) {
        g_autofree char *contents = test_read(path);
        if (strstr(contents, text))
            return;
        if (g_get_monotonic_time() > deadline)
            g_error("no \"%s\" in %s:\n%s", text, path, contents);
    }
}

pid_t find_daemon(int host)
{
    g_autofree char *pattern = g_strdup_printf("^\\S*pvmd\n(.*\n)?-n127.0.0.%d\n", host + 1);
    g_autoptr(GArray) pids = test_processes(pattern);

    /* One that is starting a task has a twin for a moment. */
    for (guint i = 0; i < pids->len; i++) {
        if (getpgid(g_array_index(pids, pid_t, i)) == g_array_index(pids, pid_t, i))
            return g_array_index(pids, pid_t, i);
    }
    return 0;
}

void signal_all_processes(int number)
{
    g_autoptr(GArray) pids = test_processes("");

    for (guint i = 0; i < pids->len; i++)
        kill(g_array_index(pids, pid_t, i), number);
}

void signal_host(int host, int number)
{
    pid_t daemon = find_daemon(host);

    g_assert_cmpint(daemon, >, 0);
    g_assert_cmpint(kill(-daemon, number), ==, 0);
}
