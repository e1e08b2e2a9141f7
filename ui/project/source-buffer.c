/* Loading and saving a source in its own encoding, and reloading it when its file changes. */
#include "project/source-buffer.h"

#include "language/check.h"

#include <adwaita.h>

struct _ThSourceBuffer {
    GtkSourceBuffer parent;
    GtkSourceFile *file;
    ThWatchedFile *watched;
};

G_DEFINE_FINAL_TYPE(ThSourceBuffer, th_source_buffer, GTK_SOURCE_TYPE_BUFFER)

static void keep_result(GObject *source, GAsyncResult *result, void *place)
{
    *(GAsyncResult **)place = g_object_ref(result);
}

/* GtkSourceView keeps a file's encoding and line ends, but only works asynchronously. Sources are small, so
 * it is waited for, in a context of its own in which nothing else can happen. */
static bool transfer(ThSourceBuffer *self, bool saving, GError **error)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GAsyncResult) result = NULL;
    g_autoptr(GtkSourceFileSaver) saver =
        saving ? gtk_source_file_saver_new(GTK_SOURCE_BUFFER(self), self->file) : NULL;
    g_autoptr(GtkSourceFileLoader) loader =
        saving ? NULL : gtk_source_file_loader_new(GTK_SOURCE_BUFFER(self), self->file);

    g_main_context_push_thread_default(context);
    if (saving) {
        gtk_source_file_saver_set_flags(saver, GTK_SOURCE_FILE_SAVER_FLAGS_IGNORE_MODIFICATION_TIME);
        gtk_source_file_saver_save_async(saver, G_PRIORITY_DEFAULT, NULL, NULL, NULL, NULL, keep_result,
                                         &result);
    } else {
        gtk_source_file_loader_load_async(loader, G_PRIORITY_DEFAULT, NULL, NULL, NULL, NULL, keep_result,
                                          &result);
    }
    while (!result)
        g_main_context_iteration(context, TRUE);
    g_main_context_pop_thread_default(context);
    return saving ? gtk_source_file_saver_save_finish(saver, result, error)
                  : gtk_source_file_loader_load_finish(loader, result, error);
}

bool th_source_buffer_reload(ThSourceBuffer *self, GError **error)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self);
    GtkTextIter cursor;

    gtk_text_buffer_get_iter_at_mark(buffer, &cursor, gtk_text_buffer_get_insert(buffer));
    int line = gtk_text_iter_get_line(&cursor);
    if (!transfer(self, false, error))
        return false;
    gtk_text_buffer_get_iter_at_line(buffer, &cursor, line);
    gtk_text_buffer_place_cursor(buffer, &cursor);
    th_watched_file_accept(self->watched);
    return true;
}

static void look_at_disk(ThSourceBuffer *self)
{
    bool has_own_changes = gtk_text_buffer_get_modified(GTK_TEXT_BUFFER(self)) || self->watched->has_conflict;

    th_watched_file_set_conflict(self->watched,
                                 th_watched_file_has_changed(self->watched) &&
                                     (has_own_changes || !th_source_buffer_reload(self, NULL)));
}

bool th_source_buffer_save(ThSourceBuffer *self, GError **error)
{
    look_at_disk(self);
    if (!gtk_text_buffer_get_modified(GTK_TEXT_BUFFER(self)))
        return true;
    if (!th_watched_file_may_be_written(self->watched, error) || !transfer(self, true, error))
        return false;
    th_watched_file_accept(self->watched);
    return true;
}

static void follow_style(GtkSourceBuffer *buffer)
{
    bool dark = adw_style_manager_get_dark(adw_style_manager_get_default());

    gtk_source_buffer_set_style_scheme(
        buffer, gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                           dark ? "Adwaita-dark" : "Adwaita"));
}

void th_highlight(GtkSourceBuffer *buffer, ThLanguage language)
{
    static const char *const names[TH_N_LANGUAGES] = {"c", "fortran", "cpp", "python3", "sh"};

    gtk_source_buffer_set_language(buffer, gtk_source_language_manager_get_language(
                                               gtk_source_language_manager_get_default(), names[language]));
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(follow_style), buffer,
                            G_CONNECT_SWAPPED);
    follow_style(buffer);
}

