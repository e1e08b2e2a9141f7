#include "screen.h"

#include <gdk/x11/gdkx.h>
#include <signal.h>
#include <sys/prctl.h>

static GtkApplication *application;

/* Fontconfig and GTK keep much until the process ends. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

static void end_with_parent(void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void start_server(void)
{
    const char *command[] = {"Xvfb",        "-displayfd", "1",   "-screen",  "0",
                             "1280x720x24", "-nolisten",  "tcp", "-noreset", NULL};
    g_autoptr(GError) error = NULL;
    char display[16] = ":";
    int output;

    g_spawn_async_with_pipes(NULL, (char **)command, NULL,
                             G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                             end_with_parent, NULL, NULL, NULL, &output, NULL, &error);
    g_assert_no_error(error);
    while (!strchr(display, '\n'))
        g_assert_cmpint(read(output, strchr(display, '\0'), 1), ==, 1);
    g_setenv("DISPLAY", g_strchomp(display), TRUE);
}

void screen_init(int *argc, char ***argv)
{
    static const char *const settings[][2] = {
        {"GDK_BACKEND", "x11"},          {"GSK_RENDERER", "cairo"},
        {"GDK_DEBUG", "gl-disable"},     {"GTK_A11Y", "test"},
        {"GSETTINGS_BACKEND", "memory"}, {"GIO_USE_VFS", "local"},
        {"ADW_DISABLE_PORTAL", "1"},     {"DBUS_SESSION_BUS_ADDRESS", "disabled:"},
        {"LC_ALL", "C.UTF-8"},
    };

    start_server();
    test_init(argc, argv);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_setenv(settings[i][0], settings[i][1], TRUE);
    g_setenv("XDG_STATE_HOME", g_getenv("XDG_CACHE_HOME"), TRUE);
    g_setenv("XDG_DATA_HOME", g_getenv("XDG_CACHE_HOME"), TRUE);

    application = th_application_new();
    g_assert_true(g_application_register(G_APPLICATION(application), NULL, NULL));
    /* What a click means must not depend on the machine's speed. A list forgets a press after the time. */
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, "gtk-cursor-blink", FALSE,
                 "gtk-double-click-time", 60000, "gtk-double-click-distance", 0, "gtk-font-name",
                 "Cantarell 11", NULL);
}

static void on_painted(bool *painted)
{
    *painted = true;
}

static void await_frame(GtkWidget *window)
{
    g_autoptr(GdkFrameClock) clock = g_object_ref(gtk_widget_get_frame_clock(window));
    g_autoptr(GtkWidget) held = g_object_ref(window);
    bool painted = false;
    gulong handler = g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(on_painted), &painted);

    gtk_widget_queue_draw(window);
    AWAIT(painted || !gtk_widget_get_mapped(held));
    g_clear_signal_handler(&handler, clock);
}

void screen_settle(void)
{
    for (int round = 0; round < 2; round++) {
        gdk_display_sync(gdk_display_get_default());
        for (int i = 0; i < 1000 && g_main_context_iteration(NULL, FALSE); i++)
            continue;
        GtkWindow *window = gtk_application_get_active_window(application);
        if (window && gtk_widget_get_mapped(GTK_WIDGET(window)))
            await_frame(GTK_WIDGET(window));
    }
}

void screen_wait_a_moment(gint64 deadline, const char *condition)
{
    if (g_get_monotonic_time() > deadline) {
        screenshot("stuck");
        g_error("waited in vain for %s", condition);
    }
    if (!g_main_context_iteration(NULL, FALSE))
        g_usleep(1000);
}

static void run_aside(const char *command)
{
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, "sh", "-c", command, NULL);

    AWAIT(!g_subprocess_get_identifier(process));
    g_assert_true(g_subprocess_wait_check(process, NULL, NULL));
}

void xdotool(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *command = g_strconcat("xdotool ", words, NULL);
    run_aside(command);
    screen_settle();
}

