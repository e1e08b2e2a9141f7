#include "support.h"

#include <glib/gstdio.h>

#define ARG(type, more) "<arg name='x' type='" type "' " more "/>"
#define FORTRAN "language='fortran'"
#define MODULE(procedure) "module m\nuse iso_c_binding\ncontains\n" procedure "\nend module"

typedef struct {
    const char *name, *file, *source, *attributes, *args;
    const char *error; /* NULL if it must build. */
} Signature;

static const Signature signatures[] = {
    {"typedefs-and-signs", "s.c", "typedef unsigned n; void f(const volatile n x) {}", "", ARG("int32", "")},
    {"array-bounds", "s.c", "void f(const double x[restrict 3][4]) {}", "", ARG("float64", "shape='*'")},
    {"void-pointer", "s.c", "void f(void *x) {}", "", ARG("complex64", "intent='out'")},
    {"enum", "s.c", "enum e { A }; void f(enum e x) {}", "", ARG("int32", "")},
    {"unused-result", "s.c", "int f(void) { return 1; }", "", ""},
    {"main", "s.c", "int main(void) { return 1; }", "symbol='main' returns='int32'", ""},
    {"from-libm", "s.c", "", "symbol='cbrt' returns='float64'", ARG("float64", "")},
    {"size", "s.c", "void f(long long x) {}", "", ARG("int32", ""),
     "arg 'x' of routine 'f' is declared int32, but s.c:1 takes long long"},
    {"element-kind", "s.c", "void f(float *x) {}", "", ARG("int32", "shape='2'"),
     "declared int32, but .* float \\*"},
    {"pointer-for-value", "s.c", "void f(int *x) {}", "", ARG("int32", ""), "by reference"},
    {"void-pointer-for-value", "s.c", "void f(void *x) {}", "", ARG("int64", ""), "declared int64"},
    {"value-for-pointer", "s.c", "void f(int x) {}", "", ARG("int32", "intent='out'"), "by value"},
    {"rows-by-pointer", "s.c", "void f(double **x) {}", "", ARG("float64", "shape='2, 2'"), "pointer \\*"},
    {"old-style-float", "s.c", "void f(x) float x; {}", "", ARG("float32", ""), "takes double"},
    {"count", "s.c", "void f(int x, int y) {}", "", ARG("int32", ""),
     "f\\(int32 x\\), but s.c:1 takes 2 args"},
    {"result", "s.c", "float f(void) { return 1; }", "returns='float64'", "",
     "return float64, but s.c:1 returns float"},
    {"inlined", "s.c", "int f(char x) { return x; } int g(void) { return f(1); }", "", ARG("int16", ""),
     "takes char"},
    {"static", "s.c", "static void select(void) {} void *p = select;", "symbol='select'", "", "is static"},
    {"variable", "s.c", "int f = 3;", "", "", "undefined: at s.c:1 it is a variable"},
    {"syntax", "s.c", "\nvoid f(void) { oops }", "", "", "s.c:2:.*p.thence:2: error: 's.c' does not compile"},
    {"unresolved-helper", "s.c", "void g(void); void f(void) { g(); }", "", "", "undefined reference to `g'"},
    {"fortran-string", "s.f90", "subroutine F(x)\ncharacter(*) x\nend", FORTRAN " symbol='F'",
     ARG("string", "")},
    {"fortran-implicit-real", "s.f", "      SUBROUTINE F(X)\n      END", FORTRAN, ARG("float64", ""),
     "declared float64, but s.f:1 takes real\\(kind=4\\)"},
    {"fortran-value", "s.f90", "subroutine f(x)\ninteger, value :: x\nend", FORTRAN,
     ARG("int32", "intent='out'"), "by value"},
    {"fortran-assumed-shape", "s.f90", "subroutine f(x)\nreal x(:)\nend", FORTRAN,
     ARG("float32", "shape='*, *'"), "it has rank 2, and .* needs rank 1"},
    {"fortran-number-for-string", "s.f90", "subroutine f(x)\ninteger(1) x\nend", FORTRAN, ARG("string", ""),
     "declared string"},
    {"fortran-as-c", "s.f90", "subroutine f\nend", "", "", "undefined.*needs language=\"fortran\""},
    {"module-left-out", "s.f90", MODULE("subroutine f\nend subroutine"), FORTRAN, "", "undefined.*module="},
    {"module-kind", "s.f90", MODULE("subroutine f(x)\nreal(4) x(:)\nend subroutine"), FORTRAN " module='M'",
     ARG("float64", "shape='*'"), "declared float64"},
    {"fortran-entry", "s.f90", "subroutine g(n)\ncharacter(*) x\nentry f(x)\nend", FORTRAN,
     ARG("string", "")},
    {"c-descriptor", "s.f90", MODULE("subroutine f(x) bind(C)\nreal(c_float) x(:)\nend subroutine"),
     FORTRAN " module='m'", ARG("float32", "shape='*'")},
    {"c-descriptor-of-text", "s.f90", MODULE("subroutine f(x) bind(C)\ncharacter(*) x\nend subroutine"),
     FORTRAN " module='m'", ARG("string", "")},
    {"c-descriptor-kind", "s.f90", MODULE("subroutine f(x) bind(C)\nreal(c_float) x(:)\nend subroutine"),
     FORTRAN " module='m'", ARG("float64", "shape='*'"), "can be called as f\\(float64"},
    {"module-rank", "s.f90", MODULE("subroutine f(x)\nreal(4) x(:)\nend subroutine"), FORTRAN " module='m'",
     ARG("float32", "shape='*, *'"), "no procedure 'f' that can be called as f\\(float32"},
};

