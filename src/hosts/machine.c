/* Starting a PVM with an agent on each host, and trying again when a daemon dies on the way. */
#include "hosts/machine.h"

#include "hosts/daemons.h"
#include "hosts/resident-agent.h"
#include "remote/hub-link.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

#define HOSTS_PER_SECOND 4
#define LEAST_STEP_SECONDS 2
/* Of attempts that fail with no host to blame. */
#define MOST_VAIN_ATTEMPTS 5
/* This process has a socket, a file for errors and a route for each host. */
#define DESCRIPTORS_PER_HOST 3
#define OTHER_DESCRIPTORS 14

struct ThMachine {
    GPtrArray *keepers;
    ThLink *link;
    const char *role;
    char *directory; /* The master's. */
    bool wants_resident_agent, has_first_resident_agent;
    ThResidentAgent *resident_agent;
};

static ThMachine *new_machine(void)
{
    ThMachine *machine = g_new0(ThMachine, 1);

    machine->keepers = g_ptr_array_new_with_free_func((GDestroyNotify)th_channel_close);
    return machine;
}

static ThMachine *refuse_start(const char *cause, GError **error)
{
    th_refuse(error, _("thence: error: cannot start the hosts: %s"), cause);
    return NULL;
}

ThMachine *th_machine_start_serial(const ThDeployment *deployment, GError **error)
{
    g_autoptr(ThMachine) machine = new_machine();
    char *command[] = {(char *)((ThTarget *)deployment->targets->pdata[0])->host_program, "serial-agent",
                       NULL};
    g_autoptr(GError) cause = NULL;
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return refuse_start(g_strerror(errno), error);
    machine->link = th_stream_link_new(sockets[0], sockets[0]);
    g_autofree char *directory =
        th_start_keeper(machine->keepers, deployment, NULL, command, sockets[1], &cause);
    close(sockets[1]);
    return directory ? g_steal_pointer(&machine) : refuse_start(cause->message, error);
}

static void spawn_agent(const ThAttempt *attempt, ThTarget *target, char *daemon, const char *role)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    th_target_add_program(target, words, target->host_program);
    g_strv_builder_add(words, role);
    g_auto(GStrv) command = g_strv_builder_end(words);
    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, target);
    int started = pvm_spawn(command[0], command + 1, PvmTaskHost, daemon, 1, &target->agent);
    if (started == 1)
        return;
    g_autofree char *cause = th_describe_pvm_error(MIN(target->agent, started));
    th_attempt_blame(attempt, target, g_strdup_printf(_("Thence's agent does not start there: %s"), cause),
                     NULL);
}

/* The resident is waited for longer than the watchdog waits, since a frozen master would hold it up. */
static void enrol_resident(ThMachine *machine, const ThAttempt *attempt)
{
    const ThDeployment *deployment = attempt->deployment;
    ThTarget *target = deployment->targets->pdata[0];
    g_autoptr(GError) error = NULL;

    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, target);
    if (!machine->resident_agent)
        machine->resident_agent = th_resident_agent_new(deployment, machine->directory, &error);
    target->agent = machine->resident_agent
                        ? th_resident_agent_enrol(machine->resident_agent,
                                                  attempt->step_seconds + deployment->start_seconds)
                        : 0;
    if (target->agent < 0) {
        machine->has_first_resident_agent = false;
        g_clear_pointer(&machine->resident_agent, th_resident_agent_free);
    }
    if (target->agent <= 0)
        th_attempt_blame(
            attempt, target,
            g_strdup_printf(_("Thence's agent does not start there\n%s"), error ? error->message : ""), NULL);
}

static void call_agent(ThMachine *machine, const ThAttempt *attempt, ThTarget *target)
{
    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, target);
    if (th_target_works(target) && !target->is_streamed && !th_pvm_link_call(machine->link, target->agent))
        th_attempt_blame(attempt, target, g_strdup(_("Thence's agent does not answer from there")),
                         g_strdup(_("See that no firewall blocks TCP between the pool's machines.")));
    if (th_target_works(target) ? target->is_streamed : target->keeps_place)
        th_pvm_link_skip(machine->link);
}

