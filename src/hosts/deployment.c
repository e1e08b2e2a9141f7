/* Surveying the hosts in parallel, and installing the builds on them. */
#include "hosts/deployment.h"

#include "base/digest.h"
#include "hosts/daemons.h"
#include "hosts/means.h"
#include "installation.h"

#include <errno.h>
#include <glib/gi18n.h>

#define START_SECONDS 20

void th_in_parallel(GPtrArray *items, GFunc function, void *data)
{
    GThreadPool *threads =
        items->len > 1 ? g_thread_pool_new(function, data, (int)items->len, TRUE, NULL) : NULL;

    for (guint i = 0; i < items->len; i++) {
        if (threads)
            g_thread_pool_push(threads, items->pdata[i], NULL);
        else
            function(items->pdata[i], data);
    }
    if (threads)
        g_thread_pool_free(threads, FALSE, TRUE);
}

GPtrArray *th_deployment_working(const ThDeployment *deployment)
{
    GPtrArray *working = g_ptr_array_new();

    for (guint i = 0; i < deployment->targets->len; i++) {
        if (th_target_works(deployment->targets->pdata[i]))
            g_ptr_array_add(working, deployment->targets->pdata[i]);
    }
    return working;
}

static void add_targets(ThDeployment *deployment)
{
    const ThPool *pool = deployment->pool;
    const ThPoolHost *first = pool->hosts->pdata[0];

    if (first->kind != TH_HOST_VIRTUAL || th_pool_host_is_emulated(first)) {
        g_autoptr(GString) name = g_string_new(g_get_host_name());
        while (th_pool_find(pool, name->str))
            g_string_append_c(name, '\'');
        deployment->extra_host = th_pool_host_new(name->str, TH_HOST_VIRTUAL);
        g_ptr_array_add(deployment->targets, th_target_new(deployment->extra_host));
    }
    for (guint i = 0; i < pool->hosts->len; i++)
        g_ptr_array_add(deployment->targets, th_target_new(pool->hosts->pdata[i]));
}

static void survey_one(void *target, void *plan)
{
    th_target_survey(target, plan);
}

/* A survey takes some tens of milliseconds, which a run on this machine alone need not spend. */
static void survey(ThDeployment *deployment, bool is_check)
{
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);
    bool is_needed = is_check;

    for (guint i = 0; i < targets->len; i++) {
        const ThPoolHost *host = ((ThTarget *)targets->pdata[i])->host;
        is_needed |= host->kind != TH_HOST_VIRTUAL || host->settings[TH_SETTING_DIRECTORY] ||
                     host->settings[TH_SETTING_PVMD];
    }
    if (is_needed)
        th_in_parallel(targets, survey_one, (void *)deployment->plan);
}

typedef struct {
    const ThPlan *plan;
    const char *probe;
} PythonSurvey;

static void survey_python_of(void *target, void *data)
{
    const PythonSurvey *survey = data;
    th_target_survey_python(target, survey->plan, survey->probe);
}

/* The first of the targets that is sure to have the same Python. */
static const ThTarget *find_twin(const GPtrArray *targets, const ThTarget *target)
{
    for (guint i = 0; !target->shell && !target->emulator; i++) {
        const ThTarget *other = targets->pdata[i];
        if (!other->shell && !other->emulator &&
            g_strcmp0(other->host->settings[TH_SETTING_PYTHON], target->host->settings[TH_SETTING_PYTHON]) ==
                0)
            return other;
    }
    return target;
}

static bool survey_python(ThDeployment *deployment, GError **error)
{
    g_autofree char *probe = th_read_installed("python-probe.py", error);
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);
    g_autoptr(GPtrArray) asked = g_ptr_array_new();

    if (!probe)
        return false;
    for (guint i = 0; i < targets->len; i++) {
        if (find_twin(targets, targets->pdata[i]) == targets->pdata[i])
            g_ptr_array_add(asked, targets->pdata[i]);
    }
    th_in_parallel(asked, survey_python_of, &(PythonSurvey){deployment->plan, probe});
    for (guint i = 0; i < targets->len; i++) {
        if (!((ThTarget *)targets->pdata[i])->python_answers)
            th_target_share_python(targets->pdata[i], find_twin(targets, targets->pdata[i]),
                                   deployment->plan);
    }
    return true;
}

/* A file is named for its contents, so one that is there is the right one. */
static const char *place_for(ThTarget *target, const char *path)
{
    g_autofree char *there = NULL;
    char name[TH_DIGEST_TEXT_BYTES];
    ThDigest digest = {0};

    th_digest_file(path, &digest, NULL, NULL);
    there = g_strdup_printf("%s/thence-%s", target->toolchain.cache, th_digest_format(digest, name));
    return th_target_keep_string(target, there);
}

