/* The menu that saves a view as SVG, PDF or PNG. */
#include "canvas/export.h"
#include "charts/chart.h"
#include "views/parts.h"

#include <glib/gi18n.h>

static GtkWidget *subject_of(GtkWidget *button)
{
    GtkWidget *subject = g_object_get_data(G_OBJECT(button), "subject");

    return GTK_IS_NOTEBOOK(subject)
               ? gtk_notebook_get_nth_page(GTK_NOTEBOOK(subject),
                                           gtk_notebook_get_current_page(GTK_NOTEBOOK(subject)))
               : subject;
}

static bool export_widget(GtkWidget *widget, const char *path, GError **error)
{
    g_autoptr(GdkPaintable) picture = gtk_widget_paintable_new(widget);
    GtkSnapshot *snapshot = gtk_snapshot_new();
    graphene_rect_t area =
        GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget), (float)gtk_widget_get_height(widget));
    const ThColors *colors = th_run_colors(adw_style_manager_get_dark(adw_style_manager_get_default()));

    gdk_paintable_snapshot(picture, snapshot, area.size.width, area.size.height);
    return th_export_snapshot(snapshot, area, &colors->background, path, error);
}

/* A chart is drawn afresh, without its controls, and with its lines as lines. */
static void export_to(GtkWidget *button, const char *path)
{
    GtkWidget *subject = subject_of(button);
    ThChart *chart = th_chart_within(subject);
    g_autoptr(GError) error = NULL;

    if (!(chart ? th_chart_export(chart, path, &error) : export_widget(subject, path, &error)))
        th_show_error(button, _("Could Not Export"), error);
}

static void choose_file(GSimpleAction *action, GVariant *suffix, void *button)
{
    g_autofree char *name =
        th_name_like(gtk_widget_get_name(subject_of(button)), g_variant_get_string(suffix, NULL));

    th_choose_file(button, (ThFileRequest){_("Export View"), _("SVG, PDF and PNG"), "svg pdf png", name},
                   export_to);
}

GtkWidget *th_export_button_new(GtkWidget *subject)
{
    static const GActionEntry entries[] = {{"as", choose_file, "s"}};
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_autoptr(GMenu) menu = g_menu_new();

    g_menu_append(menu, _("As _SVG…"), "export.as::svg");
    g_menu_append(menu, _("As _PDF…"), "export.as::pdf");
    g_menu_append(menu, _("As P_NG…"), "export.as::png");
    GtkWidget *button =
        g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "document-save-as-symbolic", "tooltip-text",
                     _("Export View"), "name", "export", "menu-model", menu, "has-frame", FALSE,
                     "focus-on-click", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    th_set_accessible_label(button, _("Export View"));
    g_object_set_data(G_OBJECT(button), "subject", subject);
    g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), button);
    gtk_widget_insert_action_group(button, "export", G_ACTION_GROUP(actions));
    return button;
}
