/* A saved variable, or one that is static in C, has only a local symbol. The object is given a global one. */
#include "compiler/linkage.h"

static bool has_static_args(const ThPlan *plan)
{
    bool has_any = false;

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        for (int i = 0; i < routine->n_args; i++)
            has_any |= routine->args[i].binding.static_name != NULL;
    }
    return has_any;
}

/* Otherwise GCC makes a constant of what the source never writes, and drops what it never reads. */
const char *th_flags_for_statics(ThBuilder *builder, ThLanguage language)
{
    return has_static_args(builder->plan) && th_builder_compiler(builder, language)->family == TH_COMPILER_GCC
               ? " -fno-ipa-reference-addressable -fno-lto"
               : "";
}

/* The optimiser numbers local symbols in its own way. */
static const char *find_optimised_symbol(ThBuilder *builder, const ThStatic *variable)
{
    g_autofree char *object =
        th_build_dir_fetch(builder->build_dir, variable->object + strspn(variable->object, " "));
    g_autoptr(ThStatics) optimised = th_statics_new();
    ThSource source = {variable->file,
                       .language = variable->is_fortran ? TH_LANGUAGE_FORTRAN : TH_LANGUAGE_C};

    if (!object || !th_flags_for_statics(builder, source.language)[0])
        return NULL;
    th_definitions_read(NULL, optimised, object, &source);
    for (guint i = 0; i < optimised->variables->len; i++) {
        const ThStatic *other = optimised->variables->pdata[i];
        if (other->name == variable->name && other->file == variable->file && other->line == variable->line)
            return other->symbol;
    }
    return NULL;
}

char *th_export_static(ThBuilder *builder, const ThStatic *variable)
{
    if (!variable->is_local)
        return g_strdup(variable->symbol);
    if (g_hash_table_contains(builder->exports, variable))
        return g_strdup(g_hash_table_lookup(builder->exports, variable));

    const char *symbol = find_optimised_symbol(builder, variable);
    g_autofree char *name = g_strdup_printf("thence_static_%u_", g_hash_table_size(builder->exports));
    g_autofree char *renaming = g_strconcat(symbol ? symbol : "", "=", name, NULL);
    g_autoptr(GString) options = g_string_new("--redefine-sym");

    th_script_add(options, renaming);
    g_string_append_printf(options, " --globalize-symbol=%s", name);
    if (!symbol || !th_builder_edit_object(builder, options->str, variable->object))
        return NULL;
    g_hash_table_insert(builder->exports, (ThStatic *)variable, g_strdup(name));
    return g_steal_pointer(&name);
}