void press(const char *keys)
{
    g_auto(GStrv) each = g_strsplit(keys, " ", -1);

    for (char **key = each; *key; key++)
        xdotool("key %s", *key);
}

void type(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_autofree char *quoted = g_shell_quote(*line);
        xdotool("type --delay 2 -- %s", quoted);
        if (line[1])
            press("Return");
    }
}

void screen_focus(void *window)
{
    gtk_window_present(window);
    AWAIT(gtk_widget_get_mapped(window) && gtk_widget_get_width(window) > 0);
    screen_settle();
    /* There is no window manager to give it the keyboard. */
    xdotool("windowfocus --sync %lu", gdk_x11_surface_get_xid(gtk_native_get_surface(window)));
    AWAIT(gtk_window_is_active(window));
}

ThWindow *screen_open(const char *path)
{
    ThWindow *window = th_window_new(application);

    if (path)
        th_window_open(window, path, false);
    screen_focus(window);
    return window;
}

ThWindow *screen_open_program(const char *declarations, const char *graph)
{
    test_write_program(declarations, graph);
    return screen_open("p.thence");
}

ThElement *screen_step(ThWindow *window, const char *id)
{
    TH_FOR_SUBTREE (element, th_project_graph(window->workspace->project)) {
        if (g_strcmp0(th_element_get(element, "id"), id) == 0)
            return element;
    }
    g_error("no step '%s' in\n%s", id, window->workspace->project->program_text);
}

void screen_close_all(void)
{
    while (gtk_application_get_windows(application))
        gtk_window_destroy(gtk_application_get_windows(application)->data);
    screen_settle();
}

graphene_point_t widget_point(void *widget, graphene_point_t point)
{
    GtkNative *native = gtk_widget_get_native(widget);
    Display *display = gdk_x11_display_get_xdisplay(gdk_display_get_default());
    Window child;
    double x, y;
    int left, top;

    g_assert_true(gtk_widget_compute_point(widget, GTK_WIDGET(native), &point, &point));
    gtk_native_get_surface_transform(native, &x, &y);
    XTranslateCoordinates(display, gdk_x11_surface_get_xid(gtk_native_get_surface(native)),
                          DefaultRootWindow(display), 0, 0, &left, &top, &child);
    return GRAPHENE_POINT_INIT(point.x + (float)(x + left), point.y + (float)(y + top));
}

void click_at(graphene_point_t point)
{
    xdotool("mousemove %.0f %.0f click 1", point.x, point.y);
}

void double_click(graphene_point_t point)
{
    click_at(point);
    g_object_set(gtk_settings_get_default(), "gtk-double-click-distance", 5, NULL);
    click_at(point);
    g_object_set(gtk_settings_get_default(), "gtk-double-click-distance", 0, NULL);
}

void click_widget(void *widget)
{
    click_at(widget_point(widget, GRAPHENE_POINT_INIT((float)gtk_widget_get_width(widget) / 2,
                                                      (float)gtk_widget_get_height(widget) / 2)));
}

static GtkWidget *find_matching(GtkWidget *top, gboolean (*matches)(const char *, const char *),
                                const char *text)
{
    const char *tooltip = gtk_widget_get_tooltip_text(top);
    GtkWidget *found = NULL;

    if (!gtk_widget_get_mapped(top))
        return NULL;
    if ((tooltip && matches(tooltip, text)) ||
        (GTK_IS_LABEL(top) && matches(gtk_label_get_text(GTK_LABEL(top)), text)))
        return top;
    for (GtkWidget *child = gtk_widget_get_first_child(top); child && !found;
         child = gtk_widget_get_next_sibling(child))
        found = find_matching(child, matches, text);
    return found;
}

static gboolean is_same(const char *a, const char *b)
{
    return g_str_equal(a, b);
}

