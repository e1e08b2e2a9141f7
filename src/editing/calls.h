/* A node's call of a routine, taken apart so that one argument can be changed. */
#pragma once

#include "editing/history.h"

/* In place of an argument's position. */
#define TH_RESULT (-1)

typedef struct {
    const ThElement *routine; /* One that is borrowed lasts only until the next check, as do its args. */
    GPtrArray *args;          /* The routine's. */
    char *routine_name;       /* This and `forms` let the call be joined after that. */
    GArray *forms;
    char *target; /* Empty if the result is stored nowhere. */
    /* At least one for each arg. One that is missing is empty if it is optional, and otherwise the arg's own
     * name. */
    GPtrArray *arguments;
    guint first_keyword; /* From this position on they are given by keyword. */
} ThCallText;

/* NULL unless the node's text can be parsed, and calls a routine. */
ThCallText *th_split_call(const ThElement *node);
/* A call in which each arg that is needed is given its own name. */
char *th_starting_call(const ThElement *routine);
void th_call_text_free(ThCallText *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCallText, th_call_text_free)

const char *th_call_text_get(const ThCallText *call, int position);
void th_call_text_set(ThCallText *call, int position, const char *text);
/* The position of the arg of that name, or TH_RESULT. */
int th_call_text_find(const ThCallText *call, const char *name);
/* It breaks lines between arguments, to keep within `columns` where it can; with 0 it makes one line. */
char *th_join_call(const ThCallText *call, size_t columns);
void th_edit_set_call(ThHistory *history, ThElement *node, const ThCallText *call);

/* The shape of an array that would fit the arg in this call, or NULL for a scalar. */
char *th_shape_to_pass(const ThCallText *call, const ThElement *arg);
/* The texts of the extents in a declaration's shape. */
char **th_list_extents(const ThElement *declaration);
/* The end of a block's range, or a guess if it has none. */
char *th_range_end(const ThElement *block);
