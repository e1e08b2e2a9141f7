/* The charts of a real run's trace, under real pointer and key events. */
#include "screen.h"

#include "charts/network.h"
#include "charts/space-time.h"

enum { MAKER, USER }; /* The hosts, each of which has one lane. */

static ThWindow *window;
static ThWatch *watch;
static ThSpaceTime *space_time;

/* One host makes four rows of 8 kB, and the other uses them. */
static void write_program(void)
{
    test_write("s.c", "#include <unistd.h>\n"
                      "void make(int i, double *row) { usleep(20000); row[0] = i; }\n"
                      "double use(const double *row) { usleep(20000); return row[0]; }\n");
    test_write_program(
        "<source file='s.c'/><arg name='firsts' type='float64' shape='4' intent='out'/>"
        "<routine name='make' pure='true'><arg name='i' type='int32'/>"
        "<arg name='row' type='float64' shape='1000' intent='out'/></routine>"
        "<routine name='use' returns='float64' pure='true'>"
        "<arg name='row' type='float64' shape='1000'/></routine>",
        "<variable name='rows' type='float64' shape='4, 1000'/>"
        "<fan id='all' index='i' range='0:4'><node id='make' call='make(i, rows[i, :])'/>"
        "<node id='use' call='firsts[i] = use(rows[i, :])'/><arc from='make' to='use'/></fan>");
    test_write("p.pool", "<pool version='1'><host name='&lt;b>maker %s' virtual='true' slots='1'/>"
                         "<host name='user' virtual='true' slots='1'/>"
                         "<cost routine='make' host='user' value='never'/>"
                         "<cost routine='use' host='&lt;b>maker %s' value='never'/></pool>");
}

static ThChart *chart_in(const char *tab)
{
    th_panes_bring_forward(window->run_page->panes, tab);
    screen_settle();
    return th_chart_within(th_find_widget(GTK_WIDGET(window), tab));
}

static ThChart *network_chart(void)
{
    return th_chart_within(th_find_widget(GTK_WIDGET(window), "network-view"));
}

static void open_trace(void)
{
    window = screen_open("p.trace");
    watch = window->run_page->watch;
    AWAIT(window->run_page->file->is_finished);
    space_time = TH_SPACE_TIME(chart_in("space-time"));
    th_watch_seek(watch, watch->trace->end);
}

static void run_and_open(void)
{
    write_program();
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool --trace p.trace");
    assert_status(run, 0, NULL);
    open_trace();
}

static graphene_point_t on_screen(void *chart, ThSpot spot)
{
    return widget_point(TH_CHART(chart)->view, GRAPHENE_POINT_INIT((float)(spot.x * watch->text_scale),
                                                                   (float)(spot.y * watch->text_scale)));
}

static void move_to(void *chart, ThSpot spot)
{
    graphene_point_t point = on_screen(chart, spot);

    xdotool("mousemove %.0f %.0f", point.x, point.y);
}

/* The text of the card at the pointer, with bars between its parts. */
static char *hover(void *chart, ThSpot spot)
{
    move_to(chart, spot);
    g_autoptr(GPtrArray) details =
        TH_CHART_CLASS(G_OBJECT_GET_CLASS(chart))->describe(chart, th_chart_pointer(chart));

    g_assert_nonnull(details);
    g_ptr_array_add(details, NULL);
    return g_strjoinv("|", (char **)details->pdata);
}

static int call_of(int host, int place)
{
    return th_lane_task(watch->trace, host, place);
}

/* Arrows run between the middles of the lanes, so the outer edges of the bars are clear of them. */
static ThSpot spot_of(int host, int place)
{
    ThArea bar = th_lanes_bar(space_time, call_of(host, place));

    return (ThSpot){th_area_centre(bar).x, host == MAKER ? bar.y + 4 : bar.y + bar.height - 4};
}

static ThSpot on_ruler(double share)
{
    return (ThSpot){space_time->ruler.x + share * space_time->ruler.width,
                    th_area_centre(space_time->ruler).y};
}

