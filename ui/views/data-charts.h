/* The charts of a run's arrays, of its probes and of its calls. */
#pragma once

#include "charts/tasks.h"
#include "views/zoomable-chart.h"

G_DECLARE_FINAL_TYPE(ThProbeChart, th_probe_chart, TH, PROBE_CHART, ThChart)
G_DECLARE_FINAL_TYPE(ThCallChart, th_call_chart, TH, CALL_CHART, ThZoomableChart)
G_DECLARE_FINAL_TYPE(ThArrayMap, th_array_map, TH, ARRAY_MAP, ThChart)

/* call-chart.c. Where a call is drawn, in the subject's units; false if it is not. */
bool th_call_chart_locate(const ThCallChart *self, int task, ThArea *area);

/* array-map.c. With NULL it shows the largest arrays. */
void th_array_map_choose(ThArrayMap *self, const char *name);
/* Where a box of a variable is drawn at the cursor, or the first part of it; false if it is not. */
bool th_array_map_locate(const ThArrayMap *self, int variable, const ThSpan *box, ThArea *area);

/* The names of the trace's arrays, each once, the largest first. */
GPtrArray *th_list_array_names(const ThTrace *trace);

/* The marks of the map, which its legends show too. */
void th_draw_read_mark(const ThPen *pen, ThArea area, GdkRGBA colour);
void th_draw_write_mark(const ThPen *pen, ThArea area, GdkRGBA colour);
void th_draw_move_mark(const ThPen *pen, ThSpot from, ThSpot to, GdkRGBA colour);
