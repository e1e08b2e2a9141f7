/* The editor's Pool page, and runs on the pools made there. */
#include "screen.h"

#include <sys/stat.h>

static ThWindow *window;

static GtkWidget *pool_widget(const char *name)
{
    return th_find_widget(GTK_WIDGET(window->workspace->pool), name);
}

/* Leaves the cursor in its name. */
static void add_host(const char *kind)
{
    click_text(window, "Add Host");
    click_text(window, kind);
    AWAIT(GTK_IS_TEXT(gtk_window_get_focus(GTK_WINDOW(window))));
}

static void test_pool_and_stop(void)
{
    test_write(
        "s.c",
        "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
        "int f(int loud) { while (loud) puts(\"on and on\"); return strlen(getenv(\"THENCE_HOST\")); }");
    window = screen_open_program(
        "<source file='s.c'/><arg name='loud' type='int32' default='0'/><arg name='x' type='int32' "
        "intent='out'/>"
        "<routine name='f' returns='int32'><arg name='loud' type='int32'/></routine>",
        "<node id='a' call='x = f(loud)'/>");
    click_text(window, "Pool");
    add_host("Virtual, on This Machine");
    click_text(window, "Costs");
    click_widget(pool_widget("cost"));
    type("0,5");
    g_assert_nonnull(find_text_starting(window, "A cost is"));
    press("ctrl+a");
    type("never\t9");
    press("alt+4");
    click_text(window->run_page, "Pool");
    run_and_await(window, "Done");
    await_output(window, "4");
    screenshot("pool");
    g_autofree char *pool = test_read("p.pool");
    assert_matches(pool, "<cost routine=\"f\" host=\"one\" value=\"never\"/>");

    click_text(window, "Console");
    set_input(window, "1");
    AWAIT(window->run_page->watch->trace->lines->len > 1000);
    click_text(window, "Stop");
    await_status(window, "Stopped");
    screen_close_all();
}

static void open_on_pool_page(void)
{
    test_write("s.c", "int f(int i) { return i; }");
    window =
        screen_open_program("<source file='s.c'/><arg name='x' type='int32' shape='8' intent='out'/>"
                            "<routine name='f' returns='int32'><arg name='i' type='int32'/></routine>",
                            "<fan id='all' index='i' range='0:8'><node id='a' call='x[i] = f(i)'/></fan>");
    click_text(window, "Pool");
}

static void on_pasted(GObject *clipboard, GAsyncResult *result, void *text)
{
    *(char **)text = gdk_clipboard_read_text_finish(GDK_CLIPBOARD(clipboard), result, NULL);
}

/* The tests' own data directory has no emulators. */
static void test_pool_check(void)
{
    g_autofree char *copied = NULL;

    open_on_pool_page();
    add_host("s390x: Big-Endian");
    type("big\t\t0");
    g_assert_nonnull(find_text_starting(window, "slots is a whole number"));
    press("alt+c");
    AWAIT(find_text_starting(window, "p.pool:5: error: slots"));
    press("ctrl+z");
    g_assert_null(find_text_starting(window, "p.pool:5:"));
    g_assert_null(find_text_starting(window, "slots is a whole number"));
    click_text(window, "one");
    click_text(window, "Check");
    click_text(window, "Copy the Command");
    screenshot("pool-check");
    gdk_clipboard_read_text_async(gtk_widget_get_clipboard(GTK_WIDGET(window)), NULL, on_pasted, &copied);
    AWAIT(copied);
    g_assert_cmpstr(copied, ==, "thence pool emulate s390x");

    click_text(window, "two");
    g_assert_nonnull(find_text(window, "Works"));
    click_text(window, "Compilers and Paths");
    click_widget(pool_widget("cflags"));
    type("-O1");
    g_assert_null(find_text(window, "Works"));
    press("ctrl+z");
    g_assert_nonnull(find_text(window, "Works"));

    press("alt+4");
    click_text(window->run_page, "Pool");
    run_and_await(window, "Done");
    g_assert_nonnull(find_text_starting(window->run_page, "Host 'big' is left out"));
    screen_close_all();
}

static void test_pool_check_is_cancelled(void)
{
    g_autofree char *path = g_strdup(g_getenv("PATH")), *here = g_get_current_dir();
    g_autofree char *path_with_own_ssh = g_strconcat(here, ":", path, NULL);

    test_write("ssh", "#!/bin/sh\necho \"$*\" >words; mv words asked; exec sleep 600\n");
    g_assert_cmpint(chmod("ssh", 0755), ==, 0);
    g_setenv("PATH", path_with_own_ssh, TRUE);
    open_on_pool_page();
    add_host("Another Machine, by ssh");
    type("127.0.0.1\t\tada");
    click_text(window, "Check");
    await_file("asked");
    g_autofree char *asked = test_read("asked");
    assert_matches(asked, "ada.*127\\.0\\.0\\.1");
    click_text(window, "Cancel");
    g_assert_nonnull(find_text(window, "Probe"));
    assert_nothing_left(true);
    g_setenv("PATH", path, TRUE);
    screen_close_all();
}

