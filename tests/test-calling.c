/* Each way in which C and Fortran receive an arg is passed rightly or refused, and no call disturbs the next.
 */
#include "support.h"

#define X_ARG "<arg name='x' type='int64' intent='out'/>"
#define ARG(type, more) "<arg name='a' type='" type "' " more "/>"
#define TEXT ARG("string", "")
#define FORTRAN "language='fortran'"
#define IN_MODULE FORTRAN " module='m'"
#define FUNCTION(body) "s.f90", "integer(8) function f(a)\n" body "\nend"
#define MODULE_FUNCTION(suffix, body)                                                                        \
    "s.f90", "module m\nuse iso_c_binding\ntype t\ninteger i\nend type\ncontains\n"                          \
             "integer(8) function f(a) " suffix "\n" body "\nend function\nend module"

typedef struct {
    const char *name, *file, *code, *attributes, *arg, *value;
    const char *expected; /* The result of `f`, or else a pattern for the refusal. */
} Passing;

static const Passing passings[] = {
    {"fixed-text", FUNCTION("character*8 a\nf = merge(len_trim(a), -1, a == 'ab')"), FORTRAN, TEXT, "'ab'",
     "2"},
    {"fixed-text-that-is-long", FUNCTION("character*900 a\nf = len_trim(a)"), FORTRAN, TEXT, "'ab'", "2"},
    {"fixed-text-left-empty", FUNCTION("character a\nf = ichar(a)"), FORTRAN, TEXT, "''", "32"},
    {"fixed-text-in-a-module", MODULE_FUNCTION("", "character(8) a\nf = len_trim(a)"), IN_MODULE, TEXT,
     "'ab'", "2"},
    {"text-of-any-length", FUNCTION("character*(*) a\nf = len(a)"), FORTRAN, TEXT, "'ab '", "3"},
    {"array-of-characters", FUNCTION("character a(4)\nf = count(a == ' ')"), FORTRAN, TEXT, "'a'", "3"},
    {"text-for-c", MODULE_FUNCTION("bind(C)", "character(c_char) a(*)\nf = ichar(a(3))"), IN_MODULE, TEXT,
     "'ab'", "0"},
    {"wide-text", FUNCTION("character(kind=4, len=*) a\nf = len(a)"), FORTRAN, TEXT, "'ab'",
     "arg 'a' of routine 'f'"},
    {"optional", MODULE_FUNCTION("", "integer, optional :: a\nf = merge(a, -1, present(a))"), IN_MODULE,
     ARG("int32", ""), "5", "5"},
    {"optional-value", MODULE_FUNCTION("", "integer, optional, value :: a\nf = merge(a, -1, present(a))"),
     IN_MODULE, ARG("int32", ""), "5", "5"},
    {"optional-value-outside-a-module",
     FUNCTION("integer, optional, value :: a\nf = merge(a, -1, present(a))"), FORTRAN, ARG("int32", ""), "5",
     "5"},
    {"assumed-shape-outside-a-module", FUNCTION("integer a(:)\nf = size(a)"), FORTRAN,
     ARG("int32", "shape='*'"), "v", "3"},
    {"pointer", FUNCTION("integer, pointer :: a\nf = a"), FORTRAN, ARG("int32", ""), "5",
     "arg 'a' of routine 'f'"},
    {"allocatable", FUNCTION("integer, allocatable :: a(:)\nf = a(1)"), FORTRAN, ARG("int32", "shape='*'"),
     "v", "arg 'a' of routine 'f'"},
    {"allocatable-in-a-module", MODULE_FUNCTION("", "integer, allocatable :: a(:)\nf = a(1)"), IN_MODULE,
     ARG("int32", "shape='*'"), "v", "'f'"},
    {"assumed-rank", MODULE_FUNCTION("", "integer a(..)\nf = size(a)"), IN_MODULE, ARG("int32", "shape='*'"),
     "v", "3"},
    {"assumed-rank-outside-a-module", FUNCTION("integer a(..)\nf = size(a)"), FORTRAN,
     ARG("int32", "shape='*'"), "v", "arg 'a' of routine 'f'"},
    {"derived-type", MODULE_FUNCTION("", "type(t) a\nf = a%i"), IN_MODULE, ARG("int32", ""), "5", "'f'"},
    {"polymorphic", FUNCTION("class(*) a\nf = 1"), FORTRAN, ARG("int32", ""), "5", "arg 'a' of routine 'f'"},
    {"procedure", FUNCTION("external a\nf = a()"), FORTRAN, ARG("int32", ""), "5", "arg 'a' of routine 'f'"},
    {"array-result", "s.f90", "function f(a)\ninteger a\ninteger(8) f(2)\nf = a\nend", FORTRAN,
     ARG("int32", ""), "5", "routine 'f'"},
    {"text-result", "s.f90", "character*8 function f(a)\ninteger a\nf = 'a'\nend", FORTRAN, ARG("int32", ""),
     "5", "routine 'f'"},
    {"quadruple-precision", FUNCTION("real(16) a\nf = a"), FORTRAN, ARG("complex128", ""), "5",
     "arg 'a' of routine 'f'"},
    {"narrow-unsigned", "s.c", "long f(unsigned char a) { return a; }", "", ARG("int8", ""), "-1", "255"},
    {"narrow-signed", "s.c", "long f(short a) { return a; }", "", ARG("uint16", ""), "65535", "-1"},
    {"bool", "s.c", "long f(_Bool a) { return a + 1; }", "", ARG("int8", ""), "2", "2"},
    {"variadic", "s.c", "long f(double a, ...) { return a; }", "", ARG("float64", ""), "5", "5"},
    {"long-double", "s.c", "long f(long double a) { return a; }", "", ARG("complex128", ""), "5",
     "arg 'a' of routine 'f'"},
    {"structure", "s.c", "struct s { int i; }; long f(struct s a) { return a.i; }", "", ARG("int32", ""), "5",
     "arg 'a' of routine 'f'"},
    {"function-pointer", "s.c", "long f(int (*a)(void)) { return a(); }", "", ARG("int32", "shape='*'"), "v",
     "arg 'a' of routine 'f'"},
    {"vector", "s.c", "typedef int v __attribute__((vector_size(16))); long f(v a) { return a[0]; }", "",
     ARG("int32", "shape='*'"), "v", "arg 'a' of routine 'f'"},
    {"c++-reference", "s.cpp", "extern \"C\" long f(const int &a) { return a; }", "",
     ARG("int32", "shape='*'"), "v", "7"},
};

