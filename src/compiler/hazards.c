/* Keeping what a build found with its library, so that every run can warn of it. */
#include "compiler/hazards.h"

#include "compiler/stubs.h"
#include "plan/evaluate.h"

#include <glib/gi18n.h>

#define SOURCES "sources"

static const char *const effect_keys[TH_N_EFFECTS] = {"needs",  "reads",     "writes",
                                                      "caches", "hands-out", "carries"};

static void note_effects(const ThEffects *effects, const char *group, GKeyFile *notes)
{
    for (int effect = 0; effect < TH_N_EFFECTS; effect++) {
        g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
        TH_FOR_MEMORY (memory, effects->sets[effect]) {
            if (memory->kind != TH_MEMORY_ARGUMENT || effect == TH_EFFECT_WRITES)
                g_ptr_array_add(list, th_memory_to_string(memory));
        }
        if (list->len > 0)
            g_key_file_set_string_list(notes, group, effect_keys[effect], (const char *const *)list->pdata,
                                       list->len);
    }
}

static ThEffects *recall_effects(const char *group, GKeyFile *notes)
{
    ThEffects *effects = th_effects_new();

    for (int effect = 0; effect < TH_N_EFFECTS; effect++) {
        g_auto(GStrv) list = g_key_file_get_string_list(notes, group, effect_keys[effect], NULL, NULL);
        for (char **item = list; item && *item; item++) {
            if (th_memory_from_string(*item))
                g_hash_table_add(effects->sets[effect], (void *)th_memory_from_string(*item));
        }
    }
    return effects;
}

static char *key_of_arg(int arg)
{
    return g_strdup_printf("extents-%d", arg);
}

/* In the order of the graph's dimensions. C does not record an array's first extent. */
static void note_extents(const ThDefinition *definition, const char *group, GKeyFile *notes)
{
    for (guint i = 0; i < definition->parameters->len; i++) {
        const ThDefinedType *arg = &g_array_index(definition->parameters, ThDefinedType, i);
        g_autofree char *key = key_of_arg((int)i);
        int extents[TH_MAX_RANK + 1] = {-1}, rank = !definition->is_fortran;
        for (int d = 0; d < arg->inner_rank; d++)
            extents[rank++] = (int)MIN(arg->extents[d], G_MAXINT);
        if (arg->inner_rank > 0 && arg->passing == TH_BY_REFERENCE && arg->base != TH_BASE_CHARACTER)
            g_key_file_set_integer_list(notes, group, key, extents, (gsize)rank);
    }
}

static char *group_of(const ThRoutine *routine)
{
    return g_strdup_printf("routine %d", routine->number);
}

static void note_routine(const ThBuilder *builder, ThAnalyser *analyser, const ThRoutine *routine,
                         GKeyFile *notes)
{
    const ThDefinition *definition = th_definition_of(routine, builder->definitions);
    g_autofree char *name = definition ? g_strdup(definition->link_name) : th_routine_link_name(routine);
    const ThEffects *effects = th_effects_of(analyser, name);
    g_autofree char *group = group_of(routine);

    if (effects)
        note_effects(effects, group, notes);
    if (definition)
        note_extents(definition, group, notes);
    else if (!routine->module && (builder->undescribed || g_hash_table_contains(builder->functions, name)))
        g_key_file_set_boolean(notes, group, "is-unchecked", true);
}

void th_note_hazards(const ThBuilder *builder, GKeyFile *notes)
{
    g_autoptr(ThAnalyser) analyser = th_analyser_new(builder->gimple);
    g_autoptr(GPtrArray) zeroed = g_ptr_array_new();
    g_autoptr(GList) names = g_hash_table_get_keys(builder->gimple->zeroed);

    for (int i = 0; i < builder->plan->n_routines; i++) {
        if (!builder->omits[i] && th_routine_is_compiled(&builder->plan->routines[i]))
            note_routine(builder, analyser, &builder->plan->routines[i], notes);
    }
    /* A COMMON block is zeroed in every source but the one with its BLOCK DATA. */
    for (const GList *name = names; name; name = name->next) {
        if (!g_hash_table_contains(builder->gimple->initialised, name->data))
            g_ptr_array_add(zeroed, name->data);
    }
    if (zeroed->len > 0)
        g_key_file_set_string_list(notes, SOURCES, "zeroed", (const char *const *)zeroed->pdata, zeroed->len);
    if (builder->unexamined)
        g_key_file_set_string(notes, SOURCES, "unexamined", builder->unexamined->name);
}

