#include "hosts/machine.h"

#include "hosts/daemons.h"
#include "hosts/residence.h"
#include "remote/watchdog.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

#define HOSTS_PER_SECOND 4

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

static void spawn_agent(ThStation *station, char *daemon, const char *role)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    th_station_add_program(station, words, station->host_program);
    g_strv_builder_add(words, role);
    g_auto(GStrv) command = g_strv_builder_end(words);
    int started = pvm_spawn(command[0], command + 1, PvmTaskHost, daemon, 1, &station->agent);
    if (started != 1)
        th_station_find(station, TH_FINDING_FAULT, "no-start",
                        g_strdup_printf(_("Thence's agent does not start there: PVM gives error %d"),
                                        MIN(station->agent, started)),
                        NULL);
}

static void enrol_resident(ThMachine *machine, const ThDeployment *deployment)
{
    ThStation *station = deployment->stations->pdata[0];
    g_autoptr(GError) error = NULL;

    /* The watchdog may have ended this PVM. That is no fault of the resident's, which can join the next. */
    if (pvm_config(NULL, NULL, NULL) < 0) {
        th_station_find(station, TH_FINDING_FAULT, "no-start", g_strdup(_("pvmd does not answer")), NULL);
        return;
    }
    if (machine->residence &&
        (station->agent = th_residence_enrol(machine->residence, deployment->start_seconds / 2)) > 0)
        return;
    machine->has_first_residence = !machine->residence && machine->has_first_residence;
    g_clear_pointer(&machine->residence, th_residence_free);
    machine->residence = th_residence_new(deployment, machine->directory, &error);
    if (!machine->residence ||
        (station->agent = th_residence_enrol(machine->residence, deployment->start_seconds)) == 0)
        th_station_find(
            station, TH_FINDING_FAULT, "no-start",
            g_strdup_printf(_("Thence's agent does not start there\n%s"), error ? error->message : ""), NULL);
}

static void start_agents(ThMachine *machine, const ThDeployment *deployment)
{
    for (guint place = machine->wants_residence; place < deployment->stations->len; place++) {
        g_autofree char *daemon = th_daemon_name(deployment, place);
        if (th_station_works(deployment->stations->pdata[place]))
            spawn_agent(deployment->stations->pdata[place], daemon, machine->role);
    }
    if (machine->wants_residence)
        enrol_resident(machine, deployment);
    for (guint place = 0; place < deployment->stations->len; place++) {
        ThStation *station = deployment->stations->pdata[place];
        if (th_station_works(station) && !th_pvm_link_call(machine->link, station->agent))
            th_station_find(station, TH_FINDING_FAULT, "no-start",
                            g_strdup(_("Thence's agent does not answer from there")),
                            g_strdup(_("See that no firewall blocks TCP between the pool's machines.")));
        if (station->keeps_place && !th_station_works(station))
            th_pvm_link_skip(machine->link);
    }
}

bool th_machine_restart(ThMachine *machine, ThDeployment *deployment, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (!deployment->pool->is_joined &&
        !th_start_master(machine->keepers, deployment, &machine->directory, &cause))
        return refuse_start(cause->message, error);

    /* It allows longer than a daemon is given, so that one which does not start is named. */
    g_autoptr(ThWatchdog) watchdog G_GNUC_UNUSED = th_watchdog_start(
        deployment->start_seconds * 3 / 2 + (int)deployment->stations->len / HOSTS_PER_SECOND,
        deployment->pool->is_joined ? NULL : machine->keepers->pdata[0]);
    if (!(machine->link = th_pvm_link_new()))
        return refuse_start(_("pvmd does not answer"), error);
    if (!deployment->pool->is_joined)
        th_start_slaves(machine->keepers, deployment);
    start_agents(machine, deployment);
    return true;
}

ThMachine *th_machine_start(ThDeployment *deployment, const char *role, bool has_resident, GError **error)
{
    g_autoptr(ThMachine) machine = new_machine();

    machine->role = role;
    machine->wants_residence = machine->has_first_residence = has_resident;
    return th_machine_restart(machine, deployment, error) ? g_steal_pointer(&machine) : NULL;
}

bool th_machine_has_first_resident(const ThMachine *machine)
{
    return machine->has_first_residence;
}

ThLink *th_machine_link(const ThMachine *machine)
{
    return machine->link;
}

void th_machine_halt(ThMachine *machine)
{
    /* The daemons go first: libpvm would wait for ever on one that is frozen. */
    for (guint i = 0; i < machine->keepers->len; i++)
        th_channel_hang_up(machine->keepers->pdata[i]);
    g_ptr_array_set_size(machine->keepers, 0);
    if (machine->link)
        machine->link->close(machine->link);
    machine->link = NULL;
}

void th_machine_stop(ThMachine *machine)
{
    th_machine_halt(machine);
    g_clear_pointer(&machine->residence, th_residence_free);
    g_ptr_array_unref(machine->keepers);
    g_free(machine->directory);
    g_free(machine);
}
