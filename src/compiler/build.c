#include "compiler/build.h"

#include "compiler/definitions.h"
#include "compiler/dependencies.h"
#include "compiler/stubs.h"
#include "coordinator/error.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>

#define LIBRARY_NAME "program.so"

/* Contraction and x87 arithmetic would make results depend on the processor. */
#ifdef __i386__
#define FLAGS "-O2 -ffp-contract=off -msse2 -mfpmath=sse -g -fPIC -ffunction-sections"
#else
#define FLAGS "-O2 -ffp-contract=off -g -fPIC -ffunction-sections"
#endif

static const char *const compilers[] = {[TH_LANGUAGE_C] = "gcc", [TH_LANGUAGE_FORTRAN] = "gfortran"};
static const char *const language_flags[] = {
    [TH_LANGUAGE_C] = FLAGS,
    [TH_LANGUAGE_FORTRAN] = FLAGS " -std=legacy -ffree-line-length-none",
};

typedef struct {
    const ThPlan *plan;
    const char *directory;
    GString *log;
    GPtrArray *compile_flags, *link_flags, *objects;
    GHashTable *definitions, *dependencies;
    ThLanguage linker;
} Build;

static GPtrArray *new_words(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static void add_words(GPtrArray *words, const char *text)
{
    g_auto(GStrv) parsed = NULL;

    g_shell_parse_argv(text, NULL, &parsed, NULL);
    for (char **word = parsed; word && *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
}

static void add_all(GPtrArray *words, GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(words, g_strdup(more->pdata[i]));
}

static void end_with_parent(void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* Returns whether the command succeeded, and appends what it said to `log`.
 *
 * It runs in the build's directory, where gfortran then writes its modules and looks for them first: one that
 * the user once made beside the sources may be stale. */
static bool run(const Build *build, GPtrArray *command, GString *log)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", build->directory, TRUE);
    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    g_autoptr(GError) error = NULL;
    int status;

    g_ptr_array_add(command, NULL);
    if (!g_spawn_sync(build->directory, (char **)command->pdata, environment, G_SPAWN_SEARCH_PATH,
                      end_with_parent, NULL, &output, &errors, &status, &error)) {
        g_string_append_printf(log, _("%s is needed, but cannot be run: %s\n"), (char *)command->pdata[0],
                               error->message);
        return false;
    }
    g_string_append(g_string_append(log, output), errors);
    return g_spawn_check_wait_status(status, NULL);
}

static bool ask_pkg_config(const Build *build, const char *question, const char *name, GPtrArray *flags)
{
    g_autoptr(GPtrArray) command = new_words();
    g_autoptr(GString) answer = g_string_new(NULL);

    add_words(command, "pkg-config --silence-errors");
    add_words(command, question);
    add_words(command, name);
    bool known = run(build, command, answer);
    if (known)
        add_words(flags, answer->str);
    return known;
}

static void find_libraries(Build *build)
{
    for (int i = 0; i < build->plan->n_libraries; i++) {
        const char *name = build->plan->libraries[i].name;
        if (ask_pkg_config(build, "--libs", name, build->link_flags))
            ask_pkg_config(build, "--cflags", name, build->compile_flags);
        else
            g_ptr_array_add(build->link_flags, g_strconcat("-l", name, NULL));
    }

    /* What the linker finds, the workers must find too. */
    g_auto(GStrv) directories = g_strsplit(g_getenv("LIBRARY_PATH") ? g_getenv("LIBRARY_PATH") : "", ":", -1);
    for (char **directory = directories; *directory; directory++) {
        if (g_path_is_absolute(*directory))
            g_ptr_array_add(build->link_flags, g_strconcat("-L", *directory, NULL));
    }
    for (guint i = 0, count = build->link_flags->len; i < count; i++) {
        const char *flag = build->link_flags->pdata[i];
        if (g_str_has_prefix(flag, "-L"))
            g_ptr_array_add(build->link_flags, g_strconcat("-Wl,-rpath,", flag + strlen("-L"), NULL));
    }
}

static bool compile(Build *build, ThLanguage language, const char *flags, const char *source,
                    const char *object)
{
    g_autoptr(GPtrArray) command = new_words();

    add_words(command, compilers[language]);
    add_words(command, language_flags[language]);
    add_all(command, build->compile_flags);
    add_words(command, flags);
    add_words(command, "-c -o");
    add_words(command, object);
    g_ptr_array_add(command, g_strdup(source));
    build->linker = MAX(build->linker, language);
    return run(build, command, build->log);
}

static const char *next_object(Build *build)
{
    g_ptr_array_add(build->objects, g_strdup_printf("%u.o", build->objects->len));
    return build->objects->pdata[build->objects->len - 1];
}

static bool is_preprocessed(const ThSource *source)
{
    const char *extension = strrchr(source->name, '.');
    return source->language == TH_LANGUAGE_C || extension[1] == 'F' || g_str_equal(extension, ".fpp");
}

/* A path may pass through a link and then "..", so it is made absolute without being shortened. */
static char *absolute_path(const ThSource *source)
{
    g_autofree char *directory = g_get_current_dir();
    const char *path = source->path + (g_str_has_prefix(source->path, "./") ? 2 : 0);

    return g_path_is_absolute(source->path) ? g_strdup(source->path)
                                            : g_build_filename(directory, path, NULL);
}

/* Each source may have a `main`. Made local, they do not clash, and the linker drops them with whatever only
 * they need. */
static bool set_main_aside(Build *build, const char *object)
{
    g_autoptr(GPtrArray) command = new_words();

    for (int i = 0; i < build->plan->n_routines; i++) {
        g_autofree char *name = th_routine_link_name(&build->plan->routines[i]);
        if (g_str_equal(name, "main"))
            return true;
    }
    if (!g_hash_table_remove(build->definitions, "main"))
        return true;
    add_words(command, "objcopy --localize-symbol=main");
    add_words(command, object);
    return run(build, command, build->log);
}

static bool build_source(Build *build, const ThSource *source)
{
    bool is_fortran = source->language == TH_LANGUAGE_FORTRAN;
    g_autofree char *path = absolute_path(source);
    const char *object = next_object(build);
    const char *described = is_fortran ? "unoptimised.o" : object;

    if (!compile(build, source->language, is_preprocessed(source) ? "-MD -MF rule" : "", path, object) ||
        (is_fortran && !compile(build, source->language, "-O0 -w", path, described))) {
        g_string_append_printf(build->log, _("%s:%d: error: '%s' does not compile\n"), build->plan->path,
                               source->line, source->name);
        return false;
    }

    g_autofree char *object_path = g_build_filename(build->directory, described, NULL);
    g_autofree char *rule_path = g_build_filename(build->directory, "rule", NULL);
    g_autofree char *rule = NULL;
    th_definitions_read(build->definitions, object_path, source);
    if (is_fortran)
        th_add_fortran_includes(build->dependencies, path);
    if (is_preprocessed(source) && g_file_get_contents(rule_path, &rule, NULL, NULL))
        th_add_rule_dependencies(build->dependencies, rule);
    g_hash_table_add(build->dependencies, g_steal_pointer(&path));
    return set_main_aside(build, object);
}

static bool build_generated(Build *build, ThLanguage language, const char *code)
{
    const char *name = language == TH_LANGUAGE_C ? "stubs.c" : "shim.f90";
    g_autofree char *path = g_build_filename(build->directory, name, NULL);
    g_autoptr(GError) error = NULL;

    if (g_file_set_contents(path, code, -1, &error))
        return compile(build, language, "", name, next_object(build));
    g_string_append_printf(build->log, "%s\n", error->message);
    return false;
}

static bool build_routines(Build *build)
{
    const ThPlan *plan = build->plan;
    gsize clean = build->log->len;

    for (int i = 0; i < plan->n_routines; i++)
        th_check_signature(plan, &plan->routines[i], build->definitions, build->log);
    if (build->log->len > clean)
        return false;

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        g_autofree char *shim =
            routine->module ? th_shim_source(routine, th_definition_of(routine, build->definitions)) : NULL;
        if (!shim || build_generated(build, TH_LANGUAGE_FORTRAN, shim))
            continue;
        g_autofree char *declared = th_routine_describe(routine);
        g_string_append_printf(
            build->log, _("%s:%d: error: module '%s' has no procedure '%s' that can be called as %s\n"),
            plan->path, routine->line, routine->module, routine->symbol, declared);
        return false;
    }
    g_autofree char *stubs = th_stubs_source(plan);
    return build_generated(build, TH_LANGUAGE_C, stubs);
}

static const char *hint_for_undefined(const Build *build, const ThRoutine *routine)
{
    g_autofree char *lower_case = g_ascii_strdown(routine->symbol, -1);
    g_autofree char *external = g_strconcat(lower_case, "_", NULL);
    g_autofree char *in_module = g_strconcat("::", lower_case, NULL);
    g_autoptr(GList) keys = g_hash_table_get_keys(build->definitions);

    for (const GList *key = keys; key; key = key->next) {
        if (g_str_has_suffix(key->data, in_module))
            return _("; a module has it, so it needs language=\"fortran\" and module=\"...\"");
    }
    if (g_hash_table_contains(build->definitions, external))
        return _("; it is Fortran, so it needs language=\"fortran\"");
    return "";
}

/* Where the linker's complaint is about something that the program declares, says so in the program's terms.
 */
static void explain_link_failure(Build *build, const char *complaint)
{
    const ThPlan *plan = build->plan;
    gsize clean = build->log->len;

    for (const ThLibrary *library = plan->libraries; library < plan->libraries + plan->n_libraries;
         library++) {
        g_autofree char *flag = g_strconcat("-l", library->name, ":", NULL);
        if (strstr(complaint, flag))
            g_string_append_printf(
                build->log,
                _("%s:%d: error: neither pkg-config nor the linker knows the library '%s'; "
                  "is its development package installed?\n"),
                plan->path, library->line, library->name);
    }
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        g_autofree char *name = th_routine_link_name(routine);
        g_autofree char *quoted = g_strconcat("undefined reference to `", name, "'", NULL);
        g_autofree char *declared = th_routine_describe(routine);
        if (strstr(complaint, quoted))
            g_string_append_printf(
                build->log, _("%s:%d: error: routine '%s' is undefined: no source or library has %s%s\n"),
                plan->path, routine->line, routine->name, declared, hint_for_undefined(build, routine));
    }
    if (build->log->len == clean)
        g_string_append_printf(build->log, _("%s%s:%d: error: the sources do not link\n"), complaint,
                               plan->path, plan->n_sources > 0 ? plan->sources[0].line : 1);
}

