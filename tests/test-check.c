#include "language/check.h"
#include "support.h"

#define COMMON                                                                                               \
    "<arg name='n' type='int32'/><arg name='label' type='string'/>"                                          \
    "<arg name='x' type='float64' intent='inout'/><arg name='k' type='int8' intent='out'/>"                  \
    "<arg name='z' type='complex64' intent='out'/>"                                                          \
    "<arg name='samples' type='float64' shape='8' intent='inout'/>"                                          \
    "<arg name='grid' type='float32' shape='n, n' intent='inout'/>"                                          \
    "<routine name='norm' returns='float64'><arg name='n' type='int32'/><arg name='v' type='float64' "       \
    "shape='n'/></routine>"                                                                                  \
    "<routine name='bump'><arg name='x' type='float64' intent='inout'/></routine>"
#define NODE(call) "<node id='a' call=\"" call "\"/>"
#define LATER_NODE(call) "<node id='b' call=\"" call "\"/><arc from='a' to='b'/>"
#define VARIABLE(attributes) "<variable name='v' type='float64' " attributes "/>"
#define FAN(body) "<fan id='f' index='i' range='0:n'>" body "</fan>"
#define REDUCE(into, by) FAN("<reduce name='p' into='" into "' by='" by "'/><node id='r' call='p = i'/>")

typedef struct {
    const char *name, *declarations, *graph;
    const char *message; /* The one diagnostic that it must give, or NULL for none. */
} Case;

