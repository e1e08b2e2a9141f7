/* Names in a program that is being edited. Nothing here needs the program to be sound. */
#pragma once

#include "editing/history.h"
#include "language/parser.h"
#include "model/diagnostics.h"

/* The attribute that holds the name which the element declares, or NULL. */
const char *th_name_attribute(const ThElement *element);
bool th_holds_expressions(const char *attribute);

/* The args, variables and blocks with an index whose names the element's expressions may use. */
GPtrArray *th_declarations_in_scope(const ThElement *element);
const char *th_declared_name(const ThElement *declaration);
ThElement *th_find_declaration(const ThElement *element, const char *name);

/* The routine that a node, a setup or a reduction calls, or NULL. It may be a borrowed one. */
ThElement *th_routine_of(const ThElement *node);
/* Only if the node's text, whose tree may be NULL, is nothing but a call of it. */
ThElement *th_routine_called(const ThElement *node, const ThSyntax *root);

/* An arg, and what a call gives for it, or NULL. */
typedef struct {
    const ThElement *arg;
    const ThSyntax *syntax;
} ThPassed;

/* A ThPassed for each of the routine's args; and for each static arg of the routine that an argument names.
 */
GArray *th_match_call(const ThElement *routine, const ThSyntax *root);
GArray *th_match_callback(const ThElement *node, const ThSyntax *argument);
bool th_is_matched(const GArray *pairs, const ThSyntax *syntax);
bool th_takes_routine(const ThElement *arg);
/* Whether it is the result, which goes where the call is assigned. */
bool th_takes_target(const ThElement *arg);
bool th_may_be_absent(const ThElement *arg);

/* The part of the text that the syntax is of. */
char *th_text_of(const char *text, const ThSyntax *syntax);
/* How many of a name's subscripts drop their dimension. */
int th_count_indices(const ThSyntax *name);

typedef struct {
    ThSite site;
    const ThSyntax *syntax; /* A name, with any subscripts. It lasts for the visit. */
    bool reads, writes;
} ThNameUse;

/* Returns whether to go on into the subscripts. Each attribute is visited from left to right. */
typedef bool ThUseVisitor(const ThNameUse *use, void *data);
void th_visit_uses(const ThElement *step, ThUseVisitor *visit, void *data);

/* Adds to two sets the names that a step, with all within it, reads and writes. */
void th_collect_uses(const ThElement *step, GHashTable *read, GHashTable *written);
bool th_writes_name(const ThElement *step, const char *name);
GHashTable *th_name_set_new(void);
/* Those of the program's args, variables and indices. */
GHashTable *th_declared_names(const ThElement *root);

/* The values that the attribute has on elements within `top`. */
GHashTable *th_values_within(const ThElement *top, const char *attribute);
/* `stem` or, if the set has that, `stem` with a number. It is added to the set, which owns it. */
const char *th_take_unique_name(GHashTable *taken, const char *stem);

/* A name that is like the file's. */
char *th_name_for_file(const char *path);

/* Changes an "id", an "index" or a "name", and every use of it. Returns why it cannot, or NULL. */
char *th_edit_rename(ThHistory *history, ThElement *element, const char *attribute, const char *name);