void th_target_supply(ThTarget *target)
{
    if (!target->built_host_program)
        target->built_host_program = target->host_program;
    const char *built[] = {target->built_host_program, target->library ? target->build->library->path : NULL};
    const char **places[] = {&target->host_program, &target->library};
    g_autoptr(GString) script = g_string_new(NULL), output = g_string_new(NULL);

    for (int i = 0; i < 2 && built[i]; i++) {
        th_script_add(g_string_append(script, "set --"), *places[i] = place_for(target, built[i]));
        g_string_append_printf(script, "; test -f \"$1\" && touch \"$1\" || echo 'thence missing-%d=yes'\n",
                               i);
    }
    if (target->shell->run(target->shell, script->str, TH_SHELL_SECONDS, output) == TH_SHELL_LOST)
        th_target_lose(target, output->str);
    for (int i = 0; i < 2 && th_target_works(target); i++) {
        g_autoptr(GString) errors = g_string_new(NULL);
        if (th_target_answer(target, output->str, i == 0 ? "missing-0" : "missing-1") &&
            !th_shell_put(target->shell, built[i], *places[i], errors))
            th_target_add_finding(target, TH_FINDING_FAULT, "no-directory",
                                  g_strdup_printf(_("nothing can be copied to it\n%s"), errors->str),
                                  g_strdup_printf(_("See that %s has room there."), target->toolchain.cache));
    }
}

static void supply(void *target, void *unused)
{
    th_target_supply(target);
}

static void supply_all(const ThDeployment *deployment)
{
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);

    for (guint i = targets->len; i-- > 0;) {
        if (!((ThTarget *)targets->pdata[i])->shell)
            g_ptr_array_remove_index(targets, i);
    }
    th_in_parallel(targets, supply, NULL);
}

ThDeployment *th_deploy(const ThPool *pool, const ThPlan *plan, ThPurpose purpose, GString *remarks,
                        GError **error)
{
    g_autoptr(ThDeployment) deployment = g_new(ThDeployment, 1);
    bool is_check = purpose == TH_DEPLOY_TO_CHECK;

    *deployment = (ThDeployment){pool, plan, g_ptr_array_new_with_free_func((GDestroyNotify)th_target_free),
                                 .queues = g_ptr_array_new_with_free_func((GDestroyNotify)th_target_free),
                                 .start_seconds = START_SECONDS};
    g_autofree char *host_program = th_find_installed("thence-host", BINDIR_TO_LIBEXECDIR, error);
    if (!host_program)
        return NULL;
    /* A connection may close at any time. */
    signal(SIGPIPE, SIG_IGN);
    add_targets(deployment);
    for (guint i = 0; i < deployment->targets->len; i++) {
        ThTarget *target = deployment->targets->pdata[i];
        target->host_program = th_target_keep_string(target, host_program);
        target->toolchain.is_for_debugging = purpose & TH_DEPLOY_TO_DEBUG;
        target->toolchain.is_for_reuse = purpose & TH_DEPLOY_TO_REUSE;
    }
    survey(deployment, is_check);
    th_share_out_means(deployment);
    if (plan && th_plan_calls(plan, TH_LANGUAGE_PYTHON) && !survey_python(deployment, error))
        return NULL;
    if (!th_deployment_build(deployment, is_check, remarks, error))
        return NULL;
    supply_all(deployment);
    th_deployment_reach(deployment);
    return g_steal_pointer(&deployment);
}

void th_deployment_take_out_queues(ThDeployment *deployment, bool adds_jobs)
{
    for (guint place = deployment->targets->len; place-- > 0;) {
        ThTarget *queue = deployment->targets->pdata[place];
        if (queue->host->kind != TH_HOST_QUEUE)
            continue;
        g_ptr_array_insert(deployment->queues, 0, g_ptr_array_steal_index(deployment->targets, place));
        for (int number = queue->host->n_jobs; adds_jobs && th_target_works(queue) && number > 0; number--)
            g_ptr_array_insert(deployment->targets, (int)place,
                               th_target_new_job(queue, th_pool_job_new(queue->host, number)));
    }
}

static void hang_up(const ThDeployment *deployment)
{
    for (guint i = 0; i < deployment->targets->len; i++) {
        const ThTarget *target = deployment->targets->pdata[i];
        if (target->shell && th_target_is_connected(target))
            (th_target_works(target) ? th_channel_hang_up
                                     : th_channel_abandon)(th_shell_channel(target->shell));
    }
}