static const Case cases[] = {
    {"unknown-routine", "", NODE("x = nrom(8, samples)"),
     "error: unknown routine .*'nrom'; did you mean 'norm'"},
    {"unknown-function", "", NODE("x = sqr(2)"), "did you mean 'sqrt'"},
    {"unknown-element", "", "<nod/>", "<nod>; did you mean 'node'"},
    {"unknown-id", "", "<group id='total'/><group id='b'/><arc from='b' to='totl'/>", "did you mean 'total'"},
    {"c-type", "<arg name='d' type='double'/>", NODE("x = d"), "did you mean 'float64'"},
    {"fortran-subscripts", "", NODE("samples(1) = 2"), "square brackets"},
    {"c-subscripts", "", NODE("x = grid[1][2]"), "one pair of brackets"},
    {"pasted-minus", "", NODE("x = 2 \u2212 3"), "U\\+2212.*pasted"},
    {"power", "", NODE("x = 2 ** 3"), "did you mean 'pow"},
    {"chained-comparison", "", NODE("x = 3 > 2 > 1"), "do not chain"},
    {"slice-step", "", NODE("samples[0:8:2] = 1"), "no step"},
    {"unclosed-string", "", NODE("bump('x)"), "closing quote"},
    {"cut-short", "", NODE("x = 1 +"), "expected a value, but the text ends"},
    {"huge-integer", "", NODE("x = 18446744073709551616"), "too large"},
    {"no-action", "", NODE("x + 1"), "does nothing"},
    {"nested-call", "", NODE("x = 2 * norm(8, samples)"), "whole right side"},
    {"routine-hides-function", "<routine name='abs' returns='int32'/>", NODE("x = 1 + abs(1)"),
     "whole right side"},
    {"variable-beside-function", "<arg name='sum' type='int32'/>", NODE("x = sum + sum(samples)"), NULL},
    {"argument-count", "", NODE("x = norm(samples)"), "norm\\(n, v\\) takes 2 args, but is given 1"},
    {"argument-rank", "", NODE("x = norm(1, samples[0])"), "rank 0, but arg 'v' of 'norm' has rank 1"},
    {"written-expression", "", NODE("bump(x + 1)"), "is written to"},
    {"no-result", "", NODE("x = bump(samples[0])"), "returns nothing"},
    {"result-to-section", "", NODE("samples[0:1] = norm(8, samples)"), "scalar or in one element"},
    {"real-result-to-integer", "", NODE("k = norm(8, samples)"), "int8, but this is a real"},
    {"read-only-arg", "", NODE("n = 1"), "read-only"},
    {"read-only-index", "", "<loop id='l' index='i' range='0:1'>" NODE("i = 1") "</loop>", "read-only"},
    {"array-as-value", "", NODE("x = samples + 1"), "one value is needed"},
    {"real-subscript", "", NODE("x = samples[x]"), "an integer is needed"},
    {"extra-subscripts", "", NODE("x = samples[0, 0]"), "rank 1, but is given 2"},
    {"copy-of-other-type", "", NODE("samples = grid[0]"), "one type"},
    {"copy-of-other-rank", "", NODE("grid[0] = grid"), "rank 2 and its target rank 1"},
    {"complex-arithmetic", "", NODE("z = z * 2"), "passed and copied"},
    {"string-to-number", "", NODE("x = label"), "this is a string"},
    {"hiding", "", "<variable name='n' type='int32'/>", "'n' is already declared .see line 2"},
    {"later-variable", "", "<variable name='p' type='int32' init='q'/><variable name='q' type='int32'/>",
     "unknown name 'q'"},
    {"index-in-own-range", "", "<fan id='f' index='i' range='0:i'/>", "unknown name 'i'"},
    {"names-in-siblings", "", "<fan id='f' index='f' range='0:1'/><fan id='g' index='f' range='0:1'/>", NULL},
    {"reserved", "<arg name='not' type='int32'/>", "", "reserved"},
    {"same-id", "", "<group id='g'><group id='g'/></group>", "already used"},
    {"endless-loop", "", "<loop id='l'/>", "never end"},
    {"self-arc", "", "<group id='g'/><arc from='g' to='g'/>", "cycle: g -> g"},
    {"shape-from-output", "<arg name='v' type='int8' shape='k'/>", "", "only scalar 'in' args"},
    {"star-outside-routine", "", "<variable name='v' type='int8' shape='*'/>",
     "nothing gives 'v' the extent"},
    {"rank-limit", "", "<variable name='v' type='int8' shape='1,1,1,1,1,1,1,1,1'/>", "limit is 8"},
    {"file-in-arithmetic", "",
     "<variable name='f' type='file'/><variable name='sum8' type='int8' init='f + 1'/>",
     "a file or an object can only"},
    {"default-too-large", "<arg name='d' type='uint8' default='256'/>", "", "256 does not fit in uint8"},
    {"pure-and-local", "<routine name='r' pure='true' local='true'/>", "", "both pure and local"},
    {"code-in-symbol", "<routine name='r' symbol='f\"); g(\"'/>", "", "not a name in C"},
    {"flag-as-library", "<library name='--version'/>", "", "not a library's name"},
    {"missing-source", "<source file='absent.c'/>", "", "no file"},
    {"star-in-an-input", "<arg name='v' type='int8' shape='*'/>", "", "an input cannot have"},
    {"use-of-nothing", "<use/>", "", "either a 'file' or a 'name'"},
    {"missing-graph", "<routine name='g' graph='absent.thence'/>", NODE("g()"), "no file 'absent.thence'"},
    {"unclosed-flags", "<flags value='\"-O'/>", "", "not closed"},
    {"code-in-define", "<define name='A;B'/>", "", "not a name in C"},
    {"guess", "<routine name='r'><arg name='a' type='int8' guessed='intent'/></routine>",
     "<node id='n' call='r(1)'/>", "warning: .*guess"},
    {"setup-that-writes", "<setup call='bump(x)'/>", "", "setup"},
    {"reduction-in-a-loop", "", "<loop id='l' while='0'><reduce name='p' into='x' by='sum'/></loop>",
     "cannot stand in <loop>"},
    {"unknown-reduction", "", REDUCE("x", "summ"), "did you mean 'sum'"},
    {"reduction-of-an-input", "", REDUCE("n", "sum"), "read-only"},
    {"greatest-complex", "", REDUCE("z", "max"), "complex values have no max"},
    {"impure-reduction", "", REDUCE("x", "bump"), "needs a pure routine"},
    {"unfit-reduction", "<routine name='r' pure='true'/>", REDUCE("x", "r"), "must take two float64 values"},
    {"assertion-as-value", "", NODE("x = assert(1, 'a')"), "assert"},
    {"extent-of-scalar", "", NODE("x = extent(x)"), "array"},
    {"two-writers", "", NODE("x = 1") "<node id='b' call='bump(x)'/>",
     "error: race: node 'b' uses 'x', which node 'a'"},
    {"ordered-through-block", "",
     NODE("x = 1") "<group id='g'/><node id='b' call='x = 2'/><arc from='g' to='a'/><arc from='b' to='g'/>",
     NULL},
    {"subscripts-are-for-the-run", "", NODE("samples[0] = 1") "<node id='b' call='samples[n] = 2'/>", NULL},
    {"race-in-fan", "", "<fan id='f' index='i' range='0:n'>" NODE("x = i") "</fan>",
     "warning: every instance of fan 'f'"},
    {"division-by-zero", "", NODE("x = 1 / 0"), "warning: division by zero"},
    {"too-large", "", NODE("k = 128"), "warning: 128 does not fit in int8"},
    {"out-of-bounds", "", NODE("x = samples[8]"), "warning: .*bounds of 'samples'"},
    {"empty-at-the-end", "", NODE("samples[8:] = 1"), NULL},
    {"never-written", "", VARIABLE("") NODE("x = v"), "warning: nothing writes 'v'.*init"},
    {"never-written-in-a-range", "", "<variable name='m' type='int32'/><fan id='f' index='i' range='0:m'/>",
     "warning: nothing writes 'm'"},
    {"never-written-in-a-test", "", VARIABLE("") "<if id='c' test='v > 0'><then/></if>",
     "warning: nothing writes 'v'"},
    {"output-never-written", "", NODE("x = k"), "warning: nothing writes 'k'"},
    {"given-a-value", "", VARIABLE("init='0'") NODE("x = v"), NULL},
    {"only-measured", "", VARIABLE("shape='3'") NODE("x = extent(v)"), NULL},
    {"read-too-early", "", VARIABLE("") NODE("x = v") LATER_NODE("v = 1"),
     "warning: all that writes 'v' comes"},
    {"read-in-the-next-pass", "",
     VARIABLE("") "<loop id='l' index='i' range='0:n'>" NODE("x = v") LATER_NODE("v = 1") "</loop>", NULL},
    {"nothing-to-reduce", "", FAN("<reduce name='p' into='x' by='sum'/>"),
     "warning: nothing in the fan writes"},
    {"reduction-read-at-once", "", REDUCE("x", "sum") NODE("samples = x"), "error: race: node 'a' uses 'x'"},
    {"reduction-read-after", "", REDUCE("x", "sum") NODE("samples = x") "<arc from='f' to='a'/>", NULL},
    {"race-with-a-block", "", FAN("<node id='w' call='samples[i] = i'/>") NODE("x = sum(samples)"),
     "warning: race: node 'a' uses 'samples', which fan 'f'"},
    {"strings-compared", "", NODE("x = label == 'N' or initial(label) != 'T'"), NULL},
    {"strings-ordered", "", NODE("x = label &lt; 1"), "only be passed to a routine, or compared"},
    {"string-and-number", "", NODE("x = label == 1"), "string"},
    {"least-extent-of-a-variable", "", VARIABLE("shape='>= 3'"), "error: .*>="},
};

