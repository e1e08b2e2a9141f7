#include "hosts/machine.h"

#include "hosts/daemons.h"
#include "remote/watchdog.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

/* Longer than a daemon is given to start, so that one which does not is named. */
#define START_SECONDS 30
#define HOSTS_PER_SECOND 4

struct ThMachine {
    GPtrArray *keepers;
    ThLink *link;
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
    g_autofree char *directory = th_start_keeper(machine->keepers, deployment, command, sockets[1], &cause);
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

static void start_agents(ThLink *link, const ThDeployment *deployment, const char *role)
{
    for (guint place = 0; place < deployment->stations->len; place++) {
        g_autofree char *daemon = th_daemon_name(deployment, place);
        if (th_station_works(deployment->stations->pdata[place]))
            spawn_agent(deployment->stations->pdata[place], daemon, role);
    }
    for (guint place = 0; place < deployment->stations->len; place++) {
        ThStation *station = deployment->stations->pdata[place];
        if (th_station_works(station) && !th_pvm_link_call(link, station->agent))
            th_station_find(station, TH_FINDING_FAULT, "no-start",
                            g_strdup(_("Thence's agent does not answer from there")),
                            g_strdup(_("See that no firewall blocks TCP between the pool's machines.")));
    }
}

ThMachine *th_machine_start(ThDeployment *deployment, const char *role, GError **error)
{
    g_autoptr(ThMachine) machine = new_machine();
    g_autoptr(GError) cause = NULL;

    if (!deployment->pool->is_joined && !th_start_master(machine->keepers, deployment, &cause))
        return refuse_start(cause->message, error);
    if (!(machine->link = th_pvm_link_new()))
        return refuse_start(_("pvmd does not answer"), error);

    g_autoptr(ThWatchdog) watchdog G_GNUC_UNUSED =
        th_watchdog_start(START_SECONDS + (int)deployment->stations->len / HOSTS_PER_SECOND);
    if (!deployment->pool->is_joined)
        th_start_slaves(machine->keepers, deployment);
    start_agents(machine->link, deployment, role);
    return g_steal_pointer(&machine);
}

ThLink *th_machine_link(const ThMachine *machine)
{
    return machine->link;
}

void th_machine_stop(ThMachine *machine)
{
    /* The daemons go first: libpvm would wait for ever on one that is frozen. */
    for (guint i = 0; i < machine->keepers->len; i++)
        th_channel_hang_up(machine->keepers->pdata[i]);
    g_ptr_array_unref(machine->keepers);
    if (machine->link)
        machine->link->close(machine->link);
    g_free(machine);
}
