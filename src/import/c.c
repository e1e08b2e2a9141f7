/* The debugging information has the types. It has lost the first bound of an array that is a parameter, but
 * GCC keeps that in an attribute, which its GIMPLE shows: "^2[$$],$0$1" is for the third parameter, a[n][m],
 * where n and m are the first two. */
#include "import/source-facts.h"

#include <glib/gi18n.h>

typedef struct {
    const ThDefinition *definition;
    char *effects;
    char *attributes, *body; /* Of its GIMPLE. */
} Function;

static const ThDefinedType *parameter(const Function *function, guint position)
{
    return &g_array_index(function->definition->parameters, ThDefinedType, position);
}

static const char *type_of(const ThDefinedType *defined)
{
    static const ThBase bases[] = {TH_BASE_INTEGER, TH_BASE_REAL, TH_BASE_COMPLEX};

    for (ThType type = 0; type < TH_STRING; type++) {
        if (bases[th_type_kind(type)] == defined->base && th_type_size(type) == defined->size &&
            th_type_is_unsigned(type) == (defined->is_unsigned || defined->is_logical))
            return th_type_names[type];
    }
    return NULL;
}

static bool is_string(const ThDefinedType *defined)
{
    return defined->is_const && defined->inner_rank == 0 && g_str_equal(defined->spelling, "char *");
}

static char *find(const char *pattern, const char *text, int group)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return regex && text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, group) : NULL;
}

static void find_code(Function *function, const char *name, const char *code)
{
    g_autofree char *pattern = g_strdup_printf("^(__attribute__.*\n)?\\S.*[ :*]%s \\(.*\n\\{\n", name);
    g_autofree char *head = find(pattern, code, 0);
    const char *start = head ? strstr(code, head) + strlen(head) : NULL;
    const char *end = start ? strstr(start - 1, "\n}") : NULL;

    function->attributes = find("^__attribute__.*", head, 0);
    function->body = end ? g_strndup(start, (gsize)MAX(end - start, 0)) : NULL;
}

/* Takes the next bound that varies. */
static void append_bound(GString *shape, const Function *function, char **bounds, bool *is_guess)
{
    guint position = G_MAXUINT;

    if (**bounds == '$' && g_ascii_isdigit(*++*bounds))
        position = (guint)g_ascii_strtoull(*bounds, bounds, 10);
    g_autofree char *name = position < function->definition->parameters->len
                                ? th_arg_name(parameter(function, position)->name)
                                : NULL;
    g_string_append(shape, name ? name : "*");
    *is_guess |= !name;
}

static bool is_only_dereferenced(const Function *function, const char *name)
{
    g_autofree char *any_use = g_strdup_printf("\\*%s\\b", name);
    g_autofree char *other_use = g_strdup_printf("(?<![*.\\w])%s\\b", name);
    g_autofree char *found = find(any_use, function->body, 0);
    g_autofree char *other = find(other_use, function->body, 0);

    return found && !other;
}

/* NULL for a scalar. */
static char *shape_of(const Function *function, guint position, bool *is_guess)
{
    const ThDefinedType *defined = parameter(function, position);
    g_autofree char *pattern = g_strdup_printf("[-+^=x]%u\\[([^\\]]*)\\],?([$0-9]*)", position);
    g_autofree char *brackets = find(pattern, function->attributes, 1);
    g_autofree char *positions = find(pattern, function->attributes, 2);
    char *bounds = positions ? positions : "";
    const char *digits = brackets ? strpbrk(brackets, "0123456789") : NULL;
    bool varies = brackets && !digits && !strchr(brackets, ' ');

    if (!defined->is_pointer ||
        (!brackets && defined->inner_rank == 0 && is_only_dereferenced(function, defined->name)))
        return NULL;

    GString *shape = g_string_new(NULL);
    if (varies)
        append_bound(shape, function, &bounds, is_guess);
    else if (digits)
        g_string_append_len(shape, digits, (gssize)strspn(digits, "0123456789"));
    else
        g_string_append_c(shape, '*');
    *is_guess |= !varies && !digits;
    for (int d = 0; d < defined->inner_rank; d++) {
        g_string_append(shape, ", ");
        if (defined->extents[d] < 0)
            append_bound(shape, function, &bounds, is_guess);
        else
            g_string_append_printf(shape, "%" G_GINT64_FORMAT, defined->extents[d]);
    }
    return g_string_free(shape, FALSE);
}

