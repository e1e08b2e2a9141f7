/* The manual's list of pages, its search, and following its links. */
#include "manual/manual.h"

#include "installation.h"
#include "manual/markdown.h"
#include "panels/widgets.h"

#include <glib/gi18n.h>

#define TEXT_WIDTH 780

const char *const th_manual_pages[] = {
    "tutorial",     "editor",   "watching", "prediction", "networks",    "teaching",     "traces",
    "language",     "own-code", "commands", "python",     "reuse",       "resources",    "large-programs",
    "command-line", "pools",    "faults",   "debugging",  "performance", "architecture", NULL};

G_DECLARE_FINAL_TYPE(ThManual, th_manual, TH, MANUAL, AdwApplicationWindow)

struct _ThManual {
    AdwApplicationWindow parent;
    char *directory;
    GtkListBox *pages; /* Each row has its page's text as its data "text". */
    GtkWidget *search, *scroller, *clamp;
    GtkWidget *destination; /* What to scroll to, once it has its place. */
};

G_DEFINE_FINAL_TYPE(ThManual, th_manual, ADW_TYPE_APPLICATION_WINDOW)

static const char *sought_text(ThManual *self)
{
    return gtk_editable_get_text(GTK_EDITABLE(self->search));
}

static gboolean scroll_to_destination(GtkWidget *widget, GdkFrameClock *clock, void *data)
{
    ThManual *self = TH_MANUAL(widget);
    graphene_rect_t bounds;

    if (self->destination && gtk_widget_get_height(self->destination) == 0)
        return G_SOURCE_CONTINUE;
    if (self->destination &&
        gtk_widget_compute_bounds(g_steal_pointer(&self->destination), self->clamp, &bounds))
        gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(self->scroller)),
                                 bounds.origin.y - 12);
    return G_SOURCE_REMOVE;
}

static void go_to(ThManual *self, GtkWidget *destination)
{
    self->destination = destination;
    gtk_widget_add_tick_callback(GTK_WIDGET(self), scroll_to_destination, NULL, NULL);
}

/* Selects the words in the first label that has them, and returns that. */
static GtkWidget *select_words(GtkWidget *widget, const char *words)
{
    const char *text = GTK_IS_LABEL(widget) ? gtk_label_get_text(GTK_LABEL(widget)) : "",
               *match = strcasestr(text, words);
    GtkWidget *found = match ? widget : NULL;

    if (match) {
        int start = (int)g_utf8_pointer_to_offset(text, match);
        gtk_label_select_region(GTK_LABEL(widget), start, start + (int)g_utf8_strlen(words, -1));
    }
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !found;
         child = gtk_widget_get_next_sibling(child))
        found = select_words(child, words);
    return found;
}

static void show_page(ThManual *self, GtkListBoxRow *row)
{
    if (!row)
        return;

    GtkWidget *page =
        th_padded(th_markdown_new(g_object_get_data(G_OBJECT(row), "text"), self->directory), 24);
    adw_clamp_set_child(ADW_CLAMP(self->clamp), page);
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(self->scroller)), 0);
    go_to(self, sought_text(self)[0] ? select_words(page, sought_text(self)) : NULL);
}

static gboolean has_sought_text(GtkListBoxRow *row, void *self)
{
    return strcasestr(g_object_get_data(G_OBJECT(row), "text"), sought_text(self)) != NULL;
}

static void on_search_changed(ThManual *self)
{
    GtkListBoxRow *row = gtk_list_box_get_selected_row(self->pages);

    gtk_list_box_invalidate_filter(self->pages);
    if (!sought_text(self)[0])
        return;
    for (int i = 0; !(row && has_sought_text(row, self)) && th_manual_pages[i]; i++)
        row = gtk_list_box_get_row_at_index(self->pages, i);
    gtk_list_box_unselect_all(self->pages);
    if (row && has_sought_text(row, self))
        gtk_list_box_select_row(self->pages, row);
}

static void open_elsewhere(ThManual *self, const char *link)
{
    g_autofree char *path = g_uri_peek_scheme(link) ? NULL : g_canonicalize_filename(link, self->directory);
    g_autofree char *uri = path ? g_filename_to_uri(path, NULL, NULL) : g_strdup(link);

    gtk_show_uri(GTK_WINDOW(self), uri, GDK_CURRENT_TIME);
}

