/* The finer points of editing, with real events. Any warning or critical from GTK fails a test. */
#include "screen.h"

#include <sys/file.h>

static ThWindow *window;
static ThProject *project;
static ThCanvas *canvas;

static void open_program(const char *declarations, const char *graph)
{
    window = screen_open_program(declarations, graph);
    project = window->workspace->project;
    canvas = window->workspace->canvas;
}

static ThElement *step(const char *id)
{
    return screen_step(window, id);
}

/* On the screen, from the port under a step. */
static graphene_point_t near_port(const char *id, float across, float down)
{
    graphene_point_t port = th_shape_port(th_scene_shape_of(th_canvas_scene(canvas), step(id)), true);
    return widget_point(canvas,
                        th_canvas_to_widget(canvas, GRAPHENE_POINT_INIT(port.x + across, port.y + down)));
}

static GtkWidget *focus(void)
{
    return gtk_window_get_focus(GTK_WINDOW(window));
}

static void test_into_and_out_of_a_block(void)
{
    open_program("", "<node id='a' call=''/><group id='g'><node id='b' call=''/></group>");
    g_assert_false(g_action_group_get_action_enabled(th_canvas_actions(canvas), "cut"));
    th_project_select(project, step("a"));
    g_assert_false(g_action_group_get_action_enabled(th_canvas_actions(canvas), "move-out"));
    th_project_toggle(project, step("g"));

    press("ctrl+i");
    g_assert_true(step("a")->parent == step("g"));
    press("ctrl+u");
    g_assert_true(step("a")->parent == th_project_graph(project));
    g_assert_null(strstr(project->program_text, " x="));

    th_project_toggle(project, step("b"));
    press("ctrl+Right");
    drag(near_port("a", 0, -16), near_port("a", 0, 16));
    drop();
    g_assert_true(step("b")->parent == step("g"));
    g_assert_cmpstr(th_element_get(step("b"), "x"), ==, "8");
    g_assert_cmpstr(th_element_get(step("b"), "y"), ==, "32");
    screen_close_all();
}

static void test_arc_to_a_new_step(void)
{
    open_program("<arg name='temperature' type='int32' intent='out'/>",
                 "<node id='a' call='temperature = 1'/>");
    drag(near_port("a", 0, 0), near_port("a", 0, 120));
    drop();
    type("temperature = temperature + 1\n");
    const ThElement *arc = th_element_child(th_project_graph(project), TH_TAG_ARC);
    g_assert_true(th_arc_end(arc, "from") == step("a") && th_arc_end(arc, "to") == step("temperature"));

    const ThWire *wire = g_hash_table_lookup(th_canvas_scene(canvas)->wires, arc);
    click_at(widget_point(canvas, th_canvas_to_widget(canvas, wire->label_centre)));
    g_assert_true(th_project_sole_selection(project) == arc);
    press("ctrl+z");
    g_assert_false(th_history_can_undo(project->history));
    screen_close_all();
}

static void test_drag_past_the_edge(void)
{
    open_program("", "<node id='a' call=''/>");
    float width = (float)gtk_widget_get_width(GTK_WIDGET(canvas));
    float right = th_canvas_to_scene(canvas, width, 0).x;

    drag(near_port("a", 0, -16), widget_point(canvas, GRAPHENE_POINT_INIT(width + 100, 100)));
    AWAIT(th_canvas_to_scene(canvas, 0, 0).x > right);
    drop();
    g_assert_cmpfloat(g_ascii_strtod(th_element_get(step("a"), "x"), NULL), >, right + width);
    screen_close_all();
}

static void test_focus_stays_in_the_inspector(void)
{
    open_program("", "<group id='a'/><group id='b'/><node id='c' call=''/>");
    click_at(near_port("c", 0, -16));
    g_assert_null(find_text(window, "Open Routine"));
    click_widget(th_find_widget(GTK_WIDGET(window), "after"));
    type("a\n");
    type("b\n");
    g_assert_cmpint(th_element_count(th_project_graph(project), TH_TAG_ARC), ==, 2);

    click_widget(th_find_widget(GTK_WIDGET(window), "id"));
    type("unwanted");
    press("Escape");
    g_assert_true(focus() == GTK_WIDGET(canvas));
    g_assert_nonnull(step("c"));
    screen_close_all();
}

static void test_undo_in_a_field(void)
{
    open_program("", "");
    click_text(window, "Fan");
    type("1:5");
    press("ctrl+z");
    g_assert_cmpstr(gtk_editable_get_text(GTK_EDITABLE(focus())), ==, "0:10");
    press("ctrl+shift+z");
    g_assert_cmpstr(th_element_get(step("fan"), "range"), ==, "1:5");
    press("ctrl+z ctrl+z");
    g_assert_false(th_history_can_undo(project->history));
    screen_close_all();
}

