/* Args that stand for static data: in modules, COMMON blocks, saved variables and C's globals. */
#include "existing-code.h"

#define FORTRAN "language='fortran'"

static const char model[] =
    "module model\nprivate\npublic :: start, advance, mass\n"
    "real(8) :: field(2, 3)\nreal(8), private :: rate\ncharacter(8) :: label\ncontains\n"
    "subroutine start(level)\nreal(8), intent(in) :: level\n"
    "field = level\nfield(2, 1) = 100\nrate = level\nlabel = 'ready'\nend subroutine\n"
    "subroutine advance()\ncall grow()\nend subroutine\n"
    "subroutine grow()\nif (label == 'ready') field = field + rate\nend subroutine\n"
    "real(8) function mass()\nmass = sum(field)\nend function\nend module\n";

static void test_module(void)
{
    test_write("model.f90", model);
    import_program(
        "model.f90",
        "<arg name='total' type='float64' shape='3' intent='out'/>"
        "<arg name='fields' type='float64' shape='3, 2, 3' intent='out'/>",
        "<fan id='members' index='i' range='0:3'><variable name='rate' type='float64'/>"
        "<variable name='label' type='string'/><node id='a' call='start(i, fields[i], rate, label)'/>"
        "<loop id='b' range='0:3'><node id='step' call='advance(fields[i], rate, label)'/></loop>"
        "<node id='c' call='total[i] = mass(fields[i])'/><arc from='a' to='b'/><arc from='b' to='c'/></fan>");
    assert_declared("<routine name='mass' returns='float64' language='fortran' module='model' pure='true'>"
                    "<arg name='field' type='float64' shape='2, 3' static='model/field'/></routine>");
    assert_outputs(TAKING_TURNS, "{'total':[100.0,123.0,146.0],'fields':[[[0.0,0.0,0.0],[100.0,0.0,0.0]],"
                                 "[[4.0,4.0,4.0],[103.0,4.0,4.0]],[[8.0,8.0,8.0],[106.0,8.0,8.0]]]}");
}

static void test_race(void)
{
    test_write("model.f90", model);
    import_program(
        "model.f90 --only advance", "",
        "<variable name='f' type='float64' shape='2, 3'/>"
        "<fan id='all' index='i' range='0:2'><node id='n' call=\"advance(f, 1, 'ready')\"/></fan>");
    assert_refused(1, "race: it \\w+ f");
}

/* The routines divide the block differently, and BLOCK DATA gives it an address. */
static void test_common(void)
{
    test_write(
        "old.f",
        "      SUBROUTINE PUT(X)\n      REAL*8 X, A, B, C\n      COMMON /BLK/ K, L, A, B(2)\n"
        "      COMMON C\n      A = X\n      B(1) = 2 * X\n      B(2) = 3 * X\n      C = -X\n      END\n"
        "      REAL*8 FUNCTION GET()\n      REAL*8 A, C\n      COMMON /BLK/ K(2), A(3)\n"
        "      COMMON C\n      GET = A(1) + 10 * A(3) + 100 * C\n      END\n");
    test_write(
        "data.f",
        "      BLOCK DATA\n      REAL*8 P\n      COMMON /BLK/ M, N, P(3)\n      DATA M /1/\n      END\n");
    import_program("old.f data.f", "<arg name='y' type='float64' shape='2' intent='out'/>",
                   "<fan id='all' index='i' range='0:2'><variable name='a' type='float64'/><variable "
                   "name='c' type='float64'/>"
                   "<variable name='b' type='float64' shape='2'/><node id='p' call='put(i + 1, c, a, b)'/>"
                   "<node id='g' call='y[i] = get(c, a, b)'/><arc from='p' to='g'/></fan>");
    assert_declared("static='put/blk/a'");
    assert_outputs(TAKING_TURNS, "{'y':[-69.0,-138.0]}");

    test_write_program(
        "<source file='data.f'/><source file='old.f'/><arg name='y' type='float64' intent='out'/>"
        "<routine name='get' returns='float64' " FORTRAN "><arg name='a' type='float64' shape='3' "
        "static='BLK/A'/><arg name='c' type='float64' static='/c'/></routine>",
        "<variable name='a' type='float64' shape='3' init='2'/><node id='g' call='y = get(a, 1)'/>");
    assert_outputs("--serial", "{'y':122.0}");
}

