/* Wording the details of hosts, links, transfers and tasks, and drawing their card. */
#include "charts/details.h"

#include "charts/tasks.h"
#include "trace/timeline.h"

#include <glib/gi18n.h>

#define PADDING 8
#define GAP 12
#define TITLE_HEIGHT 20
#define MOST_SOURCES 4

char *th_name_amount(double bytes)
{
    return g_format_size((guint64)llround(fmax(bytes, 0)));
}

char *th_name_rate(double bytes_per_second)
{
    g_autofree char *amount = th_name_amount(bytes_per_second);

    /* Translators: a rate, such as "1.5 MB/s". */
    return g_strdup_printf(_("%s/s"), amount);
}

char *th_name_share(double share)
{
    double percent = 100 * share;

    return g_strdup_printf(_("%.*f%%"), percent > 0 && percent < 1 ? (int)ceil(-log10(percent)) : 0, percent);
}

char *th_name_speed(double speed)
{
    return g_strdup_printf(speed < 10 ? _("%.2g×") : _("%.0f×"), speed);
}

static char *abbreviate(double number, const char *space, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    guint rank = 0;

    for (; number >= 999.5 && rank + 1 < G_N_ELEMENTS(prefixes); rank++)
        number /= 1000;
    return g_strdup_printf("%.*f%s%s%s", rank > 0 && number < 9.95, number, space, prefixes[rank], unit);
}

char *th_name_amount_briefly(double bytes)
{
    return abbreviate(bytes, "", "");
}

char *th_name_rate_briefly(double bytes_per_second)
{
    return abbreviate(bytes_per_second, " ", _("B/s"));
}

static char *name_route(const ThTrace *trace, int from, int to)
{
    return g_strdup_printf("%s → %s", th_trace_host(trace, from)->name, th_trace_host(trace, to)->name);
}

static char *name_time(ThTime time, double precision, ThTime magnitude)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    int rank = CLAMP((int)(log10(fmax((double)magnitude, fmax(precision, 1))) / 3), 0, 3);
    double unit = pow(1000, rank);
    int decimals = (int)ceil(log10(unit / fmax(precision, 1)) - 1e-9);

    return g_strdup_printf("%.*f %s", MAX(decimals, 0), (double)time / unit, units[rank]);
}

char *th_name_tick(ThTime time, ThTime tick, ThTime last)
{
    return time == 0 ? g_strdup("0") : name_time(time, (double)tick, last);
}

char *th_name_instant(ThTime time, double precision)
{
    return name_time(time, precision, time);
}

ThDetails *th_details_new(char *title)
{
    ThDetails *details = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(details, title);
    return details;
}

void th_details_add(ThDetails *details, const char *label, char *value)
{
    g_ptr_array_add(details, g_strdup(label));
    g_ptr_array_add(details, value);
}

static char *name_slot(const ThTraceLane *lane)
{
    return lane->is_local ? g_strdup(_("Local routines")) : g_strdup_printf(_("Slot %d"), lane->slot + 1);
}

static char *name_occupation(const ThTrace *trace, int lane, ThTime time)
{
    int task = th_lane_task_at(trace, lane, time), halted = th_halted_task_at(trace, lane, time);

    if (task != TH_NONE)
        return th_trace_describe_task(trace, task);
    if (halted == TH_NONE)
        return g_strdup(_("Idle"));
    g_autofree char *call = th_trace_describe_task(trace, halted);
    return g_strdup_printf(_("Halted before %s"), call);
}

