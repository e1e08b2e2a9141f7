/* State that passes between calls outside the graph is warned of, and state that does not is left in peace.
 */
#include "support.h"

#define C_HEADERS "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <math.h>\n"
#define SHARES(data) "routine 'get' reads [^\n]*" data "[^\n]*, which routine 'put' writes"
#define DRAWS(generator) "routine 'get' draws random numbers from " generator
#define CARRIES(data) "routine 'get' carries [^\n]*" data

/* Each source has `put`, which is called once, and `get`, which a fan calls. Both take an int32. */
typedef struct {
    const char *name, *file, *code;
    const char *warning; /* NULL for none. */
} Source;

#define FORTRAN(top, put, get)                                                                               \
    "s.f90", top "\nsubroutine put(k)\n" put "\nend\nreal(8) function get(k)\n" get "\nend\n"
#define C_CODE(top, put, get) C_HEADERS top "\nvoid put(int k) { " put " }\ndouble get(int k) { " get " }\n"
#define C(top, put, get) "s.c", C_CODE(top, put, get)
#define MODULE(body) "module m\n" body "\nend module"

static const Source sources[] = {
    {"module", FORTRAN(MODULE("real(8) gain"), "use m\ngain = k", "use m\nget = gain * k"), SHARES("gain")},
    {"module-with-a-default", FORTRAN(MODULE("real(8) :: gain = 1"), "use m\ngain = k", "use m\nget = gain"),
     SHARES("gain")},
    {"module-through-callees",
     FORTRAN(MODULE("real(8), private :: t(9)\ncontains\nsubroutine fill(k)\nt = k\nend subroutine\n"
                    "real(8) function look(k)\nlook = t(k)\nend function"),
             "use m\ncall fill(k)", "use m\nget = look(k)"),
     SHARES("'t'")},
    {"module-passed-as-an-arg",
     FORTRAN(MODULE("real(8) t(9)") "\nsubroutine fill(a)\nreal(8) a(9)\na = 1\nend", "use m\ncall fill(t)",
             "use m\nget = t(k)"),
     SHARES("'t'")},
    {"allocatable",
     FORTRAN(MODULE("real(8), allocatable :: t(:)"), "use m\nallocate(t(k))\nt = 1", "use m\nget = t(k)"),
     SHARES("'t'")},
    {"derived-type",
     FORTRAN(MODULE("type s\nreal(8) a, b\nend type\ntype(s) state"), "use m\nstate%b = k",
             "use m\nget = state%b"),
     SHARES("state")},
    {"common", FORTRAN("", "common /c/ m, n\nn = k", "common /c/ i, j\nget = j"), SHARES("/c/")},
    {"blank-common", FORTRAN("", "common n\nn = k", "common n\nget = n"), SHARES("COMMON")},
    {"common-read-from-a-file", FORTRAN("", "common /c/ n\nread (*, *) n", "common /c/ n\nget = n"),
     SHARES("/c/")},
    {"entry", "s.f90",
     "real(8) function get(k)\nreal(8) put\nsave n\nget = n\nreturn\nentry put(k)\nn = k\nput = 0\nend",
     SHARES("'n'")},
    {"open-unit", FORTRAN("", "open (10, file='f')", "read (10, *) get"), SHARES("unit")},
    {"global", C("double gain;", "gain = k;", "return gain;"), SHARES("gain")},
    {"static-through-callees",
     C("static double t[9]; static void fill(double *p) { p[1] = 1; } static double look(int k) { return "
       "t[k]; }",
       "fill(t);", "return look(k);"),
     SHARES("'t'")},
    {"heap", C("static double *t;", "t = calloc(k, 8);", "return t[k];"), SHARES("'t'")},
    {"copied", C("static double t[9];", "double u[9] = {k}; memcpy(t, u, sizeof t);", "return t[k];"),
     SHARES("'t'")},
    {"scanned", C("static int n;", "sscanf(\"1\", \"%d\", &n);", "return n;"), SHARES("'n'")},
    {"through-an-accessor",
     C("static int *place(void) { static int n; return &n; }", "*place() = k;", "return *place();"),
     SHARES("'n'")},
    {"through-a-callback",
     C("static int n; static double f(double x) { return n * x; } static double at(double (*g)(double)) { "
       "return g(1); }",
       "n = k;", "return at(f);"),
     SHARES("'n'")},
    {"environment", C("", "setenv(\"A\", \"1\", 1);", "return !getenv(\"A\");"), SHARES("environment")},
    {"c++", "s.cpp",
     "#include <vector>\nstatic std::vector<double> table;\nextern \"C\" void put(int k) { table.assign(9, "
     "k); }\n"
     "extern \"C\" double get(int k) { return table[k]; }",
     SHARES("table")},

    {"rand", C("", "srand(k);", "return rand();"), DRAWS("rand")},
    {"drand48", C("static double sample(void) { return drand48(); }", "", "return sample();"),
     DRAWS("drand48")},
    {"random-number", FORTRAN("", "", "call random_number(get)"), DRAWS("RANDOM_NUMBER")},
    {"own-generator", C("static unsigned seed = 1;", "", "seed = seed * 69069 + 1; return seed;"),
     CARRIES("seed")},
    {"own-generator-in-fortran",
     FORTRAN("", "", "integer :: seed = 1\nseed = mod(seed * 171, 30269)\nget = seed"), CARRIES("seed")},

    {"seeded-in-the-call", C("", "", "srand(k); return rand();"), NULL},
    {"state-of-the-call's-own", C("", "", "unsigned short s[3] = {k}; return erand48(s);"), NULL},
    {"private-scratch",
     C("static double t[9];", "", "for (int i = 0; i < 9; i++) t[i] = i * k; return t[k];"), NULL},
    {"scratch-of-both",
     FORTRAN("", "common /work/ w(9)\nw = k\nprint *, w",
             "common /work/ w(9)\ndo i = 1, 9\nw(i) = i\nend do\nget = w(k)"),
     NULL},
    {"scratch-of-a-common-callee",
     C("static double t; static double twice(int k) { t = k; return 2 * t; }", "twice(k);",
       "return twice(k);"),
     NULL},
    {"handed-down-in-common",
     FORTRAN("real(8) function f(x)\ncommon /c/ n\nf = n * x\nend",
             "common /c/ n\nreal(8) f\nn = k\nprint *, f(1.0)",
             "common /c/ n\nreal(8) f\nn = k\nget = f(2.0)"),
     NULL},
    {"other-members-of-common",
     FORTRAN("block data\ncommon /c/ m, n\ndata m /3/\nend", "common /c/ m, n\nn = k",
             "common /c/ m, n\nget = m"),
     NULL},
    {"constants", C("static double t[3] = {1, 2, 3};", "printf(\"%g\", t[k]);", "return t[k];"), NULL},
    {"table-made-once",
     C("static double t[9]; static int ready; static double look(int k) {\n"
       "if (!ready) { for (int i = 0; i < 9; i++) t[i] = sqrt(i); ready = 1; } return t[k]; }",
       "look(k);", "return look(k);"),
     NULL},
    {"count-of-calls", C("long n_calls;", "n_calls++;", "n_calls++; return k;"), NULL},
    {"large-local-arrays",
     FORTRAN("", "real a(100000)\na = k\nprint *, a", "real a(100000)\na = k\nget = a(k)"), NULL},
    {"printing", FORTRAN("", "write (6, *) k", "write (6, *) k\nget = k"), NULL},
};

