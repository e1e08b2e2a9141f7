/* The cases of acceptance/cases.json. Each gives the words after `thence run` and what must come back. It
 * runs serially, on one host and on three, with identical outputs, unless it names its own pool. A sound one
 * that needs no library also runs on three architectures, which take the calls in turn. */
#include "support.h"

#include <glib/gstdio.h>
#include <math.h>

#define CASES SOURCE_DIR "/tests/acceptance"

static char *join_words(JsonArray *words)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < json_array_get_length(words); i++)
        g_string_append_printf(text, " %s", json_array_get_string_element(words, i));
    return g_string_free(text, FALSE);
}

static void assert_close(JsonNode *got, JsonNode *wanted, double tolerance)
{
    if (JSON_NODE_HOLDS_ARRAY(wanted)) {
        JsonArray *items = json_node_get_array(got), *wanted_items = json_node_get_array(wanted);
        g_assert_cmpuint(json_array_get_length(items), ==, json_array_get_length(wanted_items));
        for (guint i = 0; i < json_array_get_length(items); i++)
            assert_close(json_array_get_element(items, i), json_array_get_element(wanted_items, i),
                         tolerance);
    } else if (json_node_get_value_type(wanted) == G_TYPE_DOUBLE) {
        g_assert_cmpfloat(fabs(json_node_get_double(got) - json_node_get_double(wanted)), <=,
                          tolerance * fabs(json_node_get_double(wanted)));
    } else {
        g_assert_true(json_node_equal(got, wanted));
    }
}

static void assert_busy_hosts(const Run *run, JsonNode *wanted)
{
    JsonArray *hosts = json_node_get_array(run_member(run, "hosts"));
    g_autoptr(JsonArray) busy = json_array_new();

    for (guint i = 0; i < json_array_get_length(hosts); i++) {
        JsonObject *host = json_array_get_object_element(hosts, i);
        if (json_object_get_int_member(host, "calls") > 0)
            json_array_add_string_element(busy, json_object_get_string_member(host, "name"));
    }
    if (JSON_NODE_HOLDS_ARRAY(wanted))
        g_assert_true(json_array_equal(busy, json_node_get_array(wanted)));
    else
        g_assert_cmpint(json_array_get_length(busy), ==, json_node_get_int(wanted));
}

static void assert_report(const Run *run, JsonObject *wanted)
{
    JsonObjectIter outputs;
    const char *name;
    JsonNode *value;

    json_object_iter_init(&outputs, json_object_get_object_member(wanted, "outputs"));
    while (json_object_iter_next(&outputs, &name, &value)) {
        g_autofree char *path = g_strconcat("outputs.", name, NULL);
        assert_close(run_member(run, path), value,
                     json_object_get_double_member_with_default(wanted, "tolerance", 0));
    }
    if (json_object_has_member(wanted, "calls"))
        g_assert_cmpint(run_integer(run, "calls"), ==, json_object_get_int_member(wanted, "calls"));
    if (json_object_has_member(wanted, "busy_hosts"))
        assert_busy_hosts(run, json_object_get_member(wanted, "busy_hosts"));
}

/* Returns the text of the outputs. */
static char *run_case(JsonObject *wanted, const char *pool)
{
    g_autofree char *words = join_words(json_object_get_array_member(wanted, "run"));
    g_autoptr(Run) run = run_thence("run %s %s --json", words, pool);
    bool fails = json_object_has_member(wanted, "exit");
    /* A file's name must not be what satisfies a pattern. */
    g_autoptr(GRegex) file = g_regex_new("\\S+\\.thence", 0, 0, NULL);
    g_autofree char *message = g_regex_replace_literal(file, run->errors, -1, 0, "FILE", 0, NULL);
    JsonArray *says =
        json_object_has_member(wanted, "says") ? json_object_get_array_member(wanted, "says") : NULL;

    assert_status(
        run, fails ? (int)json_array_get_int_element(json_object_get_array_member(wanted, "exit"), 0) : 0,
        NULL);
    g_assert_cmpstr(json_node_get_string(run_member(run, "status")), ==, fails ? "error" : "ok");
    for (guint i = 0; says && i < json_array_get_length(says); i++) {
        g_autofree char *pattern = g_strconcat("(?i)", json_array_get_string_element(says, i), NULL);
        assert_matches(message, pattern);
    }
    if (fails)
        return g_strdup("");
    assert_report(run, wanted);
    return g_strndup(run->output, (gsize)(strstr(run->output, "\"seconds\"") - run->output));
}

static bool is_portable(JsonObject *wanted)
{
    if (json_object_has_member(wanted, "exit"))
        return false;
    g_autofree char *program =
        test_read(json_array_get_string_element(json_object_get_array_member(wanted, "run"), 0));
    return !strstr(program, "<library ");
}

static void test_case(const void *data)
{
    JsonObject *wanted = (JsonObject *)data;

    g_assert_cmpint(g_chdir(CASES), ==, 0);
    if (json_object_has_member(wanted, "pool")) {
        g_autofree char *pool = join_words(json_object_get_array_member(wanted, "pool"));
        g_free(run_case(wanted, pool));
        return;
    }
    g_autofree char *serial = run_case(wanted, test_pools[0]);
    for (const char *const *pool = test_pools + 1 + TEST_IS_BRIEF; *pool; pool++) {
        g_autofree char *outputs = run_case(wanted, *pool);
        g_assert_cmpstr(outputs, ==, serial);
    }
    if (!TEST_IS_BRIEF && is_portable(wanted)) {
        g_autofree char *outputs = run_case(wanted, "--pool ../mixed.pool --schedule round-robin");
        g_assert_cmpstr(outputs, ==, serial);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_autofree char *text = test_read(CASES "/cases.json");
    g_autoptr(JsonNode) cases = json_from_string(text, NULL);
    g_autoptr(GList) names = json_object_get_members(json_node_get_object(cases));

    for (const GList *name = names; name; name = name->next) {
        g_autofree char *path = g_strconcat("/acceptance/", name->data, NULL);
        test_add_data(g_strdelimit(path, " ,:", '-'),
                      json_object_get_object_member(json_node_get_object(cases), name->data), test_case);
    }
    return g_test_run();
}
