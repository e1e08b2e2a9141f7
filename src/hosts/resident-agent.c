/* Starting the resident agent, and having it enrol in each new PVM. */
#include "hosts/resident-agent.h"

#include "hosts/daemons.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

struct ThResidentAgent {
    GPtrArray *keepers;
    int socket;
};

ThResidentAgent *th_resident_agent_new(const ThDeployment *deployment, const char *directory, GError **error)
{
    const ThTarget *target = deployment->targets->pdata[0];
    char *command[] = {(char *)target->host_program, "resident-agent", (char *)directory, NULL};
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        th_refuse(error, "%s", g_strerror(errno));
        return NULL;
    }
    ThResidentAgent *resident_agent = g_new(ThResidentAgent, 1);
    *resident_agent =
        (ThResidentAgent){g_ptr_array_new_with_free_func((GDestroyNotify)th_channel_close), sockets[0]};
    g_autofree char *own =
        th_start_keeper(resident_agent->keepers, deployment, NULL, command, sockets[1], error);
    close(sockets[1]);
    if (!own)
        g_clear_pointer(&resident_agent, th_resident_agent_free);
    return resident_agent;
}

int th_resident_agent_enrol(ThResidentAgent *resident_agent, int seconds)
{
    int tid = pvm_mytid(), ready;

    if (write(resident_agent->socket, &tid, sizeof tid) != sizeof tid)
        return -1;
    while ((ready = poll(&(struct pollfd){resident_agent->socket, POLLIN}, 1, seconds * 1000)) < 0 &&
           errno == EINTR)
        continue;
    return ready > 0 && read(resident_agent->socket, &tid, sizeof tid) == sizeof tid ? MAX(tid, 0) : -1;
}

void th_resident_agent_free(ThResidentAgent *resident_agent)
{
    close(resident_agent->socket);
    g_ptr_array_unref(resident_agent->keepers);
    g_free(resident_agent);
}
