/* Importing and running, for the tests of code that is called as it is. */
#include "existing-code.h"

#include <glib/gstdio.h>

void import_program(const char *sources, const char *declarations, const char *graph)
{
    g_unlink("p.thence");

    g_autoptr(Run) run = run_thence("import %s -o p.thence", sources);
    assert_status(run, 0, NULL);
    g_autofree char *imported = test_read("p.thence");
    g_autoptr(GString) text = g_string_new(imported);
    g_autofree char *rest = g_strdup_printf("%s\n<graph>%s</graph>", declarations, graph);
    g_assert_cmpuint(g_string_replace(text, "<graph/>", rest, 1), ==, 1);
    test_write("p.thence", text->str);
}

void assert_declared(const char *text)
{
    g_autofree char *program = test_read("p.thence");
    g_autoptr(GRegex) layout = g_regex_new("\n *", 0, 0, NULL);
    g_autofree char *flat =
        g_strdelimit(g_regex_replace_literal(layout, program, -1, 0, "", 0, NULL), "\"", '\'');
    g_autofree char *pattern = g_regex_escape_string(text, -1);

    assert_matches(flat, pattern);
}

void assert_outputs(const char *options, const char *expected)
{
    g_autoptr(Run) run = run_thence("run p.thence --json %s", options);

    assert_status(run, 0, "^(?![\\s\\S]*warning: (?!this was guessed))");
    g_autofree char *outputs = json_to_string(run_member(run, "outputs"), FALSE);
    g_assert_cmpstr(g_strdelimit(outputs, "\"", '\''), ==, expected);
}

void assert_refused(int status, const char *pattern)
{
    g_autoptr(Run) run = run_thence("run p.thence --serial");
    assert_status(run, status, pattern);
}
