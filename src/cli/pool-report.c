/* Printing what was found and measured of each host, as a table or as JSON. */
#include "cli/pool-report.h"

#include "cli/printing.h"
#include "hosts/connections.h"
#include "pool/measurements.h"
#include "trace/trace.h"

#include <glib/gi18n.h>

static bool is_sound(const ThTarget *target)
{
    for (guint i = 0; i < target->findings->len; i++) {
        if (((ThFinding *)target->findings->pdata[i])->weight > TH_FINDING_NOTE)
            return false;
    }
    return true;
}

bool th_targets_are_sound(const GPtrArray *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        if (!is_sound(targets->pdata[i]))
            return false;
    }
    return true;
}

/* The user did not list the extra host, and hears of it only if it is at fault. */
static const char *route_of(const ThTarget *target)
{
    return target->is_streamed ? th_connection_name(target->host) : "PVM";
}

static bool is_shown(const ThPoolHost *extra_host, const ThTarget *target)
{
    return target->host != extra_host || !is_sound(target);
}

static void print_indented(const char *mark, const char *text)
{
    g_autoptr(GString) lines = g_string_new(text);

    g_string_replace(lines, "\n", "\n      ", 0);
    printf("  %s %s\n", mark, lines->str);
}

static void print_target(const ThTarget *target)
{
    const char *verdict = is_sound(target)          ? _("works")
                          : th_target_works(target) ? _("works in part")
                                                    : _("cannot be used");

    printf("%s: %s\n", target->host->name, verdict);
    if (target->host->kind == TH_HOST_QUEUE && target->toolchain.architecture) {
        printf("  %s", target->toolchain.architecture);
        printf(ngettext(", up to %d job", ", up to %d jobs", (unsigned long)target->host->n_jobs),
               target->host->n_jobs);
        printf(ngettext(" of %d slot", " of %d slots", (unsigned long)target->host->slots),
               target->host->slots);
        printf(_(", through %s\n"), route_of(target));
    } else if (target->versions && target->toolchain.architecture) {
        printf(target->emulator ? _("  %s, emulated") : "  %s", target->toolchain.architecture);
        printf(ngettext(", %d core", ", %d cores", (unsigned long)target->cores), target->cores);
        if (target->slots > 0)
            printf(ngettext(", %d slot", ", %d slots", (unsigned long)target->slots), target->slots);
        g_autofree char *memory = g_format_size_full((guint64)target->memory, G_FORMAT_SIZE_IEC_UNITS);
        printf(", %s", memory);
        if (target->n_gpus > 0)
            printf(ngettext(", %d GPU", ", %d GPUs", (unsigned long)target->n_gpus), target->n_gpus);
        if (target->address && !target->is_streamed)
            printf(_(", at %s"), target->address);
        printf(_(", through %s\n"), route_of(target));
    }
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        if (target->compiler_versions[language])
            printf("  %s\n", target->compiler_versions[language]);
    }
    if (target->python_version)
        printf("  %s\n", target->python_version);
    for (guint i = 0; i < target->findings->len; i++) {
        const ThFinding *finding = target->findings->pdata[i];
        print_indented(finding->weight == TH_FINDING_NOTE ? _("note:") : _("problem:"), finding->message);
        if (finding->remedy)
            print_indented(_("to mend it:"), finding->remedy);
    }
}

void th_print_check(const GPtrArray *targets, const ThPoolHost *extra_host)
{
    for (guint i = 0; i < targets->len; i++) {
        if (is_shown(extra_host, targets->pdata[i]))
            print_target(targets->pdata[i]);
    }
}

static void put_target(const ThTarget *target)
{
    static const char *const weights[] = {"note", "limit", "fault"};

    th_print_text("{\"name\": ", target->host->name);
    printf(", \"ok\": %s, \"usable\": %s, \"cores\": %d, \"slots\": %d", is_sound(target) ? "true" : "false",
           th_target_works(target) ? "true" : "false", target->cores, target->slots);
    printf(", \"memory\": %jd, \"gpus\": %d", (intmax_t)target->memory, target->n_gpus);
    th_print_text(", \"arch\": ", target->toolchain.architecture);
    th_print_text(", \"address\": ", target->address);
    g_autofree char *route = g_ascii_strdown(route_of(target), -1);
    th_print_text(", \"route\": ", route);
    printf(", \"jobs\": %d", target->host->n_jobs);
    th_print_text(", \"cc\": ", target->compiler_versions[TH_LANGUAGE_C]);
    th_print_text(", \"fc\": ", target->compiler_versions[TH_LANGUAGE_FORTRAN]);
    th_print_text(", \"cxx\": ", target->compiler_versions[TH_LANGUAGE_CXX]);
    th_print_text(", \"python\": ", target->python_version);
    fputs(", \"findings\": [", stdout);
    for (guint i = 0; i < target->findings->len; i++) {
        const ThFinding *finding = target->findings->pdata[i];
        th_print_text(i > 0 ? ", {\"kind\": " : "{\"kind\": ", finding->kind);
        th_print_text(", \"weight\": ", weights[finding->weight]);
        th_print_text(", \"message\": ", finding->message);
        th_print_text(", \"remedy\": ", finding->remedy);
        putchar('}');
    }
    fputs("]}", stdout);
}

