/* The start of thence-editor, which also draws to a file for `thence draw`. */
#include "base/error.h"
#include "drawing.h"
#include "installation.h"
#include "window.h"

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    th_use_locale();
    g_set_application_name("Thence");

    if (argc == 8 && g_str_equal(argv[1], "--draw")) {
        if (!th_draw(&(ThDrawing){argv[2], argv[3], argv[4], argv[5], argv[6], g_str_equal(argv[7], "dark")},
                     &error))
            fprintf(stderr, "%s\n", error->message);
        return error ? TH_ERROR_REFUSED : EXIT_SUCCESS;
    }
    g_autoptr(GtkApplication) application = th_application_new();
    return g_application_run(G_APPLICATION(application), argc, argv);
}
