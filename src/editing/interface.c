/* Finding which sections some steps read and write, and naming an arg for each. */
#include "editing/interface.h"

#include "editing/names.h"

typedef struct {
    ThInterface interface;
    const ThElement *first;
    GHashTable *written; /* Names, and the texts of sections. */
    GHashTable *whole;   /* The names that cannot be passed in sections. */
    GHashTable *taken;
    GHashTable *first_sections; /* By name. */
    bool is_one_call;
} Survey;

static char *text_of(const ThNameUse *use, const ThSyntax *syntax)
{
    return g_strndup(th_element_get(use->site.element, use->site.attribute) + syntax->start,
                     (gsize)(syntax->end - syntax->start));
}

/* NULL if the steps declare it themselves. */
static const ThElement *outer_declaration(const Survey *survey, const char *name)
{
    const ThElement *declaration = th_find_declaration(survey->first, name);
    return declaration == survey->first ? NULL : declaration;
}

static bool is_known_beforehand(const Survey *survey, const ThSyntax *syntax)
{
    bool is_known = syntax->kind != TH_SYNTAX_NAME || (outer_declaration(survey, syntax->text) &&
                                                       !g_hash_table_contains(survey->written, syntax->text));

    for (const ThSyntax *child = syntax->first; child && is_known; child = child->next)
        is_known = is_known_beforehand(survey, child);
    return is_known;
}

/* A test may guard against a section that does not exist, and so may a range against such an element. */
static bool is_guarded(const Survey *survey, const ThNameUse *use, bool is_element)
{
    for (const ThElement *outer = use->site.element->parent; outer != survey->first->parent;
         outer = outer->parent) {
        if (outer->tag == TH_TAG_THEN || outer->tag == TH_TAG_ELSE ||
            (is_element && outer->tag != TH_TAG_GROUP))
            return true;
    }
    return g_regex_match_simple("\\b(and|or|if)\\b", th_element_get(use->site.element, use->site.attribute),
                                0, 0);
}

/* Splits a use into what the call can cut out, and the subscripts that are left for the graph. Returns NULL
 * if nothing can be cut out. */
static char *split_use(const Survey *survey, const ThNameUse *use, GString *left)
{
    g_autoptr(GString) section = g_string_new(use->syntax->text);
    bool cuts = false, leaves = false;

    for (const ThSyntax *subscript = use->syntax->first; subscript; subscript = subscript->next) {
        g_autofree char *text = text_of(use, subscript);
        bool is_known = is_known_beforehand(survey, subscript);
        g_string_append_printf(section, "%s%s", subscript == use->syntax->first ? "[" : ", ",
                               is_known ? text : ":");
        if (!is_known || subscript->kind == TH_SYNTAX_SLICE)
            g_string_append_printf(left, "%s%s", left->len == 0 ? "[" : ", ", is_known ? ":" : text);
        cuts |= is_known;
        leaves |= !is_known;
    }
    bool is_element = left->len == 0;
    if (leaves)
        g_string_append_c(left, ']');
    else
        g_string_truncate(left, 0);
    return cuts && !is_guarded(survey, use, is_element) ? g_strconcat(section->str, "]", NULL) : NULL;
}

static void keep_whole(Survey *survey, const ThSyntax *syntax)
{
    if (syntax->kind == TH_SYNTAX_NAME)
        g_hash_table_add(survey->whole, g_strdup(syntax->text));
    for (const ThSyntax *child = syntax->first; child; child = child->next)
        keep_whole(survey, child);
}

static bool judge_use(const ThNameUse *use, void *data)
{
    Survey *survey = data;
    g_autoptr(GString) left = g_string_new(NULL);
    g_autofree char *section = split_use(survey, use, left);
    const char *name = use->syntax->text, *first = g_hash_table_lookup(survey->first_sections, name);

    /* Two sections may meet, and one step must see what another has written. Only a call's cannot. */
    if (!section || (first && !g_str_equal(first, section) && !survey->is_one_call &&
                     g_hash_table_contains(survey->written, name)))
        g_hash_table_add(survey->whole, g_strdup(name));
    else if (use->writes)
        g_hash_table_add(survey->written, g_strdup(section));
    if (section && !first)
        g_hash_table_insert(survey->first_sections, g_strdup(name), g_strdup(section));
    for (const ThSyntax *subscript = use->syntax->first; subscript; subscript = subscript->next)
        keep_whole(survey, subscript);
    return false;
}

