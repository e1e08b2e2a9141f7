/* The start of thence-editor, which also draws a graph to a file for `thence draw`. */
#include "base/error.h"
#include "canvas/export.h"
#include "editing/borrowed.h"
#include "installation.h"
#include "model/vocabulary.h"
#include "window.h"

#include <glib/gi18n.h>

/* What `thence draw` runs. A program with mistakes is drawn all the same. */
static bool draw(const char *program, const char *output, bool dark, GError **error)
{
    g_autoptr(ThDocument) document = th_document_load(program, error);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(program);
    if (!document)
        return false;

    ThElement *graph = th_element_child(document->root, TH_TAG_GRAPH);
    if (!th_check_vocabulary(document->root, TH_TAG_PROGRAM, diagnostics) || !graph)
        return th_diagnostics_propagate(diagnostics, error);
    /* This registers the types of render nodes, even where it finds no display. */
    gtk_init_check();
    th_borrow_routines(document);
    g_autoptr(ThSceneContext) scene_context = th_scene_context_new();
    g_autoptr(ThScene) scene = th_scene_new(scene_context, graph, NULL);
    return th_export_scene(scene, output, dark, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    th_use_locale();
    g_set_application_name("Thence");

    if (argc == 5 && g_str_equal(argv[1], "--draw")) {
        if (!draw(argv[2], argv[3], g_str_equal(argv[4], "dark"), &error))
            fprintf(stderr, "%s\n", error->message);
        return error ? TH_ERROR_REFUSED : EXIT_SUCCESS;
    }
    g_autoptr(GtkApplication) application = th_application_new();
    return g_application_run(G_APPLICATION(application), argc, argv);
}
