/* Nothing of the user's goes into these but names, which the checker has held to letters and digits. The
 * stubs include no header and reach each routine by an assembler label, so that its name cannot clash with a
 * declaration or a built-in. */
#include "compiler/stubs.h"

#include "language/check.h"
#include "protocol/messages.h"

static const char *const c_types[TH_N_TYPES] = {
    "__INT8_TYPE__",   "__UINT8_TYPE__",  "__INT16_TYPE__",  "__UINT16_TYPE__", "__INT32_TYPE__",
    "__UINT32_TYPE__", "__INT64_TYPE__",  "__UINT64_TYPE__", "float",           "double",
    "float _Complex",  "double _Complex", "const char *",    "const char *"};

/* What a finished local call wrote must outlive its process, which a later failure may kill; and a file
 * that a call has made is taken at once, though it be left open. fflush() goes by
 * its reserved name, since a routine may have the other. */
static const char flush_files[] =
    "extern int thence_flush_c_(void *) __asm__(\"_IO_fflush\");\n"
    "extern void thence_flush_fortran_(void *) __asm__(\"_gfortran_flush_i4\") __attribute__((weak));\n"
    "static __inline__ void thence_flush_files_(void)\n"
    "{\n"
    "    thence_flush_c_(0);\n"
    "    if (thence_flush_fortran_)\n"
    "        thence_flush_fortran_(0);\n"
    "}\n\n";

/* Fortran's text is padded with blanks. The NUL after them is for any code that looks for one. */
static const char pad_text[] = "static __inline__ void *thence_pad_(char *to, __SIZE_TYPE__ size, const char "
                               "*from, __SIZE_TYPE__ length)\n"
                               "{\n"
                               "    __SIZE_TYPE__ i;\n"
                               "    for (i = 0; i < size; i++)\n"
                               "        ((volatile char *)to)[i] = i < length ? from[i] : ' ';\n"
                               "    to[size] = 0;\n"
                               "    return to;\n"
                               "}\n\n";

/* BLAS and LAPACK call this with an illegal arg. Theirs prints, and may return as if all were well. It is
 * weak, so that a source's own comes first. */
static const char xerbla[] = "__attribute__((visibility(\"default\"))) void (*" TH_XERBLA_SYMBOL
                             ")(const char *, __SIZE_TYPE__, int);\n"
                             "__attribute__((visibility(\"default\"), weak))\n"
                             "void xerbla_(const char *routine, const int *arg, __SIZE_TYPE__ length)\n"
                             "{\n"
                             "    if (" TH_XERBLA_SYMBOL ")\n"
                             "        " TH_XERBLA_SYMBOL "(routine, (unsigned)length, *arg);\n"
                             "    __builtin_trap();\n"
                             "}\n"
                             "__attribute__((visibility(\"default\"), weak))\n"
                             "void cblas_xerbla(int arg, const char *routine, const char *format, ...)\n"
                             "{\n"
                             "    xerbla_(routine, &arg, ~0U);\n"
                             "}\n\n";

/* For text whose length is not known, as in a library. */
#define SPARE_BLANKS 128

typedef struct {
    const ThLinkage *linkage;
    GString *types, *values;
    GString *buffers;      /* Their declarations. */
    GString *declarations; /* Those that come before the stub. */
} Arguments;

G_GNUC_PRINTF(3, 4) static void pass(Arguments *arguments, const char *type, const char *format, ...)
{
    const char *comma = arguments->types->len > 0 ? ", " : "";
    va_list values;

    g_string_append_printf(arguments->types, "%s%s", comma, type);
    g_string_append(arguments->values, comma);
    va_start(values, format);
    g_string_append_vprintf(arguments->values, format, values);
    va_end(values);
}

/* Only a single string that is read can be padded to the length that the routine takes. */
static int64_t length_of_text(const ThLinkedParameter *parameter)
{
    if (th_passed_rank(parameter->arg) > 0 || parameter->arg->length > 0)
        return TH_LENGTH_ASSUMED;
    return parameter->defined ? parameter->defined->length : TH_LENGTH_UNKNOWN;
}

