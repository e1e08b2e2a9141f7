/* Pairing a routine's args with its definition's parameters, and choosing how to call it. */
#include "compiler/linkage.h"

#include "language/check.h"

#include <glib/gi18n.h>

static void clear_parameter(void *parameter)
{
    g_free(((ThLinkedParameter *)parameter)->callback_name);
}

static void clear_block(void *block)
{
    g_array_unref(((ThLinkedBlock *)block)->fields);
    g_free(((ThLinkedBlock *)block)->symbol);
}

void th_linkage_free(ThLinkage *linkage)
{
    if (!linkage)
        return;
    g_array_unref(linkage->parameters);
    g_array_unref(linkage->blocks);
    g_array_unref(linkage->data);
    g_free(linkage->link_name);
    g_free(linkage);
}

static char *external_name(const ThBuilder *builder, const ThRoutine *routine)
{
    g_autofree char *lower_case = g_ascii_strdown(routine->symbol, -1);
    ThUnderscoring underscoring = builder ? builder->underscoring : TH_ONE_UNDERSCORE;

    if (routine->language == TH_LANGUAGE_C)
        return g_strdup(routine->symbol);
    if (routine->module) {
        g_autofree char *module = g_ascii_strdown(routine->module, -1);
        return g_strdup_printf("__%s_MOD_%s", module, lower_case);
    }
    return g_strconcat(lower_case, underscoring == TH_NO_UNDERSCORE ? "" : "_",
                       underscoring == TH_SECOND_UNDERSCORE && strchr(lower_case, '_') ? "_" : "", NULL);
}

/* C may define a routine that is declared as Fortran, by the name that Fortran would give it. */
const ThDefinition *th_definition_of(const ThBuilder *builder, const ThRoutine *routine)
{
    g_autofree char *key = th_fortran_key(routine->module, routine->symbol);
    g_autofree char *name = external_name(builder, routine);
    const ThDefinition *definition =
        routine->language == TH_LANGUAGE_FORTRAN ? g_hash_table_lookup(builder->definitions, key) : NULL;

    return definition || !th_routine_is_compiled(routine) ? definition
                                                          : g_hash_table_lookup(builder->definitions, name);
}

char *th_routine_link_name(const ThBuilder *builder, const ThRoutine *routine)
{
    const ThDefinition *definition = builder ? th_definition_of(builder, routine) : NULL;
    return definition ? g_strdup(definition->link_name) : external_name(builder, routine);
}

static const char *type_name_of(const ThDeclaration *arg)
{
    return arg->binding.is_routine ? "routine" : th_type_names[arg->type];
}

