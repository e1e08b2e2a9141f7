/* The bytes that come from a host's stream, to the hub that passes them on, and from there to another host.
 */
#include "remote/hub-link.h"
#include "targets.h"

#include <sys/socket.h>
#include <unistd.h>

enum { SENDER, RECEIVER, N_HOSTS };

static void connect_ends(int ends[2])
{
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
}

/* Returns how many of the messages were sound. */
static int read_all(ThLink *link)
{
    ThReader message;
    int peer, count = 0;

    while (link->receive(link, &peer, &message) == TH_LINK_MESSAGE) {
        g_assert_true(peer >= 0 && peer < N_HOSTS);
        count += !message.bad && message.next < message.end;
        while (!message.bad && message.next < message.end)
            th_get(&message);
    }
    return count;
}

/* The first byte says how many arrive at a time. */
bool fuzz_streams(const char *bytes, size_t length)
{
    int routes[2], streams[N_HOSTS][2], n_sound = 0;

    connect_ends(routes);
    ThLink *hub = th_hub_link_new(th_stream_link_new(routes[0], routes[0]), N_HOSTS);
    for (int host = 0; host < N_HOSTS; host++) {
        connect_ends(streams[host]);
        th_hub_link_attach(hub, host, streams[host][0]);
    }
    ThLink *receiver = th_relay_link_new(th_stream_link_new(streams[RECEIVER][1], streams[RECEIVER][1]));
    receiver->meet(receiver, &(ThMeeting){RECEIVER, N_HOSTS, 0, {TH_STREAMED_ADDRESS, TH_STREAMED_ADDRESS}});

    for (size_t done = 1, step = length > 0 ? (guchar)bytes[0] + 1U : 0; done < length; done += step) {
        if (send(streams[SENDER][1], bytes + done, MIN(step, length - done), MSG_DONTWAIT) < 0)
            break;
        n_sound += read_all(hub);
        n_sound += read_all(receiver);
    }
    receiver->close(receiver);
    hub->close(hub);
    close(routes[1]);
    close(streams[SENDER][0]);
    close(streams[SENDER][1]);
    close(streams[RECEIVER][0]);
    return n_sound > 0;
}
