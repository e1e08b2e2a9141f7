/* The hosts that a batch system has given to the job that we are in. */
#include "pool/pool.h"

#include <glib/gi18n.h>

static bool refuse_variable(GError **error, const char *name)
{
    return th_refuse(error, _("thence: error: %s is '%s', which is not a list of at most %d hosts"), name,
                     g_getenv(name), TH_MAX_POOL_HOSTS);
}

static bool is_this_node(const char *name)
{
    return g_getenv("SLURMD_NODENAME") ? g_str_equal(name, g_getenv("SLURMD_NODENAME"))
                                       : th_names_this_machine(name);
}

/* Until the pool has been fitted, a host's slots are its cores. */
static bool add_slots(ThPool *pool, const char *name, int slots)
{
    ThPoolHost *host = th_pool_find(pool, name);

    if (!host) {
        host = th_pool_add(pool, name, is_this_node(name) ? TH_HOST_VIRTUAL : TH_HOST_IN_SLURM);
        host->node = g_strdup(name);
    }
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

static bool read_slurm(ThPool *pool, const char *variable, const char *cores_variable, GError **error)
{
    g_auto(GStrv) patterns = g_regex_split_simple(",(?![^\\[]*\\])", g_getenv(variable), G_REGEX_RAW, 0);
    const char *slots = g_getenv(cores_variable);

    for (char **pattern = patterns; *pattern; pattern++) {
        if (!expand(pool, *pattern))
            return refuse_variable(error, variable);
    }
    if (slots && !read_slurm_slots(pool, slots))
        return th_refuse(error, _("thence: error: %s is '%s', which does not fit the %u hosts of %s"),
                         cores_variable, slots, pool->hosts->len, variable);
    return pool->hosts->len > 0 || refuse_variable(error, variable);
}

/* A node that is in several components has a host in each, since a step is in only one. */
static bool read_component(ThPool *pool, int component, GError **error)
{
    g_autofree char *nodes = g_strdup_printf("SLURM_JOB_NODELIST_HET_GROUP_%d", component);
    g_autofree char *cores = g_strdup_printf("SLURM_JOB_CPUS_PER_NODE_HET_GROUP_%d", component);
    g_autoptr(ThPool) part = th_pool_new(NULL);

    if (!g_getenv(nodes))
        return th_refuse(error, _("thence: error: the job is heterogeneous, but %s is not set"), nodes);
    if (!read_slurm(part, nodes, cores, error))
        return false;
    while (part->hosts->len > 0) {
        ThPoolHost *host = g_ptr_array_steal_index(part->hosts, 0);
        if (th_pool_find(pool, host->name)) {
            g_free(host->name);
            host->name = g_strdup_printf("%s+%d", host->node, component);
        }
        host->component = component;
        host->kind = component > 0 ? TH_HOST_IN_SLURM : host->kind;
        g_ptr_array_add(pool->hosts, host);
    }
    return pool->hosts->len <= TH_MAX_POOL_HOSTS || refuse_variable(error, nodes);
}

static int count_in(const char *variable)
{
    return (int)CLAMP(g_ascii_strtoll(g_getenv(variable) ? g_getenv(variable) : "", NULL, 10), 0, G_MAXINT16);
}

static bool read_slurm_job(ThPool *pool, const char *variable, GError **error)
{
    for (int component = 0; component < count_in("SLURM_HET_SIZE"); component++) {
        if (!read_component(pool, component, error))
            return false;
    }
    return pool->hosts->len > 0 || read_slurm(pool, variable, "SLURM_JOB_CPUS_PER_NODE", error);
}

/* "exec_host = a/0*32+b/0*8+b/1*8", which may be folded. Only PBS Professional and OpenPBS give the numbers
 * of cores. */
static GHashTable *ask_for_cores(void)
{
    GHashTable *cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *command[] = {"qstat", "-f", (char *)g_getenv("PBS_JOBID"), NULL};
    g_autofree char *output = NULL;

    if (!command[2] || !g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                                     NULL, NULL, &output, NULL, NULL, NULL))
        return cores;
    g_autoptr(GString) text = g_string_new(strstr(output, "exec_host = "));
    g_string_replace(text, "\n\t", "", 0);
    g_string_truncate(text, strcspn(text->str, "\n"));
    g_auto(GStrv) chunks = g_strsplit_set(text->str, " +", -1);
    for (char **chunk = chunks; *chunk; chunk++) {
        char *name = g_strndup(*chunk, strcspn(*chunk, "./"));
        int count = strchr(*chunk, '*')
                        ? (int)CLAMP(g_ascii_strtoll(strchr(*chunk, '*') + 1, NULL, 10), 0, TH_MAX_SLOTS)
                        : 0;
        g_hash_table_insert(cores, name,
                            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(cores, name)) + count));
    }
    return cores;
}