/* Longer text is passed as it is, and the routine takes its start. */
static void pass_fortran_text(Arguments *arguments, int i, int64_t length)
{
    if (length == TH_LENGTH_ASSUMED) {
        pass(arguments, "void *", "args[%d]", i);
        return;
    }
    int64_t size = length == TH_LENGTH_UNKNOWN ? SPARE_BLANKS : length;
    g_string_append_printf(arguments->buffers, "char text_%d[%jd];\n    ", i, (intmax_t)size + 1);
    pass(arguments, "void *",
         "extents[%d][0] >= %jd ? args[%d] : thence_pad_(text_%d, %jd, args[%d], extents[%d][0])", i,
         (intmax_t)size, i, i, (intmax_t)size, i, i);
}

/* The caller widens a narrow integer, so it must go by the definition's sign. */
static const char *type_by_value(ThType type, const ThDefinedType *defined)
{
    if (!defined || !th_type_is_integer(type) || defined->is_unsigned == th_type_is_unsigned(type))
        return defined && defined->is_logical && th_type_size(type) == 1 ? "_Bool" : c_types[type];
    return c_types[defined->is_unsigned ? type + 1 : type - 1];
}

/* Fortran that is declared as C, by its linker's name, still needs the lengths of its text. */
static bool is_fortran_text(const ThLinkage *linkage, const ThLinkedParameter *parameter)
{
    return !th_type_is_number(parameter->arg->type) && !parameter->arg->binding.member &&
           (linkage->routine->language == TH_LANGUAGE_FORTRAN ||
            (linkage->definition && linkage->definition->is_fortran));
}

static bool is_by_value(const ThLinkage *linkage, const ThLinkedParameter *parameter)
{
    if (linkage->uses_shim)
        return false;
    if (parameter->defined)
        return parameter->defined->passing == TH_BY_VALUE;
    return linkage->routine->language == TH_LANGUAGE_C && th_is_parameter(parameter->arg) &&
           th_type_is_number(parameter->arg->type) && !parameter->arg->binding.is_routine &&
           !parameter->arg->binding.member;
}

/* Its members have the same types and places, so it is passed in the same registers. */
static char *declare_structure(Arguments *arguments, const ThLinkedParameter *parameter)
{
    const ThDefinedType *type = parameter->defined;
    const ThRoutine *routine = arguments->linkage->routine;
    char *name = g_strdup_printf("thence_structure_%d_%d_", routine->number, parameter->arg->slot);

    g_string_append_printf(arguments->declarations, "typedef %s %s;\n_Static_assert(sizeof(%s) == %zu",
                           type->c_type, name, name, type->size);
    for (guint i = 0; i < type->fields->len; i++)
        g_string_append_printf(arguments->declarations, " && __builtin_offsetof(%s, %s) == %jd", name,
                               th_field_at(type, i)->c_path + 1, (intmax_t)th_field_at(type, i)->offset);
    g_string_append_printf(
        arguments->declarations,
        ",\n    \"the structure of arg %s of routine %s is packed, so it cannot be passed by value\");\n",
        parameter->arg->name, routine->name);
    return name;
}

static void pass_structure(Arguments *arguments, const ThLinkedParameter *parameter)
{
    g_autofree char *type = declare_structure(arguments, parameter);

    if (parameter->block < 0)
        pass(arguments, type, "(%s){0}", type);
    else
        pass(arguments, type, "*(%s *)places[%d]", type, parameter->block);
}

static void pass_callback(Arguments *arguments, const ThLinkedParameter *parameter)
{
    int number = arguments->linkage->routine->number;

    g_string_append_printf(arguments->declarations,
                           "extern void thence_callback_%d_%d_(void) __asm__(\"%s\");\n", number,
                           parameter->arg->slot, parameter->callback_name);
    pass(arguments, "void (*)(void)", "thence_callback_%d_%d_", number, parameter->arg->slot);
}

static void pass_parameter(Arguments *arguments, const ThLinkedParameter *parameter)
{
    const ThLinkage *linkage = arguments->linkage;
    const ThDeclaration *arg = parameter->arg;
    bool by_value = is_by_value(linkage, parameter);

    if (linkage->uses_shim && !th_shim_takes(parameter))
        return;
    if (parameter->callback)
        pass_callback(arguments, parameter);
    else if (by_value && arg->binding.member)
        pass_structure(arguments, parameter);
    else if (parameter->slot < 0)
        pass(arguments, by_value ? c_types[arg->type] : "void *", "0");
    else if (parameter->block >= 0)
        pass(arguments, "void *", "places[%d]", parameter->block);
    else if (is_fortran_text(linkage, parameter))
        pass_fortran_text(arguments, parameter->slot, length_of_text(parameter));
    else if (by_value)
        pass(arguments, type_by_value(arg->type, parameter->defined), "*(%s *)args[%d]", c_types[arg->type],
             parameter->slot);
    else
        pass(arguments, "void *", "args[%d]", parameter->slot);
}

