/* Each change holds the other state of one element, and undoing or redoing it swaps the two. */
#include "editing/history.h"

#define INDENT 2

typedef struct {
    ThElement *element;
    ThElement *contents; /* If NULL, the change is of its place. */
    ThElement *parent, *sibling;
} Change;

struct ThHistory {
    GArray *changes;
    GArray *step_ends; /* Of guint. */
    guint n_done;      /* Steps. */
    bool is_open;
    guint last_gesture;
    GHashTable *moved;
};

static void clear_change(void *change)
{
    g_clear_pointer(&((Change *)change)->contents, th_element_free);
}

ThHistory *th_history_new(void)
{
    ThHistory *history = g_new0(ThHistory, 1);

    history->changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(history->changes, clear_change);
    history->step_ends = g_array_new(FALSE, FALSE, sizeof(guint));
    history->moved = g_hash_table_new(NULL, NULL);
    return history;
}

static gboolean has_parent(void *element, void *value, void *data)
{
    return ((ThElement *)element)->parent != NULL;
}

void th_history_free(ThHistory *history)
{
    g_hash_table_foreach_remove(history->moved, has_parent, NULL);
    g_list_free_full(g_hash_table_get_keys(history->moved), (GDestroyNotify)th_element_free);
    g_hash_table_unref(history->moved);
    g_array_unref(history->changes);
    g_array_unref(history->step_ends);
    g_free(history);
}

static guint end_of_steps(const ThHistory *history, guint n_steps)
{
    return n_steps > 0 ? g_array_index(history->step_ends, guint, n_steps - 1) : 0;
}

static void swap_pointers(void *a, void *b)
{
    void *kept;

    memcpy(&kept, a, sizeof kept);
    memcpy(a, b, sizeof kept);
    memcpy(b, &kept, sizeof kept);
}

static void swap(Change *change)
{
    ThElement *element = change->element;

    if (change->contents) {
        swap_pointers(&element->attributes, &change->contents->attributes);
        swap_pointers(&element->text, &change->contents->text);
        swap_pointers(&element->before, &change->contents->before);
        swap_pointers(&element->start_tag, &change->contents->start_tag);
        swap_pointers(&element->inside, &change->contents->inside);
        return;
    }
    Change back = {element, NULL, element->parent, element->next};
    th_element_unlink(element);
    if (change->parent)
        th_element_insert(change->parent, element, change->sibling);
    *change = back;
}

static void apply(ThHistory *history, Change change)
{
    if (!history->is_open) {
        g_array_set_size(history->changes, end_of_steps(history, history->n_done));
        g_array_set_size(history->step_ends, history->n_done);
        history->is_open = true;
    }
    swap(&change);
    g_array_append_val(history->changes, change);
}

/* After this, the element's own contents may be changed freely. */
static void remember(ThHistory *history, ThElement *element)
{
    apply(history, (Change){.element = element, .contents = th_element_copy_alone(element)});
}

static void move(ThHistory *history, ThElement *element, ThElement *parent, ThElement *sibling)
{
    g_hash_table_add(history->moved, element);
    apply(history, (Change){element, NULL, parent, sibling});
}

bool th_history_commit(ThHistory *history, guint gesture)
{
    if (!history->is_open)
        return false;
    if (gesture == 0 || gesture != history->last_gesture)
        g_array_set_size(history->step_ends, ++history->n_done);
    g_array_index(history->step_ends, guint, history->n_done - 1) = history->changes->len;
    history->last_gesture = gesture;
    history->is_open = false;
    return true;
}

void th_history_forget(ThHistory *history)
{
    g_array_set_size(history->changes, 0);
    g_array_set_size(history->step_ends, 0);
    history->n_done = history->last_gesture = 0;
    history->is_open = false;
}

bool th_history_can_undo(const ThHistory *history)
{
    return history->n_done > 0;
}

bool th_history_can_redo(const ThHistory *history)
{
    return history->n_done < history->step_ends->len;
}

void th_history_undo(ThHistory *history)
{
    g_return_if_fail(th_history_can_undo(history) && !history->is_open);
    for (guint i = end_of_steps(history, history->n_done); i > end_of_steps(history, history->n_done - 1);
         i--)
        swap(&g_array_index(history->changes, Change, i - 1));
    history->n_done--;
    history->last_gesture = 0;
}

void th_history_redo(ThHistory *history)
{
    g_return_if_fail(th_history_can_redo(history));
    for (guint i = end_of_steps(history, history->n_done); i < end_of_steps(history, history->n_done + 1);
         i++)
        swap(&g_array_index(history->changes, Change, i));
    history->n_done++;
    history->last_gesture = 0;
}

