/* Warnings of state that passes from call to call outside the graph. Each worker has its own, so the results
 * would depend on where the calls happen to run. */
#include "compiler/hazards.h"
#include "sorting.h"

#include <glib/gi18n.h>

#define MOST_NAMED 3

typedef struct {
    const ThPlan *plan;
    ThEffects *const *effects;
    const char *const *zeroed;
    GHashTable *args;
    int *n_calls; /* By routine: 0, 1, or 2 for more. */
    GString *warnings;
} Review;

static bool is_repeated(const ThStep *step)
{
    for (const ThStep *block = step->owner->block; block; block = block->owner->block) {
        if (block->kind != TH_STEP_GROUP && block->kind != TH_STEP_IF)
            return true;
    }
    return step->owner->graph->number > 0;
}

static int *count_calls(const ThPlan *plan)
{
    int *n_calls = g_new0(int, plan->n_routines + 1);

    for (guint i = 0; i < plan->steps->len; i++) {
        const ThStep *step = plan->steps->pdata[i];
        if (step->kind == TH_STEP_CALL)
            n_calls[step->routine->number] = is_repeated(step) || n_calls[step->routine->number] > 0 ? 2 : 1;
    }
    return n_calls;
}

/* Returns NULL for an empty set. */
static char *list_memory(GHashTable *set)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    GString *list = g_string_new(NULL);

    TH_FOR_MEMORY (memory, set) {
        g_autofree char *name = th_memory_describe(memory);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_sort(names, th_compare_strings);
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MOST_NAMED)
        g_string_append_printf(list, _(" and %u more"), names->len - MOST_NAMED);
    return g_string_free(list, names->len == 0);
}

static bool writes(const ThEffects *effects, const ThMemory *memory, bool is_through_arg)
{
    bool does = false;

    TH_FOR_MEMORY (write, effects->sets[TH_EFFECT_WRITES])
        does |= th_memory_overlaps(write, memory) &&
                g_str_equal(write->writer, TH_BINDER_WRITER) == is_through_arg;
    return does;
}

static bool declares(const ThRoutine *routine, const char *arg_text)
{
    const ThRoutine *declared = th_routine_as_declared(routine);
    bool is_declared = false;

    for (int i = 0; i < declared->n_args; i++) {
        const char *name = declared->args[i].binding.static_name;
        g_autofree char *attribute = name ? g_strdup_printf("static=\"%s\"", name) : NULL;
        is_declared |= attribute && strstr(arg_text, attribute);
    }
    return is_declared;
}

/* Lines that give the routine's missing static args, which the editor reads too. */
static void offer_args(const Review *review, const ThRoutine *routine, GHashTable *memories)
{
    const ThEffects *effects = review->effects[routine->number];
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    TH_FOR_MEMORY (memory, memories) {
        g_auto(GStrv) args = g_strsplit(
            g_hash_table_contains(review->args, memory) ? g_hash_table_lookup(review->args, memory) : "",
            "\n", -1);
        const ThMemory *write = th_memory_find_overlap(effects->sets[TH_EFFECT_WRITES], memory);
        bool is_needed = th_memory_find_overlap(effects->sets[TH_EFFECT_NEEDS], memory) ||
                         th_memory_find_overlap(effects->sets[TH_EFFECT_UPDATES], memory);
        for (char **arg = args; *arg && **arg && !writes(effects, memory, true); arg++) {
            /* An array that is only written may still not be filled, unless the routine has just allocated
             * it. */
            bool is_made =
                th_memory_find_overlap(effects->sets[TH_EFFECT_WRITES],
                                       th_memory_intern((ThMemory){memory->kind, memory->name, "data"})) &&
                strchr(*arg, '*');
            const char *intent = !write                                               ? ""
                                 : !is_made && (is_needed || strstr(*arg, " shape=")) ? " intent=\"inout\""
                                                                                      : " intent=\"out\"";
            g_autofree char *line =
                g_strdup_printf(declares(routine, *arg) ? _("    to the calls of '%s': a value for %s%s/>\n")
                                                        : _("    to '%s': %s%s/>\n"),
                                routine->name, *arg, intent);
            if (!g_ptr_array_find_with_equal_func(lines, line, g_str_equal, NULL))
                g_ptr_array_add(lines, g_steal_pointer(&line));
        }
    }
    g_ptr_array_sort(lines, th_compare_strings);
    for (guint i = 0; i < lines->len; i++)
        g_string_append(review->warnings, lines->pdata[i]);
}

