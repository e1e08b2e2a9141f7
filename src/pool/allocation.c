/* The hosts that a batch system has given to the job that we are in. */
#include "pool/pool.h"

#include <glib/gi18n.h>

static bool refuse_variable(GError **error, const char *name)
{
    return th_refuse(error, _("thence: error: %s is '%s', which is not a list of at most %d hosts"), name,
                     g_getenv(name), TH_MAX_POOL_HOSTS);
}

static bool add_slots(ThPool *pool, const char *name, int slots)
{
    ThPoolHost *host = th_pool_find(pool, name);
    bool is_here = th_names_this_machine(name) || g_strcmp0(name, g_getenv("SLURMD_NODENAME")) == 0;

    if (!host)
        host = th_pool_add(pool, name, is_here ? TH_HOST_VIRTUAL : TH_HOST_SSH);
    host->slots = MIN(host->slots + slots, TH_MAX_SLOTS);
    return pool->hosts->len <= TH_MAX_POOL_HOSTS;
}

/* "r[1-2]n[08-10,12]" */
static bool expand(ThPool *pool, const char *pattern)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    if (!close)
        return !open && pattern[0] != '\0' && !th_pool_find(pool, pattern) && add_slots(pool, pattern, 0);

    for (const char *range = open + 1; range <= close; range++) {
        char *end;
        int width = (int)strspn(range, "0123456789");
        guint64 first = g_ascii_strtoull(range, &end, 10);
        guint64 last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;
        if (width == 0 || last < first || (*end != ',' && end != close))
            return false;
        for (guint64 number = first; number <= last; number++) {
            g_autofree char *name = g_strdup_printf("%.*s%0*ju%s", (int)(open - pattern), pattern, width,
                                                    (uintmax_t)number, close + 1);
            if (!expand(pool, name))
                return false;
        }
        range = end;
    }
    return true;
}

/* "4(x2),8" */
static bool read_slurm_slots(ThPool *pool, const char *text)
{
    g_auto(GStrv) groups = g_strsplit(text, ",", -1);
    guint host = 0;

    for (char **group = groups; *group; group++) {
        char *end;
        guint64 slots = g_ascii_strtoull(*group, &end, 10);
        guint64 count = g_str_has_prefix(end, "(x") ? g_ascii_strtoull(end + 2, NULL, 10) : 1;
        if (slots == 0 || count > pool->hosts->len - host)
            return false;
        while (count-- > 0)
            ((ThPoolHost *)pool->hosts->pdata[host++])->slots = (int)MIN(slots, TH_MAX_SLOTS);
    }
    return host == pool->hosts->len;
}

static bool read_slurm(ThPool *pool, const char *variable, GError **error)
{
    g_auto(GStrv) patterns = g_regex_split_simple(",(?![^\\[]*\\])", g_getenv(variable), G_REGEX_RAW, 0);
    const char *slots = g_getenv("SLURM_JOB_CPUS_PER_NODE");

    for (char **pattern = patterns; *pattern; pattern++) {
        if (!expand(pool, *pattern))
            return refuse_variable(error, variable);
    }
    if (slots && !read_slurm_slots(pool, slots))
        return th_refuse(
            error, _("thence: error: SLURM_JOB_CPUS_PER_NODE is '%s', which does not fit the %u hosts of %s"),
            slots, pool->hosts->len, variable);
    return pool->hosts->len > 0 || refuse_variable(error, variable);
}

/* It names a host once for each of its slots. */
static bool read_pbs(ThPool *pool, const char *path, GError **error)
{
    gsize length;
    g_autofree char *text = th_read_file(path, &length, error);
    if (!text)
        return false;

    g_auto(GStrv) names = g_strsplit_set(text, " \t\r\n", -1);
    for (char **name = names; *name; name++) {
        if (**name && (!g_utf8_validate(*name, -1, NULL) || !add_slots(pool, *name, 1)))
            return refuse_variable(error, "PBS_NODEFILE");
    }
    return pool->hosts->len > 0 || refuse_variable(error, "PBS_NODEFILE");
}

ThPool *th_pool_from_allocation(GError **error)
{
    g_autoptr(ThPool) pool = th_pool_new(NULL);
    const char *slurm = g_getenv("SLURM_JOB_NODELIST") ? "SLURM_JOB_NODELIST" : "SLURM_NODELIST";
    const char *pbs = g_getenv("PBS_NODEFILE");
    bool is_read = g_getenv(slurm) ? read_slurm(pool, slurm, error)
                   : pbs           ? read_pbs(pool, pbs, error)
                                   : th_refuse(error, _("thence: error: this is no Slurm or PBS job: neither "
                                                                  "SLURM_JOB_NODELIST nor PBS_NODEFILE is set"));

    return is_read ? g_steal_pointer(&pool) : NULL;
}
