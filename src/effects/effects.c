/* A function's statements are walked in order, with the set of what has been written on every path so far.
 * A read of anything else needs a value from before the call. So that scratch arrays need none, a write to
 * one element counts for the whole array, and a loop counts as having run: its blocks are taken as one. */
#include "effects/effects.h"

#include "effects/libraries.h"
#include "effects/values.h"

struct ThAnalyser {
    const ThGimple *gimple;
    GHashTable *effects; /* By function. */
};

typedef struct {
    ThAnalyser *analyser;
    const ThGimpleFunction *function;
    ThValues values;
    ThEffects *effects;
    GHashTable *written;
    bool reads_input;
} Walk;

ThEffects *th_effects_new(void)
{
    ThEffects *effects = g_new(ThEffects, 1);

    for (int effect = 0; effect < TH_N_EFFECTS; effect++)
        effects->sets[effect] = th_memory_set_new();
    effects->fills = th_memory_set_new();
    effects->returns = th_memory_set_new();
    return effects;
}

void th_effects_free(ThEffects *effects)
{
    for (int effect = 0; effect < TH_N_EFFECTS; effect++)
        g_hash_table_unref(effects->sets[effect]);
    g_hash_table_unref(effects->fills);
    g_hash_table_unref(effects->returns);
    g_free(effects);
}

const ThMemory *th_memory_find_overlap(GHashTable *set, const ThMemory *memory)
{
    if (g_hash_table_contains(set, memory))
        return memory;
    TH_FOR_MEMORY (other, set) {
        if (th_memory_overlaps(other, memory))
            return other;
    }
    return NULL;
}

static void note(Walk *walk, ThEffect effect, const ThMemory *memory)
{
    bool is_moot = (effect == TH_EFFECT_NEEDS || effect >= TH_EFFECT_HANDS_OUT) &&
                   !g_hash_table_contains(walk->effects->sets[effect], memory) &&
                   th_memory_find_overlap(walk->written, memory);

    if (memory->kind != TH_MEMORY_LOCAL && !is_moot)
        g_hash_table_add(walk->effects->sets[effect], (void *)memory);
}

static void note_read(Walk *walk, const ThMemory *memory)
{
    note(walk, TH_EFFECT_READS, memory);
    note(walk, TH_EFFECT_NEEDS, memory);
}

/* An array that is filled under a test, as of its size, is likely to be used only under that test. */
static void note_filled(Walk *walk, const ThMemory *memory, bool is_element)
{
    if (memory->kind == TH_MEMORY_LOCAL)
        return;
    g_hash_table_add(walk->written, (void *)memory);
    if (is_element && memory->kind <= TH_MEMORY_ARGUMENT)
        g_hash_table_add(walk->effects->fills, (void *)memory);
}

/* A function that tests static data may be making a table once, for whoever calls it. The code that ENTRY
 * statements share is not, since it is called in different ways. */
static void note_write(Walk *walk, const ThMemory *memory, bool is_element)
{
    ThMemory write = *memory;
    bool may_be_cache = (walk->values.tests_static_data || is_element || memory->kind != TH_MEMORY_STATIC) &&
                        !g_str_has_prefix(walk->function->name, "master.");

    write.writer = memory->kind != TH_MEMORY_ARGUMENT ? walk->function->name : NULL;
    note(walk, TH_EFFECT_WRITES, th_memory_intern(write));
    if (may_be_cache && write.writer)
        note(walk, TH_EFFECT_CACHES, th_memory_intern(write));
}

static void load(Walk *walk, const GArray *expression)
{
    const ThGimpleName *mention = th_subject_of(expression);
    if (!mention || !mention->is_access)
        return;

    g_autoptr(GHashTable) named = th_memory_set_new();
    th_values_add_named(&walk->values, mention, named);
    TH_FOR_MEMORY (memory, named) {
        bool is_used = mention->holder || g_hash_table_contains(walk->values.used, memory);
        if (is_used)
            note_read(walk, memory);
        if (!is_used || g_hash_table_contains(walk->values.updated, memory))
            note(walk, TH_EFFECT_UPDATES, memory);
    }
}

static void store(Walk *walk, const GArray *expression)
{
    const ThGimpleName *mention = th_subject_of(expression);
    if (!mention || !mention->is_access)
        return;

    g_autoptr(GHashTable) named = th_memory_set_new();
    th_values_add_named(&walk->values, mention, named);
    TH_FOR_MEMORY (memory, named) {
        /* Two arrays that take turns behind one pointer are not both written. */
        if (memory->kind != TH_MEMORY_ARGUMENT || g_hash_table_size(named) == 1)
            note_write(walk, memory, mention->is_element);
        note_filled(walk, memory, mention->is_element);
    }
}

