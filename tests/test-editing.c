#include "editing/borrowed.h"
#include "editing/calls.h"
#include "editing/clipping.h"
#include "editing/extraction.h"
#include "editing/fixes.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "editing/steps.h"
#include "language/check.h"
#include "support.h"

typedef struct {
    ThDocument *document;
    ThHistory *history;
    GRand *random;
} Editing;

static void clear_editing(Editing *editing)
{
    th_history_free(editing->history);
    th_document_free(editing->document);
    g_rand_free(editing->random);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Editing, clear_editing)

static Editing open_file(const char *path, guint32 seed)
{
    return (Editing){th_document_load(path, NULL), th_history_new(), g_rand_new_with_seed(seed)};
}

static bool is_step(const ThElement *element)
{
    return th_tag_is_step(element->tag);
}

static bool is_arc(const ThElement *element)
{
    return element->tag == TH_TAG_ARC;
}

static bool has_name(const ThElement *element)
{
    return element->parent && element->tag != TH_TAG_LIBRARY && element->tag != TH_TAG_USE &&
           th_element_get(element, "name");
}

static ThElement *pick(Editing *editing, bool (*wanted)(const ThElement *))
{
    ThElement *picked = NULL;
    int count = 0;

    TH_FOR_SUBTREE (element, editing->document->root) {
        if (wanted(element) && g_rand_int_range(editing->random, 0, ++count) == 0)
            picked = element;
    }
    return picked;
}

static void move_or_copy(Editing *editing, ThElement *step, ThElement *body, bool copy)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    g_ptr_array_add(steps, step);
    if (copy && !step->first_child) {
        g_autofree char *text = th_clipping_make(steps, (double[]){0, 0});
        g_ptr_array_unref(th_edit_paste(editing->history, editing->document->path, body, text, 8, 8));
    } else if (!th_element_is_within(body, step)) {
        th_edit_move_steps(editing->history, steps, body);
    }
}

static void edit_at_random(Editing *editing)
{
    ThHistory *history = editing->history;
    ThElement *step = pick(editing, is_step), *other = pick(editing, is_step), *arc = pick(editing, is_arc);
    ThElement *body = pick(editing, th_is_body), *named = pick(editing, has_name);
    int kind = step ? g_rand_int_range(editing->random, 0, 13) : 0;
    g_autofree char *name = g_strdup_printf("n%u", g_rand_int(editing->random) % 50);

    if (kind <= 1)
        th_edit_add_step(history, body, (ThTag)g_rand_int_range(editing->random, TH_TAG_NODE, TH_TAG_IF + 1),
                         NULL);
    else if (kind == 2)
        th_edit_delete(history, arc && g_rand_boolean(editing->random) ? arc : step);
    else if (kind <= 5)
        th_edit_connect(history, step, other);
    else if (kind <= 7)
        move_or_copy(editing, step, body, kind == 7);
    else if (kind == 8 && arc && arc->parent == step->parent && th_can_insert(step, arc))
        th_edit_insert(history, step, arc);
    else if (kind == 9)
        g_free(th_edit_rename(history, step, "id", name));
    else if (kind == 10)
        g_free(th_edit_rename(history, named, "name", name));
    else if (kind == 11)
        th_edit_describe(history, step, g_rand_boolean(editing->random) ? "a < b & \"c\" ]]>\n\x01é" : "");
    else
        th_edit_set_position(history, step, g_rand_double_range(editing->random, -99, 99), 8);
}

static void assert_text(Editing *editing, const char *expected)
{
    g_autofree char *text = th_document_to_string(editing->document);
    g_assert_cmpstr(text, ==, expected);
}

/* Whatever else is wrong with it, it reopens as it is, and its arcs and ids are sound. */
static void assert_well_kept(const char *text)
{
    g_autoptr(ThDocument) reopened = th_document_parse("p.thence", text, strlen(text), NULL);
    g_autofree char *again = th_document_to_string(reopened);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");
    g_autoptr(ThPlan) plan = th_check(reopened, diagnostics);

    g_assert_cmpstr(again, ==, text);
    for (guint i = 0; i < diagnostics->items->len; i++) {
        ThSite site = ((ThDiagnostic *)diagnostics->items->pdata[i])->site;
        g_assert_false(is_arc(site.element) || g_strcmp0(site.attribute, "id") == 0);
    }
}

