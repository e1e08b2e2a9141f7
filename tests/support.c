#include "support.h"

#include <glib/gstdio.h>

const char *const test_pools[] = {"--serial", "--hosts 1 --slots 3", "--hosts 3 --slots 2", NULL};

typedef struct {
    const void *data;
    GTestDataFunc function;
} Test;

/* Under the system's temporary directory, since PVM needs short paths. */
static char *root;
static char *run_directory;

static void remove_tree(const char *path)
{
    const char *command[] = {"rm", "-rf", path, NULL};
    g_assert_true(
        g_spawn_sync("/", (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
}

static void remove_root(void)
{
    remove_tree(root);
}

void test_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, NULL);
    root = g_strdup("/tmp/thence-test-XXXXXX");
    g_assert_nonnull(g_mkdtemp_full(root, 0755));
    atexit(remove_root);

    g_autofree char *cache = g_build_filename(root, "cache", NULL);
    /* Agents and workers have no standard error that a test sees, so reports go where leftovers are sought.
     */
    g_autofree char *sanitizer = g_strdup_printf("log_path=%s/run/sanitizer", root);
    run_directory = g_build_filename(root, "run", NULL);
    g_assert_cmpint(g_mkdir(run_directory, 0700), ==, 0);
    g_setenv("XDG_CACHE_HOME", cache, TRUE);
    g_setenv("TMPDIR", run_directory, TRUE);
    g_setenv("ASAN_OPTIONS", sanitizer, TRUE);
    g_setenv("LSAN_OPTIONS", "print_suppressions=0:suppressions='" SOURCE_DIR "/tests/leaks.supp'", TRUE);
    g_setenv("LC_ALL", "C", TRUE);
    g_setenv("THENCE", BUILD_DIR "/thence", TRUE);
    /* The system's Python is the one for which `dev` installs modules. */
    g_autofree char *path = g_strconcat("/usr/bin:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_unsetenv("PYTHON");
    g_unsetenv("OMP_NUM_THREADS");
    g_unsetenv("OPENBLAS_NUM_THREADS");
}

static void run_in_own_directory(const void *data)
{
    const Test *test = data;
    g_autofree char *directory = g_build_filename(root, "work-XXXXXX", NULL);

    g_assert_nonnull(g_mkdtemp_full(directory, 0755));
    g_assert_cmpint(g_chdir(directory), ==, 0);
    test->function(test->data);
    assert_nothing_left(false);
    g_assert_cmpint(g_chdir(root), ==, 0);
}

void test_add_data(const char *path, const void *data, GTestDataFunc function)
{
    g_test_add_data_func_full(path, g_memdup2(&(Test){data, function}, sizeof(Test)), run_in_own_directory,
                              g_free);
}

static void call_without_data(const void *function)
{
    ((GTestFunc)function)();
}

void test_add(const char *path, GTestFunc function)
{
    test_add_data(path, (const void *)function, call_without_data);
}

void test_add_seeds(const char *path, const char *usual, GTestDataFunc function)
{
    const char *seeds = g_getenv("THENCE_TEST_SEEDS") ? g_getenv("THENCE_TEST_SEEDS") : usual;
    char *colon;
    guint first = (guint)g_ascii_strtoull(seeds, &colon, 10);
    guint end = *colon ? (guint)g_ascii_strtoull(colon + 1, NULL, 10) : first + 1;

    for (guint seed = first; seed < end; seed++) {
        g_autofree char *name = g_strdup_printf("%s/%u", path, seed);
        test_add_data(name, GUINT_TO_POINTER(seed), function);
    }
}

void test_write(const char *path, const char *contents)
{
    g_assert_true(g_file_set_contents(path, contents, -1, NULL));
}

char *test_read(const char *path)
{
    char *contents = NULL;

    g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    return contents;
}

void test_write_program(const char *declarations, const char *graph)
{
    g_autofree char *text =
        g_strdup_printf("<program version='1'>\n%s\n<graph>%s</graph></program>\n", declarations, graph);
    test_write("p.thence", text);
}

void test_write_c_program(const char *code, const char *declarations, const char *graph)
{
    g_autofree char *source =
        g_strconcat("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n", code, NULL);
    g_autofree char *all = g_strconcat("<source file='s.c'/>", declarations, NULL);

    test_write("s.c", source);
    test_write_program(all, graph);
}

static Run *start(char *command)
{
    g_autoptr(GError) error = NULL;
    Run *run = g_new0(Run, 1);

    run->command = command;
    run->process = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &error,
                                    "sh", "-c", command, NULL);
    g_assert_no_error(error);
    return run;
}

G_GNUC_PRINTF(1, 0) static Run *start_thence(const char *format, va_list arguments)
{
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    return start(g_strconcat("exec \"$THENCE\" ", words, NULL));
}

Run *run_start(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    Run *run = start_thence(format, arguments);
    va_end(arguments);
    return run;
}

/* An agent that is killed during its search for leaks leaves a log with no finding in it. */
static void assert_no_sanitizer_finding(void)
{
    g_autoptr(GDir) files = g_dir_open(run_directory, 0, NULL);

    for (const char *file; (file = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(run_directory, file, NULL);
        g_autofree char *log = NULL;
        if (g_str_has_prefix(file, "sanitizer") && g_file_get_contents(path, &log, NULL, NULL) &&
            strstr(log, "ERROR"))
            g_error("%s", log);
    }
}

void run_finish(Run *run)
{
    g_autoptr(GError) error = NULL;

    g_subprocess_communicate_utf8(run->process, NULL, NULL, &run->output, &run->errors, &error);
    g_assert_no_error(error);
    run->status = g_subprocess_get_if_exited(run->process) ? g_subprocess_get_exit_status(run->process)
                                                           : -g_subprocess_get_term_sig(run->process);
    assert_no_sanitizer_finding();
    if (run->output[0] == '{')
        run->json = json_from_string(run->output, NULL);
}

Run *run_thence(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    Run *run = start_thence(format, arguments);
    va_end(arguments);
    run_finish(run);
    return run;
}

Run *run_shell(const char *command)
{
    Run *run = start(g_strdup(command));

    run_finish(run);
    return run;
}

void run_free(Run *run)
{
    g_object_unref(run->process);
    g_clear_pointer(&run->json, json_node_unref);
    g_free(run->command);
    g_free(run->output);
    g_free(run->errors);
    g_free(run);
}

void assert_matches(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, G_REGEX_DOTALL, 0))
        g_error("/%s/ does not match:\n%s", pattern, text);
}

