/* Nothing of the user's goes into these but names, which the checker has held to letters and digits. The
 * stubs include no header and reach each routine by an assembler label, so that its name cannot clash with a
 * declaration or a built-in. */
#include "compiler/stubs.h"

#include "language/check.h"
#include "protocol/messages.h"

static const struct {
    const char *c, *fortran;
} spellings[TH_N_TYPES] = {
    {"__INT8_TYPE__", "integer(1)"},
    {"__UINT8_TYPE__", "integer(1)"},
    {"__INT16_TYPE__", "integer(2)"},
    {"__UINT16_TYPE__", "integer(2)"},
    {"__INT32_TYPE__", "integer(4)"},
    {"__UINT32_TYPE__", "integer(4)"},
    {"__INT64_TYPE__", "integer(8)"},
    {"__UINT64_TYPE__", "integer(8)"},
    {"float", "real(4)"},
    {"double", "real(8)"},
    {"float _Complex", "complex(4)"},
    {"double _Complex", "complex(8)"},
    {"const char *", "character(len=*)"},
    {"const char *", "character(len=*)"},
};

char *th_routine_link_name(const ThRoutine *routine)
{
    if (routine->module)
        return g_strdup_printf("thence_shim_%d_", routine->number);
    if (routine->language == TH_LANGUAGE_C)
        return g_strdup(routine->symbol);
    g_autofree char *lower_case = g_ascii_strdown(routine->symbol, -1);
    return g_strconcat(lower_case, "_", NULL);
}

char *th_routine_describe(const ThRoutine *routine)
{
    GString *text = g_string_new(NULL);

    if (routine->returns)
        g_string_append_printf(text, "%s ", th_type_names[routine->result]);
    g_string_append_printf(text, "%s(", routine->name);
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        g_string_append_printf(text, "%s%s %s", arg > routine->args ? ", " : "", th_type_names[arg->type],
                               arg->name);
        for (int d = 0; d < arg->rank; d++)
            g_string_append(text, "[]");
        if (arg->intent != TH_INTENT_IN)
            g_string_append_printf(text, " %s", th_intent_names[arg->intent]);
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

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
    GString *types, *values;
    GString *buffers; /* Their declarations. */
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

static const ThDefinedType *defined_type(const ThDefinition *definition, int arg)
{
    return definition ? &g_array_index(definition->parameters, ThDefinedType, arg) : NULL;
}

/* Only a single string that is read can be padded to the length that the routine takes. */
static int64_t length_of_text(const ThRoutine *routine, const ThDefinition *definition, int arg)
{
    if (th_passed_rank(&routine->args[arg]) > 0 || routine->args[arg].length > 0)
        return TH_LENGTH_ASSUMED;
    return definition ? defined_type(definition, arg)->length : TH_LENGTH_UNKNOWN;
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
        return defined && defined->is_logical && th_type_size(type) == 1 ? "_Bool" : spellings[type].c;
    return spellings[defined->is_unsigned ? type + 1 : type - 1].c;
}

/* Fortran that is declared as C, by its linker's name, still needs the lengths of its text. */
static void list_arguments(Arguments *arguments, const ThRoutine *routine, const ThDefinition *definition)
{
    bool is_c = routine->language == TH_LANGUAGE_C;
    bool has_fortran_text = !is_c || (definition && definition->is_fortran);

    for (int i = 0; i < routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i];
        if (!th_type_is_number(arg->type) && has_fortran_text)
            pass_fortran_text(arguments, i, length_of_text(routine, definition, i));
        else if (is_c && th_is_parameter(arg) && th_type_is_number(arg->type))
            pass(arguments, type_by_value(arg->type, defined_type(definition, i)), "*(%s *)args[%d]",
                 spellings[arg->type].c, i);
        else
            pass(arguments, "void *", "args[%d]", i);
    }
    if (routine->module)
        pass(arguments, "const void *", "extents");
    for (int i = 0; i < routine->n_args && has_fortran_text; i++) {
        if (th_type_is_number(routine->args[i].type))
            continue;
        intmax_t least = MAX(length_of_text(routine, definition, i), 0);
        int rank = th_passed_rank(&routine->args[i]);
        pass(arguments, "__SIZE_TYPE__", "extents[%d][%d] > %jd ? extents[%d][%d] : %jd", i, rank, least, i,
             rank, least);
    }
    if (definition && definition->is_variadic && routine->n_args > 0)
        g_string_append(arguments->types, ", ...");
}