static void test_random_edits(const void *seed)
{
    static const char *const files[] = {SOURCE_DIR "/examples/heat/heat.thence",
                                        SOURCE_DIR "/tests/acceptance/programs/collatz.thence",
                                        SOURCE_DIR "/examples/cholesky/cholesky.thence"};
    const char *path = files[GPOINTER_TO_UINT(seed) % G_N_ELEMENTS(files)];
    g_auto(Editing) editing = open_file(path, GPOINTER_TO_UINT(seed));
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(texts, test_read(path));
    for (int i = 0; i < 300; i++) {
        if (i % 37 == 36) {
            th_history_undo(editing.history);
            g_ptr_array_set_size(texts, (int)texts->len - 1);
        }
        edit_at_random(&editing);
        if (th_history_commit(editing.history, 0))
            g_ptr_array_add(texts, th_document_to_string(editing.document));
        assert_well_kept(texts->pdata[texts->len - 1]);
    }

    g_assert_cmpuint(texts->len, >, 150);
    for (guint i = texts->len - 1; i > 0; i--) {
        th_history_undo(editing.history);
        assert_text(&editing, texts->pdata[i - 1]);
    }
    g_assert_false(th_history_can_undo(editing.history));
    for (guint i = 1; i < texts->len; i++) {
        th_history_redo(editing.history);
        assert_text(&editing, texts->pdata[i]);
    }
}

static void test_renaming_keeps_the_meaning(void)
{
    g_autoptr(Run) copying = run_shell(
        "cp '" SOURCE_DIR "'/examples/heat/* . && \"$THENCE\" run heat.thence --set n=5 | cut -d= -f2");
    g_auto(Editing) editing = open_file("heat.thence", 0);

    TH_FOR_SUBTREE (element, editing.document->root) {
        static const char *const attributes[] = {"id", "index", "name"};
        for (size_t i = 0; i < G_N_ELEMENTS(attributes) && element->parent; i++) {
            const char *old = th_element_get(element, attributes[i]);
            g_autofree char *name = old ? g_strdup_printf("%s_%d", old, element->line) : NULL;
            if (name && element->tag == TH_TAG_ROUTINE)
                th_edit_set(editing.history, element, "symbol", old);
            if (name)
                g_assert_null(th_edit_rename(editing.history, element, attributes[i], name));
        }
    }
    ThElement *n = th_element_child(editing.document->root, TH_TAG_ARG);
    g_assert_null(th_edit_rename(editing.history, n, "name", "max"));
    g_autofree char *refusal = th_edit_rename(editing.history, n, "name", th_element_get(n->next, "name"));
    g_assert_nonnull(refusal);

    g_autofree char *text = th_document_to_string(editing.document);
    test_write("heat.thence", text);
    g_autoptr(Run) renamed = run_shell("\"$THENCE\" run heat.thence --set max=5 | cut -d= -f2");
    assert_matches(renamed->output, "24\\.99");
    g_assert_cmpstr(renamed->output, ==, copying->output);
}

/* Takes the first fix that is offered, until the program is sound. */
static void fix_all(Editing *editing)
{
    for (int n_fixed = 0;; n_fixed++) {
        g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");
        g_autoptr(ThPlan) plan = th_check(editing->document, diagnostics);
        g_autofree char *label = NULL;
        int fix = -1;
        if (plan)
            break;
        while (!label && ++fix < TH_N_FIXES)
            label = th_fix_label((ThFix)fix, diagnostics->items->pdata[0]);
        g_assert_nonnull(label);
        g_assert_cmpint(n_fixed, <, 10);
        th_edit_fix(editing->history, (ThFix)fix, diagnostics->items->pdata[0]);
    }
}

static void assert_call(const ThElement *node, const char *expected)
{
    g_assert_cmpstr(th_element_get(node, "call"), ==, expected);
}

