/* Following pointers and values through a function's assignments, until nothing more is found. */
#include "effects/values.h"

/* A value may come round a loop, to statements before its own. */
#define PASSES 3

static GHashTable *set_of(GHashTable *sets, const void *key)
{
    GHashTable *set = g_hash_table_lookup(sets, key);

    if (!set)
        g_hash_table_insert(sets, (void *)key, set = th_memory_set_new());
    return set;
}

static void add_member(GHashTable *set, const ThMemory *memory, const char *member)
{
    ThMemory part = *memory;

    part.member = member;
    bool is_divisible =
        member[0] && !memory->member[0] && !memory->is_target && memory->kind != TH_MEMORY_LOCAL;
    g_hash_table_add(set, (void *)(is_divisible ? th_memory_intern(part) : memory));
}

void th_values_add_named(const ThValues *values, const ThGimpleName *mention, GHashTable *set)
{
    if (mention->memory)
        add_member(set, mention->memory, mention->member);
    TH_FOR_MEMORY (memory, g_hash_table_lookup(values->targets, mention->holder))
        add_member(set, memory, mention->member);
}

void th_values_add_contents(const ThValues *values, const ThMemory *memory, GHashTable *set)
{
    ThMemory target = *memory;

    if (memory->kind == TH_MEMORY_LOCAL) {
        TH_FOR_MEMORY (content, g_hash_table_lookup(values->targets, memory))
            g_hash_table_add(set, (void *)content);
        return;
    }
    /* The elements of a Fortran array are those of the whole descriptor. */
    target.member = g_str_equal(memory->member, "data") ? "" : memory->member;
    target.is_target = true;
    g_hash_table_add(set, (void *)th_memory_intern(target));
}

static void add_targets_of(const ThValues *values, const ThGimpleName *mention, GHashTable *set)
{
    g_autoptr(GHashTable) named = mention->is_access ? th_memory_set_new() : NULL;

    th_values_add_named(values, mention, named ? named : set);
    TH_FOR_MEMORY (memory, named)
        th_values_add_contents(values, memory, set);
}

void th_values_add_targets(const ThValues *values, const GArray *expression, GHashTable *set)
{
    if (th_subject_of(expression))
        add_targets_of(values, th_subject_of(expression), set);
}

void th_values_add_translated(const ThValues *values, const ThGimpleStatement *call, guint first,
                              const ThMemory *memory, GHashTable *set)
{
    if (memory->kind != TH_MEMORY_ARGUMENT) {
        g_hash_table_add(set, (void *)memory);
        return;
    }
    g_autoptr(GHashTable) given = th_memory_set_new();
    g_autoptr(GHashTable) parts = th_memory_set_new();
    if (first + (guint)memory->start < call->operands->len)
        th_values_add_targets(values, call->operands->pdata[first + (guint)memory->start], given);
    TH_FOR_MEMORY (whole, given)
        add_member(memory->is_target ? parts : set, whole, memory->member);
    TH_FOR_MEMORY (part, parts)
        th_values_add_contents(values, part, set);
}

static void add_result_targets(const ThValues *values, ThAnalyser *analyser, const ThGimpleStatement *call,
                               GHashTable *set)
{
    const ThEffects *callee = call->callee ? th_effects_of(analyser, call->callee) : NULL;
    /* It returns the elements of a descriptor, or a copy that stands for them. */
    bool packs = g_strcmp0(call->callee, "_gfortran_internal_pack") == 0;

    if (packs)
        th_values_add_translated(values, call, 0,
                                 th_memory_intern((ThMemory){TH_MEMORY_ARGUMENT, .is_target = true}), set);
    TH_FOR_MEMORY (memory, callee ? callee->returns : NULL)
        th_values_add_translated(values, call, 0, memory, set);
}

static void unite(GHashTable *set, GHashTable *more)
{
    TH_FOR_MEMORY (memory, more)
        g_hash_table_add(set, (void *)memory);
}