static void follow(GtkWidget *widget, const char *action, GVariant *parameter)
{
    ThManual *self = TH_MANUAL(widget);
    g_auto(GStrv) parts = g_strsplit(g_variant_get_string(parameter, NULL), "#", 2);
    GtkWidget *row = parts[0][0] ? th_find_widget(GTK_WIDGET(self->pages), parts[0])
                                 : GTK_WIDGET(gtk_list_box_get_selected_row(self->pages));

    if (!row) {
        open_elsewhere(self, g_variant_get_string(parameter, NULL));
        return;
    }
    /* The link's label goes with its page, and is still in use. */
    GtkWidget *former = adw_clamp_get_child(ADW_CLAMP(self->clamp));
    if (former)
        g_object_set_data_full(G_OBJECT(self), "former-page", g_object_ref(former), g_object_unref);
    gtk_editable_set_text(GTK_EDITABLE(self->search), "");
    gtk_widget_grab_focus(self->scroller);
    gtk_list_box_select_row(self->pages, GTK_LIST_BOX_ROW(row));
    if (parts[1])
        go_to(self, th_find_widget(self->clamp, parts[1]));
}

static gboolean begin_search(GtkWidget *widget, GVariant *arguments, void *data)
{
    return gtk_widget_grab_focus(TH_MANUAL(widget)->search);
}

static void add_page(ThManual *self, const char *name)
{
    g_autofree char *file = g_strconcat(name, ".md", NULL);
    g_autofree char *path = g_build_filename(self->directory, file, NULL);
    g_autoptr(GError) error = NULL;
    char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, &error))
        text = g_strdup_printf("# %s\n\n%s", name, error->message);
    const char *heading = text + strspn(text, "# ");
    g_autofree char *title = g_strndup(heading, strcspn(heading, "\n"));
    GtkWidget *row =
        g_object_new(GTK_TYPE_LIST_BOX_ROW, "name", file, "child", th_line_new(title, NULL), NULL);
    g_object_set_data_full(G_OBJECT(row), "text", text, g_free);
    gtk_list_box_append(self->pages, row);
}

static void th_manual_finalize(GObject *object)
{
    g_free(TH_MANUAL(object)->directory);
    G_OBJECT_CLASS(th_manual_parent_class)->finalize(object);
}

static void th_manual_class_init(ThManualClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_manual_finalize;
    gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "manual.follow", "s", follow);
    gtk_widget_class_add_binding_action(GTK_WIDGET_CLASS(class), GDK_KEY_w, GDK_CONTROL_MASK, "window.close",
                                        NULL);
    gtk_widget_class_add_binding(GTK_WIDGET_CLASS(class), GDK_KEY_f, GDK_CONTROL_MASK, begin_search, NULL);
}

static void th_manual_init(ThManual *self)
{
    g_autofree char *directory = th_find_installed("docs", BINDIR_TO_DOCDIR, NULL);

    self->directory = g_strdup(directory ? directory : "docs");
    self->search =
        th_padded(g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _("Search the manual"), NULL), 6);
    self->pages =
        g_object_new(GTK_TYPE_LIST_BOX, "css-classes", (const char *[]){"navigation-sidebar", NULL}, NULL);
    self->clamp =
        g_object_new(ADW_TYPE_CLAMP, "maximum-size", TEXT_WIDTH, "tightening-threshold", TEXT_WIDTH, NULL);
    self->scroller = th_scroller_new(self->clamp);
    g_object_set(self->scroller, "hexpand", TRUE, "focusable", TRUE, NULL);
    th_set_accessible_label(self->search, _("Search the manual"));
    th_set_accessible_label(GTK_WIDGET(self->pages), _("Pages"));
    for (const char *const *name = th_manual_pages; *name; name++)
        add_page(self, *name);
    gtk_list_box_set_filter_func(self->pages, has_sought_text, self, NULL);
    g_signal_connect_object(self->pages, "row-selected", G_CALLBACK(show_page), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->search, "search-changed", G_CALLBACK(on_search_changed), self,
                            G_CONNECT_SWAPPED);

    GtkWidget *list = th_scroller_new(GTK_WIDGET(self->pages));
    GtkWidget *sidebar = th_box_of(GTK_ORIENTATION_VERTICAL, 0, self->search, list, NULL);
    gtk_widget_set_vexpand(list, TRUE);
    g_object_set(sidebar, "width-request", 250, "hexpand", FALSE, NULL);
    adw_application_window_set_content(
        ADW_APPLICATION_WINDOW(self),
        th_box_of(GTK_ORIENTATION_VERTICAL, 0, adw_header_bar_new(),
                  th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, sidebar,
                            gtk_separator_new(GTK_ORIENTATION_VERTICAL), self->scroller, NULL),
                  NULL));
}

GtkWindow *th_show_manual(GtkApplication *application, const char *link)
{
    const GList *item = gtk_application_get_windows(application);

    while (item && !TH_IS_MANUAL(item->data))
        item = item->next;
    GtkWindow *window =
        item ? item->data
             : g_object_new(th_manual_get_type(), "application", application, "title", _("Thence Manual"),
                            "default-width", 1080, "default-height", 680, NULL);
    gtk_window_present(window);
    gtk_widget_activate_action(GTK_WIDGET(window), "manual.follow", "s", link);
    return window;
}
