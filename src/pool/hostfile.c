/* PVM's own list of hosts, as pvmd3(1) describes it: a name on each line, and options after it. */
#include "model/diagnostics.h"
#include "pool/pool.h"

#include <glib/gi18n.h>

#define USUAL_SPEED 1000
#define GREATEST_SPEED 1000000
#define MOST_ERRORS 20
#define MOST_BYTES ((size_t)1 << 20)

typedef struct {
    ThPool *pool;
    ThPoolHost *defaults;
    int line, n_errors;
    GString *errors;
    const GRegex *blanks;
} Reader;

G_GNUC_PRINTF(2, 3) static void report(Reader *reader, const char *format, ...)
{
    va_list arguments;

    if (reader->n_errors == MOST_ERRORS)
        return;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(reader->errors, _("%s:%d: error: %s\n"), reader->pool->path, reader->line,
                           message);
    reader->n_errors++;
}

/* so=, ep=, bx= and id= are about how PVM starts things, which Thence does for itself. */
static void read_option(Reader *reader, ThPoolHost *host, const char *word)
{
    static const char *const keys[] = {"lo=", "ip=", "wd=", "dx=", "sp=", "so=", "ep=", "bx=", "id=", NULL};
    static const ThSetting settings[] = {TH_SETTING_LOGIN, TH_SETTING_ADDRESS, TH_SETTING_DIRECTORY,
                                         TH_SETTING_PVMD};
    size_t key = 0;
    guint64 speed;

    while (keys[key] && !g_str_has_prefix(word, keys[key]))
        key++;
    const char *value = keys[key] ? word + strlen(keys[key]) : NULL;
    if (!value) {
        report(reader,
               _("'%s' is no option: a line has one host, and then any of lo=, dx=, sp=, wd= and ip="), word);
    } else if (value[0] == '\0') {
        report(reader, _("%s needs a value, with no space before it"), word);
    } else if (key < G_N_ELEMENTS(settings)) {
        g_free(host->settings[settings[key]]);
        host->settings[settings[key]] = g_strdup(value);
    } else if (g_str_equal(keys[key], "sp=")) {
        if (g_ascii_string_to_unsigned(value, 10, 1, GREATEST_SPEED, &speed, NULL))
            host->speed = (double)speed / USUAL_SPEED;
        else
            report(reader, _("sp= takes a whole number from 1 to %d"), GREATEST_SPEED);
    }
}

static void add_host(Reader *reader, ThPoolHost *host)
{
    bool is_elsewhere = host->settings[TH_SETTING_ADDRESS] || !th_names_this_machine(host->name);

    host->kind = is_elsewhere ? TH_HOST_SSH : TH_HOST_VIRTUAL;
    host->line = reader->line;
    host->speed = host->speed > 0 ? host->speed : reader->defaults->speed;
    for (int setting = 0; setting < TH_N_SETTINGS; setting++) {
        if (!host->settings[setting])
            host->settings[setting] = g_strdup(reader->defaults->settings[setting]);
    }
    if (!is_elsewhere) {
        g_clear_pointer(&host->settings[TH_SETTING_LOGIN], g_free);
        g_clear_pointer(&host->settings[TH_SETTING_ADDRESS], g_free);
    }

    if (!g_regex_match_simple("^[\\w.@:%-]+$", host->name, 0, 0))
        report(reader, _("'%s' is not a host's name"), host->name);
    else if (th_pool_find(reader->pool, host->name))
        report(reader, _("host '%s' is listed twice"), host->name);
    else if (reader->pool->hosts->len >= TH_MAX_POOL_HOSTS)
        report(reader, _("a pool may have at most %d hosts"), TH_MAX_POOL_HOSTS);
    g_ptr_array_add(reader->pool->hosts, host);
}

/* "&" marks a host that is not to be started, "$" one that shares a machine, and "*" the defaults to come. */
static void read_line(Reader *reader, const char *line)
{
    size_t n_marks = strspn(line, "&$ \t");
    g_auto(GStrv) words = g_regex_split(reader->blanks, line + n_marks, 0);

    if (!words[0] || !words[0][0] || words[0][0] == '#')
        return;
    ThPoolHost *host = th_pool_host_new(words[0], TH_HOST_SSH);
    for (char **word = words + 1; *word && **word && **word != '#'; word++)
        read_option(reader, host, *word);

    if (g_str_equal(host->name, "*")) {
        th_pool_host_free(reader->defaults);
        reader->defaults = host;
    } else if (memchr(line, '&', n_marks)) {
        th_pool_host_free(host);
    } else {
        add_host(reader, host);
    }
}

ThPool *th_pool_from_hostfile(const char *path, const char *text, GError **error)
{
    g_autoptr(ThPool) pool = th_pool_new(path);
    g_autoptr(GString) errors = g_string_new(NULL);
    /* With what XML cannot hold, since a trace keeps its pool as that. */
    g_autoptr(GRegex) blanks = g_regex_new("[\\s\\p{Cc}\\x{fffe}\\x{ffff}]+", 0, 0, NULL);

    if (strlen(text) > MOST_BYTES) {
        th_refuse(error, _("%s: error: it is not XML, and is larger than a hostfile's limit of 1 MiB"), path);
        return NULL;
    }
    Reader reader = {pool, th_pool_host_new("*", TH_HOST_SSH), .errors = errors, .blanks = blanks};
    text += g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0;
    while (*text && reader.n_errors < MOST_ERRORS) {
        size_t length = strcspn(text, "\r\n");
        g_autofree char *line = g_utf8_make_valid(text, (gssize)length);
        reader.line++;
        read_line(&reader, line);
        text += length + (text[length] != '\0') + (text[length] == '\r' && text[length + 1] == '\n');
    }
    th_pool_host_free(reader.defaults);
    if (reader.n_errors > 0)
        th_refuse(error, "%s", g_strchomp(errors->str));
    else if (pool->hosts->len == 0)
        th_refuse(error, _("%s: error: it lists no host to start"), path);
    else
        return g_steal_pointer(&pool);
    return NULL;
}
