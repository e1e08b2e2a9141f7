/* The list of examples, and opening one. */
#include "examples.h"

#include "installation.h"

#include <glib/gi18n.h>

#define HOSTS "4"

const ThExample th_examples[] = {
    {"first", N_("A First Graph"), N_("A fan of calls, and their sum"), {"limit=16000000"}, "", ""},
    {"circuit",
     N_("Circuit Sweep"),
     N_("A script around ngspice, with points that fail"),
     {"ohms=linspace(4, 80, 100)"},
     "",
     ""},
    {"stations", N_("Weather Stations"), N_("A folder of files, analysed in Python"), {NULL}, "", ""},
    {"orbit", N_("Orbit Fitting"), N_("A Fortran kernel, steered by SciPy"), {NULL}, "", ""},
    {"ensemble",
     N_("Ensemble"),
     N_("A serial model, with its state in a module"),
     {"steps=100000"},
     "advance:temperature",
     "calls"},
    {"pendulum",
     N_("Pendulum"),
     N_("Fortran 77, with a routine as an arg"),
     {"points=12000000"},
     "integrate:result",
     ""},
    {"mandelbrot", N_("Mandelbrot"), N_("Tiles of uneven cost"), {"limit=20000"}, "", "arrays"},
    {"heat",
     N_("Heat"),
     N_("A loop until convergence, in Fortran"),
     {"n=512", "band=128", "tolerance=0.01"},
     "relax:new",
     "arrays"},
    {"pipeline",
     N_("Pipeline"),
     N_("Stages that overlap"),
     {"length=4096"},
     "record:samples analyse:power",
     "calls"},
    {"amdahl", N_("Amdahl’s Law"), N_("Why more hosts stop helping"), {"duration=5000"}, "", "analysis"},
    {"cholesky", N_("Cholesky"), N_("Tiles straight onto LAPACK"), {"a=walk.npz", "tile=512"}, "", "arrays"},
    {"cg",
     N_("Conjugate Gradients"),
     N_("A graph as a routine, and an assertion"),
     {"m=384", "band=96"},
     "solution:y",
     "arrays"},
    {"fft",
     N_("Fourier Transform"),
     N_("A transposition among all hosts"),
     {"n=4096", "band=1024"},
     "",
     "arrays"},
    {"nbody",
     N_("N Bodies"),
     N_("A Fortran module that each worker sets up"),
     {"n=1024", "block=256"},
     "leap:next",
     ""},
    {"sort",
     N_("Merge Sort"),
     N_("A graph that calls itself"),
     {"a=linspace(1, 0, 16000000)", "leaf=2000000"},
     "",
     "calls"},
    {"sweep",
     N_("Parameter Sweep"),
     N_("A reduction, and a list of unknown length"),
     {"speeds=linspace(20, 35, 100)"},
     "",
     ""},
    {"imaging",
     N_("Image Pipeline"),
     N_("Fans within stages"),
     {"frames=64", "n=1024", "band=256"},
     "capture:image blur:smooth",
     "arrays"},
    {NULL},
};

/* A draft is a copy, so a file that an input names is taken from the original's folder. */
static void set_input(ThProject *project, const char *setting, const char *original)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    g_autofree char *directory = g_path_get_dirname(original);
    g_autofree char *path = g_build_filename(directory, parts[1], NULL);

    g_hash_table_insert(project->inputs,
                        th_element_find(project->program->root, TH_TAG_ARG, "name", parts[0]),
                        g_strdup(g_file_test(path, G_FILE_TEST_EXISTS) ? path : parts[1]));
}

ThWindow *th_window_open_example(ThWindow *self, const char *name)
{
    const ThExample *example = th_examples;
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = th_find_installed("examples", BINDIR_TO_DATADIR, &error);
    g_autofree char *path = directory ? g_strdup_printf("%s/%s/%s.thence", directory, name, name) : NULL;
    g_autoptr(ThProject) project = path ? th_project_open(path, true, &error) : NULL;

    if (!project) {
        th_show_error(GTK_WIDGET(self), _("Could Not Open the Program"), error);
        return NULL;
    }
    while (!g_str_equal(example->name, name))
        example++;
    for (size_t i = 0; i < G_N_ELEMENTS(example->inputs) && example->inputs[i]; i++)
        set_input(project, example->inputs[i], path);
    self = th_window_show_project(self, project);
    th_run_page_prepare(self->run_page, HOSTS, example->probes, example->views);
    return self;
}
