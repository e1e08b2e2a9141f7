/* What the checker's passes share. They build the plan as they go, leaving NULL where they have reported an
 * error, so that one mistake does not bring others in its wake.
 *
 *   check.c         the order of the passes
 *   files.c         the other programs that it uses or calls
 *   declarations.c  args and routines
 *   languages.c     what each language asks of its routines
 *   bindings.c      args that are static data, members of structures, results or routines
 *   sources.c       what is built, and how
 *   setups.c        the calls that start each worker
 *   bodies.c        blocks, their variables and steps
 *   order.c         arcs: a body's order, and what each step leads to
 *   calls.c         what a node does
 *   variants.c      which argument is for which arg, and the variant of a routine that results
 *   reducers.c      reductions over a fan
 *   expressions.c   names and types
 *   functions.c     built-in functions
 *   static-checks.c races and bad values that show without running
 *   dataflow.c      values that are read before they are written, and races that involve blocks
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

/* There is one for each file. */
typedef struct ThChecker ThChecker;

struct ThChecker {
    ThPlan *plan;
    GPtrArray *files; /* Their checkers. The first is of the program that is run. */
    const ThDocument *document;
    const char *path; /* The plan's copy. */
    ThDiagnostics *diagnostics;
    ThSite site; /* In the first file: what led to this one. */
    char *real_path;
    bool is_shipped, has_sound_args;
    GHashTable *references; /* From a <use>, or a routine that is a graph, to its file's checker. */
    ThGraph *graph;

    GHashTable *routines; /* To ThRoutine, or to NULL for one that is wrong. */
    GHashTable *ids;      /* To ThElement. */
    GHashTable *names;    /* To ThSymbol, for those in scope. */

    /* The attribute in hand. */
    const ThElement *element;
    const char *attribute;
    const ThStep *step; /* NULL in an arg's shape and in a setup, which may name only parameters. */
    GArray *mentions;   /* Of ThMention, by the step in hand. */
    GArray *all_mentions;
    GHashTable *unsized; /* From an open variable that nothing has sized so far to its element. */
};

static inline ThSite th_site_of(const ThChecker *checker, const ThSyntax *syntax)
{
    return (ThSite){checker->element, checker->attribute, syntax->start, syntax->end};
}

/* Reports an error in the attribute in hand. Its value is NULL, for convenience. */
#define th_reject(checker, syntax, ...)                                                                      \
    (th_report_error((checker)->diagnostics, th_site_of(checker, syntax), __VA_ARGS__), NULL)

static inline bool th_is_first_file(const ThChecker *checker)
{
    return checker == checker->files->pdata[0];
}

/* files.c. Returns the checkers, each of a document with a sound vocabulary, or else NULL. */
GPtrArray *th_open_files(ThPlan *plan, const ThDocument *document, ThDocumentCache *cache,
                         ThDiagnostics *diagnostics);
/* The first file's diagnostics get an error for each other file that has any. */
void th_close_files(GPtrArray *files);
/* The file and all that it uses, at any remove, less those in `seen`. Users come first, or else last. */
void th_list_used_files(ThChecker *checker, bool users_first, GHashTable *seen, GPtrArray *list);

/* sources.c. `paths` are of the sources so far. */
void th_check_sources(ThChecker *checker, GHashTable *paths);

/* languages.c. For a routine whose args have been read. */
void th_check_for_language(ThChecker *checker, const ThElement *element, ThRoutine *routine);
bool th_routine_is_plain(const ThRoutine *routine);

/* bindings.c. The first is for each arg, while the names of those beside it are in scope; the second is for a
 * routine whose args have been read. */
void th_check_binding(ThChecker *checker, const ThElement *element, ThDeclaration *arg);
void th_check_bindings(ThChecker *checker, const ThElement *element, const ThRoutine *routine);

/* Fortran ignores case. False if either is NULL. */
bool th_are_one_name(ThLanguage language, const char *name, const char *other);

/* variants.c. Puts into the plan the routine that a call needs, and returns it, with the syntax for each of
 * its args in `arguments`; or returns NULL. If an arg is the result, it takes `*target`, which becomes NULL.
 */
ThRoutine *th_check_callee(ThChecker *checker, const ThSyntax *call, const ThSyntax **target,
                           GPtrArray *arguments);
/* The arg that takes the target of a call, or NULL. */
const ThDeclaration *th_result_arg(const ThRoutine *routine);

/* setups.c */
void th_check_setups(ThChecker *checker);

