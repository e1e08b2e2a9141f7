/* What is known of a project's pool, beside what its file says. */
#include "pool/measurements.h"
#include "project/project.h"

GPtrArray *th_project_hosts(ThProject *self)
{
    GPtrArray *hosts = g_ptr_array_new();

    TH_FOR_CHILDREN (host, self->pool->root) {
        if (th_tag_is_host(host->tag))
            g_ptr_array_add(hosts, host);
    }
    return hosts;
}

ThPoolHost *th_host_identity(const ThElement *element)
{
    bool is_virtual = g_str_equal(th_element_text_of(element, "virtual"), "true");
    ThPoolHost *host =
        th_pool_host_new(th_pool_element_name(element), element->tag == TH_TAG_SLURM ? TH_HOST_QUEUE
                                                        : is_virtual                 ? TH_HOST_VIRTUAL
                                                                                     : TH_HOST_SSH);

    host->settings[TH_SETTING_ARCH] = g_strdup(th_element_get(element, "arch"));
    return host;
}

char *th_host_fault(const ThElement *host, const char *attribute)
{
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("");

    th_pool_host_free(th_pool_host_from_element(host, diagnostics));
    for (guint i = 0; i < diagnostics->items->len; i++) {
        const ThDiagnostic *diagnostic = diagnostics->items->pdata[i];
        if (!attribute || g_strcmp0(diagnostic->site.attribute, attribute) == 0)
            return g_strdup(diagnostic->message);
    }
    return NULL;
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
