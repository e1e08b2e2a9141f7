/* Finding a program's libraries, and linking as many of its routines as can be. */
#include "compiler/builder.h"
#include "compiler/dependencies.h"
#include "compiler/stubs.h"
#include "model/architecture.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>

/* Returns NULL if it does not know the library. This machine's knows nothing of an emulated host's. */
static char *ask_pkg_config(const ThBuilder *builder, const char *question, const char *name)
{
    g_autofree char *command = g_strdup_printf("pkg-config --silence-errors %s %s", question, name);
    g_autoptr(GString) answer = g_string_new(NULL);

    if (builder->toolchain->sysroot || !th_build_dir_run(builder->build_dir, command, answer))
        return NULL;
    return g_strdup(answer->str);
}

/* What the linker finds, the workers must find too. */
static void add_link_flag(GString *flags, const char *flag)
{
    th_script_add(flags, flag);
    if (g_str_has_prefix(flag, "-L")) {
        g_autofree char *path = g_strconcat("-Wl,-rpath,", flag + strlen("-L"), NULL);
        th_script_add(flags, path);
    }
}

/* One package's file may lead to others. */
static void depend_on_packages(ThBuilder *builder)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    GHashTable *paths = th_path_set_new();

    th_build_dir_run(
        builder->build_dir,
        "echo \"$PKG_CONFIG_PATH:${PKG_CONFIG_LIBDIR-$(pkg-config --variable pc_path pkg-config)}\"", answer);
    g_auto(GStrv) directories = g_strsplit(g_strchomp(answer->str), ":", -1);
    for (char **directory = directories; *directory; directory++) {
        bool is_packaged =
            g_str_has_prefix(*directory, "/usr/lib") || g_str_has_prefix(*directory, "/usr/share");
        for (int i = 0; **directory && i < builder->plan->n_libraries; i++) {
            const ThLibrary *library = &builder->plan->libraries[i];
            if (!library->path)
                g_hash_table_add(paths,
                                 g_strdup_printf("%s/%s.pc", *directory, is_packaged ? library->name : "*"));
        }
    }
    th_builder_depend_on(builder, paths);
}

/* An archive is copied to another host's compilers. A shared library is not, since it must be there to run.
 */
static char *flags_for_file(ThBuilder *builder, const ThLibrary *library)
{
    g_autofree char *path = th_absolute_path(library->path);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *search = g_strconcat("-L", directory, NULL);
    bool is_shared = g_regex_match_simple("\\.so(\\.\\d+)*$", path, G_REGEX_RAW, 0);
    g_autofree char *imported = is_shared ? NULL : th_build_dir_import(builder->build_dir, path);
    GString *flags = g_string_new(NULL);

    g_hash_table_add(builder->dependencies, g_strdup(path));
    th_script_add(flags, imported ? imported : path);
    if (is_shared)
        add_link_flag(flags, search);
    return g_string_free(flags, FALSE);
}

void th_builder_find_libraries(ThBuilder *builder)
{
    const ThPlan *plan = builder->plan;

    if (plan->n_libraries > 0)
        depend_on_packages(builder);
    for (const ThLibrary *library = plan->libraries; library < plan->libraries + plan->n_libraries;
         library++) {
        if (!th_architecture_is_among(builder->toolchain->architecture, library->architectures))
            continue;
        if (library->path) {
            g_ptr_array_add(builder->library_flags, flags_for_file(builder, library));
            continue;
        }
        g_autofree char *for_linking = ask_pkg_config(builder, "--libs", library->name);
        g_autofree char *for_compiling =
            for_linking ? ask_pkg_config(builder, "--cflags", library->name) : NULL;
        GString *flags = g_string_new(NULL);
        g_auto(GStrv) words = NULL;

        th_script_add_words(builder->compile_flags, for_compiling);
        if (for_linking)
            g_shell_parse_argv(for_linking, NULL, &words, NULL);
        else
            g_string_printf(flags, " -l%s", library->name);
        for (char **word = words; word && *word; word++)
            add_link_flag(flags, *word);
        g_ptr_array_add(builder->library_flags, g_string_free(flags, FALSE));
    }
}