static char *diagnose(const char *declarations, const char *graph, guint *count)
{
    g_autofree char *text = g_strdup_printf(
        "<program version='1'>\n" COMMON "%s\n<graph>%s</graph></program>", declarations, graph);
    g_autoptr(GError) error = NULL;
    g_autoptr(ThDocument) document = th_document_parse("p.thence", text, strlen(text), &error);

    *count = 1;
    if (!document)
        return g_strdup(error->message);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");
    g_autoptr(ThPlan) plan = th_check(document, diagnostics);
    g_assert_cmpint(plan == NULL, ==, diagnostics->n_errors > 0);
    *count = diagnostics->items->len;
    return th_diagnostics_to_string(diagnostics);
}

static void assert_diagnosis(const char *declarations, const char *graph, const char *message)
{
    guint count;
    g_autofree char *text = diagnose(declarations, graph, &count);

    assert_matches(text, message ? message : "^$");
    if (count != (message != NULL))
        g_error("There is more than was expected:\n%s", text);
}

static void test_case(const void *data)
{
    const Case *entry = data;
    assert_diagnosis(entry->declarations, entry->graph, entry->message);
}

static void test_all_errors_at_once(void)
{
    guint count;
    g_autofree char *text = diagnose("",
                                     "\n<node id='é' call='x = sampels[0]'/>"
                                     "\n<fan id='f' index='i'\n range='0:1.5'/>",
                                     &count);

    g_assert_cmpstr(
        text, ==,
        "p.thence:4: error: 'é' is not a name: use letters, digits and '_', and do not start with a digit\n"
        "    4 | <node id=\"é\" call=\"x = sampels[0]\"/>\n"
        "      |           ^\n"
        "p.thence:4: error: unknown name 'sampels'; did you mean 'samples'?\n"
        "    4 | <node id=\"é\" call=\"x = sampels[0]\"/>\n"
        "      |                        ^~~~~~~\n"
        "p.thence:6: error: this is a real, but an integer is needed; floor or ceil gives one\n"
        "    6 | <fan id=\"f\" index=\"i\" range=\"0:1.5\"/>\n"
        "      |                                ^~~");
}

