/* Writing the program for extracted steps, and putting a call of it in their place. */
#include "editing/extraction.h"

#include "editing/clipping.h"
#include "editing/interface.h"
#include "editing/names.h"
#include "editing/steps.h"

#include <glib/gi18n.h>

static GHashTable *ids_of(GPtrArray *steps)
{
    GHashTable *ids = th_name_set_new();

    for (guint i = 0; i < steps->len; i++)
        g_hash_table_add(ids, g_strdup(th_element_text_of(steps->pdata[i], "id")));
    return ids;
}

static bool has_end_in(const ThElement *arc, const char *end, GHashTable *ids)
{
    return arc->tag == TH_TAG_ARC && g_hash_table_contains(ids, th_element_text_of(arc, end));
}

/* Whether arcs lead out of the steps and back in, which one call cannot stand for. */
static bool has_detour(GPtrArray *steps)
{
    g_autoptr(GHashTable) inside = ids_of(steps);
    g_autoptr(GHashTable) later = th_name_set_new();

    for (guint n_before = G_MAXUINT; g_hash_table_size(later) != n_before;) {
        n_before = g_hash_table_size(later);
        TH_FOR_CHILDREN (arc, ((ThElement *)steps->pdata[0])->parent) {
            if (has_end_in(arc, "from", later) && has_end_in(arc, "to", inside))
                return true;
            if ((has_end_in(arc, "from", inside) || has_end_in(arc, "from", later)) &&
                !has_end_in(arc, "to", inside))
                g_hash_table_add(later, g_strdup(th_element_text_of(arc, "to")));
        }
    }
    return false;
}

const char *th_extraction_refusal(GPtrArray *steps)
{
    if (steps->len == 0)
        return _("Select the steps that are to become a graph");
    for (guint i = 1; i < steps->len; i++) {
        if (((ThElement *)steps->pdata[i])->parent != ((ThElement *)steps->pdata[0])->parent)
            return _("Only steps of one body can become a graph together");
    }
    return has_detour(steps) ? _("Another step runs between these; select it too") : NULL;
}

char *th_extraction_text(GPtrArray *steps, const char *name, const char *path)
{
    g_autoptr(ThDocument) callee = g_new0(ThDocument, 1);
    g_autoptr(ThHistory) history = th_history_new();
    g_auto(ThInterface) interface = th_interface_of(steps);
    g_autoptr(GHashTable) ids = ids_of(steps);
    const ThElement *body = ((ThElement *)steps->pdata[0])->parent;
    ThElement *root = callee->root = th_element_new("program");
    ThElement *graph = th_edit_add(history, root, TH_TAG_GRAPH, NULL);

    th_element_set(root, "version", "1");
    th_element_set(root, "name", name);
    TH_FOR_CHILDREN (arg, interface.args)
        th_edit_place(history, th_element_copy(arg), root);
    TH_FOR_CHILDREN (element, body) {
        if (g_ptr_array_find(steps, element, NULL) ||
            (has_end_in(element, "from", ids) && has_end_in(element, "to", ids))) {
            th_edit_place(history, th_interface_copy(&interface, element), graph);
            th_edit_copy_routines(history, element, root, path);
        }
    }
    /* So that it can also be run alone. */
    TH_FOR_CHILDREN (element, th_element_root(body)) {
        if (th_tag_is_for_build(element->tag) && th_element_child(root, TH_TAG_ROUTINE))
            th_edit_place(history, th_element_copy(element), root);
    }
    return th_document_to_string(callee);
}

static GHashTable *find_called_routines(const ThElement *root)
{
    GHashTable *called = th_name_set_new();

    TH_FOR_SUBTREE (caller, root) {
        if (th_routine_of(caller))
            g_hash_table_add(called, g_strdup(th_element_text_of(th_routine_of(caller), "name")));
    }
    return called;
}

ThElement *th_edit_extract(ThHistory *history, GPtrArray *steps, const char *name, const char *file)
{
    g_auto(ThInterface) interface = th_interface_of(steps);
    const ThElement *first = steps->pdata[0];
    ThElement *root = th_element_root(first);
    g_autoptr(GHashTable) called_before = find_called_routines(root);
    ThElement *node = th_edit_add_step(history, first->parent, TH_TAG_NODE, name);

    g_ptr_array_add(interface.arguments, NULL);
    g_autofree char *arguments = g_strjoinv(", ", (char **)interface.arguments->pdata);
    g_autofree char *call = g_strdup_printf("%s(%s)", name, arguments);
    th_edit_set(history, node, "call", call);
    th_edit_set(history, node, "x", th_element_get(first, "x"));
    th_edit_set(history, node, "y", th_element_get(first, "y"));
    th_edit_add(history, root, TH_TAG_ROUTINE, "name", name, "graph", file, NULL);

    /* Arcs attach to the node as they would to a block that took the steps in. */
    th_edit_move_steps(history, steps, node);
    while (node->last_child)
        th_edit_take_out(history, node->last_child);

    g_autoptr(GHashTable) called = find_called_routines(root);
    for (ThElement *routine = root->first_child, *next; routine; routine = next) {
        const char *own_name = th_element_text_of(routine, "name");
        next = routine->next;
        if (routine->tag == TH_TAG_ROUTINE && g_hash_table_contains(called_before, own_name) &&
            !g_hash_table_contains(called, own_name))
            th_edit_take_out(history, routine);
    }
    return node;
}
