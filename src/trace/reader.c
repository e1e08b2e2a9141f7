/* Reading a trace's file into records, as far as it has been written. */
#include "trace/trace-private.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define SLICE_BYTES ((gsize)4 << 20)
#define LONGEST_NUMBER 10
#define LONGEST_RECORD ((int64_t)1 << 30)

int64_t th_field(ThFields *fields, int64_t low, int64_t high)
{
    uint64_t bits = 0;

    for (int shift = 0; fields->next < fields->end && shift < 7 * LONGEST_NUMBER; shift += 7) {
        bits |= (uint64_t)(*fields->next & 0x7f) << shift;
        if (*fields->next++ & 0x80)
            continue;
        int64_t number = (int64_t)(bits >> 1 ^ -(bits & 1));
        if (number >= low && number < high)
            return number;
        break;
    }
    fields->bad = true;
    return low;
}

const char *th_field_bytes(ThFields *fields, size_t *bytes)
{
    *bytes = (size_t)th_field(fields, 0, LONGEST_RECORD);
    if (*bytes > (size_t)(fields->end - fields->next)) {
        fields->bad = true;
        *bytes = 0;
    }
    fields->next += *bytes;
    return (const char *)fields->next - *bytes;
}

static bool take_header(const ThTraceStore *store, ThFields *rest, GError **error)
{
    size_t length = strlen(TH_TRACE_MAGIC);

    if (memcmp(rest->next, TH_TRACE_MAGIC, MIN(length, store->unread->len)) != 0)
        return th_refuse(error, _("%s: error: it is not a trace; 'thence run --trace FILE' makes one"),
                         store->path);
    if (store->unread->len <= length) {
        rest->end = rest->next;
        return true;
    }
    rest->next += length;
    th_field(rest, 1, TH_TRACE_VERSION + 1);
    return !rest->bad || th_refuse(error, _("%s: error: the trace needs a newer Thence"), store->path);
}

/* Leaves `rest` at the first record that is not whole, or is damaged. Returns false for the second. */
static bool take_records(ThTraceStore *store, ThFields *rest)
{
    while (store->public.state == TH_TRACE_GROWING) {
        ThFields fields = *rest;
        int64_t kind = th_field(&fields, 1, INT32_MAX);
        int64_t length = th_field(&fields, 0, LONGEST_RECORD);

        if (fields.bad || length > fields.end - fields.next)
            return !fields.bad || fields.next == fields.end;
        fields.end = fields.next + length;
        th_take_record(store, kind, &fields);
        if (fields.bad)
            return false;
        rest->next = fields.end;
    }
    return true;
}

static bool take_unread(ThTraceStore *store, GError **error)
{
    ThFields rest = {store->unread->data, store->unread->data + store->unread->len};

    if (store->offset == 0 && !take_header(store, &rest, error))
        return false;
    bool is_sound = take_records(store, &rest);
    guint taken = (guint)(rest.next - store->unread->data);

    store->offset += taken;
    g_byte_array_remove_range(store->unread, 0, taken);
    return is_sound || th_refuse(error, _("%s: error: the trace is damaged at byte %jd"), store->path,
                                 (intmax_t)store->offset);
}

static bool has_writer(const ThTraceStore *store)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(store->descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static void settle(ThTraceStore *store)
{
    if (store->public.state != TH_TRACE_GROWING)
        th_progress_cut_off(store);
    if (!store->has_finished)
        store->public.elapsed = store->public.end;
    for (guint step = 0; step < store->step_indexes->len; step++) {
        for (int stage = 0; stage < TH_N_STAGES; stage++)
            th_series_settle(&th_step_index(store, (int)step)->stages[stage]);
        th_series_settle(&th_step_index(store, (int)step)->reused);
    }
}

gssize th_trace_read(ThTrace *trace, gsize most_bytes, GError **error)
{
    ThTraceStore *store = (ThTraceStore *)trace;
    guint held = store->unread->len;

    if (trace->state != TH_TRACE_GROWING)
        return 0;
    /* Asked first, since a writer may add its last records and go between the two. */
    bool may_grow = has_writer(store) || store->offset + held == 0;
    g_byte_array_set_size(store->unread, held + (guint)MIN(most_bytes, SLICE_BYTES));
    gssize got = read(store->descriptor, store->unread->data + held, store->unread->len - held);
    if (got < 0)
        th_refuse(error, _("%s: error: %s"), store->path, g_strerror(errno));
    g_byte_array_set_size(store->unread, held + (guint)MAX(got, 0));

    if (got > 0 && !take_unread(store, error))
        got = -1;
    if (got < 0 || (got == 0 && !may_grow))
        trace->state = TH_TRACE_CUT_SHORT;
    settle(store);
    return got;
}

ThTrace *th_trace_load(const char *path, GError **error)
{
    g_autoptr(ThTrace) trace = th_trace_open(path, error);
    gssize got = trace ? 1 : -1;

    while (got > 0)
        got = th_trace_read(trace, SLICE_BYTES, error);
    if (got == 0 && !trace->has_started)
        th_refuse(error, _("%s: error: the trace ends before its run has started"), path);
    return got == 0 && trace->has_started ? g_steal_pointer(&trace) : NULL;
}
