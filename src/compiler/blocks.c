/* Laying out the args that the worker's binder moves, and holding each against the data that it stands for.
 */
#include "compiler/linkage.h"

#include "effects/effects.h"
#include "plan/evaluate.h"

#include <glib/gi18n.h>

/* gfortran's numbers for types, in a descriptor. */
enum { BT_INTEGER = 1, BT_LOGICAL, BT_REAL, BT_COMPLEX, BT_DERIVED, BT_CHARACTER };

/* A block that is being laid out. */
typedef struct {
    ThBuilder *builder;
    ThLinkage *linkage;
    const ThDefinedType *type;
    bool is_fortran;
    const char *what; /* For messages: "model/field, at model.f90:3,". */
    ThLinkedBlock block;
    GPtrArray *bound; /* The ThFields so far. */
} Layout;

static int fortran_type_of(const ThDefinedType *type)
{
    static const int types[TH_BASE_OTHER + 1] = {[TH_BASE_INTEGER] = BT_INTEGER,
                                                 [TH_BASE_REAL] = BT_REAL,
                                                 [TH_BASE_COMPLEX] = BT_COMPLEX,
                                                 [TH_BASE_CHARACTER] = BT_CHARACTER,
                                                 [TH_BASE_STRUCTURE] = BT_DERIVED};
    return type->is_logical ? BT_LOGICAL : types[type->base];
}

/* `rank` is -1 if the args are to tell it. */
static void start_block(Layout *layout, ThBlockKind kind, int rank)
{
    const ThDefinedType *type = layout->type;
    bool is_allocatable = kind == TH_BLOCK_ALLOCATABLE || kind == TH_BLOCK_ALLOCATABLE_ARG;

    layout->block.layout =
        (ThBoundBlock){kind, 0, (int64_t)type->size, rank, layout->is_fortran, fortran_type_of(type)};
    for (int d = 0; d < TH_MAX_RANK; d++)
        layout->block.layout.bounds[d] = is_allocatable ? 1 : kind == TH_BLOCK_FIXED ? type->extents[d] : -1;
    layout->block.fields = g_array_new(FALSE, FALSE, sizeof(ThBoundField));
    layout->bound = g_ptr_array_new();
}

static int finish_block(Layout *layout)
{
    layout->block.layout.n_fields = layout->block.fields->len;
    g_array_append_val(layout->linkage->blocks, layout->block);
    g_ptr_array_unref(layout->bound);
    return (int)layout->linkage->blocks->len - 1;
}

static bool check_extents(const Layout *layout, const ThDeclaration *arg, const ThField *field)
{
    const ThBoundBlock *block = &layout->block.layout;

    for (int d = 0; d < arg->rank; d++) {
        int64_t own = d >= block->rank                ? field->extents[d - block->rank]
                      : block->kind == TH_BLOCK_FIXED ? block->bounds[d]
                                                      : -1;
        int64_t declared = th_constant_extent(arg, d);
        if (own >= 0 && declared >= 0 && declared != own && !(arg->may_exceed >> d & 1))
            return th_refuse_arg(layout->builder, layout->linkage->routine, arg,
                                 _("%s has extent %jd in dimension %d, and not %jd"), layout->what,
                                 (intmax_t)own, d, (intmax_t)declared);
    }
    return true;
}

static bool refuse_member(const Layout *layout, const ThDeclaration *arg, const char *path)
{
    g_autoptr(GString) members = g_string_new(NULL);

    for (guint i = 0; layout->type->fields && i < layout->type->fields->len; i++)
        g_string_append_printf(members, "%s%s", i > 0 ? ", " : "", th_field_at(layout->type, i)->path);
    if (layout->type->base != TH_BASE_STRUCTURE)
        return th_refuse_arg(layout->builder, layout->linkage->routine, arg,
                             _("%s is %s, which has no members"), layout->what, layout->type->spelling);
    if (!path[0])
        return th_refuse_arg(layout->builder, layout->linkage->routine, arg,
                             _("%s is %s; declare an arg for each of its members: %s"), layout->what,
                             layout->type->spelling, members->str);
    return th_refuse_arg(layout->builder, layout->linkage->routine, arg,
                         _("%s has no member '%s' that Thence can pass; it has %s"), layout->what, path,
                         members->str);
}

