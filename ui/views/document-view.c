/* Telling an image, a table and text apart, and saving a copy. */
#include "views/document-view.h"

#include "sorting.h"
#include "views/text-table.h"

#include <glib/gi18n.h>

#define MOST_TEXT_BYTES ((gsize)1 << 20)
#define MOST_IMAGE_BYTES ((gsize)64 << 20)
#define MOST_FILES 10000

typedef struct {
    GtkWidget *title, *choice, *detail, *save, *notices, *pages, *picture, *text;
    ThSheet *table;
    GPtrArray *paths;
    char *name;
    GBytes *bytes;
} DocumentView;

static DocumentView *state_of(GtkWidget *view)
{
    return g_object_get_data(G_OBJECT(view), "document-view");
}

static void show_page(DocumentView *self, const char *page)
{
    gtk_stack_set_visible_child_name(GTK_STACK(self->pages), page);
    th_show_notice(self->notices, NULL, NULL);
}

static bool show_image(DocumentView *self, const char *type)
{
    g_autoptr(GdkTexture) image =
        g_str_has_prefix(type, "image/") && g_bytes_get_size(self->bytes) <= MOST_IMAGE_BYTES
            ? gdk_texture_new_from_bytes(self->bytes, NULL)
            : NULL;

    gtk_picture_set_paintable(GTK_PICTURE(self->picture), GDK_PAINTABLE(image));
    if (image)
        show_page(self, "image");
    return image != NULL;
}

static void show_text(DocumentView *self, const char *data, gsize size)
{
    gsize shown = MIN(size, MOST_TEXT_BYTES);
    const char *last_line_end = shown < size ? memrchr(data, '\n', shown) : NULL;
    g_autofree char *text = g_utf8_make_valid(data, last_line_end ? last_line_end - data : (gssize)shown);
    bool is_table = g_regex_match_simple("\\.[ct]sv$", self->name, G_REGEX_CASELESS, 0);
    int64_t n_rows = th_text_table_show(self->table, is_table ? text : "");

    gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->text)), is_table ? "" : text, -1);
    show_page(self, is_table ? "table" : "text");
    if (shown < size)
        gtk_label_set_text(GTK_LABEL(self->detail), _("only its start"));
    else if (is_table)
        th_label_printf(self->detail, ngettext("%'jd row", "%'jd rows", (unsigned long)n_rows),
                        (intmax_t)n_rows);
}

/* Takes `bytes`, which is NULL for nothing. */
static void set_document(DocumentView *self, const char *name, GBytes *bytes)
{
    gsize size = 0;
    const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    g_autofree char *size_text = g_format_size(size);

    g_free(self->name);
    self->name = g_filename_display_basename(name);
    g_clear_pointer(&self->bytes, g_bytes_unref);
    self->bytes = bytes;
    gtk_widget_set_sensitive(self->save, bytes != NULL);
    gtk_label_set_text(GTK_LABEL(self->detail), bytes ? size_text : "");
    if (size == 0) {
        th_show_notice(self->notices, _("Empty"), _("It holds nothing."));
        return;
    }
    g_autofree char *type = g_content_type_guess(self->name, (const guchar *)data, MIN(size, 4096), NULL);
    if (show_image(self, type))
        return;
    if (memchr(data, '\0', MIN(size, MOST_TEXT_BYTES)))
        th_show_notice(self->notices, _("No Preview"),
                       _("It is neither an image nor text. Save it to open it elsewhere."));
    else
        show_text(self, data, size);
}

static void show_chosen_file(DocumentView *self)
{
    guint place = gtk_drop_down_get_selected(GTK_DROP_DOWN(self->choice));
    const char *path = place < self->paths->len ? self->paths->pdata[place] : "";
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = path[0] ? g_mapped_file_new(path, FALSE, &error) : NULL;

    set_document(self, path, file ? g_mapped_file_get_bytes(file) : NULL);
    if (error)
        th_show_notice(self->notices, _("Cannot Show This Output"), error->message);
    else if (!file)
        th_show_notice(self->notices, _("No File"), _("No call has made one."));
}

