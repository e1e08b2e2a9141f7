/* Parsing numbers and small arrays, in the spellings of C, Fortran and NumPy. */
#include "language/literal.h"

#include <errno.h>
#include <glib/gi18n.h>

#define DIGITS "0123456789"

static const char *skip_blanks(const char *next)
{
    while (g_ascii_isspace(*next))
        next++;
    return next;
}

static const char *scan_integer(const char *start, const char *digits, ThValue *value)
{
    char *end;

    errno = 0;
    *value = *start == '-' ? th_integer(g_ascii_strtoll(start, &end, 10))
                           : th_unsigned(g_ascii_strtoull(digits, &end, 10));
    if (errno == ERANGE)
        *value = th_real(g_ascii_strtod(start, &end));
    return end;
}

/* Returns the end of the number, or NULL. */
static const char *scan_number(const char *start, ThValue *value)
{
    const char *digits = start + (*start == '+' || *start == '-');
    size_t n_whole = strspn(digits, DIGITS);
    char *end;

    if (n_whole > 0 && (digits[n_whole] == '\0' || !strchr(".eEdD", digits[n_whole])))
        return scan_integer(start, digits, value);
    if (g_ascii_isspace(*start))
        return NULL;

    *value = th_real(g_ascii_strtod(start, &end));
    if (end > start && (*end == 'd' || *end == 'D')) {
        g_autofree char *copy = g_strndup(start, (gsize)(end - start) + 1 + strspn(end + 1, "+-" DIGITS));
        char *copy_end;
        copy[end - start] = 'e';
        *value = th_real(g_ascii_strtod(copy, &copy_end));
        return start + (copy_end - copy);
    }
    return end > start ? end : NULL;
}

static double real_of(ThValue value)
{
    if (value.kind == TH_VALUE_REAL)
        return value.real;
    return value.kind == TH_VALUE_LARGE ? (double)value.large : (double)value.integer;
}

bool th_parse_number(const char *text, ThValue *value)
{
    const char *next = skip_blanks(text);
    bool bracketed = *next == '(';
    ThValue imaginary;

    next = scan_number(next + bracketed, value);
    if (next && *next == 'j') {
        *value = (ThValue){TH_VALUE_COMPLEX, .real = 0, .imaginary = real_of(*value)};
        next++;
    } else if (next && (*next == '+' || *next == '-')) {
        next = scan_number(next, &imaginary);
        if (!next || *next++ != 'j')
            return false;
        *value = (ThValue){TH_VALUE_COMPLEX, .real = real_of(*value), .imaginary = real_of(imaginary)};
    }
    if (!next || (bracketed && (value->kind != TH_VALUE_COMPLEX || *next++ != ')')))
        return false;
    return *skip_blanks(next) == '\0';
}

char *th_parse_literal(const char *text, ThType type, ThValue *value)
{
    ThCell cell;

    if (type == TH_STRING) {
        *value = (ThValue){TH_VALUE_STRING, .string = text};
        return NULL;
    }
    if (!th_parse_number(text, value)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        return g_strdup_printf(_("'%s' is not a number"), valid);
    }
    if (!th_value_store(*value, type, &cell)) {
        bool is_long_integer = value->kind == TH_VALUE_REAL && text[strspn(text, " +-" DIGITS)] == '\0';
        return is_long_integer ? g_strdup_printf(_("%s does not fit in %s"), text, th_type_names[type])
                               : th_value_refusal(*value, type);
    }
    *value = th_value_load(type, &cell);
    return NULL;
}

char *th_parse_scalar(const char *text, const ThDeclaration *arg, ThValue *value)
{
    static const char *const truths[] = {"0", "1", "false", "true", "f", "t", ".false.", ".true."};

    if (!arg->is_logical)
        return th_parse_literal(text, arg->type, value);
    g_autofree char *word = g_strstrip(g_utf8_make_valid(text, -1));
    for (int i = 0; i < (int)G_N_ELEMENTS(truths); i++) {
        *value = th_integer(i % 2);
        if (g_ascii_strcasecmp(word, truths[i]) == 0)
            return NULL;
    }
    return g_strdup_printf(_("'%s' is neither true nor false"), word);
}

typedef struct {
    const char *next;
    const ThDeclaration *arg;
    int64_t extents[TH_MAX_RANK];
    int n_known; /* The first row of each depth, from the innermost out, gives its extent. */
    GByteArray *elements;
} ArrayParser;

static bool accept(ArrayParser *parser, char wanted)
{
    parser->next = skip_blanks(parser->next);
    return *parser->next == wanted && parser->next++;
}

static char *refuse_brackets(const ThDeclaration *arg)
{
    return arg->rank == 1 ? g_strdup_printf(_("'%s' is a vector; write it as in [1, 2, 3]"), arg->name)
                          : g_strdup_printf(_("'%s' has rank %d; nest its rows as in [[1, 2], [3, 4]]"),
                                            arg->name, arg->rank);
}

static void add_string(GByteArray *elements, const char *text)
{
    g_byte_array_append(elements, th_intern_string(text)->handle.bytes, sizeof(ThCell));
}