/* -Bsymbolic binds the program's names to its own routines, even those that the C library has too. */
static bool link_library(Build *build)
{
    g_autoptr(GPtrArray) command = new_words();
    g_autoptr(GString) complaint = g_string_new(NULL);

    add_words(command, "env LC_ALL=C");
    add_words(command, compilers[build->linker]);
    add_words(command, "-shared -Wl,-Bsymbolic -Wl,-z,defs -Wl,--gc-sections -o " LIBRARY_NAME);
    add_all(command, build->objects);
    add_all(command, build->link_flags);
    add_words(command, "-lm");
    if (run(build, command, complaint))
        return true;
    explain_link_failure(build, complaint->str);
    return false;
}

static ThBuiltLibrary *build_afresh(const ThPlan *plan, ThCacheEntry *entry, GString *remarks, GError **error)
{
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GPtrArray) compile_flags = new_words();
    g_autoptr(GPtrArray) link_flags = new_words();
    g_autoptr(GPtrArray) objects = new_words();
    g_autoptr(GHashTable) definitions = th_definitions_new();
    g_autoptr(GHashTable) dependencies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Build build = {plan,         th_cache_begin(entry, error),
                   log,          compile_flags,
                   link_flags,   objects,
                   definitions,  dependencies,
                   TH_LANGUAGE_C};
    bool built = true;

    if (!build.directory)
        return NULL;
    find_libraries(&build);
    for (int i = 0; built && i < plan->n_sources; i++)
        built = build_source(&build, &plan->sources[i]);
    if (!built || !build_routines(&build) || !link_library(&build)) {
        th_refuse(error, "%s", g_strchomp(log->str));
        return NULL;
    }

    g_autofree char *library = g_build_filename(build.directory, LIBRARY_NAME, NULL);
    g_string_append(remarks, log->str);
    return th_cache_store(entry, library, dependencies, error);
}

