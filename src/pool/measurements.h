/* What Thence has measured and keeps in the user's cache: the map of hosts and links that `thence pool probe`
 * makes, and the times of each program's routines. All of it is only advice, so a file that is missing or
 * spoilt counts as empty. */
#pragma once

#include "pool/pool.h"

typedef struct {
    double alone, contended; /* Of one slot, in operations a second: by itself, and with all slots busy. */
} ThHostSpeed;

GKeyFile *th_map_load(void);
bool th_map_save(GKeyFile *map, GError **error);

/* These return false if it was never measured. */
bool th_map_get_speed(GKeyFile *map, const ThPoolHost *host, ThHostSpeed *speed);
bool th_map_get_link(GKeyFile *map, const ThPoolHost *from, const ThPoolHost *to, ThLinkSpec *link);
void th_map_set_speed(GKeyFile *map, const ThPoolHost *host, ThHostSpeed speed);
void th_map_set_link(GKeyFile *map, const ThPoolHost *from, const ThPoolHost *to, const ThLinkSpec *link);

/* What a link is taken for until it is probed. */
ThLinkSpec th_usual_link(bool is_within_a_machine);
/* Of ThPoolHosts: as the user gives them, or else as probed. The map may be NULL. */
void th_relative_speeds(GKeyFile *map, const GPtrArray *hosts, double *speeds);

/* A program is known by its path. */
GKeyFile *th_timings_load(const char *program);
void th_timings_save(GKeyFile *timings, const char *program);

/* In seconds, or 0. */
double th_timings_get(GKeyFile *timings, const char *routine, int size_class, const ThPoolHost *host);
void th_timings_set(GKeyFile *timings, const char *routine, int size_class, const ThPoolHost *host,
                    double seconds);
/* Whether any host has a time for it. */
bool th_timings_have(GKeyFile *timings, const char *routine, int size_class);