char *th_routine_describe(const ThRoutine *routine)
{
    GString *text = g_string_new(NULL);
    const char *comma = "";

    routine = th_routine_as_declared(routine);
    if (routine->returns)
        g_string_append_printf(text, "%s ", th_type_names[routine->result]);
    g_string_append_printf(text, "%s(", routine->name);
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        if (arg->binding.static_name)
            continue;
        g_string_append_printf(text, "%s%s %s", comma, type_name_of(arg), arg->name);
        for (int d = 0; d < arg->rank; d++)
            g_string_append(text, "[]");
        if (arg->intent != TH_INTENT_IN)
            g_string_append_printf(text, " %s", th_intent_names[arg->intent]);
        comma = ", ";
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

bool th_refuse_arg(ThBuilder *builder, const ThRoutine *routine, const ThDeclaration *arg, const char *format,
                   ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(builder->log, _("%s:%d: error: arg '%s' of routine '%s' is declared %s, but %s\n"),
                           routine->declared_in, arg->line, arg->name, routine->name, type_name_of(arg),
                           reason);
    return false;
}

static bool are_of_one_structure(const ThDeclaration *one, const ThDeclaration *other)
{
    const char *member = one && one->binding.member ? one->binding.member : NULL;
    return member && other->binding.member &&
           strncmp(member, other->binding.member, strcspn(member, ".") + 1) == 0;
}

static void list_parameters(ThLinkage *linkage)
{
    const ThRoutine *declared = th_routine_as_declared(linkage->routine);
    ThLinkedParameter *last = NULL;

    linkage->result = (ThLinkedParameter){.slot = -1, .block = -1};
    for (const ThDeclaration *arg = declared->args; arg < declared->args + declared->n_args; arg++) {
        ThChoice choice = th_routine_choice(linkage->routine, arg->slot);
        ThLinkedParameter parameter = {NULL, arg, 1, choice.slot, -1, choice.callback};
        if (arg->binding.static_name) {
            last = NULL;
        } else if (last && are_of_one_structure(last->arg, arg)) {
            last->n_args++;
            last->slot = MAX(last->slot, choice.slot);
        } else if (arg->binding.is_result) {
            *(last = &linkage->result) = parameter;
        } else {
            g_array_append_val(linkage->parameters, parameter);
            last = th_linked_parameter(linkage, linkage->parameters->len - 1);
        }
    }
}

static ThLinkage *new_linkage(const ThBuilder *builder, const ThRoutine *routine)
{
    ThLinkage *linkage = g_new(ThLinkage, 1);

    *linkage = (ThLinkage){routine,
                           builder ? th_definition_of(builder, routine) : NULL,
                           th_routine_link_name(builder, routine),
                           routine->module != NULL,
                           g_array_new(FALSE, FALSE, sizeof(ThLinkedParameter)),
                           .blocks = g_array_new(FALSE, FALSE, sizeof(ThLinkedBlock)),
                           .data = g_array_new(FALSE, TRUE, sizeof(ThDatum))};
    g_array_set_clear_func(linkage->parameters, clear_parameter);
    g_array_set_clear_func(linkage->blocks, clear_block);
    g_array_set_size(linkage->data, (guint)routine->n_args);
    list_parameters(linkage);
    for (guint i = 0; i < linkage->parameters->len; i++) {
        ThLinkedParameter *parameter = th_linked_parameter(linkage, i);
        parameter->callback_name =
            parameter->callback ? th_routine_link_name(builder, parameter->callback) : NULL;
    }
    return linkage;
}

ThLinkage *th_linkage_as_declared(const ThRoutine *routine)
{
    return new_linkage(NULL, routine);
}

static bool pair_parameters(ThBuilder *builder, ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    const ThDefinition *definition = linkage->definition;
    g_autofree char *where = g_strdup_printf("%s:%d", definition->file, definition->line);
    g_autofree char *declared = th_routine_describe(routine);
    guint count = definition->parameters->len;

    if (definition->is_variable) {
        g_string_append_printf(builder->log,
                               _("%s:%d: error: routine '%s' is undefined: at %s it is a variable\n"),
                               routine->declared_in, routine->line, routine->name, where);
    } else if (definition->is_static) {
        g_string_append_printf(builder->log,
                               _("%s:%d: error: routine '%s' is static at %s, so it cannot be called\n"),
                               routine->declared_in, routine->line, routine->name, where);
    } else if (count != linkage->parameters->len) {
        g_string_append_printf(
            builder->log,
            ngettext("%s:%d: error: routine '%s' is declared as %s, but %s takes %d arg\n",
                     "%s:%d: error: routine '%s' is declared as %s, but %s takes %d args\n", count),
            routine->declared_in, routine->line, routine->name, declared, where, (int)count);
    } else {
        for (guint i = 0; i < count; i++)
            th_linked_parameter(linkage, i)->defined = th_parameter_at(definition, i);
        linkage->result.defined = &definition->result;
        return true;
    }
    return false;
}

static bool needs_definition(const ThLinkedParameter *parameter)
{
    return parameter->arg && (parameter->arg->binding.member || parameter->arg->binding.is_allocatable);
}

/* A descriptor of C's or of any rank, or an array for what may be an elemental procedure. */
static bool needs_compiler(const ThLinkedParameter *parameter)
{
    const ThDefinedType *defined = parameter->defined;

    return defined->base == TH_BASE_VOID || defined->has_any_rank ||
           (defined->base <= TH_BASE_COMPLEX && defined->inner_rank == 0 && parameter->arg->rank > 0);
}

/* A shim leaves it to the compiler to check and to make a module procedure's call, and so serves for
 * libraries, generic names and elemental procedures. But it can name only what is public, and only types that
 * are built in.
 */
static bool can_use_shim(const ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    bool can = routine->module != NULL;

    if (!can || !linkage->definition)
        return can;
    for (guint i = 0; i < linkage->parameters->len; i++) {
        if (needs_compiler(th_linked_parameter(linkage, i)))
            return true;
    }
    for (guint i = 0; i < linkage->parameters->len; i++) {
        const ThLinkedParameter *parameter = th_linked_parameter(linkage, i);
        can &= !needs_definition(parameter) && !parameter->arg->binding.is_routine &&
               !th_is_left_out(parameter) && !parameter->defined->is_allocatable &&
               !parameter->defined->is_deferred_text;
        /* gfortran 12 mixes up the lengths of text with the presence of an optional value, in its own calls.
         */
        can &= parameter->defined->hidden_position < 0 || parameter->defined->base == TH_BASE_CHARACTER;
    }
    return can && !linkage->result.arg && !linkage->definition->generic &&
           !(routine->returns && routine->result == TH_STRING);
}

static bool check_absence(ThBuilder *builder, const ThLinkage *linkage, const ThLinkedParameter *parameter)
{
    const ThDefinedType *defined = parameter->defined;
    const ThDeclaration *arg = parameter->arg;
    bool is_fortran =
        defined ? linkage->definition->is_fortran : linkage->routine->language == TH_LANGUAGE_FORTRAN;
    bool is_pointer = defined
                          ? defined->is_pointer
                          : !th_is_parameter(arg) || !th_type_is_number(arg->type) || arg->binding.is_routine;

    if (!arg->binding.is_optional || (is_fortran ? !defined || defined->is_optional : is_pointer))
        return true;
    return th_refuse_arg(builder, linkage->routine, arg, "%s",
                         is_fortran ? _("the source does not declare it optional")
                                    : _("it is optional, and in C only a pointer can be left out"));
}

static bool link_parameter(ThBuilder *builder, ThLinkage *linkage, ThLinkedParameter *parameter)
{
    const ThDefinedType *defined = parameter->defined;
    const ThDeclaration *arg = parameter->arg;

    if (!check_absence(builder, linkage, parameter))
        return false;
    if (arg->binding.is_routine)
        return th_check_callback(builder, linkage, parameter);
    if (needs_definition(parameter) && (!defined || linkage->uses_shim))
        return th_refuse_arg(
            builder, linkage->routine, arg, "%s",
            defined ? _("another of its args is a descriptor of C's, of any rank or elemental, so all must "
                        "be plain")
                    : _("no source defines the routine, so the layout of its args is not known"));
    if (!defined)
        return true;
    if (!arg->binding.member && !th_check_plain_parameter(builder, linkage, parameter))
        return false;
    return linkage->uses_shim || th_bind_parameter(builder, linkage, parameter);
}

static bool link_result(ThBuilder *builder, ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    ThLinkedParameter *result = &linkage->result;

    if (result->arg && linkage->uses_shim && !needs_definition(result) &&
        th_type_is_number(result->arg->type))
        return true;
    if (result->arg && (!result->defined || linkage->uses_shim))
        return th_refuse_arg(builder, routine, result->arg, "%s",
                             _("no source defines the routine, so the layout of its args is not known"));
    if (result->arg)
        return th_bind_parameter(builder, linkage, result);
    if (routine->returns && routine->result == TH_STRING &&
        (linkage->definition ? linkage->definition->has_hidden_result
                             : routine->language == TH_LANGUAGE_FORTRAN))
        return th_bind_text_result(builder, linkage);
    return !linkage->definition || th_check_plain_result(builder, linkage);
}

/* Of a routine that is only passed, the definition is all that counts. */
static bool is_never_called(const ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;

    return routine->is_passed && !routine->called && linkage->definition && !linkage->definition->is_static &&
           !linkage->definition->is_variable && linkage->parameters->len == 0;
}

bool th_is_callable(const ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    bool is = !is_never_called(linkage);

    for (int i = 0; i < routine->n_args; i++)
        is &= !routine->args[i].binding.is_routine;
    return is;
}

ThLinkage *th_link_routine(ThBuilder *builder, const ThRoutine *routine)
{
    g_autoptr(ThLinkage) linkage = new_linkage(builder, routine);
    bool is_sound = true;

    if (is_never_called(linkage))
        return th_bind_statics(builder, linkage) ? g_steal_pointer(&linkage) : NULL;
    if (linkage->definition && !pair_parameters(builder, linkage))
        return NULL;
    linkage->uses_shim = can_use_shim(linkage);
    is_sound &= link_result(builder, linkage);
    for (guint i = 0; i < linkage->parameters->len; i++)
        is_sound &= link_parameter(builder, linkage, th_linked_parameter(linkage, i));
    is_sound &= th_bind_statics(builder, linkage);
    return is_sound ? g_steal_pointer(&linkage) : NULL;
}