static void test_keys_in_a_source(void)
{
    test_write("s.c", "int one;\nint two;\nint one_more;\n");
    open_program("<source file='missing.c'/><source file='s.c'/>", "");
    click_text(window, "Group");
    press("Escape");
    click_text(window, "Code");
    g_assert_true(GTK_SOURCE_IS_VIEW(focus()));
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(focus()));

    press("ctrl+z");
    g_assert_nonnull(step("group"));
    press("ctrl+f");
    type("one");
    AWAIT(gtk_text_buffer_get_has_selection(buffer));
    press("Return Escape");
    type("any");
    g_autofree char *text = th_source_buffer_text(TH_SOURCE_BUFFER(buffer));
    g_assert_cmpstr(text, ==, "int one;\nint two;\nint any_more;");
    screen_close_all();
}

static void test_pool_file(void)
{
    open_program("", "");
    test_write("p.pool", "<pool version='1'><host name='theirs' virtual='true'/></pool>");
    AWAIT(strstr(project->pool_text, "theirs"));
    g_assert_false(th_project_is_modified(project));

    g_autofree char *path = g_canonicalize_filename("q.thence", NULL);
    g_assert_true(th_project_save_as(project, path, NULL));
    g_autofree char *copy = test_read("q.pool");
    assert_matches(copy, "theirs");
    screen_close_all();

    test_write("p.pool", "<pool");
    open_program("", "");
    assert_matches(project->pool_error->message, "p.pool:1: error");
    g_assert_true(g_str_has_suffix(project->pool->path, "/p2.pool"));
    screen_close_all();
}

static void test_remarks_expire(void)
{
    open_program("", "");
    ThRemark remark = {g_strdup(project->program->path), 1, true, g_strdup("race")};

    g_ptr_array_add(project->remarks, g_memdup2(&remark, sizeof remark));
    g_assert_true(th_project_save(project, NULL));
    g_assert_cmpuint(project->remarks->len, ==, 1);
    click_text(window, "Group");
    g_assert_cmpuint(project->remarks->len, ==, 0);
    screen_close_all();
}

static void test_arc_for_a_foreseen_race(void)
{
    open_program("<arg name='total' type='float64' intent='out'/>",
                 "<variable name='v' type='float64' shape='2'/><node id='sum' call='total = sum(v)'/>"
                 "<fan id='f' index='i' range='0:2'><node id='part' call='v[i] = i'/></fan>");
    click_text(window, "Add Arc");
    assert_matches(project->program_text, "<arc from=\"f\" to=\"sum\"/>");
    AWAIT(project->diagnostics->items->len == 0);
    screen_close_all();
}

static void test_arc_for_a_race(void)
{
    open_program("<arg name='k' type='int32' default='1'/><arg name='total' type='float64' intent='out'/>",
                 "<variable name='v' type='float64' shape='2'/><node id='sum' call='total = v[k]'/>"
                 "<fan id='f' index='i' range='0:2'><node id='part' call='v[i] = i'/></fan>");
    g_assert_cmpuint(project->diagnostics->items->len, ==, 0);
    press("F5");
    AWAIT(project->remarks->len > 0);
    press("alt+1");
    click_text(window, "Add Arc");
    assert_matches(project->program_text, "<arc from=\"f\" to=\"sum\"/>");
    g_assert_true(focus() == GTK_WIDGET(canvas));
    screen_close_all();
}

static void test_recovered_source_is_saved(void)
{
    test_write("s.c", "int x;\n");
    open_program("<source file='s.c'/>", "");
    click_text(window, "s.c");
    type("long ");
    AWAIT(project->recovery_timeout == 0);
    /* All that a crash does to the work directory. */
    flock(project->work_dir->lock, LOCK_UN);

    g_autoptr(GPtrArray) recovered = th_projects_recover();
    g_assert_cmpuint(recovered->len, ==, 1);
    g_assert_true(th_project_is_modified(recovered->pdata[0]));
    g_assert_true(th_project_save(recovered->pdata[0], NULL));
    g_autofree char *text = test_read("s.c");
    g_assert_cmpstr(text, ==, "long int x;\n");
    screen_close_all();
}

static void test_default_only_for_inputs(void)
{
    open_program("<arg name='given' type='int32'/><arg name='made' type='int32' intent='out'/>", "");
    click_text(window, "made");
    g_assert_null(find_text(window, "Default"));
    click_text(window, "given");
    g_assert_nonnull(find_text(window, "Default"));
    click_widget(th_find_widget(GTK_WIDGET(window), "shape"));
    type("3");
    g_assert_nonnull(find_text(window, "Default"));
    screen_close_all();
}

