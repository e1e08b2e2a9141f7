/* A shim takes its args as an old subroutine does, with their extents, and passes them on to a module's
 * procedure.
 */
#include "compiler/stubs.h"

static const char *const fortran_types[TH_N_TYPES] = {
    "integer(1)", "integer(1)", "integer(2)",       "integer(2)",      "integer(4)",
    "integer(4)", "integer(8)", "integer(8)",       "real(4)",         "real(8)",
    "complex(4)", "complex(8)", "character(len=*)", "character(len=*)"};

typedef struct {
    GString *dummies, *uses, *declarations, *actuals;
    bool needs_keywords;
} Shim;

/* A callback in a module is named there, so that the compiler checks its interface. */
bool th_shim_takes(const ThLinkedParameter *parameter)
{
    return parameter->callback ? !parameter->callback->module : parameter->slot >= 0;
}

/* The language has no logical type, so the shim takes an integer's bits for one. */
static void append_type(GString *code, ThType type, bool is_logical)
{
    if (is_logical)
        g_string_append_printf(code, "logical(%zu)", th_type_size(type));
    else
        g_string_append(code, fortran_types[type]);
}

static void declare(Shim *shim, const ThLinkedParameter *parameter, const char *name)
{
    const ThDeclaration *arg = parameter->arg;
    const ThRoutine *callback = parameter->callback;
    GString *code = shim->declarations;

    if (!th_shim_takes(parameter)) {
        g_string_append_printf(shim->uses, "  use %s, only: %s => %s\n", callback->module, name,
                               callback->symbol);
        return;
    }
    g_string_append_printf(shim->dummies, "%s, ", name);
    if (callback) {
        g_string_append_printf(code, "  procedure(%s) :: %s\n",
                               callback->returns ? fortran_types[callback->result] : "", name);
        return;
    }
    append_type(g_string_append(code, "  "), arg->type,
                parameter->defined ? parameter->defined->is_logical : arg->is_logical);
    g_string_append_printf(code, " :: %s", name);
    for (int d = 1; d <= th_passed_rank(arg); d++)
        g_string_append_printf(code, "%sthence_extents(%d, %d)", d > 1 ? ", " : "(", d, parameter->slot + 1);
    g_string_append(code, th_passed_rank(arg) > 0 ? ")\n" : "\n");
}

static void add_parameter(Shim *shim, const ThLinkedParameter *parameter)
{
    g_autofree char *name = g_strdup_printf("thence_arg_%d", parameter->arg->slot + 1);

    shim->needs_keywords |= th_is_left_out(parameter);
    if (th_is_left_out(parameter))
        return;
    declare(shim, parameter, name);
    g_string_append_printf(shim->actuals, "%s%s%s%s", shim->actuals->len > 0 ? ", " : "",
                           shim->needs_keywords ? parameter->arg->name : "", shim->needs_keywords ? "=" : "",
                           name);
}

static void append_call(GString *code, const ThLinkage *linkage, const char *actuals)
{
    const ThDefinition *definition = linkage->definition;

    if (linkage->routine->returns)
        g_string_append_printf(code, "  thence_shim_%d = thence_target(%s)\n", linkage->routine->number,
                               actuals);
    else if (linkage->result.arg)
        g_string_append_printf(code,
                               "  associate (thence_value => thence_target(%s))\n"
                               "    if (any(shape(thence_value) /= shape(thence_result))) &\n"
                               "      error stop 'the result of %s has another shape than its target'\n"
                               "    thence_result = thence_value\n"
                               "  end associate\n",
                               actuals, linkage->routine->name);
    else if (definition && (definition->result.base != TH_BASE_VOID || definition->has_hidden_result))
        g_string_append_printf(code, "  associate (thence_unused => thence_target(%s))\n  end associate\n",
                               actuals);
    else
        g_string_append_printf(code, "  call thence_target(%s)\n", actuals);
}

char *th_shim_source(const ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    const char *kind = routine->returns ? "function" : "subroutine";
    g_autoptr(GString) dummies = g_string_new(NULL);
    g_autoptr(GString) uses = g_string_new(NULL);
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) actuals = g_string_new(NULL);
    Shim shim = {dummies, uses, declarations, actuals};
    GString *code = g_string_new(NULL);

    for (guint i = 0; i < linkage->parameters->len; i++)
        add_parameter(&shim, th_linked_parameter(linkage, i));
    if (linkage->result.arg)
        declare(&shim, &linkage->result, "thence_result");
    if (routine->returns)
        append_type(code, routine->result,
                    linkage->definition ? linkage->definition->result.is_logical : routine->returns_logical);
    g_string_append_printf(code,
                           " %s thence_shim_%d(%sthence_extents)\n"
                           "  use %s, only: thence_target => %s\n%s"
                           "  implicit none\n"
                           "  integer(8) :: thence_extents(%d, *)\n%s",
                           kind, routine->number, dummies->str, routine->module, routine->symbol, uses->str,
                           TH_MAX_RANK, declarations->str);
    append_call(code, linkage, actuals->str);
    g_string_append_printf(code, "end %s\n", kind);
    return g_string_free(code, FALSE);
}
