/* What the checker's passes share. They build the plan as they go, leaving NULL where they have reported an
 * error, so that one mistake does not bring others in its wake.
 *
 *   declarations.c  the program, its args, routines and sources
 *   bodies.c        blocks, their variables and steps
 *   order.c         arcs: a body's order, and what each step leads to
 *   calls.c         what a node does
 *   expressions.c   names and types
 *   foresight.c     races and bad values that show without running
 *   independence.c  variables that can have no race */
#pragma once

#include "language/check.h"
#include "language/parser.h"

typedef struct {
    const ThElement *element;
    ThDeclaration *declaration; /* NULL for an index, and for a declaration that is wrong. */
    bool is_index;
    int depth;
} ThSymbol;

/* A section, and where it was written. */
typedef struct {
    const ThSection *section;
    ThSite site;
    bool is_bare; /* It has no subscripts. */
} ThMention;

typedef struct {
    ThPlan *plan;
    ThDiagnostics *diagnostics;
    GHashTable *routines; /* To ThRoutine, or to NULL for one that is wrong. */
    GHashTable *ids;      /* To ThElement. */
    GHashTable *names;    /* To ThSymbol, for those in scope. */

    /* The attribute in hand. */
    const ThElement *element;
    const char *attribute;
    const ThStep *step; /* NULL in an arg's shape, which may name only parameters. */
    GArray *mentions;   /* Of ThMention, by the step in hand. */
} ThChecker;

static inline ThSite th_site_of(const ThChecker *checker, const ThSyntax *syntax)
{
    return (ThSite){checker->element, checker->attribute, syntax->start, syntax->end};
}

/* Reports an error in the attribute in hand. Its value is NULL, for convenience. */
#define th_reject(checker, syntax, ...)                                                                      \
    (th_report_error((checker)->diagnostics, th_site_of(checker, syntax), __VA_ARGS__), NULL)

/* declarations.c. The first returns NULL if the attribute is absent or is no name. */
const char *th_check_name(ThChecker *checker, const ThElement *element, const char *attribute);
/* Returns NULL if the name is taken. */
ThSymbol *th_declare(ThChecker *checker, const ThElement *element, const char *attribute);
/* Reads the name, the description and the type. */
bool th_check_declaration(ThChecker *checker, const ThElement *element, ThDeclaration *declaration);
bool th_check_shape(ThChecker *checker, const ThElement *element, ThDeclaration *declaration);
ThStep *th_making_of(ThChecker *checker, const ThDeclaration *declaration, ThBody *body);

/* bodies.c */
void th_check_graph(ThChecker *checker, const ThElement *graph);

/* order.c. `steps` are the body's, in file order, after its entry. Puts them into the body, and permutes
 * `elements` likewise. Returns false if an arc is wrong. */
bool th_order_steps(ThChecker *checker, const ThElement *parent, ThBody *body, ThStep *steps,
                    GPtrArray *elements);

/* calls.c */
void th_check_node(ThChecker *checker, const ThElement *element, ThStep *step);

/* expressions.c. The first makes the attribute the one in hand; it returns NULL if that is absent. */
ThParse *th_parse_attribute(ThChecker *checker, const ThElement *element, const char *attribute,
                            ThGrammar grammar);
ThExpr *th_check_number(ThChecker *checker, const ThSyntax *syntax);
ThExpr *th_check_integer(ThChecker *checker, const ThSyntax *syntax);
/* A single value that goes in `type`. `what` is the receiver, for messages. */
ThExpr *th_check_stored(ThChecker *checker, const ThSyntax *syntax, ThType type, const char *what);
bool th_check_storable(ThChecker *checker, const ThSyntax *syntax, ThValueKind kind, ThType type,
                       const char *what);
/* A section of any rank, as a TH_OP_SECTION. */
ThExpr *th_check_section(ThChecker *checker, const ThSyntax *syntax, bool writes);
/* Whether it is a section of more than one element. Reports nothing. */
bool th_names_array(const ThChecker *checker, const ThSyntax *syntax);
extern const char *const th_function_names[];

/* foresight.c. `type` is where the value goes; TH_STRING stands for nowhere. */
void th_foresee_value(ThChecker *checker, const ThSyntax *syntax, const ThExpr *expr, ThType type);
void th_foresee_section(ThChecker *checker, const ThSyntax *syntax, const ThSection *section);
/* Takes the mentions of each node of a body, in the body's order. `seen` starts as NULL. */
void th_foresee_races(ThChecker *checker, GHashTable **seen);

/* independence.c. Takes all the sections of a program that has no errors. */
void th_prove_independence(const GPtrArray *sections);
