/* Keeping what a build found with its library, so that every run can warn of it. */
#include "compiler/hazards.h"

#include "compiler/linkage.h"
#include "model/document.h"
#include "plan/evaluate.h"

#include <glib/gi18n.h>

#define SOURCES "sources"
#define HAS_FIRST_VALUE "has-first-value"
#define ASSUMES_BOUNDS "assumes-bounds"

static const char *const effect_keys[TH_N_EFFECTS] = {"needs",     "reads",   "writes",  "caches",
                                                      "hands-out", "carries", "updates", "takes"};

static void note_effects(const ThEffects *effects, const char *group, GKeyFile *notes)
{
    for (int effect = 0; effect < TH_N_EFFECTS; effect++) {
        g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
        TH_FOR_MEMORY (memory, effects->sets[effect])
            g_ptr_array_add(list, th_memory_to_string(memory));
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
static void note_extents(const ThLinkage *linkage, const char *group, GKeyFile *notes)
{
    for (guint i = 0; i < linkage->parameters->len; i++) {
        const ThLinkedParameter *parameter = th_linked_parameter(linkage, i);
        const ThDefinedType *arg = parameter->defined;
        if (!arg || parameter->block >= 0)
            continue;
        g_autofree char *key = key_of_arg(parameter->slot);
        int extents[TH_MAX_RANK + 1] = {-1}, rank = !linkage->definition->is_fortran;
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

static char *key_of_static(const char *fact, int slot)
{
    return g_strdup_printf("%s-%d", fact, slot);
}

static void note_statics(const ThStatics *statics, const ThLinkage *linkage, const char *group,
                         GKeyFile *notes)
{
    for (guint i = 0; i < linkage->blocks->len; i++) {
        const ThLinkedBlock *block = &g_array_index(linkage->blocks, ThLinkedBlock, i);
        const ThBoundField *field = &g_array_index(block->fields, ThBoundField, 0);
        g_autofree char *first = key_of_static(HAS_FIRST_VALUE, (int)field->operand);
        g_autofree char *bounds = key_of_static(ASSUMES_BOUNDS, (int)field->operand);
        if (block->variable && th_first_value_of(statics, block->variable))
            g_key_file_set_boolean(notes, group, first, true);
        if (block->layout.kind == TH_BLOCK_ALLOCATABLE && !block->lower &&
            !block->layout.starts_unallocated && !th_has_stated_bounds(statics, block->variable))
            g_key_file_set_boolean(notes, group, bounds, true);
    }
}

static void note_routine(ThBuilder *builder, const ThLinkage *linkage, GHashTable *used, GKeyFile *notes)
{
    g_autoptr(ThEffects) effects = th_effects_of_call(builder, linkage);
    g_autofree char *group = group_of(linkage->routine);

    if (effects)
        note_effects(effects, group, notes);
    for (int effect = 0; effects && effect < TH_N_EFFECTS; effect++) {
        TH_FOR_MEMORY (
            memory, effect != TH_EFFECT_WRITES && effect != TH_EFFECT_CACHES ? effects->sets[effect] : NULL)
            g_hash_table_add(used, (void *)memory);
    }
    note_statics(builder->statics, linkage, group, notes);
    if (linkage->definition)
        note_extents(linkage, group, notes);
    else if (!linkage->routine->module &&
             (builder->undescribed || g_hash_table_contains(builder->functions, linkage->link_name)))
        g_key_file_set_boolean(notes, group, "is-unchecked", true);
}

/* Pairs of a memory and its args. */
static void note_possible_args(const ThStatics *statics, GHashTable *used, GKeyFile *notes)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);

    TH_FOR_MEMORY (memory, used) {
        g_autoptr(GArray) data = th_list_data(statics, memory);
        g_autoptr(GString) args = g_string_new(NULL);
        for (guint i = 0; i < data->len; i++) {
            g_autoptr(ThElement) arg = th_arg_for_datum(statics, g_array_index(data, ThDatum, i));
            for (guint k = 0; arg && k < arg->attributes->len; k++) {
                const ThAttribute *attribute = &g_array_index(arg->attributes, ThAttribute, k);
                g_string_append_printf(args, "%s %s=\"%s\"%s", k == 0 ? "<arg" : "", attribute->name,
                                       attribute->value, k + 1 == arg->attributes->len ? "\n" : "");
            }
        }
        if (args->len == 0)
            continue;
        g_ptr_array_add(list, th_memory_to_string(memory));
        g_ptr_array_add(list, g_strdup(args->str));
    }
    if (list->len > 0)
        g_key_file_set_string_list(notes, SOURCES, "args", (const char *const *)list->pdata, list->len);
}

static GHashTable *recall_possible_args(GKeyFile *notes)
{
    g_auto(GStrv) list = g_key_file_get_string_list(notes, SOURCES, "args", NULL, NULL);
    GHashTable *args = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (char **pair = list; pair && pair[0] && pair[1]; pair += 2)
        g_hash_table_insert(args, (void *)th_memory_from_string(pair[0]), g_strdup(pair[1]));
    return args;
}

void th_note_hazards(ThBuilder *builder, GKeyFile *notes)
{
    g_autoptr(GHashTable) used = th_memory_set_new();
    g_autoptr(GPtrArray) zeroed = g_ptr_array_new();
    g_autoptr(GList) names = g_hash_table_get_keys(builder->gimple->zeroed);

    for (int i = 0; i < builder->plan->n_routines; i++) {
        if (!builder->omits[i] && builder->linkages->pdata[i])
            note_routine(builder, builder->linkages->pdata[i], used, notes);
    }
    note_possible_args(builder->statics, used, notes);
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

/* Every extent but the one that varies slowest sets where the elements lie. An extent of 1 is how old Fortran
 * says that any will do. */
static bool may_not_fit(const ThDeclaration *arg, const int *defined, int rank, bool is_fortran)
{
    double declared_volume = 1, defined_volume = 1;

    for (int d = 0; d < arg->rank; d++)
        declared_volume *= th_constant_extent(arg, d) < 0 ? INFINITY : (double)th_constant_extent(arg, d);
    for (int d = 0; d < rank; d++) {
        defined_volume *= MAX(defined[d], 0);
        if (rank == arg->rank && d != (is_fortran ? rank - 1 : 0) && defined[d] > 1 &&
            th_constant_extent(arg, d) != defined[d])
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

static bool has_effect(const ThEffects *effects, ThEffect effect, const ThDeclaration *arg)
{
    bool has = false;

    TH_FOR_MEMORY (memory, effects->sets[effect])
        has |= memory->kind == TH_MEMORY_ARGUMENT && memory->start == arg->slot;
    return has;
}

static void warn_of_static_intent(const ThRoutine *routine, const ThDeclaration *arg,
                                  const ThEffects *effects, GString *warnings)
{
    if (has_effect(effects, TH_EFFECT_WRITES, arg) && !routine->sets_up)
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: routine '%s' may change its static arg '%s', which is declared 'in', so "
              "the change would be lost. Declare it 'inout'.\n"),
            routine->declared_in, arg->line, routine->name, arg->name);
    if (has_effect(effects, TH_EFFECT_NEEDS, arg))
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: routine '%s' may read its static arg '%s' before it writes it, but that is "
              "declared 'out', and has no value yet. Declare it 'inout'.\n"),
            routine->declared_in, arg->line, routine->name, arg->name);
}

static bool is_updated_in_place(const ThSection *section)
{
    const ThStep *step = section->step;

    for (int i = 0; step->kind == TH_STEP_CALL && i < step->routine->n_args; i++) {
        if (step->routine->args[i].intent == TH_INTENT_INOUT && step->arguments[i]->section == section)
            return true;
    }
    return false;
}

/* Whether it has only the 0 that it starts with, and what calls make of that. */
static bool is_never_set(const ThPlan *plan, const ThDeclaration *variable)
{
    bool is_input = variable->depth == 0 && variable->intent != TH_INTENT_OUT &&
                    (variable->is_result || variable->intent == TH_INTENT_IN);
    bool is = !variable->init && !is_input;

    for (guint i = 0; is && i < plan->sections->len; i++) {
        const ThSection *section = plan->sections->pdata[i];
        is = section->variable != variable || !section->writes || is_updated_in_place(section);
    }
    return is;
}

static const ThDeclaration *find_unset_variable(const ThPlan *plan, const ThRoutine *routine, int slot)
{
    for (guint i = 0; i < plan->steps->len; i++) {
        const ThStep *step = plan->steps->pdata[i];
        const ThExpr *given =
            step->kind == TH_STEP_CALL && step->routine == routine ? step->arguments[slot] : NULL;
        /* A logical is compared with 0. */
        given = given && given->op == TH_OP_NOT_EQUAL ? given->left : given;
        if (given && given->op == TH_OP_SECTION && is_never_set(plan, given->section->variable))
            return given->section->variable;
    }
    return NULL;
}

static void warn_of_static_start(const ThPlan *plan, const ThRoutine *routine, const ThDeclaration *arg,
                                 GKeyFile *notes, GString *warnings)
{
    g_autofree char *group = group_of(routine);
    g_autofree char *first = key_of_static(HAS_FIRST_VALUE, arg->slot);
    g_autofree char *bounds = key_of_static(ASSUMES_BOUNDS, arg->slot);
    const ThDeclaration *unset =
        arg->intent != TH_INTENT_OUT && g_key_file_get_boolean(notes, group, first, NULL)
            ? find_unset_variable(plan, routine, arg->slot)
            : NULL;

    if (unset)
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: the source gives '%s' a first value, but routine '%s' gets '%s' for it, "
              "which starts as 0. Give that variable an 'init'.\n"),
            routine->declared_in, arg->line, arg->binding.static_name, routine->name, unset->name);
    if (g_key_file_get_boolean(notes, group, bounds, NULL))
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: no source has an ALLOCATE statement with the bounds of '%s', so it is "
              "allocated from 1. Declare its lower bounds, as in lower=\"1\".\n"),
            routine->declared_in, arg->line, arg->binding.static_name);
}

