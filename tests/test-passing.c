/* Passing routines and structures, and the args and results of modern Fortran. */
#include "existing-code.h"

#define Y "<arg name='y' type='float64' intent='out'/>"
#define YS(n) "<arg name='y' type='float64' shape='" #n "' intent='out'/>"

static const char rules_in_c[] =
    "#include <math.h>\ndouble width;\n"
    "double square(double x) { return x * x; }\ndouble scaled(double x) { return x * width; }\n"
    "float narrow(float x) { return x; }\ndouble pair(double x, double z) { return x + z; }\n"
    "double apply(double (*f)(double), double x) { return f ? f(x) : -1; }\n";

static void test_c_callbacks(void)
{
    test_write("s.c", rules_in_c);
    import_program(
        "s.c", YS(5) "<routine name='sqrt' returns='float64'><arg name='x' type='float64'/></routine>",
        "<node id='a' call='y[0] = apply(square, 3)'/><node id='b' call='y[1] = apply(x = 16, f = sqrt)'/>"
        "<fan id='f' index='i' range='2:5'><node id='c' call='y[i] = apply(scaled(width = i), 10)'/></fan>");
    assert_outputs(TAKING_TURNS, "{'y':[9.0,4.0,20.0,30.0,40.0]}");
}

static void test_callback_refusals(void)
{
    static const char *const cases[][2] = {
        {"apply(narrow, 1)",
         "'narrow' cannot be arg 'f' of routine 'apply': it returns float, where double is expected"},
        {"apply(pair, 1)", "it takes 2 args, where it would be given 1"},
        {"apply(scaled, 1)",
         "'scaled' has static data, which must be passed with it, as in scaled\\(width = width\\)"},
        {"apply(sqare, 1)", "unknown routine 'sqare'.*square"},
        {"apply(1, 1)", "arg 'f' of 'apply' takes the name of a routine"},
        {"apply(square, square)", "'square' is a routine"},
        {"apply(script, 1)", "only a routine in C or Fortran can be passed"},
        {"apply(square, z = 1)", "'apply' has no arg 'z'"},
        {"apply(square, 1, x = 1)", "arg 'x' is given twice"},
        {"apply(f = square, 1)", "after an argument with a keyword, each needs one"},
        {"apply(x = 1)", "'apply' is given nothing for its arg 'f'"},
        {"square(max(x = 1, 2))", "only a routine takes arguments by keyword"},
    };

    test_write("s.c", rules_in_c);
    import_program("s.c", Y "<routine name='script' language='shell'><script>true</script></routine>",
                   "<node id='n' call='y = CALL'/>");
    g_autofree char *model = test_read("p.thence");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(model);
        g_string_replace(text, "CALL", cases[i][0], 1);
        test_write("p.thence", text->str);
        assert_refused(2, cases[i][1]);
    }
}

static const char rules_in_fortran[] =
    "module rules\nabstract interface\nfunction fn(x, s)\nreal(8), intent(in) :: x(:)\ncharacter(*) :: "
    "s\nreal(8) :: fn\n"
    "end function\nend interface\ncontains\n"
    "real(8) function modern(f)\nprocedure(fn) :: f\nmodern = f([1d0, 2d0], 'abc')\nend function\n"
    "real(8) function total(x, s)\nreal(8), intent(in) :: x(:)\ncharacter(*) :: s\ntotal = sum(x) + "
    "len(s)\nend function\n"
    "real(8) function flat(x, s)\nreal(8), intent(in) :: x(2)\ncharacter(*) :: s\nflat = x(1)\nend "
    "function\nend module\n"
    "subroutine old(g, y)\nexternal g\nreal(8), intent(out) :: y\ny = 2\ncall g(y)\nend\n"
    "subroutine scale(y)\nreal(8) y, by\ncommon /how/ by, calls\ninteger calls\ny = y * by\ncalls = calls + "
    "1\nend\n";

