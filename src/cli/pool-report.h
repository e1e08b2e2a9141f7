/* What `thence pool check` and `thence pool probe` print. */
#pragma once

#include "hosts/deployment.h"

/* Whether every host can be used, for all that was asked of it. */
bool th_deployment_is_sound(const ThDeployment *deployment);

void th_print_check(const ThDeployment *deployment);
void th_print_check_json(const ThDeployment *deployment);

void th_print_map(const GPtrArray *targets, GKeyFile *map);
void th_print_map_json(const GPtrArray *targets, GKeyFile *map);
