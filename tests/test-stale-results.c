/* Runs with a cache, under random edits, against runs without one.
 *
 * THENCE_TEST_SEEDS=FIRST:END runs other seeds. */
#include "random/graph.h"
#include "support.h"

#define N_GRAPH_EDITS 4
#define FEWEST_CALLS 12
#define MOST_CALLS 60
#define N_NODES 7
#define N_PROJECT_EDITS 7

static void list_steps(Body *body, GPtrArray *steps)
{
    for (int i = 0; body && i < body->n_steps; i++) {
        g_ptr_array_add(steps, &body->steps[i]);
        list_steps(body->steps[i].bodies[0], steps);
        list_steps(body->steps[i].bodies[1], steps);
    }
}

/* Returns how many calls were reused. */
static int64_t run_random_program(const Program *program, const char *expected, int turn)
{
    static const char *const pools[] = {"--hosts 2 --slots 4", "--slots 8", "--hosts 3 --slots 3"};
    g_autofree char *command = g_strdup_printf("NAP=20500 \"$THENCE\" run p.thence --cache kept --trace t %s",
                                               pools[turn % G_N_ELEMENTS(pools)]);

    program_write(program);
    g_autoptr(Run) run = run_shell(command);
    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, expected);
    g_autoptr(Run) summary = run_thence("trace summary t --json");
    return run_integer(summary, "reused");
}

static void test_graph(const void *data)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(data));
    g_auto(Sample) sample = sample_new(g_rand_int(random), FEWEST_CALLS);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    while (sample.verdict.n_calls > MOST_CALLS) {
        sample_clear(&sample);
        sample = sample_new(g_rand_int(random), FEWEST_CALLS);
    }
    list_steps(sample.program->graph, steps);
    for (guint i = 0; i < steps->len; i++)
        ((Step *)steps->pdata[i])->call = CALL_PURE;
    run_random_program(sample.program, sample.verdict.outputs, 0);
    g_assert_cmpint(run_random_program(sample.program, sample.verdict.outputs, 1), >, 0);
    for (int n_edits = 0; n_edits < N_GRAPH_EDITS;) {
        Step *step = steps->pdata[g_rand_int_range(random, 0, (int)steps->len)], before = *step;
        Term *terms[] = {&step->term, &step->source.corner[0], &step->target.corner[1]};
        terms[g_rand_int_range(random, 0, G_N_ELEMENTS(terms))]->constant++;
        Verdict verdict = program_interpret(sample.program);
        if (verdict.racer || verdict.too_long || verdict.n_calls > 2 * MOST_CALLS)
            *step = before;
        else
            run_random_program(sample.program, verdict.outputs, n_edits++);
        g_free(verdict.outputs);
    }
}

/* Each @ is a number that an edit may change. All that a routine reaches goes into its result. */
static const char *const project[][2] = {
    {"inner.h", "#define INNER @\n"},
    {"include/outer.h", "#include \"../inner.h\"\n#define OUTER (INNER * 3 + @)\n"},
    {"helper.c", "long table = @;\nlong helper(long x) { return x * @; }\n"},
    {"direct.c",
     "#include <outer.h>\n#include <unistd.h>\nlong helper(long), from_library(void), state;\n"
     "long direct(long x) { usleep(20500); return (helper(x) + OUTER + DEFINED + @) % 9973; }\n"
     "void prepare(long k) { state = k; }\n"
     "long prepared(long x) { usleep(20500); return (x + state * 5 + from_library()) % 9973; }\n"},
    {"lone.c", "#include <unistd.h>\nextern long table;\nlong lone(long x) { usleep(20500); return (x * 2 + "
               "table + @) % 9973; }\n"},
    {"library.c", "long from_library(void) { return @; }\n"},
    {"constants.inc", "integer, parameter :: included = @\n"},
    {"constants.f90",
     "module constants\ninclude 'constants.inc'\ninteger, parameter :: k = @ + 7 * included\nend module\n"},
    {"old.f90",
     "integer(8) function old(x)\nuse constants\ninteger(8) x\ninterface\nsubroutine usleep(n) bind(c)\n"
     "integer(4), value :: n\nend subroutine\nend interface\ncall usleep(20500)\nold = mod(x * 3 + k + @, "
     "9973_8)\nend\n"},
    {"site/editable.py", "K = @\n"},
    {"sibling.py", "from editable import K\nJ = K * 11 + @\n"},
    {"snake.py", "import time\ndef snake(x):\n    import sibling\n    time.sleep(0.0205)\n    return (x * 5 "
                 "+ sibling.J + @) % 9973\n"},
    {"attached.txt", "@\n"},
    {"input.txt", "@\n"},
    {"start.csv", "@\n@\n"},
    {"declared.thence",
     "<program version='1'><source file='*.f90'/><source file='direct.c'/><source file='helper.c'/><source "
     "file='lone.c'/>"
     "<source file='s*.py'/><attach file='attached.txt'/><include directory='include'/><library "
     "file='libown.a'/>"
     "<define name='DEFINED' value='@'/><setup call='prepare(@)'/>"
     "<routine name='prepare'><arg name='k' type='int64'/></routine>"
     "<routine name='direct' returns='int64' pure='true'><arg name='x' type='int64'/></routine>"
     "<routine name='prepared' returns='int64' pure='true'><arg name='x' type='int64'/></routine>"
     "<routine name='lone' returns='int64' pure='true'><arg name='x' type='int64'/></routine>"
     "<routine name='old' language='fortran' returns='int64' pure='true'><arg name='x' "
     "type='int64'/></routine>"
     "<routine name='snake' language='python' returns='int64' pure='true'><arg name='x' "
     "type='int64'/></routine>"
     "<routine name='script' language='shell' returns='int64' pure='true'><arg name='x' type='int64'/><arg "
     "name='f' type='file'/>"
     "<script>echo $((x + 13 * $(cat attached.txt) + 17 * $(cat \"$f\") + "
     "@))</script></routine><graph/></program>"},
};