static void test_passing(const void *data)
{
    const Passing *passing = data;
    g_autofree char *declarations =
        g_strdup_printf("<source file='%s'/>" X_ARG "<routine name='f' returns='int64' %s>%s</routine>",
                        passing->file, passing->attributes, passing->arg);
    g_autofree char *graph = g_strdup_printf(
        "<variable name='v' type='int32' shape='3' init='7'/><node id='n' call=\"x = f(%s)\"/>",
        passing->value);

    test_write(passing->file, passing->code);
    test_write_program(declarations, graph);
    g_autoptr(Run) run = run_thence("run p.thence --serial --json");
    bool is_refused = strchr(passing->expected, '\'');
    assert_status(run, is_refused ? 2 : 0, is_refused ? passing->expected : "^$");
    if (!is_refused)
        g_assert_cmpint(run_integer(run, "outputs.x"), ==, g_ascii_strtoll(passing->expected, NULL, 10));
}

static void test_signatures_whatever_the_flags(void)
{
    static const char *const environments[] = {
        "CFLAGS=-gsplit-dwarf",
        "CFLAGS=-flto",
        "CFLAGS=-g0",
        "CFLAGS=-g1",
        "CFLAGS=-gz",
        "CC=clang",
        "CC=clang CFLAGS=-flto",
        "CC='gcc -gsplit-dwarf'",
    };

    test_write_c_program("long f(float a) { return a; }",
                         "<routine name='f' returns='int64'>" ARG("float64", "") "</routine>", "");
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++) {
        g_autofree char *command = g_strconcat(environments[i], " \"$THENCE\" build p.thence", NULL);
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 2, "declared float64, but s.c:4 takes float");
    }
}

static void test_clang(void)
{
    test_write_c_program(
        "long f(int a) { int *p = calloc(2, 4); return p[a] + 4; }",
        X_ARG ARG("int32", "") "<routine name='f' returns='int64'>" ARG("int32", "") "</routine>",
        "<node id='n' call='x = f(a)'/>");
    assert_shell("CC=clang CFLAGS=-flto \"$THENCE\" run p.thence --set a=1 | grep -x 'x = 4'");
    assert_shell("CC=clang \"$THENCE\" run p.thence --debug --set a=1 | grep -x 'x = 4'");
    g_autoptr(Run) run = run_shell("CC=clang ASAN_OPTIONS= \"$THENCE\" run p.thence --debug --set a=2");
    assert_status(run, 1, "heap-buffer-overflow.*called from f \\(s.c:4\\)");
}

static void test_extents_that_the_code_fixes(void)
{
    test_write("s.f90", "subroutine f(a)\nreal a(10, 10)\nprint *, a\nend");
    test_write_program("<source file='s.f90'/><routine name='f' " FORTRAN
                       ">" ARG("float32", "shape='5, 5'") "</routine>",
                       "<variable name='v' type='float32' shape='5, 5' init='0'/><node id='n' call='f(v)'/>");
    g_autoptr(Run) run = run_thence("build p.thence");
    assert_status(run, 0, "takes arg 'a' with shape \\(10, 10\\)");
}

