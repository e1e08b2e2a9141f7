/* Speed-up against hosts, beside its two limits and the curves that came before, on logarithmic scales. */
#pragma once

#include "predict/forecast.h"
#include "watch/watch.h"

/* The watch gives it the size of its type. */
GtkWidget *th_curve_new(ThWatch *watch);
/* The points are ThCurvePoint, in order of hosts. The curve that was showing is kept, unless `replaces` or it
 * has the same name. */
void th_curve_show(GtkWidget *curve, GArray *points, const char *name, bool replaces);
guint th_curve_count(GtkWidget *curve);
void th_curve_forget_earlier(GtkWidget *curve);
