/* Giving each routine an arg for the static data that it, or anything that it calls, needs or leaves behind.
 */
#include "compiler/linkage.h"
#include "editing/names.h"
#include "import/source-facts.h"
#include "language/check.h"
#include "language/lexer.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>

typedef struct {
    ThDatum datum;
    bool is_needed, is_read, is_written, is_filled;
    bool is_handed_out; /* To code that is not at hand, which may write it. */
} Use;

typedef struct {
    ThSourceFacts *facts;
    const ThStatics *statics;
    ThAnalyser *analyser;
    GHashTable *written; /* By any function. */
    GHashTable *uses;    /* From a routine's element to a GArray of Use. */
} Survey;

static ThElement *add_static_arg(ThElement *routine, const ThElement *model, ThIntent intent)
{
    ThElement *arg = th_import_add_arg(routine, th_element_get(model, "name"), th_element_get(model, "type"),
                                       th_element_get(model, "shape"), intent);

    th_element_set(arg, "static", th_element_get(model, "static"));
    return arg;
}

const char *th_import_static_bound(ThSourceFacts *facts, ThElement *routine, const ThStatic *variable)
{
    bool is_integer = variable->type.base == TH_BASE_INTEGER && variable->type.inner_rank == 0;
    g_autoptr(ThElement) model =
        is_integer
            ? th_arg_for_datum(facts->builder->statics, (ThDatum){variable, th_field_at(&variable->type, 0)})
            : NULL;
    const ThElement *arg =
        model ? th_element_find(routine, TH_TAG_ARG, "static", th_element_get(model, "static")) : NULL;

    if (model && !arg)
        arg = add_static_arg(routine, model, TH_INTENT_IN);
    return arg && !th_element_get(arg, "intent") ? th_element_get(arg, "name") : NULL;
}

static const ThDefinition *definition_of(const Survey *survey, const ThElement *element)
{
    ThRoutine routine = {.language = th_routine_language(element),
                         .symbol = th_routine_symbol(element),
                         .module = th_element_get(element, "module")};

    return th_definition_of(survey->facts->builder, &routine);
}

static const ThEffects *effects_of(const Survey *survey, const ThElement *element)
{
    const ThDefinition *definition = definition_of(survey, element);
    return definition ? th_effects_of(survey->analyser, definition->link_name) : NULL;
}

/* What nothing writes is as good as a constant, if it has its values from the start or no other source can
 * reach it. */
static bool is_state(const Survey *survey, const ThMemory *memory)
{
    bool is_settled = g_hash_table_contains(survey->facts->builder->gimple->initialised, memory->name) ||
                      strchr(memory->name, '@');

    return memory->kind != TH_MEMORY_ARGUMENT && !strstr(memory->name, "___vtab_") &&
           !strstr(memory->name, "___def_init_") &&
           (!is_settled || th_memory_find_overlap(survey->written, memory));
}

static Use *find_use(const GArray *uses, ThDatum datum)
{
    for (guint i = 0; i < uses->len; i++) {
        Use *use = &g_array_index(uses, Use, i);
        if (use->datum.variable == datum.variable && use->datum.field == datum.field)
            return use;
    }
    return NULL;
}

static bool is_array(ThDatum datum)
{
    return datum.variable->type.inner_rank + datum.field->rank > 0 || datum.variable->type.is_pointer;
}

/* The analysis takes an array as filled once an element is written. That is trusted only of a saved local,
 * which is most often scratch space. */
static void note_uses(const Survey *survey, GArray *uses, const ThEffects *effects, ThEffect effect)
{
    TH_FOR_MEMORY (memory, effects->sets[effect]) {
        g_autoptr(GArray) data = is_state(survey, memory) ? th_list_data(survey->statics, memory) : NULL;
        for (guint i = 0; data && i < data->len; i++) {
            ThDatum datum = g_array_index(data, ThDatum, i);
            bool is_element = th_touches_value(datum, memory, effect == TH_EFFECT_WRITES);
            if (!find_use(uses, datum))
                g_array_append_vals(uses, &(Use){datum}, 1);
            Use *use = find_use(uses, datum);
            use->is_read |= effect != TH_EFFECT_WRITES && is_element;
            use->is_written |= effect == TH_EFFECT_WRITES && is_element;
            use->is_handed_out |= effect == TH_EFFECT_HANDS_OUT && is_element;
            use->is_filled |= data->len == 1 && th_memory_find_overlap(effects->fills, memory);
            use->is_needed |=
                is_element && (effect == TH_EFFECT_NEEDS || effect >= TH_EFFECT_HANDS_OUT ||
                               (effect == TH_EFFECT_READS && is_array(datum) && !datum.variable->is_local));
        }
    }
}