/* The length of text, or whether an optional value is present. */
static void pass_hidden(Arguments *arguments, const ThLinkedParameter *parameter)
{
    intmax_t least = MAX(length_of_text(parameter), 0);
    int slot = parameter->slot, rank = th_passed_rank(parameter->arg);

    if (!is_fortran_text(arguments->linkage, parameter))
        pass(arguments, "_Bool", "%d", slot >= 0);
    else if (slot < 0)
        pass(arguments, "__SIZE_TYPE__", "0");
    else if (parameter->block >= 0 && parameter->defined->is_deferred_text)
        pass(arguments, "void *", "(void **)places[%d] + 1", parameter->block);
    else
        pass(arguments, "__SIZE_TYPE__", "extents[%d][%d] > %jd ? extents[%d][%d] : %jd", slot, rank, least,
             slot, rank, least);
}

/* In the order that the definition shows, if it does. */
static void pass_all_hidden(Arguments *arguments)
{
    const ThLinkage *linkage = arguments->linkage;
    int count = (int)linkage->parameters->len, most_hidden = count + 2;

    for (int position = 0; position <= most_hidden; position++) {
        for (int i = 0; i < count; i++) {
            const ThLinkedParameter *parameter = th_linked_parameter(linkage, (guint)i);
            int own = parameter->defined && !linkage->uses_shim ? parameter->defined->hidden_position : -1;
            bool is_taken = !linkage->uses_shim || th_shim_takes(parameter);
            if (own >= 0 ? own == position
                         : position == most_hidden && is_taken && is_fortran_text(linkage, parameter))
                pass_hidden(arguments, parameter);
        }
    }
}

static void pass_hidden_result(Arguments *arguments)
{
    const ThLinkedParameter *result = &arguments->linkage->result;

    if (result->defined->base != TH_BASE_CHARACTER) {
        pass(arguments, "void *", "places[%d]", result->block);
    } else if (result->defined->is_deferred_text) {
        pass(arguments, "void *", "places[%d]", result->block);
        pass(arguments, "void *", "(void **)places[%d] + 1", result->block);
    } else {
        pass(arguments, "void *", "*(void **)places[%d]", result->block);
        pass(arguments, "__SIZE_TYPE__", "((__SIZE_TYPE__ *)places[%d])[1]", result->block);
    }
}

static void list_arguments(Arguments *arguments)
{
    const ThLinkage *linkage = arguments->linkage;

    if (linkage->result.block >= 0 && linkage->definition->has_hidden_result)
        pass_hidden_result(arguments);
    for (guint i = 0; i < linkage->parameters->len; i++)
        pass_parameter(arguments, th_linked_parameter(linkage, i));
    if (linkage->uses_shim && linkage->result.arg)
        pass(arguments, "void *", "args[%d]", linkage->result.slot);
    if (linkage->uses_shim)
        pass(arguments, "const void *", "extents");
    pass_all_hidden(arguments);
    if (linkage->definition && linkage->definition->is_variadic && arguments->types->len > 0)
        g_string_append(arguments->types, ", ...");
}

/* A result that is not declared must still be given room, or be taken off the x87's stack. */
static char *result_type(Arguments *arguments)
{
    const ThLinkage *linkage = arguments->linkage;
    const ThDefinedType *result = linkage->uses_shim ? NULL : linkage->result.defined;

    if (linkage->result.block >= 0)
        return linkage->definition->has_hidden_result ? g_strdup("void")
                                                      : declare_structure(arguments, &linkage->result);
    if (linkage->routine->returns)
        return g_strdup(c_types[linkage->routine->result]);
    if (!result || result->passing != TH_BY_VALUE || result->base == TH_BASE_VOID ||
        result->base == TH_BASE_INTEGER)
        return g_strdup("void");
    if (result->base != TH_BASE_REAL && result->base != TH_BASE_COMPLEX)
        return g_strdup_printf("struct { __INT64_TYPE__ words[%zu]; }", MAX((result->size + 7) / 8, 1));
    size_t size = result->base == TH_BASE_COMPLEX ? result->size / 2 : result->size;
    bool is_extended = strstr(result->spelling, "long") || strstr(result->spelling, "kind=10");
    return g_strconcat(size == sizeof(float) ? "float"
                       : is_extended         ? "long double"
                                             : "double",
                       result->base == TH_BASE_COMPLEX ? " _Complex" : "", NULL);
}