static void start_agents(ThMachine *machine, const ThAttempt *attempt)
{
    const ThDeployment *deployment = attempt->deployment;
    const GPtrArray *targets = deployment->targets;

    for (guint place = machine->wants_resident_agent; place < targets->len; place++) {
        g_autofree char *daemon = th_daemon_name(deployment, place);
        if (th_target_works(targets->pdata[place]) && !((ThTarget *)targets->pdata[place])->is_streamed)
            spawn_agent(attempt, targets->pdata[place], daemon, machine->role);
    }
    if (machine->wants_resident_agent && !th_attempt_is_spoilt(attempt))
        enrol_resident(machine, attempt);
    for (guint place = 0; place < targets->len && !th_watchdog_has_fired(attempt->watchdog, NULL); place++)
        call_agent(machine, attempt, targets->pdata[place]);
}

static bool has_stream(const ThTarget *target)
{
    return target->is_streamed && target->shell && th_target_works(target);
}

static void start_streams(const ThMachine *machine, const ThDeployment *deployment)
{
    const GPtrArray *targets = deployment->targets;
    gint64 deadline = th_deadline_in(deployment->start_seconds + (int)targets->len / HOSTS_PER_SECOND);

    for (guint place = 0; place < targets->len; place++) {
        if (has_stream(targets->pdata[place]))
            th_start_streamed(targets->pdata[place], machine->role);
    }
    for (guint place = 0; place < targets->len; place++) {
        if (has_stream(targets->pdata[place]))
            th_await_streamed(targets->pdata[place], deadline);
    }
}

static void join_streams(ThMachine *machine, const ThDeployment *deployment)
{
    g_autoptr(GPtrArray) peers = g_ptr_array_new();
    bool has_any = false;

    for (guint place = 0; place < deployment->targets->len; place++) {
        ThTarget *target = deployment->targets->pdata[place];
        has_any |= target->is_streamed;
        if (th_target_works(target) || target->keeps_place)
            g_ptr_array_add(peers, target);
    }
    if (has_any)
        machine->link = th_hub_link_new(machine->link, (int)peers->len);
    for (guint peer = 0; peer < peers->len; peer++) {
        if (has_stream(peers->pdata[peer]))
            th_hub_link_attach(machine->link, (int)peer,
                               th_channel_socket(th_shell_channel(((ThTarget *)peers->pdata[peer])->shell)));
    }
}

/* Returns false if the attempt is spoilt, and then sets `suspect` if some target seems to be the cause. The
 * first attempt is an impatient one, since giving up on it costs no host its place. */
static bool attempt_start(ThMachine *machine, ThDeployment *deployment, bool is_first, ThTarget **suspect,
                          GError **error)
{
    bool is_joined = deployment->pool->is_joined;
    int seconds =
        is_first ? MAX(deployment->start_seconds / 4, LEAST_STEP_SECONDS) : deployment->start_seconds;
    ThAttempt attempt = {machine->keepers, deployment, NULL,
                         seconds + (int)deployment->targets->len / HOSTS_PER_SECOND, !is_first};

    start_streams(machine, deployment);
    if (is_joined ? !(machine->link = th_pvm_link_new()) && !th_refuse(error, _("pvmd does not answer"))
                  : !th_start_master(machine->keepers, deployment, &machine->directory, error))
        return false;
    g_autoptr(ThWatchdog) watchdog = attempt.watchdog =
        th_watchdog_start(attempt.step_seconds, is_joined ? NULL : machine->keepers->pdata[0], error);
    if (!watchdog)
        return false;
    if (!is_joined && (machine->link = th_pvm_link_new()))
        th_start_slaves(&attempt);
    if (machine->link)
        start_agents(machine, &attempt);
    if (machine->link && !th_attempt_is_spoilt(&attempt))
        return true;
    th_watchdog_has_fired(watchdog, (void **)suspect);
    return th_refuse(error, _("pvmd does not answer"));
}

static void halt(ThMachine *machine)
{
    /* The daemons go first: libpvm would wait for ever on one that is frozen. */
    for (guint i = 0; i < machine->keepers->len; i++)
        th_channel_hang_up(machine->keepers->pdata[i]);
    g_ptr_array_set_size(machine->keepers, 0);
    if (machine->link)
        machine->link->close(machine->link);
    machine->link = NULL;
}

