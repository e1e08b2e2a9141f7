/* Composing and reading a graph by its ports, with real events. */
#include "screen.h"

#include "canvas/canvas-private.h"

static ThWindow *window;
static ThProject *project;
static ThCanvas *canvas;

static void open_program(const char *declarations, const char *graph)
{
    window = screen_open_program(declarations, graph);
    project = window->workspace->project;
    canvas = window->workspace->canvas;
}

static graphene_point_t on_screen(graphene_point_t point)
{
    return widget_point(canvas, th_canvas_to_widget(canvas, point));
}

/* By its arg's name or its section. With no id it is a terminal, and with no name either an open one. */
static graphene_point_t port_at(const char *id, const char *name, bool is_written)
{
    const GPtrArray *sockets =
        th_scene_shape_of(canvas->scene, id ? screen_step(window, id) : th_project_graph(project))->sockets;

    for (guint i = 0; i < sockets->len; i++) {
        const ThSocket *socket = sockets->pdata[i];
        const ThPort *port = socket->port;
        const char *own_name = port->kind == TH_PORT_ARGUMENT ? th_port_name(port) : port->section;
        if (port->is_written != is_written ||
            (name ? !g_str_equal(own_name, name) : port->declaration != NULL))
            continue;
        return on_screen(th_socket_is_pill(socket)
                             ? GRAPHENE_POINT_INIT(socket->rect.origin.x + TH_PILL_INDENT / 2.0F,
                                                   socket->rect.origin.y + TH_PILL_HEIGHT / 2.0F)
                             : th_socket_point(socket, is_written));
    }
    g_error("no port '%s' of '%s' in\n%s", name, id, project->program_text);
}

static void wire(const char *from, const char *written, const char *to, const char *read)
{
    press("Home");
    drag(port_at(from, written, true), port_at(to, read, false));
    drop();
}

static const ThWire *find_wire(ThWireKind kind)
{
    for (guint i = 0; i < canvas->scene->all_wires->len; i++) {
        const ThWire *candidate = canvas->scene->all_wires->pdata[i];
        if (candidate->kind == kind)
            return candidate;
    }
    return NULL;
}

static void assert_call(const char *id, const char *call)
{
    g_assert_cmpstr(th_element_get(screen_step(window, id), "call"), ==, call);
}

static void add_node(const char *routine)
{
    th_project_select(project, NULL);
    gtk_widget_grab_focus(GTK_WIDGET(canvas));
    press("Insert");
    type(routine);
    press("Return");
    press("Escape");
}

/* Nothing is typed but the routines' names. */
static void test_composing(void)
{
    test_write("s.f90", "subroutine ramp(n, v)\n integer, intent(in) :: n\n real(8), intent(out) :: v(n)\n v "
                        "= [(i, i = 1, n)]\nend\n"
                        "subroutine square(m, x, y)\n integer, intent(in) :: m\n real(8), intent(in) :: "
                        "x(m)\n real(8), intent(out) :: y(m)\n y = x * x\nend\n"
                        "real(8) function total(k, z)\n integer, intent(in) :: k\n real(8), intent(in) :: "
                        "z(k)\n total = sum(z)\nend\n");
    open_program("", "");
    drop_file(window, "s.f90");
    AWAIT(th_element_find(project->program->root, TH_TAG_ROUTINE, "name", "total"));
    add_node("ramp");
    add_node("square");
    add_node("total");
    screenshot("ports-open");

    wire(NULL, NULL, "ramp", "n");
    g_autofree char *before = g_strdup(project->program_text);
    wire("ramp", "v", "square", "x");
    assert_call("square", "square(n, v, y)");
    g_assert_nonnull(th_element_find(th_project_graph(project), TH_TAG_ARC, "to", "square"));
    press("ctrl+z");
    g_assert_cmpstr(project->program_text, ==, before);
    press("ctrl+shift+z");
    wire("square", "y", "total", "z");
    wire("total", "result", NULL, NULL);
    screenshot("ports-composed");
    g_assert_cmpuint(project->diagnostics->items->len, ==, 0);

    g_hash_table_insert(project->inputs, th_element_find(project->program->root, TH_TAG_ARG, "name", "n"),
                        g_strdup("4"));
    run_and_await(window, "Done: 3 calls");
    await_output(window, "30");
    screen_close_all();
}

static const char routines[] =
    "<arg name='n' type='int32' default='4'/><arg name='s' type='float64' intent='out'/><library name='m'/>"
    "<routine name='make'><arg name='k' type='int32'/><arg name='v' type='float64' shape='8' "
    "intent='out'/></routine>"
    "<routine name='use'><arg name='w' type='int32' shape='8'/></routine>";

static void test_refusal(void)
{
    open_program(routines, "<node id='make' call='make(n, v)'/><node id='use' call='use(w)'/>");
    g_autofree char *before = g_strdup(project->program_text);
    drag(port_at("make", "v", true), port_at("use", "w", false));
    g_assert_cmpstr(canvas->drag.refusal, ==, "This is float64, but that takes int32");
    screenshot("ports-refused");
    drop();
    g_assert_cmpstr(project->program_text, ==, before);
    screen_close_all();
}