static const char grid[] =
    "module grid\ninteger :: halo\nreal(8), allocatable :: u(:), v(:, :)\ncontains\n"
    "subroutine make(n)\ninteger, intent(in) :: n\nallocate(u(0:n + 1), v(1 - halo:1, 2))\n"
    "u = [(i, i = 0, n + 1)]\nv = 7\nv(1, 2) = n\nend subroutine\n"
    "subroutine shift()\nu(0) = u(1) + v(1, 2)\nend subroutine\nend module\n";

static void test_allocatable(void)
{
    test_write("grid.f90", grid);
    import_program(
        "grid.f90",
        "<arg name='u' type='float64' shape='*' intent='out'/>"
        "<arg name='v' type='float64' shape='*, *' intent='out'/>",
        "<loop id='twice' range='0:3'><node id='make' call='make(2, halo = 1, u = u, v = v)'/></loop>"
        "<loop id='time' range='0:2'><node id='shift' call='shift(u = u, v = v, halo = 1)'/></loop>"
        "<arc from='twice' to='time'/>");
    assert_declared("static='grid/v' lower='-halo + 1, 1'");
    assert_outputs(TAKING_TURNS, "{'u':[3.0,1.0,2.0,3.0],'v':[[7.0,7.0],[7.0,2.0]]}");
}

static void write_grid_program(const char *routine, const char *args, const char *call)
{
    g_autofree char *declarations = g_strdup_printf(
        "<source file='grid.f90'/><routine name='%s' " FORTRAN " module='grid'>%s</routine>", routine, args);
    g_autofree char *graph =
        g_strdup_printf("<variable name='a' type='float64' shape='3'/><variable name='b' type='float64' "
                        "shape='2, 2'/><node id='n' call='%s'/>",
                        call);

    test_write("grid.f90", grid);
    test_write_program(declarations, graph);
}

static void test_allocatable_faults(void)
{
    write_grid_program("shift", "<arg name='v' type='float64' shape='*, *' static='grid/v'/>", "shift(b)");
    assert_refused(2, "'v' of grid.f90:3 is allocated with lower bounds that vary");
    write_grid_program(
        "make",
        "<arg name='n' type='int32'/><arg name='u' type='float64' shape='*' intent='out' static='grid/u'/>",
        "make(5, a)");
    assert_refused(
        1, "arg 'u' of routine 'make' has extent 3 in dimension 0, but the routine's own array has 7");
    write_grid_program("make",
                       "<arg name='n' type='int32'/><arg name='u' type='float64' shape='*' intent='out' "
                       "static='grid/u' lower='1'/>",
                       "make(1, a)");
    assert_refused(1, "is allocated from 0 in dimension 0, and not from 1");
}

/* The optimiser would fold `gain`, which nothing writes, and drop `last`, which nothing reads. */
static void test_c(void)
{
    test_write(
        "s.c",
        "#include <stdlib.h>\nstatic double gain = 2, last;\nint table[2][3];\n"
        "struct { char on; struct { short at[2]; } inner; double *other; } config;\ndouble *now, *next;\n"
        "double step(void)\n{\n    static int calls;\n    double *was = now;\n"
        "    next[0] = now[0] * gain + table[1][0] + config.inner.at[1];\n    now = next;\n    next = was;\n"
        "    return last = ++calls;\n}\n");
    test_write_program(
        "<source file='s.c'/><arg name='x' type='float64' shape='1' default='[1]' intent='inout'/>"
        "<arg name='last' type='float64' intent='out'/><arg name='t' type='int32' shape='2, 3' default='[[0, "
        "9, 9], [10, 9, 9]]'/>"
        "<routine name='step'><arg name='gain' type='float64' static='gain'/>"
        "<arg name='last' type='float64' intent='out' static='last'/><arg name='t' type='int32' shape='2, 3' "
        "static='table'/>"
        "<arg name='at' type='int16' shape='2' static='config.inner.at'/>"
        "<arg name='now' type='float64' shape='*' intent='inout' static='now'/>"
        "<arg name='next' type='float64' shape='*' intent='inout' static='next'/>"
        "<arg name='calls' type='int32' intent='inout' static='step/calls'/></routine>",
        "<variable name='at' type='int16' shape='2' init='100'/><variable name='y' type='float64' shape='1'/>"
        "<variable name='calls' type='int32'/><loop id='l' range='0:3'><node id='n' call='step(3, last, t, "
        "at, x, y, calls)'/></loop>");
    assert_outputs(TAKING_TURNS, "{'x':[1457.0],'last':3.0}");
}