static void write_program(const Source *source, const char *attributes, const char *setup)
{
    const char *language = g_str_has_suffix(source->file, ".f90") ? "fortran" : "c";
    g_autofree char *declarations = g_strdup_printf(
        "<source file='%s'/><arg name='v' type='float64' shape='4' intent='out'/>"
        "<routine name='put' language='%s' %s><arg name='k' type='int32'/></routine>"
        "<routine name='get' language='%s' %s returns='float64'><arg name='k' type='int32'/></routine>%s",
        source->file, language, attributes, language, attributes, setup ? setup : "");
    g_autofree char *graph =
        g_strconcat("<fan id='f' index='i' range='0:4'><node id='b' call='v[i] = get(i + 1)'/></fan>",
                    setup ? "" : "<node id='a' call='put(8)'/><arc from='a' to='f'/>", NULL);

    test_write(source->file, source->code);
    test_write_program(declarations, graph);
}

static void test_source(const void *data)
{
    const Source *source = data;

    write_program(source, "", NULL);
    g_autoptr(Run) run = run_thence("build p.thence");
    assert_status(run, 0, source->warning ? source->warning : "^$");
}

static void test_warned_on_every_run(void)
{
    write_program(&sources[0], "", NULL);
    for (int i = 0; i < 2; i++) {
        g_autoptr(Run) run = run_thence("run p.thence --serial");
        assert_status(run, 0, "^p.thence:2: warning: " SHARES("gain") ".*<setup>");
    }
}