/* `arg` is the variant's if it has a slot there, so that its lower bounds name the right args. */
static const ThField *add_field(Layout *layout, const ThDeclaration *arg, int slot, const char *path)
{
    const ThRoutine *routine = layout->linkage->routine;
    const ThField *field = th_find_field(layout->type, path, layout->is_fortran);
    ThBoundBlock *block = &layout->block.layout;
    bool is_text = arg->type == TH_STRING;

    if (!field)
        return refuse_member(layout, arg, path), NULL;
    if (is_text ? field->base != TH_BASE_CHARACTER || routine->language != TH_LANGUAGE_FORTRAN
                : !th_has_type(field->base, field->size, arg->type))
        return th_refuse_arg(layout->builder, routine, arg, _("%s is %s"), layout->what, field->spelling),
               NULL;
    if (block->rank < 0)
        block->rank = MAX(arg->rank - field->rank, 0);
    if (arg->rank != block->rank + field->rank)
        return th_refuse_arg(layout->builder, routine, arg, _("it has rank %d, and for %s it needs rank %d"),
                             arg->rank, layout->what, (int)block->rank + field->rank),
               NULL;
    if (!check_extents(layout, arg, field))
        return NULL;

    ThBoundField bound = {slot,    arg->intent,        field->offset, (int64_t)field->size,
                          is_text, .rank = field->rank};
    memcpy(bound.extents, field->extents, sizeof bound.extents);
    memcpy(bound.strides, field->strides, sizeof bound.strides);
    g_array_append_val(layout->block.fields, bound);
    g_ptr_array_add(layout->bound, (ThField *)field);
    layout->block.lower = layout->block.lower ? layout->block.lower : arg->binding.lower;
    return field;
}

/* What Thence makes for the call has nothing but what the args put into it. */
static bool check_complete(const Layout *layout, const ThDeclaration *first)
{
    for (guint i = 0; i < layout->type->fields->len; i++) {
        const ThField *field = th_field_at(layout->type, i);
        if (!g_ptr_array_find(layout->bound, field, NULL))
            return th_refuse_arg(layout->builder, layout->linkage->routine, first,
                                 _("%s also has the member '%s', which needs an arg beside this one"),
                                 layout->what, field->path);
    }
    return true;
}

static bool is_only_written(const ThLinkedBlock *block)
{
    bool is = true;

    for (guint i = 0; i < block->fields->len; i++)
        is &= g_array_index(block->fields, ThBoundField, i).intent == TH_INTENT_OUT;
    return is;
}

/* Returns -1 for a parameter that needs none. */
static int kind_for_parameter(const ThLinkedParameter *parameter, bool is_result)
{
    const ThDefinedType *type = parameter->defined;
    bool is_described = type->passing == TH_BY_DESCRIPTOR;

    if (type->is_allocatable || type->is_deferred_text)
        return type->is_allocatable ? TH_BLOCK_ALLOCATABLE_ARG : TH_BLOCK_DEFERRED_TEXT;
    if (parameter->arg->binding.member || (is_result && !is_described))
        return is_described ? TH_BLOCK_DESCRIBED_STRUCTURES : TH_BLOCK_STRUCTURES;
    return is_described ? TH_BLOCK_DESCRIBED : -1;
}

