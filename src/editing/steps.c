/* Adding, moving, wrapping, joining and deleting steps. */
#include "editing/steps.h"

#include "editing/names.h"
#include "pool/pool.h"

#include <math.h>

bool th_is_body(const ThElement *element)
{
    return element->tag == TH_TAG_GRAPH ||
           (element->tag >= TH_TAG_GROUP && element->tag <= TH_TAG_ELSE && element->tag != TH_TAG_IF);
}

ThElement *th_body_of(ThElement *element)
{
    return th_is_body(element) ? element : th_element_child(element, TH_TAG_THEN);
}

ThElement *th_arc_end(const ThElement *arc, const char *end)
{
    TH_FOR_CHILDREN (step, arc->parent) {
        if (th_tag_is_step(step->tag) &&
            g_str_equal(th_element_text_of(step, "id"), th_element_text_of(arc, end)))
            return step;
    }
    return NULL;
}

GPtrArray *th_outermost_steps(GPtrArray *elements)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    GPtrArray *steps = g_ptr_array_new();

    for (guint i = 0; i < elements->len; i++) {
        if (th_tag_is_step(((ThElement *)elements->pdata[i])->tag))
            g_hash_table_add(chosen, elements->pdata[i]);
    }
    for (guint i = 0; i < elements->len; i++) {
        const ThElement *above = ((ThElement *)elements->pdata[i])->parent;
        while (above && !g_hash_table_contains(chosen, above))
            above = above->parent;
        if (!above && g_hash_table_contains(chosen, elements->pdata[i]))
            g_ptr_array_add(steps, elements->pdata[i]);
    }
    return steps;
}

/* Free in the whole program, since the block may be about to take in steps that have indices of their own. */
static char *free_index(const ThElement *root, ThTag tag)
{
    g_autoptr(GHashTable) taken = th_declared_names(root);

    for (const char *letter = tag == TH_TAG_LOOP ? "tijk" : "ijk"; *letter; letter++) {
        if (!g_hash_table_contains(taken, (char[]){*letter, '\0'}))
            return g_strndup(letter, 1);
    }
    return g_strdup(th_take_unique_name(taken, "i"));
}

ThElement *th_edit_add_step(ThHistory *history, ThElement *body, ThTag tag, const char *stem)
{
    const ThElement *root = th_element_root(body);
    g_autoptr(GHashTable) ids = th_values_within(root, "id");
    const char *id = th_take_unique_name(ids, stem ? stem : tag == TH_TAG_IF ? "choice" : th_tag_name(tag));
    ThElement *step = th_edit_add(history, body, tag, "id", id, NULL);

    if (tag == TH_TAG_NODE) {
        th_edit_set(history, step, "call", "");
    } else if (tag == TH_TAG_IF) {
        th_edit_set(history, step, "test", "1");
        th_edit_add(history, step, TH_TAG_THEN, NULL);
    } else if (tag != TH_TAG_GROUP) {
        g_autofree char *index = free_index(root, tag);
        th_edit_set(history, step, "index", index);
        th_edit_set(history, step, "range", "0:10");
    }
    return step;
}

void th_edit_set_position(ThHistory *history, ThElement *step, double x, double y)
{
    g_autofree char *across = g_strdup_printf("%ld", lround(x));
    g_autofree char *down = g_strdup_printf("%ld", lround(y));

    th_edit_set(history, step, "x", across);
    th_edit_set(history, step, "y", down);
}

static bool refers_to(const ThElement *other, const ThElement *element)
{
    const char *id = th_element_get(element, "id");

    if (other->tag == TH_TAG_COST && th_tag_is_host(element->tag))
        return g_strcmp0(th_element_get(other, "host"), th_pool_element_name(element)) == 0;
    return other->tag == TH_TAG_ARC && id &&
           (g_str_equal(th_element_text_of(other, "from"), id) ||
            g_str_equal(th_element_text_of(other, "to"), id));
}

void th_edit_delete(ThHistory *history, ThElement *element)
{
    if (!element->parent)
        return;
    for (ThElement *other = element->parent->first_child, *next; other; other = next) {
        next = other->next;
        if (refers_to(other, element))
            th_edit_take_out(history, other);
    }
    th_edit_take_out(history, element);
}

/* From an id to the list of those that its arcs lead to. */
static GHashTable *successors_in(const ThElement *body)
{
    GHashTable *successors =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    TH_FOR_CHILDREN (arc, body) {
        if (arc->tag != TH_TAG_ARC)
            continue;
        const char *from = th_element_text_of(arc, "from");
        if (!g_hash_table_contains(successors, from))
            g_hash_table_insert(successors, (char *)from, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(successors, from), (char *)th_element_text_of(arc, "to"));
    }
    return successors;
}

