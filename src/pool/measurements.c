/* Reading and writing the key files that hold measurements. */
#include "pool/measurements.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>

/* No time in seconds, and no rate, lies outside these. */
#define LEAST 1e-9
#define GREATEST 1e14

/* A later format will have another directory. */
static char *path_of(const char *name)
{
    return g_build_filename(g_get_user_cache_dir(), "thence", "measured-1", name, NULL);
}

static GKeyFile *load(const char *name)
{
    g_autofree char *path = path_of(name);
    GKeyFile *file = g_key_file_new();

    g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
    return file;
}

static bool save(GKeyFile *file, const char *name, GError **error)
{
    g_autofree char *path = path_of(name);
    g_autofree char *directory = path_of(NULL);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_autofree char *draft = g_strdup_printf("%s.%08x", path, g_random_int());

    /* GLib's own way of replacing a file waits for the disk, which would add to the time of every run. */
    g_mkdir_with_parents(directory, 0700);
    if (g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL) &&
        rename(draft, path) == 0)
        return true;
    th_refuse(error, _("%s: error: cannot write it: %s"), path, g_strerror(errno));
    remove(draft);
    return false;
}

static bool get_numbers(GKeyFile *file, const char *group, const char *key, double *numbers, gsize count)
{
    gsize length = 0;
    g_autofree double *found = g_key_file_get_double_list(file, group, key, &length, NULL);

    for (gsize i = 0; i < count; i++) {
        if (length != count || !(found[i] >= LEAST && found[i] <= GREATEST))
            return false;
        numbers[i] = found[i];
    }
    return true;
}

GKeyFile *th_map_load(void)
{
    return load("map");
}

bool th_map_save(GKeyFile *map, GError **error)
{
    return save(map, "map", error);
}

bool th_map_get_speed(GKeyFile *map, const ThPoolHost *host, ThHostSpeed *speed)
{
    g_autofree char *group = th_pool_host_key(host);
    double numbers[2];

    if (!get_numbers(map, group, "speed", numbers, G_N_ELEMENTS(numbers)))
        return false;
    *speed = (ThHostSpeed){numbers[0], numbers[1]};
    return true;
}

void th_map_set_speed(GKeyFile *map, const ThPoolHost *host, ThHostSpeed speed)
{
    g_autofree char *group = th_pool_host_key(host);
    g_key_file_set_double_list(map, group, "speed", (double[]){speed.alone, speed.contended}, 2);
}

bool th_map_get_link(GKeyFile *map, const ThPoolHost *from, const ThPoolHost *to, ThLinkSpec *link)
{
    g_autofree char *group = th_pool_host_key(from);
    g_autofree char *key = th_pool_host_key(to);
    double numbers[4];

    if (!get_numbers(map, group, key, numbers, G_N_ELEMENTS(numbers)))
        return false;
    *link = (ThLinkSpec){{numbers[0], numbers[1]}, {numbers[2], numbers[3]}, true};
    return true;
}

void th_map_set_link(GKeyFile *map, const ThPoolHost *from, const ThPoolHost *to, const ThLinkSpec *link)
{
    g_autofree char *group = th_pool_host_key(from);
    g_autofree char *key = th_pool_host_key(to);
    double numbers[] = {link->alone.latency, link->alone.bandwidth, link->contended.latency,
                        link->contended.bandwidth};

    g_key_file_set_double_list(map, group, key, numbers, G_N_ELEMENTS(numbers));
}

/* Loopback, and gigabit Ethernet. */
ThLinkSpec th_usual_link(bool is_within_a_machine)
{
    ThLinkSpeed speed = is_within_a_machine ? (ThLinkSpeed){30e-6, 0.5e9} : (ThLinkSpeed){150e-6, 0.1e9};
    return (ThLinkSpec){speed, speed};
}

/* The user's speeds and the probe's have no common scale, so the probe's count only where there are no
 * others. */
void th_relative_speeds(GKeyFile *map, const GPtrArray *hosts, double *speeds)
{
    g_autofree ThHostSpeed *probed = g_new0(ThHostSpeed, hosts->len);
    bool is_mapped = map != NULL;

    for (guint i = 0; i < hosts->len; i++) {
        const ThPoolHost *host = hosts->pdata[i];
        is_mapped = is_mapped && host->speed == 0 && th_map_get_speed(map, host, &probed[i]);
        speeds[i] = host->speed > 0 ? host->speed : 1;
    }
    for (guint i = 0; is_mapped && i < hosts->len; i++)
        speeds[i] = probed[i].alone / probed[0].alone;
}

static char *timings_name(const char *program)
{
    g_autofree char *path = g_canonicalize_filename(program, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
}

GKeyFile *th_timings_load(const char *program)
{
    g_autofree char *name = timings_name(program);
    return load(name);
}

void th_timings_save(GKeyFile *timings, const char *program)
{
    g_autofree char *name = timings_name(program);
    save(timings, name, NULL);
}

static char *timings_group(const char *routine, int size_class)
{
    return g_strdup_printf("%s %d", routine, size_class);
}

bool th_timings_have(GKeyFile *timings, const char *routine, int size_class)
{
    g_autofree char *group = timings_group(routine, size_class);
    return g_key_file_has_group(timings, group);
}

double th_timings_get(GKeyFile *timings, const char *routine, int size_class, const ThPoolHost *host)
{
    g_autofree char *group = timings_group(routine, size_class);
    g_autofree char *key = th_pool_host_key(host);
    double seconds;

    return get_numbers(timings, group, key, &seconds, 1) ? seconds : 0;
}

void th_timings_set(GKeyFile *timings, const char *routine, int size_class, const ThPoolHost *host,
                    double seconds)
{
    g_autofree char *group = timings_group(routine, size_class);
    g_autofree char *key = th_pool_host_key(host);

    g_key_file_set_double(timings, group, key, seconds);
}
