/* The words of expressions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TH_TOKEN_END,
    TH_TOKEN_NAME,
    TH_TOKEN_INTEGER,
    TH_TOKEN_REAL,
    TH_TOKEN_STRING,
    TH_TOKEN_SYMBOL, /* Operators, brackets, and the three reserved words. */
    TH_TOKEN_INVALID,
} ThTokenKind;

typedef struct {
    ThTokenKind kind;
    int start, end;
} ThToken;

/* The first token at or after `offset`. */
ThToken th_next_token(const char *text, int offset);

bool th_token_is(const char *text, ThToken token, const char *spelling);

/* Whether it has the form of a name, and whether it is one that a program may declare. */
bool th_is_identifier(const char *text);
bool th_is_name(const char *text);