static void test_saved(void)
{
    test_write("s.f90",
               "integer function tick()\ninteger, save :: count = 0\ncount = count + 1\ntick = count\nend\n"
               "integer function tock()\ninteger, save :: count = 0\ncount = count - 1\ntock = count\nend\n");
    import_program(
        "s.f90",
        "<arg name='n' type='int32' shape='2' intent='out'/><arg name='last' type='int32' intent='out'/>",
        "<loop id='l' range='0:5'><node id='a' call='last = tick(n[0])'/><node id='b' call='tock(count = "
        "n[1])'/></loop>");
    assert_declared("intent='inout' static='tick/count'/>");
    assert_outputs(TAKING_TURNS, "{'n':[5,-5],'last':5}");
}

/* It looks like a table that is made once, but it is the state of a generator. */
static void test_first_values(void)
{
    test_write("s.f90", "integer function next()\nlogical :: first = .true.\ninteger, save :: state(2)\nif "
                        "(first) state = 1\n"
                        "first = .false.\nstate = [state(2), sum(state)]\nnext = state(2)\nend\n");
    for (int is_set = 0; is_set <= 1; is_set++) {
        g_autofree char *graph = g_strdup_printf(
            "<variable name='first' type='logical' %s/><variable name='state' type='int32' shape='2'/>"
            "<loop id='l' range='0:4'><node id='n' call='n = next(first, state)'/></loop>",
            is_set ? "init='1'" : "");
        import_program("s.f90", "<arg name='n' type='int32' intent='out'/>", graph);
        if (!is_set)
            assert_refused(0, "the source gives 'next/first' a first value, but routine 'next' gets 'first' "
                              "for it, which starts as 0");
    }
    assert_declared("static='next/first'><description>In the source it starts as 1,");
    assert_outputs(TAKING_TURNS, "{'n':8}");
}

static void test_unstated_bounds(void)
{
    test_write("s.f90", "module m\nreal(8), allocatable :: u(:), old(:), w(:)\ncontains\nsubroutine "
                        "keep()\nallocate(u(0:2))\nu = 1\nold = u\n"
                        "end subroutine\nsubroutine move()\nreal(8), allocatable :: t(:)\nallocate(t(3))\nt "
                        "= 5\ncall move_alloc(t, w)\n"
                        "end subroutine\nreal(8) function peek()\npeek = w(1)\nend function\nend module\n");
    import_program("s.f90", "<arg name='y' type='float64' intent='out'/>",
                   "<variable name='w' type='float64' shape='*'/><node id='a' call='move(w)'/><node id='b' "
                   "call='y = peek(w)'/><arc from='a' to='b'/>");
    assert_declared("static='m/w' lower='1' guessed='lower'");
    assert_outputs(TAKING_TURNS, "{'y':5.0}");
    import_program("s.f90", "",
                   "<variable name='old' type='float64' shape='3'/><variable name='u' type='float64' "
                   "shape='3'/><node id='a' call='keep(old, u)'/>");
    assert_refused(1, "is allocated from 0 in dimension 0, and not from 1");
    test_write_program("<source file='s.f90'/><routine name='peek' " FORTRAN
                       " module='m'><arg name='w' type='float64' shape='*' static='m/w'/></routine>",
                       "<variable name='w' type='float64' shape='2' init='1'/><node id='b' call='peek(w)'/>");
    assert_refused(0, "no source has an ALLOCATE statement with the bounds of 'm/w'");
}