/* Variables, routines and keywords each have their own names. */
static void test_keywords_and_callbacks(void)
{
    test_write_program(
        "<routine name='f'><arg name='k' type='int32' intent='inout' static='k'/></routine>"
        "<routine name='solve'><arg name='g' type='routine'/><arg name='tol' type='float64' optional='true'/>"
        "<arg name='k' type='int32'/><arg name='y' type='int32' shape='2' intent='out' "
        "result='true'/></routine>",
        "<variable name='k' type='int32'/><variable name='f' type='int32'/><variable name='y' type='int32' "
        "shape='2'/>"
        "<node id='n' call='y = solve(f(k = k), k = f)'/>");
    g_auto(Editing) editing = open_file("p.thence", 0);
    ThElement *program = editing.document->root, *graph = th_element_child(program, TH_TAG_GRAPH);
    ThElement *node = th_element_child(graph, TH_TAG_NODE),
              *solve = th_element_find(program, TH_TAG_ROUTINE, "name", "solve");
    g_autofree char *start = th_starting_call(solve);

    g_assert_cmpstr(start, ==, "y = solve(g, k = k)");
    g_assert_true(th_writes_name(node, "k") && th_writes_name(node, "y") && !th_writes_name(node, "f"));
    g_assert_null(th_edit_rename(editing.history, th_find_declaration(node, "k"), "name", "count"));
    g_assert_null(th_edit_rename(editing.history, th_find_declaration(node, "f"), "name", "size"));
    assert_call(node, "y = solve(f(k = count), k = size)");
    g_assert_null(
        th_edit_rename(editing.history, th_element_child(program, TH_TAG_ROUTINE), "name", "tally"));
    g_assert_null(
        th_edit_rename(editing.history, th_element_find(solve, TH_TAG_ARG, "name", "k"), "name", "n"));
    assert_call(node, "y = solve(tally(k = count), n = size)");

    g_autoptr(ThCallText) call = th_split_call(node);
    th_call_text_set(call, th_call_text_find(call, "tol"), "0.1");
    th_call_text_set(call, th_call_text_find(call, "y"), "z");
    th_edit_set_call(editing.history, node, call);
    assert_call(node, "z = solve(tally(k = count), 0.1, n = size)");
}

static void test_fixes(void)
{
    test_write_program("<arg name='total' type='float64' intent='out'/>",
                       "<node id='reader' call='totl = sum(v) + x'/><node id='writer' call='x = "
                       "1'/><variable name='x' type='int8'/>"
                       "<fan id='f' index='i' range='0:count'><node id='a' call='v[i] = work(i, 0.5, "
                       "v[:0])'/></fan><arc from='f' to='reader'/>");
    g_auto(Editing) editing = open_file("p.thence", 0);

    fix_all(&editing);
    g_autofree char *text = th_document_to_string(editing.document);
    g_autofree char *hint = th_routine_hint(th_element_child(editing.document->root, TH_TAG_ROUTINE));
    assert_matches(text, "name=\"v\" type=\"float64\" shape=\"count\".*from=\"writer\" to=\"reader\"");
    g_assert_cmpstr(hint, ==, "work(i: int32, x: float64, v: float64[*]) → float64");
}

static void test_fixes_suit_the_routine(void)
{
    test_write_program("<routine name='f' returns='int64'><arg name='n' type='int32'/>"
                       "<arg name='a' type='uint8' shape='n, 3' intent='out'/></routine>",
                       "<node id='a' call='count = f(2 * 4, image)'/>");
    g_auto(Editing) editing = open_file("p.thence", 0);

    fix_all(&editing);
    g_autofree char *text = th_document_to_string(editing.document);
    assert_matches(text, "name=\"count\" type=\"int64\"/>");
    assert_matches(text, "name=\"image\" type=\"uint8\" shape=\"2 \\* 4, 3\"");
}

static void test_fixes_in_conditions(void)
{
    test_write_program("", "<loop id='l' while='change > 1'/><if id='i' test='done'><then/></if>");
    g_auto(Editing) editing = open_file("p.thence", 0);

    fix_all(&editing);
    g_autofree char *text = th_document_to_string(editing.document);
    assert_matches(text, "<variable name=\"change\".*<variable name=\"done\"");
}

