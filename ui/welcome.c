/* The page of a window with no project: recent programs and traces, and the examples. */
#include "installation.h"
#include "window.h"

#include <glib/gi18n.h>

#define MOST_RECENT 5

static void add_row(AdwPreferencesGroup *group, const char *title, const char *subtitle, const char *path,
                    bool as_draft)
{
    g_autofree char *title_markup = g_markup_escape_text(title, -1);
    g_autofree char *subtitle_markup = g_markup_escape_text(subtitle, -1);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title_markup, "subtitle", subtitle_markup,
                                  "subtitle-lines", 1, "title-lines", 1, "activatable", TRUE, NULL);

    adw_action_row_add_suffix(ADW_ACTION_ROW(row), gtk_image_new_from_icon_name("go-next-symbolic"));
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "(^ayb)", path, as_draft);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-path");
    adw_preferences_group_add(group, row);
    gtk_widget_set_visible(GTK_WIDGET(group), TRUE);
}

static int compare_newest_first(const void *a, const void *b)
{
    return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                               gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

/* File dialogs also note exported pictures, sources and pools in our name. */
static bool can_be_opened(const char *path)
{
    return (g_str_has_suffix(path, ".thence") || g_str_has_suffix(path, ".trace")) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void add_recent(AdwPreferencesGroup *group)
{
    GList *items =
        g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), compare_newest_first);
    int count = 0;

    for (const GList *item = items; item && count < MOST_RECENT; item = item->next) {
        g_autofree char *path = g_filename_from_uri(gtk_recent_info_get_uri(item->data), NULL, NULL);
        if (!path || !gtk_recent_info_has_application(item->data, "Thence") || !can_be_opened(path))
            continue;
        g_autofree char *name = g_filename_display_basename(path);
        g_autofree char *directory = g_path_get_dirname(path);
        g_autofree char *place = g_filename_display_name(directory);
        add_row(group, name, place, path, false);
        count++;
    }
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
}

static void add_examples(AdwPreferencesGroup *group)
{
    static const char *const examples[][3] = {
        {"first", N_("A First Graph"), N_("A fan of calls, and their sum")},
        {"circuit", N_("Circuit Sweep"), N_("A script around ngspice, with points that fail")},
        {"stations", N_("Weather Stations"), N_("A folder of files, analysed in Python")},
        {"orbit", N_("Orbit Fitting"), N_("A Fortran kernel, steered by SciPy")},
        {"mandelbrot", N_("Mandelbrot"), N_("Tiles of uneven cost")},
        {"heat", N_("Heat"), N_("A loop until convergence, in Fortran")},
        {"pipeline", N_("Pipeline"), N_("Stages that overlap")},
        {"amdahl", N_("Amdahl’s Law"), N_("Why more hosts stop helping")},
        {"cholesky", N_("Cholesky"), N_("Tiles straight onto LAPACK")},
        {"cg", N_("Conjugate Gradients"), N_("A graph as a routine, and an assertion")},
        {"fft", N_("Fourier Transform"), N_("A transposition among all hosts")},
        {"nbody", N_("N Bodies"), N_("A Fortran module that each worker sets up")},
        {"sort", N_("Merge Sort"), N_("A graph that calls itself")},
        {"sweep", N_("Parameter Sweep"), N_("A reduction, and a list of unknown length")},
        {"imaging", N_("Image Pipeline"), N_("Fans within stages")},
    };
    g_autofree char *directory = th_find_installed("examples", BINDIR_TO_DATADIR, NULL);

    for (size_t i = 0; directory && i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path = g_strdup_printf("%s/%s/%s.thence", directory, examples[i][0], examples[i][0]);
        add_row(group, _(examples[i][1]), _(examples[i][2]), path, true);
    }
}

GtkWidget *th_welcome_new(void)
{
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/org/thence/Editor/welcome.ui");
    GObject *page = g_object_ref(gtk_builder_get_object(builder, "page"));

    add_recent(ADW_PREFERENCES_GROUP(gtk_builder_get_object(builder, "recent")));
    add_examples(ADW_PREFERENCES_GROUP(gtk_builder_get_object(builder, "examples")));
    g_object_force_floating(page);
    return GTK_WIDGET(page);
}