static void write_project_file(GRand *random, size_t place)
{
    char *text = g_strdup(project[place][1]);

    /* So few values bring earlier versions back. */
    for (char *mark = text; (mark = strchr(mark, '@'));)
        *mark = (char)('1' + g_rand_int_range(random, 0, 3));
    test_write(project[place][0], text);
    g_free(text);
    if (g_str_equal(project[place][0], "library.c"))
        assert_shell("cc -fPIC -c library.c && ar rcs libown.a library.o");
}

/* Each node takes the result of an earlier one, or an input. */
static void write_project_graph(GRand *random)
{
    static const char *const routines[] = {"direct", "prepared", "lone", "old", "snake", "script"};
    g_autoptr(GString) graph = g_string_new("<node id='n1' call='y[0:2] = x'/>");
    int first = g_rand_int_range(random, 0, G_N_ELEMENTS(routines));

    for (int node = 2; node < N_NODES + 2; node++) {
        const char *routine = routines[(first + node) % G_N_ELEMENTS(routines)];
        int source = g_rand_int_range(random, 0, node);
        g_string_append_printf(graph, "<node id='n%d' call='y[%d] = %s(y[%d]%s)'/><arc from='n%d' to='n%d'/>",
                               node, node, routine, source, g_str_equal(routine, "script") ? ", f" : "",
                               MAX(source, 1), node);
    }
    test_write_program(
        "<use file='declared.thence'/><arg name='x' type='int64' shape='2'/><arg name='f' type='file'/>"
        "<arg name='y' type='int64' shape='" G_STRINGIFY(N_NODES) " + 2' intent='out'/>",
        graph->str);
}

static void test_project(const void *data)
{
    static const char command[] =
        "PYTHONPATH=$PWD/site \"$THENCE\" run p.thence --in x=start.csv --in f=input.txt --json --slots 4";
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(data));
    g_autofree char *cached = g_strconcat(command, " --cache kept", NULL);
    int64_t n_reused = 0;

    assert_shell("mkdir include site");
    for (size_t place = 0; place < G_N_ELEMENTS(project); place++)
        write_project_file(random, place);
    write_project_graph(random);
    for (int turn = 0; turn <= N_PROJECT_EDITS; turn++) {
        g_autoptr(Run) with = run_shell(cached), without = run_shell(command);
        assert_status(with, 0, NULL);
        assert_status(without, 0, NULL);
        g_assert_true(json_node_equal(run_member(with, "outputs"), run_member(without, "outputs")));
        n_reused += run_integer(with, "reused");

        size_t place = (size_t)g_rand_int_range(random, 0, G_N_ELEMENTS(project) + 2);
        g_test_message("editing %s", place < G_N_ELEMENTS(project) ? project[place][0] : "the graph");
        if (place < G_N_ELEMENTS(project))
            write_project_file(random, place);
        else
            write_project_graph(random);
    }
    g_assert_cmpint(n_reused, >, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/stale-results/graph", "0:4", test_graph);
    test_add_seeds("/stale-results/project", "0:2", test_project);
    return g_test_run();
}