static void take_effect(Walk *walk, ThEffect effect, const ThMemory *own, const ThMemory *callees)
{
    if (effect == TH_EFFECT_WRITES && callees->kind == TH_MEMORY_ARGUMENT) {
        note_write(walk, own, true);
        return;
    }
    note(walk, effect, own);
    if (effect == TH_EFFECT_WRITES && walk->values.tests_static_data)
        note(walk, TH_EFFECT_CACHES, own);
}

static void call_function(Walk *walk, const ThGimpleStatement *call, guint first, const ThEffects *callee)
{
    g_autoptr(GHashTable) own = th_memory_set_new();

    for (int effect = 0; effect < TH_N_EFFECTS; effect++) {
        TH_FOR_MEMORY (memory, callee->sets[effect]) {
            g_hash_table_remove_all(own);
            th_values_add_translated(&walk->values, call, first, memory, own);
            TH_FOR_MEMORY (translated, own) {
                if (translated->kind != TH_MEMORY_ARGUMENT || g_hash_table_size(own) == 1)
                    take_effect(walk, (ThEffect)effect, translated, memory);
            }
        }
    }
    g_hash_table_remove_all(own);
    TH_FOR_MEMORY (memory, callee->fills)
        th_values_add_translated(&walk->values, call, first, memory, own);
    TH_FOR_MEMORY (memory, own)
        note_filled(walk, memory, true);
}

static void use_in_library(Walk *walk, char use, const ThMemory *memory)
{
    if (use == 'r') {
        note_read(walk, memory);
        return;
    }
    if (use == 'w') {
        note_write(walk, memory, true);
    } else {
        note(walk, TH_EFFECT_HANDS_OUT, memory);
        note(walk, TH_EFFECT_READS, memory);
    }
    note_filled(walk, memory, true);
}

static void pass_to_library(Walk *walk, const GArray *argument, char use)
{
    g_autoptr(GHashTable) given = th_memory_set_new();
    g_autoptr(GHashTable) contents = th_memory_set_new();

    th_values_add_targets(&walk->values, argument, given);
    TH_FOR_MEMORY (memory, given) {
        if (!g_ascii_islower(use))
            th_values_add_contents(&walk->values, memory, contents);
        use_in_library(walk, g_ascii_isupper(use) ? 'r' : use, memory);
    }
    TH_FOR_MEMORY (memory, contents)
        use_in_library(walk, g_ascii_tolower(use), memory);
}

static void call_library(Walk *walk, const ThGimpleStatement *call)
{
    ThLibraryEffect effect = th_library_effect(call, walk->reads_input);
    size_t last = strlen(effect.arguments) - 1;

    /* What it reads comes first, since it may be what it writes. */
    for (guint i = call->operands->len; i-- > 0;) {
        if (effect.arguments[MIN(i, last)] != '-')
            pass_to_library(walk, call->operands->pdata[i], effect.arguments[MIN(i, last)]);
    }
    if (effect.reads_state)
        note_read(walk, effect.state);
    if (effect.writes_state) {
        note_write(walk, effect.state, false);
        note_filled(walk, effect.state, false);
    }
}

/* A function whose address is taken counts as called there. OpenMP calls it with the arg after it. */
static void call_by_address(Walk *walk, const ThGimpleStatement *statement, guint operand)
{
    const ThGimpleName *mention = th_subject_of(statement->operands->pdata[operand]);
    const ThEffects *callee = mention && !mention->holder && mention->memory->kind == TH_MEMORY_STATIC
                                  ? th_effects_of(walk->analyser, mention->memory->name)
                                  : NULL;
    bool is_outlined = statement->callee && strstr(statement->callee, "GOMP_");

    if (callee)
        call_function(walk, statement, is_outlined ? operand + 1 : statement->operands->len, callee);
}

static void walk_statement(Walk *walk, const ThGimpleStatement *statement)
{
    const ThEffects *callee = statement->callee ? th_effects_of(walk->analyser, statement->callee) : NULL;

    for (guint i = 0; i < statement->operands->len; i++) {
        load(walk, statement->operands->pdata[i]);
        call_by_address(walk, statement, i);
    }
    if (callee)
        call_function(walk, statement, 0, callee);
    else if (statement->kind == TH_GIMPLE_CALL)
        call_library(walk, statement);
    else if (statement->kind == TH_GIMPLE_RETURN)
        th_values_add_targets(&walk->values, statement->operands->pdata[0], walk->effects->returns);
    store(walk, statement->target);
}

