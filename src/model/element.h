/* A program or a pool as its file has it: a tree of elements with text attributes. It may be unfinished or
 * wrong, and it remembers its comments and layout, so that saving changes only what was edited. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TH_TAG_UNKNOWN,
    TH_TAG_PROGRAM,
    TH_TAG_DESCRIPTION,
    TH_TAG_USE,
    TH_TAG_SOURCE,
    TH_TAG_ATTACH,
    TH_TAG_LIBRARY,
    TH_TAG_INCLUDE,
    TH_TAG_DEFINE,
    TH_TAG_FLAGS,
    TH_TAG_ARG,
    TH_TAG_SCRIPT,
    TH_TAG_DEPENDS,
    TH_TAG_ROUTINE,
    TH_TAG_SETUP,
    TH_TAG_GRAPH,
    TH_TAG_VARIABLE,
    TH_TAG_REDUCE,
    TH_TAG_ARC,
    TH_TAG_NODE,
    TH_TAG_GROUP,
    TH_TAG_FAN,
    TH_TAG_LOOP,
    TH_TAG_PIPE,
    TH_TAG_IF,
    TH_TAG_THEN,
    TH_TAG_ELSE,
    TH_TAG_POOL,
    TH_TAG_HOST,
    TH_TAG_SLURM,
    TH_TAG_COST,
    TH_N_TAGS,
} ThTag;

typedef struct {
    char *name;
    char *value;
    int line;
} ThAttribute;

typedef struct ThElement ThElement;

struct ThElement {
    ThTag tag;
    char *name;
    int line; /* 0 if it did not come from a file. */
    GArray *attributes;
    char *text;    /* Its own character data, unless that is all blank. */
    int text_line; /* Where that starts. */

    ThElement *parent, *first_child, *last_child, *previous, *next;

    ThElement *borrowed; /* For a program's root, in the editor: see editing/borrowed.h. */

    /* Markup as it was read. Where one is NULL, the writer makes its own. */
    char *before;    /* The blanks and comments before it. */
    char *start_tag; /* Dropped when an attribute changes. */
    char *inside;    /* What stands between its last child and its end tag. */
};

#define TH_FOR_CHILDREN(child, parent)                                                                       \
    for (ThElement *child = (parent)->first_child; child; child = child->next)

const char *th_tag_name(ThTag tag);

/* A <slurm> stands for several. */
static inline bool th_tag_is_host(ThTag tag)
{
    return tag == TH_TAG_HOST || tag == TH_TAG_SLURM;
}

static inline bool th_tag_is_step(ThTag tag)
{
    return tag >= TH_TAG_NODE && tag <= TH_TAG_IF;
}

/* Whether it says how the code is built, and nothing of what the graph does. */
static inline bool th_tag_is_for_build(ThTag tag)
{
    return tag >= TH_TAG_SOURCE && tag <= TH_TAG_FLAGS;
}

/* A reduction declares each instance's part. */
static inline bool th_tag_is_variable(ThTag tag)
{
    return tag == TH_TAG_VARIABLE || tag == TH_TAG_REDUCE;
}

ThElement *th_element_new(const char *name);
/* It must have no parent. */
void th_element_free(ThElement *element);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThElement, th_element_free)

const ThAttribute *th_element_attribute(const ThElement *element, const char *name);
/* NULL if it is absent. */
const char *th_element_get(const ThElement *element, const char *name);
/* "" if it is absent. */
const char *th_element_text_of(const ThElement *element, const char *name);
/* A NULL value removes it. */
void th_element_set(ThElement *element, const char *name, const char *value);

/* Puts `child` before `sibling`, or last if that is NULL. */
void th_element_insert(ThElement *parent, ThElement *child, ThElement *sibling);

void th_element_unlink(ThElement *element);

/* Both keep the layout. */
ThElement *th_element_copy_alone(const ThElement *element);
ThElement *th_element_copy(const ThElement *element);

/* The element after this one in the file, or NULL at the end of `top`. */
ThElement *th_element_following(const ThElement *element, const ThElement *top);
#define TH_FOR_SUBTREE(element, top)                                                                         \
    for (ThElement *element = (ThElement *)(top); element; element = th_element_following(element, top))
/* An element is within itself. */
bool th_element_is_within(const ThElement *element, const ThElement *top);
ThElement *th_element_root(const ThElement *element);

/* The first child with the tag and that value of the attribute, or NULL. */
ThElement *th_element_find(const ThElement *parent, ThTag tag, const char *attribute, const char *value);
/* The first child with the tag, or NULL. */
ThElement *th_element_child(const ThElement *element, ThTag tag);
int th_element_count(const ThElement *element, ThTag tag);
