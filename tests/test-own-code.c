/* Bringing existing code: `thence import`, the shipped declarations, build options, C++, and setups. */
#include "support.h"

#define X_ARG "<arg name='x' type='int32' intent='out'/>"

/* What `thence import` prints, with single quotes and without its layout. */
static char *import(const char *sources, const char *remarks)
{
    g_autoptr(Run) run = run_thence("import %s", sources);
    g_autoptr(GRegex) layout = g_regex_new("\n *", 0, 0, NULL);

    assert_status(run, 0, remarks);
    return g_strdelimit(g_regex_replace_literal(layout, run->output, -1, 0, "", 0, NULL), "\"", '\'');
}

static void assert_contains(const char *text, const char *part)
{
    g_autofree char *pattern = g_regex_escape_string(part, -1);
    assert_matches(text, pattern);
}

static void test_import_c(void)
{
    test_write("a.c", "#include <stdint.h>\n#include <stdio.h>\ntypedef double real;\nstruct s { int i; };\n"
                      "static int hidden(void) { return 1; }\n"
                      "void scale(int n, int m, const real a[n][m], real b[n][m]) { b[0][0] = a[0][0]; }\n"
                      "uint8_t say(const char *text, float *x) { *x = puts(text); return hidden(); }\n"
                      "void odd(struct s s) {}\n"
                      "__attribute__((constructor)) static void boom(void) { fopen(\"ran\", \"w\"); }\n");
    g_autofree char *text = import("a.c", "a.c: 'hidden' is left out: (.*\n)+Declared 3 routines");

    assert_contains(text, "<source file='a.c'/>");
    assert_contains(text, "<arg name='a' type='float64' shape='n, m'/>"
                          "<arg name='b' type='float64' shape='n, m' intent='inout' guessed='intent'/>");
    assert_matches(text, "<routine name='say' returns='uint8'><arg name='text' type='string'/>"
                         "<arg name='x' type='float32' intent='(in)?out' guessed=");
    g_assert_null(strstr(text, "hidden"));
    g_assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
}

static void test_import_fortran(void)
{
    test_write("user.f90", "subroutine step(n, u, ok)\nuse kinds\ninteger, intent(in) :: n\n"
                           "real(wp), intent(inout) :: u(0:n + 1, 3)\nlogical, intent(out) :: ok\n"
                           "u = half(u(0, 1))\nok = n > 0\nend subroutine\n");
    test_write("kinds.f90", "module kinds\ninteger, parameter :: wp = kind(1d0)\ncontains\n"
                            "pure real(wp) function half(x)\nreal(wp), intent(in) :: x\nhalf = x / 2\n"
                            "end function\nend module\n");
    test_write("OLD.F", "      SUBROUTINE FILL(N, A, LDA)\r\n      DIMENSION A(LDA, *)\r\n"
                        "      A(1, N) = 1\r\n      END\r\n");
    g_autofree char *text = import("user.f90 kinds.f90 OLD.F", "Declared 3 routines");

    assert_matches(text, "kinds.f90.*user.f90");
    assert_matches(text,
                   "<routine name='half' returns='float64' language='fortran' module='kinds' pure='true'>");
    assert_matches(text, "<arg name='u' type='float64' shape='n \\+ 2, 3' intent='inout'/>"
                         "<arg name='ok' type='logical' intent='out'/>");
    assert_matches(text, "<arg name='a' type='float32' shape='lda, \\*' intent='inout' guessed='intent'/>");
}

static void test_import_adds(void)
{
    test_write_c_program("int one(void) { return 1; }\nint twice(int k) { return FACTOR * k; }",
                         "<!-- Mine. --><define name='FACTOR' value='2'/>" X_ARG
                         "<routine name='unit' symbol='one' returns='int32'/>",
                         "<node id='a' call='x = twice(21)'/>");
    assert_shell(
        "$THENCE import s.c -o p.thence && cp p.thence once && $THENCE import ./s.c -o p.thence && "
        "cmp once p.thence && grep -q 'Mine.' p.thence && test $(grep -o '<routine' once | wc -l) = 2");
    assert_program("", 0, "x = 42\n");

    test_write("bad.c", "int f( {");
    g_autoptr(Run) bad = run_thence("import bad.c -o p.thence");
    assert_status(bad, 2, "bad.c:1:.*error");
    assert_shell("cmp once p.thence");
}