/* In words that follow `what`, or NULL. */
static const char *fault_of_parameter(const Layout *layout, const ThLinkedParameter *parameter,
                                      bool is_result)
{
    const ThDefinedType *type = layout->type;
    const ThDeclaration *arg = parameter->arg;

    if (type->base == TH_BASE_VOID || (type->passing == TH_BY_POINTER && !type->is_deferred_text) ||
        (is_result && type->is_pointer && !type->is_deferred_text))
        return is_result ? _("is nothing, or a pointer") : _("is a pointer, or an allocatable scalar");
    if (type->base == TH_BASE_CHARACTER && (is_result || type->is_allocatable))
        return is_result && type->inner_rank == 0
                   ? _("is text, so the routine needs returns=\"string\" instead")
                   : _("is an array of text that the routine makes");
    if (is_result && type->base != TH_BASE_STRUCTURE && type->inner_rank == 0)
        return _("is a single number, so the routine needs 'returns' instead");
    if (arg->binding.is_allocatable && !type->is_allocatable && !type->is_deferred_text)
        return _("is not allocatable");
    if (type->is_allocatable && arg->intent != TH_INTENT_OUT && !arg->binding.lower)
        return _("is allocatable, and keeps its lower bounds, which the arg must give as 'lower'");
    for (int i = 0; i < parameter->n_args && type->passing == TH_BY_VALUE && !is_result; i++) {
        if (arg[i].intent != TH_INTENT_IN)
            return _("is passed by value, so all its members are 'in'");
    }
    return NULL;
}

static bool add_parameter_fields(Layout *layout, const ThLinkedParameter *parameter)
{
    const ThRoutine *routine = layout->linkage->routine;
    bool is_sound = true;

    for (const ThDeclaration *arg = parameter->arg; arg < parameter->arg + parameter->n_args; arg++) {
        int slot = th_routine_choice(routine, arg->slot).slot;
        const char *member = arg->binding.member;
        if (slot < 0)
            return th_refuse_arg(layout->builder, routine, arg,
                                 _("a call leaves it out, and gives other members of %s"), layout->what);
        is_sound &=
            add_field(layout, &routine->args[slot], slot, member ? strchr(member, '.') + 1 : "") != NULL;
    }
    return is_sound && check_complete(layout, parameter->arg);
}

bool th_bind_parameter(ThBuilder *builder, ThLinkage *linkage, ThLinkedParameter *parameter)
{
    const ThDefinition *definition = linkage->definition;
    const ThDefinedType *type = parameter->defined;
    bool is_result = parameter == &linkage->result;
    int kind = kind_for_parameter(parameter, is_result);
    if ((kind < 0 && !parameter->arg->binding.is_allocatable) || th_is_left_out(parameter))
        return true;

    g_autofree char *what =
        is_result ? g_strdup_printf(_("the result of %s:%d"), definition->file, definition->line)
                  : g_strdup_printf(_("'%s' of %s:%d"), type->name ? type->name : "", definition->file,
                                    definition->line);
    Layout layout = {builder, linkage, type, definition->is_fortran, what};
    const char *fault = fault_of_parameter(&layout, parameter, is_result);
    if (fault)
        return th_refuse_arg(builder, linkage->routine, parameter->arg, "%s %s", what, fault);
    if (type->base == TH_BASE_STRUCTURE && th_structure_fault(type))
        return th_refuse_arg(
            builder, linkage->routine, parameter->arg,
            _("%s is %s, which Thence cannot make: %s. 'thence import --wrap' starts a wrapper"), what,
            type->spelling, th_structure_fault(type));

    /* C's pointer may be to any number of them, and Fortran's explicit shape may be seen as another. */
    bool has_any_rank = type->passing == TH_BY_REFERENCE && kind == TH_BLOCK_STRUCTURES &&
                        (!definition->is_fortran || type->inner_rank > 0);
    start_block(&layout, (ThBlockKind)kind, has_any_rank ? -1 : type->inner_rank);
    bool is_sound = add_parameter_fields(&layout, parameter);
    ThBoundBlock *block = &layout.block.layout;
    for (int d = 0;
         has_any_rank && definition->is_fortran && block->rank == type->inner_rank && d < block->rank; d++)
        block->bounds[d] = type->extents[d] > 1 ? type->extents[d] : -1;
    block->starts_unallocated = is_only_written(&layout.block);
    block->knows_bounds = block->has_own_bounds = layout.block.lower != NULL;
    parameter->block = finish_block(&layout);
    return is_sound;
}

