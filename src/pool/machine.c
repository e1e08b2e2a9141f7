#include "pool/machine.h"

#include "installation.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pvm3.h>

#define DEBIAN_PVM_ROOT "/usr/lib/pvm3"
#define START_MILLISECONDS 30000
/* A master on 127.0.0.1 refuses to add hosts; on any other loopback address it does not. */
#define FIRST_ADDRESS 2

struct ThMachine {
    char *host_program;
    GPid keeper;
    int lifeline; /* The keeper's input. */
    int announcements;
    ThLink *link;
};

static ThMachine *new_machine(GError **error)
{
    char *host_program = th_find_installed("thence-host", BINDIR_TO_LIBEXECDIR, error);
    ThMachine *machine = host_program ? g_new(ThMachine, 1) : NULL;

    if (machine)
        *machine = (ThMachine){.host_program = host_program, .lifeline = -1, .announcements = -1};
    return machine;
}

/* Returns false at the end of the input, or if it stays silent for too long. */
static bool read_line(int input, GString *line)
{
    struct pollfd descriptor = {input, POLLIN, 0};
    char next;

    for (g_string_truncate(line, 0);; g_string_append_c(line, next)) {
        int ready;
        while ((ready = poll(&descriptor, 1, START_MILLISECONDS)) < 0 && errno == EINTR)
            continue;
        if (ready <= 0 || read(input, &next, 1) != 1)
            return false;
        if (next == '\n')
            return true;
    }
}

/* The keeper and pvmd each print a path when they are ready. What else they say matters only if they fail. */
static char *read_announcement(const ThMachine *machine, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) complaints = g_string_new(NULL);

    while (read_line(machine->announcements, line)) {
        if (g_path_is_absolute(line->str) && g_file_test(line->str, G_FILE_TEST_EXISTS))
            return g_strdup(line->str);
        g_string_append_printf(complaints, "%s\n", line->str);
    }
    th_refuse(error, _("cannot start the hosts: %s"),
              complaints->len > 0 ? g_strchomp(complaints->str) : _("pvmd does not answer"));
    return NULL;
}

/* The command gets `socket`, unless it is -1, as descriptor 3. Returns the keeper's directory. */
static char *start_keeper(ThMachine *machine, const char *program, const char *argument, int socket,
                          GError **error)
{
    const char *command[] = {machine->host_program, "keeper", program, argument, NULL};
    g_autoptr(GError) cause = NULL;

    if (g_spawn_async_with_pipes_and_fds(NULL, command, NULL,
                                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL, -1,
                                         -1, -1, &socket, (const int[]){3}, socket >= 0, &machine->keeper,
                                         &machine->lifeline, &machine->announcements, NULL, &cause))
        return read_announcement(machine, error);
    th_refuse(error, _("cannot start the hosts: %s"), cause->message);
    return NULL;
}

ThMachine *th_machine_start_serial(GError **error)
{
    g_autoptr(ThMachine) machine = new_machine(error);
    int sockets[2];

    if (!machine)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        th_refuse(error, _("cannot start the hosts: %s"), g_strerror(errno));
        return NULL;
    }
    machine->link = th_socket_link_new(sockets[0]);
    g_autofree char *directory =
        start_keeper(machine, machine->host_program, "serial-agent", sockets[1], error);
    close(sockets[1]);
    return directory ? g_steal_pointer(&machine) : NULL;
}

static void set_environment(const char *daemon)
{
    static const char *const of_another_pvm[] = {"PVMSOCK", "PVM_VMID", "PVMEPID", "PVM_EXPORT",
                                                 "PVM_DAEMON"};

    for (size_t i = 0; i < G_N_ELEMENTS(of_another_pvm); i++)
        g_unsetenv(of_another_pvm[i]);
    g_setenv("PVM_ROOT", DEBIAN_PVM_ROOT, g_file_test(DEBIAN_PVM_ROOT, G_FILE_TEST_IS_DIR));
    g_setenv("PVM_DPATH", daemon, TRUE);
    if (geteuid() == 0)
        g_setenv("PVM_ALLOW_ROOT", "1", TRUE);
}

static bool start_master(ThMachine *machine, const char *address, GError **error)
{
    g_autofree char *daemon = g_find_program_in_path("pvmd");
    if (!daemon)
        return th_refuse(
            error, _("PVM is not installed: there is no pvmd. Install the package 'pvm', or use --serial."));

    set_environment(daemon);
    g_autofree char *option = g_strconcat("-n", address, NULL);
    g_autofree char *directory = start_keeper(machine, daemon, option, -1, error);
    g_autofree char *socket = directory ? read_announcement(machine, error) : NULL;
    if (!socket)
        return false;

    g_setenv("PVM_TMP", directory, TRUE);
    machine->link = th_pvm_link_new();
    return machine->link || th_refuse(error, _("cannot start the hosts: %s"), _("pvmd does not answer"));
}

static bool refuse_host(const ThHostSpec *host, int code, GError **error)
{
    return th_refuse(error, _("cannot start host '%s': PVM gives error %d"), host->name, code);
}

static bool start_agents(ThMachine *machine, ThHostSpec *hosts, int n_hosts, char **addresses, GError **error)
{
    char *arguments[] = {"agent", NULL};
    int daemons[TH_MAX_HOSTS] = {0};
    int added = n_hosts > 1 ? pvm_addhosts(addresses + 1, n_hosts - 1, daemons + 1) : 0;

    for (int i = 0; i < n_hosts; i++) {
        if (daemons[i] < 0 || (i > 0 && added < 0))
            return refuse_host(&hosts[i], MIN(daemons[i], added), error);
        int started =
            pvm_spawn(machine->host_program, arguments, PvmTaskHost, addresses[i], 1, &hosts[i].address);
        if (started != 1)
            return refuse_host(&hosts[i], MIN(hosts[i].address, started), error);
    }
    for (int i = 0; i < n_hosts; i++) {
        if (!th_pvm_link_call(machine->link, hosts[i].address))
            return th_refuse(error, _("cannot start host '%s': its agent does not answer"), hosts[i].name);
    }
    return true;
}

ThMachine *th_machine_start(ThHostSpec *hosts, int n_hosts, GError **error)
{
    g_autoptr(ThMachine) machine = new_machine(error);
    g_auto(GStrv) addresses = g_new0(char *, n_hosts + 1);

    for (int i = 0; i < n_hosts; i++)
        addresses[i] = g_strdup_printf("127.0.%d.%d", i / 128, FIRST_ADDRESS + i % 128);
    if (machine && start_master(machine, addresses[0], error) &&
        start_agents(machine, hosts, n_hosts, addresses, error))
        return g_steal_pointer(&machine);
    return NULL;
}

ThLink *th_machine_link(const ThMachine *machine)
{
    return machine->link;
}

void th_machine_stop(ThMachine *machine)
{
    /* The daemons go first: libpvm would wait for ever on one that is frozen. */
    if (machine->keeper > 0) {
        close(machine->lifeline);
        while (waitpid(machine->keeper, NULL, 0) < 0 && errno == EINTR)
            continue;
        close(machine->announcements);
    }
    if (machine->link)
        machine->link->close(machine->link);
    g_free(machine->host_program);
    g_free(machine);
}