/* `writer` may be NULL. */
static void offer_fix(const Review *review, const ThRoutine *reader, const ThRoutine *writer,
                      GHashTable *memories)
{
    gsize clean = review->warnings->len,
          start = g_string_append(review->warnings, _("  To pass them as args, add:\n"))->len;

    if (writer)
        offer_args(review, writer, memories);
    offer_args(review, reader, memories);
    if (review->warnings->len == start)
        g_string_truncate(review->warnings, clean);
}

static bool has_a_value_from_the_start(const Review *review, const ThMemory *memory)
{
    const ThMemory *whole = th_memory_intern((ThMemory){memory->kind, memory->name});

    for (int i = 0; i < review->plan->n_routines; i++) {
        const ThEffects *setup = review->plan->routines[i].sets_up ? review->effects[i] : NULL;
        if (setup && (th_memory_find_overlap(setup->sets[TH_EFFECT_WRITES], whole) ||
                      th_memory_find_overlap(setup->sets[TH_EFFECT_HANDS_OUT], whole)))
            return true;
    }
    return !g_strv_contains(review->zeroed, memory->name);
}

/* A write that the reader would make for itself does not count. */
static bool supplies(const ThEffects *writer, const ThEffects *reader, const ThMemory *memory)
{
    TH_FOR_MEMORY (write, writer->sets[TH_EFFECT_WRITES]) {
        if (th_memory_overlaps(write, memory) &&
            !g_hash_table_contains(reader->sets[TH_EFFECT_CACHES], write))
            return true;
    }
    return false;
}

/* A library may read or write what it is handed. It must be the writer if nothing else gives the data a
 * value, and the reader if their writer has no use for them itself. */
static GHashTable *find_shared(const Review *review, const ThEffects *writer, const ThEffects *reader)
{
    GHashTable *shared = th_memory_set_new();

    TH_FOR_MEMORY (memory, reader->sets[TH_EFFECT_NEEDS]) {
        if (supplies(writer, reader, memory) ||
            (th_memory_find_overlap(writer->sets[TH_EFFECT_HANDS_OUT], memory) &&
             !th_memory_find_overlap(reader->sets[TH_EFFECT_WRITES], memory) &&
             !th_memory_find_overlap(reader->sets[TH_EFFECT_HANDS_OUT], memory) &&
             !has_a_value_from_the_start(review, memory)))
            g_hash_table_add(shared, (void *)memory);
    }
    TH_FOR_MEMORY (memory, reader->sets[TH_EFFECT_HANDS_OUT]) {
        if (supplies(writer, reader, memory) &&
            !th_memory_find_overlap(writer->sets[TH_EFFECT_READS], memory))
            g_hash_table_add(shared, (void *)memory);
    }
    return shared;
}

/* What the reader takes from the graph, and the writer changes only in its worker. */
static GHashTable *find_lost(const ThEffects *writer, const ThEffects *reader)
{
    GHashTable *lost = th_memory_set_new();

    TH_FOR_MEMORY (memory, reader->sets[TH_EFFECT_TAKES]) {
        if (writes(writer, memory, false) && !writes(writer, memory, true))
            g_hash_table_add(lost, (void *)memory);
    }
    return lost;
}

static void warn_of_lost_writes(const Review *review, const ThRoutine *reader)
{
    const ThPlan *plan = review->plan;

    for (const ThRoutine *writer = plan->routines; writer < plan->routines + plan->n_routines; writer++) {
        if (writer == reader || !review->effects[writer->number] || review->n_calls[writer->number] == 0)
            continue;
        g_autoptr(GHashTable) lost =
            find_lost(review->effects[writer->number], review->effects[reader->number]);
        g_autofree char *names = list_memory(lost);
        if (!names)
            continue;
        g_string_append_printf(
            review->warnings,
            _("%s:%d: warning: routine '%s' writes %s, but has no arg for that, so the value does not "
              "reach routine '%s', which has one.\n"),
            writer->declared_in, writer->line, writer->name, names, reader->name);
        offer_fix(review, reader, writer, lost);
    }
}

