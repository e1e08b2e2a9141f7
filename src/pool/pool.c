#include "pool/pool.h"

#include "model/vocabulary.h"

#include <glib/gi18n.h>
#include <math.h>
#include <sched.h>

static void free_host(void *data)
{
    ThPoolHost *host = data;

    g_hash_table_unref(host->costs);
    g_free(host->name);
    g_free(host);
}

static ThPool *new_pool(const char *path)
{
    ThPool *pool = g_new(ThPool, 1);

    *pool = (ThPool){g_strdup(path), g_ptr_array_new_with_free_func(free_host)};
    return pool;
}

void th_pool_free(ThPool *pool)
{
    g_ptr_array_unref(pool->hosts);
    g_free(pool->path);
    g_free(pool);
}

static ThPoolHost *add_host(ThPool *pool, const char *name, int slots)
{
    ThPoolHost *host = g_new(ThPoolHost, 1);

    *host =
        (ThPoolHost){g_strdup(name), slots, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_ptr_array_add(pool->hosts, host);
    return host;
}

/* A batch system may have given us only some of the machine's cores. */
static int share_of_cores(int n_hosts)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : (int)g_get_num_processors();

    return CLAMP(cores / MAX(n_hosts, 1), 1, TH_MAX_SLOTS);
}

ThPool *th_pool_new_virtual(int n_hosts, int slots)
{
    ThPool *pool = new_pool(NULL);

    for (int i = 1; i <= n_hosts; i++) {
        g_autofree char *name = n_hosts == 1 ? g_strdup(g_get_host_name()) : g_strdup_printf("host%d", i);
        add_host(pool, name, slots > 0 ? slots : share_of_cores(n_hosts));
    }
    return pool;
}

static int read_slots(const ThElement *element, int usual, ThDiagnostics *diagnostics)
{
    const char *text = th_element_get(element, "slots");
    guint64 slots = (guint64)usual;

    if (text && !g_ascii_string_to_unsigned(text, 10, 1, TH_MAX_SLOTS, &slots, NULL))
        th_report_error(diagnostics, th_site(element, "slots"), _("slots is a whole number from 1 to %d"),
                        TH_MAX_SLOTS);
    return (int)slots;
}

static void read_host(ThPool *pool, const ThElement *element, int usual_slots, GHashTable *by_name,
                      ThDiagnostics *diagnostics)
{
    static const char *const choices[] = {"false", "true", NULL};
    const char *name = th_element_get(element, "name");
    ThPoolHost *host = add_host(pool, name, read_slots(element, usual_slots, diagnostics));

    if (name && name[0] == '\0')
        th_report_error(diagnostics, th_site(element, "name"), _("a host needs a name"));
    else if (name && !g_hash_table_insert(by_name, host->name, host))
        th_report_error(diagnostics, th_site(element, "name"), _("host '%s' is listed twice"), name);
    if (th_check_choice(element, "virtual", choices, 0, diagnostics) == 0)
        th_report_error(
            diagnostics, th_site(element, NULL),
            _("this Thence cannot reach hosts by ssh; with virtual=\"true\", a host is on this machine"));
    if (pool->hosts->len == TH_MAX_HOSTS + 1)
        th_report_error(diagnostics, th_site(element, NULL), _("a pool may have at most %d hosts"),
                        TH_MAX_HOSTS);
}

static void read_cost(const ThElement *element, GHashTable *by_name, ThDiagnostics *diagnostics)
{
    const char *routine = th_element_get(element, "routine");
    const char *name = th_element_get(element, "host");
    const char *text = th_element_get(element, "value");
    if (!routine || !name || !text)
        return;

    ThPoolHost *host = g_hash_table_lookup(by_name, name);
    char *end;
    double cost = g_ascii_strtod(text, &end);
    if (g_str_equal(text, "never"))
        cost = INFINITY;
    else if (*end != '\0' || !isnormal(cost) || cost < 0)
        th_report_error(diagnostics, th_site(element, "value"), _("a cost is a number above 0, or 'never'"));

    if (!host) {
        th_report_error(diagnostics, th_site(element, "host"), _("the pool has no host '%s'"), name);
        th_suggest_key(diagnostics, name, by_name);
    } else if (!g_hash_table_insert(host->costs, g_strdup(routine), g_memdup2(&cost, sizeof cost))) {
        th_report_error(diagnostics, th_site(element, NULL), _("the cost of '%s' on '%s' is given twice"),
                        routine, name);
    }
}