static const char *hint_for_undefined(const ThBuilder *builder, const ThRoutine *routine)
{
    g_autofree char *lower_case = g_ascii_strdown(routine->symbol, -1);
    g_autofree char *external = th_fortran_key(NULL, lower_case);
    g_autofree char *in_module = g_strconcat("::", lower_case, NULL);
    g_autofree char *mangled = g_strdup_printf("%zu%s", strlen(routine->symbol), routine->symbol);
    g_autoptr(GList) keys = g_hash_table_get_keys(builder->definitions);

    for (const GList *key = keys; key; key = key->next) {
        if (g_str_has_suffix(key->data, in_module))
            return _("; a module has it, so it needs language=\"fortran\" and module=\"...\"");
        if (g_str_has_prefix(key->data, "_Z") && strstr(key->data, mangled))
            return _("; it is C++, so its definition needs extern \"C\"");
    }
    if (g_hash_table_contains(builder->definitions, external))
        return _("; it is Fortran, so it needs language=\"fortran\"");
    return "";
}

/* A variant has the place of its original. */
static bool is_said_already(const ThBuilder *builder, gsize start, const ThRoutine *routine)
{
    g_autofree char *place = g_strdup_printf("%s:%d: ", routine->declared_in, routine->line);
    return routine->original && strstr(builder->log->str + start, place);
}

/* Where the linker's complaint is about something that the program declares, says so in the program's terms.
 */
static void explain_link_failure(ThBuilder *builder, const char *complaint)
{
    const ThPlan *plan = builder->plan;
    gsize clean = builder->log->len;

    for (const ThLibrary *library = plan->libraries; library < plan->libraries + plan->n_libraries;
         library++) {
        g_autofree char *flag = g_strconcat("-l", library->name, ":", NULL);
        g_autofree char *file = library->path ? g_path_get_basename(library->path) : NULL;
        if (file && strstr(complaint, file) && strstr(complaint, "-fPIC"))
            g_string_append_printf(builder->log,
                                   _("%s:%d: error: '%s' must be compiled with -fPIC; give CMake "
                                     "-DCMAKE_POSITION_INDEPENDENT_CODE=ON\n"),
                                   library->declared_in, library->line, library->name);
        if (!file && strstr(complaint, flag))
            g_string_append_printf(
                builder->log,
                _("%s:%d: error: neither pkg-config nor the linker knows the library '%s'; "
                  "is its development package installed?\n"),
                library->declared_in, library->line, library->name);
    }
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        g_autofree char *name = th_routine_link_name(builder, routine);
        g_autofree char *quoted = g_strconcat("undefined reference to `", name, "'", NULL);
        g_autofree char *declared = th_routine_describe(routine);
        if (strstr(complaint, quoted) && !is_said_already(builder, clean, routine))
            g_string_append_printf(
                builder->log, _("%s:%d: error: routine '%s' is undefined: no source or library has %s%s\n"),
                routine->declared_in, routine->line, routine->name, declared,
                hint_for_undefined(builder, routine));
    }
    if (builder->log->len == clean)
        g_string_append_printf(builder->log, _("%s%s:%d: error: the sources do not link\n"), complaint,
                               plan->n_sources > 0 ? plan->sources[0].declared_in : plan->path,
                               plan->n_sources > 0 ? plan->sources[0].line : 1);
}

static void add_library_path(GString *command)
{
    g_auto(GStrv) directories = g_strsplit(g_getenv("LIBRARY_PATH") ? g_getenv("LIBRARY_PATH") : "", ":", -1);

    for (char **directory = directories; *directory; directory++) {
        g_autofree char *flag = g_strconcat("-L", *directory, NULL);
        if (g_path_is_absolute(*directory))
            add_link_flag(command, flag);
    }
}

static bool has_compiled(const ThBuilder *builder, ThLanguage language)
{
    return builder->languages >> language & 1;
}

/* An archive does not say that it needs Fortran's library. */
static bool has_fortran_archive(const ThPlan *plan)
{
    bool has_file = false, has_fortran = false;

    for (int i = 0; i < plan->n_libraries; i++)
        has_file |= plan->libraries[i].path != NULL;
    for (int i = 0; i < plan->n_routines; i++)
        has_fortran |= plan->routines[i].language == TH_LANGUAGE_FORTRAN;
    return has_file && has_fortran;
}

