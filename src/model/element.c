/* Making, copying, searching and changing the tree of elements. */
#include "model/element.h"

static const char *const tag_names[TH_N_TAGS] = {
    "",         "program", "description", "use",    "source",  "attach",  "library", "include",
    "define",   "flags",   "arg",         "script", "depends", "routine", "setup",   "graph",
    "variable", "reduce",  "arc",         "node",   "group",   "fan",     "loop",    "pipe",
    "if",       "then",    "else",        "pool",   "host",    "slurm",   "cost",
};

const char *th_tag_name(ThTag tag)
{
    return tag_names[tag];
}

static void clear_attribute(void *data)
{
    ThAttribute *attribute = data;

    g_free(attribute->name);
    g_free(attribute->value);
}

ThElement *th_element_new(const char *name)
{
    ThElement *element = g_new0(ThElement, 1);

    for (int tag = 0; tag < TH_N_TAGS; tag++) {
        if (g_str_equal(name, tag_names[tag]))
            element->tag = (ThTag)tag;
    }
    element->name = g_strdup(name);
    element->attributes = g_array_new(FALSE, FALSE, sizeof(ThAttribute));
    g_array_set_clear_func(element->attributes, clear_attribute);
    return element;
}

void th_element_free(ThElement *element)
{
    for (ThElement *child = element->first_child, *next; child; child = next) {
        next = child->next;
        th_element_free(child);
    }
    g_clear_pointer(&element->borrowed, th_element_free);
    g_array_unref(element->attributes);
    g_free(element->name);
    g_free(element->text);
    g_free(element->before);
    g_free(element->start_tag);
    g_free(element->inside);
    g_free(element);
}

const ThAttribute *th_element_attribute(const ThElement *element, const char *name)
{
    for (guint i = 0; i < element->attributes->len; i++) {
        const ThAttribute *attribute = &g_array_index(element->attributes, ThAttribute, i);
        if (g_str_equal(attribute->name, name))
            return attribute;
    }
    return NULL;
}

const char *th_element_get(const ThElement *element, const char *name)
{
    const ThAttribute *attribute = th_element_attribute(element, name);
    return attribute ? attribute->value : NULL;
}

const char *th_element_text_of(const ThElement *element, const char *name)
{
    const char *value = th_element_get(element, name);
    return value ? value : "";
}

void th_element_set(ThElement *element, const char *name, const char *value)
{
    ThAttribute *attribute = (ThAttribute *)th_element_attribute(element, name);

    if (g_strcmp0(attribute ? attribute->value : NULL, value) == 0)
        return;
    g_clear_pointer(&element->start_tag, g_free);
    if (!attribute) {
        ThAttribute added = {g_strdup(name), g_strdup(value), element->line};
        g_array_append_val(element->attributes, added);
    } else if (value) {
        char *old = attribute->value;
        attribute->value = g_strdup(value);
        g_free(old);
    } else {
        g_array_remove_index(element->attributes,
                             (guint)(attribute - (ThAttribute *)element->attributes->data));
    }
}

void th_element_insert(ThElement *parent, ThElement *child, ThElement *sibling)
{
    child->parent = parent;
    child->next = sibling;
    child->previous = sibling ? sibling->previous : parent->last_child;
    *(child->previous ? &child->previous->next : &parent->first_child) = child;
    *(sibling ? &sibling->previous : &parent->last_child) = child;
}

void th_element_unlink(ThElement *element)
{
    if (!element->parent)
        return;
    *(element->previous ? &element->previous->next : &element->parent->first_child) = element->next;
    *(element->next ? &element->next->previous : &element->parent->last_child) = element->previous;
    element->parent = element->previous = element->next = NULL;
}

ThElement *th_element_copy_alone(const ThElement *element)
{
    ThElement *copy = th_element_new(element->name);

    for (guint i = 0; i < element->attributes->len; i++) {
        const ThAttribute *attribute = &g_array_index(element->attributes, ThAttribute, i);
        th_element_set(copy, attribute->name, attribute->value);
    }
    copy->text = g_strdup(element->text);
    copy->before = g_strdup(element->before);
    copy->start_tag = g_strdup(element->start_tag);
    copy->inside = g_strdup(element->inside);
    return copy;
}

ThElement *th_element_copy(const ThElement *element)
{
    ThElement *copy = th_element_copy_alone(element);

    TH_FOR_CHILDREN (child, element)
        th_element_insert(copy, th_element_copy(child), NULL);
    return copy;
}

ThElement *th_element_following(const ThElement *element, const ThElement *top)
{
    if (element->first_child)
        return element->first_child;
    while (element != top && !element->next)
        element = element->parent;
    return element == top ? NULL : element->next;
}

bool th_element_is_within(const ThElement *element, const ThElement *top)
{
    while (element && element != top)
        element = element->parent;
    return element != NULL;
}

ThElement *th_element_root(const ThElement *element)
{
    while (element->parent)
        element = element->parent;
    return (ThElement *)element;
}

ThElement *th_element_find(const ThElement *parent, ThTag tag, const char *attribute, const char *value)
{
    TH_FOR_CHILDREN (child, parent) {
        if (child->tag == tag && g_strcmp0(th_element_get(child, attribute), value) == 0)
            return child;
    }
    return NULL;
}

ThElement *th_element_child(const ThElement *element, ThTag tag)
{
    TH_FOR_CHILDREN (child, element) {
        if (child->tag == tag)
            return child;
    }
    return NULL;
}

int th_element_count(const ThElement *element, ThTag tag)
{
    int count = 0;

    TH_FOR_CHILDREN (child, element)
        count += child->tag == tag;
    return count;
}
