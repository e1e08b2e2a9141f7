/* Copying steps with their declarations, and pasting them under names that are free. */
#include "editing/clipping.h"

#include "editing/borrowed.h"
#include "editing/names.h"
#include "editing/steps.h"
#include "model/document.h"
#include "model/paths.h"

/* With a `program_path`, a path that the copy holds is made relative to that. */
static void copy_once(ThHistory *history, const ThElement *declaration, ThElement *parent,
                      const char *program_path)
{
    const char *place = th_path_attribute(declaration);
    const char *key = th_element_get(declaration, "name") ? "name" : "file";
    g_autoptr(ThElement) copy =
        (place || declaration->tag == TH_TAG_USE ? th_element_copy_alone : th_element_copy)(declaration);

    if (place && program_path) {
        g_autofree char *relative = th_path_relative_to(program_path, th_element_get(copy, place));
        th_element_set(copy, place, relative);
    }
    if (!th_element_find(parent, copy->tag, key, th_element_text_of(copy, key)))
        th_edit_place(history, g_steal_pointer(&copy), parent);
}

void th_edit_copy_routines(ThHistory *history, const ThElement *user, ThElement *program,
                           const char *program_path)
{
    TH_FOR_SUBTREE (caller, user) {
        const ThElement *routine = th_routine_of(caller);
        if (routine)
            copy_once(history, th_routine_home(routine) ? routine->parent : routine, program, program_path);
    }
}

static void copy_declarations(ThHistory *history, const ThElement *user, ThElement *graph, int depth)
{
    g_autoptr(GHashTable) used = th_name_set_new();
    g_autoptr(GPtrArray) scope = th_declarations_in_scope(user);

    th_collect_uses(user, used, used);
    for (guint i = 0; i < scope->len; i++) {
        const ThElement *declaration = scope->pdata[i];
        if (th_tag_is_step(declaration->tag) || declaration->tag == TH_TAG_REDUCE ||
            !g_hash_table_contains(used, th_declared_name(declaration)))
            continue;
        /* Those that its shape needs go first. The limit is for ones that, wrongly, need each other. */
        if (depth < 4)
            copy_declarations(history, declaration, graph, depth + 1);
        copy_once(history, declaration, declaration->tag == TH_TAG_ARG ? graph->parent : graph, NULL);
    }
    th_edit_copy_routines(history, user, graph->parent, NULL);
}

char *th_clipping_make(GPtrArray *steps, const double *positions)
{
    g_autoptr(ThDocument) clipping = g_new0(ThDocument, 1);
    g_autoptr(ThHistory) history = th_history_new();
    g_autoptr(GHashTable) ids = th_name_set_new();
    g_autoptr(GHashTable) bodies = g_hash_table_new(NULL, NULL);

    clipping->root = th_element_new("program");
    th_element_set(clipping->root, "version", "1");
    ThElement *graph = th_edit_add(history, clipping->root, TH_TAG_GRAPH, NULL);
    for (guint i = 0; i < steps->len; i++, positions += 2) {
        ThElement *copy = th_element_copy(steps->pdata[i]);
        copy_declarations(history, steps->pdata[i], graph, 0);
        th_edit_place(history, copy, graph);
        th_edit_set_position(history, copy, positions[0], positions[1]);
        g_hash_table_add(ids, g_strdup(th_element_text_of(copy, "id")));
    }
    for (guint i = 0; i < steps->len; i++) {
        ThElement *body = ((ThElement *)steps->pdata[i])->parent;
        for (ThElement *arc = g_hash_table_add(bodies, body) ? body->first_child : NULL; arc;
             arc = arc->next) {
            if (arc->tag == TH_TAG_ARC && g_hash_table_contains(ids, th_element_text_of(arc, "from")) &&
                g_hash_table_contains(ids, th_element_text_of(arc, "to")))
                th_edit_place(history, th_element_copy(arc), graph);
        }
    }
    return th_document_to_string(clipping);
}

