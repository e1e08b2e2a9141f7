/* The page of a window with no project: recent programs and traces, and the examples. */
#include "examples.h"

#include <glib/gi18n.h>

#define MOST_RECENT 5

static void add_row(AdwPreferencesGroup *group, const char *title, const char *subtitle, const char *action,
                    GVariant *target)
{
    g_autofree char *title_markup = g_markup_escape_text(title, -1);
    g_autofree char *subtitle_markup = g_markup_escape_text(subtitle, -1);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title_markup, "subtitle", subtitle_markup,
                                  "subtitle-lines", 1, "title-lines", 1, "activatable", TRUE, NULL);

    adw_action_row_add_suffix(ADW_ACTION_ROW(row), gtk_image_new_from_icon_name("go-next-symbolic"));
    gtk_actionable_set_action_target_value(GTK_ACTIONABLE(row), target);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), action);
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
        add_row(group, name, place, "win.open-path", g_variant_new_bytestring(path));
        count++;
    }
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
}

static void add_examples(AdwPreferencesGroup *group)
{
    for (const ThExample *example = th_examples; example->name; example++)
        add_row(group, _(example->title), _(example->lesson), "win.open-example",
                g_variant_new_string(example->name));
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