static int compare_uses(const void *a, const void *b)
{
    const ThDatum *one = &((const Use *)a)->datum, *other = &((const Use *)b)->datum;
    int order = g_strcmp0(one->variable->scope, other->variable->scope);

    if (order == 0 && one->variable->is_common)
        order = (one->variable->offset > other->variable->offset) -
                (one->variable->offset < other->variable->offset);
    order = order != 0 ? order : one->variable->line - other->variable->line;
    order = order != 0 ? order : strcmp(one->variable->name, other->variable->name);
    return order != 0 ? order : (one->field > other->field) - (one->field < other->field);
}

static GArray *list_uses(const Survey *survey, const ThEffects *effects)
{
    static const ThEffect counted[] = {TH_EFFECT_NEEDS, TH_EFFECT_READS, TH_EFFECT_WRITES,
                                       TH_EFFECT_HANDS_OUT, TH_EFFECT_UPDATES};
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(Use));

    for (size_t i = 0; effects && i < G_N_ELEMENTS(counted); i++)
        note_uses(survey, uses, effects, counted[i]);
    for (guint i = uses->len; i-- > 0;) {
        Use *use = &g_array_index(uses, Use, i);
        const ThStatic *variable = use->datum.variable;
        bool is_scratch =
            variable->is_local && variable->unit && !use->is_needed && !strstr(variable->symbol, "_MOD_");
        if (is_scratch || (!use->is_written && !use->is_needed && !variable->type.is_allocatable))
            g_array_remove_index(uses, i);
    }
    g_array_sort(uses, compare_uses);
    return uses;
}

/* Calls need not pass a result that no routine that is imported needs. */
static bool is_its_own(const Survey *survey, const ThElement *routine, const Use *use)
{
    bool is = use->is_written && !use->is_needed;
    GHashTableIter each;
    void *other, *uses;

    for (g_hash_table_iter_init(&each, survey->uses); is && g_hash_table_iter_next(&each, &other, &uses);) {
        const Use *its = other != routine ? find_use(uses, use->datum) : NULL;
        is = !its || !its->is_needed;
    }
    return is;
}

static ThIntent intent_of(const Survey *survey, const ThEffects *effects, const Use *use, bool *is_guess)
{
    bool is_made = th_is_allocated_by(survey->statics, use->datum.variable, effects->sets[TH_EFFECT_WRITES]);
    ThMemory memory = th_memory_of_datum(use->datum);

    /* An assignment may allocate it, or may leave it as it was. */
    *is_guess =
        !is_made && !use->is_read && th_is_resized_by(use->datum.variable, effects->sets[TH_EFFECT_WRITES]);
    if ((is_made || *is_guess) &&
        !th_memory_find_overlap(effects->sets[TH_EFFECT_NEEDS], th_memory_intern(memory)) &&
        !th_memory_find_overlap(effects->sets[TH_EFFECT_UPDATES], th_memory_intern(memory)))
        return TH_INTENT_OUT;
    /* The analysis may miss that a value is needed, but not that it is read. */
    ThUse found = {use->is_read, use->is_written || use->is_handed_out, use->is_filled};
    bool has_parts = is_array(use->datum) || use->datum.field->base >= TH_BASE_COMPLEX;
    ThIntent intent = th_guess_intent(found, has_parts);
    *is_guess = found.is_written && !(use->is_needed && use->is_written);
    return intent;
}

typedef struct {
    const Survey *survey;
    ThElement *routine;
    const char *module;
} BoundScope;

/* A ThBoundNamer. A variable that the bound's procedure has by USE is sought among all modules. */
static char *name_in_lower_bound(const char *word, int *rank, void *data)
{
    const BoundScope *scope = data;
    const char *name = strchr(word, ':') ? strchr(word, ':') + 1 : word;
    g_autofree char *own = g_strconcat(scope->module, "/", name, NULL);
    g_autofree char *as_written = g_strdelimit(g_strdup(word), ":", '/');
    const ThStatic *rival;
    const ThStatic *variable =
        g_str_equal(own, as_written) ? th_find_static(scope->survey->statics, own, "", NULL, &rival) : NULL;

    return variable ? g_strdup(th_import_static_bound(scope->survey->facts, scope->routine, variable)) : NULL;
}

