/* Changes to documents that can be undone, down to the last byte of their layout.
 *
 * An element that is taken out lives on until the history is freed, so pointers to elements stay valid
 * through every edit, undo and redo. */
#pragma once

#include "model/element.h"

typedef struct ThHistory ThHistory;

ThHistory *th_history_new(void);
/* Must come before the documents are freed. */
void th_history_free(ThHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThHistory, th_history_free)

/* Makes one step of the changes since the last. Steps in a row with the same `gesture`, unless that is 0,
 * become one. Returns whether there were any changes. */
bool th_history_commit(ThHistory *history, guint gesture);

/* Nothing so far can then be undone or redone. */
void th_history_forget(ThHistory *history);

bool th_history_can_undo(const ThHistory *history);
bool th_history_can_redo(const ThHistory *history);
void th_history_undo(ThHistory *history);
void th_history_redo(ThHistory *history);

/* A NULL value removes the attribute. */
void th_edit_set(ThHistory *history, ThElement *element, const char *name, const char *value);
/* Adds, changes or, for "", removes the element's <description>. */
void th_edit_describe(ThHistory *history, ThElement *element, const char *text);
/* The file has it on lines of its own, indented. */
void th_edit_set_script(ThHistory *history, ThElement *routine, const char *text);

/* Puts a new or an existing element under `parent`, beside the others of its kind. */
void th_edit_place(ThHistory *history, ThElement *element, ThElement *parent);
/* Makes an element from pairs of attribute and value, ended by NULL, and places it. */
ThElement *th_edit_add(ThHistory *history, ThElement *parent, ThTag tag, ...) G_GNUC_NULL_TERMINATED;
void th_edit_take_out(ThHistory *history, ThElement *element);
/* Gives `element` the attributes, layout and children of another. */
void th_edit_assign(ThHistory *history, ThElement *element, const ThElement *source);
