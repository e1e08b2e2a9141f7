/* Handing a run's results over, to their files and to the standard output. */
#pragma once

#include "cli/console.h"

/* Replaces no file unless all can be written, and the report too. Otherwise the results are saved wherever
 * there is room, and the error says where. */
bool th_deliver(ThConsole *console, ThBindings *bindings, const ThHostSpec *hosts, const ThRunResult *result,
                GError **error);
