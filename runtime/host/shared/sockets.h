/* Writing to a helper process, which may have died. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>

static inline bool th_send_all(int socket, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t sent = send(socket, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}
