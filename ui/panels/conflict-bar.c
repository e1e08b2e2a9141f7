/* The bar that stays until the user has chosen between their version of a file and the one on disk. */
#include "panels/panel.h"

#include <glib/gi18n.h>

static void show_conflict(GtkInfoBar *bar, ThProject *project)
{
    const ThWatchedFile *file = th_project_conflict(project);

    gtk_info_bar_set_revealed(bar, file != NULL);
    if (!file)
        return;
    g_autofree char *name = g_filename_display_basename(file->path);
    g_autofree char *text =
        g_strdup_printf(_("“%s” has changed on disk, and you have unsaved changes to it."), name);
    gtk_label_set_text(g_object_get_data(G_OBJECT(bar), "label"), text);
}

static void on_response(GtkWidget *bar, int response, ThProject *project)
{
    ThWatchedFile *file = th_project_conflict(project);
    g_autoptr(GError) error = NULL;

    if (file && response == GTK_RESPONSE_REJECT)
        th_project_keep_own(project, file);
    else if (file && !th_project_reload(project, file, &error))
        th_show_error(bar, _("Could Not Reload"), error);
}

GtkWidget *th_conflict_bar_new(ThProject *project)
{
    GtkWidget *bar = gtk_info_bar_new_with_buttons(_("_Keep Mine"), GTK_RESPONSE_REJECT, _("_Reload"),
                                                   GTK_RESPONSE_ACCEPT, NULL);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "wrap", TRUE, "xalign", 0.0F, NULL);

    gtk_info_bar_set_message_type(GTK_INFO_BAR(bar), GTK_MESSAGE_WARNING);
    gtk_info_bar_add_child(GTK_INFO_BAR(bar), label);
    g_object_set_data(G_OBJECT(bar), "label", label);
    g_signal_connect_object(bar, "response", G_CALLBACK(on_response), project, 0);
    g_signal_connect_object(project, "state-changed", G_CALLBACK(show_conflict), bar, G_CONNECT_SWAPPED);
    show_conflict(GTK_INFO_BAR(bar), project);
    return bar;
}
