/* Hosts of other byte orders and word sizes, under emulation. */
#include "support.h"

#include "protocol/types.h"

#define HOSTS                                                                                                \
    "<host name='native' virtual='true' slots='1'/><host name='big' virtual='true' arch='s390x' slots='1'/>" \
    "<host name='small' virtual='true' arch='i386' slots='1'/>"

static const char *const host_names[] = {"native", "big", "small"};

static const char *const c_types[] = {"int8_t",  "uint8_t",  "int16_t",        "uint16_t",
                                      "int32_t", "uint32_t", "int64_t",        "uint64_t",
                                      "float",   "double",   "float _Complex", "double _Complex"};

typedef struct {
    GString *source, *declarations, *graph, *pool;
} Relay;

/* An array goes round the hosts, and each adds to it in a way that shows any byte out of place. So does a
 * scalar, which travels inside the jobs and the reports. */
static void add_type(Relay *relay, ThType type)
{
    const char *name = th_type_names[type];

    g_string_append_printf(relay->declarations,
                           "<arg name='v_%s' type='%s' shape='300' intent='out'/>"
                           "<arg name='x_%s' type='%s' intent='out'/>",
                           name, name, name, name);
    g_string_append_printf(relay->source, "STIR(%s, %s, %s)\n", name, c_types[type],
                           type < TH_FLOAT32    ? "0x8123456789abcdefu"
                           : type <= TH_FLOAT64 ? "-0.1"
                                                : "(0.1 - 3e-9 * I)");
    for (int stop = 0; stop < 6; stop++) {
        int host = (int[]){0, 1, 2, 1, 0, 2}[stop];
        g_string_append_printf(relay->declarations,
                               "<routine name='%s_%d' symbol='stir_%s' returns='%s'><arg name='x' type='%s'/>"
                               "<arg name='v' type='%s' shape='300' intent='inout'/></routine>",
                               name, stop, name, name, name, name);
        g_string_append_printf(relay->graph, "<node id='%s_%d' call='x_%s = %s_%d(x_%s, v_%s)'/>", name, stop,
                               name, name, stop, name, name);
        if (stop > 0)
            g_string_append_printf(relay->graph, "<arc from='%s_%d' to='%s_%d'/>", name, stop - 1, name,
                                   stop);
        for (int other = 1; other < 3; other++)
            g_string_append_printf(relay->pool, "<cost routine='%s_%d' host='%s' value='never'/>", name, stop,
                                   host_names[(host + other) % 3]);
    }
}

static void test_every_type_crosses(void)
{
    g_autoptr(GString) source =
        g_string_new("#include <complex.h>\n#include <stdint.h>\n"
                     "#define STIR(name, T, k) T stir_##name(T x, T *v) {"
                     " for (int i = 0; i < 300; i++) v[i] = v[i] + x + k * (i + 1); return v[299]; }\n");
    g_autoptr(GString) declarations = g_string_new("<source file='s.c'/>");
    g_autoptr(GString) graph = g_string_new(NULL);
    g_autoptr(GString) pool = g_string_new("<pool version='1'>" HOSTS);

    for (ThType type = 0; type < TH_STRING; type++)
        add_type(&(Relay){source, declarations, graph, pool}, type);
    test_write("s.c", source->str);
    test_write_program(declarations->str, graph->str);
    test_write("p.pool", g_string_append(pool, "</pool>")->str);

    g_autoptr(Run) serial = run_thence("run p.thence --serial --json");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool --json");
    assert_status(run, 0, "^$");
    g_assert_true(json_node_equal(run_member(run, "outputs"), run_member(serial, "outputs")));
    assert_matches(run->output,
                   "\"s390x\", \"slots\": 1, \"calls\": 24.*\"i386\", \"slots\": 1, \"calls\": 24");
}

static Run *run_fan(const char *sources)
{
    g_autofree char *declarations = g_strconcat(
        sources, "<routine name='f' returns='int32'/><arg name='v' type='int32' shape='3' intent='out'/>",
        NULL);

    test_write("p.pool", "<pool version='1'>" HOSTS "</pool>");
    test_write_program(declarations,
                       "<fan id='f' index='i' range='0:3'><node id='a' call='v[i] = f()'/></fan>");
    return run_thence("run p.thence --pool p.pool --schedule round-robin");
}

static void test_source_for_each(void)
{
    test_write("any.c", "int f(void) { return sizeof(long); }");
    test_write("big.c", "int f(void) { return 390; }");

    g_autoptr(Run) overridden = run_fan("<source file='any.c'/><source file='big.c' arch='s390x'/>");
    assert_status(overridden, 0, "^$");
    g_assert_cmpstr(overridden->output, ==, "v = [8, 390, 4]\n");

    g_autoptr(Run) alone = run_fan("<source file='big.c' arch='s390x'/>");
    assert_status(alone, 0, "^$");
    g_assert_cmpstr(alone->output, ==, "v = [390, 390, 390]\n");

    g_autoptr(Run) nowhere = run_fan("<source file='big.c' arch='riscv64'/>");
    assert_status(nowhere, 2, "routine 'f' cannot be built for any host");
}

static void test_source_that_only_some_build(void)
{
    test_write("s.c", "_Static_assert(sizeof(long) == 4, \"narrow only\"); int f(void) { return 32; }");
    g_autoptr(Run) run = run_fan("<source file='s.c'/>");
    assert_status(run, 0, "on host 'native', these routines cannot be built.*narrow only.*on host 'big'");
    g_assert_cmpstr(run->output, ==, "v = [32, 32, 32]\n");
}

static void test_crash(void)
{
    test_write("s.c", "int f(void) { return sizeof(long) == 4 ? *(volatile int *)0 : 0; }");
    g_autoptr(Run) run = run_fan("<source file='s.c'/>");
    assert_status(run, 1, "i ?= ?2.*small");
}

static void test_not_set_up(void)
{
    test_write("p.pool", "<pool version='1'>" HOSTS "</pool>");
    g_autoptr(Run) run = run_shell("XDG_DATA_HOME=$PWD $THENCE pool check p.pool");
    assert_status(run, 2, NULL);
    assert_matches(run->output, "native: works.*big: cannot be used.*thence pool emulate s390x");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/architectures/every-type-crosses", test_every_type_crosses);
    test_add("/architectures/source-for-each", test_source_for_each);
    test_add("/architectures/source-that-only-some-build", test_source_that_only_some_build);
    test_add("/architectures/crash", test_crash);
    test_add("/architectures/not-set-up", test_not_set_up);
    return g_test_run();
}
