/* Replays the fuzzers' seeds, and what they have found. */
#include "targets.h"

/* Returns how many there were. */
static int replay(const FuzzTarget *target, const char *kind, bool must_accept)
{
    g_autofree char *directory = g_build_filename(SOURCE_DIR, "tests", "fuzz", kind, target->name, NULL);
    g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
    int count = 0;

    for (const char *name; files && (name = g_dir_read_name(files)); count++) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_autofree char *bytes = NULL;
        gsize length;

        g_test_message("%s", path);
        g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
        g_assert_true(target->function(bytes, length) || !must_accept);
    }
    return count;
}

static void test_target(const void *target)
{
    g_assert_cmpint(replay(target, "seeds", true), >, 0);
    replay(target, "findings", false);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        g_autofree char *path = g_strconcat("/fuzz/", target->name, NULL);
        g_test_add_data_func(path, target, test_target);
    }
    return g_test_run();
}
