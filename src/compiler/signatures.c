/* Holding a routine's plain args, and its result, against its definition. */
#include "compiler/linkage.h"

#include <glib/gi18n.h>

/* Where text is written, or has several elements, the lengths must agree. */
static char *compare_lengths(const ThRoutine *routine, const ThDeclaration *arg, const ThDefinedType *defined)
{
    bool is_array = th_passed_rank(arg) > 0;
    int64_t length = (int64_t)defined->size;

    if (defined->base != TH_BASE_CHARACTER) {
        int64_t row = is_array && defined->inner_rank > 0 ? defined->extents[defined->inner_rank - 1] : -1;
        return row >= 0 && row != arg->length + 1
                   ? g_strdup_printf(_("takes strings of %jd bytes with their NUL"), (intmax_t)row)
                   : NULL;
    }
    if (routine->language == TH_LANGUAGE_C && is_array)
        return g_strdup(_("is in Fortran, so the routine needs language=\"fortran\""));
    return length > 0 && (is_array ? length != arg->length : arg->length > 0 && length > arg->length)
               ? g_strdup_printf(_("takes character(%jd), where character(*) would fit"), (intmax_t)length)
               : NULL;
}

static char *describe_type(const ThDefinedType *defined)
{
    if (defined->base == TH_BASE_PROCEDURE)
        return g_strdup(_("takes a procedure, for which an arg has type=\"routine\""));
    if (defined->base == TH_BASE_STRUCTURE && !defined->fault)
        return g_strdup_printf(
            _("takes %s, each member of which needs an arg with member=\"%s.%s\" or the like"),
            defined->spelling, defined->name ? defined->name : "s", th_field_at(defined, 0)->path);
    if (defined->base == TH_BASE_STRUCTURE)
        return g_strdup_printf(_("takes %s, which Thence cannot make: %s"), defined->spelling,
                               defined->fault);
    return g_strdup_printf(_("takes %s"), defined->spelling);
}

/* What is declared as Fortran is passed as its definition asks. */
static char *compare_passing(const ThLinkage *linkage, const ThDeclaration *arg, const ThDefinedType *defined)
{
    bool is_c = linkage->routine->language == TH_LANGUAGE_C,
         adapts = !is_c && linkage->definition->is_fortran;
    bool is_value = th_is_parameter(arg) && th_type_is_number(arg->type);

    if (defined->passing == TH_BY_POINTER && !defined->is_deferred_text)
        return g_strdup(_("takes a pointer or an allocatable scalar, which Thence cannot pass"));
    if (linkage->uses_shim)
        return NULL;
    if (defined->has_any_rank)
        return g_strdup(_("takes an array of any rank, for which it must be in a module"));
    if (defined->passing == TH_BY_DESCRIPTOR && (!adapts || defined->base == TH_BASE_VOID))
        return g_strdup(adapts
                            ? _("is bind(C) and takes a descriptor, for which it must be in a module")
                            : _("takes an assumed-shape array, so the routine needs language=\"fortran\""));
    if (linkage->routine->module && (defined->inner_rank > 0) != (th_passed_rank(arg) > 0) &&
        defined->base != TH_BASE_CHARACTER)
        return g_strdup(defined->inner_rank > 0 ? _("takes an array") : _("takes a scalar"));
    if (is_c && is_value && defined->passing != TH_BY_VALUE)
        return g_strdup_printf(_("takes %s by reference, and C gets a scalar 'in' arg by value"),
                               defined->spelling);
    if (defined->passing == TH_BY_VALUE && !(is_value && (is_c || adapts)))
        return g_strdup_printf(_("takes %s by value, and this arg is passed by reference"),
                               defined->spelling);
    return NULL;
}

/* Returns how the two differ, in words that follow "but FILE:LINE", or NULL. */
static char *compare_arg(const ThLinkage *linkage, const ThDeclaration *arg, const ThDefinedType *defined)
{
    bool is_c = linkage->routine->language == TH_LANGUAGE_C;
    bool by_value = is_c && th_is_parameter(arg) && th_type_is_number(arg->type);
    bool is_any_pointer = defined->base == TH_BASE_VOID && !by_value;
    bool is_text_for_bytes = !is_c && !th_type_is_number(arg->type) && defined->base != TH_BASE_CHARACTER;
    bool is_list = is_c && !th_type_is_number(arg->type) && th_passed_rank(arg) > 0 && arg->length == 0;
    bool fits = is_list ? g_str_equal(defined->spelling, "pointer *")
                        : th_has_type(defined->base, defined->size, arg->type) && !is_text_for_bytes;

    if (!fits && !is_any_pointer)
        return describe_type(defined);
    char *difference =
        th_type_is_number(arg->type) || is_list ? NULL : compare_lengths(linkage->routine, arg, defined);
    return difference ? difference : compare_passing(linkage, arg, defined);
}

bool th_check_plain_parameter(ThBuilder *builder, const ThLinkage *linkage,
                              const ThLinkedParameter *parameter)
{
    g_autofree char *difference = compare_arg(linkage, parameter->arg, parameter->defined);

    return !difference || th_refuse_arg(builder, linkage->routine, parameter->arg, "%s:%d %s",
                                        linkage->definition->file, linkage->definition->line, difference);
}

bool th_check_plain_result(ThBuilder *builder, const ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    const ThDefinition *definition = linkage->definition;
    const ThDefinedType *result = &definition->result;
    g_autofree char *where = g_strdup_printf("%s:%d", definition->file, definition->line);

    if (definition->has_hidden_result && (routine->returns || !linkage->uses_shim)) {
        g_string_append_printf(
            builder->log,
            _("%s:%d: error: routine '%s' cannot be called so: %s returns an array or text; an array "
              "needs an arg with result=\"true\", and text needs returns=\"string\"\n"),
            routine->declared_in, routine->line, routine->name, where);
        return false;
    }
    if (!routine->returns || (th_has_type(result->base, result->size, routine->result) &&
                              (result->passing == TH_BY_VALUE) == th_type_is_number(routine->result)))
        return true;
    g_string_append_printf(builder->log,
                           _("%s:%d: error: routine '%s' is declared to return %s, but %s returns %s\n"),
                           routine->declared_in, routine->line, routine->name, th_type_names[routine->result],
                           where, result->spelling);
    return false;
}