/* Returns -1 unless it is a constant. */
static int64_t declared_extent(const ThDeclaration *arg, int d)
{
    ThEvaluator evaluator = {0};
    int64_t extent = -1;

    if (arg->shape[d])
        th_evaluate_integer(&evaluator, arg->shape[d], &extent);
    g_free(evaluator.error);
    return extent;
}

/* Every extent but the one that varies slowest sets where the elements lie. An extent of 1 is how old Fortran
 * says that any will do. */
static bool may_not_fit(const ThDeclaration *arg, const int *defined, int rank, bool is_fortran)
{
    double declared_volume = 1, defined_volume = 1;

    for (int d = 0; d < arg->rank; d++)
        declared_volume *= declared_extent(arg, d) < 0 ? INFINITY : (double)declared_extent(arg, d);
    for (int d = 0; d < rank; d++) {
        defined_volume *= MAX(defined[d], 0);
        if (rank == arg->rank && d != (is_fortran ? rank - 1 : 0) && defined[d] > 1 &&
            declared_extent(arg, d) != defined[d])
            return true;
    }
    return declared_volume < defined_volume;
}

static void warn_of_extents(const ThRoutine *routine, const ThDeclaration *arg, const char *group,
                            GKeyFile *notes, GString *warnings)
{
    g_autofree char *key = key_of_arg(arg->slot);
    gsize rank = 0;
    g_autofree int *defined = g_key_file_get_integer_list(notes, group, key, &rank, NULL);

    if (!defined || !may_not_fit(arg, defined, (int)rank, routine->language == TH_LANGUAGE_FORTRAN))
        return;
    g_autoptr(GString) shape = g_string_new(NULL);
    for (gsize d = 0; d < rank; d++)
        g_string_append_printf(shape, defined[d] < 0 ? "%s*" : "%s%d", d > 0 ? ", " : "", defined[d]);
    g_string_append_printf(
        warnings,
        _("%s:%d: warning: the code of routine '%s' takes arg '%s' with shape (%s), and would "
          "misread or overrun another; declare it with that shape\n"),
        routine->declared_in, arg->line, routine->name, arg->name, shape->str);
}

/* A scalar is the call's own copy, but an array is shared with the other calls that read it. */
static void warn_of_changed_input(const ThRoutine *routine, const ThDeclaration *arg,
                                  const ThEffects *effects, GString *warnings)
{
    bool is_written = false;

    TH_FOR_MEMORY (memory, effects->sets[TH_EFFECT_WRITES])
        is_written |= memory->kind == TH_MEMORY_ARGUMENT && memory->start == arg->slot;
    if (is_written && arg->rank > 0 && arg->intent == TH_INTENT_IN && !routine->sets_up)
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: routine '%s' may change its arg '%s', which is declared 'in'; "
              "other calls could then see the change, or not. Declare it 'inout'.\n"),
            routine->declared_in, arg->line, routine->name, arg->name);
}

static void warn_of_declaration(const ThRoutine *routine, const ThEffects *effects, const char *group,
                                GKeyFile *notes, GString *warnings)
{
    if (g_key_file_get_boolean(notes, group, "is-unchecked", NULL))
        g_string_append_printf(warnings,
                               _("%s:%d: warning: the declaration of routine '%s' cannot be held against its "
                                 "definition, of which the compiler records nothing; check it yourself\n"),
                               routine->declared_in, routine->line, routine->name);
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        if (!th_type_is_number(arg->type))
            continue;
        warn_of_extents(routine, arg, group, notes, warnings);
        warn_of_changed_input(routine, arg, effects, warnings);
    }
}

char *th_warn_of_hazards(const ThPlan *plan, GKeyFile *notes)
{
    GString *warnings = g_string_new(NULL);
    g_autofree ThEffects **effects = g_new0(ThEffects *, plan->n_routines + 1);
    g_auto(GStrv) zeroed = g_key_file_get_string_list(notes, SOURCES, "zeroed", NULL, NULL);
    g_autofree char *unexamined = g_key_file_get_string(notes, SOURCES, "unexamined", NULL);

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        g_autofree char *group = group_of(routine);
        if ((routine->called || routine->sets_up) && g_key_file_has_group(notes, group))
            warn_of_declaration(routine, effects[routine->number] = recall_effects(group, notes), group,
                                notes, warnings);
    }
    th_warn_of_shared_state(plan, effects, zeroed ? (const char *const *)zeroed : (const char *[]){NULL},
                            warnings);
    if (unexamined)
        g_string_append_printf(
            warnings,
            _("%s: warning: GCC cannot read '%s', so its routines are not searched for static "
              "data that they share\n"),
            plan->path, unexamined);
    for (int i = 0; i < plan->n_routines; i++)
        g_clear_pointer(&effects[i], th_effects_free);
    return g_string_free(warnings, FALSE);
}