static void test_signature(const void *data)
{
    const Signature *signature = data;
    g_autofree char *declarations = g_strdup_printf("<source file='%s'/><routine name='f' %s>%s</routine>",
                                                    signature->file, signature->attributes, signature->args);

    test_write(signature->file, signature->source);
    test_write_program(declarations, "");
    g_autoptr(Run) run = run_thence("build p.thence");
    assert_status(run, signature->error ? 2 : 0, signature->error);
}

static void test_fortran_conventions(void)
{
    test_write(
        "m.f90",
        MODULE("function twice(x) bind(C, name='elsewhere') result(y)\n"
               "  complex(c_float_complex), value :: x\n  complex(c_float_complex) y\n  y = 2 * x\nend "
               "function\n"
               "subroutine label(a, v, b)\n  character(*) a, b\n  integer v(0:, :)\n"
               "  v = 10 * len(a) + len(b)\n  v(0, 2) = 0\n  print '(3a)', a, '|', b\nend subroutine"));
    test_write("old.f", "      SUBROUTINE OLD(A, N, B)\n      CHARACTER*(*) A, B\n      N = 10 * LEN(A) + "
                        "LEN(B)\n      END\n");
    /* A module file that the user once made here is not to be used. */
    test_write("m.mod", "stale");
    test_write_program(
        "<source file='m.f90'/><source file='old.f'/><arg name='z' type='complex64' intent='out'/>"
        "<arg name='v' type='int32' shape='2, 3' intent='out'/><arg name='n' type='int32' intent='out'/>"
        "<routine name='twice' " FORTRAN " module='m' returns='complex64'>" ARG(
            "complex64", "") "</routine>"
                             "<routine name='label' " FORTRAN " module='m'><arg name='a' type='string'/>"
                             "<arg name='v' type='int32' shape='*, *' intent='out'/><arg name='b' "
                             "type='string'/></routine>"
                             "<routine name='old' " FORTRAN
                             "><arg name='a' type='string'/><arg name='n' type='int32' intent='out'/>"
                             "<arg name='b' type='string'/></routine>",
        "<node id='a' call='z = twice(1.5)'/><node id='b' call=\"label('%s &quot;', v, '')\"/><node id='c' "
        "call=\"old('a', n, 'bc')\"/>");
    assert_program("", 0, "%s \"|\nz = (3.0+0.0j)\nv = [[40, 0, 40], [40, 40, 40]]\nn = 12\n");
}

static void test_module_logicals_and_unused_results(void)
{
    test_write("m.f90", MODULE("logical function flip(b, v)\n  logical b\n  logical(1) v(:)\n"
                               "  flip = .not. b\n  v = [b, flip]\nend function"));
    test_write_program(
        "<source file='m.f90'/><arg name='r' type='int32' intent='out'/><arg name='v' type='int8' shape='2, "
        "2' intent='out'/>"
        "<routine name='flip' language='fortran' module='m' returns='int32'><arg name='b' type='int32'/>"
        "<arg name='v' type='int8' shape='2' intent='out'/></routine>"
        "<routine name='just_flip' symbol='flip' language='fortran' module='m'><arg name='b' type='int32'/>"
        "<arg name='v' type='int8' shape='2' intent='out'/></routine>",
        "<node id='a' call='r = flip(0, v[0])'/><node id='b' call='just_flip(1, v[1])'/>");
    assert_program("", 0, "r = 1\nv = [[0, 1], [1, 0]]\n");
}

static void test_several_mains(void)
{
    test_write("a.c", "int f(void) { return 1; }\nvoid plot(int);\nint main(void) { plot(f()); }");
    test_write("b.c", "int main(void) { return 0; }");
    test_write("c.f90", "integer function g()\ng = 2\nend\nprogram driver\ncall draw\nend");
    test_write_program(
        "<source file='a.c'/><source file='b.c'/><source file='c.f90'/>"
        "<arg name='v' type='int32' shape='2' intent='out'/><routine name='f' returns='int32'/>"
        "<routine name='g' language='fortran' returns='int32'/>",
        "<node id='a' call='v[0] = f()'/><node id='b' call='v[1] = g()'/>");
    assert_program("", 0, "v = [1, 2]\n");
}

