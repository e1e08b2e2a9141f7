/* The base class of the network view, the topology view and the traffic matrix. */
#include "charts/host-chart.h"

#include "views/states.h"

#include <glib/gi18n.h>

#define MARK_REACH 6

G_DEFINE_ABSTRACT_TYPE(ThHostChart, th_host_chart, TH_TYPE_CHART)

static const ThHostChartClass *class_of(ThChart *chart)
{
    return G_TYPE_INSTANCE_GET_CLASS(chart, TH_TYPE_HOST_CHART, ThHostChartClass);
}

ThArea th_host_chart_caption_area(const ThChart *chart)
{
    return (ThArea){TH_HOST_CHART_MARGIN, chart->area.height - TH_CAPTION_HEIGHT,
                    chart->area.width - 2 * TH_HOST_CHART_MARGIN, TH_CAPTION_HEIGHT};
}

ThArea th_host_chart_room(const ThChart *chart)
{
    ThArea room = th_area_inset(chart->area, TH_HOST_CHART_MARGIN);

    room.height = th_host_chart_caption_area(chart).y - room.y;
    return room;
}

double th_bytes_sent(const ThWatch *watch)
{
    double bytes = 0;

    for (int link = 0; link < (int)watch->trace->links->len; link++)
        bytes += th_link_bytes(watch->trace, link, watch->cursor);
    return bytes;
}

const char *th_no_traffic_text(const ThWatch *watch)
{
    return th_watch_is_over(watch) ? _("No arrays passed between hosts") : _("Nothing sent so far");
}

void th_say_one_host(const ThPen *pen, ThArea area)
{
    th_pen_say(pen, _("With one host, nothing crosses the network."), area);
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    const GArray *marks = ((ThHostChart *)chart)->marks;
    const ThWatch *watch = chart->watch;

    for (guint i = 0; i < marks->len; i++) {
        const ThTransferMark *mark = &g_array_index(marks, ThTransferMark, i);
        if (th_distance(spot, mark->spot) < MARK_REACH)
            return th_details_of_transfer(watch->trace, mark->transfer);
    }
    ThDetails *link = class_of(chart)->describe_link ? class_of(chart)->describe_link(chart, spot) : NULL;
    int host = link ? TH_NONE : class_of(chart)->host_at(chart, spot);
    return host == TH_NONE ? link : th_details_of_host(watch->trace, host, watch->cursor);
}

static void click(ThChart *chart, ThSpot spot)
{
    th_chart_toggle_host(chart, class_of(chart)->host_at(chart, spot));
}

static void th_host_chart_finalize(GObject *object)
{
    g_array_unref(((ThHostChart *)object)->marks);
    G_OBJECT_CLASS(th_host_chart_parent_class)->finalize(object);
}

static void th_host_chart_class_init(ThHostChartClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_host_chart_finalize;
    class->parent_class.describe = describe;
    class->parent_class.click = click;
}

static void th_host_chart_init(ThHostChart *self)
{
    self->marks = g_array_new(FALSE, FALSE, sizeof(ThTransferMark));
}
