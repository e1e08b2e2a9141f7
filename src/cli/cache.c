/* `thence cache`: looking after the results that --cache keeps. */
#include "cli/command.h"
#include "model/sizes.h"
#include "reuse/upkeep.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/file.h>

static char *format_date(int64_t seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(seconds);

    return date ? g_date_time_format(date, "%F %R") : g_strdup("?");
}

static void print_size(const char *directory, ThCacheSize size)
{
    g_autofree char *bytes = g_format_size_full((guint64)size.bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *first = format_date(size.first_used), *last = format_date(size.last_used);

    printf(ngettext("%s has the result of %'jd call, in %s.\n", "%s has the results of %'jd calls, in %s.\n",
                    (unsigned long)size.n_calls),
           directory, (intmax_t)size.n_calls, bytes);
    if (size.n_calls > 1)
        printf(_("They were last used between %s and %s.\n"), first, last);
}

static bool inform(const ThCommand *command, char ***arguments, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object, and nothing else"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    const char *directory = th_command_parse(command, arguments, options, NULL, error);
    g_autoptr(ThResultCache) cache = directory ? th_result_cache_open(directory, false, error) : NULL;

    if (!cache)
        return false;
    ThCacheSize size = th_measure_cache(cache);
    if (json)
        printf("{\"status\": \"ok\", \"calls\": %jd, \"bytes\": %jd}\n", (intmax_t)size.n_calls,
               (intmax_t)size.bytes);
    else
        print_size(directory, size);
    return true;
}

static bool trim(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *limit = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"size", 0, 0, G_OPTION_ARG_STRING, &limit, N_("Leave no more than this, such as 10G; 0 empties it"),
         N_("SIZE")},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object, and nothing else"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    const char *directory = th_command_parse(command, arguments, options,
                                             _("The results that were used longest ago go first."), error);
    int64_t most_bytes = 0;

    if (directory && (!limit || !th_parse_size(limit, &most_bytes)))
        return th_refuse_usage(error, _("--size takes a size, such as 500M or 10G"));
    g_autoptr(ThResultCache) cache = directory ? th_result_cache_open(directory, false, error) : NULL;
    if (!cache)
        return false;
    if (flock(cache->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fputs(_("Waiting for the runs that use the cache to end\n"), stderr);
        flock(cache->lock, LOCK_EX);
    }
    ThCacheSize before = th_measure_cache(cache);
    if (!th_trim_cache(cache, most_bytes, error))
        return false;
    ThCacheSize size = th_measure_cache(cache);
    int64_t n_removed = before.n_calls - size.n_calls;

    if (json) {
        printf("{\"status\": \"ok\", \"calls\": %jd, \"bytes\": %jd, \"removed\": %jd}\n",
               (intmax_t)size.n_calls, (intmax_t)size.bytes, (intmax_t)n_removed);
        return true;
    }
    printf(ngettext("The result of %'jd call was removed.\n", "The results of %'jd calls were removed.\n",
                    (unsigned long)n_removed),
           (intmax_t)n_removed);
    print_size(directory, size);
    return true;
}

static const ThCommand actions[] = {
    {"cache info", N_("Say how much a cache of results holds"), inform, N_("DIR")},
    {"cache trim", N_("Remove results until a cache is small enough"), trim, N_("DIR")},
    {NULL},
};

static bool dispatch(const ThCommand *command, char ***arguments, GError **error)
{
    return th_command_dispatch(command, actions, arguments, error);
}

const ThCommand th_cache_command = {"cache", N_("Measure or trim a cache of results"), dispatch};