GtkWidget *find_text(void *top, const char *text)
{
    return find_matching(top, is_same, text);
}

GtkWidget *find_text_starting(void *top, const char *start)
{
    return find_matching(top, g_str_has_prefix, start);
}

void click_text(void *top, const char *text)
{
    g_test_message("clicking %s", text);
    AWAIT(find_text(top, text));
    screen_settle();
    click_widget(find_text(top, text));
}

void drag(graphene_point_t from, graphene_point_t to)
{
    xdotool("mousemove %.0f %.0f mousedown 1", from.x, from.y);
    xdotool("mousemove %.0f %.0f", (from.x + to.x) / 2, (from.y + to.y) / 2);
    xdotool("mousemove %.0f %.0f", to.x, to.y);
}

void drop(void)
{
    xdotool("mouseup 1");
}

/* No other program is on the screen to drag from, so the window's drop target is told directly. */
void drop_file(ThWindow *window, const char *path)
{
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(GTK_WIDGET(window));
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_auto(GValue) files = G_VALUE_INIT;
    gboolean is_taken = FALSE;

    g_value_take_boxed(g_value_init(&files, GDK_TYPE_FILE_LIST), gdk_file_list_new_from_array(&file, 1));
    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GtkEventController) controller = g_list_model_get_item(controllers, i);
        if (GTK_IS_DROP_TARGET(controller))
            g_signal_emit_by_name(controller, "drop", &files, 0.0, 0.0, &is_taken);
    }
    g_assert_true(is_taken);
}

GtkWindow *await_dialog(void)
{
    GListModel *windows = gtk_window_get_toplevels();

    for (gint64 deadline = g_get_monotonic_time() + (gint64)60 * G_USEC_PER_SEC;;
         screen_wait_a_moment(deadline, "a dialog")) {
        for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
            g_autoptr(GtkWindow) other = g_list_model_get_item(windows, i);
            if (!TH_IS_WINDOW(other) && gtk_widget_get_mapped(GTK_WIDGET(other))) {
                screen_focus(other);
                return other;
            }
        }
    }
}

void choose_file(const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, NULL);

    await_dialog();
    press("ctrl+a");
    type(path);
    press("Return");
}

void await_status(ThWindow *window, const char *start)
{
    g_test_message("awaiting %s", start);
    AWAIT(g_str_has_prefix(gtk_inscription_get_text(window->run_page->status), start));
    screen_settle();
}

void run_and_await(ThWindow *window, const char *status)
{
    press("ctrl+r");
    await_status(window, status);
}

void await_output(ThWindow *window, const char *start)
{
    AWAIT(find_text_starting(th_find_widget(GTK_WIDGET(window), "results"), start));
}

void set_input(ThWindow *window, const char *value)
{
    click_text(window, "Inputs");
    click_widget(th_find_widget(GTK_WIDGET(window), "input"));
    type(value);
    press("Return");
}

guint pixels_of(void *widget)
{
    Display *display = gdk_x11_display_get_xdisplay(gdk_display_get_default());

    screen_settle();
    graphene_point_t corner = widget_point(widget, GRAPHENE_POINT_INIT(0, 0));
    XImage *image = XGetImage(display, DefaultRootWindow(display), (int)corner.x, (int)corner.y,
                              (guint)gtk_widget_get_width(widget), (guint)gtk_widget_get_height(widget),
                              AllPlanes, ZPixmap);
    g_autoptr(GBytes) bytes = g_bytes_new(image->data, (gsize)image->bytes_per_line * (gsize)image->height);

    XDestroyImage(image);
    return g_bytes_hash(bytes);
}

void screenshot(const char *name)
{
    g_autofree char *command =
        g_strdup_printf("import -window root \"$THENCE_TEST_SCREENSHOTS/%s.png\"", name);

    if (!g_getenv("THENCE_TEST_SCREENSHOTS"))
        return;
    screen_settle();
    run_aside(command);
}