/* Pasted text may hold control characters, which no XML file can. */
static char *fit_for_xml(const char *text)
{
    char *copy = text ? g_utf8_make_valid(text, -1) : NULL;

    for (char *next = copy; next && *next; next++) {
        if ((guchar)*next < ' ' && !strchr("\t\n\r", *next))
            *next = ' ';
    }
    return copy;
}

void th_edit_set(ThHistory *history, ThElement *element, const char *name, const char *value)
{
    g_autofree char *text = fit_for_xml(value);

    if (g_strcmp0(th_element_get(element, name), text) == 0)
        return;
    remember(history, element);
    th_element_set(element, name, text);
}

static void set_text_of_child(ThHistory *history, ThElement *element, ThTag tag, const char *text)
{
    ThElement *child = th_element_child(element, tag);

    if (!child)
        child = th_edit_add(history, element, tag, NULL);
    remember(history, child);
    g_free(child->text);
    child->text = fit_for_xml(text);
    g_clear_pointer(&child->inside, g_free);
}

void th_edit_describe(ThHistory *history, ThElement *element, const char *text)
{
    ThElement *description = th_element_child(element, TH_TAG_DESCRIPTION);

    if (text[0] != '\0')
        set_text_of_child(history, element, TH_TAG_DESCRIPTION, text);
    else if (description)
        th_edit_take_out(history, description);
}

void th_edit_set_script(ThHistory *history, ThElement *routine, const char *text)
{
    g_autoptr(GRegex) line_start = g_regex_new("^(?=.)", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *indented = g_regex_replace_literal(line_start, text, -1, 0, "      ", 0, NULL);
    g_autofree char *whole = g_strconcat("\n", g_strchomp(indented), "\n    ", NULL);

    set_text_of_child(history, routine, TH_TAG_SCRIPT, whole);
}

static bool is_blank(const char *markup)
{
    return markup && markup[strspn(markup, " \t\n")] == '\0';
}

/* Comments stay, each on a line of its own. */
static void indent(char **markup, int comment_depth, int depth)
{
    g_auto(GStrv) lines = g_strsplit(*markup ? *markup : "", "\n", -1);
    GString *text = g_string_new(NULL);

    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line))
            g_string_append_printf(text, "\n%*s%s", INDENT * comment_depth, "", *line);
    }
    if (text->len > 0)
        g_string_append_printf(text, "\n%*s", INDENT * depth, "");
    g_free(*markup);
    *markup = g_string_free(text, text->len == 0);
}

static void indent_subtree(ThHistory *history, ThElement *element, int depth)
{
    remember(history, element);
    indent(&element->before, depth, depth);
    if (!element->text)
        indent(&element->inside, depth + 1, depth);
    TH_FOR_CHILDREN (child, element)
        indent_subtree(history, child, depth + 1);
}

/* Steps of all kinds count as one, between the variables and the arcs. */
static int rank_of(ThTag tag)
{
    return tag == TH_TAG_ARC ? TH_TAG_NODE + 1 : th_tag_is_step(tag) ? TH_TAG_NODE : (int)tag;
}

void th_edit_place(ThHistory *history, ThElement *element, ThElement *parent)
{
    ThElement *sibling = NULL;
    int depth = 0;

    if (element->parent)
        th_edit_take_out(history, element);
    for (ThElement *last = parent->last_child; last && rank_of(last->tag) > rank_of(element->tag);
         last = last->previous)
        sibling = last;
    for (const ThElement *above = parent; above; above = above->parent)
        depth++;

    if (!parent->first_child && is_blank(parent->inside)) {
        remember(history, parent);
        g_clear_pointer(&parent->inside, g_free);
    }
    move(history, element, parent, sibling);
    indent_subtree(history, element, depth);
}

ThElement *th_edit_add(ThHistory *history, ThElement *parent, ThTag tag, ...)
{
    ThElement *element = th_element_new(th_tag_name(tag));
    va_list pairs;

    va_start(pairs, tag);
    for (const char *name; (name = va_arg(pairs, const char *));) {
        g_autofree char *value = fit_for_xml(va_arg(pairs, const char *));
        th_element_set(element, name, value);
    }
    va_end(pairs);
    th_edit_place(history, element, parent);
    return element;
}

void th_edit_take_out(ThHistory *history, ThElement *element)
{
    move(history, element, NULL, NULL);
}

void th_edit_assign(ThHistory *history, ThElement *element, const ThElement *source)
{
    apply(history, (Change){.element = element, .contents = th_element_copy_alone(source)});
    while (element->last_child)
        th_edit_take_out(history, element->last_child);
    TH_FOR_CHILDREN (child, source)
        move(history, th_element_copy(child), element, NULL);
}