static void test_fortran_callbacks(void)
{
    test_write("s.f90", rules_in_fortran);
    import_program("s.f90", YS(2) "<arg name='n' type='int32' intent='out'/>",
                   "<node id='a' call='y[0] = modern(total)'/><node id='b' call='old(scale(5, n), y[1])'/>");
    assert_outputs(TAKING_TURNS, "{'y':[6.0,10.0],'n':1}");
    import_program("s.f90", YS(2),
                   "<node id='a' call='y[0] = modern(flat)'/><node id='b' call='old(total, y[1])'/>");
    assert_refused(2, "'flat' cannot be arg 'f' of routine 'modern': it takes real\\(kind=8\\) by reference "
                      "as its arg number 1"
                      "[\\s\\S]*'total' cannot be arg 'g' of routine 'old'.*needs an explicit interface");
}

/* The hosts lay these out, and pass them, each in its own way. */
static void write_structures(void)
{
    test_write(
        "s.c",
        "typedef struct { float x, y; } point;\n"
        "struct body { char kind; double mass; point path[2]; int grid[2][3]; };\n"
        "point turn(point p) { return (point){-p.y, p.x}; }\n"
        "void move(struct body *b) { b->mass += b->kind + b->path[1].x; b->grid[1][0] = b->grid[0][2]; }\n"
        "double weigh(int n, const point p[n]) { return p[n - 1].x + 10 * p[0].y; }\n");
    test_write(
        "t.f90",
        "module types\ntype cell\nlogical :: on\nreal(8) :: v(2, 3)\ncharacter(4) :: tag\nend type\n"
        "type pair\ninteger(2) :: a\nreal(8) :: b\nend type\ncontains\n"
        "subroutine mark(c)\ntype(cell), intent(inout) :: c(:)\nc(2)%v(2, 1) = size(c) + c(1)%v(1, 3)\n"
        "c(2)%tag = trim(c(1)%tag) // '!'\nc(1)%on = .true.\nend subroutine\n"
        "type(pair) function swap(p)\ntype(pair), value :: p\nswap = pair(p%b, p%a)\nend function\nend "
        "module\n");
    import_program(
        "s.c t.f90",
        "<arg name='r' type='float32' shape='4, 2' intent='out'/><arg name='mass' type='float64' shape='4' "
        "intent='out'/>"
        "<arg name='sums' type='float64' shape='4, 4' intent='out'/><arg name='tags' type='string' shape='4, "
        "2' intent='out'/>",
        "<fan id='hosts' index='i' range='0:4'><variable name='kind' type='int8' init='1'/>"
        "<variable name='px' type='float32' shape='2' init='2'/><variable name='py' type='float32' shape='2' "
        "init='3'/>"
        "<variable name='grid' type='int32' shape='2, 3'/><variable name='on' type='logical' shape='2'/>"
        "<variable name='v' type='float64' shape='2, 2, 3'/><variable name='a' type='int16'/>"
        "<group id='set'><node id='g' call='grid[0, 2] = 7'/><node id='v' call='v[0, 0, 2] = 5'/>"
        "<node id='t' call=\"tags[i] = 'a'\"/></group>"
        "<group id='calls'><node id='turn' call='turn(1, 2, r[i, 0], r[i, 1])'/>"
        "<node id='move' call='move(kind, mass[i], px, py, grid)'/><node id='weigh' call='sums[i, 0] = "
        "weigh(2, px, py)'/>"
        "<arc from='move' to='weigh'/><node id='mark' call='mark(on, v, tags[i])'/>"
        "<node id='swap' call='swap(3, 4, a, sums[i, 1])'/></group>"
        "<node id='ints' call='sums[i, 2] = grid[1, 0] + 10 * a + 100 * on[0]'/><node id='real' "
        "call='sums[i, 3] = v[1, 1, 0]'/>"
        "<arc from='set' to='calls'/><arc from='calls' to='ints'/><arc from='calls' to='real'/></fan>");
}

#define FOUR(text) text "," text "," text "," text

static void test_structures(const void *options)
{
    write_structures();
    assert_declared("<arg name='b_path_x' type='float32' shape='2' intent='inout' member='b.path.x'");
    assert_outputs(options, "{'r':[" FOUR("[-2.0,1.0]") "],'mass':[" FOUR("3.0") "],'sums':[" FOUR(
                                "[32.0,3.0,147.0,7.0]") "],'tags':[" FOUR("['a','a!']") "]}");
}

