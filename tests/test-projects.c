/* Building code as its project has it: libraries, patterns, flags; and the options of `thence import`. */
#include "existing-code.h"

#define Y "<arg name='y' type='float64' intent='out'/>"
#define F(attributes) "<routine name='f' returns='float64' " attributes "/>"
#define CALL_F "<node id='n' call='y = f()'/>"

static void build_archive(int value)
{
    g_autofree char *source =
        g_strdup_printf("module lib\nabstract interface\nreal(8) function fn(x)\nreal(8), intent(in) :: "
                        "x\nend function\nend interface\ncontains\n"
                        "function both(g, a, b) result(z)\nprocedure(fn) :: g\nreal(8), optional :: a, "
                        "b\nreal(8) :: z(2)\ncharacter(9) :: text\n"
                        "write (text, '(i0)') %d\nread (text, *) z(1)\nz(2) = g(b)\nif (present(a)) "
                        "stop\nend function\nend module\n",
                        value);

    test_write("lib.f90", source);
    assert_shell(
        "mkdir -p 'the build' && cd 'the build' && gfortran -fPIC -c ../lib.f90 && ar rc libx.a lib.o");
}

static void test_library_file(void)
{
    build_archive(1);
    test_write("g.f90", "real(8) function g(x)\nreal(8), intent(in) :: x\ng = -x\nend\n");
    test_write_program(
        "<source file='g.f90'/><library file='the build/libx.a'/><include directory='the build'/>"
        "<arg name='y' type='float64' shape='2' intent='out'/>"
        "<routine name='g' returns='float64' language='fortran'><arg name='x' type='float64'/></routine>"
        "<routine name='both' language='fortran' module='lib'><arg name='g' type='routine'/>"
        "<arg name='a' type='float64' optional='true'/><arg name='b' type='float64' optional='true'/>"
        "<arg name='z' type='float64' shape='2' intent='out' result='true'/></routine>",
        "<node id='n' call='y = both(g, b = 5)'/>");
    assert_outputs("--serial", "{'y':[1.0,-5.0]}");
    build_archive(2);
    assert_outputs("--serial", "{'y':[2.0,-5.0]}");
}

static void test_library_faults(void)
{
    test_write("f.c", "double value = 3, *where; double f(void) { return *(where = &value); }");
    assert_shell("gcc -fno-pic -c f.c && ar rc libf.a f.o && gcc -shared -fPIC -o libg.so f.c");
    test_write_program("<library file='libf.a'/>" Y F(""), CALL_F);
    assert_refused(2, "'libf.a' must be compiled with -fPIC; give CMake");
    test_write_program("<library file='libh.a'/><library/>" Y F(""), CALL_F);
    assert_refused(2, "there is no file 'libh.a'[\\s\\S]*needs either a 'name' or a 'file'");
    test_write_program("<library file='libg.so'/>" Y F(""), CALL_F);
    assert_outputs("--serial", "{'y':3.0}");
}

static void test_relative_flags(void)
{
    test_write("g.c", "double g(void) { return 4; }");
    assert_shell("mkdir -p sub/lib sub/inc && gcc -fPIC -c g.c && ar rc sub/lib/libg.a g.o && echo 'double "
                 "g(void);' >sub/inc/g.h");
    test_write("sub/f.c", "#include <g.h>\ndouble f(void) { return g(); }");
    test_write_program("<source file='f.c'/><flags value='-I inc -Llib -lg'/>" Y F(""), CALL_F);
    assert_shell("mv p.thence sub && $THENCE run sub/p.thence --serial | grep -q 'y = 4'");
}

/* A stale module file lies beside the sources, as `make` leaves it. */
static void test_patterns(void)
{
    assert_shell("mkdir src && cd src && echo 'module z; real(8), parameter :: c = -1; end' >z.f90 && "
                 "gfortran -c z.f90");
    test_write("src/a.f90", "real(8) function f()\n  USE :: m, only: b\n  f = b\nend\n");
    test_write("src/m.f90",
               "module m ! the middle\nuse &\n z\nreal(8), parameter :: b = c + 1\nend module m\n");
    test_write("src/z.f90", "module z; real(8), parameter :: c = 6; end\n");
    test_write_program("<source file='src/*'/>" Y F("language='fortran'"), CALL_F);
    assert_outputs("--serial", "{'y':7.0}");
    test_write("src/new.f90", "nonsense\n");
    assert_refused(2, "'src/new.f90' does not compile");
    test_write_program("<source file='source/*.f90'/>", "");
    assert_refused(2, "no source matches 'source/\\*.f90'");
}

static void test_conventions(void)
{
    static const char *const flags[] = {"-fno-underscoring", "-fsecond-underscore"};

    test_write("s.f90", "module m\ncontains\nreal(8) function h()\nh = 1\nend function\nend module\n"
                        "real(8) function f_g()\ncommon /a_b/ k\nf_g = k\nend\n");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_autofree char *declarations =
            g_strdup_printf("<source file='s.f90'/><flags value='%s' language='fortran'/><arg name='y' "
                            "type='float64' shape='2' intent='out'/>"
                            "<routine name='h' returns='float64' language='fortran' module='m'/><routine "
                            "name='f_g' returns='float64' "
                            "language='fortran'><arg name='k' type='int32' static='a_b/k'/></routine>",
                            flags[i]);
        test_write_program(declarations,
                           "<node id='a' call='y[0] = h()'/><node id='b' call='y[1] = f_g(2)'/>");
        assert_outputs("--serial", "{'y':[1.0,2.0]}");
    }
    test_write_program("<source file='s.f90'/><flags value='-ff2c' language='fortran'/>" F(
                           "language='fortran' symbol='f_g'"),
                       "");
    assert_refused(2, "routine 'f' cannot be called under the flag -ff2c");
}

