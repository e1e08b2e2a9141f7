/* Taking a program to another place, with the files that it needs. */
#include "base/error.h"
#include "model/paths.h"
#include "project/project.h"

#include <glib/gi18n.h>

typedef struct {
    GFile *home;
    const char *directory;
    GHashTable *places; /* From where each file was to where it is now. */
} Move;

static bool bring_files(Move *move, ThHistory *history, const ThDocument *program, const char *new_path,
                        GError **error);

static bool copy_program(Move *move, const char *from, const char *to, GError **error)
{
    g_autoptr(ThDocument) program = th_document_load(from, error);
    g_autoptr(ThHistory) history = th_history_new();

    /* Its name is taken first, lest a file that it brings along get the same. */
    if (!program || !th_write_text(to, "", error) || !bring_files(move, history, program, to, error))
        return false;
    g_autofree char *text = th_document_to_string(program);
    return th_write_text(to, text, error);
}

/* Returns where the file is now. */
static const char *bring(Move *move, const char *path, bool is_program, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);

    if (g_hash_table_contains(move->places, path))
        return g_hash_table_lookup(move->places, path);
    if (!g_file_has_prefix(file, move->home) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return path;

    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *wanted = g_build_filename(move->directory, name, NULL);
    char *place = th_unused_path(wanted);
    g_autoptr(GFile) target = g_file_new_for_path(place);
    g_hash_table_insert(move->places, g_strdup(path), place);
    return (is_program ? copy_program(move, path, place, error)
                       : g_file_copy(file, target, G_FILE_COPY_TARGET_DEFAULT_PERMS, NULL, NULL, NULL, error))
               ? place
               : NULL;
}

static bool have_same_contents(GFile *one, GFile *other)
{
    g_autoptr(GBytes) first = g_file_load_bytes(one, NULL, NULL, NULL);
    g_autoptr(GBytes) second = g_file_load_bytes(other, NULL, NULL, NULL);

    return first && second && g_bytes_equal(first, second);
}

/* Scripts know an attachment by its relative path, so it keeps that, and cannot give way to another file. */
static bool bring_attachment(GFile *from, GFile *to, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(g_file_peek_path(from), 0, NULL);
    g_autoptr(GFile) parent = g_file_get_parent(to);

    if (!g_file_query_exists(from, NULL))
        return true;
    g_mkdir_with_parents(g_file_peek_path(directory ? to : parent), 0777);
    if (!directory && g_file_query_exists(to, NULL))
        return have_same_contents(from, to) ||
               th_refuse(error, _("%s is in the way of the attachment of that name"), g_file_peek_path(to));
    if (!directory)
        return g_file_copy(from, to, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autoptr(GFile) inner = g_file_get_child(from, name);
        g_autoptr(GFile) copy = g_file_get_child(to, name);
        if (!g_file_equal(inner, to) && !g_file_has_prefix(to, inner) &&
            !bring_attachment(inner, copy, error))
            return false;
    }
    return true;
}

static bool bring_attachments(const ThDocument *program, const char *old_directory, const char *directory,
                              GError **error)
{
    g_autoptr(GFile) home = g_file_new_for_path(old_directory);

    TH_FOR_CHILDREN (element, program->root) {
        if (element->tag != TH_TAG_ATTACH)
            continue;
        g_autoptr(GFile) from = g_file_resolve_relative_path(home, th_element_text_of(element, "file"));
        g_autofree char *name = g_file_get_relative_path(home, from);
        g_autoptr(GFile) to = name ? g_file_new_build_filename(directory, name, NULL) : NULL;
        if (to && !g_file_equal(from, to) && !bring_attachment(from, to, error))
            return false;
    }
    return true;
}

static bool holds_movable_path(const ThElement *element)
{
    return th_path_attribute(element) && element->tag != TH_TAG_ATTACH;
}

/* The files that are an input's default stay where they are. */
static void redirect_default(ThHistory *history, ThElement *arg, const char *old_directory,
                             const char *new_path)
{
    const char *pattern = th_element_text_of(arg, "default"), *type = th_element_text_of(arg, "type");

    if (!pattern[0] || g_path_is_absolute(pattern) ||
        (!g_str_equal(type, "file") && !g_str_equal(type, "object")))
        return;
    g_autofree char *way_back = th_path_relative_to(new_path, old_directory);
    g_autofree char *start =
        th_element_get(arg, "shape") ? th_escape_wildcards(way_back) : g_strdup(way_back);
    g_autofree char *whole = g_build_filename(start, pattern, NULL);
    th_edit_set(history, arg, "default", whole);
}

/* So do those that a routine depends on. */
static void redirect_dependencies(ThHistory *history, ThElement *routine, const char *old_directory,
                                  const char *new_path)
{
    static const char *const attributes[] = {"file", "command"};

    TH_FOR_CHILDREN (child, routine) {
        for (size_t i = 0; child->tag == TH_TAG_DEPENDS && i < G_N_ELEMENTS(attributes); i++) {
            const char *name = th_element_text_of(child, attributes[i]);
            if (!name[0] || g_path_is_absolute(name) || (i > 0 && !strchr(name, '/')))
                continue;
            g_autofree char *way_back = th_path_relative_to(new_path, old_directory);
            g_autofree char *whole = g_build_filename(way_back, name, NULL);
            th_edit_set(history, child, attributes[i], whole);
        }
    }
}

/* Nothing is edited until all have been brought. */
static bool bring_files(Move *move, ThHistory *history, const ThDocument *program, const char *new_path,
                        GError **error)
{
    g_autofree char *old_directory = g_path_get_dirname(program->path);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    guint next = 0;

    if (!bring_attachments(program, old_directory, move->directory, error))
        return false;
    TH_FOR_CHILDREN (element, program->root) {
        if (!holds_movable_path(element))
            continue;
        const char *name = th_element_get(element, th_path_attribute(element));
        g_autofree char *path = g_canonicalize_filename(name, old_directory);
        const char *place = bring(move, path, !th_tag_is_for_build(element->tag), error);
        if (!place)
            return false;
        bool stays = place == path && g_str_equal(old_directory, move->directory);
        g_ptr_array_add(names, stays ? g_strdup(name) : th_path_relative_to(new_path, place));
    }
    TH_FOR_CHILDREN (element, program->root) {
        if (holds_movable_path(element))
            th_edit_set(history, element, th_path_attribute(element), names->pdata[next++]);
        if (element->tag == TH_TAG_ARG && !g_str_equal(old_directory, move->directory))
            redirect_default(history, element, old_directory, new_path);
        if (element->tag == TH_TAG_ROUTINE && !g_str_equal(old_directory, move->directory))
            redirect_dependencies(history, element, old_directory, new_path);
    }
    return true;
}

bool th_edit_relocate(ThHistory *history, const ThDocument *program, const char *new_path, const char *home,
                      GError **error)
{
    g_autoptr(GFile) home_file = g_file_new_for_path(home);
    g_autofree char *directory = g_path_get_dirname(new_path);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    g_hash_table_insert(places, g_strdup(program->path), g_strdup(new_path));
    return bring_files(&(Move){home_file, directory, places}, history, program, new_path, error);
}
