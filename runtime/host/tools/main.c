/* thence-host: all that runs on a host of the pool. `thence run` starts it; users never do. */
#include "host/agent/agent.h"
#include "host/agent/resident.h"
#include "host/tools/keeper.h"
#include "host/tools/prober.h"
#include "host/tools/replay.h"
#include "host/tools/udp-check.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef TH_WITHOUT_PVM
#include <pvm3.h>
#endif

/* The descriptor on which an agent that PVM has not started finds the coordinator. */
#define COORDINATOR_SOCKET 3

/* Built for --debug, it carries the sanitizers for the routines. A finding is to end the call as a crash
 * does. */
#ifdef TH_FOR_DEBUGGING
const char *__asan_default_options(void)
{
    return "detect_leaks=0:abort_on_error=1:print_legend=0:allocator_may_return_null=1";
}

const char *__ubsan_default_options(void)
{
    return "abort_on_error=1";
}
#endif

static int serve_stream(int (*serve)(ThLink *link))
{
    signal(SIGPIPE, SIG_IGN);
    dprintf(TH_STREAM_OUTPUT_DESCRIPTOR, TH_STREAM_GREETING "\n");
    return serve(
        th_relay_link_new(th_stream_link_new(TH_STREAM_INPUT_DESCRIPTOR, TH_STREAM_OUTPUT_DESCRIPTOR)));
}

#ifndef TH_WITHOUT_PVM
static int serve_parent(int (*serve)(ThLink *link))
{
    ThLink *link = th_pvm_link_new();

    if (link && th_pvm_link_answer(link, pvm_parent()))
        return serve(th_relay_link_new(link));
    if (link)
        link->close(link);
    return EXIT_FAILURE;
}
#endif

int main(int argc, char **argv)
{
    const char *role = argc > 1 ? argv[1] : "";

    if (argc == 6 && strcmp(role, "udp-check") == 0)
        return th_udp_check_main(argv + 2);
    if (argc > 2 && strcmp(role, "keeper") == 0)
        return th_keeper_main(NULL, argv + 2);
    if (argc > 3 && strcmp(role, "keeper-at") == 0)
        return th_keeper_main(argv[2], argv + 3);
    if (argc > 2 && strcmp(role, "stream-keeper") == 0)
        return th_stream_keeper_main(argv + 2);
    if (argc == 3 && strcmp(role, "replay") == 0)
        return th_replay_main(argv[2]);
    /* For a keeper that is only to keep its directory. */
    while (strcmp(role, "idle") == 0)
        pause();
    if (strcmp(role, "streamed-agent") == 0)
        return serve_stream(th_agent_main);
    if (strcmp(role, "streamed-prober") == 0)
        return serve_stream(th_prober_main);
#ifndef TH_WITHOUT_PVM
    if (argc == 3 && strcmp(role, "resident-agent") == 0)
        return th_resident_main(argv[2], COORDINATOR_SOCKET);
    if (strcmp(role, "agent") == 0)
        return serve_parent(th_agent_main);
    if (strcmp(role, "prober") == 0)
        return serve_parent(th_prober_main);
#endif
    /* A batch system signals every process, and `thence` must hear of that before it finds an agent gone. */
    signal(SIGTERM, SIG_IGN);
    if (strcmp(role, "serial-agent") == 0)
        return th_agent_main(th_relay_link_new(th_stream_link_new(COORDINATOR_SOCKET, COORDINATOR_SOCKET)));

    fputs("thence-host is a part of \"thence run\", and is not meant to be started by hand.\n", stderr);
    return EXIT_FAILURE;
}
