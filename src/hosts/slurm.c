/* A job only holds its node. The agent comes later, as a step of it. */
#include "hosts/slurm.h"

#include "hosts/connections.h"

#include <glib/gi18n.h>
#include <math.h>

#define COMMAND_SECONDS 120

/* It ends by itself after two minutes with no step of ours, in case nobody is left to cancel it. */
static const char job_script[] =
    "idle=0; while [ $idle -lt 24 ]; do sleep 5; idle=$((idle + 1)); "
    "grep -qszx \"" TH_JOB_VARIABLE "=$SLURM_JOB_ID\" /proc/[0-9]*/environ && idle=0; done; true";

void th_slurm_init(ThSlurm *slurm, const ThPoolHost *queue)
{
    *slurm = (ThSlurm){queue};
}

static void disconnect(ThSlurm *slurm)
{
    if (slurm->shell)
        slurm->shell->free(slurm->shell);
    slurm->shell = NULL;
    g_clear_pointer(&slurm->job_name, g_free);
}

/* A connection that is lost cancels its jobs whenever its other end notices, so the next has another name for
 * its own. */
static int run(ThSlurm *slurm, const char *script, GString *output)
{
    g_autoptr(GError) error = NULL;

    if (!slurm->shell) {
        g_free(slurm->job_name);
        slurm->job_name = g_strdup_printf("thence-%08x", g_random_int());
        g_autofree char *prologue = g_strdup_printf(
            TH_LEAVE_OWN_JOB
            "ours=\"--name=%s --user=$(id -u)\"\n"
            "trap 'trap \"\" HUP INT TERM PIPE; scancel $ours' EXIT\ntrap exit HUP INT TERM PIPE\n",
            slurm->job_name);
        slurm->shell = th_connect_to(slurm->queue, prologue, &error);
    }
    int status =
        slurm->shell ? slurm->shell->run(slurm->shell, script, COMMAND_SECONDS, output) : TH_SHELL_LOST;
    g_string_append(output, error ? error->message : "");
    if (status == TH_SHELL_LOST)
        disconnect(slurm);
    return status;
}

void th_slurm_clear(ThSlurm *slurm)
{
    g_autoptr(GString) output = g_string_new(NULL);

    if (slurm->shell)
        run(slurm, "scancel $ours", output);
    disconnect(slurm);
}

/* The user's options come after those that they may override. */
static int submit(ThSlurm *slurm, const char *manner, GString *output)
{
    const ThPoolHost *queue = slurm->queue;
    g_autoptr(GString) script = g_string_new(NULL);

    g_string_printf(script, "sbatch --nodes=1 --ntasks=1 --cpus-per-task=%d --output=/dev/null",
                    queue->slots);
    if (queue->memory > 0)
        g_string_append_printf(script, " --mem=%jdM", (intmax_t)((queue->memory - 1) >> 20) + 1);
    if (queue->gpus > 0)
        g_string_append_printf(script, " --gres=gpu:%d", queue->gpus);
    th_script_add_words(script, queue->settings[TH_SETTING_OPTIONS]);
    g_string_append_printf(script, " %s --no-requeue \"--job-$(echo \"${ours%%%% *}\" | cut -c3-)\" --wrap",
                           manner);
    th_script_add(script, job_script);
    return run(slurm, script->str, output);
}

char *th_slurm_submit(ThSlurm *slurm, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GRegex) pattern = g_regex_new("^\\d+(?=;|$)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (submit(slurm, "--parsable", output) == 0 && g_regex_match(pattern, output->str, 0, &match))
        return g_match_info_fetch(match, 0);
    g_autofree char *words = g_utf8_make_valid(g_strstrip(output->str), -1);
    th_refuse(error, "%s", words);
    return NULL;
}

/* [DAYS-][HOURS:]MINUTES:SECONDS, or a word for no limit. */
static double parse_duration(const char *text)
{
    const char *dash = strchr(text, '-');
    g_auto(GStrv) parts = g_strsplit(dash ? dash + 1 : text, ":", -1);
    double seconds = 0;

    for (char **part = parts; *part; part++)
        seconds = 60 * seconds + g_ascii_strtod(*part, NULL);
    /* A job that is past its end has "INVALID" left. */
    return g_str_equal(text, "INVALID") ? 0
           : !g_ascii_isdigit(text[0])  ? INFINITY
                                        : seconds + (dash ? 86400 * g_ascii_strtod(text, NULL) : 0);
}

static void clear_job(void *data)
{
    ThSlurmJob *job = data;

    g_free(job->id);
    g_free(job->node);
    g_free(job->reason);
}

GArray *th_slurm_list(ThSlurm *slurm)
{
    enum { MARK, ID, STATE, LEFT, LIMIT, NODE, REASON, N_FIELDS };
    g_autoptr(GString) output = g_string_new(NULL);

    if (run(slurm,
            "squeue $ours --noheader --states=PENDING,CONFIGURING,RUNNING,SUSPENDED "
            "--format='job|%i|%T|%L|%l|%B|%r'",
            output) != 0)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(output->str, "\n", -1);
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(ThSlurmJob));

    g_array_set_clear_func(jobs, clear_job);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", N_FIELDS);
        if (g_strv_length(fields) == N_FIELDS && g_str_equal(fields[MARK], "job"))
            g_array_append_vals(jobs,
                                &(ThSlurmJob){g_strdup(fields[ID]), g_strdup(fields[NODE]),
                                              g_utf8_make_valid(fields[REASON], -1),
                                              g_str_equal(fields[STATE], "RUNNING"),
                                              parse_duration(fields[LEFT]), parse_duration(fields[LIMIT])},
                                1);
    }
    return jobs;
}

void th_slurm_cancel(ThSlurm *slurm, const char *id)
{
    g_autoptr(GString) script = g_string_new("scancel"), output = g_string_new(NULL);

    th_script_add(script, id);
    run(slurm, script->str, output);
}

void th_slurm_check(ThTarget *queue)
{
    g_autoptr(GString) output = g_string_new(NULL);
    ThSlurm slurm;

    th_slurm_init(&slurm, queue->host);
    int status = submit(&slurm, "--test-only", output);
    if (status == 0)
        th_target_add_finding(queue, TH_FINDING_NOTE, "queue",
                              g_strdup_printf(_("Slurm would accept a job\n%s"), output->str), NULL);
    else
        th_target_add_finding(queue, TH_FINDING_FAULT, "refused",
                              g_strdup_printf(_("a job cannot be submitted\n%s"), output->str),
                              g_strdup(status == 127
                                           ? _("Give it the login=\"…\" of a machine that has sbatch.")
                                           : _("Correct its slots or its options in the pool.")));
    disconnect(&slurm);
}
