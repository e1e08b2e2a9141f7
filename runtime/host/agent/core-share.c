/* Counting the user's other runs on this machine, and binding virtual hosts to cores. */
#include "host/agent/core-share.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MOST_CLAIMS 64

static struct sockaddr_un name_of(const ThCoreClaim *claim, int place)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};

    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "thence-cores-%u-%x-%d", getuid(),
             claim->which_cores, place);
    return name;
}

void th_cores_claim(ThCoreClaim *claim)
{
    cpu_set_t allowed;

    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    *claim = (ThCoreClaim){socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), .n_cores = CPU_COUNT(&allowed)};
    for (unsigned core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &allowed))
            claim->which_cores = 31 * claim->which_cores + core + 1;
    }
    for (; claim->place < MOST_CLAIMS; claim->place++) {
        struct sockaddr_un name = name_of(claim, claim->place);
        if (bind(claim->socket, (struct sockaddr *)&name, sizeof name) == 0)
            break;
    }
}

int th_cores_share(const ThCoreClaim *claim)
{
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int n_before = 0, n_claims = 1;

    for (int place = 0; place < MOST_CLAIMS; place++) {
        struct sockaddr_un name = name_of(claim, place);
        bool is_rival = place != claim->place && connect(probe, (struct sockaddr *)&name, sizeof name) == 0;
        n_claims += is_rival;
        n_before += is_rival && place < claim->place;
    }
    close(probe);
    int share = claim->n_cores / n_claims + (n_before < claim->n_cores % n_claims);
    return share > 1 ? share : 1;
}

void th_cores_bind(int slots_before, int slots, int slots_on_machine)
{
    cpu_set_t cores;

    if (slots == 0 || sched_getaffinity(0, sizeof cores, &cores) != 0 ||
        CPU_COUNT(&cores) != slots_on_machine)
        return;
    for (int core = 0, place = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &cores))
            continue;
        if (place < slots_before || place >= slots_before + slots)
            CPU_CLR(core, &cores);
        place++;
    }
    sched_setaffinity(0, sizeof cores, &cores);
}
