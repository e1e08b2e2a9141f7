/* Opening and saving. Every file is replaced atomically. */
#include "model/vocabulary.h"
#include "project/project.h"

#include <glib/gi18n.h>

#define EMPTY_PROGRAM "<program version=\"1\">\n  <graph/>\n</program>"
#define FIRST_POOL                                                                                           \
    "<pool version=\"1\">\n  <host name=\"one\" virtual=\"true\" slots=\"1\"/>\n  <host name=\"two\" "       \
    "virtual=\"true\" slots=\"1\"/>\n</pool>"

ThDocument *th_load_for_editing(const char *path, ThTag kind, GError **error)
{
    g_autoptr(ThDocument) document = th_document_load(path, error);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(path);

    if (!document || (!th_check_vocabulary(document->root, kind, diagnostics) &&
                      !th_diagnostics_propagate(diagnostics, error)))
        return NULL;
    if (kind == TH_TAG_PROGRAM && !th_element_child(document->root, TH_TAG_GRAPH))
        th_element_insert(document->root, th_element_new("graph"), NULL);
    return g_steal_pointer(&document);
}

bool th_write_text(const char *path, const char *text, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    return g_file_replace_contents(file, text, strlen(text), NULL, FALSE, G_FILE_CREATE_NONE, NULL, NULL,
                                   error);
}

static char *with_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return g_strdup_printf("%.*s%s", dot > strrchr(path, '/') ? (int)(dot - path) : (int)strlen(path), path,
                           extension);
}

char *th_unused_path(const char *path)
{
    char *candidate = g_strdup(path);

    for (int number = 2; g_file_test(candidate, G_FILE_TEST_EXISTS); number++) {
        g_autofree char *ending = g_strdup_printf("%d%s", number, strrchr(path, '.'));
        g_free(candidate);
        candidate = with_extension(path, ending);
    }
    return candidate;
}

static void replace_text(char **place, const char *text)
{
    char *copy = g_strdup(text);

    g_free(*place);
    *place = copy;
}

