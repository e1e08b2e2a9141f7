/* Reading a pool from its XML file, and checking its hosts and costs. */
#include "model/architecture.h"
#include "model/vocabulary.h"
#include "pool/pool.h"

#include <glib/gi18n.h>
#include <math.h>

/* Beyond these, times that are scaled by it would overflow or vanish. */
#define LEAST_RATIO 1e-12
#define GREATEST_RATIO 1e12

#define USUAL_IDLE_SECONDS 60
#define MOST_IDLE_SECONDS 86400

static double parse_ratio(const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);

    return *end == '\0' && isnormal(number) && number > 0 ? CLAMP(number, LEAST_RATIO, GREATEST_RATIO) : 0;
}

static void read_numbers(ThPoolHost *host, const ThElement *element, ThDiagnostics *diagnostics)
{
    const char *speed = th_element_get(element, "speed");

    host->slots = th_check_count(element, "slots", 1, TH_MAX_SLOTS, 0, diagnostics);
    host->gpus = th_check_count(element, "gpus", 0, TH_MAX_GPUS, -1, diagnostics);
    host->memory = th_check_memory(element, diagnostics);
    if (host->kind == TH_HOST_QUEUE) {
        host->slots = MAX(host->slots, 1);
        host->n_jobs = th_check_count(element, "jobs", 1, TH_MAX_POOL_HOSTS, 1, diagnostics);
        host->idle_seconds =
            th_check_count(element, "idle", 1, MOST_IDLE_SECONDS, USUAL_IDLE_SECONDS, diagnostics);
    }
    if (speed && (host->speed = parse_ratio(speed)) == 0)
        th_report_error(diagnostics, th_site(element, "speed"),
                        _("a speed is a number above 0, such as 1.5"));
}

static void read_setting(ThPoolHost *host, ThSetting setting, const ThElement *element,
                         ThDiagnostics *diagnostics)
{
    const char *name = th_setting_names[setting];
    const char *value = th_element_get(element, name);
    g_autofree char *stripped = value ? g_strstrip(g_strdup(value)) : NULL;
    ThSite site = th_site(element, name);

    if (!stripped || stripped[0] == '\0')
        return;
    if (setting == TH_SETTING_ARCH && host->kind != TH_HOST_VIRTUAL) {
        th_report_error(diagnostics, site,
                        _("only a virtual host is given an architecture; another has its own"));
    } else if (setting == TH_SETTING_ARCH &&
               !g_strv_contains(th_known_architectures, th_architecture_name(stripped))) {
        th_report_error(diagnostics, site, _("'%s' is no architecture that Thence knows"), stripped);
        th_suggest(diagnostics, stripped, th_known_architectures);
    } else if ((setting == TH_SETTING_LOGIN || setting == TH_SETTING_ADDRESS || setting == TH_SETTING_ROUTE ||
                setting == TH_SETTING_SETUP) &&
               host->kind == TH_HOST_VIRTUAL) {
        th_report_error(diagnostics, site, _("a virtual host is on this machine, so it has no %s"), name);
    } else if (setting == TH_SETTING_ROUTE && !g_str_equal(stripped, "ssh") &&
               (host->kind == TH_HOST_QUEUE || !g_str_equal(stripped, "pvm"))) {
        th_report_error(diagnostics, site,
                        host->kind == TH_HOST_QUEUE ? _("the only route that jobs can be given is 'ssh'")
                                                    : _("a route is 'ssh' or 'pvm'"));
    } else if ((setting >= TH_SETTING_CC || setting == TH_SETTING_OPTIONS) &&
               !g_shell_parse_argv(stripped, NULL, NULL, NULL)) {
        th_report_error(diagnostics, site, _("%s is words as for a shell, with each quote closed"), name);
    }
    host->settings[setting] = g_steal_pointer(&stripped);
}

