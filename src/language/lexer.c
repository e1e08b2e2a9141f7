/* Splitting an expression's text into tokens. */
#include "language/lexer.h"

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static const char *skip_digits(const char *next)
{
    while (g_ascii_isdigit(*next))
        next++;
    return next;
}

static const char *skip_word(const char *next)
{
    while (is_word_character(*next))
        next++;
    return next;
}

static const char *scan_number(const char *start, ThTokenKind *kind)
{
    const char *whole_end = skip_digits(start);
    const char *next = *whole_end == '.' ? skip_digits(whole_end + 1) : whole_end;

    if (*next == 'e' || *next == 'E') {
        const char *digits = next + 1 + (next[1] == '+' || next[1] == '-');
        if (g_ascii_isdigit(*digits))
            next = skip_digits(digits);
    }
    *kind = is_word_character(*next) ? TH_TOKEN_INVALID
            : next == whole_end      ? TH_TOKEN_INTEGER
                                     : TH_TOKEN_REAL;
    return skip_word(next);
}

static const char *scan(const char *start, ThTokenKind *kind)
{
    /* The longest first. Those that the language lacks are here so that the parser can name them. */
    static const char *const symbols[] = {"<=", ">=", "==", "!=", "**", "&&", "||", "<", ">", "=", "+", "-",
                                          "*",  "/",  "%",  "(",  ")",  "[",  "]",  ",", ":", "^", "!"};

    if (g_ascii_isdigit(start[0]) || (start[0] == '.' && g_ascii_isdigit(start[1])))
        return scan_number(start, kind);
    if (is_word_character(*start)) {
        *kind = TH_TOKEN_NAME;
        return skip_word(start);
    }
    if (*start == '\'') {
        const char *close = strchr(start + 1, '\'');
        *kind = close ? TH_TOKEN_STRING : TH_TOKEN_INVALID;
        return close ? close + 1 : strchr(start, '\0');
    }
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (start[0] == symbols[i][0] && (!symbols[i][1] || start[1] == symbols[i][1])) {
            *kind = TH_TOKEN_SYMBOL;
            return start + strlen(symbols[i]);
        }
    }
    *kind = *start ? TH_TOKEN_INVALID : TH_TOKEN_END;
    return *start ? g_utf8_next_char(start) : start;
}

bool th_token_is(const char *text, ThToken token, const char *spelling)
{
    size_t length = (size_t)(token.end - token.start);
    return strncmp(text + token.start, spelling, length) == 0 && spelling[length] == '\0';
}

ThToken th_next_token(const char *text, int offset)
{
    ThToken token = {.start = offset};

    while (g_ascii_isspace(text[token.start]))
        token.start++;
    token.end = (int)(scan(text + token.start, &token.kind) - text);
    if (th_token_is(text, token, "and") || th_token_is(text, token, "or") || th_token_is(text, token, "not"))
        token.kind = TH_TOKEN_SYMBOL;
    return token;
}

bool th_is_identifier(const char *text)
{
    return text[0] != '\0' && !g_ascii_isdigit(text[0]) && *skip_word(text) == '\0';
}

bool th_is_name(const char *text)
{
    return th_is_identifier(text) && th_next_token(text, 0).kind == TH_TOKEN_NAME;
}