static void test_short_shim_after_long(void)
{
    test_write(
        "m.f90",
        MODULE("subroutine long(x)\nreal(8) x(:, :, :)\nend subroutine\nsubroutine short\nend subroutine"));
    test_write_program("<source file='m.f90'/><routine name='long' " FORTRAN
                       " module='m'>" ARG("float64", "shape='*, *, *'") "</routine>"
                                                                        "<routine name='short' " FORTRAN
                                                                        " module='m'/>",
                       "");
    g_autoptr(Run) run = run_thence("build p.thence");
    assert_status(run, 0, "^$");
}

static void write_reader_of_headers(void)
{
    g_assert_cmpint(g_mkdir("it's $a \"#dir\"", 0700), ==, 0);
    g_assert_cmpint(g_chdir("it's $a \"#dir\""), ==, 0);
    test_write("c.c", "#include \"outer.h\"\nint from_c(void) { return VALUE; }");
    test_write("outer.h", "#include \"inner é.h\"");
    test_write("inner é.h", "#define VALUE 1");
    test_write("f.f",
               "      INTEGER FUNCTION FROMF()\n      INCLUDE 'value.inc'\n      FROMF = K\n      END\n");
    test_write("value.inc", "      PARAMETER (K = 1)\n");
    test_write_program(
        "<source file='c.c'/><source file='f.f'/><arg name='v' type='int32' shape='2' intent='out'/>"
        "<routine name='from_c' returns='int32'/><routine name='fromf' returns='int32' " FORTRAN "/>",
        "<node id='a' call='v[0] = from_c()'/><node id='b' call='v[1] = fromf()'/>");
}

static void assert_output(const char *expected)
{
    g_autoptr(Run) run = run_thence("run p.thence --serial");

    assert_status(run, 0, NULL);
    g_assert_cmpstr(run->output, ==, expected);
}

static void test_changed_headers(void)
{
    write_reader_of_headers();
    assert_output("v = [1, 1]\n");
    test_write("inner é.h", "#define VALUE 2");
    assert_output("v = [2, 1]\n");
    test_write("value.inc", "      PARAMETER (K = 3)\n");
    assert_output("v = [2, 3]\n");

    g_autoptr(Run) listing = run_shell("ls -A");
    g_assert_cmpstr(listing->output, ==, "c.c\nf.f\ninner é.h\nouter.h\np.thence\nvalue.inc\n");
}

/* A warning shows when the source is compiled, and only then. */
static void test_concurrent_runs_build_once(void)
{
    Run *runs[8];
    int n_builds = 0;

    test_write("s.c", "#warning compiling\nint f(void) { return 42; }");
    test_write_program(
        "<source file='s.c'/><arg name='x' type='int32' intent='out'/><routine name='f' returns='int32'/>",
        "<node id='a' call='x = f()'/>");
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        runs[i] = run_start("run p.thence --hosts 2");
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        run_finish(runs[i]);
        assert_status(runs[i], 0, NULL);
        g_assert_cmpstr(runs[i]->output, ==, "x = 42\n");
        n_builds += strstr(runs[i]->errors, "compiling") != NULL;
        run_free(runs[i]);
    }
    g_assert_cmpint(n_builds, ==, 1);
}

static void test_unknown_library(void)
{
    test_write_program("<library name='nonesuch'/><routine name='f'/>", "");
    g_autoptr(Run) run = run_thence("build p.thence");
    assert_status(run, 2, "p.thence:2: error: .*library 'nonesuch'");
}

static void test_check_builds_nothing(void)
{
    test_write("s.c", "#error not to be compiled");
    test_write_program("<source file='s.c'/><routine name='f'/>", "<node id='a' call='f()'/>");
    g_autoptr(Run) run = run_shell(
        "export XDG_CACHE_HOME=$PWD/cache; \"$THENCE\" check p.thence && \"$THENCE\" describe p.thence");
    assert_status(run, 0, "^$");
    g_assert_false(g_file_test("cache", G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        g_autofree char *path = g_strconcat("/signature/", signatures[i].name, NULL);
        test_add_data(path, &signatures[i], test_signature);
    }
    test_add("/build/fortran-conventions", test_fortran_conventions);
    test_add("/build/module-logicals-and-unused-results", test_module_logicals_and_unused_results);
    test_add("/build/several-mains", test_several_mains);
    test_add("/build/short-shim-after-long", test_short_shim_after_long);
    test_add("/build/changed-headers", test_changed_headers);
    test_add("/build/concurrent-runs-build-once", test_concurrent_runs_build_once);
    test_add("/build/unknown-library", test_unknown_library);
    test_add("/build/check-builds-nothing", test_check_builds_nothing);
    return g_test_run();
}