static void test_pointers(void)
{
    test_write("s.c", "#include <stdlib.h>\ndouble *u, *un;\nvoid make(int n) { u = calloc(n, sizeof *u); }\n"
                      "void step(void) { un[0] = u[0] + 1; double *t = u; u = un; un = t; }\n");
    import_program("s.c", "<arg name='u' type='float64' shape='1' intent='out'/>",
                   "<variable name='un' type='float64' shape='1'/><loop id='l' range='0:3'><node id='n' "
                   "call='step(u, un)'/></loop>");
    assert_outputs(TAKING_TURNS, "{'u':[3.0]}");
    import_program("s.c", "<arg name='u' type='float64' shape='8' intent='out'/>",
                   "<node id='n' call='make(3, u)'/>");
    assert_refused(1, "the pointer for arg 'u' of routine 'make' has been given other memory");
}

static void test_shared_with_callbacks(void)
{
    test_write(
        "s.f90",
        "subroutine both(f, g)\ncommon /c/ k, n\nn = n + 1\ncall f\ncall g\nend\n"
        "subroutine a\ncommon /c/ k, n\nn = n + k\nend\nsubroutine b\ncommon /c/ k, n\nn = n * k\nend\n");
    import_program("s.f90", "<arg name='n' type='int32' intent='out'/>",
                   "<node id='n' call='both(a(k = 3), b(k = 3, n = n), n)'/>");
    assert_outputs("--serial", "{'n':12}");
    import_program("s.f90", "<arg name='n' type='int32' intent='out'/>",
                   "<node id='n' call='both(a(k = 3), b(k = 4), n)'/>");
    assert_refused(2, "the call gives 'c/k' another value already");
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"type='float64' static='model/missing'", "no source has the static data 'model/missing'"},
        {"type='float32' shape='2, 3' static='model/field'",
         "is declared float32, but 'field' of model.f90:4 is real\\(kind=8\\)"},
        {"type='float64' shape='3, 2' static='model/field'", "has extent 2 in dimension 0, and not 3"},
        {"type='float64' shape='6' static='model/field'", "it has rank 1, and for .* it needs rank 2"},
        {"type='float64' static='model/rate.x'", "which has no members"},
        {"type='float64' static='model/a b'", "static data are named as module/variable"},
        {"type='file' static='model/label'", "are numbers or strings"},
    };

    test_write("model.f90", model);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *declarations =
            g_strdup_printf("<source file='model.f90'/><routine name='advance' " FORTRAN
                            " module='model'><arg name='x' %s/></routine>",
                            cases[i][0]);
        test_write_program(declarations, "");
        assert_refused(2, cases[i][1]);
    }
    test_write_c_program("_Thread_local int own;\nvoid f(void) { own++; }",
                         "<routine name='f'><arg name='x' type='int32' static='own'/></routine>", "");
    assert_refused(2, "no arg can stand for 'own', at s.c:4: each thread has its own");
}

#define COUNTER                                                                                              \
    "int count;\nvoid set(int n) { count = n; }\nint get(void) { return count; }\nvoid add(void) { "         \
    "count++; }"
#define COUNT(intent) "<arg name='count' type='int32' intent='" intent "' static='count'/>"

static void assert_warning(const char *set_args, const char *get_args, const char *graph, const char *pattern)
{
    g_autofree char *declarations =
        g_strdup_printf("<arg name='y' type='int32' intent='out'/><routine name='set'><arg name='n' "
                        "type='int32'/>%s</routine>"
                        "<routine name='get' returns='int32'>%s</routine><routine name='add'>%s</routine>",
                        set_args, get_args, set_args);
    g_autofree char *whole =
        g_strconcat("<variable name='c' type='int32' init='0'/><arc from='a' to='b'/>", graph, NULL);

    test_write_c_program(COUNTER, declarations, whole);
    assert_refused(0, pattern);
}