static void give_new_ids(ThElement *graph, const ThElement *destination)
{
    static const char *const ends[] = {"from", "to"};
    g_autoptr(GHashTable) taken = th_values_within(destination, "id");
    g_autoptr(GHashTable) renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    TH_FOR_SUBTREE (step, graph) {
        if (!th_element_get(step, "id"))
            continue;
        const char *id = th_take_unique_name(taken, th_element_get(step, "id"));
        g_hash_table_insert(renamed, g_strdup(th_element_get(step, "id")), (char *)id);
        th_element_set(step, "id", id);
    }
    TH_FOR_SUBTREE (arc, graph) {
        for (int i = 0; i < 2 && arc->tag == TH_TAG_ARC; i++)
            th_element_set(arc, ends[i], g_hash_table_lookup(renamed, th_element_text_of(arc, ends[i])));
    }
}

static bool is_visible_in(const ThElement *body, const char *name)
{
    return th_find_declaration(body, name) || th_element_find(body, TH_TAG_VARIABLE, "name", name) ||
           th_element_find(body, TH_TAG_REDUCE, "name", name);
}

/* What the steps declare may not hide a name around the body. A reduction's part is renamed in any case,
 * since it is how a message tells one reduction from another. */
static void give_new_names(ThElement *graph, const ThElement *body)
{
    g_autoptr(GHashTable) theirs = th_declared_names(th_element_root(body));
    g_autoptr(GHashTable) taken = th_declared_names(th_element_root(body));
    g_autoptr(ThHistory) history = th_history_new();

    TH_FOR_SUBTREE (element, graph->parent) {
        if (th_declared_name(element))
            g_hash_table_add(taken, g_strdup(th_declared_name(element)));
    }
    TH_FOR_SUBTREE (element, graph) {
        const char *name = th_declared_name(element);
        if (!name || (element->parent == graph && !th_tag_is_step(element->tag)))
            continue;
        if (element->tag == TH_TAG_REDUCE ? g_hash_table_contains(theirs, name) : is_visible_in(body, name))
            g_free(th_edit_rename(history, element, th_name_attribute(element),
                                  th_take_unique_name(taken, name)));
    }
}

static void paste_declarations(ThHistory *history, const ThElement *from, ThElement *body, ThElement *to,
                               const char *program_path)
{
    TH_FOR_CHILDREN (declaration, from) {
        const char *name = th_element_get(declaration, "name");
        bool is_value = declaration->tag == TH_TAG_ARG || declaration->tag == TH_TAG_VARIABLE;
        if (declaration->tag == TH_TAG_USE || (name && declaration->tag == TH_TAG_ROUTINE) ||
            (name && is_value && !is_visible_in(body, name)))
            copy_once(history, declaration, to, program_path);
    }
}

GPtrArray *th_edit_paste(ThHistory *history, const char *program_path, ThElement *body, const char *text,
                         double x, double y)
{
    g_autoptr(ThDocument) clipping = th_document_parse("", text, strlen(text), NULL);
    ThElement *graph = clipping ? th_element_child(clipping->root, TH_TAG_GRAPH) : NULL;
    ThElement *root = th_element_root(body);
    if (!graph)
        return NULL;

    GPtrArray *steps = g_ptr_array_new();
    give_new_ids(graph, root);
    give_new_names(graph, body);
    paste_declarations(history, clipping->root, body, root, program_path);
    paste_declarations(history, graph, body, body, program_path);
    TH_FOR_CHILDREN (element, graph) {
        if (element->tag != TH_TAG_ARC && !th_tag_is_step(element->tag))
            continue;
        ThElement *copy = th_element_copy(element);
        th_edit_place(history, copy, body);
        if (copy->tag == TH_TAG_ARC)
            continue;
        th_edit_set_position(history, copy, x + g_ascii_strtod(th_element_text_of(copy, "x"), NULL),
                             y + g_ascii_strtod(th_element_text_of(copy, "y"), NULL));
        g_ptr_array_add(steps, copy);
    }
    return steps;
}