static char *nest(const char *start, const char *open, const char *middle, const char *close, const char *end,
                  int depth)
{
    GString *text = g_string_new(start);

    for (int i = 0; i < depth; i++)
        g_string_append_printf(text, open, i);
    g_string_append(text, middle);
    for (int i = 0; i < depth; i++)
        g_string_append(text, close);
    return g_string_free(g_string_append(text, end), FALSE);
}

static void test_limits(void)
{
    static const struct {
        const char *open, *close;
        int most;
    } limits[] = {
        {"(", ")", 200},
        {"-", "", 200},
        {"not ", "", 200},
        {"abs(", ")", 200},
        {"1 + ", "", 1999},
        {"<group id='g%d'>", "</group>", 64},
        {"<if id='i%d' test='1'><then>", "</then></if>", 64},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const int depths[] = {limits[i].most, limits[i].most + 1, 100000};
        for (size_t j = 0; j < G_N_ELEMENTS(depths); j++) {
            g_autofree char *graph =
                limits[i].open[0] == '<'
                    ? nest("", limits[i].open, NODE("x = 1"), limits[i].close, "", depths[j])
                    : nest("<node id='a' call='x = ", limits[i].open, "n", limits[i].close, "'/>", depths[j]);
            assert_diagnosis("", graph, j == 0 ? NULL : "p.thence:3: error: .*deep");
        }
    }
}

/* Reachability is kept compressed, so it is held against a plain matrix. */
static void test_reachability(void)
{
    enum { COUNT = 60 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int percent = 1; percent < 100; percent += 7) {
        bool reaches[COUNT][COUNT] = {{false}};
        g_autoptr(GString) text = g_string_new("<program version='1'><graph>");
        for (int to = 0; to < COUNT; to++) {
            g_string_append_printf(text, "<group id='s%d'/>", (to * 7) % COUNT);
            reaches[to][to] = true;
            for (int from = 0; from < to; from++) {
                if (g_rand_int_range(random, 0, 100) >= percent)
                    continue;
                g_string_append_printf(text, "<arc from='s%d' to='s%d'/>", from, to);
                for (int earlier = 0; earlier <= from; earlier++)
                    reaches[earlier][to] |= reaches[earlier][from];
            }
        }
        g_string_append(text, "</graph></program>");

        g_autoptr(ThDocument) document = th_document_parse("p.thence", text->str, text->len, NULL);
        g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");
        g_autoptr(ThPlan) plan = th_check(document, diagnostics);
        ThStep **steps = ((ThGraph *)plan->graphs->pdata[0])->body->steps;
        for (ThStep **a = steps + 1; a <= steps + COUNT; a++) {
            bool is_barrier = true;
            for (ThStep **b = steps + 1; b <= steps + COUNT; b++) {
                guint64 i = g_ascii_strtoull((*a)->id + 1, NULL, 10),
                        j = g_ascii_strtoull((*b)->id + 1, NULL, 10);
                g_assert_cmpint(th_step_reaches(*a, *b), ==, reaches[i][j]);
                is_barrier &= reaches[i][j] || reaches[j][i];
            }
            g_assert_cmpint((*a)->is_barrier, ==, is_barrier);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/check/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/check/all-errors-at-once", test_all_errors_at_once);
    g_test_add_func("/check/limits", test_limits);
    g_test_add_func("/check/reachability", test_reachability);
    return g_test_run();
}