/* The build finds lower bounds that are constants for itself. */
static void add_lower_bounds(const Survey *survey, ThElement *arg, ThDatum datum)
{
    const ThStatic *variable = datum.variable;
    const ThAllocation *allocation = NULL;
    g_autoptr(GString) lower = g_string_new(NULL);
    bool is_constant = true, is_guess = false;
    guint n_allocations = 0;

    for (guint i = 0; i < survey->statics->allocations->len; i++) {
        const ThAllocation *candidate = survey->statics->allocations->pdata[i];
        n_allocations += th_allocates(candidate, variable) && candidate->lower[0];
        allocation = th_allocates(candidate, variable) && candidate->lower[0] ? candidate : allocation;
    }
    for (int d = 0; d < variable->type.inner_rank; d++)
        is_constant &= th_static_lower_bound(survey->statics, variable, d, &(int64_t){0});
    if ((is_constant && allocation) || g_strcmp0(th_element_get(arg, "intent"), "out") == 0)
        return;
    for (int d = 0; d < variable->type.inner_rank + datum.field->rank; d++) {
        BoundScope scope = {survey, arg->parent, variable->scope};
        g_autofree char *bound = allocation && d < variable->type.inner_rank && allocation->lower[d]
                                     ? th_fortran_bound(allocation->lower[d], name_in_lower_bound, &scope)
                                     : g_strdup("1");
        bool is_known = bound && !g_regex_match_simple("\\w\\(|%", bound, 0, 0);
        is_guess |= !is_known;
        g_string_append_printf(lower, "%s%s", d > 0 ? ", " : "", is_known ? bound : "1");
    }
    th_element_set(arg, "lower", lower->str);
    th_mark_guess(arg, "lower", is_guess || n_allocations != 1);
}

/* A shape can name only what is not written. */
static void forget_shapes_with(ThElement *routine, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("[^,\\s][^,]*\\b%s\\b[^,]*|\\b%s\\b[^,]*", name, name);
    g_autoptr(GRegex) extent = g_regex_new(pattern, 0, 0, NULL);

    TH_FOR_CHILDREN (arg, routine) {
        const char *shape = th_element_text_of(arg, "shape");
        g_autofree char *vague = g_regex_replace_literal(extent, shape, -1, 0, "*", 0, NULL);
        if (g_str_equal(vague, shape))
            continue;
        th_element_set(arg, "shape", vague);
        th_mark_guess(arg, "shape", true);
    }
}

static void describe_first_value(ThElement *arg, const char *value)
{
    ThElement *description = th_element_new("description");

    description->text =
        value[0] ? g_strdup_printf(_("In the source it starts as %s, and so should its variable."), value)
                 : g_strdup(_("The source gives it first values, which its variable needs too."));
    th_element_insert(arg, description, NULL);
}

/* Returns NULL if no arg can stand for it. */
static ThElement *add_use(const Survey *survey, ThElement *routine, const ThEffects *effects, const Use *use)
{
    const ThStatic *variable = use->datum.variable;
    g_autoptr(ThElement) model = th_arg_for_datum(survey->statics, use->datum);
    bool is_guess = false;
    ThIntent intent = intent_of(survey, effects, use, &is_guess);

    if (!model || th_element_count(routine, TH_TAG_ARG) >= TH_MAX_ARGUMENTS ||
        (use->datum.field->base == TH_BASE_CHARACTER && th_routine_language(routine) != TH_LANGUAGE_FORTRAN))
        return NULL;
    ThElement *arg = th_element_find(routine, TH_TAG_ARG, "static", th_element_get(model, "static"));
    if (arg && intent != TH_INTENT_IN) {
        forget_shapes_with(routine, th_element_get(arg, "name"));
        th_element_set(arg, "intent", th_intent_names[TH_INTENT_INOUT]);
    }
    /* They are all in one order, so that routines that share them list them alike. */
    if (arg) {
        th_element_unlink(arg);
        th_element_insert(routine, arg, NULL);
        return arg;
    }
    arg = add_static_arg(routine, model, intent);
    th_element_set(arg, "optional", is_its_own(survey, routine, use) ? "true" : NULL);
    th_import_set_length(arg, use->datum.field->size);
    th_mark_guess(arg, "shape", variable->type.is_pointer);
    th_mark_guess(arg, "intent", is_guess);
    if (intent != TH_INTENT_OUT && th_first_value_of(survey->statics, variable))
        describe_first_value(arg, th_first_value_of(survey->statics, variable));
    return arg;
}

/* To Fortran and to GCC, a routine that only reads static data is pure. But a pure call runs ahead of the one
 * that writes them, unless they are its args. */