/* A pipe or a device, which a trace may name too, is left out. */
static void add_file(DocumentView *self, GtkStringList *names, const char *path, size_t name_start)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) inner = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; directory && (name = g_dir_read_name(directory));)
        g_ptr_array_add(inner, g_build_filename(path, name, NULL));
    g_ptr_array_sort(inner, th_compare_strings);
    for (guint i = 0; i < inner->len && self->paths->len < MOST_FILES; i++) {
        if (!g_file_test(inner->pdata[i], G_FILE_TEST_IS_SYMLINK))
            add_file(self, names, inner->pdata[i], name_start);
    }
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) || (path[0] && !g_file_test(path, G_FILE_TEST_EXISTS))) {
        g_ptr_array_add(self->paths, g_strdup(path));
        gtk_string_list_take(names, g_filename_display_name(path + name_start));
    }
}

void th_document_view_show_files(GtkWidget *view, const char *title, const char *const *paths)
{
    DocumentView *self = state_of(view);
    g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);

    g_ptr_array_set_size(self->paths, 0);
    for (; *paths && self->paths->len < MOST_FILES; paths++) {
        const char *slash = strrchr(*paths, '/');
        add_file(self, names, *paths, slash ? (size_t)(slash + 1 - *paths) : 0);
    }
    gtk_label_set_text(GTK_LABEL(self->title), title);
    gtk_drop_down_set_model(GTK_DROP_DOWN(self->choice), G_LIST_MODEL(names));
    gtk_widget_set_visible(self->choice, self->paths->len > 1);
    show_chosen_file(self);
}

void th_document_view_show_bytes(GtkWidget *view, const char *title, const char *name, GBytes *bytes)
{
    th_document_view_show_files(view, title, (const char *[]){NULL});
    set_document(state_of(view), name, g_bytes_ref(bytes));
}

static void save_as(GtkWidget *view, const char *path)
{
    gsize size = 0;
    const char *data = state_of(view)->bytes ? g_bytes_get_data(state_of(view)->bytes, &size) : NULL;
    g_autoptr(GError) error = NULL;

    if (state_of(view)->bytes && !g_file_set_contents(path, data, (gssize)size, &error))
        th_show_error(view, _("Could Not Save the Output"), error);
}

static void save(GtkWidget *view)
{
    th_choose_file(view, (ThFileRequest){_("Save Output"), .save_as = state_of(view)->name}, save_as);
}

static void free_view(void *view)
{
    DocumentView *self = view;

    g_ptr_array_unref(self->paths);
    g_clear_pointer(&self->bytes, g_bytes_unref);
    g_free(self->name);
    g_free(self);
}

static GtkWidget *new_pages(DocumentView *self, ThWatch *watch)
{
    GtkStack *pages = g_object_new(GTK_TYPE_STACK, "hhomogeneous", FALSE, "vhomogeneous", FALSE, NULL);

    self->table = th_text_table_new(watch);
    self->picture =
        g_object_new(GTK_TYPE_PICTURE, "name", "image", "content-fit", GTK_CONTENT_FIT_SCALE_DOWN, NULL);
    self->text =
        g_object_new(GTK_TYPE_TEXT_VIEW, "name", "text", "editable", FALSE, "cursor-visible", FALSE,
                     "monospace", TRUE, "wrap-mode", GTK_WRAP_CHAR, "left-margin", 8, "top-margin", 8, NULL);
    th_set_accessible_label(self->picture, _("Picture"));
    th_set_accessible_label(self->text, _("Text"));
    gtk_stack_add_named(pages, th_padded(self->picture, 6), "image");
    gtk_stack_add_named(pages, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->table, NULL), "table");
    gtk_stack_add_named(pages, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->text, NULL), "text");
    return GTK_WIDGET(pages);
}

GtkWidget *th_document_view_new(ThWatch *watch)
{
    DocumentView *self = g_new0(DocumentView, 1);

    self->paths = g_ptr_array_new_with_free_func(g_free);
    self->title = th_line_new(NULL, "heading");
    self->detail = th_label_new(NULL, "dim-label caption");
    self->choice = th_drop_down_new("file", _("File"), G_CALLBACK(show_chosen_file), self);
    self->save = th_icon_button_new("document-save-symbolic", _("Save Output"));
    self->pages = new_pages(self, watch);
    self->notices = th_notice_stack_new("document", self->pages);

    GtkWidget *view = th_box_of(GTK_ORIENTATION_VERTICAL, 0,
                                th_toolbar_of(th_row_of(self->title, self->detail, self->choice, self->save)),
                                self->notices, NULL);
    g_object_set_data_full(G_OBJECT(view), "document-view", self, free_view);
    g_signal_connect_swapped(self->save, "clicked", G_CALLBACK(save), view);
    return view;
}