static void test_structure_refusals(void)
{
    static const char *const cases[][3] = {
        {"by_value", "<arg name='x' type='float32' member='p.x'/>",
         "also has the member 'y', which needs an arg"},
        {"by_value", "<arg name='x' type='float64' member='p.x'/><arg name='y' type='float32' member='p.z'/>",
         "is declared float64, but 'p' of s.c:\\d is float[\\s\\S]*has no member 'z' that Thence can pass; "
         "it has x, y"},
        {"by_value", "<arg name='x' type='float32' intent='out' member='p.x'/>",
         "passed by value, so all its members are 'in'"},
        {"by_value", "<arg name='x' type='float32'/>",
         "takes struct point, each member of which needs an arg with member=\"p.x\""},
        {"linked", "<arg name='n' type='int32' member='l.n'/>", "its member 'next' is a pointer"},
        {"flags", "<arg name='n' type='int32' member='f.n'/>", "its member 'n' is a bit-field"},
        {"tight", "<arg name='c' type='int8' member='t.c'/><arg name='d' type='float64' member='t.d'/>",
         "is packed"},
        {"div", "<arg name='n' type='int32' member='d.n'/>", "no source defines the routine"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *routine =
            g_strdup_printf("<routine name='%s'>%s</routine>", cases[i][0], cases[i][1]);
        test_write_c_program(
            "struct point { float x, y; }; void by_value(struct point p) {}\n"
            "struct list { int n; struct list *next; }; void linked(struct list *l) {}\n"
            "struct bits { int n : 3; }; void flags(struct bits *f) {}\n"
            "struct __attribute__((packed)) packed { char c; double d; }; void tight(struct packed t) {}",
            routine, "");
        assert_refused(2, cases[i][2]);
    }
}

static void test_optional(void)
{
    test_write(
        "s.f90",
        "module m\ncontains\nreal(8) function f(a, s, b, c, t)\nreal(8), intent(in) :: a\n"
        "character(*), intent(in), optional :: s, t\nreal(8), intent(in), optional :: b(:)\n"
        "integer, value, optional :: c\nf = a\nif (present(s)) f = f + 10 * len(s)\n"
        "if (present(b)) f = f + 100 * size(b)\nif (present(c)) f = f + 1000 * c\n"
        "if (present(t)) f = f + 10000 * len(t)\nend function\nend module\n"
        "real(8) function g(a)\nreal(8), intent(in), optional :: a\ng = merge(1, 2, present(a))\nend\n");
    import_program("s.f90", YS(5),
                   "<variable name='b' type='float64' shape='3' init='0'/><node id='n0' call='y[0] = f(1)'/>"
                   "<node id='n1' call=\"y[1] = f(1, 'ab', b, 4, 'x')\"/><node id='n2' call=\"y[2] = f(t = "
                   "'xy', a = 1, c = 0)\"/>"
                   "<node id='n3' call='y[3] = f(1, b = b, c = 7)'/><node id='n4' call='y[4] = g()'/>");
    assert_outputs(TAKING_TURNS, "{'y':[1.0,14321.0,20001.0,7301.0,2.0]}");

    test_write("s.f90", "subroutine g(a)\nreal(8) :: a\nend\n");
    test_write_program("<source file='s.f90'/><routine name='g' language='fortran'><arg name='a' "
                       "type='float64' optional='true'/></routine>",
                       "");
    assert_refused(2, "the source does not declare it optional");
}

static const char results[] =
    "module m\ncontains\n"
    "subroutine evens(n, found, note)\ninteger, intent(in) :: n\ninteger, allocatable, intent(out) :: "
    "found(:, :)\n"
    "character(:), allocatable, intent(out) :: note\nallocate(found(0:1, n / 2))\n"
    "found(0, :) = [(2 * i, i = 1, n / 2)]\nfound(1, :) = 0\nnote = repeat('e', n)\nend subroutine\n"
    "function outer(x, n) result(z)\nreal(8), intent(in) :: x(:)\ninteger, intent(in) :: n\nreal(8) :: "
    "z(size(x), mod(n, 3))\n"
    "z = spread(x, 2, mod(n, 3))\nz(1, 2) = -1\nend function\n"
    "function upto(n) result(z)\ninteger, intent(in) :: n\ninteger, allocatable :: z(:)\nz = [(i, i = 1, "
    "n)]\nend function\n"
    "function greet(who)\ncharacter(*), intent(in) :: who\ncharacter(:), allocatable :: greet\ngreet = 'hi ' "
    "// who\nend function\n"
    "function stars(n)\ninteger, intent(in) :: n\ncharacter(n) :: stars\nstars = repeat('*', n)\nend "
    "function\nend module\n"
    "character(6) function named(k)\nwrite (named, '(a, i1)') 'no', k\nend\n"
    "subroutine title(text)\ncharacter*5 text\ntext = 'abc'\nend\n";

static void test_results(void)
{
    test_write("s.f90", results);
    import_program(
        "s.f90",
        "<arg name='e' type='int32' shape='*, *' intent='out'/><arg name='z' type='float64' shape='3, 2' "
        "intent='out'/>"
        "<arg name='u' type='int32' shape='*' intent='out'/><arg name='none' type='int32' shape='*' "
        "intent='out'/>"
        "<arg name='s' type='string' shape='5' intent='out'/>",
        "<variable name='x' type='float64' shape='3' init='4'/><node id='a' call='evens(5, e, s[0])'/>"
        "<node id='b' call='z = outer(x, 5)'/><node id='c' call='u = upto(3)'/><node id='c0' call='none = "
        "upto(0)'/>"
        "<node id='d' call=\"s[1] = greet('you')\"/><node id='e' call='s[2] = stars(2)'/>"
        "<node id='f' call='s[3] = named(4)'/><node id='g' call='title(s[4])'/>");
    assert_declared("shape='extent(x), (n % 3)' intent='out' result='true'");
    assert_outputs(TAKING_TURNS,
                   "{'e':[[2,4],[0,0]],'z':[[4.0,-1.0],[4.0,4.0],[4.0,4.0]],'u':[1,2,3],'none':[],"
                   "'s':['eeeee','hi you','**','no4','abc']}");

    import_program(
        "s.f90 --only outer", "<arg name='z' type='float64' shape='2, 2' intent='out'/>",
        "<variable name='x' type='float64' shape='3' init='4'/><node id='b' call='z = outer(x, 5)'/>");
    assert_refused(1, "has shape \\(2, 2\\), but arg 'z' of 'outer' has shape \\(3, 2\\)");
    import_program(
        "s.f90 --only evens",
        "<arg name='e' type='int32' shape='*, *' intent='out'/><arg name='s' type='string' intent='out'/>",
        "<node id='a' call='evens(300, e, s)'/>");
    assert_refused(1, "a string for arg 'note' of routine 'evens' has 300 bytes, and there is room for 256");
}

static void test_generics_and_submodules(void)
{
    test_write("a.f90", "submodule (shapes:middle) last\ncontains\nmodule procedure area\narea = 3 * r * "
                        "r\nend procedure\nend submodule\n");
    test_write("b.f90", "submodule (shapes) middle\nend submodule\n");
    test_write(
        "c.f90",
        "module shapes\nprivate\npublic :: twice, area\ninterface twice\nmodule procedure of_real, "
        "of_integer\n"
        "end interface\ninterface\nmodule real(8) function area(r)\nreal(8), intent(in) :: r\nend "
        "function\nend interface\n"
        "contains\nreal(8) function of_real(x)\nreal(8), intent(in) :: x\nof_real = 2 * x\nend function\n"
        "integer function of_integer(k)\ninteger, intent(in) :: k\nof_integer = 20 * k\nend function\nend "
        "module\n");
    import_program("a.f90 b.f90 c.f90 --only twice,area", YS(3),
                   "<node id='a' call='y[0] = of_real(1)'/><node id='b' call='y[1] = of_integer(1)'/><node "
                   "id='c' call='y[2] = area(2)'/>");
    assert_outputs("--serial", "{'y':[2.0,20.0,12.0]}");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/passing/c-callbacks", test_c_callbacks);
    test_add("/passing/callback-refusals", test_callback_refusals);
    test_add("/passing/fortran-callbacks", test_fortran_callbacks);
    test_add_data("/passing/structures", TAKING_TURNS, test_structures);
    test_add_data("/passing/structures-on-other-architectures",
                  "--schedule round-robin --pool '" SOURCE_DIR "/tests/mixed.pool'", test_structures);
    test_add("/passing/structure-refusals", test_structure_refusals);
    test_add("/passing/optional", test_optional);
    test_add("/passing/results", test_results);
    test_add("/passing/generics-and-submodules", test_generics_and_submodules);
    return g_test_run();
}
