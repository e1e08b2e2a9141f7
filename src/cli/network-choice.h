/* The options that say which network the laboratory is to build. */
#pragma once

#include "cli/command.h"
#include "network/design.h"

/* Parses these and the action's own options, and refuses any other word. With no design, only --json is
 * added. */
bool th_parse_network_action(const ThCommand *command, char ***arguments, const GOptionEntry *own,
                             const char *details, ThNetworkDesign *design, gboolean *json, GError **error);

/* The actions that compare, in network-studies.c. */
bool th_compare_collectives(const ThCommand *command, char ***arguments, GError **error);
bool th_compare_dimensions(const ThCommand *command, char ***arguments, GError **error);
bool th_compare_contexts(const ThCommand *command, char ***arguments, GError **error);

#define TH_USUAL_CYCLES 15000
#define TH_MOST_CYCLES 1000000000
