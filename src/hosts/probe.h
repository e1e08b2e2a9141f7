/* Measuring a pool, through the probers that its machine was started with. */
#pragma once

#include "hosts/target.h"
#include "pool/measurements.h"

/* The targets are the link's peers. What is found goes into `map`. */
bool th_probe(ThLink *link, const GPtrArray *targets, GKeyFile *map, GError **error);
