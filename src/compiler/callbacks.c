/* Holding a routine that is passed against what its taker expects. */
#include "compiler/linkage.h"

#include <glib/gi18n.h>

/* What matters of a parameter or a result, from a definition or else from a declaration. */
typedef struct {
    ThBase base;
    size_t size;
    ThPassing passing;
    const char *spelling;
} Passage;

static Passage passage_of(const ThDefinedType *type)
{
    return (Passage){type->base, type->size, type->passing, type->spelling};
}

static Passage declared_passage(ThType type, ThPassing passing)
{
    static const ThBase bases[] = {TH_BASE_INTEGER, TH_BASE_REAL, TH_BASE_COMPLEX};

    return th_type_is_number(type)
               ? (Passage){bases[th_type_kind(type)], th_type_size(type), passing, th_type_names[type]}
               : (Passage){TH_BASE_CHARACTER, 0, TH_BY_REFERENCE, th_type_names[type]};
}

/* Its result comes first. */
static GArray *list_passages(const ThRoutine *routine, const ThDefinition *definition)
{
    GArray *passages = g_array_new(FALSE, FALSE, sizeof(Passage));
    Passage passage = definition         ? passage_of(&definition->result)
                      : routine->returns ? declared_passage(routine->result, TH_BY_VALUE)
                                         : (Passage){TH_BASE_VOID, .spelling = "void"};

    g_array_append_val(passages, passage);
    for (guint i = 0; definition && i < definition->parameters->len; i++) {
        passage = passage_of(th_parameter_at(definition, i));
        g_array_append_val(passages, passage);
    }
    for (const ThDeclaration *arg = routine->args; !definition && arg < routine->args + routine->n_args;
         arg++) {
        bool is_by_value = routine->language == TH_LANGUAGE_C && th_is_parameter(arg);
        passage = arg->binding.is_routine
                      ? (Passage){TH_BASE_PROCEDURE, 0, TH_BY_REFERENCE, "routine"}
                      : declared_passage(arg->type, is_by_value ? TH_BY_VALUE : TH_BY_REFERENCE);
        if (!arg->binding.static_name)
            g_array_append_val(passages, passage);
    }
    return passages;
}

static bool is_text(Passage passage)
{
    return passage.base == TH_BASE_CHARACTER || (passage.base == TH_BASE_INTEGER && passage.size == 1);
}

static bool agree(Passage wanted, Passage own)
{
    if ((wanted.passing == TH_BY_VALUE) != (own.passing == TH_BY_VALUE))
        return false;
    if (wanted.passing != TH_BY_VALUE && (wanted.base == TH_BASE_VOID || own.base == TH_BASE_VOID))
        return true;
    /* An interface shows a descriptor, or a pointer of Fortran's, as the structure or the pointer that it is.
     */
    if (own.passing >= TH_BY_DESCRIPTOR && wanted.base >= TH_BASE_STRUCTURE)
        return true;
    return (wanted.passing == TH_BY_DESCRIPTOR) == (own.passing == TH_BY_DESCRIPTOR) &&
           ((is_text(wanted) && is_text(own)) ||
            (wanted.base == own.base && (wanted.size == own.size || wanted.base == TH_BASE_PROCEDURE)));
}

static char *describe(Passage passage)
{
    return g_strdup_printf(passage.passing == TH_BY_VALUE        ? _("%s by value")
                           : passage.passing == TH_BY_DESCRIPTOR ? _("%s with an assumed shape")
                                                                 : _("%s by reference"),
                           passage.spelling);
}

/* Fortran's interface lists the lengths of text, and an array or text that is the result. */
static char *compare_parameters(const ThDefinition *interface, const GArray *own,
                                const ThDefinition *definition)
{
    guint first = (guint)th_count_hidden_results(definition);
    guint count = interface->parameters->len - MIN(first, interface->parameters->len), n_own = own->len - 1;

    for (guint i = 0; interface->is_fortran && i < MIN(count, n_own) && count > n_own; i++)
        count -= definition ? th_parameter_at(definition, i)->hidden_position >= 0
                            : g_array_index(own, Passage, i + 1).base == TH_BASE_CHARACTER;
    if (count != n_own)
        return g_strdup_printf(ngettext("takes %u arg, where it would be given %u",
                                        "takes %u args, where it would be given %u", n_own),
                               n_own, count);
    for (guint i = 0; i < count; i++) {
        Passage wanted = passage_of(th_parameter_at(interface, first + i)),
                taken = g_array_index(own, Passage, i + 1);
        g_autofree char *given_text = describe(wanted);
        g_autofree char *taken_text = describe(taken);
        if (!agree(wanted, taken))
            return g_strdup_printf(_("takes %s as its arg number %u, where it would be given %s"), taken_text,
                                   i + 1, given_text);
    }
    return NULL;
}

/* Without an interface, Fortran passes everything by reference. */
static char *compare_implicit(const GArray *own)
{
    for (guint i = 1; i < own->len; i++) {
        g_autofree char *taken = describe(g_array_index(own, Passage, i));
        if (g_array_index(own, Passage, i).passing != TH_BY_REFERENCE)
            return g_strdup_printf(_("takes %s as its arg number %u, which needs an explicit interface"),
                                   taken, i);
    }
    return NULL;
}

/* Returns how it differs, in words that follow its name, or NULL. */
static char *compare(const ThLinkage *linkage, const ThDefinition *interface, const GArray *own,
                     const ThDefinition *definition)
{
    bool is_stated = interface && !(interface->is_variadic && interface->parameters->len == 0);
    Passage result = g_array_index(own, Passage, 0);

    /* What is only EXTERNAL has no type, though it be a function. */
    if (interface && (is_stated || interface->result.base != TH_BASE_VOID) &&
        !(definition && definition->has_hidden_result) && !agree(passage_of(&interface->result), result))
        return g_strdup_printf(_("returns %s, where %s is expected"), result.spelling,
                               interface->result.spelling);
    if (is_stated)
        return compare_parameters(interface, own, definition);
    return (interface ? interface->is_fortran
                      : linkage->routine->language == TH_LANGUAGE_FORTRAN && !linkage->routine->module)
               ? compare_implicit(own)
               : NULL;
}

bool th_check_callback(ThBuilder *builder, const ThLinkage *linkage, const ThLinkedParameter *parameter)
{
    const ThDefinedType *defined = parameter->defined;
    const ThRoutine *callback = parameter->callback;

    if (defined && (defined->base != TH_BASE_PROCEDURE || defined->passing == TH_BY_POINTER ||
                    defined->hidden_position >= 0))
        return th_refuse_arg(builder, linkage->routine, parameter->arg, _("%s:%d takes %s"),
                             linkage->definition->file, linkage->definition->line,
                             defined->base != TH_BASE_PROCEDURE
                                 ? defined->spelling
                                 : _("a procedure pointer, or a function that returns text"));
    if (!callback)
        return true;

    const ThDefinition *definition = th_definition_of(builder, callback);
    g_autoptr(GArray) own = list_passages(callback, definition);
    g_autofree char *difference = compare(linkage, defined ? defined->interface : NULL, own, definition);
    if (difference)
        g_string_append_printf(builder->log,
                               _("%s:%d: error: routine '%s' cannot be arg '%s' of routine '%s': it %s\n"),
                               callback->declared_in, callback->line, callback->name, parameter->arg->name,
                               linkage->routine->name, difference);
    return !difference;
}