static void write_product(void)
{
    test_write_program("<use name='blas'/><arg name='t' type='string'/><arg name='nx' type='int32'/>"
                       "<arg name='ny' type='int32'/><arg name='step' type='int32' default='1'/>"
                       "<arg name='y' type='float64' shape='ny' intent='out'/>",
                       "<variable name='a' type='float64' shape='2, 3' init='1'/>"
                       "<variable name='v' type='float64' shape='nx' init='1'/>"
                       "<node id='n' call='dgemv(t, 2, 3, 1, a, 2, v, step, 0, y, 1)'/>");
}

static void test_extents_that_an_option_fixes(void)
{
    write_product();
    assert_program("--set t=N --set nx=3 --set ny=2", 0, "y = [3.0, 3.0]\n");
    assert_program("--set t=transpose --set nx=2 --set ny=3", 0, "y = [2.0, 2.0, 2.0]\n");
    assert_program("--set t=n --set nx=5 --set ny=3 --set step=2", 0, "y = [3.0, 3.0, 0.0]\n");
    assert_program("--set t=T --set nx=3 --set ny=2", 1, "arg 'y' of 'dgemv'");
    assert_program("--set t=N --set nx=4 --set ny=2 --set step=-2", 1, "arg 'x' of 'dgemv'");
}

static void test_illegal_argument(void)
{
    write_product();
    assert_program("--set t=Q --set nx=3 --set ny=3", 1,
                   "'dgemv' failed: arg 1 of DGEMV has an illegal value");

    test_write("s.f90", "subroutine f(info)\nreal(8) a(4)\ncall dpotrf('U', -1, a, 2, info)\nend");
    test_write_program(
        "<source file='s.f90'/><library name='lapack'/><arg name='x' type='int32' intent='out'/>"
        "<routine name='f' " FORTRAN ">" ARG("int32", "intent='out'") "</routine>",
        "<node id='n' call='f(x)'/>");
    assert_program("", 1, "'f' failed: arg 2 of DPOTRF has an illegal value");

    assert_shell("printf '\\nsubroutine xerbla(name, k)\\ncharacter(*) name\\nend' >>s.f90");
    assert_program("", 0, "x = -2\n");
}

static void test_floating_point_mode(void)
{
    test_write("s.c", "#define _GNU_SOURCE\n#include <fenv.h>\n"
                      "void upset(void) { fesetround(FE_UPWARD); feenableexcept(FE_DIVBYZERO); }\n"
                      "double divide(double a) { return 1 / a; }");
    for (int is_set_up = 0; is_set_up < 2; is_set_up++) {
        g_autofree char *declarations = g_strconcat(
            "<source file='s.c'/><arg name='v' type='float64' shape='2' intent='out'/>" ARG("float64", ""),
            "<routine name='upset'/><routine name='divide' returns='float64'>" ARG("float64",
                                                                                   "") "</routine>",
            is_set_up ? "<setup call='upset()'/>" : "", NULL);
        test_write_program(declarations, "<node id='u' call='upset()'/><node id='b' call='v[0] = divide(3)'/>"
                                         "<node id='c' call='v[1] = divide(a)'/><arc from='u' to='b'/>"
                                         "<arc from='b' to='c'/>");
        if (is_set_up)
            assert_program("--set a=1", 0, "v = [0.33333333333333337, 1.0]\n");
        else
            assert_program("--set a=0", 0, "v = [0.3333333333333333, inf]\n");
    }
}

static void test_forked_child_that_returns(void)
{
    test_write_c_program(
        "#include <sys/wait.h>\nvoid f(int i, int *a) {\n"
        "*a = i; pid_t child = fork(); if (child == 0) *a = -1; else waitpid(child, 0, 0); }",
        "<arg name='v' type='int32' shape='4, 1' intent='out'/><routine name='f'>"
        "<arg name='i' type='int32'/>" ARG("int32", "shape='1' intent='out'") "</routine>",
        "<fan id='f' index='i' range='0:4'><node id='n' call='f(i, v[i])'/></fan>");
    assert_program("", 0, "v = [[0], [1], [2], [3]]\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(passings); i++) {
        g_autofree char *path = g_strconcat("/passing/", passings[i].name, NULL);
        test_add_data(path, &passings[i], test_passing);
    }
    test_add("/calling/signatures-whatever-the-flags", test_signatures_whatever_the_flags);
    test_add("/calling/clang", test_clang);
    test_add("/calling/extents-that-the-code-fixes", test_extents_that_the_code_fixes);
    test_add("/calling/extents-that-an-option-fixes", test_extents_that_an_option_fixes);
    test_add("/calling/illegal-argument", test_illegal_argument);
    test_add("/calling/floating-point-mode", test_floating_point_mode);
    test_add("/calling/forked-child-that-returns", test_forked_child_that_returns);
    return g_test_run();
}
