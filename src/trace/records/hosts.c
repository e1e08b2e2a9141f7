/* Hosts that come and go, their memory, and the transfers between them. */
#include "trace/records/records.h"

#include <glib/gi18n.h>

static void note_stored(ThHostIndex *index, ThTime time, int64_t in_memory, int64_t on_disk)
{
    th_add_moment(&index->memory, time, 0, 0)->total = in_memory;
    index->peak_memory = MAX(index->peak_memory, in_memory);
    if (on_disk > 0 || index->disk)
        th_add_moment(&index->disk, time, 0, 0)->total = on_disk;
    index->peak_disk = MAX(index->peak_disk, on_disk);
}

void th_take_host_ready(ThTraceStore *store, ThFields *fields)
{
    int host = th_field_number(fields, store->public.hosts);
    ThTime time = th_field_time(store, fields);
    const char *architecture = th_field_text(store, fields);
    const char *route = fields->next < fields->end ? th_field_text(store, fields) : "";

    if (fields->bad)
        return;
    th_trace_host(&store->public, host)->architecture = architecture;
    th_trace_host(&store->public, host)->route = route;
    ThHostIndex *index = &g_array_index(store->host_indexes, ThHostIndex, host);
    if (index->open_absence != TH_NONE)
        th_trace_absence(&store->public, index->open_absence)->end = time;
    index->open_absence = TH_NONE;
    if (index->open_loss == TH_NONE)
        return;
    ThTraceLoss *loss = th_trace_loss(&store->public, index->open_loss);
    loss->end = MAX(time, loss->start);
    index->open_loss = TH_NONE;
    th_add_trace_line(store, (ThTraceLine){time, _("The host is back."), TH_STREAM_EVENT, host, TH_NONE});
}

void th_take_host_lost(ThTraceStore *store, ThFields *fields)
{
    int host = th_field_number(fields, store->public.hosts);
    ThTime time = th_field_time(store, fields);

    if (fields->bad ||
        (fields->bad = g_array_index(store->host_indexes, ThHostIndex, host).open_loss != TH_NONE))
        return;
    g_array_index(store->host_indexes, ThHostIndex, host).open_loss = (int)store->public.losses->len;
    g_array_append_vals(store->public.losses, &(ThTraceLoss){time, TH_NEVER, host}, 1);
    th_add_trace_line(store, (ThTraceLine){time, _("The host was lost."), TH_STREAM_EVENT, host, TH_NONE});
}

void th_take_away(ThTraceStore *store, ThFields *fields)
{
    int host = th_field_number(fields, store->public.hosts);
    ThTime time = th_field_time(store, fields);
    ThHostIndex *index = fields->bad ? NULL : &g_array_index(store->host_indexes, ThHostIndex, host);

    if (!index || index->open_absence != TH_NONE)
        return;
    index->open_absence = (int)store->public.absences->len;
    g_array_append_vals(store->public.absences, &(ThTraceLoss){time, TH_NEVER, host}, 1);
    note_stored(index, time, 0, 0);
}

/* Every host starts afresh, with nothing in its store or on its way. */
void th_take_rollback(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTime time = th_field_time(store, fields);

    if (fields->bad)
        return;
    th_progress_give_up(store, th_first_live_task(trace), time);
    g_array_append_vals(trace->rollbacks, &(ThTraceRollback){time, (int)trace->tasks->len}, 1);
    store->has_finished = false;
    for (guint host = 0; host < trace->hosts->len; host++)
        note_stored(&g_array_index(store->host_indexes, ThHostIndex, host), time, 0, 0);
    for (guint link = 0; link < trace->links->len; link++) {
        GArray *travelling = g_array_index(store->link_indexes, ThLinkIndex, link).travelling;
        while (travelling->len > 0)
            th_trace_transfer(trace, g_array_index(travelling, int, --travelling->len))->departure = TH_NEVER;
    }
    for (int i = 0; i < (int)trace->halts->len; i++)
        th_trace_halt(trace, i)->end = MIN(th_trace_halt(trace, i)->end, time);
    th_add_trace_line(store, (ThTraceLine){time, _("The hosts start again, from what the run has saved."),
                                           TH_STREAM_EVENT, TH_NONE, TH_NONE});
}