ThPool *th_pool_load(const char *path, int slots, GError **error)
{
    g_autoptr(ThDocument) document = th_document_load(path, error);
    if (!document)
        return NULL;

    g_autoptr(ThPool) pool = new_pool(path);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(path);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (th_check_vocabulary(document->root, TH_TAG_POOL, diagnostics)) {
        int usual_slots = share_of_cores(th_element_count(document->root, TH_TAG_HOST));
        TH_FOR_CHILDREN (element, document->root) {
            if (element->tag == TH_TAG_HOST)
                read_host(pool, element, usual_slots, by_name, diagnostics);
        }
        TH_FOR_CHILDREN (element, document->root) {
            if (element->tag == TH_TAG_COST)
                read_cost(element, by_name, diagnostics);
        }
    }
    for (guint i = 0; slots > 0 && i < pool->hosts->len; i++)
        ((ThPoolHost *)pool->hosts->pdata[i])->slots = slots;
    return th_diagnostics_propagate(diagnostics, error) ? g_steal_pointer(&pool) : NULL;
}

static void append_costs(GString *text, const ThPoolHost *host)
{
    GHashTableIter costs;
    void *routine, *cost;

    for (g_hash_table_iter_init(&costs, host->costs); g_hash_table_iter_next(&costs, &routine, &cost);) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_autofree char *element = g_markup_printf_escaped(
            "  <cost routine=\"%s\" host=\"%s\" value=\"%s\"/>\n", (char *)routine, host->name,
            isinf(*(double *)cost) ? "never" : g_ascii_dtostr(number, sizeof number, *(double *)cost));
        g_string_append(text, element);
    }
}

char *th_pool_to_string(const ThPool *pool)
{
    GString *text = g_string_new("<pool version=\"1\">\n");

    for (guint i = 0; i < pool->hosts->len; i++) {
        const ThPoolHost *host = pool->hosts->pdata[i];
        g_autofree char *element = g_markup_printf_escaped(
            "  <host name=\"%s\" virtual=\"true\" slots=\"%d\"/>\n", host->name, host->slots);
        g_string_append(text, element);
    }
    for (guint i = 0; i < pool->hosts->len; i++)
        append_costs(text, pool->hosts->pdata[i]);
    return g_string_free(g_string_append(text, "</pool>\n"), FALSE);
}

static void clear_spec(void *spec)
{
    g_free(((ThHostSpec *)spec)->costs);
}

/* The scheduler learns a routine's time where it is cheapest, so that is where its cost is 1. */
static bool specify_costs(const ThPool *pool, const ThRoutine *routine, ThHostSpec *specs)
{
    double least = INFINITY;

    for (guint i = 0; i < pool->hosts->len; i++) {
        const double *cost = g_hash_table_lookup(((ThPoolHost *)pool->hosts->pdata[i])->costs, routine->name);
        specs[i].costs[routine->number] = cost ? *cost : 1;
        least = MIN(least, specs[i].costs[routine->number]);
    }
    for (guint i = 0; i < pool->hosts->len && isfinite(least); i++)
        specs[i].costs[routine->number] /= least;
    return isfinite(least) || routine->local || !routine->called;
}

GArray *th_pool_specify(const ThPool *pool, const ThPlan *plan, GError **error)
{
    g_autoptr(GArray) specs = g_array_new(FALSE, FALSE, sizeof(ThHostSpec));

    g_array_set_clear_func(specs, clear_spec);
    for (guint i = 0; i < pool->hosts->len; i++) {
        const ThPoolHost *host = pool->hosts->pdata[i];
        ThHostSpec spec = {
            .name = host->name, .slots = host->slots, .costs = g_new(double, plan->n_routines + 1)};
        g_array_append_val(specs, spec);
    }
    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (!specify_costs(pool, routine, (ThHostSpec *)specs->data)) {
            th_refuse(error,
                      _("%s:%d: error: no host may run routine '%s': %s gives it the cost 'never' on each"),
                      plan->path, routine->line, routine->name, pool->path);
            return NULL;
        }
    }
    return g_steal_pointer(&specs);
}