static void test_import_into_a_faulty_program(void)
{
    test_write("s.c", "int f(void) { return 1; }");
    test_write_program("\n\n<source file='gone.c'/>", "");
    g_autoptr(Run) run = run_thence("import s.c -o p.thence");
    assert_status(run, 2, "p.thence:4: error: .*gone.c");
}

static void test_lapack(void)
{
    test_write_program("<use name='lapack'/><arg name='n' type='int32'/>"
                       "<arg name='a' type='float64' shape='n, n' intent='inout'/>"
                       "<arg name='b' type='float64' shape='n, 1' intent='inout' default='[[4], [8]]'/>",
                       "<variable name='pivots' type='int32' shape='n'/><variable name='info' type='int32'/>"
                       "<node id='solve' call='dgesv(n, 1, a, n, pivots, b, n, info)'/>"
                       "<node id='check' call=\"assert(info == 0, 'singular at ', info)\"/>"
                       "<arc from='solve' to='check'/>");
    g_autoptr(Run) run = run_thence("run p.thence --set 'a=[[2, 1], [0, 4]]' --json");
    assert_matches(run->output, "\"b\": \\[\\[1.0\\], \\[2.0\\]\\]");
    assert_program("--set 'a=[[1,2],[2,4]]'", 1, "node 'check': singular at 2\n");

    assert_program("--set a=1e-6 --set 'b=[[2e-6]]'", 0, "a = [[1e-06]]\nb = [[2.0]]\n");

    g_autoptr(Run) ragged = run_thence("run p.thence --set 'a=[[1,2],[3]]'");
    assert_status(ragged, 2, "--set a");
}

/* A routine that a program declares is built and looked for, whether it is called or not. */
static void test_shipped_declarations_link(void)
{
    assert_shell("cp '" SOURCE_DIR "'/data/declarations/* . && $THENCE build blas.thence && "
                 "$THENCE build lapack.thence");
}

static void test_options(void)
{
    assert_shell("mkdir 'my headers' && echo '#define A 1' >'my headers/a.h' && echo 'integer, parameter :: "
                 "d = 1000' >'my headers/d.inc'");
    test_write("t.F90", "integer function f()\ninclude 'd.inc'\nf = d + E\nend function\n");
    test_write_c_program(
        "#include <a.h>\n#include <string.h>\n#ifndef C\n#define C 0\n#endif\nint f_(void);\n"
        "int c(void) { return A + B + C + f_() * !strcmp(TEXT, \"$(a) b'\"); }",
        "<source file='t.F90'/><include directory='my headers'/>"
        "<define name='TEXT' value='\"$(a) b&apos;\"'/><define name='C' value='9' arch='s390x'/>"
        "<flags value='-DB=20' language='c'/><flags value='-DE=0' language='fortran'/>" X_ARG
        "<routine name='c' returns='int32'/>",
        "<node id='a' call='x = c()'/>");
    assert_program("", 0, "x = 1021\n");
    assert_shell("echo '#define A 2' >'my headers/a.h' && $THENCE run p.thence | grep -x 'x = 1022'");
    assert_shell("CFLAGS=-DC=300 $THENCE run p.thence --hosts 2 | grep -x 'x = 1322'");
    assert_shell("CC='gcc -DC=400' $THENCE run p.thence | grep -x 'x = 1422'");

    g_autoptr(Run) flags = run_shell("FFLAGS=-fno-such $THENCE build p.thence");
    assert_status(flags, 2, "fno-such");
    g_autoptr(Run) compiler = run_shell("FC=no-such-compiler $THENCE build p.thence");
    assert_status(compiler, 2, "no-such-compiler");
}

static void test_cxx(void)
{
    test_write("v.cpp",
               "#include <stdexcept>\n#include <vector>\nstatic std::vector<int> table{4, 5};\n"
               "extern \"C\" int look(int i) { return table.at(i); }\nint mangled(int i) { return i; }\n");
    g_autofree char *text = import("v.cpp", "Declared 1 routine");
    assert_contains(text, "<routine name='look' returns='int32'");

    test_write_program("<source file='v.cpp'/><arg name='i' type='int32'/>" X_ARG
                       "<routine name='look' returns='int32'><arg name='i' type='int32'/></routine>",
                       "<node id='a' call='x = look(i)'/>");
    assert_program("--set i=1", 0, "x = 5\n");
    g_autoptr(Run) thrown = run_thence("run p.thence --set i=2");
    assert_status(thrown, 1, "out_of_range(.|\n)*node 'a'.*SIGABRT");

    assert_shell("sed -i s/look/mangled/g p.thence");
    g_autoptr(Run) mangled = run_thence("build p.thence");
    assert_status(mangled, 2, "extern \"C\"");
}

