/* Making pools and their hosts, and writing one as XML. */
#include "pool/pool.h"

#include "model/architecture.h"

#include <math.h>

const char *const th_setting_names[TH_N_SETTINGS] = {"arch",      "login", "address", "route",  "options",
                                                     "directory", "pvmd",  "setup",   "python", "cc",
                                                     "cflags",    "fc",    "fflags",  "cxx",    "cxxflags"};

ThPoolHost *th_pool_host_new(const char *name, ThHostKind kind)
{
    ThPoolHost *host = g_new(ThPoolHost, 1);

    *host = (ThPoolHost){g_strdup(name), kind, .gpus = -1,
                         .costs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .component = -1};
    return host;
}

void th_pool_host_free(ThPoolHost *host)
{
    for (int setting = 0; setting < TH_N_SETTINGS; setting++)
        g_free(host->settings[setting]);
    g_hash_table_unref(host->costs);
    g_free(host->node);
    g_free(host->name);
    g_free(host);
}

ThPool *th_pool_new(const char *path)
{
    ThPool *pool = g_new(ThPool, 1);

    *pool = (ThPool){g_strdup(path), g_ptr_array_new_with_free_func((GDestroyNotify)th_pool_host_free)};
    return pool;
}

void th_pool_free(ThPool *pool)
{
    g_ptr_array_unref(pool->hosts);
    g_free(pool->path);
    g_free(pool);
}

ThPoolHost *th_pool_add(ThPool *pool, const char *name, ThHostKind kind)
{
    ThPoolHost *host = th_pool_host_new(name, kind);

    g_ptr_array_add(pool->hosts, host);
    return host;
}

ThPoolHost *th_pool_find(const ThPool *pool, const char *name)
{
    for (guint i = 0; i < pool->hosts->len; i++) {
        if (g_strcmp0(((ThPoolHost *)pool->hosts->pdata[i])->name, name) == 0)
            return pool->hosts->pdata[i];
    }
    return NULL;
}

ThPoolHost *th_pool_job_new(const ThPoolHost *queue, int number)
{
    ThPoolHost *job = g_memdup2(queue, sizeof *queue);

    job->name = g_strdup_printf("%s-%d", queue->name, number);
    job->kind = TH_HOST_JOB;
    g_hash_table_ref(job->costs);
    for (int setting = 0; setting < TH_N_SETTINGS; setting++)
        job->settings[setting] = g_strdup(queue->settings[setting]);
    return job;
}

void th_pool_expand_queues(ThPool *pool)
{
    for (guint place = 0; place < pool->hosts->len; place++) {
        const ThPoolHost *queue = pool->hosts->pdata[place];
        if (queue->kind != TH_HOST_QUEUE)
            continue;
        for (int number = 1; number <= queue->n_jobs; number++)
            g_ptr_array_insert(pool->hosts, (int)place + number, th_pool_job_new(queue, number));
        g_ptr_array_remove_index(pool->hosts, place);
    }
}

const char *th_pool_element_name(const ThElement *element)
{
    return element->tag == TH_TAG_SLURM && !th_element_get(element, "name")
               ? "slurm"
               : th_element_text_of(element, "name");
}

ThPool *th_pool_new_virtual(int n_hosts)
{
    ThPool *pool = th_pool_new(NULL);

    for (int i = 1; i <= n_hosts; i++) {
        g_autofree char *name = n_hosts == 1 ? g_strdup(g_get_host_name()) : g_strdup_printf("host%d", i);
        th_pool_add(pool, name, TH_HOST_VIRTUAL);
    }
    return pool;
}

bool th_pool_host_is_emulated(const ThPoolHost *host)
{
    return host->settings[TH_SETTING_ARCH] &&
           !th_architecture_is_among(th_native_architecture(), host->settings[TH_SETTING_ARCH]);
}

char *th_pool_host_key(const ThPoolHost *host)
{
    const char *place = host->kind != TH_HOST_VIRTUAL ? "remote"
                        : th_pool_host_is_emulated(host)
                            ? th_architecture_name(host->settings[TH_SETTING_ARCH])
                            : "virtual";
    g_autofree char *key = g_strconcat(place, ":", host->name, NULL);

    return g_uri_escape_string(key, ":", FALSE);
}

bool th_names_this_machine(const char *name)
{
    const char *own = g_get_host_name();
    size_t length = strcspn(name, "."), own_length = strcspn(own, ".");
    bool is_either_short = name[length] == '\0' || own[own_length] == '\0';

    return g_str_equal(name, "localhost") || g_ascii_strcasecmp(name, own) == 0 ||
           (is_either_short && length == own_length && g_ascii_strncasecmp(name, own, length) == 0);
}

static void append_attribute(GString *text, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(text, " %s=\"", name);
    th_append_escaped(text, value, strlen(value), true);
    g_string_append_c(text, '"');
}

static void append_number(GString *text, const char *name, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (value > 0)
        append_attribute(text, name,
                         isinf(value) ? "never" : g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void append_costs(GString *text, const ThPoolHost *host)
{
    GHashTableIter costs;
    void *routine, *cost;

    for (g_hash_table_iter_init(&costs, host->costs); g_hash_table_iter_next(&costs, &routine, &cost);) {
        append_attribute(g_string_append(text, "  <cost"), "routine", routine);
        append_attribute(text, "host", host->name);
        append_number(text, "value", *(double *)cost);
        g_string_append(text, "/>\n");
    }
}

char *th_pool_to_string(const ThPool *pool)
{
    GString *text = g_string_new("<pool version=\"1\">\n");

    for (guint i = 0; i < pool->hosts->len; i++) {
        const ThPoolHost *host = pool->hosts->pdata[i];
        append_attribute(g_string_append(text, host->kind == TH_HOST_QUEUE ? "  <slurm" : "  <host"), "name",
                         host->name);
        append_number(text, "jobs", host->kind == TH_HOST_QUEUE ? host->n_jobs : 0);
        append_number(text, "idle", host->kind == TH_HOST_QUEUE ? host->idle_seconds : 0);
        append_attribute(text, "virtual", host->kind == TH_HOST_VIRTUAL ? "true" : NULL);
        append_number(text, "slots", host->slots);
        append_number(text, "speed", host->speed);
        append_number(text, "memory", (double)host->memory);
        if (host->gpus >= 0)
            g_string_append_printf(text, " gpus=\"%d\"", host->gpus);
        for (int setting = 0; setting < TH_N_SETTINGS; setting++)
            append_attribute(text, th_setting_names[setting], host->settings[setting]);
        g_string_append(text, "/>\n");
    }
    for (guint i = 0; i < pool->hosts->len; i++)
        append_costs(text, pool->hosts->pdata[i]);
    return g_string_free(g_string_append(text, "</pool>\n"), FALSE);
}