ThProject *th_project_open_on(ThWorkDir *work_dir, const char *path, bool is_draft, GError **error)
{
    g_autoptr(ThProject) self = g_object_new(TH_TYPE_PROJECT, NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *pool_path = with_extension(absolute, ".pool");

    if (!(self->program = th_load_for_editing(absolute, TH_TAG_PROGRAM, error)))
        return NULL;
    if (g_file_test(pool_path, G_FILE_TEST_EXISTS))
        self->pool = th_load_for_editing(pool_path, TH_TAG_POOL, &self->pool_error);
    if (!self->pool) {
        g_autofree char *unused = th_unused_path(pool_path);
        self->pool = th_document_parse(unused, FIRST_POOL, strlen(FIRST_POOL), NULL);
    }
    self->work_dir = work_dir;
    self->is_draft = is_draft;
    self->saved_program_text = th_document_to_string(self->program);
    self->saved_pool_text = th_document_to_string(self->pool);
    th_project_watch(self);
    th_project_refresh(self);
    return g_steal_pointer(&self);
}

/* Returns the program's path on the work directory. An example's sources lie beside it. */
static char *make_draft(const ThWorkDir *work_dir, const char *original, GError **error)
{
    g_autofree char *name =
        original ? g_path_get_basename(original) : g_strconcat(_("untitled"), ".thence", NULL);
    g_autofree char *path = g_build_filename(work_dir->path, name, NULL);
    if (!original)
        return th_write_text(path, EMPTY_PROGRAM, error) ? g_steal_pointer(&path) : NULL;

    g_autofree char *absolute = g_canonicalize_filename(original, NULL);
    g_autofree char *home = g_path_get_dirname(absolute);
    g_autoptr(ThDocument) document = th_load_for_editing(absolute, TH_TAG_PROGRAM, error);
    g_autoptr(ThHistory) history = th_history_new();
    if (!document || !th_edit_relocate(history, document, path, home, error))
        return NULL;

    g_autofree char *text = th_document_to_string(document);
    return th_write_text(path, text, error) ? g_steal_pointer(&path) : NULL;
}

ThProject *th_project_open(const char *path, bool as_draft, GError **error)
{
    ThWorkDir *work_dir = th_work_dir_new(error);
    g_autofree char *actual = !work_dir           ? NULL
                              : as_draft || !path ? make_draft(work_dir, path, error)
                                                  : g_strdup(path);
    ThProject *self = actual ? th_project_open_on(work_dir, actual, as_draft || !path, error) : NULL;

    if (work_dir && !self)
        th_work_dir_remove(work_dir);
    return self;
}

bool th_project_open_pool(ThProject *self, const char *path, GError **error)
{
    g_autoptr(ThDocument) pool = th_load_for_editing(path, TH_TAG_POOL, error);

    if (!pool || (!g_str_equal(self->pool_text, self->saved_pool_text) && !th_project_save_pool(self, error)))
        return false;
    replace_text(&self->pool->path, path);
    g_clear_error(&self->pool_error);
    th_project_watch(self);
    th_project_adopt(self, self->pool_file, pool);
    return true;
}

static bool save_document(ThProject *self, ThWatchedFile *file, char *const *text, char **saved_text,
                          GError **error)
{
    th_project_look_at_disk(self, file);
    if (!th_watched_file_may_be_written(file, error))
        return false;
    if (g_str_equal(*text, *saved_text) && g_file_test(file->path, G_FILE_TEST_EXISTS))
        return true;
    if (!th_write_text(file->path, *text, error))
        return false;
    replace_text(saved_text, *text);
    th_watched_file_accept(file);
    return true;
}

bool th_project_save_pool(ThProject *self, GError **error)
{
    return save_document(self, self->pool_file, &self->pool_text, &self->saved_pool_text, error);
}

static bool save_sources(ThProject *self, GError **error)
{
    g_autoptr(GList) buffers = g_hash_table_get_values(self->sources);

    self->draft_has_work = self->is_draft && th_project_is_modified(self);
    for (const GList *buffer = buffers; buffer; buffer = buffer->next) {
        if (!th_source_buffer_save(buffer->data, error))
            return false;
    }
    return true;
}

bool th_project_save(ThProject *self, GError **error)
{
    if (!save_sources(self, error) ||
        !save_document(self, self->program_file, &self->program_text, &self->saved_program_text, error))
        return false;
    bool saved = g_str_equal(self->pool_text, self->saved_pool_text) || th_project_save_pool(self, error);
    th_project_refresh(self);
    return saved;
}

bool th_project_save_as(ThProject *self, const char *path, GError **error)
{
    g_autofree char *pool_path = with_extension(path, ".pool");
    g_autofree char *own_pool_path = with_extension(self->program->path, ".pool");

    /* Written first as it stands, so that nothing moves if the place cannot be written to. */
    if (!save_sources(self, error) || !th_write_text(path, self->program_text, error) ||
        !th_edit_relocate(self->history, self->program, path, self->work_dir->path, error))
        return false;
    replace_text(&self->program->path, path);
    replace_text(&self->saved_program_text, self->program_text);
    if (g_str_equal(self->pool->path, own_pool_path) && !g_str_equal(pool_path, own_pool_path)) {
        if (g_file_test(self->pool->path, G_FILE_TEST_EXISTS))
            replace_text(&self->saved_pool_text, "");
        g_free(self->pool->path);
        self->pool->path = th_unused_path(pool_path);
    }
    g_hash_table_remove_all(self->sources);
    g_ptr_array_set_size(self->remarks, 0);
    self->is_draft = self->draft_has_work = false;
    /* The earlier versions have paths that no longer hold. */
    if (th_history_commit(self->history, 0))
        th_history_forget(self->history);
    th_project_watch(self);
    th_watched_file_accept(self->program_file);
    th_project_refresh(self);
    return th_project_save(self, error);
}