static void test_logical(void)
{
    test_write("l.f90", "logical function flip(a, b)\nlogical :: a, b(2)\nb = [a, .not. a]\nflip = a .eqv. "
                        ".true.\nend function\n");
    test_write_program(
        "<source file='l.f90'/><arg name='on' type='logical'/>"
        "<arg name='b' type='logical' shape='2' intent='out'/>" X_ARG
        "<routine name='flip' language='fortran' returns='logical'><arg name='a' type='logical'/>"
        "<arg name='b' type='logical' shape='2' intent='out'/></routine>",
        "<node id='a' call='x = flip(6 * on, b)'/>");
    assert_program("--set on=true", 0, "b = [1, 0]\nx = 1\n");
    assert_program("--set on=false", 0, "b = [0, 1]\nx = 0\n");
}

static void test_setup(void)
{
    test_write("c.f", "      subroutine init(k, t)\n      integer t(3)\n      common /c/ m, n\n"
                      "      m = m + t(2) / k\n      end\n"
                      "      integer function get(i)\n      common /c/ m, n\n      get = m / i\n      end\n");
    test_write_program(
        "<source file='c.f'/><arg name='k' type='int32'/><arg name='lo' type='int32' default='1'/>"
        "<arg name='t' type='int32' shape='3' default='[0, 120, 0]'/>" X_ARG
        "<routine name='init' language='fortran'><arg name='k' type='int32'/>"
        "<arg name='t' type='int32' shape='3'/></routine>"
        "<routine name='get' language='fortran' returns='int32' pure='true'>"
        "<arg name='i' type='int32'/></routine><setup call='init(k, t)'/>",
        "<fan id='f' index='i' range='lo:600'><reduce name='part' into='x' by='sum'/>"
        "<node id='a' call='part = get(min(i, 1))'/></fan>");
    assert_program("--set k=2", 0, "x = 35940\n");
    assert_program("--set k=0", 1, "^p.thence:2: error: .*'init'.*SIGFPE(.|\n)*c.f:4");

    g_autoptr(Run) saving = run_thence("run p.thence --set k=2 --set lo=0 --save-call saved");
    assert_status(saving, 1, "node 'a' \\(i = 0\\).*SIGFPE");
    assert_shell("sed -i 's,get = m / i,get = m + i,' c.f && "
                 "$THENCE replay saved -- -batch -ex finish | grep -w 60");
}

static void test_import_doubts(void)
{
    test_write("s.c", "#include <stdio.h>\n#include <stdlib.h>\nint count;\n"
                      "int order(const void *a, const void *b);\n"
                      "void sorted(int n, double x[n]) { qsort(x, n, 8, order); }\n"
                      "void shown(int n) { printf(\"%d\", n); }\n"
                      "void counted(int n) { count += n; }\n"
                      "double first(double *x) { return x[0] + x[1]; }\n");
    test_write("m.f90", "module m\nprivate\ninterface g\nmodule procedure hidden\nend interface\ncontains\n"
                        "subroutine hidden(x)\nx = 1\nend subroutine\nend module\n"
                        "subroutine one(x)\nx = 1\nentry two(x)\nx = 2\nend\n");
    g_autoptr(Run) run = run_thence("import s.c m.f90");

    assert_status(
        run, 0, "'hidden' is left out: it is private(.|\n)*'one' is left out.*ENTRY(.|\n)*'two' is left out");
    assert_matches(run->output, "name=\"sorted\">\n.*\n.*shape=\"n\" intent=\"inout\" guessed=\"intent\"");
    assert_matches(run->output, "name=\"shown\">(.|\n)*name=\"counted\">");
    assert_matches(run->output,
                   "name=\"first\" returns=\"float64\" pure=\"true\">\n.*shape=\"\\*\" guessed=\"shape\"");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/import/c", test_import_c);
    test_add("/import/fortran", test_import_fortran);
    test_add("/import/doubts", test_import_doubts);
    test_add("/import/into-a-faulty-program", test_import_into_a_faulty_program);
    test_add("/import/adds", test_import_adds);
    test_add("/declarations/lapack", test_lapack);
    test_add("/declarations/link", test_shipped_declarations_link);
    test_add("/code/options", test_options);
    test_add("/code/c++", test_cxx);
    test_add("/code/logical", test_logical);
    test_add("/code/setup", test_setup);
    return g_test_run();
}
