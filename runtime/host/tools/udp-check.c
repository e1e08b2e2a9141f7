/* Sending a datagram to the master's address until it is answered. */
#include "host/tools/udp-check.h"

#include "link/udp-check.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#define TRIES 12
#define PATIENCE_MILLISECONDS 250

static int bind_to(const char *host, struct sockaddr_in *address)
{
    int descriptor = socket(AF_INET, SOCK_DGRAM, 0);

    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(host)};
    if (bind(descriptor, (struct sockaddr *)address, sizeof *address) == 0 &&
        getsockname(descriptor, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0)
        return descriptor;
    perror(host);
    exit(EXIT_FAILURE);
}

/* A firewall may let an answer through to the socket that asked, so the answer goes to another. */
int th_udp_check_main(char **arguments)
{
    struct sockaddr_in own, master = {.sin_family = AF_INET,
                                      .sin_addr.s_addr = inet_addr(arguments[1]),
                                      .sin_port = htons((uint16_t)strtoul(arguments[2], NULL, 10))};
    int sender = bind_to(arguments[0], &own);
    int listener = bind_to(arguments[0], &own);
    ThUdpCheck check = {htonl((uint32_t)strtoul(arguments[3], NULL, 10)), htonl(ntohs(own.sin_port))};

    for (int try = 0; try < TRIES; try++) {
        sendto(sender, &check, sizeof check, 0, (struct sockaddr *)&master, sizeof master);
        if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, PATIENCE_MILLISECONDS) > 0)
            return EXIT_SUCCESS;
    }
    return EXIT_FAILURE;
}
