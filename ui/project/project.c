/* A project's selection and history, and its check after each edit. */
#include "project/project.h"

#include "language/check.h"

#include <json-glib/json-glib.h>

G_DEFINE_FINAL_TYPE(ThProject, th_project, G_TYPE_OBJECT)

ThElement *th_project_graph(ThProject *self)
{
    return th_element_child(self->program->root, TH_TAG_GRAPH);
}

static bool drop_removed_from_selection(ThProject *self)
{
    guint count = self->selection->len;

    for (guint i = count; i > 0; i--) {
        if (!th_element_is_within(self->selection->pdata[i - 1], self->program->root))
            g_hash_table_remove(self->selected, g_ptr_array_remove_index(self->selection, i - 1));
    }
    return self->selection->len < count;
}

static void drop_remarks_on_program(ThProject *self)
{
    for (guint i = self->remarks->len; i > 0; i--) {
        if (g_str_equal(((ThRemark *)self->remarks->pdata[i - 1])->path, self->program->path))
            g_ptr_array_remove_index(self->remarks, i - 1);
    }
}

void th_project_refresh(ThProject *self)
{
    bool selection_changed = drop_removed_from_selection(self);
    g_autofree char *former_text = self->program_text;

    g_free(self->pool_text);
    self->program_text = th_document_to_string(self->program);
    self->pool_text = th_document_to_string(self->pool);
    if (g_strcmp0(former_text, self->program_text) != 0)
        drop_remarks_on_program(self);

    g_autoptr(ThDocumentCache) cache = th_document_cache_new();
    th_project_borrow(self, cache);
    g_clear_pointer(&self->diagnostics, th_diagnostics_free);
    self->diagnostics = th_diagnostics_new(self->program->path);
    g_autoptr(ThPlan) plan = th_check_with_cache(self->program, cache, self->diagnostics);
    th_project_report_undefined(self);

    g_signal_emit_by_name(self, "changed");
    if (selection_changed)
        g_signal_emit_by_name(self, "selection-changed");
    th_project_state_changed(self);
}

void th_project_state_changed(ThProject *self)
{
    g_signal_emit_by_name(self, "state-changed");
    th_project_schedule_recovery(self);
}

void th_project_commit(ThProject *self, guint gesture)
{
    if (th_history_commit(self->history, gesture))
        th_project_refresh(self);
}

void th_project_undo(ThProject *self)
{
    th_history_undo(self->history);
    th_project_refresh(self);
}

void th_project_redo(ThProject *self)
{
    th_history_redo(self->history);
    th_project_refresh(self);
}

void th_project_notice(ThProject *self, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_signal_emit_by_name(self, "notice", text);
}

void th_project_select_all(ThProject *self, GPtrArray *elements)
{
    g_ptr_array_set_size(self->selection, 0);
    g_hash_table_remove_all(self->selected);
    for (guint i = 0; i < elements->len; i++) {
        if (g_hash_table_add(self->selected, elements->pdata[i]))
            g_ptr_array_add(self->selection, elements->pdata[i]);
    }
    g_signal_emit_by_name(self, "selection-changed");
}

void th_project_select(ThProject *self, ThElement *element)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_new();

    if (element)
        g_ptr_array_add(elements, element);
    th_project_select_all(self, elements);
}

void th_project_toggle(ThProject *self, ThElement *element)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_copy(self->selection, NULL, NULL);

    if (!g_ptr_array_remove(elements, element))
        g_ptr_array_add(elements, element);
    th_project_select_all(self, elements);
}

ThElement *th_project_sole_selection(ThProject *self)
{
    return self->selection->len == 1 ? self->selection->pdata[0] : NULL;
}

static gboolean is_modified_buffer(void *path, void *buffer, void *data)
{
    return gtk_text_buffer_get_modified(buffer);
}

bool th_project_is_modified(ThProject *self)
{
    return self->draft_has_work || !g_str_equal(self->program_text, self->saved_program_text) ||
           !g_str_equal(self->pool_text, self->saved_pool_text) ||
           g_hash_table_find(self->sources, is_modified_buffer, NULL) || th_project_conflict(self);
}

const char *th_project_saved_path(ThProject *self)
{
    return self->is_draft ? NULL : self->program->path;
}

static void th_project_finalize(GObject *object)
{
    ThProject *self = TH_PROJECT(object);

    g_clear_handle_id(&self->recovery_timeout, g_source_remove);
    g_clear_handle_id(&self->definitions_timeout, g_source_remove);
    g_hash_table_unref(self->definitions);
    g_clear_object(&self->program_file);
    g_clear_object(&self->pool_file);
    g_clear_pointer(&self->lenders, g_hash_table_unref);
    g_clear_error(&self->pool_error);
    g_clear_pointer(&self->work_dir, th_work_dir_remove);
    g_clear_pointer(&self->diagnostics, th_diagnostics_free);
    th_history_free(self->history);
    g_clear_pointer(&self->program, th_document_free);
    g_clear_pointer(&self->pool, th_document_free);
    g_hash_table_unref(self->sources);
    g_hash_table_unref(self->selected);
    g_hash_table_unref(self->inputs);
    g_hash_table_unref(self->outlooks);
    g_hash_table_unref(self->verdicts);
    g_clear_pointer(&self->map.file, g_key_file_unref);
    g_clear_pointer(&self->timings.file, g_key_file_unref);
    g_ptr_array_unref(self->remarks);
    g_ptr_array_unref(self->selection);
    g_free(self->program_text);
    g_free(self->saved_program_text);
    g_free(self->pool_text);
    g_free(self->saved_pool_text);
    G_OBJECT_CLASS(th_project_parent_class)->finalize(object);
}

static void th_project_class_init(ThProjectClass *class)
{
    static const char *const signals[] = {"changed", "selection-changed", "state-changed",
                                          "outlooks-changed"};

    G_OBJECT_CLASS(class)->finalize = th_project_finalize;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        g_signal_new(signals[i], TH_TYPE_PROJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    g_signal_new("notice", TH_TYPE_PROJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_STRING);
}

static void free_remark(void *remark)
{
    g_free(((ThRemark *)remark)->path);
    g_free(((ThRemark *)remark)->message);
    g_free(((ThRemark *)remark)->offer);
    g_free(remark);
}

static void free_outlook(void *outlook)
{
    g_free(((ThOutlook *)outlook)->why);
    g_free(outlook);
}

static void th_project_init(ThProject *self)
{
    self->outlooks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_outlook);
    self->inputs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->remarks = g_ptr_array_new_with_free_func(free_remark);
    self->verdicts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)json_object_unref);
    self->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->history = th_history_new();
    self->selection = g_ptr_array_new();
    self->selected = g_hash_table_new(NULL, NULL);
    self->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
}