void th_print_check_json(const GPtrArray *targets, const ThPoolHost *extra_host)
{
    const char *separator = "";

    if (th_targets_are_sound(targets))
        fputs("{\"status\": \"ok\"", stdout);
    else
        th_print_text("{\"status\": \"error\", \"error\": ", _("some hosts have problems"));
    fputs(", \"hosts\": [", stdout);
    for (guint i = 0; i < targets->len; i++) {
        if (!is_shown(extra_host, targets->pdata[i]))
            continue;
        fputs(separator, stdout);
        put_target(targets->pdata[i]);
        separator = ", ";
    }
    puts("]}");
}

static const ThPoolHost *host_at(const GPtrArray *targets, guint place)
{
    return ((const ThTarget *)targets->pdata[place])->host;
}

/* Relative to the first host's, alone. */
static ThHostSpeed relative_speed(const GPtrArray *targets, guint place, GKeyFile *map)
{
    ThHostSpeed first = {1, 1}, speed = {1, 1};

    th_map_get_speed(map, host_at(targets, 0), &first);
    th_map_get_speed(map, host_at(targets, place), &speed);
    return (ThHostSpeed){speed.alone / first.alone, speed.contended / first.alone};
}

static void print_link_speed(ThLinkSpeed speed)
{
    g_autofree char *latency = th_format_time((ThTime)(speed.latency * 1e9));
    g_autofree char *bytes = g_format_size((guint64)speed.bandwidth);
    g_autofree char *bandwidth = g_strdup_printf(_("%s/s"), bytes);

    th_print_padded(latency, 10);
    th_print_padded(bandwidth, 12);
}

static void print_heading(const char *first, int width, int column_width)
{
    th_print_padded(first, -width);
    th_print_padded(_("Alone"), column_width);
    th_print_padded(_("All at once"), column_width);
    putchar('\n');
}

void th_print_map(const GPtrArray *targets, GKeyFile *map)
{
    int width = 0;
    ThLinkSpec link;

    for (guint i = 0; i < targets->len; i++)
        width = MAX(width, (int)g_utf8_strlen(host_at(targets, i)->name, -1));
    width = MAX(2 * width + 4, 24);
    print_heading(_("Speed of a slot"), width, 22);
    for (guint i = 0; i < targets->len; i++) {
        th_print_padded(host_at(targets, i)->name, -width);
        printf("%22.2f%22.2f\n", relative_speed(targets, i, map).alone,
               relative_speed(targets, i, map).contended);
    }
    if (targets->len > 1 && putchar('\n'))
        print_heading(_("Latency and bandwidth"), width, 22);
    for (guint pair = 0; pair < targets->len * targets->len; pair++) {
        const ThPoolHost *from = host_at(targets, pair / targets->len),
                         *to = host_at(targets, pair % targets->len);
        g_autofree char *ends = g_strdup_printf("%s -> %s", from->name, to->name);
        if (!th_map_get_link(map, from, to, &link))
            continue;
        th_print_padded(ends, -width);
        print_link_speed(link.alone);
        print_link_speed(link.contended);
        putchar('\n');
    }
}

void th_print_map_json(const GPtrArray *targets, GKeyFile *map)
{
    const char *separator = "";
    ThLinkSpec link;

    fputs("{\"status\": \"ok\", \"hosts\": [", stdout);
    for (guint i = 0; i < targets->len; i++) {
        th_print_text(i > 0 ? ", {\"name\": " : "{\"name\": ", host_at(targets, i)->name);
        th_print_text(", \"arch\": ", ((const ThTarget *)targets->pdata[i])->toolchain.architecture);
        printf(", \"slots\": %d", ((const ThTarget *)targets->pdata[i])->slots);
        th_print_real("speed", relative_speed(targets, i, map).alone);
        th_print_real("contended_speed", relative_speed(targets, i, map).contended);
        putchar('}');
    }
    fputs("], \"links\": [", stdout);
    for (guint pair = 0; pair < targets->len * targets->len; pair++) {
        const ThPoolHost *from = host_at(targets, pair / targets->len),
                         *to = host_at(targets, pair % targets->len);
        if (!th_map_get_link(map, from, to, &link))
            continue;
        fputs(separator, stdout);
        th_print_text("{\"from\": ", from->name);
        th_print_text(", \"to\": ", to->name);
        th_print_real("latency", link.alone.latency);
        th_print_real("bandwidth", link.alone.bandwidth);
        th_print_real("contended_latency", link.contended.latency);
        th_print_real("contended_bandwidth", link.contended.bandwidth);
        putchar('}');
        separator = ", ";
    }
    puts("]}");
}