static void test_pool_measurements(void)
{
    open_on_pool_page();
    click_text(window, "Probe");
    AWAIT(find_text(window, "Bandwidth in MB/s"));
    screenshot("pool-probe");
    screen_close_all();

    window = screen_open("p.thence");
    click_text(window, "Pool");
    click_text(window, "Speeds");
    g_assert_nonnull(find_text(window, "Latency in µs"));

    press("alt+4");
    click_text(window->run_page, "Pool");
    click_text(window, "Finish Time");
    click_text(window, "Round Robin");
    run_and_await(window, "Done");
    press("alt+3");
    click_text(window, "Costs");
    /* Only the default schedule learns. */
    g_assert_null(pool_widget("learned"));
    press("alt+4");
    click_text(window, "Round Robin");
    click_text(window, "Finish Time");
    press("alt+3");
    AWAIT(pool_widget("learned"));
    screen_settle();
    g_assert_null(find_text_starting(window, "Not used"));
    click_widget(pool_widget("cost"));
    type("2\t3");
    g_assert_nonnull(find_text_starting(window, "Not used"));
    screenshot("pool-costs");
    screen_close_all();
}

/* This machine has no cluster, so a script stands for Slurm's refusal. */
static void test_queue(void)
{
    g_autofree char *path = g_strdup(g_getenv("PATH")), *here = g_get_current_dir();
    g_autofree char *path_with_own_slurm = g_strconcat(here, ":", path, NULL);

    test_write("sbatch", "#!/bin/sh\necho \"$*\" >asked; echo 'sbatch: error: invalid partition specified: "
                         "long' >&2; exit 1\n");
    assert_shell("echo '#!/bin/sh' >scancel; chmod +x sbatch scancel");
    g_setenv("PATH", path_with_own_slurm, TRUE);
    open_on_pool_page();
    add_host("Jobs in a Slurm Queue");
    type("big\t\t8\t32\t--partition=long");
    click_text(window, "Check");
    AWAIT(find_text(window, "sbatch: error: invalid partition specified: long"));
    g_assert_nonnull(find_text_starting(window, "Cannot Be Used"));
    screenshot("pool-queue");
    assert_shell("grep -e '--cpus-per-task=32 .*--partition=long' asked && grep '<slurm name=\"big\" "
                 "jobs=\"8\" slots=\"32\" options=\"--partition=long\"/>' p.pool");
    add_host("Another Machine, by ssh");
    screenshot("pool-route");
    g_setenv("PATH", path, TRUE);
    screen_close_all();
}

static void close_and_answer(const char *answer)
{
    gtk_window_close(GTK_WINDOW(window));
    GtkWindow *dialog = await_dialog();
    screenshot("leave-run");
    click_text(dialog, answer);
    screen_settle();
}

static void test_left_run(void)
{
    test_write("s.c",
               "#include <unistd.h>\nint f(void) { while (access(\"go\", F_OK)) usleep(5000); return 42; }");
    window = screen_open_program(
        "<source file='s.c'/><arg name='x' type='int32' intent='out'/><routine name='f' returns='int32'/>",
        "<node id='a' call='x = f()'/>");
    run_and_await(window, "Running");
    close_and_answer("Leave It Going");
    window = screen_open("p.thence");
    await_status(window, "Running");
    screenshot("left-run");
    close_and_answer("Leave It Going");
    test_write("go", "");
    assert_nothing_left(true);
    window = screen_open("p.thence");
    await_status(window, "Done");
    await_output(window, "42");

    assert_shell("rm go");
    run_and_await(window, "Running");
    close_and_answer("Leave It Going");
    window = screen_open("p.thence");
    await_status(window, "Running");
    click_text(window, "Stop");
    await_status(window, "Stopped");
    run_and_await(window, "Running");
    close_and_answer("Stop It");
    assert_nothing_left(true);
    window = screen_open("p.thence");
    g_assert_null(window->run_page->child);
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/pool-page/run-and-stop", test_pool_and_stop);
    test_add("/pool-page/check", test_pool_check);
    test_add("/pool-page/check-is-cancelled", test_pool_check_is_cancelled);
    test_add("/pool-page/measurements", test_pool_measurements);
    test_add("/pool-page/queue", test_queue);
    test_add("/pool-page/left-run", test_left_run);
    return g_test_run();
}
