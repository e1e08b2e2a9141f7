/* Putting the words for ssh, srun and PBS's launchers together. */
#include "hosts/connections.h"

/* Nobody is there to answer a prompt, and the hosts would quarrel over any forwarded port. */
#define SSH_WORDS                                                                                            \
    "ssh", "-T", "-oBatchMode=yes", "-oClearAllForwardings=yes", "-oRemoteCommand=none",                     \
        "-oConnectTimeout=10", "-oServerAliveInterval=10"
/* A step may share its job's cores with one that is still ending. Older versions of Slurm would refuse such
 * options, but ignore the variables. */
#define SRUN_WORDS                                                                                           \
    "env", "SLURM_OVERLAP=1", "SLURM_WHOLE=1", "srun", "--unbuffered", "--quiet", "--nodes=1", "--ntasks=1", \
        "--ntasks-per-node=1", "--mpi=none", "--cpu-bind=none", "--export=ALL"

static bool is_on_path(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);

    return path != NULL;
}

static bool is_by_srun(const ThPoolHost *host)
{
    return !th_pool_host_has_route(host, "ssh") &&
           (host->kind == TH_HOST_IN_SLURM ? g_getenv("SLURM_JOB_ID") && is_on_path("srun")
                                           : host->kind == TH_HOST_QUEUE || host->kind == TH_HOST_JOB);
}

static bool is_by_pbs(const ThPoolHost *host)
{
    return !th_pool_host_has_route(host, "ssh") && host->kind == TH_HOST_IN_PBS &&
           (is_on_path("pbs_tmrsh") || is_on_path("pbsdsh"));
}

const char *th_connection_name(const ThPoolHost *host)
{
    return is_by_srun(host) ? "srun" : is_by_pbs(host) ? "PBS" : "ssh";
}

/* What `module load` has set reaches a node only if it is handed on. These are the node's own, or our
 * session's. */
static char *export_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    GString *script = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        if (!g_regex_match_simple("^(?!(_|HOME|USER|LOGNAME|HOSTNAME|PWD|OLDPWD|SHLVL|TMPDIR|DISPLAY|NCPUS|"
                                  "CUDA_VISIBLE_DEVICES)$|(XDG|SSH|PBS|SLURMD?)_)[A-Za-z_]\\w*$",
                                  *name, G_REGEX_RAW, 0))
            continue;
        g_autofree char *setting = g_strconcat(*name, "=", g_getenv(*name), NULL);
        th_script_add(g_string_append(script, "command export"), setting);
        g_string_append_c(script, '\n');
    }
    return g_string_free(script, FALSE);
}

/* The setup gets a login shell, since that is where `module` is defined. */
static char *after_setup(const ThPoolHost *host, const char *script)
{
    const char *setup = host->settings[TH_SETTING_SETUP];
    g_autofree char *whole =
        setup ? g_strdup_printf("{\n%s\n} </dev/null >&2 || { echo " TH_SETUP_FAILED " >&2; exit 1; }\n%s",
                                setup, script)
              : g_strdup(script);
    GString *command = g_string_new(setup ? "exec bash -lc" : "exec /bin/sh -c");

    if (!setup && !strchr(script, '\n'))
        g_string_assign(command, script);
    else
        th_script_add(command, whole);
    return g_string_free(command, FALSE);
}

/* Runs the script on the machine that ssh reaches or, for a queue with no login, on this one. */
static ThShell *connect_by_script(const ThPoolHost *host, const char *script, const char *prologue,
                                  GError **error)
{
    bool is_batch = host->kind == TH_HOST_QUEUE || host->kind == TH_HOST_JOB;
    const char *login = host->settings[TH_SETTING_LOGIN], *address = host->settings[TH_SETTING_ADDRESS];
    g_autofree char *host_name = g_strconcat("-oHostName=", address, NULL);
    g_autofree char *last = after_setup(host, script);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (is_batch && !login) {
        g_strv_builder_add_many(words, "/bin/sh", "-c", NULL);
    } else {
        g_strv_builder_add_many(words, SSH_WORDS, NULL);
        if (login && !is_batch)
            g_strv_builder_add_many(words, "-l", login, NULL);
        if (address)
            g_strv_builder_add(words, host_name);
        g_strv_builder_add_many(words, "--", is_batch ? login : host->node ? host->node : host->name, NULL);
    }
    g_strv_builder_add(words, last);
    g_auto(GStrv) command = g_strv_builder_end(words);
    return th_connected_shell_new(command, NULL, prologue, error);
}

static ThShell *connect_by_srun(const ThPoolHost *host, GError **error)
{
    g_autofree char *node = g_strconcat("--nodelist=", host->node, NULL);
    g_autofree char *component = g_strdup_printf("--het-group=%d", host->component);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, SRUN_WORDS, node, host->component >= 0 ? component : NULL, NULL);
    g_strv_builder_add(words, "/bin/sh");
    g_auto(GStrv) command = g_strv_builder_end(words);
    return th_connected_shell_new(command, NULL, "unset SSH_CONNECTION\n", error);
}

ThShell *th_connect_to(const ThPoolHost *host, const char *prologue, GError **error)
{
    g_autofree char *environment = host->node ? export_environment() : NULL;

    if (host->kind == TH_HOST_IN_SLURM && is_by_srun(host))
        return connect_by_srun(host, error);
    if (!is_by_pbs(host))
        return connect_by_script(host, "exec /bin/sh", environment ? environment : prologue, error);
    /* The first comes with PBS Professional and OpenPBS. Torque has only the second, which takes a host's
     * name there. */
    return th_connected_shell_new(is_on_path("pbs_tmrsh") ? (char *[]){"pbs_tmrsh", host->node, NULL}
                                                          : (char *[]){"pbsdsh", "-h", host->node, NULL},
                                  g_get_host_name(), environment, error);
}

ThShell *th_connect_to_job(const ThPoolHost *host, const char *id, const char *node, GError **error)
{
    g_autofree char *job = g_strconcat("--jobid=", id, NULL),
                    *mark = g_strconcat(TH_JOB_VARIABLE "=", id, NULL);
    g_autofree char *marked_shell = g_strconcat("exec env ", mark, " /bin/sh", NULL);
    g_autofree char *there = after_setup(host, marked_shell);
    const char *const by_srun[] = {SRUN_WORDS, job, "/usr/bin/env", mark, "/bin/sh", NULL},
                      *const by_ssh[] = {SSH_WORDS, "--", node, there, NULL};
    g_autoptr(GString) script = g_string_new(TH_LEAVE_OWN_JOB "exec");

    for (const char *const *word = is_by_srun(host) ? by_srun : by_ssh; *word; word++)
        th_script_add(script, *word);
    return connect_by_script(host, script->str, NULL, error);
}
