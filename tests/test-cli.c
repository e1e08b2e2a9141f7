#include "support.h"

static void write_files(void)
{
    test_write_program(
        "<description>Adds\n  one.</description>"
        "<arg name='n' type='int8' default='9'/><arg name='name' type='string' default='x \"y\"'/>"
        "<arg name='a' type='int32' shape='n'><description>The first.</description></arg>"
        "<arg name='b' type='int32' shape='n' intent='inout'/><arg name='k' type='float32' intent='inout' "
        "default='0.5'/>",
        "<fan id='f' index='i' range='0:n'><node id='add' call='b[i] = a[i] + b[i]'/></fan><node id='one' "
        "call='k = k + 1'/>");
    test_write("row.csv", "1,2,3\n");
    test_write("column.csv", "10\n20\n30\n");
    test_write("two.csv", "1\n2\n");
    test_write("real.csv", "1\n2.0\n3\n");
    test_write("square.csv", "1,2\n3,4\n");
    test_write("wrong.pool", "<pool version='1'>\n<host name='fast' virtual='true'/>\n<cost routine='f' "
                             "host='fsat' value='1'/></pool>");
}

#define RUN "run p.thence --in a=row.csv "
#define WHOLE RUN "--in b=column.csv "

static const char *const refusals[][3] = {
    {"no-command", "", "Usage"},
    {"unknown-command", "rnu", "did you mean 'run'"},
    {"no-program", "run", "no program"},
    {"absent-program", "run absent.thence", "absent.thence: error: No such file"},
    {"two-programs", "check p.thence p.thence", "too many"},
    {"unknown-option", WHOLE "--fast", "--fast"},
    {"two-pools", WHOLE "--serial --hosts 2", "only one of"},
    {"no-hosts", WHOLE "--hosts 0", "from 1 to"},
    {"wrong-pool", WHOLE "--pool wrong.pool", "wrong.pool:3: .*did you mean 'fast'"},
    {"program-as-pool", WHOLE "--pool p.thence", "expected a <pool>"},
    {"missing-input", RUN, "p.thence:3: .*--in b=FILE"},
    {"unknown-arg", WHOLE "--set nmae=1", "did you mean 'name'"},
    {"set-twice", WHOLE "--set k=1 --set k=2", "twice"},
    {"set-array", RUN "--set b=b.csv", "is an array"},
    {"set-expression", WHOLE "--set k=1/2", "not a number"},
    {"set-real-to-integer", WHOLE "--set n=3.0", "is a real"},
    {"files-disagree", RUN "--in b=two.csv",
     "two.csv: .*shape \\(2\\), but 'b' has shape \\(3\\), with 'n' from row.csv"},
    {"file-and-set-disagree", WHOLE "--set n=2", "with 'n' from --set"},
    {"real-in-file", RUN "--in b=real.csv", "real.csv:2: .*is a real"},
    {"wrong-rank", RUN "--in b=square.csv", "shape \\(2, 2\\), but 'b' has rank 1"},
    {"unknown-format", WHOLE "--out b=b.txt", "\\.npy, \\.csv, "},
    {"unwritable-output", WHOLE "--out b=absent/b.csv", "cannot write"},
    {"input-as-output", WHOLE "--out a=a.csv", "is an input"},
    {"one-file-for-two", WHOLE "--out b=o.csv --out k=./o.csv", "both"},
};

static void test_refusal(const void *data)
{
    const char *const *refusal = data;

    write_files();
    g_autoptr(Run) run = run_thence("%s %s", refusal[1], g_str_has_prefix(refusal[1], "run") ? "--json" : "");
    assert_status(run, 2, refusal[2]);
    if (g_str_has_prefix(refusal[1], "run"))
        assert_matches(json_node_get_string(run_member(run, "error")), refusal[2]);
}

static void test_files_in_and_out(void)
{
    write_files();
    g_autoptr(Run) run = run_shell("ln -s column.csv link.csv && \"$THENCE\" " WHOLE
                                   "--out b=link.csv --set k=-2 && test -L link.csv");
    g_autofree char *written = test_read("column.csv");

    assert_status(run, 0, "^$");
    g_assert_cmpstr(run->output, ==, "k = -1.0\n");
    g_assert_cmpstr(written, ==, "11\n22\n33\n");
}

static void test_describe(void)
{
    write_files();
    g_autoptr(Run) text = run_thence("describe p.thence");
    g_autoptr(Run) json = run_thence("describe p.thence --json");

    g_assert_cmpstr(text->output, ==,
                    "p.thence\n  Adds one.\n\n"
                    "Inputs:\n  n: int8, from the shape of a file\n  name: string = x \"y\"\n  a: int32[n]\n "
                    "     The first.\n"
                    "  b: int32[n]\n  k: float32 = 0.5\n\n"
                    "Outputs:\n  b: int32[n]\n  k: float32\n");
    g_assert_cmpstr(json_node_get_string(run_member(json, "args.1.default")), ==, "x \"y\"");
    g_assert_cmpstr(json_node_get_string(run_member(json, "args.2.description")), ==, "The first.");
    g_assert_cmpfloat(run_real(json, "args.4.default"), ==, 0.5);
}

static void test_on_a_terminal(void)
{
    test_write_program("<routine name='usleep'><arg name='microseconds' type='uint32'/></routine>",
                       "<loop id='l' range='0:8'><node id='a' call='usleep(100000)'/></loop>");
    g_autoptr(Run) run = run_shell("TERM=xterm script -qec '\"$THENCE\" run p.thence --hosts 2' /dev/null");

    assert_status(run, 0, NULL);
    assert_matches(run->output, "calls? done, \\d under way.*\r\033\\[K8 calls in .* between hosts\r\n"
                                "  host1  \\[[# ]+\\] +\\d+% busy, \\d calls? on \\d+ slots?\r\n  host2 ");
}

static void test_help(void)
{
    g_autoptr(Run) general = run_thence("--help");
    g_autoptr(Run) of_run = run_thence("run --help");

    assert_status(general, 0, "^$");
    assert_matches(general->output, "run .*check .*build .*describe ");
    assert_matches(of_run->output, "thence run .*--set=NAME=VALUE.*--serial.*Exit status");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autofree char *path = g_strconcat("/refusal/", refusals[i][0], NULL);
        test_add_data(path, refusals[i], test_refusal);
    }
    test_add("/cli/files-in-and-out", test_files_in_and_out);
    test_add("/cli/describe", test_describe);
    test_add("/cli/on-a-terminal", test_on_a_terminal);
    test_add("/cli/help", test_help);
    return g_test_run();
}
