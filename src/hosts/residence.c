#include "hosts/residence.h"

#include "hosts/daemons.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

struct ThResidence {
    GPtrArray *keepers;
    int socket;
};

ThResidence *th_residence_new(const ThDeployment *deployment, const char *directory, GError **error)
{
    const ThStation *station = deployment->stations->pdata[0];
    char *command[] = {(char *)station->host_program, "resident-agent", (char *)directory, NULL};
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        th_refuse(error, "%s", g_strerror(errno));
        return NULL;
    }
    ThResidence *residence = g_new(ThResidence, 1);
    *residence = (ThResidence){g_ptr_array_new_with_free_func((GDestroyNotify)th_channel_close), sockets[0]};
    g_autofree char *own = th_start_keeper(residence->keepers, deployment, NULL, command, sockets[1], error);
    close(sockets[1]);
    if (!own)
        g_clear_pointer(&residence, th_residence_free);
    return residence;
}

int th_residence_enrol(ThResidence *residence, int seconds)
{
    int tid = pvm_mytid(), ready;

    if (write(residence->socket, &tid, sizeof tid) != sizeof tid)
        return -1;
    while ((ready = poll(&(struct pollfd){residence->socket, POLLIN}, 1, seconds * 1000)) < 0 &&
           errno == EINTR)
        continue;
    return ready > 0 && read(residence->socket, &tid, sizeof tid) == sizeof tid ? MAX(tid, 0) : -1;
}

void th_residence_free(ThResidence *residence)
{
    close(residence->socket);
    g_ptr_array_unref(residence->keepers);
    g_free(residence);
}
