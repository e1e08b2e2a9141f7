/* Finding a host's Python, and the routines that it cannot run for want of a module. */
#include "hosts/target.h"

#include <glib/gi18n.h>
#include <math.h>

/* A script has to fit in one word of a command. The imports of a longer source go unchecked. */
#define MOST_SOURCE_BYTES 60000
#define LONGEST_QUOTE 300

static bool is_python(const ThRoutine *routine)
{
    return routine->called && routine->language == TH_LANGUAGE_PYTHON;
}

static bool needs_numpy(const ThRoutine *routine)
{
    bool has_array = false;

    for (int i = 0; i < routine->n_args; i++)
        has_array |= routine->args[i].rank > 0 && th_type_is_number(routine->args[i].type);
    return has_array;
}

static void add_source(GString *script, const ThSource *source, gsize *room)
{
    g_autofree char *text = NULL;
    g_autofree char *path = g_canonicalize_filename(source->path, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *marker = g_build_filename(parent, "__init__.py", NULL);
    bool fits = g_str_has_suffix(path, ".py") && g_file_get_contents(path, &text, NULL, NULL) &&
                strlen(text) <= *room;

    /* The names of the directories count only for a package. */
    th_script_add(script, g_file_test(marker, G_FILE_TEST_EXISTS) ? path : strrchr(path, '/') + 1);
    th_script_add(script, fits ? text : "");
    *room -= fits ? strlen(text) : 0;
}

static char *write_questions(const ThTarget *target, const ThPlan *plan, const char *probe)
{
    const char *interpreter = target->host->settings[TH_SETTING_PYTHON];
    GString *script = g_string_new(NULL);
    gsize room = MOST_SOURCE_BYTES;

    g_string_printf(script, "printf '%%s\\0' %d", plan->n_python_sources + plan->n_attachments);
    for (int i = 0; i < plan->n_python_sources; i++)
        add_source(script, &plan->python_sources[i], &room);
    for (int i = 0; i < plan->n_attachments; i++)
        add_source(script, &plan->attachments[i], &room);
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (!is_python(routine))
            continue;
        g_string_append_printf(script, " %d", routine->number);
        th_script_add(script, routine->module ? routine->module : "");
        th_script_add(script, routine->symbol);
        g_string_append_printf(script, " %d", needs_numpy(routine));
    }
    g_string_append(script, " |");
    if (interpreter)
        th_script_add_path(script, interpreter);
    else
        g_string_append(script, " \"${PYTHON:-python3}\"");
    th_script_add(g_string_append(script, " -c"), probe);
    return g_string_free(g_string_append_c(script, '\n'), FALSE);
}

static bool is_wanted(const ThTarget *target, const ThRoutine *routine)
{
    const double *cost = g_hash_table_lookup(target->host->costs, routine->name);
    return routine->local ? !target->shell : target->slots > 0 && !(cost && isinf(*cost));
}

static void find_no_python(ThTarget *target, const char *routines)
{
    const char *said = target->python_answers;
    g_autofree char *quote = g_strstrip(g_strdup(said + MAX(strlen(said), LONGEST_QUOTE) - LONGEST_QUOTE));

    th_target_add_finding(
        target, TH_FINDING_LIMIT, "no-python",
        target->emulator
            ? g_strdup_printf(_("an emulated host has no Python, so it cannot run %s"), routines)
            : g_strdup_printf(_("it has no Python that works, so it cannot run %s\n%s"), routines, quote),
        g_strdup(_("Install 'python3' there, or name an interpreter in $PYTHON or in the host's 'python' in "
                   "the pool.")));
}

static void take_answers(ThTarget *target, const ThPlan *plan)
{
    g_autoptr(GString) without_python = g_string_new(NULL);
    bool lacks_setup = false;

    target->interpreter = th_target_answer(target, target->python_answers, "python");
    target->python_version = th_target_answer(target, target->python_answers, "python-version");
    target->lacks_python_for = g_new0(bool, plan->n_routines);
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        g_autofree char *key = g_strdup_printf("missing-%d", routine->number);
        const char *missing = th_target_answer(target, target->python_answers, key);
        if (!is_python(routine) || (target->interpreter && !missing))
            continue;
        target->lacks_python_for[routine->number] = true;
        lacks_setup |= routine->sets_up;
        if (is_wanted(target, routine) && !missing)
            g_string_append_printf(without_python, "%s'%s'", without_python->len > 0 ? ", " : "",
                                   routine->name);
        else if (is_wanted(target, routine))
            th_target_add_finding(
                target, TH_FINDING_LIMIT, "no-module",
                g_strdup_printf(_("%s cannot import %s, so it cannot run '%s'"), target->interpreter, missing,
                                routine->name),
                g_strdup(_("Install that there or, if it is a file of your own, list it as a <source>.")));
    }
    if (without_python->len > 0)
        find_no_python(target, without_python->str);
    /* Any routine may need what a setup does. */
    if (lacks_setup) {
        memset(target->lacks_python_for, true, (size_t)plan->n_routines);
        target->interpreter = NULL;
    }
}

void th_target_survey_python(ThTarget *target, const ThPlan *plan, const char *probe)
{
    ThShell *shell = target->shell ? target->shell : th_local_shell();
    g_autofree char *questions = write_questions(target, plan, probe);
    g_autoptr(GString) said = g_string_new(NULL);

    if (!target->emulator && shell->run(shell, questions, TH_SHELL_SECONDS, said) == TH_SHELL_LOST &&
        target->shell)
        th_target_lose(target, said->str);
    target->python_answers = th_target_keep_string(target, said->str);
    take_answers(target, plan);
}

void th_target_share_python(ThTarget *target, const ThTarget *other, const ThPlan *plan)
{
    target->python_answers = th_target_keep_string(target, other->python_answers);
    take_answers(target, plan);
}
