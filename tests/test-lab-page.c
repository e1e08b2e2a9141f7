/* The network laboratory on the screen, through the three lessons of the teaching page. */
#include "screen.h"

#include "panels/widgets.h"

static ThWindow *window;

static GtkWidget *named(const char *name)
{
    return th_find_widget(GTK_WIDGET(window), name);
}

static void open_lab(void)
{
    window = screen_open(NULL);
    click_text(window, "Network Lab");
    AWAIT(find_text(window, "Free of Deadlock"));
}

static void choose(const char *list, const char *item)
{
    GListModel *items = gtk_drop_down_get_model(GTK_DROP_DOWN(named(list)));
    guint place = 0;

    while (!g_str_equal(gtk_string_list_get_string(GTK_STRING_LIST(items), place), item))
        place++;
    gtk_drop_down_set_selected(GTK_DROP_DOWN(named(list)), place);
    screen_settle();
}

static void enter(const char *field, const char *number)
{
    click_at(widget_point(named(field), GRAPHENE_POINT_INIT(12, 12)));
    press("ctrl+a");
    type(number);
    press("Return");
}

static void await_text(const char *start)
{
    AWAIT(find_text_starting(window, start));
}

static void play(const char *speed)
{
    choose("lab-speed", speed);
    click_text(window, "Play");
}

static intmax_t number_after(const char *start)
{
    GtkWidget *label = find_text_starting(window, start);

    return label ? g_ascii_strtoll(gtk_label_get_text(GTK_LABEL(label)) + strlen(start), NULL, 10) : -1;
}

static void test_deadlock(void)
{
    open_lab();
    guint empty = pixels_of(named("worms"));
    for (int i = 0; i < 3; i++)
        click_text(window, "One Cycle");
    await_text("Cycle 3");
    play("Fast");
    AWAIT(number_after("Cycle ") > 150);
    click_text(window, "Pause");
    g_assert_cmpuint(pixels_of(named("worms")), !=, empty);
    screenshot("lab-worms");

    choose("lab-routing", "Unrestricted");
    await_text("It Can Deadlock");
    play("Very fast");
    await_text("Deadlock in cycle");
    xdotool("mousemove 1 1");
    screen_settle();
    screenshot("lab-deadlock");
    click_text(window, "Dependencies");
    screenshot("lab-cycle");

    choose("lab-routing", "Forbidden turns");
    click_text(window, "Forbid East to South");
    click_text(window, "Forbid South to East");
    await_text("It Can Deadlock");
    screenshot("lab-turns");
    click_text(window, "Forbid South to East");
    click_text(window, "Forbid East to North");
    await_text("Free of Deadlock");

    choose("lab-routing", "Adaptive, with escape");
    await_text("No Such Network");
    enter("lab-channels", "2");
    await_text("The channel dependency graph has cycles, but a packet can always take an escape");
    screenshot("lab-escape");
    click_text(window, "Packets");
    play("Very fast");
    AWAIT(number_after("Cycle ") > 900);
    screen_close_all();
}

static void await_curves(void)
{
    AWAIT(gtk_widget_is_sensitive(find_text(window, "Forget the Curves")) &&
          !find_text(window, "Stop Measuring"));
    screen_settle();
}

static void test_routings(void)
{
    open_lab();
    enter("lab-channels", "2");
    choose("lab-traffic", "Transpose");
    click_text(window, "Curves");
    guint empty = pixels_of(named("latency"));
    click_text(window, "Compare the Routings");
    await_curves();
    g_assert_cmpuint(pixels_of(named("latency")), !=, empty);
    screenshot("lab-transpose");
    click_text(window, "Export View");
    click_text(window, "As SVG…");
    choose_file("curves.svg");
    AWAIT(g_file_test("curves.svg", G_FILE_TEST_EXISTS));
    assert_shell("xmllint --noout curves.svg");
    screen_focus(window);

    choose("lab-traffic", "Uniform");
    if (!TEST_IS_BRIEF) {
        click_text(window, "Compare the Routings");
        await_curves();
        screenshot("lab-uniform");
    }
    enter("lab-radix", "16");
    click_text(window, "Compare the Routings");
    click_text(window, "Stop Measuring");
    AWAIT(!find_text(window, "Stop Measuring"));
    click_text(window, "Measure");
    screen_close_all();
}

static intmax_t time_multicast(const char *scheme)
{
    choose("lab-multicast", scheme);
    play("Very fast");
    await_text("Finished in ");
    return number_after("Finished in ");
}

static void test_multicast(void)
{
    open_lab();
    choose("lab-traffic", "One multicast");
    intmax_t tree = time_multicast("Unicast tree");
    g_assert_cmpint(2 * time_multicast("Dual path"), <, tree);
    screenshot("lab-multicast");

    choose("lab-multicast", "Single-channel tree");
    await_text("It Can Deadlock");
    choose("lab-traffic", "All to all");
    play("Very fast");
    await_text("Deadlock in cycle");
    screenshot("lab-trees");
    enter("lab-channels", "2");
    time_multicast("Double-channel tree");
    await_text("Free of Deadlock");

    choose("lab-traffic", "One multicast");
    click_text(window, "Curves");
    click_text(window, "Compare the Schemes");
    await_curves();
    screenshot("lab-schemes");
    screen_close_all();
}

static void test_on_what_if(void)
{
    static const char *const shapes[] = {"Torus", "Fat tree", "Hypercube"};

    window = screen_open_program("", "");
    click_text(window, "What If");
    click_text(window, "Network Laboratory");
    await_text("Free of Deadlock");
    enter("lab-channels", "2");
    enter("lab-radix", "4");
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        choose("lab-topology", shapes[i]);
        play("Fast");
        AWAIT(number_after("Cycle ") > 60);
        click_text(window, "Pause");
        screenshot(shapes[i]);
    }
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/lab-page/deadlock", test_deadlock);
    test_add("/lab-page/routings", test_routings);
    test_add("/lab-page/multicast", test_multicast);
    test_add("/lab-page/on-what-if", test_on_what_if);
    return g_test_run();
}
