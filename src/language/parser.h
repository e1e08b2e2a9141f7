/* The text of an attribute as a tree, before its names mean anything. */
#pragma once

#include "plan/plan.h"

#define TH_MAX_EXPRESSION_DEPTH 200

typedef enum {
    TH_SYNTAX_LIST, /* The root: its children are what the grammar lists. */
    TH_SYNTAX_NUMBER,
    TH_SYNTAX_STRING,
    TH_SYNTAX_NAME, /* Its children are its subscripts. */
    TH_SYNTAX_CALL,
    TH_SYNTAX_OPERATION,
    TH_SYNTAX_SLICE,
    TH_SYNTAX_BLANK, /* The missing end of a slice, or the `*` of a shape. */
    TH_SYNTAX_AT_LEAST,
} ThSyntaxKind;

typedef struct ThSyntax {
    ThSyntaxKind kind;
    int start, end;
    int height;
    char *text;               /* The name, or the string's contents. */
    struct ThSyntax *keyword; /* The name in `name = value`, if this is such an argument's value. */
    ThValue number;
    ThOp op;
    int n_children;
    struct ThSyntax *first, *last, *next;
} ThSyntax;

typedef enum {
    TH_GRAMMAR_EXPRESSION, /* expression */
    TH_GRAMMAR_CALL,       /* [expression "="] expression */
    TH_GRAMMAR_RANGE,      /* expression ":" expression [":" expression] */
    TH_GRAMMAR_SHAPE,      /* extent {"," extent}, where extent = [">="] expression | "*" */
} ThGrammar;

typedef struct {
    ThSyntax *root; /* NULL after an error. */
    char *error;
    int error_start, error_end;
    GPtrArray *nodes;
} ThParse;

ThParse *th_parse(const char *text, ThGrammar grammar);
void th_parse_free(ThParse *parse);
/* Finds the argument that a call gives for each of the names, by its place or by its keyword. A name that is
 * NULL takes none. Returns the first argument that has no place, or NULL. */
const ThSyntax *th_match_arguments(const ThSyntax *call, const char *const *names, int n_names,
                                   const ThSyntax **matches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThParse, th_parse_free)
