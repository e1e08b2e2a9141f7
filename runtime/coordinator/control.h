/* Pausing a run, stepping it and stopping it at breakpoints, by lines of text from a descriptor. Calls are
 * halted by their workers, at the last moment, so a run under control is scheduled as any other. */
#pragma once

#include "coordinator/hosts/hosts.h"

typedef struct ThControl ThControl;

/* The run is paused until it is told otherwise. It must have a tracer. */
ThControl *th_control_new(ThHosts *hosts, const ThTaskTable *tasks, int descriptor);
void th_control_free(ThControl *control);

/* Tells hosts that have just started where to halt. */
void th_control_brief_hosts(ThControl *control);
/* Likewise for one that joins the others. */
void th_control_brief_host(const ThControl *control, int host);
/* Obeys the commands that have come. Never waits. */
void th_control_listen(ThControl *control);
/* Takes in the rest of a TH_REPORT_HALTED. */
void th_control_take_halt(ThControl *control, ThTask *task, ThReader *message);
