/* Wording the details of a step or an instance in the live graph. */
#include "views/live-graph.h"
#include "views/parts.h"

#include <glib/gi18n.h>

static void add_times(ThDetails *details, const ThStepTime *time)
{
    if (time->calls == 0)
        return;
    th_details_add(details, _("Time in all"), th_format_time(time->time));
    if (time->calls > 1)
        th_details_add(details, _("Mean time"), th_format_time(time->time / time->calls));
    if (time->critical_time > 0)
        th_details_add(details, _("On the critical path"), th_format_time(time->critical_time));
}

ThDetails *th_details_of_step(const ThWatch *watch, int step, const ThElement *element)
{
    static const struct {
        const char *name, *label;
    } attributes[] = {
        {"call", N_("Does")}, {"range", N_("Range")}, {"while", N_("While")}, {"test", N_("Test")}};
    const ThTraceStep *record = th_trace_step(watch->trace, step);
    ThDetails *details = th_details_new(g_strdup(record->id));
    ThTally tally = th_tally_of(watch, step);

    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (th_element_get(element, attributes[i].name))
            th_details_add(details, _(attributes[i].label),
                           g_strdup(th_element_get(element, attributes[i].name)));
    }
    if (record->kind == TH_STEP_LOOP)
        th_details_add(details, _("Now"), th_name_turn(watch, step));
    for (int state = 0; state < TH_N_STATES; state++) {
        if (tally.of[state] > 0)
            th_details_add(details, th_state_name(state),
                           g_strdup_printf("%'lld", (long long)tally.of[state]));
    }
    if (watch->analysis)
        add_times(details, &g_array_index(watch->analysis->steps, ThStepTime, step));
    if (record->kind == TH_STEP_GRAPH)
        th_details_add(details, _("Graph"), g_strdup(_("Click twice, or press Enter, to step in")));
    if (watch->can_break && record->kind == TH_STEP_CALL)
        th_details_add(details, _("Breakpoint"),
                       g_strdup(g_hash_table_contains(watch->breakpoints, record->id)
                                    ? _("Click the sign, or press F9, to clear")
                                    : _("Click the ring, or press F9, to set")));
    return details;
}

ThDetails *th_details_of_instance(const ThCells *cells, int frame)
{
    const ThTrace *trace = cells->watch->trace;
    const ThTraceFrame *record = th_trace_frame(trace, frame);
    g_autofree char *indices = th_trace_format_indices(trace, frame);
    ThDetails *details =
        th_details_new(g_strdup_printf("%s (%s)", th_trace_step(trace, cells->step)->id, indices));
    int64_t alike = cells->stride * cells->row_stride;

    th_details_add(details, _("State"), g_strdup(th_state_name(th_frame_state(cells->watch, frame))));
    if (record->host != TH_NONE)
        th_details_add(details, _("Host"), g_strdup(th_host_name(trace, record->host)));
    if (record->start != TH_NEVER)
        th_details_add(details, _("Start"), th_format_time(record->start));
    if (record->start != TH_NEVER && record->end != TH_NEVER)
        th_details_add(details, _("Took"), th_format_time(record->end - record->start));
    if (alike > 1)
        th_details_add(details, _("Instances in this cell"), g_strdup_printf("%'lld", (long long)alike));
    return details;
}