/* declarations.c. The first returns NULL if the attribute is absent or is no name. */
const char *th_check_name(ThChecker *checker, const ThElement *element, const char *attribute);
/* Returns NULL if the name is taken. */
ThSymbol *th_declare(ThChecker *checker, const ThElement *element, const char *attribute);
/* Reads the name, the description and the type. */
bool th_check_declaration(ThChecker *checker, const ThElement *element, ThDeclaration *declaration);
bool th_check_shape(ThChecker *checker, const ThElement *element, ThDeclaration *declaration);
ThStep *th_making_of(ThChecker *checker, const ThDeclaration *declaration, ThBody *body);
void th_check_program_args(ThChecker *checker);
/* The args of every file must have been checked. */
void th_check_routines(ThChecker *checker);
/* Puts a routine of that name into the plan, with its graph if it is one. Returns NULL if it is wrong. */
ThRoutine *th_enlist_routine(ThChecker *checker, const char *name);
/* Returns the plan's copy, which it makes if need be. */
ThRoutine *th_place_routine(ThPlan *plan, ThRoutine *declared);
/* Once it is known which routines are called. */
void th_warn_of_guesses(ThChecker *checker);

/* bodies.c */
void th_check_graph(ThChecker *checker);
void th_number_step(ThChecker *checker, ThStep *step);

/* reducers.c. The first is called outside the fan, and the second within it. */
void th_check_reduction_targets(ThChecker *checker, const ThElement *element, ThStep *fan);
bool th_check_reduction(ThChecker *checker, const ThElement *element, ThBody *body, ThDeclaration *part);

/* order.c. `steps` are the body's, in file order, after its entry. Puts them into the body, and permutes
 * `elements` likewise. Returns false if an arc is wrong. */
bool th_order_steps(ThChecker *checker, const ThElement *parent, ThBody *body, ThStep *steps,
                    GPtrArray *elements);

/* calls.c */
void th_check_node(ThChecker *checker, const ThElement *element, ThStep *step);
/* For a scalar `in` arg. */
ThExpr *th_check_parameter(ThChecker *checker, const ThSyntax *syntax, const ThRoutine *routine,
                           const ThDeclaration *arg);
bool th_check_section_fits(ThChecker *checker, const ThSyntax *syntax, const ThSection *section,
                           const ThRoutine *routine, const ThDeclaration *arg);

/* functions.c */
ThExpr *th_check_function(ThChecker *checker, const ThSyntax *syntax);
/* files(d) */
ThExpr *th_check_listing(ThChecker *checker, const ThSyntax *syntax);
ThExpr *th_check_assertion(ThChecker *checker, const ThSyntax *syntax);

/* expressions.c. The first makes the attribute the one in hand; it returns NULL if that is absent. */
ThParse *th_parse_attribute(ThChecker *checker, const ThElement *element, const char *attribute,
                            ThGrammar grammar);
/* Of any type. */
ThExpr *th_check_value(ThChecker *checker, const ThSyntax *syntax);
ThExpr *th_require_number(ThChecker *checker, const ThSyntax *syntax, ThExpr *expr);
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
/* The section gives its variable a size, if that is open and is named without subscripts. */
void th_note_resizing(ThChecker *checker, const ThSyntax *syntax, const ThSection *section);
/* A TH_OP_EXTENT, in the first dimension. */
ThExpr *th_check_extent(ThChecker *checker, const ThSyntax *syntax);
bool th_names_variable(const ThChecker *checker, const char *name);
ThSite th_site_of_name(const ThChecker *checker, const ThSyntax *syntax);
ThExpr *th_new_expr(ThChecker *checker, ThOp op, ThValueKind kind);
ThExpr *th_new_constant(ThChecker *checker, ThValue value);
/* `right` may be NULL. */
ThExpr *th_new_operation(ThChecker *checker, ThOp op, ThExpr *left, ThExpr *right);
/* Applies the operation to the one child or, from left to right, to several. */
ThExpr *th_check_operation(ThChecker *checker, const ThSyntax *syntax, ThOp op);

/* static-checks.c. `type` is where the value goes; TH_STRING stands for nowhere. */
void th_foresee_value(ThChecker *checker, const ThSyntax *syntax, const ThExpr *expr, ThType type);
void th_foresee_section(ThChecker *checker, const ThSyntax *syntax, const ThSection *section);
/* Takes the mentions of each node of a body, in the body's order. `seen` starts as NULL. */
void th_foresee_races(ThChecker *checker, GHashTable **seen);

/* Whether it has a value without running. It may be NULL. */
bool th_is_constant(const ThExpr *expr, int64_t *integer);

/* dataflow.c. The first takes a reduction once its fan's body is checked, and the second a graph that has no
 * errors. */
void th_foresee_idle_reduction(ThChecker *checker, const ThElement *element, const ThReducer *reducer);
void th_foresee_dataflow(ThChecker *checker);

/* independence.c. Takes all the sections of a program that has no errors. */
void th_prove_independence(const GPtrArray *sections);