static void describe_toolchain(GString *recipe)
{
    static const char *const settings[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "PKG_CONFIG_PATH"};

    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autofree char *path = g_find_program_in_path(compilers[i]);
        GStatBuf status = {0};
        if (path && g_stat(path, &status) == 0)
            g_string_append_printf(recipe, "%s %jd %jd %s\n", path, (intmax_t)status.st_size,
                                   (intmax_t)status.st_mtime, language_flags[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(recipe, "%s=%s\n", settings[i],
                               g_getenv(settings[i]) ? g_getenv(settings[i]) : "");
}

/* The graph is no part of it, so redrawing that builds nothing. */
static char *recipe_of(const ThPlan *plan)
{
    GString *recipe = g_string_new("Thence " PACKAGE_VERSION "\n");
    g_autofree char *stubs = th_stubs_source(plan);

    describe_toolchain(recipe);
    for (int i = 0; i < plan->n_sources; i++) {
        g_autofree char *path = absolute_path(&plan->sources[i]);
        g_string_append_printf(recipe, "source %s\n", path);
    }
    for (int i = 0; i < plan->n_libraries; i++)
        g_string_append_printf(recipe, "library %s\n", plan->libraries[i].name);
    for (int i = 0; i < plan->n_routines; i++) {
        g_autofree char *shim =
            plan->routines[i].module ? th_shim_source(&plan->routines[i], NULL) : g_strdup("");
        g_string_append(recipe, shim);
    }
    return g_string_free(g_string_append(recipe, stubs), FALSE);
}

bool th_build(const ThPlan *plan, ThBuiltLibrary **library, GString *remarks, GError **error)
{
    *library = NULL;
    if (plan->n_routines == 0 && plan->n_sources == 0)
        return true;

    g_autofree char *recipe = recipe_of(plan);
    g_autoptr(ThCacheEntry) entry = th_cache_open(recipe, error);
    if (entry && !(*library = th_cache_find(entry)))
        *library = build_afresh(plan, entry, remarks, error);
    return *library != NULL;
}