/* The master may have been the true cause, so a host is left out only when it is suspected again. */
static void doubt(ThTarget *target)
{
    if ((target->is_doubted || th_target_can_stream(target)) && th_target_works(target))
        th_target_add_finding(
            target, TH_FINDING_FAULT, "no-start",
            g_strdup(_("its pvmd or Thence's agent dies, or stalls, as soon as it has started")),
            target->address ? g_strdup(_("See that no firewall blocks TCP between the pool's machines."))
                            : NULL);
    target->is_doubted = true;
}

/* Returns whether any target that PVM has failed to start on is now to be streamed. */
static bool fall_back_on_streams(const ThDeployment *deployment)
{
    bool has_any = false;

    for (guint i = 0; i < deployment->targets->len; i++) {
        ThTarget *target = deployment->targets->pdata[i];
        ThFinding *last =
            target->findings->len > 0 ? target->findings->pdata[target->findings->len - 1] : NULL;
        if (!last || !g_str_equal(last->kind, "no-start") || target->is_streamed ||
            !th_target_can_stream(target))
            continue;
        char *message = g_steal_pointer(&last->message);
        g_ptr_array_remove(target->findings, last);
        th_target_give_up_pvm(target, "no-start", message, NULL);
        has_any = true;
    }
    return has_any;
}

static bool start(ThMachine *machine, ThDeployment *deployment, GError **error)
{
    ThTarget *first = deployment->targets->pdata[0];
    guint n_findings = first->findings->len;

    for (guint i = 0; i < deployment->targets->len; i++)
        ((ThTarget *)deployment->targets->pdata[i])->is_doubted = false;
    for (int n_attempts = 0, n_vain = 0;; n_attempts++) {
        g_autoptr(GError) cause = NULL;
        ThTarget *suspect = NULL;
        bool has_started = attempt_start(machine, deployment, n_attempts == 0, &suspect, &cause);

        bool has_suspect = suspect && suspect != first && th_target_works(suspect) && !suspect->is_streamed;

        if (has_suspect)
            doubt(suspect);
        bool has_fallen_back = fall_back_on_streams(deployment);
        if (has_started && th_target_works(first) && !has_fallen_back) {
            join_streams(machine, deployment);
            return true;
        }
        if (!has_suspect && !has_fallen_back && ++n_vain == MOST_VAIN_ATTEMPTS)
            return has_started || refuse_start(cause->message, error);
        g_ptr_array_set_size(first->findings, (gint)n_findings);
        halt(machine);
        th_deployment_renew(deployment);
    }
}

bool th_machine_restart(ThMachine *machine, ThDeployment *deployment, GError **error)
{
    halt(machine);
    th_deployment_renew(deployment);
    return start(machine, deployment, error);
}

/* libpvm cannot use a descriptor past FD_SETSIZE, and does not say when it has run out of them. */
static bool claim_descriptors(const ThDeployment *deployment, GError **error)
{
    rlim_t needed = (rlim_t)deployment->targets->len * DESCRIPTORS_PER_HOST + OTHER_DESCRIPTORS;
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= FD_SETSIZE)
        return true;
    files.rlim_cur = MIN(files.rlim_max, FD_SETSIZE);
    setrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur >= needed)
        return true;
    g_autofree char *cause = g_strdup_printf(_("they need %ju open files, and 'ulimit -n' allows %ju"),
                                             (uintmax_t)needed, (uintmax_t)files.rlim_cur);
    return refuse_start(cause, error);
}

ThMachine *th_machine_start(ThDeployment *deployment, const char *role, bool has_resident, GError **error)
{
    g_autoptr(ThMachine) machine = new_machine();

    machine->role = role;
    machine->wants_resident_agent = has_resident;
    if (!claim_descriptors(deployment, error) || !start(machine, deployment, error))
        return NULL;
    machine->has_first_resident_agent = has_resident;
    return g_steal_pointer(&machine);
}

bool th_machine_has_first_resident(const ThMachine *machine)
{
    return machine->has_first_resident_agent;
}

ThLink *th_machine_link(const ThMachine *machine)
{
    return machine->link;
}

void th_machine_stop(ThMachine *machine)
{
    halt(machine);
    g_clear_pointer(&machine->resident_agent, th_resident_agent_free);
    g_ptr_array_unref(machine->keepers);
    g_free(machine->directory);
    g_free(machine);
}