static ThLanguage linker_language(const ThBuilder *builder)
{
    return has_compiled(builder, TH_LANGUAGE_FORTRAN) || has_fortran_archive(builder->plan)
               ? TH_LANGUAGE_FORTRAN
           : has_compiled(builder, TH_LANGUAGE_CXX) ? TH_LANGUAGE_CXX
                                                    : TH_LANGUAGE_C;
}

/* -Bsymbolic binds the program's names to its own routines, even those that the C library has too. */
static bool run_linker(ThBuilder *builder, const char *inputs)
{
    const ThToolchain *toolchain = builder->toolchain;
    g_autofree char *linker = th_toolchain_command(toolchain, linker_language(builder));
    g_autoptr(GString) command = g_string_new("env LC_ALL=C");
    g_autoptr(GString) complaint = g_string_new(NULL);

    g_string_append_printf(
        command, "%s%s -shared -Wl,-Bsymbolic -Wl,-z,defs -Wl,--gc-sections -o " TH_LIBRARY_NAME " %s",
        linker,
        th_sanitizer_link_flags(toolchain, th_builder_compiler(builder, linker_language(builder))->family),
        inputs);
    if (has_compiled(builder, TH_LANGUAGE_CXX) && linker_language(builder) != TH_LANGUAGE_CXX)
        g_string_append(command, " -lstdc++");
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        g_auto(GStrv) words =
            has_compiled(builder, (ThLanguage)language) || language == (int)linker_language(builder)
                ? th_builder_flags(builder, (ThLanguage)language)
                : NULL;
        for (char **word = words; word && *word; word++)
            add_link_flag(command, *word);
    }
    if (!toolchain->shell && !toolchain->sysroot)
        add_library_path(command);
    g_autofree char *verbose = g_strconcat(g_string_append(command, " -lm")->str, " -Wl,--verbose", NULL);
    bool has_linked = th_build_dir_run(builder->build_dir, verbose, complaint);
    GHashTable *paths = th_path_set_new();
    th_add_link_dependencies(paths, complaint->str);
    th_builder_depend_on(builder, paths);
    /* It is run again for its complaint alone. */
    if (has_linked || th_build_dir_run(builder->build_dir, command->str, g_string_truncate(complaint, 0)))
        return true;
    explain_link_failure(builder, complaint->str);
    return false;
}

/* With `only_needed`, the linker drops what the stubs do not reach, and so does not miss what that needs. */
static bool link_routines(ThBuilder *builder, const bool *omits, bool only_needed)
{
    g_autofree char *stubs = th_stubs_source(builder->plan, omits, builder->linkages);
    g_autoptr(GString) inputs = g_string_new("stubs.o");

    g_string_append(inputs, builder->objects->str);
    for (guint i = 0; i < builder->library_flags->len; i++)
        g_string_append(inputs, builder->library_flags->pdata[i]);
    if (builder->has_overrides)
        g_string_append(inputs, " -Wl,-z,muldefs");
    if (only_needed)
        g_string_append(inputs, " -Wl,--version-script=exports");
    return th_builder_generate(builder, TH_LANGUAGE_C, stubs, "stubs.o") && run_linker(builder, inputs->str);
}

static void drop_missing_libraries(ThBuilder *builder)
{
    for (guint i = builder->library_flags->len; i-- > 0;) {
        if (run_linker(builder, builder->library_flags->pdata[i]))
            continue;
        g_ptr_array_remove_index(builder->library_flags, i);
        builder->has_faults = true;
    }
}

static void omit_what_does_not_link(ThBuilder *builder)
{
    int n_routines = builder->plan->n_routines;
    g_autofree bool *others = g_new(bool, n_routines + 1);

    for (int i = 0; i < n_routines; i++) {
        for (int other = 0; other < n_routines; other++)
            others[other] = other != i;
        builder->omits[i] = builder->omits[i] || !link_routines(builder, others, true);
    }
}

bool th_builder_link(ThBuilder *builder)
{
    gsize clean = builder->log->len;

    if (link_routines(builder, builder->omits, false))
        return true;
    if (!builder->may_omit)
        return false;
    g_string_truncate(builder->log, clean);
    if (!th_build_dir_write(builder->build_dir, "exports",
                            "{ global: " TH_STUBS_SYMBOL "; " TH_BINDER_SYMBOL "; *xerbla*; local: *; };\n"))
        return false;
    drop_missing_libraries(builder);
    omit_what_does_not_link(builder);
    return link_routines(builder, builder->omits, true);
}
