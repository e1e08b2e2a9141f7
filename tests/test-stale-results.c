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

/* Ways in which code reaches other code with no plain call, include or import. */
typedef struct {
    const char *name, *declarations, *language;
    const char *files, *edit; /* Scripts. The edit changes the result from 1 to 2. */
} IndirectReach;

#define SLOW_C(before, result)                                                                               \
    "echo '" before " int usleep(); double f(void) { usleep(21000); return " result "; }' >f.c\n"
#define SLOW_PYTHON(path, imports, result)                                                                   \
    "printf 'import time\\n" imports "\\ndef f():\\n    time.sleep(.021)\\n    return " result "\\n' >" path \
    "\n"
#define SHARED_LIBRARY(result)                                                                               \
    "echo 'double h(void) { return " result "; }' | cc -xc -fPIC -shared - -o libh.so\n"

static const IndirectReach indirect_reaches[] = {
    {"parent-package", "<source file='p/*.py'/><source file='p/q/*.py'/>", "python",
     "mkdir -p p/q; touch p/__init__.py p/q/__init__.py; echo K = 1 >p/core.py\n" SLOW_PYTHON(
         "p/q/work.py", "from ..core import K", "K"),
     "echo K = 2.0 >p/core.py"},
    {"namesake", "<source file='p/*.py'/>", "python",
     "mkdir p; touch p/__init__.py p/tools.py; echo K = 1 >site/tools.py\n" SLOW_PYTHON(
         "p/work.py", "import tools", "tools.K"),
     "echo K = 2.0 >site/tools.py"},
    {"attached-directory", "<source file='work.py'/><attach file='aids'/>", "python",
     "mkdir aids; echo from k import K >aids/a.py; echo K = 1 >site/k.py\n" SLOW_PYTHON(
         "work.py", "from aids.a import K", "K"),
     "echo K = 2.0 >site/k.py"},
    {"submodule", "<source file='*.f90'/><source file='f.c'/>", "c",
     "printf 'module m\\ninterface\\nmodule real(8) function g() bind(c)\\nend function\\nend "
     "interface\\nend module\\n' >m.f90\n"
     "printf 'submodule (m) a\\nreal(8), parameter :: k = 1\\nend submodule\\n' >a.f90\n"
     "printf 'submodule (m:a) b\\ncontains\\nmodule procedure g\\ng = k\\nend procedure\\nend submodule\\n' "
     ">b.f90\n" SLOW_C("double g(void);", "g()"),
     "sed -i 's/= 1/= 2/' a.f90"},
    {"called-by-lapack", "<source file='f.c'/><source file='tuned.c'/><library name='lapack'/>", "c",
     "echo 'int ilaenv_(void) { return 1; }' >tuned.c\n" SLOW_C(
         "void dgetri_(); double a, w; int one = 1, ask = -1, i;",
         "dgetri_(&one, &a, &one, &i, &w, &ask, &i), w"),
     "sed -i s/1/2/ tuned.c"},
    {"library-of-library", "<source file='f.c'/><library file='libg.so'/>", "c",
     SHARED_LIBRARY("1") "echo 'double h(void); double g(void) { return h(); }' | cc -fPIC -shared -xc - "
                         "-xnone \"$PWD/libh.so\" -o libg.so\n" SLOW_C("double g(void);", "g()"),
     SHARED_LIBRARY("2")},
    {"compiler-script", "<source file='f.c'/>", "c", SLOW_C("", "K"), "sed -i s/K=1/K=2/ compile"},
    {"link-order", "<source file='f.c'/><source file='a.c'/><source file='b.c'/>", "c",
     "echo '__attribute__((weak)) double g(void) { return 1; }' >a.c; sed s/1/2/ a.c >b.c\n" SLOW_C(
         "double g(void);", "g()"),
     "sed -i 's/a\\.c/B/; s/b\\.c/a.c/; s/B/b.c/' p.thence"},
    {"section", "<source file='f.c'/><source file='a.c'/>", "c",
     "echo '__attribute__((used, section(\"table\"))) static const double k = 1;' >a.c\n" SLOW_C(
         "extern const double __start_table[];", "__start_table[0]"),
     "sed -i s/1/2/ a.c"},
};

static void test_indirect_reach(const void *data)
{
    const IndirectReach *reach = data;
    g_autofree char *declarations = g_strdup_printf("%s<arg name='y' type='float64' intent='out'/><routine "
                                                    "name='f' language='%s' returns='float64' pure='true'/>",
                                                    reach->declarations, reach->language);

    assert_shell("mkdir site; printf '#!/bin/sh\\nexec cc -DK=1 \"$@\"\\n' >compile; chmod +x compile");
    assert_shell(reach->files);
    test_write_program(declarations, "<node id='n' call='y = f()'/>");
    for (int turn = 0; turn < 3; turn++) {
        if (turn == 2)
            assert_shell(reach->edit);
        g_autoptr(Run) run =
            run_shell("CC=$PWD/compile PYTHONPATH=$PWD/site \"$THENCE\" run p.thence --json --cache kept");
        assert_status(run, 0, NULL);
        g_assert_cmpint(run_integer(run, "reused"), ==, turn == 1);
        g_assert_cmpfloat(run_real(run, "outputs.y"), ==, turn == 2 ? 2 : 1);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/stale-results/graph", "0:4", test_graph);
    test_add_seeds("/stale-results/project", "0:2", test_project);
    for (size_t i = 0; i < G_N_ELEMENTS(indirect_reaches); i++) {
        g_autofree char *path = g_strconcat("/stale-results/", indirect_reaches[i].name, NULL);
        test_add_data(path, &indirect_reaches[i], test_indirect_reach);
    }
    return g_test_run();
}
