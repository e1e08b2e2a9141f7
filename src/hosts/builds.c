/* Hosts with the same compilers, flags and libraries share a build, which the first of them makes. */
#include "hosts/deployment.h"

#include <glib/gi18n.h>
#include <math.h>

typedef struct {
    char *key;
    ThToolchain toolchain;
    char *identity;
    const ThPlan *plan; /* NULL to build thence-host. */
    bool may_omit;
    GPtrArray *targets;

    ThBuild *build;
    ThBuiltFile *host_program;
    GError *error;
} Job;

static void free_job(void *data)
{
    Job *job = data;

    g_clear_pointer(&job->build, th_build_free);
    g_clear_pointer(&job->host_program, th_built_file_free);
    g_clear_error(&job->error);
    g_ptr_array_unref(job->targets);
    g_free(job->identity);
    g_free(job->key);
    g_free(job);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void join_job(ThDeployment *deployment, ThTarget *target, const ThPlan *plan)
{
    ThToolchain toolchain = target->toolchain;
    g_autofree char *identity =
        g_strconcat(or_empty(target->versions), plan ? target->library_versions : NULL, NULL);
    Job *job = NULL;

    GString *parts = g_string_new(plan ? "program" : target->is_streamed ? "streamed host" : "host");
    toolchain.is_without_pvm = !plan && target->is_streamed;
    g_string_append_printf(parts, "\n%s\n%s", identity, or_empty(toolchain.sysroot));
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        toolchain.flags[language] = plan ? toolchain.flags[language] : NULL;
        g_string_append_printf(parts, "\n%s\n%s", toolchain.compilers[language],
                               or_empty(toolchain.flags[language]));
    }
    g_autofree char *key = g_string_free(parts, FALSE);
    for (guint i = 0; !job && i < deployment->jobs->len; i++)
        job = g_str_equal(((Job *)deployment->jobs->pdata[i])->key, key) ? deployment->jobs->pdata[i] : NULL;
    if (!job) {
        toolchain.identity = toolchain.shell ? identity : NULL;
        job = g_new(Job, 1);
        *job = (Job){g_steal_pointer(&key), toolchain, g_steal_pointer(&identity), plan,
                     .targets = g_ptr_array_new()};
        g_ptr_array_add(deployment->jobs, job);
    }
    g_ptr_array_add(job->targets, target);
}

static void do_job(void *data, void *unused)
{
    Job *job = data;

    if (job->plan)
        job->build = th_build(job->plan, &job->toolchain, job->may_omit, &job->error);
    else
        job->host_program = th_build_host_program(&job->toolchain, &job->error);
}

/* Those that the target would otherwise have run. Returns NULL if there are none. */
static char *list_omitted(const ThPlan *plan, const ThTarget *target, bool is_first)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        const double *cost = g_hash_table_lookup(target->host->costs, routine->name);
        bool is_wanted = routine->local ? is_first : target->slots > 0 && !(cost && isinf(*cost));
        if (routine->called && is_wanted && target->build->omits[routine->number])
            g_string_append_printf(list, "%s'%s'", list->len > 0 ? ", " : "", routine->name);
    }
    return list->len > 0 ? g_strdup(list->str) : NULL;
}

static void hand_out(const ThDeployment *deployment, const Job *job, ThTarget *target)
{
    if (job->error) {
        th_target_add_finding(target, TH_FINDING_FAULT, "no-build",
                              g_strdup_printf(job->plan ? _("the program cannot be built for it\n%s")
                                                        : _("Thence's agent cannot be built for it\n%s"),
                                              job->error->message),
                              NULL);
        return;
    }
    if (!job->build) {
        g_assert(job->host_program);
        target->host_program = job->host_program->path;
        return;
    }

    target->build = job->build;
    target->library = job->build->library ? job->build->library->path : NULL;
    g_autofree char *omitted = list_omitted(job->plan, target, target == deployment->targets->pdata[0]);
    if (omitted && job->build->has_faults)
        th_target_add_finding(
            target, TH_FINDING_LIMIT, "omitted-routines",
            g_strdup_printf(_("these routines cannot be built, and will not run: %s\n%s"), omitted,
                            job->build->remarks),
            g_strdup(_("Install there what is missing, or give them the cost 'never' there.")));
    else if (omitted)
        th_target_add_finding(target, TH_FINDING_NOTE, "omitted-routines",
                              g_strdup_printf(_("these routines have no source for it: %s"), omitted), NULL);
}

/* Returns the first job that might have built the routine, if none did. */
static const Job *find_failure(const ThDeployment *deployment, const ThRoutine *routine)
{
    const Job *first = NULL;

    for (guint i = 0; i < deployment->jobs->len; i++) {
        const Job *job = deployment->jobs->pdata[i];
        if (!job->plan ||
            (routine && routine->local && job->targets->pdata[0] != deployment->targets->pdata[0]))
            continue;
        if (job->build && (!routine || !job->build->omits[routine->number]))
            return NULL;
        first = first ? first : job;
    }
    return first;
}

static bool check_coverage(const ThDeployment *deployment, GError **error)
{
    const ThPlan *plan = deployment->plan;
    const Job *failed = find_failure(deployment, NULL);

    if (failed)
        return th_refuse(error, "%s", failed->error->message);
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (!routine->called || !(failed = find_failure(deployment, routine)))
            continue;
        return th_refuse(
            error,
            routine->local ? _("%s%s:%d: error: routine '%s' is local, but cannot be built for this machine")
                           : _("%s%s:%d: error: routine '%s' cannot be built for any host"),
            failed->build ? or_empty(failed->build->remarks) : "", routine->declared_in, routine->line,
            routine->name);
    }
    return true;
}

bool th_deployment_build(ThDeployment *deployment, bool is_check, GString *remarks, GError **error)
{
    const ThPlan *plan = deployment->plan;
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);

    deployment->jobs = g_ptr_array_new_with_free_func(free_job);
    for (guint i = 0; plan && i < targets->len; i++) {
        if (((ThTarget *)targets->pdata[i])->slots > 0 || plan->has_local_calls)
            join_job(deployment, targets->pdata[i], plan);
    }
    for (guint i = 0; i < deployment->jobs->len; i++)
        ((Job *)deployment->jobs->pdata[i])->may_omit = is_check || deployment->jobs->len > 1;
    for (guint i = 0; i < targets->len; i++) {
        ThTarget *target = targets->pdata[i];
        if (target->shell || target->is_streamed || target->emulator || target->toolchain.is_for_debugging)
            join_job(deployment, target, NULL);
    }
    th_in_parallel(deployment->jobs, do_job, NULL);
    if (plan && !is_check && !check_coverage(deployment, error))
        return false;

    for (guint i = 0; i < deployment->jobs->len; i++) {
        const Job *job = deployment->jobs->pdata[i];
        const ThBuild *build = job->build;
        if (build && build->remarks && !build->has_faults && !build->has_omissions &&
            !strstr(remarks->str, build->remarks))
            g_string_append(remarks, build->remarks);
        if (build && build->warnings && !strstr(remarks->str, build->warnings))
            g_string_append(remarks, build->warnings);
        for (guint j = 0; j < job->targets->len; j++)
            hand_out(deployment, job, job->targets->pdata[j]);
    }
    return true;
}
