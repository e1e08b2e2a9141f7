/* Measuring a pool, through the probers that its machine was started with. */
#pragma once

#include "hosts/station.h"
#include "pool/measurements.h"

/* The stations are the link's peers. What is found goes into `map`. */
bool th_probe(ThLink *link, const GPtrArray *stations, GKeyFile *map, GError **error);
