/* The table of library functions that keep state or write to their args. */
#include "effects/libraries.h"

#include <fnmatch.h>
#include <glib/gi18n.h>

/* The first that matches holds. */
static const struct {
    const char *names, *arguments;
} argument_effects[] = {
    {"mem@(cpy|move|pcpy)|st[rp]?(n)cpy|s?(n)printf", "wr"},
    {"memset|bzero|fread|fgets|_gfortran_random_r*", "w-"},
    {"read|pread?(64)|sincos?(f)|modf?(f)|frexp?(f)", "-w"},
    {"?(__isoc??_)scanf", "rw"},
    {"?(__isoc??_)[fs]scanf", "rrw"},
    {"?(f)printf|?(f)puts|?(f)write|str@(len|cmp|ncmp|chr|str)|memcmp|getenv|fopen?(64)", "r"},
    {"free|realloc|_gfortran_internal_@(pack|unpack)|_gfortran_runtime_error*|GOMP_*|__cxa_*", "-"},
    {"?(c)@(pow?(i)|exp?(2|m1)|log?(2|10|1p)|sqrt|cbrt|?(a)@(sin|cos|tan)?(h)|atan2|hypot|erf?(c)|[lt]gamma|"
     "fmod|"
     "f@(min|max)|?(f)abs|floor|ceil|?(l|ll|i)round|trunc|copysign)?(f|l)|_gfortran_pow_*",
     "-"},
    {"_gfortran_transfer_*_write", "-R"},
    {"_gfortran_transfer_array", "-W"},
    {"_gfortran_transfer_*", "-w"},
    {"_gfortran_@(matmul|arandom|?([ms])@(sum|product|maxval|minval|maxloc?|minloc?)|[ce]?(o)shift?)_*",
     "WR"},
    {"_gfortran_@(spread|reshape|pack|unpack)*", "WR"},
    {"_gfortran_@(compare_string|string_len_trim)", "r"},
};

typedef enum { READS = 1, WRITES = 2 } Use;

static const struct {
    const char *names;
    ThMemoryKind kind;
    const char *state;
    unsigned uses;
} state_effects[] = {
    {"rand|random", TH_MEMORY_GENERATOR, "rand()", READS},
    {"srand|srandom|initstate|setstate", TH_MEMORY_GENERATOR, "rand()", WRITES},
    {"[dlm]rand48", TH_MEMORY_GENERATOR, "drand48()", READS},
    {"srand48|seed48|lcong48", TH_MEMORY_GENERATOR, "drand48()", WRITES},
    {"_gfortran_?(i)rand", TH_MEMORY_GENERATOR, "RAND", READS},
    {"_gfortran_srand", TH_MEMORY_GENERATOR, "RAND", WRITES},
    {"_gfortran_?(a)random_r*", TH_MEMORY_GENERATOR, "RANDOM_NUMBER", READS},
    {"_gfortran_random_@(seed_*|init)", TH_MEMORY_GENERATOR, "RANDOM_NUMBER", WRITES},
    {"setenv|putenv|unsetenv", TH_MEMORY_PROCESS, N_("the environment"), WRITES},
    {"getenv|_gfortran_get@(env|_environment_variable_*)", TH_MEMORY_PROCESS, N_("the environment"), READS},
    {"?(f)chdir|_gfortran_chdir_*", TH_MEMORY_PROCESS, N_("the current directory"), WRITES},
    {"?(f)open?(64)|getcwd|system|popen", TH_MEMORY_PROCESS, N_("the current directory"), READS},
    {"_gfortran_st_open", TH_MEMORY_PROCESS, N_("Fortran's unit %s"), WRITES},
    {"_gfortran_st_@(read|write|rewind|backspace)", TH_MEMORY_PROCESS, N_("Fortran's unit %s"), READS},
};

static bool is_among(const char *name, const char *names)
{
    g_autofree char *pattern = g_strconcat("@(", names, ")", NULL);
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool names_anything(const ThGimpleStatement *call, guint operand)
{
    return operand < call->operands->len && ((const GArray *)call->operands->pdata[operand])->len > 0;
}

static void find_state(const ThGimpleStatement *call, const char *name, ThLibraryEffect *effect)
{
    bool is_of_unit = g_str_has_prefix(name, "_gfortran_st_");
    g_autofree char *unit = is_of_unit ? g_strdup_printf("%d", call->unit) : NULL;

    /* Only its second arg, PUT, sets the seed. */
    if ((is_of_unit && call->unit < 0) ||
        (g_str_has_prefix(name, "_gfortran_random_seed") && !names_anything(call, 1)))
        return;
    for (size_t i = 0; !effect->state && i < G_N_ELEMENTS(state_effects); i++) {
        if (!is_among(name, state_effects[i].names))
            continue;
        effect->state = th_memory_intern((ThMemory){state_effects[i].kind, state_effects[i].state, unit});
        effect->reads_state = state_effects[i].uses & READS;
        effect->writes_state = state_effects[i].uses & WRITES;
    }
}

ThLibraryEffect th_library_effect(const ThGimpleStatement *call, bool reads_input)
{
    ThLibraryEffect effect = {"?"};
    const char *name = call->callee;

    if (!name)
        return effect;
    name += g_str_has_prefix(name, "__builtin_") ? strlen("__builtin_") : 0;
    /* It hands a variable to the READ or the WRITE of a namelist. */
    if (g_str_equal(name, "_gfortran_st_set_nml_var"))
        return (ThLibraryEffect){reads_input ? "-w-" : "-r-"};
    for (size_t i = G_N_ELEMENTS(argument_effects); i-- > 0;)
        effect.arguments =
            is_among(name, argument_effects[i].names) ? argument_effects[i].arguments : effect.arguments;
    find_state(call, name, &effect);
    return effect;
}
