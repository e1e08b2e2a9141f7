/* Asking a host's Python what each routine imports. python-modules.py gives the form of the questions. */
#include "reuse/codes.h"

#include "installation.h"
#include "model/paths.h"

#include <glib/gi18n.h>

static bool is_asked_about(const ThRoutine *routine, const ThRecipe *recipes)
{
    return routine->language == TH_LANGUAGE_PYTHON && recipes[routine->number].ingredients;
}

static const ThSource *source_at(const ThPlan *plan, int place)
{
    return place < plan->n_python_sources ? &plan->python_sources[place]
                                          : &plan->attachments[place - plan->n_python_sources];
}

/* A whole source might not fit in a script, so it sends the lines that can load code. */
static void add_source(GString *script, const ThSource *source, GPtrArray *texts)
{
    g_autoptr(GRegex) loading =
        g_regex_new("^(.*\\\\\\R)*.*(import|sys\\.path|exec|runpy|site|spec_from|Loader|DLL|[Ll]oad_?[Ll]"
                    "ibrary)(.*\\\\\\R)*.*",
                    G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *path = g_canonicalize_filename(source->path, NULL);
    g_autofree char *marker = th_path_from(path, "__init__.py");
    char *text = NULL;

    if (!g_str_has_suffix(path, ".py") || !g_file_get_contents(path, &text, NULL, NULL))
        text = g_strdup("");
    for (g_regex_match(loading, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 0);
        g_string_append_printf(lines, "%s\n", line);
    }
    th_script_add(script, g_file_test(marker, G_FILE_TEST_EXISTS) ? path : strrchr(path, '/') + 1);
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

static char *write_questions(const ThPlan *plan, const ThTarget *target, const ThRecipe *recipes,
                             const char *program)
{
    GString *script = g_string_new(NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    g_string_printf(script, "printf '%%s\\0' %d", plan->n_python_sources + plan->n_attachments);
    for (int i = 0; i < plan->n_python_sources + plan->n_attachments; i++)
        add_source(script, source_at(plan, i), texts);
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
        program && target->interpreter ? write_questions(plan, target, recipes, program) : NULL;
    g_autofree char *said = questions ? th_codes_ask(codes, target->shell, questions) : NULL;

    for (int i = 0; i < plan->n_routines; i++) {
        if (is_asked_about(&plan->routines[i], recipes))
            take_answers(codes, target, said, &plan->routines[i], &recipes[i]);
    }
}
