/* `thence draw`, with no display. */
#include "support.h"

#include <cairo.h>

/* Cairo's SVG backend leaks, and has no symbols to suppress that by. */
#define DRAW "env -u DISPLAY -u WAYLAND_DISPLAY ASAN_OPTIONS=detect_leaks=0 \"$THENCE\" draw "

static void record(const char *example, const char *options)
{
    g_autoptr(Run) run = run_thence("run '%s/examples/%s/%s.thence' --hosts 2 --trace t.trace %s", SOURCE_DIR,
                                    example, example, options);
    assert_status(run, 0, NULL);
}

static void test_views(void)
{
    static const char *const views[] = {"graph", "timeline", "traffic", "network",           "calls",
                                        "array", "array:b",  "probe",   "probe:transpose:to"};

    record("fft", "--set n=128 --set band=32 --probe transpose:to");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autofree char *command =
            g_strdup_printf("for f in svg pdf png; do " DRAW "t.trace --view %s -o %zu.$f || exit; done; "
                            "xmllint --noout %zu.svg && grep -q %%PDF %zu.pdf",
                            views[i], i, i, i);
        assert_shell(command);
    }
    /* Only the last two are alike. */
    assert_shell("test $(md5sum ?.png | cut -c1-32 | sort -u | wc -l) = 8");
    assert_shell(DRAW "t.trace --view array:b --at 0 -o early.png && ! cmp -s early.png 6.png");
    assert_shell(DRAW "t.trace --view calls --colour-by routine -o other.png && ! cmp -s other.png 4.png");
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"--view pie", "--view takes graph"}, {"--view array:z", "no array 'z'; its arrays are: counts"},
        {"--view probe", "had no --probe"},   {"--at 1e9", "within the run"},
        {"--at soon", "within the run"},      {"--colour-by mood", "takes host, routine or iteration"},
    };

    record("first", "--set limit=1000");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_thence("draw t.trace %s -o out.svg", cases[i][0]);
        assert_status(run, 2, cases[i][1]);
    }
    g_assert_false(g_file_test("out.svg", G_FILE_TEST_EXISTS));
}

static void test_long_chain(void)
{
    g_autoptr(GString) graph = g_string_new("<node id='n0' call='x = 0'/>");

    for (int i = 1; i < 1000; i++)
        g_string_append_printf(graph, "<node id='n%d' call='x = x + 1'/><arc from='n%d' to='n%d'/>", i, i - 1,
                               i);
    test_write_program("<arg name='x' type='int32' intent='out'/>", graph->str);
    assert_shell(DRAW "p.thence -o chain.png");

    cairo_surface_t *image = cairo_image_surface_create_from_png("chain.png");
    double width = cairo_image_surface_get_width(image), height = cairo_image_surface_get_height(image);
    g_assert_cmpfloat(MIN(width, height), >, 1000);
    cairo_surface_destroy(image);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/drawing/views", test_views);
    test_add("/drawing/refusals", test_refusals);
    test_add("/drawing/long-chain", test_long_chain);
    return g_test_run();
}