static void test_remedies(void)
{
    for (int i = 0; i < 2; i++) {
        write_program(&sources[0], i == 0 ? "local='true'" : "", i == 0 ? NULL : "<setup call='put(8)'/>");
        g_autoptr(Run) run = run_thence("run p.thence --hosts 2");
        assert_status(run, 0, "^$");
        g_assert_cmpstr(run->output, ==, "v = [8.0, 16.0, 24.0, 32.0]\n");
    }
}

static void test_whatever_the_flags(void)
{
    static const char *const environments[] = {"CFLAGS='-O3 -flto'", "CFLAGS='-g0 -w'", "CC=clang"};

    write_program(&(Source){"", C("static double gain;", "gain = k;", "return gain;")}, "", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++) {
        g_autofree char *command = g_strconcat(environments[i], " \"$THENCE\" build p.thence", NULL);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 0, SHARES("gain"));
    }
}

static void test_across_languages(void)
{
    test_write("t.c", "extern struct { int n; } c_;\nvoid fill_(int *k) { c_.n = *k; }");
    write_program(&(Source){"", FORTRAN("", "call fill(k)", "common /c/ n\nget = n")}, "", NULL);
    assert_shell("sed -i \"s,<source,<source file='t.c'/>&,\" p.thence");
    g_autoptr(Run) run = run_thence("build p.thence");
    assert_status(run, 0, SHARES("c"));
}

static void test_import_of_a_reader(void)
{
    test_write("s.f90", MODULE("real(8) gain\ncontains\nsubroutine put(k)\ngain = k\nend subroutine\n"
                               "pure real(8) function get()\nget = gain\nend function\n"
                               "pure real(8) function one()\none = 1\nend function"));
    g_autoptr(Run) run = run_thence("import s.f90");

    assert_status(run, 0, "Declared 3");
    assert_matches(run->output, "name=\"get\"[^>]*pure=\"true\">\\s*<arg [^>]*static=\"m/gain\"");
    assert_matches(run->output, "name=\"one\"[^>]*pure=\"true\"");
}

/* The build cannot see into a library. */
static void test_debug_repeats_pure_calls(void)
{
    test_write_c_program(
        "double get(int k) { return k == 0 ? 1 : getpid(); }",
        "<arg name='k' type='int32'/><arg name='v' type='float64' shape='4' intent='out'/>"
        "<routine name='get' pure='true' returns='float64'><arg name='k' type='int32'/></routine>",
        "<fan id='f' index='i' range='0:4'><node id='b' call='v[i] = get(k)'/></fan>");
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) steady = run_thence("run p.thence --debug --set k=0 %s", *pool);
        assert_status(steady, 0, "^$");
        g_autoptr(Run) fickle = run_thence("run p.thence --debug --set k=1 %s", *pool);
        assert_status(fickle, 0,
                      "^[^\n]*warning: routine 'get' is declared pure, but [^\n]*other bits[^\n]*\n$");
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autofree char *path = g_strconcat("/source/", sources[i].name, NULL);
        test_add_data(path, &sources[i], test_source);
    }
    test_add("/state/warned-on-every-run", test_warned_on_every_run);
    test_add("/state/remedies", test_remedies);
    test_add("/state/whatever-the-flags", test_whatever_the_flags);
    test_add("/state/across-languages", test_across_languages);
    test_add("/state/import-of-a-reader", test_import_of_a_reader);
    test_add("/state/debug-repeats-pure-calls", test_debug_repeats_pure_calls);
    return g_test_run();
}
