/* A panel for each probe. A single number is plotted against the turn, and an array is shown as it stood at
 * the cursor. */
#include "views/data-charts.h"
#include "views/sample-picture.h"

#include "sorting.h"

#include <glib/gi18n.h>

#define MARGIN 8
#define TITLE_HEIGHT 22
#define WIDTH_OVER_HEIGHT 1.4
#define MOST_DOTTED 200
/* A picture takes its parts from at most this many of the latest samples. */
#define MOST_PARTS 8192
#define MOST_AHEAD 512

struct _ThProbeChart {
    ThChart chart;
    GArray *panels;
};

typedef struct {
    char *name;
    ThArea area;
    ThPlotAxes axes; /* For a single number. */
} Panel;

G_DEFINE_FINAL_TYPE(ThProbeChart, th_probe_chart, TH_TYPE_CHART)

#define FOR_PANELS(panel, self)                                                                              \
    for (Panel *panel = (Panel *)(void *)(self)->panels->data;                                               \
         (self)->panels->len > 0 && (panel) < &g_array_index((self)->panels, Panel, (self)->panels->len);    \
         (panel)++)

static const ThTraceSample *sample_of(const ThTraceProbe *probe, guint number)
{
    return &g_array_index(probe->samples, ThTraceSample, number);
}

/* NULL unless it has samples. */
static const ThTraceProbe *probe_of(const ThChart *chart, const Panel *panel)
{
    const ThTraceProbe *probe = th_trace_find_probe(chart->watch->trace, panel->name);
    return probe && probe->samples->len > 0 ? probe : NULL;
}

static bool is_series(const ThTraceProbe *probe)
{
    return sample_of(probe, 0)->sampling.rank == 0;
}

static bool is_taken_by(const ThWatch *watch, const ThTraceProbe *probe, guint number)
{
    const ThTraceTask *task = th_trace_task(watch->trace, sample_of(probe, number)->task);
    return (probe->is_after_call ? task->end : task->start) <= watch->cursor ||
           watch->cursor >= watch->trace->end;
}