/* The fan's instances each get a row. */
static void test_out_of_a_fan(void)
{
    open_program(routines, "<fan id='all' index='i' range='0:n'><node id='make' call='make(i, v)'/></fan>");
    wire("make", "v", NULL, NULL);
    assert_call("make", "make(i, v[i])");
    g_assert_cmpstr(th_element_get(th_element_find(project->program->root, TH_TAG_ARG, "name", "v"), "shape"),
                    ==, "n, 8");
    g_assert_cmpint(project->diagnostics->n_errors, ==, 0);
    screen_close_all();
}

static void test_offer(void)
{
    open_program(routines, "<variable name='a' type='float64' shape='n, 8'/>"
                           "<fan id='all' index='i' range='0:n'><node id='make' call='make(i, "
                           "a[i])'/></fan><node id='add' call='s = sum(a[n - 1])'/>");
    screenshot("ports-offer");
    click_at(on_screen(find_wire(TH_WIRE_OFFER)->label_centre));
    g_assert_nonnull(th_element_find(th_project_graph(project), TH_TAG_ARC, "from", "all"));
    g_assert_null(find_wire(TH_WIRE_OFFER));

    guint plain = pixels_of(canvas);
    click_at(port_at("make", "v", true));
    g_assert_cmpstr(th_element_get(th_project_sole_selection(project), "name"), ==, "a");
    g_assert_cmpuint(pixels_of(canvas), !=, plain);
    screenshot("ports-lit");
    screen_close_all();
}

static void test_race(void)
{
    open_program(routines, "<node id='one' call='s = 1'/><node id='two' call='s = 2'/><node id='x' "
                           "call='use(0)'/><arc from='two' to='x'/>");
    g_assert_nonnull(find_wire(TH_WIRE_RACE));
    g_assert_nonnull(find_wire(TH_WIRE_ORDER));
    screenshot("ports-race");
    click_text(window, "Legend");
    AWAIT(find_text(window, "Two steps race"));
    screenshot("ports-legend");
    press("Escape");
    screen_close_all();
}

static void test_reduction(void)
{
    open_program("<arg name='hits' type='int32' intent='out'/>",
                 "<fan id='all' index='i' range='0:5'><node id='count' call='hits += i * i'/></fan>");
    click_text(window->workspace->problems, "Make It a Reduction");
    screenshot("ports-reduction");
    run_and_await(window, "Done");
    await_output(window, "30");
    screen_close_all();
}

static void test_rows_of_args(void)
{
    window = screen_open(NULL);
    gtk_widget_activate_action(GTK_WIDGET(window), "win.open-example", "s", "cholesky");
    project = window->workspace->project;
    canvas = window->workspace->canvas;
    th_project_select(project, screen_step(window, "diagonal"));
    AWAIT(th_find_widget(GTK_WIDGET(window), "argument-alpha"));
    screen_settle();
    screenshot("ports-args");

    /* On the way, the call makes no sense. */
    click_widget(th_find_widget(GTK_WIDGET(window), "argument-n"));
    press("ctrl+a");
    type("min(m, 9)");
    assert_matches(th_element_get(screen_step(window, "diagonal"), "call"),
                   "^dsyrk\\('L', 'N', min\\(m, 9\\), p, -1,\\s+a\\[");
    press("ctrl+z");
    g_assert_cmpstr(gtk_editable_get_text(GTK_EDITABLE(th_find_widget(GTK_WIDGET(window), "argument-n"))), ==,
                    "m");

    g_assert_null(th_scene_shape_of(canvas->scene, screen_step(window, "update"))->detail);
    click_text(window, "Show Whole Calls");
    g_assert_nonnull(
        strstr(pango_layout_get_text(th_scene_shape_of(canvas->scene, screen_step(window, "update"))->detail),
               "'N', 'T'"));
    screenshot("ports-whole-calls");
    screen_close_all();
}

static void test_pasting_clear_of_the_minimap(void)
{
    graphene_rect_t minimap;

    open_program("", "<node id='a' call='' x='0' y='0'/><node id='b' call='' x='500' y='2000'/>");
    press("ctrl+0");
    th_project_select(project, screen_step(window, "b"));
    th_canvas_reveal(canvas, screen_step(window, "b"));
    for (int i = 0; i < 3; i++) {
        press("ctrl+d");
        graphene_rect_t rect = th_scene_shape_of(canvas->scene, th_project_sole_selection(project))->rect;
        rect = (graphene_rect_t){th_canvas_to_widget(canvas, rect.origin),
                                 {rect.size.width * canvas->zoom, rect.size.height * canvas->zoom}};
        g_assert_true(th_minimap_bounds(canvas, &minimap));
        g_assert_false(graphene_rect_intersection(&rect, &minimap, NULL));
        g_assert_cmpfloat(rect.origin.x + rect.size.width, <, gtk_widget_get_width(GTK_WIDGET(canvas)));
    }
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/ports/composing", test_composing);
    test_add("/ports/refusal", test_refusal);
    test_add("/ports/out-of-a-fan", test_out_of_a_fan);
    test_add("/ports/offer", test_offer);
    test_add("/ports/race", test_race);
    test_add("/ports/reduction", test_reduction);
    test_add("/ports/rows-of-args", test_rows_of_args);
    test_add("/ports/pasting-clear-of-the-minimap", test_pasting_clear_of_the_minimap);
    return g_test_run();
}
