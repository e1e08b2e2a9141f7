/* Multithreaded processors on a fabric, to set beside their model. */
#pragma once

#include "network/models.h"

/* The share of their time in which they work, after a third of the cycles to warm up; NaN if the network
 * deadlocks. */
double th_simulate_utilisation(const ThNetworkDesign *design, const ThMultithreading *processor,
                               int64_t cycles, guint32 seed);
