/* Finding, without compiling, the routines that no source defines. It goes by the sources' text, in which a
 * macro could hide a definition, so what it finds is a warning. */
#include "editing/borrowed.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "language/check.h"
#include "project/project.h"

#include <dlfcn.h>
#include <glib/gi18n.h>
#include <gnu/lib-names.h>

#define PAUSE_IN_TYPING 400 /* Milliseconds. */

/* Every program is linked with the C library and its mathematics. */
static bool is_standard(const char *symbol)
{
    static void *library;

    if (!library)
        library = dlopen(LIBM_SO, RTLD_LAZY);
    return library && dlsym(library, symbol);
}

/* The text of all that the answer depends on, apart from what the sources hold. NULL if the routine may come
 * from elsewhere. */
static char *describe_search(const ThProject *self, const ThElement *routine)
{
    ThLanguage language = th_routine_language(routine);
    const char *symbol = th_routine_symbol(routine);
    g_autoptr(GString) search = g_string_new(symbol);

    if (language == TH_LANGUAGE_SHELL || th_element_get(routine, "graph") ||
        (language == TH_LANGUAGE_PYTHON && th_element_get(routine, "module")) ||
        (language == TH_LANGUAGE_C && is_standard(symbol)))
        return NULL;
    g_string_append_printf(search, " %d", language);
    TH_FOR_CHILDREN (child, self->program->root) {
        if (language != TH_LANGUAGE_PYTHON && (child->tag == TH_TAG_LIBRARY || child->tag == TH_TAG_USE))
            return NULL;
        if (child->tag == TH_TAG_SOURCE)
            g_string_append_printf(search, " %s", th_element_text_of(child, "file"));
    }
    return g_strdup(search->str);
}

/* Any mention will do in a source of the other compiled language, whose names follow other rules. */
static bool is_mentioned_across_languages(ThProject *self, const ThElement *routine)
{
    bool is_fortran = th_routine_language(routine) == TH_LANGUAGE_FORTRAN;
    g_autofree char *stem = g_strdup(th_routine_symbol(routine));

    if (g_str_has_suffix(stem, "_"))
        stem[strlen(stem) - 1] = '\0';
    g_auto(GStrv) paths = th_project_source_paths(self);
    for (char **path = paths; *path; path++) {
        int language = th_source_language(*path);
        if (language < 0 || language == TH_LANGUAGE_PYTHON || (language == TH_LANGUAGE_FORTRAN) == is_fortran)
            continue;
        ThSourceBuffer *buffer = th_project_source(self, *path, NULL);
        g_autofree char *text = buffer ? th_source_buffer_text(buffer) : NULL;
        if (text && strcasestr(text, stem))
            return true;
    }
    return false;
}

bool th_project_lacks_definition(ThProject *self, const ThElement *routine)
{
    char *search = routine->tag == TH_TAG_ROUTINE ? describe_search(self, routine) : NULL;
    void *is_lacking;

    if (!search)
        return false;
    if (!g_hash_table_lookup_extended(self->definitions, search, NULL, &is_lacking))
        is_lacking = GINT_TO_POINTER(!th_project_find_routine(self, routine, &(int){0}) &&
                                     (th_routine_language(routine) == TH_LANGUAGE_PYTHON ||
                                      !is_mentioned_across_languages(self, routine)));
    g_hash_table_insert(self->definitions, search, is_lacking);
    return is_lacking;
}

void th_project_report_undefined(ThProject *self)
{
    TH_FOR_CHILDREN (routine, self->program->root) {
        if (th_project_lacks_definition(self, routine))
            th_report_warning(self->diagnostics, th_site(routine, NULL), _("no source defines routine '%s'"),
                              th_element_text_of(routine, "name"));
    }
}

static gboolean search_again(void *data)
{
    ThProject *self = data;
    g_autoptr(GHashTable) former = g_steal_pointer(&self->definitions);
    GHashTableIter iter;
    void *search, *is_lacking;
    bool has_changed = false;

    self->definitions_timeout = 0;
    self->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TH_FOR_CHILDREN (routine, self->program->root)
        th_project_lacks_definition(self, routine);
    for (g_hash_table_iter_init(&iter, self->definitions);
         g_hash_table_iter_next(&iter, &search, &is_lacking);)
        has_changed |= g_hash_table_lookup(former, search) != is_lacking;
    if (has_changed)
        th_project_refresh(self);
    return G_SOURCE_REMOVE;
}

void th_project_on_source_edited(ThProject *self)
{
    g_clear_handle_id(&self->definitions_timeout, g_source_remove);
    self->definitions_timeout = g_timeout_add(PAUSE_IN_TYPING, search_again, self);
}