/* A result that is not declared must still be given room, or be taken off the x87's stack. */
static char *result_type(const ThRoutine *routine, const ThDefinition *definition)
{
    const ThDefinedType *result = definition && !routine->module ? &definition->result : NULL;

    if (routine->returns)
        return g_strdup(spellings[routine->result].c);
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

static void append_stub(GString *code, const ThRoutine *routine, const ThDefinition *definition)
{
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) buffers = g_string_new(NULL);
    g_autofree char *description = th_routine_describe(routine);
    g_autofree char *link_name = th_routine_link_name(routine);
    g_autofree char *result = result_type(routine, definition);

    list_arguments(&(Arguments){types, values, buffers}, routine, definition);
    g_string_append_printf(code,
                           "/* %s */\n"
                           "extern %s thence_routine_%d_(%s) __asm__(\"%s\");\n"
                           "static void thence_stub_%d_(void **args, extents_t extents)\n{\n    %s",
                           description, result, routine->number, types->len > 0 ? types->str : "void",
                           link_name, routine->number, buffers->str);
    if (routine->returns)
        g_string_append_printf(code, "*(%s *)args[%d] = ", result, routine->n_args);
    g_string_append_printf(code, "thence_routine_%d_(%s);\n", routine->number, values->str);
    g_string_append(code, writes_files(routine) ? "    thence_flush_files_();\n}\n\n" : "}\n\n");
}

static bool calls_xerbla_itself(const ThPlan *plan)
{
    for (int i = 0; i < plan->n_routines; i++) {
        g_autofree char *name = th_routine_link_name(&plan->routines[i]);
        if (strstr(name, "xerbla"))
            return true;
    }
    return false;
}

char *th_stubs_source(const ThPlan *plan, const bool *omits, GHashTable *definitions)
{
    GString *code = g_string_new(NULL);

    g_string_append_printf(code, "typedef const __INT64_TYPE__ (*extents_t)[%d];\n\n", TH_MAX_RANK);
    g_string_append(g_string_append(code, flush_files), pad_text);
    if (!calls_xerbla_itself(plan))
        g_string_append(code, xerbla);
    for (int i = 0; i < plan->n_routines; i++) {
        if ((omits && omits[i]) || !th_routine_is_compiled(&plan->routines[i]))
            g_string_append_printf(code,
                                   "static void thence_stub_%d_(void **args, extents_t extents) { %s }\n\n",
                                   i, plan->routines[i].sets_up ? "" : "__builtin_trap();");
        else
            append_stub(code, &plan->routines[i],
                        definitions ? th_definition_of(&plan->routines[i], definitions) : NULL);
    }

    g_string_append(code, "__attribute__((visibility(\"default\"))) void (*const " TH_STUBS_SYMBOL
                          "[])(void **, extents_t) = {\n");
    for (int i = 0; i < plan->n_routines; i++)
        g_string_append_printf(code, "    thence_stub_%d_,\n", i);
    return g_string_free(g_string_append(code, "    0,\n};\n"), FALSE);
}

/* The language has no logical type, so the shim takes an integer's bits for one. */
static void append_fortran_type(GString *code, ThType type, const ThDefinedType *defined)
{
    if (defined && defined->is_logical)
        g_string_append_printf(code, "logical(%zu)", th_type_size(type));
    else
        g_string_append(code, spellings[type].fortran);
}

char *th_shim_source(const ThRoutine *routine, const ThDefinition *definition)
{
    const char *kind = routine->returns ? "function" : "subroutine";
    g_autoptr(GString) names = g_string_new(NULL);
    GString *code = g_string_new(NULL);

    for (int i = 1; i <= routine->n_args; i++)
        g_string_append_printf(names, "%sthence_arg_%d", i > 1 ? ", " : "", i);
    if (routine->returns)
        append_fortran_type(code, routine->result, definition ? &definition->result : NULL);
    g_string_append_printf(code,
                           " %s thence_shim_%d(%s%sthence_extents)\n"
                           "  use %s, only: thence_target => %s\n"
                           "  implicit none\n"
                           "  integer(8) :: thence_extents(%d, *)\n",
                           kind, routine->number, names->str, names->len > 0 ? ", " : "", routine->module,
                           routine->symbol, TH_MAX_RANK);

    for (int i = 1; i <= routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i - 1];
        append_fortran_type(g_string_append(code, "  "), arg->type, defined_type(definition, i - 1));
        g_string_append_printf(code, " :: thence_arg_%d", i);
        for (int d = 1; d <= th_passed_rank(arg); d++)
            g_string_append_printf(code, "%sthence_extents(%d, %d)", d > 1 ? ", " : "(", d, i);
        g_string_append(code, th_passed_rank(arg) > 0 ? ")\n" : "\n");
    }

    if (routine->returns)
        g_string_append_printf(code, "  thence_shim_%d = thence_target(%s)\n", routine->number, names->str);
    else if (definition && (definition->result.base != TH_BASE_VOID || definition->has_hidden_result))
        g_string_append_printf(code, "  associate (thence_unused => thence_target(%s))\n  end associate\n",
                               names->str);
    else
        g_string_append_printf(code, "  call thence_target(%s)\n", names->str);
    g_string_append_printf(code, "end %s\n", kind);
    return g_string_free(code, FALSE);
}
