/* What is known of a project's pool, beside what its file says. */
#include "pool/measurements.h"
#include "project/project.h"

GPtrArray *th_project_hosts(ThProject *self)
{
    GPtrArray *hosts = g_ptr_array_new();

    TH_FOR_CHILDREN (host, self->pool->root) {
        if (host->tag == TH_TAG_HOST)
            g_ptr_array_add(hosts, host);
    }
    return hosts;
}

ThPoolHost *th_host_identity(const ThElement *element)
{
    bool is_virtual = g_str_equal(th_element_text_of(element, "virtual"), "true");
    ThPoolHost *host =
        th_pool_host_new(th_element_text_of(element, "name"), is_virtual ? TH_HOST_VIRTUAL : TH_HOST_SSH);

    host->settings[TH_SETTING_ARCH] = g_strdup(th_element_get(element, "arch"));
    return host;
}

/* The attribute is tried in a pool of its own, so that any refusal is about it. */
char *th_host_fault(const ThElement *host, const char *attribute)
{
    g_autoptr(ThElement) root = th_element_new("pool");
    ThElement *trial = th_element_new("host");
    g_autoptr(GError) error = NULL;

    th_element_set(root, "version", "1");
    th_element_insert(root, trial, NULL);
    th_element_set(trial, "name", "host");
    if (g_str_equal(th_element_text_of(host, "virtual"), "true"))
        th_element_set(trial, "virtual", "true");
    th_element_set(trial, attribute, th_element_get(host, attribute));

    g_autoptr(ThPool) pool = th_pool_from_document(&(ThDocument){"", root}, &error);
    if (pool)
        return NULL;
    g_auto(GStrv) parts = g_strsplit(error->message, ": ", 3);
    const char *message = parts[g_strv_length(parts) - 1];
    return g_strndup(message, strcspn(message, "\n"));
}

char *th_project_host_warnings(ThProject *self, const char *messages)
{
    g_autofree char *path = g_regex_escape_string(self->pool->path, -1);
    g_autofree char *pattern = g_strdup_printf("^%s:\\d+: warning: (.*)\\n", path);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *warning = g_match_info_fetch(match, 1);
        warning[0] = g_ascii_toupper(warning[0]);
        g_string_append_printf(warnings, "%s%s", warnings->len > 0 ? "\n" : "", warning);
    }
    return warnings->len > 0 ? g_utf8_make_valid(warnings->str, -1) : NULL;
}

static void renew(ThMeasured *measured, GKeyFile *fresh)
{
    g_autofree char *before = measured->file ? g_key_file_to_data(measured->file, NULL, NULL) : NULL;
    g_autofree char *after = g_key_file_to_data(fresh, NULL, NULL);

    measured->edition += g_strcmp0(before, after) != 0;
    g_clear_pointer(&measured->file, g_key_file_unref);
    measured->file = fresh;
}

void th_project_load_measurements(ThProject *self)
{
    renew(&self->map, th_map_load());
    renew(&self->timings, th_timings_load(self->program->path));
    g_signal_emit_by_name(self, "state-changed");
}