static void test_selecting(void)
{
    run_and_open();
    guint network = pixels_of(network_chart()->view);
    click_at(on_screen(space_time, spot_of(USER, 1)));
    g_assert_cmpint(watch->focus.task, ==, call_of(USER, 1));
    g_assert_cmpint(watch->focus.step, ==, th_trace_find_step(watch->trace, "use"));
    g_assert_cmpuint(pixels_of(network_chart()->view), !=, network);

    press("Right");
    g_assert_cmpint(watch->focus.task, ==, call_of(USER, 2));
    screenshot("charts-selected");
    press("Return");
    g_assert_cmpint(watch->cursor, ==, th_trace_task(watch->trace, call_of(USER, 2))->start);
    press("Up");
    g_assert_cmpint(watch->focus.host, ==, MAKER);
    press("Escape");
    g_assert_cmpint(watch->focus.task, ==, TH_NONE);

    gtk_drop_down_set_selected(window->run_page->colouring, TH_COLOUR_BY_ROUTINE);
    screen_settle();
    click_at(
        on_screen(space_time, th_area_centre(g_array_index(space_time->entries, ThLegendEntry, 0).area)));
    g_assert_cmpint(watch->focus.step, ==, th_trace_find_step(watch->trace, "make"));

    ThNetworkView *view = TH_NETWORK_VIEW(network_chart());
    click_at(on_screen(view, th_area_centre(g_array_index(view->cards, ThHostCard, USER).area)));
    g_assert_cmpint(watch->focus.host, ==, USER);
    press("Down");
    g_assert_cmpint(watch->focus.host, ==, MAKER);
    screen_close_all();
}

static void test_hovering(void)
{
    run_and_open();
    xdotool("mousemove 0 0");
    guint plain = pixels_of(space_time->chart.view);
    g_autofree char *call = hover(space_time, spot_of(USER, 3));
    assert_matches(call, "^use \\(i = \\d\\)\\|Host\\|user .*\\|Depends on\\|make \\(i = \\d\\): 8.0.kB$");
    g_assert_cmpuint(pixels_of(space_time->chart.view), !=, plain);
    screenshot("charts-hovered");

    g_assert_cmpuint(space_time->arrows->len, ==, 4);
    ThArrow arrow = g_array_index(space_time->arrows, ThArrow, 0);
    g_autofree char *transfer =
        hover(space_time, (ThSpot){(arrow.tail.x + arrow.tip.x) / 2, (arrow.tail.y + arrow.tip.y) / 2});
    assert_matches(transfer, "^rows\\[.*\\|<b>maker %s → user\\|Size\\|8.0.kB\\|");
    g_assert_cmpuint(pixels_of(space_time->chart.view), !=, plain);

    ThChart *matrix = chart_in("traffic");
    g_autofree char *route = hover(matrix, (ThSpot){matrix->area.width * 0.8, matrix->area.height * 0.35});
    assert_matches(route, "^<b>maker %s → user\\|Transfers so far\\|4\\|Sent so far\\|32.0.kB$");
    g_assert_cmpuint(pixels_of(space_time->chart.view), ==, plain);
    screen_close_all();
}

static void test_measured_pool(void)
{
    write_program();
    /* The map is kept in the cache, which the other tests share. */
    g_autoptr(Run) run =
        run_shell("export XDG_CACHE_HOME=$PWD/cache; sed -i \"s/name='user'/& speed='0.25'/\" p.pool &&"
                  "$THENCE pool probe p.pool && $THENCE run p.thence --pool p.pool --trace p.trace");
    assert_status(run, 0, NULL);
    open_trace();

    ThNetworkView *view = TH_NETWORK_VIEW(network_chart());
    const ThHostCard *user = &g_array_index(view->cards, ThHostCard, USER);
    g_autofree char *host = hover(view, th_area_centre(user->area));
    assert_matches(host, "\\|Relative speed\\|0.25×\\|");

    /* Two hosts' links run level, one to either side of their ports. */
    g_autofree char *used = hover(view, (ThSpot){user->port.x - 3, user->port.y - user->spread / 4});
    g_autofree char *capacity = th_name_rate_briefly(th_trace_capacity(watch->trace, MAKER, USER)->bandwidth);
    g_assert_nonnull(strstr(used, capacity));
    assert_matches(used, "→ user\\|Capacity\\|.*\\|Latency\\|.*\\|Capacity used\\|[0.]*[1-9][.\\d]*%$");
    screenshot("charts-measured");
    g_autofree char *unused = hover(view, (ThSpot){user->port.x - 3, user->port.y + user->spread / 4});
    assert_matches(unused, "^user →.*\\|Capacity used\\|0%$");
    screen_close_all();
}

