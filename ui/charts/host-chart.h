/* What the charts of hosts and their traffic have in common. Pointing at a transfer, a link or a host tells
 * of it, and a click selects a host. */
#pragma once

#include "charts/chart.h"

#define TH_TYPE_HOST_CHART (th_host_chart_get_type())
#define TH_HOST_CHART_MARGIN 8
#define TH_CAPTION_HEIGHT 22

/* Where a transfer was drawn. */
typedef struct {
    int transfer;
    ThSpot spot;
} ThTransferMark;

typedef struct {
    ThChart chart;
    GArray *marks; /* Of the last frame. */
} ThHostChart;

typedef struct {
    ThChartClass parent_class;
    /* The host that a click there selects, or TH_NONE. */
    int (*host_at)(ThChart *chart, ThSpot spot);
    /* Optional. Returns NULL if no link is there. */
    ThDetails *(*describe_link)(ThChart *chart, ThSpot spot);
} ThHostChartClass;

GType th_host_chart_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThHostChart, g_object_unref)

/* The line along the foot, and all that it leaves. */
ThArea th_host_chart_caption_area(const ThChart *chart);
ThArea th_host_chart_room(const ThChart *chart);

/* Over all links, up to the cursor. */
double th_bytes_sent(const ThWatch *watch);
/* What to say while that is 0. */
const char *th_no_traffic_text(const ThWatch *watch);
void th_say_one_host(const ThPen *pen, ThArea area);