/* A scalar is the call's own copy, but an array is shared with the other calls that read it. */
static void warn_of_changed_input(const ThRoutine *routine, const ThDeclaration *arg,
                                  const ThEffects *effects, GString *warnings)
{
    if (has_effect(effects, TH_EFFECT_WRITES, arg) && arg->rank > 0 && arg->intent == TH_INTENT_IN &&
        !routine->sets_up)
        g_string_append_printf(
            warnings,
            _("%s:%d: warning: routine '%s' may change its arg '%s', which is declared 'in'; "
              "other calls could then see the change, or not. Declare it 'inout'.\n"),
            routine->declared_in, arg->line, routine->name, arg->name);
}

static void warn_of_declaration(const ThPlan *plan, const ThRoutine *routine, const ThEffects *effects,
                                const char *group, GKeyFile *notes, GString *warnings)
{
    if (g_key_file_get_boolean(notes, group, "is-unchecked", NULL))
        g_string_append_printf(warnings,
                               _("%s:%d: warning: the declaration of routine '%s' cannot be held against its "
                                 "definition, of which the compiler records nothing; check it yourself\n"),
                               routine->declared_in, routine->line, routine->name);
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        if (arg->binding.static_name) {
            warn_of_static_intent(routine, arg, effects, warnings);
            warn_of_static_start(plan, routine, arg, notes, warnings);
        }
        if (!th_type_is_number(arg->type) || arg->binding.static_name)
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
            warn_of_declaration(plan, routine, effects[routine->number] = recall_effects(group, notes), group,
                                notes, warnings);
    }
    g_autoptr(GHashTable) args = recall_possible_args(notes);
    th_warn_of_shared_state(plan, effects, zeroed ? (const char *const *)zeroed : (const char *[]){NULL},
                            args, warnings);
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
