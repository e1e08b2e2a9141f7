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

/* NULL for a structure too. */
static const char *type_of(const ThDefinedType *defined)
{
    return defined->fields && defined->base != TH_BASE_STRUCTURE
               ? th_field_type_name(th_field_at(defined, 0), false)
               : NULL;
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
    g_autofree char *any_use = g_strdup_printf("\\*%s\\b|\\b%s->", name, name);
    g_autofree char *other_use = g_strdup_printf("(?<![*.>\\w])%s\\b(?!->)", name);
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

/* A pointer to a structure is nearly always to one. */
static void add_structure(ThElement *routine, const Function *function, guint position, const char *name)
{
    const ThDefinedType *defined = parameter(function, position);
    g_autofree char *indexing = g_strdup_printf("= %s \\+ ", name);
    g_autofree char *indexed = find(indexing, function->body, 0);
    bool guesses_shape = false;
    g_autofree char *shape = shape_of(function, position, &guesses_shape);
    bool is_array = shape && (!guesses_shape || indexed || defined->inner_rank > 0);
    bool is_written = defined->passing != TH_BY_VALUE && !defined->is_const &&
                      th_modref_use(function->effects, (int)position).is_written;

    th_import_add_members(routine, defined,
                          &(ThMembers){name, is_array ? shape : NULL,
                                       is_written ? TH_INTENT_INOUT : TH_INTENT_IN,
                                       .guesses_shape = guesses_shape, .guesses_intent = is_written});
}

static void add_arg(ThElement *routine, const Function *function, guint position)
{
    const ThDefinedType *defined = parameter(function, position);
    g_autofree char *unnamed = g_strdup_printf("arg%u", position + 1);
    const char *name = defined->name ? defined->name : unnamed;
    bool guesses_shape = false;

    if (defined->base == TH_BASE_STRUCTURE) {
        add_structure(routine, function, position, name);
        return;
    }
    if (defined->passing == TH_BY_VALUE || is_string(defined) || defined->interface) {
        th_import_add_arg(routine, name,
                          defined->interface   ? "routine"
                          : is_string(defined) ? "string"
                                               : type_of(defined),
                          NULL, TH_INTENT_IN);
        return;
    }
    g_autofree char *shape = shape_of(function, position, &guesses_shape);
    ThUse use = defined->is_const ? (ThUse){true} : th_modref_use(function->effects, (int)position);
    /* A scalar `in` would be passed by value. */
    bool is_single = !shape && !use.is_written;
    ThElement *arg = th_import_add_arg(routine, name, type_of(defined), is_single ? "1" : shape,
                                       th_guess_intent(use, shape != NULL));
    th_mark_guess(arg, "shape", guesses_shape || is_single);
    th_mark_guess(arg, "intent", use.is_written);
}

/* NULL if it can be passed. */
static const char *fault_of(const ThDefinedType *defined)
{
    if (defined->base == TH_BASE_STRUCTURE)
        return th_structure_fault(defined);
    if (defined->inner_rank >= TH_MAX_RANK)
        return _("it has too many dimensions");
    if (defined->base == TH_BASE_VOID)
        return _("what it points to has no type");
    return type_of(defined) || defined->interface ? NULL : _("Thence has no such type");
}

static bool can_be_called(ThSourceFacts *facts, const char *name, const ThDefinition *definition)
{
    const ThDefinedType *result = &definition->result;

    if (g_str_has_prefix(name, "_Z"))
        return th_import_omit(facts, result->name, _("it is C++ without extern \"C\"; put that before it"));
    if (definition->is_static)
        return th_import_omit(facts, name, _("it is static; to call it, take that word away"));
    if (definition->is_variadic)
        return th_import_omit(
            facts, name, _("it takes any number of args; call it from a routine that takes a fixed number"));
    if (result->passing != TH_BY_VALUE && !is_string(result))
        return th_import_omit_for_type(facts, name, NULL, result->spelling,
                                       _("a pointer does not say how much it points to"));
    if (result->base != TH_BASE_VOID && fault_of(result))
        return th_import_omit_for_type(facts, name, NULL, result->spelling, fault_of(result));
    for (guint i = 0; i < definition->parameters->len; i++) {
        const ThDefinedType *arg = th_parameter_at(definition, i);
        if (fault_of(arg))
            return th_import_omit_for_type(facts, name, arg->name ? arg->name : "", arg->spelling,
                                           fault_of(arg));
    }
    return true;
}

static void declare(ThSourceFacts *facts, const char *name, const ThDefinition *definition)
{
    const ThDefinedType *result = &definition->result;
    ThElement *routine = can_be_called(facts, name, definition) && th_import_wants(facts, name)
                             ? th_import_add_routine(facts, name, NULL)
                             : NULL;
    if (!routine)
        return;

    Function function = {definition, th_modref_of(facts, name)};
    find_code(&function, name, facts->code);
    th_element_set(routine, "returns", is_string(result) ? "string" : type_of(result));
    if (th_modref_is_pure(function.effects))
        th_element_set(routine, "pure", "true");
    for (guint i = 0; i < definition->parameters->len; i++)
        add_arg(routine, &function, i);
    if (result->base == TH_BASE_STRUCTURE)
        th_import_add_members(routine, result,
                              &(ThMembers){"result", .intent = TH_INTENT_OUT, .is_result = true});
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
        if (definition->is_variable || !g_str_equal(definition->file, file) ||
            g_str_equal(name->data, "main"))
            continue;
        if (definition->is_external && g_strcmp0(facts->options->wrapped, name->data) == 0)
            th_wrap_c(facts, name->data, definition);
        declare(facts, name->data, definition);
    }
}