static void follow_pointers(ThValues *values, ThAnalyser *analyser, const ThGimpleStatement *statement)
{
    const ThGimpleName *target = th_subject_of(statement->target);
    if (!target)
        return;

    g_autoptr(GHashTable) found = th_memory_set_new();
    g_autoptr(GHashTable) holders = th_memory_set_new();
    const GArray *value = statement->kind == TH_GIMPLE_CALL ? NULL : statement->operands->pdata[0];
    if (!value)
        add_result_targets(values, analyser, statement, found);
    for (guint i = 0; value && i < (statement->kind == TH_GIMPLE_MERGE ? value->len : MIN(value->len, 1));
         i++)
        add_targets_of(values, &g_array_index(value, ThGimpleName, i), found);
    if (g_hash_table_size(found) == 0)
        return;
    if (!target->is_access) {
        unite(set_of(values->targets, target->holder), found);
        return;
    }
    /* Of a descriptor, only the pointer counts, and not the bounds. */
    th_values_add_named(values, target, holders);
    TH_FOR_MEMORY (holder, holders) {
        if (holder->kind == TH_MEMORY_LOCAL &&
            !g_strv_contains((const char *[]){"dim", "offset", "span", "dtype", NULL}, target->member))
            unite(set_of(values->targets, holder), found);
    }
}

static bool is_static_access(const ThGimpleName *mention)
{
    return mention->is_access && !mention->holder && mention->memory->kind == TH_MEMORY_STATIC;
}

/* `first` is 1 for a target, which is not read. */
static void add_origins(const ThValues *values, const GArray *expression, guint first, GHashTable *set)
{
    for (guint i = first; expression && i < expression->len; i++) {
        const ThGimpleName *mention = &g_array_index(expression, ThGimpleName, i);
        if (is_static_access(mention))
            g_hash_table_add(set, (void *)mention->memory);
        unite(set, g_hash_table_lookup(values->origins, mention->holder));
    }
}

static void follow_values(ThValues *values, const ThGimpleStatement *statement)
{
    const ThGimpleName *target = th_subject_of(statement->target);
    g_autoptr(GHashTable) origins = th_memory_set_new();

    add_origins(values, statement->target, target && (!target->holder || !target->is_access), values->used);
    for (guint i = 0; i < statement->operands->len; i++)
        add_origins(values, statement->operands->pdata[i], 0, origins);
    if (g_hash_table_size(origins) == 0)
        return;

    values->tests_static_data |= statement->kind == TH_GIMPLE_BRANCH;
    if (target && !target->is_access)
        unite(set_of(values->origins, target->holder), origins);
    if (target && !target->is_access && statement->kind != TH_GIMPLE_CALL)
        return;
    if (target && is_static_access(target) && statement->kind != TH_GIMPLE_CALL &&
        g_hash_table_remove(origins, target->memory) && !target->is_element)
        g_hash_table_add(values->updated, (void *)target->memory);
    unite(values->used, origins);
    if (statement->kind == TH_GIMPLE_RETURN || (target && target->is_access && !is_static_access(target)))
        unite(values->delivered, origins);
}

void th_values_find(ThValues *values, ThAnalyser *analyser, const ThGimpleFunction *function)
{
    *values = (ThValues){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
                         th_memory_set_new(), th_memory_set_new(), th_memory_set_new()};
    for (int pass = 0; pass < PASSES; pass++) {
        for (guint i = 0; i < function->statements->len; i++) {
            follow_pointers(values, analyser, &g_array_index(function->statements, ThGimpleStatement, i));
            follow_values(values, &g_array_index(function->statements, ThGimpleStatement, i));
        }
    }
}

void th_values_clear(ThValues *values)
{
    g_hash_table_unref(values->targets);
    g_hash_table_unref(values->origins);
    g_hash_table_unref(values->used);
    g_hash_table_unref(values->delivered);
    g_hash_table_unref(values->updated);
}
