/* Reports are what a host's agent tells the coordinator. Each goes to the layer that it concerns. */
#pragma once

#include "coordinator/layers.h"

void th_take_reports(ThRun *run, int host, ThReader *message);
