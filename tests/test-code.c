/* From a problem to its line of code, and back to the declaration. */
#include "screen.h"

static ThWindow *window;
static ThProject *project;

static void open_with_source(const char *source)
{
    test_write("s.c", source);
    window = screen_open_program("<source file='s.c'/><arg name='y' type='float64' intent='out'/>"
                                 "<routine name='half' returns='float64'><description>Kept</description><arg "
                                 "name='x' type='int32'/></routine>",
                                 "<node id='halve' call='y = half(3)'/>");
    project = window->workspace->project;
}

static GtkTextBuffer *focused_text(void)
{
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(gtk_window_get_focus(GTK_WINDOW(window))));
}

static GtkTextIter cursor(void)
{
    GtkTextIter place;

    gtk_text_buffer_get_iter_at_mark(focused_text(), &place, gtk_text_buffer_get_insert(focused_text()));
    return place;
}

static const char *remark_at(int line, int column)
{
    GtkTextIter place;

    gtk_text_buffer_get_iter_at_line_offset(focused_text(), &place, line - 1, column - 1);
    return th_remark_at(&place);
}

static void test_underlines(void)
{
    open_with_source("double half(int x)\n{\n\treturn /* é */ whole / 2.0;\n}\n");
    run_and_await(window, "Could not start");
    click_text(window->workspace->problems, "s.c:3");
    screenshot("code-underlined");
    assert_matches(remark_at(3, 17), "whole.* undeclared");
    g_assert_nonnull(remark_at(3, 21));
    g_assert_null(remark_at(3, 16));
    g_assert_null(remark_at(3, 22));

    type("double whole = x; ");
    run_and_await(window, "Done");
    press("alt+2");
    g_assert_null(remark_at(3, 36));
    screen_close_all();
}

static void test_updating_the_declaration(void)
{
    open_with_source("float half(double x) { return x / 2; }\nint other(void) { return 0; }\n");
    run_and_await(window, "Could not start");
    screenshot("code-signature");
    g_assert_null(strstr(gtk_label_get_text(window->run_page->trouble_text), "p.thence"));
    click_text(window->workspace->problems, "Update the Declaration");
    AWAIT(strstr(project->program_text, "float32"));
    g_assert_nonnull(strstr(project->program_text, "Kept"));
    g_assert_null(strstr(project->program_text, "other"));
    run_and_await(window, "Done");
    await_output(window, "1.5");
    screen_close_all();
}

static void test_static_data(void)
{
    test_write("model.f90",
               "module model\nreal(8) :: level\nreal(8), allocatable :: field(:)\ncontains\n"
               "subroutine start(x)\nreal(8), intent(in) :: x\nlevel = x\nallocate(field(3))\nfield = x\nend "
               "subroutine\n"
               "real(8) function total()\ntotal = level + sum(field)\nend function\nend module\n");
    window = screen_open_program(
        "<source file='*.f90'/><arg name='y' type='float64' shape='4' intent='out'/>\n"
        "<routine name='start' language='fortran' module='model'><arg name='x' type='float64'/></routine>\n"
        "<routine name='total' returns='float64' language='fortran' module='model' pure='false'/>",
        "<fan id='all' index='i' range='0:4'><node id='a' call='start(i)'/><node id='b' call='y[i] = "
        "total()'/><arc from='a' to='b'/></fan>");
    project = window->workspace->project;
    g_assert_cmpuint(project->diagnostics->items->len, ==, 0);
    press("ctrl+r");
    AWAIT(window->run_page->child && !th_run_page_is_running(window->run_page));
    press("alt+1");
    screenshot("static-data-warning");
    click_text(window->workspace->problems, "Pass as Args");
    AWAIT(strstr(project->program_text, "y[i] = total(field, level)"));
    screenshot("static-data-passed");
    th_project_select(project, th_element_find(project->program->root, TH_TAG_ROUTINE, "name", "total"));
    screenshot("static-data-form");
    th_project_select(project, th_element_child(project->program->root, TH_TAG_SOURCE));
    screenshot("static-data-pattern");
    run_and_await(window, "Done");
    g_assert_cmpuint(project->remarks->len, ==, 0);
    g_autoptr(Run) run = run_thence("run p.thence --hosts 2");
    assert_matches(run->output, "y = \\[0.0, 4.0, 8.0, 12.0\\]");
    screen_close_all();
}

static void test_crash(void)
{
    open_with_source("double *volatile nowhere;\ndouble half(int x)\n{\n    return nowhere[x];\n}\n");
    run_and_await(window, "Failed");
    screenshot("code-crash");
    g_assert_null(strstr(gtk_label_get_text(window->run_page->banner_text), "p.thence"));
    click_text(window, "Go to the Error");
    GtkTextIter place = cursor();
    g_assert_cmpint(gtk_text_iter_get_line(&place) + 1, ==, 4);
    assert_matches(remark_at(4, 6), "halve");
    screen_close_all();
}

static void test_undefined(void)
{
    open_with_source("double half(int x);\n");
    AWAIT(find_text(window->workspace->problems, "no source defines routine 'half'"));
    click_text(window->workspace->problems, "Write It");
    AWAIT(project->diagnostics->items->len == 0);
    run_and_await(window, "Done");
    screen_close_all();

    window = screen_open_program(
        "<routine name='erf' returns='float64'><arg name='x' type='float64'/></routine>", "");
    g_assert_cmpuint(window->workspace->project->diagnostics->items->len, ==, 0);
    screen_close_all();
}