static void test_zooming(void)
{
    run_and_open();
    double whole = space_time->span;
    move_to(space_time, on_ruler(0.3));
    double x = th_chart_pointer(&space_time->chart).x;
    ThTime under_pointer = th_space_time_at(space_time, x);
    xdotool("click --repeat 5 --delay 1 4");
    g_assert_cmpfloat(space_time->span, <, whole / 4);
    g_assert_cmpfloat_with_epsilon(th_space_time_x(space_time, under_pointer), x, 1);

    click_text(window, "Show the Whole Run");
    g_assert_cmpfloat(space_time->span, ==, whole);
    xdotool("keydown shift");
    drag(on_screen(space_time, on_ruler(0.25)), on_screen(space_time, on_ruler(0.5)));
    drop();
    xdotool("keyup shift");
    g_assert_cmpfloat_with_epsilon(space_time->start / whole, 0.25, 0.01);
    g_assert_cmpfloat_with_epsilon(space_time->span / whole, 0.25, 0.01);

    /* Keys work after a drag too. */
    xdotool("key --repeat 30 --delay 1 plus");
    g_assert_cmpint(space_time->last - space_time->first, ==, 1000);
    screenshot("charts-zoomed");
    press("0");
    g_assert_cmpfloat(space_time->span, ==, whole);
    screen_close_all();
}

static void test_seeking(void)
{
    run_and_open();
    /* In large type, the charts' units are not the screen's. */
    press("F11");
    guint traffic = pixels_of(chart_in("traffic")->view);
    click_at(on_screen(space_time, on_ruler(0.5)));
    g_assert_cmpfloat_with_epsilon((double)watch->cursor / (double)watch->trace->end, 0.5, 0.01);

    drag(on_screen(space_time, on_ruler(0.5)), on_screen(space_time, on_ruler(-0.05)));
    g_assert_cmpint(watch->cursor, ==, 0);
    drop();
    g_assert_cmpuint(pixels_of(chart_in("traffic")->view), !=, traffic);
    screenshot("charts-large");

    /* The view follows a cursor that leaves it. */
    press("plus plus");
    g_assert_cmpint(space_time->last, <, watch->trace->end / 2);
    press("ctrl+End");
    g_assert_cmpint(space_time->last, ==, watch->trace->end);
    screen_close_all();
}

static void test_pause_is_folded(void)
{
    write_program();
    g_autoptr(Run) run =
        run_shell("mkfifo commands; $THENCE run p.thence --pool p.pool --trace p.trace --control <commands & "
                  "exec >commands; until $THENCE trace summary p.trace >/dev/null 2>&1; do sleep 0.02; done; "
                  "sleep 0.5; "
                  "echo continue; wait $!");
    assert_status(run, 0, NULL);
    open_trace();

    const ThTracePause *pause = th_trace_pause(watch->trace, 0);
    g_assert_cmpuint(space_time->axis.folds->len, >, 0);
    g_assert_cmpfloat(th_space_time_between(space_time, space_time->lanes, pause->start, pause->end).width, <,
                      space_time->lanes.width / 3);
    click_at(on_screen(space_time, spot_of(USER, 3)));
    g_assert_cmpint(watch->focus.task, ==, call_of(USER, 3));
    screenshot("charts-paused");
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/charts/selecting", test_selecting);
    test_add("/charts/hovering", test_hovering);
    test_add("/charts/measured-pool", test_measured_pool);
    test_add("/charts/zooming", test_zooming);
    test_add("/charts/seeking", test_seeking);
    test_add("/charts/pause-is-folded", test_pause_is_folded);
    return g_test_run();
}