void th_deployment_renew(ThDeployment *deployment)
{
    if (deployment->pool->is_joined)
        return;
    hang_up(deployment);
    for (guint i = 0; i < deployment->targets->len; i++) {
        ThTarget *target = deployment->targets->pdata[i];
        if (!th_target_is_connected(target))
            continue;
        th_target_disconnect(target);
        if (th_target_works(target) && !th_target_is_away(target))
            th_target_connect(target);
    }
    supply_all(deployment);
    th_deployment_reach(deployment);
}

char *th_deployment_make_directory(ThDeployment *deployment, GError **error)
{
    char *command[] = {(char *)((ThTarget *)deployment->targets->pdata[0])->host_program, "idle", NULL};

    deployment->keepers = g_ptr_array_new_with_free_func((GDestroyNotify)th_channel_close);
    g_autofree char *kept = th_start_keeper(deployment->keepers, deployment, NULL, command, -1, error);
    g_autofree char *directory = kept ? g_build_filename(kept, TH_FILES_DIRECTORY, NULL) : NULL;
    if (directory && g_mkdir_with_parents(directory, 0700) == 0)
        return g_steal_pointer(&directory);
    if (directory)
        th_refuse(error, "%s: %s", directory, g_strerror(errno));
    g_prefix_error(error, "%s", _("thence: error: cannot make a directory for the run's files: "));
    return NULL;
}

void th_deployment_free(ThDeployment *deployment)
{
    g_clear_pointer(&deployment->keepers, g_ptr_array_unref);
    hang_up(deployment);
    g_ptr_array_unref(deployment->targets);
    g_ptr_array_unref(deployment->queues);
    g_clear_pointer(&deployment->jobs, g_ptr_array_unref);
    g_clear_pointer(&deployment->extra_host, th_pool_host_free);
    g_free(deployment->master_address);
    g_free(deployment);
}

static void append_finding(GString *text, const ThDeployment *deployment, const ThTarget *target,
                           ThFinding *finding, bool is_error)
{
    g_autofree char *place = target->host->line > 0
                                 ? g_strdup_printf("%s:%d", deployment->pool->path, target->host->line)
                                 : g_strdup("thence");
    g_autofree char *whole = g_strjoin("\n", finding->message, finding->remedy, NULL);
    g_autoptr(GString) indented = g_string_new(whole);
    const char *format = finding->weight == TH_FINDING_NOTE    ? _("%s: note: host '%s': %s\n")
                         : finding->weight == TH_FINDING_LIMIT ? _("%s: warning: on host '%s', %s\n")
                         : is_error ? _("%s: error: host '%s' cannot be used: %s\n")
                                    : _("%s: warning: host '%s' is left out: %s\n");

    g_string_replace(indented, "\n", "\n  ", 0);
    g_string_append_printf(text, format, place, target->host->name, indented->str);
    finding->is_told = true;
}

/* Returns a routine that no host has the Python for, or NULL. */
static const ThRoutine *find_routine_without_python(const ThDeployment *deployment, const GPtrArray *working)
{
    for (int i = 0; deployment->plan && i < deployment->plan->n_routines; i++) {
        const ThRoutine *routine = &deployment->plan->routines[i];
        bool has_host = !routine->called;
        for (guint place = 0; place < working->len; place++) {
            const ThTarget *target = working->pdata[place];
            has_host |= (routine->local ? place == 0 : target->slots > 0) &&
                        !(target->lacks_python_for && target->lacks_python_for[i]);
        }
        if (!has_host)
            return routine;
    }
    return NULL;
}

bool th_deployment_review(ThDeployment *deployment, GString *warnings, GError **error)
{
    g_autoptr(GPtrArray) working = th_deployment_working(deployment);
    bool can_run =
        th_target_works(deployment->targets->pdata[0]) && working->len > (deployment->extra_host != NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < deployment->targets->len; i++) {
        const ThTarget *target = deployment->targets->pdata[i];
        for (guint j = 0; j < target->findings->len; j++) {
            ThFinding *finding = target->findings->pdata[j];
            if ((finding->weight > TH_FINDING_NOTE || (finding->is_news && th_target_works(target))) &&
                !finding->is_told)
                append_finding(text, deployment, target, finding, !can_run);
        }
    }
    if (!can_run)
        return th_refuse(error, "%s", g_strchomp(text->str));
    /* After a loss the live pool sees to that. */
    const ThRoutine *stranded = text->len > 0 ? find_routine_without_python(deployment, working) : NULL;
    if (stranded)
        return th_refuse(error, _("%s%s:%d: error: no host has the Python that routine '%s' needs"),
                         text->str, stranded->declared_in, stranded->line, stranded->name);
    g_string_append(warnings, text->str);
    return true;
}