bool th_bind_text_result(ThBuilder *builder, ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    const ThDefinedType *type = linkage->result.defined;

    if (!type || linkage->uses_shim) {
        g_string_append_printf(
            builder->log,
            _("%s:%d: error: routine '%s' returns a string from Fortran, so a source must define it\n"),
            routine->declared_in, routine->line, routine->name);
        return false;
    }
    if (type->base != TH_BASE_CHARACTER || type->inner_rank > 0 || type->passing == TH_BY_POINTER)
        return th_check_plain_result(builder, linkage);

    Layout layout = {builder, linkage, type, true};
    ThBoundField field = {routine->n_args, TH_INTENT_OUT, .size = (int64_t)type->size, .is_text = true,
                          .is_result = true};
    start_block(&layout, type->is_deferred_text ? TH_BLOCK_DEFERRED_TEXT : TH_BLOCK_TEXT_RESULT, 0);
    g_array_append_val(layout.block.fields, field);
    linkage->result.block = finish_block(&layout);
    return true;
}

static const ThStatic *find_static(ThBuilder *builder, const ThLinkage *linkage, const ThDeclaration *arg)
{
    const ThRoutine *routine = linkage->routine;
    g_autofree char *name = g_strndup(arg->binding.static_name, strcspn(arg->binding.static_name, "."));
    const ThStatic *rival;
    const ThStatic *variable = th_find_static(builder->statics, name, routine->symbol,
                                              linkage->definition ? linkage->definition->file : NULL, &rival);

    if (!variable)
        th_refuse_arg(builder, routine, arg, _("no source has the static data '%s'"), name);
    else if (rival && variable->is_common)
        th_refuse_arg(builder, routine, arg,
                      _("%s:%d and %s:%d mean different data by '%s'; choose one, as in static=\"%s/%s\""),
                      variable->file, variable->line, rival->file, rival->line, name, variable->unit, name);
    else if (rival)
        th_refuse_arg(builder, routine, arg, _("%s:%d and %s:%d mean different data by '%s'"), variable->file,
                      variable->line, rival->file, rival->line, name);
    else if (th_static_fault(variable))
        th_refuse_arg(builder, routine, arg, _("no arg can stand for '%s', at %s:%d: %s"), name,
                      variable->file, variable->line, th_static_fault(variable));
    else
        return variable;
    return NULL;
}

/* An assignment allocates only what is not allocated, so it is left to do that only if the bounds are not
 * known. */
static bool allocates_itself(const Layout *layout, const ThStatic *variable)
{
    const ThStatics *statics = layout->builder->statics;
    const ThEffects *effects =
        th_effects_of(th_builder_analyser(layout->builder), layout->linkage->link_name);
    GHashTable *writes = effects ? effects->sets[TH_EFFECT_WRITES] : NULL;

    return writes && (th_is_allocated_by(statics, variable, writes) ||
                      (!layout->block.lower && !th_has_stated_bounds(statics, variable) &&
                       th_is_resized_by(variable, writes)));
}

/* Thence's arrays have no lower bounds, so those of a module's come from its ALLOCATE statements. */
static bool choose_bounds(Layout *layout, const ThDeclaration *arg, const ThStatic *variable)
{
    ThBoundBlock *block = &layout->block.layout;

    block->starts_unallocated = is_only_written(&layout->block) && allocates_itself(layout, variable);
    block->has_own_bounds = layout->block.lower != NULL;
    block->knows_bounds = true;
    for (int d = 0; d < block->rank && !block->has_own_bounds; d++)
        block->knows_bounds &=
            th_static_lower_bound(layout->builder->statics, variable, d, &block->bounds[d]);
    return block->knows_bounds || block->starts_unallocated ||
           th_refuse_arg(
               layout->builder, layout->linkage->routine, arg,
               _("%s is allocated with lower bounds that vary; give them, as in lower=\"1 - halo\""),
               layout->what);
}