void assert_status(const Run *run, int status, const char *pattern)
{
    if (run->status != status)
        g_error("%s\ngave status %d, not %d:\n%s", run->command, run->status, status, run->errors);
    if (pattern)
        assert_matches(run->errors, pattern);
}

JsonNode *run_member(const Run *run, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    JsonNode *node = run->json;

    for (char **key = keys; node && *key; key++) {
        node = JSON_NODE_HOLDS_ARRAY(node) ? json_array_get_element(json_node_get_array(node),
                                                                    (guint)g_ascii_strtoull(*key, NULL, 10))
                                           : json_object_get_member(json_node_get_object(node), *key);
    }
    if (!node)
        g_error("%s\ngave no %s:\n%s%s", run->command, path, run->output, run->errors);
    return node;
}

void assert_shell(const char *command)
{
    g_autoptr(Run) run = run_shell(command);
    assert_status(run, 0, NULL);
}

Run *run_with_small_disk(const char *script)
{
    test_write("script", script);
    return run_shell(
        "mkdir -p small; exec unshare --map-root-user --mount sh -c '"
        "page=$(getconf PAGESIZE)\n"
        "leave() { cat /dev/zero >small/fill 2>/dev/null; truncate -s -$(($1 * page)) small/fill; }\n"
        "mount -t tmpfs -o nr_blocks=100 tmpfs small && . ./script'");
}

void assert_program(const char *options, int status, const char *expected)
{
    static int turn;

    turn = (turn + 1) % (int)(G_N_ELEMENTS(test_pools) - 1);
    for (const char *const *pool = test_pools; *pool; pool++) {
        if (TEST_IS_BRIEF && pool != test_pools + turn)
            continue;
        g_autoptr(Run) run = run_thence("run p.thence %s %s", options, *pool);
        assert_status(run, status, status == 0 ? NULL : expected);
        if (status == 0)
            g_assert_cmpstr(run->output, ==, expected);
    }
}

/* The strings of a file in /proc, one to a line. */
static char *read_strings(const char *pid, const char *name)
{
    g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
    char *contents;
    gsize length;

    if (!g_file_get_contents(path, &contents, &length, NULL))
        return g_strdup("");
    for (gsize i = 0; i < length; i++)
        contents[i] = contents[i] ? contents[i] : '\n';
    return contents;
}

GArray *test_processes(const char *pattern)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

    for (const char *name; (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_autofree char *environment = pid > 0 ? read_strings(name, "environ") : NULL;
        g_autofree char *command =
            environment && strstr(environment, run_directory) ? read_strings(name, "cmdline") : NULL;
        if (command && g_regex_match_simple(pattern, command, G_REGEX_DOTALL, 0))
            g_array_append_val(pids, pid);
    }
    return pids;
}

static char *find_leftover(void)
{
    g_autoptr(GArray) pids = test_processes("");
    g_autoptr(GDir) files = g_dir_open(run_directory, 0, NULL);

    if (pids->len > 0) {
        g_autofree char *pid = g_strdup_printf("%d", g_array_index(pids, pid_t, 0));
        g_autofree char *command = read_strings(pid, "cmdline");
        return g_strdup_printf("process %s, %s", pid, g_strdelimit(command, "\n", ' '));
    }
    for (const char *file; (file = g_dir_read_name(files));) {
        /* The directory of a failed call is left for the user. */
        if (!g_str_has_prefix(file, "thence-failed-") && !g_str_has_prefix(file, "sanitizer"))
            return g_build_filename(run_directory, file, NULL);
    }
    assert_no_sanitizer_finding();
    return NULL;
}

void assert_nothing_left(bool patient)
{
    gint64 deadline = g_get_monotonic_time() + (patient ? PATIENCE_MICROSECONDS : 0);

    for (char *leftover; (leftover = find_leftover()); g_usleep(5000)) {
        if (g_get_monotonic_time() >= deadline)
            g_error("%s left behind: %s", g_test_get_path(), leftover);
        g_free(leftover);
    }
}

void await_file(const char *path)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;

    while (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(1000);
    }
}
