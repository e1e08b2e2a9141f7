/* PVM's daemons talk by UDP on ports of their own choosing, and wait for minutes if a firewall drops that. So
 * each remote host first knocks at the master's address, and we answer at a port that it has not sent from.
 */
#include "hosts/deployment.h"
#include "protocol/knock.h"

#include <arpa/inet.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* A master on 127.0.0.1 refuses to add hosts; on any other loopback address it does not. */
#define LOOPBACK_MASTER "127.0.0.2"

typedef struct {
    int socket;
    struct sockaddr_in address;
    uint32_t password;
    gint is_shut;
} Door;

/* This machine's own name often resolves to loopback. Connecting a datagram socket sends nothing. */
static char *address_towards(const char *host)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(9), .sin_addr.s_addr = inet_addr(host)};
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool has_route = connect(probe, (struct sockaddr *)&address, sizeof address) == 0 &&
                     getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0;

    close(probe);
    return has_route ? g_strdup(inet_ntoa(address.sin_addr)) : NULL;
}

static void *answer_knocks(void *data)
{
    Door *door = data;

    while (!g_atomic_int_get(&door->is_shut)) {
        struct sockaddr_in caller;
        ThKnock knock;
        if (recvfrom(door->socket, &knock, sizeof knock, 0, (struct sockaddr *)&caller,
                     &(socklen_t){sizeof caller}) != sizeof knock ||
            ntohl(knock.password) != door->password)
            continue;
        caller.sin_port = (uint16_t)htons((uint16_t)ntohl(knock.port));
        sendto(door->socket, &knock, sizeof knock, 0, (struct sockaddr *)&caller, sizeof caller);
    }
    return NULL;
}

static void find_no_way(ThStation *station, const char *ours, const char *said)
{
    th_station_find(
        station, TH_FINDING_FAULT, "firewall",
        g_strdup_printf(_("ssh reaches it, but PVM's traffic does not pass between %s and %s\n%s"), ours,
                        station->address, said),
        g_strdup(
            _("Let the pool's machines reach each other on all UDP and TCP ports, with no NAT between them. "
              "If it has several addresses, choose one with address=\"…\".")));
}

static void have_knock(void *data, void *door_data)
{
    ThStation *station = data;
    const Door *door = door_data;
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    char ours[INET_ADDRSTRLEN];

    inet_ntop(AF_INET, &door->address.sin_addr, ours, sizeof ours);
    th_script_add(script, station->host_program);
    th_script_add(g_string_append(script, " knock"), station->address);
    g_string_append_printf(script, " %s %d %u", ours, ntohs(door->address.sin_port), door->password);
    int status = station->shell->run(station->shell, script->str, TH_SHELL_SECONDS, output);
    if (status == TH_SHELL_LOST)
        th_station_lose(station, output->str);
    else if (status == EXIT_FAILURE)
        find_no_way(station, ours, output->str);
    else if (status != 0)
        th_station_find(station, TH_FINDING_FAULT, "no-start",
                        g_strdup_printf(_("Thence's agent does not run there\n%s"), output->str), NULL);
}

static void have_all_knock(GPtrArray *stations, const char *address)
{
    Door door = {socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                 {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(address)},
                 g_random_int()};

    /* If this fails, no knock is answered, and each host says so. */
    if (bind(door.socket, (struct sockaddr *)&door.address, sizeof door.address) == 0)
        getsockname(door.socket, (struct sockaddr *)&door.address, &(socklen_t){sizeof door.address});
    GThread *porter = g_thread_new("porter", answer_knocks, &door);
    th_in_parallel(stations, have_knock, &door);
    g_atomic_int_set(&door.is_shut, true);
    shutdown(door.socket, SHUT_RDWR);
    g_thread_join(porter);
    close(door.socket);
}

void th_deployment_reach(ThDeployment *deployment)
{
    g_autoptr(GPtrArray) working = th_deployment_working(deployment);
    g_autoptr(GPtrArray) remote = g_ptr_array_new();
    g_autofree char *address = NULL;
    bool has_remote = false;

    for (guint i = 0; i < working->len; i++) {
        ThStation *station = working->pdata[i];
        if (station->address && !address && !(address = address_towards(station->address)))
            find_no_way(station, g_get_host_name(), _("This machine has no route to it."));
        else if (station->address)
            g_ptr_array_add(remote, station);
    }
    if (address)
        have_all_knock(remote, address);
    for (guint i = 0; i < remote->len; i++)
        has_remote |= th_station_works(remote->pdata[i]);
    g_free(deployment->master_address);
    deployment->master_address = g_strdup(has_remote ? address : LOOPBACK_MASTER);
}