/* By block, and for the exit: the first block of the outermost loop that it is in, or else itself. */
static int *find_regions(const ThGimpleFunction *function)
{
    int *regions = g_new(int, function->n_blocks + 1);

    for (int block = 0; block <= function->n_blocks; block++)
        regions[block] = block;
    for (guint i = 0; i < function->edges->len; i++) {
        ThGimpleEdge edge = g_array_index(function->edges, ThGimpleEdge, i);
        for (int block = edge.to; block <= edge.from; block++)
            regions[block] = MIN(regions[block], edge.to);
    }
    for (int block = 0; block <= function->n_blocks; block++)
        regions[block] = regions[regions[block]];
    return regions;
}

static gboolean is_not_in(void *memory, void *unused, void *set)
{
    return !g_hash_table_contains(set, memory);
}

/* `entries` goes by region: what is written on every path to it so far, or NULL if there is no path yet. */
static void pass_on(GHashTable *written, GHashTable **entry)
{
    if (*entry) {
        g_hash_table_foreach_remove(*entry, is_not_in, written);
        return;
    }
    *entry = th_memory_set_new();
    TH_FOR_MEMORY (memory, written)
        g_hash_table_add(*entry, (void *)memory);
}

/* Returns what is written on every path to the exit. */
static GHashTable *walk_regions(Walk *walk)
{
    const ThGimpleFunction *function = walk->function;
    g_autofree int *regions = find_regions(function);
    g_autofree GHashTable **entries = g_new0(GHashTable *, function->n_blocks + 1);
    guint statement = 0, edge = 0;

    for (int region = 0; region < function->n_blocks; region++) {
        if (regions[region] != region)
            continue;
        g_autoptr(GHashTable) written = walk->written =
            entries[region] ? entries[region] : th_memory_set_new();
        for (; statement < function->statements->len &&
               regions[g_array_index(function->statements, ThGimpleStatement, statement).block] == region;
             statement++)
            walk_statement(walk, &g_array_index(function->statements, ThGimpleStatement, statement));
        for (; edge < function->edges->len &&
               regions[g_array_index(function->edges, ThGimpleEdge, edge).from] == region;
             edge++) {
            int next = regions[g_array_index(function->edges, ThGimpleEdge, edge).to];
            if (next > region)
                pass_on(written, &entries[next]);
        }
    }
    return entries[function->n_blocks];
}

static gboolean is_local(void *memory, void *unused, void *also_unused)
{
    return ((const ThMemory *)memory)->kind == TH_MEMORY_LOCAL;
}

static void analyse(ThAnalyser *analyser, const ThGimpleFunction *function, ThEffects *effects)
{
    Walk walk = {analyser, function, .effects = effects};

    for (guint i = 0; i < function->statements->len; i++)
        walk.reads_input |= g_strcmp0(g_array_index(function->statements, ThGimpleStatement, i).callee,
                                      "_gfortran_st_read") == 0;
    th_values_find(&walk.values, analyser, function);
    g_autoptr(GHashTable) always_written = walk_regions(&walk);
    TH_FOR_MEMORY (memory, always_written) {
        g_hash_table_add(effects->fills, (void *)memory);
        if (g_hash_table_contains(walk.values.updated, memory) &&
            g_hash_table_contains(walk.values.delivered, memory) &&
            g_hash_table_contains(effects->sets[TH_EFFECT_NEEDS], memory))
            g_hash_table_add(effects->sets[TH_EFFECT_CARRIES], (void *)memory);
    }
    g_hash_table_foreach_remove(effects->returns, is_local, NULL);
    th_values_clear(&walk.values);
}

/* A call that leads back to a function in hand is taken to add nothing. */
const ThEffects *th_effects_of(ThAnalyser *analyser, const char *name)
{
    const ThGimpleFunction *function =
        g_hash_table_lookup(analyser->gimple->functions, g_intern_string(name));
    ThEffects *effects = function ? g_hash_table_lookup(analyser->effects, function) : NULL;

    if (effects || !function)
        return effects;
    g_hash_table_insert(analyser->effects, (void *)function, th_effects_new());
    analyse(analyser, function, effects = th_effects_new());
    g_hash_table_insert(analyser->effects, (void *)function, effects);
    return effects;
}

ThAnalyser *th_analyser_new(const ThGimple *gimple)
{
    ThAnalyser *analyser = g_new(ThAnalyser, 1);

    *analyser =
        (ThAnalyser){gimple, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)th_effects_free)};
    return analyser;
}

void th_analyser_free(ThAnalyser *analyser)
{
    g_hash_table_unref(analyser->effects);
    g_free(analyser);
}
