/* The application: its actions and shortcuts, its style, and the opening of files and recovered work. */
#include "window.h"

#include <glib/gi18n.h>

static void show_about(GSimpleAction *action, GVariant *parameter, void *application)
{
    adw_show_about_window(gtk_application_get_active_window(application), "application-name", "Thence",
                          "application-icon", "org.thence.Editor", "version", PACKAGE_VERSION, "comments",
                          _("Draw a graph of C and Fortran subroutines, and run it in parallel."),
                          "license-type", GTK_LICENSE_MIT_X11, NULL);
}

static void set_style(GSimpleAction *action, GVariant *style, void *application)
{
    const char *name = g_variant_get_string(style, NULL);

    g_simple_action_set_state(action, style);
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       g_str_equal(name, "dark")    ? ADW_COLOR_SCHEME_FORCE_DARK
                                       : g_str_equal(name, "light") ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                                                    : ADW_COLOR_SCHEME_DEFAULT);
}

static void on_startup(GtkApplication *application)
{
    static const GActionEntry entries[] = {{"about", show_about},
                                           {"style", NULL, "s", "'system'", set_style}};

    gtk_source_init();
    gtk_window_set_default_icon_name("org.thence.Editor");
    g_action_map_add_action_entries(G_ACTION_MAP(application), entries, G_N_ELEMENTS(entries), application);
}

/* Work that a crash left comes back first. */
static ThWindow *first_window(GtkApplication *application)
{
    g_autoptr(GPtrArray) recovered = th_projects_recover();
    ThWindow *window = th_window_new(application);

    for (guint i = 0; i < recovered->len; i++) {
        window = th_window_show_project(window, recovered->pdata[i]);
        th_project_notice(recovered->pdata[i], _("Unsaved work was recovered"));
    }
    return window;
}

static void on_activate(GtkApplication *application)
{
    gtk_window_present(GTK_WINDOW(first_window(application)));
}

static void on_open(GtkApplication *application, GFile **files, int n_files)
{
    ThWindow *window = first_window(application);

    for (int i = 0; i < n_files; i++) {
        g_autofree char *name =
            g_file_peek_path(files[i]) ? g_file_get_path(files[i]) : g_file_get_uri(files[i]);
        th_window_open(window, name, false);
    }
}

/* Each start is a process of its own, so it needs no session bus, and its runs get its own environment. */
GtkApplication *th_application_new(void)
{
    GtkApplication *application =
        g_object_new(ADW_TYPE_APPLICATION, "application-id", "org.thence.Editor", "flags",
                     G_APPLICATION_HANDLES_OPEN | G_APPLICATION_NON_UNIQUE, NULL);

    g_signal_connect(application, "startup", G_CALLBACK(on_startup), NULL);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), NULL);
    g_signal_connect(application, "open", G_CALLBACK(on_open), NULL);
    return application;
}