ThDetails *th_details_of_host(const ThTrace *trace, int host, ThTime time)
{
    const ThTraceHost *record = th_trace_host(trace, host);
    ThDetails *details = th_details_new(g_strdup(record->name));
    g_autofree char *memory = th_name_amount((double)th_host_memory(trace, host, time));
    g_autofree char *peak = th_name_amount((double)th_host_peak_memory(trace, host));
    double sent = 0, received = 0;

    for (int link = 0; link < (int)trace->links->len; link++) {
        if (th_trace_link(trace, link)->from == host)
            sent += th_link_bytes(trace, link, time);
        if (th_trace_link(trace, link)->to == host)
            received += th_link_bytes(trace, link, time);
    }
    if (th_host_is_lost(trace, host, time))
        th_details_add(details, _("State"), g_strdup(_("Lost")));
    else if (th_host_is_away(trace, host, time))
        th_details_add(details, _("State"), g_strdup(_("Its job is not running")));
    th_details_add(details, _("Architecture"), g_strdup(record->architecture));
    if (!trace->prediction && !trace->serial && record->architecture[0])
        th_details_add(details, _("Reached by"), g_strdup(record->route[0] ? record->route : "PVM"));
    if (record->slots == 0)
        th_details_add(details, _("Slots"), g_strdup(_("None; it holds the inputs")));
    else if (th_speeds_differ(trace))
        th_details_add(details, _("Relative speed"), th_name_speed(record->speed));
    if (!trace->prediction)
        th_details_add(details, _("Memory"), g_strdup_printf(_("%s (at most %s)"), memory, peak));
    if (th_host_peak_disk(trace, host) > 0) {
        g_autofree char *disk = th_name_amount((double)th_host_disk(trace, host, time));
        g_autofree char *most = th_name_amount((double)th_host_peak_disk(trace, host));
        th_details_add(details, _("On its disk"), g_strdup_printf(_("%s (at most %s)"), disk, most));
    }
    if (record->n_gpus > 0)
        th_details_add(details, _("GPUs"), g_strdup_printf("%d", record->n_gpus));
    th_details_add(details, _("Sent"), th_name_amount(sent));
    th_details_add(details, _("Received"), th_name_amount(received));
    for (int lane = record->first_lane; lane < record->first_lane + record->n_lanes; lane++) {
        g_autofree char *slot = name_slot(th_trace_lane(trace, lane));
        th_details_add(details, slot, name_occupation(trace, lane, time));
    }
    return details;
}

/* Takes both figures. */
static char *name_measurement(char *alone, char *contended)
{
    char *text = g_strdup_printf(_("%s (%s if all send)"), alone, contended);

    g_free(alone);
    g_free(contended);
    return text;
}

static void add_capacity(ThDetails *details, const ThTraceCapacity *capacity)
{
    th_details_add(details, _("Capacity"),
                   name_measurement(th_name_rate_briefly(capacity->bandwidth),
                                    th_name_rate_briefly(capacity->contended_bandwidth)));
    th_details_add(
        details, _("Latency"),
        name_measurement(th_format_time(capacity->latency), th_format_time(capacity->contended_latency)));
}

ThDetails *th_details_of_route(const ThTrace *trace, ThTraceLink route, ThTime time)
{
    ThDetails *details = th_details_new(name_route(trace, route.from, route.to));
    const ThTraceCapacity *capacity = th_trace_capacity(trace, route.from, route.to);
    double so_far = 0, in_all = 0;
    int arrived = 0;

    if (capacity)
        add_capacity(details, capacity);
    for (int link = 0; link < (int)trace->links->len; link++)
        if (th_trace_link(trace, link)->from == route.from && th_trace_link(trace, link)->to == route.to) {
            so_far = th_link_bytes(trace, link, time);
            in_all = th_link_bytes(trace, link, trace->end);
            arrived = th_link_seek(trace, link, time);
        }
    th_details_add(details, _("Transfers so far"), g_strdup_printf("%d", arrived));
    th_details_add(details, _("Sent so far"), th_name_amount(so_far));
    if (in_all > so_far)
        th_details_add(details, _("In the whole run"), th_name_amount(in_all));
    return details;
}

ThDetails *th_details_of_transfer(const ThTrace *trace, int transfer)
{
    const ThTraceTransfer *record = th_trace_transfer(trace, transfer);
    ThDetails *details = th_details_new(g_strdup(*record->section ? record->section : record->variable));
    ThTime duration = MIN(record->arrival, trace->end) - record->departure;
    double precision = (double)duration / 10;

    th_details_add(details, _("Route"), name_route(trace, record->from, record->to));
    th_details_add(details, _("Size"), th_name_amount((double)record->bytes));
    th_details_add(details, _("Left"), th_name_instant(record->departure, precision));
    if (record->arrival != TH_NEVER) {
        th_details_add(details, _("Arrived"), th_name_instant(record->arrival, precision));
        th_details_add(details, _("Took"), th_format_time(duration));
        if (duration > 0)
            th_details_add(details, _("Rate"), th_name_rate((double)record->bytes * 1e9 / (double)duration));
    }
    if (record->maker != TH_NONE)
        th_details_add(details, _("Made by"), th_trace_describe_task(trace, record->maker));
    if (record->task != TH_NONE)
        th_details_add(details, _("Needed by"), th_trace_describe_task(trace, record->task));
    return details;
}