/* Returns -1 unless "\uXXXX" is there. */
static int read_code_unit(const char *escape)
{
    g_autofree char *digits = g_str_has_prefix(escape, "\\u") ? g_strndup(escape + 2, 4) : NULL;
    return digits && strspn(digits, DIGITS "abcdefABCDEF") == 4 ? (int)g_ascii_strtoll(digits, NULL, 16) : -1;
}

/* Returns the escape's end, or NULL. */
static const char *append_escaped(GString *text, const char *escape)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = escape[1] ? strchr(letters, escape[1]) : NULL;
    gunichar2 units[2];
    int count = 0;

    if (letter)
        return g_string_append_c(text, meanings[letter - letters]) ? escape + 2 : NULL;
    for (int unit;
         count < 2 && (unit = read_code_unit(escape)) > 0 && (count == 0 || units[0] >> 10 == 0xd800 >> 10);
         escape += strlen("\\uXXXX"))
        units[count++] = (gunichar2)unit;
    g_autofree char *character = count > 0 ? g_utf16_to_utf8(units, count, NULL, NULL, NULL) : NULL;
    return character && g_string_append(text, character) ? escape : NULL;
}

static char *parse_string(ArrayParser *parser)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *next = accept(parser, '"') ? parser->next : NULL;

    while (next && *next != '"' && *next != '\0') {
        if (*next == '\\')
            next = append_escaped(text, next);
        else
            g_string_append_c(text, *next++);
    }
    if (!next || *next == '\0')
        return g_strdup_printf(
            _("write the strings of '%s' as in a,b,c or, as JSON does, as in [\"a\", \"b,c\"]"),
            parser->arg->name);
    parser->next = next + 1;
    add_string(parser->elements, text->str);
    return NULL;
}

static char *parse_element(ArrayParser *parser)
{
    if (parser->arg->type == TH_STRING)
        return parse_string(parser);

    size_t length = strcspn(parser->next, ",[]");
    g_autofree char *text = g_strstrip(g_strndup(parser->next, length));
    ThValue value = {0};
    ThCell cell;

    parser->next += length;
    char *refusal =
        *parser->next == '[' ? refuse_brackets(parser->arg) : th_parse_scalar(text, parser->arg, &value);
    if (!refusal && th_value_store(value, parser->arg->type, &cell))
        g_byte_array_append(parser->elements, (const guint8 *)&cell, (guint)th_type_size(parser->arg->type));
    return refusal;
}

/* row = "[" [(row | element) {"," (row | element)}] "]" */
static char *parse_row(ArrayParser *parser, int depth)
{
    int n_inner = parser->arg->rank - 1 - depth;
    int64_t count = 0;

    if (!accept(parser, '['))
        return refuse_brackets(parser->arg);
    for (; !accept(parser, ']'); count++) {
        char *refusal = count > 0 && !accept(parser, ',') ? refuse_brackets(parser->arg)
                        : n_inner > 0                     ? parse_row(parser, depth + 1)
                                                          : parse_element(parser);
        if (refusal)
            return refusal;
    }
    if (parser->n_known > n_inner && parser->extents[depth] != count)
        return g_strdup(_("its rows are not all of one length"));
    parser->n_known = MAX(parser->n_known, n_inner + 1);
    parser->extents[depth] = count;
    return NULL;
}

static char *split_strings(const char *text, const ThDeclaration *arg, ThArray **array)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    ThView shape = {arg->rank, {g_strv_length(items), 1, 1, 1, 1, 1, 1, 1}};

    if (arg->rank > 1 && shape.extents[0] != 1)
        return refuse_brackets(arg);
    *array = th_array_new_small(TH_STRING, &shape, false);
    for (int i = 0; items[i]; i++)
        th_copy_element(th_array_element(*array, i), &th_intern_string(g_strstrip(items[i]))->handle,
                        TH_STRING);
    return NULL;
}

char *th_parse_array(const char *text, const ThDeclaration *arg, ThArray **array)
{
    if (arg->type == TH_STRING && *skip_blanks(text) != '[')
        return split_strings(text, arg, array);
    if (arg->type != TH_STRING && th_is_sequence(text))
        return arg->rank == 1 ? th_parse_sequence(text, arg, array) : refuse_brackets(arg);

    /* One value is an array of one, whatever the rank. */
    bool is_bare = !strchr(text, '[') && *skip_blanks(text) != '\0';
    int depth = !is_bare ? 0 : strchr(text, ',') ? 1 : arg->rank;
    g_autofree char *whole = g_strdup_printf("%.*s%s%.*s", depth, "[[[[[[[[", text, depth, "]]]]]]]]");
    g_autoptr(GByteArray) elements = g_byte_array_new();
    ArrayParser parser = {whole, arg, .elements = elements};
    char *refusal = parse_row(&parser, 0);

    if (refusal || *skip_blanks(parser.next) != '\0')
        return refusal ? refusal : refuse_brackets(arg);
    *array = th_array_new(arg->type, arg->rank, parser.extents, false, NULL);
    if (elements->len > 0)
        memcpy((*array)->data, elements->data, elements->len);
    return NULL;
}
