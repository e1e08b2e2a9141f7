/* Joining one PVM after another, as the launcher names them. */
#include "host/agent/resident.h"

#include "host/agent/agent.h"

#include <stdlib.h>
#include <unistd.h>

#include <pvm3.h>

int th_resident_main(const char *directory, int socket)
{
    ThAgent agent = {0};

    setenv("PVM_TMP", directory, true);
    for (int coordinator;
         !agent.broken && read(socket, &coordinator, sizeof coordinator) == sizeof coordinator;) {
        ThLink *link = th_pvm_link_new();
        int tid = link ? pvm_mytid() : -1;

        if (write(socket, &tid, sizeof tid) == sizeof tid && link && th_pvm_link_answer(link, coordinator))
            th_agent_serve(&agent, link = th_relay_link_new(link));
        if (link)
            link->close(link);
    }
    return th_agent_finish(&agent);
}