static bool writes_files(const ThRoutine *routine)
{
    bool writes = routine->local;

    for (int i = 0; i < routine->n_args; i++)
        writes |= routine->args[i].type == TH_FILE && routine->args[i].intent != TH_INTENT_IN;
    return writes;
}

static void append_call(GString *code, const ThLinkage *linkage, const char *heading)
{
    const ThRoutine *routine = linkage->routine;
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) buffers = g_string_new(NULL);
    Arguments arguments = {linkage, types, values, buffers, code};
    g_autofree char *result = result_type(&arguments);
    g_autofree char *shim_name = g_strdup_printf("thence_shim_%d_", routine->number);

    list_arguments(&arguments);
    g_string_append_printf(code,
                           "extern %s thence_routine_%d_(%s) __asm__(\"%s\");\nstatic void %s\n{\n    %s",
                           result, routine->number, types->len > 0 ? types->str : "void",
                           linkage->uses_shim ? shim_name : linkage->link_name, heading, buffers->str);
    if (linkage->result.block >= 0 && !linkage->definition->has_hidden_result)
        g_string_append_printf(code, "*(%s *)places[%d] = ", result, linkage->result.block);
    else if (linkage->result.block < 0 && routine->returns)
        g_string_append_printf(code, "*(%s *)args[%d] = ", result, routine->n_args);
    g_string_append_printf(code, "thence_routine_%d_(%s);\n", routine->number, values->str);
    g_string_append(code, writes_files(routine) ? "    thence_flush_files_();\n}\n\n" : "}\n\n");
}

static void append_stub(GString *code, const ThLinkage *linkage)
{
    int number = linkage->routine->number;
    bool has_blocks = linkage->blocks->len > 0;
    g_autofree char *description = th_routine_describe(linkage->routine);
    g_autofree char *heading =
        g_strdup_printf(has_blocks ? "thence_call_%d_(void **args, extents_t extents, void **places)"
                                   : "thence_stub_%d_(void **args, extents_t extents)",
                        number);

    g_string_append_printf(code, "/* %s */\n", description);
    append_call(code, linkage, heading);
    if (has_blocks)
        th_append_binding_stub(code, linkage);
}

static bool calls_xerbla_itself(const ThPlan *plan)
{
    for (int i = 0; i < plan->n_routines; i++) {
        g_autofree char *name = th_routine_link_name(NULL, &plan->routines[i]);
        if (strstr(name, "xerbla"))
            return true;
    }
    return false;
}

const char *th_c_type(ThType type)
{
    return c_types[type];
}

char *th_stubs_source(const ThPlan *plan, const bool *omits, const GPtrArray *linkages)
{
    GString *code = g_string_new(NULL);

    g_string_append_printf(code, "typedef const __INT64_TYPE__ (*extents_t)[%d];\n\n", TH_MAX_RANK);
    g_string_append(g_string_append(code, flush_files), pad_text);
    th_declare_binder(code);
    if (!calls_xerbla_itself(plan))
        g_string_append(code, xerbla);
    for (int i = 0; i < plan->n_routines; i++) {
        const ThLinkage *linkage = omits && omits[i] ? NULL : linkages->pdata[i];
        if (linkage && th_is_callable(linkage))
            append_stub(code, linkage);
        else
            g_string_append_printf(code,
                                   "static void thence_stub_%d_(void **args, extents_t extents) { %s }\n\n",
                                   i, plan->routines[i].sets_up ? "" : "__builtin_trap();");
    }

    g_string_append(code, "__attribute__((visibility(\"default\"))) void (*const " TH_STUBS_SYMBOL
                          "[])(void **, extents_t) = {\n");
    for (int i = 0; i < plan->n_routines; i++)
        g_string_append_printf(code, "    thence_stub_%d_,\n", i);
    return g_string_free(g_string_append(code, "    0,\n};\n"), FALSE);
}