/* With all the later args that are members of the same variable. */
static bool bind_static(ThBuilder *builder, ThLinkage *linkage, const ThStatic **variables, int first)
{
    const ThRoutine *routine = linkage->routine;
    const ThStatic *variable = variables[first];
    const ThDefinedType *type = &variable->type;
    const ThDeclaration *arg = &routine->args[first];
    g_autofree char *what =
        g_strdup_printf(_("'%s' of %s:%d"), variable->name, variable->file, variable->line);
    Layout layout = {builder, linkage, type, variable->is_fortran, what};
    ThBlockKind kind = type->is_allocatable ? TH_BLOCK_ALLOCATABLE
                       : type->is_pointer   ? TH_BLOCK_POINTER
                                            : TH_BLOCK_FIXED;
    bool is_sound = true;

    start_block(&layout, kind, kind == TH_BLOCK_POINTER ? -1 : type->inner_rank);
    for (int slot = first; slot < routine->n_args; slot++) {
        if (variables[slot] != variable)
            continue;
        const char *path = strchr(routine->args[slot].binding.static_name, '.');
        const ThField *field = add_field(&layout, &routine->args[slot], slot, path ? path + 1 : "");
        g_array_index(linkage->data, ThDatum, slot) = (ThDatum){variable, field};
        is_sound &= field != NULL;
        variables[slot] = NULL;
    }
    is_sound = is_sound && (kind == TH_BLOCK_FIXED || check_complete(&layout, arg)) &&
               (kind != TH_BLOCK_ALLOCATABLE || choose_bounds(&layout, arg, variable));
    for (int d = 0; kind == TH_BLOCK_POINTER && d < arg->rank; d++)
        layout.block.layout.has_own_bounds = arg->shape[d] && (d == 0 || layout.block.layout.has_own_bounds);
    layout.block.variable = variable;
    layout.block.symbol = is_sound ? th_export_static(builder, variable) : NULL;
    if (is_sound && !layout.block.symbol)
        is_sound = th_refuse_arg(
            builder, routine, arg,
            _("%s is private to its source, and this compiler leaves no way to reach it"), what);
    finish_block(&layout);
    return is_sound;
}

/* Two args for one datum would each overwrite the other. */
static bool check_distinct(ThBuilder *builder, const ThLinkage *linkage)
{
    const ThDatum *data = (const ThDatum *)linkage->data->data;

    for (guint i = 0; i < linkage->data->len; i++) {
        for (guint k = 0; data[i].variable && k < i; k++) {
            const ThStatic *one = data[i].variable, *other = data[k].variable;
            if (other && (one == other ? data[i].field == data[k].field : th_statics_overlap(one, other)))
                return th_refuse_arg(builder, linkage->routine, &linkage->routine->args[i],
                                     _("arg '%s' stands for the same data"), linkage->routine->args[k].name);
        }
    }
    return true;
}

bool th_bind_statics(ThBuilder *builder, ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    g_autofree const ThStatic **variables = g_new0(const ThStatic *, routine->n_args + 1);
    bool is_sound = true;

    for (int slot = 0; slot < routine->n_args; slot++) {
        if (routine->args[slot].binding.static_name)
            is_sound &= (variables[slot] = find_static(builder, linkage, &routine->args[slot])) != NULL;
    }
    for (int slot = 0; slot < routine->n_args && is_sound; slot++) {
        if (variables[slot])
            is_sound = bind_static(builder, linkage, variables, slot);
    }
    return is_sound && check_distinct(builder, linkage);
}