void th_take_transfer(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceTransfer transfer = {TH_NEVER, TH_NEVER, .from = th_field_number(fields, trace->hosts)};
    ThSpan box[TH_MAX_RANK];
    size_t length;

    transfer.via = transfer.from;
    transfer.to = th_field_number(fields, trace->hosts);
    transfer.bytes = th_field(fields, 0, MIN(TH_TRACE_MOST_BYTES, INT64_MAX - trace->bytes_between_hosts));
    transfer.maker = th_field_optional(fields, trace->tasks);
    transfer.task = th_field_optional(fields, trace->tasks);
    const char *name = th_field_bytes(fields, &length);
    int rank = (int)th_field(fields, 0, TH_MAX_RANK + 1);
    for (int d = 0; d < rank; d++) {
        box[d].lo = th_field(fields, 0, INT64_MAX);
        box[d].hi = th_field(fields, box[d].lo, INT64_MAX);
    }
    if ((fields->bad |= transfer.from == transfer.to))
        return;

    g_autofree char *variable = length > 0 ? g_utf8_make_valid(name, (gssize)length) : g_strdup(_("a value"));
    transfer.move = th_add_move(store, transfer.task, length > 0 ? variable : NULL, box, rank);
    g_autofree char *section =
        th_format_section(variable, box, length > 0 && !trace->prediction ? rank : 0, 0);
    transfer.variable = g_string_chunk_insert_const(store->strings, variable);
    transfer.section = g_string_chunk_insert(store->strings, section);
    g_array_append_val(trace->transfers, transfer);
    trace->bytes_between_hosts += transfer.bytes;
}

static ThLinkIndex *link_for(ThTraceStore *store, const ThTraceTransfer *transfer)
{
    void *pair = th_host_pair(transfer->from, transfer->to);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(store->link_places, pair));

    if (place == 0) {
        g_array_append_vals(store->public.links, &(ThTraceLink){transfer->from, transfer->to}, 1);
        g_array_append_vals(store->link_indexes,
                            &(ThLinkIndex){g_array_new(FALSE, FALSE, sizeof(ThMoment)),
                                           g_array_new(FALSE, FALSE, sizeof(int))},
                            1);
        place = store->link_indexes->len;
        g_hash_table_insert(store->link_places, pair, GUINT_TO_POINTER(place));
    }
    return &g_array_index(store->link_indexes, ThLinkIndex, place - 1);
}

void th_take_moved(ThTraceStore *store, ThFields *fields)
{
    int number = th_field_number(fields, store->public.transfers);
    ThTime departure = th_field_time(store, fields);
    ThTime arrival = th_note_trace_time(store, fields, th_field(fields, TH_NONE, TH_TRACE_LATEST_TIME));
    int via = fields->next < fields->end ? th_field_number(fields, store->public.hosts) : TH_NONE;
    ThTraceTransfer *transfer = fields->bad ? NULL : th_trace_transfer(&store->public, number);

    if (!transfer ||
        (fields->bad = transfer->arrival != TH_NEVER || (arrival != TH_NONE && arrival < departure)))
        return;
    ThLinkIndex *link = link_for(store, transfer);
    for (guint i = 0; i < link->travelling->len; i++) {
        if (g_array_index(link->travelling, int, i) == number)
            g_array_remove_index(link->travelling, i);
    }
    transfer->departure = departure;
    transfer->via = via == TH_NONE ? transfer->from : via;
    if (arrival == TH_NONE)
        g_array_append_val(link->travelling, number);
    else
        transfer->arrival = th_add_moment(&link->arrived, arrival, number, transfer->bytes)->time;
}

void th_take_memory(ThTraceStore *store, ThFields *fields)
{
    int host = th_field_number(fields, store->public.hosts);
    ThTime time = th_field(fields, 0, TH_TRACE_LATEST_TIME);
    int64_t in_memory = th_field(fields, 0, TH_TRACE_MOST_BYTES);
    int64_t on_disk = fields->next < fields->end ? th_field(fields, 0, TH_TRACE_MOST_BYTES) : 0;

    if (!fields->bad)
        note_stored(&g_array_index(store->host_indexes, ThHostIndex, host), time, in_memory, on_disk);
}