static void test_skeletons_build(void)
{
    static const char *const kinds[][2] = {
        {"", "s.c"}, {"language='fortran'", "s.f90"}, {"language='fortran' module='m'", "s.f90"}};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(kinds); i++) {
        g_autoptr(GString) declarations = g_string_new(NULL);
        g_string_printf(
            declarations,
            "<source file='%s'/><routine name='f' %s %s><arg name='a' type='float32' shape='n, n + 1'/>"
            "<arg name='b' type='uint8' shape='*, min(n, 2)' intent='inout'/><arg name='n' type='int64'/>"
            "<arg name='text' type='string'/>",
            kinds[i / 2][1], kinds[i / 2][0], i % 2 ? "returns='complex64'" : "");
        for (int type = 0; type < TH_STRING; type++)
            g_string_append_printf(declarations, "<arg name='x%d' type='%s' intent='%s'/>", type,
                                   th_type_names[type], th_intent_names[type % 3]);
        test_write_program(g_string_append(declarations, "</routine>")->str, "");

        g_auto(Editing) editing = open_file("p.thence", 0);
        const ThElement *routine = th_element_child(editing.document->root, TH_TAG_ROUTINE);
        g_autofree char *skeleton = th_routine_skeleton(routine);
        g_autofree char *source =
            g_strconcat(i < 2 ? "#include <stdint.h>\n" : "! subroutine f\n", skeleton, NULL);
        test_write(kinds[i / 2][1], source);
        g_autoptr(Run) run = run_thence("build p.thence");
        assert_status(run, 0, "^$");
        g_assert_cmpint(th_routine_find_definition(routine, source), ==, i < 4 ? 2 : 4);
    }
}

/* Each is run, with an arg of every type and intent. */
static void test_skeletons_run(void)
{
    static const char *const languages[][2] = {{"python", "from pathlib import Path\nimport numpy as np\n"},
                                               {"shell"}};
    static const char *const types[] = {"int32", "logical", "float64", "string", "file"};

    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        g_autoptr(GString) declarations = g_string_new(languages[i][1] ? "<source file='s.py'/>" : "");
        g_autoptr(GString) variables = g_string_new(NULL);
        g_autoptr(GString) call = g_string_new("r = f(3");
        g_string_append_printf(declarations,
                               "<arg name='r' type='float64' intent='out'/><routine name='f' language='%s' "
                               "returns='float64'><arg name='n' type='int32'/>",
                               languages[i][0]);
        for (size_t k = 0; k < 2 * G_N_ELEMENTS(types); k++) {
            g_string_append_printf(declarations, "<arg name='x%zu' type='%s' intent='%s'/>", k, types[k / 2],
                                   k % 2 ? "out" : "in");
            g_string_append_printf(variables, "<variable name='x%zu' type='%s'/>", k, types[k / 2]);
            g_string_append_printf(call, ", x%zu", k);
        }
        g_string_append(declarations, "<arg name='a' type='float32' shape='n / 2' intent='out'/></routine>");
        g_string_append_printf(variables,
                               "<variable name='a' type='float32' shape='1'/><node id='a' call='%s, a)'/>",
                               call->str);
        test_write_program(declarations->str, variables->str);

        g_auto(Editing) editing = open_file("p.thence", 0);
        ThElement *routine = th_element_child(editing.document->root, TH_TAG_ROUTINE);
        g_autofree char *skeleton = th_routine_skeleton(routine);
        g_autofree char *source = g_strconcat(languages[i][1], skeleton, NULL);
        if (languages[i][1]) {
            test_write("s.py", source);
            g_assert_cmpint(th_routine_find_definition(routine, source), ==, 3);
        } else {
            th_edit_set_script(editing.history, routine, skeleton);
            g_autofree char *text = th_document_to_string(editing.document);
            test_write("p.thence", text);
        }
        g_autoptr(Run) run = run_thence("run p.thence --serial");
        assert_status(run, 0, NULL);
        g_assert_cmpstr(run->output, ==, "r = 0.0\n");
    }
}

static char *describe_outputs(const char *program)
{
    g_autoptr(Run) run = run_thence("run %s --serial", program);

    assert_status(run, 0, NULL);
    return g_strdup(run->output);
}

