/* The routines are the same for all programs, so that they are built once. */
#include "../support.h"
#include "write.h"

const char *const type_names[N_TYPES] = {"int8",  "uint8",  "int16",   "uint16",  "int32",    "uint32",
                                         "int64", "uint64", "float32", "float64", "complex64"};
const char *const call_names[N_CALL_KINDS] = {"ordinary", "pure", "local"};

#define SIZES "<arg name='m' type='int32'/><arg name='n' type='int32'/>"
#define K "<arg name='k' type='int64'/>"
#define MATRIX(name, intent) "<arg name='" name "' type='@NAME@' shape='m, n' intent='" intent "'/>"

static void append_for_type(GString *text, const char *pattern, Type type)
{
    static const char *const fortran_types[N_TYPES] = {"integer(1)", "integer(1)", "integer(2)", "integer(2)",
                                                       "integer(4)", "integer(4)", "integer(8)", "integer(8)",
                                                       "real(4)",    "real(8)",    "complex(4)"};
    g_autoptr(GString) copy = g_string_new(pattern);

    g_string_replace(copy, "@NAME@", type_names[type], 0);
    g_string_replace(copy, "@TYPE@", fortran_types[type], 0);
    g_string_append(text, copy->str);
}

static void declare_variant(GString *text, Type type, bool fortran, CallKind call)
{
    const struct {
        const char *name, *returns, *args;
    } routines[] = {
        {"scramble", "returns='@NAME@'", K},
        {"mix", "", SIZES K MATRIX("a", "in") MATRIX("b", "out")},
        {"stir", "", SIZES K MATRIX("a", "inout")},
        {"digest", fortran ? "returns='int32'" : "returns='int64'",
         SIZES K MATRIX("a", "in") "<arg name='text' type='string'/>"},
    };
    const char *language = fortran ? "fortran" : "c";

    for (size_t i = 0; i < (type < TYPE_INT32 ? 1 : G_N_ELEMENTS(routines)); i++) {
        g_autofree char *pattern =
            g_strdup_printf("<routine name='%s_@NAME@_%s_%s' symbol='%s_@NAME@' language='%s' pure='%s' "
                            "local='%s' %s>%s</routine>\n",
                            routines[i].name, language, call_names[call], routines[i].name, language,
                            call == CALL_PURE ? "true" : "false", call == CALL_LOCAL ? "true" : "false",
                            routines[i].returns, routines[i].args);
        append_for_type(text, pattern, type);
    }
}

void declare_routines(GString *text)
{
    g_autofree char *pattern = test_read(SOURCE_DIR "/tests/random/routines.f90.in");
    g_autofree char *path = g_build_filename(g_getenv("XDG_CACHE_HOME"), "..", "routines.f90", NULL);
    g_autofree char *sources =
        g_markup_printf_escaped("<source file='%s'/><source file='%s'/><routine name='hold'/>\n",
                                SOURCE_DIR "/tests/random/routines.c", path);
    g_autoptr(GString) fortran = g_string_new(NULL);

    g_string_append(text, sources);
    for (Type type = 0; type < N_TYPES; type++) {
        append_for_type(fortran, pattern, type);
        for (int variant = 0; variant < 2 * N_CALL_KINDS; variant++)
            declare_variant(text, type, variant % 2, variant / 2);
        if (type >= TYPE_INT32)
            append_for_type(text,
                            "<routine name='last_@NAME@' pure='true'>" SIZES MATRIX("earlier", "inout")
                                MATRIX("later", "in") "</routine>\n",
                            type);
    }
    if (g_mkdir_with_parents(g_getenv("XDG_CACHE_HOME"), 0700) == 0 && !g_file_test(path, G_FILE_TEST_EXISTS))
        test_write(path, fortran->str);
}