ThSourceBuffer *th_source_buffer_open(const char *path, GError **error)
{
    /* What is no source has been included by one. */
    int language = th_source_language(path) >= 0  ? th_source_language(path)
                   : g_str_has_suffix(path, ".h") ? TH_LANGUAGE_C
                                                  : TH_LANGUAGE_FORTRAN;
    g_autoptr(GFile) location = g_file_new_for_path(path);
    g_autoptr(ThSourceBuffer) self = g_object_new(TH_TYPE_SOURCE_BUFFER, NULL);

    self->watched = th_watched_file_new(path);
    gtk_source_file_set_location(self->file, location);
    if (!th_source_buffer_reload(self, error))
        return NULL;
    g_signal_connect_object(self->watched, "written", G_CALLBACK(look_at_disk), self, G_CONNECT_SWAPPED);
    th_highlight(GTK_SOURCE_BUFFER(self), (ThLanguage)language);
    return g_steal_pointer(&self);
}

#define GCC_TAB_STOP 8

static gboolean ends_name(gunichar character, void *data)
{
    return !g_unichar_isalnum(character) && character != '_';
}

void th_source_buffer_underline(ThSourceBuffer *self, int line, int column, bool is_error, const char *remark)
{
    static const GdkRGBA red = {0.88F, 0.11F, 0.14F, 1}, amber = {0.9F, 0.65F, 0.04F, 1};
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self);
    GtkTextTag *tag = gtk_text_buffer_create_tag(buffer, NULL, "underline", PANGO_UNDERLINE_ERROR,
                                                 "underline-rgba", is_error ? &red : &amber, NULL);
    GtkTextIter start, end;

    g_object_set_data_full(G_OBJECT(tag), "remark", g_strdup(remark), g_free);
    gtk_text_buffer_get_iter_at_line(buffer, &start, MAX(line - 1, 0));
    for (int at = 0; at < column - 1 && !gtk_text_iter_ends_line(&start); gtk_text_iter_forward_char(&start))
        at += gtk_text_iter_get_char(&start) == '\t' ? GCC_TAB_STOP - at % GCC_TAB_STOP : 1;
    end = start;
    if (column == 0 || ends_name(gtk_text_iter_get_char(&start), NULL)) {
        /* A single sign is too small to be seen. */
        gtk_text_iter_set_line_offset(&start, 0);
        while (!gtk_text_iter_ends_line(&start) && g_unichar_isspace(gtk_text_iter_get_char(&start)))
            gtk_text_iter_forward_char(&start);
        if (!gtk_text_iter_ends_line(&end))
            gtk_text_iter_forward_to_line_end(&end);
    } else {
        gtk_text_iter_forward_find_char(&end, ends_name, NULL, NULL);
        if (gtk_text_iter_backward_find_char(&start, ends_name, NULL, NULL))
            gtk_text_iter_forward_char(&start);
    }
    gtk_text_buffer_apply_tag(buffer, tag, &start, &end);
}

static void note_underline(GtkTextTag *tag, void *underlines)
{
    if (g_object_get_data(G_OBJECT(tag), "remark"))
        g_ptr_array_add(underlines, tag);
}

void th_source_buffer_clear_underlines(ThSourceBuffer *self)
{
    GtkTextTagTable *table = gtk_text_buffer_get_tag_table(GTK_TEXT_BUFFER(self));
    g_autoptr(GPtrArray) underlines = g_ptr_array_new();

    gtk_text_tag_table_foreach(table, note_underline, underlines);
    for (guint i = 0; i < underlines->len; i++)
        gtk_text_tag_table_remove(table, underlines->pdata[i]);
}

const char *th_remark_at(const GtkTextIter *place)
{
    g_autoptr(GSList) tags = gtk_text_iter_get_tags(place);
    const char *remark = NULL;

    for (const GSList *tag = tags; tag && !remark; tag = tag->next)
        remark = g_object_get_data(tag->data, "remark");
    return remark;
}

const char *th_source_buffer_path(ThSourceBuffer *self)
{
    return self->watched->path;
}

char *th_source_buffer_text(ThSourceBuffer *self)
{
    char *text;

    g_object_get(self, "text", &text, NULL);
    return text;
}

ThWatchedFile *th_source_buffer_file(ThSourceBuffer *self)
{
    return self->watched;
}

static void th_source_buffer_finalize(GObject *object)
{
    ThSourceBuffer *self = TH_SOURCE_BUFFER(object);

    g_clear_object(&self->watched);
    g_object_unref(self->file);
    G_OBJECT_CLASS(th_source_buffer_parent_class)->finalize(object);
}

static void th_source_buffer_class_init(ThSourceBufferClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_source_buffer_finalize;
}

static void th_source_buffer_init(ThSourceBuffer *self)
{
    self->file = gtk_source_file_new();
}
