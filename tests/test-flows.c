/* What the editor derives from the calls: ports, the flows between them, and the edits that they offer. */
#include "editing/accumulation.h"
#include "editing/borrowed.h"
#include "editing/clipping.h"
#include "editing/flows.h"
#include "editing/lines.h"
#include "random/graph.h"
#include "support.h"

static ThDocument *load(const char *path)
{
    ThDocument *document = th_document_load(path, NULL);

    th_borrow_routines(document);
    return document;
}

static ThElement *find_step(const ThDocument *document, const char *id)
{
    TH_FOR_SUBTREE (element, document->root) {
        if (g_strcmp0(th_element_get(element, "id"), id) == 0)
            return element;
    }
    g_assert_not_reached();
}

static ThFlows *flows_of(const ThDocument *document)
{
    return th_flows_new(th_element_child(document->root, TH_TAG_GRAPH));
}

static void assert_ports(const ThFlows *flows, const ThElement *step, const char *expected)
{
    const GPtrArray *ports = th_ports_of(flows->ports, step);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int is_written = 0; is_written < 2; is_written++) {
        g_string_append(text, is_written ? " writes" : "reads");
        for (guint i = 0; i < ports->len; i++) {
            const ThPort *port = ports->pdata[i];
            if (port->is_written == is_written)
                g_string_append_printf(text, " %s/%d", port->section, port->rank);
        }
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static int count_flows(const GArray *flows, const char *from, const char *to)
{
    int count = 0;

    for (guint i = 0; i < flows->len; i++) {
        const ThFlow *flow = &g_array_index(flows, ThFlow, i);
        count += g_str_equal(th_element_text_of(flow->from->step, "id"), from) &&
                 g_str_equal(th_element_text_of(flow->to->step, "id"), to);
    }
    return count;
}

static void test_cholesky(void)
{
    g_autoptr(ThDocument) document = load(SOURCE_DIR "/examples/cholesky/cholesky.thence");
    g_autoptr(ThFlows) flows = flows_of(document);

    assert_ports(flows, find_step(document, "update"),
                 "reads a[i:i + m, k:k + p]/2 a[j:j + tile, k:k + p]/2 a[i:i + m, j:j + tile]/2 writes a[i:i "
                 "+ m, j:j + tile]/2");
    assert_ports(flows, find_step(document, "factor"),
                 "reads a[k:k + p, k:k + p]/2 writes a[k:k + p, k:k + p]/2 info/0");
    g_assert_cmpint(count_flows(flows->flows, "solve", "update"), ==, 2);
    g_assert_cmpint(count_flows(flows->flows, "solve", "diagonal"), ==, 1);
    g_assert_cmpint(count_flows(flows->flows, "trim", "solve"), ==, 1);
    /* The tile that it updates comes from the last turn. */
    g_assert_cmpint(count_flows(flows->flows, "panels", "update"), ==, 1);
    g_assert_cmpint(count_flows(flows->flows, "clear", "solve"), ==, 0);
}

static void test_examples_lack_no_arc(void)
{
    g_autoptr(GDir) examples = g_dir_open(SOURCE_DIR "/examples", 0, NULL);

    for (const char *name; (name = g_dir_read_name(examples));) {
        g_autofree char *path = g_strdup_printf(SOURCE_DIR "/examples/%s/%s.thence", name, name);
        g_autoptr(ThDocument) document = load(path);
        g_autoptr(ThFlows) flows = flows_of(document);
        g_test_message("%s", name);
        g_assert_cmpuint(flows->flows->len, >, 0);
        g_assert_cmpuint(flows->unordered->len, ==, 0);
    }
}

static void test_unordered(void)
{
    static const struct {
        const char *written, *read;
        int n_offers;
    } cases[] = {{"a[0:4]", "a[2:6]", 1},
                 {"a[0:4]", "a[4:8]", 0},
                 {"a[n]", "a[n + 1]", 0},
                 {"a[n]", "a[2 * n]", 1},
                 {"a", "a[3]", 1}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *graph = g_strdup_printf("<variable name='a' type='int32' shape='8'/><node id='w' "
                                                 "call='%s = 1'/><node id='r' call='s = sum(%s)'/>",
                                                 cases[i].written, cases[i].read);
        test_write_program("<arg name='n' type='int32'/><arg name='s' type='int32' intent='out'/>", graph);
        g_autoptr(ThDocument) document = load("p.thence");
        g_autoptr(ThFlows) flows = flows_of(document);
        g_assert_cmpint(count_flows(flows->unordered, "w", "r"), ==, cases[i].n_offers);
    }
}

/* A flow is of one variable, from a port that writes to one that reads. */
static void test_random(const void *seed)
{
    g_auto(Sample) sample = sample_new(GPOINTER_TO_UINT(seed), 0);

    program_write(sample.program);
    g_autoptr(ThDocument) document = load("p.thence");
    g_autoptr(ThFlows) flows = flows_of(document);
    g_assert_cmpuint(flows->flows->len, >, 0);
    for (guint i = 0; i < flows->flows->len; i++) {
        const ThFlow *flow = &g_array_index(flows->flows, ThFlow, i);
        g_assert_true(flow->from->is_written && !flow->to->is_written);
        g_assert_true(flow->from->declaration == flow->to->declaration);
    }
}

static void save(ThDocument *document)
{
    g_autofree char *text = th_document_to_string(document);
    test_write("p.thence", text);
}

static void test_making_reductions(void)
{
    static const char *const cases[][2] = {
        {"hits += i * j", "hits = 28\n"},           {"hits = hits + i * j", "hits = 28\n"},
        {"hits = i * j + hits", "hits = 28\n"},     {"hits = hits - i - j", "hits = -20\n"},
        {"hits = max(hits, 7 * i)", "hits = 21\n"}, {"hits = hits + (i + j) - (1 + 1)", "hits = 16\n"},
        {"hits = hits + twice(i)", "hits = 46\n"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *graph =
            g_strdup_printf("<node id='start' call='hits = 10'/><fan id='rows' index='i' range='0:4'><fan "
                            "id='columns' index='j' range='0:3'>"
                            "<node id='count' call='%s'/></fan></fan><arc from='start' to='rows'/>",
                            cases[i][0]);
        test_write_c_program(
            "int twice(int i) { return 2 * i; }",
            "<arg name='hits' type='int32' intent='out'/>"
            "<routine name='twice' returns='int32' pure='true'><arg name='i' type='int32'/></routine>",
            graph);
        g_autoptr(ThDocument) document = load("p.thence");
        g_autoptr(ThHistory) history = th_history_new();
        g_test_message("%s", cases[i][0]);
        g_assert_true(th_can_become_reduction(find_step(document, "count")));
        th_edit_make_reduction(history, find_step(document, "count"));
        save(document);
        g_autoptr(Run) run = run_thence("run p.thence --slots 2");
        assert_status(run, 0, NULL);
        g_assert_cmpstr(run->output, ==, cases[i][1]);
    }
}

static void test_what_is_no_reduction(void)
{
    static const char *const calls[] = {"hits = 2 * hits + i", "hits = i - hits", "hits = hits + hits",
                                        "hits = i"};

    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autofree char *graph =
            g_strdup_printf("<fan id='f' index='i' range='0:4'><node id='count' call='%s'/></fan>", calls[i]);
        test_write_program("<arg name='hits' type='int32' intent='out'/>", graph);
        g_autoptr(ThDocument) document = load("p.thence");
        g_assert_false(th_can_become_reduction(find_step(document, "count")));
    }
}

static void test_pasting_a_reduction(void)
{
    test_write_program("<arg name='total' type='int32' intent='out'/>",
                       "<fan id='outer' index='i' range='0:4'><reduce name='part' into='total' "
                       "by='sum'/><node id='give' call='part = i'/></fan>");
    g_autoptr(ThDocument) document = load("p.thence");
    g_autoptr(ThHistory) history = th_history_new();
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    g_ptr_array_add(steps, find_step(document, "outer"));
    g_autofree char *text = th_clipping_make(steps, (double[]){0, 0});
    g_autoptr(GPtrArray) pasted = th_edit_paste(history, document->path, steps->pdata[0], text, 0, 0);
    const char *name = th_element_get(th_element_child(pasted->pdata[0], TH_TAG_REDUCE), "name");
    g_assert_cmpstr(name, !=, "part");
    g_assert_true(
        g_str_has_prefix(th_element_get(th_element_child(pasted->pdata[0], TH_TAG_NODE), "call"), name));
}

static void test_rewording_places(void)
{
    static const char program[] = "<program version='1'>\n<routine name='go' "
                                  "language='shell'>\n<script>\ntrue\nfalse\n</script></routine>\n"
                                  "<graph>\n<node id='a' call='go()'/>\n</graph></program>";
    g_autoptr(GBytes) text = g_bytes_new_static(program, strlen(program));
    g_autofree char *reworded =
        th_reword_places("/d/p.thence:8: error: node 'a' failed (see line 2)\n  /d/p.thence:5: status 1\n"
                         "/d/p.thence:8: error: no\n/d/s.c:8: error: at line 3",
                         "/d/p.thence", text);

    g_assert_cmpstr(
        reworded, ==,
        "error: node 'a' failed\n  line 2 of the script: status 1\na: error: no\ns.c:8: error: at line 3");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/flows/cholesky", test_cholesky);
    test_add("/flows/examples-lack-no-arc", test_examples_lack_no_arc);
    test_add("/flows/unordered", test_unordered);
    test_add_seeds("/flows/random", "0:20", test_random);
    test_add("/flows/making-reductions", test_making_reductions);
    test_add("/flows/what-is-no-reduction", test_what_is_no_reduction);
    test_add("/flows/pasting-a-reduction", test_pasting_a_reduction);
    test_add("/flows/rewording-places", test_rewording_places);
    return g_test_run();
}