/* They are nearly in order of time. */
static guint count_taken(const ThWatch *watch, const ThTraceProbe *probe)
{
    guint low = 0, high = probe->samples->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (is_taken_by(watch, probe, middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ThArea body_of(const Panel *panel)
{
    return (ThArea){panel->area.x, panel->area.y + TITLE_HEIGHT, panel->area.width,
                    fmax(panel->area.height - TITLE_HEIGHT, 1)};
}

static ThArea close_button_of(const Panel *panel)
{
    return (ThArea){panel->area.x + panel->area.width - TITLE_HEIGHT, panel->area.y, TITLE_HEIGHT,
                    TITLE_HEIGHT};
}

static double turn_of(const ThTrace *trace, const ThTraceSample *sample)
{
    return (double)th_trace_iteration(trace, sample->task, NULL);
}

static void arrange_series(const ThChart *chart, const ThPen *pen, Panel *panel, const ThTraceProbe *probe)
{
    bool is_logarithmic = chart->watch->probes_are_logarithmic && probe->high >= probe->least_magnitude;
    bool has_range = probe->low <= probe->high;

    panel->axes.x = (ThScale){INFINITY, 0, true};
    panel->axes.y = (ThScale){!has_range       ? 0
                              : is_logarithmic ? probe->least_magnitude
                                               : probe->low,
                              has_range ? probe->high : 0, .is_logarithmic = is_logarithmic};
    for (guint i = 0; i < probe->samples->len; i++) {
        double turn = turn_of(chart->watch->trace, sample_of(probe, i));
        panel->axes.x.low = fmin(panel->axes.x.low, turn);
        panel->axes.x.high = fmax(panel->axes.x.high, turn);
    }
    th_plot_axes_arrange(&panel->axes, pen, body_of(panel));
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThProbeChart *self = TH_PROBE_CHART(chart);
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(chart->watch->probes, &count);

    qsort((void *)names, count, sizeof *names, th_compare_strings);
    g_array_set_size(self->panels, 0);
    for (guint i = 0; i < count; i++) {
        Panel panel = {g_strdup(names[i]),
                       th_area_inset(th_area_cell(th_area_inset(chart->area, MARGIN / 2.0), (int)count,
                                                  (int)i, WIDTH_OVER_HEIGHT),
                                     MARGIN / 2.0)};
        const ThTraceProbe *probe = probe_of(chart, &panel);
        if (probe && is_series(probe))
            arrange_series(chart, pen, &panel, probe);
        g_array_append_val(self->panels, panel);
    }
}

static ThSpot place_of(const ThChart *chart, const Panel *panel, const ThTraceSample *sample)
{
    return th_plot_axes_place(&panel->axes, turn_of(chart->watch->trace, sample),
                              isnan(sample->values[0]) ? -INFINITY : sample->values[0]);
}

static const char *name_iterations(const ThTrace *trace, const ThTraceSample *sample)
{
    int block;

    th_trace_iteration(trace, sample->task, &block);
    return th_iteration_name(trace, block);
}

/* Samples are joined if each is of a later turn than the last. */
static void draw_series(const ThChart *chart, const ThPen *pen, const Panel *panel, const ThTraceProbe *probe)
{
    const ThTrace *trace = chart->watch->trace;
    bool is_joined = true;
    ThSpot last = {-1, -1};

    th_plot_axes_draw(&panel->axes, pen, name_iterations(trace, sample_of(probe, 0)));
    for (guint i = 1; i < probe->samples->len && is_joined; i++)
        is_joined = turn_of(trace, sample_of(probe, i)) > turn_of(trace, sample_of(probe, i - 1));
    for (guint i = 0; i < probe->samples->len && is_joined; i++) {
        ThSpot spot = place_of(chart, panel, sample_of(probe, i));
        if (isfinite(sample_of(probe, i)->values[0]))
            cairo_line_to(pen->cr, spot.x, spot.y);
        else
            cairo_new_sub_path(pen->cr);
    }
    th_pen_stroke(pen, pen->colors->dim, 1.5);
    for (guint i = 0; i < probe->samples->len; i++) {
        const ThTraceSample *sample = sample_of(probe, i);
        ThSpot spot = place_of(chart, panel, sample);
        bool is_finite = isfinite(sample->values[0]), is_sparse = probe->samples->len <= MOST_DOTTED;
        if (is_finite && !is_sparse && (is_joined || th_distance(spot, last) < 0.5))
            continue;
        th_pen_dot(pen, last = spot, is_sparse || !is_finite ? 3 : 1.2,
                   is_finite ? th_call_colour(chart->watch, sample->task) : pen->colors->error);
    }
}

static void explain_absence(const ThChart *chart, const ThPen *pen, const Panel *panel)
{
    const ThWatch *watch = chart->watch;
    g_autofree char *option =
        g_strdup_printf(_("This trace does not have it. Run with --probe %s."), panel->name);

    th_pen_say(pen,
               watch->trace->state == TH_TRACE_GROWING ? _("It waits for the node’s next call.")
               : th_trace_find_probe(watch->trace, panel->name)
                   ? _("No call of the node came after this probe was set.")
               : watch->can_break ? _("The next run will record it.")
                                  : option,
               body_of(panel));
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThProbeChart *self = TH_PROBE_CHART(chart);

    if (self->panels->len == 0)
        th_pen_say(pen, _("To see a value turn by turn, click a port or an arc in the graph."), chart->area);
    FOR_PANELS (panel, self) {
        const ThTraceProbe *probe = probe_of(chart, panel);
        th_pen_write(pen, TH_FONT_TITLE, panel->name,
                     (ThArea){panel->area.x, panel->area.y, panel->area.width - TITLE_HEIGHT, TITLE_HEIGHT},
                     0, pen->colors->text);
        if (chart->view)
            th_pen_write(pen, TH_FONT_TEXT, "×", close_button_of(panel), 0.5, pen->colors->dim);
        if (!probe)
            explain_absence(chart, pen, panel);
        else if (is_series(probe))
            draw_series(chart, pen, panel, probe);
    }
}

/* The latest sample of a turn that has no more to come, or else the latest. The items of a pipe overlap, so
 * the very latest is often the first part of one. */
static guint find_whole_turn(const ThTrace *trace, const ThTraceProbe *probe, guint n_taken)
{
    g_autoptr(GHashTable) unfinished = g_hash_table_new(NULL, NULL);

    for (guint i = n_taken; i < MIN(probe->samples->len, n_taken + MOST_AHEAD); i++)
        g_hash_table_add(unfinished, GSIZE_TO_POINTER(turn_of(trace, sample_of(probe, i))));
    for (guint i = n_taken; i > 0 && n_taken - i < MOST_AHEAD; i--) {
        if (!g_hash_table_contains(unfinished, GSIZE_TO_POINTER(turn_of(trace, sample_of(probe, i - 1)))))
            return i - 1;
    }
    return n_taken - 1;
}

/* What the sample's own turn lacks is taken from earlier ones. Its scale is the whole run's, so that one turn
 * can be compared with another. */
static void draw_array(const ThChart *chart, const ThPen *pen, const Panel *panel, const ThTraceProbe *probe,
                       guint shown)
{
    const ThTrace *trace = chart->watch->trace;
    g_autoptr(ThSamplePicture) picture = th_sample_picture_new(sample_of(probe, shown));
    double turn = turn_of(trace, sample_of(probe, shown));

    for (int takes_others = 0; takes_others < 2; takes_others++) {
        for (guint i = shown; i > 0 && picture->n_unknown > 0 && shown - i < MOST_PARTS; i--) {
            if (takes_others || turn_of(trace, sample_of(probe, i - 1)) == turn)
                th_sample_picture_add(picture, sample_of(probe, i - 1));
        }
    }
    picture->slice = th_slice_of(picture->values, "", 0, TH_PART_REAL);
    picture->slice.is_logarithmic = chart->watch->probes_are_logarithmic;
    if (probe->low <= probe->high)
        th_slice_set_range(&picture->slice, probe->low, probe->high, probe->least_magnitude);
    th_sample_picture_draw(picture, pen, body_of(panel));
}

static void write_reading(const ThChart *chart, const ThPen *pen, const Panel *panel,
                          const ThTraceSample *sample)
{
    const ThTrace *trace = chart->watch->trace;
    g_autofree char *value = sample->sampling.rank == 0 ? th_name_briefly(th_real(sample->values[0])) : NULL;
    g_autofree char *text = g_strdup_printf("%s%s%s %.0f", value ? value : "", value ? ", " : "",
                                            name_iterations(trace, sample), turn_of(trace, sample));
    double indent = th_pen_measure(pen, TH_FONT_TITLE, panel->name) + MARGIN;

    th_pen_write(pen, TH_FONT_TEXT, text,
                 (ThArea){panel->area.x + indent, panel->area.y,
                          fmax(panel->area.width - indent - TITLE_HEIGHT, 0), TITLE_HEIGHT},
                 0, pen->colors->dim);
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    FOR_PANELS (panel, TH_PROBE_CHART(chart)) {
        const ThTraceProbe *probe = probe_of(chart, panel);
        guint n_taken = probe ? count_taken(chart->watch, probe) : 0;
        if (!probe)
            continue;
        g_auto(ThPen) pen = th_chart_pen(chart, snapshot, th_area_inset(panel->area, -MARGIN / 2.0));
        if (n_taken == 0) {
            th_pen_say(&pen, is_series(probe) ? "" : _("It has no value yet."), body_of(panel));
            continue;
        }
        guint shown = is_series(probe) ? n_taken - 1 : find_whole_turn(chart->watch->trace, probe, n_taken);
        const ThTraceSample *latest = sample_of(probe, shown);
        write_reading(chart, &pen, panel, latest);
        if (is_series(probe)) {
            ThSpot spot = place_of(chart, panel, latest);
            th_pen_outline(&pen, th_area_inset((ThArea){spot.x, spot.y}, -6), 6, pen.colors->text, 2);
        } else {
            draw_array(chart, &pen, panel, probe, shown);
        }
    }
}

static const ThTraceSample *sample_near(ThChart *chart, ThSpot spot)
{
    const ThTraceSample *nearest = NULL;
    double reach = TITLE_HEIGHT;

    FOR_PANELS (panel, TH_PROBE_CHART(chart)) {
        const ThTraceProbe *probe = th_area_contains(body_of(panel), spot) ? probe_of(chart, panel) : NULL;
        for (guint i = 0; probe && is_series(probe) && i < probe->samples->len; i++) {
            double distance = th_distance(spot, place_of(chart, panel, sample_of(probe, i)));
            nearest = distance < reach ? sample_of(probe, i) : nearest;
            reach = fmin(reach, distance);
        }
    }
    return nearest;
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    const ThTraceSample *sample = sample_near(chart, spot);
    ThDetails *details =
        sample ? th_details_new(th_trace_describe_task(chart->watch->trace, sample->task)) : NULL;

    if (sample)
        th_details_add(details, _("Value"), th_name_exactly(th_real(sample->values[0])));
    return details;
}

/* A click on a point goes to its moment. */
static void click(ThChart *chart, ThSpot spot)
{
    const ThTraceSample *sample = sample_near(chart, spot);

    if (sample) {
        th_watch_seek(chart->watch, th_trace_task(chart->watch->trace, sample->task)->end);
        return;
    }
    FOR_PANELS (panel, TH_PROBE_CHART(chart)) {
        if (th_area_contains(close_button_of(panel), spot))
            th_watch_toggle_probe(chart->watch, panel->name);
    }
}

static void th_probe_chart_finalize(GObject *object)
{
    g_array_unref(TH_PROBE_CHART(object)->panels);
    G_OBJECT_CLASS(th_probe_chart_parent_class)->finalize(object);
}

static void th_probe_chart_class_init(ThProbeChartClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_probe_chart_finalize;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->describe = describe;
    chart_class->click = click;
}

static void clear_panel(void *panel)
{
    g_free(((Panel *)panel)->name);
}

static void th_probe_chart_init(ThProbeChart *self)
{
    self->panels = g_array_new(FALSE, FALSE, sizeof(Panel));
    g_array_set_clear_func(self->panels, clear_panel);
}
