/* The program's sources, and its routines in them. */
#include "editing/skeleton.h"
#include "language/check.h"
#include "model/paths.h"
#include "project/project.h"

#define MOST_UNDERLINES 200

char *th_project_source_path(ThProject *self, const ThElement *source)
{
    g_autofree char *directory = g_path_get_dirname(self->program->path);
    return g_canonicalize_filename(th_element_text_of(source, "file"), directory);
}

char **th_project_source_paths(const ThProject *self)
{
    return th_list_sources(self->program->root, self->program->path);
}

static void underline_remarks(void *path, void *buffer, void *project)
{
    const GPtrArray *remarks = TH_PROJECT(project)->remarks;

    th_source_buffer_clear_underlines(buffer);
    for (guint i = 0; i < MIN(remarks->len, MOST_UNDERLINES); i++) {
        const ThRemark *remark = remarks->pdata[i];
        if (g_str_equal(remark->path, path))
            th_source_buffer_underline(buffer, remark->line, remark->column, remark->is_error,
                                       remark->message);
    }
}

void th_project_underline_remarks(ThProject *self)
{
    g_hash_table_foreach(self->sources, underline_remarks, self);
}

ThSourceBuffer *th_project_source(ThProject *self, const char *path, GError **error)
{
    ThSourceBuffer *buffer = g_hash_table_lookup(self->sources, path);

    if (buffer || !(buffer = th_source_buffer_open(path, error)))
        return buffer;
    g_hash_table_insert(self->sources, g_strdup(path), buffer);
    underline_remarks((char *)path, buffer, self);
    g_signal_connect_object(buffer, "changed", G_CALLBACK(th_project_on_source_edited), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(buffer, "modified-changed", G_CALLBACK(th_project_state_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(th_source_buffer_file(buffer), "conflict-changed",
                            G_CALLBACK(th_project_state_changed), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(buffer, "changed", G_CALLBACK(th_project_schedule_recovery), self,
                            G_CONNECT_SWAPPED);
    return buffer;
}

ThElement *th_project_add_source(ThProject *self, const char *path)
{
    g_autoptr(GFile) program = g_file_new_for_path(self->program->path);
    g_autoptr(GFile) directory = g_file_get_parent(program);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *relative = g_file_get_relative_path(directory, file);

    return th_edit_add(self->history, self->program->root, TH_TAG_SOURCE, "file", relative ? relative : path,
                       NULL);
}

ThElement *th_project_create_source(ThProject *self, const char *suffix, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(self->program->path);
    g_autofree char *wanted = g_strconcat(directory, "/routines.", suffix, NULL);
    g_autofree char *path = th_unused_path(wanted);

    return g_file_set_contents(path, "", 0, error) ? th_project_add_source(self, path) : NULL;
}

/* NULL unless the source is in that language, and can be read. */
static ThSourceBuffer *buffer_in_language(ThProject *self, const char *path, ThLanguage language)
{
    int own = th_source_language(path);

    return (own == TH_LANGUAGE_CXX ? TH_LANGUAGE_C : own) == (int)language
               ? th_project_source(self, path, NULL)
               : NULL;
}

ThSourceBuffer *th_project_find_routine(ThProject *self, const ThElement *routine, int *line)
{
    g_auto(GStrv) paths = th_project_source_paths(self);

    for (char **path = paths; *path; path++) {
        ThSourceBuffer *buffer = buffer_in_language(self, *path, th_routine_language(routine));
        g_autofree char *text = buffer ? th_source_buffer_text(buffer) : NULL;
        if (text && (*line = th_routine_find_definition(routine, text)) > 0)
            return buffer;
    }
    return NULL;
}

/* Skeletons are in C or in free form, so a file in C++ or in fixed form will not do. */
static ThSourceBuffer *home_for(ThProject *self, ThLanguage language, GError **error)
{
    g_auto(GStrv) paths = th_project_source_paths(self);

    for (char **listed = paths; *listed; listed++) {
        ThSourceBuffer *buffer = buffer_in_language(self, *listed, language);
        if (buffer &&
            g_regex_match_simple("(\\d\\d|\\.c|\\.py)$", th_source_buffer_path(buffer), G_REGEX_RAW, 0))
            return buffer;
    }
    const ThElement *source = th_project_create_source(self,
                                                       language == TH_LANGUAGE_FORTRAN  ? "f90"
                                                       : language == TH_LANGUAGE_PYTHON ? "py"
                                                                                        : "c",
                                                       error);
    g_autofree char *path = source ? th_project_source_path(self, source) : NULL;
    th_project_commit(self, 0);
    return path ? th_project_source(self, path, error) : NULL;
}

/* The lines that the skeleton needs, and the source lacks. */
static char *list_imports(ThLanguage language, const char *skeleton, const char *source)
{
    static const struct {
        ThLanguage language;
        const char *use, *line;
    } imports[] = {{TH_LANGUAGE_C, "", "#include <stdint.h>"},
                   {TH_LANGUAGE_PYTHON, "Path", "from pathlib import Path"},
                   {TH_LANGUAGE_PYTHON, "np.", "import numpy as np"}};
    GString *lines = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(imports); i++) {
        if (imports[i].language == language && strstr(skeleton, imports[i].use) &&
            !strstr(source, imports[i].line))
            g_string_append_printf(lines, "%s\n\n", imports[i].line);
    }
    return g_string_free(lines, FALSE);
}

ThSourceBuffer *th_project_write_routine(ThProject *self, const ThElement *routine, int *line, GError **error)
{
    ThSourceBuffer *source = home_for(self, th_routine_language(routine), error);
    if (!source)
        return NULL;

    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(source);
    g_autofree char *text = th_source_buffer_text(source);
    g_autofree char *skeleton = th_routine_skeleton(routine);
    g_autofree char *imports = list_imports(th_routine_language(routine), skeleton, text);
    g_autofree char *addition = g_strconcat(text[0] ? "\n\n" : "", imports, g_strchomp(skeleton), NULL);
    GtkTextIter end;

    gtk_text_buffer_get_end_iter(buffer, &end);
    gtk_text_buffer_insert(buffer, &end, addition, -1);
    /* The line on which to go on typing. */
    *line = gtk_text_iter_get_line(&end) - (th_element_get(routine, "module") != NULL) +
            (th_routine_language(routine) == TH_LANGUAGE_PYTHON);
    return source;
}