ThPoolHost *th_pool_host_from_element(const ThElement *element, ThDiagnostics *diagnostics)
{
    const char *name =
        element->tag == TH_TAG_SLURM ? th_pool_element_name(element) : th_element_get(element, "name");
    ThPoolHost *host =
        th_pool_host_new(name, element->tag == TH_TAG_SLURM                     ? TH_HOST_QUEUE
                               : th_check_flag(element, "virtual", diagnostics) ? TH_HOST_VIRTUAL
                                                                                : TH_HOST_SSH);

    host->line = element->line;
    read_numbers(host, element, diagnostics);
    for (int setting = 0; setting < TH_N_SETTINGS; setting++)
        read_setting(host, (ThSetting)setting, element, diagnostics);
    if (name && name[0] == '\0')
        th_report_error(diagnostics, th_site(element, "name"), _("a host needs a name"));
    return host;
}

/* Returns how many hosts it stands for. */
static int read_host(ThPool *pool, const ThElement *element, GHashTable *by_name, ThDiagnostics *diagnostics)
{
    ThPoolHost *host = th_pool_host_from_element(element, diagnostics);

    g_ptr_array_add(pool->hosts, host);
    if (host->name && host->name[0] != '\0' && !g_hash_table_insert(by_name, host->name, host))
        th_report_error(diagnostics, th_site(element, "name"), _("host '%s' is listed twice"), host->name);
    return MAX(host->n_jobs, 1);
}

static void read_cost(const ThElement *element, GHashTable *by_name, ThDiagnostics *diagnostics)
{
    const char *routine = th_element_get(element, "routine");
    const char *name = th_element_get(element, "host");
    const char *text = th_element_get(element, "value");
    if (!routine || !name || !text)
        return;

    ThPoolHost *host = g_hash_table_lookup(by_name, name);
    double cost = g_str_equal(text, "never") ? INFINITY : parse_ratio(text);
    if (cost == 0)
        th_report_error(diagnostics, th_site(element, "value"), _("a cost is a number above 0, or 'never'"));

    if (!host) {
        th_report_error(diagnostics, th_site(element, "host"), _("the pool has no host '%s'"), name);
        th_suggest_key(diagnostics, name, by_name);
    } else if (!g_hash_table_insert(host->costs, g_strdup(routine), g_memdup2(&cost, sizeof cost))) {
        th_report_error(diagnostics, th_site(element, NULL), _("the cost of '%s' on '%s' is given twice"),
                        routine, name);
    }
}

ThPool *th_pool_from_document(const ThDocument *document, GError **error)
{
    g_autoptr(ThPool) pool = th_pool_new(document->path);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(document->path);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    int n_hosts = 0;

    if (th_check_vocabulary(document->root, TH_TAG_POOL, diagnostics)) {
        TH_FOR_CHILDREN (element, document->root) {
            if (th_tag_is_host(element->tag) && n_hosts <= TH_MAX_POOL_HOSTS &&
                (n_hosts += read_host(pool, element, by_name, diagnostics)) > TH_MAX_POOL_HOSTS)
                th_report_error(diagnostics, th_site(element, NULL), _("a pool may have at most %d hosts"),
                                TH_MAX_POOL_HOSTS);
        }
        TH_FOR_CHILDREN (element, document->root) {
            if (element->tag == TH_TAG_COST && n_hosts <= TH_MAX_POOL_HOSTS)
                read_cost(element, by_name, diagnostics);
        }
    }
    return th_diagnostics_propagate(diagnostics, error) ? g_steal_pointer(&pool) : NULL;
}

ThPool *th_pool_load(const char *path, GError **error)
{
    gsize length;
    g_autofree char *bytes = th_read_file(path, &length, error);
    if (!bytes)
        return NULL;

    /* Outside its comments a hostfile has no "<", and in any encoding of XML that comes before any "#". */
    const char *markup = memchr(bytes, '<', length), *comment = memchr(bytes, '#', length);
    if (!markup || (comment && comment < markup)) {
        if (strlen(bytes) == length)
            return th_pool_from_hostfile(path, bytes, error);
        th_refuse(
            error,
            _("%s: error: it is neither XML nor plain text; if it is a hostfile in UTF-16, save it as UTF-8"),
            path);
        return NULL;
    }
    g_autoptr(ThDocument) document = th_document_parse(path, bytes, length, error);
    return document ? th_pool_from_document(document, error) : NULL;
}