static void review_purity(const Survey *survey, ThElement *routine, const ThEffects *effects,
                          const GArray *bound)
{
    TH_FOR_MEMORY (memory, th_element_get(routine, "pure") ? effects->sets[TH_EFFECT_READS] : NULL) {
        if (!is_state(survey, memory) || th_data_cover(survey->statics, bound, memory) ||
            !th_element_get(routine, "pure"))
            continue;
        g_autofree char *name = th_memory_describe(memory);
        g_string_append_printf(
            survey->facts->import->omissions,
            _("'%s' is not declared pure, since it reads %s; it may be, if only a setup writes that\n"),
            th_routine_symbol(routine), name);
        th_element_set(routine, "pure", NULL);
    }
}

/* GCC's optimiser takes a scalar to be written if it is passed to another source's routine. This sees into
 * that. */
static void review_intents(const Survey *survey, ThElement *routine, const ThEffects *effects)
{
    const ThDefinition *definition = definition_of(survey, routine);

    for (guint i = 0; definition->is_fortran && i < definition->parameters->len; i++) {
        const char *name = th_parameter_at(definition, i)->name;
        ThElement *arg = name ? th_element_find(routine, TH_TAG_ARG, "name", name) : NULL;
        const ThMemory *memory = th_memory_intern(
            (ThMemory){TH_MEMORY_ARGUMENT, .start = (int)i + th_count_hidden_results(definition)});
        if (arg && g_str_equal(th_element_text_of(arg, "guessed"), "intent") &&
            !th_element_get(arg, "shape") && !th_element_get(arg, "member") &&
            !th_memory_find_overlap(effects->sets[TH_EFFECT_WRITES], memory) &&
            !th_memory_find_overlap(effects->sets[TH_EFFECT_HANDS_OUT], memory))
            th_element_set(arg, "intent", NULL);
    }
}

static void add_static_args(const Survey *survey, ThElement *routine, const GArray *uses)
{
    const ThEffects *effects = effects_of(survey, routine);
    g_autoptr(GArray) bound = g_array_new(FALSE, FALSE, sizeof(ThDatum));
    g_autoptr(GPtrArray) args = g_ptr_array_new();

    for (guint i = 0; i < uses->len; i++) {
        const Use *use = &g_array_index(uses, Use, i);
        ThElement *arg = add_use(survey, routine, effects, use);
        const char *fault = th_static_fault(use->datum.variable);
        if (arg) {
            g_array_append_val(bound, use->datum);
            g_ptr_array_add(args, arg);
        } else if (use->datum.field == th_field_at(&use->datum.variable->type, 0)) {
            g_string_append_printf(survey->facts->import->omissions, _("%s: '%s' has no arg for '%s': %s\n"),
                                   use->datum.variable->file, th_routine_symbol(routine),
                                   use->datum.variable->name,
                                   fault ? fault : _("it would pass a limit on args"));
        }
    }
    for (guint i = 0; i < args->len; i++) {
        if (g_array_index(bound, ThDatum, i).variable->type.is_allocatable)
            add_lower_bounds(survey, args->pdata[i], g_array_index(bound, ThDatum, i));
    }
    if (!effects)
        return;
    review_purity(survey, routine, effects, bound);
    review_intents(survey, routine, effects);
}

static GHashTable *find_all_writes(ThAnalyser *analyser, const ThGimple *gimple)
{
    g_autoptr(GList) names = g_hash_table_get_keys(gimple->functions);
    GHashTable *written = th_memory_set_new();

    for (const GList *name = names; name; name = name->next) {
        TH_FOR_MEMORY (memory, th_effects_of(analyser, name->data)->sets[TH_EFFECT_WRITES])
            g_hash_table_add(written, (void *)memory);
    }
    return written;
}

void th_import_static_data(ThSourceFacts *facts)
{
    ThAnalyser *analyser = th_builder_analyser(facts->builder);
    g_autoptr(GHashTable) written = find_all_writes(analyser, facts->builder->gimple);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Survey survey = {facts, facts->builder->statics, analyser, written, uses};

    for (int i = 0; i < 2; i++) {
        TH_FOR_CHILDREN (routine, i == 0 ? facts->import->additions : facts->program) {
            bool is_renewed = i == 1 && th_find_imported(facts->import->additions, th_routine_symbol(routine),
                                                         th_element_get(routine, "module"));
            if (routine->tag == TH_TAG_ROUTINE && !is_renewed)
                g_hash_table_insert(uses, routine, list_uses(&survey, effects_of(&survey, routine)));
        }
    }
    TH_FOR_CHILDREN (routine, facts->import->additions) {
        if (routine->tag == TH_TAG_ROUTINE)
            add_static_args(&survey, routine, g_hash_table_lookup(uses, routine));
    }
}