static void test_warnings(void)
{
    assert_warning(
        "", "", "<node id='a' call='set(1)'/><node id='b' call='y = get()'/>",
        "add:\n    to 'set': <arg name=\"count\" type=\"int32\" static=\"count\" intent=\"out\"/>\n"
        "    to 'get': <arg name=\"count\" type=\"int32\" static=\"count\"/>\n");
    assert_warning(COUNT("out"), "", "<node id='a' call='set(1, c)'/><node id='b' call='y = get()'/>",
                   "routine 'get' reads the static variable 'count', which routine 'set' "
                   "writes[\\s\\S]*add:\n    to 'get'");
    assert_warning(
        "", COUNT("in"), "<node id='a' call='set(1)'/><node id='b' call='y = get(c)'/>",
        "'set' writes the static variable 'count', but has no arg for that[\\s\\S]*add:\n    to 'set'");
    assert_warning(COUNT("in"), COUNT("in"),
                   "<node id='a' call='set(1, c)'/><node id='b' call='y = get(c)'/>",
                   "may change its static arg 'count', which is declared 'in'");
    assert_warning(COUNT("out"), COUNT("in"), "<node id='a' call='add(c)'/><node id='b' call='y = get(c)'/>",
                   "may read its static arg 'count' before it writes it");
}

static void test_setup(void)
{
    test_write("s.c", COUNTER);
    import_program("s.c --only set,get",
                   "<arg name='y' type='int32' shape='2' intent='out'/><setup call='set(7)'/>",
                   "<fan id='f' index='i' range='0:2'><node id='n' call='y[i] = get()'/></fan>");
    assert_outputs(TAKING_TURNS, "{'y':[7,7]}");
    import_program("s.c --only set,get", "<arg name='y' type='int32' intent='out'/>",
                   "<node id='n' call='y = get()'/>");
    assert_refused(2, "get\\(count\\) takes 1 arg, but is given 0");
}

/* A lost host takes its workers' static data with it, but the graph has them. */
static void test_recovery_and_replay(void)
{
    test_write("s.c",
               "#include <signal.h>\n#include <stdio.h>\nint count;\n"
               "void add(int stop)\n{\n    count += 2;\n    if (count == stop) {\n"
               "        fprintf(stderr, \"count is %d\\n\", count);\n        raise(SIGABRT);\n    }\n}\n");
    import_program("s.c", "<arg name='stop' type='int32'/><arg name='n' type='int32' intent='out'/>",
                   "<loop id='l' range='0:6'><node id='add' call='add(stop, n)'/></loop>");
    assert_outputs(TAKING_TURNS " --set stop=-1 --debug", "{'n':12}");
    g_autoptr(Run) failed = run_thence("run p.thence " TAKING_TURNS " --set stop=8 --save-call call");
    assert_status(failed, 1, "count is 8");
    g_autoptr(Run) replay = run_thence("replay call -- -batch -ex continue");
    assert_matches(replay->errors, "count is 8");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/static-args/module", test_module);
    test_add("/static-args/race", test_race);
    test_add("/static-args/common", test_common);
    test_add("/static-args/allocatable", test_allocatable);
    test_add("/static-args/allocatable-faults", test_allocatable_faults);
    test_add("/static-args/c", test_c);
    test_add("/static-args/saved", test_saved);
    test_add("/static-args/first-values", test_first_values);
    test_add("/static-args/unstated-bounds", test_unstated_bounds);
    test_add("/static-args/pointers", test_pointers);
    test_add("/static-args/shared-with-callbacks", test_shared_with_callbacks);
    test_add("/static-args/refusals", test_refusals);
    test_add("/static-args/warnings", test_warnings);
    test_add("/static-args/setup", test_setup);
    test_add("/static-args/recovery-and-replay", test_recovery_and_replay);
    return g_test_run();
}