static void test_openmp(void)
{
    test_write("s.c", "double f(void)\n{\n    int n = 0;\n#pragma omp parallel reduction(+ : n)\n    n++;\n  "
                      "  return n;\n}\n");
    test_write_program("<source file='s.c'/><flags value='-fopenmp'/>" Y F(""), CALL_F);
    assert_shell("env -u OMP_NUM_THREADS $THENCE run p.thence | grep -q 'y = 1'");
    assert_shell("OMP_NUM_THREADS=3 $THENCE run p.thence --slots 1 | grep -q 'y = 3'");
}

static const char grids[] =
    "#include <stddef.h>\nstruct grid { int n; double *values; float scale[2]; struct grid *next; };\n"
    "static int helper(void) { return 1; }\nint plain(int *k) { return k[helper()]; }\n"
    "double total(const struct grid *g, double extra)\n{\n    for (int i = 0; i < g->n; i++)\n"
    "        extra += g->values[i] * g->scale[1];\n    return extra;\n}\n";

static void test_omissions(void)
{
    test_write("s.c", grids);
    test_write("t.f90", "module m\ntype t\nreal, allocatable :: v(:)\nend type\ncontains\nsubroutine "
                        "a(x)\ntype(t) :: x\nend subroutine\n"
                        "subroutine b(x)\nclass(t) :: x\nend subroutine\nend module\nprogram "
                        "p\ncontains\nsubroutine c()\nend subroutine\nend\n");
    g_autoptr(Run) all = run_thence("import s.c t.f90");
    assert_status(all, 0,
                  "s.c: 'helper' is left out: it is static.*\n"
                  "s.c: 'total' is left out: its arg 'g' is struct grid \\*: its member 'values' is a "
                  "pointer.*--wrap total");
    assert_matches(all->errors, "'a' is left out: its arg 'x' is type\\(t\\): its member 'v' is allocatable");
    assert_matches(all->errors, "'b' is left out: its arg 'x' is class\\(t\\): it is polymorphic");
    assert_matches(all->errors, "'c' is left out: it is internal to 'p'");
    g_autoptr(Run) one = run_thence("import s.c t.f90 --only plain");
    assert_status(one, 0, "^Declared 1 routine");
    g_autoptr(Run) none = run_thence("import s.c --only plain,plane");
    assert_status(none, 2, "the sources define no routine 'plane'");
}

static void test_guesses(void)
{
    test_write("s.c", grids);
    import_program("s.c", "", "");
    g_autoptr(Run) uncalled = run_thence("check p.thence");
    g_assert_null(strstr(uncalled->errors, "guessed"));
    import_program("s.c", "",
                   "<variable name='k' type='int32' shape='2' init='0'/><node id='n' call='plain(k)'/>");
    g_autoptr(Run) called = run_thence("check p.thence");
    assert_status(called, 0, "this was guessed of arg 'k'");
}

static void test_wrappers(void)
{
    test_write("s.c", grids);
    test_write("t.f90", "module m\ntype t\ninteger :: k\nreal(8), allocatable :: v(:)\nreal(8), pointer :: "
                        "w(:)\nend type\ncontains\n"
                        "real(8) function dot(x, c)\ntype(t) :: x\nreal(8) :: c\ndot = c + x%k * sum(x%v * "
                        "x%w)\nend function\nend module\n");
    assert_shell("$THENCE import s.c --wrap total && $THENCE import t.f90 --wrap dot && grep -q 'TODO: set "
                 "g.next' total-wrapper.c");
    import_program(
        "s.c t.f90 total-wrapper.c dot-wrapper.f90 --only wrapped_total,wrapped_dot",
        "<arg name='y' type='float64' shape='2' intent='out'/>",
        "<variable name='v' type='float64' shape='2' init='3'/><variable name='w' type='float64' shape='2' "
        "init='3'/>"
        "<variable name='s' type='float32' shape='2' init='2'/><variable name='k' type='int32' init='2'/>"
        "<variable name='c' type='float64' init='1'/><node id='a' call='y[0] = wrapped_total(2, v, s, 1)'/>"
        "<node id='b' call='wrapped_dot(k, v, w, c, y[1])'/><arc from='a' to='b'/>");
    assert_outputs("--serial", "{'y':[13.0,37.0]}");
    g_autoptr(Run) again = run_thence("import s.c --wrap total");
    assert_status(again, 2, "total-wrapper.c: error: it exists already");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/projects/library-file", test_library_file);
    test_add("/projects/library-faults", test_library_faults);
    test_add("/projects/relative-flags", test_relative_flags);
    test_add("/projects/patterns", test_patterns);
    test_add("/projects/conventions", test_conventions);
    test_add("/projects/openmp", test_openmp);
    test_add("/projects/omissions", test_omissions);
    test_add("/projects/guesses", test_guesses);
    test_add("/projects/wrappers", test_wrappers);
    return g_test_run();
}