static void test_beside_the_graph(void)
{
    open_with_source("int other(void) { return 0; }\n\ndouble half(int x) { return x / 2.0; }\n");
    press("F4");
    th_project_select(project, screen_step(window, "halve"));
    screenshot("code-beside");
    g_assert_true(gtk_widget_has_focus(GTK_WIDGET(window->workspace->canvas)));
    gtk_widget_activate_action(GTK_WIDGET(window), "win.open-selection", NULL);
    GtkTextIter place = cursor();
    g_assert_cmpint(gtk_text_iter_get_line(&place) + 1, ==, 3);
    g_assert_true(gtk_widget_get_mapped(GTK_WIDGET(window->workspace->canvas)));

    press("F4");
    g_assert_false(gtk_widget_get_mapped(GTK_WIDGET(window->workspace->code_beside)));
    press("alt+2");
    press("F11");
    g_assert_true(gtk_widget_get_mapped(GTK_WIDGET(window->workspace->code)));
    screenshot("code-large");
    press("Escape");
    g_assert_true(gtk_widget_get_mapped(GTK_WIDGET(window->workspace->inspector)));
    screen_close_all();
}

static void test_run_of_an_earlier_version(void)
{
    open_with_source("double half(int x) { return 1 / (x - 3); }\n");
    th_edit_set(project->history, screen_step(window, "halve"), "call", "assert(y == 1, 'no')");
    th_project_commit(project, 0);
    run_and_await(window, "Failed");
    g_assert_true(gtk_widget_get_mapped(window->run_page->banner));
    press("ctrl+z");
    g_assert_false(gtk_widget_get_mapped(window->run_page->banner));
    g_assert_false(gtk_widget_get_mapped(GTK_WIDGET(window->run_page->panes)));
    screenshot("run-outdated");
    click_text(window, "Show the Last Run");
    assert_matches(gtk_label_get_text(window->run_page->banner_text), "before your last edits");

    press("ctrl+shift+z");
    th_edit_set(project->history, screen_step(window, "halve"), "x", "80");
    th_project_commit(project, 0);
    assert_matches(gtk_label_get_text(window->run_page->banner_text), "no$");
    screen_close_all();
}

static void assert_named(GtkWidget *widget)
{
    GtkAccessible *accessible = GTK_ACCESSIBLE(widget);
    bool is_control = GTK_IS_BUTTON(widget) || GTK_IS_MENU_BUTTON(widget) || GTK_IS_EDITABLE(widget) ||
                      GTK_IS_DROP_DOWN(widget) || GTK_IS_RANGE(widget) || GTK_IS_SWITCH(widget) ||
                      GTK_IS_TEXT_VIEW(widget);
    g_autofree char *label = NULL;

    if (!gtk_widget_get_mapped(widget) || GTK_IS_SCROLLBAR(widget) || GTK_IS_WINDOW_CONTROLS(widget) ||
        GTK_IS_STACK_SWITCHER(widget))
        return;
    if (is_control && g_object_class_find_property(G_OBJECT_GET_CLASS(widget), "label"))
        g_object_get(widget, "label", &label, NULL);
    if (is_control && !label &&
        !gtk_test_accessible_has_property(accessible, GTK_ACCESSIBLE_PROPERTY_LABEL) &&
        !gtk_test_accessible_has_relation(accessible, GTK_ACCESSIBLE_RELATION_LABELLED_BY))
        g_test_fail_printf("a %s has no name: %s, %s", G_OBJECT_TYPE_NAME(widget),
                           gtk_widget_get_name(widget), gtk_widget_get_tooltip_text(widget));
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !is_control;
         child = gtk_widget_get_next_sibling(child))
        assert_named(child);
}

static void test_accessible_names(void)
{
    static const char *const tabs[] = {"calls",   "arrays",   "traffic",    "probes",
                                       "console", "analysis", "comparison", "arguments"};

    open_with_source("double half(int x) { return x / 2.0; }\n");
    th_project_select(project, screen_step(window, "halve"));
    screen_settle();
    gtk_test_accessible_assert_property(window->workspace->canvas, GTK_ACCESSIBLE_PROPERTY_LABEL,
                                        "Graph: Node “halve”, calls half, writes y");
    assert_named(GTK_WIDGET(window));
    run_and_await(window, "Done");
    for (size_t i = 0; i < G_N_ELEMENTS(tabs); i++) {
        assert_named(GTK_WIDGET(window));
        th_panes_bring_forward(window->run_page->panes, tabs[i]);
        screen_settle();
    }
    for (const char *const *key = (const char *[]){"alt+2", "alt+3", "alt+6", NULL}; *key; key++) {
        press(*key);
        assert_named(GTK_WIDGET(window));
    }
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/code/underlines", test_underlines);
    test_add("/code/updating-the-declaration", test_updating_the_declaration);
    test_add("/code/static-data", test_static_data);
    test_add("/code/crash", test_crash);
    test_add("/code/undefined", test_undefined);
    test_add("/code/beside-the-graph", test_beside_the_graph);
    test_add("/code/run-of-an-earlier-version", test_run_of_an_earlier_version);
    test_add("/code/accessible-names", test_accessible_names);
    return g_test_run();
}