static void add_arg(Survey *survey, const char *name, const char *type, const char *shape,
                    const char *argument)
{
    ThElement *arg = th_element_new("arg");

    th_element_set(arg, "name", name);
    th_element_set(arg, "type", type ? type : "int64");
    th_element_set(arg, "shape", shape && shape[0] ? shape : NULL);
    /* An `out` would lose what the steps leave unwritten. */
    th_element_set(arg, "intent", g_hash_table_contains(survey->written, argument) ? "inout" : NULL);
    th_element_insert(survey->interface.args, arg, NULL);
    g_ptr_array_add(survey->interface.arguments, g_strdup(argument));
}

static const ThElement *arg_for(const Survey *survey, const char *argument)
{
    const ThElement *arg = survey->interface.args->first_child;

    for (guint i = 0; arg && !g_str_equal(survey->interface.arguments->pdata[i], argument); i++)
        arg = arg->next;
    return arg;
}

/* Has the call pass an extent, and adds that to a shape. */
static void add_extent(Survey *survey, const char *array, const char *argument, GString *shape)
{
    g_autofree char *stem = g_strconcat("n_", array, NULL);

    if (!arg_for(survey, argument))
        add_arg(survey, th_take_unique_name(survey->taken, stem), NULL, NULL, argument);
    g_string_append_printf(shape, "%s%s", shape->len > 0 ? ", " : "",
                           th_element_get(arg_for(survey, argument), "name"));
}

/* A reduction's part is like the section that it goes into. */
static const ThElement *find_model(const ThElement *declaration, int *rank)
{
    bool is_part = declaration->tag == TH_TAG_REDUCE;
    g_autoptr(ThParse) parse = th_parse(th_element_text_of(declaration, is_part ? "into" : "shape"),
                                        is_part ? TH_GRAMMAR_EXPRESSION : TH_GRAMMAR_SHAPE);

    *rank = parse->root && !is_part ? parse->root->n_children : 0;
    if (!is_part || !parse->root || !parse->root->first->text)
        return declaration;

    const ThElement *target = th_find_declaration(declaration->parent, parse->root->first->text);
    const ThElement *model = target ? find_model(target, rank) : declaration;
    for (const ThSyntax *subscript = parse->root->first->first; subscript; subscript = subscript->next)
        *rank -= subscript->kind != TH_SYNTAX_SLICE;
    return model;
}

static bool is_constant(const ThElement *declaration)
{
    return declaration && (th_tag_is_step(declaration->tag) ||
                           (declaration->tag == TH_TAG_ARG && !th_element_get(declaration, "shape") &&
                            !g_str_has_suffix(th_element_text_of(declaration, "intent"), "out")));
}

static void pass_whole(Survey *survey, const ThElement *declaration);

/* A shape can be kept as it is written if nothing in it may have changed since. Passes what it names. */
static bool keep_shape(Survey *survey, const ThElement *declaration)
{
    g_autoptr(GHashTable) names = th_name_set_new();
    g_autoptr(ThElement) bare = th_element_new("variable");
    const char *shape = th_element_get(declaration, "shape");

    if (!shape || g_regex_match_simple("(^|,)\\s*\\*", shape, 0, 0))
        return false;
    th_element_set(bare, "shape", shape);
    th_collect_uses(bare, names, names);

    g_autoptr(GList) list = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    for (const GList *name = list; name; name = name->next) {
        if (!is_constant(th_find_declaration(declaration, name->data)))
            return false;
    }
    for (const GList *name = list; name; name = name->next)
        pass_whole(survey, th_find_declaration(declaration, name->data));
    return true;
}

static void pass_whole(Survey *survey, const ThElement *declaration)
{
    const char *name = th_declared_name(declaration);
    if (th_element_find(survey->interface.args, TH_TAG_ARG, "name", name))
        return;

    int rank;
    const char *type = th_element_get(find_model(declaration, &rank), "type");
    bool keeps_shape = keep_shape(survey, declaration);
    g_autoptr(GString) shape = g_string_new(keeps_shape ? th_element_get(declaration, "shape") : NULL);
    for (int d = 0; d < rank && !keeps_shape; d++) {
        g_autofree char *extent = g_strdup_printf("extent(%s, %d)", name, d);
        add_extent(survey, name, extent, shape);
    }
    add_arg(survey, name, type, shape->str, name);
}

static char *length_of(const ThNameUse *use, const ThSyntax *slice, int dimension)
{
    g_autofree char *high = !slice || slice->last->kind == TH_SYNTAX_BLANK
                                ? g_strdup_printf("extent(%s, %d)", use->syntax->text, dimension)
                                : text_of(use, slice->last);
    g_autofree char *low =
        !slice || slice->first->kind == TH_SYNTAX_BLANK ? NULL : text_of(use, slice->first);

    return low ? g_strdup_printf(slice->first->kind == TH_SYNTAX_OPERATION ? "%s - (%s)" : "%s - %s", high,
                                 low)
               : g_steal_pointer(&high);
}