static ThArcVerdict judge_in_body(const ThElement *body, const char *from, const char *to)
{
    g_autoptr(GHashTable) successors = successors_in(body);
    g_autoptr(GPtrArray) frontier = g_ptr_array_new();
    GPtrArray *direct = g_hash_table_lookup(successors, from);

    if (direct && g_ptr_array_find_with_equal_func(direct, to, g_str_equal, NULL))
        return TH_ARC_EXISTS;
    for (g_ptr_array_add(frontier, (char *)to); frontier->len > 0;) {
        const char *id = g_ptr_array_steal_index(frontier, frontier->len - 1);
        GPtrArray *next = g_hash_table_lookup(successors, id);
        if (g_str_equal(id, from))
            return TH_ARC_CYCLE;
        if (next)
            g_ptr_array_extend(frontier, next, NULL, NULL);
        g_hash_table_remove(successors, id);
    }
    return TH_ARC_POSSIBLE;
}

bool th_find_siblings(ThElement **from, ThElement **to)
{
    if (th_element_is_within(*to, *from) || th_element_is_within(*from, *to))
        return false;
    while (!th_element_is_within(*to, (*from)->parent))
        *from = (*from)->parent;
    while ((*to)->parent != (*from)->parent)
        *to = (*to)->parent;
    return th_is_body((*from)->parent);
}

ThArcVerdict th_judge_arc(ThElement **from, ThElement **to)
{
    if (!th_find_siblings(from, to))
        return TH_ARC_NESTED;
    return judge_in_body((*from)->parent, th_element_text_of(*from, "id"), th_element_text_of(*to, "id"));
}

ThArcVerdict th_edit_connect(ThHistory *history, ThElement *from, ThElement *to)
{
    ThArcVerdict verdict = th_judge_arc(&from, &to);

    if (verdict == TH_ARC_POSSIBLE)
        th_edit_add(history, from->parent, TH_TAG_ARC, "from", th_element_text_of(from, "id"), "to",
                    th_element_text_of(to, "id"), NULL);
    return verdict;
}

bool th_can_insert(const ThElement *step, const ThElement *arc)
{
    TH_FOR_CHILDREN (other, step->parent) {
        if (refers_to(other, step))
            return false;
    }
    return !th_element_is_within(arc, step);
}

void th_edit_insert(ThHistory *history, ThElement *step, ThElement *arc)
{
    g_autofree char *last = g_strdup(th_element_text_of(arc, "to"));

    th_edit_set(history, arc, "to", th_element_text_of(step, "id"));
    th_edit_add(history, arc->parent, TH_TAG_ARC, "from", th_element_text_of(step, "id"), "to", last, NULL);
}

typedef struct {
    ThElement *arc, *from, *to;
} Loose;

static void loosen_arcs(ThHistory *history, const ThElement *step, GArray *loose)
{
    for (ThElement *arc = step->parent->first_child, *next; arc; arc = next) {
        next = arc->next;
        if (!refers_to(arc, step))
            continue;
        Loose ends = {arc, th_arc_end(arc, "from"), th_arc_end(arc, "to")};
        if (ends.from && ends.to)
            g_array_append_val(loose, ends);
        th_edit_take_out(history, arc);
    }
}

int th_edit_move_steps(ThHistory *history, GPtrArray *steps, ThElement *body)
{
    g_autoptr(GArray) loose = g_array_new(FALSE, FALSE, sizeof(Loose));
    int n_lost = 0;

    for (guint i = 0; i < steps->len; i++) {
        if (((ThElement *)steps->pdata[i])->parent != body)
            loosen_arcs(history, steps->pdata[i], loose);
    }
    for (guint i = 0; i < steps->len; i++) {
        if (((ThElement *)steps->pdata[i])->parent != body)
            th_edit_place(history, steps->pdata[i], body);
    }

    /* The arcs themselves are put back, since they may have comments. */
    for (guint i = 0; i < loose->len; i++) {
        Loose ends = g_array_index(loose, Loose, i);
        ThArcVerdict verdict = th_judge_arc(&ends.from, &ends.to);
        n_lost += verdict == TH_ARC_CYCLE || verdict == TH_ARC_NESTED;
        if (verdict != TH_ARC_POSSIBLE)
            continue;
        th_edit_set(history, ends.arc, "from", th_element_text_of(ends.from, "id"));
        th_edit_set(history, ends.arc, "to", th_element_text_of(ends.to, "id"));
        th_edit_place(history, ends.arc, ends.from->parent);
    }
    return n_lost;
}
