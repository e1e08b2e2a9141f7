/* Asking a host's Python what each routine imports. python-modules.py gives the form of the questions. */
#include "reuse/codes.h"

#include "installation.h"

#include <glib/gi18n.h>

static bool is_asked_about(const ThRoutine *routine, const ThRecipe *recipes)
{
    return routine->language == TH_LANGUAGE_PYTHON && recipes[routine->number].ingredients;
}

/* Its path from the directory that holds its outermost package. */
static char *name_in_packages(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const char *start = strrchr(whole, '/');

    for (bool is_in_package = true; is_in_package && start > whole;) {
        g_autofree char *marker = g_strdup_printf("%.*s/__init__.py", (int)(start - whole), whole);
        is_in_package = g_file_test(marker, G_FILE_TEST_EXISTS);
        start = is_in_package ? g_strrstr_len(whole, start - whole, "/") : start;
    }
    return g_strdup(start + 1);
}

/* A whole source might not fit in a script, so it sends the lines that can load code. */
static void add_source(GString *script, const char *path, const char *name, GPtrArray *texts)
{
    g_autoptr(GRegex) loading =
        g_regex_new("^(.*\\\\\\R)*.*(import|sys\\.path|exec|runpy|site|spec_from|Loader|DLL|[Ll]oad_?[Ll]"
                    "ibrary|[Pp]ickle|\\.load)(.*\\\\\\R)*.*",
                    G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *text = NULL;

    if (!g_str_has_suffix(path, ".py") || !g_file_get_contents(path, &text, NULL, NULL))
        text = g_strdup("");
    for (g_regex_match(loading, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 0);
        g_string_append_printf(lines, "%s\n", line);
    }
    th_script_add(script, name);
    th_script_add(script, lines->str);
    g_ptr_array_add(texts, text);
}

/* A pickle may name a class of any source. */
static bool takes_objects(const ThRoutine *routine)
{
    bool takes = false;

    for (int i = 0; i < routine->n_args; i++)
        takes |= routine->args[i].type == TH_OBJECT && routine->args[i].intent != TH_INTENT_OUT;
    return takes;
}

static void add_routine(GString *script, const ThPlan *plan, const ThRoutine *routine, const GPtrArray *texts)
{
    g_autoptr(GString) naming = g_string_new(NULL), all = g_string_new(NULL),
                       modules = g_string_new(routine->module);
    bool has_array = false;

    for (int i = 0; i < plan->n_python_sources; i++) {
        g_string_append_printf(all, " %d", i);
        if (!routine->module && strstr(texts->pdata[i], routine->symbol))
            g_string_append_printf(naming, " %d", i);
    }
    for (int i = 0; takes_objects(routine) && i < plan->n_routines; i++) {
        if (plan->routines[i].language == TH_LANGUAGE_PYTHON && plan->routines[i].module)
            g_string_append_printf(modules, " %s", plan->routines[i].module);
    }
    for (int i = 0; i < routine->n_args; i++)
        has_array |= routine->args[i].rank > 0 && th_type_is_number(routine->args[i].type);
    g_string_append_printf(script, " %d", routine->number);
    th_script_add(script,
                  takes_objects(routine) || (!routine->module && naming->len == 0) ? all->str : naming->str);
    th_script_add(script, g_string_append(modules, has_array ? " numpy" : "")->str);
}

static void list_if_python(ThContents *contents, void *paths)
{
    if (g_str_has_suffix(contents->path, ".py"))
        g_ptr_array_add(paths, contents->path);
}

static char *write_questions(const ThCodes *codes, const ThTarget *target, const ThRecipe *recipes,
                             const char *program)
{
    const ThPlan *plan = codes->plan;
    GString *script = g_string_new(NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free), attached = g_ptr_array_new();

    for (int i = 0; i < plan->n_attachments; i++)
        th_interned_foreach_contents(codes->files->attachments[i], list_if_python, attached);
    g_string_printf(script, "printf '%%s\\0' %u", plan->n_python_sources + attached->len);
    for (int i = 0; i < plan->n_python_sources; i++) {
        g_autofree char *name = name_in_packages(plan->python_sources[i].path);
        add_source(script, plan->python_sources[i].path, name, texts);
    }
    for (guint i = 0; i < attached->len; i++) {
        g_autofree char *name = th_name_from_program(plan, attached->pdata[i]);
        add_source(script, attached->pdata[i], name, texts);
    }
    for (int i = 0; i < plan->n_routines; i++) {
        if (is_asked_about(&plan->routines[i], recipes))
            add_routine(script, plan, &plan->routines[i], texts);
    }
    th_script_add(g_string_append(script, " |"), target->interpreter);
    th_script_add(g_string_append(script, " -c"), program);
    return g_string_free(g_string_append_c(script, '\n'), FALSE);
}

static void take_answers(ThCodes *codes, ThTarget *target, const char *said, const ThRoutine *routine,
                         ThRecipe *recipe)
{
    g_autoptr(GKeyFile) answers = g_key_file_new();
    g_autofree char *group = g_strdup_printf("%d", routine->number);
    const char *start = said ? strstr(said, "[thence]\n") : NULL;
    gsize n_sources = 0;

    if (!start || !g_key_file_load_from_data(answers, start, strlen(start), G_KEY_FILE_NONE, NULL) ||
        !th_ingredients_load(recipe->ingredients, answers, group, "ingredients")) {
        g_free(recipe->doubt);
        recipe->doubt =
            g_strdup_printf(_("the Python of %s did not say what it imports"), target->host->name);
        return;
    }
    g_autofree int *sources = g_key_file_get_integer_list(answers, group, "sources", &n_sources, NULL);
    g_autofree char *unknown = g_key_file_get_value(answers, group, "unknown", NULL);
    for (gsize i = 0; i < n_sources; i++) {
        if (sources[i] >= 0 && sources[i] < codes->plan->n_python_sources)
            th_add_file_ingredient(recipe->ingredients, codes->plan,
                                   codes->plan->python_sources[sources[i]].path);
    }
    if (unknown && routine->n_dependencies == 0 && !recipe->doubt)
        recipe->doubt = g_strdup_printf(
            _("%s may load code that cannot be told in advance; name that with <depends>"), unknown);
}

void th_add_imports(ThCodes *codes, ThTarget *target, ThRecipe *recipes)
{
    const ThPlan *plan = codes->plan;
    bool has_any = false;

    for (int i = 0; i < plan->n_routines; i++)
        has_any |= is_asked_about(&plan->routines[i], recipes);
    if (!has_any)
        return;
    g_autofree char *program = th_read_installed("python-modules.py", NULL);
    g_autofree char *questions =
        program && target->interpreter ? write_questions(codes, target, recipes, program) : NULL;
    g_autofree char *said = questions ? th_codes_ask(codes, target->shell, questions) : NULL;

    for (int i = 0; i < plan->n_routines; i++) {
        if (is_asked_about(&plan->routines[i], recipes))
            take_answers(codes, target, said, &plan->routines[i], &recipes[i]);
    }
}
