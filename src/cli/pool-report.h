/* What `thence pool check` and `thence pool probe` print. */
#pragma once

#include "hosts/deployment.h"

/* Whether every host can be used, for all that was asked of it. */
bool th_targets_are_sound(const GPtrArray *targets);

void th_print_check(const GPtrArray *targets, const ThPoolHost *extra_host);
void th_print_check_json(const GPtrArray *targets, const ThPoolHost *extra_host);

void th_print_map(const GPtrArray *targets, GKeyFile *map);
void th_print_map_json(const GPtrArray *targets, GKeyFile *map);
