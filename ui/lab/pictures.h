/* Drawing a network's channels: with the flits that are in them, or with their dependencies. */
#pragma once

#include "lab/experiment.h"

/* Either of the last two may be NULL. */
void th_draw_fabric(const ThPen *pen, ThArea area, const ThFabric *fabric, const GArray *deadlock,
                    const ThCollectiveRun *collective);
void th_draw_dependencies(const ThPen *pen, ThArea area, const ThNetworkDesign *design,
                          const ThVerdict *verdict);
