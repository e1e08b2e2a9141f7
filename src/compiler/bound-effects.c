/* From what the analysis finds of a function to what a call of it does. */
#include "compiler/hazards.h"
#include "compiler/linkage.h"

typedef struct {
    const ThLinkage *linkage;
    const ThStatics *statics;
    GArray *data; /* Of ThDatum: those that the static args stand for. */
    ThEffects *effects;
} Binding;

static void add(Binding *binding, ThEffect effect, ThMemory memory)
{
    g_hash_table_add(binding->effects->sets[effect], (void *)th_memory_intern(memory));
}

static void add_argument(Binding *binding, ThEffect effect, ThMemory memory)
{
    const ThLinkage *linkage = binding->linkage;
    int position = memory.start - th_count_hidden_results(linkage->definition);
    if (effect != TH_EFFECT_WRITES || position < 0 || position >= (int)linkage->parameters->len)
        return;

    const ThLinkedParameter *parameter = th_linked_parameter(linkage, (guint)position);
    memory.start = parameter->slot;
    if (parameter->slot >= 0 && !parameter->arg->binding.member)
        add(binding, effect, memory);
}

static void note_misuse(Binding *binding, ThEffect effect, const ThMemory *memory)
{
    const ThLinkage *linkage = binding->linkage;

    for (guint slot = 0; slot < linkage->data->len; slot++) {
        ThDatum datum = g_array_index(linkage->data, ThDatum, slot);
        ThIntent intent = linkage->routine->args[slot].intent;
        bool is_against = effect == TH_EFFECT_WRITES ? intent == TH_INTENT_IN
                                                     : effect == TH_EFFECT_NEEDS && intent == TH_INTENT_OUT;
        if (datum.variable && is_against && th_touches_value(datum, memory, effect == TH_EFFECT_WRITES) &&
            th_datum_overlaps(binding->statics, datum, memory))
            add(binding, effect, (ThMemory){TH_MEMORY_ARGUMENT, .start = (int)slot});
    }
}

static void add_function(Binding *binding, const ThEffects *found, bool is_callback)
{
    for (ThEffect effect = 0; found && effect < TH_N_EFFECTS; effect++) {
        TH_FOR_MEMORY (memory, found->sets[effect]) {
            note_misuse(binding, effect == TH_EFFECT_UPDATES ? TH_EFFECT_NEEDS : effect, memory);
            if (memory->kind == TH_MEMORY_ARGUMENT && !is_callback)
                add_argument(binding, effect, *memory);
            else if (memory->kind != TH_MEMORY_ARGUMENT &&
                     !th_data_cover(binding->statics, binding->data, memory))
                add(binding, effect, *memory);
        }
    }
}

/* An arg leaves its value behind in the worker, even if it is only read. */
static void add_static_args(Binding *binding)
{
    const ThLinkage *linkage = binding->linkage;

    for (guint slot = 0; slot < linkage->data->len; slot++) {
        ThDatum datum = g_array_index(linkage->data, ThDatum, slot);
        if (!datum.variable)
            continue;
        ThMemory memory = th_memory_of_datum(datum);
        g_array_append_val(binding->data, datum);
        if (linkage->routine->args[slot].intent != TH_INTENT_OUT)
            add(binding, TH_EFFECT_TAKES, memory);
        memory.writer = TH_BINDER_WRITER;
        add(binding, TH_EFFECT_WRITES, memory);
    }
}

ThEffects *th_effects_of_call(ThBuilder *builder, const ThLinkage *linkage)
{
    ThAnalyser *analyser = th_builder_analyser(builder);
    g_autoptr(GArray) data = g_array_new(FALSE, FALSE, sizeof(ThDatum));
    g_autoptr(ThEffects) effects = th_effects_new();
    Binding binding = {linkage, builder->statics, data, effects};
    const ThEffects *own = th_effects_of(analyser, linkage->link_name);
    bool is_known = own != NULL;

    add_static_args(&binding);
    add_function(&binding, own, false);
    for (guint i = 0; i < linkage->parameters->len; i++) {
        const char *callback = th_linked_parameter(linkage, i)->callback_name;
        is_known |= callback != NULL;
        add_function(&binding, callback ? th_effects_of(analyser, callback) : NULL, true);
    }
    return is_known || data->len > 0 ? g_steal_pointer(&effects) : NULL;
}