static void add_sources(ThDetails *details, const ThTrace *trace, const GArray *sources)
{
    guint shown = sources->len > MOST_SOURCES ? MOST_SOURCES - 1 : sources->len, rest = sources->len - shown;

    for (guint i = 0; i < shown; i++) {
        const ThTraceEdge *edge = &g_array_index(sources, ThTraceEdge, i);
        g_autofree char *name = th_trace_describe_task(trace, edge->from);
        g_autofree char *amount = th_name_amount((double)edge->bytes);
        th_details_add(details, i == 0 ? _("Depends on") : "",
                       g_strdup_printf("%s: %s", name, edge->bytes > 0 ? amount : _("order only")));
    }
    if (rest > 0)
        th_details_add(details, "",
                       g_strdup_printf(ngettext("and %u more call", "and %u more calls", rest), rest));
}

ThDetails *th_details_of_task(const ThTrace *trace, int task, const GArray *sources)
{
    const ThTraceTask *record = th_trace_task(trace, task);
    const ThTraceLane *lane = th_trace_lane(trace, record->lane);
    ThDetails *details = th_details_new(th_trace_describe_task(trace, task));
    ThTime duration = MIN(record->end, trace->end) - record->start;
    double precision = (double)duration / 100;
    g_autofree char *slot = name_slot(lane);

    th_details_add(details, _("Host"),
                   g_strdup_printf("%s · %s", th_trace_host(trace, lane->host)->name, slot));
    if (record->kind == TH_TRACE_BUILTIN)
        th_details_add(details, _("Kind"), g_strdup(_("Thence's own work on data")));
    if (record->ready != TH_NEVER)
        th_details_add(details, _("Ready"), th_name_instant(record->ready, precision));
    th_details_add(details, _("Started"), th_name_instant(record->start, precision));
    if (record->end != TH_NEVER)
        th_details_add(details,
                       th_task_failed(trace, task) ? _("Failed")
                       : record->failed            ? _("Stopped")
                                                   : _("Ended"),
                       th_name_instant(record->end, precision));
    th_details_add(details, record->end == TH_NEVER ? _("Running for") : _("Took"), th_format_time(duration));
    add_sources(details, trace, sources);
    return details;
}

/* `first` is 1 for the labels and 2 for the values. */
static double measure_column(const ThDetails *details, const ThPen *pen, guint first)
{
    double width = 0;

    for (guint i = first; i < details->len; i += 2)
        width = fmax(width, th_pen_measure(pen, TH_FONT_SMALL, details->pdata[i]));
    return width;
}

ThArea th_details_place(const ThDetails *details, const ThPen *pen, ThSpot spot, ThArea room)
{
    guint rows = details->len / 2;
    double width = fmax(th_pen_measure(pen, TH_FONT_TITLE, details->pdata[0]),
                        measure_column(details, pen, 1) + GAP + measure_column(details, pen, 2));
    ThArea area = {spot.x + GAP, spot.y + GAP, fmin(width + 2 * PADDING, room.width),
                   fmin(TITLE_HEIGHT + rows * TH_LINE + 1.5 * PADDING, room.height)};

    if (area.x + area.width > room.x + room.width)
        area.x = fmax(spot.x - GAP - area.width, room.x);
    if (area.y + area.height > room.y + room.height) {
        bool covers_spot = area.x <= spot.x && spot.x <= area.x + area.width;
        area.y = fmax((covers_spot ? spot.y - GAP : room.y + room.height) - area.height, room.y);
    }
    return area;
}

void th_details_draw(const ThDetails *details, const ThPen *pen, ThArea area)
{
    const ThColors *colors = pen->colors;
    ThArea row = {area.x + PADDING, area.y + PADDING / 2.0, area.width - 2 * PADDING, TITLE_HEIGHT};
    double room_for_labels = fmax(row.width / 2, row.width - GAP - measure_column(details, pen, 2));
    double indent = fmin(measure_column(details, pen, 1), room_for_labels) + GAP;

    th_pen_fill(pen, area, PADDING, colors->card);
    th_pen_outline(pen, area, PADDING, colors->line, 1);
    th_pen_write(pen, TH_FONT_TITLE, details->pdata[0], row, 0, colors->text);
    for (guint i = 1; i < details->len && row.y + row.height + TH_LINE <= area.y + area.height; i += 2) {
        row = (ThArea){row.x, row.y + row.height, row.width, TH_LINE};
        th_pen_write(pen, TH_FONT_SMALL, details->pdata[i], (ThArea){row.x, row.y, indent - GAP, TH_LINE}, 0,
                     colors->dim);
        th_pen_write(pen, TH_FONT_SMALL, details->pdata[i + 1],
                     (ThArea){row.x + indent, row.y, row.width - indent, TH_LINE}, 0, colors->text);
    }
}
