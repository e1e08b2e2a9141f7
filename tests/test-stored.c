/* What users have stored opens whole in every later release.
 *
 * stored/version-1 was written by the release of commit 5da6df9, and must never be made again. Beside each
 * trace is what that release made of it. Two of the checkpoints are of runs that STOP_AT=14 ended. */
#include "model/document.h"
#include "support.h"

#define N_CALLS 78

static void copy_samples(void)
{
    assert_shell("cp '" SOURCE_DIR "'/tests/stored/version-1/* .");
}

static void assert_outputs(const Run *run)
{
    g_autofree char *expected = test_read("outputs.txt");

    assert_status(run, 0, NULL);
    g_assert_true(g_str_has_suffix(run->output, expected));
}

static void test_program_and_pool(void)
{
    static const char *const paths[] = {"sample.thence", "sample.pool"};

    copy_samples();
    g_autoptr(Run) run = run_thence("run sample.thence --pool sample.pool");
    assert_outputs(run);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(ThDocument) document = th_document_load(paths[i], NULL);
        g_autofree char *stored = test_read(paths[i]), *saved = th_document_to_string(document);
        g_assert_true(g_str_has_suffix(saved, stored));
    }
}

/* A later release may add members. */
static void assert_has_all_of(JsonNode *node, JsonNode *old)
{
    g_assert_nonnull(node);
    if (JSON_NODE_HOLDS_OBJECT(old)) {
        g_autoptr(GList) names = json_object_get_members(json_node_get_object(old));
        for (const GList *name = names; name; name = name->next)
            assert_has_all_of(json_object_get_member(json_node_get_object(node), name->data),
                              json_object_get_member(json_node_get_object(old), name->data));
    } else if (JSON_NODE_HOLDS_ARRAY(old)) {
        JsonArray *items = json_node_get_array(node), *old_items = json_node_get_array(old);
        g_assert_cmpuint(json_array_get_length(items), ==, json_array_get_length(old_items));
        for (guint i = 0; i < json_array_get_length(items); i++)
            assert_has_all_of(json_array_get_element(items, i), json_array_get_element(old_items, i));
    } else {
        g_autofree char *text = json_to_string(node, FALSE), *old_text = json_to_string(old, FALSE);
        g_assert_cmpstr(text, ==, old_text);
    }
}

static void test_trace(const void *data)
{
    const char *name = data;
    g_autofree char *json = g_strconcat(name, ".json", NULL), *csv = g_strconcat(name, ".csv", NULL);

    copy_samples();
    g_autofree char *summary_text = test_read(json), *rows = test_read(csv);
    g_autoptr(JsonNode) old = json_from_string(summary_text, NULL);
    g_autoptr(Run) summary = run_thence("trace summary %s.trace --json", name);
    assert_status(summary, 0, "^$");
    assert_has_all_of(summary->json, old);
    g_autoptr(Run) export = run_thence("trace export %s.trace --format csv", name);
    g_assert_cmpstr(export->output, ==, rows);
}

static void test_prediction_from_a_trace(void)
{
    copy_samples();
    g_autoptr(Run) run = run_thence("predict run.trace --hosts 4 --trace new.trace");
    assert_status(run, 0, "^$");
    g_autoptr(Run) summary = run_thence("trace summary new.trace --json");
    g_assert_cmpint(run_integer(summary, "calls"), ==, N_CALLS);
}

/* The local routine prints each turn, and is not called again for those that are done. */
static void test_checkpoint(const void *name)
{
    bool is_finished = g_str_equal(name, "finished");
    g_autofree char *command =
        g_strdup_printf("mkdir -p c; cp %s.checkpoint c/thence.checkpoint", (char *)name);

    copy_samples();
    for (const char *const *pool = test_pools; *pool; pool++) {
        assert_shell(command);
        g_autoptr(Run) run = run_thence("run sample.thence --resume c %s", *pool);
        assert_outputs(run);
        assert_matches(run->output, is_finished ? "^totals" : "^turn 4\nturn 5\ntotals");
        assert_matches(run->errors, is_finished ? "has finished" : "^$");
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/stored/program-and-pool", test_program_and_pool);
    test_add_data("/stored/trace", "run", test_trace);
    test_add_data("/stored/trace-of-a-failure", "failed", test_trace);
    test_add_data("/stored/trace-of-a-prediction", "predicted", test_trace);
    test_add("/stored/prediction-from-a-trace", test_prediction_from_a_trace);
    test_add_data("/stored/snapshot", "snapshot", test_checkpoint);
    test_add_data("/stored/journal", "journal", test_checkpoint);
    test_add_data("/stored/finished-checkpoint", "finished", test_checkpoint);
    return g_test_run();
}
