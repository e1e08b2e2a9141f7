/* Holding a routine's declaration against its definition. */
#include "compiler/definitions.h"
#include "compiler/stubs.h"

#include <glib/gi18n.h>

static bool has_type(const ThDefinedType *defined, ThType type)
{
    static const ThBase bases[] = {TH_BASE_INTEGER, TH_BASE_REAL, TH_BASE_COMPLEX};

    if (!th_type_is_number(type))
        return defined->base == TH_BASE_CHARACTER || (defined->base == TH_BASE_INTEGER && defined->size == 1);
    return defined->base == bases[th_type_kind(type)] && defined->size == th_type_size(type);
}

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

/* Returns how the two differ, in words that follow "but FILE:LINE", or NULL. */
static char *compare_arg(const ThRoutine *routine, const ThDeclaration *arg, const ThDefinedType *defined)
{
    bool is_c = routine->language == TH_LANGUAGE_C;
    bool by_value = is_c && th_is_parameter(arg) && th_type_is_number(arg->type);
    bool is_any_pointer = defined->base == TH_BASE_VOID && !by_value;
    bool is_text_for_bytes = !is_c && !th_type_is_number(arg->type) && defined->base != TH_BASE_CHARACTER;
    bool is_list = is_c && !th_type_is_number(arg->type) && th_passed_rank(arg) > 0 && arg->length == 0;
    bool fits = is_list ? g_str_equal(defined->spelling, "pointer *")
                        : has_type(defined, arg->type) && !is_text_for_bytes;

    if (!fits && !is_any_pointer)
        return g_strdup_printf(_("takes %s"), defined->spelling);
    char *difference =
        th_type_is_number(arg->type) || is_list ? NULL : compare_lengths(routine, arg, defined);
    if (difference)
        return difference;
    if (defined->passing == TH_BY_POINTER)
        return g_strdup(_("takes a pointer or an allocatable, which Thence cannot pass"));
    if (routine->module)
        return NULL;
    if (defined->passing == TH_BY_DESCRIPTOR)
        return g_strdup(_("takes an assumed-shape array, which only a module procedure may"));
    if (by_value && defined->passing != TH_BY_VALUE)
        return g_strdup_printf(_("takes %s by reference, and C gets a scalar 'in' arg by value"),
                               defined->spelling);
    if (!by_value && defined->passing == TH_BY_VALUE)
        return g_strdup_printf(_("takes %s by value, and this arg is passed by reference"),
                               defined->spelling);
    return NULL;
}

const ThDefinition *th_definition_of(const ThRoutine *routine, GHashTable *definitions)
{
    if (!th_routine_is_compiled(routine))
        return NULL;

    g_autofree char *qualified =
        routine->module ? g_strconcat(routine->module, "::", routine->symbol, NULL) : NULL;
    g_autofree char *key = qualified ? g_ascii_strdown(qualified, -1) : th_routine_link_name(routine);

    return g_hash_table_lookup(definitions, key);
}

void th_check_signature(const ThRoutine *routine, GHashTable *definitions, GString *errors)
{
    const ThDefinition *definition = th_definition_of(routine, definitions);
    if (!definition)
        return;

    g_autofree char *where = g_strdup_printf("%s:%d", definition->file, definition->line);
    g_autofree char *declared = th_routine_describe(routine);
    int n_defined = (int)definition->parameters->len;

    if (definition->is_variable) {
        g_string_append_printf(errors, _("%s:%d: error: routine '%s' is undefined: at %s it is a variable\n"),
                               routine->declared_in, routine->line, routine->name, where);
        return;
    }
    if (definition->is_static) {
        g_string_append_printf(errors,
                               _("%s:%d: error: routine '%s' is static at %s, so it cannot be called\n"),
                               routine->declared_in, routine->line, routine->name, where);
        return;
    }
    if (n_defined != routine->n_args) {
        g_string_append_printf(
            errors,
            ngettext("%s:%d: error: routine '%s' is declared as %s, but %s takes %d arg\n",
                     "%s:%d: error: routine '%s' is declared as %s, but %s takes %d args\n",
                     (unsigned long)n_defined),
            routine->declared_in, routine->line, routine->name, declared, where, n_defined);
        return;
    }
    if (definition->has_hidden_result && (routine->returns || !routine->module)) {
        g_string_append_printf(
            errors, _("%s:%d: error: routine '%s' cannot be called: %s returns an array or text\n"),
            routine->declared_in, routine->line, routine->name, where);
        return;
    }
    if (routine->returns &&
        (!has_type(&definition->result, routine->result) ||
         (definition->result.passing == TH_BY_VALUE) != th_type_is_number(routine->result)))
        g_string_append_printf(errors,
                               _("%s:%d: error: routine '%s' is declared to return %s, but %s returns %s\n"),
                               routine->declared_in, routine->line, routine->name,
                               th_type_names[routine->result], where, definition->result.spelling);

    for (int i = 0; i < routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i];
        g_autofree char *difference =
            compare_arg(routine, arg, &g_array_index(definition->parameters, ThDefinedType, i));
        if (difference)
            g_string_append_printf(errors,
                                   _("%s:%d: error: arg '%s' of routine '%s' is declared %s, but %s %s\n"),
                                   routine->declared_in, arg->line, arg->name, routine->name,
                                   th_type_names[arg->type], where, difference);
    }
}
