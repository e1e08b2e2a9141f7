#include "hosts/machine.h"

#include "hosts/daemons.h"
#include "hosts/residence.h"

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
/* This process has two pipes and a route for each host. */
#define DESCRIPTORS_PER_HOST 3
#define OTHER_DESCRIPTORS 14

struct ThMachine {
    GPtrArray *keepers;
    ThLink *link;
    const char *role;
    char *directory; /* The master's. */
    bool wants_residence, has_first_residence;
    ThResidence *residence;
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
    char *command[] = {(char *)((ThStation *)deployment->stations->pdata[0])->host_program, "serial-agent",
                       NULL};
    g_autoptr(GError) cause = NULL;
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return refuse_start(g_strerror(errno), error);
    machine->link = th_socket_link_new(sockets[0]);
    g_autofree char *directory =
        th_start_keeper(machine->keepers, deployment, NULL, command, sockets[1], &cause);
    close(sockets[1]);
    return directory ? g_steal_pointer(&machine) : refuse_start(cause->message, error);
}

static void spawn_agent(const ThAttempt *attempt, ThStation *station, char *daemon, const char *role)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    th_station_add_program(station, words, station->host_program);
    g_strv_builder_add(words, role);
    g_auto(GStrv) command = g_strv_builder_end(words);
    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, station);
    int started = pvm_spawn(command[0], command + 1, PvmTaskHost, daemon, 1, &station->agent);
    if (started == 1)
        return;
    g_autofree char *cause = th_describe_pvm_error(MIN(station->agent, started));
    th_attempt_blame(attempt, station, g_strdup_printf(_("Thence's agent does not start there: %s"), cause),
                     NULL);
}

/* The resident is waited for longer than the watchdog waits, since a frozen master would hold it up. */
static void enrol_resident(ThMachine *machine, const ThAttempt *attempt)
{
    const ThDeployment *deployment = attempt->deployment;
    ThStation *station = deployment->stations->pdata[0];
    g_autoptr(GError) error = NULL;

    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, station);
    if (!machine->residence)
        machine->residence = th_residence_new(deployment, machine->directory, &error);
    station->agent =
        machine->residence
            ? th_residence_enrol(machine->residence, attempt->step_seconds + deployment->start_seconds)
            : 0;
    if (station->agent < 0) {
        machine->has_first_residence = false;
        g_clear_pointer(&machine->residence, th_residence_free);
    }
    if (station->agent <= 0)
        th_attempt_blame(
            attempt, station,
            g_strdup_printf(_("Thence's agent does not start there\n%s"), error ? error->message : ""), NULL);
}

static void call_agent(ThMachine *machine, const ThAttempt *attempt, ThStation *station)
{
    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, station);
    if (th_station_works(station) && !th_pvm_link_call(machine->link, station->agent))
        th_attempt_blame(attempt, station, g_strdup(_("Thence's agent does not answer from there")),
                         g_strdup(_("See that no firewall blocks TCP between the pool's machines.")));
    if (station->keeps_place && !th_station_works(station))
        th_pvm_link_skip(machine->link);
}

static void start_agents(ThMachine *machine, const ThAttempt *attempt)
{
    const ThDeployment *deployment = attempt->deployment;
    const GPtrArray *stations = deployment->stations;

    for (guint place = machine->wants_residence; place < stations->len; place++) {
        g_autofree char *daemon = th_daemon_name(deployment, place);
        if (th_station_works(stations->pdata[place]))
            spawn_agent(attempt, stations->pdata[place], daemon, machine->role);
    }
    if (machine->wants_residence && !th_attempt_is_spoilt(attempt))
        enrol_resident(machine, attempt);
    for (guint place = 0; place < stations->len && !th_watchdog_has_fired(attempt->watchdog, NULL); place++)
        call_agent(machine, attempt, stations->pdata[place]);
}

/* Returns false if the attempt is spoilt, and then sets `suspect` if some station seems to be the cause. The
 * first attempt is an impatient one, since giving up on it costs no host its place. */
static bool attempt_start(ThMachine *machine, ThDeployment *deployment, bool is_first, ThStation **suspect,
                          GError **error)
{
    bool is_joined = deployment->pool->is_joined;
    int seconds =
        is_first ? MAX(deployment->start_seconds / 4, LEAST_STEP_SECONDS) : deployment->start_seconds;
    ThAttempt attempt = {machine->keepers, deployment, NULL,
                         seconds + (int)deployment->stations->len / HOSTS_PER_SECOND, !is_first};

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
static void doubt(ThStation *station)
{
    if (station->is_doubted && th_station_works(station))
        th_station_find(station, TH_FINDING_FAULT, "no-start",
                        g_strdup(_("its pvmd or Thence's agent dies, or stalls, as soon as it has started")),
                        station->address
                            ? g_strdup(_("See that no firewall blocks TCP between the pool's machines."))
                            : NULL);
    station->is_doubted = true;
}

static bool start(ThMachine *machine, ThDeployment *deployment, GError **error)
{
    ThStation *first = deployment->stations->pdata[0];
    guint n_findings = first->findings->len;

    for (guint i = 0; i < deployment->stations->len; i++)
        ((ThStation *)deployment->stations->pdata[i])->is_doubted = false;
    for (int n_attempts = 0, n_vain = 0;; n_attempts++) {
        g_autoptr(GError) cause = NULL;
        ThStation *suspect = NULL;
        bool has_started = attempt_start(machine, deployment, n_attempts == 0, &suspect, &cause);

        if (has_started && th_station_works(first))
            return true;
        if (suspect && suspect != first && th_station_works(suspect))
            doubt(suspect);
        else if (++n_vain == MOST_VAIN_ATTEMPTS)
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
    rlim_t needed = (rlim_t)deployment->stations->len * DESCRIPTORS_PER_HOST + OTHER_DESCRIPTORS;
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
    machine->wants_residence = has_resident;
    if (!claim_descriptors(deployment, error) || !start(machine, deployment, error))
        return NULL;
    machine->has_first_residence = has_resident;
    return g_steal_pointer(&machine);
}

bool th_machine_has_first_resident(const ThMachine *machine)
{
    return machine->has_first_residence;
}

ThLink *th_machine_link(const ThMachine *machine)
{
    return machine->link;
}

void th_machine_stop(ThMachine *machine)
{
    halt(machine);
    g_clear_pointer(&machine->residence, th_residence_free);
    g_ptr_array_unref(machine->keepers);
    g_free(machine->directory);
    g_free(machine);
}