/* Every step of an example, alone, and one after another. */
static void test_extraction_keeps_the_meaning(const void *example)
{
    g_autofree char *copying = g_strdup_printf("cp '" SOURCE_DIR "'/examples/%s/* .", (const char *)example);
    g_autofree char *path = g_strconcat(example, ".thence", NULL);
    assert_shell(copying);

    g_auto(Editing) editing = open_file(path, 0);
    g_autofree char *original = test_read(path);
    g_autofree char *expected = describe_outputs(path);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    TH_FOR_SUBTREE (step, editing.document->root) {
        if (is_step(step))
            g_ptr_array_insert(all, 0, step);
    }
    for (guint i = 0; i < all->len; i++) {
        g_autoptr(GPtrArray) steps = g_ptr_array_new();
        g_autofree char *name = g_strdup_printf("part%u", i);
        g_autofree char *file = g_strconcat(name, ".thence", NULL);
        g_ptr_array_add(steps, all->pdata[i]);
        th_borrow_routines(editing.document);
        g_autofree char *callee = th_extraction_text(steps, name, file);
        test_write(file, callee);
        th_edit_extract(editing.history, steps, name, file);
    }
    g_autofree char *text = th_document_to_string(editing.document);
    test_write(path, text);
    g_autofree char *outputs = describe_outputs(path);
    g_assert_cmpstr(outputs, ==, expected);

    th_history_commit(editing.history, 0);
    th_history_undo(editing.history);
    assert_text(&editing, original);
}

static void test_extraction_of_tangles(void)
{
    test_write_program(
        "<arg name='k' type='int32' default='0'/><arg name='r' type='int32' shape='4' intent='out'/>"
        "<arg name='w' type='int32' shape='1' default='[5]'/>",
        "<group id='g'><node id='a' call='r[0:3] = 2'/><node id='b' call='r[3] = r[k + 2] + 10'/>"
        "<fan id='f' index='i' range='0:k'><node id='c' call='r[i] = w[k - 1]'/></fan>"
        "<arc from='a' to='b'/><arc from='b' to='f'/></group>");
    g_auto(Editing) editing = open_file("p.thence", 0);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    g_ptr_array_add(steps, th_element_child(editing.document->root, TH_TAG_GRAPH)->first_child);
    g_autofree char *callee = th_extraction_text(steps, "part", "part.thence");
    th_edit_extract(editing.history, steps, "part", "part.thence");
    g_autofree char *caller = th_document_to_string(editing.document);
    test_write("part.thence", callee);
    test_write("p.thence", caller);
    assert_program("", 0, "r = [2, 2, 2, 12]\n");
}

static void test_extraction_needs_all_between(void)
{
    test_write_program(
        "", "<group id='a'/><group id='b'/><group id='c'/><arc from='b' to='c'/><arc from='a' to='b'/>");
    g_auto(Editing) editing = open_file("p.thence", 0);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    ThElement *a = th_element_child(editing.document->root, TH_TAG_GRAPH)->first_child;

    g_ptr_array_add(steps, a);
    g_ptr_array_add(steps, a->next->next);
    g_assert_nonnull(th_extraction_refusal(steps));
    g_ptr_array_add(steps, a->next);
    g_assert_null(th_extraction_refusal(steps));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (guint seed = 0; seed < 12; seed++) {
        g_autofree char *path = g_strdup_printf("/editing/random/%u", seed);
        test_add_data(path, GUINT_TO_POINTER(seed), test_random_edits);
    }
    test_add("/editing/renaming-keeps-the-meaning", test_renaming_keeps_the_meaning);
    test_add("/editing/keywords-and-callbacks", test_keywords_and_callbacks);
    test_add("/editing/fixes", test_fixes);
    test_add("/editing/fixes-suit-the-routine", test_fixes_suit_the_routine);
    test_add("/editing/fixes-in-conditions", test_fixes_in_conditions);
    test_add("/editing/skeletons-build", test_skeletons_build);
    test_add("/editing/skeletons-run", test_skeletons_run);
    test_add("/extraction/tangles", test_extraction_of_tangles);
    test_add("/extraction/all-between", test_extraction_needs_all_between);
    for (const char *const *example =
             (const char *[]){"heat", "sort", TEST_IS_BRIEF ? NULL : "cg", "fft", NULL};
         *example; example++) {
        g_autofree char *name = g_strconcat("/extraction/", *example, NULL);
        test_add_data(name, *example, test_extraction_keeps_the_meaning);
    }
    return g_test_run();
}