static void add_arg(ThElement *routine, const Function *function, guint position)
{
    const ThDefinedType *defined = parameter(function, position);
    g_autofree char *unnamed = g_strdup_printf("arg%u", position + 1);
    const char *name = defined->name ? defined->name : unnamed;
    bool guesses_shape = false;

    if (defined->passing == TH_BY_VALUE || is_string(defined)) {
        th_import_add_arg(routine, name, is_string(defined) ? "string" : type_of(defined), NULL, TH_INTENT_IN,
                          false, false);
        return;
    }
    g_autofree char *shape = shape_of(function, position, &guesses_shape);
    ThUse use = defined->is_const ? (ThUse){true} : th_modref_use(function->effects, (int)position);
    /* A scalar `in` would be passed by value. */
    if (!shape && !use.is_written)
        th_import_add_arg(routine, name, type_of(defined), "1", TH_INTENT_IN, true, false);
    else
        th_import_add_arg(routine, name, type_of(defined), shape, th_guess_intent(use, shape != NULL),
                          guesses_shape, use.is_written);
}

static bool can_be_called(ThSourceFacts *facts, const char *name, const ThDefinition *definition)
{
    const ThDefinedType *result = &definition->result;

    if (g_str_has_prefix(name, "_Z"))
        return th_import_omit(facts, result->name, _("it is C++ without extern \"C\""));
    if (definition->is_variadic)
        return th_import_omit(facts, name, _("it takes any number of args"));
    if (result->passing != TH_BY_VALUE || (result->base != TH_BASE_VOID && !type_of(result)))
        return th_import_omit(facts, name, _("it returns no single number of a type that Thence has"));
    for (guint i = 0; i < definition->parameters->len; i++) {
        const ThDefinedType *arg = &g_array_index(definition->parameters, ThDefinedType, i);
        if (!type_of(arg) || arg->inner_rank >= TH_MAX_RANK)
            return th_import_omit(facts, name, _("its arg '%s' %s"), arg->name ? arg->name : "",
                                  _("has a type that Thence does not have"));
    }
    return true;
}

static void declare(ThSourceFacts *facts, const char *name, const ThDefinition *definition)
{
    ThElement *routine =
        can_be_called(facts, name, definition) ? th_import_add_routine(facts, name, NULL) : NULL;
    if (!routine)
        return;

    Function function = {definition, th_modref_of(facts, name)};
    find_code(&function, name, facts->code);
    th_element_set(routine, "returns", type_of(&definition->result));
    if (th_modref_is_pure(function.effects))
        th_element_set(routine, "pure", "true");
    for (guint i = 0; i < definition->parameters->len; i++)
        add_arg(routine, &function, i);
    g_free(function.effects);
    g_free(function.attributes);
    g_free(function.body);
}

static int compare_lines(const void *a, const void *b, void *definitions)
{
    int difference = ((ThDefinition *)g_hash_table_lookup(definitions, a))->line -
                     ((ThDefinition *)g_hash_table_lookup(definitions, b))->line;
    return difference != 0 ? difference : strcmp(a, b);
}

void th_import_c(ThSourceFacts *facts)
{
    g_autofree char *file = g_path_get_basename(facts->name);
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(facts->definitions), compare_lines, facts->definitions);

    for (const GList *name = names; name; name = name->next) {
        const ThDefinition *definition = g_hash_table_lookup(facts->definitions, name->data);
        if (definition->is_external && !definition->is_variable && g_str_equal(definition->file, file) &&
            !g_str_equal(name->data, "main"))
            declare(facts, name->data, definition);
    }
}