static bool draws_from(const Review *review, int routine, const ThMemory *generator)
{
    return review->effects[routine] && !review->plan->routines[routine].local &&
           g_hash_table_contains(review->effects[routine]->sets[TH_EFFECT_NEEDS], generator);
}

static void warn_of_generators(const Review *review, const ThRoutine *routine, GHashTable *told)
{
    TH_FOR_MEMORY (memory, review->effects[routine->number]->sets[TH_EFFECT_NEEDS]) {
        int n_calls = 0;
        for (int i = 0; memory->kind == TH_MEMORY_GENERATOR && i < review->plan->n_routines; i++)
            n_calls += draws_from(review, i, memory) ? review->n_calls[i] : 0;
        if (n_calls < 2)
            continue;
        g_hash_table_add(told, (void *)memory);
        g_string_append_printf(
            review->warnings,
            _("%s:%d: warning: routine '%s' draws random numbers from %s, of which each worker has its own. "
              "Its "
              "calls may repeat each other's samples, and the results will differ from run to run.\n"
              "  Give each call a seed of its own, such as the fan's index; see \"Random numbers\" in the "
              "manual.\n"),
            routine->declared_in, routine->line, routine->name, memory->name);
    }
}

static void warn_of_carried_state(const Review *review, const ThRoutine *routine)
{
    GHashTable *carried = review->effects[routine->number]->sets[TH_EFFECT_CARRIES];
    g_autofree char *names = review->n_calls[routine->number] > 1 ? list_memory(carried) : NULL;

    if (!names)
        return;
    g_string_append_printf(
        review->warnings,
        _("%s:%d: warning: routine '%s' carries %s from call to call, as a counter or a generator of random "
          "numbers does. Each worker has its own, so the results depend on where the calls run.\n"
          "  Pass it as an arg, or declare the routine local.\n"),
        routine->declared_in, routine->line, routine->name, names);
    offer_fix(review, routine, NULL, carried);
}

static gboolean is_in(void *memory, void *unused, void *set)
{
    return g_hash_table_contains(set, memory);
}

/* All local calls are in one process. */
static void warn_of_writers(const Review *review, const ThRoutine *reader, GHashTable *told)
{
    const ThPlan *plan = review->plan;

    for (const ThRoutine *writer = plan->routines; writer < plan->routines + plan->n_routines; writer++) {
        if (writer == reader || !review->effects[writer->number] || review->n_calls[writer->number] == 0 ||
            (writer->local && reader->local))
            continue;
        g_autoptr(GHashTable) shared =
            find_shared(review, review->effects[writer->number], review->effects[reader->number]);
        g_hash_table_foreach_remove(shared, is_in, told);
        g_autofree char *names = list_memory(shared);
        if (!names)
            continue;
        TH_FOR_MEMORY (memory, shared)
            g_hash_table_add(told, (void *)memory);
        g_string_append_printf(
            review->warnings,
            _("%s:%d: warning: routine '%s' reads %s, which routine '%s' writes. Each worker has its own, so "
              "the "
              "results are wrong unless the calls happen to run in one.\n"
              "  Pass the data as args; or call '%s' in a <setup>, which every worker runs; or declare both "
              "routines local.\n"),
            reader->declared_in, reader->line, reader->name, names, writer->name, writer->name);
        offer_fix(review, reader, writer, shared);
    }
}

void th_warn_of_shared_state(const ThPlan *plan, ThEffects *const *effects, const char *const *zeroed,
                             GHashTable *args, GString *warnings)
{
    g_autofree int *n_calls = count_calls(plan);
    Review review = {plan, effects, zeroed, args, n_calls, warnings};

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (!effects[routine->number] || n_calls[routine->number] == 0)
            continue;
        g_autoptr(GHashTable) told = th_memory_set_new();
        if (!routine->local)
            warn_of_generators(&review, routine, told);
        warn_of_writers(&review, routine, told);
        warn_of_lost_writes(&review, routine);
        if (!routine->local)
            warn_of_carried_state(&review, routine);
    }
}
