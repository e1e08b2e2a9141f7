/* Speed-up against hosts, beside its two limits, on logarithmic scales. */
#pragma once

#include "predict/forecast.h"

GtkWidget *th_curve_new(void);
/* Of ThCurvePoint, in order of hosts. */
void th_curve_show(GtkWidget *curve, GArray *points);
