/* PVM's daemons talk by UDP on ports of their own choosing, and wait for minutes if a firewall drops that. So
 * each remote host first sends a datagram to the master's address, and we answer at a port that it has not
 * sent from.
 */
#include "hosts/deployment.h"
#include "link/udp-check.h"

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
} Responder;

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

static void *answer_checks(void *data)
{
    Responder *responder = data;

    while (!g_atomic_int_get(&responder->is_shut)) {
        struct sockaddr_in caller;
        ThUdpCheck check;
        if (recvfrom(responder->socket, &check, sizeof check, 0, (struct sockaddr *)&caller,
                     &(socklen_t){sizeof caller}) != sizeof check ||
            ntohl(check.password) != responder->password)
            continue;
        caller.sin_port = (uint16_t)htons((uint16_t)ntohl(check.port));
        sendto(responder->socket, &check, sizeof check, 0, (struct sockaddr *)&caller, sizeof caller);
    }
    return NULL;
}

static void find_no_way(ThTarget *target, const char *ours, const char *said)
{
    th_target_give_up_pvm(
        target, "firewall",
        g_strdup_printf(_("PVM's traffic does not pass between %s and %s\n%s"), ours, target->address, said),
        g_strdup(
            _("Let the pool's machines reach each other on all UDP and TCP ports, with no NAT between them. "
              "If it has several addresses, choose one with address=\"…\".")));
}

static void check_udp(void *data, void *door_data)
{
    ThTarget *target = data;
    const Responder *responder = door_data;
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    char ours[INET_ADDRSTRLEN];

    inet_ntop(AF_INET, &responder->address.sin_addr, ours, sizeof ours);
    th_script_add(script, target->host_program);
    th_script_add(g_string_append(script, " udp-check"), target->address);
    g_string_append_printf(script, " %s %d %u", ours, ntohs(responder->address.sin_port),
                           responder->password);
    int status = target->shell->run(target->shell, script->str, TH_SHELL_SECONDS, output);
    if (status == TH_SHELL_LOST)
        th_target_lose(target, output->str);
    else if (status == EXIT_FAILURE)
        find_no_way(target, ours, output->str);
    else if (status != 0)
        th_target_add_finding(target, TH_FINDING_FAULT, "no-start",
                              g_strdup_printf(_("Thence's agent does not run there\n%s"), output->str), NULL);
}

static void check_udp_of_all(GPtrArray *targets, const char *address)
{
    Responder responder = {socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                           {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(address)},
                           g_random_int()};

    /* If this fails, no check is answered, and each host says so. */
    if (bind(responder.socket, (struct sockaddr *)&responder.address, sizeof responder.address) == 0)
        getsockname(responder.socket, (struct sockaddr *)&responder.address,
                    &(socklen_t){sizeof responder.address});
    GThread *porter = g_thread_new("porter", answer_checks, &responder);
    th_in_parallel(targets, check_udp, &responder);
    g_atomic_int_set(&responder.is_shut, true);
    shutdown(responder.socket, SHUT_RDWR);
    g_thread_join(porter);
    close(responder.socket);
}

void th_deployment_reach(ThDeployment *deployment)
{
    g_autoptr(GPtrArray) working = th_deployment_working(deployment);
    g_autoptr(GPtrArray) remote = g_ptr_array_new();
    g_autofree char *address = NULL;
    bool has_remote = false;

    for (guint i = 0; i < working->len; i++) {
        ThTarget *target = working->pdata[i];
        if (target->is_streamed)
            continue;
        if (target->address && !address && !(address = address_towards(target->address)))
            find_no_way(target, g_get_host_name(), _("This machine has no route to it."));
        else if (target->address)
            g_ptr_array_add(remote, target);
    }
    if (address)
        check_udp_of_all(remote, address);
    for (guint i = 0; i < remote->len; i++)
        has_remote |= th_target_works(remote->pdata[i]) && !((ThTarget *)remote->pdata[i])->is_streamed;
    g_free(deployment->master_address);
    deployment->master_address = g_strdup(has_remote ? address : LOOPBACK_MASTER);
}
