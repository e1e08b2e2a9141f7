/* Changing a watch's trace, cursor and selection, and telling the views. */
#include "watch/watch.h"

G_DEFINE_FINAL_TYPE(ThWatch, th_watch, G_TYPE_OBJECT)

static guint changed_signal;

static void th_watch_finalize(GObject *object)
{
    ThWatch *watch = TH_WATCH(object);

    g_clear_pointer(&watch->trace, th_trace_unref);
    g_clear_pointer(&watch->analysis, th_analysis_unref);
    g_clear_pointer(&watch->earlier, th_analysis_unref);
    g_hash_table_unref(watch->breakpoints);
    g_hash_table_unref(watch->probes);
    G_OBJECT_CLASS(th_watch_parent_class)->finalize(object);
}

static void th_watch_class_init(ThWatchClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_watch_finalize;
    changed_signal = g_signal_new("changed", TH_TYPE_WATCH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void th_watch_init(ThWatch *watch)
{
    watch->focus = TH_NO_FOCUS;
    watch->breakpoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    watch->probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    watch->text_scale = 1;
}

ThWatch *th_watch_new(void)
{
    return g_object_new(TH_TYPE_WATCH, NULL);
}

void th_watch_notify(ThWatch *watch, ThWatchChange changes)
{
    g_signal_emit(watch, changed_signal, 0, (guint)changes);
}

void th_watch_set_trace(ThWatch *watch, ThTrace *trace)
{
    g_autoptr(ThTrace) old = watch->trace;
    g_autoptr(ThAnalysis) analysis = g_steal_pointer(&watch->analysis);

    if (analysis && old && old->state == TH_TRACE_SUCCEEDED) {
        g_clear_pointer(&watch->earlier, th_analysis_unref);
        watch->earlier = g_steal_pointer(&analysis);
    }
    watch->trace = trace ? th_trace_ref(trace) : NULL;
    watch->cursor = 0;
    watch->focus = TH_NO_FOCUS;
    th_watch_notify(watch,
                    TH_WATCH_TRACE | TH_WATCH_GROWN | TH_WATCH_CURSOR | TH_WATCH_FOCUS | TH_WATCH_ANALYSIS);
}

void th_watch_set_analysis(ThWatch *watch, ThAnalysis *analysis)
{
    g_autoptr(ThAnalysis) old = watch->analysis;

    watch->analysis = th_analysis_ref(analysis);
    th_watch_notify(watch, TH_WATCH_ANALYSIS);
}

static void move_cursor(ThWatch *watch, ThTime time, ThWatchChange changes)
{
    watch->cursor = watch->trace ? CLAMP(time, 0, watch->trace->end) : 0;
    th_watch_notify(watch, changes);
}

void th_watch_set_cursor(ThWatch *watch, ThTime time)
{
    move_cursor(watch, time, TH_WATCH_CURSOR);
}

void th_watch_seek(ThWatch *watch, ThTime time)
{
    move_cursor(watch, time, TH_WATCH_CURSOR | TH_WATCH_SOUGHT);
}

void th_watch_set_focus(ThWatch *watch, ThFocus focus)
{
    watch->focus = focus;
    th_watch_notify(watch, TH_WATCH_FOCUS);
}

static int host_of(const ThTrace *trace, const ThTraceTask *task)
{
    return task->lane == TH_NONE ? TH_NONE : th_trace_lane(trace, task->lane)->host;
}

void th_watch_focus_task(ThWatch *watch, int task)
{
    const ThTraceTask *record = th_trace_task(watch->trace, task);

    th_watch_set_focus(watch, (ThFocus){record->step, host_of(watch->trace, record), task});
}

bool th_watch_task_matches(const ThWatch *watch, int task)
{
    const ThTraceTask *record = th_trace_task(watch->trace, task);
    ThFocus focus = watch->focus;

    return (focus.step == TH_NONE || th_trace_step_is_within(watch->trace, record->step, focus.step)) &&
           (focus.host == TH_NONE || host_of(watch->trace, record) == focus.host);
}

void th_watch_toggle_breakpoint(ThWatch *watch, const char *id)
{
    if (!g_hash_table_remove(watch->breakpoints, id))
        g_hash_table_add(watch->breakpoints, g_strdup(id));
    th_watch_notify(watch, TH_WATCH_BREAKPOINTS);
}

void th_watch_toggle_probe(ThWatch *watch, const char *name)
{
    if (!g_hash_table_remove(watch->probes, name))
        g_hash_table_add(watch->probes, g_strdup(name));
    th_watch_notify(watch, TH_WATCH_PROBES);
}

/* Okabe and Ito's palette for colour-blind eyes, without its vermilion, since red is left for failures; and
 * then Paul Tol's indigo, lightened, and his olive. */
GdkRGBA th_hue(int64_t number)
{
    static const guint32 hues[TH_N_HUES] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                            0x56b4e9, 0xf0e442, 0x6655bb, 0x999933};
    guint32 rgb = number == TH_NONE ? 0x939396 : hues[number % TH_N_HUES];

    return (GdkRGBA){(float)(rgb >> 16) / 255, (float)(rgb >> 8 & 0xff) / 255, (float)(rgb & 0xff) / 255, 1};
}

GdkRGBA th_host_colour(const ThWatch *watch, int host)
{
    return th_hue(watch->colouring == TH_COLOUR_BY_HOST ? host : TH_NONE);
}

GdkRGBA th_step_colour(const ThWatch *watch, int step)
{
    return th_hue(watch->colouring == TH_COLOUR_BY_ROUTINE && step != TH_NONE
                      ? th_trace_step(watch->trace, step)->routine_number
                      : TH_NONE);
}

GdkRGBA th_call_colour(const ThWatch *watch, int task)
{
    const ThTraceTask *record = th_trace_task(watch->trace, task);

    if (record->kind != TH_TRACE_CALL)
        return th_hue(TH_NONE);
    if (watch->colouring == TH_COLOUR_BY_ITERATION)
        return th_hue(th_trace_iteration(watch->trace, task, NULL));
    return watch->colouring == TH_COLOUR_BY_HOST ? th_hue(host_of(watch->trace, record))
                                                 : th_step_colour(watch, record->step);
}