static void test_focus_ring_follows_the_focus(void)
{
    open_program("", "<node id='a' call='x = 1'/>");
    press("alt+1");
    guint focused = pixels_of(canvas);
    press("Tab");
    g_assert_true(focus() != GTK_WIDGET(canvas));
    g_assert_cmpuint(pixels_of(canvas), !=, focused);
    screen_close_all();
}

static void test_pool_with_many_hosts(void)
{
    open_program("<routine name='f'/>", "");
    click_text(window, "Pool");
    for (int i = 0; i < 12; i++) {
        click_text(window, "Add Host");
        click_text(window, "Virtual, on This Machine");
        AWAIT(GTK_IS_TEXT(focus()));
    }
    click_text(window, "Costs");
    GtkWidget *first = th_find_widget(GTK_WIDGET(window), "cost");
    GtkAdjustment *across = gtk_scrolled_window_get_hadjustment(
        GTK_SCROLLED_WINDOW(gtk_widget_get_ancestor(first, GTK_TYPE_SCROLLED_WINDOW)));

    click_widget(first);
    type("\t\t\t\t\t\t\t\t\t\t\t");
    AWAIT(gtk_adjustment_get_value(across) > 0);
    screen_close_all();
}

static void test_recent_files(void)
{
    open_program("", "");
    gtk_widget_activate_action(GTK_WIDGET(window), "win.export", "s", "svg");
    choose_file("picture.svg");
    AWAIT(g_file_test("picture.svg", G_FILE_TEST_EXISTS));
    g_autofree char *path = g_canonicalize_filename("picture.svg", NULL);
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    AWAIT(gtk_recent_manager_has_item(gtk_recent_manager_get_default(), uri));
    screen_close_all();

    window = screen_open(NULL);
    g_assert_nonnull(find_text(window, "p.thence"));
    g_assert_null(find_text(window, "picture.svg"));
    screen_close_all();
}

static void test_pages_take_the_focus(void)
{
    test_write("s.c", "");
    open_program("<source file='s.c'/>", "");
    click_widget(th_find_widget(GTK_WIDGET(window->workspace->inspector), "name"));
    click_text(window, "Code");
    g_assert_true(GTK_SOURCE_IS_VIEW(focus()));
    click_widget(th_find_widget(GTK_WIDGET(window->workspace->inspector), "name"));
    click_text(window, "Graph");
    g_assert_true(focus() == GTK_WIDGET(canvas));
    screen_close_all();
}

static void test_zoom_keeps_the_selection(void)
{
    open_program("", "<node id='a' call='' x='0' y='0'/><node id='b' call='' x='480' y='0'/>");
    click_at(near_port("a", 0, -16));
    float across = near_port("a", 0, 0).x, apart = near_port("b", 0, 0).x - across;

    press("ctrl+equal ctrl+equal");
    g_assert_cmpfloat_with_epsilon(near_port("a", 0, 0).x, across, 1);
    g_assert_cmpfloat(near_port("b", 0, 0).x - across, >, 1.5 * apart);
    screen_close_all();
}

static void test_keys_after_a_submenu(void)
{
    open_program("", "<node id='a' call=''/>");
    press("Down Menu");
    click_text(window, "Wrap In");
    press("Escape");
    press("Delete");
    g_assert_null(th_element_child(th_project_graph(project), TH_TAG_NODE));
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    g_set_application_name("Thence");
    test_add("/gestures/into-and-out-of-a-block", test_into_and_out_of_a_block);
    test_add("/gestures/arc-to-a-new-step", test_arc_to_a_new_step);
    test_add("/gestures/drag-past-the-edge", test_drag_past_the_edge);
    test_add("/gestures/focus-stays-in-the-inspector", test_focus_stays_in_the_inspector);
    test_add("/gestures/undo-in-a-field", test_undo_in_a_field);
    test_add("/gestures/keys-in-a-source", test_keys_in_a_source);
    test_add("/gestures/pool-file", test_pool_file);
    test_add("/gestures/remarks-expire", test_remarks_expire);
    test_add("/gestures/arc-for-a-foreseen-race", test_arc_for_a_foreseen_race);
    test_add("/gestures/arc-for-a-race", test_arc_for_a_race);
    test_add("/gestures/recovered-source-is-saved", test_recovered_source_is_saved);
    test_add("/gestures/default-only-for-inputs", test_default_only_for_inputs);
    test_add("/gestures/focus-ring-follows-the-focus", test_focus_ring_follows_the_focus);
    test_add("/gestures/pool-with-many-hosts", test_pool_with_many_hosts);
    test_add("/gestures/recent-files", test_recent_files);
    test_add("/gestures/pages-take-the-focus", test_pages_take_the_focus);
    test_add("/gestures/zoom-keeps-the-selection", test_zoom_keeps_the_selection);
    test_add("/gestures/keys-after-a-submenu", test_keys_after_a_submenu);
    return g_test_run();
}