static void pass_section(Survey *survey, const ThNameUse *use, const ThElement *declaration,
                         const char *section)
{
    const char *array = use->syntax->text;
    int rank;
    const char *type = th_element_get(find_model(declaration, &rank), "type");
    const ThSyntax *subscript = use->syntax->first;
    g_autoptr(GString) shape = g_string_new(NULL);

    for (int d = 0; d < rank; d++, subscript = subscript ? subscript->next : NULL) {
        const ThSyntax *cut = subscript && is_known_beforehand(survey, subscript) ? subscript : NULL;
        g_autofree char *length = !cut || cut->kind == TH_SYNTAX_SLICE ? length_of(use, cut, d) : NULL;
        if (length)
            add_extent(survey, array, length, shape);
    }
    add_arg(survey,
            th_element_find(survey->interface.args, TH_TAG_ARG, "name", array)
                ? th_take_unique_name(survey->taken, array)
                : array,
            type, shape->str, section);
}

static bool pass_use(const ThNameUse *use, void *data)
{
    Survey *survey = data;
    const ThElement *declaration = outer_declaration(survey, use->syntax->text);

    if (!declaration || g_hash_table_contains(survey->whole, use->syntax->text)) {
        if (declaration)
            pass_whole(survey, declaration);
        return true;
    }
    g_autoptr(GString) left = g_string_new(NULL);
    g_autofree char *section = split_use(survey, use, left);
    if (!arg_for(survey, section))
        pass_section(survey, use, declaration, section);
    g_hash_table_insert(survey->interface.sections, text_of(use, use->syntax),
                        g_strconcat(th_element_get(arg_for(survey, section), "name"), left->str, NULL));
    return left->len > 0;
}

ThInterface th_interface_of(GPtrArray *steps)
{
    g_autoptr(GHashTable) read = th_name_set_new();
    g_autoptr(GHashTable) written = th_name_set_new();
    g_autoptr(GHashTable) whole = th_name_set_new();
    g_autoptr(GHashTable) taken = th_values_within(th_element_root(steps->pdata[0]), "name");
    g_autoptr(GHashTable) first_sections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Survey survey = {{th_element_new("program"), g_ptr_array_new_with_free_func(g_free),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)},
                     steps->pdata[0],
                     written,
                     whole,
                     taken,
                     first_sections,
                     steps->len == 1 && th_routine_of(steps->pdata[0])};

    for (guint i = 0; i < steps->len; i++)
        th_collect_uses(steps->pdata[i], read, written);
    for (guint i = 0; i < steps->len; i++)
        th_visit_uses(steps->pdata[i], judge_use, &survey);
    for (guint i = 0; i < steps->len; i++)
        th_visit_uses(steps->pdata[i], pass_use, &survey);
    return survey.interface;
}

void th_interface_clear(ThInterface *interface)
{
    th_element_free(interface->args);
    g_ptr_array_unref(interface->arguments);
    g_hash_table_unref(interface->sections);
}

typedef struct {
    ThSite site;
    const char *name;
} Replacement;

typedef struct {
    const ThInterface *interface;
    GArray *replacements;
} Rewriting;

static bool note_replacement(const ThNameUse *use, void *data)
{
    const Rewriting *rewriting = data;
    g_autofree char *text = text_of(use, use->syntax);
    Replacement replacement = {{use->site.element, use->site.attribute, use->syntax->start, use->syntax->end},
                               g_hash_table_lookup(rewriting->interface->sections, text)};

    if (replacement.name)
        g_array_append_val(rewriting->replacements, replacement);
    return !replacement.name;
}

ThElement *th_interface_copy(const ThInterface *interface, const ThElement *step)
{
    g_autoptr(GArray) replacements = g_array_new(FALSE, FALSE, sizeof(Replacement));
    ThElement *copy = th_element_copy(step);

    th_visit_uses(copy, note_replacement, &(Rewriting){interface, replacements});
    for (guint i = replacements->len; i-- > 0;) {
        Replacement next = g_array_index(replacements, Replacement, i);
        const char *old = th_element_get(next.site.element, next.site.attribute);
        g_autofree char *text =
            g_strdup_printf("%.*s%s%s", next.site.start, old, next.name, old + next.site.end);
        th_element_set((ThElement *)next.site.element, next.site.attribute, text);
    }
    return copy;
}