/* NCPUS tells only of the first chunk, so it is taken for the hosts that are listed as often as the first. */
static void find_pbs_cores(ThPool *pool)
{
    g_autoptr(GHashTable) granted = ask_for_cores();
    int n_first = ((ThPoolHost *)pool->hosts->pdata[0])->slots;

    for (guint i = 0; i < pool->hosts->len; i++) {
        ThPoolHost *host = pool->hosts->pdata[i];
        g_autofree char *name = g_strndup(host->name, strcspn(host->name, "."));
        int cores = GPOINTER_TO_INT(g_hash_table_lookup(granted, name));
        host->slots =
            MIN(cores > 0 ? cores : MAX(host->slots, host->slots == n_first ? count_in("NCPUS") : 0),
                TH_MAX_SLOTS);
        host->kind = host->kind == TH_HOST_VIRTUAL ? host->kind : TH_HOST_IN_PBS;
    }
}

/* It names a host once for each of its processes. */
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
    if (pool->hosts->len == 0)
        return refuse_variable(error, "PBS_NODEFILE");
    find_pbs_cores(pool);
    return true;
}

ThPool *th_pool_from_allocation(GError **error)
{
    g_autoptr(ThPool) pool = th_pool_new(NULL);
    const char *slurm = g_getenv("SLURM_JOB_NODELIST") ? "SLURM_JOB_NODELIST" : "SLURM_NODELIST";
    const char *pbs = g_getenv("PBS_NODEFILE");
    bool is_read = g_getenv(slurm) || count_in("SLURM_HET_SIZE") > 0 ? read_slurm_job(pool, slurm, error)
                   : pbs                                             ? read_pbs(pool, pbs, error)
                         : th_refuse(error, _("thence: error: this is no Slurm or PBS job: neither "
                                              "SLURM_JOB_NODELIST nor PBS_NODEFILE is set"));

    return is_read ? g_steal_pointer(&pool) : NULL;
}

void th_fit_allocation(ThPool *pool, int slots)
{
    static const char *const variables[] = {TH_THREAD_VARIABLES};
    int fewest_cores = G_MAXINT, threads = 1;

    /* PBS sets that for a program that is to use the whole chunk, so it is no choice of the user's. */
    if (g_getenv("PBS_NODEFILE") && count_in("OMP_NUM_THREADS") == count_in("NCPUS"))
        g_unsetenv("OMP_NUM_THREADS");
    for (guint i = 0; i < pool->hosts->len; i++) {
        int cores = ((ThPoolHost *)pool->hosts->pdata[i])->slots;
        fewest_cores = cores > 0 ? MIN(fewest_cores, cores) : fewest_cores;
    }
    int most_threads = MAX(fewest_cores / MAX(slots, 1), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *most = g_strdup_printf("%d", most_threads);
        if (count_in(variables[i]) > most_threads)
            g_setenv(variables[i], most, TRUE);
        threads = MAX(threads, count_in(variables[i]));
    }
    for (guint i = 0; i < pool->hosts->len; i++)
        ((ThPoolHost *)pool->hosts->pdata[i])->slots /= threads;
}
