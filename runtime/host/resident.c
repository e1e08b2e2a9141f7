#include "host/resident.h"

#include "host/agent.h"

#include <stdlib.h>
#include <unistd.h>

#include <pvm3.h>

/* Even if the run has failed between two PVMs, the local routines' files are flushed. */
static void see_off(ThCrew *crew)
{
    th_crew_dismiss(crew);
    while (!th_crew_is_gone(crew)) {
        poll(NULL, 0, 1);
        th_crew_tend(crew);
    }
}

int th_resident_main(const char *directory, int socket)
{
    ThAgent agent = {0};

    setenv("PVM_TMP", directory, true);
    for (int coordinator;
         !agent.broken && read(socket, &coordinator, sizeof coordinator) == sizeof coordinator;) {
        ThLink *link = th_pvm_link_new();
        int tid = link ? pvm_mytid() : -1;

        if (write(socket, &tid, sizeof tid) == sizeof tid && link && th_pvm_link_answer(link, coordinator))
            th_agent_serve(&agent, link);
        if (link)
            link->close(link);
    }
    if (agent.crew)
        see_off(agent.crew);
    return th_agent_finish(&agent);
}
